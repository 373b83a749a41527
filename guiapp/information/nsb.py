"""The entropy estimator of Nemenman, Shafee and Bialek (2002).

It averages Bayes estimates over the pseudocount b, with a prior that is uniform in entropy. Integrals use t = ln b.
"""

import numpy as np

from guiapp.information.count_histogram import CountHistogram
from guiapp.information.special import LN2, digamma, log_rising, trigamma
from guiapp.runtime.arrays import Floats
from guiapp.runtime.jobs import checkpoint

_GRID_SIZE = 96
_LOG_CUTOFF = 20.0  # Weights this many nats below the peak are negligible.
_MAX_STEP = 0.6  # The prior varies on a scale of about one unit of t.


def compute_log_prior(t: Floats, state_count: int) -> Floats:
    """Return the log density of t, up to a constant."""
    b = np.exp(t)
    slope = state_count * trigamma(state_count * b + 1) - trigamma(b + 1)
    # For large b the trigamma terms cancel catastrophically, so use their limit.
    return np.log(np.where(b > 1e4, (1 - 1 / state_count) / (2 * b * b), slope)) + t


def compute_posterior(histogram: CountHistogram) -> tuple[Floats, Floats]:
    """Return pseudocounts on a uniform grid of t that resolves the posterior, and their normalised weights."""
    state_count, total = histogram.state_count, histogram.total
    low, high = -25 - np.log(state_count), max(20, np.log(total + 1) + 10)
    while True:
        checkpoint()
        t, step = np.linspace(low, high, _GRID_SIZE, retstep=True)
        b = np.exp(t)
        log_numerator = log_rising(b[:, None], histogram.counts) @ histogram.multiplicities
        log_weights = log_numerator - log_rising(state_count * b, total) + compute_log_prior(t, state_count)
        log_weights -= log_weights.max()
        first, last = np.flatnonzero(log_weights > -_LOG_CUTOFF)[[0, -1]]
        if last - first >= _GRID_SIZE // 2 or (last - first >= _GRID_SIZE // 4 and step < _MAX_STEP / 2):
            weights = np.exp(log_weights[first : last + 1])
            return b[first : last + 1], weights / weights.sum()
        low, high = t[first] - step, t[last] + step


def estimate_misspecification_error(histogram: CountHistogram, q: float) -> float:
    """Return the possible error, in bits, of the Renyi entropy of order `q` if unobserved states are not Dirichlet.

    A Dirichlet prior implies gamma-distributed probabilities. K-mer probabilities are products, and so closer to
    log-normal. The result is the entropy difference between the two at equal coincidence rate, multiplied by the
    Good-Turing probability of an unobserved state (the fraction of singletons).
    """
    pseudocounts, weights = compute_posterior(histogram)
    b = float(np.exp(weights @ np.log(pseudocounts)))
    gamma = digamma(b + 1) - np.log(b) if abs(q - 1) < 1e-6 else (log_rising(b, q) - q * np.log(b)) / (q - 1)
    p_unobserved = histogram.singleton_count / histogram.total
    return float(abs(gamma - q / 2 * np.log1p(1 / b)) * p_unobserved / LN2)


def mix_moments(weights: Floats, means: Floats, variances: Floats) -> tuple[float, float]:
    """Return the mean and variance of a mixture distribution."""
    mean = float(weights @ means)
    return mean, float(weights @ (variances + (means - mean) ** 2))

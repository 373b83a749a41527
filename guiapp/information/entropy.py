"""Estimates of Shannon, Renyi and Tsallis entropies from counts, with standard deviations, in bits."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from guiapp.information import nsb, shannon
from guiapp.information.count_histogram import CountHistogram
from guiapp.information.dirichlet import compute_partition_moments, compute_shannon_moments
from guiapp.information.parameters import ESTIMATOR, FAMILY, ORDER, PRIOR
from guiapp.information.prior_misfit import fit_alternatives
from guiapp.information.special import LN2, compute_falling_powers
from guiapp.runtime.arrays import Floats
from guiapp.runtime.errors import InputError

_MIN_COUNT_PER_STATE = 50  # From this mean count, the first-order bias correction is sufficient.
NO_COINCIDENCES = "Nothing was seen twice, so the estimate rests on the estimator's assumptions alone."
PRIOR_MISFIT = "The counts may have a heavy tail, so the error bar includes the estimator's possible bias."


class Estimate(NamedTuple):
    bits: float  # NaN for an empty sample.
    sd: float  # NaN if the estimator has no error estimate.
    estimator: str
    coincidences: int
    prior_error: float = 0.0  # The part of `sd`, in quadrature, that is due to a possible heavy tail.

    @property
    def model_variance(self) -> float:
        """The variance if the estimator's assumptions hold."""
        return self.sd**2 - self.prior_error**2

    @property
    def is_biased(self) -> bool:
        """Whether `prior_error` more than doubles the estimator's own sd."""
        return self.sd**2 > 4 * self.model_variance

    @property
    def warning(self) -> str:
        return "" if math.isnan(self.bits) else get_warning(self.coincidences, self.is_biased)


def get_warning(coincidence_count: int, is_biased: bool) -> str:
    if not coincidence_count:
        return NO_COINCIDENCES
    return PRIOR_MISFIT if is_biased else ""


def select_estimator(total: int, state_count: int) -> str:
    return "corrected" if total >= _MIN_COUNT_PER_STATE * state_count else "nsb"


def entropy(
    counts: ArrayLike | CountHistogram,
    estimator: str = "auto",
    *,
    family: str = "shannon",
    order: float = 2.0,
    prior: ArrayLike = 1.0,
    states: int | None = None,
) -> Estimate:
    """Estimate the entropy, in bits, of the distribution from which `counts` were drawn independently.

    `states` is the number of possible states, if `counts` omits unobserved ones. `order` is the q of the Renyi and
    Tsallis families. `prior` is the Bayes estimator's pseudocount: a scalar, or one value for each count.
    """
    ESTIMATOR.check(estimator)
    q = 1.0 if FAMILY.check(family) == "shannon" else float(order)
    if not math.isfinite(q) or abs(q) > ORDER.maximum:
        raise InputError(f"order must be from -{ORDER.maximum:g} to {ORDER.maximum:g}, not {order}.")
    histogram = counts if isinstance(counts, CountHistogram) else CountHistogram.from_counts(counts, states)
    if is_automatic := estimator == "auto":
        estimator = select_estimator(histogram.total, histogram.state_count)
    if histogram.total == 0:
        return Estimate(bits=math.nan, sd=math.nan, estimator=estimator, coincidences=0)
    if histogram.state_count == 1:
        return Estimate(0.0, math.nan if estimator == "grassberger" else 0.0, estimator, histogram.coincidences)
    mean: Floats | float
    variance: Floats | float
    prior_error = 0.0
    if estimator == "bayes":
        alphas, multiplicities = _add_pseudocounts(counts, histogram, np.asarray(prior, np.float64))
        mean, variance = _estimate_bayes(alphas, multiplicities, family, q)
    elif estimator == "nsb":
        n, multiplicities = histogram.include_unobserved()
        pseudocounts, weights = nsb.compute_posterior(histogram)
        moments = _estimate_bayes(n + pseudocounts[:, None], multiplicities, family, q)
        mean, variance = nsb.mix_moments(weights, *moments)
        prior_error = _estimate_tail_error(histogram, mean, family, q, (pseudocounts, weights))
    elif is_shannon(q):
        mean = shannon.estimate_entropy(shannon.make_estimator(estimator), histogram)
        variance = shannon.compute_first_order_variance(histogram)
        variance += shannon.compute_second_order_variance(histogram)
    else:
        mean, variance = _convert_to_entropy(*_estimate_partition_sum(histogram, estimator, q), family, q)
    if is_automatic and estimator == "corrected":  # A high mean count does not exclude a tail of rare states.
        prior_error = _estimate_tail_error(histogram, float(mean), family, q)
    sd = math.nan if estimator == "grassberger" else math.sqrt(variance + prior_error**2)
    return Estimate(float(mean), sd, estimator, histogram.coincidences, prior_error)


def kullback(shares: ArrayLike, reference: ArrayLike) -> float:
    """Return the Kullback-Leibler divergence, in bits, of the probabilities `shares` from `reference`.

    It is infinite if `reference` is 0 for a state where `shares` is positive.
    """
    p, p0 = np.asarray(shares, np.float64), np.asarray(reference, np.float64)
    with np.errstate(divide="ignore"):
        return float(p[p > 0] @ np.log2(p[p > 0] / p0[p > 0]))


def compute_leading_variance(histogram: CountHistogram, family: str, order: float) -> float:
    """Return the first-order variance of an entropy of any family, which is due to unequal probabilities."""
    if family == "shannon" or is_shannon(order):
        return shannon.compute_first_order_variance(histogram)
    return float(_convert_to_entropy(*_compute_partition_sum(histogram, order), family, order)[1])


def correct_partition_sum(z: Floats, z_lower: Floats, total: Floats, q: float) -> Floats:
    """Return z = sum(p**q) minus its leading bias, or NaN if that is not positive. z_lower = sum(p**(q - 1))."""
    # Dividing by N - 1 instead of the expansion's N makes order 2 exactly unbiased.
    corrected = z - q * (q - 1) / 2 * (z_lower - z) / np.maximum(total - 1, 1)
    return np.where(corrected > 1e-9 * z, corrected, np.nan)


def _convert_to_entropy(z: Floats, variance: Floats, family: str, q: float) -> tuple[Floats, Floats]:
    """Convert z = sum(p**q) and its variance to an entropy and its variance (to first order for Renyi)."""
    scale = (1 - q) * LN2
    if family == "tsallis":
        return (z - 1) / scale, variance / scale**2
    positive_z = np.where(z > 0, z, np.nan)
    return np.log(positive_z) / scale, variance / (positive_z * scale) ** 2


def is_shannon(q: float) -> bool:
    return abs(q - 1) < 1e-6


def _add_pseudocounts(
    counts: ArrayLike | CountHistogram, histogram: CountHistogram, prior: Floats
) -> tuple[Floats, Floats]:
    """Return the parameters of the Dirichlet posterior and their multiplicities."""
    if prior.ndim == 0:
        n, multiplicities = histogram.include_unobserved()
        return n + float(PRIOR.check(float(prior))), multiplicities
    if isinstance(counts, CountHistogram) or not prior.size == np.size(counts) == histogram.state_count:
        raise InputError("prior must be a scalar, or prior and counts must have one value for each state.")
    if not np.all(np.isfinite(prior) & (prior > 0)):
        raise InputError("Every pseudocount in prior must be finite and above 0.")
    return np.ravel(counts) + prior.ravel(), np.ones(histogram.state_count)


def _estimate_bayes(alphas: Floats, multiplicities: Floats, family: str, q: float) -> tuple[Floats, Floats]:
    if is_shannon(q):
        return compute_shannon_moments(alphas, multiplicities)
    if q <= (min_q := -alphas.min()):
        raise InputError(f"This prior has no finite entropy of order {q:g}. Use an order above {min_q:.2g}.")
    return _convert_to_entropy(*compute_partition_moments(alphas, multiplicities, q), family, q)


def _estimate_tail_error(
    histogram: CountHistogram, bits: float, family: str, q: float, posterior: tuple[Floats, Floats] | None = None
) -> float:
    """Return the error of `bits` under the tails that fit the counts. It is lower if NSB's `posterior` fits too."""
    if q <= 0 or not histogram.coincidences:  # Without coincidences, the counts cannot tell one tail from another.
        return 0.0
    alternatives = fit_alternatives(histogram)
    uniform: Floats | float  # The highest possible entropy, which an unbiased estimate can exceed.
    if is_shannon(q):
        estimates, uniform = alternatives.estimate_shannon(histogram) / LN2, math.log2(histogram.state_count)
    else:
        sums = np.append(alternatives.estimate_partition_sum(histogram, q), histogram.state_count ** (1.0 - q))
        estimates, uniform = np.split(_convert_to_entropy(sums, np.zeros(1), family, q)[0], [-1])
    weight = alternatives.compute_misfit_weight(histogram, *posterior) if posterior else 1
    return math.sqrt(weight) * alternatives.estimate_error(np.minimum(estimates, uniform) - bits)


def _estimate_partition_sum(histogram: CountHistogram, estimator: str, q: float) -> tuple[Floats, Floats]:
    """Return an estimate of sum(p**q) over the observed states, and its variance."""
    counts, multiplicities, total = histogram.counts, histogram.multiplicities, histogram.total
    if estimator == "grassberger":
        # Falling factorials replace the powers of the counts, which is unbiased for integer q.
        scale = compute_falling_powers(np.array(max(total, q - 1 + 1e-9)), q)
        return compute_falling_powers(counts, q) @ multiplicities / scale, np.array(np.nan)
    p = counts / total
    z, variance = _compute_partition_sum(histogram, q)
    curvature = q * (q - 1) / 2 * p ** (q - 1)
    variance += 2 * (curvature**2 * (1 - p)) @ multiplicities / total**2
    if estimator == "corrected":
        z = correct_partition_sum(z, p ** (q - 1) @ multiplicities, np.array(total), q)
    return z, variance


def _compute_partition_sum(histogram: CountHistogram, q: float) -> tuple[Floats, Floats]:
    """Return the plug-in value of sum(p**q), and its first-order variance."""
    p = histogram.counts / histogram.total
    z = p**q @ histogram.multiplicities
    return z, q**2 * np.maximum(p ** (2 * q - 1) @ histogram.multiplicities - z**2, 0) / histogram.total

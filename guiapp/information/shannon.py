"""Shannon entropy estimators that sum one term per state, so that a sliding window can update them.

All values are in bits. Sources: Grosse (2000), chapters 7 to 9, and Grassberger (2003).
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from guiapp.information.count_histogram import CountHistogram
from guiapp.information.special import LN2, digamma, x_log2_x
from guiapp.runtime.arrays import Array, Floats


class AdditiveEstimator(Protocol):
    def compute_terms(self, counts: Floats) -> Floats:
        """Return the term of a state with each of `counts`. A count of 0 gives 0."""

    def finalize(self, term_sum: Array, total: Array, occupied: Array, state_count: int) -> Floats:
        """Return the entropy of `total` observations of `occupied` distinct states, out of `state_count`."""


class PlugInEstimator:
    def compute_terms(self, counts: Floats) -> Floats:
        return x_log2_x(counts)

    def finalize(self, term_sum: Array, total: Array, occupied: Array, state_count: int) -> Floats:
        return np.maximum(np.log2(total) - term_sum / total, 0)


class CorrectedEstimator(PlugInEstimator):
    """The plug-in value minus its leading bias over the observed states."""

    def finalize(self, term_sum: Array, total: Array, occupied: Array, state_count: int) -> Floats:
        plug_in = super().finalize(term_sum, total, occupied, state_count)
        return plug_in - compute_plug_in_bias(total, occupied)


class GrassbergerEstimator:
    def compute_terms(self, counts: Floats) -> Floats:
        n = np.maximum(counts, 1)
        return counts * (digamma(n) + (0.5 - n % 2) * (digamma((n + 1) / 2) - digamma(n / 2))) / LN2

    def finalize(self, term_sum: Array, total: Array, occupied: Array, state_count: int) -> Floats:
        return np.log2(total) - term_sum / total


@dataclass(frozen=True)
class BayesEstimator:
    """The posterior mean under a symmetric Dirichlet prior with the pseudocount `prior`."""

    prior: float

    def compute_terms(self, counts: Floats) -> Floats:
        return _weight_digamma(counts + self.prior) - _weight_digamma(self.prior)

    def finalize(self, term_sum: Array, total: Array, occupied: Array, state_count: int) -> Floats:
        mass = total + state_count * self.prior
        return digamma(mass + 1) / LN2 - (term_sum + state_count * _weight_digamma(self.prior)) / mass


def _weight_digamma(alpha: Floats | float) -> Floats:
    return alpha * digamma(alpha + 1) / LN2


def make_estimator(name: str, prior: float = 1.0) -> AdditiveEstimator:
    estimators: dict[str, AdditiveEstimator] = {
        "plug-in": PlugInEstimator(),
        "corrected": CorrectedEstimator(),
        "grassberger": GrassbergerEstimator(),
        "bayes": BayesEstimator(prior),
    }
    return estimators[name]


def estimate_entropy(estimator: AdditiveEstimator, histogram: CountHistogram) -> float:
    term_sum = estimator.compute_terms(histogram.counts) @ histogram.multiplicities
    total, occupied = np.array(histogram.total), np.array(histogram.occupied)
    return float(estimator.finalize(term_sum, total, occupied, histogram.state_count))


def compute_plug_in_bias(total: Array | int, state_count: Array | int) -> Floats:
    """Return the first-order bias, which is accurate only if `total` is much greater than `state_count`."""
    return (1 - np.asarray(state_count)) / (2 * total * LN2)


def compute_first_order_variance(histogram: CountHistogram) -> float:
    """Return the plug-in estimator's leading variance: the sample variance of log2 p, divided by N."""
    p = histogram.counts / histogram.total
    weights, log_p = p * histogram.multiplicities, np.log2(p)
    return float(weights @ (log_p - weights @ log_p) ** 2) / histogram.total


def compute_second_order_variance(histogram: CountHistogram) -> float:
    """Return the plug-in estimator's second-order variance, the only term left for a uniform distribution."""
    return (histogram.occupied - 1) / (2 * (histogram.total * LN2) ** 2)

"""Entropies and divergences of a sample's k-mers, by k-mer length."""

import math
from typing import NamedTuple

import numpy as np

from guiapp.information.count_histogram import CountHistogram
from guiapp.information.entropy import Estimate, compute_leading_variance, entropy
from guiapp.information.kmers import KmerCounts
from guiapp.information.nsb import estimate_misspecification_error
from guiapp.information.sample import BLOCK_SIZE
from guiapp.information.shannon import compute_first_order_variance, compute_second_order_variance
from guiapp.information.special import LN2
from guiapp.runtime.arrays import Ints
from guiapp.runtime.jobs import checkpoint

# A repeated k-mer extends by a base with probability 1/4, so coincidences occur in runs: (1 + 1/4)/(1 - 1/4).
_VARIANCE_INFLATION = 5 / 3
_MIN_REFERENCE_DEPTH = 10  # Below this mean count per possible k-mer, the reference's own error matters.


class KmerEntropy(NamedTuple):
    """Entropies in bits, or NaN if undefined. The sds account for overlapping k-mers and for the NSB prior."""

    length: int
    words: int  # The number of k-mers in the sample.
    coincidences: int
    estimator: str
    block: float
    block_sd: float
    conditional: float  # The increase of the block entropy due to the last base of a k-mer.
    conditional_sd: float
    is_biased: bool  # Whether a possible heavy tail dominates the error.


class KmerDivergence(NamedTuple):
    length: int
    words: int
    coincidences: int
    estimator: str
    bits: float
    sd: float
    is_biased: bool


def estimate_kmer_entropies(
    histograms: list[CountHistogram], estimator: str, family: str, order: float, prior: float
) -> list[KmerEntropy]:
    """Return a row for each of `histograms`, which are for k = 1, 2 and so on, up to the first empty one."""
    rows, previous, previous_error = [], Estimate(bits=0, sd=0, estimator="", coincidences=0), 0.0
    for k, histogram in enumerate(histograms, 1):
        if not histogram.total:
            break
        checkpoint()
        current = entropy(histogram, estimator, family=family, order=order, prior=prior)
        error = _estimate_prior_error(histogram, current, family, 1 if family == "shannon" else order)
        sd = _compute_overlap_sd(current.model_variance, compute_leading_variance(histogram, family, order), k)
        block = current.bits, math.hypot(sd, error)
        step_variance = current.model_variance + previous.model_variance + (error - previous_error) ** 2
        step = current.bits - previous.bits, math.sqrt(step_variance)
        rows.append(
            KmerEntropy(k, histogram.total, current.coincidences, current.estimator, *block, *step, current.is_biased)
        )
        previous, previous_error = current, error
    return rows


def estimate_kmer_divergence(
    observed: KmerCounts, histogram: CountHistogram, reference: Ints, estimate: Estimate
) -> KmerDivergence | None:
    """Return the Kullback divergence from the counts `reference`: the unbiased cross entropy minus `estimate`.

    A k-mer absent from `reference`, such as one across a splice junction, gets a count of 1. Return None if
    `reference` is too sparse to approximate probabilities, except for the plug-in value, which describes counts.
    """
    reference_total, k = int(reference.sum(dtype=np.int64)), len(reference).bit_length() // 2
    is_sparse = reference_total < _MIN_REFERENCE_DEPTH * len(reference)
    if not histogram.total or (is_sparse and estimate.estimator != "plug-in"):
        return None
    moments = np.zeros(3)
    for start in range(0, len(observed.kmers), BLOCK_SIZE):
        checkpoint()
        kmers, counts = (column[start : start + BLOCK_SIZE] for column in observed)
        p, surprisal = counts / histogram.total, np.log2(reference_total / np.maximum(reference[kmers], 1))
        log_ratio = np.log2(p) + surprisal
        moments += [np.sum(p * term) for term in (surprisal, log_ratio, log_ratio**2)]
    cross_entropy, mean, second_moment = moments.tolist()
    first_order = max(second_moment - mean**2, 0) / histogram.total
    # The entropy's variance in excess of its first-order term is the uncertainty due to unobserved k-mers.
    excess = estimate.model_variance - compute_first_order_variance(histogram)
    variance = first_order + max(excess, compute_second_order_variance(histogram))
    sd = math.hypot(_compute_overlap_sd(variance, first_order, k), _estimate_prior_error(histogram, estimate))
    bits = cross_entropy - estimate.bits
    return KmerDivergence(k, histogram.total, histogram.coincidences, estimate.estimator, bits, sd, estimate.is_biased)


def _compute_overlap_sd(variance: float, first_order: float, k: int) -> float:
    """Convert the `variance` for independent draws to an sd for overlapping k-mers.

    Each base is in `k` k-mers, which multiplies the `first_order` variance by up to `k`.
    """
    return math.sqrt(variance if k == 1 else _VARIANCE_INFLATION * variance + (k - 1) * first_order)


def _estimate_prior_error(
    histogram: CountHistogram, estimate: Estimate, family: str = "shannon", q: float = 1
) -> float:
    """Return the larger of the error that the counts show and the one that is expected of any DNA."""
    if estimate.estimator != "nsb":
        return estimate.prior_error
    tsallis_per_renyi = abs(1 + (1 - q) * LN2 * estimate.bits)
    expected_error = estimate_misspecification_error(histogram, q) * (tsallis_per_renyi if family == "tsallis" else 1)
    return max(estimate.prior_error, expected_error)

"""Mutual information and correlation functions of base pairs (Grosse 2000, chapters 3, 4, 10 and 11).

Pair tables occupy the last two axes. Marginals are computed from the table itself.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np

from guiapp.genome.bases import BASES, IUPAC
from guiapp.information.pairs import count_pairs
from guiapp.information.sample import Sample
from guiapp.information.special import LN2, compute_chi_square_band
from guiapp.runtime.arrays import Array, Floats, Ints
from guiapp.runtime.errors import InputError
from guiapp.runtime.reprs import format_repr

# Six autocorrelations determine the symmetric part of the dependence matrix, and three cross terms the rest.
CORRELATION_BASIS = (*((bases, bases) for bases in "ACGTRW"), *combinations("ACG", 2))


def parse_base_set(text: str) -> Floats:
    """Return the indicator vector over A, C, G and T of the bases or IUPAC codes in `text`."""
    members = [IUPAC.get(symbol) for symbol in text.upper() if symbol not in " ,+"]
    if not members or None in members:
        raise InputError(f"{text!r} is not a set of bases. Use bases or IUPAC codes, such as AT or W.")
    return np.array([any(base in str(member) for member in members) for base in BASES], np.float64)


def compute_marginal_product(joint: Floats) -> Floats:
    return joint.sum(axis=-1, keepdims=True) * joint.sum(axis=-2, keepdims=True)


def _compute_log_ratio(joint: Floats) -> Floats:
    expected = compute_marginal_product(joint)
    return np.log2(np.divide(joint, expected, out=np.ones_like(joint), where=joint > 0))


def compute_mutual_information(joint: Floats) -> Floats:
    """Return the mutual information, in bits, of joint probability tables of any size."""
    return np.maximum((joint * _compute_log_ratio(joint)).sum(axis=(-2, -1)), 0)


def compute_running_mean(values: Array, width: int) -> Floats:
    """Return the mean of each complete window of `width` consecutive values."""
    return np.empty(0) if width > len(values) else np.convolve(values, np.ones(width), "valid") / width


def count_contained_pairs(lengths: Ints, distances: Ints) -> Ints:
    """Count, for each of `distances`, the position pairs that lie within one interval of the given `lengths`."""
    sorted_lengths = np.sort(lengths)
    first_longer = np.searchsorted(sorted_lengths, distances, "right")
    suffix_sums = np.append(np.cumsum(sorted_lengths[::-1])[::-1], 0)
    return suffix_sums[first_longer] - (len(sorted_lengths) - first_longer) * distances


@dataclass(frozen=True, eq=False)
class PairStatistics:
    """Statistics of base pairs at distances k = 1, 2 and so on. A distance without pairs gives NaN."""

    counts: Array  # Shape (distances, bases, bases).
    lengths: Ints  # The lengths of the counted fragments.

    def __repr__(self) -> str:
        return format_repr(self, distances=len(self.counts), fragments=len(self.lengths))

    @classmethod
    def from_sample(cls, sample: Sample, max_distance: int) -> Self:
        return cls(count_pairs(sample, max_distance), sample.lengths)

    @cached_property
    def distances(self) -> Ints:
        return np.arange(1, len(self.counts) + 1)

    @cached_property
    def totals(self) -> Floats:
        totals = self.counts.sum(axis=(1, 2))
        return np.where(totals > 0, totals, np.nan)

    @cached_property
    def joint(self) -> Floats:
        return self.counts / self.totals[:, None, None]

    @cached_property
    def bits(self) -> Floats:
        """The plug-in mutual information I(k)."""
        return compute_mutual_information(self.joint)

    @cached_property
    def degrees_of_freedom(self) -> Ints:
        """Nine, or fewer if a base is absent from either position of the pair."""
        first, second = (np.count_nonzero(self.counts.sum(axis=axis), axis=1) for axis in (2, 1))
        return (first - 1) * (second - 1)

    @property
    def bias(self) -> Floats:
        return self.degrees_of_freedom / (2 * self.totals * LN2)

    @property
    def corrected(self) -> Floats:
        """I(k) minus its bias. It can be negative, and must not be clipped before averaging."""
        return self.bits - self.bias

    @property
    def null_sd(self) -> Floats:
        return np.sqrt(self.degrees_of_freedom / 2) / (self.totals * LN2)

    @property
    def sd(self) -> Floats:
        """The sd of I(k). It combines `null_sd` and the first-order term, which is 0 for independent bases."""
        second_moment = (self.joint * _compute_log_ratio(self.joint) ** 2).sum(axis=(1, 2))
        return np.sqrt(np.maximum(second_moment - self.bits**2, 0) / self.totals + self.null_sd**2)

    def compute_null_band(self, smoothing: int = 1) -> tuple[Floats, Floats]:
        """Return the 95% interval, for independent bases, of corrected I(k) averaged over `smoothing` distances."""
        df = compute_running_mean(self.degrees_of_freedom, smoothing) * smoothing
        bias = compute_running_mean(self.bias, smoothing)
        low, high = compute_chi_square_band(df)
        return bias * (low / df - 1), bias * (high / df - 1)

    @cached_property
    def dependence(self) -> Floats:
        """D[k - 1, i, j]: the joint frequency of bases i and j minus the product of their marginals."""
        return self.joint - compute_marginal_product(self.joint)

    def correlation(self, first: str, second: str) -> Floats:
        """Return the covariance of the base set `first` and the base set `second` k positions downstream."""
        return parse_base_set(first) @ self.dependence @ parse_base_set(second)

    def compute_correlation_sd(self, first: str, second: str) -> Floats:
        p, q = self._compute_marginals(first, second)
        d = self.correlation(first, second)
        variance = d * ((1 - 2 * p) * (1 - 2 * q) - d) + p * q * (1 - p) * (1 - q)
        return np.sqrt(np.maximum(variance, 0) / self.totals)

    def compute_correlation_null(self, first: str, second: str) -> tuple[Floats, Floats]:
        """Return the mean and sd for independent bases. The mean is not 0, because the marginals share bases."""
        (p, q), k = self._compute_marginals(first, second), self.distances
        p_both = self.joint.sum(axis=2) @ (parse_base_set(first) * parse_base_set(second))
        overlap = count_contained_pairs(self.lengths, 2 * k) / count_contained_pairs(self.lengths, k)
        variance = np.maximum(p * q * (1 - p) * (1 - q), 0)
        return (p * q - p_both) * overlap / self.totals, np.sqrt(variance / self.totals)

    def compute_basis(self) -> dict[str, Floats]:
        """Return nine correlation functions that together determine the dependence matrix."""
        return {first + second: self.correlation(first, second) for first, second in CORRELATION_BASIS}

    def _compute_marginals(self, first: str, second: str) -> tuple[Floats, Floats]:
        return self.joint.sum(axis=2) @ parse_base_set(first), self.joint.sum(axis=1) @ parse_base_set(second)

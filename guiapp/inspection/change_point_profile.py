"""The Jensen-Shannon divergence between the two sides of each candidate change point in one region."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from guiapp.coding import jensen_shannon
from guiapp.information.special import LN2
from guiapp.inspection.target import InspectedSequence
from guiapp.runtime.arrays import Floats, Ints

_MAX_EXACT_BASES = 250_000  # A longer region is evaluated at _COARSE_POINT_COUNT evenly spaced positions.
_COARSE_POINT_COUNT = 4000


class ChangePointProfile(NamedTuple):
    positions: Ints  # The 1-based position of the base before each change point, in ascending order.
    bits: Floats
    axis_label: str
    base_count: int
    alphabet: int

    @property
    def p_value(self) -> float:
        """The probability that independent bases reach at least the maximum divergence."""
        return self._compute_p_value(float(self.bits.max()) * 2 * self.base_count * LN2)

    def compute_critical_value(self, significance: float) -> float:
        """Return the divergence in bits above which the best change point reaches `significance`."""
        alpha = 1 - significance
        thousandths = bisect_left(range(10**6), True, key=lambda g: self._compute_p_value(g / 1000) < alpha)
        return thousandths / 1000 / (2 * self.base_count * LN2)

    def _compute_p_value(self, g: float) -> float:
        return jensen_shannon.compute_split_p_value(g, self.base_count, self.alphabet, 1.0)


def compute_profile(sequence: InspectedSequence, alphabet: int) -> ChangePointProfile | str:
    """Return the profile, or a message that explains why there is none. Ambiguous bases are skipped."""
    sample, locus, base_count = sequence.sample, sequence.locus, sequence.sample.known_bases
    if len(sample.starts) > 1:
        return "The best cut needs one contiguous region. Select a range or a feature."
    if base_count < jensen_shannon.MIN_SPLIT_LENGTH:
        return f"Testing a cut needs at least {jensen_shannon.MIN_SPLIT_LENGTH} known bases."
    if sample.length <= _MAX_EXACT_BASES:
        symbols = jensen_shannon.encode_symbols(sample.codes, 0, alphabet)
        valid = np.flatnonzero(symbols < 12)
        offsets, g = valid[:-1] + 1, jensen_shannon.compute_g_profile(symbols[valid])[:-1]
    else:
        size = 3 * (sample.length // _COARSE_POINT_COUNT // 3)
        blocks = (jensen_shannon.encode_symbols(block, 0, alphabet) for block in sample.iter_blocks(size))
        left = np.cumsum([np.bincount(symbols, minlength=12)[:12] for symbols in blocks], axis=0)
        valid = np.flatnonzero(left.any(axis=1) & (left != left[-1]).any(axis=1))
        if not len(valid):
            return f"All known bases lie in one block of {size:,} bp. Select only those bases."
        offsets, g = (size * (valid + 1), jensen_shannon.compute_g_statistic(left[valid], left[-1] - left[valid]))
    bits = np.maximum(g, 0) / (2 * base_count * LN2)
    if locus is None:
        return ChangePointProfile(offsets, bits, "Position in the feature (bp)", base_count, alphabet)
    if locus.strand < 0:
        offsets, bits = locus.length - offsets[::-1], bits[::-1]
    axis_label = f"Position on {locus.seqid} (bp)"
    return ChangePointProfile(locus.start + offsets, bits, axis_label, base_count, alphabet)

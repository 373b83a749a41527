"""One strand of DNA, split into segments at its assembly gaps."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from guiapp.genome.bases import AMBIGUOUS, find_gaps, reverse_complement_encoded
from guiapp.runtime.arrays import Codes, Ints
from guiapp.runtime.kernel import kernel

PADDING = 32  # Ambiguous bases at each end, so that kernels can read past a segment without bounds checks.
_COMPOSITION_FLANK = 100


@dataclass(frozen=True, eq=False)
class Strand:
    """No gene crosses a gap, so contigs that are joined by gaps give the same results as separate ones."""

    bases: Codes
    segment_starts: Ints
    segment_ends: Ints

    @classmethod
    def from_bases(cls, encoded: Codes) -> Self:
        """`encoded[0]` gets the position `PADDING`."""
        bases = np.full(len(encoded) + 2 * PADDING, AMBIGUOUS, np.uint8)
        bases[PADDING:-PADDING] = encoded
        gap_starts, gap_ends = find_gaps(bases)
        return cls(bases, gap_ends[:-1].copy(), gap_starts[1:].copy())

    def reverse_complement(self) -> Strand:
        length = len(self.bases)
        starts, ends = length - self.segment_ends[::-1], length - self.segment_starts[::-1]
        return Strand(reverse_complement_encoded(self.bases), starts, ends)

    def get_segment_bounds(self, positions: Ints) -> tuple[Ints, Ints]:
        """Return the start and end of the segment that contains each of `positions`."""
        indices = self.segment_starts.searchsorted(positions, "right") - 1
        return self.segment_starts[indices], self.segment_ends[indices]

    def get_segment(self, position: int) -> tuple[int, Codes]:
        """Return the start and the bases of the segment that contains `position`."""
        index = self.segment_starts.searchsorted(position, "right") - 1
        start = int(self.segment_starts[index])
        return start, self.bases[start : self.segment_ends[index]]


@kernel
def score_composition(segment: Codes, start: int, end: int) -> float:
    """Return the term (at most 0) that changes a score's null model from uniform bases to the local composition."""
    counts = np.full(AMBIGUOUS + 1, 10.0)
    for position in range(max(start - _COMPOSITION_FLANK, 0), min(end + _COMPOSITION_FLANK, len(segment))):
        counts[segment[position]] += 1
    mean_count = (counts[0] + counts[1] + counts[2] + counts[3]) / 4
    for base in range(AMBIGUOUS):
        counts[base] = np.log(mean_count / counts[base])
    counts[AMBIGUOUS] = score = 0.0
    for position in range(start, end):
        score += counts[segment[position]]
    return min(score, 0.0)

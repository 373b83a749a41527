"""Regions in which no gene is called."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from guiapp.genes.common.contig_index import ContigIndex
from guiapp.genome.features import Features
from guiapp.runtime.arrays import BoolArray, Ints


@dataclass(frozen=True, eq=False)
class Mask:
    """Intervals on the axis of a `ContigIndex`."""

    starts: Ints  # Ascending. The first interval is a sentinel before every position.
    max_ends: Ints  # The running maximum of the intervals' ends.

    @classmethod
    def from_regions(cls, regions: Features, contigs: ContigIndex) -> Self:
        """Mask the pieces of `regions`. A piece that passes its sequence's end continues at that sequence's start.

        Each sequence's mask is repeated once after its end, for genes that cross the origin.
        `contigs` must leave that much space between the sequences.
        """
        indices = np.repeat(contigs.locate_features(regions), regions.piece_count)
        is_known = indices >= 0
        origins, lengths = contigs.starts[indices[is_known]], contigs.lengths[indices[is_known]]
        shifts, limits = np.array([[-1], [0], [1]]) * lengths, 2 * lengths
        starts, ends = (
            np.append(np.iinfo(np.int64).min, origins + np.clip(column[is_known] + shifts, 0, limits))
            for column in (regions.piece_start, regions.piece_end)
        )
        order = np.argsort(starts)
        return cls(starts[order], np.maximum.accumulate(ends[order]))

    def overlaps(self, starts: Ints, ends: Ints) -> BoolArray:
        """Flag each half-open interval of the axis that overlaps a masked region."""
        return self.max_ends[np.searchsorted(self.starts, ends) - 1] > starts

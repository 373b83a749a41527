"""The encoded DNA under inspection: a range, a feature, or every feature of a class."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from guiapp.genome.bases import AMBIGUOUS, encode_bases
from guiapp.genome.columns import compute_offsets
from guiapp.runtime.arrays import Codes, Ints
from guiapp.runtime.jobs import checkpoint

BLOCK_SIZE = 3 << 16  # In bases: a multiple of 3 (codons) and of 64 (bit planes) that fits in the CPU cache.


@dataclass(frozen=True, eq=False)
class Sample:
    """Concatenated DNA fragments, each 5' to 3'. No k-mer or pair spans two fragments.

    Each fragment starts at a multiple of 3 in `codes`. Ambiguous bases pad the gaps between fragments.
    """

    codes: Codes = field(repr=False)
    starts: Ints = field(repr=False)
    ends: Ints = field(repr=False)

    @classmethod
    def from_fragments(cls, fragments: Iterable[bytes]) -> Self:
        buffer, lengths = bytearray(), []
        for fragment in fragments:
            for start in range(0, len(fragment), BLOCK_SIZE):
                checkpoint()
                buffer += encode_bases(fragment[start : start + BLOCK_SIZE]).data
            buffer += bytes([AMBIGUOUS] * (3 - len(fragment) % 3))
            lengths.append(len(fragment))
        sizes = np.array(lengths, np.int64)
        starts = compute_offsets(sizes - sizes % 3 + 3)[:-1]
        return cls(np.frombuffer(buffer, np.uint8), starts, starts + sizes)

    @property
    def nbytes(self) -> int:
        return self.codes.nbytes + self.starts.nbytes + self.ends.nbytes

    @property
    def lengths(self) -> Ints:
        return self.ends - self.starts

    @property
    def length(self) -> int:
        return int(self.lengths.sum())

    def iter_blocks(self, size: int = BLOCK_SIZE) -> Iterator[Codes]:
        for start in range(0, len(self.codes), size):
            checkpoint()
            yield self.codes[start : start + size]

    @cached_property
    def triplet_counts(self) -> Ints:
        """Counts of the triplets in the first frame, with shape (5, 5, 5). Index 4 is the ambiguous code."""
        counts = np.zeros(125, np.int64)
        for block in self.iter_blocks():
            counts += np.bincount(25 * block[::3] + 5 * block[1::3] + block[2::3], minlength=125)
        return counts.reshape(5, 5, 5)

    @property
    def codon_counts(self) -> Ints:
        """Counts in the order of `CODONS`."""
        return self.triplet_counts[:AMBIGUOUS, :AMBIGUOUS, :AMBIGUOUS].ravel()

    @property
    def frame_table(self) -> Ints:
        """Counts of each base (rows) at each codon position (columns)."""
        return count_by_codon_position(self.triplet_counts)[:AMBIGUOUS]

    @property
    def known_bases(self) -> int:
        return int(self.frame_table.sum())


def count_by_codon_position(triplet_counts: Ints) -> Ints:
    """Reduce a 3-dimensional array of triplet counts to a table of base by codon position."""
    return np.stack([triplet_counts.sum(axis=axes) for axes in ((1, 2), (0, 2), (0, 1))], axis=1)

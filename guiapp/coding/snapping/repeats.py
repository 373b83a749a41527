"""Recognises transposons and satellites, which are periodic too, by the 16-mers that recur in a genome sample."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from guiapp.genome.bases import AMBIGUOUS, reverse_complement_encoded
from guiapp.runtime.arrays import Array, BoolArray, Codes

_KMER_LENGTH = 16
_MIN_COPY_COUNT = 3
_MAX_REPEAT_FRACTION = 0.5  # With more recurring k-mers, the file is taken to hold several copies of one genome.
_SUFFIX_COUNT = 1 << 20


@dataclass(frozen=True, eq=False)
class RepeatIndex:
    kmers: Array  # Sorted.
    has_suffix: BoolArray  # By the last 10 bases. It spares most positions the binary search.

    @classmethod
    def from_sample(cls, codes: Codes) -> Self:
        kmers, is_known = _encode_canonical_kmers(codes)
        kmers, counts = np.unique(kmers[is_known], return_counts=True)
        is_repeat = counts >= _MIN_COPY_COUNT
        kmers = kmers[is_repeat & (counts[is_repeat].sum() <= _MAX_REPEAT_FRACTION * counts.sum())]
        has_suffix = np.zeros(_SUFFIX_COUNT, bool)
        has_suffix[kmers % _SUFFIX_COUNT] = True
        return cls(kmers, has_suffix)

    def flag_repeats(self, codes: Codes) -> BoolArray:
        """Flag each base of `codes` that lies in a recurring k-mer."""
        kmers, is_known = _encode_canonical_kmers(codes)
        starts = np.flatnonzero(is_known & self.has_suffix[kmers % _SUFFIX_COUNT])
        starts = starts[self.kmers.take(np.searchsorted(self.kmers, kmers[starts]), mode="clip") == kmers[starts]]
        is_repeat = np.zeros(len(codes), bool)
        for offset in range(_KMER_LENGTH):
            is_repeat[starts + offset] = True
        return is_repeat


def _encode_canonical_kmers(codes: Codes) -> tuple[Array, BoolArray]:
    """Return the lesser of each k-mer and its reverse complement, and whether it has no ambiguous base."""
    kmers, is_known = np.array([codes, reverse_complement_encoded(codes)], np.uint32) & 3, codes != AMBIGUOUS
    for length in 1, 2, 4, 8:
        kmers = kmers[:, :-length] << 2 * length | kmers[:, length:]
        is_known = is_known[:-length] & is_known[length:]
    return np.minimum(kmers[0], kmers[1, ::-1]), is_known

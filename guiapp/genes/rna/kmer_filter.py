"""Lists the few positions of a strand at which the searches for RNA genes have any work to do."""

from typing import NamedTuple

import numpy as np

from guiapp.genes.rna.strand import PADDING, Strand
from guiapp.runtime.arrays import BoolArray, Codes, Ints
from guiapp.runtime.kernel import kernel

KMER_LENGTH = 10


class KmerHits(NamedTuple):
    last_positions: Ints
    kmers: Ints  # As numbers in base 4. An ambiguous base counts as A.


class KmerFilter:
    """A set of k-mers as a bitset, which fits in the processor's cache."""

    def __init__(self, is_member: BoolArray) -> None:
        self._bitset = np.packbits(is_member, bitorder="little").view("<u4")

    def find_hits(self, strand: Strand) -> KmerHits:
        hits = np.empty(len(strand.bases), np.int64)
        hits = hits[: _scan_kmers(strand.bases[:-PADDING], self._bitset, hits)]
        return KmerHits(hits >> 32, hits & 0xFFFFFFFF)


@kernel
def _scan_kmers(bases: Codes, bitset: Ints, hits: Ints) -> int:
    """The loop has no branch, because hits are unpredictable."""
    count, history = 0, np.uint64(0)
    for position in range(np.uint64(PADDING), np.uint64(len(bases))):
        history = history * np.uint64(4) + np.uint64(bases[position] & 3)
        kmer = history & np.uint64(4**KMER_LENGTH - 1)
        hits[np.uint64(count)] = position << np.uint64(32) | kmer
        count += bitset[kmer >> np.uint64(5)] >> np.uint32(kmer & np.uint64(31)) & 1 != 0
    return count

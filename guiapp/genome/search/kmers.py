"""Finds many k-mers in one pass over the sequences."""

from collections.abc import Iterable

import numpy as np

from guiapp.genome.bases import BASES, pack_kmers
from guiapp.genome.sequence import Sequence
from guiapp.runtime.jobs import checkpoint

KMER_LENGTH = 32  # Two bits per base fill a 64-bit integer.
_CHUNK_BASES = 1 << 18
_FILTER_MASK = (1 << 24) - 1


def find_kmers(
    sequences: Iterable[Sequence], kmers: Iterable[str], max_hit_count: int
) -> dict[str, list[tuple[str, int]]]:
    """Map each upper-case k-mer to the sequence name and start of its occurrences on the forward strand.

    A k-mer is omitted if it has an ambiguous base or more than `max_hit_count` occurrences.
    """
    hits: dict[str, list[tuple[str, int]]] = {kmer: [] for kmer in kmers if not kmer.strip(BASES)}
    if not hits:
        return hits
    packed = np.unique(pack_kmers("".join(hits).encode(), KMER_LENGTH)[::KMER_LENGTH])
    is_possible = np.zeros(_FILTER_MASK + 1, bool)  # Rejects most positions faster than a binary search.
    is_possible[packed & _FILTER_MASK] = True
    for sequence in sequences:
        for chunk_start in range(0, sequence.length - KMER_LENGTH + 1, _CHUNK_BASES):
            checkpoint()
            chunk_end = min(chunk_start + _CHUNK_BASES + KMER_LENGTH - 1, sequence.length)
            bases = sequence.get_bases(chunk_start, chunk_end).upper()
            values = pack_kmers(bases, KMER_LENGTH)
            starts = np.flatnonzero(is_possible[values & _FILTER_MASK])
            starts = starts[np.isin(values[starts], packed)]
            for start in starts.tolist():
                kmer = bases[start : start + KMER_LENGTH].decode()
                if kmer in hits:
                    hits[kmer].append((sequence.name, chunk_start + start))
                    if len(hits[kmer]) > max_hit_count:
                        del hits[kmer]
                        packed = packed[packed != values[start]]
    return hits

"""Counts of overlapping k-mers for k = 1 to 12. A k-mer is encoded as a base-4 integer."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from guiapp.genome.bases import AMBIGUOUS, reverse_complement_encoded
from guiapp.information.parameters import MAX_KMER_LENGTH
from guiapp.information.sample import BLOCK_SIZE, Sample
from guiapp.runtime.arrays import Codes, Ints
from guiapp.runtime.jobs import checkpoint, report_progress
from guiapp.runtime.kernel import kernel

_MAX_SORT_LENGTH = 1_000_000  # For more bases, a dense table is faster than sorting.


class KmerCounts(NamedTuple):
    """The observed k-mers of one length, in ascending order, and their counts."""

    kmers: Ints
    counts: Ints


def encode_kmers(codes: Codes, max_length: int = MAX_KMER_LENGTH) -> Ints:
    """Return the longest k-mer, up to `max_length`, that ends at each position, with a leading sentinel digit 1.

    The k-mers of length k are thus the integers in [4**k, 2 * 4**k), and an ambiguous base gives 1.
    """
    kmers = np.empty(len(codes), np.int32)
    _fill_kmers(codes, max_length, kmers)
    return kmers


def iter_kmer_counts(sample: Sample) -> Iterator[KmerCounts]:
    """Yield the counts for k = 1 to 12."""
    if len(sample.codes) > _MAX_SORT_LENGTH:
        yield from map(_compress_table, build_kmer_tables(sample))
        return
    kmers = encode_kmers(sample.codes)
    for k in range(1, MAX_KMER_LENGTH + 1):
        checkpoint()
        yield KmerCounts(*np.unique(kmers[kmers >= 4**k] & 4**k - 1, return_counts=True))


def build_kmer_tables(sample: Sample, both_strands: bool = False) -> list[Ints]:
    """Return a dense table of counts, indexed by k-mer, for each k from 1 to 12."""
    counts = np.zeros(2 * 4**MAX_KMER_LENGTH, np.int32)  # Most pages are never touched and use no memory.
    for start in range(0, len(sample.codes), BLOCK_SIZE):
        report_progress("Counting k-mers", start / len(sample.codes))
        overlap = min(start, MAX_KMER_LENGTH)
        _increment_counts(encode_kmers(sample.codes[start - overlap : start + BLOCK_SIZE])[overlap:], counts)
        if both_strands:
            block = sample.codes[start : start + BLOCK_SIZE + MAX_KMER_LENGTH]
            overlap = max(len(block) - BLOCK_SIZE, 0)
            _increment_counts(encode_kmers(reverse_complement_encoded(block))[overlap:], counts)
    tables = [counts[4**k : 2 * 4**k] for k in range(1, MAX_KMER_LENGTH + 1)]
    for shorter, longer in zip(tables[-2::-1], tables[::-1], strict=False):
        for suffix_counts in longer.reshape(4, -1):
            shorter += suffix_counts
    return list(tables)


def _compress_table(table: Ints) -> KmerCounts:
    columns, size = np.empty((2, np.count_nonzero(table)), np.int32), 0
    for start in range(0, len(table), BLOCK_SIZE):
        checkpoint()
        kmers = start + np.flatnonzero(table[start : start + BLOCK_SIZE] != 0)
        columns[0, size : size + len(kmers)], columns[1, size : size + len(kmers)] = kmers, table[kmers]
        size += len(kmers)
    return KmerCounts(*columns)


@kernel
def _fill_kmers(codes: Codes, max_length: int, kmers: Ints) -> None:
    kmer, sentinel, max_sentinel = 0, 1, 1 << 2 * max_length
    for i in range(len(codes)):
        kmer = kmer << 2 | codes[i] & 3
        sentinel = min(sentinel << 2, max_sentinel) if codes[i] < AMBIGUOUS else 1
        kmers[i] = kmer & sentinel - 1 | sentinel


@kernel
def _increment_counts(kmers: Ints, counts: Ints) -> None:
    for kmer in kmers:
        counts[kmer] += 1

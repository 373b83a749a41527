"""Reads k-mers at fixed offsets from many starts, to count them or to sum their scores."""

from typing import NamedTuple

import numpy as np

from guiapp.genes.prokaryote.candidates import UNKNOWN_KMER, Candidates
from guiapp.runtime.arrays import Floats, Ints
from guiapp.runtime.kernel import kernel


class Probes(NamedTuple):
    """Probe j maps the k-mer that ends at `position[j]` to table column `column[j] + (kmer & mask[j])`."""

    position: Ints  # 0 is the start codon's first base.
    column: Ints
    mask: Ints
    group_offsets: Ints  # Group i sums the probes `group_offsets[i]` to `group_offsets[i + 1]`.

    @property
    def column_count(self) -> int:
        return int((self.column + self.mask).max()) + 1

    def count_kmers(self, candidates: Candidates, row_count: int, rows: Ints, probabilities: Floats) -> Floats:
        """Return shape (row_count, columns, 2). A start adds p and 1 - p to the counts of its row in `rows`."""
        counts = np.zeros((row_count, 2 * self.column_count))
        order = np.argsort(rows.astype(np.uint16), kind="stable")  # One row of `counts` fits in the L1 cache.
        weights = probabilities[order].astype(np.float64)
        _add_counts(candidates.kmers, candidates.start[order], rows[order], weights, *self[:3], counts)
        return counts.reshape(row_count, -1, 2)

    def sum_scores(self, candidates: Candidates, table: Floats, rows: Ints) -> Floats:
        """Return shape (groups, starts). `rows` gives each start's row of `table`. An unknown k-mer scores 0."""
        sums = np.empty((len(self.group_offsets) - 1, len(rows)), np.float32)
        _add_scores(candidates.kmers, candidates.start, table.ravel(), rows * table.shape[1], *self, sums)
        return sums


@kernel
def _add_counts(
    kmers: Ints, starts: Ints, rows: Ints, weights: Floats, position: Ints, column: Ints, mask: Ints, counts: Floats
) -> None:  # fmt: skip
    for index in range(len(starts)):
        row_counts, probability, start = counts[rows[index]], weights[index], starts[index]
        for probe in range(len(position)):
            kmer = kmers[np.uint64(start + position[probe])]
            if kmer != UNKNOWN_KMER:
                cell = 2 * (column[probe] + (kmer & mask[probe]))
                row_counts[np.uint64(cell)] += probability
                row_counts[np.uint64(cell + 1)] += 1 - probability


@kernel
def _add_scores(
    kmers: Ints, starts: Ints, table: Floats, row_offsets: Ints,
    position: Ints, column: Ints, mask: Ints, group_offsets: Ints, sums: Floats,
) -> None:  # fmt: skip
    for index in range(len(starts)):
        start, row_offset = starts[index], row_offsets[index]
        for group in range(len(sums)):
            total = np.float32(0)
            for probe in range(np.uint64(group_offsets[group]), np.uint64(group_offsets[group + 1])):
                kmer = kmers[np.uint64(start + position[probe])]
                if kmer != UNKNOWN_KMER:
                    total += table[np.uint64(row_offset + column[probe] + (kmer & mask[probe]))]
            sums[group, index] = total

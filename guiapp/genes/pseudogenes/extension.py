"""Extends each called gene at both ends through one change of frame or one stop codon, by dynamic programming."""

from itertools import product
from typing import NamedTuple

import numpy as np

from guiapp.genes.prokaryote.candidates import UNKNOWN_KMER
from guiapp.genes.pseudogenes.block import MAX_START_SHIFT, NO_START, CalledBlock
from guiapp.runtime.arrays import BoolArray, Floats, Ints
from guiapp.runtime.kernel import inline, kernel

SHIFTS = -1, 0, 1  # The second fragment's frame relative to the first's. 0 is an in-frame stop codon.
_MIN_FRAGMENT_LENGTH = 18
_START_WEIGHT = 2.0  # Of start signals against coding scores, which overstate their evidence.


class FragmentPairs(NamedTuple):
    """Text positions. A first fragment runs from `start` to `site`, and a second from `site + shift` to `end`."""

    start: Ints
    site: Ints  # The most likely position of the break; for an in-frame stop, its codon.
    first_end: Ints  # Past the stop codon of the first fragment's ORF.
    end: Ints
    shift: Ints
    anchor: Ints  # The row of the gene that was extended.

    def take(self, rows: Ints | BoolArray) -> FragmentPairs:
        return FragmentPairs(*(column[rows] for column in self))


class SiteLimits(NamedTuple):
    """Text positions, inclusive, that restrict each gene's breaks. An empty range excludes the gene."""

    min_downstream: Ints
    max_downstream: Ints
    max_upstream: Ints


def find_fragment_pairs(block: CalledBlock, preferred_limits: SiteLimits | None = None) -> FragmentPairs:
    """Return the best extension of each gene for each end and shift, and the best within `preferred_limits`.

    A pair of ORFs occurs once.
    """
    scoring, parts = (block.kmers, block.is_stop, block.species_tables, block.table_index), []
    default_limits = SiteLimits(block.start + _MIN_FRAGMENT_LENGTH, block.end - 3, block.start + 2 * MAX_START_SHIFT)
    for limits, shift in product(filter(None, (preferred_limits, default_limits)), SHIFTS):
        downstream, upstream = np.zeros((2, 4, len(block.end)), np.int64)
        min_sites, max_sites = limits.min_downstream, limits.max_downstream
        _extend_downstream(*scoring, block.start, block.end, min_sites, max_sites, shift, downstream)
        _extend_upstream(*scoring, block.start_scores, block.orf_start, block.end, limits.max_upstream, shift, upstream)
        for columns, is_partial in ((downstream, block.genes.partial3), (upstream, block.genes.partial5)):
            rows = np.flatnonzero((columns[3] > 0) & ~is_partial)
            parts.append(np.vstack([columns[:, rows], np.full(len(rows), shift), rows]))
    pairs = FragmentPairs(*np.hstack(parts))
    pairs = pairs.take(np.unique(pairs.first_end * len(block.kmers) + pairs.end, return_index=True)[1])
    first_genes = block.find_genes(pairs.first_end)
    has_called_start = (first_genes >= 0) & (block.start[first_genes] < pairs.site)
    return pairs._replace(start=np.where(has_called_start, block.start[first_genes], pairs.start))


def sum_codon_scores(kmers: Ints, tables: Floats, table_indices: Ints, starts: Ints, ends: Ints) -> Floats:
    """Sum the scores of the codons that begin at `starts`, `starts + 3` and so on, before `ends`."""
    sums = np.empty(len(starts), np.float32)
    _fill_sums(kmers, tables, table_indices, starts, ends, sums)
    return sums


@kernel
def _fill_sums(kmers: Ints, tables: Floats, table_indices: Ints, starts: Ints, ends: Ints, sums: Floats) -> None:
    for row in range(len(starts)):
        table, total = tables[table_indices[row]], np.float32(0)
        for position in range(starts[row], ends[row], 3):
            total += table[kmers[np.uint64(position + 2)]]
        sums[row] = total


@inline
def _find_boundary(kmers: Ints, is_stop: BoolArray, position: int, step: int) -> int:
    """Return the first stop codon or unknown codon from `position` on, in steps of `step` bases."""
    while kmers[position + 2] != UNKNOWN_KMER and not is_stop[kmers[position + 2]]:
        position += step
    return position


@kernel
def _extend_downstream(
    kmers: Ints, is_stop: BoolArray, tables: Floats, table_indices: Ints, starts: Ints, ends: Ints, min_sites: Ints,
    max_sites: Ints, shift: int, results: Ints,
) -> None:  # fmt: skip
    """Fill each gene's column of `results` with the first four fields of `FragmentPairs`, if it has an extension."""
    for gene in range(len(starts)):
        table, start, stop = tables[table_indices[gene]], starts[gene], ends[gene] - 3
        best_site, best_stop = stop, 0
        if shift == 0:
            next_stop = _find_boundary(kmers, is_stop, stop + 3, 3)
            if is_stop[kmers[next_stop + 2]] and next_stop - stop >= _MIN_FRAGMENT_LENGTH:
                best_stop = next_stop
        else:
            unshifted, shifted, best, site, position = 0.0, -np.inf, -np.inf, 0, min_sites[gene]
            while position <= max_sites[gene] or shifted > -np.inf:
                if position <= max_sites[gene]:
                    if unshifted > shifted:
                        shifted, site = unshifted, position
                    unshifted += table[kmers[position + 2]]
                kmer = kmers[position + shift + 2]
                if is_stop[kmer] and shifted > best and position - site >= _MIN_FRAGMENT_LENGTH:
                    best, best_site, best_stop = shifted, site, position + shift
                shifted = -np.inf if is_stop[kmer] or kmer == UNKNOWN_KMER else shifted + table[kmer]
                position += 3
        if best_stop:
            results[0, gene], results[1, gene] = start, best_site
            results[2, gene], results[3, gene] = stop + 3, best_stop + 3


@kernel
def _extend_upstream(
    kmers: Ints, is_stop: BoolArray, tables: Floats, table_indices: Ints, start_scores: Floats, orf_starts: Ints,
    ends: Ints, max_sites: Ints, shift: int, results: Ints,
) -> None:  # fmt: skip
    """Like `_extend_downstream`, with the gene as the second fragment and the best start for the first."""
    for gene in range(len(ends)):
        table = tables[table_indices[gene]]
        first_site = orf_starts[gene] - (shift if shift else 3)
        last_site = min(max_sites[gene], ends[gene] - _MIN_FRAGMENT_LENGTH) if shift else first_site
        unshifted, shifted, start, best_start, best_site = -np.inf, -np.inf, 0, 0, 0
        for position in range(_find_boundary(kmers, is_stop, first_site - 3, -3) + 3, last_site + 1, 3):
            if position >= first_site and position - start >= _MIN_FRAGMENT_LENGTH and unshifted > shifted:
                shifted, best_start, best_site = unshifted, start, position
            shifted += table[kmers[position + shift + 2]]
            kmer = kmers[position + 2]
            unshifted = -np.inf if is_stop[kmer] or kmer == UNKNOWN_KMER else unshifted + table[kmer]
            if start_scores[position] > NO_START and _START_WEIGHT * start_scores[position] > unshifted:
                unshifted, start = _START_WEIGHT * start_scores[position], position
        if best_site:
            stop = _find_boundary(kmers, is_stop, best_site, 3)
            if is_stop[kmers[stop + 2]]:
                results[0, gene], results[1, gene] = best_start, best_site
                results[2, gene], results[3, gene] = stop + 3, ends[gene]

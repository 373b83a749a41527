"""Coding scores: the log-odds of a first-order Markov chain over codons against background DNA."""

from operator import eq

import numpy as np

from guiapp.genes.common.markov import add_kmer_counts, build_score_table, estimate_conditionals
from guiapp.genes.prokaryote.candidates import UNKNOWN_KMER, Candidates
from guiapp.genome.genetic_code import CODONS, GeneticCode, get_genetic_code
from guiapp.runtime.arrays import Floats, Ints
from guiapp.runtime.kernel import kernel

_PSEUDOCOUNT = 60.0


def count_dicodons(kmers: Ints, starts: Ints, ends: Ints) -> Ints:
    """Count adjacent codon pairs in genes. The start codon is excluded, because its distribution differs."""
    counts = np.zeros(UNKNOWN_KMER + 1, np.int64)
    add_kmer_counts(kmers, starts + 8, ends - 3, 3, counts)
    return counts[:-1]


def estimate_log_odds(coding_counts: Ints | Floats, background_counts: Ints | Floats) -> Floats:
    """Return a score table from two sets of dicodon counts."""
    counts, log_probabilities = np.array([coding_counts, background_counts], np.float64), np.zeros((2, 1))
    # P(codon | previous codon) is factored by base, so that rare pairs back off to shorter k-mers.
    for suffix_count in (1, 4, 16):
        conditionals = estimate_conditionals(counts, _PSEUDOCOUNT)
        log_probabilities = log_probabilities + np.repeat(np.log(conditionals), suffix_count, axis=1)
        counts = np.einsum("tkb->tk", counts.reshape(2, -1, 4))
    return build_score_table(log_probabilities[0] - log_probabilities[1])


def recode_tables(tables: Floats, code: GeneticCode) -> Floats:
    """Adapt standard-code `tables` to `code`: a reassigned stop codon scores as its most similar synonym."""
    standard, substitutes = get_genetic_code(), np.arange(64)
    if not (reassigned_stops := np.flatnonzero(standard.stops & ~code.stops).tolist()):
        return tables
    for stop in reassigned_stops:
        synonyms = [codon for codon in range(64) if standard.amino_acids[codon] == code.amino_acids[stop]]
        identities = [sum(map(eq, CODONS[codon], CODONS[stop], strict=True)) for codon in synonyms]
        substitutes[stop] = synonyms[np.argmax(identities)]
    return tables.take(np.append(substitutes[:, None] * 64 + substitutes, UNKNOWN_KMER), axis=1)


def compute_coding_scores(candidates: Candidates, tables: Floats, table_indices: Ints) -> Floats:
    """Sum the scores of the codons between each start and its stop. `table_indices` has one row per ORF."""
    last_bases = candidates.orfs.end - np.where(candidates.orfs.partial3, 1, 4)
    return _sum_scores(last_bases, candidates, tables, table_indices)


def compute_relative_scores(candidates: Candidates, tables: Floats) -> Floats:
    """Return scores that only compare the starts of one ORF. For speed, the sums end just after its last start."""
    last_bases = candidates.start[candidates.offsets[1:] - 1] + 5
    return _sum_scores(last_bases, candidates, tables, candidates.gc_level)


def _sum_scores(last_bases: Ints, candidates: Candidates, tables: Floats, table_indices: Ints) -> Floats:
    """Sum from each start to its ORF's position in `last_bases`, inclusive."""
    scores, sums = np.empty(len(candidates.start), np.float32), np.empty(len(candidates.kmers) // 3 + 4, np.float32)
    _fill_suffix_sums(
        candidates.kmers, tables, table_indices, last_bases, candidates.offsets, candidates.start, sums, scores
    )
    return scores


def score_windows(kmers: Ints, tables: Floats, table_indices: Ints, starts: Ints, codon_count: int) -> Floats:
    """Sum the scores of the `codon_count` codons that follow the codon at each of `starts`."""
    scores = np.empty(len(starts), np.float32)
    _fill_window_sums(kmers, tables, table_indices, starts, codon_count, scores)
    return scores


@kernel
def _fill_suffix_sums(
    kmers: Ints, tables: Floats, table_indices: Ints, last_bases: Ints, offsets: Ints, starts: Ints, sums: Floats,
    scores: Floats,
) -> None:  # fmt: skip
    """Accumulate `sums` from each ORF's last codon back to its first, and copy those at its starts to `scores`."""
    for orf in range(len(last_bases)):
        table, last_base, total = tables[np.uint64(table_indices[orf])], last_bases[orf], np.float32(0)
        position, slot, first_start = last_base, 0, starts[np.uint64(offsets[orf])]
        # Four codons at a time, because one chain of additions would limit the speed. The excess reads a spacer.
        while position >= first_start + 5:
            a, b = table[kmers[np.uint64(position)]], table[kmers[np.uint64(position - 3)]]
            c, d = table[kmers[np.uint64(position - 6)]], table[kmers[np.uint64(position - 9)]]
            sums[np.uint64(slot)], sums[np.uint64(slot + 1)] = total + a, total + (a + b)
            sums[np.uint64(slot + 2)], total = total + (a + b + c), total + (a + b + c + d)
            sums[np.uint64(slot + 3)] = total
            position, slot = position - 12, slot + 4
        row, start = offsets[orf + 1], -1
        while start != first_start:  # The compiler would unroll a counted loop, which slows so few iterations.
            row -= 1
            start = starts[np.uint64(row)]
            scores[np.uint64(row)] = sums[np.uint32(last_base - 5 - start) // np.uint32(3)]
        scores[np.uint64(offsets[orf])] = scores[np.uint64(row)]  # A partial start may coincide with a start codon.


@kernel
def _fill_window_sums(
    kmers: Ints, tables: Floats, table_indices: Ints, starts: Ints, codon_count: int, scores: Floats
) -> None:
    for row in range(len(starts)):
        table, total = tables[np.uint64(table_indices[row])], np.float32(0)
        for codon in range(codon_count):
            total += table[kmers[np.uint64(starts[row] + 5 + 3 * codon)]]
        scores[row] = total

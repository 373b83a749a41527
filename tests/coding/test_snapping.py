"""The parts of snapping, against naive implementations."""

from collections import Counter
from itertools import combinations_with_replacement

import numpy as np
import pytest

from guiapp.coding.snapping.candidates import Candidates
from guiapp.coding.snapping.codon_scores import compute_protein_scores
from guiapp.coding.snapping.repeats import RepeatIndex
from guiapp.coding.snapping.selection import OVERLAP_SCORE, select_intervals
from guiapp.coding.snapping.support import select_supported, trim_to_signal
from guiapp.genome.bases import encode_bases, reverse_complement
from guiapp.genome.genetic_code import CODE_NUMBERS, get_genetic_code
from guiapp.genome.interval_set import IntervalSet
from tests.dna import generate_dna


def select_naively(orfs, priors, codons, boundary_scores, table, min_score):
    length, covered = codons.shape[1], set()

    def find_best(row):
        strand, start, end, table_row = orfs[row]

        def score_codon(position):
            is_covered = (length - 2 - position if strand else position + 1) in covered
            return OVERLAP_SCORE if is_covered else table[table_row, codons[strand, position]]

        return max(
            (
                priors[row]
                + boundary_scores[strand, 0, a]
                + sum(map(score_codon, range(a, b + 3, 3)))
                + boundary_scores[strand, 1, b],
                a,
                b + 3,
            )
            for a, b in combinations_with_replacement(range(start, end, 3), 2)
        )

    initial_scores, selected = [find_best(row)[0] for row in range(len(orfs))], []
    for row in sorted(range(len(orfs)), key=lambda row: -initial_scores[row]):
        score, start, end = find_best(row)
        if min(score, initial_scores[row]) > min_score:
            selected.append((orfs[row, 0], start, end, score))
            covered |= set(range(length - end, length - start) if orfs[row, 0] else range(start, end))
    return selected


@pytest.mark.parametrize("seed", range(3))
def test_selection_matches_naive_implementation(seed):
    rng = np.random.default_rng(seed)
    starts = rng.integers(0, 540, 30)
    orfs = np.column_stack(
        [rng.integers(0, 2, 30), starts, starts + 3 * rng.integers(1, 20, 30), rng.integers(0, 2, 30)]
    )
    codons, boundary_scores = rng.integers(0, 8, (2, 600), np.uint8), rng.normal(-1, 1, (2, 2, 600)).astype(np.float32)
    boundary_scores[rng.random(boundary_scores.shape) < 0.6] = -np.inf
    arguments = orfs, rng.normal(0, 1, 30), codons, boundary_scores, rng.normal(0.4, 1, (2, 8)), 1.0
    intervals, scores = select_intervals(*arguments)
    assert 3 < len(scores) < 30
    np.testing.assert_allclose(np.column_stack([intervals[:, :3], scores]), select_naively(*arguments), atol=1e-5)


def test_repeat_flags_match_naive_implementation():
    unit = generate_dna(40, 1)
    copies = unit, reverse_complement(unit), unit[:25] + b"N" + unit[26:], generate_dna(40, 2), generate_dna(40, 2)
    bases = b"".join(copy + generate_dna(200, 10 + index) for index, copy in enumerate(copies))
    kmers = [min(kmer := bases[i : i + 16], reverse_complement(kmer)) for i in range(len(bases) - 15)]
    counts = Counter(kmer for kmer in kmers if b"N" not in kmer)
    expected = sorted({i + offset for i, kmer in enumerate(kmers) if counts[kmer] >= 3 for offset in range(16)})
    codes = encode_bases(bases)
    assert np.flatnonzero(RepeatIndex.from_sample(codes).flag_repeats(codes)).tolist() == expected != []


def test_copies_of_whole_genome_are_not_repeats():
    codes = encode_bases(generate_dna(2000) * 4)
    assert not RepeatIndex.from_sample(codes).flag_repeats(codes).any()


@pytest.mark.parametrize("number", CODE_NUMBERS)
def test_every_genetic_code_has_finite_scores(number):
    assert all(np.isfinite(compute_protein_scores(get_genetic_code(number), flag)).all() for flag in (False, True))


def make_candidates(*ranges):
    start, end, strand = np.array(ranges).T
    return Candidates(start, end, np.ones(len(start)), strand, np.zeros(len(start), bool), np.zeros(len(start), bool))


def test_orf_needs_signal_over_quarter_of_its_length():
    candidates = make_candidates((0, 600, 1), (1000, 1600, -1))
    assert select_supported(candidates, IntervalSet.from_ranges([450, 900], [700, 1149])).end.tolist() == [600]


def test_exon_loses_only_long_unsupported_ends():
    candidates = make_candidates((0, 900, -1), (1000, 1300, 1), (2000, 2300, 1))
    exons = trim_to_signal(candidates, IntervalSet.from_ranges([401, 1100], [800, 1200]))
    assert (exons.start.tolist(), exons.end.tolist()) == ([399, 1000], [900, 1300])
    assert (exons.partial5.tolist(), exons.partial3.tolist()) == ([False, False], [True, False])

import math
from collections import Counter

import numpy as np
import pytest

import guiapp
from guiapp.coding.jensen_shannon import compute_split_p_value
from guiapp.coding.segmentation import MAX_CHUNK_LENGTH, segment_locus
from guiapp.genome.locus import Locus
from tests.dna import generate_dna, generate_gene, make_genome


def find_naive_change_points(bases, start, significance, alphabet):
    symbols = [(base, position % 3 * (alphabet == 12)) for position, base in enumerate(bases, start)]

    def sum_entropy(part):
        return -sum(count * math.log(count / len(part)) for count in Counter(part).values())

    if len(symbols) < 60:
        return []
    profile = [
        2 * (sum_entropy(symbols) - sum_entropy(symbols[:i]) - sum_entropy(symbols[i:])) for i in range(1, len(symbols))
    ]
    offset = next(i for i, g in enumerate(profile, 1) if g > max(profile) - 1e-9)
    if compute_split_p_value(max(profile), len(symbols), alphabet, 1.0) > 1 - significance:
        return []
    left = find_naive_change_points(bases[:offset], start, significance, alphabet)
    right = find_naive_change_points(bases[offset:], start + offset, significance, alphabet)
    return [*left, start + offset, *right]


def make_genes_with_spacers(gene_count, seed=0):
    return b"".join(
        generate_gene(60, seed + i, (-1) ** i) + generate_dna(100 + i % 7, seed + i, 0.2) for i in range(gene_count)
    )


@pytest.mark.parametrize("alphabet", [4, 12])
@pytest.mark.parametrize("significance", [0.2, 0.6, 0.9])
def test_change_points_match_naive_recursion(alphabet, significance):
    bases = make_genes_with_spacers(3)
    segments = guiapp.segments(make_genome(bases), significance=significance, alphabet=alphabet)
    assert segments.cuts.tolist() == find_naive_change_points(bases, 0, significance, alphabet) != []


@pytest.mark.parametrize("alphabet", [4, 12])
def test_false_split_rate_matches_significance_level(alphabet):
    trial_count, length = 4000, 999
    trials = np.frombuffer(generate_dna(trial_count * (length + 1), 11), np.uint8).reshape(trial_count, -1).copy()
    trials[:, -1] = ord("N")
    change_points = guiapp.segments(make_genome(trials.tobytes()), significance=0.95, alphabet=alphabet).cuts
    assert 0.04 <= len(np.unique(change_points // (length + 1))) / trial_count <= 0.06


def test_chunk_boundaries_add_no_change_points_to_random_sequence():
    results = [
        guiapp.segments(make_genome(generate_dna(3 * MAX_CHUNK_LENGTH, seed)), significance=0.95) for seed in range(40)
    ]
    assert sum(len(segments.start) > 1 for segments in results) <= 5
    assert not any(np.any(segments.cuts % MAX_CHUNK_LENGTH == 0) for segments in results)


@pytest.mark.parametrize(
    "bases",
    [b"", b"ACG", b"N" * 500, b"NN" + make_genes_with_spacers(4) + b"NNNRN" + make_genes_with_spacers(2) + b"YA"],
    ids=["empty", "short", "all N", "gapped"],
)
def test_segments_tile_unambiguous_runs(bases):
    segments, coverage = guiapp.segments(make_genome(bases)), np.zeros(len(bases), int)
    for start, end in zip(segments.start, segments.end, strict=True):
        coverage[start:end] += 1
    assert coverage.tolist() == [base in b"ACGT" for base in bases]


def test_locus_segments_match_whole_sequence_segments():
    bases = make_genes_with_spacers(40) + generate_dna(3 * MAX_CHUNK_LENGTH, 1) + make_genes_with_spacers(40, 100)
    expected = guiapp.segments(make_genome(bases))
    for start in (0, 200_000, len(bases) - 3000):
        actual = guiapp.segments(make_genome(bases), Locus("chr", start, start + 2000))
        overlaps = (expected.end > start) & (expected.start < start + 2000)
        assert actual.start.tolist() == expected.start[overlaps].tolist()
        assert actual.end.tolist() == expected.end[overlaps].tolist()


def test_locus_on_uniform_chromosome_computes_only_nearby_chunks():
    genome, last_chunk_key = make_genome(b"ACGT" * 3_000_000), ("change points", "chr", 79, 12, 0.5)
    segments = segment_locus(genome, Locus("chr", 5_000_000, 5_010_000), 0.95)
    assert (segments.start.tolist(), segments.end.tolist()) == ([4_500_000], [6_000_000])
    assert last_chunk_key not in genome.cache
    segments = segment_locus(genome, Locus.from_sequence(genome.first), 0.95)
    assert segments.start.tolist() == [*range(0, 12_000_000, 1_500_000)]
    assert last_chunk_key in genome.cache


def test_gene_is_classified_as_coding_and_long_flanks_as_noncoding():
    genome = make_genome(generate_dna(6000, 1) + generate_gene(600) + generate_dna(6000, 2))
    segments = guiapp.segments(genome, significance=0.99)
    assert segments.coding.tolist() == [False, True, False]
    np.testing.assert_allclose(segments.cuts, [6000, 7800], atol=40)

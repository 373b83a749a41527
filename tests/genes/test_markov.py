import numpy as np
import pytest

from guiapp.genes.common.markov import (
    accumulate_scores,
    build_score_table,
    count_kmers,
    encode_kmers,
    estimate_conditionals,
)
from guiapp.genome.bases import encode_bases
from tests.dna import generate_dna

SEQUENCES = [b"", b"AC", b"N" * 30, generate_dna(200) + b"N" + generate_dna(100, 1)]


def encode_naive_kmers(bases, order):
    windows = (bases[max(position - order, 0) : position + 1] for position in range(len(bases)))
    digits = bytes.maketrans(b"ACGT", b"0123")
    return [int(s.translate(digits), 4) if len(s) > order and b"N" not in s else 4 ** (order + 1) for s in windows]


@pytest.mark.parametrize("bases", SEQUENCES, ids=len)
@pytest.mark.parametrize("order", [0, 2, 6])
def test_kmers_match_naive_implementation(bases, order):
    assert encode_kmers(encode_bases(bases), order).tolist() == encode_naive_kmers(bases, order)


def test_counts_are_split_by_phase():
    kmers = encode_kmers(encode_bases(SEQUENCES[-1]), 1)
    starts, ends, phases = np.array([0, 150, 7]), np.array([100, 290, 7]), np.array([0, 2, 1])
    expected = np.zeros((3, 17), int)
    for start, end, phase in zip(starts, ends, phases, strict=True):
        for position in range(start, end):
            expected[(position - start + phase) % 3, kmers[position]] += 1
    assert np.array_equal(count_kmers(kmers, 1, starts, ends, 3, phases), expected[:, :16])


def test_unseen_context_backs_off_to_lower_order_or_prior():
    counts = np.zeros((1, 16))
    counts[0, :4] = 9000, 1000, 0, 0
    table = estimate_conditionals(counts, 1.0).reshape(4, 4)
    assert np.allclose(table.sum(axis=1), 1)
    assert np.allclose(table[3], [0.9, 0.1, 0, 0], atol=1e-3)
    assert np.allclose(estimate_conditionals(counts, 1.0, np.full((1, 16), 0.25))[0, 12:], 0.25)


@pytest.mark.parametrize("bases", SEQUENCES, ids=len)
def test_prefix_sums_match_table_scores(bases):
    kmers = encode_kmers(encode_bases(bases), 1)
    table = build_score_table(np.random.default_rng(0).normal(size=(3, 16)))
    for frame, sums in enumerate(accumulate_scores(kmers, table)):
        assert np.allclose(np.diff(sums), [table[(position - frame) % 3, kmer] for position, kmer in enumerate(kmers)])

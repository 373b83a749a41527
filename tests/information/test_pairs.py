import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from guiapp.genome.bases import encode_bases
from guiapp.information import pairs
from guiapp.information.sample import Sample
from guiapp.runtime.jobs import using_threads
from tests.dna import generate_dna


def count_naive_pairs(fragments, max_distance):
    counts = np.zeros((max_distance, 5, 5), int)
    for codes in map(encode_bases, fragments):
        for k in range(1, max_distance + 1):
            np.add.at(counts[k - 1], (codes[:-k], codes[k:]), 1)
    return counts[:, :4, :4]


@given(st.lists(st.text("ACGTacgtNR", max_size=200).map(str.encode), max_size=5), st.integers(1, 220))
def test_pair_counts_match_naive_implementation(fragments, max_distance):
    counts = pairs.count_pairs(Sample.from_fragments(fragments), max_distance)
    expected = count_naive_pairs(fragments, max_distance)
    assert np.array_equal(counts, expected[: len(counts)])
    assert not expected[len(counts) :].any()


@pytest.mark.parametrize("thread_count", [1, 3])
def test_pairs_are_counted_across_blocks_and_tasks(monkeypatch, thread_count):
    monkeypatch.setattr(pairs, "BLOCK_SIZE", 192)
    monkeypatch.setattr(pairs, "_DISTANCES_PER_TASK", 70)
    fragments = [generate_dna(length, length) for length in (1000, 3, 191, 385)] + [b"N" * 300]
    with using_threads(thread_count):
        counts = pairs.count_pairs(Sample.from_fragments(fragments), 400)
    assert np.array_equal(counts, count_naive_pairs(fragments, 400))

import numpy as np
import pytest

import guiapp
from guiapp.coding.change_point_search import compute_prefix_counts, find_change_point
from guiapp.coding.jensen_shannon import compute_g_profile, encode_symbols, get_entropy_tables
from guiapp.genome.bases import encode_bases
from tests.dna import generate_dna

SEQUENCE_FACTORIES = {
    "genome": lambda: guiapp.example().first.get_bases(0, 60_000),
    "random": lambda: generate_dna(60_000),
    "homopolymer": lambda: b"A" * 60_000,
    "blocks": lambda: (b"A" * 60 + b"C" * 60) * 500,
    "tandem": lambda: generate_dna(171) * 351,
}


@pytest.mark.parametrize("alphabet", [4, 12])
@pytest.mark.parametrize("name", SEQUENCE_FACTORIES)
def test_branch_and_bound_matches_exhaustive_scan(name, alphabet):
    symbols = encode_symbols(encode_bases(SEQUENCE_FACTORIES[name]()), 0, alphabet)
    prefixes, rng = compute_prefix_counts(symbols), np.random.default_rng(0)
    random_intervals = np.add(np.sort(rng.integers(0, 58_000, (40, 2))), [0, 1001])
    for start, end in [(0, 60_000), (32, 1056), *random_intervals]:
        low, high = (np.bincount(symbols[:i], minlength=16).astype(np.uint32) for i in (start, end))
        counts = low, high, np.zeros(16, np.uint32), high - low
        offset, g = find_change_point(symbols, prefixes, start, end, *counts, *get_entropy_tables(len(symbols)))
        profile = np.append(0, compute_g_profile(symbols[start:end]))
        assert g == pytest.approx(profile.max(), abs=1e-6)
        assert offset == np.argmax(profile > profile.max() - 2e-7)

import numpy as np
import pytest
from pytest import approx

import guiapp
from guiapp import Locus
from guiapp.inspection import change_point_profile
from tests.dna import generate_dna, generate_gene, make_genome


@pytest.mark.parametrize("strand", [1, -1])
def test_best_change_point_is_at_junction_on_both_strands(strand):
    genome = make_genome(b"TTTTT" + b"GCA" * 20 + b"ACGT" * 15 + b"NNN")
    best = guiapp.inspect(genome, Locus("chr", 5, 128, strand)).summary()["best_cut"]
    assert (best["after"], best["bits"]) == approx((65, 0.548795), abs=1e-6)
    assert best["bits"] > best["significant_above"] and best["p_value"] < 1e-10


def test_critical_value_and_coarse_profile_match_exact_values(monkeypatch):
    sequence = guiapp.inspect(make_genome(generate_gene(100) + generate_dna(700))).sequence
    exact = change_point_profile.compute_profile(sequence, 12)
    assert 2 * 1000 * np.log(2) * exact.compute_critical_value(0.966703) == approx(30, abs=0.01)
    monkeypatch.setattr(change_point_profile, "_MAX_EXACT_BASES", 100)
    monkeypatch.setattr(change_point_profile, "_COARSE_POINT_COUNT", 50)
    coarse = change_point_profile.compute_profile(sequence, 12)
    assert coarse.bits == approx(exact.bits[coarse.positions - 1])

import numpy as np
import pytest
from pytest import approx

import guiapp
from guiapp.plugins.information import INFORMATION_MEASURES
from tests.dna import WORKED_EXAMPLE, generate_dna, generate_gene, make_genome


def test_tracks_match_worked_example():
    genome = make_genome(WORKED_EXAMPLE)
    pairs = guiapp.track(genome, "entropy", window=54, word=2, estimator="plug-in")
    assert pairs.values == approx([3.794987], abs=1e-6)
    assert guiapp.track(genome, "mi", window=54).values == approx([0.275199 - 9 / (102 * np.log(2))], abs=1e-6)


@pytest.mark.parametrize("name", [measure.name for measure in INFORMATION_MEASURES])
def test_locus_matches_whole_sequence_and_gaps_are_nan(name):
    genome = make_genome(generate_gene(500) + b"N" * 30 + generate_dna(2000))
    whole, part = (guiapp.track(genome, name, locus, window=300, step=12) for locus in (None, "1,201-2,400"))
    assert part.values == approx(whole.values[np.isin(whole.starts, part.starts)], nan_ok=True)
    assert np.array_equal(np.isnan(whole.values), (whole.starts > 1200) & (whole.starts < 1530))


@pytest.mark.parametrize("name", [measure.name for measure in INFORMATION_MEASURES if measure.name != "entropy"])
def test_null_level_is_exceeded_at_nominal_rate(name):
    genome = make_genome(generate_dna(900_000))
    values = guiapp.track(genome, name, step=300).values
    assert np.mean(values > guiapp.null_level(genome, name, 0.05)) == approx(0.05, abs=0.015)


def test_distance_longer_than_window_is_rejected():
    with pytest.raises(guiapp.InputError, match="longer window"):
        guiapp.track(make_genome(generate_dna(1000)), "mi", distance=300)

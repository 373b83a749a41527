import numpy as np
import pytest

import guiapp
from guiapp.plugins.registry import get_registry
from tests.dna import generate_dna, make_genome


@pytest.mark.parametrize("gc", [0.3, 0.5])
@pytest.mark.parametrize("measure", ["ami", "iq", "fourier", "fourier-power", "dp", "testcode"])
def test_false_positive_rate_matches_p_value(measure, gc):
    genome = make_genome(generate_dna(3_000_000, 7, gc))
    values = guiapp.track(genome, measure, window=150, step=150).values
    for p_value in (0.5, 0.05, 0.01):
        false_positive_rate = np.mean(values > guiapp.null_level(genome, measure, p_value, window=150))
        assert false_positive_rate == pytest.approx(p_value, rel=0.25)


def test_negative_ami_has_p_value_one():
    analysis = get_registry().measures["ami"]
    null = analysis.null(make_genome(generate_dna(1000)), analysis.resolve_settings({}))
    assert null.p_values(np.array([-1e-9])) == 1


@pytest.mark.parametrize("measure", ["ami", "iq", "fourier"])
def test_levels_and_p_values_are_inverses(measure):
    analysis = get_registry().measures[measure]
    null = analysis.null(make_genome(generate_dna(1000)), analysis.resolve_settings({"window": 300}))
    p_values = np.array([0.5, 0.05, 1e-3, 1e-8, 1e-30])
    levels = np.array([null.level(p) for p in p_values])
    np.testing.assert_allclose(null.p_values(levels), p_values, rtol=0.02)

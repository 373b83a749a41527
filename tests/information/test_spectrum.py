import numpy as np
import pytest
from pytest import approx

from guiapp.information.sample import Sample
from guiapp.information.spectrum import compute_spectrum
from tests.dna import WORKED_EXAMPLE, generate_dna


def test_spectrum_matches_worked_example():
    result = compute_spectrum(Sample.from_fragments([WORKED_EXAMPLE]))
    assert result.period_three == approx(1.248822, abs=1e-6)
    assert 1 / 3 in result.frequencies


@pytest.mark.parametrize(
    "bases",
    [generate_dna(3000, gc=0.3), generate_dna(50_000) + b"N" * 9000 + generate_dna(100)],
    ids=["single segment", "gapped"],
)
def test_spectrum_of_independent_bases_is_flat_within_null_band(bases):
    result = compute_spectrum(Sample.from_fragments([bases]))
    low, high = result.null_band
    assert result.power.mean() == approx(1, abs=0.01)
    assert np.mean((result.power > low) & (result.power < high)) == approx(0.95, abs=0.02)


@pytest.mark.parametrize("bases", [b"", b"N" * 50, b"A" * 50])
def test_spectrum_is_none_without_two_distinct_bases(bases):
    assert compute_spectrum(Sample.from_fragments([bases])) is None

import math

import pytest

from guiapp.coding.jensen_shannon import compute_g_profile, compute_split_p_value, encode_symbols
from guiapp.genome.bases import encode_bases


@pytest.mark.parametrize(("alphabet", "change_point", "bits"), [(12, 60, 0.548795), (4, 63, 0.148614)])
def test_divergence_matches_reference_values(alphabet, change_point, bits):
    profile = compute_g_profile(encode_symbols(encode_bases(b"GCA" * 20 + b"ACGT" * 15), 0, alphabet))
    assert profile.argmax() + 1 == change_point
    assert profile.max() / (240 * math.log(2)) == pytest.approx(bits, abs=1e-6)


def test_significance_matches_reference_values():
    assert 1 - compute_split_p_value(30.0, 1000, 12, 1.0) == pytest.approx(0.966703, abs=1e-6)
    assert 1 - compute_split_p_value(18.0, 1000, 4, 1.0) == pytest.approx(0.972329, abs=1e-6)

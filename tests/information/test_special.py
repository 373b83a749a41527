import math

from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from guiapp.information.special import digamma, log_rising, trigamma


@given(st.floats(1e-12, 1e6), st.floats(0, 1e4))
def test_gamma_functions_match_standard_library(x, n):
    assert log_rising(x, n) == approx(math.lgamma(x + n) - math.lgamma(x), abs=1e-7)
    h = x * 1e-4
    assert digamma(x) == approx((math.lgamma(x + h) - math.lgamma(x - h)) / (2 * h), rel=1e-6, abs=1e-6)
    assert trigamma(x) == approx((digamma(x + h) - digamma(x - h)) / (2 * h), rel=1e-6)


def test_log_rising_is_precise_for_large_x():
    assert log_rising(1e16, 3) == approx(3 * math.log(1e16), rel=1e-14)

import pytest

from guiapp.information import chi_square


@pytest.mark.parametrize(("x", "df", "p_value"), [(6.349020, 6, 0.385249), (7.814728, 3, 0.05), (21.665994, 9, 0.01)])
def test_p_values_and_critical_values_match_tables(x, df, p_value):
    assert chi_square.compute_p_values(x, df) == pytest.approx(p_value, abs=1e-6)
    assert chi_square.compute_critical_values(p_value, df) == pytest.approx(x, rel=1e-5)

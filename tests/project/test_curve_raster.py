import numpy as np
import pytest

from guiapp.project.curve_raster import rasterise_area


@pytest.mark.parametrize(("point_count", "first_x", "last_x"), [(12, -20, 130), (400, 10, 70), (2, 0, 100)])
def test_area_matches_interpolation_of_each_column(point_count, first_x, last_x):
    random, width, height = np.random.default_rng(point_count), 100, 40
    x = np.sort(np.append(random.uniform(first_x, last_x, point_count - 2), [first_x, last_x]))
    top, bottom = random.uniform(-10, 30, point_count), random.uniform(15, 50, point_count)
    top[5::9] = np.nan
    colours = random.integers(1, 2**32, point_count, np.uint32)
    centres, rows = np.arange(width) + 0.5, np.arange(height)[:, None] + 0.5
    upper, lower = (np.interp(centres, x, edge, np.nan, np.nan) for edge in (top, bottom))
    expected = ((upper < rows) & (rows < lower)) * colours[abs(x - centres[:, None]).argmin(axis=1)]
    assert expected.any()
    np.testing.assert_array_equal(rasterise_area(np.array([x, top, bottom]), colours, width, height), expected)


def test_single_point_has_no_area():
    assert not rasterise_area(np.array([[2.5], [0], [5]]), np.ones(1), 5, 5).any()

import numpy as np

from guiapp.analysis.chart import Axis, Band, Chart, HeatMap, Mark, Series


def test_table_aligns_layers_with_different_x_values():
    layers = (
        Series("a", np.array([1, 2]), np.array([0.1, 0.2]), error=np.array([0.01, 0.02])),
        Band("null", np.array([2, 3]), np.array([-1, -2]), np.array([1, 2])),
        Mark("period 3", x=3),
    )
    assert Chart(x=Axis("k"), layers=layers).to_table() == [
        ["k", "a", "a, error", "null, low", "null, high"],
        [1, 0.1, 0.01, "", ""],
        [2, 0.2, 0.02, -1, 1],
        [3, "", "", -2, 2],
    ]


def test_table_keeps_points_with_equal_x():
    chart = Chart(x=Axis("x"), y=Axis("y"), layers=(Series("", np.array([0, 0, 1]), np.array([0, 0.5, 1])),))
    assert chart.to_table() == [["x", "y"], [0, 0], [0, 0.5], [1, 1]]


def test_heat_map_table_uses_tick_names():
    chart = Chart("", Axis("q", ticks=("1", "2")), Axis("w", ticks=("54",)), (HeatMap("v", np.array([[7, 8]])),))
    assert chart.to_table() == [["w", "q", "v"], ["54", "1", 7], ["54", "2", 8]]

"""Maps a chart's values to pixels."""

from dataclasses import dataclass

import numpy as np

from guiapp.analysis.chart import Axis, Band, Chart, HeatMap, Mark, Series
from guiapp.runtime.arrays import Array, BoolArray, Floats

_MAX_PIXEL = 20_000  # A logarithmic axis maps values of 0 and below to this distance.


@dataclass(frozen=True)
class Scale:
    """The mapping for one axis. `low` and `high` are logarithms if `log` is true."""

    log: bool
    low: float
    high: float
    first: float  # The pixel of `low`.
    last: float  # The pixel of `high`.

    def to_pixels(self, values: Array | float) -> Floats:
        return self.project(to_axis_units(values, self.log))

    def project(self, transformed: Floats | float) -> Floats:
        fraction = (transformed - self.low) / (self.high - self.low)
        return np.clip(self.first + fraction * (self.last - self.first), -_MAX_PIXEL, _MAX_PIXEL)

    def contains(self, pixels: Floats | float) -> BoolArray:
        return np.abs(pixels - (self.first + self.last) / 2) <= abs(self.last - self.first) / 2 + 1

    def to_value(self, pixel: float) -> float:
        transformed = self.low + (pixel - self.first) / (self.last - self.first) * (self.high - self.low)
        return 10**transformed if self.log else transformed


def to_axis_units(values: Array | float, log: bool) -> Floats:
    numbers = np.asarray(values, np.float64)
    with np.errstate(divide="ignore"):
        return np.log10(np.maximum(numbers, 0)) if log else numbers


def compute_range(axis: Axis, values: list[Array], margin: float) -> tuple[float, float]:
    """Return the transformed range that shows `values`, padded by the fraction `margin` at each end."""
    if axis.limits:
        low, high = to_axis_units(np.array(axis.limits), axis.log).tolist()
        if np.isfinite(low) and low < high < np.inf:
            return low, high
    if axis.ticks:
        return -0.5, len(axis.ticks) - 0.5
    transformed = to_axis_units(np.concatenate([[], *values]), axis.log)
    finite = transformed[np.isfinite(transformed)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 1.0)
    padding = (high - low) * margin if high - low > 1e-9 * abs(high) else abs(high) / 10 or 1.0
    return low - padding, high + padding


def collect_x_values(chart: Chart) -> list[Array]:
    """Return the values that the x axis must include."""
    arrays = []
    for layer in chart.layers:
        if isinstance(layer, HeatMap):
            arrays.append(np.array([-0.5, layer.values.shape[1] - 0.5]))
        elif isinstance(layer, Series) and layer.style == "bars" and len(layer.x) > 1:
            arrays += [layer.x + sign * np.diff(layer.x).min() / 2 for sign in (-1, 1)]
        elif layer.x is not None:
            arrays.append(np.atleast_1d(layer.x))
    return arrays


def collect_y_values(chart: Chart, x_range: tuple[float, float]) -> list[Array]:
    """Return the values that the y axis must include to show the layers within `x_range`."""
    arrays = []
    for layer in chart.layers:
        if isinstance(layer, HeatMap):
            arrays.append(np.array([-0.5, len(layer.values) - 0.5]))
        elif isinstance(layer, Mark):
            arrays.append(np.array([layer.y], np.float64))
        else:
            x = to_axis_units(layer.x, chart.x.log)
            visible = (x >= x_range[0]) & (x <= x_range[1])
            if isinstance(layer, Band):
                arrays += [layer.low[visible], layer.high[visible]]
                continue
            arrays += [layer.y[visible], np.zeros(int(layer.style in ("bars", "area")))]
            if layer.error is not None and layer.style != "line":
                # On a logarithmic axis, an error bar's lower end can be as low as minus infinity.
                signs = (1,) if chart.y.log else (1, -1)
                arrays += [(layer.y + sign * layer.error)[visible] for sign in signs]
    return arrays

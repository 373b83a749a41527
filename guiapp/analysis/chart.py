"""A plot as data. Panels draw it, and commands and scripts write it as a figure or a table."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from guiapp.runtime.arrays import Array
from guiapp.runtime.reprs import format_repr

type ColourIndex = int | None  # An index into the theme's series colours. None is a neutral grey.
type Style = Literal["line", "dashed", "points", "hollow", "joined", "bars", "area"]


@dataclass(frozen=True, eq=False)
class Series:
    """Values along x. NaN breaks a line. Only named layers are in the legend."""

    name: str
    x: Array
    y: Array
    colour: ColourIndex = 0
    style: Style = "line"
    error: Array | None = None  # Drawn as bars of this length on either side of y, where there is room.
    group: str = ""  # Series of the same group have a single legend entry.


@dataclass(frozen=True, eq=False)
class Band:
    name: str
    x: Array
    low: Array
    high: Array
    colour: ColourIndex = None


@dataclass(frozen=True)
class Mark:
    """A labelled line across the plot at `x` or at `y`; with both, one point."""

    name: str
    x: float | None = None
    y: float | None = None
    colour: ColourIndex = None


@dataclass(frozen=True, eq=False)
class HeatMap:
    """Cell (row, column) is centred on x = column and y = row. The axes' `ticks` name them."""

    name: str
    values: Array
    diverging: bool = False  # Colour by sign, about zero.
    text: Array | None = None  # What to write in each cell, where there is room.


Layer = Series | Band | Mark | HeatMap


@dataclass(frozen=True)
class Axis:
    label: str = ""
    log: bool = False
    limits: tuple[float, float] | None = None  # By default, those of the data.
    ticks: tuple[str, ...] = ()  # Names for the positions 0, 1, 2 and so on.
    downward: bool = False

    def get_tick(self, position: float) -> str | float:
        """Return the name of `position`, or `position` itself if it has none."""
        return self.ticks[int(position)] if position in range(len(self.ticks)) else position


@dataclass(frozen=True, eq=False)
class Chart:
    """Describes a plot as `layers` over the axes `x` and `y`. Panels draw it and `save_chart` writes it."""

    title: str = ""
    x: Axis = Axis()
    y: Axis = Axis()
    layers: tuple[Layer, ...] = ()
    note: str = ""  # A caption. A chart without layers shows this alone.

    def __repr__(self) -> str:
        return format_repr(self, self.title, x=self.x.label, y=self.y.label, layers=len(self.layers))

    def to_table(self) -> list[list[str | float]]:
        """Return a header, then a row for each x with a column for each layer. A heat map has a row per cell."""
        for layer in self.layers:
            if isinstance(layer, HeatMap):
                cells = np.ndenumerate(layer.values)
                return [
                    [self.y.label or "row", self.x.label or "column", layer.name],
                    *([self.y.get_tick(y), self.x.get_tick(x), float(value)] for (y, x), value in cells),
                ]
        columns = list(self._iter_columns())
        rows: dict[tuple[float, int], list[str | float]] = {}
        for index, (_, xs, ys) in enumerate(columns, 1):
            repeats = Counter[float]()  # An ROC curve has several points at one x.
            for x, y in zip(xs.tolist(), ys.tolist(), strict=True):
                repeats[x] += 1
                rows.setdefault((x, repeats[x]), [self.x.get_tick(x), *[""] * len(columns)])[index] = y
        return [[self.x.label, *(name for name, _, _ in columns)], *(rows[key] for key in sorted(rows))]

    def format_readout(self, x: float, y: float) -> str:
        """Return lines of text for a point: the heat map's cell, or each series' value at the nearest x."""
        for layer in self.layers:
            if isinstance(layer, HeatMap):
                max_indices = np.subtract(layer.values.shape, 1)
                row, column = np.clip(np.round([y, x]), 0, max_indices).astype(int).tolist()
                cell = f"{self.y.label}: {self.y.get_tick(row)}\n{self.x.label}: {self.x.get_tick(column)}"
                return f"{cell}\n{layer.name}: {layer.values[row, column]:.4g}"
        all_series = [layer for layer in self.layers if isinstance(layer, Series) and len(layer.x)]
        points = [(series, int(np.abs(series.x - x).argmin())) for series in all_series]
        if not points:
            return ""
        nearest_x = min((float(series.x[row]) for series, row in points), key=lambda value: abs(value - x))
        lines = [f"{self.x.label}: {nearest_x:{',.0f' if abs(nearest_x) >= 1e4 else '.4g'}}"]
        for series, row in points:
            if series.x[row] == nearest_x and np.isfinite(series.y[row]):
                error = np.nan if series.error is None else series.error[row]
                suffix = "" if np.isnan(error) else f" ± {error:.2g}"
                lines.append(f"{series.name or self.y.label}: {series.y[row]:.4g}{suffix}")
        return "\n".join(lines)

    def _iter_columns(self) -> Iterator[tuple[str, Array, Array]]:
        for layer in self.layers:
            name = layer.name or self.y.label
            if isinstance(layer, Series):
                yield name, layer.x, layer.y
                if layer.error is not None:
                    yield f"{name}, error", layer.x, layer.error
            elif isinstance(layer, Band):
                yield f"{name}, low", layer.x, layer.low
                yield f"{name}, high", layer.x, layer.high

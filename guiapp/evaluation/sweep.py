"""Accuracy as a function of one or two parameters."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from guiapp.analysis.analysis import Analysis
from guiapp.analysis.chart import Axis, Chart, HeatMap, Layer, Mark, Series
from guiapp.analysis.parameter import AUTOMATIC, Parameter, Settings, Value
from guiapp.analysis.results import Result
from guiapp.evaluation.sample import Sample
from guiapp.evaluation.trial import Trial, get_tunable_parameters
from guiapp.runtime.arrays import Floats
from guiapp.runtime.errors import InputError
from guiapp.runtime.jobs import parallel_map, report_progress
from guiapp.runtime.reprs import format_repr

SWEEP_BASES = 2_000_000
DEFAULT_POINT_COUNT = 20


@dataclass(frozen=True, eq=False)
class Sweep:
    trial: Trial
    settings: Settings
    automatic_values: Settings  # What each parameter would be if it were automatic.
    parameters: tuple[Parameter, ...]
    values: tuple[list[int | float], ...]
    scores: dict[str, Floats]  # Each array has one axis per parameter. The first array determines `best`.

    def __repr__(self) -> str:
        return format_repr(self, shape=self.main_scores.shape, best=self.get_point(self.best))

    @property
    def main_scores(self) -> Floats:
        return next(iter(self.scores.values()))

    @property
    def best(self) -> tuple[int, ...]:
        scores = np.nan_to_num(self.main_scores, nan=-np.inf)
        return tuple(map(int, np.unravel_index(np.argmax(scores), scores.shape)))

    def get_point(self, indices: Sequence[int]) -> dict[str, Value]:
        return {p.name: grid[i] for p, grid, i in zip(self.parameters, self.values, indices, strict=True)}

    def find_nearest_point(self, x: float, y: float) -> tuple[int, ...]:
        """Return the indices of the grid point that is nearest to the chart position (`x`, `y`)."""
        axes = zip((x, y), self.values, strict=False)
        return tuple(int(np.clip(round(position), 0, len(grid) - 1)) for position, grid in axes)

    def resolve_point(self, indices: Sequence[int]) -> dict[str, Value]:
        """Return the settings that reproduce a point's score: its values and, for a measure, the best threshold."""
        point = self.get_point(indices)
        return point | self.trial.find_best_threshold({**self.settings, **point})

    def build_chart(self, current: Settings | None = None) -> Chart:
        """Plot the scores and mark the `current` settings. Points are evenly spaced, as on the sliders."""
        settings = self.settings if current is None else current
        axes, marker = [], []
        for parameter, grid in zip(self.parameters, self.values, strict=True):
            label = f"{parameter.title} ({parameter.unit})" if parameter.unit else parameter.title
            axes.append(Axis(label, ticks=tuple(f"{value:g}" for value in grid)))
            current_value = settings.get(parameter.name, parameter.default)
            if current_value == AUTOMATIC:
                current_value = self.automatic_values[parameter.name]
            marker.append(float(np.interp(current_value, grid, range(len(grid)))))
        main, best = next(iter(self.scores)), self.best
        if len(axes) == 2:
            layers: list[Layer] = [HeatMap(f"{main} (%)", self.main_scores.T)]
            layers += [Mark("Best", best[0], best[1], colour=1), Mark("Now", marker[0], marker[1])]
        else:
            x = np.arange(len(self.values[0]))
            layers = [Series(name, x, y, i, "joined") for i, (name, y) in enumerate(self.scores.items())]
            layers.append(Mark("Now", marker[0]))
            axes.append(Axis("%"))
        point = ", ".join(f"{name} {value:g}" for name, value in self.get_point(best).items())
        note = f"{main} peaks at {self.main_scores[best]:.1f}% with {point}, on {self.trial.sample.summary}."
        return Chart(self.trial.analysis.title, axes[0], axes[1], tuple(layers), note)


def build_grid(parameter: Parameter, point_count: int) -> list[int | float]:
    return sorted({parameter.from_fraction(float(fraction)) for fraction in np.linspace(0, 1, point_count)})


def sweep_parameters(
    sample: Sample,
    analysis: Analysis[Result],
    settings: Settings,
    names: Sequence[str],
    points: int = DEFAULT_POINT_COUNT,
) -> Sweep:
    """Score a grid with `points` values along the slider range of each parameter in `names`."""
    tunable = {parameter.name: parameter for parameter in get_tunable_parameters(analysis, settings)}
    if not 1 <= len(set(names)) == len(names) <= 2 or not tunable.keys() >= set(names):
        raise InputError(
            f"{analysis.title} cannot be swept over {' and '.join(names) or 'nothing'}. "
            f"Use one or two of {', '.join(tunable)}."
        )
    report_progress("Sweeping", 0)
    trial = Trial.prepare(sample, analysis, settings)
    parameters = tuple(tunable[name] for name in names)
    values = tuple(build_grid(parameter, points) for parameter in parameters)
    cells = [{**settings, **dict(zip(names, point, strict=True))} for point in product(*values)]

    def score_cell(cell: Settings) -> dict[str, float]:
        try:
            return trial.compute_scores(cell)
        except InputError:  # A shared parameter's range can include values that this measure rejects.
            return {}

    rows = []
    for row in parallel_map(score_cell, cells):
        rows.append(row)
        report_progress("Sweeping", len(rows) / len(cells))
    shape = [len(grid) for grid in values]
    titles = max(rows, key=len) or trial.compute_scores(settings)
    tables = {name: np.reshape([row.get(name, np.nan) for row in rows], shape) for name in titles}
    # If genes are far apart, boundary accuracy is far below zero and is meaningless.
    scores = {name: np.where(table >= 0, table, np.nan) for name, table in tables.items() if np.any(table >= 0)}
    if not scores:
        raise InputError(f"{analysis.title} has no valid score in this range. Choose a wider range.")
    automatic_settings = {**settings, **{p.name: AUTOMATIC for p in parameters if p.has_automatic}}
    automatic_values = analysis.resolve_automatic(sample.genome, analysis.resolve_settings(automatic_settings))
    return Sweep(trial, settings, automatic_values, parameters, values, scores)

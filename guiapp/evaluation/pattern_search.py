"""Maximises a score over numeric parameters, by steps along their sliders."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from guiapp.analysis.parameter import Parameter, Settings, Value
from guiapp.evaluation.sweep import build_grid
from guiapp.runtime.errors import InputError
from guiapp.runtime.jobs import parallel_map

MIN_GAIN = 0.02  # Percentage points. Smaller gains are noise and do not justify changing a setting.
_SCAN_POINT_COUNT = 9
_ROUNDS_PER_STEP_SIZE = 3


class Point(NamedTuple):
    score: float  # 0 if the settings cannot be scored.
    settings: dict[str, Value]


class PatternSearch:
    """Caches the score of every point, so that a search can be continued with smaller steps at no extra cost."""

    def __init__(self, compute_score: Callable[[Settings], float]) -> None:
        self._compute_score = compute_score
        self._points: dict[frozenset[tuple[str, Value]], Point] = {}

    def evaluate_point(self, settings: dict[str, Value]) -> Point:
        if (key := frozenset(settings.items())) not in self._points:
            try:
                score = self._compute_score(settings)
            except InputError:  # A shared parameter's range can include values that this measure rejects.
                score = math.nan
            self._points[key] = Point(0 if math.isnan(score) else score, settings)
        return self._points[key]

    def scan_parameters(self, point: Point, parameters: Iterable[Parameter]) -> Point:
        """Try a grid over the whole slider range of each parameter in turn."""
        for parameter in parameters:
            point = self._try_values(point, parameter.name, build_grid(parameter, _SCAN_POINT_COUNT))
        return point

    def step_parameters(self, point: Point, parameters: Sequence[Parameter], step_size: float) -> Point:
        """Move each parameter both ways by the fraction `step_size` of its slider range, while the score rises."""
        for _ in range(_ROUNDS_PER_STEP_SIZE):
            previous = point
            for parameter in parameters:
                fraction = parameter.to_fraction(float(point.settings[parameter.name]))
                fractions = (max(fraction - step_size, 0), min(fraction + step_size, 1))
                point = self._try_values(point, parameter.name, map(parameter.from_fraction, fractions))
            if point is previous:
                break
        return point

    def _try_values(self, point: Point, name: str, values: Iterable[Value]) -> Point:
        neighbours = parallel_map(self.evaluate_point, [point.settings | {name: value} for value in values])
        top = max(neighbours, key=lambda neighbour: neighbour.score)
        return top if top.score > point.score + MIN_GAIN else point

"""Compares the methods that an analysis offers, spending the search on those that can still win."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from guiapp.analysis.analysis import Analysis
from guiapp.analysis.measure import WINDOW, Measure
from guiapp.analysis.parameter import AUTOMATIC, Parameter, Settings, Value
from guiapp.analysis.results import Result
from guiapp.evaluation.pattern_search import PatternSearch, Point
from guiapp.evaluation.trial import Trial, get_tunable_parameters
from guiapp.runtime.errors import InputError
from guiapp.runtime.jobs import report_progress

# Each stage has a step size, as a fraction of a slider's range, and the lead in percentage points that a method needs
# in order to exclude another from the stage.
_STAGES = ((0.08, 5.0), (0.04, 1.0), (0.02, 0.2))
_WINDOW_STEP_SIZE = 0.04


def list_selections(
    analysis: Analysis[Result], settings: Settings, measures: Sequence[Measure], methods: Sequence[str]
) -> list[dict[str, Value]]:
    """Return the values of `method` and `measure` that select each candidate. No `methods` means all of them."""
    declared = next((parameter.choices for parameter in analysis.parameters if parameter.name == "method"), ())
    by_method: list[dict[str, Value]] = [{"method": name} for name in (declared and (methods or declared))] or [{}]
    selections = []
    for selection in by_method:
        if measures and "measure" in analysis.resolve_settings({**settings, **selection}):
            selections += [selection | {"measure": measure.name} for measure in measures]
        else:
            selections.append(selection)
    return selections


@dataclass(frozen=True)
class MethodSearch:
    trial: Trial
    search: PatternSearch

    def rank_selections(self, settings: Settings, selections: Sequence[dict[str, Value]]) -> list[Point]:
        """Return the best point found for each of `selections`, best first."""
        points: list[Point] = []
        for index, selection in enumerate(selections):
            report_progress("Tuning: comparing methods", 0.7 * index / len(selections))
            # Measures are alike enough that the first one's window and threshold suit the others.
            if "measure" in selection and (
                first := next((p for p in points if p.score and "measure" in p.settings), None)
            ):
                points.append(self._adapt_to_measure({**settings, **first.settings, **selection}))
            else:
                points.append(self._find_start({**settings, **selection}))
        for stage, (step_size, max_deficit) in enumerate(_STAGES):
            report_progress("Tuning: refining", 0.7 + 0.25 * stage / len(_STAGES))
            points.sort(key=lambda point: -point.score)
            min_score, methods = points[0].score - max_deficit, [point.settings.get("method") for point in points]
            for index in map(methods.index, dict.fromkeys(methods)):  # The best point of each method.
                if points[index].score >= min_score:
                    points[index] = self._refine_point(points[index], step_size)
        return sorted(points, key=lambda point: -point.score)

    def _evaluate_settings(self, settings: Settings) -> Point:
        analysis = self.trial.analysis
        resolved = analysis.resolve_settings(settings)
        with suppress(InputError):  # Scoring fails too, and gives 0.
            resolved = analysis.resolve_automatic(self.trial.sample.genome, resolved)
        return self.search.evaluate_point(resolved)

    def _list_parameters(self, point: Point) -> list[Parameter]:
        """Return the parameters to vary. A value that is still automatic has no position on its slider."""
        analysis = self.trial.analysis
        unused = analysis.find_unused_parameters(self.trial.sample.genome, point.settings)
        tunable = get_tunable_parameters(analysis, point.settings)
        return [p for p in tunable if p not in unused and point.settings[p.name] != AUTOMATIC]

    def _refine_point(self, point: Point, step_size: float) -> Point:
        return self.search.step_parameters(point, self._list_parameters(point), step_size)

    def _find_start(self, settings: Settings) -> Point:
        """Return a coarse optimum. For a measure, single windows suggest one much faster than regions would."""
        point = self._evaluate_settings(settings)
        source = self.trial.analysis.get_input_analysis(point.settings)
        if not isinstance(source, Measure):
            return self.search.scan_parameters(point, self._list_parameters(point))
        windows = Trial.prepare(self.trial.sample, source, settings)
        optimum = _tune_windows(windows, settings, get_tunable_parameters(source, settings))
        if optimum.score:  # A measure without a score, such as that of a failing plugin, has no threshold.
            suggestion = {**settings, **optimum.settings, **windows.find_best_threshold(optimum.settings)}
            point = max(point, self._evaluate_settings(suggestion), key=lambda candidate: candidate.score)
        return self._refine_point(point, _STAGES[0][0])

    def _adapt_to_measure(self, settings: Settings) -> Point:
        """Vary only the parameters that are specific to the measure, such as q."""
        point = self._evaluate_settings(settings)
        source = self.trial.analysis.get_input_analysis(point.settings)
        if not isinstance(source, Measure):
            return point
        parameters = [parameter for parameter in get_tunable_parameters(source, settings) if parameter != WINDOW]
        if not parameters:
            return point
        optimum = _tune_windows(Trial.prepare(self.trial.sample, source, settings), settings, parameters)
        return max(point, self._evaluate_settings({**settings, **optimum.settings}), key=lambda other: other.score)


def _tune_windows(trial: Trial, settings: Settings, parameters: Sequence[Parameter]) -> Point:
    """Return the values of `parameters` at which the windows of the measure in `trial` best separate the classes."""
    search = PatternSearch(lambda candidate: next(iter(trial.compute_scores(candidate).values())))
    point = search.scan_parameters(search.evaluate_point(trial.analysis.resolve_settings(settings)), parameters)
    return search.step_parameters(point, parameters, _WINDOW_STEP_SIZE)

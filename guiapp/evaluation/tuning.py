"""Optimises settings on some blocks of a genome, and reports their accuracy on the held-out blocks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from guiapp.analysis.analysis import Analysis
from guiapp.analysis.measure import Measure
from guiapp.analysis.parameter import Settings, Value
from guiapp.analysis.results import Result
from guiapp.evaluation.accuracy import ConfusionMatrix
from guiapp.evaluation.method_search import MethodSearch, list_selections
from guiapp.evaluation.pattern_search import MIN_GAIN, PatternSearch
from guiapp.evaluation.sample import Sample
from guiapp.evaluation.track_accuracy import AccuracyResult
from guiapp.evaluation.trial import Trial, require_both_classes
from guiapp.runtime.arrays import Floats
from guiapp.runtime.errors import InputError
from guiapp.runtime.jobs import report_progress
from guiapp.runtime.reprs import format_repr

_TUNING_BASES = 2_000_000
_RESAMPLE_COUNT = 2000


class Estimate(NamedTuple):
    """A percentage with its 95% block-bootstrap interval. The field names are JSON keys."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.1f} ({self.low:.1f} to {self.high:.1f})"


@dataclass(frozen=True)
class Tuning:
    """`before`, `after` and `gain` are measured on held-out blocks. The field names are JSON keys.

    If the optimum scores worse on those blocks, `after` is its score and `settings` are the initial settings.
    """

    settings: dict[str, Value]
    changes: dict[str, Value]
    aim: str  # The name of the objective.
    before: Estimate
    after: Estimate
    gain: Estimate
    tuned_bases: int
    held_out_bases: int
    chosen: str  # The title of the method that `settings` select.
    methods: dict[str, float]  # By title, each method's best score on the tuning blocks, best first.
    measures: dict[str, float]  # The same for the methods that threshold a measure, by the measure's name.

    def __repr__(self) -> str:
        return format_repr(self, self.aim, before=self.before.value, after=self.after.value, changes=self.changes)

    @property
    def summary(self) -> str:
        if not self.changes and self.gain.value < 0:
            return f"Settings kept: held-out {self.aim} would have gone from {self.before.value:.1f} to {self.after}."
        if not self.changes:
            return f"Nothing beat these settings. Held-out {self.aim} is {self.after}."
        caveat = "" if self.gain.low > 0 else " That is no clear gain."
        choice = f"Chose {self.chosen}. " if len(self.methods) > 1 else ""
        return f"{choice}Held-out {self.aim} went from {self.before.value:.1f} to {self.after}.{caveat}"

    @property
    def method(self) -> str:
        return (
            f"Tuned on {self.tuned_bases:,} bp and tested on {self.held_out_bases:,} other bp. "
            f"The gain is {self.gain}. Intervals hold 95% of a bootstrap over blocks."
        )


def tune_settings(
    sample: Sample,
    analysis: Analysis[Result],
    settings: Settings,
    measures: Sequence[Measure] = (),
    methods: Sequence[str] = (),
) -> Tuning:
    """Optimise from `settings`. If `analysis` has these parameters, also choose its `method` and its `measure`.

    No `methods` means all that it declares, and no `measures` means the one in `settings`.
    """
    report_progress("Tuning", 0)
    training, held_out = sample.split(_TUNING_BASES)
    require_both_classes(held_out)
    initial = analysis.resolve_automatic(sample.genome, analysis.resolve_settings(settings))
    trial = Trial.prepare(training, analysis, initial)
    aim = "stop F1" if trial.predicts_genes else "base F1" if sample.is_sparse else "accuracy"

    def compute_objective(counts: Floats) -> float:
        matrix = ConfusionMatrix(*counts.tolist())
        return matrix.accuracy if aim == "accuracy" else matrix.f1

    def get_counts(result: AccuracyResult) -> Floats:
        return result.stops_by_block if trial.predicts_genes else result.bases_by_block

    search = PatternSearch(lambda candidate: compute_objective(get_counts(trial.evaluate(candidate)).sum(axis=0)))
    selections = list_selections(analysis, settings, measures, methods)
    ranked = MethodSearch(trial, search).rank_selections(settings, selections)
    can_keep_initial = any(selection.items() <= initial.items() for selection in selections)
    is_initial_best = can_keep_initial and ranked[0].score <= search.evaluate_point(initial).score + MIN_GAIN
    best = initial if is_initial_best else ranked[0].settings
    report_progress("Tuning: testing on held-out blocks", 0.95)
    counts = [get_counts(AccuracyResult.compute(held_out, analysis, values)) for values in (initial, best)]
    before, after, gain = _resample_blocks(compute_objective, *counts)
    final = initial if can_keep_initial and gain.value < 0 else best
    return Tuning(
        settings=final,
        changes={name: value for name, value in final.items() if initial.get(name) != value},
        aim=aim,
        before=before,
        after=after,
        gain=gain,
        tuned_bases=training.size,
        held_out_bases=held_out.size,
        chosen=_format_method(analysis, final),
        methods={_format_method(analysis, point.settings): point.score for point in ranked if point.score},
        measures={str(point.settings["measure"]): point.score for point in ranked if "measure" in point.settings},
    )


def _format_method(analysis: Analysis[Result], settings: Settings) -> str:
    source = analysis.get_input_analysis(settings) or analysis
    if isinstance(source, Measure):
        return f"Windows: {source.title}"
    method = settings.get("method", source.name)
    return source.title if method == source.name else f"{source.title} ({method})"


def _resample_blocks(objective: Callable[[Floats], float], before: Floats, after: Floats) -> list[Estimate]:
    """Bootstrap `before`, `after` and the gain. Both use the same draws, so the gain is a paired difference."""
    count = len(before)
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLE_COUNT)
    draws[0] = 1  # The first draw is the original sample.
    old, new = (np.array([objective(row) for row in draws @ counts]) for counts in (before, after))
    return [_build_estimate(values) for values in (old, new, new - old)]


def _build_estimate(values: Floats) -> Estimate:
    if np.isnan(values[0]):
        raise InputError("The held-out blocks have too few genes to test settings on. Choose a wider range.")
    return Estimate(float(values[0]), *np.nanpercentile(values, [2.5, 97.5]).tolist())

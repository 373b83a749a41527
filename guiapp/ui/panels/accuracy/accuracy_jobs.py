"""The work of the Accuracy panel's background jobs."""

from dataclasses import replace
from typing import Any, NamedTuple

from guiapp.analysis.chart import Axis, Chart
from guiapp.analysis.parameter import Settings
from guiapp.api.evaluation import evaluate_selected_measure, get_bias_warning
from guiapp.evaluation.call_lengths import plot_call_lengths
from guiapp.evaluation.feature_match import MATCH_RULE, list_feature_types
from guiapp.evaluation.sequence_index import SEQUENCE_STRIDE
from guiapp.evaluation.track_accuracy import AccuracyResult
from guiapp.evaluation.windows import LabelledWindows, UnlabelledWindows
from guiapp.genome.locus import Locus
from guiapp.project.track_sources import TrackSource
from guiapp.ui.panels.accuracy.evaluation_request import EvaluationRequest
from guiapp.ui.state.session import Marks
from guiapp.ui.state.viewport import Viewport

_MAX_MARKED_BASES = 500_000  # In a wider view, the error marks merge.


class WindowResult(NamedTuple):
    windows: LabelledWindows | UnlabelledWindows
    histogram: Chart
    roc: Chart  # Empty for unlabelled windows.
    call_rates: dict[str, float]  # Empty for labelled windows.


class ScoreResult(NamedTuple):
    scores: dict[str, float]
    note: str
    call_lengths: Chart = Chart()
    scores_by_type: dict[str, dict[str, float]] | None = None


def uses_windows(source: TrackSource[Any]) -> bool:
    """Return whether the calls of `source` are made by thresholding a measure."""
    return "measure" in source.settings


def evaluate_windows(request: EvaluationRequest, settings: Settings) -> WindowResult:
    windows = evaluate_selected_measure(request.genome, request.find_reference(), request.scope, settings)
    histogram = replace(windows.plot_histogram(), y=Axis())  # The panel is narrow, and only shapes matter.
    if isinstance(windows, LabelledWindows):
        return WindowResult(windows, histogram, windows.plot_roc(), {})
    return WindowResult(windows, histogram, Chart(), windows.compute_rates())


def compute_scores(request: EvaluationRequest, source: TrackSource[Any]) -> ScoreResult | None:
    """Return None if there is no annotation and `evaluate_windows` provides the scores."""
    if list_feature_types(source.analysis):
        return ScoreResult({}, MATCH_RULE, scores_by_type=request.match_features(source).compute_scores())
    if not (result := request.evaluate(source)):
        return None if uses_windows(source) else ScoreResult({}, "Open an annotation to score this track.")
    note = f"Scored on {result.sample.summary}. {get_bias_warning(source.settings)}".strip()
    return ScoreResult(_select_scores(result), note, Chart() if uses_windows(source) else plot_call_lengths(result))


def compute_pinned_scores(request: EvaluationRequest, source: TrackSource[Any]) -> dict[str, float]:
    if list_feature_types(source.analysis):
        return {}
    if result := request.evaluate(source):
        return _select_scores(result)
    return evaluate_windows(request, source.settings).call_rates if uses_windows(source) else {}


def get_marked_range(view: Viewport) -> Locus:
    """Return the view, rounded outwards so that most frames of a pan or a zoom need no new marks."""
    locus, length = view.locus, view.sequence.length
    if locus.length > _MAX_MARKED_BASES:  # All such views have the same marks: none.
        return Locus.from_sequence(view.sequence)
    step = 1 << (locus.length // 8).bit_length()
    rounded = locus._replace(start=locus.start // step * step, end=min(-(-locus.end // step) * step, length))
    return rounded if locus.end <= length and rounded.length <= _MAX_MARKED_BASES else locus


def compute_marks(request: EvaluationRequest, source: TrackSource[Any]) -> tuple[Marks, ...]:
    """Return the missed and the falsely called intervals in `request.scope`, to be underlined."""
    scope = request.scope
    assert scope
    if scope.length > _MAX_MARKED_BASES:
        return ()
    if list_feature_types(source.analysis):
        return tuple(
            Marks(source.track.id, scope.seqid, features.start, features.end, role)
            for match in request.match_features(source).by_type.values()
            for features, role in ((match.missed, "missed"), (match.extra, "extra"))
        )
    if not (result := request.evaluate(source)):
        return ()
    return tuple(
        Marks(source.track.id, scope.seqid, spans.start % SEQUENCE_STRIDE, spans.end % SEQUENCE_STRIDE, role)
        for spans, role in ((result.false_negatives, "missed"), (result.false_positives, "extra"))
    )


def _select_scores(result: AccuracyResult) -> dict[str, float]:
    """Where genes are far apart, the boundary score is meaningless, and base F1, which Tune maximises, replaces it."""
    scores = result.compute_scores()
    if result.sample.is_sparse:
        del scores["border_accuracy"]
        scores["base_f1"] = result.bases.f1
    return scores

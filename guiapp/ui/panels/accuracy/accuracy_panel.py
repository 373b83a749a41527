"""Shows the scores of one track and a distribution that explains them, updated as the sliders move."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtGui import QAction, QHideEvent, QResizeEvent
from PySide6.QtWidgets import QDoubleSpinBox, QHBoxLayout, QPushButton, QVBoxLayout

from guiapp.analysis.chart import Chart
from guiapp.api.evaluation import DEFAULT_FDR, get_bias_warning, resolve_window_settings
from guiapp.evaluation.feature_match import list_feature_types
from guiapp.evaluation.tuning import Tuning
from guiapp.evaluation.windows import LabelledWindows, UnlabelledWindows
from guiapp.plugins.registry import get_registry
from guiapp.project.pinning import create_pinned_source
from guiapp.project.track_sources import AnnotationSource, TrackSource
from guiapp.runtime.errors import InputError
from guiapp.ui.charts.plot import Plot
from guiapp.ui.panels.accuracy import accuracy_jobs
from guiapp.ui.panels.accuracy.accuracy_jobs import ScoreResult, WindowResult
from guiapp.ui.panels.accuracy.evaluation_request import (
    SCOPES,
    EvaluationRequest,
    EvaluationSettings,
    list_cds_annotations,
)
from guiapp.ui.panels.accuracy.method_table import MethodTable
from guiapp.ui.panels.accuracy.pin_button import PinButton
from guiapp.ui.panels.accuracy.presets_button import PresetsButton
from guiapp.ui.panels.accuracy.score_grid import ScoreGrid
from guiapp.ui.panels.accuracy.threshold_plot import ThresholdPlot
from guiapp.ui.panels.accuracy.tune_button import TuneButton
from guiapp.ui.panels.accuracy.type_table import TypeTable
from guiapp.ui.state.session import Marks, Session
from guiapp.ui.widgets.controls import KeyedComboBox, set_accessible_text
from guiapp.ui.widgets.layouts import fill_layout
from guiapp.ui.widgets.panel import Panel, format_tooltip, make_label, set_properties
from guiapp.ui.widgets.theme import get_font
lazy from guiapp.ui.panels.accuracy.compare_dialog import CompareDialog

_MIN_TWO_PLOT_HEIGHT = 460
_TRACK_HELP = "The track to score. Its missed bases are underlined in orange, and its false calls in purple."
_SCOPE_HELP = "Score, sweep and tune on the whole genome, this sequence, or what is in view."

type _Callback = Callable[[Any], None]


class AccuracyPanel(Panel):
    title = "Accuracy"
    dock_area = "side"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._evaluation = EvaluationSettings.from_session(session)
        self._job_inputs: dict[str, object] = {}
        self._windows: LabelledWindows | UnlabelledWindows | None = None
        self._last_tuning: tuple[object, Tuning] | None = None
        self._result = ScoreResult({}, "")
        self._pinned_scores: dict[str, float] = {}
        self._previous_settings = session.project.settings
        self._marked_range: object = None
        self._track_box = KeyedComboBox("scored_lane", _TRACK_HELP)
        self._track_box.setAccessibleName("scored track")
        self._reference_box = KeyedComboBox("reference", "The annotation that is taken as true.")
        self._scope_box = KeyedComboBox("scope", _SCOPE_HELP)
        self._scope_box.set_entries({scope: scope for scope in SCOPES})
        self._scores, self._histogram, self._roc = ScoreGrid(), ThresholdPlot(), Plot()
        self._lengths, self._methods = set_properties(Plot(), objectName="call_lengths"), MethodTable()
        self._types = TypeTable()
        self._note = make_label(role="muted", wrap=True)
        set_properties(self._note, objectName="accuracy_note", font=get_font(11))
        self._tune_button, self._pin_button = TuneButton(session), PinButton(session)
        self._roc_button = set_properties(QPushButton(), checkable=True)
        self._fdr_button = QPushButton("Set")
        self._fdr_box = QDoubleSpinBox(minimum=0.1, maximum=50, decimals=1, prefix="FDR ", suffix="%")
        self._fdr_box.setValue(100 * DEFAULT_FDR)
        set_accessible_text(self._roc_button, "show_roc", "Show the ROC curve: every threshold's Sn and Sp.")
        set_accessible_text(self._fdr_box, "fdr", "The percentage of called windows that may be chance.")
        set_accessible_text(self._fdr_button, "set_by_fdr", "Set the loosest threshold within this rate.")
        self._build_layout()

        for box in (self._scope_box, self._reference_box):
            box.currentIndexChanged.connect(self._store_choices)
        self._histogram.dragged.connect(self._move_threshold)
        self._tune_button.clicked.connect(self._toggle_tuning)
        self._tune_button.tuned.connect(self._show_tuning)
        self._roc_button.toggled.connect(self._update_visibility)
        self._fdr_button.clicked.connect(self._set_fdr_threshold)
        session.genome_changed.connect(self._reset)
        session.view.changed.connect(self._handle_view_change)
        self.refresh_on_signals(session.project_changed, self._evaluation.changed, self._track_box.currentIndexChanged)

    def _build_layout(self) -> None:
        top = fill_layout(QHBoxLayout(), (self._track_box, 3), (self._reference_box, 3), (self._scope_box, 2))
        top.addWidget(self._pin_button)
        controls = self._tune_button, self._fdr_box, self._fdr_button, PresetsButton(self.session)
        bottom = fill_layout(QHBoxLayout(), *controls, None, self._roc_button)
        plots = [(set_properties(plot, minimumHeight=80), 1) for plot in (self._histogram, self._roc, self._lengths)]
        tables, column = [(self._methods, 1), (self._types, 1)], QVBoxLayout(self)
        fill_layout(column, top, self._scores, *plots, *tables, self._note, bottom, margins=(8, 6, 8, 6), spacing=4)
        self._reference_box.hide()
        self._update_visibility()

    def get_menu_actions(self) -> dict[str, list[QAction]]:
        tune, compare = QAction("Tune Against the Annotation", self), QAction("Compare Genomes…", self)
        tune.triggered.connect(self._toggle_tuning)
        compare.triggered.connect(self._open_comparison)
        return {"Predict": [tune, compare, *self._pin_button.pin_actions]}

    def refresh(self) -> None:
        request, source = self._update_choices()
        work: Callable[[], object]
        if source and accuracy_jobs.uses_windows(source):
            settings = resolve_window_settings(source.settings)
            work = partial(accuracy_jobs.evaluate_windows, request, settings)
            self._submit_job("windows", (request, settings), work, self._show_windows, self._clear_windows)
        else:
            self._cancel_jobs("windows")
            self._clear_windows("")
        if source is None:
            return
        target = source.track.id, self._scope_box.key, request.reference_name
        if self._job_inputs.get("target") != target and request.genome.annotations:
            self._cancel_jobs("scores", "pinned", "marks")  # A slow track must not show another track's scores.
            self._job_inputs["target"], self._pinned_scores = target, {}
            self._clear_scores("Scoring…")
        version = source.track.id, source.version
        work = partial(accuracy_jobs.compute_scores, request, source)
        self._submit_job("scores", (request, version), work, self._show_scores, self._clear_scores)
        self._refresh_pinned_scores(request, create_pinned_source(source))
        request = replace(request, scope=accuracy_jobs.get_marked_range(self.session.view))
        work = partial(accuracy_jobs.compute_marks, request, source)
        self._submit_job("marks", (request, version), work, self._set_marks, lambda _: self._set_marks(()))
        self._update_note()

    def hideEvent(self, event: QHideEvent) -> None:
        """Remove the error marks, which would go stale because a hidden panel does not refresh."""
        super().hideEvent(event)
        self._cancel_jobs("marks")
        self._set_marks(())
        self.invalidate()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._update_visibility()

    def _handle_view_change(self) -> None:
        previous_range, self._marked_range = self._marked_range, accuracy_jobs.get_marked_range(self.session.view)
        if self._marked_range != previous_range or self._scope_box.key == "View":
            self.invalidate()

    def _refresh_pinned_scores(self, request: EvaluationRequest, source: TrackSource[Any] | None) -> None:
        if source is None:
            self._cancel_jobs("pinned")
            self._show_pinned_scores({})
            return
        work, inputs = partial(accuracy_jobs.compute_pinned_scores, request, source), (request, source.version)
        self._submit_job("pinned", inputs, work, self._show_pinned_scores, lambda _: self._show_pinned_scores({}))

    def _select_affected_track(self, sources: dict[str, TrackSource[Any]]) -> None:
        """If one parameter changed and the scored track ignores it, score a track that depends on it."""
        settings = self.session.project.settings
        changed_names = {name for name, _ in settings.items() - self._previous_settings.items()}
        self._previous_settings = settings
        track_ids = [key for key, source in sources.items() if changed_names & source.settings.keys()]
        if len(changed_names) == 1 and track_ids and self._track_box.key not in track_ids:
            self._track_box.setCurrentIndex(self._track_box.findData(track_ids[0]))

    def _store_choices(self) -> None:
        self._evaluation.update(self._scope_box.key, self._reference_box.key)

    def _update_choices(self) -> tuple[EvaluationRequest, TrackSource[Any] | None]:
        """Fill the combo boxes. Return the current request and the source of the track to score."""
        session, reference_box = self.session, self._reference_box
        names = [annotation.name for annotation in session.genome.annotations]
        preferred = list_cds_annotations(session.genome)
        reference_box.set_entries({name: f"vs {name}" for name in names}, preferred)
        reference_box.setVisible(len(names) > 1)
        self._evaluation.update(self._scope_box.key, reference_box.key if len(names) > 1 else "")
        sources = {
            source.track.id: source
            for source in map(session.snapshot.get_source, session.project.tracks)
            if source.result_type in ("features", "boundaries")
            if not (isinstance(source, AnnotationSource) and source.title == reference_box.key)
        }
        self._track_box.set_entries({key: source.title for key, source in sources.items()}, ["regions"])
        if names:
            self._select_affected_track(sources)
        source = sources.get(self._track_box.key)
        self._tune_button.setEnabled(bool(source and source.analysis and not list_feature_types(source.analysis)))
        if source is None:
            self._cancel_jobs("scores", "pinned", "marks")
            self._set_marks(())
            self._clear_scores("Add a track of regions or genes to score.")
        return self._evaluation.build_request(), source

    def _submit_job(
        self, job: str, inputs: object, work: Callable[[], object], on_result: _Callback, on_error: _Callback
    ) -> None:
        """Submit `work` only if `inputs` changed, so that panning or an unrelated slider costs nothing."""
        if self._job_inputs.get(job) != inputs:
            self._job_inputs[job] = inputs
            self.session.worker.submit((self.title, job), work, on_result, on_error=on_error)

    def _cancel_jobs(self, *jobs: str) -> None:
        for job in jobs:
            self._job_inputs.pop(job, None)
            self.session.worker.cancel((self.title, job))

    def _reset(self) -> None:
        self._cancel_jobs("target", "windows", "scores", "pinned", "marks", "threshold")
        self._last_tuning, self._pinned_scores = None, {}
        self._clear_windows("")
        self._clear_scores("")

    def _show_windows(self, result: WindowResult) -> None:
        self._windows, histogram, roc, rates = result
        sample_summary = self._windows.sample.summary
        for plot, chart in ((self._histogram, histogram), (self._roc, roc)):
            plot.show_chart(chart, f"{self.session.genome.name}, {sample_summary}")
        self._roc_button.setText(roc.title or "ROC")
        if rates:
            self._show_scores(ScoreResult(rates, f"No annotation, so this compares with chance, on {sample_summary}."))
        self._update_visibility()

    def _clear_windows(self, message: str) -> None:
        if isinstance(self._windows, UnlabelledWindows):
            self._clear_scores("")
        self._windows = None
        self._histogram.show_chart(Chart(note=message))
        self._update_note()

    def _show_scores(self, result: ScoreResult | None) -> None:
        if result:
            self._result = result
            self._scores.show_scores(result.scores, self._pinned_scores)
            self._types.show_scores(result.scores_by_type or {})
            self._lengths.show_chart(result.call_lengths, self.session.genome.name)
            self._update_note()

    def _show_pinned_scores(self, scores: dict[str, float]) -> None:
        self._pinned_scores = scores
        self._scores.show_scores(self._result.scores, scores)

    def _clear_scores(self, message: str) -> None:
        self._show_scores(ScoreResult({}, message))

    def _show_tuning(self, tuning: Tuning) -> None:
        self._last_tuning = self._get_tuning_key(), tuning
        self._methods.show_tuning(tuning)
        parameters = get_registry().parameters
        changes = ", ".join(f"{parameters[name].title} {value}" for name, value in tuning.changes.items())
        self.session.notice.emit(f"Tuned: {changes}. Undo goes back." if changes else tuning.summary)
        self._update_note()

    def _get_tuning_key(self) -> object:
        return self.session.project, self._track_box.key, self._scope_box.key, self._reference_box.key

    def _get_current_tuning(self) -> Tuning | None:
        """Return the last tuning result while its settings are current."""
        last = self._last_tuning
        return last[1] if last and last[0] == self._get_tuning_key() else None

    def _update_note(self) -> None:
        tuning = self._get_current_tuning()
        text = f"{tuning.summary} {get_bias_warning(tuning.settings)}".strip() if tuning else self._result.note
        self._note.setText("" if text == self._histogram.chart.note else text)
        self._note.setToolTip(format_tooltip(tuning.method) if tuning else "")
        self._update_visibility()

    def _update_visibility(self) -> None:
        is_labelled = isinstance(self._windows, LabelledWindows)
        is_unlabelled = isinstance(self._windows, UnlabelledWindows)
        fits_both = self.height() >= _MIN_TWO_PLOT_HEIGHT
        has_methods = bool((tuning := self._get_current_tuning()) and len(tuning.methods) > 1)
        uses_windows, is_roc_chosen = "windows" in self._job_inputs, is_labelled and self._roc_button.isChecked()
        has_room = fits_both or not (is_roc_chosen or has_methods)
        self._histogram.setVisible(uses_windows and has_room)
        self._types.setVisible(bool(self._result.scores_by_type))
        self._lengths.setVisible(not uses_windows and has_room and not self._result.scores_by_type)
        self._methods.setVisible(has_methods and (fits_both or not is_roc_chosen))
        self._roc.setVisible(is_labelled and not has_methods if fits_both else is_roc_chosen)
        self._roc_button.setVisible(is_labelled and not fits_both)
        self._tune_button.setVisible(bool(self.session.genome.annotations))
        self._fdr_box.setVisible(is_unlabelled)
        self._fdr_button.setVisible(is_unlabelled)

    def _set_marks(self, marks: tuple[Marks, ...]) -> None:
        self.session.set_marks(self.title, marks)

    def _move_threshold(self, level: float) -> None:
        if windows := self._windows:
            self.session.worker.submit(
                (self.title, "threshold"),
                partial(windows.compute_threshold, level),
                lambda threshold: self.session.set_values({"threshold": threshold}, merge_key="threshold"),
            )

    def _set_fdr_threshold(self) -> None:
        windows, fdr = self._windows, self._fdr_box.value() / 100

        def find_threshold() -> dict[str, float]:
            if isinstance(windows, UnlabelledWindows) and (threshold := windows.find_fdr_threshold(fdr)):
                return {"threshold": threshold}
            raise InputError("No threshold keeps false discoveries that low here. Try a longer window.")

        self.session.worker.submit((self.title, "threshold"), find_threshold, self.session.set_values)

    def _toggle_tuning(self) -> None:
        if self.session.is_open:
            self.session.panel_requested.emit(self.title)
            request, source = self._update_choices()
            if source and source.analysis is not None:
                self._tune_button.toggle_tuning(request, source.track)

    def _open_comparison(self) -> None:
        if self.session.is_open:
            (self.findChild(CompareDialog) or CompareDialog(self.session, self)).show_and_compare()

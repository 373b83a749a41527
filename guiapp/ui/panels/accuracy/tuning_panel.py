"""Plots accuracy against one or two parameters, beside the decision rules. A click applies the values."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout

from guiapp.analysis.analysis import Analysis
from guiapp.analysis.chart import Chart
from guiapp.analysis.parameter import Settings
from guiapp.analysis.results import Result
from guiapp.api.evaluation import evaluate_selected_measure, list_coding_measures, resolve_window_settings
from guiapp.evaluation.feature_match import list_feature_types
from guiapp.evaluation.sample import Sample
from guiapp.evaluation.sweep import SWEEP_BASES, Sweep, sweep_parameters
from guiapp.evaluation.trial import get_tunable_parameters
from guiapp.evaluation.windows import LabelledWindows
from guiapp.plugins.registry import get_registry
from guiapp.ui.charts.plot import Plot
from guiapp.ui.panels.accuracy.evaluation_request import EvaluationRequest, EvaluationSettings
from guiapp.ui.panels.accuracy.rule_table import RuleTable
from guiapp.ui.state.session import Session
from guiapp.ui.widgets.controls import KeyedComboBox
from guiapp.ui.widgets.layouts import fill_layout
from guiapp.ui.widgets.panel import Panel, make_label

_PENDING_NOTE = "Sweeping…"
_HEAT_MAP_HEIGHT = 380
_DEBOUNCE_MS = 250  # A sweep starts only after the sliders stop, so that it never slows a drag.
_ANALYSIS_HELP = "A measure is scored at its best threshold; a track as it is."
_X_HELP = "The parameter along the bottom. Click the plot to adopt a value."
_Y_HELP = "A second parameter makes a heat map. Click a cell to adopt both values."


def _is_scored_by_base(analysis: Analysis[Result]) -> bool:
    return analysis.draws != "curve" and not list_feature_types(analysis)


class TuningPanel(Panel):
    title = "Tuning"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._evaluation = EvaluationSettings.from_session(session)
        self._sweep: Sweep | None = None
        self._sweep_key: object = None
        self._rules_key: object = None
        self._previous_measure = ""
        self._analysis_box = KeyedComboBox("swept_analysis", _ANALYSIS_HELP)
        self._x_box, self._y_box = KeyedComboBox("swept_across", _X_HELP), KeyedComboBox("swept_up", _Y_HELP)
        self._plot, self._rules = Plot(), RuleTable(session)
        self._debounce_timer = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        controls = QHBoxLayout()
        for title, box in (("Sweep", self._analysis_box), ("along", self._x_box), ("and", self._y_box)):
            fill_layout(controls, make_label(title, "muted"), (box, 1))
            box.setMaximumWidth(220)
            self.refresh_on_signals(box.currentIndexChanged)
        controls.addStretch()
        column = fill_layout(QVBoxLayout(), controls, (self._plot, 1), spacing=4)
        fill_layout(QHBoxLayout(self), (column, 1), self._rules, margins=(8, 4, 8, 4), spacing=12)
        session.worker.idle.connect(self._detect_cancellation)
        self._debounce_timer.timeout.connect(self._start_sweep)
        self._y_box.currentIndexChanged.connect(self._request_height)
        self._plot.clicked.connect(self._apply_point)
        session.genome_changed.connect(self._reset)
        self.refresh_on_signals(session.project_changed, session.view.changed)
        self.refresh_on_signals(self._evaluation.changed, self._rules.prior_changed)

    def refresh(self) -> None:
        request = self._evaluation.build_request()
        self._update_choices(request.project.settings)
        self._refresh_rules(request)
        settings = get_registry()[self._analysis_box.key].resolve_settings(request.project.settings)
        fixed_settings = {name: value for name, value in settings.items() if name not in self._swept_names}
        if self._sweep_key != (key := (request, self._analysis_box.key, self._swept_names, fixed_settings)):
            self._sweep_key = key
            self._clear_sweep(_PENDING_NOTE)
            self._debounce_timer.start()
        elif self._sweep:
            self._show_sweep(self._sweep)

    @property
    def _swept_names(self) -> list[str]:
        return [box.key for box in (self._x_box, self._y_box) if box.key]

    def _request_height(self) -> None:
        self.height_requested.emit(_HEAT_MAP_HEIGHT if self._y_box.key else 0)

    def _update_choices(self, settings: Settings) -> None:
        analyses = (*list_coding_measures(), *(a for a in get_registry().analyses.values() if _is_scored_by_base(a)))
        measure, box = str(self.session.get_value("measure")), self._analysis_box
        box.set_entries({a.name: a.title for a in analyses if get_tunable_parameters(a, settings)}, [measure])
        if box.key == self._previous_measure:  # A sweep of the current measure follows a change of measure.
            box.setCurrentIndex(max(box.findData(measure), 0))
        self._previous_measure = measure
        titles = {p.name: p.title for p in get_tunable_parameters(get_registry()[box.key], settings)}
        self._x_box.set_entries(titles)
        other_titles = {name: title for name, title in titles.items() if name != self._x_box.key}
        self._y_box.set_entries({"": "nothing else"} | other_titles)

    def _refresh_rules(self, request: EvaluationRequest) -> None:
        prior, settings = self._rules.prior, resolve_window_settings(request.project.settings)
        del settings["threshold"]

        def apply_rules() -> tuple[dict[str, dict[str, float]], str]:
            windows = evaluate_selected_measure(request.genome, request.require_reference(), request.scope, settings)
            assert isinstance(windows, LabelledWindows)
            return windows.apply_rules(prior), f"{windows.measure.title} at {settings['window']:,} bp"

        if self._rules_key != (key := (request, settings, prior)):
            self._rules_key = key
            self.session.worker.submit(
                "rules",
                apply_rules,
                on_result=lambda result: self._rules.show_rules(*result),
                on_error=lambda message: self._rules.show_rules({}),
            )

    def _start_sweep(self) -> None:
        request, worker = self._evaluation.build_request(), self.session.worker
        analysis, names = get_registry()[self._analysis_box.key], self._swept_names

        def run_sweep() -> Sweep:
            sample = Sample.draw(request.genome, request.require_reference(), request.scope, SWEEP_BASES)
            return sweep_parameters(sample, analysis, request.project.settings, names)

        worker.submit("sweep", run_sweep, self._show_sweep, on_error=self._clear_sweep, title="Sweeping")

    def _show_sweep(self, sweep: Sweep) -> None:
        self._sweep = sweep
        self._plot.show_chart(sweep.build_chart(self.session.project.settings), self.session.genome.name)

    def _clear_sweep(self, message: str) -> None:
        self._sweep = None
        self.session.worker.cancel("sweep")
        self._plot.show_chart(Chart(note=message))

    def _detect_cancellation(self) -> None:
        if self._plot.chart.note == _PENDING_NOTE and not self._debounce_timer.isActive():
            self._clear_sweep("Cancelled. Choose another sweep, or move a slider.")

    def _reset(self) -> None:
        self._sweep_key = self._rules_key = None
        self._debounce_timer.stop()
        self._clear_sweep("")
        for job in ("rules", "apply point"):
            self.session.worker.cancel(job)
        self._rules.show_rules({})

    def _apply_point(self, x: float, y: float) -> None:
        if sweep := self._sweep:
            name = sweep.trial.analysis.name
            measure = {"measure": name} if name in get_registry().parameters["measure"].choices else {}
            self.session.worker.submit(
                "apply point",
                lambda: sweep.resolve_point(sweep.find_nearest_point(x, y)),
                lambda values: self.session.set_values(values | measure, "adopt a point of the sweep"),
            )

"""Shows the correlations, spectrum and entropies of the selection, the view or a class of DNA."""

from collections.abc import Callable
from functools import cache, partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QFrame, QHBoxLayout, QPushButton, QScrollArea, QVBoxLayout, QWidget

from guiapp.analysis.chart import Chart
from guiapp.analysis.parameter import Settings
from guiapp.inspection.views import CLASSES, PARAMETERS, VIEWS
from guiapp.project.snapshot import Snapshot
from guiapp.project.track_sources import AnnotationSource
from guiapp.ui.state.session import Session
from guiapp.ui.widgets.layouts import fill_layout
from guiapp.ui.widgets.panel import Panel, format_tooltip, make_label, set_properties
from guiapp.ui.widgets.parameter_control import ParameterControl
lazy from guiapp.inspection.inspection import Inspection
lazy from guiapp.inspection.target import InspectionTarget, find_first_with_cds
lazy from guiapp.ui.charts.plot import Plot

_TARGET_TITLES = {"selection": "Selection", "view": "Visible range", **CLASSES}
_NO_TARGET_NOTE = "Drag on the ruler or click a feature to inspect it, or choose a class of DNA on the left."
_SIMULATE_HELP = "Open a random sequence with known genes, and these genes' codon usage and lengths."
_STALE_PLOT_TIMEOUT_MS = 250  # How long the old plots stay while new ones are computed.
_MIN_CONTROLS_WIDTH = 300


class InspectorPanel(Panel):
    title = "Inspector"
    dock_area = "detail"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plots: list[Plot] = []
        self._target_box = _make_combo_box("source", "What to inspect.", _TARGET_TITLES)
        view_titles = {key: view.title for key, view in VIEWS.items()}
        self._view_box = _make_combo_box("view", "What to show of it.", view_titles)
        for row, view in enumerate(VIEWS.values()):
            self._view_box.setItemData(row, format_tooltip(view.help), Qt.ItemDataRole.ToolTipRole)
        self._controls = {name: ParameterControl(p, f"inspector_{name}") for name, p in PARAMETERS.items()}
        self._description = make_label(role="muted", wrap=True)
        set_properties(self._description, objectName="inspector_description", minimumWidth=1)
        self._simulate_button = set_properties(QPushButton("Simulate"), objectName="inspector_simulate")
        self._simulate_button.setToolTip(format_tooltip(_SIMULATE_HELP))
        self._plot_row = QHBoxLayout()
        self._build_layout()
        self._inspection_key: object = None
        self._get_inspection: Callable[[], Inspection] | None = None
        self._seed = 0
        self._stale_timer = QTimer(self, singleShot=True, interval=_STALE_PLOT_TIMEOUT_MS)
        self._stale_timer.timeout.connect(lambda: self._show_note("Measuring…"))
        self._simulate_button.clicked.connect(self._open_simulation)
        session.genome_changed.connect(self._release_inspection)
        session.view.changed.connect(self._handle_view_change)
        session.selection_changed.connect(self._handle_selection_change)
        session.project_changed.connect(self._invalidate_if_changed)
        self.refresh_on_signals(session.genome_changed, *(c.changed for c in self._controls.values()))
        self.refresh_on_signals(self._target_box.currentIndexChanged, self._view_box.currentIndexChanged)

    def get_menu_actions(self) -> dict[str, list[QAction]]:
        action = set_properties(QAction("Inspect Selection", self), shortcut="Ctrl+I")
        action.triggered.connect(self._inspect_selection)
        return {"View": [action]}

    def refresh(self) -> None:
        view, snapshot = self._view_box.currentData(), self.session.snapshot
        settings = {name: control.value for name, control in self._controls.items()}
        for name, control in self._controls.items():
            control.setVisible(name in _get_used_parameters(view, settings))
        if self._inspection_key != (key := self._get_inspection_key()):
            self._inspection_key, target = key, self._get_target()
            self._get_inspection = cache(partial(_create_inspection, snapshot, target)) if target else None
        self._simulate_button.setEnabled(self._get_inspection is not None)
        if not (get_inspection := self._get_inspection):
            self.session.worker.cancel(self)
            self._show_note(_NO_TARGET_NOTE)
            return

        def build_charts() -> tuple[str, tuple[Chart, ...]]:
            return get_inspection().description, get_inspection().charts(view, **settings)

        self._stale_timer.start()
        self.session.worker.submit(self, build_charts, self._show_charts, on_error=self._show_note)

    def _build_layout(self) -> None:
        top = fill_layout(QHBoxLayout(), (self._target_box, 1), (self._view_box, 1))
        bottom = fill_layout(QHBoxLayout(), (self._description, 1))
        bottom.addWidget(self._simulate_button, alignment=Qt.AlignmentFlag.AlignTop)
        content, controls = QWidget(), self._controls.values()
        for control in controls:
            control.hide()
        fill_layout(QVBoxLayout(content), top, *controls, bottom, None, margins=(8, 6, 8, 6), spacing=4)
        sidebar = set_properties(QScrollArea(widgetResizable=True), frameShape=QFrame.Shape.NoFrame)
        sidebar.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        sidebar.setFixedWidth(max(_MIN_CONTROLS_WIDTH, top.sizeHint().width() + 28))
        sidebar.setWidget(content)
        fill_layout(QHBoxLayout(self), sidebar, (self._plot_row, 1), margins=(0, 0, 0, 0), spacing=1)

    def _get_target(self) -> InspectionTarget | None:
        key, selection = self._target_box.currentData(), self.session.selection
        if key == "selection":
            return (selection.feature or selection.locus) if selection else None
        return self.session.view.locus if key == "view" else key

    def _get_inspection_key(self) -> object:
        sources = self.session.snapshot.list_sources(AnnotationSource)
        return self.session.genome, self._get_target(), [source.version for source in sources]

    def _release_inspection(self) -> None:
        """A hidden panel does not refresh, so it would keep the previous genome and its cache in memory."""
        self._inspection_key = self._get_inspection = None

    def _handle_selection_change(self) -> None:
        if self.session.selection and self.isVisible():
            self._target_box.setCurrentIndex(0)
        self._invalidate_if_changed()

    def _handle_view_change(self) -> None:
        if self._target_box.currentData() == "view":
            self.invalidate()

    def _invalidate_if_changed(self) -> None:
        # Most project changes come from the tracks' sliders, which the inspection does not depend on.
        if self._inspection_key != self._get_inspection_key():
            self.invalidate()

    def _inspect_selection(self) -> None:
        self._target_box.setCurrentIndex(0)
        self.session.panel_requested.emit(self.title)

    def _show_note(self, note: str) -> None:
        self._show_charts(("", (Chart(note=note),)))

    def _show_charts(self, result: tuple[str, tuple[Chart, ...]]) -> None:
        description, charts = result
        self._stale_timer.stop()
        self._description.setText(description)
        while len(self.plots) < len(charts):
            self.plots.append(Plot(self))
            self._plot_row.addWidget(self.plots[-1])
        for index, plot in enumerate(self.plots):
            chart = charts[index] if index < len(charts) else Chart()
            self._plot_row.setStretch(index, 1 if 0 < len(chart.x.ticks) <= 4 else 2)
            plot.show_chart(chart, description)
            plot.setVisible(index < len(charts))

    def _open_simulation(self) -> None:
        if get_inspection := self._get_inspection:
            seed, self._seed = self._seed, self._seed + 1
            self.session.worker.submit(
                (self, "simulate"),
                lambda: get_inspection().simulate(seed=seed),
                self.session.window_requested.emit,
                title="Simulating",
            )


def _create_inspection(snapshot: Snapshot, target: InspectionTarget) -> Inspection:
    annotations = (source.query() for source in snapshot.list_sources(AnnotationSource))
    return Inspection(snapshot.genome, target, find_first_with_cds(annotations))


def _get_used_parameters(view: str, settings: Settings) -> set[str]:
    is_unused = {"order": settings["family"] == "shannon", "prior": settings["estimator"] != "bayes"}
    return {parameter.name for parameter in VIEWS[view].parameters if not is_unused.get(parameter.name)}


def _make_combo_box(name: str, help: str, titles: dict[str, str]) -> QComboBox:
    box = set_properties(QComboBox(), objectName=f"inspector_{name}", accessibleName=help, toolTip=help)
    for key, title in titles.items():
        box.addItem(title, key)
    return box

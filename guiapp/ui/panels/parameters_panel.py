"""The shared sliders: one control for each parameter of the visible tracks."""

from functools import partial
from typing import Any

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QGraphicsOpacityEffect, QScrollArea, QVBoxLayout, QWidget

from guiapp.analysis.measure import STEP, THRESHOLD, WINDOW
from guiapp.analysis.parameter import Parameter, Value
from guiapp.plugins.information import Q
from guiapp.plugins.measures import P
from guiapp.plugins.registry import get_registry
from guiapp.project.parameter_effects import ParameterEffect, find_parameter_effect, show_dependent_track
from guiapp.project.snapshot import Snapshot
from guiapp.project.track_sources import AnalysisSource
from guiapp.ui.state.automatic_threshold import AutomaticThreshold
from guiapp.ui.state.session import Session
from guiapp.ui.widgets.layouts import fill_layout
from guiapp.ui.widgets.panel import make_label, set_properties
from guiapp.ui.widgets.parameter_control import ParameterControl
from guiapp.ui.widgets.theme import get_font

_ALWAYS_VISIBLE = tuple(parameter.name for parameter in (WINDOW, STEP, Q, P, THRESHOLD))
_DIMMED_OPACITY = 0.45


class _ParameterRow(QWidget):
    """A control with a caption that names the tracks that it moves. Without any, it is dimmed but still usable."""

    def __init__(self, parameter: Parameter, section_title: str) -> None:
        super().__init__()
        self.name, self.control, self._section_title = parameter.name, ParameterControl(parameter), section_title
        self._caption = make_label(role="muted", wrap=True)
        set_properties(self._caption, objectName=f"{parameter.name}_effect", font=get_font(10), minimumWidth=1)
        self._effect: ParameterEffect | None = None
        self._dimming = QGraphicsOpacityEffect(self, opacity=_DIMMED_OPACITY)
        self.control.setGraphicsEffect(self._dimming)
        fill_layout(QVBoxLayout(self), self.control, self._caption, margins=(0, 0, 0, 0), spacing=0)

    def show_effect(self, effect: ParameterEffect) -> None:
        """The caption is hidden if it would only repeat the section's heading."""
        if effect == self._effect:
            return
        self._effect = effect
        self._dimming.setEnabled(not effect.affected_titles)
        self._caption.setText(effect.summary)
        self._caption.setVisible(effect != ParameterEffect((self._section_title,), ()))
        for widget in filter(None, (self.control.editor, self.control.slider)):
            widget.setAccessibleDescription(effect.summary)


class ParameterPanel(QScrollArea):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        set_properties(self, objectName="parameters", widgetResizable=True, frameShape=QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        parameters, titles = get_registry().parameters, dict.fromkeys(_ALWAYS_VISIBLE, "Curves")
        for analysis in get_registry().analyses.values():
            for parameter in filter(lambda parameter: parameter.live, analysis.parameters):
                titles.setdefault(parameter.name, "Curves" if analysis.draws == "curve" else analysis.title)
        # Parameters that are set only once go last, so that the sliders stay visible.
        titles |= {name: "Models" for name in parameters if name not in titles}

        content = QWidget()
        layout = fill_layout(QVBoxLayout(content), margins=(12, 2, 10, 8), spacing=2)
        self._sections: list[tuple[QWidget, list[_ParameterRow]]] = []
        for title in dict.fromkeys(titles.values()):
            heading = make_label(title, "heading")
            heading.setContentsMargins(0, 7, 0, 0)
            rows = [_ParameterRow(parameters[name], title) for name in titles if titles[name] == title]
            self._sections.append((heading, rows))
            layout.addWidget(heading)
            for row in rows:
                row.control.changed.connect(partial(self._set_value, row.name))
                layout.addWidget(row)
        layout.addStretch()
        self.setWidget(content)
        self._unused_names: set[str] = set()
        self._genome = session.genome  # That `_unused_names` were found for.
        self._request_key: object = None
        self._rows_key: object = None
        self._enabled_names: set[str] = set()  # Of the sliders that a new input enabled, until they are scrolled to.
        control = next(child for child in self.findChildren(ParameterControl) if child.parameter == THRESHOLD)
        threshold = AutomaticThreshold(session, self)
        threshold.changed.connect(control.show_automatic_number)
        session.project_changed.connect(lambda: threshold.request_update(session.project.settings))
        session.project_changed.connect(self._request_unused_names)
        session.project_changed.connect(self._update_controls)
        session.workspace_changed.connect(self._update_controls)
        self._update_controls()

    def sizeHint(self) -> QSize:
        return QSize(330, content.sizeHint().height() if (content := self.widget()) else 0)

    def showEvent(self, event: QShowEvent) -> None:
        QTimer.singleShot(0, self, self._scroll_to_enabled_sliders)

    def _scroll_to_enabled_sliders(self) -> None:
        if self.isVisible():
            for row in (row for _, rows in self._sections for row in rows if row.name in self._enabled_names):
                self.ensureWidgetVisible(row, 0, row.height())
            self._enabled_names = set()

    def _request_unused_names(self) -> None:
        """Find, in the background, the parameters that no visible track's model uses for this genome."""
        snapshot, worker = self.session.snapshot, self.session.worker
        sources = _list_visible_sources(snapshot)
        key = self.session.genome, [source.model_version for source in sources]

        def find_unused() -> set[str]:
            names = _get_parameter_names(snapshot)
            for source in sources:
                unused = source.analysis.find_unused_parameters(source.genome, source.settings)
                names -= source.settings.keys() - {parameter.name for parameter in unused}
            return names

        if key != self._request_key and self.session.is_open:
            self._request_key = key
            # The tracks get the same error, and report it.
            worker.submit(self, find_unused, self._hide_unused, on_error=lambda _: self._hide_unused(set()))

    def _hide_unused(self, names: set[str]) -> None:
        enabled_names, self._unused_names = self._unused_names - names, names
        self._update_controls()
        is_same_genome, self._genome = self._genome is self.session.genome, self.session.genome
        if enabled_names and is_same_genome and not self.underMouse():  # For example, after evidence was dropped.
            self._enabled_names = {name for name in enabled_names if get_registry().parameters[name].live}
            QTimer.singleShot(0, self, self._scroll_to_enabled_sliders)

    def _update_controls(self) -> None:
        self._update_rows()
        for row in (row for _, rows in self._sections for row in rows):
            if (value := self.session.get_value(row.name)) != row.control.value:
                row.control.show_value(value)

    def _update_rows(self) -> None:
        """Show the rows of the parameters in use, with their captions. Moving a slider changes neither."""
        snapshot, shows_threshold = self.session.snapshot, self.session.workspace == "tune"
        inputs = [
            (source.track, list(source.settings), source.analysis.get_input_analysis(source.settings))
            for source in snapshot.list_sources(AnalysisSource)
        ]
        if (key := (inputs, self._unused_names, shows_threshold)) == self._rows_key:
            return
        self._rows_key = key
        names = (_get_parameter_names(snapshot) - self._unused_names).union(_ALWAYS_VISIBLE)
        for heading, rows in self._sections:
            heading.setVisible(any(row.name in names for row in rows))
            for row in rows:
                row.setVisible(row.name in names)
                if row.name in names:
                    row.show_effect(find_parameter_effect(snapshot, row.name, shows_threshold))

    def _set_value(self, name: str, value: Value) -> None:
        project = self.session.project.with_settings({name: value})
        project = show_dependent_track(Snapshot(self.session.snapshot.genome, project), name)
        self.session.change(project, f"change {get_registry().parameters[name].title.lower()}", name)


def _list_visible_sources(snapshot: Snapshot) -> list[AnalysisSource[Any]]:
    return [source for source in snapshot.list_sources(AnalysisSource) if source.track.visible]


def _get_parameter_names(snapshot: Snapshot) -> set[str]:
    return {name for source in _list_visible_sources(snapshot) for name in source.settings}

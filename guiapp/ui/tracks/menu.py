"""The actions of the Tracks menu and of a track's context menu."""

from dataclasses import replace
from functools import partial
from typing import get_args

from PySide6.QtCore import Qt
from PySide6.QtGui import QActionGroup, QColor, QKeyEvent
from PySide6.QtWidgets import QColorDialog, QDialog, QDialogButtonBox, QMenu, QMessageBox, QVBoxLayout

from guiapp.plugins.registry import get_registry
from guiapp.project.feature_display import FeatureDisplay, RowLayout
from guiapp.project.project import Scale, Track
from guiapp.project.track_sources import FeatureSource
from guiapp.ui.state.automatic_threshold import AutomaticThreshold
from guiapp.ui.state.session import Session
from guiapp.ui.tracks.curve import CurveTrackView
from guiapp.ui.tracks.display_dialog import DisplayDialog
from guiapp.ui.tracks.evidence_menu import add_evidence_actions, remove_track
from guiapp.ui.tracks.row_layout import set_row_layout, toggle_row_layout
from guiapp.ui.tracks.stepping import find_active_source
from guiapp.ui.tracks.track_view import TrackView
from guiapp.ui.tracks.working_track import add_working_track_action
from guiapp.ui.widgets.controls import escape_mnemonics
from guiapp.ui.widgets.panel import format_tooltip, make_label, set_properties
from guiapp.ui.widgets.parameter_control import ParameterControl

_LAYOUT_TEXTS: dict[RowLayout, str] = {"collapsed": "Coll&apsed", "fitted": "&Grow to Fit", "expanded": "&Expanded"}


def toggle_active_layout(session: Session, layout: RowLayout) -> None:
    """Switch the selected feature's track, or else the first feature track, between `layout` and growing to fit."""
    if source := find_active_source(session):
        toggle_row_layout(session, source.track, layout)


def fill_tracks_menu(menu: QMenu, session: Session) -> None:
    add_menu = set_properties(menu.addMenu("&Add Track"), toolTipsVisible=True)
    for name, analysis in get_registry().analyses.items():
        action = add_menu.addAction(escape_mnemonics(analysis.title), partial(_add_track, session, name))
        action.setToolTip(format_tooltip(analysis.help))
    working_menu = menu.addMenu("Use as &Working Annotation")
    for source in session.snapshot.list_sources(FeatureSource):
        add_working_track_action(working_menu, escape_mnemonics(source.title), session, source.track.id)
    working_menu.setEnabled(not working_menu.isEmpty())
    menu.addSeparator()
    for track in session.project.tracks:
        toggle = partial(_change_track, session, track.id, "hide or show track", visible=not track.visible)
        action = menu.addAction(escape_mnemonics(session.snapshot.get_source(track).title), toggle)
        set_properties(action, checkable=True, checked=track.visible)


def fill_track_menu(menu: QMenu, view: TrackView) -> None:
    session, project, track = view.session, view.session.project, view.track
    change = partial(_change_track, session, track.id)
    if isinstance(source := view.source, FeatureSource):
        group = QActionGroup(menu)
        for layout, text in _LAYOUT_TEXTS.items():
            action = group.addAction(menu.addAction(text, partial(set_row_layout, session, track, layout)))
            is_overridden = track.height and layout != "collapsed"
            set_properties(action, checkable=True, checked=layout == track.display.layout and not is_overridden)
        menu.addSeparator()
        menu.addAction("&Filter, Label and Colour\u2026", lambda: DisplayDialog(view.window(), session, source).show())
        add_working_track_action(menu, "Use as Working Annotat&ion", session, track.id)
    if isinstance(view, CurveTrackView):
        scale_menu = menu.addMenu("&Scale")
        for scale in get_args(Scale):
            action = scale_menu.addAction(scale.capitalize(), partial(change, "rescale track", scale=scale))
            set_properties(action, checkable=True, checked=scale == track.scale)
            action.setEnabled(scale != "significance" or view.threshold_level is not None)
    add_evidence_actions(menu, view)
    if view.analysis:
        menu.addAction("Own &Parameters\u2026", lambda: OverridesDialog(view, track).show())
        menu.addAction("&Duplicate", partial(_duplicate_track, view))
    if view.source.result_type != "bases":
        menu.addAction("&Colour\u2026", partial(_choose_colour, view))
    reset = partial(change, "reset track", colour=None, height=None, scale="auto", display=FeatureDisplay())
    menu.addAction("Reset &Look", reset)
    menu.addSeparator()
    visible_tracks = [other for other in project.tracks if other.visible]
    for text, step in (("Move &Up", -1), ("Move Dow&n", 1)):
        index = visible_tracks.index(track) + step
        position = project.tracks.index(visible_tracks[index % len(visible_tracks)])
        move = partial(session.change, project.with_track_moved(track.id, position), "move track")
        menu.addAction(text, move).setEnabled(0 <= index < len(visible_tracks))
    menu.addAction("&Hide", partial(change, "hide track", visible=False))
    if view.analysis or track.kind == "evidence":
        menu.addAction("&Remove", partial(remove_track, view))
    menu.addAction("&What Is This?", partial(_show_help, view))


def _add_track(session: Session, name: str) -> None:
    project = session.project
    session.change(project.with_new_track(Track(name, "analysis", name), len(project.tracks)), "add track")


def _change_track(session: Session, track_id: str, undo_text: str, **fields: object) -> None:
    session.change(session.project.with_track(track_id, **fields), undo_text)


def _duplicate_track(view: TrackView) -> None:
    session, track = view.session, view.track
    position = session.project.tracks.index(track) + 1
    copy = Track(track.source_name, "analysis", track.source_name, scale=track.scale, overrides=track.overrides)
    session.change(session.project.with_new_track(copy, position), "duplicate track")
    OverridesDialog(view, session.project.tracks[position]).show()


def _choose_colour(view: TrackView) -> None:
    session, track = view.session, view.track
    colour = QColorDialog.getColor(QColor(track.colour or "grey"), view.window(), "Track Colour")
    if colour.isValid():
        display = replace(track.display, colour_mode="auto", colour_qualifier="", colour_values=())
        _change_track(session, track.id, "recolour track", colour=colour.name(), display=display)


def _show_help(view: TrackView) -> None:
    text = format_tooltip(view.accessibleDescription())
    QMessageBox.information(view.window(), view.accessibleName(), text)


class OverridesDialog(QDialog):
    """Live controls for the parameters of `track` alone, in the window and session of `view`."""

    def __init__(self, view: TrackView, track: Track) -> None:
        super().__init__(view.window())
        session = self._session = view.session
        self._track_id, title = track.id, session.snapshot.get_source(track).title
        set_properties(self, windowTitle=f"Parameters of {title}", minimumWidth=380)
        self.finished.connect(self.deleteLater)
        layout = QVBoxLayout(self)
        layout.addWidget(make_label("A value set here applies to this track only.", "muted", wrap=True))
        self._controls = [ParameterControl(p, f"own {p.name}") for p in get_registry()[track.source_name].parameters]
        self._threshold = AutomaticThreshold(session, self)
        self.finished.connect(self._threshold.cancel)
        for control in self._controls:
            control.changed.connect(partial(self._set_override, control.parameter.name))
            if control.automatic_button:
                self._threshold.changed.connect(control.show_automatic_number)
            layout.addWidget(control)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        reset = buttons.addButton("Follow Shared Sliders", QDialogButtonBox.ButtonRole.ResetRole)
        reset.clicked.connect(lambda: _change_track(session, track.id, "share parameters", overrides={}))
        buttons.rejected.connect(self.reject)
        layout.addWidget(buttons)
        buttons.button(QDialogButtonBox.StandardButton.Close).setDefault(True)
        session.project_changed.connect(self._update_controls)
        self._update_controls()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Enter only commits a number, and must not press the default button.
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)

    def _update_controls(self) -> None:
        project = self._session.project
        if not (track := next((track for track in project.tracks if track.id == self._track_id), None)):
            self.reject()
            return
        settings = project.get_track_settings(track)
        self._threshold.request_update(settings)
        used_settings = get_registry()[track.source_name].resolve_settings(settings)
        for control in self._controls:
            control.setVisible(control.parameter.name in used_settings)
            control.show_value(settings.get(control.parameter.name, control.parameter.default))

    def _set_override(self, name: str, value: object) -> None:
        project, track_id = self._session.project, self._track_id
        project = project.with_track(track_id, overrides={**project.get_track(track_id).overrides, name: value})
        self._session.change(project, f"change {name}", f"{track_id} {name}")

"""Context menus. A feature or a selected range has its own commands; the rest of a track has the track's."""

from collections.abc import Sequence

from PySide6.QtCore import QPoint
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from guiapp.analysis.gene_analysis import GeneAnalysis
from guiapp.ui.state.session import Session
from guiapp.ui.tracks.drawing import format_length
from guiapp.ui.tracks.feature_track import FeatureTrackView
from guiapp.ui.tracks.glyphs import Glyphs
from guiapp.ui.tracks.menu import fill_track_menu
from guiapp.ui.tracks.track_view import TrackView
from guiapp.ui.widgets.context_entry import Target, get_context_entry
from guiapp.ui.widgets.controls import escape_mnemonics
from guiapp.ui.widgets.panel import set_properties

_MAX_NAME_LENGTH = 32


def show_track_menu(parent: QWidget, view: TrackView, position: QPoint, actions: Sequence[QAction]) -> None:
    """Open the menu for what `view` shows at `position`. `actions` are those that apply to some selection."""
    menu, point, session = _create_menu(parent), view.to_canvas_point(position), view.session
    is_on_canvas = 0 <= point.x() < view.canvas.width
    if is_on_canvas and isinstance(view, FeatureTrackView) and view.find_feature(point):
        view.handle_click(point)
        _fill_feature_menu(menu, session, view, actions)
    elif is_on_canvas and _is_in_selected_range(session, view.canvas.to_position(point.x())):
        _fill_range_menu(menu, session, actions)
        menu.addSeparator()
        fill_track_menu(menu.addMenu("Trac&k"), view)
    else:
        fill_track_menu(menu, view)
    menu.popup(view.mapToGlobal(position))


def show_selection_menu(
    parent: QWidget, session: Session, view: TrackView | None, position: QPoint, actions: Sequence[QAction]
) -> None:
    """Open the menu of the selection, if there is one, at a global `position`. `view` is the selection's track."""
    if session.selection:
        menu = _create_menu(parent)
        if session.selection.feature:
            _fill_feature_menu(menu, session, view, actions)
        else:
            _fill_range_menu(menu, session, actions)
        menu.popup(position)


def _create_menu(parent: QWidget) -> QMenu:
    menu = QMenu(parent)
    menu.aboutToHide.connect(menu.deleteLater)
    return menu


def _is_in_selected_range(session: Session, position: float) -> bool:
    selection, sequence = session.selection, session.view.sequence
    if not selection or selection.feature or selection.locus.seqid != sequence.name:
        return False
    margin = session.view.span / 200  # A selected base or codon can be narrower than a pixel.
    start, end = selection.locus.start - margin, selection.locus.end + margin
    return any(start <= position - offset < end for offset in sequence.wrap_offsets)


def _fill_range_menu(menu: QMenu, session: Session, actions: Sequence[QAction]) -> None:
    assert session.selection
    _add_heading(menu, f"Selected range, {format_length(session.selection.locus.length)}")
    _add_entries(menu, actions, Target.RANGE, "")


def _fill_feature_menu(menu: QMenu, session: Session, view: TrackView | None, actions: Sequence[QAction]) -> None:
    assert session.selection and session.selection.feature
    feature, targets = session.selection.feature, Target.FEATURE
    name, is_edited = feature.label, False
    if isinstance(view, FeatureTrackView):
        name, is_edited = view.describe_feature(feature)
    if is_edited:
        targets |= Target.EDITED
    if feature.kind == "CDS":
        targets |= Target.CDS
        if view and isinstance(view.analysis, GeneAnalysis):
            targets |= Target.PREDICTED_GENE if is_edited else Target.PREDICTED_GENE | Target.UNEDITED_GENE
    if view and view.analysis and view.analysis.completes_annotation:
        targets |= Target.PREDICTED_GENE
    if view and isinstance(view.data, Glyphs) and feature in view.data.rejected:
        targets = Target.EDITED  # The track no longer holds it, so it can only be reverted.
    _add_heading(menu, _format_name(feature.kind) + (f" {_format_name(name)}" if name else ""))
    _add_entries(menu, actions, targets, _format_name(name or feature.kind))


def _format_name(text: str) -> str:
    text = " ".join(text.split())  # A tab would start the shortcut column.
    return escape_mnemonics(text if len(text) <= _MAX_NAME_LENGTH else text[: _MAX_NAME_LENGTH - 1] + "\u2026")


def _add_heading(menu: QMenu, text: str) -> None:
    heading, font = menu.addAction(text), menu.font()
    font.setBold(True)
    set_properties(heading, enabled=False, font=font)
    menu.addSeparator()


def _add_entries(menu: QMenu, actions: Sequence[QAction], targets: Target, name: str) -> None:
    """Add a proxy for each applicable action. It is visible while the action is enabled, which may change later."""
    for action in actions:
        action_targets, feature_text = get_context_entry(action)
        text = feature_text.replace("{}", name) if name and feature_text else action.text()
        if action.isSeparator():
            menu.addSeparator()
        elif not action_targets & targets:
            continue
        elif isinstance(submenu := action.menu(), QMenu):
            _add_entries(menu.addMenu(text), submenu.actions(), targets, name)
        else:
            shortcut = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            proxy = menu.addAction(f"{text}\t{shortcut}" if shortcut else text)
            set_properties(
                proxy, visible=action.isEnabled(), checkable=action.isCheckable(), checked=action.isChecked()
            )
            proxy.triggered.connect(action.trigger)
            action.enabledChanged.connect(proxy.setVisible)

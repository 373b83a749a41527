"""The actions of a random walk that edit features and sequences."""

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from guiapp.ui.tracks.feature_track import FeatureTrackView
from tests.ui.helpers import LEFT_BUTTON, drag_mouse, find_widget, get_point
from tests.ui.random_walk.dialogs import TEXTS

Key, Modifier = Qt.Key, Qt.KeyboardModifier
QUALIFIER_NAMES = "note", "gene", "product", "locus_tag", "pseudo", "EC_number", "transl_table", "codon_start", "a b"
SEQUENCE_ACTIONS = "Rotate to Position", "Rotate to Selected Feature", "Reverse Complement", "Trim Repeated End"
GENE_ACTIONS = "Accept Gene", "Reject Gene", "Create Gene", "Revert Gene", "Start at the Selected Codon"
BOUNDARY_ACTIONS = "Move Start or Boundary Left", "Move Start or Boundary Right", "Next Exon Boundary"


def select_feature(user):
    """Click a glyph in view, preferably of an annotation or the predicted genes. Without any, step to a feature."""
    views = [view for view in user.window.stack.views.values() if isinstance(view, FeatureTrackView)]
    weights = {
        view: 6 if view.track.kind == "annotation" or view.track.source_name == "genes" else 1
        for view in views
        if view.isVisible() and view.picture and view.picture.visible.any()
    }
    if not weights:
        QTest.keyClick(user.window.stack, user.random.choice([Key.Key_F, Key.Key_B]))
        return
    view = user.pick_by_weight(weights)
    box = view.picture.get_box(user.random.choice(np.flatnonzero(view.picture.visible).tolist()))
    x = user.random.uniform(max(box.left(), 0), min(box.right(), view.canvas.width))
    QTest.mouseClick(view, LEFT_BUTTON, pos=get_point(view, view.canvas.to_position(x), box.center().y()))


def ensure_feature_selected(user):
    """Usually keep a selected feature, so that edits accumulate in one gene."""
    if not (user.session.selection and user.session.selection.feature) or user.random.random() < 0.3:
        select_feature(user)


def drag_boundary(user):
    ensure_feature_selected(user)
    user.invoke_menu_action("View", "Zoom to Selection")
    user.wait_until_idle()
    selection = user.session.selection
    view = user.window.stack.views.get(selection.track_id) if selection else None
    if not isinstance(view, FeatureTrackView) or not (handles := view.boundary_editor._list_handles()):
        return
    (box, shift), positions = user.random.choice(handles)
    start = get_point(view, user.random.choice(positions.tolist()) + shift, box.center().y())
    end = start + QPoint(round(user.random.gauss(0, 80)), 0)
    drag_mouse(view, start, end, user.random.choice([Modifier.NoModifier] * 3 + [Modifier.AltModifier]), step_count=2)


def invoke_annotate_action(user):
    ensure_feature_selected(user)
    user.invoke_random_action(user.list_menu_actions("Annotate"))


def invoke_gene_action(user):
    ensure_feature_selected(user)
    user.invoke_menu_action("Predict", *GENE_ACTIONS, *BOUNDARY_ACTIONS)


def invoke_predict_action(user):
    user.invoke_random_action(user.list_menu_actions("Predict"))


def edit_qualifier(user):
    ensure_feature_selected(user)
    user.invoke_menu_action("Edit", "Edit Qualifiers")
    table = find_widget(user.window, "qualifiers")
    if user.random.random() < 0.2:
        QTest.mouseClick(table.viewport(), LEFT_BUTTON, pos=user.pick_point(table.viewport()))
        QTest.mouseClick(find_widget(user.window, "remove_qualifier"), LEFT_BUTTON)
        return
    if user.random.random() < 0.5:
        QTest.mouseClick(find_widget(user.window, "add_qualifier"), LEFT_BUTTON)
        type_into_table(table, user.random.choice(QUALIFIER_NAMES), is_committed=True)
        QApplication.processEvents()
    else:
        QTest.keyClick(table, user.random.choice([Key.Key_Up, Key.Key_Down, Key.Key_F2]))
        QTest.keyClick(table, Key.Key_F2)
    type_into_table(table, user.random.choice(TEXTS), is_committed=user.random.random() < 0.8)


def type_into_table(table, text, is_committed):
    if isinstance(line_edit := table.indexWidget(table.currentIndex()), QLineEdit):
        QTest.keyClicks(line_edit, text)
        if is_committed:
            QTest.keyClick(QApplication.activePopupWidget() or line_edit, Key.Key_Return)


def reorient_sequence(user):
    if user.random.random() < 0.3:
        QTest.mouseClick(find_widget(user.window, "circular"), LEFT_BUTTON, pos=QPoint(8, 8))
    user.invoke_menu_action("Edit", *SEQUENCE_ACTIONS)


def undo_or_redo(user):
    user.focus_tracks()
    QTest.keyClick(user.window.stack, user.random.choice([Key.Key_Z] * 2 + [Key.Key_Y]), Modifier.ControlModifier)


EDIT_WEIGHTS = {
    drag_boundary: 3,
    invoke_annotate_action: 11,
    invoke_gene_action: 8,
    edit_qualifier: 3,
    reorient_sequence: 0.8,
}
ACTION_WEIGHTS = EDIT_WEIGHTS | {select_feature: 5, invoke_predict_action: 1, undo_or_redo: 7}

"""Answers the dialogs and popup menus that the actions of a random walk open."""

from contextlib import contextmanager
from unittest import mock

from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QFileDialog, QLineEdit, QMenu
from shiboken6 import isValid

from guiapp.ui.editing.edit_dialog import EditDialog
from guiapp.ui.widgets.figure_dialog import FigureDialog
from tests.ui.random_walk.user import list_enabled_actions

FEATURE_TYPES = "CDS", "CDS", "gene", "mRNA", "tRNA", "ncRNA", "exon", "repeat_region", "misc_feature", "no such type"
TEXTS = "kinase", "WALK", "<b>5' & 3'</b>", 'a;b=c,"d"%', "1.1.1.1", "11", " "


@contextmanager
def answer_blocking_dialogs(user):
    """Mock the file dialogs, which QTest cannot control, and close the dialogs that run their own event loop."""

    def get_output_paths(dialog):
        return [f"{user.output_directory}/out.{dialog.defaultSuffix()}"]

    def pick_input_paths(parent, title, *arguments):
        """A track rightly shows an error if a parameter names a file of the wrong type."""
        if "protein" in title.lower():
            return [str(user.inputs.proteins)], ""
        paths = user.inputs.evidence + user.inputs.other_paths * title.startswith("Open")
        return [str(user.random.choice(paths))], ""

    def close_blocking_dialog():
        """A job's result may open another modal dialog above the blocking one, so all windows are examined."""
        for dialog in QApplication.topLevelWidgets():
            if dialog.isVisible() and dialog.isModal() and any(map(dialog.inherits, ("QMessageBox", "QColorDialog"))):
                dialog.close()

    timer = QTimer(interval=30)
    timer.timeout.connect(close_blocking_dialog)
    timer.start()
    try:
        with (
            mock.patch.object(QFileDialog, "exec", lambda dialog: 1),
            mock.patch.object(QFileDialog, "selectedFiles", get_output_paths),
            mock.patch.object(QFileDialog, "getOpenFileNames", pick_input_paths),
        ):
            yield
    finally:
        timer.stop()


def answer_open_dialogs(user):
    """Return when no modal dialog or popup is open. QTest's events would reach the widgets that these block."""
    while widget := QApplication.activePopupWidget() or QApplication.activeModalWidget():
        if isinstance(widget, QMenu):
            choose_menu_entry(user, widget)
        elif widget.isModal():
            submit_dialog(user, widget)
        if isValid(widget):
            widget.close()
        QApplication.processEvents()


def choose_menu_entry(user, menu):
    if action := user.pick_item(list_enabled_actions(menu)):
        menu.close()
        action.trigger()


def submit_dialog(user, dialog):
    for combo_box in dialog.findChildren(QComboBox):
        if combo_box.isVisible():
            for _ in range(user.random.randrange(max(combo_box.count(), 1))):
                QTest.keyClick(combo_box, Qt.Key.Key_Down)
    for line_edit in dialog.findChildren(QLineEdit):
        is_required = isinstance(dialog, EditDialog) and not line_edit.text()
        if line_edit.isVisible() and (is_required or user.random.random() < 0.7):
            line_edit.selectAll()
            QTest.keyClicks(line_edit, generate_text(user, line_edit.objectName()))
    if popup := QApplication.activePopupWidget():
        popup.close()
    if user.random.random() < 0.9:
        QTest.keyClick(dialog, Qt.Key.Key_Return)
    if isinstance(dialog, EditDialog | FigureDialog) and user.random.random() < 0.4:
        user.wait_until_idle()  # Otherwise the dialog closes before its result arrives.


def generate_text(user, field_name):
    """Return input for the field `field_name`. Positions are in or near the selection, so that most edits apply."""
    session, random = user.session, user.random
    locus = session.selection.locus if session.selection else session.view.locus
    margin = locus.length // 8 + 1
    a, b, c, d = sorted(random.randint(max(locus.start - margin, 1), locus.end + margin) for _ in range(4))
    match field_name:
        case "edit_position" | "qt_spinbox_lineedit":
            return str(random.choice([b, c]))
        case "edit_range":
            return f"{b}-{random.choice([c, b + random.randrange(150)])}"
        case "edit_location" | "edit_transcript":
            location = random.choice([f"{a}..{d}", f"<{a}..>{d}", f"join({a}..{b},{c}..{d})", f"{b}", f"{d}..{a}"])
            return f"complement({location})" if random.random() < (0.8 if locus.strand < 0 else 0.2) else location
        case "edit_type":
            return random.choice(FEATURE_TYPES)
        case "locus_tag_prefix":
            return random.choice(["WALK", "WALK", "ABC1", "1 x"])
        case _:
            return random.choice(TEXTS)

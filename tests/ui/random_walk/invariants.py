"""The checks of a random walk. Each waits until the window is idle, and records a fault if its invariant is broken."""

from dataclasses import fields
from difflib import unified_diff
from itertools import islice
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtTest import QSignalSpy, QTest
from PySide6.QtWidgets import QApplication

from guiapp.project.editor import get_working_source
from guiapp.project.export import Export
from guiapp.project.project import Project
from guiapp.project.storage.json_files import read_revision
from guiapp.runtime.errors import InputError
from guiapp.ui.editing.pending_edits import apply_pending_edits
from tests.ui.annotation_helpers import CONTROL, drop_files
from tests.ui.random_walk.dialogs import answer_open_dialogs
from tests.ui.random_walk.editing import EDIT_WEIGHTS

# The correct responses to a setting or a track that the walk chose without the input that it needs.
INPUT_ERROR_MESSAGES = (
    "has no annotated CDS to train on",
    "or train without the annotation",
    "There are no proteins to search",
    "Use a longer window",
    "This form of I_q needs q above",
    "Open the assembly that it was aligned to",
)


class ProjectState(NamedTuple):
    project: Project
    exported_text: str  # The working annotation with its sequence, or why it cannot be exported.


def finish_pending_work(user):
    user.wait_until_idle()
    answer_open_dialogs(user)
    apply_pending_edits(user.window, user.session)
    user.wait_until_idle()


def read_state(user):
    snapshot, path = user.session.snapshot, user.output_directory / "state.gbk"
    try:
        Export(snapshot, (get_working_source(snapshot),), with_sequence=True).write([path])
    except InputError as error:
        return ProjectState(snapshot.project, str(error))
    return ProjectState(snapshot.project, path.read_text())


def compare_state(user, expected, operation):
    actual = read_state(user)
    for field in fields(Project):
        expected_value, value = getattr(expected.project, field.name), getattr(actual.project, field.name)
        if value != expected_value:
            details = f"Expected: {expected_value!r:.2000}\nActual: {value!r:.2000}"
            user.faults.record_fault(f"Project.{field.name} differs after {operation}", details)
    if actual.exported_text != expected.exported_text:
        lines = unified_diff(expected.exported_text.splitlines(), actual.exported_text.splitlines(), lineterm="")
        user.faults.record_fault(f"The export differs after {operation}", "\n".join(islice(lines, 40)))


def check_undo_and_redo(user):
    """Make an edit. Undo must restore the state before it, and redo the state after it."""
    finish_pending_work(user)
    before, steps = read_state(user), QSignalSpy(user.session.undo_stack.indexChanged)
    user.pick_by_weight(EDIT_WEIGHTS)(user)
    answer_open_dialogs(user)
    finish_pending_work(user)
    if not (step_count := steps.count()):
        return
    after = read_state(user)
    for key, expected, operation in ((Qt.Key.Key_Z, before, "undo"), (Qt.Key.Key_Y, after, "redo")):
        user.focus_tracks()
        for _ in range(step_count):
            QTest.keyClick(user.window.stack, key, CONTROL)
        user.wait_until_idle()
        compare_state(user, expected, operation)


def check_saved_project(user):
    """Save over the project file. Either a prompt says that it was not saved, or opening it restores the state."""
    finish_pending_work(user)
    window, path = user.window, user.project_path
    previous_revision, conflicts = read_revision(path), QSignalSpy(window.autosave.save_conflicted)
    is_stale = window.opener.project_path == path and window.opener.revision != previous_revision
    user.invoke_menu_action("File", "Save Project As")
    finish_pending_work(user)
    user.save_counts["refused" if conflicts.count() else "written"] += 1
    if conflicts.count() or is_stale:
        is_reported = window.recovery_bar.isVisible() and window.recovery_bar.message.text().startswith("Not saved")
        if not (is_stale and is_reported and read_revision(path) == previous_revision):
            user.faults.record_fault("A save must be refused, with a prompt, exactly if the file has changed")
        return
    expected = read_state(user)
    drop_files(window, path)
    compare_state(user, expected, "reopening")


def check_tracks(user, can_retry=True):
    """No track may show an error, or change its image when it fetches its data again."""
    finish_pending_work(user)
    for widget in QApplication.topLevelWidgets():
        if widget is not user.window and widget.isVisible():
            widget.close()
    while any(view.image.is_in_gesture for view in user.window.stack.track_widgets):
        QTest.qWait(20)  # Until a pan ends, a track shows a shifted copy of its image.
    user.wait_until_idle()
    images = {view: view.grab().toImage() for view in user.window.stack.track_widgets if view.isVisible()}
    for view in images:
        view._fetch_key = None
        view.sync()
    user.wait_until_idle()
    if can_retry and any(view.grab().size() != image.size() for view, image in images.items()):
        check_tracks(user, can_retry=False)  # A late layout change invalidates the comparison.
        return
    for view, image in images.items():
        if view.failure and not any(message in view.failure for message in INPUT_ERROR_MESSAGES):
            user.faults.record_fault(f"Track {view.objectName()!r} shows an error: {view.failure}")
        elif view.grab().toImage() != image:
            user.faults.record_fault(f"Track {view.objectName()!r} is stale")


ACTION_WEIGHTS = {check_undo_and_redo: 1, check_saved_project: 0.6}

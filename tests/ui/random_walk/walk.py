"""Seeded monkey testing of the main window. It rarely waits, so most actions occur during a computation."""

from collections import Counter

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from tests.ui.random_walk import browsing, editing, files, invariants
from tests.ui.random_walk.dialogs import answer_blocking_dialogs, answer_open_dialogs
from tests.ui.random_walk.faults import FaultLog
from tests.ui.random_walk.inputs import write_inputs
from tests.ui.random_walk.user import SimulatedUser

ACTION_WEIGHTS = browsing.ACTION_WEIGHTS | editing.ACTION_WEIGHTS | files.ACTION_WEIGHTS | invariants.ACTION_WEIGHTS


class RandomWalk:
    def __init__(self, seed, directory):
        self.faults = FaultLog()
        self.user = SimulatedUser(seed, write_inputs(directory), directory, self.faults)
        self.undo_texts = Counter()  # How often each text has become that of the Undo command.

    def run(self, action_count, check_interval=100, on_check=lambda completed_count: None):
        """Perform `action_count` random actions and return a report of each fault."""
        user = self.user
        with self.faults.capture_faults(), answer_blocking_dialogs(user):
            try:
                files.replace_window(user)
                for completed_count in range(1, action_count + 1):
                    self.perform_action(user.pick_by_weight(ACTION_WEIGHTS))
                    if completed_count % check_interval == 0:
                        self.perform_action(invariants.check_tracks)
                        on_check(completed_count)
                self.perform_action(invariants.check_saved_project)
            finally:
                files.close_windows()
        return list(self.faults.reports.values())

    def perform_action(self, action):
        self.faults.recent_actions.append(action.__name__)
        previous_text = self.user.session.undo_stack.undoText()
        action(self.user)
        QApplication.processEvents()
        answer_open_dialogs(self.user)
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        if (text := self.user.session.undo_stack.undoText()) != previous_text:
            self.undo_texts[text] += 1

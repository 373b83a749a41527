"""The state that the actions of a random walk share, and their seeded choices."""

import random
from collections import Counter

from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from guiapp.ui.window.application import wait_until_idle


class SimulatedUser:
    def __init__(self, seed, inputs, output_directory, faults):
        self.random = random.Random(seed)
        self.inputs, self.output_directory, self.faults = inputs, output_directory, faults
        self.project_path = output_directory / "out.framescope"  # Every save writes this file.
        self.save_counts = Counter()  # Of the checked saves, by outcome.
        self.window = None

    @property
    def session(self):
        return self.window.session

    def wait_until_idle(self):
        wait_until_idle(self.session)

    def pick_item(self, items):
        """Return a random item, or None if `items` is empty."""
        return self.random.choice(items) if (items := list(items)) else None

    def pick_by_weight(self, weights):
        return self.random.choices(list(weights), list(weights.values()))[0]

    def pick_widget(self, widget_type, parent=None):
        widgets = (parent or self.window).findChildren(widget_type)
        return self.pick_item(widget for widget in widgets if widget.isVisible() and widget.isEnabled())

    def pick_point(self, widget):
        width, height = max(widget.width(), 1), max(widget.height(), 1)
        return QPoint(self.random.randrange(width), self.random.randrange(height))

    def pick_track_widget(self):
        return self.random.choice(self.window.stack.track_widgets)

    def pick_view(self, view_type):
        views = self.window.stack.views.values()
        return self.pick_item(view for view in views if isinstance(view, view_type) and view.isVisible())

    def list_menu_actions(self, title):
        menu = next(action.menu() for action in self.window.menuBar().actions() if get_label(action) == title)
        return list_enabled_actions(menu)

    def invoke_action(self, action):
        """Press the shortcut of `action` on the tracks or, if it has none, trigger it."""
        if action.shortcut().isEmpty():
            action.trigger()
        else:
            self.focus_tracks()
            QTest.keySequence(self.window.stack, action.shortcut())

    def invoke_random_action(self, actions):
        if action := self.pick_item(actions):
            self.invoke_action(action)

    def invoke_menu_action(self, title, *labels):
        """Invoke an enabled action of the menu `title` whose label is in `labels`."""
        self.invoke_random_action(action for action in self.list_menu_actions(title) if get_label(action) in labels)

    def focus_tracks(self):
        if not self.window.isActiveWindow():
            self.window.activateWindow()
            QApplication.processEvents()
        self.window.stack.setFocus()


def get_label(action):
    return action.text().partition("\t")[0].replace("&", "").rstrip("\u2026")


def list_enabled_actions(menu):
    """Return the actions of `menu` and its submenus that a user can choose, except Quit."""
    actions = []
    for action in menu.actions():
        if action.isEnabled() and action.isVisible() and get_label(action) not in ("", "Quit"):
            actions += list_enabled_actions(action.menu()) if isinstance(action.menu(), QMenu) else [action]
    return actions

"""Simulates user input to the main window. The `browser` and `open_window` fixtures are in tests/conftest.py."""

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QAction, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QWidget

from guiapp.ui.tracks.track_surface import GUTTER_WIDTH
from guiapp.ui.window.application import wait_until_idle

LEFT_BUTTON = Qt.MouseButton.LeftButton


def find_widget(window, name):
    widget = window.findChild(QWidget, name)
    assert widget is not None, f"no widget has the object name {name!r}"
    return widget


def enter_text(window, name, text):
    """Replace the text of the widget called `name`, press Enter and wait until the window is idle."""
    input_widget = find_widget(window, name)
    input_widget.setFocus()
    QTest.keyClick(input_widget, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
    QTest.keyClicks(input_widget, text)
    QTest.keyClick(input_widget, Qt.Key.Key_Return)
    wait_until_idle(window.session)


def press_key(window, key, modifiers=Qt.KeyboardModifier.NoModifier):
    QTest.keyClick(QApplication.focusWidget() or window.stack, key, modifiers)
    wait_until_idle(window.session)


def get_point(track_widget, position, y=None):
    """Return the pixel of the base at `position`. `y` defaults to the vertical centre."""
    x = GUTTER_WIDTH + round(track_widget.canvas.to_x(position))
    if track_widget.session.view.is_flipped:
        x = track_widget.width() - (x - GUTTER_WIDTH)
    return QPoint(x, track_widget.height() // 2 if y is None else round(y))


def click_base(track_widget, position, y=None):
    QTest.mouseClick(track_widget, LEFT_BUTTON, pos=get_point(track_widget, position, y))
    wait_until_idle(track_widget.session)


def drag_mouse(widget, start, end, modifiers=Qt.KeyboardModifier.NoModifier, step_count=5):
    QTest.mousePress(widget, LEFT_BUTTON, modifiers, start)
    for step in range(1, step_count + 1):
        QTest.mouseMove(widget, (QPointF(start) + QPointF(end - start) * step / step_count).toPoint())
    QTest.mouseRelease(widget, LEFT_BUTTON, modifiers, end)


def get_slider_handle(slider):
    """Return the centre of the handle, which is 14 pixels wide."""
    return QPoint(round(7 + slider.value() / slider.maximum() * (slider.width() - 14)), slider.height() // 2)


def make_zoom_wheel_event(point, angle_delta, modifiers=Qt.KeyboardModifier.ControlModifier):
    """Return a Ctrl+wheel event at `point`. `angle_delta` is in eighths of a degree."""
    point, delta, phase = QPointF(point), QPoint(0, angle_delta), Qt.ScrollPhase.NoScrollPhase
    return QWheelEvent(point, point, QPoint(), delta, Qt.MouseButton.NoButton, modifiers, phase, False)


def trigger_action(parent, text):
    """Trigger the last action of `parent` whose label, without mnemonic and ellipsis, equals `text`."""
    actions = [
        action for action in parent.findChildren(QAction) if action.text().replace("&", "").rstrip("\u2026") == text
    ]
    assert actions and actions[-1].isEnabled(), f"action {text!r} is missing or disabled"
    actions[-1].trigger()


def mock_file_dialogs(monkeypatch, *paths):
    """Make every file dialog return `paths`, because QTest cannot control a native dialog."""
    names = [str(path) for path in paths]
    monkeypatch.setattr(QFileDialog, "exec", lambda dialog: 1)
    monkeypatch.setattr(QFileDialog, "selectedFiles", lambda dialog: names)
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *arguments, **options: (names, ""))


def select_item(widget, name, key):
    """Select the item whose data is `key` in the combo box `name`."""
    combo_box = find_widget(widget, name)
    combo_box.setCurrentIndex(combo_box.findData(key))

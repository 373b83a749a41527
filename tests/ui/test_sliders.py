import gc
import weakref

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractSpinBox, QComboBox, QSlider

import guiapp
from guiapp.genome.locus import Locus
from guiapp.runtime.files import example_path
from guiapp.ui.window.application import wait_until_idle
from tests.ui.helpers import LEFT_BUTTON, drag_mouse, enter_text, find_widget, get_point, get_slider_handle, press_key


@pytest.mark.parametrize("name", ["window", "step", "q", "p", "significance", "threshold"])
def test_tracks_update_during_slider_drag_and_undo_restores_them(browser, name):
    # Collapse the accuracy panel, whose marks move to the track that a slider changes.
    browser.side_tabs.set_folded(True)
    enter_text(browser, "locus", "1-90000")
    slider, before = find_widget(browser, f"{name}_slider"), browser.stack.grab().toImage()
    value, images = find_widget(browser, name).value(), [before]
    start = get_slider_handle(slider)
    QTest.mousePress(slider, LEFT_BUTTON, pos=start)
    for distance in (20, 50):
        QTest.mouseMove(slider, start + QPoint(distance if start.x() < slider.width() / 2 else -distance, 0))
        wait_until_idle(browser.session)
        assert browser.stack.grab().toImage() not in images
        images.append(browser.stack.grab().toImage())
    QTest.mouseRelease(slider, LEFT_BUTTON, pos=get_slider_handle(slider))
    assert find_widget(browser, name).value() == browser.session.get_value(name) != value
    browser.stack.setFocus()
    while browser.session.undo_stack.canUndo():
        press_key(browser, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert (find_widget(browser, name).value(), browser.stack.grab().toImage()) == (value, before)


def test_curve_for_typed_values_matches_api(browser):
    for name, text in (("window", "100"), ("step", "30"), ("q", "-0,5"), ("threshold", "1e-20")):
        enter_text(browser, name, text)
    assert [find_widget(browser, name).value() for name in ("window", "q", "threshold")] == [99, -0.5, 1e-20]
    locus = Locus("CG0037", 0, 20_000)
    expected = guiapp.track(browser.session.genome, "iq", locus, window=99, step=30, q=-0.5)
    drawn = browser.stack.views["iq"].data.points.select_range(expected.centres[0], expected.centres[-1] + 1)
    np.testing.assert_array_equal(drawn.mean[0], expected.values)


def test_arrow_key_changes_value_of_coarse_slider(browser):
    enter_text(browser, "step", "1")
    QTest.keyClick(find_widget(browser, "step_slider"), Qt.Key.Key_Right)
    assert browser.session.get_value("step") == 2


def test_threshold_line_can_be_dragged(browser):
    ami, regions = browser.stack.views["ami"], browser.stack.views["regions"]
    ami.grab()
    y, p_value = ami.get_threshold_y(), ami.threshold
    lengths = regions.data.end - regions.data.start
    drag_mouse(ami, get_point(ami, 9000, y), get_point(ami, 9000, y - 15))
    assert ami.get_threshold_y() == pytest.approx(y - 15, abs=1.5)
    wait_until_idle(browser.session)
    assert find_widget(browser, "threshold").value() < p_value / 3
    assert (regions.data.end - regions.data.start).sum() < lengths.sum()


def test_every_control_has_tooltip(browser):
    controls = [
        control
        for widget_type in (QSlider, QAbstractSpinBox, QComboBox)
        for control in browser.findChildren(widget_type)
    ]
    assert len(controls) > 20
    assert [control.objectName() for control in controls if not control.toolTip()] == []


def test_drag_is_one_undo_step_and_does_not_merge_after_undo(browser):
    session = browser.session
    for q in (2.0, 2.5, 3.0):
        session.set_values({"q": q}, merge_key="q")
    assert (session.undo_stack.count(), session.get_value("q")) == (1, 3)
    session.undo_stack.undo()
    session.undo_stack.redo()
    session.set_values({"q": 4.0}, merge_key="q")
    session.undo_stack.undo()
    assert (session.undo_stack.count(), session.get_value("q")) == (2, 3)


def test_closed_window_releases_genome_after_drag(qtbot):
    window = guiapp.view(example_path(), locus="1-5000", block=False)
    wait_until_idle(window.session)
    for q in (2.0, 2.5, 3.0):
        window.session.set_values({"q": q}, merge_key="q")
    genome_reference = weakref.ref(window.session.genome)
    window.close()
    window.deleteLater()
    del window

    def is_freed():
        gc.collect()
        return genome_reference() is None

    qtbot.waitUntil(is_freed, timeout=60_000)

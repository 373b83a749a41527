from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from guiapp.plugins.measures import AMI
from guiapp.ui.window.application import wait_until_idle
from tests.ui.helpers import LEFT_BUTTON, drag_mouse, enter_text, find_widget, get_slider_handle


def assert_shows_threshold(browser, expected, is_automatic):
    wait_until_idle(browser.session)
    assert find_widget(browser, "threshold").value() == expected
    assert find_widget(browser, "threshold_auto").isChecked() == is_automatic
    assert browser.stack.views["ami"].threshold == browser.stack.views["fourier"].threshold == expected


def test_slider_and_curves_follow_automatic_threshold(browser):
    default, other = (AMI.resolve_threshold(browser.session.genome, s) for s in ({}, {"window": 900}))
    assert_shows_threshold(browser, default, is_automatic=True)
    enter_text(browser, "window", "900")
    assert_shows_threshold(browser, other, is_automatic=True)
    assert default != other and "threshold" not in browser.session.project.settings


def test_button_returns_to_automatic_after_drag(browser):
    session, slider = browser.session, find_widget(browser, "threshold_slider")
    automatic = AMI.resolve_threshold(session.genome, {})
    drag_mouse(slider, get_slider_handle(slider), get_slider_handle(slider) - QPoint(20, 0))
    dragged = session.get_value("threshold")
    assert dragged < automatic
    assert_shows_threshold(browser, dragged, is_automatic=False)
    QTest.mouseClick(find_widget(browser, "threshold_auto"), LEFT_BUTTON)
    assert_shows_threshold(browser, automatic, is_automatic=True)
    QTest.mouseClick(find_widget(browser, "threshold_auto"), LEFT_BUTTON)
    assert_shows_threshold(browser, automatic, is_automatic=False)

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QNativeGestureEvent, QPointingDevice
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from guiapp.ui.window.application import wait_until_idle
from tests.dna import generate_dna, make_genome
from tests.ui.helpers import (
    click_base,
    drag_mouse,
    enter_text,
    find_widget,
    get_point,
    make_zoom_wheel_event,
    press_key,
)

Key, Modifier = Qt.Key, Qt.KeyboardModifier


def get_visible_range(window):
    return window.session.view.locus[1:3]


def test_drag_and_arrow_keys_pan_view(browser):
    ami = browser.stack.views["ami"]
    drag_mouse(ami, get_point(ami, 15_000, 3), get_point(ami, 5000, 3))
    assert get_visible_range(browser) == pytest.approx((10_000, 30_000), abs=25)
    press_key(browser, Key.Key_Right)
    assert get_visible_range(browser) == pytest.approx((12_000, 32_000), abs=25)


def test_wheel_and_pinch_zoom_around_pointer(browser):
    ami = browser.stack.views["ami"]
    point = QPointF(get_point(ami, 5000))
    gesture_type, device = Qt.NativeGestureType.ZoomNativeGesture, QPointingDevice.primaryPointingDevice()
    pinch = QNativeGestureEvent(gesture_type, device, 2, point, point, point, 0.5, QPointF())
    for event in (make_zoom_wheel_event(point, 360), pinch):
        before = browser.session.view.span
        QApplication.sendEvent(ami, event)
        assert browser.session.view.span < before * 0.7
        assert get_point(ami, 5000).x() == pytest.approx(point.x(), abs=2)


def test_zoom_is_clamped_between_20_bases_and_whole_sequence(browser):
    for _ in range(12):
        press_key(browser, Key.Key_Plus)
    assert browser.session.view.span == 20
    for _ in range(18):
        press_key(browser, Key.Key_Minus)
    assert get_visible_range(browser) == (0, 1_042_519)


def test_locus_box_navigates_and_records_history(browser):
    press_key(browser, Key.Key_L, Modifier.ControlModifier)
    assert find_widget(browser, "locus").hasFocus()
    enter_text(browser, "locus", "0.5Mb-0.6Mb")
    assert find_widget(browser, "locus").text() == "CG0037:500,000-600,000"
    press_key(browser, Key.Key_Left, Modifier.AltModifier)
    assert get_visible_range(browser) == (0, 20_000)
    press_key(browser, Key.Key_Right, Modifier.AltModifier)
    assert get_visible_range(browser) == (499_999, 600_000)


def test_invalid_locus_is_reported_and_preserves_view(browser):
    enter_text(browser, "locus", "5Mb-6Mb")
    assert "past the end" in browser.banner.message.text()
    assert get_visible_range(browser) == (0, 20_000)


def test_name_with_colon_is_not_parsed_as_range(open_window):
    gene = "s\t.\tgene\t1001\t1500\t.\t+\t.\tDbxref=GeneID:944742\n"
    window = open_window(">s\n" + "ACGT" * 1000, gene)
    enter_text(window, "locus", "GeneID:944742")
    assert get_visible_range(window) == (1000, 1500)
    enter_text(window, "locus", "other:1-100")
    assert "no sequence named 'other'" in window.banner.message.text()


def test_ruler_drag_selects_and_overview_click_navigates(browser):
    ruler = browser.stack.ruler
    drag_mouse(ruler, get_point(ruler, 9000), get_point(ruler, 4000))
    assert browser.session.selection.locus[1:3] == pytest.approx((4000, 9000), abs=25)
    click_base(browser.stack.overview, 500_000)
    assert get_visible_range(browser) == pytest.approx((490_000, 510_000), abs=1200)


def test_click_and_keys_select_features(browser):
    click_base(next(iter(browser.stack.views.values())), 2800, 12)
    labels = [browser.session.selection.feature.label]
    for key in (Key.Key_F, Key.Key_B, Key.Key_B):
        press_key(browser, key)
        labels.append(browser.session.selection.feature.label)
    assert labels == ["gatA", "gatB", "gatA", "gatC"]


def test_readout_shows_position_and_values_under_pointer(browser):
    ami = browser.stack.views["ami"]
    QTest.mouseMove(ami, get_point(ami, 2000))
    QTest.mouseMove(ami, get_point(ami, 3000))
    readout = find_widget(browser, "readout").text()
    assert readout.startswith(("CG0037:2,9", "CG0037:3,0"))
    assert "AMI 0.00" in readout and "Fourier" in readout


def test_circular_topology_lets_view_cross_origin(open_window):
    window = open_window(make_genome(generate_dna(10_000)), locus="1-2000")
    press_key(window, Key.Key_Left)
    assert get_visible_range(window) == (0, 2000)
    QTest.mouseClick(find_widget(window, "circular"), Qt.MouseButton.LeftButton, pos=QPoint(8, 10))
    wait_until_idle(window.session)
    press_key(window, Key.Key_Left)
    assert find_widget(window, "locus").text() == "chr:9,801-1,800"
    assert window.stack.views["ami"].format_value(10_000) not in ("", "no value")


def test_topology_stays_circular_if_annotated_feature_crosses_origin(open_window):
    window = open_window(">c [topology=circular]\n" + "ACGGT" * 200, "c\tt\tCDS\t971\t1060\t.\t+\t0\tID=a\n")
    QTest.keyClick(find_widget(window, "circular"), Qt.Key.Key_Space)
    assert window.session.view.sequence.circular and "crosses the origin" in window.banner.message.text()

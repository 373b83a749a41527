import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

import guiapp
from guiapp import Locus
from guiapp.inspection.inspection import Inspection
from guiapp.inspection.views import VIEWS
from guiapp.project.project import Project
from guiapp.ui.panels.inspector_panel import InspectorPanel
from guiapp.ui.state.session import Selection, Session
from guiapp.ui.window.application import wait_until_idle
from tests.dna import make_genome
from tests.ui.helpers import drag_mouse, enter_text, find_widget, get_point, press_key, select_item

TIMEOUT_MS = 60_000  # The first run includes kernel compilation.


@pytest.fixture(scope="module")
def example():
    return guiapp.example()


@pytest.fixture
def panel(qtbot, example):
    session = Session()
    session.set_genome(example, Project())
    widget = InspectorPanel(session)
    qtbot.addWidget(widget)
    widget.resize(1000, 240)
    widget.show()
    yield widget
    session.worker.close()


def find_control(panel, name):
    return find_widget(panel, f"inspector_{name}")


def select_range(panel, start, end):
    panel.session.select(Selection(Locus(panel.session.genome.first.name, start, end)))


def wait_for_text(qtbot, panel, text):
    def has_text():
        return any(text in f"{plot.about} {plot.chart.title} {plot.chart.note}" for plot in panel.plots)

    qtbot.waitUntil(has_text, timeout=TIMEOUT_MS)


def test_panel_inspects_range_feature_class_and_view(qtbot, panel, example):
    wait_for_text(qtbot, panel, "Drag on the ruler")
    select_range(panel, 1000, 6000)
    wait_for_text(qtbot, panel, "1,001-6,000: 5,000 bp")
    gene = example.annotations[0].features.select_kind("CDS")[20]
    panel.session.select(Selection(Locus(gene.seqid, gene.start, gene.end), gene))
    wait_for_text(qtbot, panel, f"CDS {gene.label}")
    qtbot.keyClick(find_control(panel, "source"), Qt.Key.Key_End)
    wait_for_text(qtbot, panel, "All noncoding")
    select_range(panel, 0, 900)
    wait_for_text(qtbot, panel, "1-900")
    qtbot.keyClick(find_control(panel, "source"), Qt.Key.Key_Down)
    panel.session.go_to(Locus(gene.seqid, 2000, 3000))
    wait_for_text(qtbot, panel, "2,001-3,000")


def test_charts_of_every_view_match_api(qtbot, panel, example):
    select_range(panel, 0, 20_000)
    for view in VIEWS:
        expected = guiapp.inspect(example, "1-20,000").charts(view)
        wait_for_text(qtbot, panel, expected[0].title)
        shown = [plot.chart for plot in panel.plots if plot.isVisible()]
        assert [repr(chart.to_table()) for chart in shown] == [repr(chart.to_table()) for chart in expected]
        assert not panel.grab().isNull()
        qtbot.keyClick(find_control(panel, "view"), Qt.Key.Key_Down)


def test_controls_update_plot_and_are_hidden_when_unused(qtbot, panel):
    select_range(panel, 0, 5000)
    select_item(panel, "inspector_view", "entropy")
    wait_for_text(qtbot, panel, "Shannon")
    assert not find_control(panel, "order").isVisible() and not find_control(panel, "smoothing").isVisible()
    qtbot.keyClick(find_control(panel, "family"), Qt.Key.Key_Down)
    wait_for_text(qtbot, panel, "Renyi, order 2")
    enter_text(panel, "inspector_order", "0.5")
    wait_for_text(qtbot, panel, "Renyi, order 0.5")


def test_invalid_base_set_is_reported_and_can_be_corrected(qtbot, panel):
    select_range(panel, 0, 5000)
    select_item(panel, "inspector_view", "correlation")
    enter_text(panel, "inspector_first", "<b>")
    wait_for_text(qtbot, panel, "'<b>' is not a set of bases")
    enter_text(panel, "inspector_first", "ag")
    wait_for_text(qtbot, panel, "Correlation function")
    assert panel.plots[0].chart.layers[1].name == "C(AG, W)"


def test_short_and_all_n_selections_show_message(qtbot, panel):
    select_range(panel, 0, 3)
    wait_for_text(qtbot, panel, "Too few known bases")
    panel.session.set_genome(make_genome(b"N" * 500), Project())
    wait_for_text(qtbot, panel, "Drag on the ruler")
    select_range(panel, 0, 500)
    wait_for_text(qtbot, panel, "nothing to measure")


def test_stale_result_does_not_replace_cleared_selection(qtbot, panel, monkeypatch):
    entered, release, charts = threading.Event(), threading.Event(), Inspection.charts

    def block_then_compute(*arguments, **settings):
        entered.set()
        release.wait()
        return charts(*arguments, **settings)

    monkeypatch.setattr(Inspection, "charts", block_then_compute)
    try:
        select_range(panel, 0, 5000)
        qtbot.waitUntil(entered.is_set, timeout=TIMEOUT_MS)
        wait_for_text(qtbot, panel, "Measuring")
        panel.session.select(None)
        wait_for_text(qtbot, panel, "Drag on the ruler")
    finally:
        release.set()
    qtbot.waitUntil(lambda: not panel.session.worker.busy, timeout=TIMEOUT_MS)
    assert "Drag on the ruler" in panel.plots[0].chart.note


def test_simulate_reports_too_short_selection(qtbot, panel):
    select_range(panel, 0, 3)
    wait_for_text(qtbot, panel, "Too few")
    with qtbot.waitSignal(panel.session.problem, timeout=TIMEOUT_MS) as problem:
        qtbot.mouseClick(find_control(panel, "simulate"), Qt.MouseButton.LeftButton)
    assert "Too few" in problem.args[0]


def test_ruler_selection_is_inspected_and_simulated_in_new_window(qtbot, browser):
    ruler = browser.stack.ruler
    drag_mouse(ruler, get_point(ruler, 2000), get_point(ruler, 18_000))
    press_key(browser, Qt.Key.Key_I, Qt.KeyboardModifier.ControlModifier)
    panel, length = browser.findChild(InspectorPanel), browser.session.selection.locus.length
    assert panel.isVisible() and f"{length:,} bp" in panel.plots[0].about
    before = set(QApplication.topLevelWidgets())
    qtbot.mouseClick(find_control(panel, "simulate"), Qt.MouseButton.LeftButton)
    wait_until_idle(browser.session)
    new_widgets = set(QApplication.topLevelWidgets()) - before
    (window,) = (widget for widget in new_widgets if isinstance(widget, type(browser)))
    wait_until_idle(window.session)
    simulated = window.session.genome
    window.close()
    assert simulated.length == length and len(simulated.annotations[0].features) > 5
    assert browser.session.genome.length > 1_000_000

"""The Tune and Annotate workspaces."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

import guiapp
from guiapp.project.project import Track
from guiapp.project.storage.preferences import save_preferences
from guiapp.runtime.errors import InputError
from guiapp.ui.window.application import wait_until_idle
from tests.phage import write_phage
from tests.ui.annotation_helpers import click_button, show_tab
from tests.ui.gene_helpers import click_gene, get_gene_panel, list_genes
from tests.ui.helpers import LEFT_BUTTON, find_widget, press_key

CURVE_IDS = ["ami", "iq", "fourier"]


@pytest.fixture
def phage(tmp_path):
    return write_phage(tmp_path)


def switch_workspace(window):
    press_key(window, Qt.Key.Key_F6)


def list_shown_curves(window):
    return [track_id for track_id in CURVE_IDS if window.stack.views[track_id].isVisible()]


def get_sizes(window):
    return window.bottom_tabs.size().toTuple(), window.side_dock.isVisible() and window.side_dock.width()


def test_key_and_buttons_switch_without_changing_the_project(open_window, phage):
    window = open_window(phage, locus="1-6000")
    project, locus, frames_height = (
        window.session.project,
        window.session.view.locus,
        window.stack.views["frames"].height(),
    )
    assert find_widget(window, "tune_workspace").isChecked() and list_shown_curves(window) == CURVE_IDS
    assert window.parameters.isVisible() and not window.stack.overlay.isVisible()
    switch_workspace(window)
    assert find_widget(window, "annotate_workspace").isChecked() and list_shown_curves(window) == []
    assert window.stack.overlay.isVisible() and not window.parameters.isVisible()
    assert window.stack.views["frames"].height() > frames_height
    click_button(window, "tune_workspace")
    assert list_shown_curves(window) == CURVE_IDS and window.stack.views["ami"].data is not None
    assert (window.session.project, window.session.view.locus) == (project, locus)


def test_annotate_shows_table_and_gene_side_by_side_in_a_small_window(open_window, phage):
    window = open_window(phage, locus="1-6000")
    window.resize(1280, 720)
    switch_workspace(window)
    click_gene(window, list_genes(window)[1])
    table, gene_panel = find_widget(window, "feature_table"), get_gene_panel(window)
    assert table.isVisible() and gene_panel.isVisible() and gene_panel.context is not None
    assert table.mapTo(window, table.rect().topRight()).x() < gene_panel.mapTo(window, QPoint()).x()
    assert table.viewport().height() // table.rowHeight(0) >= 9
    assert window.size().toTuple() == (1280, 720) and not window.stack.scroll_area.verticalScrollBar().isVisible()


def test_annotate_shows_all_default_tracks_of_an_annotated_genome_in_a_small_window(browser):
    browser.resize(1280, 720)
    switch_workspace(browser)
    assert browser.size().toTuple() == (1280, 720) and not browser.stack.scroll_area.verticalScrollBar().isVisible()


def test_overlay_shows_each_measure_as_its_p_value(open_window, phage):
    window = open_window(phage, locus="1-3000")
    switch_workspace(window)
    overlay = window.stack.overlay
    assert list(overlay.data) == CURVE_IDS
    for track_id, line in overlay.data.items():
        *_, summary = window.stack.views[track_id].source.query(*overlay.get_fetch_window())
        np.testing.assert_allclose(10**-line.significance, summary.null.p_values(summary.points.mean[0]))


def test_overlay_follows_sliders_and_hidden_tracks(open_window, phage):
    window = open_window(phage, locus="1-6000", workspace="annotate")
    session, overlay = window.session, window.stack.overlay
    before = overlay.data["ami"].significance
    session.set_values({"window": 90})
    wait_until_idle(session)
    assert np.nanmax(overlay.data["ami"].significance) < np.nanmax(before)
    for hidden_count, track_id in enumerate(CURVE_IDS, 1):
        session.change(session.project.with_track(track_id, visible=False), "hide track")
        wait_until_idle(session)
        assert len(overlay.get_legend_entries()) == len(CURVE_IDS) - hidden_count
    assert not overlay.isVisible()


def test_double_click_on_the_key_opens_tune(open_window, phage):
    window = open_window(phage, workspace="annotate")
    QTest.mouseDClick(window.stack.overlay, LEFT_BUTTON, pos=QPoint(30, 10))
    assert window.session.workspace == "tune"


@pytest.mark.parametrize("workspace", ["tune", "annotate"])
def test_every_panel_opens_in_the_current_workspace(open_window, phage, workspace):
    window = open_window(phage, locus="1-3000", workspace=workspace)
    for panel in window.panels:
        show_tab(window, panel.title)
        assert panel.isVisible() and panel.height() > 100 and window.session.workspace == workspace


def test_tab_groups_fold_together(open_window, phage):
    window = open_window(phage, locus="1-3000", workspace="annotate")
    for is_visible in (False, True):
        QTest.mouseClick(window.docks.detail_tabs.fold_button, LEFT_BUTTON)
        wait_until_idle(window.session)
        assert find_widget(window, "feature_table").isVisible() == get_gene_panel(window).isVisible() == is_visible
    assert window.bottom_tabs.height() > 0.4 * window.height()


def test_each_workspace_keeps_its_layout_and_the_last_one_reopens(open_window, phage):
    window = open_window(phage, locus="1-3000")
    show_tab(window, "Gene")
    window.resizeDocks([window.side_dock], [420], Qt.Orientation.Horizontal)
    wait_until_idle(window.session)
    tune_sizes = get_sizes(window)
    switch_workspace(window)
    for title in ("Bookmarks", "Inspector"):
        show_tab(window, title)
    window.resizeDocks([window.docks.bottom], [333], Qt.Orientation.Vertical)
    wait_until_idle(window.session)
    annotate_sizes = get_sizes(window)
    switch_workspace(window)
    assert get_sizes(window) == tune_sizes and window.bottom_tabs.currentWidget().title == "Gene"
    switch_workspace(window)
    assert get_sizes(window) == annotate_sizes
    window.close()

    window = open_window(phage, locus="1-3000")
    assert window.session.workspace == "annotate"
    assert [panel.title for panel in window.panels if panel.isVisible()] == ["Inspector", "Bookmarks"]
    switch_workspace(window)
    assert get_sizes(window) == tune_sizes and window.bottom_tabs.currentWidget().title == "Gene"


def test_damaged_preferences_give_the_default_layout(open_window, phage):
    save_preferences(workspace="other", layouts={"tune": {"titles": [], "side_width": 10**12}})
    window = open_window(phage, locus="1-3000")
    assert window.session.workspace == "tune" and window.parameters.isVisible()


def test_unknown_workspace_is_refused(qapp):
    with pytest.raises(InputError, match="expected tune or annotate"):
        guiapp.view(workspace="edit")


def test_overlay_keeps_other_curves_if_one_rejects_its_parameters(open_window, phage):
    window = open_window(phage, workspace="annotate")
    project = window.session.project.with_new_track(Track("corrected", "analysis", "iq-corrected"), 0)
    window.session.change(project.with_settings({"q": -2.0}), "add track")
    wait_until_idle(window.session)
    lines = window.stack.overlay.data
    assert lines and all(len(lines[track_id].x) for track_id in CURVE_IDS)
    assert "needs q above 0" in lines["corrected"].error

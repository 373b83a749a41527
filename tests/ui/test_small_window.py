"""The panels in a window that is 1280 pixels wide and at most 720 high."""

from dataclasses import replace

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication

from guiapp.genome.locus import get_feature_locus
from guiapp.project.storage.presets import load_preset
from guiapp.runtime.files import example_path
from guiapp.ui.state.session import Selection
from guiapp.ui.window.application import wait_until_idle
from tests.isoform_dna import mock_finder, write_inputs
from tests.ui.annotation_helpers import drop_files, show_tab, write_small_genome
from tests.ui.gene_helpers import get_gene_panel, list_genes
from tests.ui.helpers import click_base, find_widget, press_key, trigger_action


@pytest.fixture
def window(open_window, tmp_path, monkeypatch):
    mock_finder(monkeypatch)
    fasta, evidence = write_inputs(tmp_path)
    window = open_window(fasta, locus="1-6000", organism="eukaryote", workspace="annotate")
    window.resize(1280, 680)
    drop_files(window, evidence[0])
    wait_until_idle(window.session)
    return window


def show_sliders(window):
    window.side_dock.show()
    QApplication.processEvents()
    wait_until_idle(window.session)


def test_gene_panel_keeps_its_heading_and_its_width_beside_the_sliders(window):
    cds = list_genes(window)[0]
    window.session.select(Selection(get_feature_locus(cds), cds, "genes"))
    wait_until_idle(window.session)
    width = get_gene_panel(window).width()
    show_sliders(window)
    assert find_widget(window, "gene_border").isVisible()
    assert get_gene_panel(window).width() == width and find_widget(window, "gene_heading").width() > 250


def test_sliders_scroll_to_those_that_the_evidence_enabled(window):
    show_sliders(window)
    assert not find_widget(window, "evidence_weight").visibleRegion().isEmpty()


def test_columns_fit_their_cells_unless_the_user_resized_them(window):
    table = find_widget(window, "feature_table")
    columns = list(table.rows.columns)
    assert table.columnWidth(columns.index("Kind")) > table.fontMetrics().horizontalAdvance("five_prime_UTR")
    assert table.columnViewportPosition(columns.index("Locus")) < table.viewport().width() - 60
    table.setColumnWidth(0, 200)
    window.session.set_values({"isoform_support": 1})
    wait_until_idle(window.session)
    assert table.columnWidth(0) == 200


def test_reset_parameters_keeps_the_files_and_the_organism(window):
    session = window.session
    session.set_values({"evidence_weight": 2})
    trigger_action(window, "Reset Parameters")
    assert session.get_value("evidence_weight") == 1 and session.get_value("evidence").endswith("introns.gff")
    assert window.statusBar().currentMessage() == "Reset the parameters. Kept: Organism, Evidence."


def test_clicked_gene_has_the_tag_that_the_table_lists_and_has_handles(window):
    view = window.stack.views["genes"]
    y = view.picture.top[0] + view.picture.height / 2
    click_base(view, 1600, y)
    assert window.session.selection.feature.get("locus_tag") == "FS_00001"
    assert find_widget(window, "feature_table").row >= 0
    assert view.boundary_editor.find_handle(QPointF(view.canvas.to_x(1800), y))


def test_presets_keep_the_files_and_the_organism_and_do_not_store_them(window):
    session, button = window.session, find_widget(window, "presets")
    session.set_values({"evidence_weight": 2})
    button._save_preset("mine")
    assert load_preset("mine").keys().isdisjoint({"evidence", "organism"})
    button.menu().aboutToShow.emit()
    for name, expected_weight in (("Defaults", 1), ("mine", 2)):
        next(action for action in button.menu().actions() if action.text() == name).trigger()
        assert session.get_value("evidence_weight") == expected_weight
        assert session.get_value("evidence").endswith("introns.gff") and session.get_value("organism") == "eukaryote"


def is_fully_visible(widget):
    return widget.visibleRegion().boundingRect() == widget.rect()


def test_tuning_tab_scrolls_the_curves_into_view_and_back(browser):
    browser.resize(1280, 720)
    show_tab(browser, "Features")
    curves = [browser.stack.views[name] for name in ("ami", "iq", "fourier")]
    scroll_bar = browser.stack.scroll_area.verticalScrollBar()
    show_tab(browser, "Tuning")
    assert all(map(is_fully_visible, curves))
    show_tab(browser, "Features")
    assert scroll_bar.value() == 0


def test_review_count_and_disagreement_row_are_visible(open_window):
    window = open_window(example_path(), locus="500000-510000", workspace="annotate")
    window.resize(1280, 720)
    window.stack.setFocus()
    press_key(window, Qt.Key.Key_D)
    table = find_widget(window, "disagreement_table")
    assert table.row > 10 and table.viewport().rect().contains(table.visualRect(table.currentIndex()).center())
    show_tab(window, "Review")
    label = find_widget(window, "review_count")
    assert label.text().endswith("reviewed") and label.width() >= label.sizeHint().width()


def test_message_of_an_empty_table_replaces_its_rows(open_window, tmp_path):
    window = open_window(write_small_genome(tmp_path)[0])
    window.session.change(replace(window.session.project, tracks=()), "remove tracks")
    show_tab(window, "Disagreements")
    assert find_widget(window, "disagreement_table").placeholder.startswith("Open an annotation")

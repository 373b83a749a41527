from collections import Counter

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialogButtonBox

from guiapp.genome.locus import Locus
from guiapp.ui.editing.clipboard import PasteDialog
from guiapp.ui.window.application import wait_until_idle
from tests.ui.annotation_helpers import (
    CONTROL,
    EXONS,
    PROTEIN,
    SHIFT,
    click_button,
    click_cell,
    click_header,
    drop_files,
    edit_cell,
    read_column,
    set_qualifier,
    show_tab,
    write_small_genome,
)
from tests.ui.helpers import (
    LEFT_BUTTON,
    click_base,
    enter_text,
    find_widget,
    mock_file_dialogs,
    press_key,
    trigger_action,
)

Key = Qt.Key


@pytest.fixture
def window(open_window, tmp_path):
    """The main window, showing the small annotated genome."""
    return open_window(*write_small_genome(tmp_path))


def list_source_names(window):
    tracks = window.session.project.tracks
    return [track.source_name for track in tracks if track.kind in ("annotation", "signal")]


def test_search_select_and_copy_unspliced_and_spliced_genes(browser, tmp_path):
    session, clipboard = browser.session, QApplication.clipboard()
    enter_text(browser, "locus", "dnaK")
    gene = session.selection.feature
    assert (gene.kind, gene.get("gene")) == ("CDS", "dnaK")
    assert session.view.start <= gene.start and gene.end <= session.view.end
    press_key(browser, Key.Key_C, CONTROL | SHIFT)
    assert clipboard.text() == gene.get("translation")
    show_tab(browser, "Features")
    assert read_column(browser, "feature_table", "Name")[find_widget(browser, "feature_table").row] == "dnaK"
    assert gene.get("product") in read_column(browser, "qualifiers", "Value")

    drop_files(browser, *write_small_genome(tmp_path))
    enter_text(browser, "locus", "chr1:800-1700")
    click_base(browser.stack.views["annotation:small"], 1200, 12)
    assert len(session.selection.feature.pieces) == 2
    browser.stack.setFocus()
    press_key(browser, Key.Key_C, CONTROL)
    assert clipboard.text() == b"".join(EXONS).decode()
    trigger_action(browser, "Copy Protein")
    assert clipboard.text() == PROTEIN


def test_feature_table_filters_sorts_and_navigates(window):
    show_tab(window, "Features")
    click_header(window, "feature_table", "Product")
    products = read_column(window, "feature_table", "Product")
    assert products[:4] == ["Alanine <b>tRNA</b>", "ring finger", "zinc finger", ""]
    enter_text(window, "feature_filter", "FINGER")
    click_header(window, "feature_table", "Length")
    assert read_column(window, "feature_table", "Length") == ["27", "300"]
    click_cell(window, "feature_table", 1)
    assert window.session.view.sequence.name == "chr2"
    assert window.session.selection.feature.label == "other"
    find_widget(window, "features_in_view").setChecked(True)
    enter_text(window, "locus", "chr1")
    assert read_column(window, "feature_table", "Name") == ["split1"]


def test_qualifier_can_be_edited_added_removed_and_undone(window):
    session = window.session
    enter_text(window, "locus", "zinc finger")
    set_qualifier(window, "product", "a;b=c")
    assert session.selection.feature.get("product") == "a;b=c"
    assert "a;b=c" in read_column(window, "feature_table", "Product")
    assert window.isWindowModified()
    window.stack.setFocus()
    press_key(window, Key.Key_Z, CONTROL)
    assert "zinc finger" in read_column(window, "qualifiers", "Value")
    assert not window.isWindowModified()

    click_button(window, "add_qualifier")
    QTest.keyClicks(QApplication.focusWidget(), "/EC number")
    press_key(window, Key.Key_Return)
    QTest.keyClicks(QApplication.focusWidget(), "1.1.1.1")
    press_key(window, Key.Key_Return)
    assert session.selection.feature.get("EC_number") == "1.1.1.1"
    click_cell(window, "qualifiers", read_column(window, "qualifiers", "Qualifier").index("EC_number"))
    click_button(window, "remove_qualifier")
    assert session.project.edits == ()


def test_renamed_prediction_is_searchable_after_parameter_change(browser):
    session = browser.session
    show_tab(browser, "Features")
    track_combo_box = find_widget(browser, "feature_lane")
    track_combo_box.setCurrentIndex(track_combo_box.findData("genes"))
    wait_until_idle(session)
    click_cell(browser, "feature_table", 3)
    set_qualifier(browser, "gene", "myGene")
    renamed_gene = session.selection.feature
    enter_text(browser, "confidence", "0.99")
    enter_text(browser, "locus", "500000-501000")
    enter_text(browser, "locus", "mygene")
    assert (session.selection.track_id, session.selection.feature) == ("genes", renamed_gene)


def test_search_steps_through_hits(window):
    press_key(window, Key.Key_F, CONTROL)
    QTest.keyClicks(QApplication.focusWidget(), "finger")
    labels = []
    for key, modifiers in ((Key.Key_Return, ()), (Key.Key_F3, ()), (Key.Key_F3, ()), (Key.Key_F3, (SHIFT,))):
        press_key(window, key, *modifiers)
        labels.append(window.session.selection.feature.label)
    assert labels == ["split1", "other", "split1", "other"]
    enter_text(window, "search", "CACCTTTAGCCAY")
    assert window.session.selection.locus == Locus("chr1", 1000, 1013, -1)
    enter_text(window, "locus", "no such thing")
    assert "Nothing matches" in window.banner.message.text()


def test_sequence_table_filters_and_tracks_current_sequence(window):
    show_tab(window, "Sequences")
    enter_text(window, "locus", "chr2")
    assert find_widget(window, "sequence_table").row == 1
    click_cell(window, "sequence_table", 0)
    assert window.session.view.locus == Locus("chr1", 0, 6000)
    enter_text(window, "sequence_filter", "plasm")
    assert read_column(window, "sequence_table", "Name") == ["chr2"]


def test_bookmark_can_be_added_renamed_visited_and_removed(window):
    enter_text(window, "locus", "chr2:101-600")
    press_key(window, Key.Key_D, CONTROL)
    show_tab(window, "Bookmarks")
    edit_cell(window, "bookmark_table", 0, 0, "here")
    enter_text(window, "locus", "chr1")
    click_cell(window, "bookmark_table", 0, 1)
    assert window.session.view.locus == Locus("chr2", 100, 600)
    assert [bookmark.name for bookmark in window.session.project.bookmarks] == ["here"]
    click_button(window, "remove_bookmark")
    assert read_column(window, "bookmark_table", "Name") == []


def test_adding_files_preserves_view_edits_undo_stack_and_cache(window, tmp_path, monkeypatch):
    session = window.session
    enter_text(window, "locus", "zinc finger")
    set_qualifier(window, "note", "mine")
    view, cache = session.view.locus, session.genome.cache
    (tmp_path / "calls.bed").write_text("Chr1\t10\t400\tcall\n")
    (tmp_path / "depth.bedgraph").write_text("chr1\t0\t3000\t2.5\n")
    drop_files(window, tmp_path / "calls.bed")
    mock_file_dialogs(monkeypatch, tmp_path / "depth.bedgraph")
    trigger_action(window, "Open")
    wait_until_idle(session)
    assert (session.view.locus, session.genome.cache, len(session.project.edits)) == (view, cache, 1)
    session.undo_stack.undo()
    assert (list_source_names(window), session.project.edits) == (["small", "calls", "depth"], ())
    show_tab(window, "Load report")
    assert "Chr1 \u2192 chr1" in find_widget(window, "load_report").toPlainText()
    find_widget(window, "added_file").setCurrentText("calls.bed")
    click_button(window, "close_file")
    assert list_source_names(window) == ["small", "depth"]


def test_unmatched_seqid_is_reported_and_can_be_mapped(window, tmp_path):
    (tmp_path / "calls.bed").write_text("contig_b\t10\t400\tcall\n")
    drop_files(window, tmp_path / "calls.bed")
    assert "No sequence matches contig_b" in window.banner.message.text()
    assert list_source_names(window) == ["small"]
    enter_text(window, "map_to", "chr2")
    assert list_source_names(window) == ["small", "calls"]
    assert window.session.genome.annotations[1].features[0].seqid == "chr2"


def test_invalid_file_preserves_genome_and_inputs(window, tmp_path):
    before = window.session.genome, window.session.inputs
    for name, text in (("bad.pdf", "%PDF-1.4"), ("bad.framescope", "{")):
        (tmp_path / name).write_text(text)
        drop_files(window, tmp_path / name)
        assert name in window.banner.message.text()
        assert (window.session.genome, window.session.inputs) == before


def test_pasted_sequence_opens(open_window):
    window = open_window()
    QApplication.clipboard().setText("1 acgtacgtac gtacgtacgt\n21 acgt")
    press_key(window, Key.Key_V, CONTROL)
    buttons = window.findChild(PasteDialog).findChild(QDialogButtonBox)
    QTest.mouseClick(buttons.button(QDialogButtonBox.StandardButton.Open), LEFT_BUTTON)
    wait_until_idle(window.session)
    assert window.session.genome.first.get_bases().upper() == b"ACGT" * 6
    assert window.isWindowModified()


def test_keyboard_shortcuts_are_unique(window):
    keys = Counter(
        key.toString() for action in (*window.actions(), *window.stack.actions()) for key in action.shortcuts()
    )
    assert [key for key, count in keys.items() if count > 1] == []


def test_pending_edit_applies_to_original_feature_when_selection_changes(window):
    enter_text(window, "locus", "trnA")
    other_selection = window.session.selection
    enter_text(window, "locus", "zinc finger")
    press_key(window, Key.Key_Return, CONTROL)
    for character in "racD":  # Each character is also a keyboard shortcut.
        QTest.keyClick(window.windowHandle(), character)
    window.session.select(other_selection)
    wait_until_idle(window.session)
    assert [(edit.new.kind, edit.new.label) for edit in window.session.project.edits] == [
        (kind, "racD") for kind in ("gene", "mRNA", "CDS")
    ]


def test_reopening_file_reloads_it_and_preserves_edits(window):
    enter_text(window, "locus", "trnA")
    set_qualifier(window, "note", "mine")
    path = window.session.inputs.paths[1]
    path.write_text(path.read_text().replace("ring finger", "new name"))
    drop_files(window, path)
    assert list_source_names(window) == ["small"] and len(window.session.project.edits) == 1
    assert "new name" in read_column(window, "feature_table", "Product")


def test_locus_box_zooms_to_gene_that_is_already_visible(window):
    enter_text(window, "locus", "chr1")
    enter_text(window, "locus", "split1")
    assert window.session.view.span == 3 * window.session.selection.locus.length

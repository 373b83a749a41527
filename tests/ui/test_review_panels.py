import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from guiapp.editing import gene_operations
from guiapp.genome.feature import get_stop_key
from guiapp.project import editor, review_queue
from guiapp.ui.editing.edit_queue import EditQueue
from guiapp.ui.panels.review_table import MARK
from guiapp.ui.window.application import wait_until_idle
from tests.project.reviewed_phage import GENE_COUNT, list_gene_ranges, write_annotated_phage
from tests.ui.annotation_helpers import CONTROL, SHIFT, click_button, click_cell, click_header, read_column, show_tab
from tests.ui.helpers import click_base, enter_text, find_widget, press_key, select_item

Key = Qt.Key


@pytest.fixture
def window(open_window, tmp_path):
    window = open_window(*write_annotated_phage(tmp_path))
    window.stack.setFocus()
    return window


def read_queue(window, title="Name"):
    return read_column(window, "review_table", title)


def get_selected_name(window):
    return window.session.selection.feature.label


def get_cursor_row(window):
    return find_widget(window, "review_table").row


def delete_selected_gene(window):
    def delete_gene(snapshot, selection):
        return editor.edit_gene(snapshot, selection.track_id, selection.feature, gene_operations.delete_feature)

    EditQueue.from_session(window.session).submit("delete", delete_gene)
    wait_until_idle(window.session)


def test_keys_step_over_reviewed_genes_and_marks_are_undone(window):
    for key in (Key.Key_J, Key.Key_J, Key.Key_M):  # Pressed before the queue exists.
        QTest.keyClick(window.stack, key)
    wait_until_idle(window.session)
    names = read_queue(window)
    assert set(names[:2]) == {"P_02", "P_07"} and get_selected_name(window) == names[2]
    assert read_queue(window, MARK)[:3] == ["", MARK, ""]
    press_key(window, Key.Key_K)
    assert get_selected_name(window) == names[0]
    press_key(window, Key.Key_K)
    assert get_selected_name(window) == names[-1]
    press_key(window, Key.Key_Z, CONTROL)
    assert not window.session.project.reviewed and MARK not in read_queue(window, MARK)


def test_best_start_keeps_the_row_and_is_listed_and_reverted(window):
    show_tab(window, "Review")
    names, start = read_queue(window), list_gene_ranges()[2][0]
    click_cell(window, "review_table", row := names.index("P_02"), 1)
    assert read_queue(window, "Best start")[row].startswith(f"{start + 1:,} (+45)")
    press_key(window, Key.Key_M, SHIFT)
    assert window.session.selection.feature.start == start and not window.session.project.reviewed
    assert window.statusBar().currentMessage().startswith("Take best start: CDS P_02")
    assert read_queue(window) == names and get_cursor_row(window) == row
    assert read_queue(window, "Best start")[row] == "" and not find_widget(window, "review_best_start").isEnabled()

    show_tab(window, "Edits")
    assert read_column(window, "edit_table", "Edit") == [f"start moved from {start + 46:,} to {start + 1:,}"]
    window.session.select(None)
    click_cell(window, "edit_table", 0)
    assert window.session.selection.feature.start == start
    press_key(window, Key.Key_U)
    assert window.session.project.edits == () and window.session.selection.feature.start == start + 45
    press_key(window, Key.Key_Z, CONTROL)
    assert read_column(window, "edit_table", "Name") == ["P_02"]


def test_next_gene_follows_a_deleted_one_which_is_restored_from_edits(window):
    show_tab(window, "Review")
    names = read_queue(window)
    click_cell(window, "review_table", 4, 1)
    delete_selected_gene(window)
    press_key(window, Key.Key_J)
    assert get_selected_name(window) == names[5] and len(read_queue(window)) == GENE_COUNT - 1
    show_tab(window, "Edits")
    assert read_column(window, "edit_table", "Edit") == ["deleted"]
    click_cell(window, "edit_table", 0)
    click_button(window, "edit_revert")
    assert get_selected_name(window) == names[4]


def test_hiding_sorting_and_filtering(window):
    press_key(window, Key.Key_J)
    names = read_queue(window)
    QTest.keyClick(find_widget(window, "review_hide_reviewed"), Key.Key_Space)
    click_button(window, "review_mark")
    assert read_queue(window) == names[1:] and get_cursor_row(window) == 0
    click_header(window, "review_table", "Name")
    assert read_queue(window) == sorted(names[1:]) and read_queue(window)[get_cursor_row(window)] == names[1]
    click_header(window, "review_table", MARK)
    assert read_queue(window) == names[1:]
    enter_text(window, "review_filter", "jkm")
    assert read_queue(window) == [] and len(window.session.project.reviewed) == 1
    enter_text(window, "review_filter", "PROTEIN 12")
    assert read_queue(window) == ["P_12"]


def test_gene_clicked_in_the_chosen_track_is_marked(window):
    show_tab(window, "Review")
    select_item(window, "review_track", "genes")
    start, end, _ = list_gene_ranges()[5]
    click_base(window.stack.views["genes"], (start + end) / 2, 12)
    gene = window.session.selection.feature
    press_key(window, Key.Key_M)
    assert window.session.project.reviewed == {get_stop_key(gene)} and window.session.selection.track_id == "genes"


def test_queue_without_gene_track_hides_model_columns(window):
    window.session.change(window.session.project.without_track("genes"), "remove track")
    press_key(window, Key.Key_J)
    table = find_widget(window, "review_table")
    titles = [title for column, title in enumerate(table.rows.columns) if not table.isColumnHidden(column)]
    assert titles == [MARK, "Name", "Faults", "Gap", "Position", "Length", "Product"]
    assert len(read_queue(window)) == GENE_COUNT


def test_keys_and_edits_work_while_the_queue_fills(window, monkeypatch):
    monkeypatch.setattr(review_queue, "_BATCH_ROWS", 4)
    monkeypatch.setattr(review_queue, "_MAX_SINGLE_BATCH_BASES", 0)
    QTest.keyClick(window.stack, Key.Key_J)
    press_key(window, Key.Key_M, SHIFT)
    row = get_cursor_row(window)
    assert len(read_queue(window)) == GENE_COUNT and read_queue(window)[row] == "P_02"
    assert read_queue(window, "Position")[row] == f"{list_gene_ranges()[2][0] + 1:,} +"


def test_bottom_tabs_fit_in_a_small_window(window):
    window.resize(1280, 720)
    show_tab(window, "Review")
    assert window.width() == 1280
    assert window.bottom_tabs.tabBar().sizeHint().width() <= window.bottom_tabs.width() - 30

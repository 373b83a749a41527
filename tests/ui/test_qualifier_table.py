import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from guiapp.ui.window.application import wait_until_idle
from tests.ui.annotation_helpers import (
    click_button,
    click_cell,
    click_header,
    read_column,
    set_qualifier,
    show_tab,
    write_small_genome,
)
from tests.ui.helpers import enter_text, find_widget

Key = Qt.Key


@pytest.fixture
def window(open_window, tmp_path):
    window = open_window(*write_small_genome(tmp_path))
    enter_text(window, "locus", "zinc finger")
    show_tab(window, "Features")
    return window


def type_keys(window, *entries):
    """Send each text or key to the completion popup if it is open, as the window system does."""
    for entry in entries:
        for key in entry if isinstance(entry, str) else [entry]:
            QTest.keyClick(QApplication.activePopupWidget() or window.focusWidget(), key)
        wait_until_idle(window.session)
        if not QApplication.activePopupWidget():
            window.activateWindow()
            wait_until_idle(window.session)


def add_qualifier(window, *entries):
    click_button(window, "add_qualifier")
    type_keys(window, *entries, Key.Key_Return)


def test_names_and_values_are_completed(window):
    add_qualifier(window, "pseudog", Key.Key_Down, Key.Key_Return, "unit", Key.Key_Down)
    assert window.session.selection.feature.get("pseudogene") == "unitary"


def test_malformed_value_is_refused_and_can_be_corrected(window):
    add_qualifier(window, "ec number", Key.Key_Return, "1.1.1")
    assert "EC_number must be four numbers" in find_widget(window, "qualifier_refusal").text()
    assert window.session.project.edits == ()
    type_keys(window, ".1", Key.Key_Return)
    assert window.session.selection.feature.get("EC_number") == "1.1.1.1"
    assert not find_widget(window, "qualifier_refusal").isVisible()


def test_flag_needs_no_value_and_unlisted_name_is_marked(window):
    add_qualifier(window, "pseudo")
    add_qualifier(window, "colour", Key.Key_Return, "red")
    table, names = find_widget(window, "qualifiers"), read_column(window, "qualifiers", "Qualifier")
    assert [name for row, name in enumerate(names) if table.item(row, 0).font().italic()] == ["colour"]
    assert [window.session.selection.feature.get(name) for name in ("pseudo", "colour")] == ["true", "red"]
    click_cell(window, "qualifiers", names.index("pseudo"))
    click_button(window, "remove_qualifier")
    assert not window.session.selection.feature.get("pseudo")


def test_locus_tag_is_listed_and_cannot_be_reused(window):
    add_qualifier(window, "locus_tag", Key.Key_Return, "T_1")
    click_header(window, "feature_table", "Locus tag")
    assert read_column(window, "feature_table", "Locus tag")[:3] == ["T_1"] * 3
    edits = window.session.project.edits
    enter_text(window, "locus", "ring finger")
    add_qualifier(window, "locus_tag", Key.Key_Return, "t_1")
    assert "already has the locus tag T_1" in find_widget(window, "qualifier_refusal").text()
    assert window.session.project.edits == edits


def test_save_includes_value_that_is_being_typed(window, tmp_path):
    set_qualifier(window, "note", "first")
    type_keys(window, "unfinished")
    window.autosave.save_to(tmp_path / "saved.framescope")
    assert not window.isWindowModified() and "unfinished" in (tmp_path / "saved.framescope").read_text()


def test_enter_commits_before_a_queued_result_can_close_the_editor(window, qtlog):
    click_cell(window, "qualifiers", read_column(window, "qualifiers", "Qualifier").index("note"), 1)
    QTest.keyClick(table := find_widget(window, "qualifiers"), Key.Key_F2)
    QTest.keyClicks(line_edit := window.focusWidget(), "typed")
    QTimer.singleShot(0, table, lambda: table.setCurrentCell(-1, -1))  # As the refresh after a job does.
    QTest.keyClick(line_edit, Key.Key_Return)
    wait_until_idle(window.session)
    assert window.session.selection.feature.get("note") == "typed"
    assert not [record.message for record in qtlog.records if "editor" in record.message]


def test_editor_that_loses_focus_after_enter_in_its_popup_is_closed_once(window, qtlog):
    click_button(window, "add_qualifier")
    type_keys(window, "pseudo")
    QTest.keyClick(QApplication.activePopupWidget(), Key.Key_Return)
    window.stack.setFocus()  # As a job that reverses the sequence does.
    wait_until_idle(window.session)
    assert window.session.selection.feature.get("pseudo") == "true"
    assert not [record.message for record in qtlog.records if "editor" in record.message]

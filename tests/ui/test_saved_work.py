"""Situations in which the window could lose edits."""

import errno
import json
import os

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog

from guiapp.project.loading import open_sources
from guiapp.project.storage.recovery import get_recovery_directory, list_unsaved_work
from guiapp.ui.window.application import wait_until_idle
from tests.phage import generate_phage_dna, write_phage
from tests.ui.annotation_helpers import (
    CONTROL,
    click_button,
    click_cell,
    drop_files,
    read_column,
    set_qualifier,
    show_tab,
)
from tests.ui.gene_helpers import click_gene, list_genes
from tests.ui.helpers import LEFT_BUTTON, enter_text, find_widget, mock_file_dialogs, press_key, trigger_action


@pytest.fixture
def project_path(open_window, tmp_path, monkeypatch):
    window, path = open_window(write_phage(tmp_path)), tmp_path / "phage.framescope"
    mock_file_dialogs(monkeypatch, path)
    trigger_action(window, "Save Project")
    window.close()
    return path


def set_product(window, gene_index, text):
    window.activateWindow()
    click_gene(window, list_genes(window)[gene_index])
    set_qualifier(window, "product", text)


def get_products(project):
    return sorted(edit.new.get("product") for edit in project.edits)


def read_products(path):
    return get_products(open_sources([path]).document.project)


def type_keys(window, text):
    """Send `text` to the native window, so that keyboard shortcuts receive each key first."""
    for character in text:
        QTest.keyClick(window.windowHandle(), character)
    wait_until_idle(window.session)


@pytest.fixture
def conflicted_window(open_window, project_path):
    """A window that edited gene 1 and failed to save, because another window saved an edit of gene 0."""
    first_window, window = open_window(project_path), open_window(project_path)
    set_product(first_window, 0, "from A")
    trigger_action(first_window, "Save Project")
    first_window.close()
    set_product(window, 1, "from B")
    trigger_action(window, "Save Project")
    assert "changed by another window" in window.recovery_bar.message.text()
    assert read_products(project_path) == ["from A"]
    assert window.isWindowModified()
    return window


def test_merge_keeps_edits_of_both_windows(conflicted_window, project_path):
    click_button(conflicted_window, "merge")
    assert read_products(project_path) == get_products(conflicted_window.session.project) == ["from A", "from B"]
    assert not conflicted_window.isWindowModified()
    set_product(conflicted_window, 2, "later")
    trigger_action(conflicted_window, "Save Project")
    assert read_products(project_path) == ["from A", "from B", "later"]


def test_saving_copy_does_not_overwrite_changed_file(conflicted_window, project_path, monkeypatch):
    mock_file_dialogs(monkeypatch, project_path)
    click_button(conflicted_window, "save_a_copy")
    mock_file_dialogs(monkeypatch, project_path.with_stem("copy"))
    click_button(conflicted_window, "save_a_copy")
    assert read_products(project_path) == ["from A"]
    assert read_products(project_path.with_stem("copy")) == ["from B"]


def test_conflicting_edit_is_listed_and_can_be_applied(conflicted_window, project_path, open_window):
    set_product(conflicted_window, 0, "also from B")
    click_button(conflicted_window, "merge")
    assert read_products(project_path) == ["also from B", "from B"]
    window = open_window(project_path)
    assert read_column(window, "unapplied_edits", "Edit") == ["product=from A"]
    click_button(window, "apply_edit")
    assert get_products(window.session.project) == ["from A", "from B"]
    assert not find_widget(window, "unapplied_edits").isVisible()


def test_merge_opens_file_added_by_other_window(open_window, project_path, tmp_path):
    first_window, window = open_window(project_path), open_window(project_path)
    (tmp_path / "sites.bed").write_text("phage\t5\t50\tsite\n")
    drop_files(first_window, tmp_path / "sites.bed")
    trigger_action(first_window, "Save Project")
    set_product(window, 1, "from B")
    trigger_action(window, "Save Project")
    click_button(window, "merge")
    for genome in (window.session.genome, open_sources([project_path]).genome):
        assert [annotation.name for annotation in genome.annotations] == ["sites"]
    assert read_products(project_path) == ["from B"]


@pytest.mark.parametrize("has_base", [True, False], ids=["current", "version 0.1.0"])
def test_restoring_old_recovery_file_keeps_later_saved_edits(open_window, project_path, has_base):
    first_window = open_window(project_path)
    enter_text(first_window, "window", "300")
    first_window.close()
    if not has_base:
        next(get_recovery_directory().glob("*.base")).unlink()
        metadata_path = next(get_recovery_directory().glob("*.json"))
        metadata_path.write_text(json.dumps(json.loads(metadata_path.read_text()) | {"revision": ""}))
    window = open_window(project_path)
    for index, product in enumerate("abc"):
        set_product(window, index, product)
    trigger_action(window, "Save Project")
    window.close()
    window = open_window()
    click_button(window, "restore")
    press_key(window, Qt.Key.Key_S, CONTROL)
    window.autosave.flush()
    assert read_products(project_path) == ["a", "b", "c"]
    assert json.loads(project_path.read_text())["project"]["settings"] == {"window": 300}
    assert list_unsaved_work() == []


@pytest.fixture
def full_disk(monkeypatch):
    """Every write fails until `undo` is called."""

    def raise_disk_full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", raise_disk_full)
        yield patch


def test_full_disk_keeps_window_open_until_project_is_saved(open_window, project_path, full_disk, monkeypatch):
    window = open_window(project_path)
    set_product(window, 0, "unsaved")
    trigger_action(window, "Save Project")
    assert not window.close()
    assert window.isVisible() and "No space left" in window.recovery_bar.message.text()
    full_disk.undo()
    mock_file_dialogs(monkeypatch, project_path.with_stem("elsewhere"))
    click_button(window, "save_as")
    assert not window.isVisible()
    assert read_products(project_path.with_stem("elsewhere")) == ["unsaved"]


def test_full_disk_requires_confirmation_before_opening_another_genome(open_window, project_path, full_disk, tmp_path):
    window = open_window(project_path)
    set_product(window, 0, "unsaved")
    (tmp_path / "other.fna").write_text(">other\n" + "ACGT" * 100)
    drop_files(window, tmp_path / "other.fna")
    assert get_products(window.session.project) == ["unsaved"]
    click_button(window, "discard")
    assert window.session.genome.name == "other"


@pytest.mark.parametrize("reopen_project", [True, False], ids=["reopened", "reloaded"])
def test_edits_are_remapped_after_insertion_or_listed_as_unapplied(open_window, project_path, tmp_path, reopen_project):
    window = open_window(project_path)
    broken, shifted = list_genes(window)[2], list_genes(window)[5]
    set_product(window, 2, "broken")
    set_product(window, 5, "shifted")
    trigger_action(window, "Save Project")
    index = broken.start + 300
    bases = generate_phage_dna()
    (tmp_path / "phage.fna").write_bytes(b">phage\n" + bases[:index] + b"A" + bases[index:])
    if reopen_project:
        window = open_window(project_path)
    else:
        drop_files(window, tmp_path / "phage.fna")
    edited = [(gene.start, gene.end, gene.get("product")) for gene in list_genes(window) if gene.get("product")]
    assert edited == [(shifted.start + 1, shifted.end + 1, "shifted")]
    assert "1 edit could not be applied" in window.banner.message.text()
    assert read_column(window, "unapplied_edits", "Edit") == ["product=broken"]
    trigger_action(window, "Save Project")
    assert "broken" in project_path.read_text()
    click_button(window, "discard_edit")
    assert window.session.project.unapplied_edits == ()


def test_typing_in_product_cell_sets_product(open_window, project_path):
    window = open_window(project_path)
    show_tab(window, "Features")
    gene_count, table = len(list_genes(window)), find_widget(window, "feature_table")
    click_cell(window, "feature_table", 1, 3)
    type_keys(window, "rancusg")
    assert window.session.project.edits == ()
    click_cell(window, "feature_table", 1, 3)
    QTest.mouseDClick(table.viewport(), LEFT_BUTTON, pos=table.visualRect(table.model().index(1, 3)).center())
    wait_until_idle(window.session)
    type_keys(window, "portal protein")
    press_key(window, Qt.Key.Key_Return)
    expected = ["", "portal protein", *[""] * (gene_count - 2)]
    assert [gene.get("product") for gene in list_genes(window)] == expected
    click_gene(window, list_genes(window)[0])
    type_keys(window, "r")
    assert len(list_genes(window)) == gene_count - 1


@pytest.mark.parametrize("is_editing", [False, True])
def test_paste_in_qualifier_value_inserts_text(open_window, project_path, is_editing):
    window = open_window(project_path)
    click_gene(window, list_genes(window)[0])
    show_tab(window, "Features")
    click_cell(window, "qualifiers", read_column(window, "qualifiers", "Qualifier").index("product"), 1)
    if is_editing:
        press_key(window, Qt.Key.Key_F2)
    QGuiApplication.clipboard().setText("terminase")
    QTest.keyClick(window.windowHandle(), Qt.Key.Key_V, CONTROL)
    assert not isinstance(QApplication.activeModalWidget(), QDialog)
    press_key(window, Qt.Key.Key_Return)
    assert list_genes(window)[0].get("product") == "terminase"

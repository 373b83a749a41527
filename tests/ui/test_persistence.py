import json
import subprocess
import sys

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from guiapp.formats.loading.load import load
from guiapp.genome.locus import Locus
from guiapp.project.storage.preferences import add_recent_files
from guiapp.project.storage.recovery import list_unsaved_work
from guiapp.runtime.files import PACKAGE_DIRECTORY, get_state_directory
from guiapp.ui.persistence.recent import list_recent_entries
from guiapp.ui.widgets.theme import get_theme, set_theme
from guiapp.ui.window.application import wait_until_idle
from tests.ui.annotation_helpers import CONTROL, click_button, drop_files, set_qualifier, show_tab, write_small_genome
from tests.ui.helpers import enter_text, find_widget, mock_file_dialogs, press_key, trigger_action


@pytest.fixture
def window(open_window, tmp_path):
    """The main window with one unsaved qualifier edit."""
    window = open_window(*write_small_genome(tmp_path / "work" / "data"))
    enter_text(window, "locus", "zinc finger")
    set_qualifier(window, "product", "my protein")
    return window


@pytest.fixture
def project_path(window, tmp_path, monkeypatch):
    """Save the project of `window` and return its path."""
    path = tmp_path / "work" / "mine.framescope"
    mock_file_dialogs(monkeypatch, path)
    press_key(window, Qt.Key.Key_S, CONTROL)
    return path


def test_saved_project_reopens_with_same_state(window, project_path, open_window):
    enter_text(window, "window", "300")
    enter_text(window, "locus", "chr2:11-900")
    press_key(window, Qt.Key.Key_D, CONTROL)
    assert window.isWindowModified()
    press_key(window, Qt.Key.Key_S, CONTROL)
    assert not window.isWindowModified() and window.windowTitle().startswith("mine")
    window.close()
    assert list_unsaved_work() == []
    new_window = open_window()
    click_button(new_window, "recent")
    assert new_window.session.project == window.session.project
    assert new_window.session.view.locus == Locus("chr2", 10, 900)
    assert not new_window.isWindowModified()
    assert open_window(project_path, window=150).session.get_value("window") == 150


@pytest.mark.parametrize("action", ["save", "close"])
def test_pending_text_edit_is_saved(window, project_path, action):
    press_key(window, Qt.Key.Key_Return, CONTROL)
    for character in "racD":
        QTest.keyClick(window.windowHandle(), character)
    if action == "save":
        trigger_action(window, "Save Project")
    else:
        window.close()
    assert "racD" in (project_path if action == "save" else list_unsaved_work()[0].path).read_text()


@pytest.mark.parametrize("action", ["save", "close"])
def test_queued_edit_is_saved(window, project_path, action):
    trigger_action(window, "Pseudogene")  # Its result cannot arrive before the event loop runs again.
    if action == "save":
        trigger_action(window, "Save Project")
    else:
        window.close()
    assert "pseudo" in (project_path if action == "save" else list_unsaved_work()[0].path).read_text()


def test_pending_number_edit_is_saved(window, project_path):
    spin_box = find_widget(window, "window")
    spin_box.setFocus()
    spin_box.selectAll()
    QTest.keyClicks(spin_box, "333")
    trigger_action(window, "Save Project")
    assert json.loads(project_path.read_text())["project"]["settings"] == {"window": 333}


def test_unsaved_changes_can_be_restored_after_close(window, project_path, open_window):
    set_qualifier(window, "note", "later")
    window.autosave.flush()
    assert not open_window().recovery_bar.isVisible()
    assert window.close()
    new_window = open_window()
    click_button(new_window, "restore")
    assert new_window.session.project == window.session.project
    assert new_window.isWindowModified() and not new_window.recovery_bar.isVisible()
    press_key(new_window, Qt.Key.Key_S, CONTROL)
    new_window.autosave.flush()
    assert "later" in project_path.read_text() and list_unsaved_work() == []


def test_unsaved_changes_can_be_restored_after_opening_another_genome(window, tmp_path):
    project = window.session.project
    (tmp_path / "else.fa").write_text(">x\n" + "ACGT" * 100)
    drop_files(window, tmp_path / "else.fa")
    assert (window.session.project.edits, window.isWindowModified()) == ((), False)
    click_button(window, "restore")
    assert window.session.project == project
    drop_files(window, tmp_path / "else.fa")
    click_button(window, "discard")
    assert list_unsaved_work() == []


def test_unsaved_changes_can_be_restored_after_process_is_killed(open_window, tmp_path):
    script = (
        "import sys, guiapp; from guiapp.ui.window.application import wait_until_idle\n"
        "window = guiapp.view('ACGTTGCA' * 50, block=False); wait_until_idle(window.session)\n"
        "window.session.set_values({'window': 90}); window.autosave.flush(); print(flush=True); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=PACKAGE_DIRECTORY.parent, **pipes) as process:
        process.stdout.readline()
        process.kill()
    window = open_window()
    click_button(window, "restore")
    assert (window.session.genome.length, window.session.get_value("window")) == (400, 90)


def test_missing_source_file_can_be_located(project_path, open_window, tmp_path_factory, monkeypatch):
    moved_path = tmp_path_factory.mktemp("moved") / "renamed.gff3"
    (project_path.parent / "data" / "small.gff3").rename(moved_path)
    window = open_window(project_path)
    assert "small.gff3" in window.recovery_bar.message.text() and not window.session.is_open
    mock_file_dialogs(monkeypatch, moved_path)
    click_button(window, "locate")
    enter_text(window, "locus", "my protein")
    assert window.session.selection.feature.label == "split1"


def test_save_does_not_overwrite_source_file(window, monkeypatch):
    source = window.session.inputs.paths[1]
    before = source.read_bytes()
    mock_file_dialogs(monkeypatch, source)
    trigger_action(window, "Save Project As")
    assert source.read_bytes() == before and window.isWindowModified()


def test_track_and_settings_of_missing_plugin_are_preserved_on_save(project_path, open_window):
    stored = json.loads(project_path.read_text())
    track = {"id": "far", "kind": "analysis", "subject": "far", "overrides": {"reach": 3}}
    stored["project"]["tracks"].append(track)
    stored["project"]["settings"] = {"reach": 2}
    project_path.write_text(json.dumps(stored))
    window = open_window(project_path)
    assert "far" in window.banner.message.text()
    press_key(window, Qt.Key.Key_S, CONTROL)
    assert json.loads(project_path.read_text())["project"] == stored["project"]


def test_layout_and_theme_persist(window, open_window):
    trigger_action(window, "Dark")
    show_tab(window, "Bookmarks")
    window.side_dock.toggleViewAction().trigger()
    window.close()
    set_theme("system")
    new_window = open_window(*window.session.inputs.paths)
    wait_until_idle(new_window.session)
    assert get_theme().name == "dark" and new_window.side_dock.isHidden()
    assert new_window.bottom_tabs.currentWidget().title == "Bookmarks" and not new_window.bottom_tabs.folded


def test_edits_to_in_memory_genome_can_be_restored(open_window, tmp_path):
    window = open_window(load(*write_small_genome(tmp_path), circular=True))
    enter_text(window, "locus", "zinc finger")
    set_qualifier(window, "product", "my protein")
    window.close()
    new_window = open_window()
    click_button(new_window, "restore")
    enter_text(new_window, "locus", "my protein")
    assert new_window.session.selection.feature.pieces == window.session.selection.feature.pieces
    assert new_window.session.genome["chr2"].circular
    assert new_window.session.genome["chr1"].get_bases() == window.session.genome["chr1"].get_bases()


@pytest.mark.parametrize("text", ["", "[]", '{"version": 1, "recent": [3], "tabs": 4, "geometry": "x"}'])
def test_corrupt_state_files_do_not_prevent_recovery(window, open_window, text):
    window.close()
    for path in get_state_directory().rglob("*.json"):
        path.write_text(text)
    new_window = open_window()
    click_button(new_window, "restore")
    assert new_window.session.project == window.session.project


def test_recent_files_with_same_name_show_directory(open_window, tmp_path):
    for path in ("a/contigs.fna", "b/contigs.fna", "b/phage.fna"):
        add_recent_files([tmp_path / path])
    texts = [entry.text for entry in list_recent_entries(open_window().autosave)]
    assert texts == ["phage.fna", "contigs.fna in b", "contigs.fna in a"]

import threading
from unittest.mock import Mock

import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QVBoxLayout, QWidget

import guiapp
from guiapp.runtime.errors import InputError
from guiapp.runtime.jobs import report_progress
from guiapp.ui.state import file_loader
from guiapp.ui.window.application import wait_until_idle
from tests.dna import generate_dna
from tests.ui.annotation_helpers import drop_files
from tests.ui.helpers import LEFT_BUTTON, find_widget, mock_file_dialogs, press_key, trigger_action


def test_welcome_page_opens_example(open_window):
    window = open_window()
    QTest.mouseClick(find_widget(window, "example"), LEFT_BUTTON)
    wait_until_idle(window.session)
    assert window.session.genome.length == 1_042_519
    assert window.centralWidget().isAncestorOf(window.stack) and window.stack.isVisible()


def test_files_open_by_dialog_and_by_drop(open_window, tmp_path, monkeypatch):
    for name in "ab":
        (tmp_path / name).write_bytes(f">{name}1\n".encode() + generate_dna(900) + f"\n>{name}2\nACGT".encode())
    window = open_window()
    mock_file_dialogs(monkeypatch, tmp_path / "a")
    press_key(window, Qt.Key.Key_O, Qt.KeyboardModifier.ControlModifier)
    assert list(window.session.genome.sequences) == ["a1", "a2"]
    drop_files(window, tmp_path / "b")
    QTest.keyClick(find_widget(window, "sequence"), Qt.Key.Key_Down)
    assert window.session.view.locus[:3] == ("b2", 0, 4)


def test_invalid_input_preserves_open_genome(browser, tmp_path):
    genome, locus = browser.session.genome, browser.session.view.locus
    (tmp_path / "a.pdf").write_text("%PDF-1.4")
    drop_files(browser, tmp_path / "a.pdf")
    assert browser.banner.isVisible() and "PDF" in browser.banner.message.text()
    assert (browser.session.genome, browser.session.view.locus) == (genome, locus)


def test_long_job_shows_progress_and_can_be_cancelled(browser, qtbot):
    def run_until_cancelled():
        while True:
            report_progress("Reading", 0.5)
            threading.Event().wait(0.005)

    browser.session.worker.submit("open", run_until_cancelled, title="Opening")
    qtbot.waitUntil(find_widget(browser, "cancel").isVisible)
    QTest.mouseClick(find_widget(browser, "cancel"), LEFT_BUTTON)
    wait_until_idle(browser.session)
    assert not find_widget(browser, "cancel").isVisible()


def test_theme_applies_to_tracks_and_controls(browser):
    for name, is_dark in (("Dark", True), ("Light", False)):
        trigger_action(browser.menuBar(), name)
        for widget in (browser.stack, browser.parameters, find_widget(browser, "window")):
            assert (widget.grab().toImage().pixelColor(4, 6).lightness() < 128) == is_dark


def test_window_fits_1280_by_720(browser):
    browser.resize(1280, 720)
    wait_until_idle(browser.session)
    assert browser.size().toTuple() == (1280, 720)


def test_browser_embeds_in_host_widget(qtbot):
    host = QWidget()
    qtbot.addWidget(host)
    embedded = guiapp.Browser(host)
    QVBoxLayout(host).addWidget(embedded)
    host.show()
    embedded.opener.open([generate_dna(3000).decode()])
    wait_until_idle(embedded.session)
    assert not embedded.isWindow() and embedded.stack.views["ami"].data is not None
    assert host.styleSheet() == QApplication.instance().styleSheet() == ""


def test_view_accepts_biopython_record(open_window):
    window = open_window(SeqRecord(Seq(generate_dna(900).decode()), id="mine"), locus="101-400")
    assert window.session.view.locus[:3] == ("mine", 100, 400)


@pytest.mark.parametrize("fails", [False, True])
def test_close_waits_for_file_write_and_is_aborted_if_it_fails(open_window, qtbot, fails):
    window, gate = open_window(), threading.Event()

    def write_file():
        gate.wait()
        if fails:
            raise InputError("The disk is full.")

    window.session.worker.submit("export", write_file, title="Writing", writes_file=True)
    assert not window.close() and window.isVisible()
    gate.set()
    qtbot.waitUntil(lambda: not window.session.worker.writing)
    assert window.isVisible() == fails


@pytest.mark.parametrize(("repeat_count", "expected_process_count"), [(1000, 0), (100_000, 1)])
def test_only_large_files_are_parsed_in_a_subprocess(
    open_window, tmp_path, monkeypatch, repeat_count, expected_process_count
):
    (path := tmp_path / "genome.fna").write_text(">chr\n" + "ACGT" * repeat_count)
    monkeypatch.setattr(file_loader, "run_in_subprocess", run := Mock(wraps=file_loader.run_in_subprocess))
    assert open_window(path, locus="1-1000").session.genome.length == 4 * repeat_count
    assert run.call_count == expected_process_count


def test_redo_has_the_same_keys_on_every_platform(browser):
    [redo] = [action for action in browser.findChildren(QAction) if action.text().startswith("Redo")]
    assert [key.toString() for key in redo.shortcuts()] == ["Ctrl+Y", "Ctrl+Shift+Z"]

"""Runs the steps of the tutorial in docs/tuning.md, in the main window and on the command line."""

import json

from click.testing import CliRunner
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QInputDialog

from guiapp.cli.main import main
from guiapp.formats.export import write_genome
from guiapp.ui.window.application import wait_until_idle
from tests.evaluation.annotated import make_annotated_genome
from tests.ui.annotation_helpers import show_tab
from tests.ui.helpers import LEFT_BUTTON, enter_text, find_widget, trigger_action


def test_tune_save_preset_and_use_it_in_command(open_window, tmp_path):
    path = tmp_path / "genome.gbk"
    write_genome(path, make_annotated_genome(60))
    window, notices = open_window(path, snap="none"), []
    window.session.notice.connect(notices.append)
    enter_text(window, "window", "3000")
    before = float(find_widget(window, "accuracy").text())

    QTest.mouseClick(find_widget(window, "tune"), LEFT_BUTTON)
    wait_until_idle(window.session)
    after = find_widget(window, "accuracy").text()
    assert float(after) > before + 10
    assert notices[-1].startswith("Tuned: ")

    menu = find_widget(window, "presets").menu()
    menu.aboutToShow.emit()
    trigger_action(menu, "Save As")
    dialog = window.findChild(QInputDialog)
    dialog.setTextValue("mine")
    QTest.keyClick(dialog, Qt.Key.Key_Return)

    result = CliRunner().invoke(main, ["evaluate", str(path), "--preset", "mine"])
    assert f"--method {window.session.get_value('method')} " in result.stdout
    result = CliRunner().invoke(main, ["evaluate", str(path), "--preset", "mine", "--json"])
    assert f"{json.loads(result.stdout)['accuracy']:.1f}" == after


def test_sweep_defaults_to_selected_measure(open_window):
    window = open_window(make_annotated_genome(20))
    show_tab(window, "Tuning")
    window.session.set_values({"measure": "iq"})
    wait_until_idle(window.session)
    assert find_widget(window, "swept_analysis").key == "iq"

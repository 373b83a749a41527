import random

import pytest
from PySide6.QtCore import Qt

from guiapp.project.editor import get_working_source
from guiapp.project.export import Export
from tests.editing.annotated import EditDriver, write_inputs
from tests.editing.test_random_edits import apply_random_edit
from tests.phage import write_phage
from tests.ui.helpers import press_key

CONTROL = Qt.KeyboardModifier.ControlModifier


@pytest.mark.parametrize("style", ["gff3", "gbk", "predicted"])
def test_each_undo_restores_the_exported_bytes(open_window, tmp_path, style):
    paths = [write_phage(tmp_path)] if style == "predicted" else write_inputs(tmp_path, style)
    window, driver, generator = open_window(*paths), EditDriver(paths), random.Random(7)
    session = window.session

    def export_bytes():
        Export(session.snapshot, (get_working_source(session.snapshot),), with_sequence=True).write(
            [tmp_path / "a.gbk"]
        )
        return (tmp_path / "a.gbk").read_bytes()

    history = []
    while len(history) < 15:
        apply_random_edit(driver, generator)
        if driver.snapshot.project.edits != session.project.edits:
            history.append(export_bytes())
            session.change(driver.snapshot.project, "edit")
    assert len(set(history)) > 10
    window.stack.setFocus()
    for expected in reversed(history):
        press_key(window, Qt.Key.Key_Z, CONTROL)
        assert export_bytes() == expected

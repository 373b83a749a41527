"""Browses, edits and exports into the directory `argv[1]`. Run it with the gene plugin disabled."""

import sys
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialogButtonBox

import guiapp
from guiapp.ui.persistence.export_dialog import ExportDialog
from guiapp.ui.window.application import wait_until_idle
from tests.ui.annotation_helpers import CONTROL, set_qualifier, show_tab, write_small_genome
from tests.ui.helpers import click_base, enter_text, mock_file_dialogs, press_key

directory = Path(sys.argv[1])
window = guiapp.view(*write_small_genome(directory), block=False)
window.activateWindow()
wait_until_idle(session := window.session)
views = window.stack.views
assert "genes" not in views and "Gene" not in [panel.title for panel in window.panels]
for panel in window.panels:
    show_tab(window, panel.title)
enter_text(window, "window", "90")
session.go_to(guiapp.Locus("chr1", 2500, 3500))
wait_until_idle(session)
views = window.stack.views
assert all(views[name].data.points.mean.size for name in ("ami", "iq", "fourier"))
annotation_id = session.project.tracks[0].id
click_base(views[annotation_id], 3040, 12)
set_qualifier(window, "product", "tRNA-Ala")

for key, name in (("ami", "ami.bedgraph"), ("regions", "regions.bed"), (annotation_id, "edited.gff3")):
    window.activateWindow()
    wait_until_idle(session)
    press_key(window, Qt.Key.Key_E, CONTROL)
    dialog = window.findChildren(ExportDialog)[-1]
    dialog.export_box.setCurrentIndex(dialog.export_box.findData(key))
    mock_file_dialogs(pytest.MonkeyPatch(), directory / name)
    dialog.findChild(QDialogButtonBox).accepted.emit()
    wait_until_idle(session)
assert not window.banner.isVisible(), window.banner.message.text()
assert not [name for name in sys.modules if name.startswith("guiapp.genes")]
window.close()

"""Uses the plugins of docs/plugin_examples in the window."""

from PySide6.QtWidgets import QMenu

import guiapp
from guiapp.ui.state.session import make_selection
from guiapp.ui.window.application import wait_until_idle
from tests.ui.helpers import enter_text, trigger_action

window = guiapp.view(">s\nATG" + "GCT" * 40 + "AAAAAAAAA" + "GCT" * 40 + "TTTTTCTAA", block=False)
session = window.session
wait_until_idle(session)
menu = next(menu for menu in window.findChildren(QMenu) if menu.title().replace("&", "") == "Tracks")
for title in ("Homopolymers", "Prodigal genes"):
    menu.aboutToShow.emit()
    trigger_action(menu, title)
    wait_until_idle(session)
assert not window.banner.message.text(), window.banner.message.text()
assert [run.label for run in window.stack.views["homopolymers"].data.features] == ["A9"]
enter_text(window, "min_run", "5")
assert [run.label for run in window.stack.views["homopolymers"].data.features] == ["A9", "T6"]

(gene,) = window.stack.views["prodigal"].data.features
session.select(make_selection(gene, "prodigal"))
session.panel_requested.emit("Codons")
wait_until_idle(session)
panel = next(panel for panel in window.panels if panel.title == "Codons")
assert panel.label.text().startswith("87 codons. Most frequent: GCT (80), AAA (3)"), panel.label.text()
window.close()

"""Adds the tracks of the plugins that test_external_plugins.py installs, and checks the window."""

from PySide6.QtWidgets import QMenu

import guiapp
from guiapp.ui.window.application import wait_until_idle
from tests.dna import generate_gene
from tests.ui.helpers import enter_text, find_widget, trigger_action

window = guiapp.view(generate_gene(900).decode(), block=False)
assert "Notes" in [panel.title for panel in window.panels]
wait_until_idle(window.session)
for failure in ("missing was switched off: ModuleNotFoundError", "Untitled was switched off: it has no title"):
    assert failure in window.banner.message.text(), window.banner.message.text()
menu = next(menu for menu in window.findChildren(QMenu) if menu.title().replace("&", "") == "Tracks")
for title in ("Purine contrast", "Fails"):
    menu.aboutToShow.emit()
    trigger_action(menu, title)
    wait_until_idle(window.session)
assert "Fails was switched off" in window.banner.message.text()
assert "fails" not in window.stack.views and find_widget(window, "adenine_slider").isVisible()
before = window.stack.views["purines"].data.points.mean
enter_text(window, "adenine", "0.25")
assert (window.stack.views["purines"].data.points.mean != before).any()
window.close()

import weakref

from PySide6.QtWidgets import QApplication
from shiboken6 import isValid

import guiapp
from guiapp.ui.window.application import wait_until_idle
from tests.dna import generate_dna, make_genome
from tests.project.reviewed_phage import write_annotated_phage
from tests.ui.annotation_helpers import drop_files, show_tab, write_small_genome
from tests.ui.helpers import enter_text


def test_window_that_another_window_opened_is_deleted_when_it_closes(open_window, qtbot):
    session = open_window().session
    previous_windows = set(QApplication.topLevelWidgets())
    session.window_requested.emit(make_genome(generate_dna(1000)))
    new_windows = set(QApplication.topLevelWidgets()) - previous_windows
    (window,) = (widget for widget in new_windows if isinstance(widget, guiapp.Browser))
    wait_until_idle(window.session)
    window.close()
    qtbot.waitUntil(lambda: not isValid(window), timeout=2000)


def test_replaced_genome_is_freed_although_hidden_panels_showed_it(open_window, tmp_path, qtbot):
    window = open_window(*write_annotated_phage(tmp_path))
    enter_text(window, "locus", "P_02")
    for panel in window.panels:
        show_tab(window, panel.title)
    cache = weakref.ref(window.session.genome.cache)
    drop_files(window, *write_small_genome(tmp_path / "other"))
    qtbot.waitUntil(lambda: cache() is None, timeout=2000)

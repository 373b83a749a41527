"""Helpers that list, select and edit predicted genes in the main window."""

from PySide6.QtTest import QTest

from guiapp.ui.editing.gene_panel import GenePanel
from guiapp.ui.window.application import wait_until_idle
from tests.ui.annotation_helpers import click_button
from tests.ui.helpers import LEFT_BUTTON, click_base, trigger_action


def list_genes(window, track_id="genes"):
    session = window.session
    return list(session.snapshot.get_source(session.project.get_track(track_id)).query().select_kind("CDS"))


def get_gene_panel(window):
    return window.findChild(GenePanel)


def click_gene(window, gene, y=12):
    click_base(window.stack.views["genes"], (gene.start + gene.end) / 2, y)


def click_frame(window, position, frame):
    frames_view = window.stack.views["frames"]
    row_tops, row_height = frames_view._compute_rows(frames_view.canvas)
    click_base(frames_view, position, row_tops[frame] + row_height / 2)


def run_action(window, text):
    trigger_action(window, text)
    wait_until_idle(window.session)


def apply_candidate(window, row):
    """Click a row of the boundary candidate list, check that it is marked on the tracks, and apply it."""
    candidate_list = get_gene_panel(window).candidate_list
    item = candidate_list.topLevelItem(row)
    candidate_list.scrollToItem(item)
    QTest.mouseClick(candidate_list.viewport(), LEFT_BUTTON, pos=candidate_list.visualItemRect(item).center())
    assert window.session.marks["chooser"]
    click_button(window, "gene_use")

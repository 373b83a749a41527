"""Copies rows of the Disagreements tab into the working annotation, in the main window."""

import threading
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from guiapp.genome.features import Features
from guiapp.genome.genome import Annotation, Genome
from guiapp.project import bulk_copy
from guiapp.project.editor import get_working_source
from guiapp.runtime.jobs import checkpoint
from guiapp.ui.window.application import wait_until_idle
from tests.evaluation.annotated import make_annotated_genome, make_gene
from tests.ui.annotation_helpers import CONTROL, SHIFT, click_button, click_cell, click_header, read_column, show_tab
from tests.ui.helpers import LEFT_BUTTON, find_widget, select_item

TABLE = "disagreement_table"
SEQUENCES = make_annotated_genome(40).sequences
GENES = [gene for gene in make_annotated_genome(40).annotations[0].features if gene.strand > 0][:12]


def make_cds(*edges, score=None, **qualifiers):
    return replace(make_gene(*edges, seqid="chr1", **qualifiers), score=score)


def make_genome():
    """Rows: three different starts, a fused, a split and a missed gene."""
    reference = [make_cds(g.start, g.end, locus_tag=f"T_{n}", product=f"protein {n}") for n, g in enumerate(GENES)]
    calls = [make_cds(gene.start + 30, gene.end, score=0.9 - n / 10) for n, gene in enumerate(GENES[:3])]
    calls.append(make_cds(GENES[3].start, GENES[3].end - 30, GENES[4].start + 30, GENES[4].end))
    calls += [make_cds(GENES[5].start, GENES[5].start + 90), make_cds(GENES[5].start + 120, GENES[5].end)]
    calls += [make_cds(gene.start, gene.end) for gene in GENES[7:]]
    tracks = {"truth": reference, "calls": calls}
    return Genome("both", SEQUENCES, tuple(Annotation(name, Features.from_features(f)) for name, f in tracks.items()))


@pytest.fixture
def window(open_window):
    window = open_window(make_genome())
    show_tab(window, "Disagreements")
    select_item(window, "second_lane", "annotation:calls")
    wait_until_idle(window.session)
    assert read_column(window, TABLE, "Kind") == ["different start"] * 3 + ["fused", "split", "missed"]
    return window


def list_working_cds(window):
    return list(get_working_source(window.session.snapshot).query().select_kind("CDS"))


def press_table_key(window, key, modifiers=Qt.KeyboardModifier.NoModifier):
    QTest.keyClick(find_widget(window, TABLE), key, modifiers)
    wait_until_idle(window.session)


def test_starts_are_copied_in_one_undo_step_and_refusals_are_counted(window):
    notices, before = [], list_working_cds(window)
    window.session.notice.connect(notices.append)
    assert not find_widget(window, "copy_starts").isEnabled()
    click_cell(window, TABLE, 0)
    press_table_key(window, Qt.Key.Key_A, CONTROL)
    click_button(window, "copy_starts")
    expected = [(gene.start + 30, f"protein {n}") for n, gene in enumerate(GENES[:3])]
    assert [(cds.start, cds.get("product")) for cds in list_working_cds(window)[:3]] == expected
    assert notices[-1].startswith("Copied the starts of 3 rows. 3 rows could not be copied.")
    assert read_column(window, TABLE, "Kind") == ["fused", "split", "missed"]
    window.session.undo_stack.undo()
    assert list_working_cds(window) == before


def test_fused_and_split_rows_leave_only_source_genes(window):
    click_cell(window, TABLE, 3)
    press_table_key(window, Qt.Key.Key_Down, SHIFT)
    click_button(window, "copy_genes")
    calls, genes = list(window.session.genome.annotations[1].features), list_working_cds(window)
    assert [cds.pieces for cds in genes[3:6]] == [cds.pieces for cds in calls[3:6]]
    assert len(genes) == len(GENES) == len({cds.get("locus_tag") for cds in genes})
    assert genes[3].get("product") in ("protein 3", "protein 4") and genes[5].get("product") == "protein 5"
    assert read_column(window, TABLE, "Kind") == ["different start"] * 3 + ["missed"]


def test_cursor_moves_to_next_row_after_copy_by_key(window):
    click_cell(window, TABLE, 1)
    press_table_key(window, Qt.Key.Key_W, SHIFT)
    assert read_column(window, TABLE, "Name")[:2] == ["T_0", "T_2"]
    assert find_widget(window, TABLE).row == 1 and window.session.selection.locus.end == GENES[2].end


def test_reference_is_source_if_checked_track_is_working_annotation(window):
    window.session.change(replace(window.session.project, working_track_id="annotation:calls"), "set working track")
    click_cell(window, TABLE, 0)
    press_table_key(window, Qt.Key.Key_A, CONTROL)
    press_table_key(window, Qt.Key.Key_W)
    assert [cds.pieces for cds in list_working_cds(window)] == [gene.pieces for gene in GENES]
    assert read_column(window, TABLE, "Kind") == []


def test_rows_sort_by_confidence(window):
    click_header(window, TABLE, "Confidence")
    assert read_column(window, TABLE, "Confidence") == ["70.0%", "80.0%", "90.0%", "", "", ""]


def test_cancelled_copy_changes_nothing(window, qtbot, monkeypatch):
    resumed = threading.Event()

    def block_second_row(message, fraction):
        if fraction:
            resumed.wait(30)
        checkpoint()

    monkeypatch.setattr(bulk_copy, "report_progress", block_second_row)
    click_cell(window, TABLE, 0)
    press_table_key(window, Qt.Key.Key_A, CONTROL)
    QTest.mouseClick(find_widget(window, "copy_genes"), LEFT_BUTTON)
    cancel_button = window.statusBar().findChild(type(find_widget(window, "copy_genes")), "cancel")
    qtbot.waitUntil(cancel_button.isVisible, timeout=30_000)
    QTest.mouseClick(cancel_button, LEFT_BUTTON)
    resumed.set()
    wait_until_idle(window.session)
    assert not window.session.project.edits

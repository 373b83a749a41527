"""Measures how soon an edit is drawn, after few and after 5,000 edits, and the cost of a drag. Needs a display."""

import os
import tempfile
import time
from contextlib import suppress
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import guiapp
from guiapp.editing.change_sets import EditError
from guiapp.editing.qualifier_operations import set_qualifier
from guiapp.genome.locus import Locus
from guiapp.project import editor
from guiapp.project.snapshot import resolve_edits
from guiapp.ui.state.session import make_selection
from guiapp.ui.window.application import wait_until_idle
from tests.benchmarks.harness import make_parser, print_table
from tests.benchmarks.window import RepaintWaiter, format_percentiles, run_event_loop
from tests.ui.helpers import LEFT_BUTTON, get_point

INPUTS = {"E. coli, annotation": ("prok/ecoli_k12.gbk.gz",), "S. pombe, predictions": ("euk/spombe.fna.gz",)}
PANELS = "Gene", "Features", "Review", "Edits"
EDIT_COUNT = 5000


def add_edits(session, track_id, genes):
    """Rename genes until the project has EDIT_COUNT edits, or all are renamed."""
    snapshot = session.snapshot
    for number, gene in enumerate(genes):
        if len(snapshot.project.edits) < EDIT_COUNT:
            with suppress(EditError):
                result = editor.edit_gene(
                    snapshot, track_id, gene, partial(set_qualifier, key="gene", value=f"g{number}")
                )
                snapshot = resolve_edits(session.genome, result.project, snapshot)
    session.change(snapshot.project, "rename genes")
    wait_until_idle(session)


def select_gene(window, track_id, gene):
    window.session.go_to(Locus(gene.seqid, gene.start, gene.end), margin=4)
    window.session.select(make_selection(gene, track_id))
    window.stack.setFocus()
    wait_until_idle(window.session)


def time_edits(window, track_id, genes):
    """Return the seconds from each press of P (Pseudogene) to the repaint, at four presses a second."""
    times = []
    for gene in genes:
        select_gene(window, track_id, gene)
        for _ in range(4):
            waiter, start_time = RepaintWaiter([window.stack.views[track_id]]), time.perf_counter()
            QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_P)
            waiter.loop.exec()
            times.append(time.perf_counter() - start_time)
            run_event_loop(0.25)
        wait_until_idle(window.session)
    return times


def time_drag(window, track_id, gene):
    """Return the seconds that each pointer move takes, with its repaint, while an end of `gene` is dragged."""
    select_gene(window, track_id, gene)
    view, times = window.stack.views[track_id], []
    QTest.mousePress(view, LEFT_BUTTON, pos=get_point(view, gene.start, 12))
    for offset in range(60):
        start_time = time.perf_counter()
        QTest.mouseMove(view, get_point(view, gene.start + offset * gene.size / 100, 12))
        QApplication.processEvents()
        times.append(time.perf_counter() - start_time)
        run_event_loop(1 / 60)
    before = window.session.project
    QTest.mouseRelease(view, LEFT_BUTTON, pos=get_point(view, gene.start + 0.6 * gene.size, 12))
    wait_until_idle(window.session)
    assert window.session.project != before, "the drag missed the handle"
    return times


def benchmark_track(title, paths):
    window = guiapp.view(*paths, block=False)
    window.resize(1600, 1000)
    window.activateWindow()
    wait_until_idle(session := window.session)
    source = editor.get_working_source(session.snapshot)
    track_id, genes, rows = source.track.id, list(source.query().select_kind("CDS")), []
    for is_edited in (False, True):
        if is_edited:
            add_edits(session, track_id, genes[30:])
        cells = []
        for panel in PANELS:
            session.panel_requested.emit(panel)
            cells.append(format_percentiles(time_edits(window, track_id, genes[10:14])))
        drag_times = time_drag(window, track_id, [gene for gene in genes[14:] if gene.strand > 0][is_edited])
        rows.append([f"{len(session.project.edits):,}", *cells, format_percentiles(drag_times)])
    print_table([f"{title}: edits", *(f"{panel} tab" for panel in PANELS), "drag"], rows)
    window.close()


if __name__ == "__main__":
    data = make_parser(__doc__).parse_args().shared / "data"
    with tempfile.TemporaryDirectory() as os.environ["FRAMESCOPE_STATE"]:
        print("Milliseconds, as median / 95th percentile.\n")
        for title, names in INPUTS.items():
            benchmark_track(title, [data / name for name in names])

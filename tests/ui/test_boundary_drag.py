"""Drags the boundaries of the selected feature, and checks the marks on edited features."""

import threading
from dataclasses import replace

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from guiapp.editing.change_sets import ChangeSet
from guiapp.genome.bases import reverse_complement
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.features import Features
from guiapp.genome.genome import Annotation
from guiapp.genome.locus import get_feature_locus
from guiapp.plugins.registry import get_registry
from guiapp.project.project import Project
from guiapp.ui.editing.edit_queue import EditQueue
from guiapp.ui.state.session import Selection, Session
from guiapp.ui.tracks.stack import TrackStack
from guiapp.ui.tracks.track_surface import GUTTER_WIDTH
from guiapp.ui.window.application import wait_until_idle
from tests.dna import make_genome
from tests.ui.gene_helpers import click_gene, list_genes
from tests.ui.helpers import LEFT_BUTTON, click_base, drag_mouse, get_point

GLYPH_Y = 12
LENGTH = 1000
# On a background of C, so that these are the only sites.
MOTIFS = {
    110: b"ATG", 140: b"TAG", 170: b"GTG", 200: b"ATG", 231: b"ATG", 260: b"ATG", 350: b"GT", 380: b"GT", 401: b"GT",
    468: b"AG", 498: b"AG", 647: b"TAA", 707: b"TGA",
}  # fmt: skip


def make_bases():
    bases = bytearray(b"C" * LENGTH)
    for position, motif in MOTIFS.items():
        bases[position : position + len(motif)] = motif
    return bytes(bases)


def make_feature(kind, *intervals, strand=1, **qualifiers):
    if strand < 0:
        intervals = [(LENGTH - end, LENGTH - start) for start, end in intervals]
    pieces = tuple(Piece(start, end, strand) for start, end in intervals)
    return Feature("chr", kind, pieces, qualifiers=tuple(qualifiers.items()))


def make_gene(strand=1, **gene_qualifiers):
    return [
        make_feature("gene", (50, 800), strand=strand, ID="g", locus_tag="T_0001", **gene_qualifiers),
        make_feature("mRNA", (50, 350), (500, 800), strand=strand, ID="t", Parent="g"),
        make_feature("CDS", (200, 350), (500, 650), strand=strand, ID="c", Parent="t"),
    ]


@pytest.fixture
def open_track(qtbot):
    """A function that shows annotation tracks, without any analysis, and returns the view of the first."""
    stacks = []

    def open_track(features, bases=None, other_features=(), circular=False):
        tracks = {"own": features, "other": other_features}
        annotations = tuple(Annotation(name, Features.from_features(rows)) for name, rows in tracks.items() if rows)
        session = Session()
        session.edit_requested.connect(EditQueue.from_session(session).submit)
        stacks.append(stack := TrackStack(session))
        genome = replace(make_genome(bases or make_bases(), circular), annotations=annotations)
        session.set_genome(genome, Project(tracks=()))
        stack.resize(GUTTER_WIDTH + LENGTH, 400)  # One pixel per base.
        stack.show()
        stack.activateWindow()
        qtbot.waitUntil(stack.isActiveWindow)
        wait_until_idle(session)
        return stack.views["annotation:own"]

    yield open_track
    for stack in stacks:
        stack.session.worker.close()
        stack.close()


def press_and_move(view, position, target, modifiers=Qt.KeyboardModifier.NoModifier):
    """Start a drag without releasing the button, and return its label."""
    QTest.mousePress(view, LEFT_BUTTON, modifiers, get_point(view, position, GLYPH_Y))
    QTest.mouseMove(view, get_point(view, target, GLYPH_Y))
    wait_until_idle(view.session)
    return view.boundary_editor.drag.format_label()


def release_mouse(view):
    QTest.mouseRelease(view, LEFT_BUTTON)
    wait_until_idle(view.session)


def drag_boundary(view, position, target, modifiers=Qt.KeyboardModifier.NoModifier):
    label = press_and_move(view, position, target, modifiers)
    release_mouse(view)
    return label


def get_intervals(view, kind):
    return sorted(piece[:2] for piece in view.source.query().select_kind(kind)[0].pieces)


def get_tooltip(view, position):
    return view.get_tooltip(QPointF(view.canvas.to_x(position), GLYPH_Y))


@pytest.mark.parametrize("strand", [1, -1])
@pytest.mark.parametrize(
    ("position", "pointer", "base_number", "text", "expected_intervals"),
    [
        (200, 255, 261, "ATG · frame intact", [(260, 350), (500, 650)]),
        (200, 165, 171, "GTG · frame intact", [(170, 350), (500, 650)]),
        (200, 233, 234, "frame intact · has no start codon: it begins with GCC", [(233, 350), (500, 650)]),
        (200, 113, 111, "ATG · frame intact · has an internal stop at codon 11", [(110, 350), (500, 650)]),
        (650, 705, 710, "TGA stop · frame intact · has an internal stop at codon 100", [(200, 350), (500, 710)]),
        (350, 383, 380, "GT donor · frame intact", [(200, 380), (500, 650)]),
        (500, 465, 471, "AG acceptor · frame intact", [(200, 350), (470, 650)]),
        (500, 520, 521, "frame broken", [(200, 350), (520, 650)]),
    ],
)
def test_drag_snaps_to_site_of_boundary(open_track, strand, position, pointer, base_number, text, expected_intervals):
    view = open_track(make_gene(strand), make_bases() if strand > 0 else reverse_complement(make_bases()))
    if strand < 0:
        position, pointer, base_number = LENGTH - position, LENGTH - pointer, LENGTH + 1 - base_number
        expected_intervals = sorted((LENGTH - end, LENGTH - start) for start, end in expected_intervals)
    click_base(view, 420, GLYPH_Y)
    original_intervals = get_intervals(view, "CDS")
    assert drag_boundary(view, position, pointer) == f"{base_number} · {text}"
    assert get_intervals(view, "CDS") == expected_intervals
    assert bool(view.data.faults) == (not text.endswith("intact"))
    assert view.session.undo_stack.count() == 1
    view.session.undo_stack.undo()
    assert get_intervals(view, "CDS") == original_intervals


def test_edge_in_other_track_wins_over_nearer_chance_site(open_track):
    view = open_track(make_gene(), other_features=[make_feature("exon", (300, 386))])
    click_base(view, 420, GLYPH_Y)
    assert drag_boundary(view, 350, 381) == "386 · edge in other · frame intact"
    view.session.change(view.session.project.with_track("annotation:other", visible=False), "hide track")
    wait_until_idle(view.session)
    assert drag_boundary(view, 386, 381) == "380 · GT donor · frame intact"


@pytest.mark.parametrize("modifier", [Qt.KeyboardModifier.AltModifier, Qt.KeyboardModifier.ShiftModifier])
def test_modifier_disables_snapping_and_broken_cds_is_marked(open_track, modifier):
    view = open_track(make_gene())
    click_base(view, 420, GLYPH_Y)
    drag_boundary(view, 350, 382, modifier)
    assert get_intervals(view, "mRNA") == [(50, 382), (500, 800)]
    assert "Fault: the CDS has 332 coding bases" in get_tooltip(view, 420)
    assert "Locus tag T_0001" in get_tooltip(view, 420)
    marked_image = view.grab().toImage()
    view.set_data(replace(view.data, faults={}))
    assert view.grab().toImage() != marked_image


def test_shift_key_toggles_snapping_during_drag(open_track):
    view = open_track(make_gene())
    click_base(view, 420, GLYPH_Y)
    press_and_move(view, 350, 383)
    QTest.keyPress(view, Qt.Key.Key_Shift)
    assert view.boundary_editor.drag.target.position == 383
    QTest.mouseMove(view, get_point(view, 384, GLYPH_Y))  # This event has no modifier.
    assert view.boundary_editor.drag.target.position == 380
    release_mouse(view)


def test_drag_never_shrinks_intron_to_frameshift(open_track):
    view = open_track(make_gene())
    click_base(view, 420, GLYPH_Y)
    drag_boundary(view, 350, 600)
    assert get_intervals(view, "CDS") == [(200, 495), (500, 650)]


def test_pseudogene_has_no_fault_mark(open_track):
    view = open_track(make_gene(pseudo="true"))
    click_base(view, 420, GLYPH_Y)
    drag_boundary(view, 500, 520)
    assert (view.data.edited.tolist(), view.data.faults) == ([True], {})


def test_escape_cancels_drag_and_keeps_selection(open_track):
    view = open_track(make_gene())
    click_base(view, 420, GLYPH_Y)
    image, focus_widget = view.grab().toImage(), view.window().focusWidget()
    press_and_move(view, 200, 260)
    assert view.grab().toImage() != image
    QTest.keyClick(view.window().focusWidget(), Qt.Key.Key_Escape)
    QTest.mouseMove(view, get_point(view, 170, GLYPH_Y))
    release_mouse(view)
    assert view.session.selection.feature.kind == "CDS" and not view.session.project.edits
    assert view.window().focusWidget() is focus_widget


def test_transcript_end_stops_at_cds_and_marks_glyph_as_edited(open_track):
    view = open_track(make_gene())
    click_base(view, 420, GLYPH_Y)
    assert drag_boundary(view, 800, 900) == "900"
    assert view.data.edited.tolist() == [True]
    drag_boundary(view, 50, 300)
    assert get_intervals(view, "gene") == [(200, 900)]
    assert get_intervals(view, "CDS") == [(200, 350), (500, 650)]


def test_only_handles_of_selected_feature_resize_and_elsewhere_drag_pans(open_track):
    view = open_track(make_gene())
    view.session.view.zoom(0.8)
    wait_until_idle(view.session)
    QTest.mouseMove(view, get_point(view, 351, GLYPH_Y))
    assert view.cursor().shape() == Qt.CursorShape.ArrowCursor
    click_base(view, 420, GLYPH_Y)
    QTest.mouseMove(view, get_point(view, 350, GLYPH_Y))
    assert view.cursor().shape() == Qt.CursorShape.SizeHorCursor
    drag_mouse(view, get_point(view, 300, GLYPH_Y), get_point(view, 260, GLYPH_Y))
    assert view.session.view.start == pytest.approx(140, abs=1) and not view.session.project.edits


def test_start_is_dragged_across_origin_and_back(open_track):
    bases = make_bases()[190:] + make_bases()[:190]
    view = open_track([make_feature("CDS", (10, 460))], bases, circular=True)
    view.session.view.jump(view.session.view.sequence, 700, 800)
    wait_until_idle(view.session)
    click_base(view, 1100, GLYPH_Y)
    assert view.session.clicked_position in (99, 100)
    assert drag_boundary(view, 1010, 983) == "981 · GTG · frame intact"
    assert get_intervals(view, "CDS") == [(980, 1460)] and view.data.edited.all()
    assert drag_boundary(view, 980, 1067) == "71 · ATG · frame intact"
    assert get_intervals(view, "CDS") == [(70, 460)]


def test_noncoding_feature_snaps_to_abutting_feature(open_track):
    neighbour = make_feature("tRNA", (500, 600), strand=-1)
    view = open_track([make_feature("terminator", (100, 200))], other_features=[neighbour])
    click_base(view, 150, GLYPH_Y)
    assert drag_boundary(view, 200, 395) == "400 · edge in other"
    assert get_intervals(view, "terminator") == [(100, 400)]


def test_click_records_base_until_other_selection(open_track):
    view = open_track(make_gene())
    session, images = view.session, []
    for position in (420, 600):
        click_base(view, position, GLYPH_Y)
        assert session.clicked_position == position
        view.pointer = None
        images.append(view.grab().toImage())
    assert images[0] != images[1]
    session.select(Selection(session.view.locus))
    assert session.clicked_position is None


def test_predicted_start_shows_probability_and_drag_does_not_wait_for_it(browser, qtbot, monkeypatch):
    view, analysis, gate = browser.stack.views["genes"], get_registry()["genes"], threading.Event()
    gene = next(gene for gene in list_genes(browser) if gene.strand > 0 and gene.size > 900)
    browser.session.go_to(get_feature_locus(gene), 0.1)
    click_gene(browser, gene)  # Opens the Gene panel, which changes the layout.
    targets = view.boundary_editor.targets.by_position[gene.start]
    position = max(targets.scores)
    browser.session.select(None)
    explain_gene = type(analysis).explain_gene
    monkeypatch.setattr(type(analysis), "explain_gene", lambda *arguments: gate.wait(60) and explain_gene(*arguments))
    QTest.mouseClick(view, LEFT_BUTTON, pos=get_point(view, gene.start + 300, GLYPH_Y))
    qtbot.waitUntil(lambda: view.boundary_editor.targets is not None, timeout=30_000)
    QTest.mousePress(view, LEFT_BUTTON, pos=get_point(view, gene.start, GLYPH_Y))
    QTest.mouseMove(view, get_point(view, position, GLYPH_Y))
    label_without_score = view.boundary_editor.drag.format_label()
    gate.set()
    wait_until_idle(browser.session)
    assert "TG" in label_without_score and "probability" not in label_without_score
    assert "probability" in view.boundary_editor.drag.format_label()
    release_mouse(view)
    assert [other.start for other in list_genes(browser) if other.end == gene.end] == [position]


def test_only_rejected_cds_has_outline(browser):
    session, gene = browser.session, list_genes(browser)[0]
    changes = ChangeSet(removed=(gene, replace(gene, kind="gene")))
    session.change(session.project.apply_changes(session.project.get_track("genes"), changes), "reject gene")
    wait_until_idle(session)
    assert browser.stack.views["genes"].data.rejected == [gene]

"""Adds evidence to the window, and checks its track, its export and its use in editing."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QDialogButtonBox, QMenu

from guiapp.genome.locus import Locus, get_feature_locus
from guiapp.plugins.evidence import get_gene_evidence, list_evidence_paths
from guiapp.project import evidence_summary
from guiapp.project.project import Project
from guiapp.project.storage.project_file import write_document
from guiapp.project.track_sources import AnnotationSource
from guiapp.ui.persistence.export_dialog import ExportDialog
from guiapp.ui.state.session import Selection
from guiapp.ui.tracks.junction_arcs import JunctionArcs
from guiapp.ui.tracks.menu import fill_track_menu
from guiapp.ui.widgets.figure import save_figure
from guiapp.ui.widgets.figure_options import FigureOptions
from guiapp.ui.widgets.theme import get_theme
from guiapp.ui.window.application import wait_until_idle
from guiapp.ui.window.figure_export import FigureStack
from tests.reads import SEQUENCE_LENGTH, generate_spliced_bases, write_bam
from tests.ui.annotation_helpers import drop_files, show_tab
from tests.ui.helpers import (
    click_base,
    drag_mouse,
    find_widget,
    get_point,
    mock_file_dialogs,
    trigger_action,
)

BAM_TRACK = "evidence:reads.bam"
# Its donor is 9 bases from the one that the reads support.
GFF3 = "".join(f"chr\tx\tCDS\t{start}\t{end}\t.\t+\t0\tID=c\n" for start, end in [(1041, 1109), (1201, 1260)])


@pytest.fixture
def bam(tmp_path):
    return write_bam(tmp_path / "reads.bam")


@pytest.fixture
def window(open_window, tmp_path):
    """A window without analyses, which would train on the random sequence."""
    (tmp_path / "genome.fna").write_bytes(b">chr\n" + generate_spliced_bases())
    (tmp_path / "genes.gff3").write_text(GFF3)
    window = open_window(workspace="annotate")
    window.session.project = Project(tracks=())
    window.opener.open([tmp_path / "genome.fna", tmp_path / "genes.gff3"], "chr:801-3300")
    wait_until_idle(window.session)
    window.session.amend(window.session.project.without_track("repeats"))  # A spliced annotation adds it.
    return window


def choose_track_action(window, track_id, text):
    fill_track_menu(menu := QMenu(window), window.stack.views[track_id])
    trigger_action(menu, text)
    wait_until_idle(window.session)


def list_paths(window):
    return list_evidence_paths(window.session.project.settings)


def get_band_y(view, name, fraction=0.5):
    band = view.layout_bands(view.canvas.height)[name]
    return band.top + fraction * band.height


def get_tooltip(view, position, name, fraction=0.5):
    return view.get_tooltip(QPointF(view.canvas.to_x(position), get_band_y(view, name, fraction)))


def test_dropping_and_removing_a_track_are_undoable_changes_of_evidence(window, bam):
    def list_track_ids():
        return [track_id for track_id in window.stack.views if track_id != "repeats"]  # Shown for any eukaryote.

    drop_files(window, bam, f"{bam}.bai")
    assert (list_paths(window), list_track_ids()) == ([str(bam)], ["annotation:genes", BAM_TRACK])
    choose_track_action(window, BAM_TRACK, "Remove")
    assert (list_paths(window), list_track_ids()) == ([], ["annotation:genes"])
    window.session.undo_stack.undo()
    assert list_paths(window) == [str(bam)] and BAM_TRACK in window.stack.views
    window.session.undo_stack.undo()
    assert list_paths(window) == [] and BAM_TRACK not in window.stack.views


def test_new_track_follows_predicted_genes():
    tracks = Project().with_settings({"evidence": "/a/x.bam\n/b/x.bam"}).tracks
    assert [track.id for track in tracks[:3]] == ["genes", "evidence:x.bam", "evidence:x.bam (2)"]


def test_unusable_file_changes_nothing(window, bam, monkeypatch, qtbot):
    bam.with_name("reads.bam.bai").unlink()
    mock_file_dialogs(monkeypatch, bam)
    with qtbot.waitSignal(window.session.problem) as problem:
        trigger_action(window, "Add Evidence")
    assert "samtools index reads.bam" in problem.args[0]
    assert list_paths(window) == []


def test_moved_project_keeps_its_evidence_and_track(window, bam, tmp_path, tmp_path_factory):
    window.opener.open([tmp_path / "genome.fna", tmp_path / "genes.gff3", bam])
    wait_until_idle(window.session)
    window.stack.views[BAM_TRACK].change_track("resize track", height=200)
    write_document(tmp_path / "a.framescope", window.opener.build_document())
    window.session.undo_stack.undo()
    directory = tmp_path.copy(tmp_path_factory.mktemp("moved") / "project")
    window.opener.open([directory / "a.framescope"])
    wait_until_idle(window.session)
    assert list_paths(window) == [str(directory / "reads.bam")]
    assert window.stack.views[BAM_TRACK].height() == 200


@pytest.mark.parametrize("is_flipped", [False, True])
def test_track_shows_depth_arcs_and_reads(window, bam, is_flipped):
    window.session.view.is_flipped = is_flipped
    drop_files(window, bam)
    view = window.stack.views[BAM_TRACK]
    assert get_tooltip(view, 1080, "coverage") == "Depth 6"
    assert get_tooltip(view, 1150, "junctions", 0.3) == "Intron: 6 reads\nchr:1,101-1,200\n100 bp, forward strand"
    assert get_tooltip(view, 3040, "junctions", 0.6).endswith("reverse strand")
    assert get_tooltip(view, 920, "alignments", 0.05).startswith("Read with 2 introns")
    image = view.grab().toImage()
    colours = [image.pixelColor(get_point(view, x, get_band_y(view, "coverage", 0.7))) for x in (1080, 1150)]
    assert colours == [QColor(get_theme().neutral), QColor(get_theme().canvas)]
    click_base(view, 1600, get_band_y(view, "junctions", 0.4))
    assert window.session.selection.locus == Locus("chr", 1500, 1700)
    arcs = JunctionArcs.from_introns(view.data.introns, view.canvas, 0, 44)
    assert arcs.introns["count"].tolist() == [6, 2, 1] and (np.diff(abs(arcs.rise)) < 0).all()
    assert JunctionArcs.from_introns(view.data.introns, view.canvas, 0, 6).rise.all()  # Drawing divides by the rise.


def test_wide_view_omits_reads_and_has_a_limit(window, bam, monkeypatch):
    drop_files(window, bam)
    view = window.stack.views[BAM_TRACK]
    window.session.go_to(Locus("chr", 0, 20_000))
    wait_until_idle(window.session)
    assert list(view.layout_bands(100)) == ["coverage", "junctions"] and not len(view.data.alignments)
    monkeypatch.setattr(evidence_summary, "_MAX_UNLIMITED_LENGTH", 0)
    monkeypatch.setattr(evidence_summary, "_MAX_READ_BYTES", 10)
    window.session.go_to(Locus("chr", 0, SEQUENCE_LENGTH))
    wait_until_idle(window.session)
    assert view.message == "Zoom in to see the reads"


def test_hints_are_evidence_and_coverage_only_on_request(window, tmp_path):
    (hints := tmp_path / "hints.gff").write_text("chr\tProtHint\tstart\t1001\t1003\t2\t+\t0\tsrc=M;mult=22;pri=4\n")
    (depth := tmp_path / "depth.bedgraph").write_text("chr\t1000\t1100\t7.5\n")
    drop_files(window, hints, depth)
    assert list_paths(window) == [str(hints)]
    tooltip = get_tooltip(window.stack.views["evidence:hints.gff"], 1001, "proteins")
    assert tooltip.startswith("Start codon: 22 proteins, high confidence")
    choose_track_action(window, "signal:depth", "Use as Evidence")
    assert "signal:depth" not in window.stack.views
    assert get_tooltip(window.stack.views["evidence:depth.bedgraph"], 1050, "coverage") == "Depth 7.5"
    choose_track_action(window, "evidence:hints.gff", "Open as Features")
    assert "annotation:hints" in window.stack.views


@pytest.mark.parametrize("extension", ["bw", "bedgraph"])
def test_exported_junctions_and_coverage_equal_the_reads(window, bam, tmp_path, monkeypatch, extension):
    drop_files(window, bam)
    paths = tmp_path / "out.bed", tmp_path / f"out.{extension}"
    for path in paths:
        mock_file_dialogs(monkeypatch, path)
        choose_track_action(window, BAM_TRACK, "Export Junctions or Coverage")
        dialog = next(dialog for dialog in window.findChildren(ExportDialog) if dialog.isVisible())
        dialog.findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Save).click()
        wait_until_idle(window.session)
    genome, query = window.session.genome, ("chr", 0, SEQUENCE_LENGTH)
    reads, exported = (get_gene_evidence(genome, {"evidence": text}) for text in (bam, f"{paths[0]}\n{paths[1]}"))
    assert reads.get_hints(*query).tolist() == exported.get_hints(*query).tolist() != []
    assert (reads.get_coverage(*query) == exported.get_coverage(*query)).all()


def test_vector_figure_has_arcs_and_their_legend(window, bam, tmp_path):
    drop_files(window, bam)
    stack, options = FigureStack(window.session), FigureOptions(900, 500, "px", 96, True)
    stack.figure.resize(*options.layout_size)
    wait_until_idle(window.session)
    save_figure(tmp_path / "a.svg", stack.figure, options)
    stack.discard()
    text = (tmp_path / "a.svg").read_text()
    assert "Intron, reverse strand" in text and get_theme().series[4] in text and "<image" not in text


def select_cds(window):
    (source,) = window.session.snapshot.list_sources(AnnotationSource)
    (cds,) = source.query().select_kind("CDS")
    window.session.select(Selection(get_feature_locus(cds), cds, source.track.id))
    wait_until_idle(window.session)
    return cds


def test_dragged_boundary_snaps_to_junction(window, tmp_path):
    rows = ("chr\tb2h\tintron\t1075\t1200\t0\t+\t.\tmult=85;src=E", "chr\tb2h\tintron\t1071\t1200\t0\t+\t.\tsrc=E")
    (path := tmp_path / "hints.gff").write_text("\n".join(rows))
    drop_files(window, path)
    window.session.go_to(Locus("chr", 600, 1800))
    select_cds(window)
    view = window.stack.views["annotation:genes"]
    drag_mouse(view, get_point(view, 1109, 12), get_point(view, 1070, 12))
    wait_until_idle(window.session)
    assert select_cds(window).pieces[0].end == 1074


def test_candidates_show_their_reads(window, bam):
    drop_files(window, bam)
    show_tab(window, "Gene")
    select_cds(window)
    candidate_list = find_widget(window, "border_chooser")
    trigger_action(window, "Next Exon Boundary")
    wait_until_idle(window.session)
    counts = {candidate.position: candidate.details["Reads"] for candidate in candidate_list.candidates}
    assert (counts[1100], counts[1109]) == ("6", "0")

"""The Gene panel on annotated genes, and the interplay of its edits with the predictions."""

import functools
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import guiapp
from guiapp.editing.structure import move_boundary
from guiapp.genes import training
from guiapp.genome.feature import Feature, Piece, get_stop_key
from guiapp.genome.features import Features
from guiapp.genome.genome import Annotation
from guiapp.genome.locus import Locus, get_feature_locus
from guiapp.project.editor import edit_gene
from guiapp.project.export import Export
from guiapp.ui.state.session import make_selection
from guiapp.ui.window.application import wait_until_idle
from tests.dna import make_genome
from tests.phage import SECOND_START, generate_phage_dna
from tests.spliced_dna import generate_spliced_dna
from tests.ui.annotation_helpers import click_button, show_tab
from tests.ui.gene_helpers import apply_candidate, click_frame, click_gene, get_gene_panel, list_genes, run_action
from tests.ui.helpers import find_widget, press_key

Key, TRACK_ID = Qt.Key, "annotation:known"


def make_annotated_genome(bases, rows):
    return replace(make_genome(bases), annotations=(Annotation("known", Features.from_features(rows)),))


def make_row(kind, pieces, **qualifiers):
    return Feature("chr", kind, tuple(pieces), qualifiers=tuple(qualifiers.items()))


def list_rows(window, track_id=TRACK_ID):
    return list(window.session.snapshot.get_source(window.session.project.get_track(track_id)).query())


def select_feature(window, feature, track_id=TRACK_ID):
    show_tab(window, "Gene")
    window.session.reveal(make_selection(feature, track_id))
    window.stack.setFocus()
    wait_until_idle(window.session)


def export_predictions(window, path):
    snapshot = window.session.snapshot
    Export(snapshot, (snapshot.get_source(snapshot.project.get_track("genes")),)).write([path])
    rows = (line.split("\t") for line in path.read_text().splitlines())
    return [(int(row[3]) - 1, int(row[4])) for row in rows if row[2:3] == ["CDS"]]


@pytest.fixture
def window(open_window):
    """The phage, annotated with the second start codon of gene 1 and with a start that is no start codon in gene 2."""
    rows = []
    for index, cds in enumerate(guiapp.find_genes(make_genome(generate_phage_dna()))):
        pieces = [Piece(cds.start + {1: SECOND_START, 2: 6}.get(index, 0), cds.end, cds.strand)]
        rows += [make_row(kind, pieces, locus_tag=f"T_{index}") for kind in ("gene", "CDS")]
    return open_window(make_annotated_genome(generate_phage_dna(), rows), locus="1-4000")


def test_annotated_gene_is_shown_and_its_start_moves_in_its_own_track(window):
    cds, predictions, panel = list_genes(window, TRACK_ID)[1], list_genes(window), get_gene_panel(window)
    select_feature(window, cds)
    assert find_widget(window, "gene_heading").text().startswith(f"T_1 {cds.start + 1:,}-{cds.end:,}")
    assert "The model starts it 45 bases upstream." in find_widget(window, "gene_verdict").text()
    assert (
        panel.score_bars.caption.startswith("Scores of the model")
        and not find_widget(window, "gene_accept").isVisible()
    )
    rows = map(panel.candidate_list.topLevelItem, range(len(panel.candidate_list.candidates)))
    assert [row.text(1) for row in rows if row.text(0)] == [f"{cds.start + 1:,}"]

    apply_candidate(window, [candidate.shift for candidate in panel.candidate_list.candidates].index(-SECOND_START))
    assert [row.pieces for row in list_rows(window) if row.label == "T_1"] == [predictions[1].pieces] * 2
    assert list_genes(window) == predictions and not panel.score_bars.caption
    assert find_widget(window, "gene_verdict").text().startswith("You moved its start. The model calls exactly this")
    click_button(window, "gene_revert")
    assert not window.session.project.edits and panel.context.gene == cds


def test_annotated_gene_is_deleted_and_restored_but_not_accepted(window):
    before = list_rows(window)
    select_feature(window, next(row for row in before if (row.kind, row.label) == ("gene", "T_1")))
    press_key(window, Key.Key_A)
    assert "Only a predicted gene" in window.banner.message.text() and not window.session.project.edits
    press_key(window, Key.Key_R)
    assert list_rows(window) == [row for row in before if row.label != "T_1"]
    assert find_widget(window, "gene_verdict").text().startswith("You deleted")
    press_key(window, Key.Key_U)
    assert list_rows(window) == before


def test_faulty_gene_of_working_annotation_is_found_and_repaired_from_codon(window):
    predicted = list_genes(window)[2]
    run_action(window, "Go to Next Faulty Gene")
    assert window.session.selection.track_id == TRACK_ID and window.session.selection.feature.label == "T_2"
    assert "no start codon" in find_widget(window, "gene_faults").text()
    window.session.go_to(Locus("chr", predicted.start - 30, predicted.start + 120))
    wait_until_idle(window.session)
    click_frame(window, predicted.start + 1.5, predicted.start % 3)
    press_key(window, Key.Key_S)
    assert list_genes(window, TRACK_ID)[2].pieces == predicted.pieces
    assert not find_widget(window, "gene_faults").isVisible()


def test_start_codon_inside_gene_creates_nested_gene_without_fault(window):
    outer = list_genes(window, TRACK_ID)[0]
    window.session.go_to(Locus("chr", outer.start - 30, outer.start + 120))
    wait_until_idle(window.session)
    click_frame(window, outer.start + SECOND_START + 1.5, outer.start % 3)
    press_key(window, Key.Key_C)
    first, nested = list_genes(window, TRACK_ID)[:2]
    assert first == outer and nested.pieces == ((outer.start + SECOND_START, outer.end, 1),)
    assert nested.label != outer.label and not get_gene_panel(window).context.issues


def test_selected_isoform_is_edited_with_its_transcript_and_exons(open_window):
    bases, genes = generate_spliced_dna(20_000)
    cds = next(gene for gene in genes if len(gene.pieces) > 2 and gene.strand > 0)
    exons = [cds.pieces[0]._replace(start=cds.start - 50), *cds.pieces[1:]]
    span = [Piece(cds.start - 50, cds.end, 1)]
    rows = [make_row("gene", span, ID="g")]
    for name in ("t1", "t2"):
        rows += [make_row("mRNA", exons, ID=name, Parent="g"), make_row("CDS", cds.pieces, ID=f"c{name}", Parent=name)]
        rows += [make_row("exon", [exon], Parent=name) for exon in exons]
    window = open_window(make_annotated_genome(bases, rows))
    window.session.change(window.session.project.without_track("genes"), "remove track")
    select_feature(window, next(row for row in list_rows(window) if row.get("ID") == "t2"))
    assert "(2 of 2)" in find_widget(window, "gene_heading").text()
    assert not get_gene_panel(window).context.issues
    for key in (Key.Key_N, Key.Key_BracketLeft):
        QTest.keyClick(window.stack, key)
    wait_until_idle(window.session)
    donor = get_gene_panel(window).context.gene.pieces[0].end
    assert donor < exons[0].end and bases[donor : donor + 2] == b"GT"
    for name, expected_end in (("t1", exons[0].end), ("t2", donor)):
        members = [row for row in list_rows(window) if name in (row.get("ID"), row.get("Parent"))]
        assert [row.pieces[0].end for row in members if row.start <= cds.start] == [expected_end] * 3


def open_with_fused_prediction(open_window):
    """Return a window, a prediction, and the two genes into which the reference splits it."""
    bases, genes = generate_spliced_dna(200_000)
    whole = next(gene for gene in genes if len(gene.pieces) > 3 and gene.strand > 0)
    head_length = sum(piece.end - piece.start for piece in whole.pieces[:2])
    parts = [
        replace(whole, pieces=whole.pieces[:2], partial3=True),
        replace(whole, pieces=whole.pieces[2:], partial5=True, phase=-head_length % 3),
    ]
    reference = Features.from_features([*parts, *(gene for gene in genes if gene != whole)])
    window = open_window(make_annotated_genome(bases, reference), locus=f"1-{whole.end + 5000}", organism="eukaryote")
    return window, next(gene for gene in list_genes(window) if gene.pieces == whole.pieces), parts


def test_create_on_reference_gene_copies_it_and_not_the_rejected_fused_prediction(open_window, tmp_path):
    window, fused, parts = open_with_fused_prediction(open_window)
    select_feature(window, fused, "genes")
    press_key(window, Key.Key_R)
    for part in parts:
        select_feature(window, part)
        press_key(window, Key.Key_C)
    expected = sorted(piece[:2] for part in parts for piece in part.pieces)
    exported = export_predictions(window, tmp_path / "genes.gff3")
    assert sorted(piece for piece in exported if parts[0].start <= piece[0] < parts[1].end) == expected


def test_accepted_gene_suppresses_prediction_that_parameter_change_brings_back(open_window, tmp_path):
    window, fused, _ = open_with_fused_prediction(open_window)
    window.session.set_values({"organism": "prokaryote"})  # This finder calls the ORFs of single exons.
    overlapping_genes = (gene for gene in list_genes(window) if fused.clip_pieces(gene.start, gene.end))
    accepted = next(gene for gene in overlapping_genes if get_stop_key(gene) != get_stop_key(fused))
    select_feature(window, accepted, "genes")
    press_key(window, Key.Key_A)
    window.session.set_values({"organism": "eukaryote"})
    exported = export_predictions(window, tmp_path / "genes.gff3")
    overlapping = sorted(piece for piece in exported if accepted.clip_pieces(*piece))
    assert overlapping == sorted(piece[:2] for piece in accepted.pieces)
    both = Features.from_features([replace(gene, qualifiers=()) for gene in (accepted, fused)])
    assert ["overlaps" in issue.message for issue in guiapp.check_genes(window.session.genome, both)] == [True]


@pytest.mark.parametrize("gene_index", [1, 3])
def test_edited_partial_gene_at_origin_is_exported_once_after_ticking_circular(open_window, tmp_path, gene_index):
    bases = generate_phage_dna()
    origin = guiapp.find_genes(make_genome(bases))[gene_index].start + 300
    window = open_window(make_genome(bases[origin:] + bases[:origin]), locus="1-4000")
    partial = list_genes(window)[0]
    assert partial.start < 3 and (partial.partial5 or partial.partial3)
    click_gene(window, partial)
    press_key(window, Key.Key_A)
    QTest.keyClick(find_widget(window, "circular"), Key.Key_Space)
    wait_until_idle(window.session)
    exported = export_predictions(window, tmp_path / "genes.gff3")
    assert window.session.view.sequence.circular and len(exported) == 16
    assert [piece for piece in exported if piece[0] < partial.end or piece[1] > len(bases)] == [partial.pieces[0][:2]]


def test_retraining_on_annotation_uses_edits(browser, monkeypatch):
    def record_training(genome, organism, code, genes, inputs):
        training_sets.append({gene.pieces for gene in genes or ()})
        return train(genome, organism, code, genes, inputs)

    train, training_sets = training.train, []
    monkeypatch.setattr("guiapp.genes.training.train", record_training)
    track_id = browser.session.project.annotation_tracks[0].id
    moved, deleted = list_genes(browser, track_id)[2:4]
    for cds, key in ((deleted, Key.Key_R), (moved, Key.Key_BracketRight if moved.strand > 0 else Key.Key_BracketLeft)):
        select_feature(browser, cds, track_id)
        press_key(browser, key)
    edited = browser.session.selection.feature
    assert get_feature_locus(edited) != get_feature_locus(moved)
    run_action(browser, "Retrain on the Annotation")
    assert training_sets[-1] & {moved.pieces, deleted.pieces, edited.pieces} == {edited.pieces}


def test_long_heading_wraps_to_at_most_two_lines(open_window):
    bases, genes = generate_spliced_dna(20_000)
    cds = next(gene for gene in genes if len(gene.pieces) > 2)
    window = open_window(make_annotated_genome(bases, [make_row("CDS", cds.pieces, locus_tag="LONG_PREFIX_" * 3)]))
    window.session.set_workspace("annotate")
    window.resize(1280, 720)
    select_feature(window, list_rows(window)[0])
    heading = find_widget(window, "gene_heading")
    assert heading.fontMetrics().horizontalAdvance(heading.text()) > heading.width()
    assert heading.wordWrap()
    for width in (1280, 1000):
        window.resize(width, 720)
        wait_until_idle(window.session)
        assert round(heading.height() / heading.fontMetrics().lineSpacing()) == 2


def test_prediction_with_a_broken_frame_is_compared_with_the_call_of_the_model(open_window):
    window = open_window(make_genome(generate_spliced_dna(20_000)[0]), organism="eukaryote")
    cds = next(
        g for g in list_genes(window) if g.strand > 0 and max(g.pieces, key=lambda p: p.end - p.start) != g.pieces[0]
    )
    operation = functools.partial(move_boundary, position=cds.pieces[0].end, target=cds.pieces[0].end + 1)
    result = edit_gene(window.session.snapshot, "genes", cds, operation)
    window.session.change(result.project, "move donor")
    select_feature(window, result.selected, "genes")
    assert "The model calls it with other splice sites" in get_gene_panel(window).context.status_text

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import guiapp
from guiapp.api.evaluation import get_bias_warning
from guiapp.editing.validation.validator import check_genes
from guiapp.genome.feature import Piece
from guiapp.genome.genome import Annotation, Genome
from guiapp.genome.locus import Locus
from guiapp.genome.reading_frames import compute_piece_frames
from guiapp.runtime.files import example_path
from guiapp.runtime.jobs import report_progress
from guiapp.ui.editing.logo import LogoView, compute_letter_heights
from guiapp.ui.window.application import wait_until_idle
from tests.dna import make_genome
from tests.phage import write_phage
from tests.project.edits import record_edit
from tests.spliced_dna import generate_spliced_dna
from tests.ui.annotation_helpers import click_button, click_cell, drop_files, show_tab
from tests.ui.gene_helpers import apply_candidate, click_frame, click_gene, get_gene_panel, list_genes, run_action
from tests.ui.helpers import LEFT_BUTTON, drag_mouse, enter_text, find_widget, get_point, mock_file_dialogs, press_key

Key, CONTROL = Qt.Key, Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def window(open_window, tmp_path):
    """The main window, showing the first 4 kb of the synthetic phage."""
    return open_window(write_phage(tmp_path), locus="1-4000")


def open_spliced_genome(open_window):
    bases, features = generate_spliced_dna(200_000)
    genome = Genome("spliced", make_genome(bases).sequences, (Annotation("known", features),))
    return open_window(genome, locus="1-20000", organism="eukaryote", train_on="annotation")


def test_genes_are_predicted_automatically_with_sliders_and_frame_posteriors(browser):
    drawn, posteriors = browser.stack.views["genes"].data.features, browser.stack.views["frames"].posteriors
    drawn = drawn.take((drawn.start > 0) & (drawn.end < 20_000) & (drawn.end - drawn.start > 600))
    assert len(drawn) > 10 and set(drawn) < set(list_genes(browser))
    assert find_widget(browser, "max_overlap").isVisible()
    assert not find_widget(browser, "max_intron").isVisible()
    offsets = np.array([drawn.start, drawn.end]) - posteriors.locus.start
    bins = offsets * posteriors.coding.shape[1] // posteriors.locus.length
    best_frames = [posteriors.coding[:, start:end].mean(axis=1).argmax() for start, end in bins.T]
    assert best_frames == compute_piece_frames(drawn).tolist()


def test_frames_track_uses_genetic_code_of_model(window):
    def count_stop_codons():
        return np.count_nonzero(window.stack.views["frames"].data.codons.residues == ord("*"))

    before = count_stop_codons()
    QTest.keyClicks(find_widget(window, "code"), "4")
    wait_until_idle(window.session)
    assert window.stack.views["frames"].posteriors.code == 4 and count_stop_codons() < before


def test_gene_track_updates_during_drag_and_keeps_accepted_gene(window):
    first, slider = list_genes(window)[0], find_widget(window, "min_gene_length_slider")
    click_gene(window, first)
    click_button(window, "gene_accept")
    handle = QPoint(7 + round((slider.width() - 14) * slider.value() / 1000), slider.height() // 2)
    QTest.mousePress(slider, LEFT_BUTTON, pos=handle)
    QTest.mouseMove(slider, QPoint(slider.width() - 2, handle.y()))
    wait_until_idle(window.session)
    glyphs = window.stack.views["genes"].data
    assert list(glyphs.features) == [first] and glyphs.edited.all()
    QTest.mouseRelease(slider, LEFT_BUTTON)


def test_clicking_gene_shows_explanation(window):
    gene = list_genes(window)[1]
    click_gene(window, gene)
    assert get_gene_panel(window).isVisible()
    assert find_widget(window, "gene_verdict").text().startswith("Called")
    log_odds = sum(get_gene_panel(window).score_bars.parts.values())
    assert 1 / (1 + np.exp(-log_odds)) == pytest.approx(gene.score, abs=0.002)
    candidate_list = get_gene_panel(window).candidate_list
    rows = map(candidate_list.topLevelItem, range(len(candidate_list.candidates)))
    assert [row.text(1) for row in rows if row.text(0)] == [f"{gene.start + 1:,}"]


def test_unpredicted_orf_names_conflicting_gene_and_is_created_in_working_annotation(browser):
    click_frame(browser, 2800, 4)
    orf, before = get_gene_panel(browser).context.gene, list_genes(browser)
    track_id = browser.session.project.annotation_tracks[0].id
    annotated = list_genes(browser, track_id)
    assert "Not called by the model" in find_widget(browser, "gene_verdict").text()
    click_button(browser, "gene_create")
    (created,) = set(list_genes(browser, track_id)) - set(annotated)
    assert created.pieces == orf.pieces and created.get("locus_tag") and list_genes(browser) == before
    click_button(browser, "gene_rival")
    conflicting_gene = browser.session.selection.feature
    assert conflicting_gene.pieces in [gene.pieces for gene in before]
    assert conflicting_gene.start < 2800 < conflicting_gene.end


def test_rejected_gene_stays_selectable_and_can_be_reverted_and_undone(window):
    before = list_genes(window)
    click_gene(window, before[1])
    press_key(window, Key.Key_R)
    assert list_genes(window) == before[:1] + before[2:]
    press_key(window, Key.Key_Escape)
    click_gene(window, before[1], y=window.stack.views["genes"].height() - 11)
    assert find_widget(window, "gene_verdict").text().startswith("You rejected")
    click_button(window, "gene_revert")
    assert list_genes(window) == before
    press_key(window, Key.Key_Z, CONTROL)
    assert before[1] not in list_genes(window)


@pytest.mark.parametrize("gene_index", [1, 3])
def test_each_rapid_key_press_moves_start_while_panel_is_collapsed(window, gene_index):
    gene = list_genes(window)[gene_index]
    click_gene(window, gene)
    candidates = [option.gene for option in get_gene_panel(window).context.candidates["Start"]][:: gene.strand]
    window.bottom_tabs.set_folded(True)
    for _ in range(2):
        QTest.keyClick(window.stack, Key.Key_BracketRight if gene.strand > 0 else Key.Key_BracketLeft)
    wait_until_idle(window.session)
    expected = candidates[candidates.index(gene) + 2]
    assert list_genes(window)[gene_index] == expected == window.session.selection.feature


def test_start_can_move_to_any_codon_and_invalid_start_is_flagged(window):
    gene = list_genes(window)[1]
    window.session.go_to(Locus(gene.seqid, gene.start - 30, gene.start + 120))
    wait_until_idle(window.session)
    click_frame(window, gene.start + 7.5, gene.start % 3)
    press_key(window, Key.Key_S)
    assert list_genes(window)[1].start == gene.start + 6
    press_key(window, Key.Key_Escape)
    run_action(window, "Go to Next Faulty Gene")
    assert "no start codon" in find_widget(window, "gene_faults").text()


def test_create_gene_uses_longest_orf_in_selection(window):
    gene, ruler = list_genes(window)[3], window.stack.ruler
    enter_text(window, "min_gene_length", "5000")
    drag_mouse(ruler, get_point(ruler, gene.start - 40), get_point(ruler, gene.end + 40))
    run_action(window, "Create Gene")
    assert [created.pieces for created in list_genes(window)] == [gene.pieces]


def test_edits_persist_after_retraining_and_loading_model(browser, monkeypatch, tmp_path):
    moved, rejected = list_genes(browser)[2:4]
    click_gene(browser, moved)
    press_key(browser, Key.Key_BracketRight)
    moved = browser.session.selection.feature
    click_gene(browser, rejected)
    press_key(browser, Key.Key_R)
    press_key(browser, Key.Key_Escape)
    for actions, name, expected_text in (
        (["Retrain on the Annotation", "Save Model"], "annotated", "genes annotated in"),
        (["Retrain on the Sequence"], "", "genes found in"),
        (["Load Model"], "annotated", "Loaded from annotated.fsmodel"),
        (["Retrain on the Edited Genes"], "edited", "Loaded from edited.fsmodel"),
    ):
        mock_file_dialogs(monkeypatch, tmp_path / f"{name}.fsmodel")
        for action in actions:
            run_action(browser, action)
        assert expected_text in find_widget(browser, "gene_model").text()
        assert [gene for gene in list_genes(browser) if gene.end in (moved.end, rejected.end)] == [moved]


def test_invalid_model_file_is_rejected_without_changes(window, monkeypatch):
    mock_file_dialogs(monkeypatch, example_path())
    run_action(window, "Load Model")
    assert "not a Framescope gene model" in window.banner.message.text() and window.session.undo_stack.isClean()


def test_finder_without_wide_density_does_not_run_above_its_length_limit(open_window, monkeypatch, tmp_path):
    monkeypatch.setattr("guiapp.plugins.genes.Genes.max_view_length", 5000)
    monkeypatch.setattr("guiapp.plugins.genes.Genes.has_wide_density", False)
    monkeypatch.setattr("guiapp.ui.tracks.frames.MAX_CODON_BASES_PER_PIXEL", 1)
    monkeypatch.setattr("guiapp.genes.training.train", lambda *arguments: training_calls.append(arguments))
    training_calls = []
    window = open_window(write_phage(tmp_path))
    run_action(window, "Predict Genes")
    assert window.stack.views["genes"].message.startswith("Zoom in") and not training_calls


@pytest.mark.parametrize("strand", [1, -1])
def test_exon_boundaries_can_be_moved_in_sequence(open_window, strand):
    window = open_spliced_genome(open_window)
    assert find_widget(window, "max_intron").isVisible()
    assert not find_widget(window, "max_overlap").isVisible()
    gene = next(gene for gene in list_genes(window) if len(gene.pieces) > 2 and gene.strand == strand)
    window.session.go_to(Locus(gene.seqid, gene.start, gene.end), margin=0.2)
    wait_until_idle(window.session)
    click_gene(window, gene)
    gene_panel, move_count = get_gene_panel(window), 0
    for _ in gene_panel.context.candidates:
        options = gene_panel.candidate_list.candidates
        other_rows = [row for row, option in enumerate(options) if option.gene != gene_panel.context.gene]
        if other_rows:
            apply_candidate(window, max(other_rows, key=lambda row: options[row].score))
            move_count += 1
        press_key(window, Key.Key_N)
    edited = window.session.selection.feature
    assert np.count_nonzero(np.array(edited.pieces) != np.array(gene.pieces)) == move_count > 1
    assert edited in list_genes(window) and gene not in list_genes(window)
    assert not check_genes(window.session.genome, guiapp.Features.from_features([edited]))


def test_splice_model_shows_logo_and_context_tree_of_clicked_position(open_window):
    window = open_spliced_genome(open_window)
    run_action(window, "Show Splice Model")
    view = next(view for view in window.findChildren(LogoView) if view.isVisible())
    heights, boundary = compute_letter_heights(view.profile.frequencies), view.profile.boundary
    before = view.grab().toImage()
    assert view.profile.name == "donor" and heights[boundary, 2] == heights[boundary + 1, 3] == pytest.approx(2)
    QTest.mouseClick(view, LEFT_BUTTON, pos=QPoint(75, 60))
    QTest.keyClick(view, Key.Key_Right)
    assert view.position == 1 and view.grab().toImage() != before


def test_accuracy_panel_switches_to_gene_track_when_gene_parameter_changes(browser):
    enter_text(browser, "confidence", "0.99")
    assert find_widget(browser, "scored_lane").key == "genes"


def test_cancel_stops_training_and_hides_gene_track(window, monkeypatch, qtbot):
    def train_until_cancelled(*arguments):
        while True:
            report_progress("Training")

    monkeypatch.setattr("guiapp.genes.training.train", train_until_cancelled)
    QTest.keyClicks(find_widget(window, "code"), "4")
    qtbot.waitUntil(find_widget(window, "cancel").isVisible)
    click_button(window, "cancel")
    assert "genes" not in window.stack.views


def test_key_press_in_combo_box_selects_item_and_does_not_edit_gene(window):
    click_gene(window, list_genes(window)[1])
    enter_text(window, "confidence", "0.6")
    QTest.keyClick(find_widget(window, "organism"), Key.Key_P)
    find_widget(window, "organism").setFocus()
    for key in (Key.Key_R, Key.Key_C):
        press_key(window, key)
    assert window.session.get_value("organism") == "prokaryote" and not window.session.project.edits


def test_typing_in_qualifier_cell_keeps_first_character(window):
    click_gene(window, list_genes(window)[1])
    show_tab(window, "Features")
    click_cell(window, "qualifiers", 0, 1)
    press_key(window, Key.Key_R)
    assert len(list_genes(window)) == 16 and QApplication.focusWidget().text() == "r"


def test_loaded_model_is_reset_when_another_genome_opens(browser, monkeypatch, tmp_path):
    mock_file_dialogs(monkeypatch, tmp_path / "annotated.fsmodel")
    for action in ("Retrain on the Annotation", "Save Model", "Load Model"):
        run_action(browser, action)
    assert not get_bias_warning(browser.session.project.settings)
    enter_text(browser, "confidence", "0.7")
    drop_files(browser, write_phage(tmp_path))
    assert browser.session.project.settings == {"confidence": 0.7}
    show_tab(browser, "Gene")
    assert "General prokaryote model" in find_widget(browser, "gene_model").text()


def test_topology_stays_circular_if_edited_gene_crosses_origin(window):
    session, length = window.session, window.session.view.sequence.length
    QTest.keyClick(find_widget(window, "circular"), Key.Key_Space)
    gene = replace(list_genes(window)[0], pieces=(Piece(length - 30, length + 60, 1),))
    session.change(record_edit(session.project, session.project.get_track("genes"), None, gene), "create")
    QTest.keyClick(find_widget(window, "circular"), Key.Key_Space)
    assert session.view.sequence.circular and find_widget(window, "circular").isChecked()
    assert "crosses the origin" in window.banner.message.text()


def test_candidate_list_stops_resizing_when_its_rows_just_fit(window, monkeypatch):
    """At this height, a horizontal scroll bar would toggle the vertical one, and each toggle fits the columns."""
    click_gene(window, list_genes(window)[0])
    candidate_list, fit_count = get_gene_panel(window).candidate_list, 0
    fit_columns, row_count = candidate_list._fit_columns, candidate_list.topLevelItemCount()

    def count_fit():
        nonlocal fit_count
        if (fit_count := fit_count + 1) < 20:  # Ends the loop that this test detects.
            fit_columns()

    monkeypatch.setattr(candidate_list, "_fit_columns", count_fit)
    height = candidate_list.header().height() + row_count * candidate_list.sizeHintForRow(0)
    for width in range(200, 320, 20):
        fit_count = 0
        candidate_list.setFixedSize(width, height)
        for _ in range(20):
            QApplication.processEvents()
        assert 0 < fit_count < 5

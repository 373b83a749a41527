"""An annotator's decisions about RNA genes and pseudogenes, from the window to the exported files."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialogButtonBox

import guiapp
from guiapp.ui.persistence.export_dialog import ExportDialog
from guiapp.ui.state.session import make_selection
from guiapp.ui.window.application import wait_until_idle
from tests.formats.ncbi import HAS_TBL2ASN, parse_table, run_command, run_tbl2asn
from tests.ui.annotation_helpers import click_button, set_qualifier, show_tab
from tests.ui.gene_helpers import get_gene_panel
from tests.ui.helpers import LEFT_BUTTON, click_base, enter_text, mock_file_dialogs, press_key, trigger_action


@pytest.fixture
def window(open_window, tmp_path):
    """The main window, showing the bare example with one frameshift, which a known protein confirms."""
    bases, title = guiapp.example().first.get_bases(), b">chr [organism=Chlamydia trachomatis] [strain=X]\n"
    (path := tmp_path / "mutant.fna").write_bytes(title + bases[:2600] + bases[2601:])
    genes = guiapp.example().annotations[0].features.select_kind("CDS")
    gene = next(cds for cds in genes if cds.start < 2600 < cds.end)
    (proteins_path := tmp_path / "known.faa").write_text(f">known\n{gene.get('translation')}\n")
    window = open_window(path)
    window.session.set_values({"proteins": str(proteins_path)})
    wait_until_idle(window.session)
    return window


def list_features(window, track_id):
    return list(window.session.snapshot.get_source(window.session.project.get_track(track_id)).query())


def click_feature(window, feature, track_id):
    window.session.reveal(make_selection(feature, track_id))
    show_tab(window, "Gene")
    click_base(window.stack.views[track_id], (feature.start + feature.end) / 2, 10)
    assert window.session.selection.feature == feature


def export_whole_annotation(window, monkeypatch, path):
    """Return the exported features other than genes, by their pieces."""
    trigger_action(window, "Export")
    dialog = window.findChildren(ExportDialog)[-1]
    dialog.export_box.setCurrentIndex(dialog.export_box.findText("Whole annotation (predicted)"))
    wait_until_idle(window.session)
    mock_file_dialogs(monkeypatch, path)
    QTest.mouseClick(dialog.findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Save), LEFT_BUTTON)
    wait_until_idle(window.session)
    window.activateWindow()
    return {row.pieces: row for row in guiapp.load(path).annotations[0].features if row.kind not in ("gene", "source")}


def test_rna_gene_is_rejected_and_reverted_in_its_own_track(window):
    trna = next(row for row in list_features(window, "rna") if row.kind == "tRNA")
    click_feature(window, trna, "rna")
    press_key(window, Qt.Key.Key_R)
    assert [(edit.track_id, edit.old, edit.new) for edit in window.session.project.edits] == [("rna", trna, None)]
    assert get_gene_panel(window).feature_view.verdict.text().startswith("You rejected this gene.")
    assert window.stack.views["rna"].data.rejected == [trna]
    click_button(window, "gene_feature_revert")
    assert not window.session.project.edits and trna in list_features(window, "rna")


def test_exports_hold_exactly_the_decisions_and_keep_their_tags(window, monkeypatch, tmp_path):
    before = export_whole_annotation(window, monkeypatch, tmp_path / "before.gbk")
    rejected_trna, copied_trna = [row for row in list_features(window, "rna") if row.kind == "tRNA"][:2]
    pseudogene = next(row for row in list_features(window, "pseudogenes") if row.start < 2600 < row.end)
    fragments = [row for row in list_features(window, "genes") if row.start < 3500 and row.end > 2300]
    gene = list_features(window, "genes")[8]
    for feature, track_id, button in (
        (rejected_trna, "rna", "reject"),
        (copied_trna, "rna", "copy"),
        (pseudogene, "pseudogenes", "reject"),
    ):
        click_feature(window, feature, track_id)
        click_button(window, f"gene_feature_{button}")
    click_feature(window, gene, "genes")
    set_qualifier(window, "product", "my protein")
    after = export_whole_annotation(window, monkeypatch, tmp_path / "after.gbk")
    assert before.keys() - after.keys() == {rejected_trna.pieces, pseudogene.pieces}
    assert after.keys() - before.keys() == {fragment.pieces for fragment in fragments}
    assert after[gene.pieces].get("product") == "my protein"

    mock_file_dialogs(monkeypatch, project_path := tmp_path / "mine.framescope")
    trigger_action(window, "Save Project")
    wait_until_idle(window.session)
    run_command("annotate", project_path, "-o", tmp_path / "reopened.gbk")
    assert (tmp_path / "reopened.gbk").read_text() == (tmp_path / "after.gbk").read_text()
    run_command("submission", project_path, "-o", tmp_path / "mine")
    submitted_tags = [entry.get("locus_tag") for entry in parse_table((tmp_path / "mine.tbl").read_text())]
    assert set(filter(None, submitted_tags)) == {row.get("locus_tag") for row in after.values()}
    assert not HAS_TBL2ASN or not [line for line in run_tbl2asn(tmp_path / "mine") if "LOCUS_TAG" not in line]

    enter_text(window, "confidence", "0.02")
    tuned = export_whole_annotation(window, monkeypatch, tmp_path / "tuned.gbk")
    assert len(tuned) > len(after) and len({row.get("locus_tag") for row in tuned.values()}) == len(tuned)
    assert all(tuned[key].get("locus_tag") == before[key].get("locus_tag") for key in before.keys() & tuned.keys())

import re

import pytest
from click.testing import CliRunner
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialogButtonBox

from guiapp.cli.main import main
from guiapp.formats.loading.load import load
from guiapp.runtime.files import example_path
from guiapp.ui.persistence.export_dialog import ExportDialog
from guiapp.ui.persistence.submission_dialog import SubmissionDialog
from guiapp.ui.window.application import wait_until_idle
from tests.phage import write_phage
from tests.ui.annotation_helpers import EXONS, PROTEIN, drop_files, set_qualifier, write_small_genome
from tests.ui.gene_helpers import list_genes
from tests.ui.helpers import LEFT_BUTTON, enter_text, mock_file_dialogs, press_key, trigger_action


@pytest.fixture
def run_export(monkeypatch):
    def run_export(window, key, path, scope="Everything", prefix="", added_tracks=()):
        """Export the item `key` through the dialog, and return the dialog's last status text."""
        trigger_action(window, "Export")
        dialog = window.findChildren(ExportDialog)[-1]
        assert dialog.export_box.findData(key) >= 0
        dialog.export_box.setCurrentIndex(dialog.export_box.findData(key))
        for title in added_tracks:
            [item] = dialog.track_list.findItems(title, Qt.MatchFlag.MatchStartsWith)
            dialog.track_list.setCurrentItem(item)
            QTest.keyClick(dialog.track_list, Qt.Key.Key_Space)
        dialog.scope.setCurrentText(scope)
        QTest.keyClicks(dialog.prefix, prefix)
        wait_until_idle(window.session)
        mock_file_dialogs(monkeypatch, path)
        buttons = dialog.findChild(QDialogButtonBox)
        QTest.mouseClick(buttons.button(QDialogButtonBox.StandardButton.Save), LEFT_BUTTON)
        status_text = dialog.status_label.text()
        dialog.close()
        wait_until_idle(window.session)
        return status_text

    return run_export


def run_command(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output


def test_unedited_track_exports_match_command_output(browser, run_export, tmp_path):
    for key, extension, command in (
        ("genes", "gff3", ["genes", "--locus-tag-prefix", "ABC"]),
        ("regions", "bed", ["regions"]),
        ("ami", "bedgraph", ["tracks", "--measure", "ami"]),
        ("sequence annotation:example", "gbk", ["convert"]),
    ):
        window_path, command_path = tmp_path / f"window.{extension}", tmp_path / f"command.{extension}"
        run_export(browser, key, window_path, prefix="ABC" * (key == "genes"))
        run_command(*command, example_path(), "-o", command_path)
        assert window_path.read_bytes() == command_path.read_bytes()


def test_edited_prediction_export_matches_command_on_saved_project(browser, run_export, tmp_path):
    browser.session.change(browser.session.project.with_track("annotation:example", visible=False), "hide")
    browser.stack.setFocus()
    press_key(browser, Qt.Key.Key_F)
    set_qualifier(browser, "product", "my protein")
    run_export(browser, "genes", tmp_path / "window.gff3")
    browser.autosave.save_to(tmp_path / "p.framescope")
    run_command("genes", tmp_path / "p.framescope", "-o", tmp_path / "command.gff3")
    assert (tmp_path / "window.gff3").read_text() == (tmp_path / "command.gff3").read_text()
    assert (tmp_path / "window.gff3").read_text().count("product=my protein") == 1


def test_export_scopes_formats_and_input_overwrite_guard(open_window, run_export, tmp_path):
    fasta, annotation = write_small_genome(tmp_path)
    window = open_window(fasta, annotation)
    (tmp_path / "depth.bedgraph").write_text("chr1\t0\t3000\t2.5\nchr1\t3000\t4000\t1\nchr2\t0\t900\t7\n")
    drop_files(window, tmp_path / "depth.bedgraph")
    enter_text(window, "locus", "zinc finger")
    set_qualifier(window, "product", "my protein")
    assert "no faults" in run_export(window, "annotation:small", tmp_path / "a.faa", "The selection")
    header, residues = (tmp_path / "a.faa").read_text().splitlines()
    assert "my protein" in header and residues == PROTEIN
    run_export(window, "sequence annotation:small", tmp_path / "a.gbk", "The selection")
    extracted = load(tmp_path / "a.gbk")
    assert extracted.length == 414
    cds = extracted.annotations[0].features.select_kind("CDS")[0]
    assert cds.get_bases(extracted.first).upper() == b"".join(EXONS)
    enter_text(window, "locus", "chr1:101-200")
    run_export(window, "signal:depth", tmp_path / "a.bedgraph", "The view")
    assert (tmp_path / "a.bedgraph").read_text().splitlines()[-1:] == ["chr1\t100\t200\t2.5"]
    run_export(window, "sequence", tmp_path / "a.fna")
    assert load(tmp_path / "a.fna").length == 8000
    assert "3 errors" in run_export(window, "annotation:small", tmp_path / "a.tbl")

    original_bytes = annotation.read_bytes()
    assert "one of the inputs" in run_export(window, "annotation:small", annotation)
    assert annotation.read_bytes() == original_bytes


def test_ticked_tracks_are_exported_as_one_annotation(open_window, run_export, tmp_path):
    fasta, annotation = write_phage(tmp_path), tmp_path / "known.gff3"
    run_command("genes", fasta, "--locus-tag-prefix", "OLD", "--locus", "1-1500", "-o", annotation)
    file_tags = set(re.findall(r"locus_tag=(\w+)", annotation.read_text()))
    window = open_window(fasta, annotation)
    window.session.change(window.session.project.with_track_moved("annotation:known", 3), "move")
    trigger_action(window, "Export")
    dialog = window.findChildren(ExportDialog)[-1]
    assert dialog.export_box.currentData() == "annotation:known"
    dialog.close()
    status_text = run_export(window, "genes", tmp_path / "all.gbk", added_tracks=["known"])
    assert status_text == "Checked 16 CDS: no faults."
    tags = [cds.get("locus_tag") for cds in load(tmp_path / "all.gbk").annotations[0].features.select_kind("CDS")]
    assert tags == [*sorted(file_tags), *(f"FS_{number:05}" for number in range(len(file_tags) + 1, 17))]


@pytest.mark.parametrize("action", ["export", "save"])
def test_export_and_save_store_tags_without_undo_step(open_window, run_export, tmp_path, action):
    window = open_window(write_phage(tmp_path))
    if action == "export":
        run_export(window, "genes", tmp_path / "genes.gff3")
    else:
        window.autosave.save_to(tmp_path / "p.framescope")
        assert not window.autosave.is_modified
    assert window.session.undo_stack.count() == 0
    window.session.set_values({"min_gene_length": 900})
    assert [gene.label for gene in list_genes(window)] == [f"FS_{number:05}" for number in range(11, 17)]


def test_search_finds_predicted_tag_before_first_edit(open_window, tmp_path):
    window = open_window(write_phage(tmp_path))
    enter_text(window, "locus", "FS_00007")
    assert window.session.selection.feature == list_genes(window)[6]
    assert "FS_00007" in [gene.label for gene in window.stack.views["genes"].data.features]
    assert not window.session.project.locus_tag_numbers
    selected = window.session.selection.feature
    window.session.set_values({"min_gene_length": 720})
    wait_until_idle(window.session)
    assert list_genes(window)[6].pieces != selected.pieces
    assert len(window.stack.views["genes"]._find_glyph_copies(selected)) == 1


def test_submission_needs_an_organism_and_matches_the_command(open_window, tmp_path, monkeypatch):
    window = open_window(path := write_phage(tmp_path))
    trigger_action(window, "Export Submission")
    dialog = window.findChild(SubmissionDialog)
    save_button = dialog.findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Save)
    wait_until_idle(window.session)
    mock_file_dialogs(monkeypatch, tmp_path / "window.tbl")
    QTest.mouseClick(save_button, LEFT_BUTTON)
    assert "needs the organism" in dialog.status_label.text()
    QTest.keyClicks(dialog.source_boxes["organism"], "A phage")
    QTest.keyClicks(dialog.prefix, "ABC")
    QTest.mouseClick(save_button, LEFT_BUTTON)
    wait_until_idle(window.session)
    run_command("submission", path, "--source", "organism=A phage", "--locus-tag-prefix", "ABC", "-o", tmp_path / "cli")
    for extension in ("tbl", "fsa"):
        assert (tmp_path / f"window.{extension}").read_bytes() == (tmp_path / f"cli.{extension}").read_bytes()
    assert "[organism=A phage]" in (tmp_path / "window.fsa").read_text()


def test_whole_annotation_matches_the_annotate_command(browser, run_export, tmp_path):
    run_export(browser, "genes rna pseudogenes", tmp_path / "window.gff3")
    run_command("annotate", example_path(), "-o", tmp_path / "command.gff3")
    assert (tmp_path / "window.gff3").read_bytes() == (tmp_path / "command.gff3").read_bytes()
    assert "\ttRNA\t" in (tmp_path / "window.gff3").read_text()


def test_export_includes_queued_edit(browser, monkeypatch, tmp_path):
    enter_text(browser, "locus", "gatA")
    trigger_action(browser, "Export")
    dialog, path = browser.findChildren(ExportDialog)[-1], tmp_path / "edited.gff3"
    wait_until_idle(browser.session)
    mock_file_dialogs(monkeypatch, path)
    trigger_action(browser, "Pseudogene")  # Its result cannot arrive before the event loop runs again.
    QTest.mouseClick(dialog.findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Save), LEFT_BUTTON)
    wait_until_idle(browser.session)
    assert any("pseudo" in line for line in path.read_text().splitlines() if "gene=gatA" in line)

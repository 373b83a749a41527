"""Runs the steps of the tutorial in docs/genes.md."""

import json
import re

from Bio import SeqIO
from click.testing import CliRunner
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialogButtonBox

from guiapp.cli.main import main
from guiapp.formats.registry import FEATURE_FORMATS
from guiapp.genome.locus import Locus
from guiapp.project.export import list_exports
from guiapp.ui.persistence.export_dialog import ExportDialog
from guiapp.ui.window.application import wait_until_idle
from tests.phage import SECOND_START, write_phage
from tests.ui.annotation_helpers import CONTROL, show_tab
from tests.ui.gene_helpers import apply_candidate, click_gene, get_gene_panel, list_genes
from tests.ui.helpers import LEFT_BUTTON, find_widget, mock_file_dialogs, press_key


def export_from_window(window, monkeypatch, path):
    press_key(window, Qt.Key.Key_E, CONTROL)
    dialog = window.findChildren(ExportDialog)[-1]
    dialog.export_box.setCurrentIndex(dialog.export_box.findData("genes"))
    dialog.prefix.selectAll()
    QTest.keyClicks(dialog.prefix, "PHG")
    wait_until_idle(window.session)
    assert dialog.status_label.text() == "Checked 16 CDS: no faults."
    mock_file_dialogs(monkeypatch, path)
    buttons = dialog.findChild(QDialogButtonBox)
    QTest.mouseClick(buttons.button(QDialogButtonBox.StandardButton.Save), LEFT_BUTTON)
    wait_until_idle(window.session)
    window.activateWindow()
    wait_until_idle(window.session)
    return path.read_bytes()


def export_from_command(source, path):
    result = CliRunner().invoke(main, ["genes", str(source), "--locus-tag-prefix", "PHG", "-o", str(path)])
    assert result.exit_code == 0, result.output
    return path.read_bytes()


def test_gene_has_same_locus_tag_in_every_export(open_window, monkeypatch, tmp_path):
    window, project_path = open_window(write_phage(tmp_path)), tmp_path / "phage.framescope"
    export_from_window(window, monkeypatch, tmp_path / "all.gff3")
    gene = list_genes(window)[2]
    locus_text = f"{gene.start + 100}-{gene.end - 100}"
    mock_file_dialogs(monkeypatch, project_path)
    press_key(window, Qt.Key.Key_S, CONTROL)
    for name in ("genes", "convert"):
        output = CliRunner().invoke(main, [name, str(project_path), "--locus", locus_text]).stdout
        assert set(re.findall(r"locus_tag=(\w+)", output)) == {"PHG_00003"}

    session, locus = window.session, Locus(gene.seqid, gene.start + 100, gene.end - 100)
    for export in list_exports(session.snapshot):
        if "genes" in export.key.split():
            export.write([tmp_path / "part.gff3"], locus)
            assert "locus_tag=PHG_00003" in (tmp_path / "part.gff3").read_text()
    press_key(window, Qt.Key.Key_E, CONTROL)
    assert find_widget(window.findChildren(ExportDialog)[-1], "locus_tag_prefix").text() == "PHG"

    monkeypatch.setattr("guiapp.project.export.MAX_IMPLICIT_PREDICTION_BASES", 1000)
    output = CliRunner().invoke(main, ["genes", str(project_path), "--locus", locus_text]).stdout
    assert "locus_tag=PHG_00003;" in output
    monkeypatch.setattr("guiapp.plugins.genes._MAX_LIVE_GENOME_BASES", 1000)
    output = CliRunner().invoke(main, ["genes", str(tmp_path / "phage.fna"), "--locus", locus_text]).stdout
    assert f"locus_tag=FS_S1{'F' if gene.strand > 0 else 'R'}{gene.start + 1};" in output


def test_predict_edit_start_save_reopen_and_export(open_window, monkeypatch, tmp_path):
    fasta, project_path = write_phage(tmp_path), tmp_path / "phage.framescope"
    window = open_window(fasta)
    show_tab(window, "Gene")
    assert "General prokaryote model" in find_widget(window, "gene_model").text()
    exported = export_from_window(window, monkeypatch, tmp_path / "a.gff3")
    assert exported == export_from_command(fasta, tmp_path / "b.gff3")

    gene = list_genes(window)[1]
    click_gene(window, gene)
    start = gene.start + SECOND_START
    positions = [option.position for option in get_gene_panel(window).candidate_list.candidates]
    apply_candidate(window, positions.index(start))
    assert window.stack.views["genes"].data.edited.sum() == 1
    mock_file_dialogs(monkeypatch, project_path)
    press_key(window, Qt.Key.Key_S, CONTROL)
    window.close()

    window = open_window(project_path)
    for key in FEATURE_FORMATS:
        exported = export_from_window(window, monkeypatch, tmp_path / f"window.{key}")
        assert exported == export_from_command(project_path, tmp_path / f"command.{key}")
        assert (exported == export_from_command(fasta, tmp_path / f"unedited.{key}")) == (key == "fsa")
    feature_table = (tmp_path / "window.tbl").read_text()
    assert f"{start + 1}\t{gene.end}\tCDS\n\t\t\tlocus_tag\tPHG_00002" in feature_table
    options = "--analysis", "genes", "--reference", str(tmp_path / "window.gff3"), "--json"
    edited, unedited = (
        json.loads(CliRunner().invoke(main, ["evaluate", str(source), *options]).stdout)["exact_f1"]
        for source in (project_path, fasta)
    )
    assert unedited < edited == 100
    record = SeqIO.read(tmp_path / "window.gbk", "genbank")
    cds = [feature for feature in record.features if feature.type == "CDS"][1]
    assert cds.location.start == start
    assert cds.translate(record.seq, cds=True) == cds.qualifiers["translation"][0]

"""The window computes from the same edited inputs as the commands."""

from dataclasses import replace

from click.testing import CliRunner
from PySide6.QtCore import Qt

import guiapp
from guiapp.cli.main import main
from guiapp.editing.change_sets import replace_feature
from guiapp.ui.window.application import wait_until_idle
from tests.phage import write_phage
from tests.ui.annotation_helpers import CONTROL, drop_files
from tests.ui.helpers import mock_file_dialogs, press_key


def write_overlapping_rrna(gene, directory):
    path = directory / "rna.gff3"
    path.write_text(f"##gff-version 3\nphage\tt\trRNA\t{gene.start + 1}\t{gene.end}\t.\t+\t.\tID=r\n")
    return path


def list_drawn_starts(window):
    wait_until_idle(window.session)
    return window.stack.views["genes"].data.features.start.tolist()


def test_rna_annotation_added_after_opening_masks_genes(open_window, tmp_path):
    fasta = write_phage(tmp_path)
    gene = guiapp.find_genes(guiapp.load(fasta))[5]
    window = open_window(fasta, keep_out_rna=True)
    assert gene.start in list_drawn_starts(window)
    drop_files(window, write_overlapping_rrna(gene, tmp_path))
    assert gene.start not in list_drawn_starts(window)


def test_window_matches_command_on_edited_annotation(open_window, monkeypatch, tmp_path):
    fasta = write_phage(tmp_path)
    gene = guiapp.find_genes(guiapp.load(fasta))[5]
    window = open_window(fasta, write_overlapping_rrna(gene, tmp_path), keep_out_rna=True)
    assert gene.start not in list_drawn_starts(window)

    session, rrna = window.session, window.session.genome.annotations[0].features[0]
    changes = replace_feature(rrna, replace(rrna, kind="misc_feature"))
    session.change(session.project.apply_changes(session.project.tracks[0], changes), "change type")
    drawn_starts = list_drawn_starts(window)
    assert gene.start in drawn_starts

    mock_file_dialogs(monkeypatch, project_path := tmp_path / "phage.framescope")
    press_key(window, Qt.Key.Key_S, CONTROL)
    CliRunner().invoke(main, ["genes", str(project_path), "-o", str(bed_path := tmp_path / "genes.bed")])
    rows = bed_path.read_text().splitlines()
    assert [int(row.split("\t")[1]) for row in rows if row.startswith("phage")] == drawn_starts

    press_key(window, Qt.Key.Key_Z, CONTROL)
    assert gene.start not in list_drawn_starts(window)

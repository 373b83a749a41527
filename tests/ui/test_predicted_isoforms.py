from PySide6.QtWidgets import QLabel

from tests.isoform_dna import mock_finder, write_inputs
from tests.ui.annotation_helpers import click_button
from tests.ui.gene_helpers import get_gene_panel, list_genes
from tests.ui.helpers import click_base, enter_text


def get_panel_text(window):
    return " ".join(label.text() for label in get_gene_panel(window).findChildren(QLabel))


def test_isoform_is_drawn_explained_rejected_and_reverted(open_window, tmp_path, monkeypatch):
    mock_finder(monkeypatch)
    fasta, evidence = write_inputs(tmp_path)
    window = open_window(fasta, locus="1-6000", evidence=evidence, organism="eukaryote")
    view = window.stack.views["genes"]
    assert (view.data.start.tolist(), view.data.level.tolist()) == ([900, 900, 900, 4000], [0, 1, 2, 0])
    picture = view.picture
    click_base(view, 1600, picture.top[1] + picture.height / 2)
    assert "skipped exon (30 reads, relative support 0.43)" in get_panel_text(window)
    click_button(window, "gene_reject")
    assert "You rejected this isoform." in get_panel_text(window)
    assert [len(cds.pieces) for cds in list_genes(window)] == [3, 3, 1]
    click_button(window, "gene_revert")
    assert len(list_genes(window)) == 4 and not window.session.project.edits
    enter_text(window, "isoform_support", "1")
    assert view.data.start.tolist() == [900, 4000]

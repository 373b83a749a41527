import random

import pytest
from PySide6.QtTest import QTest

from guiapp.genome.locus import Locus
from guiapp.ui.window.application import wait_until_idle
from tests.ui.helpers import LEFT_BUTTON, enter_text, find_widget

GFF = """##gff-version 3
chrX\t.\tmRNA\t1001\t3000\t.\t+\t.\tID=t1;gene=DMD
chrX\t.\tmRNA\t1001\t3000\t.\t+\t.\tID=t2;gene=DMD
chrX\t.\tmRNA\t1501\t9000\t.\t+\t.\tID=t3;gene=DMD
chrX\t.\tCDS\t2001\t2010\t.\t+\t0\tID=c3;Parent=t3
chrX\t.\tCDS\t2101\t2114\t.\t+\t2\tID=c3;Parent=t3
"""


@pytest.fixture
def window(open_window, tmp_path):
    bases = random.Random(5).choices("ACGT", k=20_000)
    bases[2000:2010], bases[2100:2114] = "ATGAAATGGG", "AACATTGCTATTAA"  # MKWEHCY, with the intron in the E.
    (tmp_path / "x.fna").write_text(f">chr1\n{'ACGT' * 100}\n>chrX\n{''.join(bases)}\n")
    (tmp_path / "x.gff3").write_text(GFF)
    return open_window(tmp_path / "x.fna", tmp_path / "x.gff3")


def test_locus_box_matches_sequence_names_loosely(window):
    for text, expected in (("X:1,001-2,000", Locus("chrX", 1000, 2000)), ("x", Locus("chrX", 0, 20_000))):
        enter_text(window, "locus", text)
        assert window.session.view.locus == expected


def test_gene_name_lists_every_transcript_and_shows_whole_gene(window):
    enter_text(window, "locus", "DMD")
    model, view = find_widget(window, "search_table").rows, window.session.view
    assert [model.get_cells(row)[1] for row in range(model.count)] == ["t1", "t2", "t3"]
    assert view.start <= 1000 and 9000 <= view.end <= 11_000
    assert window.session.selection.feature.get("ID") == "t3"


def test_spliced_peptide_is_selected_and_its_exact_bases_are_marked(window):
    enter_text(window, "locus", "KWEXC")
    (marks,) = window.session.marks["Search"]
    assert window.session.selection.locus == Locus("chrX", 2003, 2108, 1)
    assert (marks.start.tolist(), marks.end.tolist()) == ([2003, 2100], [2010, 2108])
    assert "read as a peptide" in find_widget(window, "search_count").text()
    window.session.select(None)
    assert not window.session.marks["Search"]


def test_text_that_is_valid_dna_is_read_as_peptide_on_request(window):
    window.session.panel_requested.emit("Search")
    enter_text(window, "search", "MKW")
    assert "read as DNA" in find_widget(window, "search_count").text()
    QTest.mouseClick(find_widget(window, "search_as_peptide"), LEFT_BUTTON)
    wait_until_idle(window.session)
    assert find_widget(window, "search").text() == "peptide:MKW"
    assert window.session.selection.locus == Locus("chrX", 2000, 2009, 1)


def test_invalid_peptide_is_reported(window):
    enter_text(window, "locus", "peptide:M1")
    assert "not a peptide" in window.banner.message.text()


def test_cancelled_search_can_be_repeated(window):
    session = window.session
    session.search_requested.emit("DMD")
    session.worker.cancel(next(panel for panel in window.panels if panel.title == "Search"))
    wait_until_idle(session)
    QTest.qWait(1)
    assert "Cancelled" in find_widget(window, "search_count").text()
    enter_text(window, "locus", "DMD")
    assert find_widget(window, "search_table").rows.count == 3

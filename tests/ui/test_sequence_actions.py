import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QSpinBox

from guiapp.genome.bases import reverse_complement
from guiapp.genome.locus import Locus, get_feature_locus
from guiapp.genome.orientation import Orientation
from guiapp.project.editor import get_working_source
from guiapp.project.source_qualifiers import get_source_qualifiers
from guiapp.ui.state.session import Selection
from guiapp.ui.window.application import wait_until_idle
from tests.project.oriented_sample import write_record
from tests.ui.annotation_helpers import drop_files, read_column, show_tab, write_small_genome
from tests.ui.helpers import enter_text, find_widget, trigger_action


@pytest.fixture
def window(open_window, tmp_path):
    return open_window(write_record(tmp_path), locus="501-1000")


def run_action(window, text):
    trigger_action(window, text)
    wait_until_idle(window.session)


def collect_problems(window):
    problems = []
    window.session.problem.connect(problems.append)
    return problems


def test_rotate_to_a_typed_position_and_undo(window):
    session, bases = window.session, window.session.genome.first.get_bases()
    run_action(window, "Rotate to Position")
    box = find_widget(window, "rotate_dialog").findChild(QSpinBox)
    box.selectAll()
    QTest.keyClicks(box, "201")
    QTest.keyClick(box, Qt.Key.Key_Return)
    wait_until_idle(session)
    assert session.snapshot.genome.first.get_bases() == bases[200:] + bases[:200]
    assert session.view.locus == Locus("ring", 0, 500)
    problems = collect_problems(window)
    find_widget(window, "circular").click()
    assert "crosses the origin" in problems[-1]
    assert find_widget(window, "circular").isChecked()
    session.undo_stack.undo()
    assert session.snapshot.genome.first.get_bases() == bases
    assert session.view.locus == Locus("ring", 200, 700)


def test_rotate_to_the_selected_gene_keeps_it_selected(window):
    session, problems = window.session, collect_problems(window)
    run_action(window, "Rotate to Selected Feature")
    assert "Select the gene" in problems[-1]
    source = get_working_source(session.snapshot)
    (cds,) = source.query(Locus("ring", 600, 700)).select_kind("CDS")
    session.select(Selection(get_feature_locus(cds), cds, source.track.id))
    run_action(window, "Rotate to Selected Feature")
    assert session.selection.locus == Locus("ring", 0, 300, 1)
    assert session.selection.feature in list(get_working_source(session.snapshot).query())
    show_tab(window, "Sequences")
    assert read_column(window, "sequence_table", "Topology") == ["circular, rotated, reversed"]


def test_reversal_keeps_the_view_and_applies_to_a_file_added_later(window, tmp_path):
    session, bases = window.session, window.session.genome.first.get_bases()
    run_action(window, "Reverse Complement")
    assert session.view.locus == Locus("ring", 2000, 2500)
    (tmp_path / "extra.bed").write_text("ring\t10\t20\tsite\t0\t+\n")
    drop_files(window, tmp_path / "extra.bed")
    assert session.project.orientations == {"ring": Orientation(0, True)}
    assert session.snapshot.genome.first.get_bases() == reverse_complement(bases)
    assert get_feature_locus(session.snapshot.genome.annotations[1].features[0]) == Locus("ring", 2980, 2990, -1)


def test_linear_sequence_is_not_rotated(open_window, tmp_path):
    window = open_window(*write_small_genome(tmp_path))
    problems = collect_problems(window)
    run_action(window, "Rotate to Position")
    assert "chr1 is linear" in problems[-1]
    assert window.session.undo_stack.count() == 0


def test_source_dialog_sets_one_sequence_and_then_all(open_window, tmp_path):
    window = open_window(*write_small_genome(tmp_path))
    run_action(window, "Edit Source Data")
    find_widget(window, "source_plasmid").setText("pX")
    enter_text(window, "source_organism", "Vibrio cholerae")
    assert get_source_qualifiers(window.session.snapshot, "chr2") == {}
    QTest.qWait(1)  # Deletes the closed dialog.
    run_action(window, "Edit Source Data")
    find_widget(window, "source_all").click()
    enter_text(window, "source_strain", "N1")
    expected = {"organism": "Vibrio cholerae", "strain": "N1", "mol_type": "genomic DNA"}
    assert get_source_qualifiers(window.session.snapshot, "chr2") == expected
    assert get_source_qualifiers(window.session.snapshot, "chr1") == {**expected, "plasmid": "pX"}
    assert window.session.undo_stack.count() == 2

import pytest
from PySide6.QtCore import Qt

from guiapp.ui.state.session import make_selection
from guiapp.ui.tracks.feature_styles import Pattern
from guiapp.ui.window.application import wait_until_idle
from tests.genes.pseudogenes.mutants import get_long_gene, mutate_gene, seed_example, use_fixed_network
from tests.ui.annotation_helpers import read_column
from tests.ui.helpers import enter_text, find_widget, press_key


@pytest.fixture
def open_bases(open_window, tmp_path):
    def open_fasta(bases, locus):
        (path := tmp_path / "draft.fna").write_bytes(b">chr\n%b\n" % bases)
        return open_window(path, locus=locus)

    return open_fasta


def test_poor_assembly_is_announced_once(open_bases):
    window = open_bases(seed_example(0.15).genome.first.get_bases(), "1-20000")
    assert "probably needs polishing" in window.banner.message.text()
    messages = []
    window.session.problem.connect(messages.append)
    enter_text(window, "pseudogene_confidence", "0.9")
    wait_until_idle(window.session)
    assert window.session.project.settings["pseudogene_confidence"] == 0.9
    assert not messages


def test_suggested_frameshift_is_explained_and_copied(open_bases, monkeypatch):
    use_fixed_network(monkeypatch)
    gene = get_long_gene(1)
    window = open_bases(mutate_gene(gene, (900, 0, b"GCGGGAAACGC")), f"{gene.start}-{gene.end}")
    session, views = window.session, window.stack.views
    (feature,) = views["pseudogenes"].source.query(session.view.locus)
    session.select(make_selection(feature, "pseudogenes"))
    session.panel_requested.emit("Gene")
    wait_until_idle(session)
    assert "(G GGA AAC)" in find_widget(window, "feature_verdict").text()
    views["pseudogenes"].setFocus()
    press_key(window, Qt.Key.Key_W)
    wait_until_idle(session)
    copies = [cds for cds in views["genes"].source.query(session.view.locus) if cds.pieces == feature.pieces]
    assert [cds.get("ribosomal_slippage") for cds in copies] == ["true"]


@pytest.mark.parametrize("key", [Qt.Key.Key_A, Qt.Key.Key_R, Qt.Key.Key_W])
def test_suggestion_is_dashed_and_queued_until_it_is_decided(open_bases, monkeypatch, key):
    use_fixed_network(monkeypatch)
    gene = get_long_gene(1)
    window = open_bases(mutate_gene(gene, (900, 0, b"GCGGGAAACGC")), f"{gene.start}-{gene.end}")
    view = window.stack.views["pseudogenes"]

    def list_suggestions():
        wait_until_idle(window.session)
        return [text for text in read_column(window, "review_table", "Faults") if text.startswith("possible")]

    assert view.data.pattern.tolist() == [Pattern.DASHED]
    window.stack.setFocus()
    press_key(window, Qt.Key.Key_J)
    (note,) = list_suggestions()
    assert "(G GGA AAC)" in note and window.session.selection.track_id == "pseudogenes"
    press_key(window, key)
    assert not list_suggestions()
    assert key == Qt.Key.Key_W or Pattern.DASHED not in view.data.pattern.tolist()
    window.session.undo_stack.undo()
    assert list_suggestions() == [note]

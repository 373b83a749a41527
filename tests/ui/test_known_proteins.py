import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QMessageBox

import guiapp
from guiapp.genome.bases import reverse_complement
from guiapp.ui.state.session import make_selection
from guiapp.ui.window.application import wait_until_idle
from tests.phage import generate_phage_dna, write_phage
from tests.project.test_hit_import import TABLES, write_table
from tests.proteins import write_phage_proteins
from tests.ui.helpers import find_widget, mock_file_dialogs, trigger_action


@pytest.fixture
def window(open_window, tmp_path):
    return open_window(write_phage(tmp_path))


def drop_files(window, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    modifiers = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, *modifiers))
    wait_until_idle(window.session)


def get_first_gene(window):
    return window.session.snapshot.get_source(window.session.project.get_track("genes")).query()[0]


def has_hit_track(window):
    return any(track.id == "homology" for track in window.session.project.tracks)


def test_dropped_proteins_name_genes_and_fill_the_gene_panel(window, tmp_path):
    drop_files(window, write_phage_proteins(tmp_path))
    assert has_hit_track(window)
    window.session.select(make_selection(get_first_gene(window), "genes"))
    window.session.panel_requested.emit("Gene")
    wait_until_idle(window.session)
    assert find_widget(window, "gene_names").text() == "Named after NP_0.1: kinA, sugar kinase 0, EC 2.7.1.1."
    assert [hit.identifier for hit in find_widget(window, "homologues").homologues] == ["NP_0.1"]
    window.grab()
    window.session.undo_stack.undo()
    assert not has_hit_track(window) and not get_first_gene(window).get("product")


def test_proteins_dropped_with_their_genome(open_window, tmp_path):
    drop_files(window := open_window(), write_phage_proteins(tmp_path), write_phage(tmp_path))
    assert get_first_gene(window).get("gene") == "kinA"
    window.opener.open([tmp_path / "phage.fna"])
    wait_until_idle(window.session)
    assert not has_hit_track(window)


@pytest.mark.parametrize(("button", "genome_name"), [("&Use Its Proteins", "phage"), ("&Open It Instead", "other")])
def test_dropped_genbank_file_offers_its_proteins(window, tmp_path, button, genome_name):
    (path := tmp_path / "other.fna").write_bytes(b">other\n" + reverse_complement(generate_phage_dna()))
    guiapp.open_project(path).export(tmp_path / "other.gbk")
    drop_files(window, tmp_path / "other.gbk")
    next(other for other in window.findChild(QMessageBox).buttons() if other.text() == button).click()
    wait_until_idle(window.session)
    assert window.session.genome.name == genome_name
    assert has_hit_track(window) == (genome_name == "phage")


def test_menu_refuses_dna_and_changes_nothing(window, tmp_path, monkeypatch):
    problems, project = [], window.session.project
    window.session.problem.connect(problems.append)
    mock_file_dialogs(monkeypatch, tmp_path / "phage.fna")
    trigger_action(window, "Use Known Proteins")
    wait_until_idle(window.session)
    assert "holds DNA, not proteins" in problems[-1] and window.session.project == project


def test_parameter_control_adds_and_clears_files(window, tmp_path, monkeypatch):
    mock_file_dialogs(monkeypatch, write_phage_proteins(tmp_path))
    for name, is_expected in (("proteins_add", True), ("proteins_clear", False)):
        find_widget(window, name).click()
        wait_until_idle(window.session)
        assert has_hit_track(window) == is_expected


def test_dropped_table_is_one_undo_step(window, tmp_path):
    notices = []
    window.session.notice.connect(notices.append)
    drop_files(window, write_table(tmp_path, TABLES["titles"][0]))
    assert get_first_gene(window).get("product") == "holin" and "1 of 1 proteins" in notices[-1]
    window.session.undo_stack.undo()
    assert not get_first_gene(window).get("product")

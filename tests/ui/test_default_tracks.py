"""The standard tracks follow the organism that the gene finder detects."""

import pytest

from guiapp.project.default_tracks import adapt_default_tracks
from guiapp.runtime.files import example_path
from guiapp.ui.window.application import wait_until_idle
from tests.isoform_dna import mock_finder, write_inputs


@pytest.fixture
def window(open_window, tmp_path, monkeypatch):
    """Shows a short FASTA file that only the finder takes for a eukaryote."""
    mock_finder(monkeypatch)
    fasta, evidence = write_inputs(tmp_path)
    return open_window(fasta, evidence=evidence[:1], organism="eukaryote")


def open_file(window, path):
    window.opener.open([path])
    wait_until_idle(window.session)
    return window.stack.views.keys()


def test_eukaryote_gets_repeats_instead_of_pseudogenes_without_an_unsaved_change(window):
    track_ids = [track.id for track in window.session.project.tracks]
    assert track_ids[:5] == ["genes", "evidence:introns.gff", "repeats", "rna", "frames"]
    assert not window.autosave.is_modified and not window.session.undo_stack.count()


def test_next_prokaryote_gets_its_own_tracks(window, monkeypatch):
    monkeypatch.setattr("guiapp.plugins.genes.detect_organisms", lambda *arguments: {"prokaryote"})
    track_ids = open_file(window, example_path())
    assert "pseudogenes" in track_ids and "repeats" not in track_ids


def test_removed_track_stays_removed_in_a_saved_project(window, tmp_path):
    window.session.change(window.session.project.without_track("repeats"), "remove track")
    window.autosave.save_to(tmp_path / "saved.framescope")
    assert "repeats" not in open_file(window, tmp_path / "saved.framescope")


def test_undo_of_an_earlier_step_keeps_a_track_that_detection_added(window):
    session = window.session
    session.set_values({"window": 150})
    session.rebase(lambda project: adapt_default_tracks(project, {"pseudogenes"}, set()))
    session.undo_stack.undo()
    assert session.get_value("window") != 150 and session.project.get_track("pseudogenes")

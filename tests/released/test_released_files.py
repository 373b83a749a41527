"""Files written by version 0.1.0 load without loss.

That version wrote everything in `0.1.0/` except the three input files, which hold generated DNA. The prokaryote model
was trained on the bundled example and the eukaryote model on `generate_spliced_dna(500_000)`. `expected/` lists
the features that 0.1.0 showed in three tracks of the project. Never regenerate these files.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest

import guiapp
from guiapp.genome.locus import Locus
from guiapp.project.loading import EMPTY_PROJECT, LoadResult, open_sources
from guiapp.project.storage.project_file import write_document
from tests.project.queries import query_track

RELEASE_DIRECTORY = Path(__file__).parent / "0.1.0"
TRACK_IDS = {"annotation": "annotation:annotation", "eukaryote_track": "genes", "prokaryote_track": "genes 2"}
# Version 0.1.0 missed this simulated gene's first intron.
CORRECTED_PREDICTIONS = {
    "chr\tCDS\t15935-16422,16492-16769\t1\t0\t0\t1\ttransl_table=1": (
        "chr\tCDS\t15935-16301,16361-16422,16492-16769\t1\t0\t0\t1\ttransl_table=1"
    )
}


def format_feature(feature):
    pieces = ",".join(f"{start}-{end}" for start, end, _ in feature.pieces)
    flags = feature.strand, feature.phase, int(feature.partial5), int(feature.partial3)
    qualifiers = "|".join(f"{key}={value}" for key, value in feature.qualifiers)
    return "\t".join(map(str, (feature.seqid, feature.kind, pieces, *flags, qualifiers)))


@pytest.fixture(params=["as released", "saved again"])
def load_result(request, tmp_path):
    path = shutil.copytree(RELEASE_DIRECTORY, tmp_path / "copy") / "project.framescope"
    if request.param == "saved again":
        write_document(path, open_sources([path]).document)
    return open_sources([path])


def test_project_keeps_settings_tracks_and_bookmarks(load_result: LoadResult, tmp_path):
    project, directory = load_result.document.project, tmp_path / "copy"
    assert (load_result.genome.report.warnings, load_result.unresolved) == ((), EMPTY_PROJECT)
    assert project.settings == {
        "window": 150,
        "q": 2.0,
        "confidence": 0.6,
        "model": str(directory / "eukaryote.fsmodel"),
        "keep_out": str(directory / "mask.bed"),
    }
    ami = project.get_track("ami")
    assert (ami.colour, ami.height, ami.scale, ami.overrides) == ("#112233", 80, "log", {"window": 90})
    assert [track.id for track in project.tracks if not track.visible] == ["fourier"]
    assert [(bookmark.name, bookmark.locus) for bookmark in project.bookmarks] == [
        ("r\u00e9gion <b>", Locus("chr", 500, 2500)),
        ("origin", Locus("phage", 6132, 6432, -1)),
    ]
    assert (len(project.tracks), len(project.edits), project.locus_tag_prefix) == (10, 11, "REL")
    assert load_result.document.view == Locus("chr", 1000, 9000)
    assert load_result.snapshot.genome["phage"].circular
    assert load_result.genome.annotations[1].features[0].seqid == "phage"


@pytest.mark.parametrize("name", TRACK_IDS)
def test_project_tracks_hold_the_released_features(load_result, name):
    project = load_result.document.project
    features = query_track(load_result.genome, project, project.get_track(TRACK_IDS[name]))
    expected = (RELEASE_DIRECTORY / "expected" / f"{name}.tsv").read_text().splitlines()
    assert list(map(format_feature, features)) == [CORRECTED_PREDICTIONS.get(line, line) for line in expected]


def test_preset_keeps_every_value():
    assert guiapp.load_preset(RELEASE_DIRECTORY / "preset.json") == {
        "window": 150,
        "q": 2.0,
        "measure": "iq",
        "threshold": 0.001,
        "keep_out_rna": True,
        "code": "11",
    }


@pytest.mark.parametrize(("organism", "code"), [("prokaryote", 11), ("eukaryote", 1)])
def test_model_keeps_every_array(organism, code, tmp_path):
    path = RELEASE_DIRECTORY / f"{organism}.fsmodel"
    model = guiapp.load_model(path)
    assert (model.organism, model.genetic_code) == (organism, code)
    guiapp.save_model(model, tmp_path / "copy.fsmodel")
    with np.load(path) as expected, np.load(tmp_path / "copy.fsmodel") as actual:
        for name in set(expected) - {"framescope.version"}:
            np.testing.assert_array_equal(actual[name], expected[name], err_msg=name)

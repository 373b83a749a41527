import json
import os
import random
from contextlib import suppress
from dataclasses import replace

import pytest
from click.testing import CliRunner

from guiapp.cli.main import main
from guiapp.genome.locus import Locus
from guiapp.project.inputs import InputFile, Inputs
from guiapp.project.loading import open_sources, with_unresolved
from guiapp.project.project import Bookmark, Project
from guiapp.project.storage.project_file import Document, MissingSourceError, write_document
from guiapp.runtime.errors import InputError
from tests.project.edits import record_edit
from tests.ui.annotation_helpers import GFF3, write_small_genome


@pytest.fixture
def saved(tmp_path):
    """The path and the document of a saved project with pasted text, settings, an edit and a bookmark."""
    directory = tmp_path / "work"
    sources = [*write_small_genome(directory / "data"), "odd\t5\t50\tpasted\n"]
    (directory / "data" / "my.model").write_bytes(b"weights")
    inputs = Inputs(tuple(map(InputFile.from_loadable, sources)), {"odd": "chr2"}).with_checksums()
    genome = inputs.load()
    project = Project(
        {"window": 150, "q": 2.0, "model": str(directory / "data" / "my.model")},
        circular={"chr2": True},
        bookmarks=(Bookmark("\u00e9 <b>", Locus("chr2", 5, 50)),),
    ).with_genome_tracks(genome)
    gene = genome.annotations[0].features.select_kind("CDS")[0]
    project = record_edit(
        project, project.tracks[0], gene, replace(gene, qualifiers=(*gene.qualifiers, ("note", "mine")))
    )
    project = project.with_track("ami", colour="#112233", height=80, overrides={"window": 90})
    document = Document(inputs, project, Locus("chr1", 10, 900))
    write_document(directory / "p.framescope", document)
    return directory / "p.framescope", document


def test_project_round_trips_without_absolute_paths(saved, tmp_path):
    path, document = saved
    result = open_sources([path])
    assert result.document == document and result.genome.report.warnings == ()
    assert result.snapshot.genome["chr2"].circular
    assert str(tmp_path) not in path.read_text()


def test_project_opens_after_directory_is_moved(saved, tmp_path):
    result = open_sources([saved[0].parent.rename(tmp_path / "moved") / "p.framescope"])
    assert result.document.project.settings["model"] == str(tmp_path / "moved" / "data" / "my.model")
    assert result.genome.report.warnings == ()


def test_project_opens_after_only_its_file_is_moved(saved, tmp_path_factory):
    result = open_sources([saved[0].rename(tmp_path_factory.mktemp("far") / "no extension")])
    assert result.document == saved[1]


def test_renamed_files_are_found_by_checksum_and_keep_their_edits(saved):
    directory = saved[0].parent
    (directory / "data" / "small.gff3").rename(directory / "other.gff")
    (directory / "data" / "my.model").rename(directory / "other.model")
    result = open_sources([saved[0]])
    assert "has moved" in result.genome.report.warnings[0]
    assert result.snapshot.genome.annotations[0].features.select_kind("CDS")[0].get("note") == "mine"
    assert result.document.project.settings["model"] == str(directory / "other.model")
    (directory / "other.gff").unlink()
    with pytest.raises(MissingSourceError, match=r"data/small\.gff3"):
        open_sources([saved[0]])


def test_changed_source_is_reported_and_edits_are_kept(saved):
    directory = saved[0].parent / "data"
    (directory / "small.gff3").write_text(GFF3.replace("zinc", "iron"))
    (directory / "small.fna").write_text((directory / "small.fna").read_text().partition(">chr2")[0])
    result = open_sources([saved[0]])
    warnings = " ".join(result.genome.report.warnings)
    assert "small.gff3 has changed" in warnings and "no longer holds 1" in warnings
    restored = with_unresolved(result.document.project, result.unresolved)
    assert result.document.project.bookmarks == ()
    assert (restored.edits, restored.bookmarks) == (saved[1].project.edits, saved[1].project.bookmarks)


def test_newer_format_version_is_rejected(saved):
    saved[0].write_text(saved[0].read_text().replace('"version": 2', '"version": 3'))
    with pytest.raises(InputError, match="version 3"):
        open_sources([saved[0]])


def test_corrupted_value_raises_input_error_or_loads(saved):
    path, rng = saved[0], random.Random(5)
    text = path.read_text()
    for _ in range(250):
        stored = container = json.loads(text)
        while True:
            key = rng.choice(list(container) if isinstance(container, dict) else range(len(container)))
            if not (container[key] and isinstance(container[key], dict | list)) or rng.random() < 0.15:
                break
            container = container[key]
        container[key] = rng.choice([None, -1, 1e400, 10**30, "", "\0", "\ud800", [], {}, [[]], True, {"a": []}])
        path.write_text(json.dumps(stored))
        with suppress(InputError):
            assert open_sources([path]).snapshot.genome.length == 8000


def test_commands_accept_a_project_file(saved, tmp_path):
    def run_command(*arguments):
        return CliRunner().invoke(main, [arguments[0], str(saved[0]), *map(str, arguments[1:])])

    assert "Note=mine" in run_command("convert").stdout
    assert "window=90" in run_command("tracks", "--measure", "ami").stdout
    assert "window=60" in run_command("tracks", "--measure", "ami", "--window", 60).stdout
    assert json.loads(run_command("info", "--json").stdout)["sequences"][1]["circular"]
    assert "one of the inputs" in run_command("convert", "-o", saved[0].parent / "data" / "small.gff3").stderr


def test_change_between_sampled_blocks_is_detected_by_mtime(tmp_path, monkeypatch):
    monkeypatch.setattr("guiapp.project.inputs._BLOCK_BYTES", 8)
    monkeypatch.setattr("guiapp.project.inputs._MAX_HASHED_BLOCKS", 2)
    fasta = tmp_path / "large.fa"
    fasta.write_text(">s\n" + "A" * 100)
    os.utime(fasta, (1000, 1000))
    write_document(tmp_path / "p.framescope", Document(Inputs((InputFile.from_loadable(fasta),)).with_checksums()))
    fasta.write_text(">s\n" + "A" * 50 + "C" + "A" * 49)
    assert "may differ" in open_sources([tmp_path / "p.framescope"]).genome.report.warnings[0]

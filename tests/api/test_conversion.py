from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from Bio import SeqIO
from Bio.Seq import Seq

import guiapp
from guiapp import Curve, InputError
from guiapp.runtime.files import example_path
from tests.api.samples import LENGTH, ROWS, list_rows

CURVE = Curve("circle", 0, 7, 90, np.arange(429.0), name="ramp")  # Its last windows cross the origin.


def test_records_survive_round_trip(genome):
    records = guiapp.to_biopython(genome)
    reloaded = guiapp.load(iter(records))
    assert list_rows(reloaded.features) == list_rows(genome.features) and len(reloaded.annotations) == 1
    assert [sequence.circular for sequence in reloaded.sequences.values()] == [True, False]
    for row, item in zip(ROWS, records[0].features, strict=False):
        assert bytes(item.extract(records[0].seq)) == row.get_bases(genome.first)


def test_biopython_reads_same_proteins_and_writes_genbank(tmp_path):
    genome = guiapp.example()
    cds = genome.features.filter(kind="CDS", start=2000, qualifiers={"pseudo": False})[:40]
    (record,) = guiapp.to_biopython(genome, cds)
    proteins = guiapp.translate(genome, cds)
    assert [str(item.translate(record.seq)) for item in record.features] == list(proteins.values())
    assert proteins.items() <= guiapp.translate(genome).items()
    SeqIO.write(record, tmp_path / "a.gbk", "genbank")
    guiapp.export(genome, cds, tmp_path / "a.faa")
    with (tmp_path / "a.gbk").open() as genbank, (tmp_path / "a.faa").open() as fasta:
        reloaded = guiapp.load(SeqIO.parse(genbank, "genbank")).features
        assert [(row.pieces, row.label) for row in reloaded] == [(row.pieces, row.label) for row in cds]
        assert {item.id: str(item.seq) for item in SeqIO.parse(fasta, "fasta")} == proteins


def test_curve_survives_records(genome):
    record = guiapp.to_biopython(genome, CURVE)[0]
    np.testing.assert_equal(vars(Curve.from_biopython(record, "ramp")), vars(CURVE))
    assert Curve.from_biopython(record[41:55], "ramp").values.tolist() == [0] * 7 + [1] * 7


def test_collections_are_loaded(genome):
    records = guiapp.to_biopython(genome)
    assert list(guiapp.load(SeqIO.to_dict(records)).sequences) == ["circle", "line"]
    assert list(guiapp.load([Seq("ACGT"), Seq("GGCC")]).sequences) == ["sequence", "sequence_2"]
    assert guiapp.load([example_path()]).length == guiapp.example().length
    named = guiapp.load({"mine": genome.features[:2].to_polars()}, ROWS[:3], genome)
    assert [(item.name, len(item.features)) for item in named.annotations[1:]] == [("mine", 2), ("features (2)", 3)]


@pytest.mark.parametrize(("source", "message"), [(iter([]), "only once"), (b"ACGT", "a bytes"), ([3], "list")])
def test_invalid_source_is_named(source, message):
    with pytest.raises(InputError, match=message):
        guiapp.load(source)


def test_project_is_loaded_with_edits(genome, tmp_path):
    project = guiapp.open_project(guiapp.to_biopython(genome))
    project.set_qualifier("g1", "gene", "edited")
    project.save(tmp_path / "a.framescope")
    for source in (project, tmp_path / "a.framescope"):
        assert guiapp.load(source).features.filter(qualifiers={"gene": "edited"})[0].get("ID") == "g1"


def test_edited_predictions_are_loaded_as_annotation():
    project = guiapp.open_project(guiapp.example().first.get_bases(0, 5000).decode())
    tag = project.add_feature("tRNA", "100..175")
    assert tag in [feature.get("locus_tag") for feature in guiapp.load(project).features]
    assert len(guiapp.translate(project.genome)) == len(guiapp.find_genes(project.genome)) > 0


@pytest.mark.parametrize("convert", [lambda curve: curve, Curve.to_pandas, Curve.to_polars])
def test_loaded_curve_equals_its_export(genome, tmp_path, convert):
    guiapp.export(genome, convert(CURVE), tmp_path / "a.bedgraph")
    loaded = guiapp.load(genome, convert(CURVE), tmp_path / "a.bedgraph")
    direct, exported = (signal.compute_means("circle", 0, LENGTH, 300) for signal in loaded.signals)
    assert np.array_equal(direct, exported) and np.isfinite(direct).all() and not loaded.report.warnings


def test_irregular_intervals_are_loaded(genome):
    frame = pd.DataFrame({"chrom": "line", "start": [0, 10], "end": [10, 30], "value": [1, 4]})
    assert guiapp.load(genome, frame).signals[0].compute_means("line", 0, 30, 3).tolist() == [1, 4, 4]


def test_result_export_equals_analysis_export(genome, tmp_path):
    guiapp.export(genome, "gc", tmp_path / "a.tsv", locus="line:100-800")
    guiapp.export(genome, guiapp.track(genome, "gc", "line"), tmp_path / "b.tsv", locus="line:100-800")
    rows = [line for line in (tmp_path / "a.tsv").read_text().splitlines() if line.startswith("line")]
    assert rows and rows == (tmp_path / "b.tsv").read_text().splitlines()[-len(rows) :]


def test_export_refuses_result_of_other_genome(genome, tmp_path):
    for row, message in ((replace(ROWS[0], seqid="x"), "no sequence named"), (replace(ROWS[4], seqid="line"), "past")):
        with pytest.raises(InputError, match=message):
            guiapp.export(genome, row, tmp_path / "a.gff3")
    with pytest.raises(InputError, match="window has no effect"):
        guiapp.export(genome, CURVE, tmp_path / "a.bw", window=90)
    assert not list(tmp_path.iterdir())


def test_frames_are_scored():
    genome = guiapp.example()
    frame = genome.features.to_pandas()
    assert guiapp.compare_genes(frame, frame)["stop_f1"] == guiapp.evaluate(genome, predicted=frame)["stop_f1"] == 100


def test_results_are_viewed(genome, open_window):
    window = open_window(genome, {"Mine": genome.features[:3].to_pandas()}, CURVE)
    assert {"Mine", "ramp"} <= {track.source_name for track in window.session.project.tracks}


def test_snapshot_displays_inline(genome, tmp_path, qapp):
    picture = guiapp.snapshot(genome, size=(800, 500))
    assert picture._repr_png_().startswith(b"\x89PNG") and repr(picture) == "<Picture width=800 height=500>"
    assert guiapp.snapshot(genome, paths=tmp_path / "a.png").png == (tmp_path / "a.png").read_bytes()

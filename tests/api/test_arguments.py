"""Every function takes a result, a locus or a source in each form that a script has it in."""

import pandas as pd
import pytest
from Bio.Seq import Seq
from Bio.SeqFeature import SeqFeature, SimpleLocation
from Bio.SeqRecord import SeqRecord

import guiapp
from guiapp import Curve, InputError, Locus
from tests.api.samples import ROWS

FEATURE_FORMS = {
    "list": lambda genome, features: list(features),
    "slices": lambda genome, features: [features[:5], features[5:]],
    "pandas": lambda genome, features: features.to_pandas().sample(frac=1, random_state=1),
    "polars": lambda genome, features: features.to_polars(),
    "records": lambda genome, features: guiapp.to_biopython(genome, features),
    "genome": lambda genome, features: guiapp.load(genome.first, features),
    "annotation": lambda genome, features: guiapp.load(genome.first, features).annotations[0],
}


@pytest.fixture(scope="module")
def bacterium():
    whole = guiapp.example()
    bases = whole.first.get_bases(0, 30_000).decode()
    return guiapp.load({whole.first.name: bases}, whole.features.filter(kind="CDS", start=2000, end=25_000))


@pytest.mark.parametrize("form", FEATURE_FORMS)
def test_features_are_taken_in_any_form(bacterium, form, tmp_path):
    features = bacterium.features
    argument = FEATURE_FORMS[form](bacterium, features)
    assert guiapp.translate(bacterium, argument) == guiapp.translate(bacterium)
    assert guiapp.check_genes(bacterium, argument, conventions=False) == guiapp.check_genes(
        bacterium, conventions=False
    )
    assert guiapp.compare_genes(argument, features)["exact_f1"] == 100
    assert guiapp.evaluate(bacterium, argument)["exact_f1"] == 100
    assert not guiapp.inspect(bacterium, "coding", argument).unavailable_reason
    guiapp.export(bacterium, argument, [tmp_path / "a.bed", tmp_path / "a.faa"])
    assert len((tmp_path / "a.bed").read_text().splitlines()) == len(features)


def test_locus_is_taken_in_any_form(bacterium):
    gene = bacterium.features[2]
    expected = guiapp.track(bacterium, "gc", Locus(gene.seqid, gene.start, gene.end)).values.tolist()
    for locus in (gene, (gene.seqid, gene.start, gene.end), gene.label):
        assert guiapp.track(bacterium, "gc", locus).values.tolist() == expected
    for locus in (gene, gene.label):
        assert guiapp.explain_gene(bacterium, locus).gene.clip_pieces(gene.start, gene.end)
    for locus, message in (((0, 900), "locus must be"), ((gene.seqid, 900, 0), "less than")):
        with pytest.raises(InputError, match=message):
            guiapp.track(bacterium, "gc", locus)


def test_subset_of_prediction_keeps_its_locus_tags(bacterium, tmp_path):
    genes = guiapp.find_genes(bacterium)
    proteins = list(guiapp.translate(bacterium, genes).items())
    for subset in (genes[3:6], list(genes)[3:6], genes.to_pandas().iloc[3:6]):
        assert list(guiapp.translate(bacterium, subset).items()) == proteins[3:6]
    guiapp.export(bacterium, genes[3:6], tmp_path / "subset.gff3", locus_tag_prefix="CT")
    guiapp.export(bacterium, "genes", tmp_path / "whole.gff3", locus_tag_prefix="CT")
    subset_rows, whole_rows = (
        {line for line in (tmp_path / name).read_text().splitlines() if "locus_tag=CT_" in line}
        for name in ("subset.gff3", "whole.gff3")
    )
    assert subset_rows and subset_rows < whole_rows


def test_genes_of_two_predictions_get_distinct_tags(bacterium):
    first, other = guiapp.find_genes(bacterium)[0], guiapp.find_genes(bacterium, min_gene_length=2000)[0]
    assert first.id == other.id and list(guiapp.translate(bacterium, [first, other])) == ["FS_00001", "FS_00002"]


def test_suspect_frames_are_reported(bacterium, caplog):
    frame = bacterium.features.to_pandas()
    guiapp.load(bacterium, frame)
    assert not caplog.messages
    for changed, message in (
        (frame.assign(start=frame["start"] + 1), "subtract 1"),
        (frame.drop(columns="strand"), "no strand"),
        (frame.assign(seqid="other"), "No sequence matches other"),
    ):
        caplog.clear()
        guiapp.load(guiapp.load(bacterium, changed), frame)
        assert [message in text for text in caplog.messages] == [True]


def test_seqids_of_results_are_matched_as_in_load(genome):
    frame = genome.features.filter(seqid="circle").to_pandas()
    assert guiapp.translate(genome, frame.assign(seqid="Circle")) == guiapp.translate(genome, frame)


def test_features_without_cds_are_not_translated_silently(genome):
    assert guiapp.translate(genome, []) == {}
    with pytest.raises(InputError, match="no CDS to translate"):
        guiapp.translate(genome, genome.features.filter(kind="gene"))


def test_frame_of_segments_is_exported_as_segments(bacterium, tmp_path):
    segments = guiapp.segments(bacterium)
    guiapp.export(bacterium, segments, tmp_path / "a.bed")
    guiapp.export(bacterium, segments.to_pandas(), tmp_path / "b.bed")
    assert (tmp_path / "a.bed").read_text() == (tmp_path / "b.bed").read_text()


def test_list_of_curves_is_one_file(genome, tmp_path):
    curves = [guiapp.track(genome, "gc", name) for name in genome.sequences]
    guiapp.export(genome, curves, tmp_path / "a.bedgraph")
    assert guiapp.load(genome, tmp_path / "a.bedgraph").signals[0].compute_means("line", 0, 900, 1)[0] > 0
    guiapp.export(genome, curves[0].to_pandas().iloc[:0], tmp_path / "empty.bedgraph")
    assert (tmp_path / "empty.bedgraph").exists()
    with pytest.raises(InputError, match="each result alone"):
        guiapp.export(genome, [curves[0], curves[0]], tmp_path / "b.bedgraph")


@pytest.mark.parametrize("convert", [str, Seq, lambda bases: SeqRecord(Seq(bases))])
def test_sequences_without_names_are_named(convert):
    first, second = convert("ACGT" * 10), convert("GGCC" * 10)
    assert list(guiapp.load({"a": first, "b": second}).sequences) == ["a", "b"]
    for sources in ([first, second], [[first, second]]):
        assert list(guiapp.load(*sources).sequences) == ["sequence", "sequence_2"]


def test_keys_name_tracks_of_any_form(genome, tmp_path):
    guiapp.export(genome, ROWS[:3], tmp_path / "a.gff3")
    curve = Curve("line", 0, 10, 10, guiapp.track(genome, "gc", "line").values)
    loaded = guiapp.load(genome, {"List": ROWS[:3], "Row": ROWS[0], "File": tmp_path / "a.gff3", "GC": curve})
    assert [track.name for track in (*loaded.annotations[1:], *loaded.signals)] == ["List", "Row", "File", "GC"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "NoneType"),
        ([SeqFeature(SimpleLocation(0, 900))], "SeqFeature"),
        (pd.Series({"seqid": "line", "start": 0, "end": 9}), "Series"),
        ({"seqid": ["line"], "start": [0], "end": [9]}, "dict of columns"),
    ],
)
def test_unsupported_source_is_named(genome, source, message):
    with pytest.raises(InputError, match=message):
        guiapp.load(genome, source)


def test_genome_without_sequence_is_named(genome):
    with pytest.raises(InputError, match="holds no sequence"):
        guiapp.find_genes(guiapp.load(genome.features))

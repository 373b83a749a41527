"""The files in `cases` that concern flat files, BED, bedGraph and streams, and other inputs of their kinds."""

import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from Bio import SeqIO
from click.testing import CliRunner

from guiapp.cli.main import main
from guiapp.formats.loading.load import load
from guiapp.genome.protein import get_feature_code
from tests.formats.samples import format_entry, list_features, list_proteins, make_genbank, to_tsv

CASES = Path(__file__).with_name("cases")
C1 = CASES / "c1.fna"


def convert_files(*paths, format):
    result = CliRunner().invoke(main, ["convert", *map(str, paths), "--format", format])
    assert result.exit_code == 0, result.output
    return result.stdout


def list_codes(genome):
    return [get_feature_code(cds, genome[cds.seqid]).number for cds in list_features(genome, "CDS")]


def test_prodigal_default_output_gives_its_proteins():
    genome = load(CASES / "prodigal_default.fna", CASES / "prodigal_default.gbk")
    assert list_proteins(genome) == ["MRKIMRRHCITYPLLLASP", "MSRIWITAITYTNQRSVSRRA"]
    assert (genome.first.genetic_code, genome.report.warnings) == (11, ())


def test_remote_first_part_shifts_phase():
    path = CASES / "remote_first.gbk"
    for genome in load(path), load(SeqIO.read(path, "genbank")), load(convert_files(path, format="gbk")):
        assert list_proteins(genome) == ["KEDFGH"]
    assert "codon_start\t3" in convert_files(path, format="tbl")
    assert "/codon_start=1" in convert_files(path, format="gbk")  # It counts from the remote part.
    assert "\t+\t2\t" in convert_files(path, format="gtf")


@pytest.mark.parametrize(
    ("location", "codon_start", "phase", "warning_count"),
    [
        ("complement(join(11..33,X1.1:1..4))", 1, 2, 0), ("join(11..33,X1.1:1..4)", 1, 0, 0),
        ("join(X1.1:<1..4,X2.1:7,11..33)", 2, 2, 0), ("join(1..9,X1.1:1..6,20..28)", 1, 0, 0),
        ("join(1..9,X1.1:1..4,20..27)", 1, 0, 1),
    ],
)  # fmt: skip
def test_phase_accounts_for_remote_parts(location, codon_start, phase, warning_count):
    genome = load(make_genbank(format_entry("CDS", location, f"/codon_start={codon_start}")))
    assert (list_features(genome)[0].phase, len(genome.report.warnings)) == (phase, warning_count)


def test_missing_transl_table_means_standard_code():
    path = CASES / "no_table.gbk"
    for genome in load(path), load(convert_files(path, format="fna"), convert_files(path, format="gff3")):
        assert (list_proteins(genome), list_codes(genome)) == (["IEGRK"], [1])


@pytest.mark.parametrize(
    ("division", "qualifiers", "gene_count", "protein"),
    [("UNK", [], 1, "VEK"), ("UNK", ['/translation="MEK"'], 1, "MEK"), ("BCT", [], 1, "MEK"), ("UNK", [], 2, "MEK"),
     ("BCT", ['/translation="VEK"'], 2, "VEK")],
)  # fmt: skip
def test_record_without_transl_table_is_bacterial_only_on_evidence(division, qualifiers, gene_count, protein):
    table = "".join(format_entry("CDS", f"{12 * n + 1}..{12 * n + 12}", *qualifiers) for n in range(gene_count))
    genome = load(make_genbank(table, bases=b"GTGGAAAAATAA" * 2).replace("BCT", division))
    assert list_proteins(genome) == [protein] * gene_count


@pytest.mark.parametrize("removed", ["", '                     /translation="MIRK"\n'])
def test_cds_without_transl_table_does_not_inherit_other_code(removed):
    genome = load((CASES / "no_table_mixed.gbk").read_text().replace(removed, ""))
    assert (list_proteins(genome), list_codes(genome)) == (["MWK", "MIRK"], [2, 1])


def test_cds_inherits_code_that_its_translation_confirms():
    table = format_entry("CDS", "1..12", "/transl_table=4") + format_entry("CDS", "13..24", '/translation="MWK"')
    genome = load(make_genbank(table, bases=b"ATGTGAAAATAA" * 2))
    assert list_proteins(genome) == ["MWK", "MWK"] and not list_features(genome)[1].get("transl_table")


def test_region_records_are_named_by_their_range():
    genome = load(CASES / "region.gbk", CASES / "region2.gbk")
    assert list(genome.sequences) == ["ZZ000005.1:1001-1024", "ZZ000005.1:2001-2024"]
    assert "\nZZ000005.1:1001-1024\t.\tCDS\t4\t21" in convert_files(CASES / "region.gbk", format="gff3")
    assert load(convert_files(CASES / "region.gbk", format="gbk")).first.name == "ZZ000005.1:1001-1024"
    reverse = (CASES / "region.gbk").read_text().replace("1001..1024", "complement(1001..1024)")
    assert load(reverse).first.name == "ZZ000005.1:c1024-1001"


@pytest.mark.parametrize("seqid", ["ZZ000005", "ZZ000005.1"])
def test_annotation_of_whole_record_does_not_match_region(seqid):
    assert load(CASES / "region.gbk", f"{seqid}\t1\t9\n").report.unplaced == {seqid: 1}


def test_topology_is_not_read_from_name():
    text = (CASES / "name_circular.embl").read_text()
    assert not load(text).first.circular
    assert not load(text.replace("noncircular_1", "circular")).first.circular
    assert load(text.replace("linear", "circular")).first.circular
    assert not load("LOCUS       circular\nORIGIN\n        1 acgt\n//\n").first.circular


def test_empty_bed_range_is_insdc_site():
    text = convert_files(C1, CASES / "zero.bed", format="gbk")
    assert [str(f.location) for f in SeqIO.read(io.StringIO(text), "genbank").features[1:]] == ["[0:1](+)", "[5:5](+)"]
    assert " 5^6\n" in text and load(text).report.warnings == ()
    assert "c1\t5\t5\tins" in convert_files(C1, CASES / "zero.bed", format="bed")
    assert " complement(5^6)\n" in convert_files(C1, "c1\t5\t5\tins\t0\t-\n", format="gbk")


def test_alignment_is_no_cds():
    for genome in load(C1, CASES / "aligned.bed"), load(CASES / "aligned.bed", stand_ins=True):
        (feature,) = list_features(genome)
        assert (feature.kind, feature.pieces) == ("transcript", ((0, 10, 1), (40, 50, 1)))
        assert "not a reading frame" in genome.report.warnings[0]


GENE_ROW = "c1|3|21|gene|0|+|3|21|0|1|18|0\n"


@pytest.mark.parametrize(
    ("rows", "kinds"),
    [
        ("c1|0|51|read|60|+|0|51|0|2|10,11|0,40\n", ["transcript"]),  # Whole codons, but no start or stop.
        ("c1|0|30|peak|0|+|7|12|0|1|30|0\n", ["sequence_feature"]),
        ("c1|0|30|partial|0|+|3|17|0|1|30|0\n", ["CDS", "mRNA"]),
        (GENE_ROW + "c1|0|50|read|60|+|0|50|0|2|10,10|0,40\n", ["CDS", "transcript"]),
        (GENE_ROW * 2 + "c1|6|18|partial|0|+|6|18|0|1|12|0\n", ["CDS"] * 3),
    ],
)
def test_thick_part_is_cds_only_if_it_is_reading_frame(rows, kinds):
    assert sorted(feature.kind for feature in list_features(load(C1, to_tsv(rows)))) == kinds


@pytest.mark.parametrize(
    ("name", "score", "qualifiers"),
    [
        ("custom_column.bed", 0, {"Name": "peak1", "column_6": "0.62"}),
        ("extra_columns.bed", None, {"Name": "geneA", "column_5": "protein_coding"}),
    ],
)
def test_custom_bed_column_becomes_qualifier(name, score, qualifiers):
    genome = load(C1, CASES / name)
    (feature,) = list_features(genome)
    assert (feature.pieces, feature.score, dict(feature.qualifiers)) == (((3, 21, 0),), score, qualifiers)
    assert genome.report.warnings == ()


STATISTICS = {"signalValue": "5", "pValue": "14", "qValue": "-1"}


@pytest.mark.parametrize(
    ("name", "text", "qualifiers"),
    [
        ("a.narrowPeak", "c1|3|21|.|0|+|5|14|-1|7", STATISTICS | {"peak": "7"}),
        ("a.txt", "track type=broadPeak\nc1|3|21|.|0|+|5|14|-1", STATISTICS),
        ("a.gappedPeak", "c1|3|21|.|0|+|0|0|0|1|18|0|5|14|-1", STATISTICS),
        ("a.bed", "#chrom|start|end|name|gene type|strand\nc1|3|21|.|a;b|+", {"gene_type": "a;b"}),
        ("a.bed", "chrom|start|end|name|score|strand|ID\nc1|3|21|.|0|+|x", {"id": "x"}),
        ("a.bed", "c1|3|21|.|0|+|c1|5|9|b|0|-", {f"column_{7 + i}": v for i, v in enumerate(["c1", *"59b0-"])}),
    ],
)
def test_extra_bed_columns_are_named(save, name, text, qualifiers):
    genome = load(C1, save(to_tsv(text), name))
    (feature,) = list_features(genome)
    assert (feature.kind, feature.pieces, dict(feature.qualifiers)) == ("sequence_feature", ((3, 21, 1),), qualifiers)
    assert genome.report.warnings == ()


def test_zstd_with_skippable_frame_opens():
    assert load(CASES / "pzstd.fna.zst").first.get_bases() == load(C1).first.get_bases()


def test_missing_bedgraph_value_is_gap():
    genome = load(C1, CASES / "dot.bedgraph")
    assert genome.signals[0].compute_means("c1", 0, 40, 4) == pytest.approx([np.nan, 2.5, 3.75, 5], nan_ok=True)
    assert genome.report.warnings == ()


@pytest.mark.parametrize("row", ["c1|0|10|high", "c1|x|10|1", "c1|9|2|1", "c1|0|10", "c1|0|50|7"])
def test_invalid_first_bedgraph_row_is_left_out(row):
    genome = load(C1, to_tsv(f"{row}\nc1|10|20|2\nc1|20|30|3\n"))
    assert genome.signals[0].compute_means("c1", 0, 30, 3) == pytest.approx([np.nan, 2, 3], nan_ok=True)
    assert len(genome.report.warnings) == 1 and "Left out" in genome.report.warnings[0]


def test_listing_escapes_characters_that_output_encoding_lacks():
    command = [sys.executable, "-m", "guiapp", "info", CASES / "greek.fna"]
    assert b"phage \\u03bb test" in subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})

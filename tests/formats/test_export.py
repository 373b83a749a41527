import gzip
import shutil
import subprocess
from dataclasses import replace

import pytest
from Bio import SeqIO
from hypothesis import given
from hypothesis import strategies as st

from guiapp.formats.export import check_target, write_features, write_genome
from guiapp.formats.insdc import records
from guiapp.formats.loading.load import load
from guiapp.formats.registry import FEATURE_FORMATS
from guiapp.genome.bases import reverse_complement
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.protein import translate_feature, translate_features
from guiapp.genome.sequence import Sequence
from guiapp.runtime.errors import InputError
from guiapp.runtime.files import example_path
from tests.formats.samples import (
    ANNOTATIONS,
    CDS_PIECES,
    DNA,
    FASTA,
    GFF3,
    format_entry,
    list_cds_pieces,
    list_features,
    list_proteins,
    make_genbank,
)

CIRCULAR_GENOME = Genome.from_sequences(Sequence("chr1", DNA, circular=True))


def make_new_gene(pieces, **fields):
    pieces = tuple(Piece(*piece) for piece in pieces)
    return Feature(
        "chr1", "CDS", pieces, score=0.5, qualifiers=(("transl_table", "11"),), source="framescope", **fields
    )


GENES = Features.from_features([*map(make_new_gene, CDS_PIECES), make_new_gene([(570, 630, -1)])])
EDGE_CASE_GENBANK = make_genbank(
    format_entry("source", "1..600", '/organism="Test case"')
    + format_entry("gene", "<1..200", '/gene="a"')
    + format_entry("mRNA", "join(<1..50,101..200)", '/gene="a"')
    + format_entry(
        "CDS", "join(<1..50,101..170)", '/gene="a"', "/codon_start=2", '/EC_number="1.1.1.1"', '/Odd="x;y=z,%"'
    )
    + format_entry("CDS", "101..160", '/gene="a"', "/pseudo")
    + format_entry("CDS", "110..160", '/gene="a"')
    + format_entry("CDS", "join(complement(300..309),401..420,201..210)", "/trans_splicing")
    + format_entry("CDS", "join(201..230,230..262)", "/ribosomal_slippage")
    + format_entry("variation", "55^56", '/replace=""')
    + format_entry("misc_feature", "order(5..9,20..30)", '/note="one"', '/note="two"')
    + format_entry("misc_RNA", "join(X1.1:5..9,20..30)")
    + format_entry("-10_signal", "(3.5)..20")
    + format_entry("tRNA", "complement(join(580..600,1..20))"),
    topology="circular",
)


def run_tool(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stderr
    return process.stdout


def read_fasta_sequences(path):
    with path.open() as file:
        return [str(record.seq) for record in SeqIO.parse(file, "fasta")]


def summarize_features(genome):
    return sorted(
        (f.kind, f.pieces, f.phase, f.partial5, f.partial3, sorted(f.qualifiers)) for f in list_features(genome)
    )


def round_trip_gff3(genome, directory):
    for name in ("a.fna", "a.gff3"):
        write_genome(directory / name, genome)
    write_genome(directory / "a.gbk", load(directory / "a.fna", directory / "a.gff3"))
    return load(directory / "a.gbk")


@pytest.mark.parametrize("source", [EDGE_CASE_GENBANK, example_path()], ids=["edge_cases", "example"])
def test_genbank_round_trips_through_gff3(tmp_path, source):
    genome = load(source)
    reloaded = round_trip_gff3(genome, tmp_path)
    assert summarize_features(reloaded) == summarize_features(genome)
    assert reloaded.first.get_bases() == genome.first.get_bases()
    assert reloaded.first.header.split() == genome.first.header.split()
    run_tool("gt", "gff3validator", "-typecheck", "so", tmp_path / "a.gff3")


def test_genbank_notes_preserve_types_and_attributes_that_insdc_lacks(tmp_path):
    write_genome(tmp_path / "a.gbk", load(FASTA, GFF3 + "chr1\ta\tCpG_island\t5\t9\t3\t+\t.\tID=i;Name=x;Note=y\n"))
    [island] = list_features(load(tmp_path / "a.gbk"), "misc_feature")
    assert island.qualifiers == (("note", "CpG_island"), ("note", "y"), ("note", "ID=i; Name=x"))


@st.composite
def draw_feature(draw):
    edges = sorted(draw(st.sets(st.integers(1, len(DNA) - 1), min_size=2, max_size=7)))
    strand = draw(st.sampled_from([1, -1]))
    kind = draw(st.sampled_from(["CDS", "gene", "mRNA", "misc_feature", "5'UTR"]))
    pieces = tuple(Piece(a, b, strand) for a, b in zip(edges[::2], edges[1::2], strict=False))[::strand]
    text = st.text(' "/;=,%&<>ab\u00e9', max_size=150).map(str.strip).filter('""'.__ne__)
    qualifiers = draw(st.lists(st.tuples(st.sampled_from(["note", "product", "gene", "Custom"]), text), max_size=3))
    phase = draw(st.integers(0, 2)) if kind == "CDS" else 0
    qualifiers += [("codon_start", str(phase + 1))] * (kind == "CDS")
    return Feature("chr1", kind, pieces, phase, draw(st.booleans()), draw(st.booleans()), None, tuple(qualifiers))


@given(st.lists(draw_feature(), min_size=1, max_size=6), st.booleans())
def test_random_features_round_trip_through_genbank_and_gff3(tmp_path_factory, features, circular):
    directory = tmp_path_factory.mktemp("round_trip")
    source = Feature("chr1", "source", (Piece(0, len(DNA), 1),))
    write_features(
        directory / "first.gbk",
        Genome.from_sequences(Sequence("chr1", DNA, circular)),
        Features.from_features([source, *features]),
    )
    first = load(directory / "first.gbk")
    assert {(f.kind, f.pieces, f.phase, f.partial5, f.partial3, *sorted(f.qualifiers)) for f in features} <= {
        (*rest, *qualifiers) for *rest, qualifiers in summarize_features(first)
    }
    assert summarize_features(round_trip_gff3(first, directory)) == summarize_features(first)
    if shutil.which("gt"):
        run_tool("gt", "gff3validator", directory / "a.gff3")


@pytest.mark.parametrize("output_format", ["gff3", "gtf", "bed", "gbk", "embl"])
@pytest.mark.parametrize("input_format", ANNOTATIONS)
def test_conversion_preserves_cds_pieces(tmp_path, input_format, output_format):
    write_genome(tmp_path / f"a.{output_format}", load(FASTA, ANNOTATIONS[input_format]))
    assert list_cds_pieces(load(FASTA, tmp_path / f"a.{output_format}")) == CDS_PIECES
    if output_format == "gff3":
        run_tool("gt", "gff3validator", "-typecheck", "so", tmp_path / "a.gff3")


@pytest.mark.parametrize("format", ["gff3", "gtf", "bed", "gbk", "embl"])
def test_new_genes_round_trip_with_locus_tags(tmp_path, format):
    write_features(tmp_path / f"a.{format}", CIRCULAR_GENOME, GENES, locus_tag_prefix="ABC", comments=["one\ntwo"])
    reloaded = list_features(load(FASTA, tmp_path / f"a.{format}", circular=True), "CDS")
    assert [(f.pieces, f.label) for f in reloaded] == [(f.pieces, f"ABC_0000{n}") for n, f in enumerate(GENES, 1)]


def test_gff3_of_new_genes_matches_expected_rows(tmp_path):
    genes = Features.from_features(
        [make_new_gene([(0, 50, 1)], phase=2, partial5=True), make_new_gene([(570, 630, -1)])]
    )
    write_features(tmp_path / "a.gff3", CIRCULAR_GENOME, genes, comments=["window=300"])
    assert (tmp_path / "a.gff3").read_text().replace("\t", "|").replace("framescope", "f").splitlines() == [
        "##gff-version 3",
        "# window=300",
        "##sequence-region chr1 1 600",
        "chr1|.|region|1|600|.|+|.|ID=chr1;Is_circular=true",
        "chr1|f|gene|1|50|0.5|+|.|ID=gene-FS_00001;locus_tag=FS_00001;partial=true;start_range=.,1",
        "chr1|f|CDS|1|50|0.5|+|2|ID=cds-FS_00001;Parent=gene-FS_00001;locus_tag=FS_00001;transl_table=11;partial=true;"
        "start_range=.,1",
        "chr1|f|gene|571|630|0.5|-|.|ID=gene-FS_00002;locus_tag=FS_00002",
        "chr1|f|CDS|571|630|0.5|-|0|ID=cds-FS_00002;Parent=gene-FS_00002;locus_tag=FS_00002;transl_table=11",
    ]
    write_features(tmp_path / "b.gff3", CIRCULAR_GENOME, GENES)
    for name in ("a.gff3", "b.gff3"):
        run_tool("gt", "gff3validator", "-typecheck", "so", tmp_path / name)


@pytest.mark.parametrize("key", ["ffn", "faa"])
def test_new_genes_skip_the_locus_tags_of_other_kinds(tmp_path, key):
    trna = Feature("chr1", "tRNA", (Piece(0, 70, 1),), qualifiers=(("locus_tag", "FS_00001"),))
    features = Features.from_features([trna, make_new_gene([(100, 160, 1)])])
    write_features(tmp_path / f"a.{key}", CIRCULAR_GENOME, features)
    assert (tmp_path / f"a.{key}").read_text().startswith(">FS_00002 ")


def test_new_genes_skip_a_locus_tag_that_follows_a_space(tmp_path):
    genome = load(FASTA, "chr1\tx\ttRNA\t1\t70\t.\t+\t.\tID=t; locus_tag=FS_00001\n")
    features = Features.concatenate([genome.features, Features.from_features([make_new_gene([(100, 160, 1)])])])
    write_features(tmp_path / "a.faa", genome, features)
    assert (tmp_path / "a.faa").read_text().startswith(">FS_00002 ")


def test_records_follow_the_genome_and_skip_the_tags_of_later_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "_BATCH_ROWS", 1)
    genome = Genome.from_sequences(*(Sequence(name, DNA) for name in "abcd"))
    trna = Feature("a", "tRNA", (Piece(0, 70, 1),), source="x")
    tagged = replace(trna, seqid="c", qualifiers=(("locus_tag", "XY_00001"),))
    write_features(tmp_path / "a.gbk", genome, Features.from_features([replace(trna, seqid="d"), tagged, trna]))
    written = load(tmp_path / "a.gbk")
    assert list(written.sequences) == list("abcd")
    tags = [(gene.seqid, gene.get("locus_tag")) for gene in list_features(written, "gene")]
    assert tags == [("a", "XY_00002"), ("c", "XY_00001"), ("d", "XY_00003")]


def test_translation_in_batches_equals_that_of_single_features():
    genome = Genome.from_sequences(Sequence("chr1", DNA[:300] + b"NRY" + DNA[300:]))
    codes = [(("transl_table", "4"),) if index % 90 > 80 else () for index in range(200)]
    features = [
        Feature("chr1", "CDS", (Piece(index, 2 * index + 1, (-1) ** index),), index % 3, qualifiers=qualifiers)
        for index, qualifiers in enumerate(codes)
    ]
    expected = [translate_feature(feature, genome.first) for feature in features]
    assert list(translate_features(features, genome.sequences)) == expected


def test_biopython_and_bedtools_extract_the_same_bases_and_proteins(tmp_path, save):
    for name in ("a.gbk", "a.faa", "a.ffn", "a.bed"):
        write_features(tmp_path / name, CIRCULAR_GENOME, GENES)
    bases = [gene.get_bases(CIRCULAR_GENOME.first).decode() for gene in GENES]
    record = SeqIO.read(tmp_path / "a.gbk", "genbank")
    cds_features = [feature for feature in record.features if feature.type == "CDS"]
    assert [str(feature.extract(record.seq)) for feature in cds_features] == bases
    assert read_fasta_sequences(tmp_path / "a.ffn") == bases
    expected = [str(feature.translate(record.seq)) for feature in cds_features[:2]]
    assert [feature.qualifiers["translation"][0] for feature in cds_features[:2]] == expected
    assert read_fasta_sequences(tmp_path / "a.faa")[:2] == expected
    extracted = run_tool("bedtools", "getfasta", "-s", "-split", "-tab", "-fi", save(FASTA), "-bed", tmp_path / "a.bed")
    assert extracted.split()[1:4:2] == bases[:2]


def test_example_proteins_match_translation_qualifiers():
    genome = load(example_path())
    complete = [f for f in list_features(genome, "CDS") if not f.partial5 and not f.partial3]
    assert len(complete) > 890
    assert [translate_feature(f, genome.first) for f in complete] == [f.get("translation") for f in complete]


def test_genbank_translation_includes_transl_table(tmp_path):
    write_genome(tmp_path / "a.gbk", load(FASTA.replace("A test", "[gcode=4]"), GFF3))
    features = list_features(load(tmp_path / "a.gbk"), "CDS")
    assert [feature.get("transl_table") for feature in features] == ["4", "4"]


def test_ncbi_feature_table_matches_expected_rows(capsys):
    genes = Features.from_features([make_new_gene([(570, 630, -1)], phase=1, partial5=True)])
    write_features(None, CIRCULAR_GENOME, genes, format="tbl")
    assert capsys.readouterr().out.replace("\t", "|").splitlines() == [
        ">Feature chr1", "<30|1|gene", "600|571", "|||locus_tag|FS_00001", "<30|1|CDS", "600|571",
        "|||locus_tag|FS_00001", "|||product|hypothetical protein", "|||protein_id|gnl|FS|FS_00001",
        "|||codon_start|2", "|||transl_table|11", "|||exception|unextendable partial coding region",
    ]  # fmt: skip


def test_qualifier_values_cannot_add_rows_columns_or_formulas(tmp_path):
    special_text = "=SUM(A1)\tx\n>y"
    features = Features.from_features(
        [replace(make_new_gene(CDS_PIECES[0]), qualifiers=(("gene", special_text), ("product", special_text)))]
    )
    plain_features = Features.from_features([replace(features[0], qualifiers=(("gene", "a"), ("product", "a")))])
    for key in FEATURE_FORMATS:
        tab_counts = []
        for variant in (plain_features, features):
            write_features(tmp_path / f"a.{key}", CIRCULAR_GENOME, variant)
            tab_counts.append([line.count("\t") for line in (tmp_path / f"a.{key}").read_text().splitlines()])
        assert tab_counts[0] == tab_counts[1]
    assert not any(cell.startswith(tuple("=+-@")) for cell in (tmp_path / "a.tsv").read_text().split("\t"))


@pytest.mark.parametrize("strand", [0, -1])
@pytest.mark.parametrize("start", [104, 105, 106])
def test_locus_export_clips_features_and_preserves_reading_frame(tmp_path, start, strand):
    genome = load(FASTA, GFF3)
    write_genome(tmp_path / "a.gbk", genome, locus=Locus("chr1", start, 430, strand))
    extract = load(tmp_path / "a.gbk")
    assert extract.first.get_bases() == (reverse_complement(DNA[start:430]) if strand else DNA[start:430])
    assert all(feature.partial5 and not feature.partial3 for feature in list_features(extract, "CDS"))
    assert list_proteins(extract)[:: strand or 1] == [list_proteins(genome)[0][2:], list_proteins(genome)[1][4:]]


def test_locus_export_across_origin_shifts_features(tmp_path):
    write_genome(tmp_path / "a.gbk", CIRCULAR_GENOME, GENES, Locus("chr1", 560, 830))
    assert list_cds_pieces(load(tmp_path / "a.gbk")) == [((10, 70, -1),), ((140, 260, 1),)]


@pytest.mark.parametrize("key", FEATURE_FORMATS)
def test_file_gzip_and_stdout_exports_have_identical_bytes(tmp_path, capsysbinary, key):
    for target in (tmp_path / f"a.{key}", tmp_path / f"a.{key}.gz", tmp_path / f"b.{key}.gz", None):
        write_features(target, CIRCULAR_GENOME, GENES, format=key)
    compressed = (tmp_path / f"a.{key}.gz").read_bytes()
    expected = (tmp_path / f"a.{key}").read_bytes()
    assert expected == gzip.decompress(compressed) == capsysbinary.readouterr().out
    assert compressed == (tmp_path / f"b.{key}.gz").read_bytes()
    write_features(tmp_path / f"none.{key}", CIRCULAR_GENOME, Features.from_features())


def test_failed_export_preserves_existing_file(tmp_path, save):
    target = save("old", "a.gbk")
    with pytest.raises(InputError, match="needs the bases of chr1"):
        write_genome(target, load(GFF3, stand_ins=True))
    assert (list(tmp_path.iterdir()), target.read_text()) == ([target], "old")


@pytest.mark.parametrize(("name", "message"), [("a.xyz", "Use one of .gff3"), ("no/a.bed", "directory does not exist")])
def test_check_target_rejects_invalid_paths(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        check_target(tmp_path / name, FEATURE_FORMATS)

"""Real-world variants of a file load like the canonical form, or raise an error that names the cause."""

import bz2
import gzip
import io
import lzma
import pickle
import subprocess
import sys
import tarfile

import pytest
from Bio import SeqIO, bgzf
from Bio.Seq import Seq
from xopen import xopen

from guiapp.formats.loading.load import load, read_features
from guiapp.runtime.errors import InputError
from guiapp.runtime.files import example_path
from guiapp.runtime.jobs import Cancelled, Job, job_context
from tests.formats.samples import (
    ANNOTATIONS,
    CDS_PIECES,
    DNA,
    EMBL,
    FASTA,
    FEATURE_TABLE,
    GENBANK,
    GFF3,
    format_entry,
    list_cds_pieces,
    list_features,
    make_embl,
    make_genbank,
    make_twobit,
    to_tsv,
    wrap_bases,
)


def make_compressor(open_stream):
    def compress_bytes(data):
        buffer = io.BytesIO()
        buffer.close = lambda: None
        with open_stream(buffer) as stream:
            stream.write(data)
        return buffer.getvalue()

    return compress_bytes


COMPRESSIONS = {
    "gzip": gzip.compress,
    "bgzip": make_compressor(lambda buffer: bgzf.BgzfWriter(fileobj=buffer)),
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zstd": make_compressor(lambda buffer: xopen(buffer, "wb", format="zst", threads=0)),
}
VARIANTS = COMPRESSIONS | {
    "clean": lambda data: data,
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "cr": lambda data: data.replace(b"\n", b"\r"),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "blank lines": lambda data: b"\n\n" + data.replace(b"\n", b"\n\n"),
    "no final newline": lambda data: data.rstrip(),
    "trailing spaces": lambda data: data.replace(b"\n", b"  \n"),
}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("format", ANNOTATIONS)
def test_compression_and_whitespace_variants_load_identically(save, tmp_path, variant, format):
    paths = [
        save(VARIANTS[variant](FASTA.encode()), "a.gbk.gz"),
        save(VARIANTS[variant](ANNOTATIONS[format].encode()), "b.fa"),
    ]
    genome = load(*paths)
    assert (genome.first.get_bases(), list_cds_pieces(genome)) == (DNA, CDS_PIECES)
    assert genome.report.warnings == ()
    assert sorted(tmp_path.iterdir()) == paths


@pytest.mark.parametrize("chunk_bytes", [400, 401, 457])
@pytest.mark.parametrize("format", ANNOTATIONS)
def test_result_is_independent_of_chunk_size(save, monkeypatch, chunk_bytes, format):
    monkeypatch.setattr("guiapp.formats.io.input_stream.CHUNK_BYTES", chunk_bytes)
    genome = load(save(VARIANTS["crlf"](FASTA.encode()), "a"), save(VARIANTS["crlf"](ANNOTATIONS[format].encode())))
    assert (genome.first.get_bases(), list_cds_pieces(genome)) == (DNA, CDS_PIECES)


@pytest.mark.parametrize(
    "text",
    [
        DNA.decode(),
        wrap_bases(DNA[:100], 7) + wrap_bases(DNA[100:], 81),
        "".join(
            f"{start + 1:>9} {DNA[start : start + 5].decode()} {DNA[start + 5 : start + 10].decode()}\n"
            for start in range(0, 600, 10)
        ),
        DNA.decode().replace("T", "U"),
        DNA.decode().lower(),
        wrap_bases(DNA).replace("\n", "\u00a0\n"),
        "; an old comment, with a > in it\n" + DNA.decode(),
    ],
)
@pytest.mark.parametrize("header", ["", ">chr1\n"])
def test_sequence_layouts_load_identically_from_text_and_file(save, text, header):
    assert load(header + text).first.get_bases().upper() == load(save(header + text)).first.get_bases().upper() == DNA


def test_soft_masking_and_ambiguity_codes_are_preserved():
    assert load(">a\nACgtNnRy-X").first.get_bases() == b"ACgtNnRyNN"


@pytest.mark.parametrize(
    "name", ["genome.fasta", "cat", "data", "acgt.fa", "2024", "directory/genome", "chromosome_one"]
)
def test_missing_path_is_not_parsed_as_pasted_dna(name):
    with pytest.raises(InputError, match="no such file"):
        load(name)


@pytest.mark.parametrize("make_file", [make_genbank, make_embl])
def test_flat_file_loads_records_with_and_without_features(save, make_file):
    genome = load(save(make_file(FEATURE_TABLE, "a") + make_file("", "b") + make_file(FEATURE_TABLE, "c")))
    assert [(s.name, s.get_bases(), s.description) for s in genome.sequences.values()] == [
        (n, DNA, "A test") for n in "abc"
    ]
    assert [feature.seqid for feature in list_features(genome)] == list("aacc")


@pytest.mark.parametrize("name", ["NODE_1_length_600_cov_3.141", "a_very_long_contig_name"])
def test_locus_name_without_space_before_length_is_parsed(save, name):
    text = f"LOCUS       {name}{len(DNA)} bp   DNA circular\n" + GENBANK.partition("\n")[2]
    sequence = load(save(text)).first
    assert (sequence.name, sequence.length, sequence.circular) == (name, len(DNA), True)


@pytest.mark.parametrize("make_file", [make_genbank, make_embl, lambda table, name: FASTA.replace("chr1", name)])
@pytest.mark.parametrize("variant", ["bom", "no final newline", "gzip"])
def test_concatenated_files_load_all_records(save, make_file, variant):
    genome = load(save(b"".join(VARIANTS[variant](make_file(FEATURE_TABLE, name).encode()) for name in "ab")))
    assert {name: sequence.get_bases() for name, sequence in genome.sequences.items()} == {"a": DNA, "b": DNA}


def test_unindented_qualifier_continuation_is_joined(save):
    genome = load(save(make_genbank(format_entry("gene", "1..9", '/note="one\nTwo"') + FEATURE_TABLE)))
    assert (list_features(genome)[0].get("note"), list_cds_pieces(genome)) == ("one Two", CDS_PIECES)


@pytest.mark.parametrize(
    ("lines", "name"),
    [("ACCESSION   AB1234\nVERSION     AB1234.2  GI:5\n", "AB1234.2"), ("ACCESSION   AB1234\n", "AB1234"),
     ("ACCESSION   unknown\nVERSION\n", "chr1")],
)  # fmt: skip
def test_record_is_named_by_accession_and_matched_by_locus_name(lines, name):
    genome = load(make_genbank().replace("ORIGIN", f"{lines}ORIGIN"), GFF3)
    assert (genome.first.name, list_cds_pieces(genome)) == (name, CDS_PIECES)


def test_unknown_and_irregularly_quoted_qualifiers_are_preserved(save):
    lines = (
        '/odd_one="a ""quoted"" word',
        '/and a slash"',
        "/flag",
        "/colour=3",
        '/note=""',
        '/note="5" end"',
        '/x="1"',
    )
    (feature,) = list_features(load(save(make_genbank(format_entry("my_key", "5..9", *lines)))))
    assert feature.qualifiers == (
        ("odd_one", 'a "quoted" word /and a slash'), ("flag", "true"), ("colour", "3"), ("note", ""),
        ("note", '5" end'), ("x", "1"),
    )  # fmt: skip


def test_invalid_location_is_skipped_and_reported_with_line_number(save):
    for make_file, line in ((make_genbank, 4), (make_embl, 6)):
        genome = load(save(make_file(format_entry("CDS", "join(5..") + FEATURE_TABLE)))
        assert list_cds_pieces(genome) == CDS_PIECES
        assert f"Line {line}: CDS was left out" in genome.report.warnings[0]


def test_feature_table_without_seqid_matches_only_sequence(save):
    table = "".join(f"FT{line[2:]}\n" for line in FEATURE_TABLE.splitlines())
    assert list_cds_pieces(load(FASTA, save(table))) == CDS_PIECES


@pytest.mark.parametrize("directive", ["##FASTA\n", ""])
@pytest.mark.parametrize("fasta", [FASTA, f">chr1\n{DNA.decode()}"])
def test_gff3_embedded_fasta_is_loaded(save, monkeypatch, directive, fasta):
    monkeypatch.setattr("guiapp.formats.io.input_stream.CHUNK_BYTES", 150)
    genome = load(save(GFF3 + directive + fasta))
    assert (genome.first.get_bases(), list_cds_pieces(genome)) == (DNA, CDS_PIECES)


@pytest.mark.parametrize(
    ("seqid", "title"),
    [
        ("Chr1", "chr1"), ("1", "chr1"), ("chr1", "1"), ("Chr01", "chr1"), ("MT", "chrM"), ("NC_000913", "NC_000913.3"),
        ("NC_000913.3", "NC_000913"), ("NC_000913.3", "gi|5|ref|NC_000913.3|"), ("U00096.3", "ENA|U00096|U00096.3"),
        ("chrIV", "NC_001136.10 Yeast chromosome IV, complete sequence"),
    ],
)  # fmt: skip
def test_equivalent_seqids_are_matched_and_reported(seqid, title):
    genome = load(f">{title}\n{DNA.decode()}\n>other\nACGT", GFF3.replace("chr1", seqid))
    assert list_cds_pieces(genome) == CDS_PIECES
    assert genome.report.renamed == {seqid: title.split()[0]}


@pytest.mark.parametrize(
    ("seqid", "names"),
    [("1", ["chr1", "Chr1"]), ("NC_000913.2", ["NC_000913.3"]), ("scaffold9", ["chr1"]), ("a|size9", ["b|size9"])],
)
def test_unmatched_seqids_are_counted_and_can_be_mapped(seqid, names):
    sources = "".join(f">{name}\n{DNA.decode()}\n" for name in names), GFF3.replace("chr1", seqid)
    genome = load(*sources)
    assert (genome.annotations, genome.report.unplaced) == ((), {seqid: 6})
    assert f"No sequence matches {seqid}" in genome.report.warnings[0]
    assert list_cds_pieces(load(*sources, names={seqid: names[0]})) == CDS_PIECES


def test_annotation_without_sequence_is_unplaced_but_readable():
    assert load(GFF3).report.unplaced == {"chr1": 6}
    assert [feature.pieces for feature in read_features(GFF3).select_kind("CDS")] == CDS_PIECES


def test_annotation_names_are_unique(save):
    genome = load(save(GENBANK, "x.gbk"), save(GFF3, "x.gff3"), save(FASTA, "x.fna"))
    assert [annotation.name for annotation in genome.annotations] == ["x", "x.gff3"]
    assert len(genome.sequences) == 1


def make_tar():
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.fna"))
    return buffer.getvalue()


BAD_INPUTS = {
    "duplicate sequence name": [FASTA + FASTA, GENBANK + GENBANK],
    "protein": [">p\nMKVLAAGIVGLLLAQPSFAEE\n", "MKVLAAGIVGLLLAQPSFAEE", GENBANK.replace(" bp ", " aa ")],
    "truncated": [
        *(compress(FASTA.encode())[:-40] for compress in COMPRESSIONS.values()),
        *(GENBANK[:-200], GENBANK[:200], EMBL[:-200], make_twobit({"a": DNA})[:-9]),
    ],
    "empty": ["", "\n \n", ">only a name\n", gzip.compress(b"")],
    "binary": [bytes(range(256))],
    "FASTQ": ["@read\nACGT\n+\nIIII\n"],
    "UTF-16": [FASTA.encode("utf-16")],
    "tar archive": [make_tar()],
    "format is not known": ["Dear all,\nhere is the genome.\n"],
    "line 3: '!' is not a DNA letter": [">a\nACGT\nAC!T\n"],
    "line 1: the sequence has no name": [">\nACGT\n"],
}


@pytest.mark.parametrize(
    ("cause", "content"), [(cause, data) for cause in BAD_INPUTS for data in BAD_INPUTS[cause]], ids=lambda _: ""
)
def test_invalid_input_error_names_file_and_cause(save, cause, content):
    with pytest.raises(InputError, match=f"bad.dat.*{cause}"):
        load(save(content, "bad.dat"))


def test_same_seqid_with_different_bases_raises():
    with pytest.raises(InputError, match="duplicate sequence name"):
        load(FASTA, ">chr1\nACGT")


def test_out_of_bounds_feature_is_dropped_unless_sequence_is_circular():
    sources = FASTA, GFF3 + to_tsv("chr1|a|CDS|571|630|.|+|0|ID=x\n")
    linear, circular = load(*sources), load(*sources, circular=True)
    assert list_cds_pieces(linear) == CDS_PIECES
    assert "another assembly" in linear.report.warnings[0]
    assert list_features(circular)[-1].get_bases(circular.first) == DNA[570:] + DNA[:30]


@pytest.mark.parametrize("code", [2, 4, 15, 25])
def test_declared_genetic_code_is_loaded(code):
    assert load(make_genbank(format_entry("CDS", "101..220", f"/transl_table={code}"))).first.genetic_code == code
    assert load(FASTA, GFF3.replace("gene=", f"transl_table={code};gene=")).first.genetic_code == code
    assert load(f">a [gcode={code}]\nACGT").first.genetic_code == code
    assert load(FASTA, GFF3).first.genetic_code is None


def test_annotation_matches_among_20000_contigs():
    genome = load("".join(f">c{number}\nACGTAC\n" for number in range(20_000)), to_tsv("c19999|1|3\nc7|0|2\n"))
    assert (len(genome.sequences), [feature.seqid for feature in list_features(genome)]) == (20_000, ["c19999", "c7"])


def test_seq_and_seqrecord_objects_load():
    assert load(Seq("ACGU")).first.get_bases() == b"ACGT"
    genome = load(SeqIO.read(io.StringIO(make_genbank(FEATURE_TABLE, topology="circular")), "genbank"))
    assert (genome.first.get_bases(), genome.first.circular, list_cds_pieces(genome)) == (DNA, True, CDS_PIECES)


def test_example_genome_round_trips_through_pickle():
    genome = load(example_path())
    copy = pickle.loads(pickle.dumps(genome))
    assert (copy.first.get_bases(), list_features(copy)) == (genome.first.get_bases(), list_features(genome))


def test_load_can_be_cancelled():
    with job_context(Job(is_cancelled=lambda: True)), pytest.raises(Cancelled):
        load(example_path())


def test_load_does_not_import_biopython_numba_or_oxbow(save):
    script = (
        "import sys; from guiapp.formats import export; from guiapp.formats.loading.load import load;"
        "load(*sys.argv[1:]); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script, save(FASTA), example_path()], text=True).split()
    assert not {"Bio", "numba", "oxbow"} & set(modules)

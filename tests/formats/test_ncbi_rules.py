"""Annotation as other programs and people write it becomes a table that NCBI's checker accepts."""

from random import Random

import pytest

from guiapp.formats.io.text import to_ascii
from tests.formats.ncbi import SOURCE_OPTIONS, needs_tbl2asn, parse_table, run_command, run_tbl2asn, write_gff3

GENE = "ATG" + "GCAAAACTG" * 10 + "TAA"
SPACER = "".join(Random(1).choices("ACGT", k=104))
DNA = SPACER[:100] + (GENE + SPACER) * 3 + "N" * 50 + SPACER  # Genes at 101, 301 and 501, and a gap at 701-750.
CDS = "c x CDS 101 196 . + 0 "

# The rows, then the key, the location and some qualifiers of each entry. None stands for an absent qualifier.
CASES = {
    "non-ASCII text": (
        [CDS + "product=\N{GREEK SMALL LETTER BETA}-lactamase;Note=M\xfcller"],
        [("gene", "101 196", {}), ("CDS", "101 196", {"product": "beta-lactamase", "note": "Muller"})],
    ),
    "hypothetical protein with a symbol that another gene has too": (
        [CDS + "gene=yaaA;product=hypothetical protein", "c x gene 301 396 . + . gene=yaaA"],
        [
            ("gene", "101 196", {"gene": None}),
            ("CDS", "101 196", {"gene": None, "note": "gene=yaaA"}),
            ("gene", "301 396", {"gene": "yaaA"}),
        ],
    ),
    "hypothetical protein with an EC number": (
        [CDS + "product=hypothetical protein;Dbxref=EC:1.1.1.1"],
        [("gene", "101 196", {}), ("CDS", "101 196", {"product": "putative enzyme", "EC_number": "1.1.1.1"})],
    ),
    "prokaryotic mRNA with UTRs": (
        ["c x mRNA 81 216 . + . ID=t;product=kinase", CDS + "Parent=t"],
        [("gene", "81 216", {}), ("prim_transcript", "81 216", {}), ("CDS", "101 196", {"product": "kinase"})],
    ),
    "short EC number and database in lower case": (
        [CDS + "product=kinase;Dbxref=EC:2.7.11,Pfam:PF00069"],
        [("gene", "101 196", {}), ("CDS", "101 196", {"EC_number": "2.7.11.-", "db_xref": "PFAM:PF00069"})],
    ),
    "EC number on the mRNA": (
        ["c x mRNA 101 196 . + . ID=t;product=kinase;EC_number=2.7.11.1", CDS + "Parent=t;transl_table=1"],
        [
            ("gene", "<101 >196", {}),
            ("mRNA", "<101 >196", {"EC_number": None}),
            ("CDS", "101 196", {"EC_number": "2.7.11.1"}),
        ],
    ),
    "partial UTRs": (
        ["c x mRNA 81 216 . + . ID=t;start_range=.,81;end_range=216,.", CDS + "Parent=t;transl_table=1"],
        [
            ("gene", "81 216", {}),
            ("mRNA", "81 216", {}),
            ("CDS", "101 196", {}),
        ],
    ),
    "partial UTR at the end of the sequence": (
        ["c x mRNA 1 196 . + . ID=t;start_range=.,1", CDS + "Parent=t;transl_table=1"],
        [("gene", "<1 >196", {}), ("mRNA", "<1 >196", {}), ("CDS", "101 196", {})],
    ),
    "free text as an exception": (
        [CDS + "exception=checked by hand"],
        [("gene", "101 196", {}), ("CDS", "101 196", {"exception": None, "note": "exception=checked by hand"})],
    ),
    "invalid locus tag": (
        [CDS + "locus_tag=my gene", "c x misc_feature 110 120 . + . locus_tag=my gene"],
        [
            ("gene", "101 196", {"locus_tag": "FS_00001", "old_locus_tag": "my_gene"}),
            ("CDS", "101 196", {"locus_tag": "FS_00001"}),
            ("misc_feature", "110 120", {"locus_tag": "FS_00001"}),
        ],
    ),
    "new tags have the existing prefix and follow the sequence": (
        [CDS + ".", "c x gene 301 396 . + . ID=g", "c x gene 501 596 . + . locus_tag=XYZ_7"],
        [
            ("gene", "101 196", {"locus_tag": "XYZ_00001"}),
            ("CDS", "101 196", {}),
            ("gene", "301 396", {"locus_tag": "XYZ_00002"}),
            ("gene", "501 596", {"locus_tag": "XYZ_7"}),
        ],
    ),
    "gene beyond its partial mRNA": (
        ["c x gene 81 216 . + . ID=g", CDS + "Parent=g;transl_table=1"],
        [("gene", "<101 >196", {}), ("mRNA", "<101 >196", {}), ("CDS", "101 196", {})],
    ),
    "pseudo CDS under a gene that is not marked": (
        ["c x gene 81 216 . + . ID=g", "c x mRNA 81 216 . + . ID=t;Parent=g", CDS + "Parent=t;pseudo;transl_table=1"],
        [("gene", "81 216", {"pseudo": ""}), ("mRNA", "81 216", {"pseudo": ""}), ("CDS", "101 196", {"pseudo": ""})],
    ),
    "operon of unnamed genes": (
        ["c x mRNA 81 416 . + . ID=t", CDS + "Parent=t", "c x CDS 301 396 . + 0 Parent=t"],
        [
            ("prim_transcript", "81 416", {}),
            *((key, location, {}) for location in ("101 196", "301 396") for key in ("gene", "CDS")),
        ],
    ),
    "tRNA names": (
        ["c x tRNA 101 175 . + . product=tRNA-Undet(NNN)", "c x tRNA 301 375 . + . gene=trnL-UAA"],
        [
            ("gene", "101 175", {}),
            ("tRNA", "101 175", {"product": "tRNA-OTHER"}),
            ("gene", "301 375", {}),
            ("tRNA", "301 375", {"product": "tRNA-Leu"}),
        ],
    ),
    "rRNA fragments": (
        [f"c x rRNA {span} . - . product=16S ribosomal RNA (partial)" for span in ("4 90", "301 400")],
        [
            ("gene", "90 >1", {}),
            ("rRNA", "90 >1", {"product": "16S ribosomal RNA"}),
            ("misc_feature", "400 301", {"note": "16S ribosomal RNA (partial)"}),
        ],
    ),
    "symbol without a gene": (
        ["c x riboswitch 101 196 . + . gene=thiM"],
        [("regulatory", "101 196", {"gene": None, "note": "gene=thiM"})],
    ),
    "gap": ([CDS + ".", "c x gap 701 750 . + . ID=a"], [("gene", "101 196", {}), ("CDS", "101 196", {})]),
    "assembly gap without evidence": (
        [CDS + ".", "c x assembly_gap 701 750 . + . ID=a;gap_type=within scaffold"],
        [("gene", "101 196", {}), ("CDS", "101 196", {})],
    ),
}


def write_submission(tmp_path, rows, *options, fasta=f">c\n{DNA}\n"):
    (fasta_path := tmp_path / "in.fna").write_text(fasta)
    paths = fasta_path, write_gff3(tmp_path, *rows)
    result = run_command("submission", *paths, *SOURCE_OPTIONS, *options, "-o", tmp_path / "out")
    return parse_table((tmp_path / "out.tbl").read_text("ascii")), result.stderr


@pytest.mark.parametrize("name", CASES)
def test_entries_follow_the_rules(tmp_path, name):
    rows, expected = CASES[name]
    (*entries, gap), _ = write_submission(tmp_path, rows)
    actual = [
        (entry.key, entry.location, {key: entry.get(key) for key in qualifiers})
        for entry, (_, _, qualifiers) in zip(entries, expected, strict=True)
    ]
    assert actual == expected
    assert (*gap[:2], gap.get("linkage_evidence"), gap.get("note")) == ("assembly_gap", "701 750", "unspecified", None)


@needs_tbl2asn
@pytest.mark.parametrize("name", CASES)
def test_ncbi_checker_accepts_the_entries(tmp_path, name):
    write_submission(tmp_path, CASES[name][0])
    assert run_tbl2asn(tmp_path / "out") == []


@pytest.mark.parametrize(("options", "expected"), [((), "b0001"), (("--locus-tag-prefix", "ABC"), "ABC_00001")])
def test_tag_without_a_prefix_is_replaced_only_if_a_prefix_is_stated(tmp_path, options, expected):
    entries, _ = write_submission(tmp_path, [CDS + "locus_tag=b0001"], *options)
    assert [entry.get("locus_tag") for entry in entries[:2]] == [expected] * 2


def test_sequences_that_ncbi_rejects_are_reported(tmp_path):
    _, stderr = write_submission(tmp_path, [CDS + "."], fasta=f">c\n{DNA}n\n>short\nACGT\n>{'x' * 51}\n{DNA}\n")
    assert "N at an end: 1 sequence, such as c." in stderr
    assert "fewer than 200 bases: 1 sequence, such as short." in stderr
    assert "a name of more than 50 characters" in stderr
    assert not write_submission(tmp_path, [CDS + "."])[1]


def test_text_is_transliterated():
    text = "5\N{PRIME} \N{GREEK CAPITAL LETTER DELTA}9 \N{EN DASH} \u201cS\xf8ren\u201d CO\N{SUBSCRIPT TWO} \u4e2d"
    assert to_ascii(text) == '5\' Delta9 - "Soren" CO2 U+4E2D'


def test_partial_utr_is_stated_in_a_note(tmp_path):
    entries, _ = write_submission(tmp_path, CASES["partial UTRs"][0])
    assert {("note", "5' UTR is incomplete"), ("note", "3' UTR is incomplete")} <= set(entries[1].qualifiers)

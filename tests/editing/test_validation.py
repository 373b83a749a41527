from collections import Counter
from dataclasses import replace
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from guiapp.editing.validation.validator import check_genes, validate_among
from guiapp.formats.loading.load import load
from guiapp.genome.bases import reverse_complement
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.features import Features
from tests.dna import make_genome


def get_messages(bases, *genes, circular=False):
    return [issue.message for issue in check_genes(make_genome(bases, circular), Features.from_features(genes))]


def make_cds(start, end, strand=1, **fields):
    return Feature("chr", "CDS", (Piece(start, end, strand),), **fields)


@pytest.mark.parametrize("strand", [1, -1])
@pytest.mark.parametrize(
    ("bases", "fields", "error"),
    [
        (b"gtgAAATAA", {}, ""),
        (b"CCCAAATAA", {}, "has no start codon: it begins with CCC"),
        (b"CCCAAATAA", {"partial5": True}, ""),
        (b"ATGTGATGATAA", {}, "has an internal stop at codon 2, and 1 more"),
        (b"ATGTGATGATAA", {"qualifiers": (("transl_table", "4"),)}, ""),
        (b"ATGTGATGATAA", {"qualifiers": (("pseudo", "true"),)}, ""),
        (b"ATGAAAAAA", {}, "has no stop codon: it ends with AAA"),
        (b"ATGAAAAA", {"partial3": True}, ""),
        (b"ATGAAAAA", {}, "has 8 coding bases, which is not a whole number of codons"),
    ],
)
def test_cds_errors_are_reported(bases, fields, error, strand):
    actual = get_messages(bases if strand > 0 else reverse_complement(bases), make_cds(0, len(bases), strand, **fields))
    assert actual == ([f"CDS at chr:1-{len(bases)} {error}."] if error else [])


def test_only_long_overlaps_are_reported_including_across_origin():
    def check_ranges(*ranges, circular=False):
        genes = [make_cds(*bounds, partial5=True, partial3=True) for bounds in ranges]
        return get_messages(b"C" * 3000, *genes, circular=circular)

    assert check_ranges((0, 900), (700, 1500)) == []
    assert check_ranges((0, 900), (3, 60), (699, 1500, -1)) == [
        "CDS at chr:700-1,500 overlaps CDS at chr:1-900 by 201 bases."
    ]
    assert check_ranges((30, 900), (2400, 3300), circular=True) == [
        "CDS at chr:2,401-300 overlaps CDS at chr:31-900 by 270 bases."
    ]


def make_partial_cds(*ranges, **qualifiers):
    pieces = tuple(Piece(start, end, 1) for start, end in ranges)
    return Feature("chr", "CDS", pieces, partial5=True, partial3=True, qualifiers=tuple(qualifiers.items()))


@pytest.mark.parametrize(
    ("first", "second", "is_reported"),
    [
        ({}, {}, True),
        ({"locus_tag": "A"}, {}, True),
        ({"locus_tag": "A", "gene": "x"}, {"locus_tag": "B", "gene": "x"}, True),
        ({"locus_tag": "A"}, {"locus_tag": "A"}, False),
        ({"Parent": "absent1"}, {"Parent": "absent2"}, False),
    ],
)
def test_overlap_of_spliced_genes_is_reported_unless_they_are_isoforms(first, second, is_reported):
    genes = make_partial_cds((0, 300), (600, 900), **first), make_partial_cds((0, 300), (1200, 1500), **second)
    assert len(get_messages(b"C" * 3000, *genes)) == is_reported


@pytest.mark.parametrize("second_gene_id", ["g1", "g2"])
def test_isoforms_are_recognised_by_parent_links(second_gene_id):
    def make_row(kind, **qualifiers):
        return Feature(
            "chr", kind, (Piece(0, 1500, 1),), partial5=True, partial3=True, qualifiers=tuple(qualifiers.items())
        )

    rows = [make_row("gene", ID="g1"), make_row("gene", ID="g2")]
    rows += [make_row("mRNA", ID="t1", Parent="g1"), make_row("mRNA", ID="t2", Parent=second_gene_id)]
    rows += [make_partial_cds((0, 300), (600, 900), Parent="t1"), make_partial_cds((0, 300), (999, 1500), Parent="t2")]
    assert len(get_messages(b"C" * 3000, *rows)) == (second_gene_id == "g2")


@pytest.mark.parametrize(
    ("ranges", "is_reported"),
    [([(300, 900)], False), ([(0, 880), (879, 1400)], False), ([(301, 898)], True), ([(0, 900)], True)],
    ids=["nested in frame", "frameshift", "nested in another frame", "duplicate"],
)
def test_nested_gene_in_frame_and_frameshift_are_not_reported(ranges, is_reported):
    assert len(get_messages(b"C" * 3000, make_partial_cds((0, 900)), make_partial_cds(*ranges))) == is_reported


def list_rules(bases, *features):
    return [(issue.rule, issue.severity) for issue in check_genes(make_genome(bases), Features.from_features(features))]


def make_row(kind, *ranges, strand=1, **qualifiers):
    pieces = tuple(Piece(start, end, strand) for start, end in ranges)[::strand]
    return Feature("chr", kind, pieces, partial5=True, partial3=True, qualifiers=tuple(qualifiers.items()))


@pytest.mark.parametrize("strand", [1, -1])
@pytest.mark.parametrize(
    ("intron", "code", "is_reported"),
    [
        (b"GTCCCCCCCCAG", "1", False),
        (b"GCCCCCCCCCAG", "1", False),
        (b"ATCCCCCCCCAC", "1", False),
        (b"GACCCCCCCCAG", "1", True),
        (b"GTCCAG", "1", True),
        (b"GACCCCCCCCAG", "11", False),
        (b"C", "1", False),
    ],
)
def test_splice_sites_of_nuclear_genes(intron, code, is_reported, strand):
    bases = b"CCCCCC" + intron + b"CCCCCC"
    cds = make_row("CDS", (0, 6), (len(bases) - 6, len(bases)), strand=strand, transl_table=code)
    assert (
        list_rules(bases if strand > 0 else reverse_complement(bases), cds) == [("splice_site", "error")] * is_reported
    )


def test_intron_in_a_utr_is_checked_once():
    mrna, cds = make_row("mRNA", (0, 10), (30, 90), ID="t"), make_row("CDS", (40, 70), Parent="t", transl_table="1")
    assert get_messages(b"C" * 90, mrna, cds) == [
        "t at chr:1-90 has the splice sites CC-CC in intron 1, not GT-AG, GC-AG or AT-AC."
    ]


@pytest.mark.parametrize(
    ("kind", "bounds", "expected"),
    [
        ("tRNA", (100, 175), ["error"]),
        ("tRNA", (250, 325), ["warning"]),
        ("tRNA", (290, 365), []),
        ("tmRNA", (0, 400), []),
    ],
)
def test_cds_over_an_rna_gene(kind, bounds, expected):
    rules = list_rules(b"C" * 400, make_row("CDS", (0, 300)), make_row(kind, bounds))
    assert rules == [("cds_over_rna", severity) for severity in expected]


def test_duplicate_genes_and_tags():
    first, second = make_row("CDS", (0, 90), locus_tag="A_1"), make_row("CDS", (0, 90), locus_tag="A_2")
    assert list_rules(b"C" * 400, first, second) == [("duplicate_gene", "error")]
    assert list_rules(b"C" * 400, first, make_row("tRNA", (200, 275), locus_tag="A_1")) == [("duplicate_tag", "error")]
    assert list_rules(b"C" * 400, make_row("gene", (0, 90), locus_tag="A_1"), first) == []


def test_conventions_are_errors_only_in_a_flat_file_and_repeats_are_one_issue():
    rows = [make_row("CDS", (0, 90), colour="2"), make_row("CDS", (90, 180), colour="3"), make_row("ncRNA", (200, 300))]
    source = make_row("source", (0, 400), organism="A b", mol_type="genomic DNA")
    assert list_rules(b"C" * 400, *rows) == [("illegal_qualifier", "warning")]
    assert get_messages(b"C" * 400, source, *rows) == [
        "CDS at chr:1-90 has /colour, which INSDC does not allow on CDS (2 features in all).",
        "ncRNA at chr:201-300 lacks /ncRNA_class, which INSDC requires on ncRNA.",
    ]


def test_stacked_cds_give_a_bounded_number_of_issues():
    genes = [make_row("CDS", (start, start + 3000)) for start in range(300)]
    issues = check_genes(make_genome(b"C" * 3300), Features.from_features(genes))
    assert {issue.feature for issue in issues} == set(genes[1:]) and len(issues) <= 3 * len(genes)


@given(st.integers(0, 1 << 30), st.booleans())
def test_array_screens_miss_no_fault_that_a_single_gene_check_finds(seed, circular):
    random = Random(seed)
    bases = b"".join(b"ATG" + bytes(random.choices(b"CCCCCCCGGAATN", k=90)) + b"TAA" for _ in range(30))
    genes = []
    for index in random.sample(range(26), 12):
        start, length = 96 * index + random.choice([0, 0, 0, 1, 3]), random.choice([96, 96, 96, 95, 288, 384])
        genes.append(make_cds(start, start + length, random.choice([1, 1, 1, -1]), partial5=random.random() < 0.2))
    genome, features = make_genome(bases, circular), Features.from_features(genes)
    ordered = list(features)
    expected = [len(validate_among(gene, ordered[:index], genome.first)) for index, gene in enumerate(ordered)]
    actual = Counter(issue.feature for issue in check_genes(genome, features))
    assert [actual[gene] for gene in ordered] == expected


def test_short_cds_inside_another_is_reported_only_on_the_same_sequence():
    genome = load(f">chr\n{'A' * 600}\n>other\n{'A' * 600}\n")
    outer, inner = (make_cds(*bounds, partial5=True, partial3=True) for bounds in ((0, 600), (100, 190)))
    for seqid, expected in (("chr", ["long_overlap"]), ("other", [])):
        features = Features.from_features([outer, replace(inner, seqid=seqid)])
        assert [issue.rule for issue in check_genes(genome, features)] == expected


def test_each_sequence_is_screened_with_its_own_code():
    genome = load(">chr [gcode=4]\nATGTGATAA\n>other [gcode=11]\nATGTGATAA\n")
    features = Features.from_features([make_cds(0, 9), replace(make_cds(0, 9), seqid="other")])
    assert [(issue.feature.seqid, issue.rule) for issue in check_genes(genome, features)] == [
        ("other", "internal_stop")
    ]

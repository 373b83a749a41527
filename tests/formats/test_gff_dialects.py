"""Variants of the ways in which programs group GFF rows and mark partial ends."""

import pytest

from guiapp.formats.export import write_genome
from guiapp.formats.insdc.location import format_location
from guiapp.formats.io import input_stream
from guiapp.formats.loading.load import load
from guiapp.genome.bases import reverse_complement
from tests.formats.samples import FASTA, format_entry, list_features, list_proteins, make_genbank, to_tsv

# A gene at join(4..13,34..41,51..59) that encodes MEGHFDWK.
BASES = b"CCCATGGAAGGTC" + b"G" * 20 + b"ATTTTGAT" + b"G" * 9 + b"TGGAAATAA" + b"CCC"
EXONS = "4|13|0", "34|41|2", "51|59|0"


def load_rows(rows, strand="+", bases=BASES):
    """Load rows of the form `type|start|end|phase|attributes`, mirrored if `strand` is reverse."""
    lines = []
    for row in rows.strip().splitlines():
        kind, start, end, phase, attributes = row.strip().split("|")
        if strand == "-":
            start, end = len(bases) + 1 - int(end), len(bases) + 1 - int(start)
        lines.append(f"c\tx\t{kind}\t{start}\t{end}\t.\t{strand}\t{phase}\t{attributes}\n")
    return load(f">c\n{(reverse_complement(bases) if strand == '-' else bases).decode()}\n", "".join(lines))


def format_cds(attributes):
    return "".join(f"CDS|{exon}|{attributes}\n" for exon in EXONS)


def list_partial_ends(genome):
    return [(cds.partial5, cds.partial3) for cds in list_features(genome, "CDS")]


def list_spans(genome, *kinds):
    return [[(start + 1, end) for start, end, _ in feature.pieces] for feature in list_features(genome, *kinds)]


@pytest.fixture(params="+-")
def strand(request):
    return request.param


@pytest.mark.parametrize(
    "attributes",
    [
        'name "a"; proteinId 5', 'Transcript "a"', "mRNA a ; Note b", 'gene_id "g"', 'transcript_id "t; gene_id "g";',
        'gene_id "g"; transcript_id "t"; ID "x"; Parent "t"', "Parent=,t", "Parent=t,t", "protein_id=p",
        "transcript_id=t", "locus_tag=a",
    ],
)  # fmt: skip
def test_rows_with_a_common_group_are_one_cds(attributes, strand):
    assert list_proteins(load_rows(format_cds(attributes), strand)) == ["MEGHFDWK"]


@pytest.mark.parametrize(
    "template", ["protein_id=WP_1;locus_tag={}", "Parent=t;product={}", "Note={};locus_tag=a", 'name "a"; proteinId {}']
)
def test_rows_that_name_different_proteins_stay_separate(template):
    genome = load_rows(f"CDS|4|12|0|{template.format(1)}\nCDS|34|42|0|{template.format(2)}")
    assert list_spans(genome, "CDS") == [[(4, 12)], [(34, 42)]]


def test_whole_genes_under_one_transcript_keep_their_own_attributes(strand):
    rows = "mRNA|1|20|.|ID=t\nCDS|1|9|0|ID=a;Parent=t;Note=x\nCDS|12|20|0|ID=b;Parent=t;Note=y"
    genome = load_rows(rows, strand, b"ATGGCTTAACCATGAAATGA")
    assert sorted((cds.get("ID"), cds.get("Note")) for cds in list_features(genome, "CDS")) == [("a", "x"), ("b", "y")]
    assert list_spans(genome, "mRNA") == [[(1, 20)]]


def test_reused_transcript_id_gives_each_gene_its_transcript():
    rows = (
        f'{kind}|{span}|0|gene_id "{gene}"; transcript_id "t";'
        for gene, span in (("a", "4|30"), ("b", "10|42"))
        for kind in ("gene", "exon", "CDS")
    )
    features = list_features(load_rows("\n".join(rows)))
    links = {(f.kind, f.get("gene_id"), features[f.parent].get("gene_id")) for f in features if f.parent >= 0}
    assert links == {(kind, gene, gene) for kind in ("transcript", "exon", "CDS") for gene in "ab"}


def test_bare_transcript_row_takes_the_gene_that_its_parts_name():
    genome = load_rows("gene|4|59|.|g_1\ntranscript|4|59|.|a.t1\n" + format_cds('transcript_id "a.t1"; gene_id "g_1";'))
    assert [feature.parent for feature in list_features(genome)] == [-1, 0, 1]


def test_gtf_genes_may_follow_blocks_of_hints(monkeypatch):
    monkeypatch.setattr(input_stream, "CHUNK_BYTES", 200)
    genome = load_rows('ep|1|9|.|mult=5;src=W "1.3;0.9;4:2"\n' * 20 + format_cds('transcript_id "t"; gene_id "g";'))
    assert list_proteins(genome) == ["MEGHFDWK"] and "GTF" in genome.report.read[1]
    assert list_features(genome, "ep")[0].qualifiers == (("mult", "5"), ("src", 'W "1.3;0.9;4:2"'))


def test_gff2_value_may_have_several_words():
    (repeat,) = list_features(load_rows('similarity|1|9|.|Target "Motif:AluY" 1 9'))
    assert repeat.qualifiers == (("Target", "Motif:AluY 1 9"),)


@pytest.mark.parametrize("kinds", [("Einit", "Exon", "Eterm"), ("First", "Internal", "Terminal")])
@pytest.mark.parametrize(
    ("first", "last", "protein"), [(0, 3, "MEGHFDWK"), (1, 3, "FDWK"), (0, 2, "MEGHFD"), (2, 3, "WK")]
)
def test_typed_coding_exons_form_a_cds_that_may_be_partial(kinds, first, last, protein, strand):
    rows = [f"{kind}|{exon[:-1]}.|gene1" for kind, exon in zip(kinds, EXONS, strict=True)]
    genome = load_rows("\n".join(rows[first:last]), strand)
    assert (list_proteins(genome), list_partial_ends(genome)) == ([protein], [(first > 0, last < 3)])


def test_cds_without_ends_or_phase_takes_the_open_frame(strand):
    assert list_proteins(load_rows("Internal|1|11|.|gene1", strand, b"TAACTAACCCA")) == ["TNP"]


def test_typed_exons_beside_cds_rows_add_no_pieces():
    assert list_proteins(load_rows("initial|4|13|0|g\n" + format_cds("g"))) == ["MEGHFDWK"]


@pytest.mark.parametrize("exon_rows", ["", "exon|34|41|.|Parent=t"])
def test_terminal_introns_make_transcript_and_cds_partial(exon_rows, strand):
    rows = "mRNA|14|50|.|ID=t\nintron|14|33|.|Parent=t\nintron|42|50|.|Parent=t\nCDS|34|41|2|Parent=t\n"
    features = list_features(load_rows(rows + exon_rows, strand), "mRNA", "CDS")
    assert [(f.size, f.partial5, f.partial3) for f in features] == [(8, True, True)] * 2


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ("exon|4|13 exon|34|59", [(4, 13), (34, 59)]),
        ("exon|4|13 exon|34|56 CDS|34|59 five_prime_UTR|2|3", [(2, 13), (34, 59)]),
        ("exon|4|13 CDS|34|59", [(1, 62)]),
    ],
)
def test_exons_that_stop_short_are_the_pieces_of_their_transcript(parts, expected):
    genome = load_rows("mRNA|1|62|.|ID=t\n" + "".join(f"{part}|.|Parent=t\n" for part in parts.split()))
    assert list_spans(genome, "mRNA") == [expected]


def test_missing_codon_row_marks_only_cds_of_a_source_that_lists_them():
    rows = "chr1|a|CDS|1|9|.|+|0|Parent=t\nchr1|a|start_codon|1|3|.|+|0|Parent=t\nchr1|a|stop_codon|7|9|.|+|0|Parent=t"
    rows += "\nchr1|a|CDS|11|19|.|+|0|Parent=u\nchr1|b|CDS|21|29|.|+|0|Parent=v\n"
    assert list_partial_ends(load(FASTA, to_tsv(rows))) == [(False, False), (True, True), (False, False)]


@pytest.mark.parametrize(
    ("attribute", "expected"),
    [("tag=cds_start_NF", (True, False)), ("Name=ORF%20type%3A3prime_partial%20len%3A9", (False, True))],
)
def test_partial_tag_of_a_transcript_applies_to_its_cds(attribute, expected, strand):
    assert list_partial_ends(load_rows(f"mRNA|4|59|.|ID=t;{attribute}\n" + format_cds("Parent=t"), strand)) == [
        expected
    ]


@pytest.mark.parametrize(
    ("bases", "expected"),
    [
        (b"ATGGCTTAA", (False, False)), (b"GTGGCTTAA", (False, False)), (b"ATTGCTTA", (False, False)),
        (b"GCTGCTTAA", (True, False)), (b"ATGGCTGCT", (False, True)), (b"CTGGCTGC", (True, True)),
    ],
)  # fmt: skip
def test_ensembl_cds_without_utr_is_partial_if_its_codons_say_so(bases, expected, strand):
    rows = "mRNA|1|{0}|.|ID=t\nexon|1|{0}|.|Parent=t;ensembl_phase=0\nCDS|1|{0}|0|Parent=t".format(len(bases))
    assert list_partial_ends(load_rows(rows, strand, bases)) == [expected]
    assert list_partial_ends(load_rows(rows.replace("ensembl_", ""), strand, bases)) == [(False, False)]


@pytest.mark.parametrize(("start", "is_partial"), [(4, False), (7, True)])
def test_file_without_start_codon_rows_is_partial_where_the_sequence_has_no_start(start, is_partial, strand):
    rows = f"mRNA|{start}|59|.|ID=t\nstop_codon|57|59|0|Parent=t\n" + format_cds("Parent=t")
    assert list_partial_ends(load_rows(rows.replace("CDS|4|", f"CDS|{start}|"), strand)) == [(is_partial, False)]


def test_wrong_later_phases_do_not_change_a_translatable_cds(strand):
    genome = load_rows(format_cds("ID=c").replace("|2|", "|1|"), strand)
    assert list_proteins(genome) == ["MEGHFDWK"] and not genome.report.warnings


def test_later_phase_restores_the_frame_after_a_frameshift(strand):
    genome = load_rows("CDS|4|12|0|ID=c\nCDS|34|41|2|ID=c\nCDS|51|59|0|ID=c", strand)
    assert list_proteins(genome) == ["MEGFDWK"] and "incomplete codons" in genome.report.warnings[0]


def test_partial_mark_that_every_row_repeats_refers_to_the_outer_end():
    (cds,) = list_features(load_rows(format_cds("ID=c;start_range=.,4")))
    assert format_location(cds) == "join(<4..13,34..41,51..59)"


def test_inner_partial_ends_on_the_reverse_strand():
    rows = "chr1|a|CDS|34|48|.|-|0|ID=c;start_range=.,34;end_range=48,.\nchr1|a|CDS|4|12|.|-|0|ID=c;end_range=12,.\n"
    (cds,) = list_features(load(FASTA, to_tsv(rows)))
    assert (format_location(cds), cds.partial5, cds.partial3) == ("complement(join(4..>12,<34..>48))", True, False)


@pytest.mark.parametrize(
    ("header", "attributes"),
    [
        ("chr1|a|region|1|600|.|+|.|ID=r;Is_circular=true", "ID=c"),
        ("chr1|a|mRNA|1|600|.|+|.|ID=t;exception=trans-splicing", "Parent=t"),
    ],
)
def test_trans_spliced_pieces_on_one_strand_keep_the_file_order(header, attributes):
    rows = [
        f"chr1|a|CDS|{span}|.|+|{phase}|{attributes}" for span, phase in (("201|210", 0), ("11|18", 2), ("501|509", 0))
    ]
    assert list_spans(load(FASTA, to_tsv("\n".join([header, *rows]))), "CDS") == [[(201, 210), (11, 18), (501, 509)]]


@pytest.mark.parametrize(("kind", "count"), [("dispersed_repeat", 2), ("sequence_feature", 1)])
def test_identical_rows_with_one_id_are_one_feature_unless_they_are_repeats(kind, count):
    assert len(list_features(load_rows(f"{kind}|1|9|.|ID=a\n{kind}|21|29|.|ID=a"))) == count


def test_commas_separate_values_only_outside_text():
    (gene,) = list_features(load_rows("gene|1|9|.|Name=a,b; Note=one, two;Dbxref=X:1,Y:2"))
    assert gene.qualifiers == (("Name", "a,b"), ("Note", "one, two"), ("Dbxref", "X:1"), ("Dbxref", "Y:2"))


def test_repeated_text_qualifiers_survive_gff3(tmp_path):
    entry = format_entry("misc_feature", "1..9", '/note="a"', '/note="b"', '/product="c,d"')
    write_genome(path := tmp_path / "a.gff3", load(make_genbank(entry)))
    (feature,) = list_features(load(path, stand_ins=True))
    assert feature.qualifiers == (("Note", "a"), ("Note", "b"), ("product", "c,d"))


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize("kinds", [("exon", "CDS"), ("CDS", "exon")])
def test_jgi_genes_with_the_same_name_stay_separate(kinds, strand):
    rows = ""
    for gene in range(3):
        offset, identifiers = gene * len(BASES), {"exon": f"transcriptId 7{gene}", "CDS": f"proteinId 5{gene}"}
        rows += f'start_codon|{offset + 4}|{offset + 6}|0|name "kg.1"\n'
        for start, end, phase in (map(int, exon.split("|")) for exon in EXONS):
            rows += "".join(
                f'{k}|{offset + start}|{offset + end}|{phase}|name "kg.1"; {identifiers[k]}\n' for k in kinds
            )
        rows += f'stop_codon|{offset + 57}|{offset + 59}|0|name "kg.1"\n'
    genome = load_rows(rows, strand, BASES * 3)
    transcripts, genes = list_features(genome, "transcript"), list_features(genome, "CDS")
    assert list_proteins(genome) == ["MEGHFDWK"] * 3
    assert [(t.id, t.pieces, t.label) for t in transcripts] == [(cds.parent, cds.pieces, "kg.1") for cds in genes]
    assert not any(cds.partial5 or cds.partial3 for cds in genes)

"""Every encoding of a gene gives the same pieces and the same protein."""

import pytest
from Bio.Seq import Seq

from guiapp.formats.loading.load import load
from guiapp.genome.bases import reverse_complement
from tests.dna import generate_gene
from tests.formats.samples import (
    BED,
    CDS_PIECES,
    DNA,
    FASTA,
    FORWARD_GENE,
    GFF3,
    GTF,
    REVERSE_GENE,
    format_entry,
    list_cds_pieces,
    list_features,
    list_proteins,
    make_genbank,
    to_tsv,
)

PROTEINS = [str(Seq(gene).translate(cds=True)) for gene in (FORWARD_GENE, REVERSE_GENE)]


def remove_lines(text, substring):
    return "".join(line for line in text.splitlines(True) if substring not in line)


ENCODINGS = {
    "lines reversed": "".join(reversed(GFF3.splitlines(True))),
    "an ID for each piece": GFF3.replace("ID=c2", "ID=c3", 1),
    "no ID": GFF3.replace("ID=c2;", ""),
    "no parent": GFF3.replace(";Parent=t2", ""),
    "one ID for every CDS": GFF3.replace("ID=c2", "ID=c1"),
    "a stop codon after the CDS": GFF3.replace("CDS\t101\t220", "CDS\t101\t217")
    + to_tsv("chr1|a|stop_codon|218|220|.|+|0|Parent=g1\n"),
    "NA phase": GFF3.replace("\t0\t", "\tNA\t"),
    "spaces after semicolons": GFF3.replace(";", "; "),
    "spaces for tabs": GFF3.replace("\t", " "),
    "R positions": BED.replace("\t100\t", "\t1e+02\t", 1),
    "quoted cells": "".join('"' + line.replace("\t", '"\t"') + '"\n' for line in BED.splitlines()),
    "GTF from a spreadsheet": GTF.replace('"', '""').replace("gene_id", '"gene_id').replace(";\n", ';"\n'),
    "pandas positions": BED.replace("\t220\t", "\t220.0\t"),
    "BED header lines": 'browser position chr1\ntrack name="x"\n# note\nchrom\tstart\tend\n' + BED,
    "GTF with no stop rows": remove_lines(GTF, "stop_codon"),
    "GTF with stops inside": GTF.replace("\t217\t", "\t220\t").replace("\t304\t", "\t301\t"),
    "GTF with a version line": "##gff-version 2\n" + GTF,
    "GFF2": to_tsv("chr1|a|CDS|101|220|.|+|0|one\nchr1|a|CDS|301|359|.|-|2|two\nchr1|a|CDS|410|440|.|-|0|two\n"),
}


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_gives_same_pieces_and_proteins(encoding):
    genome = load(FASTA, ENCODINGS[encoding])
    assert (list_cds_pieces(genome), list_proteins(genome)) == (CDS_PIECES, PROTEINS)


@pytest.mark.parametrize("text", [GFF3, GTF, BED])
def test_transcript_has_exons_as_pieces(text):
    (transcript,) = list_features(load(FASTA, text), "mRNA", "transcript")
    assert transcript.pieces == ((409, 450, -1), (290, 359, -1))


@pytest.mark.parametrize("phase", [1, 2])
@pytest.mark.parametrize("strand", "+-")
def test_genbank_and_gff3_agree_on_phase_and_partial_ends(phase, strand):
    bases = FORWARD_GENE[3 - phase :] if strand == "+" else reverse_complement(FORWARD_GENE[3 - phase :])
    size = len(bases)
    location, mark = (
        (f"<1..{size}", "start_range=.,1") if strand == "+" else (f"complement(1..>{size})", f"end_range={size},.")
    )
    genbank_genome = load(make_genbank(format_entry("CDS", location, f"/codon_start={phase + 1}"), bases=bases))
    gff3_genome = load(
        f">c\n{bases.decode()}", to_tsv(f"c|a|CDS|1|{size}|.|{strand}|{phase}|ID=a;partial=true;{mark}\n")
    )
    for genome in (genbank_genome, gff3_genome):
        (feature,) = list_features(genome)
        assert (feature.phase, feature.partial5, feature.partial3) == (phase, True, False)
        assert list_proteins(genome) == [PROTEINS[0][1:]]


@pytest.mark.parametrize(
    "rows",
    [
        "c|a|CDS|1|30|.|+|0|ID=x;gene=a\nc|a|CDS|31|60|.|+|0|ID=x;gene=b\n",
        "c|a|CDS|1|30|.|+|0|ID=x\nc|a|CDS|31|60|.|+|0|ID=x\n",
        "c|a|gene|1|30|.|+|.|ID=g\nc|a|CDS|1|30|.|+|0|ID=x;Parent=g\nc|a|gene|31|60|.|+|.|ID=g\nc|a|CDS|31|60|.|+|0|ID=x;Parent=g\n",
    ],
)  # fmt: skip
def test_genes_with_duplicate_id_are_not_merged(rows):
    genome = load(f">c\n{(generate_gene(10) * 2).decode()}", to_tsv(rows))
    assert list_cds_pieces(genome) == [((0, 30, 1),), ((30, 60, 1),)]


def test_cds_row_with_two_parents_joins_both_features():
    rows = "chr1|a|CDS|1|9|.|+|0|Parent=a,b\nchr1|a|CDS|21|29|.|+|0|Parent=a\nchr1|a|CDS|41|49|.|+|0|Parent=b\n"
    assert [(f.get("Parent"), f.pieces[1].start) for f in list_features(load(FASTA, to_tsv(rows)))] == [
        ("a", 20),
        ("b", 40),
    ]


def test_alignment_rows_keep_their_targets():
    rows = "chr1|a|cDNA_match|1|9|.|+|.|ID=m;Target=t 1 9\nchr1|a|cDNA_match|21|29|.|+|.|ID=m;Target=t 10 18\n"
    assert [feature.get("Target") for feature in list_features(load(FASTA, to_tsv(rows)))] == ["t 1 9", "t 10 18"]


def test_stop_codon_split_by_intron_extends_cds():
    rows = [("CDS", 1, 9), ("stop_codon", 10, 11), ("stop_codon", 31, 31)]
    text = "".join(f'chr1\ta\t{kind}\t{a}\t{b}\t.\t+\t0\tgene_id "g"; transcript_id "t";\n' for kind, a, b in rows)
    assert [feature.pieces for feature in list_features(load(FASTA, text))] == [((0, 11, 1), (30, 31, 1))]


def test_reserved_characters_in_values_are_decoded():
    gff3 = load(FASTA, to_tsv("chr1|a|gene|1|9|.|+|.|note=a%3B b%3Dc%2C 5%25 + d,second\n"))
    gtf = load(FASTA, to_tsv('chr1|a|gene|1|9|.|+|.|gene_id "g"; note "a; b=c, 5% + d"; note "second";\n'))
    for genome in (gff3, gtf):
        assert list_features(genome)[0].qualifiers[-2:] == (("note", "a; b=c, 5% + d"), ("note", "second"))


@pytest.mark.parametrize("strand", [1, -1])
def test_every_encoding_of_cds_across_origin_gives_one_piece(strand):
    sign, location = ("+", "{}") if strand > 0 else ("-", "complement({})")
    low, high = (2, 0) if strand > 0 else (0, 1)
    region = "chr1|a|region|1|600|.|+|.|Is_circular=true\n"
    halves = f"chr1|a|CDS|1|20|.|{sign}|{low}|ID=x\n", f"chr1|a|CDS|591|600|.|{sign}|{high}|ID=x\n"
    encodings = [
        *(
            make_genbank(format_entry("CDS", location.format(text)), topology="circular")
            for text in ("join(591..600,1..20)", "591..20")
        ),
        to_tsv(f"{region}chr1|a|CDS|591|620|.|{sign}|0|ID=x\n"),
        to_tsv(region + "".join(halves)),
        to_tsv(region + "".join(halves[::-1])),
    ]
    for text in encodings:
        (feature,) = list_features(load(FASTA, text), "CDS")
        assert (feature.pieces, feature.phase) == (((590, 620, strand),), 0)


@pytest.mark.parametrize("columns", range(3, 10))
def test_bed_optional_columns_have_defaults(columns):
    cells = ["chr1", "10", "40", "a name; b", "7", "-", "10", "40", "255,0,0"]
    (feature,) = list_features(load(FASTA, "\t".join(cells[:columns]) + "\nchr2\t1\t2\n"))
    assert feature.pieces == ((10, 40, -1 if columns > 5 else 0),)
    assert (feature.label, feature.score) == ("a name; b" * (columns > 3), 7 if columns > 4 else None)


@pytest.mark.parametrize(
    ("bases", "location", "qualifiers", "expected"),
    [
        (b"GTGGTGTAA", "1..9", (), "MV"),
        (b"GTGGTGTAA", "<1..9", (), "VV"),
        (b"ATGTGATAA", "1..9", ("/transl_table=4",), "MW"),
        (b"ATGTGATRA", "1..9", ("/transl_except=(pos:4..6,aa:Sec)",), "MU"),
        (b"TTATCACAT", "complement(1..9)", ("/transl_except=(pos:complement(4..6),aa:Sec)",), "MU"),
        (b"ATGRAYNNNGC", "1..>11", (), "MBXA"),
        (DNA, "1..2", (), ""),
    ],
)
def test_translation_follows_location_and_qualifiers(bases, location, qualifiers, expected):
    assert list_proteins(load(make_genbank(format_entry("CDS", location, *qualifiers), bases=bases))) == [expected]


@pytest.mark.parametrize("key", ["Name", "gene", "locus_tag"])
@pytest.mark.parametrize(("phases", "expected_count"), [((0, 2), 1), ((0, 0), 2), ((0, 1), 2), ((1, 0), 2)])
def test_rows_with_one_name_are_joined_only_if_they_split_a_codon(key, phases, expected_count):
    rows = (
        f"chr1|a|CDS|{span}|.|-|{phase}|{key}=abc\n" for span, phase in zip(("301|331", "101|132"), phases, strict=True)
    )
    assert len(list_cds_pieces(load(FASTA, to_tsv("".join(rows))))) == expected_count

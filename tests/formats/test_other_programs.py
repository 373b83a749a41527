"""Annotation in the styles of other programs keeps its meaning through a conversion."""

import re

import pytest

from guiapp.formats.export import write_genome
from guiapp.formats.loading.load import load
from guiapp.genome.bases import reverse_complement
from guiapp.genome.protein import translate_feature

# CDS pieces at 11-19 and 50-58, in a transcript from 1 to 68.
SPLICED = b"C" * 10 + b"ATTGCTTGA" + b"GT" + b"A" * 26 + b"AG" + b"GCTAAATAA" + b"C" * 10
FASTA = f">c\n{SPLICED.decode()}\n"
GTF_IDS = 'gene_id "g1"; transcript_id "g1.t1";'


def format_rows(*specs, strand="+"):
    if strand == "-":
        specs = [(kind, len(SPLICED) + 1 - b, len(SPLICED) + 1 - a, *rest) for kind, a, b, *rest in specs]
    return "".join(f"c\tt\t{kind}\t{a}\t{b}\t.\t{strand}\t{phase}\t{text}\n" for kind, a, b, phase, text in specs)


def format_gtf(*extra_parts, strand="+"):
    parts = ("transcript", 1, 68), ("exon", 1, 19), ("exon", 50, 68), ("CDS", 11, 19), ("CDS", 50, 55)
    return format_rows(*((*part, 0, GTF_IDS) for part in parts + extra_parts), strand=strand)


def get_cds_features(genome):
    return list(genome.annotations[0].features.select_kind("CDS"))


def translate_genes(genome):
    return [translate_feature(gene, genome[gene.seqid]) for gene in get_cds_features(genome)]


@pytest.fixture
def export_text(tmp_path):
    def export_genome(genome, extension):
        write_genome(tmp_path / f"out.{extension}", genome)
        return (tmp_path / f"out.{extension}").read_text()

    return export_genome


def make_unspliced_genes(codon, name):
    gene = "ATG" + (codon + "GCT") * 30 + ("TGA" if codon == "TAATAG" else "TAA")
    genes = (f"{name}\tt\tCDS\t{start + 1}\t{start + len(gene)}\t.\t+\t0\tID={start}\n" for start in (0, len(gene)))
    return f">{name}\n{gene * 2}\n", "".join(genes)


def test_genetic_code_is_read_from_prodigal_comment():
    fasta, genes = make_unspliced_genes("TGA", "c")
    genome = load(fasta, f"##gff-version 3\n# Model Data: version=2.6;transl_table=25;uses_sd=0\n{genes}")
    assert genome.first.genetic_code == 25 and translate_genes(genome) == ["M" + "GA" * 30] * 2


@pytest.mark.parametrize(
    ("codons", "name", "code", "residues"),
    [("TGAATA", "MT", 2, "WM"), ("TGAAGA", "chrM", 5, "WS"), ("TGAATA", "c", 4, "WI"), ("TAATAG", "c", 6, "QQ")],
)
def test_genetic_code_is_inferred_from_internal_stops(codons, name, code, residues):
    genome = load(*make_unspliced_genes(codons, name))
    assert translate_genes(genome) == ["M" + f"{residues}A" * 30] * 2
    assert f"Code {code} was assumed" in genome.report.warnings[0] and genome.first.genetic_code is None


def test_no_genetic_code_is_inferred_if_none_removes_internal_stops():
    assert load(*make_unspliced_genes("TAATGA", "c")).first.reading_code is None


def test_spliced_genes_imply_standard_code(export_text):
    genome = load(FASTA, format_gtf(("start_codon", 11, 13), ("stop_codon", 56, 58)))
    assert translate_genes(genome) == ["IA*AK"] and "[transl_table=1]" in export_text(genome, "faa")


@pytest.mark.parametrize("strand", "+-")
def test_selenocysteine_row_adds_one_transl_except(strand, export_text):
    fasta = FASTA if strand == "+" else f">c\n{reverse_complement(SPLICED).decode()}\n"
    genome = load(fasta, format_gtf(("Selenocysteine", 17, 19), ("stop_codon", 56, 58), strand=strand))
    assert translate_genes(genome) == ["IAUAK"]
    reloaded = load(fasta, export_text(genome, "gff3"))
    assert export_text(reloaded, "gff3").count("aa:Sec") == 2  # Once for each piece.


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize("codon", [("start_codon", 11, 13), ("stop_codon", 56, 58)])
def test_gtf_cds_without_start_or_stop_codon_row_is_partial(codon, strand):
    other = format_gtf(("start_codon", 11, 13), ("stop_codon", 56, 58), strand=strand).replace("g1", "g2")
    ends = {
        g.get("gene_id"): (g.partial5, g.partial3)
        for g in get_cds_features(load(FASTA, format_gtf(codon, strand=strand) + other))
    }
    assert ends == {"g1": (codon[0] != "start_codon", codon[0] != "stop_codon"), "g2": (False, False)}


@pytest.mark.parametrize(("tag", "ends"), [("basic,cds_start_NF", (True, False)), ("cds_end_NF", (False, True))])
def test_gencode_gff3_tags_mark_partial_ends(tag, ends):
    (gene,) = get_cds_features(load(FASTA, format_rows(("CDS", 11, 19, 0, f"tag={tag}"), strand="-")))
    assert (gene.partial5, gene.partial3) == ends


def test_cds_with_nonzero_phase_is_partial_in_feature_table(export_text):
    assert "<11\t21\tCDS" in export_text(load(FASTA, format_rows(("CDS", 11, 21, 2, "ID=c"))), "tbl")


def test_augustus_gtf_keeps_gene_and_transcript_ids(export_text):
    text = format_rows(("gene", 11, 58, 0, "g1"), ("transcript", 11, 58, 0, "g1.t1"), ("CDS", 11, 19, 0, GTF_IDS))
    ids = set(re.findall(r'gene_id "(.*?)"; transcript_id "(.*?)"', export_text(load(FASTA, text), "gtf")))
    assert ids == {("g1", ""), ("g1", "g1.t1")}


def test_bed12_transcript_round_trips_as_one_line(export_text):
    line = "c\t0\t68\tt1\t0\t+\t10\t58\t0\t2\t19,19\t0,49\n"
    genome = load(FASTA, line + line.replace("\t10\t58", "\t13\t58"))
    assert export_text(genome, "bed") == line + line.replace("\t10\t58", "\t13\t58")
    assert export_text(genome, "gtf").count("\ttranscript\t") == 2
    from_gtf = export_text(load(FASTA, format_gtf(("stop_codon", 56, 58))), "bed")
    assert from_gtf.split("\t")[4:] == line.split("\t")[4:]


def test_coding_transcript_is_mrna_in_genbank_and_orphan_exons_add_no_gtf_genes(export_text):
    genbank_text = export_text(load(FASTA, format_gtf(("stop_codon", 56, 58))), "gbk")
    assert "     mRNA            join(1..19,50..68)" in genbank_text
    orphans = genbank_text.replace("     CDS  ", "     exon            50..68\n     CDS  ")
    assert set(re.findall(r'\t(?:exon|CDS)\t.*gene_id "(.*?)"', export_text(load(orphans), "gtf"))) == {"FS_00001"}


def test_feature_table_writes_name_as_gene_qualifier(export_text):
    assert "gene\n\t\t\tgene\tabc1\n" in export_text(
        load(FASTA, format_rows(("gene", 1, 68, ".", "ID=g;Name=abc1"))), "tbl"
    )

"""Each sequence of a file is assigned a finder and a genetic code."""

import numpy as np
import pytest

import guiapp
from guiapp.genes.grouping.groups import group_sequences
from guiapp.genome import organelle_markers
from guiapp.genome.bases import reverse_complement
from guiapp.genome.declarations import read_declaration
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.sequence import Sequence
from tests.dna import generate_dna, generate_gene, make_genome, make_organelle
from tests.genes.prokaryote.test_training import recode_genes, split_contigs
from tests.phage import generate_phage_dna
from tests.spliced_dna import generate_spliced_dna


@pytest.fixture(scope="module")
def bacterium():
    return guiapp.example().first.get_bases().upper()


@pytest.fixture(scope="module")
def annotated_genes():
    return guiapp.example().annotations[0].features.select_kind("CDS")


def describe_groups(*sequences, **options):
    groups = group_sequences(Genome.from_sequences(*sequences), **options)
    return [(names, result.kind, result.code.number) for names, result in groups]


def make_transcripts(count=40):
    genes = [generate_gene(120 + 7 * seed, seed) for seed in range(count)]
    leaders = [generate_dna(30 + seed, seed).replace(b"ATG", b"CTG") for seed in range(count)]
    return genes, [leaders[seed] + gene + generate_dna(150, seed, gc=0.3) for seed, gene in enumerate(genes)]


@pytest.mark.parametrize(
    ("title", "kind"),
    [
        ("chrM", "mitochondrion"),
        ("NC_1.1 Homo sapiens mitochondrion, complete genome", "mitochondrion"),
        ("c1 [location=chloroplast]", "plastid"),
        ("c1 [gcode=5]", "mitochondrion"),
        ("c1 [gcode=4]", "prokaryote"),
        ("c1 [gcode=6]", "eukaryote"),
        ("NM_1.2 Homo sapiens mitochondrial ribosomal protein L1 (MRPL1), mRNA", "transcripts"),
        ("TRINITY_DN1_c0_g1_i1 len=500", "transcripts"),
        ("U1.1 Homo sapiens mitochondrial creatine kinase gene, complete cds", None),
        ("X1.1 Pea gene for chloroplast ribosomal protein", None),
        ("mtr1 [gcode=1]", None),
    ],
)
def test_title_declares_sequence_kind(title, kind):
    assert read_declaration(guiapp.load(f">{title}\nACGT\n").first).kind == kind


def test_organism_is_classified_from_bases(bacterium):
    for bases in (bacterium, bacterium[1000:4000], bacterium[:300_000] + b"N" * 2_000_000, generate_phage_dna()):
        assert describe_groups(Sequence("s", bases)) == [(("s",), "prokaryote", 11)]
    for bases in (generate_spliced_dna(50_000)[0], generate_spliced_dna(500_000)[0], generate_dna(50_000)):
        assert describe_groups(Sequence("s", bases)) == [(("s",), "eukaryote", 1)]


def test_short_code_4_fragments_are_never_code_25(bacterium, annotated_genes):
    fragments = split_contigs(recode_genes(bacterium[:150_000], annotated_genes, 4), 5000)
    codes = [describe_groups(fragment)[0][2] for fragment in fragments]
    assert 25 not in codes and codes.count(4) > len(codes) / 2


@pytest.mark.parametrize("code", [2, 5, 4, 9, 13, 3])
@pytest.mark.parametrize("convert", [bytes, reverse_complement])
def test_mitochondrial_code_is_inferred_from_marker_proteins(code, convert):
    sequence = Sequence("s", convert(make_organelle(organelle_markers._MITOCHONDRIAL_BLOCKS, code)))
    assert describe_groups(sequence) == [(("s",), "mitochondrion", code)]
    assert {gene.get("transl_table") for gene in guiapp.find_genes(Genome.from_sequences(sequence))} == {str(code)}


@pytest.mark.parametrize("organism", ["auto", "eukaryote"])
def test_organelles_beside_nuclear_genome_get_separate_finders(organism):
    mitochondrion = make_organelle(organelle_markers._MITOCHONDRIAL_BLOCKS, 2)
    sequences = [
        Sequence("organelle", mitochondrion, genetic_code=2),
        Sequence("chr", generate_spliced_dna(100_000, seed=1)[0]),
        Sequence("plastid", generate_phage_dna(), genetic_code=11),
    ]
    genes = list(guiapp.find_genes(Genome.from_sequences(*sequences), organism=organism))
    assert list(dict.fromkeys((gene.seqid, gene.get("transl_table")) for gene in genes)) == [
        ("organelle", "2"),
        ("chr", "1"),
        ("plastid", "11"),
    ]
    assert {gene.seqid for gene in genes if len(gene.pieces) > 1} == {"chr"}


def test_mixed_file_gives_same_genes_as_separate_files(bacterium, tmp_path):
    sequences = Sequence("nucleus", generate_spliced_dna(500_000)[0]), Sequence("bacterium", bacterium)
    genome = Genome.from_sequences(*sequences)
    expected = [gene for sequence in sequences for gene in guiapp.find_genes(Genome.from_sequences(sequence))]
    model = guiapp.train(genome)
    assert "bacterium: Taken for a prokaryote" in model.summary and "nucleus: Taken for a eukaryote" in model.summary
    guiapp.save_model(model, tmp_path / "both.fsmodel")
    assert list(guiapp.find_genes(genome)) == list(guiapp.find_genes(genome, model=tmp_path / "both.fsmodel"))
    assert list(guiapp.find_genes(genome)) == expected
    gene = expected[0]
    assert guiapp.find_genes(genome, Locus("nucleus", gene.start, gene.end))[0] == gene


@pytest.mark.parametrize("uses_model", [False, True])
def test_contig_uses_its_stated_code(bacterium, annotated_genes, uses_model):
    contig = Sequence("contig", recode_genes(bacterium[:30_000], annotated_genes, 4), genetic_code=4)
    model = guiapp.train(make_genome(bacterium)) if uses_model else ""
    genome = Genome.from_sequences(Sequence("chr", bacterium), contig)
    genes = guiapp.find_genes(genome, model=model)
    assert {(gene.seqid, gene.get("transl_table")) for gene in genes} == {("chr", "11"), ("contig", "4")}
    assert len(genes.get_sequence_rows("contig")) == pytest.approx(
        np.count_nonzero(annotated_genes.end < 30_000), abs=4
    )


def test_contig_without_stated_code_joins_chromosome_group(bacterium, annotated_genes):
    bases = recode_genes(bacterium[:120_000], annotated_genes, 4)
    sequences = Sequence("chr", bases, genetic_code=4), Sequence("short", generate_dna(900))
    assert describe_groups(*sequences) == [(("chr", "short"), "prokaryote", 4)]
    assert describe_groups(*sequences, code=11) == [(("chr", "short"), "prokaryote", 11)]


@pytest.mark.parametrize("masks_repeats", [False, True])
def test_lower_case_chromosome_gives_same_genes(masks_repeats):
    first, second = generate_spliced_dna(100_000, seed=1)[0], generate_spliced_dna(60_000, seed=2)[0]
    first = first[:5000].lower() + first[5000:] if masks_repeats else first
    upper, lower = (
        list(guiapp.find_genes(Genome.from_sequences(Sequence("a", first), Sequence("b", bases))))
        for bases in (second, second.lower())
    )
    assert lower == upper and sum(gene.seqid == "b" for gene in lower) > 15


@pytest.mark.parametrize("form", ["CDS", "mRNA", "unstranded"])
def test_each_transcript_gets_single_orf(form, tmp_path):
    genes, transcripts = make_transcripts()
    texts = genes if form == "CDS" else transcripts
    if form == "unstranded":
        texts = [reverse_complement(text) if index % 2 else text for index, text in enumerate(texts)]
    genome = Genome.from_sequences(*(Sequence(f"t{index}", text) for index, text in enumerate(texts)))
    called = guiapp.find_genes(genome)
    assert [gene.get_bases(genome[gene.seqid]) for gene in called] == genes
    assert {gene.get("transl_table") for gene in called} == {"1"}
    explanation = guiapp.explain_gene(genome, Locus("t0", called[0].start + 30, called[0].start + 33, 1))
    assert explanation.called and explanation.gene == called[0]
    guiapp.save_model(guiapp.train(genome), tmp_path / "transcripts.fsmodel")
    assert list(guiapp.find_genes(genome, model=tmp_path / "transcripts.fsmodel")) == list(called)


def test_bacterial_cds_are_transcripts_in_code_11_and_contigs_are_not(bacterium, annotated_genes):
    chromosome = Sequence("chr", bacterium)
    genes = [Sequence(f"cds{index}", gene.get_bases(chromosome)) for index, gene in enumerate(annotated_genes)]
    assert [group[1:] for group in describe_groups(*genes)] == [("transcripts", 11)]
    for length in (500, 1500, 4000):
        assert [group[1:] for group in describe_groups(*split_contigs(bacterium, length))] == [("prokaryote", 11)]

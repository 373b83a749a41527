"""The rules for animal mitochondria, on a generated genome whose tRNAs are given."""

from types import SimpleNamespace

import numpy as np
import pytest

import guiapp
from guiapp.genes.mitochondrion import finder
from guiapp.genome.bases import reverse_complement
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.genetic_code import CODONS, get_genetic_code
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.sequence import Sequence
from tests.dna import generate_dna
from tests.formats.ncbi import HAS_TBL2ASN, run_tbl2asn

TRNA = b"CCG" * 23  # It has no stop codon, so an ORF reads through it.
# The start codon, the number of further codons, the stop, and whether a tRNA follows.
GENES = (
    (b"ATG", 500, b"TAA", True), (b"ATA", 320, b"T", True), (b"GTG", 400, b"TA", True), (b"ATG", 55, b"TAA", False),
    (b"ATG", 230, b"T", True), (b"ATT", 115, b"T", True), (b"ATG", 98, b"TAA", False), (b"ATG", 450, b"T", True),
)  # fmt: skip


def generate_mitochondrion():
    """Return the bases, and the intervals of the genes and of the tRNAs. The first 3 kb are not coding."""
    random, amino_acids = np.random.default_rng(0), get_genetic_code(2).amino_acids
    synonyms = {
        name: [c for c, other in zip(CODONS, amino_acids, strict=True) if other == name] for name in amino_acids
    }
    bases, genes, trnas = generate_dna(3000, gc=0.45) + b"TAAC" * 3 + TRNA, [], [(3012, 3081)]
    for start_codon, codon_count, stop, has_trna in GENES:
        residues = ["P", "L", "F", *random.choice(list("LLLLIIFFTTSAGVPMWYN"), codon_count - 3)]
        gene = start_codon + "".join(random.choice(synonyms[residue]) for residue in residues).encode() + stop
        genes.append((len(bases), len(bases) + len(gene)))
        bases += gene + TRNA * has_trna
        trnas += [(len(bases) - len(TRNA), len(bases))] * has_trna
    return bases + generate_dna(500, 1, gc=0.3), genes, trnas


def build_genome(monkeypatch, strand=1, origin=0):
    """Return the genome, read from `origin` on `strand`, and the locations of its genes."""
    bases, genes, trnas = generate_mitochondrion()
    text, length = bases[origin:] + bases[:origin], len(bases)

    def move_interval(interval):
        start, end = interval
        first = (start - origin if strand > 0 else origin - end) % length
        return (Piece(first, first + end - start, strand),)

    rnas = [SimpleNamespace(feature=Feature("mt", "tRNA", move_interval(trna), score=1.0)) for trna in trnas]
    monkeypatch.setattr(finder, "find_candidates", lambda sequence: rnas)
    sequence = Sequence("mt", text if strand > 0 else reverse_complement(text), origin > 0, 2, "[organism=Danio rerio]")
    return Genome.from_sequences(sequence), sorted(map(move_interval, genes))


@pytest.mark.parametrize("strand", [1, -1])
@pytest.mark.parametrize("origin", [0, 5000])
def test_genes_abut_trnas_and_pass_validation(monkeypatch, tmp_path, strand, origin):
    genome, expected = build_genome(monkeypatch, strand, origin)
    genes = list(guiapp.find_genes(genome))
    assert [gene.pieces for gene in genes] == expected
    for gene in genes:
        assert bool(gene.size % 3) == gene.get("transl_except").endswith("aa:TERM)") == ("3' A" in gene.get("note"))
    assert not guiapp.open_project(genome).export_submission(tmp_path / "out")
    assert not HAS_TBL2ASN or run_tbl2asn(tmp_path / "out") == []


def test_explanation_and_scores_agree_with_the_call(monkeypatch):
    genome, _ = build_genome(monkeypatch)
    gene = guiapp.find_genes(genome)[1]
    assert gene.get("transl_except") == f"(pos:{gene.end},aa:TERM)"
    explanation = guiapp.explain_gene(genome, codon := Locus("mt", gene.start + 30, gene.start + 33, 1))
    assert explanation.called and explanation.gene == gene and sum(explanation.score_parts.values()) > 0
    assert "shorter than" in guiapp.explain_gene(genome, codon, min_gene_length=3000).verdict
    scores = guiapp.train(genome).score_genes(genome, [gene, explanation.alternatives[-1].gene])
    assert [score.best_start_gene for score in scores] == [None, gene]


def test_gene_at_the_end_of_a_linear_sequence_is_partial(monkeypatch):
    genome, expected = build_genome(monkeypatch)
    length = expected[-1][0].end - 302
    genome = Genome.from_sequences(Sequence("mt", genome.first.get_bases(0, length), genetic_code=2))
    *_, last = guiapp.find_genes(genome)
    assert (last.start, last.end, last.partial3) == (expected[-1][0].start, length, True)


def test_moving_the_end_drops_the_incomplete_stop(monkeypatch):
    project = guiapp.open_project(build_genome(monkeypatch)[0])
    gene = project.list_features("CDS")[1]
    project.set_location(tag := gene.get("locus_tag"), f"{gene.start + 4}..{gene.end}")
    assert project.list_features("CDS")[1].get("transl_except") == gene.get("transl_except")
    project.set_location(tag, f"{gene.start + 1}..{gene.end + 2}")
    assert not project.list_features("CDS")[1].get("transl_except")

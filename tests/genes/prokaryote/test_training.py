import numpy as np
import pytest

from guiapp.genes.common.finder import PredictionOptions
from guiapp.genes.prokaryote.training import train
from guiapp.genome.bases import reverse_complement
from guiapp.genome.genetic_code import get_genetic_code
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.sequence import Sequence
from guiapp.runtime.errors import InputError
from guiapp.runtime.jobs import Cancelled, Job, job_context
from tests.dna import generate_dna, make_genome
from tests.genes.prokaryote.gene_sets import compute_f1, get_stops

RECODINGS = {4: ("W", b"TGA"), 25: ("G", b"TGA"), 15: ("Q", b"TAG")}


def select_genes_before(genes, length):
    return genes.take(genes.end <= length)


def recode_genes(bases, genes, code):
    """Replace half the codons of one amino acid by the stop codon of code 11 that `code` assigns to it."""
    residue, stop = RECODINGS[code]
    text, random = bytearray(bases), np.random.default_rng(0)
    for gene in select_genes_before(genes, len(bases)):
        old = gene.get_bases(Sequence("", bases))
        codons = [old[position : position + 3] for position in range(0, len(old), 3)]
        pairs = zip(codons, get_genetic_code().translate(old), strict=True)
        new = b"".join(
            stop if amino_acid == residue and random.random() < 0.5 else codon for codon, amino_acid in pairs
        )
        new = new[:-3] + b"TAA"
        text[gene.start : gene.end] = new if gene.strand > 0 else reverse_complement(new)
    return bytes(text)


def split_contigs(bases, size, prefix="c"):
    return [
        Sequence(f"{prefix}{position}", bases[position : position + size]) for position in range(0, len(bases), size)
    ]


@pytest.mark.parametrize("length", [30_000, 250_000])
@pytest.mark.parametrize("code", [11, 4, 25, 15])
def test_genetic_code_is_detected_and_applied(bases, annotated_genes, code, length):
    genome = make_genome(bases[:length] if code == 11 else recode_genes(bases[:length], annotated_genes, code))
    finder = train(genome)
    assert finder.genetic_code == code
    assert f"code {code} (detected)" in finder.summary
    genes = finder.predict_all_genes(genome, PredictionOptions())
    assert {gene.get("transl_table") for gene in genes} == {str(code)}
    assert compute_f1(get_stops(genes), get_stops(select_genes_before(annotated_genes, length))) > 0.88


def test_requested_code_overrides_stated_code_overrides_detection(bases):
    genome = Genome.from_sequences(Sequence("chr", bases[:20_000], genetic_code=4))
    assert train(genome).genetic_code == 4
    assert train(genome, 11).genetic_code == 11
    with pytest.raises(InputError, match="no genetic code 7"):
        train(genome, 7)


@pytest.mark.parametrize("code", [1, 2, 5, 6, 14, 22, 23, 27, 31, 33])
def test_genes_use_start_and_stop_codons_of_requested_code(bases, code):
    genome, table = make_genome(bases[:20_000]), get_genetic_code(code)
    genes = train(genome, code).predict_all_genes(genome, PredictionOptions(confidence=0.05))
    assert len(genes)
    for gene in genes:
        codons = make_genome(gene.get_bases(genome.first)[gene.phase :]).first.get_encoded_bases()
        codons = codons[: len(codons) // 3 * 3].reshape(-1, 3) @ [16, 4, 1]
        assert gene.partial5 or table.starts[codons[0]]
        assert np.flatnonzero(table.stops[codons]).tolist() == ([] if gene.partial3 else [len(codons) - 1])


def test_short_sequence_uses_generic_model(bases, annotated_genes):
    genome = make_genome(bases[:60_000])
    finder = train(genome)
    assert finder.summary.startswith("General prokaryote model: 60,000 bases are too few")
    assert (
        compute_f1(
            get_stops(finder.predict_all_genes(genome, PredictionOptions())),
            get_stops(select_genes_before(annotated_genes, 60_000)),
        )
        > 0.92
    )


def test_draft_assembly_trains_on_all_contigs(bases, genes):
    draft = Genome.from_sequences(*split_contigs(bases, 5000))
    finder = train(draft)
    assert finder.summary.startswith("Prokaryote model trained on")
    actual = {
        (int(gene.seqid[1:]) + (gene.end if gene.strand > 0 else gene.start), gene.strand)
        for gene in finder.predict_all_genes(draft, PredictionOptions())
        if not gene.partial3
    }
    assert compute_f1(actual, get_stops(genes)) > 0.97


def test_mixed_contigs_use_generic_model_with_code_per_contig(bases, annotated_genes):
    gc_rich = split_contigs(generate_dna(100_000, gc=0.7), 10_000, "other")
    recoded_contig = Sequence("odd", recode_genes(bases[:20_000], annotated_genes, 4))
    mixture = Genome.from_sequences(*split_contigs(bases[:100_000], 10_000), recoded_contig, *gc_rich)
    finder = train(mixture)
    assert "several species" in finder.summary
    genes = finder.predict_all_genes(mixture, PredictionOptions())
    codes = {(gene.seqid[0], gene.get("transl_table")) for gene in genes if not gene.seqid.startswith("other")}
    assert codes == {("c", "11"), ("o", "4")}
    gene = finder.predict_genes(mixture, Locus.from_sequence(recoded_contig), PredictionOptions())[3]
    assert (
        finder.explain(mixture, Locus("odd", gene.start + 30, gene.start + 33, gene.strand), PredictionOptions()).gene
        == gene
    )
    assert {
        gene.get("transl_table") for gene in train(mixture, 11).predict_all_genes(mixture, PredictionOptions())
    } == {"11"}


def test_training_on_annotation_generalises(example, annotated_genes):
    half = example.first.length // 2
    finder = train(example, annotation=select_genes_before(annotated_genes, half))
    assert "annotated in" in finder.summary
    genes = finder.predict_all_genes(example, PredictionOptions())
    assert (
        compute_f1(
            get_stops(genes.take(genes.start > half)), get_stops(annotated_genes.take(annotated_genes.start > half))
        )
        > 0.97
    )
    with pytest.raises(InputError, match="annotated genes"):
        train(example, annotation=select_genes_before(annotated_genes, 20_000))


def test_training_learns_unusual_start_codon(bases, annotated_genes):
    """Every start codon is replaced by TTG, which is frequent in Aeropyrum."""
    text = bytearray(bases)
    for gene in select_genes_before(annotated_genes, len(bases)):
        position = gene.start if gene.strand > 0 else gene.end - 3
        text[position : position + 3] = b"TTG" if gene.strand > 0 else b"CAA"
    genome = make_genome(bytes(text))
    starts = [gene.get_bases(genome.first)[:3] for gene in train(genome).predict_all_genes(genome, PredictionOptions())]
    assert starts.count(b"TTG") > 0.85 * len(starts)


def test_training_can_be_cancelled(bases):
    with job_context(Job(is_cancelled=lambda: True)), pytest.raises(Cancelled):
        train(make_genome(bases))

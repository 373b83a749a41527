from dataclasses import replace

import numpy as np
import pytest

from guiapp.genes.common.finder import PredictionOptions
from guiapp.genes.prokaryote import blocks
from guiapp.genes.prokaryote.finder import ProkaryoteFinder
from guiapp.genes.prokaryote.training import train
from guiapp.genome.bases import reverse_complement
from guiapp.genome.features import Features
from guiapp.genome.genetic_code import get_genetic_code
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.sequence import Sequence
from guiapp.runtime.errors import InputError
from guiapp.runtime.jobs import using_threads
from guiapp.runtime.lru_cache import LruCache
from tests.dna import generate_dna, make_genome
from tests.genes.prokaryote.gene_sets import compute_f1, get_intervals, get_stops


def translate_gene(gene, sequence):
    return get_genetic_code(int(gene.get("transl_table"))).translate(gene.get_bases(sequence)[gene.phase :])


def get_codon_locus(gene, index=20):
    start = gene.start + 3 * index if gene.strand > 0 else gene.end - 3 * index - 3
    return Locus(gene.seqid, start, start + 3, gene.strand)


def test_example_genes_match_annotation(genes, annotated_genes):
    assert compute_f1(get_stops(genes), get_stops(annotated_genes)) > 0.98
    assert compute_f1(get_intervals(genes), get_intervals(annotated_genes)) > 0.87


def test_genes_have_start_codon_and_single_stop(example, genes):
    for gene in genes:
        assert gene.get_bases(example.first)[:3].upper() in (b"ATG", b"GTG", b"TTG")
        assert translate_gene(gene, example.first).index("*") == (gene.end - gene.start) // 3 - 1
        assert 0.5 <= gene.score <= 1


def test_locus_prediction_matches_whole_genome(example, finder, genes):
    name, length = example.first.name, example.first.length
    for start, end in ((0, 5000), (340_000, 355_000), (length - 2000, length + 3000), (77, 78)):
        expected = genes.take(genes.find_overlapping(name, start, end, length))
        assert list(finder.predict_genes(example, Locus(name, start, end), PredictionOptions())) == list(expected)


def test_result_is_independent_of_thread_count(example, genes):
    for threads in (1, 3):
        genome = replace(example, cache=LruCache())
        with using_threads(threads):
            assert list(train(genome).predict_all_genes(genome, PredictionOptions())) == list(genes)


def test_result_is_independent_of_block_length(example, finder, genes, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_LENGTH", 20_000)
    assert list(finder.predict_all_genes(replace(example, cache=LruCache()), PredictionOptions())) == list(genes)


def test_gene_longer_than_block_is_not_truncated(bases, finder, genes, monkeypatch):
    gene = max((gene for gene in genes if gene.strand > 0), key=lambda gene: gene.end - gene.start)
    body = bases[gene.start + 3 : gene.end - 3]
    genome = make_genome(bases[: gene.start + 3] + body * 12 + bases[gene.end - 3 : gene.end + 5000])
    monkeypatch.setattr(blocks, "BLOCK_LENGTH", 20_000)
    assert (gene.start, gene.end + 11 * len(body), 1) in get_intervals(
        finder.predict_all_genes(genome, PredictionOptions())
    )


def test_reverse_complement_gives_mirrored_genes(bases, finder):
    forward = finder.predict_all_genes(make_genome(bases[:60_001]), PredictionOptions())
    reverse = finder.predict_all_genes(make_genome(reverse_complement(bases[:60_001])), PredictionOptions())
    assert {(60_001 - end, 60_001 - start, -strand) for start, end, strand in get_intervals(reverse)} == get_intervals(
        forward
    )


@pytest.mark.parametrize("strand", [1, -1])
def test_gene_crosses_origin(bases, finder, strand):
    plasmid = bases[100_000:130_000]
    before = finder.predict_all_genes(make_genome(plasmid, circular=True), PredictionOptions())
    origin = next(gene for gene in list(before)[3:] if gene.strand == strand).start + 100
    rotated = make_genome(plasmid[origin:] + plasmid[:origin], circular=True)
    after = finder.predict_all_genes(rotated, PredictionOptions())
    assert get_intervals(after) == {
        ((a - origin) % 30_000, (a - origin) % 30_000 + b - a, s) for a, b, s in get_intervals(before)
    }
    crossing = after[-1]
    assert crossing.end > 30_000
    assert finder.explain(rotated, get_codon_locus(crossing, 50), PredictionOptions()).gene == crossing


@pytest.mark.parametrize("strand", [1, -1])
@pytest.mark.parametrize("offset", [0, 1, 2])
def test_genes_are_partial_at_gaps_and_sequence_ends(bases, finder, genes, strand, offset):
    gene = next(gene for gene in list(genes)[5:] if gene.strand == strand and gene.end - gene.start > 2000)
    interior = bases[gene.start + 300 + offset : gene.start + 1900]
    genome = make_genome(interior[:700] + b"N" * 12 + interior[712:])
    actual = finder.predict_all_genes(genome, PredictionOptions())
    assert get_intervals(actual) == {(0, 700, strand), (712, len(interior), strand)}
    for part in actual:
        assert part.partial5 and part.partial3
        assert translate_gene(part, genome.first) in translate_gene(gene, Sequence("", bases))


def test_short_n_run_does_not_split_gene(bases, finder, genes):
    gene = genes[10]
    genome = make_genome(bases[: gene.start + 150] + b"NNN" + bases[gene.start + 153 : gene.end + 2000])
    assert get_intervals([gene]) <= get_intervals(finder.predict_all_genes(genome, PredictionOptions()))


def test_contigs_are_predicted_independently(bases, finder):
    contigs = [Sequence(f"c{position}", bases[position : position + 2500]) for position in range(0, 30_000, 2500)]
    expected = [
        gene
        for contig in contigs
        for gene in finder.predict_all_genes(Genome.from_sequences(contig), PredictionOptions())
    ]
    assert list(finder.predict_all_genes(Genome.from_sequences(*contigs), PredictionOptions())) == expected


@pytest.mark.parametrize("circular", [False, True])
@pytest.mark.parametrize("text", [b"", b"A", b"ATGTAA", b"N" * 200_000, b"A" * 200_000, b"ATG" * 70_000], ids=len)
def test_degenerate_sequences_use_generic_model(text, circular):
    genome = make_genome(text, circular)
    finder = train(genome)
    assert finder.summary.startswith("General")
    assert all(gene.partial3 and not circular for gene in finder.predict_all_genes(genome, PredictionOptions()))
    assert finder.compute_frame_posteriors(genome, Locus("chr", 0, len(text)), 7).shape == (6, 7)


def test_random_sequence_has_few_genes():
    genome = make_genome(generate_dna(300_000))
    genes = train(genome).predict_all_genes(genome, PredictionOptions())
    assert (genes.end - genes.start).sum() < 0.04 * genome.length


def test_prediction_options_filter_genes(example, finder, genes):
    def predict_with(**settings):
        return finder.predict_all_genes(example, PredictionOptions(**settings))

    assert len(predict_with(confidence=0.1)) > len(genes) > len(predict_with(confidence=0.99))
    assert predict_with(confidence=0.99).score.min() >= 0.99
    long = predict_with(min_gene_length=600)
    assert (long.end - long.start).min() >= 600
    for max_overlap in (0, 3, 4, 25):
        limited = predict_with(max_overlap=max_overlap)
        assert max_overlap - 6 <= (limited.end[:-1] - limited.start[1:]).max() <= max_overlap
    unfiltered = predict_with(confidence=0, min_gene_length=0, max_overlap=5000)
    assert len(get_stops(unfiltered)) == len(unfiltered) > len(genes)


def test_masked_regions_exclude_genes(example, finder, genes):
    name, length = example.first.name, example.first.length
    regions = Features.from_arrays(name, "region", np.array([50_000, length - 10]), np.array([60_000, length + 3000]))
    kept = finder.predict_all_genes(example, PredictionOptions(masked_regions=regions))
    for start, end in zip(regions.start, regions.end, strict=True):
        assert (
            len(genes.find_overlapping(name, start, end, length))
            > len(kept.find_overlapping(name, start, end, length))
            == 0
        )
    assert len(kept) > len(genes) - 20
    masked_gene = genes[genes.find_overlapping(name, 52_000, 58_000)[0]]
    assert (
        "kept out"
        in finder.explain(example, get_codon_locus(masked_gene), PredictionOptions(masked_regions=regions)).verdict
    )


def test_explanation_of_called_gene(example, finder, genes):
    for gene in list(genes)[1::60]:
        explanation = finder.explain(example, get_codon_locus(gene), PredictionOptions())
        assert (explanation.gene, explanation.called, explanation.rival) == (gene, True, None)
        assert 1 / (1 + np.exp(-sum(explanation.score_parts.values()))) == pytest.approx(gene.score, abs=1e-3)
        assert max(explanation.alternatives, key=lambda start: start.score).gene == gene
        prefix = gene.get_bases(example.first).upper()[:-57]
        starts = sum(
            prefix[position : position + 3] in (b"ATG", b"GTG", b"TTG") for position in range(0, len(prefix), 3)
        )
        assert (
            sum(start.gene.end - start.gene.start <= len(prefix) + 57 for start in explanation.alternatives) == starts
        )


def test_explanation_of_rejected_orf_names_conflicting_gene(example, finder, genes):
    gene = max(genes, key=lambda gene: gene.end - gene.start)
    codons = (
        Locus(gene.seqid, position, position + 3, -gene.strand)
        for position in range(gene.start + 900, gene.end - 900, 100)
    )
    explanations = [finder.explain(example, codon, PredictionOptions()) for codon in codons]
    assert None in explanations and any(explanations)
    for explanation in filter(None, explanations):
        assert (explanation.called, explanation.rival) == (False, gene)
        assert explanation.verdict.startswith("Not called")


def test_frame_posteriors_peak_in_gene_frame(example, finder, genes):
    for gene in [gene for gene in genes if gene.end - gene.start > 2500][:12]:
        for bins in (4, 500):
            means = finder.compute_frame_posteriors(example, Locus(gene.seqid, gene.start + 1, gene.end), bins).mean(
                axis=1
            )
            assert means.argmax() == gene.start % 3 + 3 * (gene.strand < 0)
            assert 0.5 < means.max() <= means.sum() <= 1 + 1e-6


@pytest.mark.parametrize("length", [30_000, 300_000])
def test_model_round_trips_through_arrays(bases, length, tmp_path):
    genome = make_genome(bases[:length])
    finder = train(genome)
    np.savez(tmp_path / "model.npz", **finder.to_arrays())
    with np.load(tmp_path / "model.npz") as arrays:
        restored = ProkaryoteFinder.from_arrays(arrays)
    assert restored.summary == finder.summary
    assert list(restored.predict_all_genes(genome, PredictionOptions())) == list(
        finder.predict_all_genes(genome, PredictionOptions())
    )


def test_truncated_or_missing_array_is_rejected(finder):
    arrays = finder.to_arrays()
    for name in arrays.keys() - {"summary", "genetic_code", "codes_vary", "profile.keeps_intergenic_orfs"}:
        for damaged in ({**arrays, name: arrays[name][..., :-1]}, {k: v for k, v in arrays.items() if k != name}):
            with pytest.raises(InputError, match="damaged"):
                ProkaryoteFinder.from_arrays(damaged)


def test_network_with_other_input_names_is_rejected(finder):
    arrays = finder.to_arrays()
    with pytest.raises(InputError, match=r"'networks\.gene\.names' names other inputs"):
        ProkaryoteFinder.from_arrays(arrays | {"networks.gene.names": np.strings.upper(arrays["networks.gene.names"])})

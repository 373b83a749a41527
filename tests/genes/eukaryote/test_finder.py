from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from guiapp.genes.common.finder import PredictionOptions
from guiapp.genes.eukaryote.concatenated_genome import TILE_LENGTH
from guiapp.genes.eukaryote.finder import SplicedFinder
from guiapp.genes.eukaryote.pretrained import load_models
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.sequence import Sequence
from guiapp.runtime.errors import InputError
from guiapp.runtime.jobs import using_threads
from tests.dna import generate_dna, make_genome
from tests.genes.eukaryote.gene_checks import assert_well_formed, get_inner_codon, get_structures, translate_gene
from tests.spliced_dna import generate_spliced_dna

DEFAULTS = PredictionOptions()


def build_permissive_finder(code=1):
    """Return a finder that scores any ORF as slightly coding, so it calls low-confidence genes in random DNA."""
    model = load_models()["general"]
    return SplicedFinder("", replace(model, code=code, coding=np.full_like(model.coding, 0.03)))


@pytest.mark.parametrize("code", [1, 6, 2])
def test_low_confidence_genes_have_no_internal_stop(code):
    genome = make_genome(generate_dna(150_000, 3, gc=0.45))
    finder = build_permissive_finder(code)
    genes = finder.predict_all_genes(genome, PredictionOptions(confidence=0, sensitivity=12, min_gene_length=0))
    assert np.count_nonzero(genes.piece_count > 1) > 5
    for gene in genes:
        assert_well_formed(gene, genome, code)


@pytest.mark.parametrize(
    "span", [(0, 5000), (TILE_LENGTH - 3000, TILE_LENGTH + 3000), (100_000, 100_001), (450_000, 500_000)]
)
def test_locus_prediction_matches_whole_genome(spliced, finder, span):
    whole = finder.predict_all_genes(spliced[0], DEFAULTS)
    with using_threads(1):
        view = finder.predict_genes(make_genome(spliced[0].first.get_bases()), Locus("chr", *span), DEFAULTS)
    assert list(view) == list(whole.take(whole.find_overlapping("chr", *span)))


@pytest.mark.parametrize("strand", [1, -1])
@pytest.mark.parametrize("gap_location", ["exon", "intron"])
def test_gap_splits_gene_into_two_partial_genes(finder, strand, gap_location):
    bases, reference = generate_spliced_dna(100_000, seed=1)
    gene = next(
        gene
        for gene in reference
        if gene.strand == strand and len(gene.pieces) == 2 and min(end - start for start, end, _ in gene.pieces) > 400
    )
    left = min(gene.pieces)
    gap_start = left.end + 25 if gap_location == "intron" else left.start + 250
    genome = make_genome(bases[:gap_start] + b"N" * 10 + bases[gap_start + 10 :])
    before, after = finder.predict_genes(genome, Locus("chr", gene.start, gene.end), DEFAULTS)
    assert (before.start, after.end) == (gene.start, gene.end)
    assert (before.end, after.start) == (
        (gap_start, gap_start + 10) if gap_location == "exon" else (left.end, max(gene.pieces).start)
    )
    head, tail = (before, after)[::strand]
    assert (head.partial5, head.partial3, tail.partial5, tail.partial3) == (False, True, True, False)
    assert translate_gene(gene, make_genome(bases)).endswith(translate_gene(tail, genome))


def test_ambiguous_bases_at_splice_sites_give_no_partial_genes():
    bases = bytearray(generate_dna(150_000, 3))
    bases[::89] = b"N" * len(bases[::89])
    genes = build_permissive_finder().predict_all_genes(
        make_genome(bytes(bases)), PredictionOptions(confidence=0, sensitivity=6)
    )
    assert len(genes) > 5
    assert not (genes.partial5 | genes.partial3)[1:-1].any()


def test_contigs_are_predicted_independently(finder):
    contigs = [Sequence(f"c{seed}", generate_spliced_dna(4000, seed)[0][700:]) for seed in range(5)]
    together = finder.predict_all_genes(Genome.from_sequences(*contigs), DEFAULTS)
    alone = [gene for contig in contigs for gene in finder.predict_all_genes(Genome.from_sequences(contig), DEFAULTS)]
    assert len(alone) >= 5
    assert [(gene.seqid, gene.pieces) for gene in together] == [(gene.seqid, gene.pieces) for gene in alone]
    assert together.score == pytest.approx([gene.score for gene in alone], abs=0.05)


def test_max_intron_and_masked_regions_filter_genes(spliced, finder):
    genome = spliced[0]

    def get_max_intron(genes):
        return max(b.start - a.end for gene in genes for a, b in pairwise(sorted(gene.pieces)))

    assert get_max_intron(finder.predict_all_genes(genome, DEFAULTS)) >= 400
    assert get_max_intron(finder.predict_all_genes(genome, PredictionOptions(max_intron=100))) <= 100
    rrna = Features.from_arrays("chr", "rRNA", np.array([0]), np.array([50_000]))
    assert 50_000 <= finder.predict_all_genes(genome, PredictionOptions(masked_regions=rrna)).start.min() < 55_000


def test_mask_across_origin_does_not_affect_next_sequence(spliced, finder):
    bases = spliced[0].first.get_bases(0, 40_000)
    genome = Genome.from_sequences(Sequence("circular", bases, circular=True), Sequence("next", bases))
    rrna = Features.from_arrays("circular", "rRNA", np.array([39_000]), np.array([60_000]))
    unmasked, masked = (
        finder.predict_all_genes(genome, PredictionOptions(masked_regions=regions)) for regions in (None, rrna)
    )
    assert (
        unmasked.start[unmasked.get_sequence_rows("circular")].min()
        < 20_000
        <= masked.start[masked.get_sequence_rows("circular")].min()
    )
    assert [gene for gene in masked if gene.seqid == "next"] == [gene for gene in unmasked if gene.seqid == "next"]


def test_exon_count_increases_with_sensitivity():
    finder, genome = build_permissive_finder(), make_genome(generate_dna(150_000, 3))
    counts = [
        len(finder.predict_all_genes(genome, PredictionOptions(sensitivity=value)).piece_start) for value in (0, 4, 8)
    ]
    assert counts[0] < counts[1] < counts[2]


def test_soft_masking_removes_masked_gene(finder):
    bases, reference = generate_spliced_dna(100_000, seed=1)
    gene = reference.take(reference.piece_count == 1)[3]
    start, end = gene.start, gene.end
    unmasked = finder.predict_all_genes(make_genome(bases), DEFAULTS)
    masked = finder.predict_all_genes(make_genome(bases[:start] + bases[start:end].lower() + bases[end:]), DEFAULTS)
    assert gene.pieces in get_structures(unmasked)
    assert not np.any((masked.piece_start < end) & (masked.piece_end > start))
    assert len(get_structures(unmasked) - get_structures(masked)) <= 3


@pytest.mark.parametrize("strand", [1, -1])
def test_explanation_of_called_gene_has_valid_alternatives(spliced, finder, strand):
    genome = spliced[0]
    genes = finder.predict_all_genes(genome, DEFAULTS)
    for gene in [gene for gene in genes if gene.strand == strand and len(gene.pieces) > 2][:8]:
        explanation = finder.explain(genome, get_inner_codon(gene), DEFAULTS)
        assert explanation.called
        assert explanation.gene == gene
        current = [alternative for alternative in explanation.alternatives if alternative.gene == gene]
        assert len(current) == 2 * len(gene.pieces) - 1 < len(explanation.alternatives)
        assert current[0].score == pytest.approx(sum(explanation.score_parts.values()))
        for alternative in explanation.alternatives:
            assert_well_formed(alternative.gene, genome)
            assert any(alternative.position in piece[:2] for piece in alternative.gene.pieces)


def test_explanation_of_rejected_gene_names_reason(spliced, finder):
    genome = spliced[0]
    gene = finder.predict_all_genes(genome, DEFAULTS)[3]
    short = finder.explain(genome, get_inner_codon(gene), PredictionOptions(min_gene_length=9000))
    assert (short.called, short.gene.pieces) == (False, gene.pieces)
    assert "fewer than 9000" in short.verdict
    options = PredictionOptions(masked_regions=Features.from_features([gene]))
    assert "kept out" in finder.explain(genome, get_inner_codon(gene), options).verdict
    assert finder.explain(make_genome(b"N" * 99), Locus("chr", 3, 6, 1), DEFAULTS) is None


def test_frame_posteriors_peak_in_gene_frame(spliced, finder):
    for gene in spliced[1].take(np.arange(5, 12)):
        codon = get_inner_codon(gene)
        posteriors = finder.compute_frame_posteriors(spliced[0], codon, 1)[:, 0]
        assert posteriors.round().tolist() == np.eye(6)[codon.start % 3 + 3 * (gene.strand < 0)].tolist()


def test_model_round_trips_and_damaged_arrays_are_rejected(spliced, finder):
    arrays = finder.to_arrays()
    locus = Locus("chr", 0, 30_000)
    restored = SplicedFinder.from_arrays(arrays)
    assert restored.site_network.adaptation.weights.any()
    np.testing.assert_equal(restored.site_network.to_arrays(), finder.site_network.to_arrays())
    assert list(restored.predict_genes(spliced[0], locus, DEFAULTS)) == list(
        finder.predict_genes(spliced[0], locus, DEFAULTS)
    )
    for name in set(arrays) - {"summary", "code", "zone_edges"}:
        for damaged in (arrays[name][:-1], np.full(arrays[name].shape, np.nan)):
            with pytest.raises(InputError, match="damaged"):
                SplicedFinder.from_arrays(arrays | {name: damaged})
    with pytest.raises(InputError, match="'network_hidden_weights' is missing"):
        SplicedFinder.from_arrays({name: array for name, array in arrays.items() if name != "network_hidden_weights"})


def test_donor_profile_matches_simulated_consensus(finder):
    profile = next(profile for profile in finder.list_site_profiles() if profile.name == "donor")
    consensus = "".join("ACGT"[base] for base in profile.frequencies.argmax(axis=1))
    assert consensus[profile.boundary :][:6] == "GTAAGT"


def test_locus_across_origin_includes_genes_at_both_ends(finder):
    bases = generate_spliced_dna(100_000, seed=1)[0]
    genome, view = make_genome(bases, circular=True), Locus("chr", len(bases) - 5000, len(bases) + 5000)
    whole = finder.predict_all_genes(genome, DEFAULTS)
    expected = whole.take((whole.start < 5000) | (whole.end > view.start))
    assert list(finder.predict_genes(genome, view, DEFAULTS)) == list(expected)
    assert finder.compute_frame_posteriors(genome, view, 2).sum(axis=0).min() > 0.2

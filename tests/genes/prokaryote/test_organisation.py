"""The inputs and rules that adapt the finder to the short, dense genes of phages."""

from dataclasses import replace

import numpy as np
import pytest

from guiapp.genes.common.finder import PredictionOptions
from guiapp.genes.prokaryote.candidates import ATG, get_block_candidates
from guiapp.genes.prokaryote.finder import ProkaryoteFinder
from guiapp.genes.prokaryote.inputs import compute_start_inputs
from guiapp.genes.prokaryote.intrinsic_scores import compute_intrinsic_scores
from guiapp.genes.prokaryote.model import load_pretrained_weights
from guiapp.genes.prokaryote.organisation import summarise_contigs, summarise_nearby_genes
from guiapp.genes.prokaryote.training import train
from guiapp.genome.genetic_code import get_genetic_code
from tests.dna import make_genome


@pytest.fixture(scope="module")
def candidates(bases):
    """Of two contigs."""
    return get_block_candidates(make_genome(bases[:20_000] + b"N" * 20 + bases[20_000:28_000]), 0, get_genetic_code())


@pytest.fixture(scope="module")
def scores(candidates):
    return compute_intrinsic_scores(load_pretrained_weights().profile, candidates)


def test_contig_summary_matches_naive_means(scores):
    candidates, summary = scores.candidates, summarise_contigs(scores)
    assert len(set(candidates.region_index)) == 2
    for orf, region in enumerate(candidates.region_index):
        genes = [row for row in scores.initial_genes if candidates.region_index[candidates.orf_index[row]] == region]
        atg_count = sum(candidates.start_codon[genes] == ATG)
        assert summary["ATG"][orf] == pytest.approx((atg_count + 3 * 0.75) / (len(genes) + 3))
        assert summary["log count"][orf] == pytest.approx(np.log(len(genes) + 1))


def test_nearby_summary_matches_naive_means(scores):
    candidates, summary = scores.candidates, summarise_nearby_genes(scores)
    ends, regions, gene_orfs = candidates.orfs.end, candidates.region_index, candidates.orf_index[scores.initial_genes]
    is_forward = ends <= candidates.chunks.strand_length
    stops = np.where(is_forward, ends, 2 * candidates.chunks.strand_length - ends)
    for orf in range(len(ends)):
        is_near = (abs(stops[gene_orfs] - stops[orf]) <= 2500) & (regions[gene_orfs] == regions[orf])
        is_near &= gene_orfs != orf
        log_lengths = np.log(candidates.length[scores.initial_genes[is_near]])
        same_strand_count = sum(is_forward[gene_orfs[is_near]] == is_forward[orf])
        assert summary["log length"][orf] == pytest.approx(np.mean([*log_lengths, 6.5]))
        assert summary["same strand"][orf] == pytest.approx((same_strand_count + 0.5) / (sum(is_near) + 1))


def test_each_orf_has_one_first_atg(scores):
    candidates, expected = scores.candidates, {}
    for row in np.flatnonzero(candidates.start_codon == ATG):
        expected.setdefault(candidates.orf_index[row], row)
    assert np.flatnonzero(compute_start_inputs(scores)["Start signal: first ATG"]).tolist() == list(expected.values())


def test_intergenic_orfs_are_kept_despite_their_codons(candidates, scores):
    strict = compute_intrinsic_scores(replace(scores.profile, keeps_intergenic_orfs=False), candidates)
    assert set(strict.candidates.orfs.end) < set(scores.candidates.orfs.end)
    is_added = ~np.isin(scores.candidates.orfs.end, strict.candidates.orfs.end)
    assert scores.candidates.length[scores.candidates.offsets[:-1][is_added]].min() >= 90


def test_model_without_intergenic_flag_keeps_strict_filter(bases):
    arrays = train(make_genome(bases[:20_000])).to_arrays()
    assert arrays.pop("profile.keeps_intergenic_orfs")
    assert not ProkaryoteFinder.from_arrays(arrays).profile.keeps_intergenic_orfs


def test_small_genome_of_short_genes_uses_generic_model(example, bases, genes):
    assert train(make_genome(bases[:150_000])).summary.startswith("Prokaryote model trained on")
    texts = [gene.get_bases(example.first).upper() for gene in genes if gene.size > 600][:300]
    genome = make_genome(b"".join(b"TAAGGAGGTAAATAA" + text[:420] + b"TAA" for text in texts))
    finder = train(genome)
    assert "like a phage" in finder.summary
    assert len(finder.predict_all_genes(genome, PredictionOptions())) == pytest.approx(300, abs=10)

import numpy as np
import pytest
from pytest import approx

from guiapp.genome.bases import decode_bases
from guiapp.genome.genetic_code import get_genetic_code
from guiapp.information.correlation import PairStatistics, compute_marginal_product
from guiapp.information.pseudo import (
    GeneStatistics,
    predict_exon_information,
    predict_exon_pairs,
    resample_synonymous_codons,
)
from guiapp.information.sample import Sample
from guiapp.runtime.errors import InputError
from tests.dna import generate_gene

# Bases by codon position in a yeast exon and in human MYH7 (Grosse 2000, sections 13.3 and 14.3).
YEAST = np.array([[0.326, 0.337, 0.335], [0.179, 0.217, 0.164], [0.262, 0.100, 0.171], [0.233, 0.346, 0.330]])
HUMAN = np.array([[0.296, 0.437, 0.079], [0.248, 0.184, 0.343], [0.351, 0.123, 0.471], [0.105, 0.256, 0.107]])


def make_statistics(lengths, coding_fraction, p_forward=1.0, code=None) -> GeneStatistics:
    usage, lengths = np.einsum("i,j,k->ijk", *HUMAN.T).ravel(), np.asarray(lengths)
    return GeneStatistics(usage, lengths, np.array([round(lengths.sum() / coding_fraction)]), p_forward, code)


def test_pseudo_exon_information_matches_published_tables():
    assert predict_exon_information(YEAST) == approx((7.9274e-4, 2.8726e-4), abs=1e-8)
    assert predict_exon_information(HUMAN) == approx((0.024644, 0.008319), abs=1e-6)


def test_dependence_cancels_over_three_distances():
    joint = predict_exon_pairs(HUMAN)
    assert np.allclose((joint - compute_marginal_product(joint)).sum(axis=0), 0)


def test_information_for_fixed_exon_length_matches_reference_values():
    predicted = make_statistics([600] * 100_000, 0.6).predict_information(np.array([2, 300, 301]))
    assert predicted == approx([np.nan, 0.002208, 0.000739], abs=1e-6, nan_ok=True)


def test_same_exon_fraction_for_fixed_exponential_and_power_law_lengths():
    k, quantiles = np.array([600]), (np.arange(1_000_000) + 0.5) / 1_000_000
    assert make_statistics([1000] * 10_000, 0.5).compute_same_exon_fraction(k) == approx([0.5 * 0.4], abs=1e-4)
    exponential = np.round(-400 * np.log(quantiles)).astype(int)
    assert make_statistics(exponential, 0.5).compute_same_exon_fraction(k) == approx([0.5 * np.exp(-1.5)], abs=1e-4)
    # Each length is the mean of its quantile interval, which preserves the mass of the heavy tail.
    power_law = np.round(750 * np.diff(np.linspace(0, 1, 1_000_001) ** 0.2) * 1e6).astype(int)
    assert make_statistics(power_law, 1).compute_same_exon_fraction(k) == approx([0.565685], abs=1e-4)


@pytest.mark.parametrize("p_forward", [1.0, 0.5])
def test_simulated_information_matches_prediction(p_forward):
    usage = make_statistics([600], 1).codon_counts * ~get_genetic_code().stops
    statistics = GeneStatistics(usage, np.full(3000, 600), np.array([3_000_000]), p_forward)
    pairs = PairStatistics.from_sample(Sample.from_fragments([statistics.simulate().first.get_bases()]), 301)
    assert pairs.corrected[-2:] == approx(statistics.predict_information(np.array([300, 301])), rel=0.12)


@pytest.mark.parametrize("code", [11, 4])
def test_simulated_sequence_matches_its_annotation(code):
    statistics = make_statistics([90, 301, 1500, 2], 0.7, 0.5, code)
    genome = statistics.simulate(60_000, seed=3)
    features = genome.annotations[0].features
    proteins = [get_genetic_code(code).translate(gene.get_bases(genome.first)) for gene in features]
    assert all(protein[0] == "M" and protein.index("*") == len(protein) - 1 for protein in proteins)
    assert set(features.end - features.start) == {9, 90, 300, 1500} and set(features.strand) == {1, -1}
    assert np.all(features.start[1:] >= features.end[:-1]) and features.end[-1] <= genome.length == 60_000
    assert np.sum(features.end - features.start) / 60_000 == approx(0.7, abs=0.03)
    assert statistics.simulate(60_000, seed=3).first.get_bases() == genome.first.get_bases()
    assert statistics.simulate(60_000, seed=4).first.get_bases() != genome.first.get_bases()


def test_short_simulation_has_no_genes_and_oversized_one_raises():
    assert len(make_statistics([600], 0.5).simulate(10).annotations[0].features) == 0
    with pytest.raises(InputError, match="100,000,000"):
        make_statistics([600], 0.5).simulate(10**10)


def test_codon_resampling_preserves_protein_and_makes_synonyms_uniform():
    gene, code = generate_gene(20_000) + b"ANA", get_genetic_code()
    resampled = resample_synonymous_codons(Sample.from_fragments([gene]), code)
    assert code.translate(decode_bases(resampled.codes[: len(gene)])) == code.translate(gene)
    glycines = resampled.codon_counts[[residue == "G" for residue in code.amino_acids]]
    assert glycines == approx(np.full(4, glycines.mean()), rel=0.2)

from itertools import product

import numpy as np
import pytest
from pytest import approx

from guiapp.information.correlation import (
    PairStatistics,
    compute_marginal_product,
    compute_mutual_information,
    compute_running_mean,
    parse_base_set,
)
from guiapp.information.sample import Sample
from guiapp.runtime.errors import InputError
from tests.dna import WORKED_EXAMPLE, generate_dna, generate_gene

PROBABILITIES = np.array([0.4, 0.3, 0.2, 0.1])


def compute_pairs(bases, max_distance) -> PairStatistics:
    return PairStatistics.from_sample(Sample.from_fragments([bases]), max_distance)


def test_pair_statistics_match_worked_example():
    pairs = compute_pairs(WORKED_EXAMPLE, 3)
    assert pairs.bits[[0, 2]] == approx([0.066757, 0.275199], abs=1e-6)
    assert pairs.dependence[2, 2, 2] == approx(0.026528, abs=1e-6)
    assert pairs.correlation("W", "at")[2] == approx(-0.019608, abs=1e-6)
    assert pairs.corrected[2] == approx(0.275199 - 9 / (2 * 51 * np.log(2)), abs=1e-6)
    assert np.allclose(pairs.dependence.sum(axis=1), 0) and np.allclose(pairs.dependence.sum(axis=2), 0)


def test_bias_counts_only_observed_bases():
    assert compute_pairs(b"AACCACCA" * 10, 1).bias == approx([1 / (2 * 79 * np.log(2))])
    assert compute_pairs(b"A" * 80, 5).corrected.tolist() == [0] * 5


def test_bias_and_variance_formulas_match_simulation():
    joint = 0.8 * np.outer(PROBABILITIES, PROBABILITIES) + 0.2 * np.diag(PROBABILITIES)
    exact = PairStatistics(1000 * joint[None], np.array([1001]))
    assert exact.bits == approx([0.074034], abs=1e-6)
    assert exact.bias == approx([0.006492], abs=1e-6)
    assert np.sqrt(exact.sd**2 - exact.null_sd**2) == approx([0.015369], abs=1e-6)
    assert exact.compute_correlation_sd("A", "A") ** 2 == approx([5.722e-5], abs=1e-8)
    tables = np.random.default_rng(0).multinomial(1000, joint.ravel(), 100_000).reshape(-1, 4, 4)
    simulated = PairStatistics(tables, exact.lengths)
    assert simulated.bits.mean() - 0.074034 == approx(0.00655, abs=2e-4)
    assert simulated.bits.std() == approx(0.0157, abs=2e-4)
    assert simulated.dependence[:, 0, 0].var() == approx(5.71e-5, rel=0.02)


def test_dependence_matrix_bias_matches_enumeration():
    mean = sum(
        0.3 ** bases.count(b"A") * 0.7 ** bases.count(b"C") * compute_pairs(bases, 2).dependence[1, 0, 0]
        for bases in map(bytes, product(b"AC", repeat=8))
    )
    joint = np.array([[0.09, 0.21, 0, 0], [0.21, 0.49, 0, 0], [0] * 4, [0] * 4])
    exact = PairStatistics(np.stack([7 * joint, 6 * joint]), np.array([8]))
    assert mean == approx(-0.023333, abs=1e-6)
    assert exact.compute_correlation_null("A", "A")[0][1] == approx(mean)


@pytest.mark.parametrize("smoothing", [1, 3])
def test_null_bands_have_95_percent_coverage(smoothing):
    pairs = compute_pairs(generate_dna(200_000, gc=0.35), 6000)
    low, high = pairs.compute_null_band(smoothing)
    values = compute_running_mean(pairs.corrected, smoothing)
    assert np.mean((values > low) & (values < high)) == approx(0.95, abs=0.012)
    bias, sd = pairs.compute_correlation_null("R", "A")
    assert np.mean(abs(pairs.correlation("R", "A") - bias) < 1.96 * sd) == approx(0.95, abs=0.012)


def test_information_is_quadratic_in_weak_dependence():
    pairs = compute_pairs(generate_dna(100_000), 20)
    squares = (pairs.dependence**2 / compute_marginal_product(pairs.joint)).sum(axis=(1, 2))
    assert pairs.bits == approx(squares / (2 * np.log(2)), rel=0.02)


def test_basis_determines_dependence_matrix():
    pairs = compute_pairs(generate_gene(300), 40)
    functions = np.array(list(pairs.compute_basis().values())).T
    assert np.linalg.matrix_rank(functions) == 9
    matrices = pairs.dependence.reshape(-1, 16)
    assert functions @ np.linalg.lstsq(functions[:20], matrices[:20])[0] == approx(matrices)
    c = {bases: pairs.correlation(bases, bases) for bases in ("A", "C", "G", "T", "AC", "AG", "AT")}
    assert c["A"] + c["C"] + c["G"] + c["T"] == approx(c["AC"] + c["AG"] + c["AT"])
    assert c["AC"] - c["A"] - c["C"] == approx(pairs.dependence[:, 0, 1] + pairs.dependence[:, 1, 0])


def test_antisymmetric_dependence_has_information_without_autocorrelation():
    joint = np.array([[1, 2, 0], [0, 1, 2], [2, 0, 1]]) / 9
    dependence = joint - compute_marginal_product(joint)
    assert np.allclose(dependence + dependence.T, 0)
    assert compute_mutual_information(joint) == approx(2 / 3)


@pytest.mark.parametrize("text", ["", "AX", "1"])
def test_invalid_base_set_raises(text):
    with pytest.raises(InputError, match="set of bases"):
        parse_base_set(text)

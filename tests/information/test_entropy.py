import math
from itertools import product

import numpy as np
import pytest
from pytest import approx

from guiapp.information import special
from guiapp.information.count_histogram import CountHistogram
from guiapp.information.entropy import PRIOR_MISFIT, entropy, kullback
from guiapp.information.parameters import ESTIMATOR
from guiapp.information.shannon import compute_first_order_variance, compute_plug_in_bias, compute_second_order_variance
from guiapp.runtime.errors import InputError

COUNTS = [5, 3, 2, 0]
PROBABILITIES = np.array([0.4, 0.3, 0.2, 0.1])


def make_approx(value):
    return approx(value, abs=1e-6)


def compute_exact_entropy(probabilities, **options):
    """Return the entropy of a known distribution."""
    return entropy(np.round(np.asarray(probabilities) * 1e12), "plug-in", **options).bits


@pytest.fixture(scope="module")
def enumerated_samples():
    """All sorted count vectors of 50 draws from PROBABILITIES, and the probability of each."""
    weights = {}
    for first in product(range(51), repeat=3):
        if sum(first) <= 50:
            counts = (*first, 50 - sum(first))
            coefficient = math.factorial(50) // math.prod(map(math.factorial, counts))
            likelihood = math.prod(map(pow, PROBABILITIES.tolist(), counts, strict=True))
            key = tuple(sorted(counts))
            weights[key] = weights.get(key, 0) + coefficient * likelihood
    return list(weights), np.array(list(weights.values()))


def test_plug_in_entropies_match_reference_values():
    assert entropy(COUNTS, "plug-in").bits == make_approx(1.485475)
    assert entropy(COUNTS, "plug-in", family="tsallis").bits == make_approx(0.894471)
    assert entropy(COUNTS, "plug-in", family="renyi").bits == make_approx(1.395929)
    assert entropy(COUNTS, "plug-in", family="renyi", order=0).bits == make_approx(1.584963)


def test_tsallis_pseudo_additivity_and_renyi_conversion_hold_in_bits():
    first, second = PROBABILITIES, np.array([0.9, 0.1])
    a, b, joint = (
        compute_exact_entropy(p, family="tsallis", order=3) for p in (first, second, np.outer(first, second))
    )
    assert joint == approx(a + b - 2 * math.log(2) * a * b)
    assert a == approx((2 ** (-2 * compute_exact_entropy(first, family="renyi", order=3)) - 1) / (-2 * math.log(2)))


def test_bias_correction_and_sd_match_reference_values():
    histogram = CountHistogram.from_counts(COUNTS)
    assert entropy(COUNTS, "corrected").bits == make_approx(1.629745)
    assert entropy(COUNTS, "plug-in").bits - compute_plug_in_bias(10, 4) == make_approx(1.701880)
    assert math.sqrt(compute_first_order_variance(histogram)) == make_approx(0.166357)
    assert entropy(COUNTS, "corrected").sd == make_approx(
        math.sqrt(0.166357**2 + compute_second_order_variance(histogram))
    )


def test_bias_and_variance_formulas_match_enumeration(enumerated_samples):
    samples, weights = enumerated_samples
    values = np.array([entropy(counts, "plug-in").bits for counts in samples])
    assert weights @ values - compute_exact_entropy(PROBABILITIES) == make_approx(-0.044438)
    assert weights @ (values - weights @ values) ** 2 == make_approx(0.008923)
    expected_counts = CountHistogram.from_counts(50 * PROBABILITIES)
    assert compute_plug_in_bias(50, 4) == make_approx(-0.043281)
    assert compute_first_order_variance(expected_counts) == make_approx(0.007531)
    assert entropy(expected_counts, "plug-in").sd ** 2 == make_approx(0.008780)


@pytest.mark.parametrize(("estimator", "bias"), [("bayes", -0.025259), ("corrected", 0), ("grassberger", 0)])
def test_order_two_bias_matches_enumeration(enumerated_samples, estimator, bias):
    samples, weights = enumerated_samples
    values = [entropy(counts, estimator, family="tsallis").bits for counts in samples]
    assert weights @ values - compute_exact_entropy(PROBABILITIES, family="tsallis") == make_approx(bias)


@pytest.mark.parametrize(("prior", "bits", "sd"), [(1, 1.647613, 0.179538), (0.5, 1.540527, 0.198029)])
def test_bayes_shannon_matches_reference_values(prior, bits, sd):
    assert entropy(COUNTS, "bayes", prior=prior)[:2] == make_approx((bits, sd))
    assert entropy(COUNTS, "bayes", prior=[prior] * 4)[:2] == make_approx((bits, sd))
    assert entropy(COUNTS[:3], "bayes", prior=prior, states=4)[:2] == make_approx((bits, sd))


@pytest.mark.parametrize(
    ("q", "tsallis", "renyi"),
    [(0.5, 2.472047, 1.785553), (2, 0.920577, 1.466318), (-0.4, 8.650212, 2.308409), (0, 3 / math.log(2), 2)],
)
def test_bayes_tsallis_and_renyi_match_reference_values(q, tsallis, renyi):
    assert entropy(COUNTS, "bayes", family="tsallis", order=q).bits == make_approx(tsallis)
    assert entropy(COUNTS, "bayes", family="renyi", order=q).bits == make_approx(renyi)


def test_bayes_with_asymmetric_prior_matches_posterior_samples():
    prior = np.array([0.2, 3, 1, 0.5])
    draws = np.random.default_rng(0).dirichlet(COUNTS + prior, 200_000)
    for family, values in {
        "shannon": -special.x_log2_x(draws).sum(axis=1),
        "tsallis": (1 - (draws**2).sum(axis=1)) / math.log(2),
    }.items():
        estimate = entropy(COUNTS, "bayes", family=family, prior=prior)
        assert estimate[:2] == approx((values.mean(), values.std()), abs=0.002)


def test_indirect_renyi_is_not_the_posterior_mean():
    draws = np.random.default_rng(0).dirichlet(np.add(COUNTS, 1), 5000)
    assert np.mean([compute_exact_entropy(p, family="renyi") for p in draws]) == approx(1.487, abs=0.008)
    p, weights = np.polynomial.legendre.leggauss(40)
    p = (p + 1) / 2
    mean = (10 * weights * p**3 * (1 - p)) @ [compute_exact_entropy([x, 1 - x], family="renyi") for x in p]
    assert mean == make_approx(0.715390)
    assert entropy([3, 1], "bayes", family="renyi").bits < mean - 0.01


def test_both_grassberger_estimators_match_reference_values():
    assert entropy(COUNTS, "grassberger").bits == make_approx(1.788386)
    posterior_mean = np.add(COUNTS, 1) / (sum(COUNTS) + len(COUNTS))
    assert compute_exact_entropy(posterior_mean) == make_approx(1.788450)


@pytest.mark.parametrize(
    ("counts", "states", "bits", "sd"),
    [
        (COUNTS, 4, 1.636348, 0.231550),
        ([4, 2, 2, 1, 1, 1, 1], 64, 3.622131, 0.626320),
        ([1] * 10, 4096, 9.198563, 1.810599),
    ],
)
def test_nsb_matches_reference_values(counts, states, bits, sd):
    estimate = entropy(counts, "nsb", states=states)
    assert (estimate.bits, estimate.model_variance**0.5) == make_approx((bits, sd))


def test_nsb_error_bars_have_nominal_coverage_and_stay_narrow_on_dirichlet_counts():
    rng, results = np.random.default_rng(1), []
    for _ in range(400):
        probabilities = rng.dirichlet(np.full(1024, 10 ** rng.uniform(-2, 0.5)))
        estimate = entropy(rng.multinomial(200, probabilities), "nsb")
        error = abs(estimate.bits - compute_exact_entropy(probabilities))
        results.append((error, estimate.model_variance**0.5, estimate.sd))
    errors, posterior_sds, sds = np.array(results).T
    assert np.mean(errors < posterior_sds) == approx(0.68, abs=0.06)
    assert np.mean(errors < 2 * sds) == approx(0.95, abs=0.03)
    assert np.median(sds / posterior_sds) < 1.3
    assert np.mean(sds / posterior_sds) < 1.6


@pytest.mark.parametrize(
    ("head_count", "head_mass", "tail_count", "observation_count", "estimator"),
    [
        (150, 0.5, 5000, 600, "nsb"),  # The counts of the head are low too.
        (20, 0.9, 10_000, 400, "nsb"),
        (5, 0.1, 2000, 150_000, "nsb"),  # No count is low.
        (3, 0.99, 10_000, 600_000, "auto"),  # The mean count is high, and the counts of the tail are low.
    ],
)
def test_error_bars_cover_the_entropy_of_frequent_states_with_a_flat_tail(
    head_count, head_mass, tail_count, observation_count, estimator
):
    rng = np.random.default_rng(4)
    probabilities = np.repeat([head_mass / head_count, (1 - head_mass) / tail_count], [head_count, tail_count])
    estimates = [entropy(rng.multinomial(observation_count, probabilities), estimator) for _ in range(30)]
    errors = np.abs([estimate.bits - compute_exact_entropy(probabilities) for estimate in estimates])
    sds = np.array([estimate.sd for estimate in estimates])
    assert np.mean(errors < 2 * sds) >= 0.9
    assert sds.mean() < 2 * errors.mean()


@pytest.mark.parametrize("order", [0.5, 1, 2])
@pytest.mark.parametrize("exponent", [0.8, 1.2])
def test_nsb_error_bars_cover_the_entropy_of_zipf_distributions(exponent, order):
    rng, probabilities = np.random.default_rng(3), np.arange(1, 5001) ** -exponent
    probabilities /= probabilities.sum()
    expected = (
        compute_exact_entropy(probabilities) if order == 1 else np.log2(np.sum(probabilities**order)) / (1 - order)
    )
    estimates = [entropy(rng.multinomial(1500, probabilities), family="renyi", order=order) for _ in range(30)]
    errors, sds = np.array([(abs(estimate.bits - expected), estimate.sd) for estimate in estimates]).T
    assert np.mean(errors < 2 * sds) >= 0.9
    assert sds.mean() < 2 * errors.mean()
    assert np.mean([estimate.warning == PRIOR_MISFIT for estimate in estimates]) > 0.8


@pytest.mark.parametrize("states", [2, 3, 10**6, 10**18])
@pytest.mark.parametrize("counts", [[2, 1], [10**9, 1], [7, 7], [7], [9, 9]])
@pytest.mark.parametrize("order", [0.01, 1, 10])
def test_nsb_error_bar_is_finite_for_extreme_counts(counts, states, order):
    assert np.isfinite(entropy(counts, "nsb", family="renyi", order=order, states=states).prior_error)


@pytest.mark.parametrize(("state_count", "observation_count"), [(4, 100), (4, 10_000), (64, 1500), (64, 100_000)])
def test_uniform_counts_carry_no_heavy_tail_warning(state_count, observation_count):
    samples = np.random.default_rng(5).multinomial(observation_count, np.full(state_count, 1 / state_count), 50)
    assert not any(entropy(counts).warning for counts in samples)


def test_nsb_resolves_a_very_narrow_posterior():
    rng = np.random.default_rng(2)
    probabilities = rng.dirichlet(np.full(4**9, 0.5))
    estimate = entropy(rng.multinomial(10**6, probabilities), "nsb")
    assert abs(estimate.bits - compute_exact_entropy(probabilities)) < 3 * estimate.sd < 0.01


@pytest.mark.parametrize("family", ["renyi", "tsallis"])
@pytest.mark.parametrize("estimator", ["plug-in", "bayes", "nsb"])
def test_orders_near_one_converge_to_shannon(estimator, family):
    shannon = entropy(COUNTS, estimator).bits
    for order in (1, 1 + 1e-7, 1 - 1e-5):
        assert entropy(COUNTS, estimator, family=family, order=order).bits == approx(shannon, abs=1e-4)


def test_auto_estimator_depends_on_sample_size():
    assert entropy(COUNTS).estimator == "nsb"
    assert entropy(np.multiply(COUNTS, 100)).estimator == "corrected"


@pytest.mark.parametrize("estimator", ESTIMATOR.choices)
def test_empty_single_state_and_singleton_samples(estimator):
    assert math.isnan(entropy([0, 0], estimator).bits)
    assert entropy([7], estimator).bits == 0
    assert "twice" in entropy([1, 1, 0, 0], estimator).warning
    assert not entropy(COUNTS, estimator).warning


def test_kullback_divergence_matches_reference_values():
    assert kullback(np.array([9, 17, 18, 10]) / 54, [0.25] * 4) == make_approx(0.065374)
    assert kullback([0.5, 0.5], [1, 0]) == math.inf
    assert kullback([1, 0], [0.5, 0.5]) == 1


@pytest.mark.parametrize(
    ("counts", "options", "message"),
    [
        ([0.5, 0.5], {}, "non-negative integers"),
        ([3, -1], {}, "non-negative integers"),
        (COUNTS, {"states": 2}, "states"),
        (COUNTS, {"estimator": "best"}, "one of"),
        (COUNTS, {"estimator": "bayes", "prior": 0}, "prior"),
        (COUNTS, {"estimator": "bayes", "prior": [1, 1]}, "each state"),
        (COUNTS, {"estimator": "bayes", "family": "renyi", "order": -1}, "above -1"),
    ],
)
def test_invalid_arguments_raise(counts, options, message):
    with pytest.raises(InputError, match=message):
        entropy(counts, **options)

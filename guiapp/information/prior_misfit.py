"""Estimates the bias of an entropy estimate on heavy-tailed counts, and tests whether NSB's Dirichlet prior fits them.

A state's rate is its expected count. In each alternative to the prior, the states fall into four groups: unused, rare,
common and frequent. A component gives the rates of the rare states, and another those of the common ones. Frequent
states need no model, so only low counts are fitted.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from guiapp.information.count_histogram import CountHistogram
from guiapp.information.nsb import mix_moments
from guiapp.information.special import compute_falling_powers, digamma, log_rising
from guiapp.runtime.arrays import Floats, Ints

_CENSORED_COUNT = 8  # This count and all higher ones form one class.
_STEP = 0.25
_LOG_RATES = _STEP * np.arange(-170, 14)  # A state with a higher rate is always in the censored class.
_LOG_MEANS = _STEP * np.arange(-140, 9)  # Of the components' rates.
_COUNTS = np.arange(80.0)  # Covers the Poisson distribution of every rate.
_MIN_RELATIVE_MEAN = 0.1  # Of a component, to the mean of the uncensored counts. Rarer states count as unused.
_FREQUENT_PRIOR = 0.15  # The probability that there are more censored states than the components predict.
_MAX_EFFECTIVE_STATES = 1000  # No alternative is exact, so more observed states do not narrow the choice further.
# These four were chosen by simulation. The `inspector` benchmark tests them on other distributions and sizes.
_BIAS_MARGIN = 1.2  # An error bar that only equals the bias would end at the true value, and miss it half the time.
_SPREAD_MARGIN = 2.5  # The true tail is often more extreme than most of the alternatives that fit.
_MISFIT_LOG_ODDS, _MISFIT_SLOPE = -0.5, 3  # The midpoint and slope of the logistic function in `compute_misfit_weight`.
_MIN_LOG_MASS = -200  # Avoids slow subnormal numbers.
_TINY = 1e-300


class _Components(NamedTuple):
    """Distributions of the rate, one per row. Each is scaled so that its uncensored counts have probability 1."""

    masses: Floats  # At each of _LOG_RATES.
    probabilities: Floats  # Of each uncensored count from 1.
    censored_odds: Floats


class Alternatives(NamedTuple):
    """Mixtures of two components. The arrays `components` and `fractions` have shape (2, alternatives)."""

    log_likelihood: float  # Of their average.
    weights: Floats
    components: Ints
    fractions: Floats  # Of the uncensored states.

    def estimate_shannon(self, histogram: CountHistogram) -> Floats:
        """Return the entropy in nats under each alternative: Zhang's estimate (2012) minus its expected bias."""
        counts, total = histogram.counts, histogram.total
        estimate = digamma(total) - counts * digamma(counts) @ histogram.multiplicities / total
        terms = _COUNTS[1:] * digamma(_COUNTS[1:])
        return estimate + self._estimate_bias(histogram, terms, np.exp(_LOG_RATES) * _LOG_RATES) / total

    def estimate_partition_sum(self, histogram: CountHistogram, q: float) -> Floats:
        """Return sum(p**q) under each alternative, for q > 0: the sum of falling powers minus its expected bias."""
        estimate = compute_falling_powers(histogram.counts, q) @ histogram.multiplicities
        scale = compute_falling_powers(np.array(max(histogram.total, q)), q)
        if q >= 2:  # The bias is 0 at integer orders, and negligible between them.
            return np.full(len(self.weights), estimate / scale)
        bias = self._estimate_bias(histogram, compute_falling_powers(_COUNTS[1:], q), np.exp(q * _LOG_RATES))
        return (estimate - bias) / scale

    def estimate_error(self, differences: Floats) -> float:
        """Return the error of an estimate from which the estimate of each alternative has one of `differences`."""
        mean, variance = mix_moments(self.weights, np.nan_to_num(differences), np.zeros(1))
        return math.hypot(_BIAS_MARGIN * mean, _SPREAD_MARGIN * math.sqrt(variance))

    def compute_misfit_weight(self, histogram: CountHistogram, pseudocounts: Floats, weights: Floats) -> float:
        """Return a value from 0 to 1 that rises with the odds against the Dirichlet priors with these `weights`."""
        probabilities = _compute_dirichlet_probabilities(histogram, pseudocounts)
        log_likelihoods = _compute_log_likelihoods(probabilities, _count_classes(histogram))
        log_odds = self.log_likelihood - np.logaddexp.reduce(log_likelihoods + np.log(weights))
        return (1 + math.tanh(_MISFIT_SLOPE * (log_odds - _MISFIT_LOG_ODDS) / 2)) / 2

    def _estimate_bias(self, histogram: CountHistogram, terms: Floats, true_terms: Floats) -> Floats:
        """Return the bias of a sum over states of `terms` by count from 1, as an estimate of `true_terms` by rate."""
        table = _tabulate_components()
        biases = table.masses @ (_tabulate_poisson()[:, 1:] @ terms - true_terms)
        # Scaling by the observed singletons removes most of the error of a fit that is not exact.
        singleton_fractions = _mix_components(table.probabilities[:, 0], self.components, self.fractions)
        scale = (histogram.singleton_count + 1) / (singleton_fractions + 1 / histogram.state_count)
        return scale * _mix_components(biases, self.components, self.fractions)


def fit_alternatives(histogram: CountHistogram) -> Alternatives:
    observed = _count_classes(histogram)
    if not observed[1:-1].any():  # Every state is unused or frequent. That alternative fits exactly, and has no bias.
        return Alternatives(math.inf, np.ones(1), components=np.zeros((2, 1), np.int64), fractions=np.zeros((2, 1)))
    table, (components, fractions) = _tabulate_components(), _match_moments(observed[:-1] / observed[:-1].sum())
    log_likelihoods = _compute_log_likelihoods(
        _mix_components(table.probabilities.T, components, fractions).T, observed[:-1]
    )
    log_likelihoods += _compute_censored_log_likelihoods(
        _mix_components(table.censored_odds, components, fractions), observed
    )
    log_likelihood = np.logaddexp.reduce(log_likelihoods) - math.log(len(log_likelihoods))
    tempered = np.exp((log_likelihoods - log_likelihoods.max()) * min(1, _MAX_EFFECTIVE_STATES / histogram.occupied))
    return Alternatives(float(log_likelihood), tempered / tempered.sum(), components, fractions)


def _count_classes(histogram: CountHistogram) -> Floats:
    """Return the number of states with each count from 0 to _CENSORED_COUNT."""
    counts, multiplicities = histogram.include_unobserved()
    return np.bincount(np.minimum(counts, _CENSORED_COUNT).astype(np.int64), multiplicities, _CENSORED_COUNT + 1)


def _match_moments(frequencies: Floats) -> tuple[Ints, Floats]:
    """Return pairs of components, and the fractions that fit `frequencies`, which are of the uncensored counts.

    The fractions reproduce the mean count and the fraction of observed states. If that needs more states than there
    are, or a negative number, they sum to 1 and reproduce only the mean.
    """
    probabilities, counts = _tabulate_components().probabilities, _COUNTS[1:_CENSORED_COUNT]
    seen, means = probabilities.sum(axis=1), probabilities @ counts
    target_seen, target_mean = frequencies[1:].sum(), frequencies[1:] @ counts
    is_rare = (means * target_seen <= seen * target_mean) | (means < target_mean)
    is_rare[[means.argmin(), means.argmax()]] = True, False  # For a target outside the range of the components.
    is_relevant = means > _MIN_RELATIVE_MEAN * target_mean
    rare, common = pairs = np.reshape(np.meshgrid(*map(np.flatnonzero, (is_rare & is_relevant, ~is_rare))), (2, -1))
    with np.errstate(divide="ignore", invalid="ignore"):
        excess = target_seen * means - target_mean * seen
        fractions = [excess[common], -excess[rare]] / (seen[rare] * means[common] - seen[common] * means[rare])
        common_fractions = np.clip((target_mean - means[rare]) / (means[common] - means[rare]), 0, 1)
        is_feasible = (fractions > 0).all(axis=0) & (fractions.sum(axis=0) <= 1)
    return pairs, np.where(is_feasible, fractions, [1 - common_fractions, common_fractions])


def _mix_components(values: Floats, components: Ints, fractions: Floats) -> Floats:
    """Return the weighted sum of each alternative's `values`, whose last axis is indexed by component."""
    return (values[..., components] * fractions).sum(axis=-2)


def _compute_log_likelihoods(nonzero: Floats, observed: Floats) -> Floats:
    """`nonzero` has a row of probabilities for each model, for the classes from count 1. The rest is count 0."""
    log_zero = np.log1p(-np.minimum(nonzero.sum(axis=1), 1 - 1e-12))
    return observed[0] * log_zero + np.log(np.maximum(nonzero, _TINY)) @ observed[1:]


def _compute_censored_log_likelihoods(odds: Floats, observed: Floats) -> Floats:
    """Return the log likelihoods of the number of censored states. Frequent states can add to the predicted `odds`."""
    predicted, totals = (odds / (1 + odds))[:, None], np.array([observed[:-1].sum(), observed[-1]])
    with_frequent = _compute_log_likelihoods(np.maximum(predicted, totals[1] / totals.sum()), totals)
    without_frequent = _compute_log_likelihoods(predicted, totals)
    return np.logaddexp(with_frequent + math.log(_FREQUENT_PRIOR), without_frequent + math.log1p(-_FREQUENT_PRIOR))


def _compute_dirichlet_probabilities(histogram: CountHistogram, pseudocounts: Floats) -> Floats:
    """Return the beta-binomial probabilities of the classes from count 1, for each of `pseudocounts`."""
    b, total, n = pseudocounts[:, None], histogram.total, _COUNTS[: _CENSORED_COUNT - 1]
    others = (histogram.state_count - 1) * b
    log_zero = log_rising(others, b) - log_rising(others + total, b)
    ratios = np.maximum(total - n, 0) * (b + n) / ((n + 1) * (others + np.maximum(total - n - 1, 0)))
    exact = np.exp(log_zero) * np.cumprod(ratios, axis=1)
    return np.column_stack([exact, -np.expm1(log_zero[:, 0]) - exact.sum(axis=1)])


@cache
def _tabulate_poisson() -> Floats:
    """Return the probability of each of _COUNTS at each of _LOG_RATES."""
    log_rates = _LOG_RATES[:, None]
    return np.exp(np.maximum(_COUNTS * log_rates - np.exp(log_rates) - log_rising(1.0, _COUNTS), _MIN_LOG_MASS))


@cache
def _tabulate_components() -> _Components:
    """Return two components for each of _LOG_MEANS: one of equal rates, and one of exponentially distributed rates."""
    offsets = _LOG_RATES - _LOG_MEANS[:, None]
    exponential = _STEP * np.exp(np.maximum(offsets - np.exp(offsets), _MIN_LOG_MASS))
    masses = np.vstack([offsets == 0, exponential])
    mass_above_grid = np.append(np.zeros(len(offsets)), np.exp(-np.exp(offsets[:, -1] + _STEP / 2)))
    probabilities = masses @ _tabulate_poisson()
    censored = probabilities[:, _CENSORED_COUNT:].sum(axis=1) + mass_above_grid
    uncensored = 1 - censored[:, None]
    return _Components(masses / uncensored, probabilities[:, 1:_CENSORED_COUNT] / uncensored, censored / (1 - censored))

import numpy as np
import pytest
from pytest import approx

from guiapp.information.decision import build_minimax_rule, build_weighted_rule, compute_class_recall


def test_weighted_rule_matches_worked_example():
    likelihoods = np.array([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6], [0.3, 0.4, 0.3]])
    assert compute_class_recall(likelihoods, build_weighted_rule(likelihoods)) == approx([0.7, 0.6, 0.4])
    map_rule = build_weighted_rule(likelihoods, [0.9, 0.05, 0.05])
    assert compute_class_recall(likelihoods, map_rule) == approx([1, 0, 0])


def test_minimax_rule_matches_worked_example():
    likelihoods = np.array([[0.6, 0.3, 0.1], [0.1, 0.2, 0.7]])
    rule = build_minimax_rule(likelihoods)
    assert rule[0] == approx([1, 0.6, 0])
    assert compute_class_recall(likelihoods, rule) == approx([0.78, 0.78])


@pytest.mark.parametrize("seed", range(5))
def test_minimax_recall_equals_map_recall_under_least_favourable_prior(seed):
    likelihoods = np.random.default_rng(seed).dirichlet(np.ones(7), 2)
    likelihoods = np.column_stack([likelihoods, [0, 0]])
    priors = [np.array([p, 1 - p]) for p in np.linspace(0, 1, 2001)]
    expected = min(compute_class_recall(likelihoods, build_weighted_rule(likelihoods, p)) @ p for p in priors)
    actual = compute_class_recall(likelihoods, build_minimax_rule(likelihoods))
    assert actual == approx([expected, expected], abs=5e-4)

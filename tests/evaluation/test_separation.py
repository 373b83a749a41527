import math

import numpy as np
import pytest

from guiapp.evaluation.separation import RULES, Separation


def draw_normal_classes(coding, noncoding, count=200_000) -> Separation:
    rng = np.random.default_rng(0)
    return Separation.from_values(rng.normal(*coding, count), rng.normal(*noncoding, count))


def test_equal_accuracy_matches_worked_example():
    assert draw_normal_classes((-2.39, 0.70), (-3.36, 0.68)).equal_accuracy == pytest.approx(75.89, abs=0.2)


def test_auc_counts_ties_as_half_and_skips_nan():
    rng = np.random.default_rng(1)
    coding, noncoding = rng.integers(2, 9, 90).astype(float), rng.integers(0, 6, 70).astype(float)
    expected = np.mean(np.sign(coding[:, None] - noncoding) + 1) / 2
    assert Separation.from_values(np.append(coding, np.nan), noncoding).auc == pytest.approx(expected)


def test_rule_thresholds_match_analytic_values():
    classes = draw_normal_classes((1, 1), (-1, 1))
    assert classes.apply_rule("ml").level == pytest.approx(0, abs=0.1)
    assert classes.apply_rule("map", 0.9).level == pytest.approx(-math.log(9) / 2, abs=0.1)
    minimax = classes.apply_rule("minimax")
    assert [minimax.sensitivity, minimax.specificity, minimax.bound] == pytest.approx([84.1] * 3, abs=0.3)


@pytest.mark.parametrize("rule", RULES)
def test_bound_exceeds_best_threshold_if_only_variances_differ(rule):
    decision = draw_normal_classes((0, 5), (0, 1)).apply_rule(rule)
    assert decision.reached < 68 < 77 < decision.bound < 83


@pytest.mark.parametrize("rule", RULES)
def test_constant_measure_has_chance_accuracy(rule):
    classes = Separation.from_values(np.ones(5), np.ones(5))
    assert (classes.auc, classes.equal_accuracy, classes.apply_rule(rule).bound) == pytest.approx((0.5, 50, 50))

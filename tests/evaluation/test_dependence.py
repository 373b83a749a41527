import math

import numpy as np
import pytest

from guiapp.evaluation import dependence


def test_rank_correlation_and_uncertainty_match_worked_example():
    x, y = np.arange(1.0, 9), np.array([2.0, 1, 4, 3, 7, 5, 8, 6])
    assert dependence.compute_rank_correlation(x, y) == pytest.approx(0.833333)
    assert dependence.compute_uncertainty_coefficient(x, y) == pytest.approx(0.75)
    assert math.isnan(dependence.compute_rank_correlation(x, np.ones(8)))


def test_species_dependence_matches_worked_example():
    ac, bc, an, bn = np.array([[10, 30, 60], [20, 30, 50], [60, 30, 10], [50, 40, 10]])
    chi2 = dependence.compare_histograms
    ratio = dependence.compute_distance_ratio(chi2(ac, bc) + chi2(an, bn), chi2(ac, an) + chi2(bc, bn))
    assert ratio == pytest.approx(0.023806, abs=1e-6)


def test_samples_of_one_distribution_have_zero_mean_distance():
    pairs = np.random.default_rng(0).normal(size=(200, 2, 1024))
    assert np.mean([dependence.compare_samples(*pair) for pair in pairs]) == pytest.approx(0, abs=2.5)

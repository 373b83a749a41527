import numpy as np

from guiapp.genome.bases import decode_bases
from guiapp.information.correlation import PairStatistics
from guiapp.information.fits import average_log_bins, fit_helical_period, fit_power_law
from guiapp.information.sample import Sample


def test_power_law_exponent_is_recovered_despite_period_three():
    k, sd = np.arange(1, 1001), np.full(1000, 2e-4)
    values = 0.02 * k**-0.4 + 0.003 * np.cos(2 * np.pi * k / 3) + np.random.default_rng(0).normal(0, sd)
    fit = fit_power_law(average_log_bins(values, sd))
    assert abs(fit.exponent - 0.4) < 3 * fit.sd < 0.03


def test_helical_period_is_recovered_from_sequence():
    rng, positions = np.random.default_rng(0), np.arange(300_000)
    is_weak = rng.random(len(positions)) < 0.5 + 0.06 * np.cos(2 * np.pi * positions / 10.6)
    sample = Sample.from_fragments([decode_bases(np.where(is_weak, 0, 1).astype(np.uint8))])
    pairs = PairStatistics.from_sample(sample, 130)
    fit = fit_helical_period(pairs.correlation("W", "W"), pairs.compute_correlation_null("W", "W")[1])
    assert abs(fit.period - 10.6) < 3 * fit.sd < 0.3


def test_false_positive_rate_on_noise_is_low():
    noise, sd = np.random.default_rng(0).normal(size=(300, 1000)), np.ones(1000)
    assert not any(fit_power_law(average_log_bins(values, sd)) for values in noise)
    assert sum(fit_helical_period(values, sd) is not None for values in noise) <= 6

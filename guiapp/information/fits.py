"""Fits to a correlation function: its power-law decay and its helical period.

The inputs are `values` and their `sd` under independence, at distances 1, 2 and so on. A fit is None if the signal
is not significant.
"""

from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np

from guiapp.genome.columns import compute_offsets
from guiapp.runtime.arrays import Floats, Ints

_MIN_DECAY_DISTANCE = 10  # At shorter distances, adjacent codons and dinucleotides dominate.
_MIN_BIN_COUNT = 5
HELICAL_DISTANCES = range(30, 106)  # The signal from alpha helices in proteins is mostly below 30.
_PERIODS = np.linspace(9, 13, 201)
_MIN_DELTA_CHI_SQUARE = 14.0  # Independent bases reach this with a probability of about 0.01.


class BinnedSeries(NamedTuple):
    distances: Floats
    values: Floats
    sd: Floats


class PowerLaw(NamedTuple):
    """value = scale * k**-exponent, from distance `first` to `last`."""

    exponent: float
    sd: float
    scale: float
    first: float
    last: float

    def evaluate(self, distances: Floats) -> Floats:
        return self.scale * distances**-self.exponent


class PeriodFit(NamedTuple):
    period: float
    sd: float
    amplitude: float
    distances: Ints
    fitted: Floats  # The trend plus the sinusoid, without the period-3 component.


def average_log_bins(values: Floats, sd: Floats) -> BinnedSeries:
    """Average over log-spaced bins. Each spans whole codons and at least a helical turn, to cancel both periods."""
    edges = _MIN_DECAY_DISTANCE - 1 + compute_offsets(3 * np.round(4 * 1.3 ** np.arange(35)).astype(int))
    edges = edges[edges <= len(values)]
    bins = list(starmap(slice, pairwise(edges)))
    return BinnedSeries(
        distances=np.sqrt((edges[:-1] + 1.0) * edges[1:]),
        values=np.array([values[rows].mean() for rows in bins]),
        sd=np.array([np.linalg.norm(sd[rows]) for rows in bins]) / np.diff(edges),
    )


def fit_power_law(binned: BinnedSeries) -> PowerLaw | None:
    """Fit a line on log-log axes to the bins before the first one that is not 2 sd above zero."""
    is_significant = np.append((binned.values > 2 * binned.sd) & (binned.sd > 0), False)
    if (bin_count := int(is_significant.argmin())) < _MIN_BIN_COUNT:
        return None
    distances, values, sd = (column[:bin_count] for column in binned)
    x, y = np.log(distances), np.log(values)
    slope, intercept = np.polyfit(x, y, 1)
    residual_variance = np.sum((y - intercept - slope * x) ** 2) / (bin_count - 2)
    leverage = (x - x.mean()) / np.sum((x - x.mean()) ** 2)
    variance = leverage**2 @ np.maximum((sd / values) ** 2, residual_variance)
    return PowerLaw(-float(slope), float(np.sqrt(variance)), float(np.exp(intercept)), *distances[[0, -1]])


def fit_helical_period(values: Floats, sd: Floats) -> PeriodFit | None:
    """Fit a sinusoid of period 9 to 13 by least squares, together with a trend and a period-3 component."""
    k = np.array(HELICAL_DISTANCES)
    if len(values) < k[-1] or not np.all(sd[k - 1] > 0):
        return None
    y = values[k - 1]
    trend = np.vander((k - k.mean()) / len(k), 3)
    period_three = [function(2 * np.pi * k / 3)[:, None] * trend[:, 1:] for function in (np.cos, np.sin)]
    nuisance = np.hstack([trend, *period_three])
    angles = 2 * np.pi * k / _PERIODS[:, None]
    sinusoids = np.stack([np.cos(angles), np.sin(angles)], axis=2)
    residual_projector = np.eye(len(k)) - nuisance @ np.linalg.pinv(nuisance)
    regressors = residual_projector @ sinusoids
    products = y @ regressors
    weights = np.linalg.solve(regressors.mT @ regressors, products[..., None])[..., 0]
    explained = np.vecdot(weights, products)
    best = int(explained.argmax())
    residual_variance = (y @ residual_projector @ y - explained[best]) / (len(k) - nuisance.shape[1] - 3)
    delta_chi_square = explained / max(residual_variance, float(np.mean(sd[k - 1] ** 2)))
    if delta_chi_square[best] < _MIN_DELTA_CHI_SQUARE or best in (0, len(_PERIODS) - 1):
        return None
    interval = _PERIODS[delta_chi_square >= delta_chi_square[best] - 1]
    sinusoid, amplitude = sinusoids[best] @ weights[best], float(np.hypot(*weights[best]))
    baseline = trend @ np.linalg.lstsq(nuisance, y - sinusoid)[0][:3]
    period_sd = float(np.ptp(interval) + _PERIODS[1] - _PERIODS[0]) / 2
    return PeriodFit(float(_PERIODS[best]), period_sd, amplitude, distances=k, fitted=baseline + sinusoid)

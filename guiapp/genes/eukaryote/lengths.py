"""Length distributions of exons and of noncoding regions, which are introns and intergenic regions."""

import numpy as np

from guiapp.runtime.arrays import Floats, Ints

GRID = np.geomspace(1, 1e6, 461)  # A distribution is stored as the log probability of each of these lengths.
MIN_NONCODING_LENGTH = 20
# Each shorter noncoding length has its own probability. Longer ones follow a mixture of geometric tails.
HEAD_LENGTH = 200
FLANK_LENGTH = HEAD_LENGTH // 2  # Farther from its ends, an intron scores like any noncoding DNA.
TAIL_RATES = 1 / np.array([150.0, 700, 3500, 18_000, 90_000])

_LOG_GRID = np.log(GRID)
_STEP = _LOG_GRID[1]
_PRIOR_WEIGHT = 10  # In observations.


def fit_lengths(lengths: Ints, prior: tuple[float, float]) -> Floats:
    """Return log probabilities on `GRID`, by an adaptive kernel density estimate in log length.

    `prior` holds the median and the log standard deviation of a log-normal distribution.
    """
    prior_density = np.exp(-0.5 * ((_LOG_GRID - np.log(prior[0])) / prior[1]) ** 2)
    mass = _PRIOR_WEIGHT * prior_density / prior_density.sum() + 1e-7
    if len(lengths):
        bins = np.minimum(np.rint(np.log(np.maximum(lengths, 1)) / _STEP).astype(np.int64), len(GRID) - 1)
        centres, counts = np.unique(bins, return_counts=True)
        bins.sort()
        # The bandwidth at a length is the distance to its k-th nearest neighbours.
        k, rank = int(2 * len(bins) ** 0.55), np.cumsum(counts) - counts // 2
        span = bins[np.minimum(rank + k, len(bins) - 1)] - bins[np.maximum(rank - k, 0)]
        bandwidths = np.clip(span / 2, 1, 0.5 / _STEP)
        kernels = np.exp(-0.5 * ((np.arange(len(GRID)) - centres[:, None]) / bandwidths[:, None]) ** 2)
        mass = mass + (counts / kernels.sum(axis=1)) @ kernels
    return np.log(mass / mass.sum() / (GRID * _STEP))


def score_lengths(distribution: Floats, lengths: Ints | Floats) -> Floats:
    """Return the log probability of each length."""
    return np.interp(np.log(np.maximum(lengths, 1)), _LOG_GRID, distribution)


def fit_tail_weights(distribution: Floats) -> Floats:
    """Return, for each geometric tail, the probability that a length belongs to it. The method is EM."""
    is_long = GRID >= HEAD_LENGTH
    mass = (np.exp(distribution) * GRID * _STEP)[is_long]
    densities = TAIL_RATES * np.exp(-np.outer(GRID[is_long] - HEAD_LENGTH, TAIL_RATES))
    weights = np.ones(len(TAIL_RATES))
    for _ in range(60):
        weights = weights * ((mass / (densities @ weights)) @ densities)
    return weights + 1e-5

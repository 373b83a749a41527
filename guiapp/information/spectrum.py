"""The power spectrum of the four base indicators (Grosse 2000, section 17.2), normalised by its mean."""

from typing import NamedTuple

import numpy as np

from guiapp.genome.bases import AMBIGUOUS
from guiapp.information.sample import BLOCK_SIZE, Sample
from guiapp.information.special import compute_chi_square_band
from guiapp.runtime.arrays import Codes, Floats
from guiapp.runtime.jobs import parallel_map
from guiapp.runtime.reprs import format_repr

SEGMENT_LENGTH = 3 << 10  # Longer samples are averaged over segments of this length, to reduce the variance.


class Spectrum(NamedTuple):
    frequencies: Floats  # In cycles per base, in (0, 1/2]. One of them is exactly 1/3.
    power: Floats  # The mean is 1 for independent bases.
    null_band: tuple[float, float]  # The 95% interval of `power` for independent bases.
    segments: int

    def __repr__(self) -> str:
        return format_repr(self, frequencies=len(self.frequencies), period_three=self.period_three)

    @property
    def period_three(self) -> float:
        return float(self.power[np.abs(self.frequencies - 1 / 3).argmin()])


def compute_spectrum(sample: Sample) -> Spectrum | None:
    """Return the mean periodogram of `sample`, or None if it has fewer than two distinct bases."""
    p = sample.frame_table.sum(axis=1) / max(sample.known_bases, 1)
    if np.count_nonzero(p) < 2:
        return None
    size = min(SEGMENT_LENGTH, -(-int(sample.ends[-1]) // 3) * 3)
    # An ambiguous base gets the mean indicator, so that a gap adds no power.
    centred = np.hstack([np.eye(4) - p[:, None], np.zeros((4, 1))])

    def sum_power(block: Codes) -> tuple[Floats, Floats]:
        segments = np.pad(block, (0, -len(block) % size), constant_values=AMBIGUOUS).reshape(-1, size)
        transform = np.fft.rfft(centred.take(segments, axis=1))[..., 1:]
        known_counts = np.count_nonzero(segments < AMBIGUOUS, axis=1).astype(np.float64)
        return (transform.real**2 + transform.imag**2).sum(axis=(0, 1)), known_counts

    power, block_weights = np.zeros(size // 2), []
    for block_power, known_counts in parallel_map(sum_power, sample.iter_blocks(BLOCK_SIZE // 4)):
        power += block_power
        block_weights.append(known_counts[known_counts > 0])
    weights, covariance = np.concatenate(block_weights), np.diag(p) - np.outer(p, p)
    power *= (size - 1) / size / (weights.sum() * np.trace(covariance))
    # Satterthwaite's degrees of freedom: 6 per full segment at uniform composition.
    df = 2 * np.trace(covariance) ** 2 / np.sum(covariance**2) * weights.sum() ** 2 / (weights @ weights)
    low, high = (float(quantile / df) for quantile in compute_chi_square_band(df))
    return Spectrum(np.arange(1, size // 2 + 1) / size, power, null_band=(low, high), segments=len(weights))

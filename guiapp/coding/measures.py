"""Coding measures of Grosse (2000), chapters 16 and 17, as functions of (n, 4, 3) count tables.

No measure depends on frame or strand. f is the frequency of a base in one frame, and its mean is over the frames.
A table with an empty frame gives NaN. Kernels have no inner loops, so that LLVM vectorises over the windows `w`.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from guiapp.coding.counts import to_kernel_layout
from guiapp.runtime.arrays import Floats, Ints
from guiapp.runtime.kernel import inline, kernel
from guiapp.runtime.vector_math import exp2, log2

type Frequencies = tuple[float, float, float, float]  # Of one base: f in the three frames, then the mean.
type FrequencyTable = tuple[Frequencies, Frequencies, Frequencies, Frequencies]  # For A, C, G and T.
_MEAN = 3  # The index of the mean in `Frequencies`.
_EPSILON = 1e-14  # Smaller values are rounding error.
_POWER_TABLE_SIZE, _MAX_TABULATED_Q = 1 << 13, 20  # The cube of the largest power is still finite.


def compute_ami(counts: Ints) -> Floats:
    """Return the average mutual information (16.4), in bits, between two bases in different codons."""
    return _run_kernel(_fill_ami, counts)


def compute_position_information(counts: Ints, q: float) -> Floats:
    """Return I_q (17.10), in bits: the Renyi entropy of the mean composition minus the frames' mean entropy."""
    q = float(q)
    if abs(q - 1) < 1e-6:
        return _run_kernel(_fill_shannon_information, counts)
    if abs(q) > _MAX_TABULATED_Q:
        return _run_kernel(_fill_renyi_information, counts, q)
    values = _run_kernel(_fill_tabulated_information, counts, q, _build_power_table(q))
    if len(remaining := np.flatnonzero(np.isnan(values))):
        values[remaining] = _run_kernel(_fill_renyi_information, counts[remaining], q)
    return values


def compute_deviation(counts: Ints, p: float) -> Floats:
    """Return D_p (17.9), the sum of |f - mean| ** p."""
    return _run_kernel(_fill_deviation, counts, float(p))


def compute_fourier_power(counts: Ints) -> Floats:
    """Return the spectral power at period 3 (17.5), which equals D_2 / 6."""
    return _run_kernel(_fill_fourier, counts, False)


def compute_fourier_snr(counts: Ints) -> Floats:
    """Return the power at period 3 divided by the mean power (Tiwari et al. 1997); NaN for a homopolymer."""
    return _run_kernel(_fill_fourier, counts, True)


def compute_asymmetry(counts: Ints) -> Floats:
    """Return TestCode's position asymmetry A (17.2)."""
    values = (counts.max(axis=2) / (counts.min(axis=2) + 1)).sum(axis=1)
    return np.where(counts.max(axis=1).min(axis=1) > 0, values, np.nan)


@np.errstate(invalid="ignore", divide="ignore")
def compute_pearson_statistic(counts: Ints) -> Floats:
    """Return Pearson's X2 of base against frame: chi-square with 6 degrees of freedom for independent bases."""
    total = counts.sum(axis=(1, 2))
    expected = counts.sum(axis=2)[:, :, None] / total[:, None, None] * counts.sum(axis=1)[:, None, :]
    return np.where(total > 0, np.nansum((counts - expected) ** 2 / expected, axis=(1, 2)), np.nan)


def _run_kernel(fill_values: Callable[..., None], counts: Ints, *arguments: float | Floats) -> Floats:
    if counts.shape[1:] != (4, 3):
        raise ValueError(f"count tables must have shape (n, 4, 3), not {counts.shape}")
    values = np.empty(len(counts))
    fill_values(to_kernel_layout(counts), *arguments, values)
    return values


@lru_cache(16)
def _build_power_table(q: float) -> Floats:
    return np.append(0.0, np.arange(1.0, _POWER_TABLE_SIZE) ** q)


@inline
def _sum_frame(tables: Ints, frame: int, w: int) -> np.int32:
    return np.int32(tables[0, frame, w] + tables[1, frame, w] + tables[2, frame, w] + tables[3, frame, w])


@inline
def _normalize_base(tables: Ints, base: int, w: int) -> Frequencies:
    x = tables[base, 0, w] * (1 / _sum_frame(tables, 0, w))
    y = tables[base, 1, w] * (1 / _sum_frame(tables, 1, w))
    z = tables[base, 2, w] * (1 / _sum_frame(tables, 2, w))
    return x, y, z, (x + y + z) * (1 / 3)


@inline
def _normalize_table(tables: Ints, w: int) -> FrequencyTable:
    a, c = _normalize_base(tables, 0, w), _normalize_base(tables, 1, w)
    return a, c, _normalize_base(tables, 2, w), _normalize_base(tables, 3, w)


@inline
def _finalize_value(value: float, f: Frequencies, epsilon: float = _EPSILON) -> float:
    """Return NaN if a frame is empty, 0 if |value| is below `epsilon`, and otherwise `value`."""
    return np.nan if np.isnan(f[_MEAN]) else 0.0 if abs(value) < epsilon else value


@inline
def _compute_pair_bits(a: Frequencies, b: Frequencies, lag: int) -> float:
    """Return the mutual information term of bases `a` and `b` at a distance of `lag` (0 or 1) modulo 3."""
    joint = (a[0] * b[lag] + a[1] * b[lag + 1] + a[2] * b[(lag + 2) % 3]) * (1 / 3)
    return joint * log2(joint * (1 / (a[_MEAN] + 1e-100)) * (1 / (b[_MEAN] + 1e-100)))


@inline
def _sum_diagonal(a: Frequencies) -> float:
    return _compute_pair_bits(a, a, 0) + 2 * _compute_pair_bits(a, a, 1)


@inline
def _sum_off_diagonal(a: Frequencies, b: Frequencies) -> float:
    """Sum the terms of (a, b) and (b, a) over all lags. The table at lag 0 is symmetric, so one order suffices."""
    return 2 * (_compute_pair_bits(a, b, 0) + _compute_pair_bits(a, b, 1) + _compute_pair_bits(b, a, 1))


@kernel
def _fill_ami(tables: Ints, values: Floats) -> None:
    for w in range(len(values)):
        a, c, g, t = _normalize_table(tables, w)
        bits = _sum_diagonal(a) + _sum_diagonal(c) + _sum_diagonal(g) + _sum_diagonal(t)
        bits += _sum_off_diagonal(a, c) + _sum_off_diagonal(a, g) + _sum_off_diagonal(a, t)
        bits += _sum_off_diagonal(c, g) + _sum_off_diagonal(c, t) + _sum_off_diagonal(g, t)
        values[w] = _finalize_value(max(bits * (1 / 3), 0.0), a, _EPSILON / 10)


@inline
def _sum_shannon_terms(f: Frequencies) -> float:
    return (f[0] * log2(f[0]) + f[1] * log2(f[1]) + f[2] * log2(f[2])) * (1 / 3) - f[_MEAN] * log2(f[_MEAN])


@kernel
def _fill_shannon_information(tables: Ints, values: Floats) -> None:
    for w in range(len(values)):
        a, c, g, t = _normalize_table(tables, w)
        bits = _sum_shannon_terms(a) + _sum_shannon_terms(c) + _sum_shannon_terms(g) + _sum_shannon_terms(t)
        values[w] = _finalize_value(bits, a)


@inline
def _compute_log_power(frequency: float, q: float) -> float:
    return q * log2(frequency) if frequency > 0 else -np.inf


@inline
def _compute_log_z(f: FrequencyTable, frame: int, q: float) -> float:
    """Return log2 of the partition sum Z_q (5.2), the sum of f ** q over the bases."""
    a, c = _compute_log_power(f[0][frame], q), _compute_log_power(f[1][frame], q)
    g, t = _compute_log_power(f[2][frame], q), _compute_log_power(f[3][frame], q)
    peak = max(a, c, g, t)  # Dividing by the largest term keeps the sum finite for any q.
    return peak + log2(exp2(a - peak) + exp2(c - peak) + exp2(g - peak) + exp2(t - peak))


@kernel
def _fill_renyi_information(tables: Ints, q: float, values: Floats) -> None:
    for w in range(len(values)):
        f = _normalize_table(tables, w)
        frame_sum = _compute_log_z(f, 0, q) + _compute_log_z(f, 1, q) + _compute_log_z(f, 2, q)
        values[w] = _finalize_value((_compute_log_z(f, _MEAN, q) - frame_sum * (1 / 3)) / (1 - q), f[0])


@inline
def _sum_powers(powers: Floats, a: int, c: int, g: int, t: int) -> float:
    mask = np.uint32(_POWER_TABLE_SIZE - 1)  # Keeps every index in bounds.
    return powers[a & mask] + powers[c & mask] + powers[g & mask] + powers[t & mask]


@kernel
def _fill_tabulated_information(tables: Ints, q: float, powers: Floats, values: Floats) -> None:
    """Compute I_q four times faster by table lookup. Large tables and unequal frame totals give NaN."""
    a, c, g, t, scale = tables[0], tables[1], tables[2], tables[3], 27.0**-q
    for w in range(len(values)):
        pooled = _sum_powers(powers, _sum_base(a, w), _sum_base(c, w), _sum_base(g, w), _sum_base(t, w))
        z0 = _sum_powers(powers, a[0, w], c[0, w], g[0, w], t[0, w])
        z1 = _sum_powers(powers, a[1, w], c[1, w], g[1, w], t[1, w])
        z2 = _sum_powers(powers, a[2, w], c[2, w], g[2, w], t[2, w])
        values[w] = scale * pooled**3 / (z0 * z1 * z2)
    for w in range(len(values)):
        total, bits = _sum_frame(tables, 0, w), log2(values[w]) * (1 / (3 - 3 * q))
        is_balanced = (total == _sum_frame(tables, 1, w)) & (total == _sum_frame(tables, 2, w))
        is_tabulated = is_balanced & (total > 0) & (3 * total < _POWER_TABLE_SIZE)
        values[w] = np.nan if not is_tabulated else 0.0 if abs(bits) < _EPSILON else bits


@inline
def _sum_base(counts: Ints, w: int) -> int:
    return counts[0, w] + counts[1, w] + counts[2, w]


@inline
def _compute_distance(frequency: float, mean: float, p: float) -> float:
    """Return |frequency - mean| ** p. Rounding error counts as 0, because a small `p` would amplify it."""
    return exp2(p * log2(abs(frequency - mean))) if abs(frequency - mean) > _EPSILON else 0.0


@inline
def _sum_distances(f: Frequencies, p: float) -> float:
    x, y, z, mean = f
    return _compute_distance(x, mean, p) + _compute_distance(y, mean, p) + _compute_distance(z, mean, p)


@kernel
def _fill_deviation(tables: Ints, p: float, values: Floats) -> None:
    for w in range(len(values)):
        a, c, g, t = _normalize_table(tables, w)
        total = _sum_distances(a, p) + _sum_distances(c, p) + _sum_distances(g, p) + _sum_distances(t, p)
        values[w] = _finalize_value(total, a, 0.0)


@inline
def _compute_power(f: Frequencies) -> float:
    """Return one base's power at period 3. Differences between equal frames are exactly 0, unlike f - mean."""
    return ((f[0] - f[1]) ** 2 + (f[1] - f[2]) ** 2 + (f[2] - f[0]) ** 2) * (1 / 18)


@kernel
def _fill_fourier(tables: Ints, as_snr: bool, values: Floats) -> None:
    for w in range(len(values)):
        a, c, g, t = _normalize_table(tables, w)
        power = _compute_power(a) + _compute_power(c) + _compute_power(g) + _compute_power(t)
        base_count = _sum_frame(tables, 0, w) + _sum_frame(tables, 1, w) + _sum_frame(tables, 2, w)
        variance = 1 - a[_MEAN] ** 2 - c[_MEAN] ** 2 - g[_MEAN] ** 2 - t[_MEAN] ** 2
        snr = power * (base_count - 1) / variance if variance > _EPSILON else np.nan
        values[w] = snr if as_snr else power

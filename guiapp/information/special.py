"""Gamma-related functions of positive arguments, to about 1e-12. NumPy has none, and SciPy slows numba's start-up.

Each function increases its argument by a recurrence and then sums an asymptotic series. The `_asymptotic` forms are
the series alone, for arguments of 10 or more. They use only arithmetic, so kernels can compile them.
"""

import math
from typing import Any

import numpy as np

from guiapp.runtime.arrays import Floats

LN2 = float(np.log(2))
_SHIFT = 10


def digamma_asymptotic(x: Any) -> Any:
    r = 1 / (x * x)
    return np.log(x) - 0.5 / x - r * (1 / 12 - r * (1 / 120 - r * (1 / 252 - r * (1 / 240 - r / 132))))


def log_rising_asymptotic(x: Any, n: Any) -> Any:
    """Return the difference of two Stirling series, arranged to avoid cancellation when x >> n."""
    y = x + n
    r, s = 1 / (x * x), 1 / (y * y)
    tail_x = (1 / 12 - r * (1 / 360 - r * (1 / 1260 - r / 1680))) / x
    tail_y = (1 / 12 - s * (1 / 360 - s * (1 / 1260 - s / 1680))) / y
    return (x - 0.5) * np.log1p(n / x) + n * (np.log(y) - 1) + (tail_y - tail_x)


def digamma(x: Floats | float) -> Floats:
    return digamma_asymptotic(x + _SHIFT) - sum(1 / (x + step) for step in range(_SHIFT))


def trigamma(x: Floats | float) -> Floats:
    y = np.add(x, _SHIFT)
    r = 1 / (y * y)
    series = (1 + 0.5 / y + r * (1 / 6 - r * (1 / 30 - r * (1 / 42 - r * (1 / 30 - r * 5 / 66))))) / y
    return series + sum(1 / (x + step) ** 2 for step in range(_SHIFT))


def log_rising(x: Floats | float, n: Floats | float) -> Floats:
    """Return the log rising factorial, ln Gamma(x + n) - ln Gamma(x), for x + n > 0."""
    shift_factor = math.prod((x + n + step) / (x + step) for step in range(_SHIFT))
    return log_rising_asymptotic(x + _SHIFT, n) - np.log(shift_factor)


def compute_falling_powers(n: Floats, q: float) -> Floats:
    """Return Gamma(n + 1) / Gamma(n + 1 - q), or 0 where n + 1 <= q."""
    is_defined = n + 1 > q
    return np.where(is_defined, np.exp(-log_rising(np.where(is_defined, n, q) + 1, -q)), 0.0)


def x_log2_x(x: Floats) -> Floats:
    return x * np.log2(np.where(x > 0, x, 1))


def compute_chi_square_band(df: Floats | float) -> tuple[Floats, Floats]:
    """Return the 2.5% and 97.5% quantiles for `df` degrees of freedom, by the Wilson-Hilferty approximation."""
    variance = 2 / (9 * np.where(np.greater(df, 0), df, np.nan))
    low, high = (df * np.maximum(1 - variance + z * np.sqrt(variance), 0) ** 3 for z in (-1.96, 1.96))
    return low, high

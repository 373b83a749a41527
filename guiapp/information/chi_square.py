"""The upper tail of the chi-square distribution, for an integer number `df` of degrees of freedom."""

import math
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from guiapp.runtime.arrays import Floats
from guiapp.runtime.kernel import kernel


@kernel
def compute_p_value(x: float, df: int) -> float:
    half_x, parity = x / 2, df % 2
    total = math.erfc(math.sqrt(half_x)) if parity else 0.0
    term = math.exp(-half_x) * (2 * math.sqrt(half_x / math.pi) if parity else 1.0)
    for k in range(df // 2):
        total += term
        term *= half_x / (k + 1 + parity / 2)
    return 1.0 if total > 1.0 else total


@kernel
def _convert_to_p_values(x: Floats, df: int) -> None:
    for i in range(len(x)):
        x[i] = compute_p_value(x[i], df)


def compute_p_values(x: ArrayLike, df: int) -> Floats:
    """Return the survival function P(X > x)."""
    values = np.array(np.clip(x, 0, 1e9), np.float64, order="C")
    _convert_to_p_values(values.reshape(-1), df)
    return values


def compute_critical_values(p_values: ArrayLike, df: int) -> Floats:
    """Return the inverse survival function, accurate to six digits for `p_values` from 1e-200 to 0.999."""
    log_log_p, log_x = _build_inverse_table(df)
    return np.exp(np.interp(np.log(-np.log(np.clip(p_values, 1e-300, 1 - 1e-15))), log_log_p, log_x))


@cache
def _build_inverse_table(df: int) -> tuple[Floats, Floats]:
    x = np.geomspace(1e-7, 1300, 20_000)
    p_values = compute_p_values(x, df)
    is_resolved = p_values < 1 - 1e-10
    return np.log(-np.log(p_values[is_resolved])), np.log(x[is_resolved])

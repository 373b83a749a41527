"""Null distributions of the window measures on independent bases, so that a threshold can be a p-value."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Self

import numpy as np

from guiapp.information.chi_square import compute_critical_values, compute_p_values
from guiapp.runtime.arrays import Floats, Ints
from guiapp.runtime.lru_cache import LruCache

_DF = 6  # The degrees of freedom of a 4x3 table with fixed margins.
_COLUMN_COUNT = 8192
_COLUMN_SHIFTS = ((0, 1, 3), (0, 7, 18))
_SIMULATED_P_VALUES = np.concatenate([np.linspace(0.999, 0.1, 46), np.geomspace(0.08, 0.002, 18)])
_TAIL_ANCHOR_P_VALUE = 0.05
_TABLE_CACHE = LruCache(8_000_000)  # All tracks request the same tables concurrently.


@dataclass(frozen=True)
class AmiNull:
    """Grosse (2000), 16.9: 2 L sqrt(AMI ln 2) is chi-square with 6 degrees of freedom, at any composition."""

    window: int

    def level(self, p_value: float) -> float:
        return (_compute_critical_value(p_value) / (2 * self.window)) ** 2 / math.log(2)

    def p_values(self, values: Floats) -> Floats:
        return compute_p_values(2 * self.window * np.sqrt(math.log(2) * np.maximum(values, 0)), _DF)


@dataclass(frozen=True, eq=False)
class SimulatedNull:
    """A measure's quantiles on seeded random tables, against chi-square's. A power law extends p < 0.002."""

    chi_squares: Floats
    levels: Floats

    @classmethod
    def from_measure(cls, measure: Callable[[Ints], Floats], window: int, gc: float) -> Self:
        values = np.sort(measure(get_null_tables(window, gc)))
        values = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
        levels = values[((1 - _SIMULATED_P_VALUES) * (len(values) - 1)).astype(int)]
        x, tail_x = _compute_chi_squares()
        anchor = int(np.argmin(abs(_SIMULATED_P_VALUES - _TAIL_ANCHOR_P_VALUE)))
        exponent, shifted = 1.0, levels - min(levels[0], 0)  # The low quantiles of log odds are negative.
        if 0 < shifted[anchor] < shifted[-1]:
            exponent = math.log(shifted[-1] / shifted[anchor]) / math.log(x[-1] / x[anchor])
        tail_levels = levels[-1] + max(shifted[-1], 1e-12) * ((tail_x / x[-1]) ** exponent - 1)
        return cls(np.concatenate([x, tail_x]), np.concatenate([levels, tail_levels]))

    def level(self, p_value: float) -> float:
        return float(np.interp(_compute_critical_value(p_value), self.chi_squares, self.levels))

    def p_values(self, values: Floats) -> Floats:
        return compute_p_values(np.interp(values, self.levels, self.chi_squares), _DF)


def get_null_tables(window: int, gc: float) -> Ints:
    return _TABLE_CACHE.get((window, gc), lambda: _simulate_tables(window, gc))


def _simulate_tables(window: int, gc: float) -> Ints:
    """Draw count tables of independent bases. To keep sliders responsive, tables share columns and their summands."""
    base_count = window // 3
    draws = sum(_draw_columns(1 << bit, gc) for bit in range(base_count.bit_length()) if base_count >> bit & 1)
    tables = np.empty((4, 3, len(_COLUMN_SHIFTS), _COLUMN_COUNT), np.int32)
    repeated = np.tile(draws, 2)
    for (row, frame), shift in np.ndenumerate(_COLUMN_SHIFTS):
        tables[:, frame, row] = repeated[:, shift : shift + _COLUMN_COUNT]
    return tables.reshape(4, 3, -1).transpose(2, 0, 1)


@lru_cache(64)
def _draw_columns(base_count: int, gc: float) -> Ints:
    """Return counts of shape (4, n). Each `base_count` has its own seed, so that a sum of such is multinomial too."""
    probabilities = np.array([1 - gc, gc, gc, 1 - gc]) / 2
    draws = np.random.default_rng(base_count).multinomial(base_count, probabilities, _COLUMN_COUNT)
    return np.ascontiguousarray(draws.T, np.int32)


@lru_cache(64)
def _compute_critical_value(p_value: float) -> float:
    """Cached, because every curve needs the same few in every frame."""
    return float(compute_critical_values(p_value, _DF))


@cache
def _compute_chi_squares() -> tuple[Floats, Floats]:
    """Return the quantiles at the simulated p-values, and a grid over the tail beyond them."""
    x = compute_critical_values(_SIMULATED_P_VALUES, _DF)
    return x, np.geomspace(x[-1], 1300, 200)[1:]

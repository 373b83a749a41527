"""Change points by Jensen-Shannon divergence, and their significance (Grosse 2000, chapter 18).

A symbol is a base (`alphabet` = 4) or a base with its frame (12). The G statistic of a split of N symbols is 2 N
times the divergence in nats. `left` and `right` are the symbol counts on the two sides of the split.
"""

import math
from functools import cache

import numpy as np

from guiapp.information.chi_square import compute_p_value
from guiapp.runtime.arrays import Codes, Floats, Ints
from guiapp.runtime.kernel import inline, kernel

MIN_SPLIT_LENGTH = 60  # The significance formula is invalid for shorter segments.
TIE_TOLERANCE = 1e-7  # Values of G / 2 this close are tied, so that rounding error does not select the split.


def encode_symbols(codes: Codes, start: int = 0, alphabet: int = 12) -> Codes:
    """Return 3 * base + frame, where `codes[0]` has coordinate `start`. Ambiguous bases give 12 or more."""
    symbols = codes * np.uint8(3)
    if alphabet == 12:
        for frame in (1, 2):
            symbols[(frame - start) % 3 :: 3] += frame
    return symbols


@cache
def _build_entropy_tables(size: int) -> tuple[Floats, Floats]:
    n = np.arange(size + 1.0)
    terms = n * np.log(np.maximum(n, 1))
    return terms, np.diff(terms)


def get_entropy_tables(length: int) -> tuple[Floats, Floats]:
    """Return the terms n ln n and their forward differences (the gains), for n up to at least `length`."""
    return _build_entropy_tables(max(1 << 16, 1 << length.bit_length()))


def compute_g_profile(symbols: Codes) -> Floats:
    """Return G for a split after each of `symbols`, which must be unambiguous."""
    profile = np.zeros(len(symbols))
    right = np.bincount(symbols, minlength=12).astype(np.uint32)
    scan_change_point(symbols, np.zeros(12, np.uint32), right, get_entropy_tables(len(symbols))[1], profile)
    return profile


@inline
def advance_split(symbol: int, index: int, length: int, left: Ints, right: Ints, gains: Floats) -> float:
    """Move `symbol`, at `index` in a segment of `length`, from `right` to `left`. Return the change in G / 2."""
    step = np.uint32(1)
    before, after = left[symbol], np.uint32(right[symbol] - step)
    left[symbol], right[symbol] = before + step, after
    return (gains[before] - gains[after]) - (gains[np.uint64(index)] - gains[np.uint64(length - 1 - index)])


@kernel
def scan_change_point(symbols: Codes, left: Ints, right: Ints, gains: Floats, profile: Floats) -> tuple[int, float]:
    """Try every split. Return the first offset that maximises G, and G. Fill `profile` unless it is empty."""
    offset, best_half_g, half_g = 0, 0.0, 0.0
    for i in range(len(symbols) - 1):
        half_g += advance_split(symbols[i], i, len(symbols), left, right, gains)
        if len(profile):
            profile[i] = 2 * half_g
        if half_g > best_half_g:
            offset, best_half_g = i + 1, half_g + TIE_TOLERANCE
    return offset, 2 * best_half_g


@kernel
def compute_split_p_value(g: float, length: int, alphabet: int, search_count: float) -> float:
    """Return the probability that the maximum G in `search_count` random segments of `length` reaches `g`.

    This is equation 18.3 with constants refitted by simulation. The published ones give too many false splits.
    """
    if length < MIN_SPLIT_LENGTH:
        return 1.0
    slope, intercept, scale, df = (3.83, -5.36, 0.888, 9) if alphabet == 12 else (4.28, -8.14, 0.872, 3)
    test_count = search_count * (slope * math.log(length) + intercept)
    return -math.expm1(test_count * math.log1p(-compute_p_value(scale * g, df)))


def compute_g_statistic(left: Ints, right: Ints) -> Floats:
    """Return G for each pair of rows of `left` and `right`."""

    def sum_entropy(counts: Ints) -> Floats:
        total = counts.sum(axis=-1, keepdims=True)
        return -(np.log(np.maximum(counts, 1) / total) * counts).sum(axis=-1, dtype=np.float64)

    return np.maximum(2 * (sum_entropy(left + right) - sum_entropy(left) - sum_entropy(right)), 0)

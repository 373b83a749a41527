"""Scans bases for spaced seeds and microsatellites. Both are the same on either strand."""

import math
from typing import NamedTuple, Self

import numpy as np

from guiapp.genome.bases import AMBIGUOUS
from guiapp.runtime.arrays import Array, BoolArray, Codes
from guiapp.runtime.kernel import inline, kernel

SEED_SPAN = 27
MAX_MICROSATELLITE_PERIOD = 6
_MAX_PERIOD_MISMATCHES = 3  # In a window of SEED_SPAN bases that counts as a microsatellite.
_MIN_COMPLEX_MISMATCHES = 12  # At lags 1 and 3. Runs of one base or codon recur without common descent.
_IGNORED_OFFSETS = 5, 11, 8, 3, 6, 1  # From both ends of the window. A lighter seed ignores more of them.
_CHANCE_MATCH_RATE = 0.004  # The expected number of chance copies of an average seed.
_MAX_CHANCE_MATCH_RATE = 0.02  # A seed whose composition predicts more chance copies is skipped.
_MIN_THINNING = 2
_MAX_SEED_COUNT = 24_000_000  # Of 8 bytes each.
_WINDOW_MASK = (1 << 2 * SEED_SPAN) - 1
_LOW_BITS = _WINDOW_MASK // 3  # The low bit of each base.


class SeedDesign(NamedTuple):
    """The seed pattern and the sampling rate for one genome."""

    mask: int  # Selects the compared bases of a window. It is symmetric, so it suits both strands.
    thinning: int  # The hash selects one seed in this many.
    position_bits: int
    is_informative: BoolArray  # By the number of G and C among the compared bases.

    @classmethod
    def from_composition(cls, base_count: int, gc: float, axis_length: int) -> Self:
        """Choose the lightest seed that seldom recurs by chance in `base_count` bases of G+C fraction `gc`."""
        gc, target_count = min(max(gc, 0.1), 0.9), 2 * max(base_count, 1)
        match_probability = (gc**2 + (1 - gc) ** 2) / 2
        weight = math.ceil(math.log(_CHANCE_MATCH_RATE / target_count, match_probability))
        weight = min(max(weight, SEED_SPAN - 2 * len(_IGNORED_OFFSETS) - 1), SEED_SPAN)
        pair_count, ignores_centre = divmod(SEED_SPAN - weight, 2)
        ignored = {*_IGNORED_OFFSETS[:pair_count], *[SEED_SPAN // 2] * ignores_centre}
        mask = sum(3 << 2 * index for index in range(SEED_SPAN) if min(index, SEED_SPAN - 1 - index) not in ignored)
        gc_counts = np.arange(weight + 1)
        chance_rates = target_count * (gc / 2) ** gc_counts * ((1 - gc) / 2) ** (weight - gc_counts)
        thinning = max(_MIN_THINNING, math.ceil(base_count / _MAX_SEED_COUNT))
        return cls(mask, thinning, axis_length.bit_length(), chance_rates <= _MAX_CHANCE_MATCH_RATE)


@kernel
def scan_windows(codes: Codes, offset: int, design: SeedDesign) -> tuple[Array, Codes]:
    """Return the sampled seeds, and the microsatellite period (or 0) of the window that starts at each base.

    A seed holds its hash in the high bits and `offset` plus its start in the low `design.position_bits`.
    """
    seeds, periods = np.empty(len(codes), np.int64), np.zeros(len(codes), np.uint8)
    max_sampled_hash = (1 << 32) // design.thinning
    forward = reverse = known_count = seed_count = 0
    for index in range(len(codes)):
        code = int(np.int64(codes[index]))
        known_count = 0 if code == AMBIGUOUS else known_count + 1
        forward = (forward << 2 | code & 3) & _WINDOW_MASK
        reverse = reverse >> 2 | (3 - code & 3) << 2 * SEED_SPAN - 2
        if known_count < SEED_SPAN:
            continue
        start = index + 1 - SEED_SPAN
        if _is_periodic(forward, 4) | _is_periodic(forward, 5) | _is_periodic(forward, 6):  # Multiples of 1 to 3.
            period = 1
            while not _is_periodic(forward, period):
                period += 1
            periods[start] = period
            continue
        kmer = min(forward & design.mask, reverse & design.mask)
        hashed = _hash_kmer(kmer)
        seeds[seed_count] = hashed >> design.position_bits << design.position_bits | offset + start
        # Sampling has a hash of its own, so that it takes no entropy from the stored bits.
        is_sampled = _hash_kmer(hashed) >> 32 & 0xFFFFFFFF < max_sampled_hash
        is_complex = min(_count_mismatches(forward, 1), _count_mismatches(forward, 3)) >= _MIN_COMPLEX_MISMATCHES
        seed_count += is_sampled & is_complex & design.is_informative[_count_bases(kmer ^ kmer >> 1)]
    return seeds[:seed_count], periods


@inline
def _is_periodic(window: int, period: int) -> bool:
    return _count_mismatches(window, period) <= _MAX_PERIOD_MISMATCHES


@inline
def _count_mismatches(window: int, lag: int) -> int:
    """Count the bases of `window` that differ from the base `lag` positions earlier."""
    difference = (window ^ window >> 2 * lag) & _WINDOW_MASK >> 2 * lag
    return _count_bases(difference | difference >> 1)


@inline
def _count_bases(window: int) -> int:
    """Count the bases of `window` whose low bit is set."""
    bits = window & _LOW_BITS
    bits = (bits + (bits >> 2)) & 0x3333333333333333
    bits = (bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0F
    return _multiply_wrapping(bits, 0x0101010101010101) >> 56


@inline
def _hash_kmer(kmer: int) -> int:
    return _multiply_wrapping(kmer ^ kmer >> 29, 0x2545F4914F6CDD1D)


@inline
def _multiply_wrapping(first: int, second: int) -> int:
    """Multiply modulo 2**64. The compiler assumes that a signed product does not overflow."""
    return int(np.int64(np.uint64(first) * np.uint64(second)))

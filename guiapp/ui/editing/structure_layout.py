"""Lays out a secondary structure, with straight stems and circular loops."""

import cmath
import math
from collections.abc import Iterator, Mapping
from itertools import pairwise

from guiapp.analysis.feature_explanation import SecondaryStructure

PAIR_WIDTH = 1.6  # Consecutive bases are 1 apart.


def compute_layout(structure: SecondaryStructure) -> list[complex]:
    """Return each base's position x + yj. The exterior loop runs along y = 0, and its stems towards positive y."""
    pairs, points = structure.find_pairs(), [0j] * len(structure.bases)
    offsets = list(_iter_loop(pairs, 0, len(points)))
    for previous, offset in pairwise(offsets):
        points[offset] = points[previous] + (PAIR_WIDTH if pairs.get(previous) == offset else 1)
    for first, last in sorted(pairs.items()):  # Outer pairs come first, so both bases are already positioned.
        offsets = [first, *_iter_loop(pairs, first + 1, last), last]
        normal = (points[last] - points[first]) / PAIR_WIDTH * 1j
        if pairs.get(first + 1) == last - 1:
            points[first + 1], points[last - 1] = points[first] + normal, points[last] + normal
        elif len(offsets) > 2:
            chords = [PAIR_WIDTH if pairs.get(a) == b else 1 for a, b in pairwise(offsets)]
            radius = _solve_radius([*chords, PAIR_WIDTH])
            centre = (points[first] + points[last]) / 2 + normal * math.sqrt(radius**2 - PAIR_WIDTH**2 / 4)
            spoke = points[first] - centre
            for offset, chord in zip(offsets[1:-1], chords, strict=False):
                spoke *= cmath.rect(1, -2 * math.asin(chord / 2 / radius))
                points[offset] = centre + spoke
    return points


def _iter_loop(pairs: Mapping[int, int], start: int, end: int) -> Iterator[int]:
    """Yield the offsets from `start` to `end` that no pair in that range encloses."""
    while start < end:
        yield start
        if start in pairs:
            yield pairs[start]
        start = pairs.get(start, start) + 1


def _solve_radius(chords: list[float]) -> float:
    """Return the radius of the circle that circumscribes a polygon with the side lengths `chords`."""
    low, high = max(chords) / 2, sum(chords)
    while high - low > 1e-6:
        radius = (low + high) / 2
        is_too_small = sum(math.asin(chord / 2 / radius) for chord in chords) > math.pi
        low, high = (radius, high) if is_too_small else (low, radius)
    return high

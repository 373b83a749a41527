"""The frame and strand that the phase of a window's period-3 component indicates.

The component is one complex number for each base. A change of frame rotates all four by 120 degrees, and a change of
strand conjugates them and swaps complementary bases. Each frame's score is the projection of the component on that
of a typical gene in this frame, which equals a weighted sum of the counts.
"""

import numpy as np

from guiapp.coding.counts import to_kernel_layout
from guiapp.runtime.arrays import Floats, Ints
from guiapp.runtime.kernel import inline, kernel

# Log-odds for each base (rows A, C, G, T) at each codon position, at 50% G+C, and their change with the G+C fraction.
# `tests/benchmarks/phase.py --fit` fits them.
_WEIGHTS = np.array([[0.014, 0.074, -0.088], [-0.075, 0.008, 0.067], [0.153, -0.165, 0.011], [-0.092, 0.082, 0.01]])
_GC_SLOPES = np.array([[0.172, 0.143, -0.315], [0.056, -0.449, 0.393], [-0.4, -0.006, 0.406], [0.172, 0.312, -0.484]])
_MIN_SCORE, _FULL_SCORE = 2.0, 4.5  # The colour fades in between these scores of the best frame.
_FULL_MARGIN = 1.5  # The lead over the second frame from which the best frame is not faded.


def compute_frame_weights(counts: Ints) -> Floats:
    """Return shape (6, n), in the order of `FRAME_NAMES`: from 0 to 1 for the best frame, and 0 for the others."""
    weights = np.empty((6, len(counts)))
    _fill_weights(to_kernel_layout(counts), weights)
    return weights


@inline
def _score_base(tables: Ints, base: int, frame: int, gc_excess: float, w: int) -> float:
    """Return the terms of `base` on the coding strand. The reverse strand reads the three columns backwards."""
    row = base if frame < 3 else 3 - base
    first, second, third = tables[row, frame % 3, w], tables[row, (frame + 1) % 3, w], tables[row, (frame + 2) % 3, w]
    if frame >= 3:
        first, third = third, first
    # Differences from `third` make the sum independent of the base's mean count.
    score = (first - third) * (_WEIGHTS[base, 0] + gc_excess * _GC_SLOPES[base, 0])
    return score + (second - third) * (_WEIGHTS[base, 1] + gc_excess * _GC_SLOPES[base, 1])


@inline
def _score_frame(tables: Ints, frame: int, gc_excess: float, w: int) -> float:
    score = _score_base(tables, 0, frame, gc_excess, w) + _score_base(tables, 1, frame, gc_excess, w)
    return score + _score_base(tables, 2, frame, gc_excess, w) + _score_base(tables, 3, frame, gc_excess, w)


@kernel
def _fill_weights(tables: Ints, weights: Floats) -> None:
    for w in range(tables.shape[2]):
        gc_count = at_count = 0
        for column in range(3):
            gc_count += tables[1, column, w] + tables[2, column, w]
            at_count += tables[0, column, w] + tables[3, column, w]
        gc_excess = gc_count / max(gc_count + at_count, 1) - 0.5
        best_frame, best_score, second_score = 0, -np.inf, -np.inf
        for frame in range(6):
            score = _score_frame(tables, frame, gc_excess, w)
            best_frame = frame if score > best_score else best_frame
            best_score, second_score = max(best_score, score), max(second_score, min(best_score, score))
            weights[frame, w] = 0
        strength = min(max((best_score - _MIN_SCORE) / (_FULL_SCORE - _MIN_SCORE), 0), 1)
        weights[best_frame, w] = strength * min((best_score - second_score) / _FULL_MARGIN, 1)

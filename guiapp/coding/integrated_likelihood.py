"""The integrated-likelihood rule of Steel and Szekely (1999), theorem 4.1, as a coding score."""

import math

import numpy as np

from guiapp.coding.counts import to_kernel_layout
from guiapp.runtime.arrays import Floats, Ints
from guiapp.runtime.kernel import inline, kernel

_LOG_FACTORIALS = np.array([math.lgamma(count + 1) for count in range(2048)])
_LOG_6 = math.log(6)


def compute_log_odds(counts: Ints) -> Floats:
    """Return the log Bayes factor, in nats, of one composition per frame against a single one, with flat priors.

    Unlike a maximised likelihood ratio, integration penalises the six extra parameters, so 0 means even odds at
    any length. `counts` has shape (n, 4 bases, 3 frames). An empty table gives NaN.
    """
    values = np.empty(len(counts))
    _fill_log_odds(to_kernel_layout(counts), _LOG_FACTORIALS, values)
    return values


@inline
def _get_log_factorial(count: int, lookup: Floats) -> float:
    return lookup[count] if count < len(lookup) else math.lgamma(count + 1.0)


@kernel
def _fill_log_odds(tables: Ints, lookup: Floats, values: Floats) -> None:
    for w in range(len(values)):
        score, total = 2 * _LOG_6, 0
        for frame in range(3):
            frame_total = 0
            for base in range(4):
                frame_total += tables[base, frame, w]
                score += _get_log_factorial(tables[base, frame, w], lookup)
            score -= _get_log_factorial(frame_total + 3, lookup)
            total += frame_total
        for base in range(4):
            score -= _get_log_factorial(tables[base, 0, w] + tables[base, 1, w] + tables[base, 2, w], lookup)
        values[w] = score + _get_log_factorial(total + 3, lookup) if total else np.nan

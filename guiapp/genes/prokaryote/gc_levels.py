"""The GC fractions for which the generic model has a table."""

import numpy as np

from guiapp.runtime.arrays import Floats, Ints

GC_LEVELS = np.linspace(0.2, 0.8, 21)


def get_gc_level(gc: Floats) -> Ints:
    """Return the index of the nearest of GC_LEVELS."""
    step = GC_LEVELS[1] - GC_LEVELS[0]
    return np.clip(np.rint((gc - GC_LEVELS[0]) / step), 0, len(GC_LEVELS) - 1).astype(np.int64)

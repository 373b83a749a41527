"""Base composition of (n, 4, 3) count tables. A ratio with a zero denominator is NaN."""

import numpy as np

from guiapp.genome.genome import Genome
from guiapp.runtime.arrays import Floats, Ints

_SAMPLED_BLOCK_COUNT = 256
_BLOCK_SIZE = 4096


@np.errstate(invalid="ignore")
def compute_gc_content(counts: Ints) -> Floats:
    totals = counts.sum(axis=2, dtype=np.int32)
    return (totals[:, 1] + totals[:, 2]) / totals.sum(axis=1, dtype=np.int32)


@np.errstate(invalid="ignore")
def compute_gc_skew(counts: Ints) -> Floats:
    """Return (G - C) / (G + C)."""
    c, g = counts[:, 1:3].sum(axis=2, dtype=np.int32).T
    return (g - c) / (g + c)


@np.errstate(invalid="ignore")
def compute_gc_by_frame(counts: Ints) -> Floats:
    """Return the G+C fraction of each frame, with shape (3, n). The frame is the 0-based coordinate modulo 3."""
    return ((counts[:, 1] + counts[:, 2]) / counts.sum(axis=1, dtype=np.int32)).T


def estimate_genome_gc(genome: Genome) -> float:
    """Return the G+C fraction, rounded to 0.01, of evenly spaced blocks of `genome`."""

    def sample_gc() -> float:
        sequences = list(genome.sequences.values())
        ends = np.cumsum([sequence.length for sequence in sequences])
        stride = max(_BLOCK_SIZE, genome.length // _SAMPLED_BLOCK_COUNT)
        totals = np.ones(5)
        for position in range(0, genome.length, stride):
            index = int(np.searchsorted(ends, position, side="right"))
            sequence = sequences[index]
            start = position - int(ends[index]) + sequence.length
            block = sequence.get_encoded_bases(start, min(start + _BLOCK_SIZE, sequence.length))
            totals += np.bincount(block, minlength=5)
        return round(float(np.clip(totals[1:3].sum() / totals[:4].sum(), 0.02, 0.98)), 2)

    return genome.cache.get("gc", sample_gc)

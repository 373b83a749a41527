"""The posterior probability that a window codes in each of the six frames, for the six-frame track."""

import numpy as np

from guiapp.genes.common.markov import encode_kmers
from guiapp.genes.prokaryote.candidates import ORDER
from guiapp.genes.prokaryote.coding import score_windows
from guiapp.genes.prokaryote.gc_levels import get_gc_level
from guiapp.genome.bases import AMBIGUOUS, encode_bases, reverse_complement
from guiapp.genome.columns import compute_offsets
from guiapp.genome.locus import Locus
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Floats

_WINDOW_LENGTH = 120
_GC_RADIUS = 150  # Bases on each side of a window's centre that determine its GC level.
_SCORE_WEIGHT = 0.7  # Below 1, because codons are less independent than the model assumes.
_NONCODING_PRIOR = 2.0  # Log-odds against each frame.


def compute_window_posteriors(tables: Floats, sequence: Sequence, locus: Locus, bin_count: int) -> Floats:
    """Return shape (6, bin_count) from one window at the centre of each bin, so the cost depends only on bins."""
    centres = locus.start + (2 * np.arange(bin_count) + 1) * locus.length // (2 * max(bin_count, 1))
    if locus.length <= 2 * _GC_RADIUS * bin_count:
        text = sequence.get_bases(locus.start - _GC_RADIUS, locus.end + _GC_RADIUS)
        positions = centres - locus.start + _GC_RADIUS
    else:
        text = b"".join(sequence.get_bases(x - _GC_RADIUS, x + _GC_RADIUS) for x in centres.tolist())
        positions = (2 * np.arange(bin_count) + 1) * _GC_RADIUS
    codes = encode_bases(text + reverse_complement(text))
    kmers, forward = encode_kmers(codes, ORDER), codes[: len(text)]
    gc_counts, known_counts = (
        sums[positions + _GC_RADIUS] - sums[positions - _GC_RADIUS]
        for sums in (compute_offsets((forward == 1) | (forward == 2)), compute_offsets(forward != AMBIGUOUS))
    )
    forward_starts = positions - _WINDOW_LENGTH // 2 + (np.arange(3)[:, None] - centres) % 3
    starts = np.append(forward_starts, len(kmers) - forward_starts - _WINDOW_LENGTH)
    levels = np.tile(get_gc_level(gc_counts / np.maximum(known_counts, 1)), 6)
    scores = score_windows(kmers, tables, levels, starts, _WINDOW_LENGTH // 3 - 1).reshape(6, bin_count)
    odds = np.exp(np.clip(_SCORE_WEIGHT * scores - _NONCODING_PRIOR, -60, 60))
    return odds / (1 + odds.sum(axis=0)) * (forward[positions] != AMBIGUOUS)

"""The six frames. A codon whose lowest coordinate is x is in frame x % 3, plus 3 on the reverse strand."""

import numpy as np

from guiapp.genome.columns import compute_offsets
from guiapp.genome.features import Features
from guiapp.runtime.arrays import Ints

FRAME_NAMES = ("+1", "+2", "+3", "\u22121", "\u22122", "\u22123")


def compute_piece_frames(features: Features) -> Ints:
    """Return the frame of each piece, treating every feature as a CDS."""
    offsets = compute_offsets(features.piece_end - features.piece_start)
    first_codons = features.phase + offsets[features.piece_offsets[:-1]]
    phases = np.repeat(first_codons, features.piece_count) - offsets[:-1]
    forward, reverse = (features.piece_start + phases) % 3, 3 + (features.piece_end - phases) % 3
    return np.where(features.piece_strand < 0, reverse, forward)

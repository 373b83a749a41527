import numpy as np

from guiapp.coding.composition import compute_gc_by_frame
from guiapp.coding.counts import compute_count_tables
from guiapp.genome.bases import encode_bases


def test_gc_frames_are_relative_to_sequence_coordinates():
    counts = compute_count_tables(encode_bases(b"GAT" * 5), np.arange(10), 6)
    assert compute_gc_by_frame(counts).T.tolist() == [[1, 0, 0]] * 10

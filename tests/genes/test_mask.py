import numpy as np
import pytest

from guiapp.genes.common.contig_index import ContigIndex
from guiapp.genes.common.mask import Mask
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.features import Features

CONTIGS = ContigIndex(("a", "b"), lengths=np.array([30, 20]), starts=np.array([0, 60]))


@pytest.mark.parametrize("regions", [[], [("a", 25, 34)], [("b", 0, 2), ("b", 5, 15), ("b", 7, 9), ("unknown", 0, 30)]])
def test_overlaps_matches_naive_implementation(regions):
    features = Features.from_features(Feature(name, "region", (Piece(start, end, 1),)) for name, start, end in regions)
    mask = Mask.from_regions(features, CONTIGS)
    for name, length in zip(CONTIGS.names, CONTIGS.lengths, strict=True):
        masked = {x % length for seqid, start, end in regions if seqid == name for x in range(start, end)}
        starts = np.arange(length)
        expected = [any(x % length in masked for x in range(start, start + 4)) for start in starts]
        starts += CONTIGS.get_start(name)
        assert mask.overlaps(starts, starts + 4).tolist() == expected

"""The preview of a move, which is computed without the edit operation, agrees with that operation."""

import numpy as np
import pytest

from guiapp.editing.gene import Gene
from guiapp.editing.intervals import to_intervals, to_pieces
from guiapp.editing.structure import move_boundary
from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.genome.sequence import Sequence
from guiapp.project.boundaries import FeatureGeometry
from tests.dna import generate_dna

CODING = [(130, 150), (200, 250), (300, 320)]


@pytest.mark.parametrize("strand", [1, -1])
@pytest.mark.parametrize("exons", [CODING, [(20, 50), (100, 150), (200, 250), (300, 350), (400, 450)]])
def test_preview_and_frame_offset_match_move_boundary(strand, exons):
    mrna = Feature("chr", "mRNA", to_pieces(exons, strand), qualifiers=(("ID", "t"),))
    cds = Feature("chr", "CDS", to_pieces(CODING, strand), qualifiers=(("Parent", "t"),))
    gene = Gene.from_features(Features.from_features([mrna, cds]), cds, Sequence("chr", generate_dna(500)))
    geometry = FeatureGeometry.from_gene(gene)
    boundaries = geometry.list_boundaries()
    assert {boundary.position for boundary in boundaries} == {*np.ravel(exons), cds.start, cds.end}
    for boundary in boundaries:
        positions = np.arange(boundary.min_position + 5, boundary.max_position - 5, 7)
        offsets = geometry.compute_frame_offsets(boundary, positions)
        for index, position in enumerate(positions.tolist()):
            rows = {row.kind: row for row in (mrna, cds, *move_boundary(gene, boundary.position, position).added)}
            assert geometry.preview_move(boundary, position) == (to_intervals(rows["mRNA"]), to_intervals(rows["CDS"]))
            assert (0 if offsets is None else offsets[index]) == rows["CDS"].size % 3

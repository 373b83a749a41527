from dataclasses import replace

import numpy as np
import pytest

from guiapp.genes.common.finder import PredictionOptions


def test_called_genes_keep_their_confidence(spliced, finder):
    genes = list(finder.predict_all_genes(spliced[0], PredictionOptions()))
    scores = finder.score_genes(spliced[0], genes)
    assert [score.confidence for score in scores] == pytest.approx([gene.score for gene in genes], abs=0.01)
    assert np.median([score.site_probability for score in scores if score.site_probability is not None]) > 0.8


@pytest.mark.parametrize("strand", [1, -1])
def test_moved_boundaries_are_improbable(spliced, finder, strand):
    genes = [gene for gene in finder.predict_all_genes(spliced[0], PredictionOptions()) if gene.strand == strand]
    pairs = zip(genes, finder.score_genes(spliced[0], genes), strict=True)
    gene = next(g for g, s in pairs if min(s.start_probability or 0, s.site_probability or 0) > 0.8)
    first, *others = gene.pieces
    variants = (first._replace(start=first.start + 3), first._replace(end=first.end - 3))[::strand]
    moved_start, moved_donor = finder.score_genes(spliced[0], [replace(gene, pieces=(p, *others)) for p in variants])
    assert moved_start.start_probability < 0.2 and moved_start.best_start_gene == gene
    assert moved_donor.site_probability < 0.2 < moved_start.site_probability

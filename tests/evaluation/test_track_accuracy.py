import numpy as np
import pytest

from guiapp.evaluation.track_accuracy import AccuracyResult
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.features import Features
from guiapp.genome.interval_set import IntervalSet
from guiapp.genome.locus import Locus
from guiapp.plugins.registry import get_registry
from tests.dna import generate_dna, generate_gene, make_genome
from tests.evaluation.annotated import draw_sample, make_annotated_genome, with_features
from tests.evaluation.reference_accuracy import compute_base_accuracy, compute_boundary_accuracy

GENOME = make_annotated_genome()
GENES = GENOME.annotations[0].features
SETTINGS = {"measure": "ami", "window": 120, "step": 3, "threshold": 0.01, "min_length": 30, "merge_gap": 30}


def test_unsampled_sequence_matches_unweighted_formulas():
    length, regions = GENOME.first.length, get_registry()["regions"]
    predicted = regions.compute_features(GENOME, None, regions.resolve_settings(SETTINGS))
    result = AccuracyResult.compute(draw_sample(GENOME), regions, SETTINGS)
    assert result.bases == compute_base_accuracy(
        IntervalSet.from_ranges(GENES.start, GENES.end), IntervalSet.from_ranges(predicted.start, predicted.end), length
    )
    assert (result.false_negatives.size, result.false_positives.size) == (result.bases.fn, result.bases.fp)
    edges = (np.append(features.start, features.end) for features in (GENES, predicted))
    assert result.boundary_accuracy == pytest.approx(compute_boundary_accuracy(*edges, length), abs=0.3)
    assert "stop_f1" not in result.compute_scores()


def test_scope_limits_counted_bases_and_genes():
    scope = Locus("chr1", int(GENES.start[3]) + 10, int(GENES.end[8]) + 10)
    result = AccuracyResult.compute(draw_sample(GENOME, scope), GENES.take(np.arange(6)), {})
    assert sum(result.bases) == scope.length
    assert result.stops_by_block.sum(axis=0).tolist() == [2, 3, 0, 0]
    assert result.compute_scores()["stop_recall"] == 40


def test_pseudogenes_and_gaps_are_not_scored():
    genome = make_genome(generate_gene(100) + b"N" * 50 + generate_dna(650))
    features = [
        Feature("chr", "CDS", (Piece(0, 300, 1),)),
        Feature("chr", "CDS", (Piece(400, 700, 1),), qualifiers=(("pseudo", "true"),)),
    ]
    predicted = Features.from_arrays("chr", "region", np.array([0]), np.array([1000]))
    assert AccuracyResult.compute(draw_sample(with_features(genome, features)), predicted, {}).bases == (300, 0, 350, 0)


def test_origin_spanning_gene_is_coding_on_both_sides():
    gene = generate_gene(100)
    genome = make_genome(gene[200:] + generate_dna(700) + gene[:200], circular=True)
    genome = with_features(genome, [Feature("chr", "CDS", (Piece(800, 1100, 1),))])
    features = genome.annotations[0].features
    for scope, true_negatives in ((None, 700), (Locus("chr", 0, 1000), 700), (Locus("chr", 750, 1150), 100)):
        result = AccuracyResult.compute(draw_sample(genome, scope), features, {})
        assert result.bases == (300, 0, 0, true_negatives)
        assert result.compute_scores()["exact_f1"] == 100

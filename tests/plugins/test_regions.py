import numpy as np
import pytest

import guiapp
from guiapp.genome.locus import Locus
from tests.dna import generate_dna, generate_gene, make_genome

STRICT_SETTINGS = {
    "snap": "none",
    "measure": "ami",
    "window": 210,
    "step": 6,
    "threshold": 1e-5,
    "min_length": 60,
    "merge_gap": 60,
}


def predict_intervals(genome, locus=None, **parameters):
    return [(feature.start, feature.end) for feature in guiapp.regions(genome, locus, **STRICT_SETTINGS | parameters)]


@pytest.mark.parametrize("method", ["windows", "segments"])
def test_simulated_genes_are_detected(method):
    bases = (
        generate_dna(3000, 1)
        + generate_gene(500)
        + generate_dna(3000, 2)
        + generate_gene(400, 1, -1)
        + generate_dna(900, 3)
    )
    np.testing.assert_allclose(
        predict_intervals(make_genome(bases), method=method), [(3000, 4500), (7500, 8700)], atol=70
    )


def test_regions_match_naive_thresholding():
    genome = make_genome(generate_dna(150_000, 5))
    curve, level = guiapp.track(genome, window=60, step=2), guiapp.null_level(genome, "ami", 0.05, window=60)
    expected = []
    for start in (curve.starts[curve.values > level] + 29).tolist():
        if expected and start - expected[-1][1] <= 20:
            expected[-1][1] = start + 2
        else:
            expected.append([start, start + 2])
    actual = predict_intervals(genome, window=60, step=2, threshold=0.05, merge_gap=20, min_length=30)
    assert actual == [(start, end) for start, end in expected if end - start >= 30] != []


def test_locus_returns_untruncated_regions():
    genome = make_genome(generate_dna(2000) + generate_gene(40_000) + generate_dna(2000, 1))
    intervals = predict_intervals(genome, Locus("chr", 60_000, 60_100), threshold=0.001)
    assert intervals == predict_intervals(genome, "50001-70000", threshold=0.001)
    assert np.ptp(intervals) > 119_000


def test_region_across_origin_is_merged():
    gene = generate_gene(400)
    bases = gene[600:] + generate_dna(3000) + gene[:600]
    np.testing.assert_allclose(predict_intervals(make_genome(bases, circular=True)), [(3600, 4800)], atol=70)
    assert predict_intervals(make_genome(bases))[0][0] == 0
    assert predict_intervals(make_genome(bases))[-1][1] == len(bases)
    assert predict_intervals(make_genome(gene, circular=True)) == [(0, 1200)]


@pytest.mark.parametrize("method", ["windows", "segments"])
def test_regions_do_not_merge_across_gap(method):
    genome = make_genome(generate_gene(300) + b"N" * 20 + generate_gene(300, 1))
    assert len(predict_intervals(genome, method=method, merge_gap=1000)) == 2


@pytest.mark.parametrize("bases", [b"ACGT", b"N" * 1000])
def test_short_or_ambiguous_sequence_has_no_regions(bases):
    assert predict_intervals(make_genome(bases)) == predict_intervals(make_genome(bases), method="segments") == []

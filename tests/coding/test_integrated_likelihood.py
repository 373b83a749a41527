import math

import numpy as np
import pytest

from guiapp.coding.counts import compute_count_tables
from guiapp.coding.integrated_likelihood import compute_log_odds
from guiapp.genome.bases import encode_bases
from guiapp.genome.locus import Locus
from guiapp.plugins.registry import get_registry
from tests.dna import WORKED_EXAMPLE, generate_dna, generate_gene, make_genome


def compute_naive_log_odds(table):
    def compute_log_marginal(counts):
        return math.lgamma(4) - math.lgamma(sum(counts) + 4) + sum(math.lgamma(n + 1) for n in counts)

    return sum(map(compute_log_marginal, table.T)) - compute_log_marginal(table.sum(axis=1))


def test_log_odds_match_worked_example():
    counts = compute_count_tables(encode_bases(WORKED_EXAMPLE), np.array([0]), 54)
    assert compute_log_odds(counts) == pytest.approx([-1.240672])


@pytest.mark.parametrize("max_count", [3, 100, 5000, 10**7])
def test_log_odds_match_naive_implementation(max_count):
    tables = np.random.default_rng(max_count).integers(0, max_count, (50, 4, 3))
    expected = [compute_naive_log_odds(table) for table in tables]
    assert compute_log_odds(tables) == pytest.approx(expected, abs=1e-4)


def test_empty_input_gives_no_value():
    assert compute_log_odds(np.zeros((0, 4, 3), int)).shape == (0,)
    assert np.isnan(compute_log_odds(compute_count_tables(encode_bases(b"N" * 54), np.array([0]), 54))).all()


@pytest.mark.parametrize("window", [162, 600])
def test_null_distribution_is_calibrated_in_extrapolated_tail(window):
    measure, settings = get_registry()["integrated"], {"window": window, "step": window}
    null = measure.null(make_genome(generate_dna(10_000)), settings)
    tables = np.random.default_rng(1).multinomial(window // 3, [0.25] * 4, (400_000, 3)).transpose(0, 2, 1)
    values = compute_log_odds(tables)
    assert np.mean(values > null.level(0.05)) == pytest.approx(0.05, rel=0.15)
    assert 1e-4 < np.mean(values > null.level(2e-4)) < 4e-4  # Extrapolated, so allow a factor of 2.


@pytest.mark.parametrize("rule", ["integrated", "threshold"])
def test_segment_rule_classifies_gene_as_coding_and_flanks_as_noncoding(rule):
    genome = make_genome(generate_dna(3000) + generate_gene(600) + generate_dna(3000, 1))
    analysis = get_registry()["segments"]
    settings = analysis.resolve_settings({"segment_rule": rule, "significance": 0.999, "threshold": 1e-3})
    segments = analysis.compute(genome, Locus.from_sequence(genome.first), settings)
    assert segments.coding.tolist() == [False, True, False]

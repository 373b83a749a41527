from itertools import product

import numpy as np
import pytest

from guiapp.genes.common.context_trees import compute_log_regret, find_best_tree, fit_trees, score_bdeu, score_fnml
from tests.genes.site_likelihoods import compute_log_likelihoods

COUNTS = np.array([5, 3, 2, 0])
AFTER_EACH_BASE = np.array([[8, 1, 1, 0], [1, 1, 4, 4], [7, 2, 0, 1], [0, 2, 5, 3]])


def iter_partitions(items):
    if not items:
        yield []
        return
    for rest in iter_partitions(items[1:]):
        yield [[items[0]], *rest]
        for index in range(len(rest)):
            yield [*rest[:index], [items[0], *rest[index]], *rest[index + 1 :]]


def test_scores_and_estimates_match_worked_example():
    assert score_fnml(COUNTS) == pytest.approx(-13.933097)
    assert score_bdeu(COUNTS, np.array(0.25)) == pytest.approx(-14.346431)
    sites = np.repeat(np.arange(4, dtype=np.uint8), COUNTS)[:, None]
    assert fit_trees(sites).probabilities[0, 0] == pytest.approx([0.464219, 0.294809, 0.209879, 0.031093], abs=1e-6)
    assert fit_trees(sites, estimate="mp").probabilities[0, 0] == pytest.approx((COUNTS + 0.25) / 11)


def test_exact_regret_agrees_with_approximation():
    assert np.exp(compute_log_regret(np.array([0, 1, 10]))) == pytest.approx([1, 4, 37.961294])
    exact, approximate = compute_log_regret(np.array([999, 1000]))
    assert approximate == pytest.approx(9.961375, abs=1e-5)
    assert approximate - exact == pytest.approx(1.5 / 1000, abs=1e-4)


@pytest.mark.parametrize(("score", "expected"), [("fnml", -48.202894), ("bdeu", -52.016936)])
def test_purines_and_pyrimidines_are_pooled(score, expected):
    leaves, value = find_best_tree(AFTER_EACH_BASE, score)
    assert leaves.tolist() == [0, 1, 0, 1]
    assert value == pytest.approx(expected)


@pytest.mark.parametrize("score", ["fnml", "bdeu"])
@pytest.mark.parametrize("seed", range(3))
def test_best_tree_matches_exhaustive_search(score, seed):
    random = np.random.default_rng(seed)
    counts = random.multinomial(25, random.dirichlet([0.7] * 4, 3)[random.integers(3, size=16)])
    cube = counts.reshape(4, 4, 4)  # Farther base, nearer base, next base.

    def score_leaf(near, far):
        pooled = cube[np.ix_(far, near)].sum(axis=(0, 1))
        return float(score_fnml(pooled) if score == "fnml" else score_bdeu(pooled, np.array(len(near) * len(far) / 64)))

    splits = list(iter_partitions([0, 1, 2, 3]))
    best = max(
        sum(subtree_scores)
        for top in splits
        for subtree_scores in product(
            *([sum(score_leaf(near, far) for far in split) for split in splits] for near in top)
        )
    )
    assert find_best_tree(counts, score)[1] == pytest.approx(best)


def test_fit_finds_only_simulated_dependence():
    sites = np.random.default_rng(0).integers(4, size=(3000, 5)).astype(np.uint8)
    sites[sites[:, 1] == 2, 3] = 0
    trees = fit_trees(sites)
    assert [len(trees.list_leaves(position)) for position in range(3)] == [1, 1, 1]
    assert {leaf.context for leaf in trees.list_leaves(3)} == {("ACGT", "ACT"), ("ACGT", "G")}
    consistent, inconsistent = compute_log_likelihoods(trees, np.array([[0, 2, 0, 0, 0], [0, 2, 0, 1, 0]], np.uint8))
    assert consistent > inconsistent + 5


@pytest.mark.parametrize("sites", [np.empty((0, 3), np.uint8), np.full((9, 3), 4, np.uint8)])
def test_empty_input_gives_single_uniform_leaf(sites):
    trees = fit_trees(sites)
    assert np.all(trees.probabilities == 0.25)
    assert not trees.leaf_indices.any()

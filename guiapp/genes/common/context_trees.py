"""Parsimonious context trees for aligned sites (Eggeling, Roos, Myllymäki and Grosse). Scores are in nats.

Each position has a separate tree. Level j partitions the values of the j-th previous base, so a leaf pools contexts
with similar distributions. A context is a number in base 4 whose last digit is the nearest base.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Literal

import numpy as np

from guiapp.analysis.gene_analysis import ContextLeaf
from guiapp.genes.common.model_arrays import ArrayRecord, Dimension, Stored
from guiapp.genome.bases import AMBIGUOUS, BASES
from guiapp.runtime.arrays import Array, Codes, Floats, Ints

type TreeScore = Literal["fnml", "bdeu"]
type Estimator = Literal["fsnml", "mp"]

POSITIONS, CONTEXTS = Dimension("positions"), Dimension("contexts")
_EXACT_REGRET_LIMIT = 1000
_LEAF_PENALTY = 1e-9  # Breaks ties in favour of the smaller tree.
_SUBSETS = (np.arange(1, 16)[:, None] >> np.arange(4) & 1).astype(np.float64)  # Shape (subset, base).
_log_gamma = np.vectorize(math.lgamma, otypes=[float])


def _iter_partitions(bases: int) -> Iterator[tuple[int, ...]]:
    """Yield every partition of the bit set `bases`, as row indices of `_SUBSETS`."""
    if not bases:
        yield ()
    for subset in range(1, 16):
        if subset & bases == subset and subset & bases & -bases:
            yield from ((subset - 1, *rest) for rest in _iter_partitions(bases ^ subset))


_PARTITIONS = tuple(_iter_partitions(15))
_IN_PARTITION = np.array([[subset in parts for parts in _PARTITIONS] for subset in range(15)], np.float64)


@dataclass(frozen=True, eq=False)
class ContextTrees(ArrayRecord):
    probabilities: Annotated[Floats, Stored("probabilities", (POSITIONS, CONTEXTS, 4))]
    leaf_indices: Annotated[Ints, Stored("leaf", (POSITIONS, CONTEXTS), np.int64)]
    counts: Annotated[Ints, Stored("counts", (POSITIONS, CONTEXTS, 4), np.int64)]  # In the training sites.

    @property
    def order(self) -> int:
        return (self.leaf_indices.shape[1].bit_length() - 1) // 2

    @property
    def frequencies(self) -> Floats:
        """Shape (position, base), for a sequence logo."""
        counts = self.counts.sum(axis=1)
        return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    def list_leaves(self, position: int) -> list[ContextLeaf]:
        leaves, totals = [], self.counts[position].sum(axis=1)
        for leaf_index in np.unique(self.leaf_indices[position]):
            contexts = np.flatnonzero(self.leaf_indices[position] == leaf_index)
            levels = (np.unique(contexts >> 2 * level & 3) for level in range(min(self.order, position)))
            path = tuple("".join(BASES[base] for base in bases) for bases in levels)
            site_fraction = float(totals[contexts].sum() / max(totals.sum(), 1))
            leaves.append(ContextLeaf(path, self.probabilities[position, contexts[0]], site_fraction))
        return leaves


def fit_trees(
    sites: Codes, order: int = 2, score: TreeScore = "fnml", estimate: Estimator = "fsnml", ess: float = 1.0
) -> ContextTrees:
    """Fit the best tree for each column of `sites`. Only BDeu and MP use the equivalent sample size `ess`."""
    kmers, is_known = _encode_site_kmers(sites, order)
    width, kmer_count = sites.shape[1], 4 ** (order + 1)
    cells = (kmers + kmer_count * np.arange(width))[is_known]
    counts = np.bincount(cells, minlength=width * kmer_count).reshape(width, -1, 4)
    leaf_indices, probabilities = np.empty((width, 4**order), np.int64), np.empty(counts.shape)
    for position in range(width):
        context_counts = counts[position, : 4 ** min(order, position)]
        leaves = find_best_tree(context_counts, score, ess)[0]
        same_leaf = (leaves[:, None] == leaves).astype(np.float64)
        pooled, pseudocounts = same_leaf @ context_counts, ess * same_leaf.mean(axis=1)[:, None] / 4
        weights = _estimate_fsnml(pooled) if estimate == "fsnml" else pooled + pseudocounts
        leaf_indices[position] = np.resize(leaves, 4**order)
        probabilities[position] = np.resize(weights / weights.sum(axis=1, keepdims=True), (4**order, 4))
    return ContextTrees(probabilities, leaf_indices, counts)


def find_best_tree(counts: Ints, score: TreeScore = "fnml", ess: float = 1.0) -> tuple[Ints, float]:
    """Return each context's leaf and the tree's score, by dynamic programming over `counts` (context, base)."""
    depth = (len(counts).bit_length() - 1) // 2
    pooled: Array = counts.reshape((4,) * (depth + 1)).transpose(*range(depth)[::-1], depth)
    context_fraction: Array = np.ones(())
    for level in range(depth):
        pooled = np.moveaxis(np.tensordot(_SUBSETS, pooled, (1, level)), 0, level)
        context_fraction = np.multiply.outer(context_fraction, _SUBSETS.mean(axis=1))
    leaf_scores = score_fnml(pooled) if score == "fnml" else score_bdeu(pooled, ess * context_fraction / 4)
    scores = leaf_scores - _LEAF_PENALTY
    best_partitions: list[Array] = []
    for _ in range(depth):
        partition_scores = scores @ _IN_PARTITION
        best_partitions.insert(0, partition_scores.argmax(axis=-1))
        scores = partition_scores.max(axis=-1)
    paths: list[tuple[int, ...]] = [()]
    for partitions in best_partitions:
        paths = [(*path, subset) for path in paths for subset in _PARTITIONS[partitions[path]]]
    leaves = np.empty(len(counts), np.int64)
    for leaf_index, path in enumerate(paths):
        membership: Array = np.ones(1)
        for subset in path:
            membership = np.outer(_SUBSETS[subset], membership).ravel()
        leaves[membership > 0] = leaf_index
    return leaves, float(scores) + _LEAF_PENALTY * len(paths)


def score_fnml(counts: Array) -> Floats:
    """Return the factorised normalised maximum likelihood of leaves. The last axis of `counts` is the base."""
    totals = counts.sum(axis=-1)
    return _compute_x_log_x(counts).sum(axis=-1) - _compute_x_log_x(totals) - compute_log_regret(totals)


def score_bdeu(counts: Array, pseudocount: Array) -> Floats:
    """Return the Bayesian Dirichlet score of leaves. `pseudocount` has one value per leaf, added to each base."""
    alpha = np.asarray(pseudocount)[..., None]
    base_terms = (_log_gamma(counts + alpha) - _log_gamma(alpha)).sum(axis=-1)
    return base_terms + _log_gamma(4 * pseudocount) - _log_gamma(counts.sum(axis=-1) + 4 * pseudocount)


def compute_log_regret(totals: Array) -> Floats:
    """Return ln R(4, n): exact for n below 1000, and otherwise with an error below 1e-5."""
    n = np.maximum(totals, _EXACT_REGRET_LIMIT)
    approximate = 1.5 * np.log(n / 2) + 0.572365 + 2.127692 / np.sqrt(n) - 0.180204 / n
    exact = _compute_exact_regrets()[np.minimum(totals, _EXACT_REGRET_LIMIT - 1).astype(np.int64)]
    return np.where(totals < _EXACT_REGRET_LIMIT, exact, approximate)


def _estimate_fsnml(counts: Array) -> Floats:
    """Return unnormalised sequential NML estimates."""
    return (counts + 1) * (1 + 1 / np.maximum(counts, 1)) ** counts


@cache
def _compute_exact_regrets() -> Floats:
    n = np.arange(1, _EXACT_REGRET_LIMIT)
    # R(2, n) is the sum over k of n! / ((n - k)! n^k), whose terms vanish long before k = 250.
    binary_regret = 1 + np.cumprod(np.maximum(1 - np.arange(250) / n[:, None], 0), axis=1).sum(axis=1)
    return np.concatenate(([0], np.log(binary_regret + n + n / 2 * binary_regret)))


def _compute_x_log_x(values: Array) -> Floats:
    return values * np.log(np.maximum(values, 1))


def _encode_site_kmers(sites: Codes, order: int) -> tuple[Ints, Array]:
    """Return each base with its context as one number, and whether all of it is known. Sites are padded with A."""
    kmers, is_known = (sites & 3).astype(np.int32), sites < AMBIGUOUS
    for lag in range(1, order + 1):
        kmers[:, lag:] += (sites[:, :-lag] & 3).astype(np.int32) << 2 * lag
        is_known[:, lag:] &= sites[:, :-lag] < AMBIGUOUS
    return kmers, is_known

"""Scores the bases around a start: one genome's true starts against the other starts of their ORFs.

Short k-mers are counted by their offset from the start, and their scores are combined with those of `motifs`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from guiapp.genes.common.model_arrays import ArrayRecord, Stored
from guiapp.genes.prokaryote.candidates import Candidates
from guiapp.genes.prokaryote.motifs import UPSTREAM_POSITIONS, MotifModel
from guiapp.genes.prokaryote.probes import Probes
from guiapp.genome.columns import compute_offsets
from guiapp.runtime.arrays import Floats, Ints
from guiapp.runtime.jobs import parallel_map

FOLD_COUNT = 8
_PSEUDOCOUNT = 20.0
_MOTIF_WEIGHT = 0.6
_MIN_MOTIF_PROBABILITY = 0.2  # For speed, less probable starts are excluded from motif fitting.


class _KmerGroup(NamedTuple):
    """K-mers of one length. Those that end in the same band of positions share their counts."""

    length: int
    bands: Sequence[Sequence[int]]  # Positions of the k-mer's last base; 0 is the start codon's first base.
    weight: float  # Below 1, because overlapping k-mers are correlated.
    is_independent: bool = False  # The three bases are independent, and are read as one k-mer only for speed.


def _split_bands(first: int, last: int, width: int) -> list[range]:
    return [range(position, position + width) for position in range(first, last, width)]


def _group_bases(first: int, last: int, weight: float) -> _KmerGroup:
    return _KmerGroup(3, [[x] for x in range(first + 2, last, 3)], weight, is_independent=True)


KMER_GROUPS = {  # The keys are part of the stored network input names.
    "start codon": _KmerGroup(3, [[2]], 1.0),
    "bases just before": _group_bases(-3, 0, 0.6),
    "leader bases": _group_bases(-15, -3, 0.1),
    "leader words": _KmerGroup(4, _split_bands(-14, -2, 3), 0.1),
    "promoter bases": _group_bases(-42, -15, 0.2),
    "promoter words": _KmerGroup(3, _split_bands(-33, -18, 3), 0.05),
    "first bases": _group_bases(3, 15, 0.35),
    "first codons": _KmerGroup(3, [[5], [8, 11], [14, 17, 20, 23, 26, 29]], 0.4),
}


def _build_probes() -> Probes:
    bands = [(band, 4**group.length) for group in KMER_GROUPS.values() for band in group.bands]
    columns = compute_offsets([size for _, size in bands])
    rows = [(x, column, size - 1) for (band, size), column in zip(bands, columns, strict=False) for x in band]
    position, column, mask = np.array(rows).T.copy()
    return Probes(position, column, mask, compute_offsets([sum(map(len, g.bands)) for g in KMER_GROUPS.values()]))


_PROBES = _build_probes()
_IS_INDEPENDENT = np.concatenate([np.full(len(g.bands) * 4**g.length, g.is_independent) for g in KMER_GROUPS.values()])
_GROUP_WEIGHTS = np.array([[group.weight] for group in KMER_GROUPS.values()], np.float32)


class SignalScores(NamedTuple):
    """Log-odds for each start."""

    groups: Floats  # One row for each of KMER_GROUPS.
    rbs: Floats
    promoter: Floats
    motif: Floats
    total: Floats


class StartExamples(NamedTuple):
    starts: Candidates
    probabilities: Floats  # That each start is the true one.


@dataclass(frozen=True, eq=False)
class SignalModel(ArrayRecord):
    # Row i is estimated without fold i, so that no start contributes to its own score.
    kmer_log_odds: Annotated[Floats, Stored("words", (FOLD_COUNT, _PROBES.column_count), np.float32)]
    motifs: Annotated[MotifModel, Stored("motifs.")]

    @classmethod
    def create_untrained(cls) -> SignalModel:
        return cls(np.zeros((FOLD_COUNT, _PROBES.column_count), np.float32), MotifModel.from_consensus())

    def score(self, candidates: Candidates) -> SignalScores:
        groups = _PROBES.sum_scores(candidates, self.kmer_log_odds, _assign_folds(candidates))
        groups[:, candidates.partial5] = 0
        (rbs, promoter), no_motif = self.motifs.compute_odds(candidates), self.motifs.no_motif_fraction
        motif = np.log(no_motif + rbs + promoter)
        total = (groups * _GROUP_WEIGHTS).sum(axis=0) + _MOTIF_WEIGHT * motif
        return SignalScores(groups, np.log(no_motif + 0.1 + rbs), np.log(0.3 + promoter), motif, total)

    def fit(self, examples: Sequence[StartExamples], step_count: int = 4) -> SignalModel:
        """Re-estimate the k-mer scores, and advance the motifs by `step_count` EM steps."""
        counts, upstream_kmers, weights = zip(*parallel_map(_count_examples, examples), strict=True)
        motifs = self.motifs.fit(np.concatenate(upstream_kmers), np.concatenate(weights), step_count)
        return SignalModel(_estimate_kmer_log_odds(np.sum(counts, axis=0)).astype(np.float32), motifs)


def _count_examples(examples: StartExamples) -> tuple[Floats, Ints, Floats]:
    """Return the k-mer counts, and the upstream k-mers and probabilities of the likely starts."""
    starts, probabilities = examples
    counts = _PROBES.count_kmers(starts, FOLD_COUNT, _assign_folds(starts), probabilities)
    is_likely = probabilities > _MIN_MOTIF_PROBABILITY
    return counts, starts.kmers[starts.start[is_likely, None] + UPSTREAM_POSITIONS], probabilities[is_likely]


def _estimate_kmer_log_odds(counts: Floats) -> Floats:
    """`counts` has shape (folds, columns, 2), for true and for false starts."""

    def compute_log_ratio(counts: Floats) -> Floats:
        return np.log((counts[..., 0] + _PSEUDOCOUNT) / (counts[..., 1] + _PSEUDOCOUNT))

    counts = counts * np.array([1, counts[..., 0].sum() / max(float(counts[..., 1].sum()), 1)])
    other_folds = counts.sum(axis=0) - counts
    scores = compute_log_ratio(other_folds)
    triplets = other_folds[:, _IS_INDEPENDENT].reshape(FOLD_COUNT, -1, 4, 4, 4, 2)
    marginals = (triplets.sum(axis=axes, keepdims=True) for axes in ((3, 4), (2, 4), (2, 3)))
    scores[:, _IS_INDEPENDENT] = np.reshape(sum(map(compute_log_ratio, marginals)), (FOLD_COUNT, -1))
    return scores


def _assign_folds(candidates: Candidates) -> Ints:
    """Hash the last bases of each start's ORF, so that copies of a gene share a fold wherever they are."""
    end, kmers = candidates.orfs.end, candidates.kmers
    hashes = (kmers[end - 4].astype(np.int64) * 31 + kmers[end - 10]) % 1009
    return (hashes % FOLD_COUNT)[candidates.orf_index]

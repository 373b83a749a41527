"""Models of start codons, splice sites, branch points and stop codons, and their scores along a strand."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Annotated, NamedTuple

import numpy as np

from guiapp.genes.common.context_trees import CONTEXTS, POSITIONS, ContextTrees
from guiapp.genes.common.markov import build_score_table, encode_kmers
from guiapp.genes.common.model_arrays import ArrayRecord, Stored
from guiapp.genes.eukaryote.strand import PADDING, Strand
from guiapp.genome.genetic_code import CODONS, GeneticCode
from guiapp.runtime.arrays import BoolArray, Codes, Floats, Ints
from guiapp.runtime.kernel import kernel

START, ACCEPTOR, DONOR, STOP, EDGE = range(5)  # Types of exon boundary. EDGE is a gap or a sequence's end.
BRANCH_WEIGHT = 0.6  # Below 1, because the acceptor's window scores some of the same bases.
BRANCH_WIDTH = 7  # As in TACTAAC.
MIN_BRANCH_DISTANCE, MAX_BRANCH_DISTANCE = 4, 64  # From the motif's last base to the exon.
_BRANCH_DISTANCE_COUNT = MAX_BRANCH_DISTANCE - MIN_BRANCH_DISTANCE + 1
_BRANCH_PSEUDOCOUNTS = np.array(
    [[3, 1, 1, 5], [4, 1, 2, 3], [1, 6, 1, 2], [0.3, 0.5, 0.2, 9], [5, 1.5, 3, 0.5], [9.4, 0.2, 0.2, 0.2],
     [1, 5, 0.5, 3.5]]
)  # fmt: skip


class SiteType(NamedTuple):
    """A site's position is the exon boundary that it defines. Its window has `before` + `after` bases."""

    name: str
    before: int
    after: int
    anchor: int  # The offset from the position to the last invariant base.
    endings: tuple[str, ...]  # The invariant bases; empty for stop codons.

    @cache  # noqa: B019 (there are four instances)
    def flag_triplets(self, code: GeneticCode) -> BoolArray:
        """Flag the triplets that may end at the anchor. The last flag is for the unknown triplet."""
        is_allowed = [codon.endswith(self.endings) for codon in CODONS] if self.endings else code.stops
        return np.append(is_allowed, False)


SITE_TYPES = (
    SiteType("start", before=12, after=6, anchor=2, endings=("ATG",)),
    SiteType("acceptor", before=24, after=3, anchor=-1, endings=("AG",)),
    SiteType("donor", before=3, after=10, anchor=1, endings=("GT", "GC")),
    SiteType("stop", before=3, after=6, anchor=-1, endings=()),
)


@dataclass(frozen=True, eq=False)
class SiteModel(ArrayRecord):
    # Shape (position, triplet), of true sites against decoys. A site's score is the sum over its positions.
    log_odds: Annotated[Floats, Stored("log_odds", (POSITIONS, 64))]
    trees: Annotated[ContextTrees, Stored("", sizes={CONTEXTS.name: 16})]  # Of the true sites.

    @cached_property
    def table(self) -> Floats:
        return build_score_table(self.log_odds)


@dataclass(frozen=True, eq=False)
class BranchModel(ArrayRecord):
    log_odds: Annotated[Floats, Stored("log_odds", (BRANCH_WIDTH, 4))]  # Against intron bases.
    # The probability of each distance, largest first. The remainder is that of having no motif.
    spacing: Annotated[Floats, Stored("spacing", (_BRANCH_DISTANCE_COUNT,))]

    @cached_property
    def odds(self) -> Floats:
        """Of every k-mer, and 1 for the unknown k-mer."""
        total = np.zeros(1)
        for column in self.log_odds:
            total = np.add.outer(total, column).ravel()
        return np.exp(build_score_table(total))


def score_sites(strand: Strand, sites: tuple[SiteModel, ...], branch: BranchModel, code: GeneticCode) -> Floats:
    """Return log-odds of shape (site type, position); -inf where the invariant bases are absent."""
    scores = np.full((len(SITE_TYPES), len(strand.codes)), -np.inf, np.float32)
    for site_type, model, row in zip(SITE_TYPES, sites, scores, strict=True):
        is_allowed = site_type.flag_triplets(code)
        _fill_site_scores(strand.triplets, is_allowed, site_type.anchor, site_type.before, model.table, row)
    odds, spacing = branch.odds[encode_kmers(strand.codes, BRANCH_WIDTH - 1)], branch.spacing
    _add_branch_scores(odds, spacing.astype(np.float32), 1 - float(spacing.sum()), scores[ACCEPTOR])
    return scores


def fit_branch_model(upstream: Codes) -> BranchModel:
    """Fit the motif and its distance by EM, starting from the consensus. `upstream` has one row per acceptor."""
    upstream = upstream[(upstream < 4).all(axis=1)][:4000, : 1 - MIN_BRANCH_DISTANCE]
    offsets = np.arange(_BRANCH_DISTANCE_COUNT)
    background = (np.bincount(upstream.ravel(), minlength=4) + 10) / (upstream.size + 40)
    prior = np.exp(-0.5 * (np.log((MAX_BRANCH_DISTANCE - offsets) / 20) / 0.5) ** 2)
    prior *= 0.8 / prior.sum()
    model = BranchModel(np.log(_BRANCH_PSEUDOCOUNTS / 10 / background), prior)
    windows = np.lib.stride_tricks.sliding_window_view(upstream, BRANCH_WIDTH, axis=1)
    kmers = (windows @ 4 ** np.arange(BRANCH_WIDTH)[::-1]).astype(np.int64)
    smoothing = np.exp(-0.5 * (np.subtract.outer(offsets, offsets) / 1.5) ** 2)
    smoothing /= smoothing.sum(axis=0)
    for _ in range(10):
        posteriors = model.odds[kmers] * model.spacing
        posteriors /= posteriors.sum(axis=1, keepdims=True) + 1 - model.spacing.sum()
        kmer_counts = np.bincount(kmers.ravel(), posteriors.ravel(), 4**BRANCH_WIDTH)
        columns = [kmer_counts.reshape(4**index, 4, -1).sum(axis=(0, 2)) for index in range(BRANCH_WIDTH)]
        counts = _BRANCH_PSEUDOCOUNTS + columns
        spacing = (smoothing @ posteriors.sum(axis=0) + 10 * prior) / (len(posteriors) + 10)
        model = BranchModel(np.log(counts / counts.sum(axis=1, keepdims=True) / background), spacing)
    return model


@kernel
def _fill_site_scores(
    triplets: Ints, is_allowed: BoolArray, anchor: int, before: int, table: Floats, scores: Floats
) -> None:
    positions, count = np.empty(len(triplets), np.int32), 0
    for position in range(PADDING, len(triplets) - PADDING + 1):
        positions[count] = position
        count += is_allowed[triplets[position + anchor]]  # A branch would be mispredicted at every site.
    for position in positions[:count]:
        window, total = triplets[position - before :], np.float32(0)
        for column in range(len(table)):
            total += table[column, window[column]]
        scores[position] = total


@kernel
def _add_branch_scores(odds: Floats, spacing: Floats, p_no_motif: float, acceptors: Floats) -> None:
    for position in range(PADDING, len(odds) - PADDING + 1):
        if acceptors[position] > -8:  # No branch point compensates for a lower score.
            window = odds[position - MAX_BRANCH_DISTANCE :]
            total = np.float32(p_no_motif)
            for offset in range(len(spacing)):
                total += spacing[offset] * window[offset]
            acceptors[position] += BRANCH_WEIGHT * np.log(total)

"""Maximum expected accuracy decoding: selects the best consistent exon chain from exon posteriors."""

import math
from typing import Literal, NamedTuple

import numpy as np

from guiapp.genes.common.finder import PredictionOptions
from guiapp.genes.eukaryote.exons import INTERGENIC
from guiapp.genes.eukaryote.introns import INTRON_ARC
from guiapp.genes.eukaryote.lengths import MIN_NONCODING_LENGTH
from guiapp.genes.eukaryote.splice_graph import encode_ranges
from guiapp.runtime.arrays import Array, Floats, Ints
from guiapp.runtime.kernel import kernel

# Calling an exon or a base is a gain above these posteriors, which are about half the F1 reached at each level.
MIN_EXON_POSTERIOR, MIN_BASE_POSTERIOR = 0.4, 0.45
BASE_WEIGHT = 1 / 150  # Of a correct base, relative to an exon with both boundaries correct.
MIN_INTRON_POSTERIOR, INTRON_WEIGHT = 0.3, 1.0
UNLIKELY_INTRON_PENALTY = 2.0  # Without it, two genes whose ends are uncertain would be joined.
_SIDES: tuple[Literal["left", "right"], ...] = "left", "right"


class _Introns(NamedTuple):
    """The likely introns, sorted by end. Ranges have the shape (first or last, row)."""

    exon_ranges: Ints  # For each exon, the introns that end at its start.
    left_ranges: Ints  # For each intron, the exons that end at its start, as indices of `end_order`.
    gains: Floats
    default_gains: Floats  # For each exon, of any other region on its right.


def decode_gene_structures(
    exons: Array,
    gap_starts: Ints,
    options: PredictionOptions,
    introns: Array | None = None,
    bonus: Floats | float = 0,
    intron_bonus: Floats | float = 0,
) -> Array:
    """Return the best chain of genes that do not overlap. `exons` must be sorted by start.

    `introns` has the posteriors of the likely introns, if they are known. `bonus` is added to the exons' gains, and
    `intron_bonus` to the introns'.
    """
    gains = bonus + _compute_exon_gains(exons, options)
    segments = np.searchsorted(gap_starts, exons["start"], "right")
    states = int(np.bitwise_or.reduce(exons["left_states"] | exons["right_states"], initial=INTERGENIC))
    queues = np.empty((states.bit_length(), len(exons)), np.int32)
    end_order, is_selected = np.argsort(exons["end"], kind="stable"), np.zeros(len(exons), bool)
    links = _index_introns(exons, end_order, introns, intron_bonus, options)
    _select_best_chain(exons, end_order, segments, gains, links, options.max_intron, queues, is_selected)
    chain, starts_segment = exons[is_selected], np.diff(segments[is_selected], prepend=-1) > 0
    starts_gene = (chain["left_states"] <= INTERGENIC) | starts_segment
    chain["gene"], chain["intron_posterior"] = np.cumsum(starts_gene) - 1, 1
    if introns is not None:
        rows = np.flatnonzero(~starts_gene)
        posteriors = lookup_arcs(introns, "posterior", chain["end"][rows - 1], chain["start"][rows])
        chain["intron_posterior"][rows] = np.where(np.isnan(posteriors), chain["p_beyond"][rows - 1], posteriors)
    return chain


def compute_chain_gain(chain: Array, options: PredictionOptions) -> float:
    """Return the sum of the gains of a decoded chain's exons and introns."""
    intron_posteriors = chain["intron_posterior"][1:][np.diff(chain["gene"]) == 0]
    return float(_compute_exon_gains(chain, options).sum() + _compute_intron_gains(intron_posteriors, options).sum())


def _compute_exon_gains(exons: Array, options: PredictionOptions) -> Floats:
    gains = exons["posterior"] - adjust_threshold(MIN_EXON_POSTERIOR, options)
    base_gains = exons["coding_posterior"] - adjust_threshold(MIN_BASE_POSTERIOR, options)
    return gains + BASE_WEIGHT * (exons["end"] - exons["start"]) * base_gains


def _compute_intron_gains(posteriors: Floats, options: PredictionOptions) -> Floats:
    return INTRON_WEIGHT * (posteriors.astype(float) - adjust_threshold(MIN_INTRON_POSTERIOR, options))


def lookup_arcs(arcs: Array, field: str, starts: Ints, ends: Ints) -> Floats:
    """Return for each range the `field` of the likeliest exon or intron with exactly that range, or else NaN."""
    keys = encode_ranges(arcs["start"], arcs["end"])
    queries, order = encode_ranges(starts, ends), np.lexsort((-arcs["posterior"], keys))
    indices = np.searchsorted(keys[order], queries)
    is_found = np.append(keys[order], -1)[indices] == queries
    return np.where(is_found, np.append(arcs[field][order], 0)[indices], np.nan)


def _index_introns(
    exons: Array, end_order: Ints, introns: Array | None, bonus: Floats | float, options: PredictionOptions
) -> _Introns:
    default_gains = np.zeros(len(exons))
    if introns is None:
        introns = np.empty(0, INTRON_ARC)
    else:
        default_gains -= UNLIKELY_INTRON_PENALTY * (exons["right_states"] > INTERGENIC) * (1 - exons["p_beyond"])
    rows = np.flatnonzero(introns["end"] - introns["start"] <= options.max_intron)
    rows = rows[np.argsort(introns["end"][rows], kind="stable")]
    gains, introns = (bonus + _compute_intron_gains(introns["posterior"], options))[rows], introns.take(rows)
    exon_ranges, left_ranges = (
        np.array([np.searchsorted(ends, starts, side) for side in _SIDES])
        for ends, starts in ((introns["end"], exons["start"]), (exons["end"][end_order], introns["start"]))
    )
    return _Introns(exon_ranges, left_ranges, gains, default_gains)


def adjust_threshold(threshold: float, options: PredictionOptions) -> float:
    """Return the probability that reaches `threshold` once `options.sensitivity` is added to its log-odds."""
    return threshold / (threshold + (1 - threshold) * math.exp(options.sensitivity))


def compute_coding_lengths(chain: Array) -> Array:
    return np.bincount(chain["gene"], chain["end"] - chain["start"])


def compute_confidences(chain: Array) -> Floats:
    totals = np.bincount(chain["gene"], (chain["end"] - chain["start"]) * chain["coding_posterior"])
    weakest = np.ones(len(totals))
    np.minimum.at(weakest, chain["gene"], np.minimum(chain["posterior"], chain["intron_posterior"]).astype(float))
    return combine_confidence(totals / np.maximum(compute_coding_lengths(chain), 1), weakest)


def combine_confidence[Value: (float, Floats)](p_coding: Value, p_weakest: Value) -> Floats:
    """Return a gene's confidence. Up to 0.5, it is `p_coding`: the mean posterior that a base is coding in its frame.

    The remainder is scaled by `p_weakest`, the posterior of the gene's least likely exon or intron.
    """
    return np.minimum(p_coding, 0.5) + np.clip(p_coding - 0.5, 0, 0.5) * p_weakest


def select_called_genes(chain: Array, options: PredictionOptions) -> Array:
    is_called = compute_confidences(chain) >= adjust_threshold(options.confidence, options)
    is_called &= compute_coding_lengths(chain) >= options.min_gene_length
    return chain[is_called[chain["gene"]]]


def select_overlapping_genes(chain: Array, start: int, end: int) -> Array:
    """Return the genes whose span, with introns, overlaps a range."""
    genes = chain["gene"]
    return chain[np.isin(genes, np.intersect1d(genes[chain["start"] < end], genes[chain["end"] > start]))]


def concatenate_chains(chains: list[Array]) -> Array:
    """Return one chain, with the genes renumbered from 0."""
    chain = np.concatenate(chains)
    starts_gene = np.concatenate([np.diff(part["gene"], prepend=-1) > 0 for part in chains])
    chain["gene"] = np.cumsum(starts_gene) - 1
    return chain


def merge_chains(chains: list[Array]) -> Array:
    """Return one chain whose genes are sorted by start. Genes of different `chains` may overlap."""
    chain = concatenate_chains(chains)
    gene_starts = chain["start"][np.diff(chain["gene"], prepend=-1) > 0]
    chain["gene"] = np.argsort(np.argsort(gene_starts, kind="stable"))[chain["gene"]]
    return chain.take(np.argsort(chain["gene"], kind="stable"))


@kernel
def _select_best_chain(
    exons: Array, end_order: Ints, segments: Ints, gains: Floats, introns: _Introns, max_intron: int, queues: Ints,
    is_selected: Array,
) -> None:  # fmt: skip
    """Each state has a monotonic queue of the ended exons that it may follow, by descending best sum."""
    sums, predecessors = np.empty(len(exons)), np.empty(len(exons), np.int64)
    queued_sums = np.empty(len(exons))  # With the default gain of the next region.
    heads, tails = np.empty(len(queues), np.int64), np.empty(len(queues), np.int64)
    ended_count, best_row, best_total = 0, -1, 0.0
    for row in range(len(exons)):
        exon = exons[row]
        if row == 0 or segments[row - 1] != segments[row]:
            for state in range(len(queues)):
                heads[state] = tails[state] = 0
        while exons[end_order[ended_count]].end + MIN_NONCODING_LENGTH <= exon.start:
            left = end_order[ended_count]
            ended_count += 1
            for state in range(len(queues)):
                if exons[left].right_states >> state & 1 and segments[left] == segments[row]:
                    while (
                        tails[state] > heads[state]
                        and queued_sums[queues[state, tails[state] - 1]] <= queued_sums[left]
                    ):
                        tails[state] -= 1
                    queues[state, tails[state]] = left
                    tails[state] += 1
        # The end of a segment may truncate a gene only where the model finds that likely.
        total = 0.0 if exon.left_states <= INTERGENIC else math.log(exon.p_leftmost)
        predecessors[row] = -1
        for state in range(len(queues)):
            if exon.left_states >> state & 1:
                while heads[state] < tails[state]:
                    left = queues[state, heads[state]]
                    if exon.left_states <= INTERGENIC or exon.start - exons[left].end <= max_intron:
                        if queued_sums[left] > total:
                            total, predecessors[row] = queued_sums[left], left
                        break
                    heads[state] += 1
        for intron in range(introns.exon_ranges[0, row], introns.exon_ranges[1, row]):
            for left in end_order[introns.left_ranges[0, intron] : introns.left_ranges[1, intron]]:
                if (
                    exons[left].right_states & exon.left_states > INTERGENIC
                    and sums[left] + introns.gains[intron] > total
                ):
                    total, predecessors[row] = sums[left] + introns.gains[intron], left
        sums[row] = total + gains[row]
        queued_sums[row] = sums[row] + introns.default_gains[row]
        total = sums[row] + (0.0 if exon.right_states <= INTERGENIC else math.log(exon.p_rightmost))
        if total > best_total:
            best_row, best_total = row, total
        if row + 1 == len(exons) or segments[row + 1] != segments[row]:
            while best_row >= 0:
                is_selected[best_row] = True
                best_row = predecessors[best_row]
            best_total = 0.0

"""Decodes one strand, allowing genes inside the introns of other genes."""

import numpy as np

from guiapp.genes.common.finder import PredictionOptions
from guiapp.genes.eukaryote.lengths import MIN_NONCODING_LENGTH
from guiapp.genes.eukaryote.mea_decoding import compute_chain_gain, decode_gene_structures, merge_chains
from guiapp.runtime.arrays import Array, BoolArray, Ints

_MIN_NESTING_POSTERIOR = 0.05  # No gene is sought in an intron that is less likely to contain one.


def decode_nested_genes(exons: Array, introns: Array, gap_starts: Ints, options: PredictionOptions) -> Array:
    """Like `decode_gene_structures`, but an intron also gains what the best chain inside it gains."""
    inner_chains, intron_bonus = {}, np.zeros(len(introns))
    for row in np.flatnonzero(introns["nesting_posterior"] > _MIN_NESTING_POSTERIOR):
        start, end = introns[["start", "end"]][row].tolist()
        inner_exons, inner_introns = (arcs[_is_inside(arcs, start, end)] for arcs in (exons, introns))
        inner_exons["p_leftmost"] = inner_exons["p_rightmost"] = 0
        inner_chains[start, end] = decode_gene_structures(inner_exons, gap_starts, options, inner_introns)
        intron_bonus[row] = compute_chain_gain(inner_chains[start, end], options)
    chain = decode_gene_structures(exons, gap_starts, options, introns, intron_bonus=intron_bonus)
    rows = np.flatnonzero(np.diff(chain["gene"]) == 0)
    ranges = zip(chain["end"][rows].tolist(), chain["start"][rows + 1].tolist(), strict=True)
    return merge_chains([chain, *(inner_chains[key] for key in ranges if key in inner_chains)])


def _is_inside(arcs: Array, start: int, end: int) -> BoolArray:
    return (arcs["start"] >= start + MIN_NONCODING_LENGTH) & (arcs["end"] <= end - MIN_NONCODING_LENGTH)

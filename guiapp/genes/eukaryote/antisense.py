"""Resolves conflicts between the strands, whose genes are decoded separately."""

import numpy as np

from guiapp.genes.eukaryote.mea_decoding import compute_coding_lengths
from guiapp.genome.columns import expand_ranges
from guiapp.runtime.arrays import Array

_MAX_SHARED_FRACTION = 0.3  # Of a gene's coding bases. Below it, one wrong exon is likelier than a wrong gene.


def drop_antisense_genes(chain: Array) -> Array:
    """Remove each gene that shares many coding bases with genes of a higher score on the other strand."""
    forward, reverse = chain[chain["strand"] > 0], chain[chain["strand"] < 0]
    reverse = reverse.take(np.argsort(reverse["start"], kind="stable"))  # A nested gene follows all its host's exons.
    firsts = np.searchsorted(reverse["end"], forward["start"], "right")
    lasts = np.searchsorted(reverse["start"], forward["end"])
    forward, reverse = forward.repeat(lasts - firsts), reverse.take(expand_ranges(firsts, lasts))
    overlaps = np.minimum(forward["end"], reverse["end"]) - np.maximum(forward["start"], reverse["start"])
    scores = np.bincount(chain["gene"], chain["score"] + chain["network_score"] + chain["evidence_score"])
    weaker_genes = np.where(scores[forward["gene"]] < scores[reverse["gene"]], forward["gene"], reverse["gene"])
    is_kept = np.bincount(weaker_genes, overlaps, len(scores)) <= _MAX_SHARED_FRACTION * compute_coding_lengths(chain)
    return chain[is_kept[chain["gene"]]]

"""Summarises the initial gene calls around each ORF.

Phage genes are short, tightly packed and mostly on one strand. Among such genes, a short ORF is more often a gene.
"""

import numpy as np

from guiapp.genes.prokaryote.candidates import ATG, TTG
from guiapp.genes.prokaryote.intrinsic_scores import IntrinsicScores
from guiapp.runtime.arrays import Array, Floats

_RADIUS = 2500  # Bases around a stop codon. Less than a block's margin, so that block borders have no effect.
_MAX_CONTIG_GENE_COUNT = 250
_CONTIG_PSEUDOCOUNT = 3
# The means of few genes are shrunk towards these values.
_TYPICAL_GENE = {
    "log length": 6.5,
    "shared bases": 0.2,
    "operon spacing": 0.6,
    "ATG": 0.75,
    "TTG": 0.07,
    "ribosome site": 1.0,
    "promoter": -0.5,
    "score per codon": 0.2,
}
_TYPICAL_COLUMN = np.array(list(_TYPICAL_GENE.values()))[:, None]


def summarise_contigs(scores: IntrinsicScores) -> dict[str, Floats]:
    """For each ORF, return the mean properties of the genes between the gaps on either side of it."""
    regions = scores.candidates.region_index
    gene_regions, region_count = regions[scores.candidates.orf_index[scores.initial_genes]], regions.max(initial=0) + 1
    counts = np.bincount(gene_regions, minlength=region_count)
    sums = np.array([np.bincount(gene_regions, row, region_count) for row in _measure_genes(scores)])
    means = (sums + _CONTIG_PSEUDOCOUNT * _TYPICAL_COLUMN) / (counts + _CONTIG_PSEUDOCOUNT)
    summary = dict(zip(_TYPICAL_GENE, means, strict=True))
    summary["log count"] = np.log1p(np.minimum(counts, _MAX_CONTIG_GENE_COUNT))
    return {name: column.astype(np.float32)[regions] for name, column in summary.items()}


def summarise_nearby_genes(scores: IntrinsicScores) -> dict[str, Floats]:
    """For each ORF, return the mean properties of the other genes that end within _RADIUS of its stop codon."""
    candidates = scores.candidates
    gene_orfs, first_rows = candidates.orf_index[scores.initial_genes], candidates.offsets[:-1]
    stops = candidates.axis_start[first_rows] + candidates.length[first_rows]
    is_forward, stops = stops > 0, abs(stops)
    columns = np.vstack([_measure_genes(scores), is_forward[gene_orfs], np.ones(len(gene_orfs))])
    order = np.argsort(stops[gene_orfs])
    first, end = (np.searchsorted(stops[gene_orfs][order], stops + shift) for shift in (-_RADIUS, _RADIUS + 1))
    cumulative = np.cumulative_sum(columns[:, order], axis=1, include_initial=True)
    sums = cumulative.take(end, axis=1) - cumulative.take(first, axis=1)
    sums[:, gene_orfs] -= columns
    forward_counts, counts = sums[-2:]
    return dict(zip(_TYPICAL_GENE, (sums[:-2] + _TYPICAL_COLUMN) / (counts + 1), strict=True)) | {
        "log count": np.log1p(counts),
        "same strand": (np.where(is_forward, forward_counts, counts - forward_counts) + 0.5) / (counts + 1),
    }


def _measure_genes(scores: IntrinsicScores) -> Floats:
    """Return shape (properties of _TYPICAL_GENE, initial genes)."""
    candidates, signals, genes = scores.candidates, scores.signals, scores.initial_genes
    gap = scores.neighbours.measure_upstream_gap(candidates.axis_start[genes])
    codon, length = candidates.start_codon[genes], candidates.length[genes]
    properties: dict[str, Array] = {
        "log length": np.log(length),
        "shared bases": (gap == -4) | (gap == -1),
        "operon spacing": gap < 100,
        "ATG": codon == ATG,
        "TTG": codon == TTG,
        "ribosome site": signals.rbs[genes],
        "promoter": signals.promoter[genes],
        "score per codon": scores.species[genes] / length * 3,
    }
    return np.array([properties[name] for name in _TYPICAL_GENE], np.float64)

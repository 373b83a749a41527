"""Turns the hits of an ORF into log-odds that it is a gene, and into log-odds for each of its starts.

`python -m tests.benchmarks.homology SHARED --fit` prints the weights.
"""

import numpy as np

from guiapp.evidence.protein_hits import ProteinHits
from guiapp.genome.columns import expand_ranges
from guiapp.runtime.arrays import Floats, Ints

_GENE_WEIGHTS = np.array([1.7, 0.09])
_START_WEIGHTS = np.array([1.21, -0.85])
_MAX_EVALUE = 1e-4
_MAX_UNALIGNED_RESIDUES = 25  # Of a homologue's N-terminus, for its position on the ORF to count.


def score_genes(hits: ProteinHits, orf_count: int) -> Floats:
    """Return the log-odds to add to each ORF. An ORF without hits loses nothing."""
    return compute_gene_terms(hits, orf_count) @ _GENE_WEIGHTS


def score_starts(hits: ProteinHits, orfs: Ints, offsets: Ints) -> Floats:
    """Return the log-odds to add to each start, which lies `offsets` residues into the query `orfs`."""
    return compute_start_terms(hits, orfs, offsets) @ _START_WEIGHTS


def compute_gene_terms(hits: ProteinHits, orf_count: int) -> Floats:
    """Return, for the best hit of each ORF, how much of the homologue it covers, and that times its significance."""
    best, terms = hits.take((hits.rank == 0) & (hits.evalue <= _MAX_EVALUE)), np.zeros((orf_count, 2))
    significance = np.log1p(np.log(_MAX_EVALUE / np.maximum(best.evalue, 1e-30)))
    coverage = np.minimum(best.query_coverage, best.subject_coverage)
    terms[best.query] = np.column_stack([coverage, coverage * significance])
    return terms


def compute_start_terms(hits: ProteinHits, orfs: Ints, offsets: Ints) -> Floats:
    """Return two terms for each start, averaged over its ORF's hits with weights that favour the best.

    They measure whether it is exactly at the homologue's N-terminus, and how many aligned
    residues it cuts off.
    """
    hits = hits.take(hits.evalue <= _MAX_EVALUE)
    first_rows, last_rows = np.searchsorted(hits.query, orfs), np.searchsorted(hits.query, orfs, "right")
    starts = np.repeat(np.arange(len(orfs)), last_rows - first_rows)
    pairs = hits.take(expand_ranges(first_rows, last_rows))
    distances = offsets[starts] - (pairs.query_start - pairs.subject_start)
    has_terminus = pairs.subject_start <= _MAX_UNALIGNED_RESIDUES
    pair_terms = (
        has_terminus * (distances == 0) * pairs.identity,
        np.log1p(np.maximum(offsets[starts] - pairs.query_start, 0)),
    )
    weights = (pairs.bit_score / hits.bit_score[first_rows[starts]]) ** 4
    totals = np.maximum(np.bincount(starts, weights, len(orfs)), 1)
    return np.column_stack([np.bincount(starts, weights * term, len(orfs)) / totals for term in pair_terms])

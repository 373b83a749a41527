"""Adds the support of known proteins to the scores of candidate genes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from guiapp.evidence.gene_matcher import search_genes
from guiapp.evidence.gene_support import score_genes, score_starts
from guiapp.evidence.known_proteins import KnownProteins
from guiapp.evidence.protein_hits import ProteinHits
from guiapp.genes.prokaryote.blocks import get_block_index
from guiapp.genes.prokaryote.selection import CandidateGenes, to_features
from guiapp.genome.genome import Genome
from guiapp.runtime.arrays import Array, Ints


class CandidateHits(NamedTuple):
    hits: ProteinHits  # Each query is the longest candidate of an ORF.
    orfs: Ints  # The query of each candidate.
    offsets: Ints  # Of each candidate's start in its query, in residues.


def search_candidates(genome: Genome, genes: CandidateGenes, code: int, known: KnownProteins) -> CandidateHits:
    coding_lengths = genes.high - genes.low - genes.phase
    longest = _find_best_rows(genes.orf_end, coding_lengths)
    rows = np.unique(longest)
    rows = rows[np.lexsort((genes.start[rows], genes.sequence_index[rows]))]  # The order of `Features`.
    queries = to_features([genes.take(rows)], [code], get_block_index(genome).names)
    query_indices = np.zeros(len(genes), np.int64)
    query_indices[rows] = np.arange(len(rows))
    offsets = (coding_lengths[longest] - coding_lengths) // 3
    return CandidateHits(search_genes(genome, list(queries), known), query_indices[longest], offsets)


def add_homology_scores(genome: Genome, genes: CandidateGenes, code: int, known: KnownProteins) -> CandidateGenes:
    """Return `genes` with higher log-odds for the ORFs that have hits, and with their starts weighed again."""
    hits, orfs, offsets = search_candidates(genome, genes, code, known)
    odds = genes.start_probability * np.exp(score_starts(hits, orfs, offsets))
    probabilities = odds * (np.bincount(orfs, genes.start_probability) / np.bincount(orfs, odds))[orfs]
    best_lengths = (genes.high - genes.low - genes.phase)[_find_best_rows(orfs, probabilities)]
    return replace(
        genes,
        log_odds=genes.log_odds + score_genes(hits, len(genes))[orfs],
        start_probability=probabilities,
        best_length=np.where(np.isin(orfs, hits.query), best_lengths, genes.best_length),
    )


def copy_start_probabilities(source: CandidateGenes, target: CandidateGenes) -> CandidateGenes:
    """Return `target` with the probabilities of the starts that `source` has too. Both are of one ORF."""
    probabilities = target.start_probability.copy()
    _, source_rows, rows = np.intersect1d(source.high - source.low, target.high - target.low, return_indices=True)
    probabilities[rows] = source.start_probability[source_rows]
    return replace(target, start_probability=probabilities)


def _find_best_rows(groups: Ints, values: Array) -> Ints:
    """Return, for each row, the row of its group that has the highest value."""
    order = np.lexsort((-values, groups))
    return order[np.searchsorted(groups[order], groups)]

"""Initial gene calls from coding scores alone, accurate enough for training and for comparing genetic codes."""

from typing import NamedTuple

from guiapp.genes.prokaryote.candidates import Candidates
from guiapp.genes.prokaryote.coding import compute_coding_scores
from guiapp.genes.prokaryote.neighbours import select_initial_genes
from guiapp.runtime.arrays import Floats, Ints

GENE_COST = 7.0  # Prior log-odds against an ORF.
_CONFIDENT_LENGTH = 300  # Shorter calls are often false, and training on them would reinforce the errors.


class GeneCalls(NamedTuple):
    candidates: Candidates
    genes: Ints  # Rows of the called starts.
    coding_scores: Floats  # For every start.

    @property
    def confident_genes(self) -> Ints:
        candidates, genes = self.candidates, self.genes
        is_long = candidates.length[genes] > _CONFIDENT_LENGTH
        return genes[is_long & candidates.chunks.is_in_core(candidates.end[genes])]


def score_coding(candidates: Candidates, tables: Floats) -> Floats:
    """Return each start's coding score. `tables` has either one row or one row per GC level."""
    return compute_coding_scores(candidates, tables, candidates.gc_level * (len(tables) > 1))


def call_genes(candidates: Candidates, tables: Floats) -> GeneCalls:
    """Call the best compatible set of genes under `tables`, which are as for `score_coding`."""
    scores = score_coding(candidates, tables)
    best = candidates.select_best(scores)
    return GeneCalls(candidates, select_initial_genes(candidates, best, scores[best] - GENE_COST), scores)

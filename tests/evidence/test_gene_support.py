import numpy as np

from guiapp.evidence.gene_support import score_genes, score_starts
from guiapp.evidence.known_proteins import KnownProteins
from guiapp.evidence.proteins import ProteinRecord, ProteinSequences, ProteinSet
from tests.proteins import make_protein


def search_extended_copy():
    """Return the hits of an unrelated ORF, a known protein with 20 more leading residues, and a third of it."""
    rng = np.random.default_rng(0)
    protein = make_protein(rng, 150)
    known = KnownProteins(ProteinSet(ProteinSequences.from_texts([protein]), [ProteinRecord("a")]))
    return known.search([make_protein(rng, 100), make_protein(rng, 20) + protein, protein[:50]])


def test_complete_hit_supports_a_gene_most():
    unrelated, complete, fragment = score_genes(search_extended_copy(), 3)
    assert complete > 2 * fragment > unrelated == 0


def test_start_at_the_homologues_terminus_is_preferred():
    scores = score_starts(search_extended_copy(), np.array([0, 1, 1, 1]), np.array([5, 0, 20, 60]))
    unrelated, early, agreeing, late = scores
    assert agreeing > early > late
    assert unrelated == 0

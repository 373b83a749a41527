import numpy as np
import pytest

from guiapp.genes.eukaryote.exons import StrandScores, build_intron_states, find_candidate_exons
from guiapp.genes.eukaryote.sites import ACCEPTOR
from guiapp.genes.eukaryote.strand import PADDING, build_strands
from guiapp.genome.genetic_code import CODONS, get_genetic_code
from tests.dna import generate_gene


@pytest.mark.parametrize("number", [1, 2, 6, 22, 23])
def test_intron_states_exclude_exactly_the_split_stop_codons(number):
    code = get_genetic_code(number)
    leaving, entering, _ = build_intron_states(code)
    for leftover in (1, 2):
        for last, first in np.ndindex(64, 64):
            codon = CODONS[last][-leftover:] + CODONS[first][: 3 - leftover]
            assert bool(leaving[leftover, last] & entering[3 - leftover, first]) != code.stops[CODONS.index(codon)]


@pytest.mark.parametrize("has_hint", [False, True])
def test_exon_after_intron_without_stop_codon_is_a_candidate(finder, has_hint):
    """The first exon's frame reads through the intron, far ahead of any 5' end that opens at the acceptor."""
    intron = b"GTAAGTTTATTATTTATATTTATTTATATTATTTATTTTACTAACTTTTATT" + (b"TACTTAAG" if has_hint else b"TTTTTCAG")
    upstream = generate_gene(400)[:-3] + intron
    bases = upstream + generate_gene(200, seed=1)[3:]
    scores = StrandScores.from_strand(build_strands(0, bases, soft_masked=False)[0], finder.model)
    hinted_sites = (np.array([ACCEPTOR]), np.array([PADDING + len(upstream)])) if has_hint else None
    exons = find_candidate_exons(scores, finder.model, hinted_sites).exons
    ranges = exons[["start", "end"]].tolist()
    assert (0, len(bases)) in ranges
    assert (len(upstream), len(bases)) in ranges

import numpy as np
from pytest import approx

import guiapp
from guiapp import Genome
from guiapp.genome.sequence import Sequence
from tests.dna import generate_dna, make_genome


def test_pairs_and_kmers_do_not_span_sequences():
    genome = Genome.from_sequences(Sequence("a", b"A" * 40), Sequence("b", b"C" * 40))
    inspection = guiapp.inspect(genome)
    assert inspection.pairs().bits == approx(np.ones(32))
    assert [row.block for row in inspection.entropies("plug-in")] == approx([1] * 12)


def test_kullback_is_zero_within_error_unless_composition_differs():
    genome = make_genome(generate_dna(200_000) + generate_dna(2000, 1, gc=0.8))
    typical, island = (guiapp.inspect(genome, locus).kullback() for locus in ("1-5000", "200001-202000"))
    assert len(typical) == 7 and all(abs(row.bits) < 3 * row.sd for row in typical)
    expected = guiapp.kullback([0.1, 0.4, 0.4, 0.1], [0.25] * 4)
    assert all(abs(row.bits - row.length * expected) < 3 * row.sd for row in island[:5])
    assert len(guiapp.inspect(genome, "1-5000").kullback("plug-in")) == 12

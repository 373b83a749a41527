from dataclasses import replace

import pytest

from guiapp.evaluation.reference import find_reference, require_reference
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.genome import Genome, LoadReport
from guiapp.genome.sequence import Sequence
from guiapp.runtime.errors import InputError
from tests.dna import generate_dna, make_genome
from tests.evaluation.annotated import make_annotated_genome, with_features

GENOME = make_annotated_genome()
GENES = GENOME.annotations[0].features


def test_find_reference_returns_none_without_annotation():
    assert find_reference(make_genome(generate_dna(100))) is None


@pytest.mark.parametrize(
    ("genome", "message"),
    [
        (with_features(GENOME, [replace(gene, kind="tRNA") for gene in GENES]), "no CDS"),
        (with_features(make_annotated_genome(90, seed=7), GENES), "another assembly"),
        (
            with_features(Genome.from_sequences(Sequence("chr1", b"A" + GENOME.first.get_bases())), GENES),
            "another assembly",
        ),
        (Genome("g", GENOME.sequences, report=LoadReport(unplaced={"scaffold_1": 80})), "another assembly"),
    ],
)
def test_invalid_reference_raises_error_with_cause(genome, message):
    with pytest.raises(InputError, match=message):
        find_reference(genome)


def test_undeclared_genetic_code_is_not_reported_as_assembly_mismatch():
    gene = b"ATG" + b"GCTTGA" * 50 + b"TAA"
    genome = with_features(make_genome(gene + b"C" * 50), [Feature("chr", "CDS", (Piece(0, len(gene), 1),))])
    assert require_reference(genome).coding.size == len(gene)

import math

import pytest
from click.testing import CliRunner

import guiapp
from guiapp.cli.main import main
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.sequence import Sequence
from tests.dna import generate_dna
from tests.genes.rna.genes import load_example


def build_trnas(*pieces):
    return Features.from_features(Feature("chr", "tRNA", (Piece(*piece),)) for piece in pieces)


def test_match_needs_the_strand_and_half_of_the_bases_and_is_one_to_one():
    genome = Genome.from_sequences(Sequence("chr", generate_dna(2000), circular=True))
    reference = build_trnas((100, 180, 1), (300, 380, 1), (500, 580, 1), (1990, 2070, 1))
    predicted = build_trnas((0, 70, 1), (100, 180, 1), (102, 182, 1), (300, 380, -1), (545, 625, 1))
    scores = guiapp.evaluate(genome, "rna", reference=reference, predicted=predicted)["types"]
    assert scores["tRNA"] == {"annotated": 4, "predicted": 5, "recall": 50, "precision": 40}
    assert math.isnan(scores["rRNA"]["recall"])


def test_locus_limits_the_counts():
    assert guiapp.evaluate(load_example(), "rna")["types"]["tRNA"]["recall"] == 100
    assert 0 < guiapp.evaluate(load_example(), "rna", "1-300000")["types"]["tRNA"]["annotated"] < 37


def test_command_prints_a_row_for_each_type():
    output = CliRunner().invoke(main, ["evaluate", "--example", "--analysis", "rna"]).output
    assert ["tRNA", "37", "37", "100.00", "100.00"] in [line.split() for line in output.splitlines()]


def test_missing_reference_and_tuning_are_errors():
    with pytest.raises(guiapp.InputError, match="no annotated tRNA or rRNA"):
        guiapp.evaluate(Genome.from_sequences(Sequence("chr", generate_dna(2000))), "rna")
    with pytest.raises(guiapp.InputError, match="cannot be swept or tuned"):
        guiapp.tune(load_example(), "rna")

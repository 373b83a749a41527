import math

import numpy as np
import pytest

from guiapp.evaluation.species import PureWindows, compare_genomes
from guiapp.genome.bases import decode_bases, reverse_complement
from guiapp.genome.feature import Feature, Piece
from guiapp.plugins.registry import get_registry
from tests.dna import generate_dna, make_genome
from tests.evaluation.annotated import make_annotated_genome, with_features

AMI = get_registry()["ami"]


@pytest.mark.parametrize("strand", [1, -1])
def test_pure_coding_windows_are_whole_codons_across_introns(strand):
    bases = b"C" + b"GAT" * 9 + b"G" + b"C" * 20 + b"AT" + b"GAT" * 10
    exons = [(0, 29), (49, 81)] if strand > 0 else [(52, 81), (0, 32)]
    gene = Feature("chr", "CDS", tuple(Piece(*exon, strand) for exon in exons), phase=1)
    genome = with_features(make_genome(bases if strand > 0 else reverse_complement(bases)), [gene, gene])
    windows = PureWindows.from_genome(genome, 9).classes
    assert [decode_bases(row) for row in windows["coding"]] == [b"GATGATGAT"] * 6
    assert len(windows["noncoding"]) == 2


def test_codon_usage_depends_on_species_but_ami_does_not():
    genomes = [make_annotated_genome(300, seed, gc=gc, name=f"gc {gc}") for seed, gc in ((1, 0.3), (2, 0.7))]
    comparison = compare_genomes([*genomes, make_genome(generate_dna(9000))], [AMI, get_registry()["gc"]], AMI, {})
    annotated, unannotated, _ = comparison.species_dependence
    assert abs(annotated.ami) < 0.03 and annotated.codon_usage > 0.3 and math.isnan(unannotated.ami)
    assert len(comparison.distributions["ami"].layers) == 5
    by_measure = {name: [row.c for row in comparison.at_dependence if row.measure == name] for name in ("ami", "gc")}
    assert np.max(by_measure["gc"]) < -0.99 and np.max(np.abs(by_measure["ami"])) < 0.25

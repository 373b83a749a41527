from dataclasses import replace

import pytest

import guiapp
from guiapp.genome.feature import Piece
from guiapp.genome.locus import Locus
from guiapp.plugins.genes import Genes
from guiapp.runtime.files import example_path
from tests.dna import make_genome
from tests.phage import generate_phage_dna

ANALYSIS = Genes()
SETTINGS = ANALYSIS.resolve_settings({})


def test_every_start_scores_as_in_the_explanation():
    genome = guiapp.load(example_path())
    genes = list(ANALYSIS.compute_features(genome, None, SETTINGS))
    for gene in genes[1 :: len(genes) // 6]:
        position = gene.start + 3 if gene.strand < 0 else gene.end - 6
        explanation = ANALYSIS.explain_gene(genome, Locus(gene.seqid, position, position + 3, gene.strand), SETTINGS)
        scores = ANALYSIS.score_genes(genome, [option.gene for option in explanation.alternatives], SETTINGS)
        expected = [float(option.details["Probability"].rstrip("%")) / 100 for option in explanation.alternatives]
        assert [score.start_probability for score in scores] == pytest.approx(expected, abs=0.02)
        assert [score.best_start_gene for score in scores].count(None) == 1


@pytest.mark.parametrize("origin", [0, 1000, 2500])
def test_called_genes_keep_their_confidence_across_the_origin(origin):
    bases = generate_phage_dna()
    genome = make_genome(bases[origin:] + bases[:origin], circular=True)
    genes = list(ANALYSIS.compute_features(genome, None, SETTINGS))
    assert any(gene.end > genome.length for gene in genes) == bool(origin)
    assert [score.confidence for score in ANALYSIS.score_genes(genome, genes, SETTINGS)] == [g.score for g in genes]


def test_cds_without_stop_codon_has_no_scores():
    genome = make_genome(generate_phage_dna())
    gene = ANALYSIS.compute_features(genome, None, SETTINGS)[0]
    truncated = replace(gene, pieces=(Piece(gene.start, gene.end - 30, 1),))
    assert ANALYSIS.score_genes(genome, [truncated], SETTINGS) == [None]

import pytest

from guiapp.genes.common.finder import PredictionOptions
from guiapp.genes.eukaryote.training import train
from tests.dna import make_genome
from tests.spliced_dna import generate_spliced_dna


@pytest.fixture(scope="session")
def spliced():
    """A genome of two tiles, and its genes."""
    bases, genes = generate_spliced_dna(500_000)
    return make_genome(bases), genes


@pytest.fixture(scope="session")
def finder(spliced):
    return train(spliced[0])


@pytest.fixture(scope="session")
def contig(finder):
    """The bases of a short contig that `finder` was not trained on, and the simulated genes that it calls there."""
    bases, reference = generate_spliced_dna(30_000, seed=5)
    called = {gene.pieces for gene in finder.predict_all_genes(make_genome(bases), PredictionOptions())}
    return bases, [gene for gene in reference if gene.pieces in called]

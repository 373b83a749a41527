"""The bundled example and a generated genome, with mutations in known positions."""

from functools import cache

import numpy as np

from guiapp.formats.loading.load import load
from guiapp.genes.common.network import Network
from guiapp.genes.pretraining.pseudogene_data import seed_breaks
from guiapp.genome.bases import reverse_complement
from guiapp.plugins.pseudogenes import Pseudogenes
from guiapp.runtime.files import example_path
from tests.dna import make_genome
from tests.genes.test_pretraining import generate_prokaryote

ANALYSIS = Pseudogenes()


@cache
def load_example():
    return load(example_path())


@cache
def generate_genome():
    """Return a genome and its genes, whose codons and RBSs are so clear that every break in a long gene shows."""
    bases, genes = generate_prokaryote(seed=0, gene_count=200)
    return make_genome(bases), genes


def get_long_gene(strand):
    return next(gene for gene in generate_genome()[1] if gene.size > 1800 and gene.strand == strand)


def mutate_gene(gene, *mutations):
    """Return the generated bases. A mutation is an offset in `gene`, a number of deleted bases and the new bases."""
    sequence = generate_genome()[0].first
    bases, coding = sequence.get_bases(), bytearray(gene.get_bases(sequence))
    for offset, deleted_count, inserted in sorted(mutations, reverse=True):
        coding[offset : offset + deleted_count] = inserted
    mutated = bytes(coding) if gene.strand > 0 else reverse_complement(bytes(coding))
    return bases[: gene.start] + mutated + bases[gene.end :]


@cache
def seed_example(fraction, shifts=(-1, 1)):
    genes = load_example().annotations[0].features.select_kind("CDS")
    return seed_breaks(load_example(), (gene for gene in genes if len(gene.pieces) == 1), fraction, 0, shifts)


def find_features(genome, locus=None, **settings):
    return list(ANALYSIS.compute_features(genome, locus, ANALYSIS.resolve_settings(settings)))


def find_overlapping(genome, gene, **settings):
    features = find_features(genome, **settings)
    return [feature for feature in features if feature.start < gene.end - 30 and feature.end > gene.start + 30]


def use_fixed_network(monkeypatch):
    """Accept exactly the pairs whose fragments both code clearly, so that refitting changes no test of locations."""
    names = [f"Coding signal: species {name}" for name in ("first", "second")]
    hidden = np.array([[0, 0, 12], [-1, 0, 3], [0, -1, 3]], np.float32)
    network = Network(np.array(names), np.zeros(2, np.float32), hidden, np.array([1, -20, -20], np.float32))
    for module in ("explanation", "breaks"):  # The first one imports the function from the second.
        monkeypatch.setattr(f"guiapp.genes.pseudogenes.{module}.load_network", lambda: network)

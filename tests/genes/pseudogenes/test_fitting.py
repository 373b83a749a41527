import pytest

from guiapp.genes.common.network import Network
from guiapp.genes.pretraining import pseudogenes
from guiapp.genes.pretraining.pseudogene_data import seed_breaks
from guiapp.genome.protein import translate_feature
from tests.dna import make_genome
from tests.genes.pseudogenes.mutants import find_features, generate_genome
from tests.genes.test_pretraining import build_arrays, generate_prokaryote, write_genome


@pytest.mark.parametrize("shift", [-1, 0, 1])
def test_seeding_breaks_only_the_listed_genes(shift):
    bases, genes = generate_prokaryote(0)
    seeded = seed_breaks(make_genome(bases), genes, 0.3, 0, [shift])
    proteins = {translate_feature(gene, make_genome(bases).first) for gene in genes}
    sequence = seeded.genome.first
    assert sequence.length == len(bases) + shift * len(seeded.broken_genes) and len(seeded.broken_genes) > 5
    assert all(translate_feature(gene, sequence) in proteins for gene in seeded.intact_genes)
    for gene, site in zip(seeded.broken_genes, seeded.sites, strict=True):
        assert translate_feature(gene, sequence) not in proteins and gene.start < site < gene.end


def test_fitted_network_finds_new_breaks(tmp_path, monkeypatch):
    genome, genes = generate_genome()
    write_genome(tmp_path / "prok", "a", genome.first.get_bases(), genes)
    monkeypatch.setattr(pseudogenes, "GENOMES", ("a",))
    monkeypatch.setattr(pseudogenes, "list_phages", lambda directory: [])
    monkeypatch.setattr(pseudogenes, "NETWORK", pseudogenes.NETWORK._replace(step_count=100, unit_count=4))
    (output_directory := tmp_path / "output").mkdir()
    network = Network.from_arrays(build_arrays(tmp_path, "pseudogenes", output_directory))
    monkeypatch.setattr("guiapp.genes.pseudogenes.breaks.load_network", lambda: network)
    unseen = seed_breaks(genome, genes, 0.2, seed=50)
    assert 0.5 < len(find_features(unseen.genome)) / len(unseen.broken_genes) <= 1

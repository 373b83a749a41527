"""Each builder runs on a tiny generated data set, and the finders can read what it writes."""

import gzip

import numpy as np
import pytest

from guiapp.genes.common.finder import PredictionOptions
from guiapp.genes.common.network import Network
from guiapp.genes.eukaryote import pretrained
from guiapp.genes.eukaryote.arc_network import Networks
from guiapp.genes.eukaryote.finder import SplicedFinder
from guiapp.genes.eukaryote.model import Model
from guiapp.genes.pretraining import eukaryote, eukaryote_examples, eukaryote_networks, organism, prokaryote
from guiapp.genes.pretraining.__main__ import main
from guiapp.genes.pretraining.prokaryote_data import Phage, list_phages, load_reference
from guiapp.genes.prokaryote.model import PretrainedWeights
from guiapp.genes.prokaryote.training import train
from guiapp.genome.bases import reverse_complement
from guiapp.genome.feature import Feature, Piece
from guiapp.runtime.files import get_resource_path
from tests.dna import generate_dna, generate_gene, make_genome
from tests.genes.eukaryote.gene_checks import list_introns
from tests.isoform_dna import write_junctions
from tests.spliced_dna import generate_spliced_dna


def generate_prokaryote(seed, gene_count=60):
    bases, genes = b"", []
    for index in range(gene_count):
        gene = generate_gene(120 + 3 * index, 100 * seed + index)
        gene = gene[:45] + b"ATG" + gene[48:]
        upstream, strand = b"TAATTAATTAAGGAGGTAAAACC", 1 if index % 3 else -1
        bases += generate_dna(200, 100 * seed + index)
        start = len(bases) + len(upstream) * (strand > 0)
        bases += upstream + gene if strand > 0 else reverse_complement(upstream + gene)
        genes.append(Feature("chr", "CDS", (Piece(start, start + len(gene), strand),)))
    return bases + generate_dna(200, seed), genes


def write_genome(directory, name, bases, genes):
    """The first gene is flagged as a pseudogene."""
    rows = []
    for index, gene in enumerate(genes):
        tags, strand = f"ID={index}" + ";pseudo=true" * (index == 0), "+" if gene.strand > 0 else "-"
        rows += [f"chr\t.\tCDS\t{start + 1}\t{end}\t.\t{strand}\t0\t{tags}\n" for start, end, _ in gene.pieces]
    directory.mkdir(exist_ok=True)
    (directory / f"{name}.fna.gz").write_bytes(gzip.compress(b">chr\n" + bases + b"\n"))
    (directory / f"{name}.gff3.gz").write_bytes(gzip.compress("".join(["##gff-version 3\n", *rows]).encode()))


@pytest.fixture(scope="module")
def data_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("data")
    for seed, name in enumerate("ab"):
        write_genome(directory / "prok", name, *generate_prokaryote(seed))
    for seed, name in enumerate(["phage", "plasmid"], 3):
        write_genome(directory / "phage", name, *generate_prokaryote(seed, gene_count=20))
    (directory / "phage" / "index.tsv").write_text("name\tcluster\ttrna\nphage\t7\t2\nplasmid\t\t0\n")
    for seed, name in enumerate(["chromosome", "records", "held_out"]):
        write_genome(directory / "euk", name, *generate_spliced_dna(100_000, seed))
    bases, genes = generate_spliced_dna(40_000, seed=3)
    write_genome(directory / "euk", "contig", bases, genes)
    (evidence_directory := directory / "evidence" / "contig").mkdir(parents=True)
    write_junctions(evidence_directory / "introns.gff", {intron: 9 for gene in genes for intron in list_introns(gene)})
    return directory


def build_arrays(data_directory, model_name, output_directory):
    """Run the command, and check that its one output file has the keys and dtypes of the resource."""
    main([str(data_directory), model_name, "--output-directory", str(output_directory)])
    (path,) = output_directory.iterdir()
    with np.load(path) as actual, np.load(get_resource_path(path.name)) as expected:
        assert {key: actual[key].dtype for key in actual} == {key: expected[key].dtype for key in expected}
        return dict(actual)


def compute_recall(finder, bases, expected_genes):
    called = {gene.pieces for gene in finder.predict_all_genes(make_genome(bases), PredictionOptions())}
    return np.mean([gene.pieces in called for gene in expected_genes])


def test_prokaryote_weights_find_genes_of_unseen_genome(data_directory, tmp_path, monkeypatch):
    monkeypatch.setattr(prokaryote, "CLADES", (("a",), ("b",)))
    for name in ("START_NETWORK", "GENE_NETWORK"):
        monkeypatch.setattr(prokaryote, name, getattr(prokaryote, name)._replace(step_count=60))
    weights = PretrainedWeights.from_arrays(build_arrays(data_directory, "prokaryote", tmp_path))
    bases, genes = generate_prokaryote(seed=2)
    assert compute_recall(train(make_genome(bases), weights=weights), bases, genes) > 0.9
    reference = load_reference(data_directory, "a")
    assert (len(reference.genes), len(reference.defective_genes)) == (59, 1)
    assert list_phages(data_directory) == [Phage("phage", 7, 2), Phage("plasmid", None, 0)]


@pytest.fixture
def eukaryote_sources(monkeypatch):
    monkeypatch.setattr(eukaryote, "SPECIES_SOURCES", dict.fromkeys(eukaryote.SPECIES_SOURCES, ("contig",)))
    monkeypatch.setattr(eukaryote, "GENERAL_SOURCES", ("chromosome", "records"))
    monkeypatch.setattr(eukaryote, "VERTEBRATE_CHROMOSOME", "chromosome")
    monkeypatch.setattr(eukaryote, "VERTEBRATE_GENE_SETS", ("records",))
    monkeypatch.setattr(eukaryote, "HELD_OUT_SOURCE", "held_out")


@pytest.mark.usefixtures("eukaryote_sources")
def test_eukaryote_models_find_genes_of_unseen_genome(data_directory, tmp_path):
    arrays = build_arrays(data_directory, "eukaryote", tmp_path)
    for prefix in ("general/", "vertebrate/", "sawfly/"):
        finder = SplicedFinder("", Model.from_arrays(arrays, prefix))
        assert compute_recall(finder, *generate_spliced_dna(100_000, 2)) > 0.7


@pytest.mark.usefixtures("eukaryote_sources")
def test_eukaryote_networks_find_genes_of_unseen_genome(data_directory, tmp_path, monkeypatch):
    monkeypatch.setattr(eukaryote, "SPECIES_SOURCES", {"sawfly": ("contig",)})
    monkeypatch.setattr(eukaryote_examples, "EVIDENCE_SETS", {("sawfly", "contig"): [("introns.gff",)]})
    for name in ("SITE_STEPS", "SEQUENCE_STEPS", "EVIDENCE_STEPS"):
        monkeypatch.setattr(eukaryote_networks, name, 15)
    networks = Networks.from_arrays(arrays := build_arrays(data_directory, "eukaryote-networks", tmp_path))
    shipped = pretrained.load_networks().to_arrays()
    assert {key: array.shape for key, array in arrays.items()} == {key: array.shape for key, array in shipped.items()}
    assert all(layers[-1].biases.any() for layers in (networks.sequence.exon_layers, networks.evidence.intron_layers))
    monkeypatch.setattr(pretrained, "load_networks", lambda: networks)
    finder = SplicedFinder("", pretrained.load_models()[pretrained.GENERAL])
    assert compute_recall(finder, *generate_spliced_dna(40_000, seed=4)) > 0.5


def test_organism_classifier_separates_training_genomes(data_directory, tmp_path, monkeypatch):
    monkeypatch.setattr(organism, "FRAGMENT_COUNTS", {"eukaryote": 4, "prokaryote": 4, "phage": 1})
    monkeypatch.setattr(organism, "NETWORK", organism.NETWORK._replace(step_count=60))
    network = Network.from_arrays(build_arrays(data_directory, "organism", tmp_path))
    for source in organism.load_sources(data_directory):
        statistics = organism._measure_fragments(source)[0]
        score = network({name: np.array([value]) for name, value in statistics.items()})[0]
        assert (score > 0) == (source.category == "eukaryote")


@pytest.mark.parametrize("model_name", ["prokaryote", "eukaryote", "eukaryote-networks", "organism", "unknown"])
def test_missing_data_or_unknown_model_is_a_usage_error(model_name, tmp_path):
    with pytest.raises(SystemExit, match="2"):
        main([str(tmp_path), model_name, "-o", str(tmp_path)])
    assert not list(tmp_path.iterdir())

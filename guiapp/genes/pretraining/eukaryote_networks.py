"""Fits the eukaryote finder's networks across species: for sites, then for exons and introns, then for evidence."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from guiapp.genes.eukaryote.arc_network import ArcInputs, ArcNetwork, Networks
from guiapp.genes.eukaryote.evidence_inputs import GraphEvidence, Reliability
from guiapp.genes.eukaryote.network_inputs import Sites
from guiapp.genes.eukaryote.site_network import SiteNetwork
from guiapp.genes.eukaryote.sites import EDGE
from guiapp.genes.pretraining.arc_network_fitting import GraphExample, fit_arc_network
from guiapp.genes.pretraining.eukaryote_examples import ExampleSet, iter_evidence_examples, iter_sequence_examples
from guiapp.genes.pretraining.evidence_noise import add_false_introns, simplify_protein_hints, thin_evidence
from guiapp.genes.pretraining.site_network_fitting import fit_site_network
from guiapp.runtime.arrays import Array, Floats

SITE_STEPS, SEQUENCE_STEPS, EVIDENCE_STEPS = 2000, 1500, 2000
# The fractions of the reads and of the genome that keep their evidence, and the false introns per real one.
EVIDENCE_VARIANTS = (1, 1, 0), (1, 0.5, 0), (0.15, 0.8, 0), (1, 0.9, 6)
_ADAPTATION_REGIONS = 15


def build_arrays(data_directory: Path) -> dict[str, Array]:
    """Return the contents of the networks file."""
    sequence_sets, evidence_sets = (list(f(data_directory)) for f in (iter_sequence_examples, iter_evidence_examples))
    return fit_networks(sequence_sets, evidence_sets).to_arrays()


def fit_networks(sequence_sets: Sequence[ExampleSet], evidence_sets: Sequence[ExampleSet]) -> Networks:
    sites = fit_sites(sequence_sets)
    sequence = fit_arc_network(
        list_sequence_examples(sequence_sets, sites), weigh_graphs(sequence_sets), SEQUENCE_STEPS
    )
    examples = [example for part in evidence_sets for example in iter_evidence_graphs(part, sites, sequence)]
    weights = weigh_graphs([part for part in evidence_sets for _ in EVIDENCE_VARIANTS])
    return Networks(sites, sequence, fit_arc_network(examples, weights, EVIDENCE_STEPS))


def weigh_graphs(example_sets: Sequence[ExampleSet]) -> Floats:
    """Weigh each species by the square root of its annotated arcs, and each graph by that of its own."""
    species = [part.species for part in example_sets for _ in part.graphs]
    counts = np.array([np.count_nonzero(graph.labels > 0) + 1 for part in example_sets for graph in part.graphs])
    indices = np.unique(species, return_inverse=True)[1]
    return np.sqrt(counts) * (np.sqrt(np.bincount(indices, counts)) / np.bincount(indices, np.sqrt(counts)))[indices]


def fit_sites(example_sets: Sequence[ExampleSet]) -> SiteNetwork:
    """Use every annotated site, and a sample of the others that favours the likely ones."""
    random, parts, species = np.random.default_rng(0), [], []
    for part in example_sets:
        for graph, (_, sites, exon_sites, _), labels, _ in part.graphs:
            site_labels = np.full(len(sites.types), -1.0)
            np.maximum.at(site_labels, exon_sites.ravel(), np.tile(labels[: len(graph.exons)], 2))
            is_drawn = random.random(len(site_labels)) < np.maximum(3 * np.sqrt(sites.posteriors), 0.02)
            rows = (sites.types != EDGE) & ((site_labels > 0) | (site_labels < 0) & is_drawn)
            parts.append((sites.windows[rows], sites.types[rows], site_labels[rows] > 0))
            species += [part.species] * int(rows.sum())
    windows, types, is_annotated = map(np.concatenate, zip(*parts, strict=True))
    site_counts = Counter(species)
    return fit_site_network(
        windows, types, is_annotated, np.array([site_counts[s] for s in species]) ** -0.5, SITE_STEPS
    )


def list_sequence_examples(example_sets: Sequence[ExampleSet], sites: SiteNetwork) -> list[GraphExample]:
    return [
        GraphExample(labelled.graph, inputs, labelled.labels)
        for part in example_sets
        for labelled, inputs in zip(part.graphs, _iter_inputs(part, sites), strict=True)
    ]


def iter_evidence_graphs(part: ExampleSet, sites: SiteNetwork, sequence: ArcNetwork) -> Iterator[GraphExample]:
    offsets = list(map(sequence.score_arcs, _iter_inputs(part, sites)))
    pairs, random = list(zip(part.graphs, offsets, strict=True)), np.random.default_rng(0)
    real = [GraphEvidence.from_region(labelled.region, labelled.graph, scores) for labelled, scores in pairs]
    for index, (read_fraction, block_fraction, noise_rate) in enumerate(EVIDENCE_VARIANTS):
        thinned = (thin_evidence(graph, read_fraction, block_fraction, random) for graph in real)
        evidence = [add_false_introns(graph, noise_rate, random) for graph in thinned]
        evidence = list(map(simplify_protein_hints, evidence)) if index % 2 else evidence
        reliability = Reliability.merge([graph.measure_reliability() for graph in evidence])
        for (labelled, scores), graph in zip(pairs, evidence, strict=True):
            yield GraphExample(labelled.graph, graph.build_inputs(reliability), labelled.labels, scores)


def _iter_inputs(part: ExampleSet, sites: SiteNetwork) -> Iterator[ArcInputs]:
    """Adapt `sites` to the genome as training does, without its annotation."""
    if part.is_trained:
        graphs = part.graphs[:_ADAPTATION_REGIONS]
        sites = sites.adapt(*Sites.concatenate(graph.inputs.sites.select_plausible() for graph in graphs))
    return (graph.inputs.add_site_scores(sites) for graph in part.graphs)

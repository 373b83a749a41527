"""Fits the generic profile and the networks of the prokaryote finder."""

from collections.abc import Collection
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from guiapp.genes.pretraining.network_fitting import Hyperparameters, fit_network
from guiapp.genes.pretraining.prokaryote_data import (
    CLADES,
    PGAP,
    SHORT_GENES_CURATED,
    Phage,
    Reference,
    list_phages,
    load_reference,
)
from guiapp.genes.pretraining.prokaryote_examples import (
    LabelledBlock,
    get_fragmented_blocks,
    get_intact_blocks,
    get_shuffled_blocks,
    label_orfs,
    label_starts,
)
from guiapp.genes.pretraining.prokaryote_profile import fit_generic_model, fit_generic_profile
from guiapp.genes.prokaryote.calls import GeneCalls
from guiapp.genes.prokaryote.inputs import compute_gene_inputs, compute_start_inputs
from guiapp.genes.prokaryote.intrinsic_scores import compute_intrinsic_scores
from guiapp.genes.prokaryote.learning import learn_profile, train_unsupervised
from guiapp.genes.prokaryote.model import Networks, PretrainedWeights, Profile
from guiapp.genes.prokaryote.training import MIN_TRAINING_BASES
from guiapp.runtime.arrays import Array, Floats

START_NETWORK = Hyperparameters(unit_count=12, batch_size=256, step_count=2000, weight_decay=2e-3)
GENE_NETWORK = Hyperparameters(unit_count=16, batch_size=1024, step_count=2000, weight_decay=5e-4)
_PHAGE_WEIGHT = 1.5  # Gives the phages about half of the generic networks' training weight.
_HALF_PRECISION_KEYS = "profile.general.coding", "profile.general.opening"

type _TrainingSet = list[tuple[Profile, LabelledBlock]]


def build_arrays(data_directory: Path) -> dict[str, Array]:
    """Return the contents of the weights file."""
    arrays = fit_weights(data_directory, CLADES, list_phages(data_directory)).to_arrays()
    return arrays | {key: arrays[key].astype(np.float16) for key in _HALF_PRECISION_KEYS}


def fit_weights(data_directory: Path, clades: Collection[tuple[str, ...]], phages: list[Phage]) -> PretrainedWeights:
    """Fit on the genomes that `clades` and `phages` name. At least two clades are required."""
    # The thresholds for genetic codes and the organism classifier depend on the tables of these genomes.
    table_sources = [load_reference(data_directory, name) for clade in clades for name in clade if name not in PGAP]
    phage_references = [load_reference(data_directory, phage.name, "phage") for phage in phages]
    generic_profile = fit_generic_profile(table_sources, phage_references)
    species_set: _TrainingSet = []
    generic_set: _TrainingSet = []
    for clade in clades:
        # The networks must learn how the generic tables perform on species outside their training set.
        held_out_model = fit_generic_model([other for other in table_sources if other.name not in clade])
        for reference in (load_reference(data_directory, name) for name in clade):
            profile = replace(generic_profile, generic=held_out_model.with_code(reference.code))
            # Only curated annotations list the many short genes of plasmids and organelles.
            base_count, weight = (3_000_000, 4) if reference.name in SHORT_GENES_CURATED else (700_000, 1)
            blocks = get_fragmented_blocks(reference, base_count, weight) + get_shuffled_blocks(reference, 60_000, 0.05)
            generic_set += [(profile, block) for block in blocks]
            profile = learn_profile(profile.generic, *_train_species_table(reference))
            blocks = get_intact_blocks(reference) + get_fragmented_blocks(reference, 300_000, 0.15)
            species_set += [(profile, block) for block in blocks]
    for reference in phage_references:
        profile = replace(generic_profile, generic=generic_profile.generic.with_code(reference.code))
        blocks = get_intact_blocks(reference, _PHAGE_WEIGHT)
        generic_set += [(profile, block) for block in blocks + get_fragmented_blocks(reference, 30_000, 0.2)]
        if reference.genome.length >= MIN_TRAINING_BASES:
            profile = learn_profile(profile.generic, *_train_species_table(reference))
            species_set += [(profile, block) for block in get_intact_blocks(reference)]
    # With the starts of the other sources, a species' start network matches fewer experimentally verified starts.
    species_networks = _fit_networks(species_set, start_sources=table_sources)
    return PretrainedWeights(generic_profile, species_networks, _fit_networks(generic_set))


@cache
def _train_species_table(reference: Reference) -> tuple[Floats, list[GeneCalls]]:
    return train_unsupervised([block.candidates for block in get_intact_blocks(reference)])


def _fit_networks(blocks: _TrainingSet, start_sources: list[Reference] | None = None) -> Networks:
    """If `start_sources` is set, only the blocks of those genomes train the start network."""
    scored = [(compute_intrinsic_scores(profile, block.candidates), block) for profile, block in blocks]
    names = list(compute_start_inputs(scored[0][0]))
    pairs = [(scores, block) for scores, block in scored if start_sources is None or block.reference in start_sources]
    start_network = fit_network(names, [label_starts(*pair, names) for pair in pairs], START_NETWORK)
    best_starts = [scores.candidates.select_best(start_network(compute_start_inputs(scores))) for scores, _ in scored]
    names = list(compute_gene_inputs(scored[0][0], best_starts[0]))
    examples = [label_orfs(*pair, rows, names) for pair, rows in zip(scored, best_starts, strict=True)]
    return Networks(start_network, fit_network(names, examples, GENE_NETWORK))

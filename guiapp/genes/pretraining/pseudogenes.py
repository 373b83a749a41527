"""Fits the network that recognises broken genes, on breaks that are seeded in annotated genomes."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from guiapp.formats.loading.load import read_features
from guiapp.genes.common.finder import PredictionOptions
from guiapp.genes.common.network import Network, stack_inputs
from guiapp.genes.pretraining.network_fitting import Examples, Hyperparameters, fit_network
from guiapp.genes.pretraining.prokaryote_data import Reference, list_phages, load_reference
from guiapp.genes.pretraining.pseudogene_data import SeededGenome, seed_breaks
from guiapp.genes.prokaryote.blocks import get_block_index
from guiapp.genes.prokaryote.training import train
from guiapp.genes.pseudogenes.block import CalledBlock, iter_called_blocks
from guiapp.genes.pseudogenes.extension import FragmentPairs, find_fragment_pairs
from guiapp.genes.pseudogenes.inputs import compute_inputs
from guiapp.genome.feature import Feature
from guiapp.runtime.arrays import Array, BoolArray, Ints

# Their annotations flag pseudogenes, or are curated. The relatives of E. coli and the example are left for testing.
GENOMES = (
    "acholeplasma", "aeropyrum", "borrelia_turicatae", "brucella_chr2", "bsubtilis_168", "dehalococcoides",
    "desulfurococcus", "ehrlichia", "halobacterium_r1", "mgenitalium", "mjannaschii", "mtuberculosis_h37rv",
    "nocardiopsis_chr2", "roseobacter", "rprowazekii", "saureus_502a", "sinorhizobium_chr2", "synechocystis",
    "thermobaculum_chr2",
)  # fmt: skip
NETWORK = Hyperparameters(unit_count=32, batch_size=1024, step_count=8000, weight_decay=1e-5)
_SEEDED_FRACTION = 0.2
_SEEDED_SHIFTS = -1, 1, -1, 1, 0
_SEEDS = 0, 1, 2


def build_arrays(data_directory: Path) -> dict[str, Array]:
    """Return the contents of the weights file."""
    references = [load_reference(data_directory, name) for name in GENOMES]
    references += [load_reference(data_directory, name, "phage") for name in select_phages(data_directory, True)]
    return fit_break_network(references, NETWORK).to_arrays()


def select_phages(data_directory: Path, is_training: bool) -> list[str]:
    """The phages of even clusters are for training, and the others for testing."""
    phages = list_phages(data_directory)
    return [name for name, cluster, _ in phages if cluster is not None and (cluster % 2 == 0) == is_training]


def fit_break_network(references: Iterable[Reference], settings: Hyperparameters) -> Network:
    """The network's output plus the log of a genome's breaks per gene is the log-odds of a break."""
    parts, names, gene_count = [], [], 0
    for block, seeded in _iter_seeded_blocks(references):
        pairs = find_fragment_pairs(block)
        if len(pairs.start):
            inputs, (labels, is_used) = compute_inputs(block, pairs), _label_pairs(block, pairs, seeded)
            names, ones = list(inputs), np.ones(is_used.sum(), np.int64)
            parts.append(Examples(stack_inputs(inputs, names).T[is_used], labels[is_used], ones, ones.astype(float)))
        gene_count += int(block.genes.is_in_core.sum())
    network = fit_network(names, parts, settings)
    network.hidden_weights[0, -1] -= np.log(sum(part.labels.sum() for part in parts) / gene_count)
    return network


def _iter_seeded_blocks(references: Iterable[Reference]) -> Iterator[tuple[CalledBlock, SeededGenome]]:
    for reference in references:
        # The pieces of a programmed frameshift are neither intact genes nor seeded breaks.
        joined = [gene for gene in read_features(reference.annotation_path).select_kind("CDS") if len(gene.pieces) > 1]
        pieces = {(gene.seqid, piece) for gene in joined for piece in gene.pieces}
        intact = [gene for gene in reference.genes if (gene.seqid, gene.pieces[0]) not in pieces]
        defective = [*reference.defective_genes, *joined]
        for seed in _SEEDS:
            seeded = seed_breaks(reference.genome, intact, _SEEDED_FRACTION, seed, _SEEDED_SHIFTS, defective)
            finder = train(seeded.genome, reference.code.number)
            for block in range(len(get_block_index(seeded.genome))):
                for called in iter_called_blocks(finder, seeded.genome, block, PredictionOptions()):
                    yield called, seeded


def _label_pairs(block: CalledBlock, pairs: FragmentPairs, seeded: SeededGenome) -> tuple[BoolArray, BoolArray]:
    """Flag the pairs that restore a broken gene, and those whose answer is known."""
    starts, ends = _map_to_text(block, seeded.broken_genes)
    rows = np.searchsorted(ends, pairs.end)
    labels = (ends[rows] == pairs.end) & ((pairs.start - starts[rows]) % 3 == 0) & (pairs.site > starts[rows])
    # The annotation does not say where a real pseudogene is broken.
    starts, ends = _map_to_text(block, seeded.other_features)
    is_unknown = starts[np.searchsorted(ends, pairs.site - 30)] < pairs.site + 30
    return labels, block.candidates.chunks.is_in_core(pairs.end) & ~is_unknown


def _map_to_text(block: CalledBlock, features: list[Feature]) -> tuple[Ints, Ints]:
    """Return the starts and the ascending ends of the features that lie in the block, followed by a sentinel."""
    chunks, text_length = block.candidates.chunks, len(block.kmers)
    intervals = [(text_length, text_length)]
    limits = np.append(chunks.text_start[1:], chunks.strand_length)
    for row, first, last, shift in zip(chunks.sequence_index, chunks.text_start, limits, chunks.shift, strict=True):
        for feature in features:
            start, end = feature.start - shift, feature.end - shift
            if first <= start and end <= last and feature.seqid == block.index.names[row]:
                intervals.append((end, start) if feature.strand > 0 else (text_length - start, text_length - end))
    ends, starts = np.array(sorted(intervals)).T
    return starts, ends

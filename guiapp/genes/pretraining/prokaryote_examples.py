"""Turns annotated genomes into weighted examples for the networks of the prokaryote finder."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from guiapp.genes.common.network import stack_inputs
from guiapp.genes.pretraining.network_fitting import Examples
from guiapp.genes.pretraining.prokaryote_data import (
    CURATED,
    UNRELIABLE_STARTS,
    Reference,
)
from guiapp.genes.prokaryote.blocks import SPACER_LENGTH, BlockIndex, get_block_index
from guiapp.genes.prokaryote.candidates import Candidates, get_block_candidates
from guiapp.genes.prokaryote.inputs import compute_gene_inputs, compute_start_inputs
from guiapp.genes.prokaryote.intrinsic_scores import IntrinsicScores
from guiapp.genes.prokaryote.reference import match_genes
from guiapp.genome.genome import Genome
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Ints


class LabelledBlock(NamedTuple):
    reference: Reference
    block_index: BlockIndex
    candidates: Candidates
    weight: float


def _label_blocks(reference: Reference, genome: Genome, weight: float) -> list[LabelledBlock]:
    index = get_block_index(genome)
    # A genome's total weight grows with the square root of its length.
    weight = weight * reference.genome.length**0.5 / genome.length
    candidates = (get_block_candidates(genome, block, reference.code) for block in range(len(index)))
    return [LabelledBlock(reference, index, block, weight) for block in candidates]


@cache
def get_intact_blocks(reference: Reference, weight: float = 1) -> list[LabelledBlock]:
    return _label_blocks(reference, reference.genome, weight)


@cache
def get_fragmented_blocks(reference: Reference, base_count: int, weight: float) -> list[LabelledBlock]:
    """Write random gaps over the first `base_count` bases, to produce partial genes and short contigs."""
    longest = max(reference.genome.sequences.values(), key=lambda contig: contig.length)
    bases = np.frombuffer(longest.get_bases(0, min(base_count, longest.length)), np.uint8).copy()
    gaps = np.cumsum(
        np.exp(np.random.default_rng(len(bases) + longest.length).uniform(np.log(300), np.log(100_000), 2000))
    ).astype(int)
    bases[gaps[gaps < len(bases) - SPACER_LENGTH, None] + np.arange(SPACER_LENGTH)] = ord("N")
    return _label_blocks(reference, Genome.from_sequences(Sequence(longest.name, bases.tobytes())), weight)


@cache
def get_shuffled_blocks(reference: Reference, base_count: int, weight: float) -> list[LabelledBlock]:
    """Shuffle the first `base_count` bases. Without such DNA, its short chance ORFs would pass for a phage's genes."""
    first, no_genes = reference.genome.first, reference.genes.take(np.arange(0))
    bases = np.frombuffer(first.get_bases(0, min(base_count, first.length)), np.uint8)
    genome = Genome.from_sequences(Sequence(first.name, np.random.default_rng(0).permutation(bases).tobytes()))
    unannotated = replace(reference, genes=no_genes, defective_genes=no_genes, verified_genes=no_genes)
    return _label_blocks(unannotated, genome, weight)


def label_starts(scores: IntrinsicScores, block: LabelledBlock, input_names: list[str]) -> Examples:
    """Return one group per annotated ORF with several starts. A verified start overrides the annotated one."""
    candidates, reference = scores.candidates, block.reference
    gene_sets = reference.genes, reference.verified_genes
    is_annotated, is_verified = (match_genes(candidates, block.block_index, genes)[1] for genes in gene_sets)
    has_verified_start = np.bincount(candidates.orf_index, is_verified) > 0
    labels = np.where(has_verified_start[candidates.orf_index], is_verified, is_annotated)
    annotated_weight = 1 if reference.name in CURATED else 0 if reference.name in UNRELIABLE_STARTS else 0.7
    verified_weight = 3 * (len(reference.genes) / max(len(reference.verified_genes), 1)) ** 0.5
    weights, sizes = (np.where(has_verified_start, verified_weight, annotated_weight), np.diff(candidates.offsets))
    is_used = (weights > 0) & (sizes > 1) & (np.bincount(candidates.orf_index, labels) == 1)
    rows, inputs = is_used[candidates.orf_index], stack_inputs(compute_start_inputs(scores), input_names).T
    return Examples(inputs[rows], labels[rows], sizes[is_used], weights[is_used] * block.weight)


def label_orfs(scores: IntrinsicScores, block: LabelledBlock, rows: Ints, input_names: list[str]) -> Examples:
    """Return one example per ORF, read from its start in `rows`."""
    candidates, defective = scores.candidates, block.reference.defective_genes
    labels = match_genes(candidates, block.block_index, block.reference.genes)[0]
    # An ORF inside a pseudogene is neither a positive nor a reliable negative example.
    chunk, middle = candidates.chunks.locate(candidates.start[rows] + candidates.length[rows] // 2)
    strand = np.where(candidates.start[rows] < candidates.chunks.strand_length, 1, -1)
    is_inside = (defective.start[:, None] <= middle) & (middle < defective.end[:, None])
    is_inside &= defective.strand[:, None] == strand
    is_inside &= block.block_index.locate_features(defective)[:, None] == candidates.chunks.sequence_index[chunk]
    is_used, weights = labels | ~is_inside.any(axis=0), np.full(len(rows), block.weight)
    inputs = stack_inputs(compute_gene_inputs(scores, rows), input_names).T
    return Examples(inputs[is_used], labels[is_used], np.ones(is_used.sum(), np.int64), weights[is_used])

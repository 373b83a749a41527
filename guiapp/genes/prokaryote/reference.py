"""Matches candidates to annotated genes, for supervised training."""

import numpy as np

from guiapp.genes.prokaryote.blocks import BlockIndex
from guiapp.genes.prokaryote.candidates import Candidates
from guiapp.genome.features import Features
from guiapp.runtime.arrays import BoolArray, Ints

_FRAME_STRIDE = 1 << 36  # The range of sort keys for one frame of one sequence.


def match_genes(candidates: Candidates, index: BlockIndex, genes: Features) -> tuple[BoolArray, BoolArray]:
    """Flag the ORFs that end inside one of `genes` and in its frame, and the starts that are those genes' starts."""
    genes = genes.take((genes.piece_count == 1) & (index.locate_features(genes) >= 0))
    if not len(genes):
        return np.zeros(len(candidates.orfs), bool), np.zeros(len(candidates.start), bool)
    is_reverse = genes.strand < 0
    first_bases = np.where(is_reverse, genes.end - 1 - genes.phase, genes.start + genes.phase)
    starts = _compute_sort_keys(index.locate_features(genes), is_reverse, first_bases)
    order = np.argsort(starts)
    starts, ends = starts[order], np.maximum.accumulate((starts + genes.end - genes.start)[order])

    chunks = candidates.chunks
    chunk, position = chunks.locate(candidates.start)
    is_reverse = candidates.start >= chunks.strand_length
    keys = _compute_sort_keys(chunks.sequence_index[chunk], is_reverse, position)
    last_codon = keys + candidates.length - 3
    gene = np.searchsorted(starts, last_codon, "right") - 1
    is_inside = (gene >= 0) & (last_codon < ends[gene])
    is_same_start = np.where(candidates.partial5, starts[gene] < keys, np.isin(keys, starts))
    return is_inside[candidates.offsets[:-1]], is_inside & is_same_start


def _compute_sort_keys(sequence_index: Ints, is_reverse: BoolArray, position: Ints) -> Ints:
    """Keys increase from 5' to 3' within one reading frame of one sequence."""
    stranded_position = np.where(is_reverse, -position, position) + _FRAME_STRIDE // 2
    return (sequence_index * 6 + is_reverse * 3 + stranded_position % 3) * _FRAME_STRIDE + stranded_position

"""Evenly spaced blocks of a genome, from which its statistics are estimated in bounded time."""

from dataclasses import replace

import numpy as np

from guiapp.genome.columns import compute_offsets
from guiapp.genome.contig_batches import ContigBatch
from guiapp.genome.genome import Genome

DEFAULT_BLOCK_LENGTH = 1 << 14


def get_block_sample(genome: Genome, base_count: int, block_length: int = DEFAULT_BLOCK_LENGTH) -> ContigBatch:
    """Return about `base_count` bases, or all of a smaller genome. A block is split where a sequence ends."""

    def read_blocks() -> ContigBatch:
        sequences = list(genome.sequences.values())
        offsets = compute_offsets([sequence.length for sequence in sequences])
        stride = max(block_length, genome.length * block_length // base_count)
        pieces = []
        for start in range(0, genome.length, stride):
            end = min(start + block_length, genome.length)
            for index in range(np.searchsorted(offsets, start, "right") - 1, np.searchsorted(offsets, end)):
                sequence, offset = sequences[index], int(offsets[index])
                bases = sequence.get_bases(max(start - offset, 0), min(end - offset, sequence.length))
                pieces.append(replace(sequence, source=bases, circular=False))
        return ContigBatch(pieces)

    return genome.cache.get(("block sample", base_count, block_length), read_blocks)

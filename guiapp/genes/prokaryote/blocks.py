"""Partitions a genome into blocks of similar size: long sequences are split, and short ones share a block.

A core is one interval of the partition. A chunk is a core with margins, so that it contains its genes whole.
"""

from dataclasses import dataclass

import numpy as np

from guiapp.genes.common.contig_index import ContigIndex
from guiapp.genome.bases import MIN_GAP_LENGTH, encode_bases, reverse_complement
from guiapp.genome.columns import compute_offsets, expand_ranges
from guiapp.genome.genetic_code import GeneticCode
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.orfs import classify_codons, find_orfs
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import BoolArray, Ints

BLOCK_LENGTH = 500_000
SPACER_LENGTH = 64  # Unknown bases around each chunk; more than the largest offset of any k-mer lookup.
SAMPLE_BASES, _WINDOW_LENGTH = 120_000, 10_000
_CONTEXT_LENGTH = 3000  # Bases past a core's last ORF in which genes still affect its calls.
_MAX_MARGIN = 192_000  # The longest known bacterial genes have about 110,000 bases.
_SEQUENCE_STRIDE = 1 << 40


@dataclass(frozen=True, eq=False)
class BlockIndex(ContigIndex):
    """Block b consists of the cores `core_offsets[b]` to `core_offsets[b + 1]`."""

    core_sequence: Ints
    core_start: Ints
    core_end: Ints
    core_offsets: Ints

    def __len__(self) -> int:
        return len(self.core_offsets) - 1

    def get_sequence_indices(self, block: int) -> Ints:
        return self.core_sequence[self.core_offsets[block] : self.core_offsets[block + 1]]

    def find_blocks(self, locus: Locus) -> list[int]:
        """Return the blocks whose genes may overlap `locus`, also across the origin."""
        index = self.indices[locus.seqid]
        cores = np.arange(*np.searchsorted(self.core_sequence, [index, index + 1]))
        shifts = np.array([[-1], [0], [1]]) * self.lengths[index]
        low, high = locus.start - _MAX_MARGIN, locus.end + _MAX_MARGIN
        is_near = (self.core_start[cores] + shifts < high) & (self.core_end[cores] + shifts > low)
        blocks = np.searchsorted(self.core_offsets, cores[is_near.any(axis=0)], "right") - 1
        return sorted(set(blocks.tolist()))


@dataclass(frozen=True, eq=False)
class Chunks:
    """Maps a block's text to sequence coordinates. Arrays have one row per chunk.

    The text is the chunks between spacers, followed by the reverse complement of that. Every gene therefore reads
    left to right, and position x is complementary to position `2 * strand_length - 1 - x`.
    """

    strand_length: int
    sequence_index: Ints
    text_start: Ints
    shift: Ints  # Added to a text position to give the sequence coordinate.
    core_start: Ints
    core_end: Ints

    def to_forward(self, start: Ints, end: Ints) -> tuple[Ints, Ints]:
        """Map text intervals to the forward half of the text."""
        is_reverse, length = start >= self.strand_length, 2 * self.strand_length
        return np.where(is_reverse, length - end, start), np.where(is_reverse, length - start, end)

    def locate(self, position: Ints) -> tuple[Ints, Ints]:
        """Return the chunk index and the sequence coordinate of each text position."""
        position = np.minimum(position, 2 * self.strand_length - 1 - position)
        chunk = np.searchsorted(self.text_start, position, "right") - 1
        return chunk, position + self.shift[chunk]

    def is_in_core(self, gene_end: Ints) -> BoolArray:
        """Flag genes whose last base lies in a core. Only that core's block reports them."""
        chunk, last_base = self.locate(gene_end - 1)
        return (last_base >= self.core_start[chunk]) & (last_base < self.core_end[chunk])


def get_block_index(genome: Genome) -> BlockIndex:
    def build_index() -> BlockIndex:
        lengths = np.array([sequence.length for sequence in genome.sequences.values()], np.int64)
        core_counts = -(-lengths // BLOCK_LENGTH)
        sequence = np.repeat(np.arange(len(lengths)), core_counts)
        rank = expand_ranges(np.zeros_like(core_counts), core_counts)
        start, end = (lengths[sequence] * part // core_counts[sequence] for part in (rank, rank + 1))
        block = compute_offsets(end - start + SPACER_LENGTH)[:-1] // BLOCK_LENGTH
        offsets = np.append(np.flatnonzero((np.diff(block, prepend=-1) > 0) | (rank > 0)), len(sequence))
        origins = np.arange(len(lengths)) * _SEQUENCE_STRIDE
        return BlockIndex(tuple(genome.sequences), lengths, origins, sequence, start, end, offsets)

    return genome.cache.get("prokaryote block index", build_index)


def read_block(genome: Genome, block: int, code: GeneticCode) -> tuple[Chunks, bytes]:
    """Return the block's chunks and the forward half of its text."""
    index = get_block_index(genome)
    cores = slice(*index.core_offsets[block : block + 2])
    sequence_indices, starts, ends = (index.core_sequence[cores], index.core_start[cores], index.core_end[cores])
    chunk_starts, texts = [], []
    for row, start, end in zip(sequence_indices.tolist(), starts.tolist(), ends.tolist(), strict=True):
        sequence = genome[index.names[row]]
        chunk_starts.append(start - _measure_margin(sequence, start, -1, code))
        texts.append(sequence.get_bases(chunk_starts[-1], end + _measure_margin(sequence, end, 1, code)))
    offsets = compute_offsets([len(text) + SPACER_LENGTH for text in texts]) + SPACER_LENGTH
    shifts = np.array(chunk_starts) - offsets[:-1]
    chunks = Chunks(int(offsets[-1]), sequence_indices, offsets[:-1], shifts, starts, ends)
    return chunks, (b"N" * SPACER_LENGTH).join([b"", *texts, b""])


def sample_genome(genome: Genome, base_count: int = SAMPLE_BASES) -> Genome:
    """Return evenly spaced windows of about `base_count` bases in total, as linear sequences."""
    index = get_block_index(genome)
    mean_length = int(np.clip(index.lengths.sum() // max(len(index.names), 1), 300, _WINDOW_LENGTH))
    offsets = compute_offsets(-(-index.lengths // _WINDOW_LENGTH))
    window_count = min(base_count // mean_length, offsets[-1])
    selected = np.linspace(0, offsets[-1] - 1, window_count).astype(np.int64)
    rows = np.searchsorted(offsets, selected, "right") - 1
    windows: list[Sequence] = []
    for row, start in zip(rows.tolist(), ((selected - offsets[rows]) * _WINDOW_LENGTH).tolist(), strict=True):
        sequence = genome[index.names[row]]
        bases = sequence.get_bases(start, min(start + _WINDOW_LENGTH, sequence.length))
        windows.append(Sequence(str(len(windows)), bases))
    return Genome.from_sequences(*windows)


def _measure_margin(sequence: Sequence, boundary: int, direction: int, code: GeneticCode) -> int:
    """Return how many bases past a core's `boundary` contain the end of every ORF that crosses it."""
    remaining = boundary if direction < 0 else sequence.length - boundary
    limit = sequence.length + SPACER_LENGTH if sequence.circular else remaining
    margin = _CONTEXT_LENGTH
    while margin < min(limit, _MAX_MARGIN):
        bases = sequence.get_bases(*sorted((boundary, boundary + direction * margin)))
        strands = encode_bases(bases + b"N" * MIN_GAP_LENGTH + reverse_complement(bases))
        if not len(find_orfs(classify_codons(strands, code, code.starts), margin - 5)):
            break
        margin *= 2
    return min(margin + _CONTEXT_LENGTH, limit)

"""The candidate genes of a block: its ORFs, and the possible starts of each."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from guiapp.genes.common.markov import encode_kmers
from guiapp.genes.prokaryote.blocks import BlockIndex, Chunks, read_block
from guiapp.genes.prokaryote.gc_levels import get_gc_level
from guiapp.genes.prokaryote.orf_starts import find_orfs_with_starts, list_codons
from guiapp.genome.bases import encode_bases, find_gaps, reverse_complement_encoded
from guiapp.genome.columns import compute_offsets, expand_ranges
from guiapp.genome.genetic_code import CODONS, COMMON_START_CODONS, GeneticCode
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.orfs import Orfs
from guiapp.runtime.arrays import BoolArray, Codes, Floats, Ints
from guiapp.runtime.kernel import kernel

ORDER = 5  # A k-mer is two codons.
UNKNOWN_KMER = 4096
MIN_CDS_LENGTH = 60
ATG, GTG, TTG = map(CODONS.index, COMMON_START_CODONS)
_IS_COMMON_START = np.isin(np.arange(64), (ATG, GTG, TTG))
_PROKARYOTE_CODES = 11, 4, 15, 25
_GC_FLANK_LENGTHS = np.array([200, 3000])
_GAP_WIDTH = 100_000  # Added for each gap on the axis of `Candidates.axis_start`.


@dataclass(frozen=True, eq=False)
class Candidates:
    """ORF i has the starts `offsets[i]` to `offsets[i + 1]`, longest first. Positions index the block's text."""

    chunks: Chunks
    kmers: Ints
    orfs: Orfs
    gc: Floats  # Shape (ORFs, 2): the GC fraction of each ORF with short and with long flanks.
    region_index: Ints  # For each ORF, the number of gaps before it in the forward half of the text.
    offsets: Ints
    start: Ints
    partial5: BoolArray  # The start is a gap or a sequence end, not a start codon.

    @cached_property
    def orf_index(self) -> Ints:
        """For each start."""
        return np.repeat(np.arange(len(self.orfs)), np.diff(self.offsets))

    @cached_property
    def gc_level(self) -> Ints:
        """For each ORF with its short flanks."""
        return get_gc_level(self.gc[:, 0])

    @cached_property
    def end(self) -> Ints:
        return self.orfs.end[self.orf_index]

    @cached_property
    def length(self) -> Ints:
        return self.end - self.start

    @cached_property
    def axis_start(self) -> Ints:
        """Starts on an axis where no gene has a neighbour across a gap, and -x is x on the other strand."""
        shift, length = self.region_index * _GAP_WIDTH, self.chunks.strand_length
        return self.start + np.where(self.orfs.start < length, shift, -2 * length - shift)[self.orf_index]

    @cached_property
    def start_codon(self) -> Ints:
        """The codon index of each start; 64 if it is partial or an unknown base follows it."""
        return np.where(self.partial5, 64, self.kmers[self.start + 5] >> 6)

    def truncate(self, last_rows: Ints) -> tuple[Candidates, Ints]:
        """Keep each ORF's starts up to its row in `last_rows`, and drop empty ORFs. Also return the kept rows."""
        orfs = np.flatnonzero(last_rows >= self.offsets[:-1])
        first, end = self.offsets[orfs], np.minimum(last_rows[orfs] + 1, self.offsets[orfs + 1])
        rows = expand_ranges(first, end)
        return replace(
            self,
            orfs=self.orfs.take(orfs),
            gc=self.gc[orfs],
            region_index=self.region_index[orfs],
            offsets=compute_offsets(end - first),
            start=self.start[rows],
            partial5=self.partial5[rows],
        ), rows

    def find_last_above(self, scores: Floats, thresholds: Floats) -> Ints:
        """Return each ORF's last start that scores above the ORF's threshold. Every ORF must have one."""
        rows = np.flatnonzero(scores > thresholds[self.orf_index])
        return rows[np.searchsorted(rows, self.offsets[1:]) - 1]

    def find_orf_end(self, index: BlockIndex, codon: Locus) -> int | None:
        """Return the text end of the ORF that contains a stranded `codon`, if it is a candidate of this block."""
        orfs, chunks, sequence = self.orfs, self.chunks, index.indices[codon.seqid]
        chunk, low = chunks.locate(chunks.to_forward(orfs.start, orfs.end)[0])
        offset = (codon.start - low) % index.lengths[sequence]
        is_match = (offset < orfs.end - orfs.start) & (offset % 3 == 0)
        is_match &= chunks.sequence_index[chunk] == sequence
        ends = orfs.end[is_match & ((orfs.start >= chunks.strand_length) == (codon.strand < 0))]
        return next(iter(ends[chunks.is_in_core(ends)].tolist()), None)

    def select_best(self, scores: Floats) -> Ints:
        """Return the row of each ORF's highest-scoring start."""
        rows = np.empty(len(self.orfs), np.int64)
        _find_group_argmax(scores.astype(np.float32, copy=False), self.orf_index, rows)
        return rows

    def compute_deficits(self, scores: Floats) -> Floats:
        """Return how much less each start scores than the best start of its ORF."""
        return scores[self.select_best(scores)][self.orf_index] - scores

    def compute_probabilities(self, log_odds: Floats) -> Floats:
        """Return the softmax of `log_odds` over the starts of each ORF."""
        weights = np.exp(-np.minimum(self.compute_deficits(log_odds), 50))
        return weights / np.add.reduceat(weights, self.offsets[:-1])[self.orf_index]


def get_block_candidates(genome: Genome, block: int, code: GeneticCode, use_cache: bool = False) -> Candidates:
    """Candidates take 10 bytes per base, so a new result is cached only if `use_cache` is set."""

    def build_candidates() -> Candidates:
        return find_candidates(*read_block(genome, block, code), code)

    key = "prokaryote candidates", block, code.number
    return genome.cache.get(key, build_candidates) if use_cache or key in genome.cache else build_candidates()


def find_candidates(chunks: Chunks, forward_text: bytes, code: GeneticCode) -> Candidates:
    forward = encode_bases(forward_text)
    codes = np.concatenate([forward, reverse_complement_encoded(forward)])
    kmers = encode_kmers(codes, ORDER)
    positions, kinds = list_codons(codes, kmers, code, _select_start_codons(code), forward_text)
    orfs, offsets, starts = find_orfs_with_starts(positions, kinds, MIN_CDS_LENGTH)
    partial5 = np.zeros(len(starts), bool)
    partial5[offsets[:-1]] = orfs.partial5
    gc, region_index = _measure_flanks(chunks, codes, orfs)
    return Candidates(chunks, kmers, orfs, gc, region_index, offsets, starts, partial5)


def _select_start_codons(code: GeneticCode) -> BoolArray:
    """Flag the start codons to consider. The others that `code` allows begin at most one gene in 200."""
    if code.number == 1:
        return np.arange(64) == ATG
    return code.starts & (_IS_COMMON_START | (code.number not in _PROKARYOTE_CODES))


def _measure_flanks(chunks: Chunks, codes: Codes, orfs: Orfs) -> tuple[Floats, Ints]:
    """Return `Candidates.gc` and `Candidates.region_index`. Flanks end at gaps."""
    gap_starts, gap_ends = find_gaps(codes[: chunks.strand_length])
    low, high = chunks.to_forward(orfs.start, orfs.end)
    region_index = np.searchsorted(gap_ends, low, "right")
    low = np.maximum(low - _GC_FLANK_LENGTHS[:, None], gap_ends[region_index - 1])
    high = np.minimum(high + _GC_FLANK_LENGTHS[:, None], gap_starts[region_index])
    gc_sums = np.empty(chunks.strand_length + 1, np.int32)
    _accumulate_gc(codes, gc_sums)
    return ((gc_sums[high] - gc_sums[low]) / (high - low)).astype(np.float32).T, region_index


@kernel
def _accumulate_gc(codes: Codes, sums: Ints) -> None:
    total = sums[0] = 0
    for position in range(len(sums) - 1):
        total += (codes[position] == 1) | (codes[position] == 2)
        sums[position + 1] = total


@kernel
def _find_group_argmax(scores: Floats, groups: Ints, rows: Ints) -> None:
    # One loop without branches: groups are so small that exiting an inner loop would cost more than running it.
    best_row, best_key = 0, -(1 << 32)
    for row in range(len(scores)):
        bits = np.int64(np.float32(scores[row]).view(np.int32))
        key = (groups[row] << 32) + (-(bits & 0x7FFFFFFF) if bits < 0 else bits)  # Sorts by group, then by score.
        best_row = max(best_row, row * (key > best_key))
        best_key = max(best_key, key)
        rows[np.uint64(groups[row])] = best_row

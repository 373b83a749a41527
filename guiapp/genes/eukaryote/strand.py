"""One strand of a region, in the encodings that scoring and fitting read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from guiapp.genes.common.markov import encode_kmers
from guiapp.genome.bases import AMBIGUOUS, encode_bases, find_gaps, reverse_complement
from guiapp.genome.genetic_code import GeneticCode
from guiapp.genome.orfs import classify_codons
from guiapp.runtime.arrays import Array, BoolArray, Codes, Floats, Ints

PADDING = 128  # N on either side, so that no window leaves the arrays.
MARKOV_ORDER = 5
KMER_COUNT = 4 ** (MARKOV_ORDER + 1) + 1  # Includes the unknown k-mer.
UNKNOWN_KMER = np.uint16(KMER_COUNT - 1)
GC_RADIUS = 300  # Bases on either side over which local G+C is measured.
_GC_BIN_COUNT = 5  # Each bin of local G+C has separate Markov chains.
_GC_BLOCK_LENGTH = 32

type StrandPair = tuple[Strand, Strand]  # Forward and reverse.


@dataclass(frozen=True, eq=False)
class Strand:
    """Local positions index `bases`. Forward coordinates are the same for both strands."""

    bases: bytes  # 5' to 3', padded.
    sign: int
    origin: int  # The forward coordinate of the lowest padded base.

    @cached_property
    def codes(self) -> Codes:
        return encode_bases(self.bases)

    @cached_property
    def triplets(self) -> Ints:
        return encode_kmers(self.codes, 2)

    @cached_property
    def kmers(self) -> Ints:
        return encode_kmers(self.codes, MARKOV_ORDER)

    @cached_property
    def is_masked(self) -> BoolArray:
        return np.frombuffer(self.bases, np.uint8) >= ord("a")

    @cached_property
    def segments(self) -> tuple[Ints, Ints]:
        """The local starts and ends of the intervals between gaps."""
        starts, ends = find_gaps(self.codes)
        return ends[:-1], starts[1:]

    @cached_property
    def forward_segments(self) -> tuple[Ints, Ints]:
        """The `segments` of a forward strand, in forward coordinates."""
        return self.to_forward(self.segments[0]), self.to_forward(self.segments[1])

    @property
    def gap_starts(self) -> Ints:
        return self.forward_segments[1]

    def to_forward(self, positions: Ints) -> Ints:
        """Convert local positions between bases to forward coordinates."""
        return self.origin + (positions if self.sign > 0 else len(self.bases) - positions)

    def to_forward_ranges(self, starts: Ints, ends: Ints) -> tuple[Ints, ...]:
        """Return the forward starts and ends of local ranges."""
        return (self.to_forward(starts), self.to_forward(ends))[:: self.sign]

    def to_local_ranges(self, records: Array) -> tuple[Ints, Ints]:
        """Return the local 5' and 3' boundaries of records that have a forward "start" and "end"."""
        starts, ends = records["start"] - self.origin, records["end"] - self.origin
        return (starts, ends) if self.sign > 0 else (len(self.bases) - ends, len(self.bases) - starts)

    def classify_codons(self, code: GeneticCode) -> Codes:
        return classify_codons(self.codes, code, np.zeros(64, bool), self.bases)

    def measure_gc(self, positions: Ints) -> Floats:
        """Return the G+C fraction within `GC_RADIUS` of each position, without crossing a gap."""
        starts, ends = self.segments
        segment = np.clip(np.searchsorted(starts, positions, "right") - 1, 0, len(starts) - 1)
        low = np.clip(positions - GC_RADIUS, starts[segment], ends[segment])
        high = np.clip(positions + GC_RADIUS, starts[segment], ends[segment])
        return self.count_gc(low, high) / np.maximum(high - low, 1)

    def count_gc(self, starts: Ints, ends: Ints) -> Ints:
        return self._gc_prefix_sums[ends] - self._gc_prefix_sums[starts]

    def get_binned_kmers(self, gc_bin_edges: Floats) -> Ints:
        """Return `kmers`, each offset by `KMER_COUNT` times the index of its GC bin."""
        starts, length = self.segments[0], len(self.codes)
        if not len(gc_bin_edges) or not len(starts):
            return self.kmers
        blocks = np.sort(np.append(np.arange(0, length, _GC_BLOCK_LENGTH), starts), kind="stable")
        bins = np.searchsorted(gc_bin_edges, self.measure_gc(blocks)).astype(np.uint16)
        return self.kmers + np.repeat(bins * np.uint16(KMER_COUNT), np.diff(blocks, append=length))

    def get_windows(self, positions: Ints, before: int, after: int) -> Codes:
        return self.codes[positions[:, None] + np.arange(-before, after)]

    @cached_property
    def _gc_prefix_sums(self) -> Ints:
        sums = np.zeros(len(self.codes) + 1, np.int32)
        np.cumsum((self.codes == 1) | (self.codes == 2), out=sums[1:])
        return sums


def build_strands(start: int, bases: bytes, soft_masked: bool) -> StrandPair:
    """`start` is the forward coordinate of `bases`. Lower case is kept only if `soft_masked` is set."""
    padded = b"N" * PADDING + (bases if soft_masked else bases.upper()) + b"N" * PADDING
    return Strand(padded, 1, start - PADDING), Strand(reverse_complement(padded), -1, start - PADDING)


def compute_gc_bin_edges(strands: list[Strand]) -> Floats:
    """Return the inner edges of equally wide bins over the range of local G+C in `strands`."""
    strands = [strand for strand in strands if len(strand.segments[0])]
    gc = [strand.measure_gc(np.flatnonzero(strand.codes[::499] < AMBIGUOUS) * 499) for strand in strands]
    low, high = np.quantile(np.concatenate([*gc, [0.4]]), [0.01, 0.99])
    return np.linspace(low, high, _GC_BIN_COUNT + 1)[1:-1]

"""The bases and the RNA evidence around one gene, in coordinates that run from 0 along the gene's strand."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from guiapp.evidence.gene_evidence import GeneEvidence
from guiapp.evidence.splice_motifs import infer_strands
from guiapp.genome.bases import reverse_complement
from guiapp.genome.hints import INTRON, RNA
from guiapp.genome.locus import Locus
from guiapp.runtime.arrays import Floats

type Interval = tuple[int, int]
type Intervals = tuple[Interval, ...]  # Ascending and disjoint.


class Chain(NamedTuple):
    """The long reads or transcripts that have the same introns, with their outermost ends."""

    exons: Intervals
    read_count: float


def list_introns(exons: Intervals) -> Intervals:
    return tuple([(left[1], right[0]) for left, right in pairwise(exons)])


def list_exons(introns: Iterable[Interval], start: int, end: int) -> Intervals:
    """Return the range from `start` to `end` without those of the ascending `introns` that lie inside it."""
    edges = [start, *(edge for intron in introns if start < intron[0] and intron[1] < end for edge in intron), end]
    return tuple(zip(edges[::2], edges[1::2], strict=True))


def select_overlapping_intervals(intervals: Iterable[Interval], start: int, end: int) -> Intervals:
    return tuple([interval for interval in intervals if interval[0] < end and interval[1] > start])


def move_intervals(intervals: Intervals, shift: int, is_reversed: bool) -> Intervals:
    """Map each position x to `shift + x` or, if `is_reversed`, to `shift - x`."""
    if is_reversed:
        return tuple([(shift - end, shift - start) for start, end in reversed(intervals)])
    return tuple([(shift + start, shift + end) for start, end in intervals])


@dataclass(frozen=True, eq=False)
class GeneRegion:
    bases: bytes  # In upper case.
    depth: Floats | None
    junctions: dict[Interval, float]  # The reads of each intron that is canonical on the gene's strand.
    chains: list[Chain]  # Only those whose introns are all in `junctions`. They may exceed the region.

    @classmethod
    def from_evidence(cls, evidence: GeneEvidence, locus: Locus) -> GeneRegion:
        seqid, start, end, strand = locus
        sequence, hints = evidence.sequences[seqid], evidence.get_hints(seqid, start, end)
        hints = hints[(hints["kind"] == INTRON) & (hints["source"] == RNA) & (hints["strand"] != -strand)]
        junctions: dict[Interval, float] = {}
        for left, right, count in hints[infer_strands(sequence, hints) == strand][["start", "end", "count"]].tolist():
            junctions[left - start, right - start] = junctions.get((left - start, right - start), 0) + count
        transcripts = evidence.get_transcripts(seqid, start, end)
        transcripts = transcripts.take((transcripts.source == RNA) & (transcripts.strand == strand))
        blocks, chains = transcripts.blocks[["start", "end"]].tolist(), []
        for (first, last), count in zip(pairwise(transcripts.offsets), transcripts.count.tolist(), strict=True):
            exons = move_intervals(tuple(blocks[first:last]), -start, False)
            if all(map(junctions.__contains__, select_overlapping_intervals(list_introns(exons), 0, end - start))):
                chains.append(Chain(exons, count))
        region = cls(
            sequence.get_bases(start, end).upper(), evidence.get_coverage(seqid, start, end), junctions, chains
        )
        return region.reverse() if strand < 0 else region

    @property
    def length(self) -> int:
        return len(self.bases)

    def reverse(self) -> GeneRegion:
        length = self.length
        return GeneRegion(
            reverse_complement(self.bases),
            None if self.depth is None else self.depth[::-1],
            {(length - end, length - start): count for (start, end), count in self.junctions.items()},
            [Chain(move_intervals(exons, length, True), count) for exons, count in self.chains],
        )

    def find_unknown_base(self, start: int, end: int) -> int | None:
        """Return the position of the first N in the range, which no exon may cover."""
        return position if (position := self.bases.find(b"N", start, end)) >= 0 else None

    def compute_median_reads(self, introns: Intervals) -> float:
        """Return the median read count of `introns`, which measures the expression of their gene."""
        return median([self.junctions.get(intron, 0) for intron in introns] or [0])

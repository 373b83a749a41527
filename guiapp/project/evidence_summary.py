"""Reduces the evidence in a range to what a track can draw at one zoom level."""

import math
from dataclasses import dataclass

import numpy as np

from guiapp.genome.alignments import Alignments
from guiapp.genome.hints import EXON_PART, INTRON, PROTEIN
from guiapp.genome.locus import Locus
from guiapp.runtime.arrays import Array, Floats, Ints
lazy from guiapp.evidence.gene_evidence import GeneEvidence
lazy from guiapp.evidence.read_packing import pack_alignments

_MAX_ROW_COUNT = 350  # More than the tallest track shows.
# A wider range of a BAM file is read only within both limits, which each take a few seconds.
_MAX_UNLIMITED_LENGTH, _MAX_READ_LENGTH, _MAX_READ_BYTES = 100_000, 40_000_000, 80_000_000


@dataclass(frozen=True, eq=False)
class EvidenceSummary:
    """In the coordinates of the queried locus, which may extend past the origin."""

    start: int  # Of the first bin.
    bin_size: int
    depth: Floats | None  # The mean in each bin: of the coverage or, without that, of the aligned exons.
    introns: Array  # HINT records, by descending count. Of those that look alike, only the first remains.
    coding_hints: Array  # Likewise, the codons and CDS parts.
    alignments: Alignments  # The reads or transcripts, if they were requested.
    rows: Ints  # The row of each alignment, so that none overlap.


def is_too_large(evidence: GeneEvidence, locus: Locus) -> bool:
    if not evidence.has_reads or locus.length <= _MAX_UNLIMITED_LENGTH:
        return False
    return locus.length > _MAX_READ_LENGTH or evidence.estimate_bytes(*locus[:3]) > _MAX_READ_BYTES


def summarise_evidence(
    evidence: GeneEvidence, locus: Locus, bases_per_pixel: float, with_alignments: bool
) -> EvidenceSummary:
    bin_size = max(int(bases_per_pixel), 1)
    start, end = locus.start - locus.start % bin_size, locus.end  # A fixed grid keeps the shape while panning.
    hints = evidence.get_hints(locus.seqid, start, end)
    is_intron, is_exon = hints["kind"] == INTRON, hints["kind"] == EXON_PART
    depth = None
    if evidence.has_coverage:
        depth = evidence.compute_mean_coverage(locus.seqid, start, end, bin_size)
    elif is_exon.any():
        depth = _compute_mean_depth(hints[is_exon], start, end, bin_size)
    introns = _select_distinct(hints[is_intron], bin_size)
    coding_hints = _select_distinct(hints[~is_intron & ~is_exon & (hints["source"] == PROTEIN)], bin_size)
    alignments = _query_alignments(evidence, locus) if with_alignments else Alignments()
    rows = pack_alignments(alignments, _MAX_ROW_COUNT)
    return EvidenceSummary(start, bin_size, depth, introns, coding_hints, alignments, rows)


def _query_alignments(evidence: GeneEvidence, locus: Locus) -> Alignments:
    """The range is widened to a coarse grid, so that panning seldom changes the rows."""
    step = 2 ** math.ceil(math.log2(max(locus.length, 1024)))
    query = evidence.get_reads if evidence.has_reads else evidence.get_transcripts
    return query(locus.seqid, locus.start - locus.start % step, locus.end + -locus.end % step)


def _select_distinct(hints: Array, bin_size: int) -> Array:
    hints = hints.take(np.argsort(-hints["count"], stable=True))
    keys = hints["start"] // bin_size, hints["end"] // bin_size, hints["strand"], hints["kind"]
    order = np.lexsort(keys)
    is_repeat = np.all([np.diff(key[order]) == 0 for key in keys], axis=0)
    return np.delete(hints, order[1:][is_repeat])


def _compute_mean_depth(exons: Array, start: int, end: int, bin_size: int) -> Floats:
    """Integrate the depth, which is linear between the exons' edges, instead of visiting each base."""
    positions, counts = np.append(exons["start"], exons["end"]), exons["count"].astype(np.float64)
    order = np.argsort(positions)
    depth = np.append(counts, -counts)[order].cumsum()
    areas = np.append(0, (depth[:-1] * np.diff(positions[order])).cumsum())
    return np.diff(np.interp(np.arange(start, end + bin_size, bin_size), positions[order], areas)) / bin_size

"""Extends a CDS to the ends of its transcript."""

from typing import NamedTuple

import numpy as np

from guiapp.genes.isoforms.region import (
    GeneRegion,
    Interval,
    Intervals,
    list_exons,
    list_introns,
    move_intervals,
    select_overlapping_intervals,
)
from guiapp.runtime.arrays import Floats

MAX_STOP_DISTANCE = 50  # An intron that lies more bases after the stop codon triggers nonsense-mediated decay.
_MIN_READ_COUNT = 3  # Of a UTR's junction, and the depth of a CDS whose coverage is used.
ANCHOR_LENGTH = 20  # The bases beyond a junction that its reads imply.
_MAX_SITE_DISTANCE = 250  # Of a 5' UTR intron from the next exon boundary, unless coverage connects them.
_MAX_EXON_LENGTH = 5000
_MIN_JUNCTION_FRACTION = 0.1  # Of the median reads of the CDS's introns.
_DEPTH_WINDOW_LENGTH = 100  # The bases at the end of a CDS that give its depth.
_END_DEPTH_FRACTION = 0.1  # A transcript ends where the depth falls below this fraction of that.
_MAX_VALLEY_FRACTION = 0.5  # A higher minimum between two genes does not show where either ends.


class TranscriptEnd(NamedTuple):
    position: int
    introns: Intervals = ()  # Between the CDS and `position`.
    source: str = ""  # "transcripts", "coverage" or "junctions"; empty without a UTR.
    is_partial: bool = False  # Whether the transcript is known to continue.


def find_transcript_start(region: GeneRegion, cds: Intervals) -> TranscriptEnd:
    end = _find_end(region.reverse(), move_intervals(cds, region.length, True), is_upstream=True)
    return end._replace(position=region.length - end.position, introns=move_intervals(end.introns, region.length, True))


def find_transcript_end(region: GeneRegion, cds: Intervals) -> TranscriptEnd:
    return _find_end(region, cds, is_upstream=False)


def _find_end(region: GeneRegion, cds: Intervals, is_upstream: bool) -> TranscriptEnd:
    """Extend `cds` towards higher coordinates."""
    last_start, cds_end = cds[-1]
    depth = None if region.depth is None else region.depth[max(last_start, cds_end - _DEPTH_WINDOW_LENGTH) : cds_end]
    cds_depth = 0.0 if depth is None else float(depth.mean(dtype=np.float64))
    end = _follow_chains(region, cds, cds_depth) or _follow_junctions(region, cds, cds_depth, is_upstream)
    end = _cut_at_gap(region, cds_end, end)
    return end if end.position > cds_end else TranscriptEnd(cds_end)


def _cut_at_gap(region: GeneRegion, cds_end: int, end: TranscriptEnd) -> TranscriptEnd:
    """Reads can align a few bases into a gap of the assembly, where no feature may end."""
    exons = list_exons(end.introns, cds_end - 1, end.position)
    for index, exon in enumerate(exons):
        if (gap_start := region.find_unknown_base(*exon)) is not None:
            kept = (*exons[:index], (exon[0], gap_start)) if gap_start > exon[0] or not index else exons[:index]
            return end._replace(position=kept[-1][1], introns=list_introns(kept))
    return end


def _follow_chains(region: GeneRegion, cds: Intervals, cds_depth: float) -> TranscriptEnd | None:
    """Take the UTR introns that most reads have, of the chains that agree with `cds` and pass its end."""
    cds_introns, (last_start, cds_end) = list_introns(cds), cds[-1]
    reads_and_ends: dict[Intervals, tuple[float, int]] = {}
    for exons, read_count in region.chains:
        introns, start, end = list_introns(exons), exons[0][0], exons[-1][1]
        coding_introns = select_overlapping_intervals(introns, cds[0][0], cds_end)
        is_anchored = bool(coding_introns) or 2 * start < last_start + cds_end
        if end > cds_end and is_anchored and coding_introns == select_overlapping_intervals(cds_introns, start, end):
            utr_introns = select_overlapping_intervals(introns, cds_end, end)
            total, max_end = reads_and_ends.get(utr_introns, (0, 0))
            reads_and_ends[utr_introns] = total + read_count, max(max_end, end)
    if not reads_and_ends:
        return None
    introns = max(reads_and_ends, key=lambda key: (reads_and_ends[key], key))
    end = reads_and_ends[introns][1]
    # Chains have the outermost end of their reads, which at great depth is an outlier.
    if region.depth is not None and (last_start := introns[-1][1] if introns else cds_end) < region.length:
        end = last_start + max(_count_covered_bases(region.depth[last_start:end], cds_depth), bool(introns))
        is_cut = end == region.length
    else:
        is_cut = end > region.length
    exons = select_overlapping_intervals(list_exons(introns, cds_end - 1, end), 0, region.length)
    return TranscriptEnd(min(exons[-1][1], region.length), list_introns(exons), "transcripts", is_cut)


def _follow_junctions(region: GeneRegion, cds: Intervals, cds_depth: float, is_upstream: bool) -> TranscriptEnd:
    """Follow the strongest junction of each exon, and end the last exon by its coverage if it has any."""
    depth = region.depth if cds_depth >= _MIN_READ_COUNT else None
    min_reads = max(_MIN_READ_COUNT, _MIN_JUNCTION_FRACTION * region.compute_median_reads(list_introns(cds)))
    position, introns = cds[-1][1], list[Interval]()
    while True:
        if depth is None:
            end, is_partial, max_site = position, True, position + _MAX_SITE_DISTANCE
        else:
            end, is_partial = _find_coverage_end(depth, position, cds_depth)
            max_site = end
        max_site = max_site if is_upstream else min(max_site, cds[-1][1] + MAX_STOP_DISTANCE)
        if not (intron := _select_junction(region, position + bool(introns), max_site, min_reads)):
            break
        introns.append(intron)
        position = intron[1]
    if introns and end < position + ANCHOR_LENGTH:
        return TranscriptEnd(position + ANCHOR_LENGTH, tuple(introns), "junctions", is_partial=True)
    return TranscriptEnd(end, tuple(introns), "coverage", is_partial)


def _select_junction(region: GeneRegion, min_site: int, max_site: int, min_reads: float) -> Interval | None:
    """Return the junction with most reads that starts in the closed range and that most transcripts splice out."""
    candidates = [
        (read_count, -start, -end)
        for (start, end), read_count in region.junctions.items()
        if min_site <= start <= max_site and end + ANCHOR_LENGTH <= region.length and read_count >= min_reads
        if region.depth is None or region.depth[start:end].min() < read_count
    ]
    return (-best[1], -best[2]) if (best := max(candidates, default=None)) else None


def _find_coverage_end(depth: Floats, start: int, cds_depth: float) -> tuple[int, bool]:
    """Return where the depth falls after `start` or else its minimum, and whether that end is only a lower bound."""
    window = depth[start : start + _MAX_EXON_LENGTH]
    if (length := _count_covered_bases(window, cds_depth)) < len(window) or not len(window):
        return start + length, False
    return start + int(window.argmin()), bool(window.min() > _MAX_VALLEY_FRACTION * cds_depth)


def _count_covered_bases(depth: Floats, cds_depth: float) -> int:
    return int(np.append(depth < _END_DEPTH_FRACTION * cds_depth, True).argmax())

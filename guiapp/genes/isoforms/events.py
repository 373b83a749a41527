"""Lists the splicing events that the reads show in a called CDS."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from guiapp.genes.isoforms.region import (
    GeneRegion,
    Interval,
    Intervals,
    list_introns,
    select_overlapping_intervals,
)

MIN_READ_COUNT = 6
_MAX_EXTENSION_LENGTH = 100  # A site that lies deeper in an intron more often belongs to another exon.
_MAX_EXTRA_EXON_LENGTH = 600
_MAX_JUNCTION_COUNT = 50  # Only a gene's strongest junctions are tried, since pairs of them are.
_MAX_OVERHANG_LENGTH = 10  # An aligner lets a read that ends this near a splice site run into the intron.
_FLANK_LENGTH = 10


class Event(NamedTuple):
    """A change of the main isoform's introns."""

    name: str
    removed: Intervals
    added: Intervals
    read_count: float
    support: float  # The fraction of the reads at the event that have it.


def iter_junction_events(region: GeneRegion, cds: Intervals) -> Iterator[Event]:
    """Yield each junction that joins two exons of `cds`, and each pair that joins them through another exon."""
    introns, median_reads = list_introns(cds), region.compute_median_reads(list_introns(cds))
    strongest = sorted(
        (-read_count, junction)
        for junction, read_count in region.junctions.items()
        if read_count >= MIN_READ_COUNT and cds[0][0] < junction[0] < cds[-1][1] and junction not in introns
    )
    junctions = [junction for _, junction in strongest[:_MAX_JUNCTION_COUNT]]

    def build_event(*added: Interval) -> Event:
        start, end = added[0][0], added[-1][1]
        removed = select_overlapping_intervals(introns, start - 1, end + 1)
        read_count = min(region.junctions[junction] for junction in added)
        main_reads = [region.junctions.get(intron, 0) for intron in removed]
        if not removed and region.depth is not None:
            main_reads = [float(np.median(region.depth[start:end]))]
        total = max(read_count + max(main_reads, default=0), median_reads)
        return Event(_name_event(removed, added), removed, added, read_count, read_count / total)

    donors, acceptors = {start for start, _ in introns}, {end for _, end in introns}
    pairs = [
        (first, second)
        for first in junctions
        for second in junctions
        if first[0] in donors and second[1] in acceptors and 0 < second[0] - first[1] <= _MAX_EXTRA_EXON_LENGTH
        if not select_overlapping_intervals(cds, first[1], second[0])
    ]
    yield from (build_event(*pair) for pair in pairs)
    paired = {junction for pair in pairs for junction in pair}
    for start, end in junctions:
        event = build_event((start, end))
        if event.removed:
            extension = max(start - event.removed[0][0], event.removed[-1][1] - end)
            is_connected = (start in donors or end in acceptors) and extension <= _MAX_EXTENSION_LENGTH
        else:  # Only coverage or the gene's other introns show how often the exon stays whole.
            is_connected = region.depth is not None or median_reads > 0
        if is_connected and (start, end) not in paired:
            yield event


def iter_retention_events(region: GeneRegion, cds: Intervals) -> Iterator[Event]:
    """Yield the introns of `cds` that are covered throughout."""
    if (depth := region.depth) is None:
        return
    for start, end in list_introns(cds):
        if (read_count := float(depth[start:end].min())) >= MIN_READ_COUNT:
            flanks = depth[max(start - _FLANK_LENGTH, 0) : start], depth[end : end + _FLANK_LENGTH]
            total = max(read_count + region.junctions.get((start, end), 0), *(float(f.max()) for f in flanks))
            yield Event(_name_event(((start, end),), ()), ((start, end),), (), read_count, read_count / total)


def iter_chain_events(region: GeneRegion, cds: Intervals) -> Iterator[Event]:
    """Yield all differences of a long read or transcript from `cds` as one event, if it shares a splice site."""
    introns, read_counts = list_introns(cds), defaultdict[tuple[Intervals, Intervals], float](float)
    sites = {site for intron in introns for site in intron}
    for exons, read_count in region.chains:
        start, end = exons[0][0] + _MAX_OVERHANG_LENGTH, exons[-1][1] - _MAX_OVERHANG_LENGTH
        expected = select_overlapping_intervals(introns, start, end)
        actual = select_overlapping_intervals(list_introns(exons), cds[0][0], cds[-1][1])
        removed, added = tuple(i for i in expected if i not in actual), tuple(i for i in actual if i not in expected)
        is_linked = not sites or any(site in sites for intron in actual for site in intron)
        is_spanned = not removed or (start <= removed[0][0] and removed[-1][1] <= end)
        if (removed or added) and is_linked and is_spanned and (not added or added[0][0] > cds[0][0]):
            read_counts[removed, added] += read_count
    for (removed, added), read_count in read_counts.items():
        if read_count >= MIN_READ_COUNT:
            start, end = min(removed + added)[0], max(end for _, end in removed + added)
            total = sum(count for exons, count in region.chains if exons[0][0] < start and exons[-1][1] > end)
            if not removed and region.depth is not None:  # An unspliced read has no chain.
                total = max(total, read_count + float(region.depth[slice(*added[0])].min(initial=np.inf)))
            yield Event(_name_event(removed, added), removed, added, read_count, read_count / max(total, read_count))


def _name_event(removed: Intervals, added: Intervals) -> str:
    if not (removed and added):
        return "retained intron" if removed else "extra intron"
    has_same_donor, has_same_acceptor = removed[0][0] == added[0][0], removed[-1][1] == added[-1][1]
    if len(removed) == len(added) == 1 and has_same_donor != has_same_acceptor:
        return "alternative acceptor" if has_same_donor else "alternative donor"
    if has_same_donor and has_same_acceptor and min(len(removed), len(added)) == 1:
        return "skipped exon" if len(added) == 1 else "extra exon"
    return "alternative exons"

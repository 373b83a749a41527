"""Builds the transcripts of one gene: its called CDS with UTRs, and then the isoforms with an intact ORF."""

from collections.abc import Iterator
from typing import NamedTuple

from guiapp.genes.isoforms.events import Event, iter_chain_events, iter_junction_events, iter_retention_events
from guiapp.genes.isoforms.region import GeneRegion, Intervals, list_exons, list_introns, select_overlapping_intervals
from guiapp.genes.isoforms.utrs import MAX_STOP_DISTANCE, TranscriptEnd, find_transcript_end, find_transcript_start
from guiapp.genome.genetic_code import GeneticCode

MAX_ALTERNATIVE_COUNT = 5
MIN_SUPPORT = 0.01  # Weaker events are not told from splicing noise.
# These isoforms are in reference annotations less often than others of equal support, so they need a multiple of it.
_WHOLE_INTRON_FACTOR, _OTHER_STOP_FACTOR = 2, 5
_MIN_LENGTH_FRACTION = 0.5  # Of the main CDS.
_MAX_READTHROUGH_LENGTH = 3000  # Of an ORF past the main stop codon.


class CalledGene(NamedTuple):
    """A CDS in the coordinates of its `GeneRegion`."""

    cds: Intervals
    phase: int
    partial5: bool
    partial3: bool
    code: GeneticCode
    obstacles: Intervals  # Other genes' exons and masked ranges between the gene's ends. They may overlap.


class Transcript(NamedTuple):
    cds: Intervals
    start: TranscriptEnd
    end: TranscriptEnd
    event: Event | None = None  # None for the called CDS.
    adjusted_support: float = 1.0  # What the threshold applies to.

    @property
    def exons(self) -> Intervals:
        introns = *self.start.introns, *list_introns(self.cds), *self.end.introns
        return list_exons(introns, self.start.position, self.end.position)


def build_transcripts(region: GeneRegion, gene: CalledGene) -> list[Transcript]:
    """Return the main transcript, followed by the alternative ones in descending order of `adjusted_support`."""
    cds = gene.cds
    start = TranscriptEnd(cds[0][0], is_partial=True) if gene.partial5 else find_transcript_start(region, cds)
    end = TranscriptEnd(cds[-1][1], is_partial=True) if gene.partial3 else find_transcript_end(region, cds)
    main = Transcript(cds, start, end)
    alternatives = [] if gene.partial3 else list(_iter_alternatives(region, gene, main))
    alternatives.sort(key=lambda transcript: -transcript.adjusted_support)
    return [main, *alternatives[:MAX_ALTERNATIVE_COUNT]]


def _iter_alternatives(region: GeneRegion, gene: CalledGene, main: Transcript) -> Iterator[Transcript]:
    chain_events = [event for event in iter_chain_events(region, gene.cds) if event.support >= MIN_SUPPORT]
    events = [*iter_junction_events(region, gene.cds), *iter_retention_events(region, gene.cds)]
    events = [e for e in events if e.support >= MIN_SUPPORT and not any(_is_part(e, c) for c in chain_events)]
    called = {gene.cds}
    for event in sorted(events + chain_events, key=lambda event: (-event.support, -event.read_count, event)):
        if (cds := _find_cds(region, gene, event)) and cds not in called:
            has_main_stop = cds[-1][1] == gene.cds[-1][1]
            end = main.end if has_main_stop else find_transcript_end(region, cds)
            if has_main_stop or not _is_decay_target(cds, end):
                called.add(cds)
                factor = 1 if event.removed and event.added else _WHOLE_INTRON_FACTOR
                adjusted_support = event.support / (factor if has_main_stop else _OTHER_STOP_FACTOR)
                yield Transcript(cds, main.start, end, event, adjusted_support)


def _is_part(event: Event, chain_event: Event) -> bool:
    """Whether long reads show that `event` mostly occurs together with other changes."""
    is_subset = set(event.added) <= set(chain_event.added) and set(event.removed) <= set(chain_event.removed)
    is_equal = (event.added, event.removed) == (chain_event.added, chain_event.removed)
    return is_subset and not is_equal and 2 * chain_event.support >= event.support


def _find_cds(region: GeneRegion, gene: CalledGene, event: Event) -> Intervals | None:
    """Translate from the main start codon through `event`. Returns None unless that gives a plausible ORF."""
    introns = sorted({*list_introns(gene.cds), *event.added} - set(event.removed))
    limit = min(max([gene.cds[-1][1], *(end for _, end in introns)]) + _MAX_READTHROUGH_LENGTH, region.length)
    exons = list_exons(introns, gene.cds[0][0], limit)
    if list_introns(exons) != tuple(introns) or any(start >= end for start, end in exons):
        return None
    bases = b"".join([region.bases[start:end] for start, end in exons])
    stop_index = gene.code.translate(bases[gene.phase :]).find("*")
    length = gene.phase + 3 * stop_index + 3
    last_junction = len(bases) - (exons[-1][1] - exons[-1][0]) if introns else 0
    if stop_index < 0 or length <= last_junction or length < _MIN_LENGTH_FRACTION * sum(b - a for a, b in gene.cds):
        return None
    cds = *exons[:-1], (exons[-1][0], exons[-1][0] + length - last_junction)
    for exon in set(cds) - set(gene.cds):
        if select_overlapping_intervals(gene.obstacles, *exon) or region.find_unknown_base(*exon) is not None:
            return None
    return cds


def _is_decay_target(cds: Intervals, end: TranscriptEnd) -> bool:
    """Whether the last junction lies so far after the stop codon that nonsense-mediated decay is likely."""
    exons = list_exons(end.introns, cds[-1][1] - 1, end.position)
    return sum(right - left for left, right in exons[:-1]) - 1 > MAX_STOP_DISTANCE

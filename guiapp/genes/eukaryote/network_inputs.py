"""Describes the exons and introns of a splice graph to the network, each as read along its own strand."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from guiapp.coding.repeats.chains import MAX_SATELLITE_PERIOD
from guiapp.genes.common.network import stack_columns
from guiapp.genes.eukaryote.arc_network import ArcInputs
from guiapp.genes.eukaryote.exons import StrandScores, find_candidate_exons
from guiapp.genes.eukaryote.lattice import Coverage, build_lattice, concatenate_candidates, get_frames
from guiapp.genes.eukaryote.model import Model
from guiapp.genes.eukaryote.region import Region
from guiapp.genes.eukaryote.site_network import WINDOW_LENGTH, SiteNetwork
from guiapp.genes.eukaryote.sites import ACCEPTOR, DONOR, EDGE, START, STOP
from guiapp.genes.eukaryote.splice_graph import SpliceGraph, build_splice_graph
from guiapp.genes.eukaryote.subgraph import GeneCounter
from guiapp.genome.bases import find_runs
from guiapp.genome.interval_set import IntervalSet
from guiapp.runtime.arrays import Array, Codes, Floats, Ints

_MIN_PROBABILITY = 1e-5
_MIN_PLAUSIBLE_POSTERIOR = 0.003
_SITE_SCORE_SCALES = np.array([[0.5], [1]], np.float32)

type Columns = Iterator[ArrayLike]


class Sites(NamedTuple):
    """The distinct boundaries of a graph's exons."""

    windows: Codes  # Shape (site, base).
    types: Ints
    posteriors: Floats

    @classmethod
    def concatenate(cls, parts: Iterable[Sites]) -> Sites:
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def select_plausible(self) -> Sites:
        """Return the sites that are informative for adaptation."""
        rows = self.posteriors > _MIN_PLAUSIBLE_POSTERIOR
        return Sites(self.windows[rows], self.types[rows], self.posteriors[rows])


class SequenceInputs(NamedTuple):
    """All inputs of the sequence network but the scores of the sites."""

    arcs: ArcInputs
    sites: Sites
    exon_sites: Ints  # Shape (5' or 3', exon), with rows of `sites`.
    intron_sites: Ints

    def add_site_scores(self, network: SiteNetwork) -> ArcInputs:
        scores = network.score_sites(self.sites.windows, self.sites.types) * _SITE_SCORE_SCALES
        return self.arcs._replace(
            exon_table=np.vstack((self.arcs.exon_table, *scores.take(self.exon_sites, axis=1))),
            intron_table=np.vstack((self.arcs.intron_table, *scores.take(self.intron_sites, axis=1))),
        )


@dataclass(frozen=True, eq=False)
class ScoredRegion:
    """A region with the scores of the Markov model, which the network corrects."""

    region: Region
    model: Model
    strand_scores: list[StrandScores]
    likely: Array  # The likely exons if the strands compete.
    graph: SpliceGraph

    @classmethod
    def from_region(cls, region: Region, model: Model) -> Self:
        strand_scores = [StrandScores.from_strand(strand, model) for strand in region.strands]
        parts = [find_candidate_exons(scores, model, region.find_hinted_sites(scores)) for scores in strand_scores]
        lattice = build_lattice(concatenate_candidates(parts), region.strands[0], model)
        for part, log_posteriors in zip(parts, np.split(lattice.log_posteriors, [len(parts[0].exons)]), strict=True):
            part.exons["posterior"] = np.exp(log_posteriors)
        likely = lattice.select_likely_exons()
        return cls(region, model, strand_scores, likely, build_splice_graph(region, model, parts, likely))

    @cached_property
    def posteriors(self) -> list[Floats]:
        """Of the graph's exons and introns."""
        return self.graph.compute_nested_posteriors()

    @cached_property
    def repeat_classes(self) -> list[IntervalSet]:
        records = self.region.repeats
        copies, periods = records["copy_count"], records["period"]
        is_array, is_scattered = periods > MAX_SATELLITE_PERIOD, periods == 0
        classes = is_scattered & (copies < 3), is_scattered & (copies >= 3), is_array, ~is_scattered & ~is_array
        masked = IntervalSet(*map(self.region.strands[0].to_forward, find_runs(self.region.strands[0].is_masked)))
        return [*(IntervalSet(records["start"][rows], records["end"][rows]) for rows in classes), masked]

    def collect_sites(self) -> Sites:
        return Sites.concatenate(_SequenceDescriber(self, index).collect_sites() for index in range(2))

    def build_inputs(self) -> SequenceInputs:
        first, second = describers = [_SequenceDescriber(self, index) for index in range(2)]
        return SequenceInputs(
            concatenate_inputs([describer.describe_arcs() for describer in describers]),
            Sites.concatenate(describer.collect_sites() for describer in describers),
            np.hstack((first.exon_sites, second.exon_sites + len(first.site_keys))),
            np.hstack((first.intron_sites, second.intron_sites + len(first.site_keys))),
        )


def concatenate_inputs(parts: list[ArcInputs]) -> ArcInputs:
    return ArcInputs._make(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True))


def scale_probability(probabilities: Floats) -> Floats:
    """Return a fifth of the log-odds, which then lie within about 2 of zero."""
    return np.log((probabilities + _MIN_PROBABILITY) / (np.maximum(1 - probabilities, 0) + _MIN_PROBABILITY)) / 5


def describe_starts(exons: Array) -> Columns:
    """Yield whether each exon has an alternative with an earlier start codon, and how much earlier the first one is."""
    lengths, has_start = exons["end"] - exons["start"], exons["site5"] == START
    tails = np.where(exons["strand"] > 0, exons["end"], exons["start"])
    groups = np.unique(3 * tails + lengths % 3, return_inverse=True)[1]
    max_lengths = np.zeros(len(exons), np.int64)
    np.maximum.at(max_lengths, groups, lengths * has_start)
    distances = (max_lengths[groups] - lengths) * has_start
    yield from (2 * (distances > 0), np.log1p(distances / 10))


class _SequenceDescriber:
    """Positions are local to the strand, unless they come from a record's "start" and "end"."""

    def __init__(self, scored: ScoredRegion, index: int) -> None:
        self.scored, self.scores, self.opposite = scored, scored.strand_scores[index], scored.strand_scores[1 - index]
        self.strand, graph = self.scores.strand, scored.graph
        sign = self.strand.sign
        exon_rows, intron_rows = (np.flatnonzero(arcs["strand"] == sign) for arcs in (graph.exons, graph.introns))
        self.exons, self.introns = graph.exons.take(exon_rows), graph.introns.take(intron_rows)
        self.exon_posteriors, self.intron_posteriors = (
            scored.posteriors[0][exon_rows],
            scored.posteriors[1][intron_rows],
        )
        self.starts, self.ends = self.strand.to_local_ranges(self.exons)
        self.frames = (self.starts + self.exons["phase"]) % 3
        keys = np.concatenate((self.starts << 3 | self.exons["site5"], self.ends << 3 | self.exons["site3"]))
        self.site_keys, sites = np.unique(keys, return_inverse=True)
        self.exon_sites = sites.reshape(2, -1)
        self.site_posteriors = np.bincount(sites, np.tile(self.exon_posteriors, 2))
        adjacent = np.array([self.introns["left_exon"], self.introns["right_exon"]])[::sign] - exon_rows[:1]
        self.intron_sites = np.array([self.exon_sites[1, adjacent[0]], self.exon_sites[0, adjacent[1]]])
        self.sense, self.antisense = (
            Coverage(scored.likely[scored.likely["strand"] == strand], by_frame=False) for strand in (sign, -sign)
        )

    def collect_sites(self) -> Sites:
        windows = np.lib.stride_tricks.sliding_window_view(self.strand.codes, WINDOW_LENGTH)
        return Sites(windows[(self.site_keys >> 3) - WINDOW_LENGTH // 2], self.site_keys & 7, self.site_posteriors)

    def describe_arcs(self) -> ArcInputs:
        return ArcInputs(
            stack_columns(self._describe_exons(), len(self.exons)),
            stack_columns(self._describe_introns(), len(self.introns)),
            self.exons["coding_score"],
        )

    def _describe_exons(self) -> Columns:
        exons, starts, ends, scores = self.exons, self.starts, self.ends, self.scores
        lengths, site5, site3 = ends - starts, exons["site5"], exons["site3"]
        yield from (site5 == START, site5 == ACCEPTOR, site3 == DONOR, site3 == STOP)
        yield from (
            exons["phase"] == 1,
            exons["phase"] == 2,
            (ends - self.frames) % 3 == 1,
            (ends - self.frames) % 3 == 2,
        )
        yield from (np.log(lengths / 150), np.minimum(lengths, 60) / 30 - 2)
        yield from (np.arcsinh(exons["score"] / 4), np.arcsinh(exons["coding_score"] / 4))
        yield from map(scale_probability, (exons["posterior"], self.exon_posteriors))
        for site, positions, rows in zip((site5, site3), (starts, ends), self.exon_sites, strict=True):
            yield np.where(site == EDGE, 0, np.maximum(scores.sites[np.minimum(site, STOP), positions], -8) / 4)
            yield scale_probability(self.site_posteriors[rows])
            yield scale_probability(np.bincount(rows, exons["posterior"])[rows])
        yield from describe_starts(exons)
        yield from self._describe_content()
        yield from self._describe_orfs()
        yield from self._describe_neighbourhood()

    def _describe_content(self) -> Columns:
        """Compare the coding score with those of the other frames, and with those beyond either end."""
        starts, ends, frames, size = self.starts, self.ends, self.frames, len(self.strand.codes)
        coding, intron, opposite = self.scores.coding, self.scores.intron, self.opposite.coding
        scale = 2 / np.sqrt(ends - starts + 10)
        for shift in range(3):
            yield np.arcsinh(scale * (coding[(frames + shift) % 3, ends] - coding[(frames + shift) % 3, starts]))
            rows = (size - frames + shift) % 3
            yield np.arcsinh(scale * (opposite[rows, size - starts] - opposite[rows, size - ends]))
        yield np.arcsinh(scale * (intron[ends] - intron[starts]))
        for positions in (starts, ends):
            for first, last in ((-100, -30), (-30, 0), (0, 30), (30, 100)):
                yield (coding[frames, positions + last] - coding[frames, positions + first]) / 3
                yield intron[positions + last] - intron[positions + first]
        gc = self.strand.count_gc(starts, ends) / (ends - starts)
        yield from (10 * (gc - self.strand.measure_gc(positions)) for positions in (starts, ends))

    def _describe_orfs(self) -> Columns:
        """Yield how far each exon's reading frame stays open beyond its ends."""
        distances = np.zeros((2, len(self.exons)))
        for frame, breaks in enumerate(self.scores.orf_breaks):
            rows = self.frames == frame
            distances[0, rows] = self.starts[rows] - breaks[np.searchsorted(breaks, self.starts[rows]) - 1]
            distances[1, rows] = breaks[np.searchsorted(breaks, self.ends[rows] - 2)] - self.ends[rows]
        yield from np.log(np.maximum(distances, 0) / 60 + 0.1)

    def _describe_neighbourhood(self) -> Columns:
        """Yield the fractions of coding and of repeated bases in each exon and around it, within its segment."""
        exons, sign = self.exons, self.strand.sign
        starts, ends = exons["start"], exons["end"]
        forward = self.scored.region.strands[0]
        lows, highs = forward.forward_segments
        segments = np.searchsorted(lows, starts, "right") - 1
        low, high = lows[segments], highs[segments]
        yield Coverage(self.scored.likely).count_within(get_frames(exons), starts, ends) / (ends - starts) * 2
        for coverage in (self.sense, self.antisense):
            yield coverage.count_within(0, starts, ends) / (ends - starts) * 2
            for radius in (200, 1000, 5000):
                sides = (np.maximum(starts - radius, low), starts), (ends, np.minimum(ends + radius, high))
                yield from (
                    2 * np.sqrt(np.maximum(coverage.count_within(0, *side), 0) / radius) for side in sides[::sign]
                )
        first, last = np.maximum(starts - 3000, low), np.minimum(ends + 3000, high)
        for repeats in self.scored.repeat_classes:
            yield 2 * repeats.count_within(starts, ends) / (ends - starts)
            yield 2 * repeats.count_within(first, last) / (last - first)

    def _describe_introns(self) -> Columns:
        introns, sign = self.introns, self.strand.sign
        starts, ends = introns["start"], introns["end"]
        donors, acceptors = self.strand.to_local_ranges(introns)
        lengths = ends - starts
        yield from (np.log(lengths / 300) / 2, np.minimum(lengths, 100) / 25 - 4, lengths % 3 == 0)
        yield from (self.scored.model.score_intron_lengths(lengths) / 3 + 3, introns["score"].clip(-30) / 4 + 2)
        yield scale_probability(self.intron_posteriors)
        yield from (scale_probability(self.site_posteriors[rows]) for rows in self.intron_sites)
        yield from (self.scores.sites[DONOR, donors].clip(-8) / 4, self.scores.sites[ACCEPTOR, acceptors].clip(-8) / 4)
        yield np.arcsinh(5 * (self.scores.intron[acceptors] - self.scores.intron[donors]) / np.sqrt(lengths))
        yield 10 * (self.strand.count_gc(donors, acceptors) / lengths - self.strand.measure_gc(donors))
        for strand, coverage in ((sign, self.sense), (-sign, self.antisense)):
            counter = GeneCounter(self.scored.likely, strand)
            yield np.sqrt(np.maximum(counter.count_before(ends) - counter.count_before(starts), 0))
            yield np.log1p(np.maximum(coverage.count_within(0, starts, ends), 0) / 30) / 2
        yield from (2 * repeats.count_within(starts, ends) / lengths for repeats in self.scored.repeat_classes)

"""Describes the evidence for each exon and intron of a splice graph, and learns how reliable it is in this genome."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from guiapp.genes.common.network import stack_columns
from guiapp.genes.eukaryote.arc_network import ArcInputs
from guiapp.genes.eukaryote.lattice import get_frames
from guiapp.genes.eukaryote.network_inputs import (
    Columns,
    concatenate_inputs,
    describe_starts,
    scale_probability,
)
from guiapp.genes.eukaryote.region import Region
from guiapp.genes.eukaryote.sites import ACCEPTOR, DONOR, START, STOP
from guiapp.genes.eukaryote.splice_graph import SpliceGraph, encode_ranges
from guiapp.genome.hints import CDS_PART, EXON_PART, INTRON, PROTEIN, RNA, START_CODON, STOP_CODON
from guiapp.genome.interval_set import IntervalSet
from guiapp.runtime.arrays import Array, Floats, Ints

_SOURCES = RNA, PROTEIN
_LOG_COUNTS = np.log([1, 2, 4, 10, 30, 100, 1000])  # Reliability is interpolated between these counts.
_PRIOR_HINT_COUNT = 10
_MIN_CONFIDENT_POSTERIOR = 0.9


class Reliability(NamedTuple):
    """Pairs of sums (successes, trials) that compare hints with the predictions from sequence alone."""

    precision: Floats  # Shape (2, source, count): the posteriors of the hinted introns, and their number.
    recall: Floats  # Shape (2, source): the confident introns that have a hint, and all confident introns.
    log_depth: Floats  # Shape (2,): the log depths of the confident exons that have reads, and their number.

    @classmethod
    def merge(cls, parts: list[Self]) -> Self:
        return cls(*(np.sum(arrays, axis=0) for arrays in zip(*parts, strict=True)))

    def get_precision(self, source: int, counts: Floats) -> Floats:
        """Return the scaled probability that an intron with each of `counts` is coding, or 0 if it has no hint."""
        successes, trials = self.precision[:, source]
        mean = (successes.sum() + 1) / (trials.sum() + 2)
        table = scale_probability((successes + _PRIOR_HINT_COUNT * mean) / (trials + _PRIOR_HINT_COUNT))
        return 3 * np.interp(np.log(np.maximum(counts, 1)), _LOG_COUNTS, table) * (counts > 0)


@dataclass(frozen=True, eq=False)
class GraphEvidence:
    """The evidence in the region of `graph`."""

    graph: SpliceGraph
    posteriors: list[Floats]  # Of the exons and of the introns, from sequence alone.
    hints: Array
    depth: Floats | None
    origin: int  # The position of `depth[0]`.
    length: int

    @classmethod
    def from_region(cls, region: Region, graph: SpliceGraph, network_scores: Floats) -> Self:
        posteriors, forward = graph.compute_nested_posteriors(network_scores), region.strands[0]
        return cls(graph, posteriors, region.hints, region.depth, forward.origin, len(forward.bases))

    def measure_reliability(self) -> Reliability:
        precision, recall = np.zeros((2, len(_SOURCES), len(_LOG_COUNTS))), np.zeros((2, len(_SOURCES)))
        introns, exons = self.graph.introns, self.graph.exons[self.posteriors[0] > _MIN_CONFIDENT_POSTERIOR]
        is_confident = self.posteriors[1] > _MIN_CONFIDENT_POSTERIOR
        for source in _SOURCES:
            if len(records := self.select_hints(INTRON, source)):
                keys = _encode_records(records)
                posteriors = _sum_by_key(_encode_records(introns), self.posteriors[1], keys)
                classes = np.abs(np.log(np.maximum(records["count"], 1))[:, None] - _LOG_COUNTS).argmin(axis=1)
                precision[:, source] = [np.bincount(classes, w, len(_LOG_COUNTS)) for w in (posteriors, None)]
                recall[:, source] = np.isin(_encode_records(introns[is_confident]), keys).sum(), is_confident.sum()
        log_depths = self.average_log_depth(exons["start"], exons["end"])
        return Reliability(precision, recall, np.array([log_depths.sum(), np.count_nonzero(log_depths)]))

    def build_inputs(self, reliability: Reliability) -> ArcInputs:
        return concatenate_inputs([_EvidenceDescriber(self, reliability, sign).describe_arcs() for sign in (1, -1)])

    def select_hints(self, kind: int, source: int, sign: int = 0) -> Array:
        records = self.hints[(self.hints["kind"] == kind) & (self.hints["source"] == source)]
        return records[records["strand"] * sign >= 0]

    @cached_property
    def _log_depth_sums(self) -> Floats:
        """Alignments of transcripts add to the depth of the reads."""
        depth = np.zeros(self.length + 1, np.float32)
        parts = self.hints[self.hints["kind"] == EXON_PART]
        for field, sign in (("start", 1), ("end", -1)):
            np.add.at(depth, np.clip(parts[field] - self.origin, 0, self.length), sign * parts["count"])
        depth = np.cumsum(depth[:-1]) + (0 if self.depth is None else self.depth)
        return np.append(0, np.cumsum(np.log1p(np.maximum(depth, 0)), dtype=float))

    def average_log_depth(self, starts: Ints, ends: Ints) -> Floats:
        first, last = (self._log_depth_sums.take(bounds - self.origin, mode="clip") for bounds in (starts, ends))
        return (last - first) / (ends - starts)


class _EvidenceDescriber:
    """Inputs that come in pairs are in the order 5', 3'."""

    def __init__(self, evidence: GraphEvidence, reliability: Reliability, sign: int) -> None:
        self.evidence, self.reliability, self.sign = evidence, reliability, sign
        self.introns = [evidence.select_hints(INTRON, source, sign) for source in _SOURCES]

    def describe_arcs(self) -> ArcInputs:
        graph, (exon_posteriors, intron_posteriors) = self.evidence.graph, self.evidence.posteriors
        exon_rows, intron_rows = (np.flatnonzero(arcs["strand"] == self.sign) for arcs in (graph.exons, graph.introns))
        exons, introns = graph.exons.take(exon_rows), graph.introns.take(intron_rows)
        return ArcInputs(
            stack_columns(self._describe_exons(exons, exon_posteriors[exon_rows]), len(exons)),
            stack_columns(self._describe_introns(introns, intron_posteriors[intron_rows]), len(introns)),
            exons["coding_score"],
        )

    def _describe_exons(self, exons: Array, posteriors: Floats) -> Columns:
        starts, ends, sign = exons["start"], exons["end"], self.sign
        site5, site3 = exons["site5"], exons["site3"]
        (head, tail), (heads, tails) = ("start", "end")[::sign], (starts, ends)[::sign]
        yield from (site5 == START, site5 == ACCEPTOR, site3 == DONOR, site3 == STOP, np.log((ends - starts) / 150))
        for source, records in zip(_SOURCES, self.introns, strict=True):
            spanning = _SpanningCounts(records)
            for field, positions, is_spliced in ((tail, heads, site5 == ACCEPTOR), (head, tails, site3 == DONOR)):
                yield from self._describe_counts(
                    source, _sum_by_key(records[field], records["count"], positions) * is_spliced
                )
                yield np.log1p(_sum_in_ranges(records[field], records["count"], starts + 1, ends)) / 2
            yield from (np.log1p(spanning.get_counts(p)) / 2 for p in (starts - 1, starts, ends - 1, ends)[::sign])
        for kind, field, positions, is_site in (
            (START_CODON, head, heads, site5 == START),
            (STOP_CODON, tail, tails, site3 == STOP),
        ):
            records = self.evidence.hints[self.evidence.hints["kind"] == kind]
            records = records[records["strand"] * sign >= 0]
            counts = _sum_by_key(records[field], records["count"], positions) * is_site
            yield from (counts > 0, np.log1p(counts) / 2)
            yield (_sum_by_key(records[field], records["is_high_confidence"], positions) > 0) & is_site
            yield np.log1p(_sum_in_ranges(records[field], records["count"], starts + 1, ends)) / 2
        yield from describe_starts(exons)
        yield from self._describe_coding_parts(exons)
        yield from self._describe_context(starts, ends, posteriors)

    def _describe_introns(self, introns: Array, posteriors: Floats) -> Columns:
        starts, ends, keys = introns["start"], introns["end"], _encode_records(introns)
        yield np.log((ends - starts) / 300) / 2
        for source, records in zip(_SOURCES, self.introns, strict=True):
            counts, spanning = _sum_by_key(_encode_records(records), records["count"], keys), _SpanningCounts(records)
            yield from self._describe_counts(source, counts)
            yield _sum_by_key(_encode_records(records), records["is_high_confidence"], keys) > 0
            for field, positions in (("start", starts), ("end", ends - 1))[:: self.sign]:
                yield np.log((_sum_by_key(records[field], records["count"], introns[field]) + 1) / (counts + 1)) / 2
                yield np.log((spanning.get_counts(positions) + 1) / (counts + 1)) / 2
                yield np.log1p(_sum_in_ranges(records[field], records["count"], starts + 1, ends) / (counts + 1)) / 2
        yield from self._describe_context(starts, ends, posteriors)

    def _describe_counts(self, source: int, counts: Floats) -> Columns:
        yield from (counts > 0, np.log1p(counts) / 2, self.reliability.get_precision(source, counts))

    def _describe_coding_parts(self, exons: Array) -> Columns:
        """Yield the fractions of each exon that proteins align with in its frame, and in any frame."""
        records = self.evidence.select_hints(CDS_PART, PROTEIN, self.sign)
        frames, hint_frames, counts = get_frames(exons), get_frames(records), np.zeros(len(exons))
        for frame in np.unique(frames):
            parts = records[(hint_frames == frame) | (records["phase"] < 0)]
            counts += (frames == frame) * _count_covered(parts, exons)
        yield from (2 * values / (exons["end"] - exons["start"]) for values in (counts, _count_covered(records, exons)))

    def _describe_context(self, starts: Ints, ends: Ints, posteriors: Floats) -> Columns:
        """Yield the depth and the amount of evidence nearby, which tell whether the lack of a hint means anything."""
        hints = self.evidence.hints
        yield from (scale_probability(posteriors), hints["is_high_confidence"].any(), (hints["kind"] == CDS_PART).any())
        average, (total, count) = self.evidence.average_log_depth, self.reliability.log_depth
        inside, nearby = average(starts, ends), average(starts - 3000, ends + 3000)
        yield from (inside / 2, nearby / 2, (inside - total / max(count, 1)) * (nearby > 0) / 2)
        windows = (starts - 20, starts), (starts, starts + 20), (ends - 20, ends), (ends, ends + 20)
        yield from (average(*window) - inside for window in windows[:: self.sign])
        for source, records in zip(_SOURCES, self.introns, strict=True):
            weights = np.log1p(records["count"])
            for radius in (1000, 20_000):
                sides = (starts - radius, starts), (ends, ends + radius)
                yield from (
                    np.log1p(_sum_in_ranges(records["start"], weights, *side)) / 2 for side in sides[:: self.sign]
                )
            hit_count, intron_count = self.reliability.recall[:, source]
            yield 2 * hit_count / (intron_count + 1) * (len(records) > 0)


class _SpanningCounts:
    def __init__(self, records: Array) -> None:
        self._positions = np.concatenate((records["start"], records["end"]))
        self._steps = np.concatenate((records["count"], -records["count"]))

    def get_counts(self, positions: Ints) -> Floats:
        """Return the summed counts of the hints that contain each position."""
        return np.maximum(_sum_in_ranges(self._positions, self._steps, np.iinfo(np.int64).min, positions + 1), 0)


def _encode_records(records: Array) -> Ints:
    return encode_ranges(records["start"], records["end"])


def _sum_in_ranges(keys: Ints, values: Array, starts: Ints | int, ends: Ints) -> Floats:
    order = np.argsort(keys, kind="stable")
    keys, totals = keys[order], np.append(0, np.cumsum(values[order], dtype=float))
    return totals[np.searchsorted(keys, ends)] - totals[np.searchsorted(keys, starts)]


def _sum_by_key(keys: Ints, values: Array, queries: Ints) -> Floats:
    return _sum_in_ranges(keys, values, queries, queries + 1)


def _count_covered(records: Array, exons: Array) -> Ints:
    return IntervalSet.from_ranges(records["start"], records["end"]).count_within(exons["start"], exons["end"])

"""Predicted coding regions, from any source of coding intervals."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from guiapp.analysis.analysis import Analysis, PackedAnalysis
from guiapp.analysis.measure import AUTOMATIC_FDR, THRESHOLD, Measure
from guiapp.analysis.parameter import AUTOMATIC, Parameter, Settings, Value, resolve_values
from guiapp.analysis.plugin import Plugin
from guiapp.genome.bases import MIN_GAP_LENGTH, find_gaps
from guiapp.genome.columns import CategoricalColumn
from guiapp.genome.contig_batches import ContigBatch
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.scored_intervals import ScoredIntervals
from guiapp.genome.sequence import Sequence
from guiapp.plugins.coding_sources import CodingSource, ThresholdedMeasure
from guiapp.plugins.frame_hmm import FramePosterior, HmmRegions
from guiapp.plugins.segments import Segments
lazy from guiapp.coding.snapping.model_choice import get_genome_model
lazy from guiapp.coding.snapping.tiles import get_locus_candidates
lazy from guiapp.plugins.snapped_regions import describe_snapping, snap_batch, snap_locus

SNAP = Parameter(
    "snap", default="orf", choices=("orf", "none"), label="Snap to",
    help="With orf, regions are the ORFs or exons that the coding intervals support, with a strand and a frame. "
    "With none, they are the intervals themselves.",
)  # fmt: skip
MIN_LENGTH = Parameter(
    "min_length", default=120, minimum=0, maximum=1_000_000, slider=(0, 1000), unit="bp", label="Shortest region",
    help="The minimum length of a region. Shorter regions are dropped.",
)  # fmt: skip
MERGE_GAP = Parameter(
    "merge_gap", default=45, minimum=0, maximum=100_000, slider=(0, 1000), unit="bp",
    help="The maximum distance between two coding intervals that are merged, before any snapping.",
)  # fmt: skip

_MIN_CACHED_BASES = 500_000  # From this length, the track and its accuracy should reuse one computation.


class Regions(PackedAnalysis[Features]):
    name = "regions"
    title = "Coding regions"
    help = (
        "Intervals called coding, from windows above the threshold or from classified segments, with no training. "
        "Snapped to ORFs, they have exact boundaries, a strand and a frame."
    )
    draws = "features"
    max_view_length: int = 30_000_000
    has_wide_density = True

    def __init__(self, measures: Iterable[Measure], other_methods: Mapping[str, CodingSource]) -> None:
        self._measures = {measure.name: ThresholdedMeasure(measure) for measure in measures if measure.coding}
        self._other_methods = other_methods
        self._method = Parameter(
            "method", default="windows", choices=("windows", *other_methods), label="Regions from",
            help="The source of the coding regions.",
        )  # fmt: skip
        self._measure = Parameter(
            "measure", default="ami", choices=tuple(self._measures),
            help="The measure whose windows are compared with the threshold.",
        )  # fmt: skip
        sources: list[CodingSource] = [*self._measures.values(), *other_methods.values()]
        inherited = (parameter for source in sources for parameter in source.parameters)
        parameters = self._method, self._measure, *inherited, SNAP, MIN_LENGTH, MERGE_GAP
        self.parameters = tuple(dict.fromkeys(parameters))

    def resolve_settings(self, requested: Settings) -> dict[str, Value]:
        selection = resolve_values((self._method, self._measure), requested)
        source = self._get_source(selection)
        if selection["method"] != "windows":
            del selection["measure"]
        if isinstance(source, Analysis):
            source_settings = source.resolve_settings(requested)
        else:
            source_settings = resolve_values(source.parameters, requested)
        return selection | source_settings | resolve_values((SNAP, MIN_LENGTH, MERGE_GAP), requested)

    def resolve_automatic(self, genome: Genome, settings: Settings) -> dict[str, Value]:
        source = self._get_source(settings)
        if isinstance(source, ThresholdedMeasure):
            return {**settings, THRESHOLD.name: source.measure.resolve_threshold(genome, settings)}
        return source.resolve_automatic(genome, settings) if isinstance(source, Analysis) else dict(settings)

    def prepare(self, genome: Genome, settings: Settings) -> None:
        if self.finds_orfs(settings):
            get_genome_model(genome)

    def finds_orfs(self, settings: Settings) -> bool:
        return bool(settings["snap"] == "orf")

    def build_summary(self, genome: Genome, settings: Settings) -> str:
        sentences = [describe_snapping(genome)] if self.finds_orfs(settings) else []
        if settings.get(THRESHOLD.name) == AUTOMATIC:
            sentences.append(f"Automatic threshold, for a false-discovery rate of {AUTOMATIC_FDR:.0%} among windows.")
        return " ".join(sentences)

    def get_input_analysis(self, settings: Settings) -> Analysis[Any]:
        return self._get_source(settings).analysis

    def compute(self, genome: Genome, locus: Locus, settings: Settings) -> Features:
        settings = self.resolve_automatic(genome, settings)
        if not _MIN_CACHED_BASES <= locus.length <= self.max_view_length:
            return self._find_regions(genome, locus, settings)
        key = "regions", locus, *settings.items()
        return genome.cache.get(key, lambda: self._find_regions(genome, locus, settings))

    def _find_regions(self, genome: Genome, locus: Locus, settings: Settings) -> Features:
        if self.finds_orfs(settings):
            candidates, slack = get_locus_candidates(genome, locus), 2 * _get_slack(settings)
            start, end = int(candidates.start.min(initial=locus.start)), int(candidates.end.max(initial=locus.end))
            intervals = self._find_intervals(genome, Locus(locus.seqid, start - slack, end + slack), settings)
            return snap_locus(genome, locus, candidates, intervals, settings)
        regions = self._find_complete_intervals(genome, locus, settings)
        length, is_circular = genome[locus.seqid].length, genome[locus.seqid].circular
        if is_circular and np.any(regions.end - regions.start >= length):
            regions = ScoredIntervals(np.array([0]), np.array([length]), regions.score.max(keepdims=True))
        elif is_circular:
            regions = regions.shift(regions.start % length - regions.start)
            regions = regions.take(np.unique(regions.start, return_index=True)[1])
        return _build_features(CategoricalColumn.repeat(locus.seqid, len(regions.start)), regions, settings)

    def compute_batch(self, genome: Genome, batch: ContigBatch, settings: Settings) -> Features:
        settings = self.resolve_automatic(genome, settings)
        intervals = self._get_source(settings).find_batch_intervals(genome, batch, settings)
        regions = _merge_intervals(batch.concatenated, intervals, int(settings["merge_gap"]))
        if self.finds_orfs(settings):
            return snap_batch(genome, batch, regions, settings)
        seqids, offsets = batch.locate(regions.start)
        return _build_features(seqids, regions.shift(-offsets), settings)

    def _get_source(self, settings: Settings) -> CodingSource:
        method = settings["method"]
        return self._measures[settings["measure"]] if method == "windows" else self._other_methods[method]

    def _find_intervals(self, genome: Genome, locus: Locus, settings: Settings) -> ScoredIntervals:
        """Return the merged intervals of `locus`, which may exceed its sequence. Those at its ends may be truncated."""
        sequence, source = genome[locus.seqid], self._get_source(settings)
        parts = locus.split_at_origin(sequence)
        by_part = {part: source.find_coding_intervals(genome, part, settings) for part in dict(parts)}
        intervals = ScoredIntervals.concatenate([by_part[part].shift(offset) for part, offset in parts])
        return _merge_intervals(sequence, intervals, settings["merge_gap"])

    def _find_complete_intervals(self, genome: Genome, locus: Locus, settings: Settings) -> ScoredIntervals:
        """Return the merged intervals that overlap `locus`. The search widens until none is truncated."""
        sequence, slack = genome[locus.seqid], _get_slack(settings)
        margin = slack + 10_000
        while True:
            padded = Locus(locus.seqid, locus.start - margin, locus.end + margin)
            merged = self._find_intervals(genome, padded, settings)
            merged = merged.take((merged.end > locus.start) & (merged.start < locus.end))
            is_truncated = (merged.start <= padded.start + slack) | (merged.end >= padded.end - slack)
            if not is_truncated.any() or margin > sequence.length + slack:
                return merged
            margin *= 4


def _get_slack(settings: Settings) -> int:
    """Return how far from its end a query's intervals can be incomplete. A bin's window starts before the bin."""
    return int(settings["merge_gap"] + settings.get("window", 0) + settings.get("step", 0))


def _build_features(seqids: CategoricalColumn, regions: ScoredIntervals, settings: Settings) -> Features:
    """Return the `regions` of at least `min_length` bases as features."""
    rows = np.flatnonzero(regions.end - regions.start >= max(settings["min_length"], 1))
    start, end, score = regions.start[rows], regions.end[rows], regions.score[rows].round(2)
    return Features.from_arrays(
        seqids.take(rows), "biological_region", start, end, score=score, attributes="Name=coding"
    )


def _merge_intervals(sequence: Sequence, intervals: ScoredIntervals, merge_gap: int) -> ScoredIntervals:
    """Merge intervals that are at most `merge_gap` bases apart, unless an assembly gap lies between them."""
    intervals = intervals.take(np.argsort(intervals.start, kind="stable")).merge()
    left, right = intervals.end[:-1], intervals.start[1:]
    has_gap = np.zeros(len(left), bool)
    rows = np.flatnonzero((right - left >= MIN_GAP_LENGTH) & (right - left <= merge_gap))
    for block in np.split(rows, np.flatnonzero(np.diff(left[rows] >> 20)) + 1) if len(rows) else ():
        origin = int(left[block[0]]) - MIN_GAP_LENGTH  # A gap that extends into an interval still counts.
        starts, ends = find_gaps(sequence.get_encoded_bases(origin, int(right[block[-1]]) + MIN_GAP_LENGTH))
        first_gap = np.searchsorted(ends, left[block] - origin, side="right")
        has_gap[block] = np.searchsorted(starts, right[block] - origin) > first_gap
    return intervals.merge(merge_gap, has_barrier=has_gap)


PLUGIN = Plugin(
    analyses=(Segments(), FramePosterior()),
    derive_analysis=lambda measures: Regions(measures, {"segments": Segments(), "hmm": HmmRegions()}),
)

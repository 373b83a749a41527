"""Jensen-Shannon segmentation, with each segment classified as coding or non-coding."""

from dataclasses import replace

import numpy as np

from guiapp.analysis.analysis import PackedAnalysis
from guiapp.analysis.measure import THRESHOLD
from guiapp.analysis.parameter import Parameter, Settings, Value, resolve_values
from guiapp.analysis.results import Boundaries
from guiapp.genome.contig_batches import ContigBatch
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.scored_intervals import ScoredIntervals
from guiapp.plugins.measures import AMI
lazy from guiapp.coding.integrated_likelihood import compute_log_odds
lazy from guiapp.coding.measures import compute_pearson_statistic
lazy from guiapp.coding.segmentation import segment_batch, segment_locus
lazy from guiapp.coding.segmentation_tree import SegmentTable
lazy from guiapp.information import chi_square

SIGNIFICANCE = Parameter(
    "significance", default=0.9, minimum=0.01, maximum=0.999999999, slider=(0.5, 0.999999), scale="logit",
    help="The minimum significance of each change point. Higher levels give fewer and longer segments.",
)  # fmt: skip
ALPHABET = Parameter(
    "alphabet", default="12", choices=("12", "4"), label="Segment alphabet", live=False,
    help="12 symbols (base and frame) split at gene boundaries; 4 (base alone) split where composition changes.",
)  # fmt: skip
SEGMENT_RULE = Parameter(
    "segment_rule", default="integrated", choices=("integrated", "threshold"), label="Class by",
    help="How segments are classified: by integrated likelihood, or by a chi-square p-value against the threshold.",
)  # fmt: skip
SEGMENT_ODDS = Parameter(
    "segment_odds", default=2.0, minimum=-1000, maximum=1000, slider=(-10, 20), unit="nats", label="Coding odds",
    help="The log odds above which a segment counts as coding. Higher values call fewer segments.",
)  # fmt: skip


class Segments(PackedAnalysis[Boundaries]):
    name = "segments"
    title = "Segments"
    help = (
        "Intervals of homogeneous composition, found by splitting recursively where the two sides differ most. "
        "Boundaries tend to fall at the ends of genes, and filled segments are classified as coding."
    )
    draws = "boundaries"
    parameters = (SIGNIFICANCE, ALPHABET, SEGMENT_RULE, SEGMENT_ODDS, THRESHOLD)
    max_view_length = 15_000_000
    has_wide_density = True

    @property
    def analysis(self) -> Segments:
        """Implements `CodingSource`."""
        return self

    def resolve_settings(self, requested: Settings) -> dict[str, Value]:
        is_integrated = requested.get(SEGMENT_RULE.name, SEGMENT_RULE.default) == "integrated"
        cutoff = SEGMENT_ODDS if is_integrated else THRESHOLD
        return resolve_values((SIGNIFICANCE, ALPHABET, SEGMENT_RULE, cutoff), requested)

    def resolve_automatic(self, genome: Genome, settings: Settings) -> dict[str, Value]:
        """The automatic threshold is that of the default windows."""
        if THRESHOLD.name not in settings:
            return dict(settings)
        return {**settings, THRESHOLD.name: AMI.resolve_threshold(genome, settings)}

    def compute(self, genome: Genome, locus: Locus, settings: Settings) -> Boundaries:
        table = segment_locus(genome, locus, settings["significance"], int(settings["alphabet"]))
        return _classify_segments(locus.seqid, table, self.resolve_automatic(genome, settings))

    def compute_batch(self, genome: Genome, batch: ContigBatch, settings: Settings) -> Features:
        segments = _compute_batch_segments(batch, self.resolve_automatic(genome, settings))
        seqids, offsets = batch.locate(segments.start)
        segments = replace(segments, start=segments.start - offsets, end=segments.end - offsets)
        return segments.as_features(seqids)

    def find_coding_intervals(self, genome: Genome, locus: Locus, settings: Settings) -> ScoredIntervals:
        return _select_coding(self.compute(genome, locus, settings))

    def find_batch_intervals(self, genome: Genome, batch: ContigBatch, settings: Settings) -> ScoredIntervals:
        return _select_coding(_compute_batch_segments(batch, self.resolve_automatic(genome, settings)))


def _compute_batch_segments(batch: ContigBatch, settings: Settings) -> Boundaries:
    table = segment_batch(batch, settings["significance"], int(settings["alphabet"]))
    return _classify_segments("", table, settings)


def _classify_segments(seqid: str, table: SegmentTable, settings: Settings) -> Boundaries:
    counts = table.counts.reshape(-1, 4, 3)
    if settings["segment_rule"] == "integrated":
        score = compute_log_odds(counts)
        is_coding = score > settings["segment_odds"]
    else:
        p_values = chi_square.compute_p_values(compute_pearson_statistic(counts), 6)
        score, is_coding = -np.log10(np.maximum(p_values, 1e-300)), p_values <= settings["threshold"]
    return Boundaries(seqid, table.start, table.end, coding=is_coding, score=score)


def _select_coding(segments: Boundaries) -> ScoredIntervals:
    return ScoredIntervals(segments.start, segments.end, segments.score).take(segments.coding)

"""Scores the coding predictions of an analysis or a feature track against the reference."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from guiapp.analysis.analysis import Analysis, PackedAnalysis
from guiapp.analysis.parameter import Settings
from guiapp.analysis.results import Boundaries, Result
from guiapp.evaluation.accuracy import ConfusionMatrix, compute_min_distances, count_confusion, to_percent
from guiapp.evaluation.gene_match import GeneMatch
from guiapp.evaluation.reference import Reference
from guiapp.evaluation.sample import DEFAULT_SAMPLE_BASES, Sample
from guiapp.evaluation.sequence_index import SEQUENCE_STRIDE
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.interval_set import IntervalSet
from guiapp.genome.locus import Locus
from guiapp.runtime.arrays import BoolArray, Floats, Ints
from guiapp.runtime.jobs import checkpoint

type ScoredTrack = Analysis[Result] | Features
_MAX_BRIDGED_BASES = 80_000  # Finding the regions of this many bases takes no longer than starting another query.


def is_inside_locus(features: Features, locus: Locus | None, sequence_length: int = 0) -> BoolArray:
    """Flag features entirely inside `locus`. A locus of the full `sequence_length` includes origin-spanning ones."""
    if locus is None:
        return np.ones(len(features), bool)
    inside = (features.start >= locus.start) & (features.end <= locus.end)
    if locus.end > sequence_length > 0:
        inside |= features.end <= locus.end - sequence_length
    return features.seqid.is_in(locus.seqid) & (inside | (0 < sequence_length <= locus.length))


def draw_track_sample(
    genome: Genome, reference: Reference, scope: Locus | None, track: ScoredTrack, size: int = DEFAULT_SAMPLE_BASES
) -> Sample:
    """Sample about `size` bases. The default size is capped at what `track` can compute interactively."""
    if size == DEFAULT_SAMPLE_BASES and not isinstance(track, Features):
        size = min(size, track.max_view_length or size)
    return Sample.draw(genome, reference, scope, size)


def _compute_results(sample: Sample, track: ScoredTrack, settings: Settings) -> list[Result]:
    if isinstance(track, Features):
        genes = track.select_kind("CDS")
        return [genes if len(genes) else track]
    resolved, results = track.resolve_settings(settings), []
    can_bridge = isinstance(track, PackedAnalysis) and track.draws == "features"
    for locus in _bridge_gaps(sample) if can_bridge else sample.loci:
        checkpoint()
        result = track.compute(sample.genome, locus, resolved)
        results.append(
            _select_sampled(sample, locus, result) if can_bridge and isinstance(result, Features) else result
        )
    return results


def _bridge_gaps(sample: Sample) -> list[Locus]:
    """Return the loci of `sample`, joined across short gaps."""
    intervals = sample.blocks.intervals
    joined = IntervalSet.from_ranges(intervals.start, intervals.end + _MAX_BRIDGED_BASES)
    return sample.index.to_loci(IntervalSet(joined.start, joined.end - _MAX_BRIDGED_BASES))


def _select_sampled(sample: Sample, locus: Locus, features: Features) -> Features:
    """Return the `features` of `locus` that overlap a block, on either side of the origin."""
    offset, intervals = sample.index.get_offset(locus.seqid), sample.blocks.intervals
    wrapped_end = np.maximum(features.end - sample.genome[locus.seqid].length, 0)
    base_counts = intervals.count_within(offset + features.start, offset + features.end)
    base_counts += intervals.count_within(np.full_like(wrapped_end, offset), offset + wrapped_end)
    return features if base_counts.all() else features.take(base_counts > 0)


def _collect_predictions(results: list[Result]) -> Features:
    """Concatenate the features and the coding segments in `results`."""
    parts = [
        Features.from_arrays(result.seqid, "region", result.start[result.coding], result.end[result.coding])
        if isinstance(result, Boundaries)
        else result
        for result in results
        if isinstance(result, Boundaries | Features)
    ]
    features = Features.concatenate(parts)
    return features.select_kind("CDS") if "mRNA" in features.kind.names else features


@dataclass(frozen=True, eq=False)
class AccuracyResult:
    """The accuracy of a track's predictions on a sample. Each statistic is computed on first access."""

    sample: Sample
    reference: Reference
    predictions: Features
    segment_edges: Ints | None

    @classmethod
    def compute(cls, sample: Sample, track: ScoredTrack, settings: Settings) -> AccuracyResult:
        assert sample.reference
        results = _compute_results(sample, track, settings)
        segments = [result for result in results if isinstance(result, Boundaries)]
        edges = [sample.index.get_offset(part.seqid) + np.append(part.start, part.end) for part in segments]
        segment_edges = np.concatenate(edges) if edges else None
        return cls(sample, sample.reference, _collect_predictions(results), segment_edges)

    @cached_property
    def predicted(self) -> IntervalSet:
        return IntervalSet.from_ranges(*self.sample.index.map_pieces(self.predictions))

    @property
    def false_negatives(self) -> IntervalSet:
        return self.sample.blocks.coding - self.predicted

    @property
    def false_positives(self) -> IntervalSet:
        return self.sample.blocks.noncoding & self.predicted

    @cached_property
    def bases_by_block(self) -> Floats:
        """One weighted `ConfusionMatrix` row of base counts per block."""
        blocks = self.sample.blocks
        counts = count_confusion(blocks.coding, blocks.noncoding, self.predicted, blocks.start, blocks.end)
        return counts * blocks.weight[:, None]

    @property
    def bases(self) -> ConfusionMatrix:
        return ConfusionMatrix(*self.bases_by_block.sum(axis=0).tolist())

    @property
    def boundary_accuracy(self) -> float:
        """100 (1 - D), with the error D of Grosse (2000), eq. 18.4. Sequence ends count as boundaries of both sets."""
        blocks, index, edges = self.sample.blocks, self.sample.index, self.segment_edges
        predicted = np.concatenate(index.map_pieces(self.predictions)) if edges is None else edges
        indices = np.unique(blocks.start // SEQUENCE_STRIDE)
        ends = np.concatenate([indices * SEQUENCE_STRIDE + end for end in (0, index.lengths[indices])])
        expected = self.reference.boundaries
        expected = expected[slice(*np.searchsorted(expected, [ends.min(), ends.max()]))]
        pair = [np.unique(np.append(points, ends)) for points in (expected, predicted)]
        error = 0.0
        for points, targets in (pair, pair[::-1]):
            inside = points[blocks.intervals.contains(points) & ~np.isin(points, ends)]
            if not len(inside):
                return math.nan
            error += float(compute_min_distances(inside, targets) @ blocks.weight[self._find_blocks(inside)])
        return 100 - to_percent(error, 2 * float((blocks.end - blocks.start) @ blocks.weight))

    @property
    def has_genes(self) -> bool:
        """Whether the track is a gene track, even if it predicts no gene in the sample."""
        return "CDS" in self.predictions.kind.names

    @cached_property
    def genes(self) -> GeneMatch:
        """The match of the genes that lie in the scope and have their stop codon in the sample."""
        reference, predicted = self.reference, self.predictions.select_kind("CDS")
        sampled = self._is_sampled(reference.genes)
        predicted = predicted.take(self._is_sampled(predicted))
        return GeneMatch(reference.genes.take(sampled), predicted, reference.intact[sampled])

    @property
    def stops_by_block(self) -> Floats:
        """One weighted `ConfusionMatrix` row of stop codon counts per block."""
        blocks, match = self.sample.blocks, self.genes
        tracks = match.reference.features, match.reference.features, match.predicted.features
        counts = np.zeros((len(blocks.start), 4))
        for column, (genes, rows) in enumerate(zip(tracks, match.classify_stops(), strict=True)):
            block_indices = self._find_blocks(self._locate_last_bases(genes)[rows])
            counts[:, column] = np.bincount(block_indices, minlength=len(counts))
        return counts * blocks.weight[:, None]

    def compute_scores(self) -> dict[str, float]:
        gene_scores = self.genes.compute_scores() if self.has_genes and self.genes.intact.any() else {}
        return {**self.bases.compute_rates(), "border_accuracy": self.boundary_accuracy, **gene_scores}

    def _find_blocks(self, positions: Ints) -> Ints:
        return np.searchsorted(self.sample.blocks.start, positions, "right") - 1

    def _locate_last_bases(self, genes: Features) -> Ints:
        offsets = self.sample.index.get_offsets(genes)
        lengths = self.sample.index.lengths[offsets // SEQUENCE_STRIDE]
        return np.add(offsets, np.where(genes.strand < 0, genes.start, genes.end - 1) % lengths)

    def _is_sampled(self, genes: Features) -> BoolArray:
        scope = self.sample.scope
        inside = is_inside_locus(genes, scope, self.sample.genome[scope.seqid].length if scope else 0)
        return inside & self.sample.blocks.intervals.contains(self._locate_last_bases(genes))

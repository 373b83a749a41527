"""The interface to a source of coding intervals, and its implementation for a window measure."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from guiapp.analysis.analysis import Analysis
from guiapp.analysis.measure import THRESHOLD, Measure, NullDistribution
from guiapp.analysis.parameter import Parameter, Settings
from guiapp.analysis.results import Curve
from guiapp.genome.bases import find_runs
from guiapp.genome.columns import compute_offsets
from guiapp.genome.contig_batches import ContigBatch
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.scored_intervals import ScoredIntervals
from guiapp.runtime.arrays import Floats, Ints

# A curve of this many windows is too slow to recompute for each threshold change, and small enough to cache.
_CACHED_WINDOW_COUNTS = range(200_000, 3_000_000)


class CodingSource(Protocol):
    @property
    def analysis(self) -> Analysis[Any]:
        """The analysis whose track shows the source's signal."""

    @property
    def parameters(self) -> tuple[Parameter, ...]: ...

    def find_coding_intervals(self, genome: Genome, locus: Locus, settings: Settings) -> ScoredIntervals:
        """Return the coding intervals of `locus`, which lies inside its sequence. They may extend beyond it."""

    def find_batch_intervals(self, genome: Genome, batch: ContigBatch, settings: Settings) -> ScoredIntervals:
        """Return the coding intervals of each contig, in the coordinates of `batch`."""


@dataclass(frozen=True)
class ThresholdedMeasure:
    """Each window above the threshold marks the step-wide bin at its centre as coding."""

    measure: Measure

    @property
    def analysis(self) -> Measure:
        return self.measure

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return (*self.measure.parameters, THRESHOLD)

    def find_coding_intervals(self, genome: Genome, locus: Locus, settings: Settings) -> ScoredIntervals:
        sequence, step, null = genome[locus.seqid], settings["step"], self._get_null(genome, settings)
        level = null.level(settings["threshold"])
        padded, parts = Locus(locus.seqid, locus.start - step, locus.end + step), []
        for curve in self._get_curves(genome, padded, settings):
            first, last, peaks = _find_runs_above(curve.values, level)
            parts.append(ScoredIntervals(curve.first + step * first, curve.first + step * last, peaks))
        all_starts = self.measure.get_window_starts(genome, Locus.from_sequence(sequence), settings)
        limits = None if sequence.circular else (len(all_starts), sequence.length)
        return _convert_to_bins(ScoredIntervals.concatenate(parts), null, settings, limits)

    def find_batch_intervals(self, genome: Genome, batch: ContigBatch, settings: Settings) -> ScoredIntervals:
        null = self._get_null(genome, settings)
        counts, starts, (values, *_) = self.measure.compute_batch_values(batch, settings)
        # A NaN window after each contig prevents a run from continuing into the next.
        ends = compute_offsets(counts)[1:]
        values, starts = np.insert(values, ends, np.nan), np.insert(starts, ends, 0)
        first, last, peaks = _find_runs_above(values, null.level(settings["threshold"]))
        seqids, offsets = batch.locate(starts[first])
        runs = ScoredIntervals(starts[first], starts[last - 1] + settings["step"], peaks).shift(-offsets)
        limits = counts[seqids.index], batch.lengths[seqids.index]
        return _convert_to_bins(runs, null, settings, limits).shift(offsets)

    def _get_curves(self, genome: Genome, locus: Locus, settings: Settings) -> Iterable[Curve]:
        measure, sequence = self.measure, genome[locus.seqid]
        starts = measure.get_window_starts(genome, locus, settings)
        if len(starts) not in _CACHED_WINDOW_COUNTS:
            return measure.iter_chunks(sequence, starts, settings)
        key = "thresholded", measure.name, locus.seqid, starts, *measure.resolve_settings(settings).items()
        return genome.cache.get(key, lambda: list(measure.iter_chunks(sequence, starts, settings)))

    def _get_null(self, genome: Genome, settings: Settings) -> NullDistribution:
        null = self.measure.null(genome, settings)
        assert null is not None, "a coding measure has a null distribution"
        return null


def _find_runs_above(values: Floats, level: float) -> tuple[Ints, Ints, Floats]:
    """Return the start index, end index and maximum of each run of `values` above `level`."""
    starts, ends = find_runs(is_above := values > level)
    return starts, ends, np.maximum.reduceat(np.where(is_above, values, level), starts)


def _convert_to_bins(
    runs: ScoredIntervals, null: NullDistribution, settings: Settings, limits: tuple[int | Ints, int | Ints] | None
) -> ScoredIntervals:
    """Convert runs of window starts to runs of bins. `limits` is a linear sequence's window count and length."""
    step = settings["step"]
    inset = (settings["window"] - step) // 2
    start, end = runs.start + inset, runs.end + inset
    if limits:  # No window is centred near a sequence end, so the outermost bins extend to it.
        window_count, length = limits
        start = np.where(runs.start == 0, 0, np.maximum(start, 0))
        end = np.minimum(np.where(runs.end == window_count * step, end + max(inset, 0) + step, end), length)
    return ScoredIntervals(start, end, -np.log10(np.maximum(null.p_values(runs.score), 1e-300)))

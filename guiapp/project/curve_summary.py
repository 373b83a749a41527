"""Reduces a curve to about one point per pixel: first a preview, then the exact means with a quantile band.

A bin holds a power of two of windows and is aligned to the sequence start, so panning never changes its value.
"""

import math
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import batched, groupby

import numpy as np

from guiapp.analysis.analysis import Analysis
from guiapp.analysis.cumulative import CumulativeAnalysis, Extremum
from guiapp.analysis.measure import Measure, NullDistribution
from guiapp.analysis.parameter import Settings
from guiapp.analysis.results import Curve, Result
from guiapp.genome.bases import encode_bases
from guiapp.genome.genome import Genome, QuantitativeData
from guiapp.genome.locus import Locus
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Codes, Floats
from guiapp.runtime.jobs import checkpoint, get_thread_count, parallel_map, report_progress
lazy from guiapp.project.curve_raster import load_raster_kernel

_BAND_QUANTILES = 0.1, 0.9
_MAX_BATCH_WINDOWS, _MAX_BATCH_BASES = 1 << 16, 1 << 22
_WIDE_TILE_BINS, _NARROW_TILE_BINS = 32, 128  # About 120 pixels, so little beyond the view is computed.
_MIN_TILE_WINDOWS = 512
_MAX_IMMEDIATE_WINDOWS, _MAX_IMMEDIATE_BASES = 60_000, 2_000_000  # A larger request gets a preview first.
_MAX_PREVIEW_WINDOWS, _MAX_PREVIEW_BASES = 6000, 1_500_000
_MIN_PREVIEW_WINDOWS_PER_BIN = 8
_REFINE_DELAY_SECONDS = 0.06  # During a drag the next request comes sooner, and refining would only delay it.
_UPDATE_INTERVAL_SECONDS = 0.25
_REFINE_SEMAPHORE = threading.Semaphore(max(1, get_thread_count() - 1))  # Leaves one core for the GUI thread.


@dataclass(frozen=True, eq=False)
class Points:
    x: Floats
    mean: Floats  # Shape (lines, n): the values, then one line per reading frame if there are any.
    band: Floats  # Shape (2, n): the 10% and 90% quantiles of the values.

    @classmethod
    def concatenate(cls, parts: list[Points]) -> Points:
        columns = [(part.x, part.mean, part.band) for part in parts if len(part.x)]
        if not columns:
            return cls(np.empty(0), np.empty((1, 0)), np.empty((2, 0)))
        return cls(*(np.concatenate(arrays, axis=-1) for arrays in zip(*columns, strict=True)))

    @property
    def nbytes(self) -> int:
        """The size that the cache accounts for."""
        return self.x.nbytes + self.mean.nbytes + self.band.nbytes

    def select_range(self, start: float, end: float, offset: int = 0) -> Points:
        """Return the points with `start` <= x < `end`, moved by `offset` bases."""
        return self.take(slice(*self.x.searchsorted([start, end])), offset)

    def take(self, rows: slice, offset: int = 0) -> Points:
        return Points(self.x[rows] + offset if offset else self.x[rows], self.mean[:, rows], self.band[:, rows])


@dataclass(frozen=True, eq=False)
class Summary:
    points: Points
    spacing: float  # Bases between points.
    extrema: tuple[Extremum, ...] = field(default=(), kw_only=True)  # Of the whole sequence, for a cumulative curve.
    is_aggregated: bool = False  # Whether a point aggregates several windows.
    is_preview: bool = False
    null: NullDistribution | None = None


def summarise_signal(genome: Genome, data: QuantitativeData, locus: Locus, bases_per_pixel: float) -> Summary:
    bin_bases, sequence, parts = 2 ** max(0, math.floor(math.log2(bases_per_pixel))), genome[locus.seqid], []
    for part, offset in locus.split_at_origin(sequence):
        start = part.start - part.start % bin_bases
        bin_count = max(1, (part.end - start) // bin_bases)
        end = min(start + bin_count * bin_bases, sequence.length)
        means = np.asarray(data.compute_means(locus.seqid, start, end, bin_count), float)
        x = offset + start + bin_bases * (np.arange(bin_count) + 0.5)
        parts.append(Points(x, means[None], np.stack([means, means])))
    return Summary(Points.concatenate(parts), bin_bases)


def summarise_curve(
    genome: Genome, analysis: Analysis[Result], settings: Settings, locus: Locus, bases_per_pixel: float
) -> Iterator[Summary]:
    """Yield increasingly accurate summaries of `locus`. The last one is exact."""
    sequence = genome[locus.seqid]
    load_raster_kernel()
    if isinstance(analysis, Measure):
        yield from _TiledCurve(genome, analysis, settings, sequence, bases_per_pixel).iter_summaries(locus)
        return
    if isinstance(analysis, CumulativeAnalysis):
        yield _sample_cumulative_curve(genome, analysis, locus, bases_per_pixel)
        return
    parts, bin_size, step = [], 1, 1
    for part, offset in locus.split_at_origin(sequence):
        curve = analysis.compute(genome, part, settings)
        assert isinstance(curve, Curve)
        bin_size, step = _choose_bin_size(bases_per_pixel, curve.window, curve.step), curve.step
        parts.append(_bin_curve(curve, bin_size).select_range(-np.inf, np.inf, offset))
    yield Summary(Points.concatenate(parts), bin_size * step, bin_size > 2)


def _sample_cumulative_curve(
    genome: Genome, analysis: CumulativeAnalysis, locus: Locus, bases_per_pixel: float
) -> Summary:
    """Return one or two exact totals per pixel. The `step` parameter applies only to exports."""
    sequence, step = genome[locus.seqid], 2 ** max(0, math.floor(math.log2(bases_per_pixel)))
    parts, extrema = [], list[Extremum]()
    for part, offset in locus.split_at_origin(sequence):
        curve = analysis.compute(genome, part, {"step": step})
        parts.append(_reduce_bins(curve.centres + offset, curve.values[None, :, None]))
        extrema += (
            point._replace(position=point.position + offset) for point in analysis.find_extrema(genome, sequence)
        )
    return Summary(Points.concatenate(parts), step, extrema=tuple(extrema))


def summarise_phases(
    genome: Genome, phase_measure: Measure, settings: Settings, locus: Locus, bases_per_pixel: float
) -> Iterator[Summary]:
    """Like `summarise_curve`, but skips windows that lie in the same pixel and mostly overlap another."""
    stride = max(min(bases_per_pixel, settings["window"] / 2) / settings["step"], 1)
    sparse = {**settings, "step": settings["step"] * 2 ** math.floor(math.log2(stride))}
    return summarise_curve(genome, phase_measure, sparse, locus, bases_per_pixel)


def sample_windows(genome: Genome, measure: Measure, settings: Settings, seqid: str, starts: range) -> Floats:
    """Return the values of one window near each of `starts`, with shape (lines, len(starts))."""
    sequence, window = genome[seqid], settings["window"]
    # A block is up to twice as long as a window, so that one read serves every track and much of a slider drag.
    block_length = 3 * 2 ** math.ceil(math.log2(window / 3))

    def read_blocks() -> Codes:
        aligned = (np.minimum(starts, max(sequence.length - block_length, 0)) // 3 * 3).tolist()
        return encode_bases(b"".join([sequence.get_bases(start, start + block_length) for start in aligned]))

    codes = genome.cache.get(("blocks", seqid, starts, block_length), read_blocks)
    return np.atleast_2d(measure.compute_masked_values(codes, np.arange(0, len(codes), block_length), settings))


def _choose_bin_size(bases_per_pixel: float, window: int, step: int) -> int:
    """Return the windows per bin. Bins are wider, and so clearer, once a pixel holds independent windows."""
    pixels_per_bin = 2.5 if bases_per_pixel > window / 2 else 0.7
    return 2 ** max(0, math.ceil(math.log2(pixels_per_bin * bases_per_pixel / step)))


def _reduce_bins(x: Floats, values: Floats) -> Points:
    """Return the means and quantiles of the finite `values`, whose shape is (lines, bins, windows per bin)."""
    is_finite = np.isfinite(values)
    if values.shape[2] == 1:
        mean = np.where(is_finite, values, np.nan)[:, :, 0]
        return Points(x, mean, mean[[0, 0]])
    counts = is_finite.sum(axis=2)
    with np.errstate(invalid="ignore"):
        mean = np.where(is_finite, values, 0).sum(axis=2) / counts
    ordered = np.sort(np.where(is_finite[0], values[0], np.nan).astype(np.float32), axis=1)
    ranks = np.rint(np.multiply.outer(np.maximum(counts[0] - 1, 0), _BAND_QUANTILES)).astype(np.int64)
    return Points(x, mean, np.take_along_axis(ordered, ranks, axis=1).T.astype(float))


def _bin_curve(curve: Curve, bin_size: int) -> Points:
    values = curve.values[None] if curve.parts is None else np.vstack([curve.values, curve.parts])
    window_count, padding = len(curve.values), curve.first // curve.step % bin_size
    bin_count = -(-(padding + window_count) // bin_size) if window_count else 0
    padded = np.full((len(values), bin_count * bin_size), np.nan)
    padded[:, padding : padding + window_count] = values[:, : padded.shape[1]]
    edges = np.clip(np.arange(bin_count + 1) * bin_size - padding, 0, window_count)
    x = curve.first + curve.window / 2 + curve.step * (edges[:-1] + edges[1:] - 1) / 2
    return _reduce_bins(x, padded.reshape(len(values), bin_count, bin_size))


class _TiledCurve:
    """The bins of one sequence at one zoom level, cached in tiles."""

    def __init__(
        self, genome: Genome, measure: Measure, settings: Settings, sequence: Sequence, bases_per_pixel: float
    ) -> None:
        self.genome, self.measure, self.settings, self.sequence = genome, measure, settings, sequence
        self.window, self.step = settings["window"], settings["step"]
        self.starts = measure.get_window_starts(genome, Locus.from_sequence(sequence), settings)
        self.bin_size = _choose_bin_size(bases_per_pixel, self.window, self.step)
        self.bin_bases = self.bin_size * self.step
        bin_count = _WIDE_TILE_BINS if self.bin_bases > self.window else _NARROW_TILE_BINS
        max_bin_count = max(min(_MAX_BATCH_WINDOWS // self.bin_size, _MAX_BATCH_BASES // self.bin_bases), 1)
        self.tile_bin_count = min(max(bin_count, _MIN_TILE_WINDOWS // self.bin_size), max_bin_count)
        self.tile_size = self.bin_size * self.tile_bin_count  # In windows.
        self._max_batch_size = max_bin_count // self.tile_bin_count  # In tiles.
        self._key = "tile", measure.name, *settings.values(), sequence.name, self.bin_size

    def iter_summaries(self, locus: Locus) -> Iterator[Summary]:
        if null := self.measure.null(self.genome, self.settings):
            null.level(0.5)  # Loads its kernel here, so that the GUI thread never has to.
        margin = self.window + self.bin_bases
        parts = Locus(locus.seqid, locus.start - margin, locus.end + margin).split_at_origin(self.sequence)
        tile_ranges = [(self._get_tile_range(part), offset) for part, offset in parts]
        tiles = sorted({tile for tile_range, _ in tile_ranges for tile in tile_range})
        exact = {tile: self._load_tiles([tile])[tile] for tile in tiles if (*self._key, tile) in self.genome.cache}
        missing, preview = [tile for tile in tiles if tile not in exact], None

        def build_summary() -> Summary:
            points = Points.concatenate(list(self._iter_points(tile_ranges, exact, preview)))
            return Summary(points, self.bin_bases, self.bin_size > 2, len(exact) < len(tiles), null)

        window_count = sum(len(self._get_starts(tile)) for tile in missing)
        is_slow = window_count > _MAX_IMMEDIATE_WINDOWS or window_count * self.step > _MAX_IMMEDIATE_BASES
        if self.bin_size > 1 and is_slow:
            preview = self._compute_preview(locus)
            yield build_summary()
            time.sleep(_REFINE_DELAY_SECONDS)  # Polling for cancellation would take the GIL from the preview's paint.
            checkpoint()
        update_time, batches = time.monotonic(), list(self._iter_batches(missing))
        computed = parallel_map(self._load_throttled, batches) if preview else map(self._load_tiles, batches)
        for index, points_by_tile in enumerate(computed):
            exact |= points_by_tile
            report_progress("Refining curves", index / len(batches))
            if preview and time.monotonic() - update_time > _UPDATE_INTERVAL_SECONDS:
                update_time = time.monotonic()
                yield build_summary()
        yield build_summary()

    def _iter_points(
        self, tile_ranges: list[tuple[range, int]], exact: dict[int, Points], preview: Points | None
    ) -> Iterator[Points]:
        """Yield the `exact` tiles, and the part of `preview` for each run of other tiles."""
        for tiles, offset in tile_ranges:
            for is_exact, group in groupby(tiles, exact.__contains__):
                run = list(group)
                if is_exact:
                    yield from (exact[tile].take(slice(None), offset) for tile in run)
                elif preview:
                    start, stop = self._get_starts(run[0]).start, self._get_starts(run[-1]).stop
                    yield preview.select_range(start + self.window / 2, stop + self.window / 2, offset)

    def _get_tile_range(self, locus: Locus) -> range:
        end_window = min(-(-locus.end // self.step), len(self.starts))
        return range(locus.start // self.step // self.tile_size, -(-end_window // self.tile_size))

    def _get_starts(self, tile: int) -> range:
        return self.starts[tile * self.tile_size : (tile + 1) * self.tile_size]

    def _iter_batches(self, tiles: list[int]) -> Iterator[list[int]]:
        """Split the ascending `tiles` into runs of bounded length."""
        for _, run in groupby(enumerate(tiles), lambda item: item[1] - item[0]):
            yield from map(list, batched((tile for _, tile in run), self._max_batch_size, strict=False))

    def _load_tiles(self, tiles: list[int]) -> dict[int, Points]:
        """Return the consecutive `tiles`. They are computed together, because each call has a fixed cost."""
        points: Points | None = None

        def compute_tile(index: int) -> Points:
            nonlocal points
            if points is None:
                starts = self.starts[tiles[0] * self.tile_size : (tiles[-1] + 1) * self.tile_size]
                chunks = self.measure.iter_chunks(self.sequence, starts, self.settings)
                points = _bin_curve(Curve.concatenate(list(chunks)), self.bin_size)
            return points.take(slice(index * self.tile_bin_count, (index + 1) * self.tile_bin_count))

        get_tile = self.genome.cache.get
        return {tile: get_tile((*self._key, tile), partial(compute_tile, index)) for index, tile in enumerate(tiles)}

    def _load_throttled(self, tiles: list[int]) -> dict[int, Points]:
        with _REFINE_SEMAPHORE:
            checkpoint()
            return self._load_tiles(tiles)

    def _compute_preview(self, locus: Locus) -> Points:
        """Estimate the bins from evenly spaced windows, as many as fit in one repaint during a slider drag."""
        is_inside = locus.start >= 0 and locus.end <= self.sequence.length
        start, end = (locus.start, locus.end) if is_inside else (0, self.sequence.length)
        max_samples = min(_MAX_PREVIEW_WINDOWS, _MAX_PREVIEW_BASES / self.window)
        spacing = 2 ** max(0, math.ceil(math.log2((end - start) / max(max_samples, 16))))
        starts = range(start - start % spacing, end, spacing)
        # The samples are independent of the step, so its slider only bins them again.
        key = "preview", self.measure.name, *{**self.settings, "step": None}.values(), locus.seqid, starts
        values = self.genome.cache.get(
            key, partial(sample_windows, self.genome, self.measure, self.settings, locus.seqid, starts)
        )
        samples = Curve(locus.seqid, starts.start, spacing, self.window, values[0], values[1:])
        return _bin_curve(samples, max(self.bin_bases // spacing, _MIN_PREVIEW_WINDOWS_PER_BIN))

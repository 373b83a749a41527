"""The coverage of a track's predictions over ranges that are too long for one query. It grows one tile at a time."""

import math
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from guiapp.analysis.results import Boundaries
from guiapp.genome.features import Features
from guiapp.genome.interval_set import IntervalSet
from guiapp.genome.locus import Locus
from guiapp.project.track_sources import TrackSource
from guiapp.runtime.arrays import BoolArray, Floats, Ints
from guiapp.runtime.jobs import checkpoint, report_progress, sleep_cancellably, yield_to_higher_priority

_BINS_PER_TILE = 256
_MIN_TILES_PER_QUERY_LIMIT = 8  # A tile is this much shorter than the source's `max_view_length`.
_START_DELAY_SECONDS = 0.1  # During a drag the next request comes sooner, and computing would only delay it.
_UPDATE_INTERVAL_SECONDS = 0.25
_TILE_LOCK = threading.Lock()  # All tracks together compute one tile at a time, to leave cores for browsing.


@dataclass(frozen=True, eq=False)
class Coverage:
    edges: Ints  # Of the bins, in view coordinates.
    fractions: Floats  # Shape (2, bins): covered on the forward or no strand, and on the reverse strand.
    is_pending: BoolArray  # Whether a bin is not computed yet.


class TiledCoverage:
    """Keeps the tiles of one version of a source, so that a pan or a zoom continues where the last request stopped."""

    def __init__(self, source: TrackSource[Any]) -> None:
        assert source.max_view_length
        self.source = source
        max_bin_length = source.max_view_length / _MIN_TILES_PER_QUERY_LIMIT / _BINS_PER_TILE
        self._bin_length = 1 << max(math.floor(math.log2(max_bin_length)), 0)
        self._tile_length = self._bin_length * _BINS_PER_TILE
        self._tiles: dict[tuple[str, int], Ints] = {}  # Covered bases by strand and bin.

    def iter_coverage(self, locus: Locus, bin_length: int) -> Iterator[Coverage]:
        """Yield the coverage of `locus` as its tiles complete. `bin_length` must be a power of two."""
        parts = locus.split_at_origin(self.source.genome[locus.seqid])
        bin_length = max(bin_length, self._bin_length)
        indices = dict.fromkeys(index for part, _ in parts for index in self._get_tile_range(part, bin_length))
        if missing := [index for index in indices if (locus.seqid, index) not in self._tiles]:
            yield self._assemble_coverage(parts, bin_length)
            sleep_cancellably(_START_DELAY_SECONDS)
            yield_to_higher_priority()
            assert self.source.analysis
            self.source.analysis.prepare(self.source.genome, self.source.settings)  # Training must not hold the lock.
        update_time = time.monotonic()
        for done_count, index in enumerate(missing):
            report_progress(self.source.title, done_count / len(missing))
            self._tiles[locus.seqid, index] = self._compute_tile(locus.seqid, index)
            if time.monotonic() - update_time > _UPDATE_INTERVAL_SECONDS:
                update_time = time.monotonic()
                yield self._assemble_coverage(parts, bin_length)
        yield self._assemble_coverage(parts, bin_length)

    def _get_edges(self, part: Locus, bin_length: int) -> Ints:
        edges = np.arange(part.start - part.start % bin_length, part.end + bin_length, bin_length)
        return np.minimum(edges, self.source.genome[part.seqid].length)

    def _get_tile_range(self, part: Locus, bin_length: int) -> range:
        edges = self._get_edges(part, bin_length)
        return range(edges[0] // self._tile_length, -(-edges[-1] // self._tile_length))

    def _compute_tile(self, seqid: str, index: int) -> Ints:
        length = self.source.genome[seqid].length
        edges = np.minimum(index * self._tile_length + self._bin_length * np.arange(_BINS_PER_TILE + 1), length)
        while not _TILE_LOCK.acquire(timeout=0.05):
            checkpoint()
        try:
            start, end, strand = list_coding_intervals(self.source.query(Locus(seqid, int(edges[0]), int(edges[-1]))))
        finally:
            _TILE_LOCK.release()
        # On a circle, an interval that crosses the origin also covers the first bases.
        start, end, strand = np.append(start, start - length), np.append(end, end - length), np.tile(strand, 2)
        strands = (IntervalSet.from_ranges(start[rows], end[rows]) for rows in (strand >= 0, strand < 0))
        return np.stack([bases.count_within(edges[:-1], edges[1:]) for bases in strands])

    def _assemble_coverage(self, parts: list[tuple[Locus, int]], bin_length: int) -> Coverage:
        all_edges: list[Ints] = []
        fractions, pending_tile = [], np.full((2, _BINS_PER_TILE), np.nan)
        for part, shift in parts:
            edges, tile_range = self._get_edges(part, bin_length), self._get_tile_range(part, bin_length)
            counts = np.hstack([self._tiles.get((part.seqid, index), pending_tile) for index in tile_range])
            columns = -(-(edges - tile_range.start * self._tile_length) // self._bin_length)
            fractions.append(np.add.reduceat(counts[:, : columns[-1]], columns[:-1], axis=1) / np.diff(edges))
            all_edges.append(edges[bool(all_edges) :] + shift)  # Two parts share the edge at the origin.
        joined = np.hstack(fractions)
        return Coverage(np.concatenate(all_edges), np.nan_to_num(joined), np.isnan(joined[0]))


def list_coding_intervals(result: Boundaries | Features) -> tuple[Ints, Ints, Ints]:
    """Return the start, end and strand of each coding segment, of each piece of a CDS, or else of any feature."""
    if isinstance(result, Boundaries):
        return result.start[result.coding], result.end[result.coding], np.zeros(result.coding.sum(), np.int64)
    genes = result.select_kind("CDS")
    features = genes if len(genes) else result
    return features.piece_start, features.piece_end, features.piece_strand

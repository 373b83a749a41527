"""The interactive stage of segmentation: select the change points that reach a significance level."""

import numpy as np

from guiapp.coding.jensen_shannon import compute_g_statistic, compute_split_p_value
from guiapp.coding.segmentation_tree import CHUNK_START, SegmentTable, segment_chunk
from guiapp.genome.contig_batches import MAX_BATCHED_LENGTH, ContigBatch
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.runtime.arrays import BoolArray
from guiapp.runtime.jobs import parallel_map, report_progress

# The recursion runs within equal chunks at fixed coordinates, so a view computes only the chunks that it needs.
MAX_CHUNK_LENGTH = MAX_BATCHED_LENGTH  # A batched contig is a single chunk.
_MAX_CACHED_P_VALUE = 0.5
# A view is extended to the ends of its segments, and a uniform chromosome is one segment. So with more than
# _MAX_MERGED_CHUNKS chunks, every _FORCED_STRIDE-th chunk boundary is kept if neither adjacent chunk is split.
_MAX_MERGED_CHUNKS, _FORCED_STRIDE = 40, 10


def segment_locus(genome: Genome, locus: Locus, significance: float, alphabet: int = 12) -> SegmentTable:
    """Return the whole sequence's segments that overlap `locus`. Segments tile the runs of unambiguous bases."""
    sequence = genome[locus.seqid]
    chunk_count = max(1, -(-sequence.length // MAX_CHUNK_LENGTH))
    size = max(1, -(-sequence.length // chunk_count))
    max_p_value = max(_MAX_CACHED_P_VALUE, 1 - significance)

    def get_segments(chunk: int) -> SegmentTable:
        start, end = chunk * size, min((chunk + 1) * size, sequence.length)
        segments = genome.cache.get(
            ("change points", sequence.name, chunk, alphabet, max_p_value),
            lambda: segment_chunk(sequence, start, end, alphabet, max_p_value, chunk_count),
        )
        return segments.merge(segments.p_value <= 1 - significance)

    # A segment can extend any distance beyond `locus`, so add chunks until both ends are real boundaries.
    by_chunk: dict[int, SegmentTable] = {}
    first, stop = min(locus.start // size, chunk_count - 1), min(chunk_count, max(1, -(-locus.end // size)))
    while True:
        missing = [chunk for chunk in range(first, stop) if chunk not in by_chunk]
        for chunk, table in zip(missing, parallel_map(get_segments, missing), strict=True):
            by_chunk[chunk] = table
            report_progress("Segmenting", len(by_chunk) / (stop - first))
        table = SegmentTable.concatenate([by_chunk[chunk] for chunk in range(first, stop)])
        table = table.merge(_select_boundaries(table, significance, alphabet, chunk_count, size))
        rows = (table.end > locus.start) & (table.start < locus.end)
        extend_left = first > 0 and first * size in table.start[rows]
        extend_right = stop < chunk_count and stop * size in table.end[rows]
        if not (extend_left or extend_right):
            return SegmentTable(table.start[rows], table.end[rows], table.p_value[rows], table.counts[rows])
        step = stop - first
        first, stop = max(0, first - step * extend_left), min(chunk_count, stop + step * extend_right)


def segment_batch(batch: ContigBatch, significance: float, alphabet: int = 12) -> SegmentTable:
    """Return each contig's segments in the coordinates of `batch`. A spacer ends a segment, like any gap."""
    return segment_chunk(batch.concatenated, 0, batch.concatenated.length, alphabet, 1 - significance, chunk_count=1)


def _select_boundaries(
    table: SegmentTable, significance: float, alphabet: int, chunk_count: int, chunk_size: int
) -> BoolArray:
    """Return a mask of the boundaries to keep: all but chunk starts without a significant composition change."""
    keep = np.ones(len(table.start), bool)
    rows = np.flatnonzero(table.p_value[1:] == CHUNK_START) + 1
    left, right = (table.counts[i].reshape(-1, alphabet, 12 // alphabet).sum(2) for i in (rows - 1, rows))
    lengths = table.end[rows] - table.start[rows - 1]
    for row, g, length in zip(rows, compute_g_statistic(left, right).tolist(), lengths.tolist(), strict=True):
        keep[row] = compute_split_p_value(g, length, alphabet, float(chunk_count)) <= 1 - significance
    if chunk_count > _MAX_MERGED_CHUNKS:
        is_forced = (lengths == 2 * chunk_size) & (table.start[rows] % (_FORCED_STRIDE * chunk_size) == 0)
        keep[rows[is_forced]] = True
    return keep

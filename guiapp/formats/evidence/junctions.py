"""Reads splice junctions from BED and from STAR's SJ.out.tab."""

import numpy as np

from guiapp.formats.bed.columns import find_custom_columns, split_row
from guiapp.formats.detect import FileSample
from guiapp.formats.evidence.block_lists import drop_invalid_lists, parse_lists
from guiapp.formats.evidence.hint_file import HintFile, HintRows
from guiapp.formats.io.input_stream import InputStream
from guiapp.formats.io.row_log import RowLog
from guiapp.formats.io.table import Table
from guiapp.genome.alignments import Alignments
from guiapp.genome.hints import EXON_PART, create_hints, merge_hints
from guiapp.runtime.arrays import Array, Floats

_STAR_STRANDS = {b"0": 0, b"1": 1, b"2": -1, b".": 0}
_SCORE_COLUMN, _STRAND_COLUMN, _BLOCK_COUNT_COLUMN, _SIZES_COLUMN, _OFFSETS_COLUMN = 4, 5, 9, 10, 11


def to_counts(values: Floats) -> Floats:
    """A row without a positive count stands for one read."""
    return np.where((values > 0) & (values < np.finfo(np.float32).max), values, 1)


def read_star_junctions(stream: InputStream) -> HintFile:
    """The count is that of the uniquely mapped reads."""
    log, rows = RowLog(stream), HintRows()
    for line, block in stream.iter_blocks():
        table = Table(log, line, block, 7, 9)
        start, end = table.parse_ranges(1, origin=1)
        strand = table.parse_enum(3, _STAR_STRANDS, "a strand (0, 1 or 2)")
        rows.add(table.list_cells(0), create_hints(start, end, strand=strand, count=to_counts(table.parse_floats(6))))
    return HintFile("STAR junctions", log.finish(), _merge_rows(rows), is_feature_file=False)


def read_bed_evidence(stream: InputStream) -> HintFile:
    """Without blocks, a row is an intron. If all rows have two blocks, each is a junction; otherwise a transcript."""
    sample = FileSample(stream.name, stream.head)
    custom_columns = find_custom_columns(sample)
    if _SIZES_COLUMN in custom_columns or all(len(row) <= _OFFSETS_COLUMN for row in map(split_row, sample.lines)):
        return _read_introns(stream, custom_columns)
    log, rows, has_two_blocks = RowLog(stream), HintRows(), True
    scores: list[Floats] = []
    for line, block in stream.iter_blocks():
        table, first_group = Table(log, line, block, 12, 13, allow_header=line == 1), sum(map(len, scores))
        drop_invalid_lists(table, (_SIZES_COLUMN, _OFFSETS_COLUMN))
        row_start, _ = table.parse_ranges(1, origin=0)
        (sizes, row), (offsets, _) = parse_lists(table, _SIZES_COLUMN), parse_lists(table, _OFFSETS_COLUMN)
        start, strand = row_start[row] + offsets, table.parse_strands(_STRAND_COLUMN)[row]
        blocks = create_hints(start, start + sizes, kind=EXON_PART, strand=strand)
        rows.add(table.list_cells(0, row), blocks, first_group + row)
        scores.append(to_counts(table.parse_floats(_SCORE_COLUMN)))
        has_two_blocks &= set(table.list_cells(_BLOCK_COUNT_COLUMN)) <= {b"2"}
    file = HintFile("junction BED" if has_two_blocks else "transcript BED", log.finish())
    if not has_two_blocks:
        file.add_alignments(rows)
        return file
    counts = np.concatenate(scores)
    for seqid, blocks, group in rows.iter_sequences():
        blocks["count"] = counts[group]
        file.add_hints(seqid, Alignments.from_blocks(blocks, group).list_introns())
    return file


def _read_introns(stream: InputStream, custom_columns: dict[int, str]) -> HintFile:
    log, rows = RowLog(stream), HintRows()
    for line, block in stream.iter_blocks():
        table = Table(log, line, block, 3, 7, allow_header=line == 1)
        hints = create_hints(*table.parse_ranges(1, origin=0))
        if _SCORE_COLUMN not in custom_columns:
            hints["count"] = to_counts(table.parse_floats(_SCORE_COLUMN))
        if _STRAND_COLUMN not in custom_columns:
            hints["strand"] = table.parse_strands(_STRAND_COLUMN)
        rows.add(table.list_cells(0), hints)
    return HintFile("intron BED", log.finish(), _merge_rows(rows), is_ambiguous=True)


def _merge_rows(rows: HintRows) -> dict[str, Array]:
    return {seqid: merge_hints(hints) for seqid, hints, _ in rows.iter_sequences()}

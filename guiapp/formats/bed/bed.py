"""Reads BED. Columns that do not follow the standard become qualifiers."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from guiapp.formats.bed.columns import STANDARD_COLUMN_COUNT, find_custom_columns
from guiapp.formats.bed.thick_parts import demote_noncoding_parts
from guiapp.formats.detect import FileSample
from guiapp.formats.export_hierarchy import IdAllocator
from guiapp.formats.insdc.location import LOCATION_KEY
from guiapp.formats.io.input_stream import InputStream
from guiapp.formats.io.row_log import RowLog
from guiapp.formats.io.table import CategoricalColumnBuilder, Table, escape_attribute_values, parse_position
from guiapp.formats.parsed_file import ParsedFile
from guiapp.genome.columns import CategoricalColumn, StringColumn
from guiapp.genome.features import Features
from guiapp.runtime.arrays import Ints

type _Ranges = list[tuple[int, int]]

_KINDS = ("sequence_feature", "transcript", "mRNA", "CDS")


def read_bed(source: InputStream) -> ParsedFile:
    custom_columns = find_custom_columns(FileSample(source.name, source.head))
    return parse_bed("BED", RowLog(source), source.iter_blocks(), custom_columns)


def parse_bed(
    format: str, log: RowLog, blocks: Iterable[tuple[int, bytes]], custom_columns: Mapping[int, str]
) -> ParsedFile:
    """`blocks` holds text with its first line number. `custom_columns` maps column indices to qualifier names."""
    ids, parts = IdAllocator(), []
    width = max([STANDARD_COLUMN_COUNT - 1, *custom_columns]) + 2  # The last column takes any further cells.
    for line, block in blocks:
        table = Table(log, line, block, 3, width, allow_header=line == 1)
        start, end = table.parse_ranges(1, 0)
        if len(table):
            parts.append(_build_features(table, start, end, _extract_attributes(table, custom_columns), ids))
    features = Features.concatenate(parts)
    return ParsedFile(format, features=features, resolver=demote_noncoding_parts, warnings=log.finish())


def _extract_attributes(table: Table, custom_columns: Mapping[int, str]) -> list[bytes]:
    """Return the packed qualifiers of each row, and blank the custom columns."""
    columns = []
    for index, name in {3: "Name", **custom_columns}.items():
        prefix, text = f"{name}=".encode(), escape_attribute_values(b"\n".join(table.list_cells(index)))
        columns.append([b"" if cell in (b"", b".") else prefix + cell for cell in text.split(b"\n")])
        if index in custom_columns:
            table.columns[index] = replace(table.columns[index], end=table.columns[index].start)
    return [_join_attributes(*texts) for texts in zip(*columns, strict=True)] if custom_columns else columns[0]


def _join_attributes(*texts: bytes) -> bytes:
    return b";".join(filter(None, texts))


def _describe_site(position: int, strand: int) -> bytes:
    """Return the attribute of an empty range. INSDC can express only a site between two bases."""
    if not position:
        return b"note=site before the first base"
    site = f"{position}^{position + 1}"
    return f"{LOCATION_KEY}={f'complement({site})' if strand < 0 else site}".encode()


def _build_features(table: Table, start: Ints, end: Ints, texts: list[bytes], ids: IdAllocator) -> Features:
    seqids = CategoricalColumnBuilder()
    seqids.add_column(table.columns[0])
    strand, score = table.parse_strands(5), table.parse_floats(4)
    is_site = start == end
    for row in np.flatnonzero(is_site).tolist():  # The piece of a site is the base on its left.
        texts[row] = _join_attributes(texts[row], _describe_site(start[row], strand[row]))
        start[row], end[row] = max(start[row] - 1, 0), max(end[row], 1)
    has_thick_range, has_blocks = (~table.columns[index].is_empty for index in (7, 11))
    is_extended = (has_thick_range | has_blocks) & ~is_site
    simple_rows = np.flatnonzero(~is_extended)
    feature_texts = [texts[row] for row in simple_rows.tolist()]
    extended_rows, kinds, counts, pieces = [], [], [], list[tuple[int, int]]()
    rows = np.flatnonzero(is_extended)
    columns = (table.list_cells(index, rows) for index in (6, 7, 10, 11))
    for row, *cells in zip(rows.tolist(), *columns, strict=True):
        ranges_by_kind = _parse_blocks(table, row, cells, int(start[row]), int(end[row]), bool(strand[row]))
        if len(ranges_by_kind) > 1:
            name = escape_attribute_values(table.get_cell(row, 3)).decode(errors="replace")
            rna_id = ids.allocate_id(f"rna-{name}").encode()
            feature_texts += [_join_attributes(key + rna_id, texts[row]) for key in (b"ID=", b"Parent=")]
        elif ranges_by_kind:
            feature_texts.append(texts[row])
        for kind, ranges in ranges_by_kind.items():
            extended_rows.append(row)
            kinds.append(_KINDS.index(kind))
            counts.append(len(ranges))
            pieces += ranges[::-1] if strand[row] < 0 else ranges
    rows = np.concatenate([simple_rows, np.array(extended_rows, np.int64)])
    piece_count = np.concatenate([np.ones_like(simple_rows), np.array(counts, np.int64)])
    piece_starts, piece_ends = np.array(pieces, np.int64).reshape(-1, 2).T
    return Features.from_arrays(
        seqid=seqids.finish().take(rows),
        kind=CategoricalColumn(_KINDS, np.array([0] * len(simple_rows) + kinds, np.int32)),
        start=np.concatenate([start[simple_rows], piece_starts]),
        end=np.concatenate([end[simple_rows], piece_ends]),
        strand=np.repeat(strand[rows], piece_count),
        piece_count=piece_count,
        score=score[rows],
        attributes=StringColumn.from_bytes(feature_texts),
        source="BED",
    )


def _parse_blocks(
    table: Table, row: int, cells: list[bytes], start: int, end: int, has_strand: bool
) -> dict[str, _Ranges]:
    """Return the ranges, by kind, that the thick range and blocks in `cells` describe: a transcript, a CDS or both."""
    thick_start, thick_end, sizes, offsets = map(bytes.strip, cells)
    blocks = [(start, end)]
    if offsets:
        try:
            starts = [start + parse_position(offset) for offset in offsets.strip(b",").split(b",")]
            lengths = map(parse_position, sizes.strip(b",").split(b","))
            blocks = sorted((a, a + length) for a, length in zip(starts, lengths, strict=True))
        except ValueError:
            table.report_omission(row, "block sizes and starts must be integer lists of equal length.")
            return {}
        if not all(start <= a <= b <= end for a, b in blocks):
            table.report_omission(row, "a block lies outside the feature. Block starts count from its start.")
            return {}
    try:
        low, high = parse_position(thick_start), parse_position(thick_end)
    except ValueError:
        low = high = 0
    cds = [(max(a, low), min(b, high)) for a, b in blocks if max(a, low) < min(b, high)]
    if not has_strand or not cds or low < start or high > end or (not offsets and cds == blocks):
        return {"transcript" if has_strand and len(blocks) > 1 else "sequence_feature": blocks}
    return {"CDS": cds} if cds == blocks else {"mRNA": blocks, "CDS": cds}

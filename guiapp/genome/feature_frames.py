"""The data frame columns of features that are not plain arrays: their pieces and their qualifiers."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from guiapp.genome.columns import CategoricalColumn, StringColumn
from guiapp.genome.data_frames import FrameReader
from guiapp.genome.feature import STRAND_SYMBOLS, Piece, pack_qualifiers, unpack_qualifiers
from guiapp.runtime.arrays import Ints

# Any other column is a qualifier.
_FIXED_COLUMNS = frozenset({
    "seqid", "kind", "start", "end", "strand", "length", "score", "phase", "partial5", "partial3", "source", "pieces",
    "feature_id", "parent_id", "qualifiers",
})  # fmt: skip
_MAX_QUALIFIER_COLUMNS = 100  # Some files have a distinct key in every row.
_VALUE_SEPARATOR = " | "
_DEFAULT_KIND = "sequence_feature"
_STRANDS = {"1": 1, "1.0": 1, "+": 1, "-1": -1, "-1.0": -1, "-": -1, "0": 0, "0.0": 0, ".": 0, "?": 0}
_PIECE = re.compile(r"\s*(\d{1,15}):(\d{1,15})(?:\(([-+.])\))?\s*")


def format_pieces(offsets: Ints, starts: Ints, ends: Ints, strands: Ints) -> list[str | None]:
    """Return text such as "10:90,200:400" for each feature that has several pieces, and None for the others.

    The order is that of INSDC's complement(join(...)): from 3' to 5' on the minus strand, and so normally ascending.
    A piece on another strand than the feature is followed by its strand, as in "200:400(-)".
    """
    texts: list[str | None] = [None] * (len(offsets) - 1)
    pieces, bounds = list(zip(starts.tolist(), ends.tolist(), strands.tolist(), strict=True)), offsets.tolist()
    for row in np.flatnonzero(np.diff(offsets) > 1).tolist():
        first_strand = pieces[bounds[row]][2]
        texts[row] = ",".join(
            f"{start}:{end}" if strand == first_strand else f"{start}:{end}({STRAND_SYMBOLS[strand]})"
            for start, end, strand in pieces[bounds[row] : bounds[row + 1]][:: first_strand or 1]
        )
    return texts


def build_qualifier_columns(texts: Sequence[str]) -> dict[str, list[str | None]]:
    """Return a column for each of the most frequent keys in the packed qualifiers `texts`, by frequency."""
    cells = _split_by_key(texts)
    keys = sorted((key for key in cells if key not in _FIXED_COLUMNS), key=lambda key: -len(cells[key]))
    return {key: list(map(cells[key].get, range(len(texts)))) for key in keys[:_MAX_QUALIFIER_COLUMNS]}


def read_feature_fields(reader: FrameReader) -> dict[str, Any]:
    """Return the fields of `Features`, in the order of the frame's rows."""
    seqids, phase = reader.read_strings("seqid"), reader.read_integers("phase", 0)
    reader.check_rows("phase", (phase >= 0) & (phase <= 2), "0, 1 or 2")
    return {
        "seqid": CategoricalColumn.from_strings(seqids),
        "kind": CategoricalColumn.from_strings(reader.read_strings("kind", _DEFAULT_KIND)),
        "source": CategoricalColumn.from_strings(reader.read_strings("source", "")),
        "phase": phase.astype(np.int8),
        "partial5": reader.read_flags("partial5"),
        "partial3": reader.read_flags("partial3"),
        "score": reader.read_floats("score"),
        "attributes": StringColumn.from_strings(_read_qualifiers(reader)),
        "id": reader.read_integers("feature_id", -1).astype(np.int32),
        "parent": reader.read_integers("parent_id", -1).astype(np.int32),
        **_read_pieces(reader),
    }


def _read_pieces(reader: FrameReader) -> dict[str, Ints]:
    start, end = reader.read_ranges()
    strands = [_STRANDS.get(text) for text in reader.read_strings("strand", "0")]
    reader.check_rows("strand", np.array([s is not None for s in strands], bool), "1, -1, 0, '+', '-' or '.'")
    table = np.column_stack([start, end, np.array(strands, np.int64)])
    spliced = {
        row: _parse_pieces(reader, row, text, Piece(*table[row].tolist()))
        for row, text in enumerate(reader.read_strings("pieces", ""))
        if text
    }
    counts = np.ones(reader.row_count, np.int64)
    counts[list(spliced)] = list(map(len, spliced.values()))
    is_spliced = np.zeros(reader.row_count, bool)
    is_spliced[list(spliced)] = True
    table = np.repeat(table, counts, axis=0)
    table[np.repeat(is_spliced, counts)] = np.array(list(chain.from_iterable(spliced.values()))).reshape(-1, 3)
    return {
        "piece_count": counts,
        "piece_start": table[:, 0].copy(),
        "piece_end": table[:, 1].copy(),
        "piece_strand": table[:, 2].astype(np.int8),
    }


def _parse_pieces(reader: FrameReader, row: int, text: str, span: Piece) -> list[tuple[int, int, int]]:
    """Invert `format_pieces`. Raises InputError unless the pieces agree with `span`, which the user may have edited."""
    pieces = []
    for match in map(_PIECE.fullmatch, text.split(",")):
        if not match or int(match[1]) > int(match[2]):
            raise reader.make_error("pieces", row, "ranges such as '10:90,200:400'")
        pieces.append((int(match[1]), int(match[2]), _STRANDS[match[3]] if match[3] else span.strand))
    if (min(pieces)[0], max(piece[1] for piece in pieces)) != span[:2]:
        raise reader.make_error("pieces", row, f"ranges that span start ({span.start}) to end ({span.end})")
    return pieces[:: span.strand or 1]


def _split_by_key(texts: Sequence[str]) -> dict[str, dict[int, str]]:
    """Return the cell text of each key by row."""
    cells = defaultdict[str, dict[int, str]](dict)
    for row, text in enumerate(texts):
        for key, value in unpack_qualifiers(text):
            column = cells[key]
            column[row] = f"{column[row]}{_VALUE_SEPARATOR}{value}" if row in column else value
    return cells


def _read_qualifiers(reader: FrameReader) -> list[str]:
    """Return the column "qualifiers", updated wherever the column of a single key differs from it."""
    texts, keys = reader.read_strings("qualifiers", ""), reader.list_other_columns(_FIXED_COLUMNS)
    cells, changes = _split_by_key(texts if keys else []), defaultdict[int, dict[str, list[str]]](dict)
    for key in keys:
        originals = map(cells.get(key, {}).get, range(len(texts)))
        for row, (cell, original) in enumerate(zip(reader.read_values(key), originals, strict=True)):
            if cell is not original and not _is_unchanged(cell, original):
                changes[row][key] = _parse_cell(cell)
    for row, changed in changes.items():
        values = defaultdict[str, list[str]](list)
        for key, value in unpack_qualifiers(texts[row]):
            values[key].append(value)
        texts[row] = pack_qualifiers((key, value) for key, items in (values | changed).items() for value in items)
    return texts


def _is_unchanged(cell: object, original: str | None) -> bool:
    if isinstance(cell, str):
        return cell == original
    with suppress(ValueError):  # A CSV reader turns "007" into a number.
        return isinstance(cell, int | float) and original is not None and cell == float(original)
    return False


def _parse_cell(cell: object) -> list[str]:
    """Return the values of a qualifier. True is a flag, and None, False or empty text removes the qualifier."""
    if isinstance(cell, list | tuple | np.ndarray):
        return [value for item in cell for value in _parse_cell(item)]
    if cell is None or isinstance(cell, bool | np.bool_):
        return ["true"] if cell else []
    if isinstance(cell, float) and cell.is_integer():  # pandas stores integers with gaps as floats.
        return [str(int(cell))]
    return list(filter(None, str(cell).split(_VALUE_SEPARATOR)))

"""Reads the table of tRNAscan-SE 1.x and 2.x, with or without its header."""

import re

from guiapp.formats.io.input_stream import InputStream
from guiapp.formats.io.row_log import RowLog
from guiapp.formats.parsed_file import ParsedFile
from guiapp.formats.predictions.prediction import Prediction, collect_predictions
from guiapp.genome.feature import Piece
lazy from guiapp.formats.predictions.rna_genes import Trna

_POSITION = r"([1-9]\d{0,11})"
_POSITIONS = r"(\d{1,12}(?:,\d{1,12})*)"  # Version 2 lists several introns.
_COLUMNS = (
    rf"(\S+)\s+\d+\s+{_POSITION}\s+{_POSITION}\s+([A-Za-z?]\S*)\s+([A-Za-z?]{{3}})\s+{_POSITIONS}\s+{_POSITIONS}\s+"
    r"(-?\d+(?:\.\d+)?)(.*)"
)
_ROW = re.compile(_COLUMNS)
_HEADER = re.compile(r"Sequence\s+tRNA\s+Bounds|Name\s+tRNA ?#|-----")
FILE_START = re.compile(rf"^(?:Sequence\s+tRNA\s+Bounds\s)|\A{_COLUMNS}".encode(), re.MULTILINE)

_SOURCE = "tRNAscan-SE"


def read_trnascan(source: InputStream) -> ParsedFile:
    log, predictions = RowLog(source), list[Prediction]()
    is_in_table = False  # Captured output starts with the program's banner.
    for line, data in source.iter_lines():
        row = _ROW.match(text := data.decode(errors="replace"))
        is_header = not row and _HEADER.match(text)
        is_in_table = is_in_table or bool(row) or bool(is_header and text.startswith("Name"))
        if is_header or not is_in_table or text.startswith("#"):
            continue
        log.row_count += 1
        if not row:
            message = "expected a name, a number, two bounds, a type, an anticodon, two intron bounds and a score."
            log.add(line, message, (), is_omitted=True)
        elif trna := _build_trna(*row.groups()):
            predictions.append(trna)
        else:
            log.add(line, "the intron bounds do not lie within the tRNA bounds.", (), is_omitted=True)
    return collect_predictions(_SOURCE, predictions, log.finish())


def _build_trna(*cells: str) -> Trna | None:
    """Return None if the introns are invalid. On the reverse strand, a range begins at its greater coordinate."""
    seqid, begin, end, isotype, anticodon, intron_begins, intron_ends, score, notes = cells
    first, last = int(begin), int(end)
    span = Piece(first - 1, last, 1) if first <= last else Piece(last - 1, first, -1)
    bounds = [int(bound) for bound in f"{intron_begins},{intron_ends}".split(",") if int(bound)]
    offsets = sorted((bound - first) * span.strand for bound in bounds)
    if len(offsets) % 2 or not all(0 < offset < abs(last - first) for offset in offsets):
        return None
    return Trna(
        seqid, span, _SOURCE, isotype, anticodon,
        introns=tuple((a, b + 1) for a, b in zip(offsets[::2], offsets[1::2], strict=True)),
        score=float(score),
        is_pseudo="pseudo" in f"{isotype} {notes}".lower(),
        partial5="trunc_start" in notes,
        partial3="trunc_end" in notes,
    )  # fmt: skip

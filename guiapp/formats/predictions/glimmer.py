"""Reads the .predict file of Glimmer 3: under each FASTA title, an ID, start, stop, frame and score per gene."""

import re
from dataclasses import dataclass

from guiapp.formats.io.input_stream import InputStream
from guiapp.formats.io.row_log import RowLog
from guiapp.formats.parsed_file import ParsedFile
from guiapp.formats.predictions.prediction import Prediction, collect_predictions, get_seqid
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.sequence import Sequence

_COLUMNS = rb"[ \t]+(-?\d{1,12})[ \t]+(-?\d{1,12})[ \t]+([+-])[123][ \t]+(-?\d+\.\d+)"
_ROW = re.compile(rb"(\S+)" + _COLUMNS)
# Without a title, only Glimmer's style of ID distinguishes a row from BED.
FILE_START = re.compile(rb"\s*+(?:(?:>[^\r\n]*+\s*+)++\S+|orf\d{5,}|0\d{4})" + _COLUMNS)


@dataclass(frozen=True)
class _Orf(Prediction):
    name: str
    score: float

    def build_feature(self, span: Piece, sequence: Sequence | None) -> Feature:
        qualifiers = ("ID", f"{self.seqid}_{self.name}"), ("Name", self.name)  # Names restart in each sequence.
        return Feature(self.seqid, "CDS", (span,), score=self.score, qualifiers=qualifiers, source="Glimmer")


def read_glimmer(source: InputStream) -> ParsedFile:
    log, seqid, predictions = RowLog(source), "", list[Prediction]()
    for line, text in source.iter_lines():
        if text.startswith(b">"):
            seqid = get_seqid(text[1:])
            continue
        log.row_count += 1
        if not (row := _ROW.match(text)):
            log.add(line, "expected an ID, a start, a stop, a frame and a score.", (), is_omitted=True)
            continue
        first, last = int(row[2]), int(row[3])
        span = Piece(first - 1, last, 1) if row[4] == b"+" else Piece(last - 1, first, -1)
        predictions.append(_Orf(seqid or source.default_seqid, span, row[1].decode(errors="replace"), float(row[5])))
    parsed = collect_predictions("Glimmer", predictions, log.finish())
    parsed.lacks_seqid = not seqid
    return parsed

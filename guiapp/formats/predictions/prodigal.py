"""Reads Prodigal's default output, which resembles GenBank, and its simple coordinates (`-f sco`)."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

from guiapp.formats.insdc import flatfile
from guiapp.formats.io.input_stream import InputStream
from guiapp.formats.io.placeholder import has_bases
from guiapp.formats.io.row_log import RowLog
from guiapp.formats.parsed_file import ParsedFile
from guiapp.formats.predictions.prediction import Prediction, collect_predictions, get_seqid
from guiapp.genome.feature import Feature, Piece, unpack_qualifiers
from guiapp.genome.features import Features
from guiapp.genome.genetic_code import CODE_NUMBERS, get_genetic_code
from guiapp.genome.protein import is_stop
from guiapp.genome.sequence import Sequence

RECORD_START = re.compile(rb"^DEFINITION +seqnum=\d+;seqlen=", re.MULTILINE)
COORDINATES_START = re.compile(rb"\s*+# Sequence Data: seqnum=.*\s+# Model Data:.*\s+(?:[>#]|\Z)")

_SOURCE = "Prodigal"
_SEQUENCE_DATA = re.compile(rb'seqnum=(\d+);seqlen=(\d{1,12});seqhdr="(.*?)"(?:;version=|\s*$)', re.MULTILINE)
_GENETIC_CODE = re.compile(rb";transl_table=(\d{1,2})\b")
_COORDINATES = re.compile(rb">(\d+)_(\d{1,12})_(\d{1,12})_([+-])")


def read_prodigal(source: InputStream) -> ParsedFile:
    genetic_codes = dict[str, int]()

    def parse_record(source: InputStream, line: int, text: bytes) -> flatfile.Record:
        flatfile.check_record_terminated(source, line, text, 0, 0)
        header, _, table = text.partition(b"\nFEATURES")
        if not (data := _SEQUENCE_DATA.search(header)):
            raise source.make_error(line, 'the DEFINITION line does not name its sequence in seqhdr="...".')
        seqid = get_seqid(data[3])
        if code := _GENETIC_CODE.search(header):
            genetic_codes[seqid] = int(code[1])
        return flatfile.Record(seqid, int(data[2]), False, "", "", table, line + 1, b"", line)

    parsed = flatfile.read_records(source, "Prodigal", RECORD_START, parse_record)
    features = Features.from_features(map(_expand_note, parsed.features or ()))
    return replace(parsed, features=features, genetic_codes=genetic_codes, headers={})


def _expand_note(feature: Feature) -> Feature:
    """Turn the note, which holds the attributes of Prodigal's GFF, into qualifiers and a score."""
    values = dict(unpack_qualifiers(feature.get("note")))
    values.pop("partial", None)  # The location states it.
    with suppress(KeyError, ValueError):
        feature = replace(feature, score=float(values.pop("score")))
    others = (pair for pair in feature.qualifiers if pair[0] != "note")
    return replace(feature, qualifiers=(*values.items(), *others), source=_SOURCE)


@dataclass(frozen=True)
class _Coordinates(Prediction):
    id: str
    length: int  # Of the sequence.
    genetic_code: int | None

    def build_feature(self, span: Piece, sequence: Sequence | None) -> Feature:
        """The file does not mark partial ends. An end is partial if it has no room for a codon, and lacks its own."""
        feature = Feature(self.seqid, "CDS", (span,), qualifiers=(("ID", self.id),), source=_SOURCE)
        at_edges = span.start < 3, span.end > self.length - 3
        partial5, partial3 = at_edges[:: span.strand]
        if any(at_edges) and sequence and has_bases(sequence):
            bases = feature.get_bases(sequence).upper()
            partial5 &= bases[:3] != b"ATG"
            partial3 &= not is_stop(bases[-3:], get_genetic_code(self.genetic_code))
        return replace(feature, partial5=partial5, partial3=partial3)


def read_prodigal_coordinates(source: InputStream) -> ParsedFile:
    log, predictions, lengths, codes = RowLog(source), list[Prediction](), dict[str, int](), dict[str, int]()
    seqid, sequence_number = "", 0
    for line, text in source.iter_lines():
        if text.startswith(b"#"):
            if data := _SEQUENCE_DATA.search(text):
                seqid, sequence_number = get_seqid(data[3]), int(data[1][:12])
                lengths[seqid] = int(data[2])
            elif (code := _GENETIC_CODE.search(text)) and int(code[1]) in CODE_NUMBERS:
                codes[seqid] = int(code[1])
            continue
        log.row_count += 1
        if seqid and (row := _COORDINATES.fullmatch(text)) and 0 < int(row[2]) < int(row[3]):
            span = Piece(int(row[2]) - 1, int(row[3]), 1 if row[4] == b"+" else -1)
            gene_id = f"{sequence_number}_{row[1].decode()}"
            predictions.append(_Coordinates(seqid, span, gene_id, lengths[seqid], codes.get(seqid)))
        else:
            log.add(line, "expected a number, a start, an end and a strand, as in >1_337_2799_+.", (), is_omitted=True)
    return replace(collect_predictions("Prodigal", predictions, log.finish()), lengths=lengths, genetic_codes=codes)

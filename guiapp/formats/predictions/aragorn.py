"""Reads the tRNA and tmRNA genes of ARAGORN, from its default report or from its batch mode (`-w`)."""

import re
from dataclasses import replace
from itertools import pairwise

from guiapp.formats.io.input_stream import InputStream
from guiapp.formats.io.row_log import RowLog
from guiapp.formats.parsed_file import ParsedFile
from guiapp.formats.predictions.prediction import Prediction, collect_predictions, get_seqid
from guiapp.genome.feature import Piece
lazy from guiapp.formats.predictions.rna_genes import Tmrna, Trna

REPORT_START = re.compile(rb"\s*+-++\s++ARAGORN v")
BATCH_START = re.compile(rb"\s*+>[^\r\n]*+\s++\d+ genes? found")

_SOURCE = "ARAGORN"
_SPAN = r"(?P<reverse>c?)\[(?P<first>-?\d{1,12}),(?P<last>\d{1,12})\]"
_SCORE = r"(?P<score>-?\d+(?:\.\d+)?)"

_BATCH_ROW = re.compile(r"\d+\s+m?t\w*RNA")
_BATCH_TRNA = re.compile(
    rf"\d+\s+m?tRNA-(?P<isotype>\S+?)(?P<pseudo>\*?)\s*{_SPAN}\s+(?:{_SCORE}\s+)?(?P<offset>\d{{1,9}})\s+"
    r"\((?P<anticodon>[^)]*)\)\s*(?:i\((?P<intron>\d{1,9}),(?P<intron_length>\d{1,9})\))?"
)
_BATCH_TMRNA = re.compile(
    rf"\d+\s+tmRNA(?P<permuted>[*p]?)\S*?\s*{_SPAN}\s+(?:{_SCORE}\s+)?(?P<tag>\d{{1,9}}),(?P<tag_end>\d{{1,9}})"
)

_REPORT_SECTION = re.compile(r"^(?:(\d{1,12}) nucleotides in sequence|\d+\.[ ]*$)", re.MULTILINE)
_REPORT_FIELDS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        rf"^ *(?:Sequence|Location) {_SPAN}",
        r"^ +(?:\S+-loop )?m?tRNA-(?P<isotype>\S+)\((?P<anticodon>[^)]*)\)",
        rf"^ *Score = {_SCORE}",
        r"^ +(?P<pseudo>Possible Pseudogene)",
        r"^Intron Length: (?P<intron_length>\d{1,9})",
        r"^Intron Insertion Position ?\(\d+-(?P<intron>\d{1,9})\)",
        r"^(?P<tmrna>tmRNA Sequence|Location)",
        r"^Tag peptide (?:\(.*\) )?at \[(?P<tag>\d{1,9}),(?P<tag_end>\d{1,9})\]",
        r"^(?P<permuted>Permuted)",
    )
]


def read_aragorn_batch(source: InputStream) -> ParsedFile:
    log, seqid, predictions = RowLog(source), "", list[Prediction]()
    for line, data in source.iter_lines():
        if data.startswith(b">"):
            seqid = get_seqid(data[1:])
        elif _BATCH_ROW.match(text := data.decode(errors="replace")):  # Other lines hold counts, bases or structures.
            log.row_count += 1
            if match := _BATCH_TRNA.match(text) or _BATCH_TMRNA.match(text):
                predictions.append(_build_gene(seqid, match.groupdict("")))
            else:
                log.add(line, "expected a gene, as in '1 tRNA-Ala c[10,85] 34 (tgc)'.", (), is_omitted=True)
    return collect_predictions(_SOURCE, predictions, log.finish())


def read_aragorn_report(source: InputStream) -> ParsedFile:
    log, seqid, predictions, lengths = RowLog(source), "", list[Prediction](), dict[str, int]()
    text = b"".join(source.iter_chunks()).decode(errors="replace")
    headings, line, offset = list(_REPORT_SECTION.finditer(text)), 1, 0
    bounds = pairwise([*(heading.start() for heading in headings), len(text)])
    for heading, (start, end) in zip(headings, bounds, strict=True):
        preceding = text[offset:start]
        line, offset = line + preceding.count("\n"), start
        if heading[1]:  # The title is on the line before the length.
            seqid = get_seqid(preceding.rstrip().rpartition("\n")[2].encode())
            lengths[seqid] = int(heading[1])
            continue
        log.row_count += 1
        matches = filter(None, (pattern.search(text, start, end) for pattern in _REPORT_FIELDS))
        fields = {name: value for match in matches for name, value in match.groupdict("").items()}
        if seqid and "first" in fields and ("isotype" in fields or "tmrna" in fields):
            predictions.append(_build_gene(seqid, fields))
        else:
            log.add(line, "the gene lacks its type or its location.", (), is_omitted=True)
    return replace(collect_predictions(_SOURCE, predictions, log.finish()), lengths=lengths)


def _build_gene(seqid: str, fields: dict[str, str]) -> Prediction:
    """`fields` holds the named groups of the patterns. Offsets within a gene count from 1 at its 5' end."""
    first = int(fields["first"])  # Before the start of a linear sequence, positions skip 0.
    span = Piece(first - (first > 0), int(fields["last"]), -1 if fields["reverse"] else 1)
    score = float(fields["score"]) if fields.get("score") else None
    if "isotype" not in fields or "tmrna" in fields:
        tag_peptide = (int(fields["tag"]) - 1, int(fields["tag_end"])) if "tag" in fields else None
        return Tmrna(seqid, span, _SOURCE, tag_peptide, bool(fields.get("permuted")), score)
    intron_start, intron_length = int(fields.get("intron") or 0) - 1, int(fields.get("intron_length") or 0)
    introns = ((intron_start, intron_start + intron_length),) if intron_start > 0 and intron_length else ()
    offset = int(fields["offset"]) - 1 if "offset" in fields else None
    if offset is not None and introns and offset >= intron_start:
        offset -= intron_length
    isotype, anticodon = fields["isotype"], fields["anticodon"]
    return Trna(seqid, span, _SOURCE, isotype, anticodon, offset, introns, score, bool(fields.get("pseudo")))

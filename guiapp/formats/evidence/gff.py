"""Reads evidence in GFF: the hints of AUGUSTUS and ProtHint, miniprot's alignments, and assembled transcripts."""

import re
from collections import defaultdict
from itertools import count

import numpy as np

from guiapp.formats.detect import is_number
from guiapp.formats.evidence.hint_file import HintFile, HintRows
from guiapp.formats.evidence.junctions import to_counts
from guiapp.formats.fasta.fasta import find_embedded_fasta
from guiapp.formats.io.input_stream import InputStream
from guiapp.formats.io.row_log import RowLog
from guiapp.formats.io.table import Table
from guiapp.genome.hints import (
    CDS_PART,
    EXON_PART,
    INTRON,
    PROTEIN,
    RNA,
    START_CODON,
    STOP_CODON,
    concatenate_hints,
    create_hints,
    merge_hints,
)
from guiapp.runtime.arrays import Array

_KINDS = {
    b"intron": INTRON,
    **dict.fromkeys((b"start", b"start_codon"), START_CODON),
    **dict.fromkeys((b"stop", b"stop_codon"), STOP_CODON),
    **dict.fromkeys((b"cds", b"cdspart", b"cp"), CDS_PART),
    **dict.fromkeys((b"exon", b"exonpart", b"ep", b"utr", b"utrpart", b"up"), EXON_PART),
}
_MATCH_TYPES = b"cdna_match", b"est_match"  # The rows of one alignment share an ID.
_PHASES = {b"0": 0, b"1": 1, b"2": 2}
_PROTEIN_PROGRAM = re.compile(rb"(?i)prot|spaln|gth|genomethreader|xnt2h")
_HINT_SOURCE = re.compile(rb"\b(?:src|source)=(\w+)")
_MULTIPLICITY = re.compile(rb"\bmult=([\d.]+)")
_PARENT = re.compile(rb'\bParent=([^;]+)|\btranscript_id "?([^";]+)')
_ID = re.compile(rb"\bID=([^;]+)")
_TARGET = re.compile(rb"\bTarget=(\S+) (\d+)")
_COVERAGE = re.compile(rb'\bcov[ =]"?([\d.]+)')
# ProtHint repeats its hints (P) if they have high confidence (M) or belong to the best alignment (C).
_REPEATING_SOURCES = {b"M": 1, b"C": 2}


def read_gff_evidence(stream: InputStream) -> HintFile:
    log, parser = RowLog(stream), _Parser()
    for line, block in stream.iter_blocks():
        fasta_start = find_embedded_fasta(block)
        parser.add_table(Table(log, line, block[:fasta_start], 8, 9))
        if fasta_start is not None:
            break
    return parser.finish(log.finish())


class _Parser:
    def __init__(self) -> None:
        self._hints, self._blocks = HintRows(), HintRows()
        self._groups: dict[tuple[bytes, ...], int] = defaultdict(count().__next__)
        self._transcript_counts: dict[bytes, float] = {}
        self._format = "hints"

    def add_table(self, table: Table) -> None:
        start, end = table.parse_ranges(3, origin=1, strand_column=6)
        records = create_hints(start, end, strand=table.parse_strands(6))
        hints, blocks = list[tuple[float, ...]](), list[tuple[float, ...]]()
        seqids, programs, types, scores, strands, phases, attributes = map(table.list_cells, (0, 1, 2, 5, 6, 7, 8))
        for row, (program, type_name, text) in enumerate(
            zip(programs, map(bytes.lower, types), attributes, strict=True)
        ):
            is_protein, kind = bool(_PROTEIN_PROGRAM.search(program)), _KINDS.get(type_name)
            phase = _PHASES.get(phases[row], -1) if kind == CDS_PART else -1
            parent = (_ID if type_name in _MATCH_TYPES else _PARENT).search(text)
            if not parent:
                if kind is not None and (hint := _parse_hint(kind, type_name, is_protein, scores[row], text)):
                    hints.append((row, kind, phase, *hint))
            elif is_protein and kind == STOP_CODON:
                hints.append((row, kind, phase, PROTEIN, 1, 0))
            elif type_name == b"transcript" and (coverage := _parse_number(_COVERAGE, text)):
                self._transcript_counts[parent[parent.lastindex or 0]] = max(round(coverage), 1)
            elif type_name in ((b"cds",) if is_protein else (b"exon", *_MATCH_TYPES)):
                self._format = "protein alignments" if is_protein else "transcripts"
                target = _TARGET.search(text)  # Concatenated runs of miniprot repeat their IDs.
                for name in parent[parent.lastindex or 0].split(b","):
                    group = self._groups[seqids[row], strands[row], name, target[1] if target else b""]
                    block_kind, source = (CDS_PART, PROTEIN) if is_protein else (EXON_PART, RNA)
                    blocks.append((row, block_kind, phase, source, self._transcript_counts.get(name, 1), group))
                if is_protein and target and target[2] == b"1" and phase == 0:
                    hints.append((row, START_CODON, -1, PROTEIN, 1, 0))
        for values, rows in ((hints, self._hints), (blocks, self._blocks)):
            _add_rows(rows, seqids, records, values)

    def finish(self, warnings: list[str]) -> HintFile:
        file = HintFile(self._format, warnings)
        for seqid, hints, group in self._hints.iter_sequences():
            hints["is_high_confidence"] = group == _REPEATING_SOURCES[b"M"]
            parts = (merge_hints(hints[group == number]) for number in np.unique(group))
            file.add_hints(seqid, merge_hints(concatenate_hints(parts), np.maximum))
        file.add_alignments(self._blocks)
        return file


def _parse_number(pattern: re.Pattern[bytes], text: bytes) -> float:
    match = pattern.search(text)
    return float(match[1][:18]) if match and is_number(match[1]) else 0


def _parse_hint(
    kind: int, type_name: bytes, is_protein: bool, score: bytes, text: bytes
) -> tuple[int, float, int] | None:
    """Return the source, count and group of a row without a parent, or None if it is a feature of an annotation."""
    hint_source = match[1] if (match := _HINT_SOURCE.search(text)) else b""
    if not hint_source and not is_protein and kind != INTRON and not type_name.endswith(b"part"):
        return None
    is_coding = kind in (START_CODON, STOP_CODON, CDS_PART)
    is_protein = hint_source in (b"P", b"C") or (hint_source not in (b"E", b"W") and (is_protein or is_coding))
    hint_count = _parse_number(_MULTIPLICITY, text)
    if not hint_count and not hint_source and score.isdigit():  # As ProtHint and GeneMark write it.
        hint_count = float(score[:18])
    return PROTEIN if is_protein else RNA, hint_count, _REPEATING_SOURCES.get(hint_source, 0)


def _add_rows(rows: HintRows, seqids: list[bytes], records: Array, values: list[tuple[float, ...]]) -> None:
    """Each item of `values` is an index into `records`, a kind, a phase, a source, a count and a group."""
    row, kind, phase, source, counts, group = np.array(values, np.float64).reshape(-1, 6).T
    hints = records.take(row.astype(np.int64))
    hints["kind"], hints["phase"], hints["source"], hints["count"] = kind, phase, source, to_counts(counts)
    # A start codon is at the 5' end of its row, which may be a whole CDS.
    is_start, is_reverse = kind == START_CODON, hints["strand"] < 0
    hints["end"] = np.where(is_start & ~is_reverse, hints["start"] + 3, hints["end"])
    hints["start"] = np.where(is_start & is_reverse, (hints["end"] - 3).clip(0), hints["start"])
    rows.add([seqids[int(index)] for index in row.tolist()], hints, group.astype(np.int64))

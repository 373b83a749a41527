"""Reads BLAT's PSL alignments of transcripts or of proteins."""

import re

import numpy as np

from guiapp.formats.evidence.block_lists import drop_invalid_lists, parse_lists
from guiapp.formats.evidence.hint_file import HintFile, HintRows
from guiapp.formats.io.input_stream import InputStream
from guiapp.formats.io.row_log import RowLog
from guiapp.formats.io.table import Table
from guiapp.genome.hints import CDS_PART, EXON_PART, PROTEIN, RNA, create_hints
from guiapp.runtime.arrays import Array, Ints

MIN_INTRON_LENGTH = 25  # A shorter gap in the target is a deletion.
_HEADER_LINE = re.compile(rb"(?m)^(?:psLayout|match\s|\s+match\s|-{5}).*")
_BIN_COLUMN = re.compile(rb"(?m)^\d+\t(?=(?:\d+\t){8}[+-])")  # In the tables of the UCSC Genome Browser.
_STRAND, _SEQID, _LENGTH, _START, _SIZES, _QUERY_STARTS, _TARGET_STARTS = 8, 13, 14, 15, 18, 19, 20


def read_psl(stream: InputStream) -> HintFile:
    log, rows, lengths, group_count = RowLog(stream), HintRows(), dict[bytes, int](), 0
    for line, text in stream.iter_blocks():
        table = Table(log, line, _BIN_COLUMN.sub(b"", _HEADER_LINE.sub(b"", text)), 21, 22)
        drop_invalid_lists(table, (_SIZES, _QUERY_STARTS, _TARGET_STARTS))
        cells = enumerate(table.list_cells(_LENGTH))
        cause = ("the target size is not a whole number.",)
        table.drop_rows({row: cause for row, cell in cells if not re.fullmatch(rb"\d{1,12}", cell)})
        start, end = table.parse_ranges(_START, origin=0)
        if len(table):
            row_lengths = np.array(list(map(int, table.list_cells(_LENGTH))))
            lengths.update(zip(table.list_cells(_SEQID), row_lengths.tolist(), strict=True))
            blocks, row, group = _parse_blocks(table, end - start, row_lengths)
            rows.add(table.list_cells(_SEQID, row), blocks, group_count + group)
            group_count += int(group[-1])
    file = HintFile("PSL", log.finish(), is_feature_file=False)
    file.lengths = {name.decode(errors="replace"): length for name, length in lengths.items()}
    file.add_alignments(rows, MIN_INTRON_LENGTH)
    return file


def _parse_blocks(table: Table, spans: Ints, lengths: Ints) -> tuple[Array, Ints, Ints]:
    """Return the blocks, with the row of each and its group, which counts from 1."""
    sizes, row = parse_lists(table, _SIZES)
    query_start, start = (parse_lists(table, column)[0] for column in (_QUERY_STARTS, _TARGET_STARTS))
    is_first = np.append(True, np.diff(row) > 0)
    is_last = np.roll(is_first, -1)
    # A protein's block sizes count residues.
    is_protein = (start[is_last] + 3 * sizes[is_last] - start[is_first] == spans)[row]
    end = start + sizes * np.where(is_protein, 3, 1)
    # A gap is an intron with exact ends only if it skips no base of the query. Otherwise it divides the alignment.
    is_gap = start - np.roll(end, 1) >= MIN_INTRON_LENGTH
    is_break = is_gap & (query_start != np.roll(query_start + sizes, 1))
    # A translated search states the target's strand second, and counts positions along that strand.
    is_reversed = np.array([cell[1:] == b"-" for cell in table.list_cells(_STRAND)])[row]
    start, end = np.where(is_reversed, (lengths[row] - end, lengths[row] - start), (start, end))
    blocks = create_hints(
        start.clip(0),
        end,
        kind=np.where(is_protein, CDS_PART, EXON_PART),
        source=np.where(is_protein, PROTEIN, RNA),
        strand=is_protein * np.where(is_reversed, -1, 1),  # An EST may be read from either strand of its transcript.
        phase=np.where(is_protein, 0, -1),
    )
    return blocks, row, np.cumsum(is_first | is_break | is_protein)  # Codon boundaries are not splice sites.

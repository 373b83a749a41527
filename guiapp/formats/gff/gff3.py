"""Interprets the directives of GFF3, and the attributes that state partial ends, order and topology."""

import re
from functools import partial
from urllib.parse import unquote

import numpy as np

from guiapp.formats.gff.attributes import AttributeBlock, find_values
from guiapp.formats.gff.commas import LIST_DIRECTIVE, TEXT_KEYS, ListKeys, escape_text_commas
from guiapp.formats.gff.rows import FILE_ORDER_MARK, RowBuilder
from guiapp.formats.io.cells import find_rows
from guiapp.formats.io.table import Table
from guiapp.formats.parsed_file import ParsedFile
from guiapp.genome.columns import StringColumn
from guiapp.runtime.arrays import Array, BoolArray, Ints

HEADER_COMMENT = "#!genbank-header"  # Followed by the seqid, a space and one line of `Sequence.header`.
# Validators reject the phases of a trans-spliced CDS, so these attributes link its rows instead.
TRANS_SPLICED_KEYS = {"ID": "piece_of", "Parent": "piece_parent"}

_REGION = re.compile(rb"\n##sequence-region[ \t]+(\S+)[ \t]+1[ \t]+(\d{1,12})\b")
_HEADER = re.compile(rf"\n{HEADER_COMMENT} (\S+) ?(.*)".encode())
_PRODIGAL_CODE = re.compile(rb"# Model Data:.*transl_table=(\d{1,2})\b.*\n([^#\s]+)\t")
_PRODIGAL_PARTIAL = re.compile(rb"(?:^|;) ?partial=([01])([01])")
_RANGE_ATTRIBUTE = re.compile(rb"(?:^|;) ?(start|end)_range=([^;]*)")
_PARTIAL_ATTRIBUTE = re.compile(rb";(?:start_range=[^;]*|end_range=[^;]*|partial=true)")
# The tags of Ensembl and GENCODE, and TransDecoder's types of ORF.
_LACKS_START = re.compile(rb"cds_start_NF|ORF(?: |%20)type(?::|%3A)(?:5prime_partial|internal)")
_LACKS_STOP = re.compile(rb"cds_end_NF|ORF(?: |%20)type(?::|%3A)(?:3prime_partial|internal)")
_TRANS_SPLICING = re.compile(rb"trans[-_]splic")
_TRANS_SPLICING_EXCEPTION = re.compile(rb"trans-splicing")  # NCBI lists the rows of such a feature in order.
_STANDARD_KEYS = {substitute.encode(): key.encode() for key, substitute in TRANS_SPLICED_KEYS.items()}
_SUBSTITUTE_KEY = re.compile(rb"(?<![^;])(?:%b)(?==)" % b"|".join(_STANDARD_KEYS))
_QUOTED_TEXT = re.compile(rb'"[^"=\n]*"')


class Gff3Parser:
    """Adds the rows of each block to `builder`, and what the block states about sequences to `parsed`."""

    def __init__(self, parsed: ParsedFile, builder: RowBuilder) -> None:
        self._parsed, self._builder = parsed, builder
        self._has_text_lists = False  # Whether commas separate values even in `Note` and `product`.
        self.has_exon_phases = False  # Whether the file follows Ensembl, which marks no partial ends in GFF3.

    def parse_directives(self, block: bytes) -> None:
        """Record the sequence lengths, genetic codes and GenBank headers that comments state."""
        if b"#" not in block:
            return
        parsed, block = self._parsed, b"\n" + block
        parsed.lengths |= {_decode_seqid(name): int(length) for name, length in _REGION.findall(block)}
        parsed.genetic_codes |= {_decode_seqid(name): int(code) for code, name in _PRODIGAL_CODE.findall(block)}
        for name, text in _HEADER.findall(block):
            seqid = _decode_seqid(name)
            parsed.headers[seqid] = parsed.headers.get(seqid, "") + text.decode(errors="replace") + "\n"
        self._has_text_lists |= bool(parsed.headers) or b"\n" + LIST_DIRECTIVE.encode() in block

    def add_rows(self, table: Table, cells: StringColumn, **arrays: Array) -> None:
        """Add `table`. `cells` is its ninth column in GFF3's syntax, and `arrays` the known fields of `Rows`."""
        _normalize_syntax(attributes := AttributeBlock(cells))
        list_keys = ListKeys(attributes.cells.buffer)
        if list_keys.may_include(*TEXT_KEYS) and not self._has_text_lists:
            attributes.edit_rows(attributes.find_rows(b","), escape_text_commas)
        if list_keys.may_include(b"Parent"):
            rows, cells = self._split_parents(table, attributes.cells)
            table.reindex_rows(rows)
            attributes, arrays = AttributeBlock(cells), {name: values[rows] for name, values in arrays.items()}
        self.has_exon_phases = self.has_exon_phases or len(attributes.find_rows(b"ensembl_phase=")) > 0
        self._parse_topology(table, attributes)
        # Each row of an alignment has its own target range, which joining the rows would lose.
        matches = (row for row in attributes.find_rows(b"Target=").tolist() if b"match" in table.get_cell(row, 2))
        self._builder.ignored_id_rows += [self._builder.row_count + row for row in matches]
        arrays |= _parse_partial_ends(table, attributes) | _parse_order(attributes)
        self._builder.add(table, attributes.cells, **arrays)

    def _split_parents(self, table: Table, cells: StringColumn) -> tuple[Ints, StringColumn]:
        """Return the rows and their attributes, with each CDS row once per parent. Record the parents of exons."""
        values, builder = find_values(cells, "Parent"), self._builder
        listed = find_rows(values, b",")
        counts, texts = np.ones(len(table), np.int64), list[bytes]()
        columns = (column.take(listed).list_bytes() for column in (table.columns[2], cells, values))
        for index, (row, kind, text, value) in enumerate(zip(listed.tolist(), *columns, strict=True)):
            parents = list(dict.fromkeys(filter(None, map(bytes.strip, value.split(b","))))) or [b""]
            if kind == b"exon":
                new_row = builder.row_count + row + len(texts) - index
                builder.extra_parents += [(new_row, parent) for parent in parents[1:]]
            parents = parents if kind == b"CDS" else [b",".join(parents)]
            texts += [text.replace(b"Parent=" + value, b"Parent=" + parent, 1) for parent in parents]
            counts[row] = len(parents)
        rows = np.repeat(np.arange(len(table)), counts)
        edited_rows = np.flatnonzero(np.isin(rows, listed))
        return rows, cells.take(rows).replace_rows(edited_rows, StringColumn.from_bytes(texts))

    def _parse_topology(self, table: Table, attributes: AttributeBlock) -> None:
        for row in attributes.find_rows(b"Is_circular=true").tolist():
            self._parsed.circular.add(seqid := _decode_seqid(table.get_cell(row, 0)))
            if table.get_cell(row, 3) == b"1" and (end := table.get_cell(row, 4)[:12]).isdigit():
                self._parsed.lengths.setdefault(seqid, int(end))


def _normalize_syntax(attributes: AttributeBlock) -> None:
    """Restore the standard link keys, and escape the semicolons in quoted text."""
    restore_keys = partial(_SUBSTITUTE_KEY.sub, lambda match: _STANDARD_KEYS[match[0]])
    attributes.edit_rows(attributes.find_rows(b"piece_of="), restore_keys)
    escape_semicolons = partial(_QUOTED_TEXT.sub, lambda match: match[0].replace(b";", b"%3B"))
    attributes.edit_rows(attributes.find_rows(b'"'), escape_semicolons)


def _parse_partial_ends(table: Table, attributes: AttributeBlock) -> dict[str, BoolArray]:
    """Return the fields of `Rows` about partial ends. Removes the attributes that the writer regenerates."""
    tagged = np.append(attributes.find_rows(b"_NF"), attributes.find_rows(b"ORF"))
    lacks_start, lacks_stop = (attributes.flag_rows(tagged, pattern.search) for pattern in (_LACKS_START, _LACKS_STOP))
    left, right, has_range = np.zeros((3, len(table)), bool)
    rows = attributes.find_rows(b"_range=")
    for row, text in zip(rows.tolist(), attributes.cells.take(rows).list_bytes(), strict=True):
        kind, start, end, strand = (table.get_cell(row, column) for column in (2, 3, 4, 6))
        outer_left, outer_right = (lacks_stop, lacks_start) if strand == b"-" else (lacks_start, lacks_stop)
        for side, value in _RANGE_ATTRIBUTE.findall(text):
            position, flags, outer = (start, left, outer_left) if side == b"start" else (end, right, outer_right)
            # Some programs repeat the mark of a CDS on each of its rows.
            is_repeated = kind == b"CDS" and position not in value.rstrip().split(b",")
            (outer if is_repeated else flags)[row] = has_range[row] = True
    attributes.edit_rows(np.flatnonzero(has_range), lambda text: _PARTIAL_ATTRIBUTE.sub(b"", b";" + text)[1:])
    for row in attributes.find_rows(b"partial=").tolist():
        if match := _PRODIGAL_PARTIAL.search(attributes.cells.get_bytes(row)):
            left[row], right[row] = match[1] == b"1", match[2] == b"1"
    return {"open_left": left, "open_right": right, "lacks_start": lacks_start, "lacks_stop": lacks_stop}


def _parse_order(attributes: AttributeBlock) -> dict[str, BoolArray]:
    """Return the fields of `Rows` about the order of pieces. Removes the attribute that the writer regenerates."""
    marked, spliced = attributes.find_rows(FILE_ORDER_MARK), attributes.find_rows(b"splic")
    keeps_order = attributes.flag_rows(spliced, _TRANS_SPLICING_EXCEPTION.search)
    keeps_order[marked] = keeps_order[attributes.find_rows(b";part=")] = True
    attributes.edit_rows(marked, lambda text: text.replace(b";" + FILE_ORDER_MARK, b""))
    return {"keeps_order": keeps_order, "is_trans_spliced": attributes.flag_rows(spliced, _TRANS_SPLICING.search)}


def _decode_seqid(text: bytes) -> str:
    return unquote(text.strip())

"""Restates the attributes of GTF and GFF2 in GFF3's syntax, with an `ID` and a `Parent` for their groups."""

import re
from dataclasses import replace

import numpy as np

from guiapp.formats.gff.attributes import edit_cells, find_values, hash_attribute
from guiapp.formats.gff.reused_names import NameSplitter
from guiapp.formats.gff.rows import NO_KEY, Rows
from guiapp.formats.io.cells import find_distinct, find_rows, flag_cells, join_cells, to_arrays
from guiapp.formats.io.table import Table
from guiapp.genome.columns import CategoricalColumn, StringColumn, flag_members
from guiapp.runtime.arrays import BoolArray, Ints
lazy from guiapp.formats.gff import attribute_kernels

# GFF2 has no standard key for the transcript of a row. These are in use, in order of preference.
_GROUP_KEYS = b"Parent", b"Transcript", b"transcript", b"mRNA", b"CDS", b"Sequence", b"name", b"Name", b"group"
_GROUP_VALUES = [re.compile(rb";%b=([^;]*)" % key) for key in _GROUP_KEYS]
_GENE_PART = re.compile(rb"(?i)cds|.*(?:exon|intron|_codon|utr)|mrna|transcript")
_STATED_LINK = re.compile(rb";(?:ID|Parent)=[^;]*")
_ISOFORM_NAME = re.compile(rb"(.+)\.t\d+")
_EXON_ATTRIBUTE = re.compile(r";exon_?(?:[nN]umber|id|version)=[^;]*")


class GtfConverter:
    """Converts the blocks of one file."""

    def __init__(self) -> None:
        self._first_genes: dict[bytes, bytes] = {}  # The first `gene_id` that each `transcript_id` appears with.
        self._name_splitter = NameSplitter()

    def convert_attributes(self, table: Table, start: Ints, end: Ints) -> tuple[StringColumn, BoolArray]:
        """Return the ninth column of `table` in GFF3's syntax. Flag the rows that had that of GTF or GFF2."""
        cells, is_gtf = table.columns[8], np.empty(len(table), bool)
        cells = cells.clear_rows(flag_cells(cells, b"."))
        attribute_kernels.flag_gtf_syntax(*to_arrays(cells), is_gtf)
        rows = np.flatnonzero(is_gtf)
        attributes = _convert_rows(table, rows)  # Even if there is none, so that any GFF file compiles every kernel.
        if not len(rows):
            return cells, is_gtf
        kinds = table.columns[2].take(rows)
        attributes, genes, transcripts = self._find_groups(kinds, attributes)
        if genes.is_empty.all() and len(find_rows(attributes, b";name=")):
            ranges = np.column_stack([start, end])[rows].tolist()
            groups = self._name_splitter.assign_groups(transcripts.list_bytes(), attributes.list_bytes(), ranges)
            transcripts = StringColumn.from_bytes(groups)
        linked = _add_links(kinds, attributes, genes, transcripts)
        return linked if is_gtf.all() else cells.replace_rows(rows, linked), is_gtf

    def _find_groups(self, kinds: StringColumn, attributes: StringColumn) -> tuple[StringColumn, ...]:
        """Return the attributes, the gene and the transcript of each row."""
        genes, transcripts = find_values(attributes, "gene_id"), find_values(attributes, "transcript_id")
        pairs, index = find_distinct(join_cells(genes, StringColumn.repeat(";", len(genes.start)), transcripts))
        names = [self._get_transcript_name(*pair.split(b";")) for pair in pairs]
        transcripts = StringColumn.from_bytes(names).take(index)
        columns = attributes, genes, transcripts
        if not len(rows := np.flatnonzero(genes.is_empty & transcripts.is_empty)):
            return columns
        groups = map(self._find_group, kinds.take(rows).list_bytes(), attributes.take(rows).list_bytes(), strict=True)
        replacements = map(StringColumn.from_bytes, zip(*groups, strict=True))
        return tuple(column.replace_rows(rows, texts) for column, texts in zip(columns, replacements, strict=True))

    def _get_transcript_name(self, gene: bytes, transcript: bytes) -> bytes:
        """Return `transcript`, with `gene` as a prefix if another gene had it first."""
        first_gene = self._first_genes.setdefault(transcript, gene)
        return gene + b":" + transcript if gene != first_gene and transcript and gene and first_gene else transcript

    def _find_group(self, kind: bytes, text: bytes) -> tuple[bytes, bytes, bytes]:
        """Return the attributes, the gene and the transcript of a row that has no `gene_id` or `transcript_id`."""
        if b"=" in text:
            if b";ID=" in text or not _GENE_PART.fullmatch(kind):
                return text, b"", b""
            values = (match[1].rstrip() for pattern in _GROUP_VALUES if (match := pattern.search(text)))
            name = next(filter(None, values), b"")
            return (b";Name=" + name if name and b";Name=" not in text else b"") + text, b"", name
        # In GFF1, and in the gene and transcript rows of some finders, one token names the group.
        if not (name := text[1:].strip(b".")):
            return b"", b"", b""
        if kind == b"gene":
            return b";Name=%b;gene_id=%b" % (name, name), name, b""
        if kind == b"transcript":
            isoform = _ISOFORM_NAME.fullmatch(name)
            if gene := self._first_genes.get(name) or (isoform and isoform[1]):
                return b";Name=%b;transcript_id=%b;gene_id=%b" % (name, name, gene), gene, name
        return b";Name=" + name, b"", name


def _add_links(
    kinds: StringColumn, attributes: StringColumn, genes: StringColumn, transcripts: StringColumn
) -> StringColumn:
    """Return `attributes` with `ID` and `Parent`, and without the leading semicolon."""
    if len(find_rows(attributes, b";Parent=")):
        grouped = np.flatnonzero(~(genes.is_empty & transcripts.is_empty))
        attributes = edit_cells(attributes, grouped, lambda text: _STATED_LINK.sub(b"", text))
    is_gene, is_transcript = flag_cells(kinds, b"gene"), flag_cells(kinds, b"transcript", b"mRNA")
    transcripts = transcripts.clear_rows(is_gene)
    genes = genes.clear_rows(~is_transcript & ~transcripts.is_empty)  # The parent of a part is its transcript.
    columns = []
    for prefix, names, is_id in (("transcript:", transcripts, is_transcript), ("gene:", genes, is_gene)):
        keys = StringColumn.from_strings([f";Parent={prefix}", f";ID={prefix}"]).take(is_id.astype(np.int64))
        columns += [keys.clear_rows(names.is_empty), names]
    texts = join_cells(*columns, attributes)
    return replace(texts, start=np.minimum(texts.start + 1, texts.end))


def _convert_rows(table: Table, rows: Ints) -> StringColumn:
    """Return the attributes of `rows` in GFF3's syntax, each with a leading semicolon."""
    cells = table.columns[8].take(rows)
    attributes, unclosed = _convert_syntax(cells)
    if not len(unclosed):
        return attributes
    for row in rows[unclosed].tolist():
        table.report_repair(row, "a quotation mark is not closed, so its value ends at the next semicolon.")
    return _convert_syntax(edit_cells(cells, unclosed, lambda c: b";".join(map(_balance_quotes, c.split(b";")))))[0]


def _convert_syntax(cells: StringColumn) -> tuple[StringColumn, Ints]:
    """Return the converted `cells`, and the rows in which a quotation mark is not closed."""
    row_count = len(cells.start)
    text = np.empty(3 * (cells.end - cells.start).sum() + row_count, np.uint8)
    offsets, is_unclosed = np.empty(row_count + 1, np.int64), np.empty(row_count, bool)
    attribute_kernels.convert_gtf_syntax(*to_arrays(cells), text, offsets, is_unclosed)
    return StringColumn(text[: offsets[-1]].tobytes(), offsets[:-1], offsets[1:]), np.flatnonzero(is_unclosed)


def _balance_quotes(entry: bytes) -> bytes:
    """Return one attribute with an even number of quotation marks."""
    if not entry.count(b'"') % 2:
        return entry
    key, _, value = entry.strip().partition(b" ")
    return b'%b "%b"' % (key.replace(b'"', b""), value.strip(b' "').replace(b'"', b"'"))


def is_mostly_gtf(rows: Rows) -> bool:
    """Whether most CDS rows or, if there is none, most rows had the syntax of GTF or GFF2."""
    is_cds = rows.kind.is_in("CDS")
    return bool((rows.is_gtf[is_cds] if is_cds.any() else rows.is_gtf).mean() > 0.5)


def resolve_missing_transcripts(rows: Rows) -> Rows:
    """Add a row for each transcript that only its exons name. The parts of one without exons go to its gene."""
    if not len(children := np.flatnonzero(rows.is_gtf & (rows.parent != NO_KEY))):
        return rows
    named = np.flatnonzero(rows.id != NO_KEY)
    orphans = children[~flag_members(rows.hash_parents(children), rows.hash_ids(named))]
    if not len(orphans):
        return rows
    exons = orphans[rows.kind.is_in("exon")[orphans]]
    unlinked = orphans[~flag_members(rows.hash_parents(orphans), rows.hash_parents(exons))]
    return _add_transcripts(_link_to_genes(rows, unlinked), exons)


def _format_gene_links(rows: Rows, children: Ints) -> list[str]:
    """Return, for each of `children`, a `Parent` attribute that names its gene if the file has a row for that."""
    genes = np.flatnonzero(rows.kind.is_in("gene"))
    attributes = rows.attributes.take(children)
    gene_ids = hash_attribute(rows.attributes.take(genes), "gene_id")
    has_gene = flag_members(hash_attribute(attributes, "gene_id"), gene_ids[gene_ids != NO_KEY]).tolist()
    names = (text.partition(";gene_id=")[2].partition(";")[0] for text in attributes.tolist())
    return [f";Parent=gene:{name}" * is_listed for name, is_listed in zip(names, has_gene, strict=True)]


def _link_to_genes(rows: Rows, orphans: Ints) -> Rows:
    """Replace the `Parent` text of `orphans`. Their `parent` key stays, because it groups the rows of a CDS."""
    links, texts = _format_gene_links(rows, orphans), rows.attributes.take(orphans).tolist()
    texts = [re.sub(";Parent=[^;]*", "", f";{text}", count=1) for text in texts]
    linked = StringColumn.from_strings((link + text)[1:] for link, text in zip(links, texts, strict=True))
    return replace(rows, attributes=rows.attributes.replace_rows(orphans, linked))


def _add_transcripts(rows: Rows, exons: Ints) -> Rows:
    """Prepend a row for each parent of `exons`."""
    if not len(exons):
        return rows
    keys = rows.hash_parents(exons)
    exons = exons[np.argsort(keys, kind="stable")]
    offsets: Ints = np.flatnonzero(np.append(True, np.diff(np.sort(keys)) != 0))
    order = np.argsort(exons[offsets])
    first_rows, count = exons[offsets][order], len(offsets)
    result = rows.take(np.concatenate([first_rows, np.arange(len(rows.start))]))
    result.start[:count] = np.minimum.reduceat(rows.start[exons], offsets)[order]
    result.end[:count] = np.maximum.reduceat(rows.end[exons], offsets)[order]
    result.id[:count], result.parent[:count] = rows.parent[first_rows], NO_KEY
    texts = (
        _EXON_ATTRIBUTE.sub("", rows.attributes[row]).replace("Parent=", "ID=", 1) + link
        for row, link in zip(first_rows.tolist(), _format_gene_links(rows, first_rows), strict=True)
    )
    attributes = StringColumn.concatenate([StringColumn.from_strings(texts), rows.attributes])
    kinds = CategoricalColumn.concatenate([CategoricalColumn.repeat("transcript", count), rows.kind])
    return replace(result, kind=kinds, attributes=attributes)

"""Reads GenBank flat files."""

import re

from guiapp.formats.insdc import flatfile
from guiapp.formats.io.input_stream import InputStream
from guiapp.formats.parsed_file import ParsedFile

RECORD_START = re.compile(rb"^LOCUS[ \t]", re.MULTILINE)

_LOCUS = re.compile(r"LOCUS\s+(.*?)\s*(\d{1,12})\s+(bp|aa|rc)\b(.*)", re.IGNORECASE)
_TABLE_END = re.compile(rb"\n(?:BASE COUNT|CONTIG  |COMMENT  |WGS[ _]|TSA  |TLS  )")


def read_genbank(source: InputStream) -> ParsedFile:
    return flatfile.read_records(source, "GenBank", RECORD_START, _parse_record)


def get_accession(header: str) -> str:
    """Return the accession, with any version and range. Annotation files use it as the seqid, not the LOCUS name."""
    field = _get_field(header, "ACCESSION")
    accession, suffix = field.partition(" ")[0], flatfile.get_region_suffix(field)
    if re.fullmatch(r"\w+\.\d+", version := _get_field(header, "VERSION").partition(" ")[0]):
        return version + suffix
    return accession + suffix if re.fullmatch(r"[A-Z_]+\d{4,}", accession) else ""


def _get_field(header: str, keyword: str) -> str:
    """Return the text that follows `keyword`, joined into one line."""
    match = re.search(rf"^ {{0,3}}{keyword}\b(.*(?:\n {{5}}.*)*)", header, re.MULTILINE)
    return " ".join(match[1].split()) if match else ""


def _parse_record(source: InputStream, line: int, text: bytes) -> flatfile.Record:
    annotation, _, sequence_section = text.partition(b"\nORIGIN")
    sequence_text = sequence_section.partition(b"\n")[2].removesuffix(flatfile.UNTERMINATED)
    raw_header, _, table = annotation.partition(b"\nFEATURES")
    header = raw_header.decode(errors="replace")
    locus_line, base_count = header[:1000].partition("\n")[0], flatfile.count_bases(sequence_text)
    name, length, properties = "".join(locus_line.split()[1:2]), 0, " ".join(locus_line.split()[2:])
    if locus := _LOCUS.match(locus_line):
        name, digits, unit, properties = locus.groups()
        if unit == "aa":
            raise source.make_error(line, flatfile.PROTEIN_ERROR)
        length = int(digits)
        # A long name may run into the length, with no space between them.
        if base_count and digits.endswith(str(base_count)) and not locus_line[locus.start(2) - 1].isspace():
            name, length = name + digits.removesuffix(str(base_count)), base_count
    flatfile.check_record_terminated(source, line, text, base_count, length)
    return flatfile.Record(
        name=get_accession(header) or "_".join(name.split()) or "sequence",
        length=length,
        circular=flatfile.is_circular(properties),
        description=_get_field(header, "DEFINITION").removesuffix("."),
        header=header,
        table=_TABLE_END.split(table, maxsplit=1)[0],
        table_line=line + header.count("\n") + 1,
        sequence_text=sequence_text,
        sequence_line=line + annotation.count(b"\n") + 2,
    )

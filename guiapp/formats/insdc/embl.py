"""Reads EMBL flat files, and the feature tables without a header that Artemis saves."""

import re

from guiapp.formats.insdc import flatfile
from guiapp.formats.insdc.embl_header import to_genbank_lines
from guiapp.formats.insdc.header import LocusLine, format_field
from guiapp.formats.io.input_stream import InputStream
from guiapp.formats.parsed_file import ParsedFile

RECORD_START = re.compile(rb"^(?:ID|FT) {3}", re.MULTILINE)

_LENGTH = re.compile(r"(\d{1,12}) (BP|AA)\b")
_DATE = re.compile(r"\d\d-[A-Z]{3}-\d{4}")
_DIVISION = re.compile(r"; ([A-Z]{3}); \d+ BP")
# GenBank's divisions, where they differ.
_DIVISIONS = {"PRO": "BCT", "HUM": "PRI", "MUS": "ROD", "FUN": "PLN", "TGN": "SYN", "UNC": "UNK", "XXX": "UNK"}
_NON_FEATURE_LINE = re.compile(rb"\n(?!FT).*")


def read_embl(source: InputStream) -> ParsedFile:
    parsed = flatfile.read_records(source, "EMBL", RECORD_START, _parse_record)
    parsed.lacks_seqid = not re.search(rb"^ID {3}", source.head, re.MULTILINE) and not parsed.sequences
    return parsed


def _get_field(header: str, line_code: str) -> str:
    return " ".join(re.findall(rf"\n{line_code} +(.*\S)", header))


def _convert_header(header: str, name: str, length: int, is_circular: bool) -> str:
    """Return `header` in GenBank's layout, as `Sequence.header` stores it."""
    id_line, dates = _get_field(header, "ID"), _DATE.findall(_get_field(header, "DT"))
    division = match[1] if (match := _DIVISION.search(id_line)) else ""
    molecule = match[0] if (match := re.search(r"\b[mrt]?RNA\b", id_line.partition(";")[2])) else "DNA"
    accession = re.sub(r"\.\d+$", "", name)
    locus = LocusLine(accession, "", molecule, _DIVISIONS.get(division, division), "".join(dates[-1:]))
    lines = [locus.format(length, is_circular), *format_field("DEFINITION", _get_field(header, "DE") or ".")]
    return "\n".join([*lines, f"ACCESSION   {accession}", f"VERSION     {name}", *to_genbank_lines(header)])


def _parse_record(source: InputStream, line: int, text: bytes) -> flatfile.Record:
    annotation, _, sequence_section = (b"\n" + text.removesuffix(flatfile.UNTERMINATED)).partition(b"\nSQ")
    sequence_text = sequence_section.partition(b"\n")[2]
    raw_header, line_code, table = annotation.partition(b"\nFT ")
    header = raw_header.decode(errors="replace")
    id_line = _get_field(header, "ID")
    size = _LENGTH.search(id_line)
    if size and size[2] == "AA":
        raise source.make_error(line, flatfile.PROTEIN_ERROR)
    length = int(size[1]) if size else 0
    if id_line:
        flatfile.check_record_terminated(source, line, text, flatfile.count_bases(sequence_text), length)
    elif sequence_section:
        raise source.make_error(line, "the record has no ID line. Start it with 'ID', three spaces and a name.")
    name = re.split(r"[;\s]", id_line)[0]
    is_circular = flatfile.is_circular(id_line.removeprefix(name))
    if name == "XXX":  # A submission that has no accession yet.
        name = "".join(re.findall(r"\* _?([^\s;]+)", _get_field(header, "AC"))[:1]) or name
    elif version := re.search(r"; SV (\d+)", id_line):
        name += f".{version[1]}"
    name = _get_field(header, "SV") or name or source.default_seqid
    name += flatfile.get_region_suffix(_get_field(header, "AC"))
    return flatfile.Record(
        name=name,
        length=length,
        circular=is_circular,
        description=_get_field(header, "DE").removesuffix("."),
        header=_convert_header(header, name, length, is_circular) if id_line else "",
        table=_NON_FEATURE_LINE.sub(b"\n", line_code + table).replace(b"\nFT", b"\n  "),
        table_line=line + header.count("\n") - 1,
        sequence_text=sequence_text,
        sequence_line=line + annotation.count(b"\n") + 1,
    )

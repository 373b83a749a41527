"""What GenBank and EMBL share: records that end in `//`, and the INSDC feature table."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from guiapp.formats.insdc.location import LOCATION_KEY, compute_remote_offsets, parse_location, parse_phase
from guiapp.formats.io.input_stream import InputStream
from guiapp.formats.io.iupac import InvalidDnaError, normalize_bases
from guiapp.formats.parsed_file import ParsedFile
from guiapp.genome.feature import Feature, Qualifiers
from guiapp.genome.features import Features
from guiapp.genome.sequence import Sequence
from guiapp.runtime.jobs import checkpoint

type _Parser = Callable[[InputStream, int, bytes], Record]  # Takes a record's first line number and its text.

PROTEIN_ERROR = "this record is a protein, not DNA. Give a nucleotide record."
UNTERMINATED = b"\0"  # Appended to the text of a last record that has no `//`.
# The values of these qualifiers contain no spaces, so their lines are joined without one.
UNSPACED_KEYS = {"translation", "transl_except", "anticodon", "rpt_unit_seq", "replace", LOCATION_KEY}

_TERMINATOR = re.compile(rb"\n//[ \t]*(?=\n)")
_MISSING_NEWLINE = re.compile(rb"(?<=\n//)(?=LOCUS |ID   )")  # Between concatenated files.
_KEY_INDENT = re.compile(r"\n {1,12}(?=\S)")  # Feature keys are indented by 5 and all other lines by 21.
_QUALIFIER = re.compile(
    r"""\n\s*/([^\s="]+)(?:=[ ]*(?:"((?:[^"]+|"(?![ \t]*(?:\n\s*/|\s*\Z))"?)*+)"|(.*(?:\n\s*+[^/].*)*)))?"""
)
_REGION = re.compile(r"REGION: ?(complement\()?<?(\d+)\.\.>?(\d+)")
_QUALIFIER_START = re.compile(r"\n\s*/")


@dataclass(frozen=True)
class Record:
    """One record, split into its sections. `table_line` and `sequence_line` are line numbers in the file."""

    name: str
    length: int  # As the first line states it; 0 if it does not.
    circular: bool
    description: str
    header: str
    table: bytes  # The feature table in GenBank's layout. It starts with a line break.
    table_line: int
    sequence_text: bytes
    sequence_line: int


def read_records(source: InputStream, title: str, start: re.Pattern[bytes], parse: _Parser) -> ParsedFile:
    """Read the records of `source`. The pattern `start` matches the first line of each."""
    parsed, features = ParsedFile(title, has_insdc_codes=True), list[Feature]()
    for record in (parse(source, line, text) for line, text in _split_records(source, start)):
        try:
            bases = normalize_bases(record.sequence_text)
        except InvalidDnaError as error:
            raise source.make_error(record.sequence_line + error.line_offset, str(error)) from None
        name, length = record.name, record.length
        if bases and length and len(bases) != length:
            parsed.warnings.append(f"{name} has {len(bases):,} bases, though its first line says {length:,}.")
        features += _parse_features(record, len(bases) or length, parsed.warnings)
        if bases:  # Lower case is the convention of these formats, not soft masking.
            sequence = Sequence(name, bases.upper(), record.circular, None, record.description, record.header)
            parsed.sequences.append(sequence)
            continue
        parsed.headers[name] = record.header
        if length:
            parsed.lengths[name] = length
        if record.circular:
            parsed.circular.add(name)
    parsed.features = Features.from_features(features) if features else None
    return parsed


def get_region_suffix(accession_field: str) -> str:
    """Return the range of a record that is part of another, as NCBI's FASTA titles write it, such as `:c90-11`."""
    if not (region := _REGION.search(accession_field)):
        return ""
    return f":c{region[3]}-{region[2]}" if region[1] else f":{region[2]}-{region[3]}"


def is_circular(properties: str) -> bool:
    """`properties` is the first line of a record, without the name."""
    return bool(re.search(r"(?i)\bcircular\b|NAcircular", properties))


def count_bases(sequence_text: bytes) -> int:
    return len(sequence_text.translate(None, b" \t\n0123456789"))


def check_record_terminated(source: InputStream, line: int, text: bytes, base_count: int, length: int) -> None:
    """Reject a last record that has no `//`, unless it has all of its `length` bases."""
    if text.endswith(UNTERMINATED) and not (base_count and base_count == length):
        raise source.make_error(line, "the record is truncated: it does not end in '//'. Copy the file again.")


def _split_records(source: InputStream, record_start: re.Pattern[bytes]) -> Iterator[tuple[int, bytes]]:
    """Yield the first line number of each record, and its text up to but excluding `//`."""
    pending, first_line = list[bytes](), 1
    for line, block in source.iter_blocks():
        text = b"\n" + block
        if b"//LOCUS " in text or b"//ID   " in text:
            text = _MISSING_NEWLINE.sub(b"\n", text)
        *terminated_parts, remainder = _TERMINATOR.split(text)
        for part in terminated_parts:
            text = b"".join([*pending, part[1:], b"\n"])
            if match := record_start.search(text):
                yield first_line + text.count(b"\n", 0, match.start()), text[match.start() :]
            elif text.strip():
                raise source.make_error(first_line, "a record does not start with its LOCUS or ID line.")
            line += part.count(b"\n") + 1
            pending, first_line = [], line
        pending.append(remainder[1:])
    if match := record_start.search(text := b"".join(pending)):
        yield first_line + text.count(b"\n", 0, match.start()), text[match.start() :] + UNTERMINATED


def _parse_features(record: Record, length: int, warnings: list[str]) -> Iterator[Feature]:
    """Yield the features of `record`. One without a location on it is reported in `warnings` instead."""
    line, circular_length = record.table_line + 1, length if record.circular else 0
    for entry in _KEY_INDENT.split(record.table.decode(errors="replace").expandtabs())[1:]:
        checkpoint()
        offset = match.start() if (match := _QUALIFIER_START.search(entry)) else len(entry)
        kind, *tokens = entry[:offset].split()
        text = "".join(tokens)
        location = parse_location(text, circular_length)
        if location and location.pieces:
            pieces, partial5, partial3, is_exact = location
            qualifiers = _parse_qualifiers(entry, offset) + (() if is_exact else ((LOCATION_KEY, text),))
            offsets = compute_remote_offsets(text, circular_length) if kind == "CDS" and not is_exact else [0]
            phase = parse_phase(dict(qualifiers).get("codon_start", ""), offsets[0])
            if any((offset - offsets[0]) % 3 for offset in offsets):
                warnings.append(f"Line {line:,}: the CDS has an inner part on another record, so its frame shifts.")
            yield Feature(record.name, kind, pieces, phase, partial5, partial3, qualifiers=qualifiers)
        else:
            problem = "lies on another record" if location else "is not a valid location"
            warnings.append(f"Line {line:,}: {kind} was left out, as {text[:60]!r} {problem}.")
        line += entry.count("\n") + 1


def _parse_qualifiers(entry: str, offset: int) -> Qualifiers:
    qualifiers = []
    for match in _QUALIFIER.finditer(entry, offset):
        key, quoted, bare = match.groups()
        value = quoted.replace('""', '"') if quoted is not None else "true" if bare is None else bare.strip()
        if "\n" in value:
            separator = "" if key in UNSPACED_KEYS else " "
            value = separator.join(filter(None, map(str.strip, value.split("\n"))))
        qualifiers.append((key, value))
    return tuple(qualifiers)

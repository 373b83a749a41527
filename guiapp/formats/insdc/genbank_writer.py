"""Writes GenBank flat files."""

import re
from collections.abc import Iterable, Iterator

from guiapp.formats.insdc.genbank import get_accession
from guiapp.formats.io.text import to_single_token
from guiapp.formats.write_request import WriteRequest
from guiapp.genome.feature import Feature
from guiapp.genome.sequence import Sequence
lazy from guiapp.formats.insdc.flatfile_writer import format_entry, iter_genbank_bases
lazy from guiapp.formats.insdc.header import LocusLine, format_field, get_modification_date, replace_organism
lazy from guiapp.formats.insdc.records import iter_records
lazy from guiapp.formats.insdc.source_data import MODIFIER

_VERSIONED_NAME = re.compile(r"(\w+)\.\d+")


def write_genbank(request: WriteRequest) -> Iterator[str]:
    """Yield a record for every sequence of the genome, with the features that lie on it."""
    date = get_modification_date(request.genome)
    for sequence, entries in iter_records(request, "GenBank"):
        yield build_header(sequence, entries, request.comments, date) + "FEATURES             Location/Qualifiers\n"
        yield from (format_entry(entry, sequence) for entry in entries)
        yield "ORIGIN\n"
        yield from iter_genbank_bases(sequence)
        yield "//\n"


def build_header(sequence: Sequence, entries: list[Feature], comments: Iterable[str], default_date: str) -> str:
    """Return the lines before FEATURES. A header that was read with `sequence` is reused."""
    organism = entries[0].get("organism") if entries and entries[0].kind == "source" else ""
    locus, other_lines = LocusLine.from_header(sequence.header), sequence.header.partition("\n")[2]
    name = locus.name if locus.name and get_accession(other_lines) == sequence.name else to_single_token(sequence.name)
    locus = LocusLine(name, locus.strands, locus.molecule, locus.division, locus.date or default_date)
    lines = [locus.format(sequence.length, sequence.circular)]
    if other_lines.strip():
        lines.append(replace_organism(other_lines.rstrip("\n"), organism))
    else:
        accession = versioned[1] if (versioned := _VERSIONED_NAME.fullmatch(name)) else name
        lines += format_field("DEFINITION", " ".join(MODIFIER.sub("", sequence.description).split()) + ".")
        lines += [f"ACCESSION   {accession}", f"VERSION     {name}", "KEYWORDS    ."]
        lines += [*format_field("SOURCE", organism or "."), *format_field("  ORGANISM", organism or ".", ".")]
    return "\n".join([*lines, *format_field("COMMENT", *comments)]) + "\n"

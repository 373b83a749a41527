"""Writes EMBL flat files."""

import re
from collections.abc import Iterator

import numpy as np

from guiapp.formats.insdc.genbank_writer import build_header
from guiapp.formats.io.text import to_single_token
from guiapp.formats.write_request import WriteRequest
from guiapp.genome.sequence import Sequence
lazy from guiapp.formats.insdc.embl_header import to_embl_lines
lazy from guiapp.formats.insdc.flatfile_writer import format_entry, iter_embl_bases
lazy from guiapp.formats.insdc.header import LocusLine, get_modification_date
lazy from guiapp.formats.insdc.records import iter_records

_VERSIONED_ACCESSION = re.compile(r"([A-Z_]+\d{4,})\.(\d+)")
_DIVISIONS = {"BCT": "PRO", "PRI": "MAM", "UNK": "UNC", "UNA": "UNC", "CON": "UNC", "": "UNC"}  # Where they differ.
_COUNT_CHUNK_BASES = 1 << 16  # Fits the CPU cache.


def write_embl(request: WriteRequest) -> Iterator[str]:
    """Yield a record for every sequence of the genome, with the features that lie on it."""
    date = get_modification_date(request.genome)
    for sequence, entries in iter_records(request, "EMBL"):
        header = build_header(sequence, entries, request.comments, date)
        molecule = next((entry.get("mol_type") for entry in entries[:1]), "") or "unassigned DNA"
        lines = [*_format_identity(sequence, molecule, LocusLine.from_header(header)), *to_embl_lines(header)]
        yield "\n".join([*lines, "FH   Key             Location/Qualifiers", "FH", ""])
        yield from (format_entry(entry, sequence, "FT") for entry in entries)
        yield f"XX\nSQ   Sequence {sequence.length} BP; {_format_composition(sequence)}\n"
        yield from iter_embl_bases(sequence)
        yield "//\n"


def _format_identity(sequence: Sequence, molecule: str, locus: LocusLine) -> list[str]:
    name = to_single_token(sequence.name).replace(";", "_")
    accession, version = (match[1], f"SV {match[2]}") if (match := _VERSIONED_ACCESSION.fullmatch(name)) else (name, "")
    topology, division = "circular" if sequence.circular else "linear", _DIVISIONS.get(locus.division, locus.division)
    fields = accession, version, topology, to_single_token(molecule).replace("_", " "), "STD", division
    return [
        f"ID   {'; '.join(fields)}; {sequence.length} BP.",
        "XX",
        f"AC   {accession};",
        "XX",
        f"DT   {locus.date}",
        "XX",
    ]


def _format_composition(sequence: Sequence) -> str:
    counts = dict.fromkeys("ACGT", 0)
    for start in range(0, sequence.length, _COUNT_CHUNK_BASES):
        bases = sequence.get_bases(start, min(start + _COUNT_CHUNK_BASES, sequence.length))
        upper_case = np.frombuffer(bases, np.uint8) & ~np.uint8(ord("a") - ord("A"))
        for base in counts:
            counts[base] += int(np.count_nonzero(upper_case == ord(base)))
    counts["other"] = sequence.length - sum(counts.values())
    return " ".join(f"{count} {base};" for base, count in counts.items())

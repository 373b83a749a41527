"""The fields of a record's header. `Sequence.header` stores them in GenBank's layout."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime
from functools import lru_cache
from itertools import takewhile
from textwrap import wrap
from typing import NamedTuple

from guiapp.formats.io.text import to_single_line
from guiapp.genome.genome import Genome

_SOURCE_FIELD = re.compile(r"^SOURCE\b.*(?:\n {5}.*)*(?:\n {1,3}ORGANISM\b(.*(?:\n {5}.*)*))?", re.MULTILINE)
_FIELD = re.compile(r"^ {0,3}([A-Z]+)\b(.*(?:\n {5}.*)*)", re.MULTILINE)
_LOCUS = re.compile(
    r"LOCUS\s+(\S+)\s+\d+ bp\s+(?:([a-z]{2}-)?(\w*NA)\b)?.*?(?:\b([A-Z]{3})\s+)?(\d\d-[A-Z]{3}-\d{4})?\s*$"
)
_MONTHS = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC"  # `strftime` would follow the locale.
_FIELD_WIDTH = 67


class LocusLine(NamedTuple):
    """A field is empty if the line lacks it."""

    name: str = ""
    strands: str = ""  # Such as "ss-".
    molecule: str = ""
    division: str = ""
    date: str = ""

    @classmethod
    def from_header(cls, header: str) -> LocusLine:
        match = _LOCUS.match(header[:200].partition("\n")[0])
        return cls(*match.groups("")) if match else cls()

    def format(self, length: int, is_circular: bool) -> str:
        topology = "circular" if is_circular else "linear"
        fields = f"{self.strands:>3}{self.molecule or 'DNA':<7} {topology:<8} {self.division or 'UNK'} {self.date}"
        return f"LOCUS       {self.name} {str(length).rjust(27 - len(self.name))} bp {fields}".rstrip()


def get_modification_date(genome: Genome) -> str:
    """Return the date of the newest input file, so that the same input gives the same bytes. Else it is today's."""
    times = [path.stat().st_mtime for path in genome.report.paths if path.exists()]
    day = datetime.fromtimestamp(max(times), UTC) if times else date.today()
    return f"{day.day:02}-{_MONTHS.split()[day.month - 1]}-{day.year}"


def iter_fields(header: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each keyword or subkeyword of `header` with the lines of its text."""
    return ((keyword, [line.strip() for line in text.split("\n")]) for keyword, text in _FIELD.findall(header))


def wrap_text(text: str, width: int) -> list[str]:
    text = to_single_line(text)
    return [text] if len(text) <= width else wrap(text, width, break_long_words=False, break_on_hyphens=False)


@lru_cache(64)  # The records of an assembly share most fields.
def format_field(keyword: str, *paragraphs: str) -> tuple[str, ...]:
    lines = (line for text in paragraphs for line in wrap_text(text, _FIELD_WIDTH))
    return tuple(f"{'' if index else keyword:<12}{line}" for index, line in enumerate(lines))


def split_organism(lines: Iterable[str]) -> tuple[str, list[str]]:
    """Return the name and the lines of the lineage in the text of an ORGANISM field."""
    first_line, *other_lines = lines
    # A long name continues on the lines before the lineage, which has semicolons unless it is a single line.
    name_lines = list(takewhile(lambda line: ";" not in line, other_lines[:-1]))
    return " ".join(" ".join([first_line, *name_lines]).split()), other_lines[len(name_lines) :]


def get_organism(header: str) -> str:
    match = _SOURCE_FIELD.search(header)
    name = split_organism(match[1].split("\n"))[0] if match and match[1] else ""
    return "" if name == "." else name


def replace_organism(header: str, organism: str) -> str:
    """Return `header` naming `organism`. It is unchanged if it has no SOURCE line or `organism` is empty."""
    organism, match = " ".join(organism.split()), _SOURCE_FIELD.search(header)
    if not match or not organism:
        return header
    name, lineage = split_organism((match[1] or "").split("\n"))
    if organism.rstrip(".") in (name.rstrip("."), " ".join((match[1] or "").split()).rstrip(".")):
        return header
    lineage = lineage if name.split()[:1] == organism.split()[:1] else []  # It holds only within a genus.
    lines = [
        *format_field("SOURCE", organism),
        *format_field("  ORGANISM", organism),
        *(lineage or format_field("", ".")),
    ]
    return header[: match.start()] + "\n".join(lines) + header[match.end() :]

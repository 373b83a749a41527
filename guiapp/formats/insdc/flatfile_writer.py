"""What the GenBank and EMBL writers share: the lines of the feature table and of the bases."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np

from guiapp.formats.insdc.flatfile import UNSPACED_KEYS
from guiapp.formats.insdc.location import LOCATION_KEY, format_location
from guiapp.formats.insdc.qualifiers import is_flag
from guiapp.formats.io.text import to_single_line
from guiapp.genome.feature import Feature
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Array
from guiapp.runtime.jobs import checkpoint

_BASES_PER_LINE = 60
_BLANK_BASES = b" " * 66  # A space and ten bases, six times.
_WIDTH = 58  # Characters of a location or a qualifier on one line.
_UNQUOTED_KEYS = frozenset({
    "anticodon", "citation", "codon_start", "compare", "direction", "estimated_length", "mod_base", "number",
    "rpt_type", "rpt_unit_range", "tag_peptide", "transl_except", "transl_table",
})  # fmt: skip
_UNQUOTED_VALUE = re.compile(r"[\w.,:()\[\]<>^-]+")
_INVALID_KEY_CHARACTER = re.compile(r"[^\w'*.:-]")
# A line breaks at a single space, unless it would seem to end the value or the next to start a qualifier.
_LINE = re.compile(rf'(.{{1,{_WIDTH}}}$|.{{1,{_WIDTH}}}(?<![\s"])(?= [^\s/])|.+?(?<![\s"])(?= [^\s/])|.+) ?')
_LOCATION_LINE = re.compile(rf".{{1,{_WIDTH}}}$|.{{1,{_WIDTH - 1}}},|.+?,|.+")
_CHUNK_BASES = _BASES_PER_LINE << 10  # Fits the CPU cache.


def format_entry(entry: Feature, sequence: Sequence, line_code: str = "") -> str:
    """Return the lines of one feature. Each starts with `line_code`, which is FT in EMBL."""
    location = format_location(entry, sequence.circular_length)
    lines = _LOCATION_LINE.findall(location) if len(location) > _WIDTH else [location]
    for key, value in entry.qualifiers:
        if key != LOCATION_KEY:
            lines += _wrap_qualifier(key, value)
    head, line_break = _format_margins(line_code, entry.kind)
    return f"{head}{line_break.join(lines)}\n"


def iter_genbank_bases(sequence: Sequence) -> Iterator[str]:
    """Yield blocks of lines. Each line starts with the position of its first base."""
    for start, end in _iter_chunks(sequence):
        positions = range(start + 1, end + 1, _BASES_PER_LINE)
        yield _format_base_lines(sequence.get_bases(start, end), b"%9d", b"\n", positions).rstrip() + "\n"


def iter_embl_bases(sequence: Sequence) -> Iterator[str]:
    """Yield blocks of lines. Each line ends with the position of its last base."""
    for start, end in _iter_chunks(sequence):
        positions = range(start + _BASES_PER_LINE, end, _BASES_PER_LINE)
        yield _format_base_lines(sequence.get_bases(start, end), b"    ", b"%10d\n", [*positions, end])


def _iter_chunks(sequence: Sequence) -> Iterator[tuple[int, int]]:
    for start in range(0, sequence.length, _CHUNK_BASES):
        checkpoint()
        yield start, min(start + _CHUNK_BASES, sequence.length)


def _format_base_lines(bases: bytes, prefix: bytes, suffix: bytes, positions: Iterable[int]) -> str:
    """Return `bases` in groups of ten, as lines between `prefix` and `suffix`. One of these formats `positions`."""
    line, line_count = prefix + _BLANK_BASES + suffix, -(-len(bases) // _BASES_PER_LINE)
    text, shape = bytearray(line * line_count), (line_count, 6)
    groups: Array = np.ndarray(shape, "V10", text, len(prefix) + 1, (len(line), 11))
    groups[:] = np.ndarray(shape, "V10", bases.lower().ljust(_BASES_PER_LINE * line_count))
    return (text % tuple(positions)).decode()


@lru_cache(256)
def _format_margins(line_code: str, key: str) -> tuple[str, str]:
    """Return the text before the first line of an entry, and that between its lines."""
    return f"{line_code:<5}{key:<16}", f"\n{line_code:<21}"


@lru_cache(1024)
def _sanitise_key(key: str) -> str:
    return _INVALID_KEY_CHARACTER.sub("_", key)


@lru_cache(1024)  # Most features repeat the products, codes and tags of their neighbours.
def _wrap_qualifier(key: str, value: str) -> list[str]:
    key, value = _sanitise_key(key), to_single_line(value)
    if value == "true" and is_flag(key):
        return [f"/{key}"]
    if key not in _UNQUOTED_KEYS or not _UNQUOTED_VALUE.fullmatch(value):
        value = '"' + value.replace('"', '""') + '"'
    text = f"/{key}={value}"
    if len(text) <= _WIDTH or (key in UNSPACED_KEYS and (" " in text or "/" in value)):
        return [text]
    if key in ("anticodon", "transl_except"):  # Other readers keep a line break as a space, so it follows a comma.
        return _LOCATION_LINE.findall(text)
    if key in UNSPACED_KEYS:
        return [text[offset : offset + _WIDTH] for offset in range(0, len(text), _WIDTH)]
    return _LINE.findall(text)

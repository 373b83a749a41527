"""A range of one sequence, and the parser for its text forms."""

import re
from typing import NamedTuple
lazy from decimal import Decimal

from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.seqid_matcher import SeqidMatcher
from guiapp.genome.sequence import Sequence
from guiapp.runtime.errors import InputError

_GROUPED_DIGITS = r"\d{1,3}(?:(?:[^\S\t]\d{3})+|(?:\.\d{3}){2,})"  # 48 300 000 or 48.300.000
_DIGITS = rf"{_GROUPED_DIGITS}|\d[\d,_'\u2019]*(?:\.\d+)?(?-i:e\+?\d\d?)?"
_NUMBER = rf"[<>]?({_DIGITS})\s*(?:([kmg])(?:bp?)?|bp)?"
_SEPARATOR = r"\s*(?:[-:\u2010-\u2015\u2212\u2026]|\.{2,3}|to)\s*|\s+"
_RANGE = re.compile(rf"{_NUMBER}(?:(?:{_SEPARATOR}){_NUMBER})?", re.IGNORECASE)
_COMPLEMENT = re.compile(r"complement\((.*)\)", re.IGNORECASE)
_STRAND_SUFFIX = re.compile(r"\s?\([-+\u2212]\)$|:[-+]1?$|:1$")
_BED_ROW = re.compile(r"([^\t]+)\t(\d{1,15})\t(\d{1,15})(?:\t.*)?")
_CHROMOSOME_WORD = re.compile(r"^(chr|chromosome)\s+", re.IGNORECASE)
_MAX_TEXT_LENGTH = 500  # Longer text, such as a pasted sequence, is not parsed as coordinates.
_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}


class Locus(NamedTuple):
    """A 0-based, half-open range. On a circular sequence, `end` may exceed the length."""

    seqid: str
    start: int
    end: int
    strand: int = 0

    @classmethod
    def from_sequence(cls, sequence: Sequence) -> Locus:
        return cls(sequence.name, 0, sequence.length)

    @property
    def length(self) -> int:
        return self.end - self.start

    def split_at_origin(self, sequence: Sequence) -> list[tuple[Locus, int]]:
        """Return the parts within the sequence, each with the shift that restores its original coordinates."""
        length = sequence.length
        shifts = range(self.start - self.start % length, self.end, length) if sequence.circular_length else [0]
        return [
            (Locus(self.seqid, max(self.start - shift, 0), min(self.end - shift, length)), shift) for shift in shifts
        ]

    def format(self, sequence: Sequence) -> str:
        """Format as 1-based text. A locus across the origin has the larger coordinate first."""
        last = self.end - sequence.length if self.end > sequence.length else self.end
        return f"{self.seqid}:{self.start + 1:,}-{last:,}"


def get_feature_locus(feature: Feature) -> Locus:
    return Locus(feature.seqid, feature.start, feature.end, feature.strand)


def is_within_genome(locus: Locus, genome: Genome) -> bool:
    """Whether `locus` is a valid range of one of the genome's sequences."""
    if not (sequence := genome.sequences.get(locus.seqid)):
        return False
    max_end = sequence.length + sequence.circular_length
    return 0 <= locus.start < sequence.length and locus.start <= locus.end <= max_end and abs(locus.strand) <= 1


def select_overlapping(genome: Genome, features: Features, locus: Locus | None) -> Features:
    """Return the features that overlap `locus`, across the origin too, or all if `locus` is None."""
    if locus is None:
        return features
    rows = features.find_overlapping(locus.seqid, locus.start, locus.end, genome[locus.seqid].circular_length)
    return features.take(rows)


def split_locus(genome: Genome, locus: Locus | None) -> list[Locus]:
    """Return `locus` split at the origin or, if it is None, the locus of every sequence."""
    if locus is None:
        return [Locus.from_sequence(sequence) for sequence in genome.sequences.values()]
    return [part for part, _ in locus.split_at_origin(genome[locus.seqid])]


def find_sequence(name: str, genome: Genome) -> Sequence | None:
    """Return the sequence that `name` denotes by the rules of loading, which accept X for chrX."""
    if name in genome.sequences:
        return genome[name]
    name = _CHROMOSOME_WORD.sub(r"\1", name)
    if len(name.split()) != 1:
        return None
    matcher = genome.cache.get("seqid matcher", lambda: SeqidMatcher(genome.sequences, {}))
    seqid = matcher.match([name]).get(name)
    return genome[seqid] if seqid else None


def parse_coordinates(text: str, genome: Genome, current_seqid: str | None = None) -> Locus | None:
    """Parse a sequence's exact name, or a 1-based range after an optional name; None for other text.

    Examples: `X:1-14,400`, `chrX 190 255`, `complement(190..255)`, `chrX:190-255(-)`, `1.5Mb-2Mb`.
    Tab-separated text is a BED row, and so 0-based.
    """
    text = text.strip()
    if text in genome.sequences:
        return Locus.from_sequence(genome[text])
    if len(text) > _MAX_TEXT_LENGTH:
        return None
    if row := _BED_ROW.fullmatch(text):
        text = f"{row[1]}:{int(row[2]) + 1}-{row[3]}"
    if ":" not in text and (parsed := _parse_range(text)):
        return _build_locus(text, genome[current_seqid or genome.first.name], parsed)
    unknown_name = ""
    for separator in reversed(list(re.finditer(r":|\s+", text))):  # A name may contain colons.
        name, has_colon = text[: separator.start()].strip(), separator[0] == ":"
        parsed = _parse_range(text[separator.end() :].strip())
        if parsed and (has_colon or parsed.first != parsed.last):  # "protein 2" is a product.
            if sequence := find_sequence(name or current_seqid or genome.first.name, genome):
                return _build_locus(text, sequence, parsed)
            unknown_name = name if has_colon else unknown_name
    if unknown_name:
        genome[unknown_name]  # Raises an InputError that suggests similar names.
    return None


class _Range(NamedTuple):
    first: int  # 1-based and inclusive, like `last`.
    last: int
    is_reverse: bool


def _parse_range(text: str) -> _Range | None:
    is_reverse = False
    if complement := _COMPLEMENT.fullmatch(text):
        text, is_reverse = complement[1].strip(), True
    elif suffix := _STRAND_SUFFIX.search(text):
        text, is_reverse = text[: suffix.start()], not set(suffix[0]).isdisjoint("-\u2212")
    if not (match := _RANGE.fullmatch(text)):
        return None
    # In "1.5-2Mb" the unit applies to both numbers; in "500-2kb" it cannot.
    has_one_unit = match[3] and not match[2] and _parse_number(match[1]) <= _parse_number(match[3])
    first = _parse_position(match[1], match[4] if has_one_unit and match[1] != "1" else match[2])
    return _Range(first, _parse_position(match[3], match[4]) if match[3] else first, is_reverse)


def _build_locus(text: str, sequence: Sequence, parsed: _Range) -> Locus:
    first, last, is_reverse = parsed
    if first > (length := sequence.length):
        raise InputError(f"{text} starts past the end of {sequence.name}, which has {length:,} bases.")
    if last < first and not sequence.circular:
        raise InputError(f"{text} ends before it starts. Put the smaller coordinate first.")
    end = last + length if last < first else min(max(last, 1), length)
    return Locus(sequence.name, max(first - 1, 0), end, -1 if is_reverse else 0)


def _parse_number(digits: str) -> Decimal:
    digits = re.sub(r"[,_'\u2019\s]", "", digits)
    return Decimal(digits.replace(".", "") if digits.count(".") > 1 else digits)


def _parse_position(digits: str, unit: str | None) -> int:
    return int(_parse_number(digits) * _UNITS[(unit or "").lower()])


def measure_span_overlap(first: Feature, second: Feature, circular_length: int) -> int:
    """Return the overlap of two features' spans, which may cross the origin. It is negative if they are apart."""
    shifts = 0, circular_length, -circular_length
    return max(min(first.end, second.end + shift) - max(first.start, second.start + shift) for shift in shifts)


def count_shared_bases(first: Feature, second: Feature, wrap_offsets: tuple[int, ...] = (0,)) -> int:
    """Count the bases that lie in a piece of both features. With `Sequence.wrap_offsets`, across the origin too."""
    return sum(
        max(0, min(a.end, b.end + offset) - max(a.start, b.start + offset))
        for offset in wrap_offsets
        if first.start < second.end + offset and second.start + offset < first.end
        for a in first.pieces
        for b in second.pieces
    )

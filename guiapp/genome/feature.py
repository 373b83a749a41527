"""A single feature as a value. `Features` stores many as columns."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, make_dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple
from urllib.parse import unquote

from guiapp.genome.bases import reverse_complement
from guiapp.genome.sequence import Sequence
from guiapp.runtime.reprs import format_repr

Qualifiers = tuple[tuple[str, str], ...]  # In order; a key repeats for each of its values.

ESCAPED_PUNCTUATION = "%;=&,"  # In the values of GFF3's ninth column. The percent sign must be replaced first.
_RESERVED = re.compile(rf"[\x00-\x1f\x7f{ESCAPED_PUNCTUATION}]")
_PSEUDO_KEYS = frozenset({"pseudo", "pseudogene"})
LABEL_KEYS = ("gene", "Name", "gene_name", "locus_tag", "label", "product", "ID")
FRAMESCOPE_SOURCE = "framescope"  # The `source` of predicted features and of those that the user adds.
MAX_SLIPPAGE_BASES = 4  # Two pieces of a CDS that are no farther apart are a frameshift, not an intron.
STRAND_SYMBOLS = ".+-"  # As in GFF3 and BED. Indexed by strand: 0, 1 or -1.
ORF_KIND = "ORF"  # Whole codons that can be translated, but are not claimed to be the CDS of a gene.
TRANSCRIPT_PARTS = (
    "exon", "intron", "five_prime_UTR", "three_prime_UTR", "5'UTR", "3'UTR", "UTR", "five_prime_utr",
    "three_prime_utr", "5UTR", "3UTR", "start_codon", "stop_codon",
)  # fmt: skip


class Piece(NamedTuple):
    """One exon or other contiguous part of a `Feature`. It is 0-based and half-open."""

    start: int
    end: int
    strand: int = 0  # 1, -1, or 0 for none.


type StopKey = tuple[str, int, int]
type MarkedPiece = tuple[Piece, bool, bool]  # With whether its 5' end and its 3' end are partial.


@dataclass(frozen=True, slots=True)
class Feature:
    """A gene or other feature. `pieces` run 5' to 3'. Across the origin they exceed the sequence length."""

    seqid: str
    kind: str
    pieces: tuple[Piece, ...]
    phase: int = 0  # Bases to skip at the 5' end to reach the first whole codon.
    partial5: bool = False
    partial3: bool = False
    score: float | None = None
    qualifiers: Qualifiers = ()
    source: str = ""
    id: int = field(default=-1, compare=False)  # Its loaded row, or its gene's index in a whole prediction; else -1.
    parent: int = field(default=-1, compare=False)  # The id of its parent; -1 for none.

    def __repr__(self) -> str:
        piece_count = len(self.pieces) if len(self.pieces) > 1 else None
        location = {"seqid": self.seqid, "start": self.start, "end": self.end, "strand": self.strand}
        return format_repr(self, self.label, kind=self.kind, **location, pieces=piece_count, score=self.score)

    @property
    def start(self) -> int:
        return self.pieces[0].start if len(self.pieces) == 1 else min(self.pieces).start

    @property
    def end(self) -> int:
        return self.pieces[0].end if len(self.pieces) == 1 else max(piece.end for piece in self.pieces)

    @property
    def strand(self) -> int:
        return self.pieces[0].strand

    @property
    def size(self) -> int:
        """The total length of the pieces."""
        return sum([end - start for start, end, _ in self.pieces])

    @property
    def label(self) -> str:
        return get_label(self.qualifiers)

    @property
    def is_pseudo(self) -> bool:
        for key, value in self.qualifiers:  # noqa: SIM110 (`any` takes three times as long.)
            if key in _PSEUDO_KEYS and value.lower() != "false":
                return True
        return False

    def get(self, key: str, default: str = "") -> str:
        for name, value in self.qualifiers:
            if name == key:
                return value
        return default

    def with_qualifiers(self, qualifiers: Iterable[tuple[str, str]]) -> Feature:
        """Return a copy with `qualifiers`, several times faster than `dataclasses.replace`."""
        return make_feature(
            self.seqid, self.kind, self.pieces, self.phase, self.partial5, self.partial3,
            self.score, tuple(qualifiers), self.source, self.id, self.parent,
        )  # fmt: skip

    def with_location(self, pieces: Iterable[Piece], phase: int, partial5: bool, partial3: bool) -> Feature:
        """Return a copy with another location, several times faster than `dataclasses.replace`."""
        return make_feature(
            self.seqid, self.kind, tuple(pieces), phase, partial5, partial3,
            self.score, self.qualifiers, self.source, self.id, self.parent,
        )  # fmt: skip

    def clip_pieces(self, start: int, end: int) -> tuple[Piece, ...]:
        """Return the non-empty intersections of the pieces with a range."""
        clipped = (Piece(max(a, start), min(b, end), strand) for a, b, strand in self.pieces)
        return tuple(piece for piece in clipped if piece.start < piece.end)

    def get_bases(self, sequence: Sequence) -> bytes:
        """Return the spliced bases, 5' to 3'."""
        return splice_bases(self.pieces, sequence)


_MutableFeature = make_dataclass("_MutableFeature", [item.name for item in fields(Feature)], slots=True)


def make_feature(*values: Any) -> Feature:
    """Return `Feature(*values)`, given all fields, in a third of the time. It is for loops over a whole annotation.

    A frozen dataclass sets each field through `object.__setattr__`. This fills a class with the same slots instead.
    """
    feature: Feature = _MutableFeature(*values)
    feature.__class__ = Feature
    return feature


def splice_bases(pieces: tuple[Piece, ...], sequence: Sequence) -> bytes:
    """Return the bases of `pieces`, each read on its strand."""
    parts = []
    for start, end, strand in pieces:
        bases = sequence.get_bases(start, end)
        parts.append(reverse_complement(bases) if strand < 0 else bases)
    return b"".join(parts)


def trim_pieces(pieces: tuple[Piece, ...], head: int, tail: int) -> tuple[Piece, ...]:
    """Remove `head` bases from the 5' end and `tail` bases from the 3' end."""
    return slice_pieces(pieces, head, sum([end - start for start, end, _ in pieces]) - tail)


def slice_pieces(pieces: tuple[Piece, ...], first: int, stop: int) -> tuple[Piece, ...]:
    """Return the pieces of the spliced bases from offset `first` up to offset `stop`."""
    kept = []
    for start, end, strand in pieces:
        size = end - start
        a, b = first if first > 0 else 0, stop if stop < size else size
        if a < b:
            kept.append(Piece(end - b, end - a, strand) if strand < 0 else Piece(start + a, start + b, strand))
        first, stop = first - size, stop - size
    return tuple(kept)


def mark_outer_ends(pieces: tuple[Piece, ...], partial5: bool, partial3: bool) -> list[MarkedPiece]:
    """Give the first of `pieces` the mark `partial5`, and the last `partial3`."""
    if len(pieces) == 1:
        return [(pieces[0], partial5, partial3)]
    inner = [(piece, False, False) for piece in pieces[1:-1]]
    return [(pieces[0], partial5, False), *inner, (pieces[-1], False, partial3)]


def get_stop_key(feature: Feature) -> StopKey:
    """Return the sequence name, strand and 3' boundary, which identify a predicted gene."""
    return feature.seqid, feature.strand, feature.start if feature.strand < 0 else feature.end


def get_next_phase(piece: Piece, phase: int) -> int:
    """Return the phase of the piece that follows `piece`, which has `phase`."""
    return (phase - piece.end + piece.start) % 3


def is_collinear(pieces: tuple[Piece, ...]) -> bool:
    """Whether `pieces` lie on one strand, in 5' to 3' order."""
    return len(pieces) < 2 or all(
        a.strand == b.strand
        and (b.start < a.start and b.end < a.end if a.strand < 0 else a.start < b.start and a.end < b.end)
        for a, b in pairwise(pieces)
    )


def get_label(qualifiers: Qualifiers) -> str:
    values = dict(reversed(qualifiers))  # The first value of a key wins.
    return next((values[key] for key in LABEL_KEYS if values.get(key)), "")


def escape_text(text: str) -> str:
    """Percent-encode the characters that GFF3 reserves."""
    return _RESERVED.sub(lambda match: f"%{ord(match[0]):02X}", text) if _RESERVED.search(text) else text


_escape_key = lru_cache(1024)(escape_text)


def _unescape_text(text: str) -> str:
    """`unquote` is slow, and most texts have only these escapes."""
    text = text.replace("%2C", ",").replace("%3B", ";").replace("%3D", "=")
    return unquote(text) if "%" in text else text


def pack_qualifiers(qualifiers: Iterable[tuple[str, str]]) -> str:
    """Join `qualifiers` into one string, in the syntax of GFF3's ninth column."""
    entries: dict[str, str] = {}
    for name, text in qualifiers:
        key, value = _escape_key(name), escape_text(text)
        entries[key] = f"{entries[key]},{value}" if key in entries else f"{key}={value}"
    return ";".join(entries.values())


def unpack_qualifiers(text: str) -> Qualifiers:
    """Invert `pack_qualifiers`. A key without `=` is a flag and gets the value "true"."""
    pairs = []
    for entry in text.split(";"):
        key, equals, values = entry.partition("=")
        if key := key.strip():
            if "," in values:
                pairs += [(key, value) for value in values.split(",")]
            else:
                pairs.append((key, values if equals else "true"))
    if "%" in text:
        pairs = [(_unescape_text(k), _unescape_text(v)) if "%" in k or "%" in v else (k, v) for k, v in pairs]
    return tuple(pairs)

"""What a sequence's name, title, header and topology state about its kind."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from guiapp.genome.sequence import Sequence

type SequenceKind = Literal["prokaryote", "eukaryote", "mitochondrion", "plastid", "transcripts"]

MITOCHONDRIAL_CODES = 2, 3, 5, 9, 13, 14, 16, 21, 22, 23, 24, 33

_PROKARYOTE_CODES = 4, 11, 25
MAX_PROKARYOTE_LENGTH = 17_000_000
_NUCLEAR_CODES = 6, 10, 12, 26, 27, 28, 29, 30, 31
# Matched against "NAME DESCRIPTION". "mitochondrial" alone also describes nuclear genes, so it is not enough.
_TITLE = re.compile(
    r"(?P<transcripts>^TRINITY_|^lcl\|\S+_(?:cds|mrna)_|^\S+ (?:cdna|cds) "
    r"|\bmRNA(?:\.?$|\]|, (?:complete|partial) cds))"
    r"|(?P<mitochondrion>^(?:chr)?(?:MT|Mito) |^chrM |\bmitochondri(?:on\b|al (?:DNA|genome)))"
    r"|(?P<plastid>^(?:chr)?(?:Pt|Pltd) |\b(?:chloroplast|plastid|apicoplast)(?:\.?$|\]|, complete| DNA| genome))",
    re.IGNORECASE,
)
_VIRUS = re.compile(r"(?i)(?:virus|phage)\b")
_MRNA_LOCUS_LINE = re.compile(r"LOCUS.* mRNA ")
_LINEAR_LOCUS_LINE = re.compile(r"LOCUS.* linear ")
_LINEAR_TITLE = re.compile(r"(?i)\b(?:topology=linear|circular=(?:false|no|n))\b")


class Declaration(NamedTuple):
    """A field is None if the file does not state it."""

    kind: SequenceKind | None
    code: int | None

    @property
    def is_unspliced(self) -> bool:
        """Whether the file states this explicitly. A circular topology alone is only a hint."""
        is_organelle = self.kind in ("mitochondrion", "plastid")
        return is_organelle or (self.kind == "prokaryote" and self.code is not None)


def read_declaration(sequence: Sequence) -> Declaration:
    code, kind = sequence.genetic_code, _read_title_kind(sequence)
    if kind is None:
        if code in MITOCHONDRIAL_CODES:
            kind = "mitochondrion"
        elif code in _NUCLEAR_CODES:
            kind = "eukaryote"
        elif code in _PROKARYOTE_CODES or sequence.circular:
            kind = "prokaryote"
    return Declaration(kind, code)


def is_stated_linear(sequence: Sequence) -> bool:
    """Whether the header or the title states a linear topology. Most FASTA titles state none."""
    is_stated = _LINEAR_LOCUS_LINE.match(sequence.header) or _LINEAR_TITLE.search(sequence.description)
    return bool(is_stated) and not sequence.circular


def is_nuclear(sequence: Sequence, code: int) -> bool:
    """Whether a gene of `sequence` with the genetic `code` is a eukaryote's nuclear gene."""
    if code != 1:
        return code in _NUCLEAR_CODES
    return not (_read_title_kind(sequence) in ("mitochondrion", "plastid") or _VIRUS.search(sequence.description))


def _read_title_kind(sequence: Sequence) -> SequenceKind | None:
    if sequence.header and _MRNA_LOCUS_LINE.match(sequence.header):
        return "transcripts"
    return _parse_title(f"{sequence.name} {sequence.description}")


@lru_cache(64)  # A writer asks once for each gene.
def _parse_title(title: str) -> SequenceKind | None:
    kinds = {match.lastgroup for match in _TITLE.finditer(title)}
    priority: tuple[SequenceKind, ...] = "transcripts", "mitochondrion", "plastid"
    return next((kind for kind in priority if kind in kinds), None) if kinds else None

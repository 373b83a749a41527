"""Builds tRNA and tmRNA features, with INSDC qualifiers, from what the RNA gene finders report."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from guiapp.formats.insdc.location import format_location
from guiapp.formats.insdc.rna_names import THREE_LETTER_CODES
from guiapp.formats.io.placeholder import has_bases
from guiapp.formats.predictions.prediction import Prediction
from guiapp.genome.feature import Feature, Piece, slice_pieces
from guiapp.genome.sequence import Sequence

_AMINO_ACID = re.compile(THREE_LETTER_CODES.replace(" ", "|"), re.IGNORECASE)
_BASE_PAIRS = frozenset({"at", "ta", "gc", "cg", "gt", "tg"})
_ANTICODON_OFFSETS = range(15, 46)  # It is 33 in a standard tRNA, and less in one without a D arm.
_STEM_LENGTH = 5
_MIN_ARM_SCORE = 5  # Of 7: one for each pair of the stem, the T before the anticodon and the purine after it.


@dataclass(frozen=True)
class Trna(Prediction):
    source: str
    isotype: str  # As the program writes it, such as Ala, fMet, SeC or Undet.
    anticodon: str
    anticodon_offset: int | None = None  # From the 5' end of the spliced tRNA.
    introns: tuple[tuple[int, int], ...] = ()  # Half-open offsets from the 5' end of the gene, in order.
    score: float | None = None
    is_pseudo: bool = False
    partial5: bool = False
    partial3: bool = False

    def build_feature(self, span: Piece, sequence: Sequence | None) -> Feature:
        edges = 0, *(offset for intron in self.introns for offset in intron), span.end - span.start
        pieces = tuple(piece for a, b in list(pairwise(edges))[::2] for piece in slice_pieces((span,), a, b))
        feature = Feature(self.seqid, "tRNA", pieces, 0, self.partial5, self.partial3, self.score, source=self.source)
        names = _AMINO_ACID.findall(self.isotype)
        amino_acid = names[0].capitalize() if len(names) == 1 else ""
        qualifiers, notes = [("product", f"tRNA-{amino_acid or 'Xxx'}")], []
        if self.isotype.lower() not in (amino_acid.lower(), "pseudo", "undet", "???"):
            notes.append(f"isotype {self.isotype}")
        anticodon = self.anticodon.lower().replace("u", "t")
        if re.fullmatch("[acgt]+", anticodon):
            if position := self._locate_anticodon(feature, anticodon, sequence):
                qualifiers.append(("anticodon", f"(pos:{position},aa:{amino_acid or 'OTHER'},seq:{anticodon})"))
            else:
                notes.append(f"anticodon {anticodon.upper()}")
        qualifiers += [("note", "; ".join(notes))] * bool(notes) + [("pseudo", "true")] * self.is_pseudo
        return replace(feature, qualifiers=tuple(qualifiers))

    def _locate_anticodon(self, feature: Feature, anticodon: str, sequence: Sequence | None) -> str:
        """Return the INSDC location of `anticodon`, or "" if it is unknown."""
        offset = self.anticodon_offset
        if offset is None and sequence and has_bases(sequence) and not self.is_pseudo:  # A pseudogene may not fold.
            offset = find_anticodon(feature.get_bases(sequence).decode().lower(), anticodon)
        return "" if offset is None or len(anticodon) != 3 else _format_part(feature, offset, offset + 3, sequence)


@dataclass(frozen=True)
class Tmrna(Prediction):
    source: str
    tag_peptide: tuple[int, int] | None  # Half-open offsets from the 5' end of the gene.
    is_permuted: bool
    score: float | None

    def build_feature(self, span: Piece, sequence: Sequence | None) -> Feature:
        feature = Feature(self.seqid, "tmRNA", (span,), score=self.score, source=self.source)
        qualifiers = [("product", "transfer-messenger RNA")]
        if self.tag_peptide and (position := _format_part(feature, *self.tag_peptide, sequence)):
            qualifiers.append(("tag_peptide", position))
        return replace(feature, qualifiers=(*qualifiers, *[("note", "permuted")] * self.is_permuted))


def find_anticodon(bases: str, anticodon: str) -> int | None:
    """Return the offset of the copy of `anticodon` that is the centre of a 7-base loop, if exactly one fits best."""
    scores = {}
    for offset in _ANTICODON_OFFSETS:
        if bases.startswith(anticodon, offset):
            # The stem's two strands, each read away from the loop.
            stem = zip(bases[offset - 3 :: -1], bases[offset + 5 : offset + 5 + _STEM_LENGTH], strict=False)
            pair_count = sum(left + right in _BASE_PAIRS for left, right in stem)
            scores[offset] = pair_count + (bases[offset - 1] == "t") + bases.startswith(("a", "g"), offset + 3)
    best_score = max([_MIN_ARM_SCORE, *scores.values()])
    offsets = [offset for offset, score in scores.items() if score == best_score]
    return offsets[0] if len(offsets) == 1 else None


def _format_part(feature: Feature, start: int, end: int, sequence: Sequence | None) -> str:
    """Return the INSDC location of the bases between two spliced offsets, or "" if `feature` lacks any of them."""
    part = Feature(feature.seqid, feature.kind, slice_pieces(feature.pieces, start, end))
    if not part.pieces or part.size != end - start or part.start < 0:
        return ""
    return format_location(part, sequence.circular_length if sequence else 0)

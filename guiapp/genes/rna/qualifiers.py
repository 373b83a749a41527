"""Adds the INSDC qualifiers that depend on a candidate's final position or on the genetic code."""

from collections.abc import Iterable
from dataclasses import replace

from guiapp.formats.insdc.location import format_location
from guiapp.genes.rna.candidate import Anticodon, RnaCandidate
from guiapp.genome.bases import reverse_complement
from guiapp.genome.feature import Feature, Piece, Qualifiers, trim_pieces
from guiapp.genome.genetic_code import get_genetic_code
from guiapp.genome.sequence import Sequence

_AMINO_ACID_NAMES = {
    "A": "Ala", "C": "Cys", "D": "Asp", "E": "Glu", "F": "Phe", "G": "Gly", "H": "His", "I": "Ile", "K": "Lys",
    "L": "Leu", "M": "Met", "N": "Asn", "P": "Pro", "Q": "Gln", "R": "Arg", "S": "Ser", "T": "Thr", "V": "Val",
    "W": "Trp", "Y": "Tyr",
}  # fmt: skip
# A stop codon with the amino acids to which known genetic codes reassign it.
_KNOWN_REASSIGNMENTS = {"TGA": ("Trp", "Gly"), "TAG": ("Gln",), "TAA": ("Gln",)}


def add_qualifiers(candidate: RnaCandidate, sequence: Sequence) -> RnaCandidate:
    feature = candidate.feature
    qualifiers: Qualifiers = ()
    if anticodon := candidate.anticodon:
        amino_acid, note = identify_amino_acid(anticodon, sequence.reading_code)
        pieces = trim_pieces(feature.pieces, anticodon.offset, feature.size - anticodon.offset - 3)
        position = _format_pieces(pieces, sequence)
        qualifiers = (
            ("product", f"tRNA-{amino_acid}"),
            ("anticodon", f"(pos:{position},aa:{amino_acid},seq:{anticodon.bases.lower()})"),
            *([("note", note)] if note else []),
        )
    elif feature.kind == "tRNA":
        qualifiers = ("product", "tRNA-OTHER"), ("note", "irregular anticodon loop")
    elif feature.kind == "repeat_region":
        (unit,) = candidate.motifs
        qualifiers = (("rpt_unit_seq", sequence.get_bases(unit.start, unit.end).decode().lower()),)
        if (position := _format_pieces((unit,), sequence))[0].isdigit():  # The qualifier cannot hold a join.
            qualifiers += (("rpt_unit_range", position),)
    return replace(candidate, feature=replace(feature, qualifiers=feature.qualifiers + qualifiers))


def is_unassigned_suppressor(candidate: RnaCandidate) -> bool:
    return bool(candidate.anticodon) and candidate.feature.get("product") == "tRNA-OTHER"


def assign_suppressor(candidate: RnaCandidate, code_numbers: Iterable[int]) -> RnaCandidate:
    """Name the amino acid of a tRNA by the first of `code_numbers` in which its codon is not a stop."""
    assert candidate.anticodon
    for number in code_numbers:
        amino_acid, _ = identify_amino_acid(candidate.anticodon, number)
        if amino_acid != "OTHER":
            pairs = candidate.feature.qualifiers
            renamed = tuple((key, value.replace("OTHER", amino_acid)) for key, value in pairs)
            return replace(candidate, feature=replace(candidate.feature, qualifiers=renamed))
    return candidate


def identify_amino_acid(anticodon: Anticodon, code_number: int | None) -> tuple[str, str]:
    """Return the amino acid, or "OTHER" if it is unknown, and a note or ""."""
    codon = reverse_complement(anticodon.bases.encode())
    symbol = get_genetic_code(code_number).translate(codon)
    if anticodon.isotype == "Sec":
        return "Sec", ""
    if codon == b"ATG" and anticodon.isotype == "fMet":
        return "Met", "initiator"
    if codon == b"ATG" and anticodon.isotype == "Ile2":
        return "Ile", "reads ATA after modification of the anticodon"
    if symbol == "*" and codon.decode() in _KNOWN_REASSIGNMENTS:
        is_known = anticodon.isotype in _KNOWN_REASSIGNMENTS[codon.decode()]
        return anticodon.isotype if is_known else "OTHER", f"reads the stop codon {codon.decode()}"
    return _AMINO_ACID_NAMES.get(symbol, "OTHER"), ""


def _format_pieces(pieces: tuple[Piece, ...], sequence: Sequence) -> str:
    shift = sequence.circular_length * (min(pieces).start >= sequence.length)
    pieces = tuple(Piece(start - shift, end - shift, strand) for start, end, strand in pieces)
    return format_location(Feature(sequence.name, "", pieces), sequence.circular_length)

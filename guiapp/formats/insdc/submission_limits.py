"""Restates features that INSDC allows but NCBI's checker rejects, in forms that it accepts."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
lazy from Bio.SeqUtils import seq3

from guiapp.formats.io.placeholder import has_bases
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.genetic_code import DEFAULT_CODE, GeneticCode, get_genetic_code
from guiapp.genome.protein import format_transl_except, get_feature_code, is_start
from guiapp.genome.sequence import Sequence
from guiapp.genome.terminal_repeats import get_junction_repeat_length

_MIN_CODE_FRACTION = 0.1
_INCOMPLETE_STOP = re.compile(r"(\d{1,12})\.\.(\d{1,12})(?=\)?,aa:TERM\))")


def restate_entries(entries: list[Feature], sequence: Sequence) -> list[Feature]:
    """`entries` are all those of `sequence`."""
    restated = _restate_in_one_code(_clip_junction_genes(entries, sequence), sequence)
    return [_split_two_base_stop(entry) if entry.get("transl_except") else entry for entry in restated]


def choose_submitted_code(cds_counts: Counter[int]) -> int:
    """Prefer a common code other than 11. Its genes would need an exception for each reassigned codon, while those
    of code 11 need one only for a start or a stop."""
    common_codes = (
        code for code, count in cds_counts.most_common() if count >= _MIN_CODE_FRACTION * cds_counts.total()
    )
    return min(common_codes, key=lambda code: code == DEFAULT_CODE, default=DEFAULT_CODE)


def _restate_in_one_code(entries: list[Feature], sequence: Sequence) -> list[Feature]:
    """Give each CDS the code of the sequence, and a `transl_except` for each codon that its own reads otherwise."""
    numbers = [get_feature_code(entry, sequence).number for entry in entries if entry.kind == "CDS"]
    if len(set(numbers)) < 2 or not has_bases(sequence):
        return entries
    code = get_genetic_code(choose_submitted_code(Counter(numbers)))
    return [_restate_cds(entry, sequence, code) if entry.kind == "CDS" else entry for entry in entries]


def _clip_junction_genes(entries: list[Feature], sequence: Sequence) -> list[Feature]:
    """Replace each feature that joins the repeated ends of a linear sequence by its longer part, as partial."""
    if sequence.circular:
        return entries
    return [
        _clip_at_end(entry, repeat_length) if (repeat_length := get_junction_repeat_length(entry, sequence)) else entry
        for entry in entries
    ]


def _split_two_base_stop(cds: Feature) -> Feature:
    """tbl2asn cannot parse the range of an incomplete stop codon TA, but accepts a join of its two bases."""

    def format_range(match: re.Match[str]) -> str:
        return f"join({match[1]},{match[2]})" if int(match[1]) + 1 == int(match[2]) else match[0]

    pairs = ((k, _INCOMPLETE_STOP.sub(format_range, v) if k == "transl_except" else v) for k, v in cds.qualifiers)
    return replace(cds, qualifiers=tuple(pairs))


def _restate_cds(cds: Feature, sequence: Sequence, code: GeneticCode) -> Feature:
    own_code, bases = get_feature_code(cds, sequence), cds.get_bases(sequence)[cds.phase :]
    if own_code is code:
        return cds
    residues, submitted = (table.translate_positions(bases, 3) for table in (own_code, code))
    if len(residues) and not cds.partial5 and is_start(bases[:3], own_code):
        residues[0], submitted[0] = ord("M"), ord("M") if is_start(bases[:3], code) else submitted[0]
    qualifiers = [(key, str(code.number) if key == "transl_table" else value) for key, value in cds.qualifiers]
    indices = [] if cds.is_pseudo else np.flatnonzero(residues != submitted).tolist()
    for index in indices:
        name = seq3(chr(residues[index]), custom_map={"*": "TERM", "X": "OTHER"})
        qualifiers.append(("transl_except", format_transl_except(cds, cds.phase + 3 * index, name, sequence.length)))
    qualifiers += [("note", f"translated with genetic code {own_code.number}")] * bool(indices)
    return replace(cds, qualifiers=tuple(qualifiers))


def _clip_at_end(entry: Feature, repeat_length: int) -> Feature:
    last_part, first_part = entry.pieces[:: entry.strand]  # In the order of the sequence, before any wrap.
    first_part = Piece(0, repeat_length + first_part.end - first_part.start, entry.strand)
    part = max(last_part, first_part, key=lambda piece: piece.end - piece.start)
    if (part is last_part) == (entry.strand > 0):
        clipped = replace(entry, pieces=(part,), partial3=True)
    else:
        clipped = replace(entry, pieces=(part,), partial5=True, phase=(part.end - part.start - entry.size) % 3)
    if entry.kind != "CDS":
        return replace(clipped, phase=0)
    qualifiers = [(key, str(clipped.phase + 1) if key == "codon_start" else value) for key, value in entry.qualifiers]
    if clipped.partial3:  # The stop codon, whole or not, is in the other part.
        qualifiers = [pair for pair in qualifiers if not pair[1].endswith("aa:TERM)")]
    return replace(clipped, qualifiers=(*qualifiers, ("note", "continues at the other end of the sequence")))

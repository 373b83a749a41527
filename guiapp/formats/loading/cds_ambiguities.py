"""Uses the sequence to settle the reading frames, partial ends and joins that the rows of a GFF file leave open."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from guiapp.formats.io.placeholder import has_bases
from guiapp.formats.io.text import format_quantity
from guiapp.formats.loading.false_joins import split_false_joins
from guiapp.formats.loading.placement import lookup_by_seqid, replace_rows
from guiapp.formats.parsed_file import CdsAmbiguities
from guiapp.genome.feature import Feature, Piece, get_next_phase, trim_pieces
from guiapp.genome.features import Features
from guiapp.genome.protein import get_feature_code, is_stop, translate_feature
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import BoolArray
from guiapp.runtime.jobs import checkpoint

# An unspliced gene of a mitochondrion may end in these. Polyadenylation completes the first two.
_MITOCHONDRIAL_STOPS = b"T", b"TA", b"AGA", b"AGG"


def resolve_cds_ambiguities(
    features: Features, ambiguities: CdsAmbiguities, sequences: Mapping[str, Sequence], warnings: list[str]
) -> Features:
    """`features` are as the reader returned them, and `sequences` has the file's seqids as keys."""
    lengths = {seqid: sequence.length for seqid, sequence in sequences.items() if has_bases(sequence)}
    is_readable = features.end <= lookup_by_seqid(features, lengths)
    partial5, partial3, phase = features.partial5.copy(), features.partial3.copy(), features.phase.copy()
    resolved = replace(features, partial5=partial5, partial3=partial3, phase=phase)
    for rows, column, compute_value in (
        (ambiguities.lacks_phase, phase, _choose_phase),
        (ambiguities.may_lack_stop, partial3, _lacks_stop),
        (ambiguities.may_lack_start, partial5, _lacks_start),
    ):
        rows = rows[is_readable[rows]]
        for row, cds in zip(rows.tolist(), resolved.take(rows), strict=True):
            checkpoint()
            column[row] = compute_value(cds, sequences[cds.seqid])
    replacements = split_false_joins(resolved, is_readable, ambiguities.piece_attributes, sequences)
    conflicts = {row: phases for row, phases in ambiguities.piece_phases.items() if row not in replacements}
    replacements |= _resolve_phase_conflicts(resolved, conflicts, is_readable, sequences, warnings)
    return replace_rows(resolved, replacements)


def _resolve_phase_conflicts(
    features: Features, phases_by_row: Mapping[int, list[int]], is_readable: BoolArray,
    sequences: Mapping[str, Sequence], warnings: list[str],
) -> dict[int, list[Feature]]:  # fmt: skip
    """Return, by row, each CDS that only its later phases make translatable. Many programs write wrong ones."""
    replacements, unexplained = {}, []
    for row, cds in zip(phases_by_row, features.take(np.array(list(phases_by_row), np.int64)), strict=True):
        checkpoint()
        if not is_readable[row]:
            unexplained.append(row)
        elif not _is_translatable(cds, sequences[cds.seqid]):
            if _is_translatable(trimmed := _apply_phases(cds, phases_by_row[row]), sequences[cds.seqid]):
                replacements[row] = [trimmed]
            else:
                unexplained.append(row)
    for rows, outcome in (
        (list(replacements), "The incomplete codons at those frameshifts were left out."),
        (unexplained, "Only the phase of the first piece was used."),
    ):
        if rows:
            cds = features[rows[0]]
            warnings.append(
                f"The phases of {format_quantity(len(rows), 'CDS feature')}, such as {cds.seqid}:{cds.start + 1}-"
                f"{cds.end}, do not follow from the lengths of the pieces. {outcome}"
            )
    return replacements


def _choose_phase(cds: Feature, sequence: Sequence) -> int:
    """Return the lowest phase that gives the fewest stop codons."""
    code, bases = get_feature_code(cds, sequence), cds.get_bases(sequence)
    return min(range(3), key=lambda phase: code.translate(bases[phase:]).count("*"))


def _lacks_stop(cds: Feature, sequence: Sequence) -> bool:
    """Whether neither the last codon of `cds` nor the one after it is a stop codon."""
    start, end, strand = cds.pieces[-1]
    last = Piece(max(start - 3, 0), end, strand) if strand < 0 else Piece(start, min(end + 3, sequence.length), strand)
    size, code = cds.size, get_feature_code(cds, sequence)
    bases = replace(cds, pieces=(*cds.pieces[:-1], last)).get_bases(sequence).upper()
    last_codon = bases[size - ((size - cds.phase) % 3 or 3) : size]
    if len(cds.pieces) == 1 and last_codon in _MITOCHONDRIAL_STOPS:
        return False
    return len(last_codon) < 3 or not (is_stop(last_codon, code) or is_stop(bases[size:], code))


def _lacks_start(cds: Feature, sequence: Sequence) -> bool:
    """Whether `cds` lacks ATG. An unspliced CDS with a stop may have another start, as in bacteria and organelles."""
    codon = replace(cds, pieces=trim_pieces(cds.pieces, 0, max(cds.size - 3, 0))).get_bases(sequence).upper()
    may_be_alternative = len(cds.pieces) == 1 and not cds.partial3 and (codon[:2] == b"AT" or codon[1:] == b"TG")
    return bool(cds.phase) or not (codon == b"ATG" or may_be_alternative)


def _is_translatable(cds: Feature, sequence: Sequence) -> bool:
    """Whether `cds` has no internal stop codon and, unless it is partial, ends with a whole codon."""
    return (cds.partial3 or (cds.size - cds.phase) % 3 == 0) and "*" not in translate_feature(cds, sequence)


def _apply_phases(cds: Feature, phases: list[int]) -> Feature:
    """Remove the incomplete codon from each junction after which the stated phase begins another frame."""
    pieces, expected = cds.pieces[:1], get_next_phase(cds.pieces[0], cds.phase)
    for piece, phase in zip(cds.pieces[1:], phases[1:], strict=True):
        if phase in (-1, expected):
            pieces += (piece,)
        else:
            pieces = trim_pieces(pieces, 0, -expected % 3) + trim_pieces((piece,), phase, 0)
            expected = phase
        expected = get_next_phase(piece, expected)
    return replace(cds, pieces=pieces) if pieces else cds

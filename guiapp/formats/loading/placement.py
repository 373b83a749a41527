"""Maps features onto sequences: renames seqids, unwraps features at an origin and checks their bounds."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain

import numpy as np

from guiapp.formats.insdc.location import split_at_origin
from guiapp.formats.insdc.source_data import SEQUENCE_KINDS
from guiapp.genome.columns import CategoricalColumn
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.features import Features
from guiapp.runtime.arrays import BoolArray, Ints

_TRANSL_TABLE = re.compile(rb"transl_table=(\d{1,2})\b")
_CDS_SAMPLE_SIZE = 50  # Per sequence.


def rename_seqids(features: Features, names: Mapping[str, str]) -> Features:
    """Replace each seqid by its value in `names`, and drop the features whose seqid is not in `names`."""
    if all(names.get(name) == name for name in features.seqid.names):
        return features
    targets = CategoricalColumn.from_strings(names.get(name, "") for name in features.seqid.names)
    is_mapped = np.array([name in names for name in features.seqid.names], bool)[features.seqid.index]
    return replace(features, seqid=targets.take(features.seqid.index)).take(is_mapped).sorted()


def lookup_by_seqid(features: Features, values: Mapping[str, int]) -> Ints:
    """Return the value of each feature's seqid, or 0 if it is not in `values`."""
    return np.array([values.get(name, 0) for name in features.seqid.names], np.int64)[features.seqid.index]


def compute_extents(features: Features) -> dict[str, int]:
    """Return the maximum feature end on each sequence that has features."""
    ends = np.full(len(features.seqid.names), -1)
    np.maximum.at(ends, features.seqid.index, features.end)
    return {name: end for name, end in zip(features.seqid.names, ends.tolist(), strict=True) if end >= 0}


def flag_out_of_bounds(features: Features, lengths: Ints, is_circular: BoolArray) -> BoolArray:
    return features.end > np.where(is_circular, 2 * lengths, lengths)


def drop_landmarks(features: Features, lengths: Ints | int) -> Features:
    """Remove the features that only represent their whole sequence."""
    return features.take(~(features.kind.is_in(*SEQUENCE_KINDS) & (features.end - features.start >= lengths)))


def replace_rows(features: Features, replacements: Mapping[int, list[Feature]]) -> Features:
    if not replacements:
        return features
    kept = features.take(~np.isin(np.arange(len(features)), list(replacements)))
    return Features.concatenate([kept, Features.from_features(chain.from_iterable(replacements.values()))])


def unwrap_features(features: Features, circular_lengths: Mapping[str, int]) -> Features:
    """Make each feature that crosses the origin of a circular sequence continue past the sequence length."""
    if not circular_lengths:
        return features
    lengths = lookup_by_seqid(features, circular_lengths)
    if (shifts := np.where(features.start >= lengths, lengths, 0)).any():
        shifts = np.repeat(shifts, features.piece_count)
        starts, ends = features.piece_start - shifts, features.piece_end - shifts
        features = replace(features, piece_start=starts, piece_end=ends).sorted()
        lengths = lookup_by_seqid(features, circular_lengths)
    is_wide = (features.piece_count > 1) & (lengths > 0) & (2 * (features.end - features.start) > lengths)
    replacements = {}
    for row in np.flatnonzero(is_wide & (features.end <= lengths)).tolist():
        feature, length = features[row], int(lengths[row])
        if (pieces := _unwrap_pieces(feature.pieces, length)) != feature.pieces:
            replacements[row] = [replace(feature, pieces=pieces, phase=_shift_phase(feature, pieces, length))]
    return replace_rows(features, replacements)


def _shift_phase(feature: Feature, pieces: tuple[Piece, ...], length: int) -> int:
    """Return the phase for `pieces`. `feature.phase` refers to a piece that may no longer be the first."""
    wrapped = split_at_origin(pieces, length)
    if feature.kind != "CDS" or feature.pieces[0] not in wrapped[1:]:
        return feature.phase
    sizes = [end - start for start, end, _ in wrapped]
    is_complete = sum(sizes) % 3 == 0 and not feature.partial5
    return 0 if is_complete else (feature.phase + sum(sizes[: wrapped.index(feature.pieces[0])])) % 3


def _unwrap_pieces(pieces: tuple[Piece, ...], length: int) -> tuple[Piece, ...]:
    """Add `length` to the pieces after the origin. Return `pieces` unchanged unless they cross it once."""
    if len({piece.strand for piece in pieces}) > 1:
        return pieces
    direction = -1 if pieces[0].strand < 0 else 1
    forward = list(pieces[::direction])
    descents = [index for index in range(1, len(forward)) if forward[index].start < forward[index - 1].start]
    if not descents and forward[0].start == 0 and forward[-1].end == length:
        # The pieces are sorted by position, as in most GFF3, so the feature begins after its widest gap.
        first = max(range(1, len(forward)), key=lambda index: forward[index].start - forward[index - 1].end)
        if forward[first].start <= forward[first - 1].end:
            return pieces
        forward, descents = forward[first:] + forward[:first], [len(forward) - first]
    if len(descents) != 1:
        return pieces
    before = forward[: descents[0]]
    after = [Piece(start + length, end + length, strand) for start, end, strand in forward[descents[0] :]]
    if before[-1].end == length == after[0].start:
        before[-1] = before[-1]._replace(end=after.pop(0).end)
    elif 2 * (after[-1].end - before[0].start) > length:  # Trans-spliced.
        return pieces
    return tuple((before + after)[::direction])


def find_declared_codes(features: Features) -> dict[str, int]:
    """Return the most frequent `transl_table` among the first CDS features of each sequence."""
    text, seqids = features.attributes, features.seqid
    if b"transl_table=" not in text.buffer:
        return {}
    rows = np.flatnonzero(features.kind.is_in("CDS"))
    ranks = np.arange(len(rows)) - np.searchsorted(seqids.index[rows], seqids.index[rows])
    rows = rows[ranks < _CDS_SAMPLE_SIZE]
    ranges = np.column_stack([seqids.index[rows], text.start[rows], text.end[rows]]).tolist()
    matches = ((index, _TRANSL_TABLE.search(text.buffer, start, end)) for index, start, end in ranges)
    counts = Counter((index, int(match[1])) for index, match in matches if match)
    return {seqids.names[index]: code for (index, code), _ in reversed(counts.most_common())}

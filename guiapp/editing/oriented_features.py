"""Moves features with their bases when a sequence is rotated or reversed."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby

import numpy as np

from guiapp.editing.row_links import merge_rows, renumber_rows
from guiapp.formats.clip import POSITIONAL_QUALIFIERS
from guiapp.formats.insdc.location import LOCATION_KEY
from guiapp.formats.insdc.oriented_location import orient_location
from guiapp.formats.insdc.source_data import SEQUENCE_KINDS
from guiapp.formats.loading.placement import lookup_by_seqid
from guiapp.genome.feature import Feature, Piece, Qualifiers
from guiapp.genome.features import Features
from guiapp.genome.orientation import FILE_ORIENTATION, Orientation
from guiapp.genome.qualifier_search import hash_values
from guiapp.runtime.arrays import BoolArray

ORIENTED_QUALIFIERS = POSITIONAL_QUALIFIERS | {"direction"}

_UNSTRANDED_KINDS = "source", "gap", "assembly_gap"  # INSDC does not allow `complement` for these.
_POSITION_FIELD = re.compile(r"(?<=pos:).*?(?=,\s*aa:)")
_SITE = re.compile(r"(?:complement\()?\d+\^\d+\)?")
_OPPOSITE_DIRECTIONS = {"left": "right", "right": "left", "LEFT": "RIGHT", "RIGHT": "LEFT"}


def orient_feature(feature: Feature, orientation: Orientation, length: int) -> Feature:
    """Return `feature` on the same bases of a sequence of `length` bases. A whole-sequence row does not change."""
    start, end, pieces = feature.start, feature.end, feature.pieces
    is_landmark = feature.kind in SEQUENCE_KINDS and len(pieces) == 1 and end - start == length
    if is_landmark or orientation == FILE_ORIENTATION:
        return feature
    is_unstranded = not feature.strand or feature.kind in _UNSTRANDED_KINDS
    partials = feature.partial5, feature.partial3
    new_start, _ = orientation.map_range(start, end, length)
    if orientation.is_reversed:
        if _SITE.fullmatch(feature.get(LOCATION_KEY)):  # The piece of a site is the base on its left.
            new_start = (new_start - 1) % length
        axis = new_start + end
        pieces = tuple(Piece(axis - b, axis - a, strand if is_unstranded else -strand) for a, b, strand in pieces)
        if is_unstranded:
            pieces, partials = pieces[::-1], partials[::-1]
    else:
        pieces = tuple(Piece(a + new_start - start, b + new_start - start, strand) for a, b, strand in pieces)
    qualifiers = _orient_qualifiers(feature.qualifiers, orientation, length, not is_unstranded)
    return replace(feature, pieces=pieces, partial5=partials[0], partial3=partials[1], qualifiers=qualifiers)


def orient_features(
    features: Features, orientations: Mapping[str, Orientation], lengths: Mapping[str, int]
) -> Features:
    """Apply `orient_feature` to the rows of each sequence in `orientations`. The rows keep their parents."""
    is_moved = features.seqid.is_in(*orientations)
    if not is_moved.any():
        return features
    is_simple = ~features.kind.is_in(*SEQUENCE_KINDS, *_UNSTRANDED_KINDS) & ~flag_oriented_qualifiers(features)
    is_simple &= (features.strand != 0) | ((features.piece_count == 1) & (features.partial5 == features.partial3))
    numbered = renumber_rows(features)
    other_rows = numbered.take(is_moved & ~is_simple)
    return merge_rows([
        numbered.take(~is_moved),
        _orient_pieces(numbered.take(is_moved & is_simple), orientations, lengths),
        Features.from_features(orient_feature(row, orientations[row.seqid], lengths[row.seqid]) for row in other_rows),
    ])  # fmt: skip


def flag_oriented_qualifiers(features: Features) -> BoolArray:
    """Flag the rows that have any of `ORIENTED_QUALIFIERS`."""
    flags = np.zeros(len(features), bool)
    for key in ORIENTED_QUALIFIERS:
        if f"{key}=".encode() in features.attributes.buffer:
            flags |= hash_values(features.attributes, key) != 0
    return flags


def _orient_pieces(features: Features, orientations: Mapping[str, Orientation], lengths: Mapping[str, int]) -> Features:
    """The vectorised `orient_feature`, for the rows in which only the pieces change. The result is not sorted."""
    offsets = lookup_by_seqid(features, {name: orientation.offset for name, orientation in orientations.items()})
    signs = lookup_by_seqid(features, {name: orientation.sign for name, orientation in orientations.items()})
    old_start = np.where(signs < 0, -features.end, features.start)
    shifts = (old_start - signs * offsets) % lookup_by_seqid(features, lengths) - old_start
    shifts, signs = np.repeat(shifts, features.piece_count), np.repeat(signs, features.piece_count)
    return replace(
        features,
        piece_start=np.where(signs < 0, -features.piece_end, features.piece_start) + shifts,
        piece_end=np.where(signs < 0, -features.piece_start, features.piece_end) + shifts,
        piece_strand=(features.piece_strand * signs).astype(np.int8),
    )


def _orient_qualifiers(qualifiers: Qualifiers, orientation: Orientation, length: int, is_stranded: bool) -> Qualifiers:
    if not any(key in ORIENTED_QUALIFIERS for key, _ in qualifiers):
        return qualifiers

    def orient_value(key: str, value: str) -> str:
        if key == "direction":
            return _OPPOSITE_DIRECTIONS.get(value, value) if orientation.is_reversed else value
        if key in ("anticodon", "transl_except"):
            return _POSITION_FIELD.sub(lambda match: orient_location(match[0], orientation, length), value)
        return orient_location(value, orientation, length, is_stranded and key == LOCATION_KEY)

    pairs: list[tuple[str, str]] = []
    for key, group in groupby(qualifiers, lambda pair: pair[0]):
        values = [value for _, value in group]
        if key in ORIENTED_QUALIFIERS:
            is_split = any(value.count("(") != value.count(")") for value in values)  # GFF3 splits at commas.
            values = (
                orient_value(key, ",".join(values)).split(",") if is_split else [orient_value(key, v) for v in values]
            )
        pairs += [(key, value) for value in values]
    return tuple(pairs)

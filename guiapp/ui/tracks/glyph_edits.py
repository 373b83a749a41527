"""Finds the user's edits among the glyphs of a track."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from guiapp.editing.edits import Edit
from guiapp.editing.validation.bases import validate_cds
from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.genome.hierarchy import get_parent_rows
from guiapp.genome.locus import Locus
from guiapp.genome.sequence import Sequence
from guiapp.project.track_sources import FeatureSource
from guiapp.runtime.arrays import BoolArray, Ints
from guiapp.ui.tracks.view_features import to_sequence_coordinates


class GlyphEdits(NamedTuple):
    edited: BoolArray
    faults: dict[int, list[str]]
    rejected: list[Feature]


def find_glyph_edits(source: FeatureSource, features: Features, rows: Ints, outline: Ints, locus: Locus) -> GlyphEdits:
    """A glyph counts as edited if its feature in `rows` is, or its transcript in `outline`."""
    sequence, edited, has_transcript = source.genome[locus.seqid], np.zeros(len(rows), bool), outline != rows
    edits = _select_edits(source.edits, features, sequence, locus)
    if edited_features := {edit.new for edit in edits if edit.new}:
        edited = _flag_edited(features, rows, edited_features, sequence.length)
        edited[has_transcript] |= _flag_edited(features, outline[has_transcript], edited_features, sequence.length)
    edited_cds = (glyph for glyph in np.flatnonzero(edited).tolist() if features.kind[rows[glyph]] == "CDS")
    rejectable_kinds = ("CDS", *source.analysis.explained_kinds) if source.analysis else ()
    return GlyphEdits(
        edited=edited,
        faults={glyph: faults for glyph in edited_cds if (faults := _list_faults(features, rows[glyph], sequence))},
        rejected=[edit.target for edit in edits if not edit.new and edit.target.kind in rejectable_kinds],
    )


def iter_lineage(features: Features, row: int) -> Iterator[Feature]:
    """Yield the feature `row` and then its ancestors."""
    yield features[row]
    nearby = np.flatnonzero((features.start <= features.start[row]) & (features.end >= features.end[row]))
    parents = get_parent_rows(features.take(nearby))
    index = int(nearby.searchsorted(row))
    while (index := int(parents[index])) >= 0:
        yield features[nearby[index]]


def is_validation_exempt(feature: Feature) -> bool:
    """Whether `feature` states that its CDS need not translate: it is a pseudogene, or has an /exception."""
    return feature.is_pseudo or feature.kind.startswith("pseudogen") or bool(feature.get("exception"))


def _select_edits(edits: Collection[Edit], features: Features, sequence: Sequence, locus: Locus) -> list[Edit]:
    """Return the edits that overlap `locus` or any of `features`, both in view coordinates."""
    start, end = int(features.start.min(initial=locus.start)), int(features.end.max(initial=locus.end))
    name, period = sequence.name, sequence.circular_length
    return [
        edit
        for edit in edits
        for seqid, left, right in [edit.span]
        if seqid == name
        and ((right - start) % period <= end - start + right - left if period else left <= end and right >= start)
    ]


def _list_faults(features: Features, row: int, sequence: Sequence) -> list[str]:
    faults = list(validate_cds(to_sequence_coordinates(features[row], sequence.length), sequence))
    return [] if faults and any(map(is_validation_exempt, iter_lineage(features, row))) else faults


def _flag_edited(features: Features, rows: Ints, edited_features: Collection[Feature], length: int) -> BoolArray:
    edited = np.isin(features.start[rows] % length, [feature.start for feature in edited_features])
    edited[edited] = [
        to_sequence_coordinates(features[row], length) in edited_features for row in rows[edited].tolist()
    ]
    return edited

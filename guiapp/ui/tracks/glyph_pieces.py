"""The boxes that make up glyphs: coding parts, and the thin exons of their transcripts."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from guiapp.genome.features import Features
from guiapp.runtime.arrays import BoolArray, Ints
from guiapp.ui.tracks.feature_styles import FeatureStyles, Pattern


class EndShape(IntEnum):
    FLAT = 0
    POINTED = 1
    RAGGED = 2


class PieceBatch(NamedTuple):
    colour: int  # A palette index.
    pattern: Pattern
    pieces: Ints


@dataclass(frozen=True, eq=False)
class GlyphPieces:
    start: Ints
    end: Ints
    glyph: Ints
    is_thin: BoolArray
    end_shapes: Ints  # The left and the right EndShape of each piece.
    batches: list[PieceBatch]  # In painting order: CDS cover other features, and RNA genes cover both.

    @classmethod
    def from_rows(cls, features: Features, styles: FeatureStyles, rows: Ints, outline: Ints) -> Self:
        """Each glyph is a feature of `rows` within that of `outline`, which is its transcript or the same row."""
        # A transcript without exons is drawn as a line, unless its CDS shows that it has no introns either.
        has_exons = (features.piece_count[outline] > 1) | (features.piece_count[rows] == 1)
        thin_glyphs = np.flatnonzero(has_exons & (features.size[outline] > features.size[rows]))
        drawn_rows = np.concatenate([outline[thin_glyphs], rows])
        counts, pieces = features.piece_count[drawn_rows], features.get_piece_indices(drawn_rows)
        glyph = np.repeat(np.concatenate([thin_glyphs, np.arange(len(rows))]), counts)
        start, end, owner = features.piece_start[pieces], features.piece_end[pieces], rows[glyph]

        strand = features.strand[owner]
        tail = features.partial5[owner] * EndShape.RAGGED
        head = np.where(features.partial3[owner], EndShape.RAGGED, (strand != 0) * EndShape.POINTED)
        left = np.where(strand < 0, head, tail) * (start == features.start[outline[glyph]])
        right = np.where(strand < 0, tail, head) * (end == features.end[outline[glyph]])

        keys = styles.piece_colour[pieces] * len(Pattern) + styles.pattern[owner]
        batches = [
            PieceBatch(key // len(Pattern), Pattern(key % len(Pattern)), np.flatnonzero(keys == key))
            for key in np.unique(keys)[::-1].tolist()
        ]
        batches.sort(key=lambda batch: batch.pattern == Pattern.HOLLOW)
        is_thin = np.repeat(np.arange(len(drawn_rows)) < len(thin_glyphs), counts)
        return cls(start, end, glyph, is_thin, np.column_stack([left, right]), batches)

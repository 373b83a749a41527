"""The positions of a track's glyphs on one canvas, in pixels."""

from copy import copy
from functools import cached_property

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from guiapp.ui.tracks.drawing import Canvas
from guiapp.ui.tracks.edit_marks import REJECTED_ROW_HEIGHT
from guiapp.ui.tracks.feature_styles import KeyEntry
from guiapp.ui.tracks.glyphs import Glyphs
from guiapp.ui.tracks.residues import MIN_RESIDUE_ZOOM
from guiapp.ui.tracks.row_geometry import CAPTION_HEIGHT, count_labelled_levels, fit_rows, get_full_height


class GlyphPicture:
    def __init__(self, glyphs: Glyphs, canvas: Canvas) -> None:
        self.glyphs, self.canvas = glyphs, canvas
        self.left, self.right = canvas.to_clipped_x(glyphs.start), canvas.to_clipped_x(glyphs.end)
        self._in_view = in_view = (self.right > 0) & (self.left < canvas.width)
        self.level_count = int(glyphs.level[in_view].max(initial=0)) + 1
        is_translated = glyphs.residues is not None and canvas.pixels_per_base >= MIN_RESIDUE_ZOOM
        self.can_hold_label = glyphs.can_hold_label & ~glyphs.is_cds if is_translated else glyphs.can_hold_label
        is_named, needs_header = np.zeros((2, self.level_count), bool)
        is_labelled = in_view & glyphs.is_labelled
        is_named[glyphs.group_level[is_labelled]] = True
        needs_header[glyphs.group_level[is_labelled & ~self.can_hold_label]] = True
        reserved_height = REJECTED_ROW_HEIGHT if glyphs.rejected else 0
        self.full_height = get_full_height(self.level_count, glyphs.has_labels) + reserved_height
        height = canvas.height - reserved_height
        if glyphs.has_labels and self.full_height > canvas.height:
            # The names of genes matter more than the last levels, if those hold only domains, sites and the like.
            count = count_labelled_levels(height, needs_header)
            if 0 <= glyphs.level[in_view & glyphs.is_primary].max(initial=-1) < count < self.level_count:
                height, is_named, needs_header = height - CAPTION_HEIGHT, is_named[:count], needs_header[:count]
        self.rows = fit_rows(height, glyphs.has_labels, is_named, needs_header)
        self.height = self.rows.glyph_height
        self.top = self.rows.tops.take(glyphs.level, mode="clip")
        self.visible = in_view & (glyphs.level < len(self.rows.tops))
        self.overflow_count = int(np.count_nonzero(in_view) - np.count_nonzero(self.visible))
        self.residues = glyphs.residues if is_translated else None

    @cached_property
    def key(self) -> list[KeyEntry]:
        """The entries that explain the glyphs in view."""
        return self.glyphs.styles.list_key_entries(self.glyphs.features, self.glyphs.rows[self._in_view])

    def with_canvas(self, canvas: Canvas) -> GlyphPicture:
        """Return the same rows for another range at about the same scale."""
        if canvas == self.canvas:
            return self
        other = copy(self)
        other.canvas = canvas
        other.left, other.right = canvas.to_clipped_x(self.glyphs.start), canvas.to_clipped_x(self.glyphs.end)
        other.visible = (other.right > 0) & (other.left < canvas.width) & (self.glyphs.level < len(self.rows.tops))
        return other

    def get_box(self, glyph: int) -> QRectF:
        left, right = round(self.left[glyph]), round(self.right[glyph])
        return QRectF(left, self.top[glyph], right - left, self.height)

    def find_glyph(self, point: QPointF) -> int | None:
        """Return the glyph at `point`. Of overlapping ones, those with an exon there come first, then the shortest."""
        glyphs, dy = self.glyphs, point.y() - self.top
        distance = np.maximum(np.maximum(self.left - point.x(), point.x() - self.right), 0)
        min_dy = -1 - CAPTION_HEIGHT * self.rows.has_header.take(glyphs.level, mode="clip")
        max_dy = self.height + CAPTION_HEIGHT * self.rows.has_captions
        hits = np.flatnonzero(self.visible & (distance <= 2) & (dy >= min_dy) & (dy <= max_dy))
        if len(hits) < 2:
            return int(hits[0]) if len(hits) else None
        position, pieces = self.canvas.to_position(point.x()), glyphs.pieces
        has_piece = np.isin(hits, pieces.glyph[(pieces.start <= position) & (position < pieces.end)])
        is_beside = (dy[hits] < 0) | (dy[hits] >= self.height)
        return int(hits[np.lexsort(((glyphs.end - glyphs.start)[hits], ~has_piece, distance[hits], is_beside))[0]])

"""Positions and paints the labels of glyphs. A label follows the visible part of its glyph, and covers no data."""

import re
from bisect import insort
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QFontMetrics, QPainter

from guiapp.ui.tracks.drawing import draw_text, elide_text
from guiapp.ui.tracks.glyph_picture import GlyphPicture
from guiapp.ui.tracks.glyph_shapes import get_text_colour
from guiapp.ui.tracks.glyphs import LABEL_PADDING, MAX_CAPTION_PIXELS
from guiapp.ui.tracks.packing import Span, is_free
from guiapp.ui.tracks.row_geometry import CAPTION_HEIGHT, MIN_LABELLED_HEIGHT
from guiapp.ui.widgets.theme import get_font, get_theme

_INSIDE_FONT_SIZE, _CAPTION_FONT_SIZE = 11, 10
_MIN_ELIDED_WIDTH = 60
_GENE_SYMBOL = re.compile(r"[A-Za-z][A-Za-z\d-]{1,6}")
_SCORED_LABEL = re.compile(r"\S+ (\d+%)")


class Label(NamedTuple):
    glyph: int
    text: str
    box: QRectF
    is_inside: bool


class _Caption(NamedTuple):
    """A label that goes beside the glyph, or glyphs, that are visible from `left` to `right`."""

    glyph: int
    text: str
    left: float
    right: float
    top: float


def paint_labels(painter: QPainter, picture: GlyphPicture, palette: list[str]) -> None:
    theme, glyphs, inside_size = get_theme(), picture.glyphs, min(_INSIDE_FONT_SIZE, picture.height)
    for glyph, text, box, is_inside in position_labels(picture):
        is_on_fill = is_inside and not glyphs.pattern[glyph]
        colour = get_text_colour(palette[glyphs.colour[glyph]]) if is_on_fill else theme.text
        draw_text(painter, text, box, colour, size=inside_size if is_inside else _CAPTION_FONT_SIZE)
    if count := picture.overflow_count:
        text = f"{count:,} more {'features do' if count > 1 else 'feature does'} not fit. Zoom in, or expand the track."
        box = QRectF(0, picture.rows.tops[-1] + picture.height + 1, picture.canvas.width, CAPTION_HEIGHT)
        draw_text(painter, text, box, theme.muted, size=_CAPTION_FONT_SIZE)


def position_labels(picture: GlyphPicture) -> list[Label]:
    """Put each label inside its glyph if it fits, or else on the line of text that belongs to its level."""
    glyphs, rows, width = picture.glyphs, picture.rows, picture.canvas.width
    if not len(indices := np.flatnonzero(picture.visible & glyphs.is_labelled)):
        return []
    has_one_label_per_gene = glyphs.is_collapsed or not rows.has_captions
    can_be_inside = picture.can_hold_label[indices] & (picture.height >= MIN_LABELLED_HEIGHT)
    columns = picture.left[indices].clip(0), np.minimum(picture.right[indices], width), picture.top[indices]
    labels, captions = [], dict[int, _Caption]()
    for glyph, is_eligible, left, right, top in zip(
        *(column.tolist() for column in (indices, can_be_inside, *columns)), strict=True
    ):
        level = glyphs.group_level[glyph]
        has_line = rows.has_captions or rows.has_header[level]
        if is_eligible and (text := _fit_inside(glyphs.labels[glyph], right - left, picture.height, has_line)):
            text_width = _measure_text(text, min(_INSIDE_FONT_SIZE, picture.height)) + 2
            box = QRectF(round((left + right - text_width) / 2), top, text_width, picture.height)
            labels.append(Label(glyph, text, box, True))
        elif has_line:
            key = int(glyphs.group[glyph]) if has_one_label_per_gene else glyph
            text = glyphs.labels[glyph]
            if not has_one_label_per_gene and (isoform_id := glyphs.isoform_ids.get(glyph)):
                full_text = isoform_id if text in isoform_id else f"{text} {isoform_id}"
                text = full_text if _measure_text(full_text, _CAPTION_FONT_SIZE) < right - left else text
            top = top + picture.height if rows.has_captions else rows.tops[level] - CAPTION_HEIGHT - 1
            other = captions.get(key) or _Caption(glyph, text, left, right, top)
            captions[key] = other._replace(left=min(left, other.left), right=max(right, other.right))
    return labels + _arrange_captions(list(captions.values()), width)


def shorten_label(label: str, font_size: int, max_width: float) -> str:
    """Of a prediction's locus tag and confidence, keep the confidence if both do not fit. A gene symbol wins."""
    if _measure_text(label, font_size) > max_width and (match := _SCORED_LABEL.fullmatch(label)):
        return name if _GENE_SYMBOL.fullmatch(name := label.removesuffix(match[1]).strip()) else match[1]
    return label


def _fit_inside(label: str, glyph_width: float, glyph_height: int, has_line: bool) -> str:
    """Return "" if `label` does not fit. It is elided only if the line of text would not show more of it."""
    font_size, max_width = min(_INSIDE_FONT_SIZE, glyph_height), int(glyph_width) - LABEL_PADDING
    label = shorten_label(label, font_size, max_width)
    if _measure_text(label, font_size) <= max_width:
        return label
    can_elide = max_width > (MAX_CAPTION_PIXELS if has_line else _MIN_ELIDED_WIDTH)
    return elide_text(label, font_size, max_width) if can_elide else ""


def _arrange_captions(captions: list[_Caption], canvas_width: int) -> list[Label]:
    """Shift captions apart, as far as each still touches its glyph. Those with the least room to move go first."""
    labels, occupied = [], defaultdict[float, list[Span]](list)
    for glyph, text, left, right, top in sorted(
        captions, key=lambda caption: (caption.left > 0 and caption.right < canvas_width, caption.right - caption.left)
    ):
        text = shorten_label(text, _CAPTION_FONT_SIZE, right - left)
        if _measure_text(text, _CAPTION_FONT_SIZE) > (max_width := max(int(right - left), MAX_CAPTION_PIXELS)):
            text = elide_text(text, _CAPTION_FONT_SIZE, max_width)
        width, others = _measure_text(text, _CAPTION_FONT_SIZE) + LABEL_PADDING, occupied[top]
        if (x := _find_free_x(left, right, width, others, canvas_width)) is not None:
            insort(others, (x, x + width))
            labels.append(Label(glyph, text, QRectF(x, top, width, CAPTION_HEIGHT), False))
    return labels


def _find_free_x(left: float, right: float, width: int, others: list[Span], canvas_width: int) -> float | None:
    """Return the left edge for a caption of `width` that is nearest to centred between `left` and `right`."""
    centred_x = round(min(max((left + right - width) / 2, 0), canvas_width - width))
    if is_free((centred_x, centred_x + width), others):
        return centred_x
    min_x, max_x = max(left - width + LABEL_PADDING, 0), min(right - LABEL_PADDING, canvas_width - width)
    candidates = (x for start, end in others for x in (start - width, end) if min_x <= x <= max_x)
    free_candidates = (x for x in candidates if is_free((x, x + width), others))
    return min(free_candidates, key=lambda x: abs(x - centred_x), default=None)


@lru_cache(4096)
def _measure_text(text: str, font_size: int) -> int:
    return QFontMetrics(get_font(font_size)).horizontalAdvance(text)

"""Paints the shapes of glyphs: introns, exons with their patterns, and amino acids. Sizes are in pixels."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from guiapp.genome.columns import expand_ranges
from guiapp.runtime.arrays import Floats, Ints
from guiapp.ui.tracks.drawing import draw_lines, fill_boxes
from guiapp.ui.tracks.feature_styles import Pattern
from guiapp.ui.tracks.glyph_picture import GlyphPicture
from guiapp.ui.tracks.glyph_pieces import EndShape
from guiapp.ui.tracks.residues import Residues
from guiapp.ui.tracks.symbols import draw_symbols
from guiapp.ui.widgets.qt_arrays import draw_packed_rectangles
from guiapp.ui.widgets.theme import FEATURE_TEXT_COLOUR, get_theme, with_opacity

_ARROW_LENGTH = 7
_MIN_SHAPED_WIDTH = 6
_MIN_EXON_WIDTH = 2
_MIN_SYMBOL_HEIGHT = 9
_CHEVRON_SPACING = 36
_HATCH_SPACING, _STRIPE_SPACING = 5, 4
_START_COLOUR, _STOP_COLOUR = "#00573d", "#9c2a00"  # Darker than any glyph, in either theme.
_END_PROFILES = {EndShape.FLAT: (0, 0), EndShape.POINTED: (1, 0, 1), EndShape.RAGGED: (0, 0.6, 0, 0.6, 0, 0.6, 0)}


def paint_glyphs(painter: QPainter, picture: GlyphPicture, palette: list[str]) -> None:
    if not picture.visible.any():
        return
    _paint_introns(painter, picture)
    _paint_pieces(painter, picture, palette)
    if picture.residues:
        _paint_residues(painter, picture, picture.residues, palette)


@lru_cache(256)
def get_text_colour(fill: str) -> str:
    """Return a colour that is legible on a solid glyph of the colour `fill`."""
    red, green, blue = (channel / 255 for channel in bytes.fromhex(fill[1:]))
    return "white" if 0.21 * red**2.2 + 0.72 * green**2.2 + 0.07 * blue**2.2 < 0.18 else FEATURE_TEXT_COLOUR


def _paint_introns(painter: QPainter, picture: GlyphPicture) -> None:
    glyphs, colour = picture.glyphs, get_theme().muted
    if not (has_line := picture.visible & glyphs.has_line).any():
        return
    left, right, middle = picture.left[has_line], picture.right[has_line], picture.top[has_line] + picture.height // 2
    fill_boxes(painter, colour, left, right, middle, 1)
    if picture.height >= 7 and (right - left).max() > _CHEVRON_SPACING / 2:
        owner, x = _list_grid_points(picture, left + 3, right - 3, _CHEVRON_SPACING)
        y, dx = middle[owner] + 0.5, 3 * glyphs.features.strand[glyphs.rows[has_line]][owner]
        for dy in (-abs(dx), abs(dx)):
            draw_lines(painter, colour, x - dx, y + dy, x, y)


def _list_grid_points(picture: GlyphPicture, left: Floats, right: Floats, spacing: int) -> tuple[Ints, Floats]:
    """Return the interval index and x of each point of a grid that moves with the sequence, within the intervals."""
    origin = round(picture.canvas.to_x(0)) % spacing
    first, last = (np.ceil((edge - origin) / spacing).astype(np.int64) for edge in (left, np.maximum(left, right)))
    return np.repeat(np.arange(len(left)), last - first), origin + float(spacing) * expand_ranges(first, last)


def _paint_pieces(painter: QPainter, picture: GlyphPicture, palette: list[str]) -> None:
    pieces, canvas, owner = picture.glyphs.pieces, picture.canvas, picture.glyphs.pieces.glyph
    left, right = canvas.to_clipped_x(pieces.start), canvas.to_clipped_x(pieces.end)
    on_screen = (right > 0) & (left < canvas.width) & picture.visible[owner]
    left = np.rint(left)
    widths = np.maximum(np.rint(right) - left, np.where(picture.glyphs.has_line[owner], _MIN_EXON_WIDTH, 1))
    inset = pieces.is_thin * (picture.height // 4)
    boxes = np.column_stack([left, picture.top[owner] + inset, widths, picture.height - 2 * inset])
    end_shapes = pieces.end_shapes * ((widths >= _MIN_SHAPED_WIDTH) & (picture.height >= 6))[:, None]
    is_shaped = end_shapes.any(axis=1)
    for colour_index, pattern, batch in pieces.batches:
        if not len(batch := batch[on_screen[batch]]):
            continue
        colour = palette[colour_index]
        if pattern:
            style = Qt.PenStyle.DashLine if pattern == Pattern.DASHED else Qt.PenStyle.SolidLine
            fill = _make_pale(colour, get_theme().canvas)
            _paint_outlines(painter, boxes[batch], end_shapes[batch], fill, colour, style)
            if pattern in (Pattern.HATCHED, Pattern.STRIPED):
                _paint_hatching(painter, picture, boxes[batch], end_shapes[batch], colour, pattern)
            continue
        if len(plain := boxes[batch[~is_shaped[batch]]]):
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colour))
            draw_packed_rectangles(painter, plain)
        if len(shaped := batch[is_shaped[batch]]):
            _paint_outlines(painter, boxes[shaped], end_shapes[shaped], colour)


def _paint_outlines(
    painter: QPainter,
    boxes: Floats,
    end_shapes: Ints,
    fill: str,
    border: str = "",
    style: Qt.PenStyle = Qt.PenStyle.SolidLine,
) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(border), 1, style) if border else Qt.PenStyle.NoPen)
    painter.setBrush(QColor(fill))
    inset = 0.5 if border else 0.0  # The border lies on the outermost pixels.
    for (left, top, width, height), ends in zip(boxes.tolist(), end_shapes.tolist(), strict=True):
        outline = _build_outline(width - 2 * inset, height - 2 * inset, *ends)
        painter.drawPolygon(outline.translated(left + inset, top + inset))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)


def _paint_hatching(
    painter: QPainter, picture: GlyphPicture, boxes: Floats, ends: Ints, colour: str, pattern: Pattern
) -> None:
    if not (is_wide := boxes[:, 2] >= _MIN_SHAPED_WIDTH).any():
        return
    (left, top, width, height), is_shaped = boxes[is_wide].T, ends[is_wide] > 0
    depth = np.minimum(np.minimum(width, height) / 2, _ARROW_LENGTH)
    left, right = left + depth * is_shaped[:, 0], left + width - depth * is_shaped[:, 1]
    if pattern == Pattern.STRIPED:
        owner, x = _list_grid_points(picture, left + 1, right - 1, _STRIPE_SPACING)
        fill_boxes(painter, colour, x, x, top[owner], height[owner])
        return
    owner, x = _list_grid_points(picture, left - height, right, _HATCH_SPACING)
    x1, x2, bottom = np.maximum(x, left[owner]), np.minimum(x + height[owner], right[owner]), (top + height)[owner]
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    draw_lines(painter, colour, x1, bottom - (x1 - x), x2, bottom - (x2 - x))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)


def _paint_residues(painter: QPainter, picture: GlyphPicture, residues: Residues, palette: list[str]) -> None:
    theme, glyphs, height = get_theme(), picture.glyphs, picture.height
    left, right = picture.canvas.to_x(residues.start), picture.canvas.to_x(residues.end)
    top, centres = picture.top[residues.glyph], (left + right) / 2
    on_screen = (right > 0) & (left < picture.canvas.width) & picture.visible[residues.glyph]
    is_marked, is_solid = residues.is_start | residues.is_stop, glyphs.pattern[residues.glyph] == Pattern.SOLID
    is_odd = residues.codon_index % 2 == 1
    for fill, flags in (
        (with_opacity("white", 0.35), is_odd & is_solid),
        (theme.canvas, ~is_odd & ~is_solid),  # Hatching would make the symbols illegible.
        (theme.line, is_odd & ~is_solid),
        (_START_COLOUR, residues.is_start),
        (_STOP_COLOUR, residues.is_stop),
    ):
        cells = np.flatnonzero(on_screen & flags)
        inset = ~is_solid[cells] & ~is_marked[cells]
        fill_boxes(painter, fill, left[cells], right[cells], top[cells] + inset, height - 2 * inset)
    if height < _MIN_SYMBOL_HEIGHT:
        return
    size, cell_width = min(height, 11), 3 * picture.canvas.pixels_per_base
    text_colours = np.array([*map(get_text_colour, palette), theme.text, "white"])
    colours = text_colours[np.where(is_marked, -1, np.where(is_solid, glyphs.colour[residues.glyph], -2))]
    for colour in set(colours[on_screen].tolist()):
        cells = np.flatnonzero(on_screen & residues.has_symbol & (colours == colour))
        tops = top[cells] + (height - size) // 2
        draw_symbols(painter, colour, residues.symbol[cells], centres[cells], tops, size + 1, cell_width)


@lru_cache(256)
def _make_pale(colour: str, background: str) -> str:
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(background[1:]), strict=True)
    return "#" + bytes(round(0.18 * front + 0.82 * back) for front, back in pairs).hex()


@lru_cache(4096)
def _build_outline(width: float, height: float, left_end: EndShape, right_end: EndShape) -> QPolygonF:
    depth = min(_ARROW_LENGTH, width / 2, height / 2)
    points = []
    for x, y, sign, end in ((width, 0.0, 1, right_end), (0.0, height, -1, left_end)):
        profile = _END_PROFILES[end]
        dy = sign * height / (len(profile) - 1)
        points += [QPointF(x - sign * depth * notch, y + dy * step) for step, notch in enumerate(profile)]
    return QPolygonF(points)

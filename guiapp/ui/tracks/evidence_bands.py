"""Draws the bands of an evidence track other than the junctions: coverage, protein hints and alignments."""

import math
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter

from guiapp.genome.hints import CDS_PART, START_CODON, STOP_CODON
from guiapp.project.evidence_summary import EvidenceSummary
from guiapp.runtime.arrays import Array, Floats
from guiapp.ui.tracks.drawing import Canvas, draw_tag, fill_boxes, fill_columns, round_up_step
from guiapp.ui.tracks.junction_arcs import get_strand_colour
from guiapp.ui.widgets.theme import get_theme, with_opacity

CDS_OPACITY = 0.4
_MIN_FULL_SCALE_DEPTH = 5
_MIN_ROW_HEIGHT, _MAX_ROW_HEIGHT = 3, 8
_FLAG_WIDTH = 4


class Band(NamedTuple):
    top: int
    height: int


def get_start_colour() -> str:
    return get_theme().series[1]


def compute_column_depths(summary: EvidenceSummary, canvas: Canvas) -> Floats:
    """Return the depth under each pixel column."""
    if summary.depth is None:
        return np.zeros(canvas.width)
    bins = np.floor((canvas.column_positions - summary.start) / summary.bin_size).astype(np.int64)
    return np.pad(summary.depth, 1)[(bins + 1).clip(0, len(summary.depth) + 1)]


def draw_coverage(
    painter: QPainter, canvas: Canvas, band: Band, summary: EvidenceSummary, colour: str, is_log: bool
) -> None:
    """Fill the depth on a scale from 0, and label the top of that."""
    depths = compute_column_depths(summary, canvas)
    maximum = max(float(depths.max()), _MIN_FULL_SCALE_DEPTH)
    step = round_up_step(maximum / 5)
    full_scale = step * math.ceil(maximum / step)
    fractions = np.log1p(depths) / math.log1p(full_scale) if is_log else depths / full_scale
    heights = np.ceil(fractions * (band.height - 2) - 1e-6)
    bottom = band.top + band.height
    fill_boxes(painter, get_theme().line, 0, canvas.width, bottom - 1, 1)
    fill_columns(painter, colour, heights, bottom)
    draw_tag(painter, f"0\u2013{full_scale:,.0f}{' (log)' * is_log}", QPointF(2, band.top + 8), get_theme().muted)


def draw_coding_hints(painter: QPainter, canvas: Canvas, band: Band, hints: Array) -> None:
    """A start codon is a flag that points along its strand, and a stop codon a bar."""
    left, right = canvas.to_clipped_x(hints["start"]), canvas.to_clipped_x(hints["end"])
    is_visible, top, height = (right > 0) & (left < canvas.width), band.top + 1, band.height - 2
    for strand in (0, -1, 1):
        rows = is_visible & (hints["kind"] == CDS_PART) & (hints["strand"] == strand)
        colour = with_opacity(get_strand_colour(strand), CDS_OPACITY)
        fill_boxes(painter, colour, left[rows], right[rows], top + 3, height - 4)
    rows = is_visible & (hints["kind"] == STOP_CODON)
    fill_boxes(painter, get_theme().text, left[rows], right[rows], top, height)
    rows = is_visible & (hints["kind"] == START_CODON)
    left, right, is_reverse = left[rows], right[rows], hints["strand"][rows] < 0
    fill_boxes(painter, get_start_colour(), left, right, top, height)
    if len(left) * 4 * _FLAG_WIDTH < canvas.width:
        fill_boxes(
            painter, get_start_colour(), left - _FLAG_WIDTH * is_reverse, right + _FLAG_WIDTH * ~is_reverse, top, 2
        )


def fit_row_height(band: Band, summary: EvidenceSummary) -> int:
    row_count = int(summary.rows.max(initial=0)) + 1
    return min(max((band.height - 2) // row_count, _MIN_ROW_HEIGHT), _MAX_ROW_HEIGHT)


def draw_alignments(painter: QPainter, canvas: Canvas, band: Band, summary: EvidenceSummary) -> None:
    """Blocks are boxes, and the introns between them lines."""
    alignments, row_height, theme = summary.alignments, fit_row_height(band, summary), get_theme()
    left, right = canvas.to_clipped_x(alignments.start), canvas.to_clipped_x(alignments.end)
    is_in_view, fits = (right > 0) & (left < canvas.width), summary.rows < (band.height - 2) // row_height
    is_shown, tops = is_in_view & fits, band.top + 2 + summary.rows * row_height
    rows = is_shown & (alignments.block_count > 1)
    y = tops[rows] + (row_height - 1) // 2
    fill_boxes(painter, with_opacity(theme.series[5], 0.45), left[rows], right[rows], y, 1)
    blocks = alignments.take(is_shown).blocks
    left, right = canvas.to_clipped_x(blocks["start"]), canvas.to_clipped_x(blocks["end"])
    fill_boxes(
        painter, theme.neutral, left, right, tops[is_shown].repeat(alignments.block_count[is_shown]), row_height - 1
    )
    if hidden_count := int((is_in_view & ~fits).sum()):
        point = QPointF(canvas.width - 2, band.top + band.height - 7)
        draw_tag(painter, f"{hidden_count:,} more do not fit", point, theme.muted, leftward=True)

"""Fits the levels of a feature track and their labels into its height. Sizes are in pixels."""

from typing import NamedTuple

import numpy as np

from guiapp.runtime.arrays import BoolArray, Floats

CAPTION_HEIGHT = 12
MIN_LABELLED_HEIGHT = 10  # A thinner glyph holds no text.
TOP_MARGIN = 4
_MARGINS = TOP_MARGIN + 2
_GLYPH_HEIGHT = 15
_UNLABELLED_PITCH = 10
_MIN_LEGIBLE_PITCH = 12
_MIN_PITCH = 4


class RowGeometry(NamedTuple):
    tops: Floats  # Of the levels that fit. If any does not, a line of CAPTION_HEIGHT is left free at the bottom.
    glyph_height: int
    has_captions: bool  # Whether every level has a line of text below it.
    has_header: BoolArray  # By level: whether there is a line of gene names above it. Never together with captions.


def get_full_height(level_count: int, has_labels: bool) -> int:
    """Return the height at which no level is compressed."""
    return _MARGINS + level_count * (_GLYPH_HEIGHT + CAPTION_HEIGHT + 1 if has_labels else _UNLABELLED_PITCH)


def count_labelled_levels(height: int, needs_header: BoolArray) -> int:
    """Return how many levels fit with legible labels. If not all do, a line of CAPTION_HEIGHT stays free."""
    bottoms = _MARGINS + np.cumsum(_MIN_LEGIBLE_PITCH + CAPTION_HEIGHT * needs_header)
    return len(bottoms) if bottoms[-1] <= height else int(bottoms.searchsorted(height - CAPTION_HEIGHT, "right"))


def fit_rows(height: int, has_labels: bool, is_named: BoolArray, needs_header: BoolArray) -> RowGeometry:
    """Use the first layout that fits: captions, labels inside glyphs, thin glyphs, and then fewer levels.

    `is_named` flags the levels on which a named gene begins, and `needs_header` those of them with a glyph that cannot
    hold its own label.
    """
    level_count, space = len(is_named), height - _MARGINS
    if has_labels and (pitch := space // level_count) > MIN_LABELLED_HEIGHT + CAPTION_HEIGHT:
        glyph_height = min(pitch - CAPTION_HEIGHT - 1, _GLYPH_HEIGHT)
        tops = TOP_MARGIN + np.arange(level_count) * (glyph_height + CAPTION_HEIGHT + 1.0)
        return RowGeometry(tops, glyph_height, True, np.zeros(level_count, bool))
    has_header = needs_header
    if space - CAPTION_HEIGHT * has_header.sum() <= MIN_LABELLED_HEIGHT * level_count:
        min_header_count = int(is_named[0] and space >= 2 * (CAPTION_HEIGHT + _MIN_PITCH))
        if CAPTION_HEIGHT * min_header_count + _MIN_PITCH * level_count > space:
            space -= CAPTION_HEIGHT
            level_count = max((space - CAPTION_HEIGHT * min_header_count) // _MIN_PITCH, 1)
        header_count = (space - _MIN_PITCH * level_count) // CAPTION_HEIGHT
        has_header = (is_named & (is_named.cumsum() <= header_count))[:level_count]
    pitch = min((space - CAPTION_HEIGHT * int(has_header.sum())) // level_count, _GLYPH_HEIGHT + 3)
    pitch = max(pitch, _MIN_PITCH)
    tops = TOP_MARGIN + np.arange(level_count) * float(pitch) + CAPTION_HEIGHT * has_header.cumsum()
    return RowGeometry(tops, min(pitch - 1 - (pitch in range(7, 10) or pitch > 12), _GLYPH_HEIGHT), False, has_header)

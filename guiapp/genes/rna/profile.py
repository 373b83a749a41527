"""Sequence profiles with position-specific gap scores, and their banded alignment."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from guiapp.genes.common.model_arrays import ArrayRecord, Dimension, Stored
from guiapp.genome.columns import compute_offsets
from guiapp.runtime.arrays import Codes, Floats, Ints
from guiapp.runtime.kernel import kernel

INSERT_OPEN, INSERT_EXTEND, DELETE_OPEN, DELETE_EXTEND = range(4)
_TRUNCATION_SCORE = -20.0  # For skipping columns at either end of a profile, except at the end of a segment.
_IMPOSSIBLE = -1e9
_MATCH, _DELETE, _INSERT, _BEGIN, _DELETE_EXTENDED, _INSERT_EXTENDED = 0, 1, 2, 3, 4, 8
_COLUMNS = Dimension("columns")


@dataclass(frozen=True, eq=False)
class Profile(ArrayRecord):
    """Scores are log-odds in nats against uniform bases. A column's insertion follows it."""

    match_scores: Annotated[Floats, Stored("match", (_COLUMNS, 5), np.float32)]
    gap_scores: Annotated[Floats, Stored("gaps", (_COLUMNS, 4), np.float32)]

    def __len__(self) -> int:
        return len(self.match_scores)


class Alignment(NamedTuple):
    score: float
    positions: Ints  # Of each column's base; -1 if the column is deleted or skipped.
    start: int
    end: int
    first_column: int
    end_column: int


def align_profile(profile: Profile, segment: Codes, band_starts: Ints, band_ends: Ints) -> Alignment:
    """Align `profile` to part of `segment`. The base of column j is between `band_starts[j]` and `band_ends[j]`.

    Both arrays have `len(profile) + 1` values.
    """
    band_starts, band_ends = (np.minimum(np.maximum(band, 0), len(segment)) for band in (band_starts, band_ends))
    widths = band_ends - band_starts + 1
    offsets, positions = compute_offsets(widths), np.full(len(profile), -1)
    trace, rows = np.empty(offsets[-1], np.uint8), np.empty((2, 2, widths.max()), np.float32)
    scores = profile.match_scores, profile.gap_scores
    score, end_column, end = _fill_band(segment, *scores, band_starts, offsets, rows, trace)
    first_column, start = _trace_back(trace, band_starts, offsets, end_column, end, positions)
    return Alignment(score, positions, start, end, first_column, end_column)


def align_in_range(profile: Profile, segment: Codes, start: int, end: int) -> Alignment:
    return align_profile(profile, segment, np.full(len(profile) + 1, start), np.full(len(profile) + 1, end))


@kernel
def _fill_band(
    segment: Codes, matches: Floats, gaps: Floats, band_starts: Ints, offsets: Ints, rows: Floats, trace: Codes
) -> tuple[float, int, int]:
    """Gotoh's recurrence; cell (j, i) has consumed j columns and i bases. Returns the best score and its cell."""
    best_score, best_column, best_position, previous_width = _IMPOSSIBLE, 0, 0, 0
    for consumed in range(len(matches) + 1):
        current, previous, column = consumed & 1, ~consumed & 1, max(consumed - 1, 0)
        width, shift = offsets[consumed + 1] - offsets[consumed], band_starts[consumed] - band_starts[column]
        scores, deletions, previous_scores = rows[current, 0], rows[current, 1], rows[previous, 0]
        previous_deletions, cell_flags, match_scores = rows[previous, 1], trace[offsets[consumed] :], matches[column]
        insert_open, insert_extend = gaps[column, INSERT_OPEN], gaps[column, INSERT_EXTEND]
        delete_open, delete_extend = gaps[column, DELETE_OPEN], gaps[column, DELETE_EXTEND]
        score, insertion, band_start = _IMPOSSIBLE, _IMPOSSIBLE, band_starts[consumed]
        for cell in range(width):
            position, above, flags = band_start + cell, cell + shift, 0
            opened, extended = score + insert_open, insertion + insert_extend
            insertion, deletion = max(opened, extended), _IMPOSSIBLE
            flags |= _INSERT_EXTENDED * (extended > opened)
            score, source = 0.0 if consumed == 0 or position == 0 else _TRUNCATION_SCORE, _BEGIN
            if 0 <= above < previous_width:
                opened = previous_scores[np.uint64(above)] + delete_open
                extended = previous_deletions[np.uint64(above)] + delete_extend
                deletion = max(opened, extended)
                flags |= _DELETE_EXTENDED * (extended > opened)
            if 0 < above <= previous_width:
                match = previous_scores[np.uint64(above - 1)] + match_scores[segment[np.uint64(position - 1)]]
                score, source = max(score, match), _MATCH if match > score else source
            score, source = max(score, deletion), _DELETE if deletion > score else source
            score, source = max(score, insertion), _INSERT if insertion > score else source
            scores[cell], deletions[cell], cell_flags[cell] = score, deletion, flags | source
            total = score if consumed == len(matches) or position == len(segment) else score + _TRUNCATION_SCORE
            if total > best_score:
                best_score, best_column, best_position = total, consumed, position
        previous_width = width
    return best_score, best_column, best_position


@kernel
def _trace_back(
    trace: Codes, band_starts: Ints, offsets: Ints, consumed: int, position: int, positions: Ints
) -> tuple[int, int]:
    """Fill `positions` from the alignment's last cell, and return its first cell."""
    state, is_extended = _MATCH, False
    while True:
        cell = trace[offsets[consumed] + position - band_starts[consumed]]
        state = state if is_extended else cell & 3
        if state == _BEGIN:
            return consumed, position
        is_extended = state != _MATCH and cell & (_DELETE_EXTENDED if state == _DELETE else _INSERT_EXTENDED) != 0
        consumed, position = consumed - (state != _INSERT), position - (state != _DELETE)
        if state == _MATCH:
            positions[consumed] = position

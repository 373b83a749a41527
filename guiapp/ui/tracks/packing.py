"""Assigns glyphs to levels, the rows of a feature track."""

from bisect import bisect, insort
from collections import defaultdict

import numpy as np

from guiapp.runtime.arrays import BoolArray, Floats, Ints

type Span = tuple[float, float]


def assign_levels(
    start: Ints, end: Floats, groups: Ints, is_cds: BoolArray, caption_lengths: Floats
) -> tuple[Ints, Ints]:
    """Return each glyph's level and its group's top level. CDS go first, so that no long repeat displaces a gene.

    The glyphs of a group take adjacent levels, the longest first. `groups` holds the index of each group's leftmost
    glyph, and the caption of that glyph, of `caption_lengths` bases, must not overlap another caption.
    """
    members, order = defaultdict[int, list[int]](list), np.lexsort((start, ~is_cds))
    if not caption_lengths.any():  # Most genes of a dense view overlap nothing, and stay on level 0.
        has_overlap = np.sort(start).searchsorted(end) - np.sort(end).searchsorted(start, "right") != 1
        order = order[(has_overlap | (np.bincount(groups)[groups] > 1))[order]]
    for glyph in order.tolist():
        members[int(groups[glyph])].append(glyph)
    group_end = end.copy()
    np.maximum.at(group_end, groups, end)
    spans, lengths = list(zip(start.tolist(), group_end.tolist(), strict=True)), caption_lengths.tolist()
    negative_lengths = (start - end).tolist()
    levels, top_levels = [0] * len(start), [0] * len(start)
    glyph_spans, caption_spans = defaultdict[int, list[Span]](list), defaultdict[int, list[Span]](list)
    for first, glyphs in members.items():
        left, right = span = spans[first]
        caption = ((left + right - lengths[first]) / 2, (left + right + lengths[first]) / 2) if lengths[first] else None
        top = level = 0
        while level < top + len(glyphs):
            fits = is_free(span, glyph_spans[level]) and not (caption and not is_free(caption, caption_spans[level]))
            level += 1
            top = top if fits else level
        for level, glyph in enumerate(sorted(glyphs, key=negative_lengths.__getitem__), top):
            levels[glyph], top_levels[glyph] = level, top
            insort(glyph_spans[level], span)
            if caption:
                insort(caption_spans[level], caption)
    return np.array(levels, np.int64), np.array(top_levels, np.int64)


def is_free(span: Span, others: list[Span]) -> bool:
    """Whether `span` overlaps none of `others`, which are sorted and disjoint."""
    i = bisect(others, span)
    return (i == 0 or others[i - 1][1] <= span[0]) and (i == len(others) or span[1] <= others[i][0])

"""Hints: the statements about gene structure that alignments of RNA or of proteins make."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from guiapp.runtime.arrays import Array

# A hint of an intron spans the intron, and one of a codon its 3 bases. A part lies somewhere inside an exon.
INTRON, START_CODON, STOP_CODON, CDS_PART, EXON_PART = range(5)
RNA, PROTEIN = range(2)

HINT = np.dtype(
    [
        ("start", np.int64),
        ("end", np.int64),
        ("count", np.float32),  # The reads or proteins that support the hint.
        ("strand", np.int8),  # 0 if the evidence does not state it.
        ("phase", np.int8),  # Of a CDS_PART, as in GFF3; otherwise or if unknown, -1.
        ("kind", np.int8),
        ("source", np.int8),
        ("is_high_confidence", np.bool_),  # Marked src=M, as ProtHint marks its most reliable hints.
    ],
    align=True,
)

_KEY_FIELDS = "start", "end", "kind", "source", "strand", "phase"
_DEFAULTS = {"count": 1, "phase": -1}


def create_hints(start: ArrayLike = (), end: ArrayLike = (), **fields: ArrayLike) -> Array:
    """Return HINT records. By default, each is an unstranded intron that one RNA read supports."""
    hints = np.zeros(np.size(start), HINT)
    for name, values in (_DEFAULTS | fields | {"start": start, "end": end}).items():
        hints[name] = values
    return hints


def concatenate_hints(parts: Iterable[Array]) -> Array:
    return np.concatenate([np.empty(0, HINT), *parts])


def merge_hints(hints: Array, combine_counts: np.ufunc = np.add) -> Array:
    """Return the distinct hints, sorted by start and then by end."""
    if not len(hints):
        return hints
    hints = hints.take(np.lexsort([hints[name] for name in reversed(_KEY_FIELDS)]))
    differs = np.any([hints[name][1:] != hints[name][:-1] for name in _KEY_FIELDS], axis=0)
    first_rows = np.flatnonzero(np.append(True, differs))
    merged = hints.take(first_rows)
    merged["count"] = combine_counts.reduceat(hints["count"], first_rows)
    merged["is_high_confidence"] = np.logical_or.reduceat(hints["is_high_confidence"], first_rows)
    return merged


def move_hints(hints: Array, shift: int, is_reversed: bool) -> Array:
    """Return a copy in which each position x is `shift + x` or, if `is_reversed`, `shift - x` on the other strand."""
    moved = hints.copy()
    if is_reversed:
        moved["start"], moved["end"], moved["strand"] = shift - hints["end"], shift - hints["start"], -hints["strand"]
    else:
        moved["start"], moved["end"] = shift + hints["start"], shift + hints["end"]
    return moved

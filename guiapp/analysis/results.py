"""The result types that the window can draw and export. The third type is `Features`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from guiapp.genome.columns import CategoricalColumn, StringColumn
from guiapp.genome.data_frames import Columns, FrameConvertible, FrameReader
from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.genome.selection import flag_in_range, flag_overlapping, resolve_rows
from guiapp.runtime.arrays import BoolArray, Floats, Ints
from guiapp.runtime.errors import InputError
from guiapp.runtime.reprs import format_repr

_FRAME_COLUMNS = tuple(f"frame{number}" for number in range(1, 7))


@dataclass(frozen=True, eq=False)
class Curve(FrameConvertible):
    """Holds a value, or NaN, for each window of `window` bases. Windows start at `first`, `step` bases apart.

    A slice of windows or a mask as subscript gives a `Curve`, and so does `filter`.
    """

    seqid: str
    first: int  # The start of the first window.
    step: int
    window: int
    values: Floats
    parts: Floats | None = None  # (3 or 6, n): one line for each reading frame, drawn instead of `values`.
    name: str = ""  # Of the measure, or of the track when the curve is loaded.

    def __repr__(self) -> str:
        layout = {"first": self.first, "window": self.window, "step": self.step}
        return format_repr(self, self.name, seqid=self.seqid, count=len(self), **layout)

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[float]:
        return iter(self.values.tolist())

    def __getitem__(self, selection: Any) -> Any:
        """An index gives a value. The windows that a mask or indices omit become NaN, to keep the step."""
        if isinstance(selection, int | np.integer):
            return float(self.values[selection])
        rows = resolve_rows(selection, len(self))
        if not isinstance(selection, slice):
            return self._mask_windows(np.isin(np.arange(len(self)), rows))
        first_row, _, stride = selection.indices(len(self))
        parts = None if self.parts is None else self.parts[:, rows]
        first = self.first + first_row * self.step
        return replace(self, first=first, step=self.step * stride, values=self.values[rows], parts=parts)

    def filter(
        self,
        *,
        start: int | None = None,
        end: int | None = None,
        min_value: float | None = None,
        max_value: float | None = None,
    ) -> Curve:
        """Return the windows inside `start` to `end` (0-based, half-open), with NaN for values beyond the limits."""
        rows = np.flatnonzero(flag_in_range(self.starts, start, None if end is None else end - self.window)).tolist()
        inside: Curve = self[rows[0] : rows[-1] + 1] if rows else self[:0]
        return inside._mask_windows(flag_in_range(inside.values, min_value, max_value))

    def _mask_windows(self, is_kept: BoolArray) -> Curve:
        parts = None if self.parts is None else np.where(is_kept, self.parts, np.nan)
        return replace(self, values=np.where(is_kept, self.values, np.nan), parts=parts)

    def to_columns(self) -> Columns:
        parts = {} if self.parts is None else dict(zip(_FRAME_COLUMNS, self.parts, strict=False))
        ranges = {"start": self.starts, "end": self.starts + self.window}
        return {"seqid": [self.seqid] * len(self), **ranges, "value": self.values, **parts}

    @classmethod
    def from_columns(cls, reader: FrameReader) -> Self:
        """The step is the largest that reaches every start. Windows that the frame lacks are NaN."""
        seqid, (start, end) = reader.read_single_seqid(), reader.read_ranges()
        if not reader.find_column("value"):
            raise InputError("The frame has no column 'value', which a curve needs. Rename the column of numbers.")
        first, window = int(start.min()), max(int(end[0] - start[0]), 1)
        reader.check_rows("end", end - start == window, f"start + {window}, because all windows have one length")
        if len(np.unique(start)) < len(start):
            raise InputError("Several rows of the frame have the same start, but a curve has one value per window.")
        step = int(np.gcd.reduce(start - first)) or window
        names, rows = ["value", *filter(reader.find_column, _FRAME_COLUMNS)], (start - first) // step
        lines = np.full((len(names), rows.max() + 1), np.nan)
        lines[:, rows] = list(map(reader.read_floats, names))
        return cls(seqid, first, step, window, lines[0], lines[1:] if len(lines) > 1 else None)

    @classmethod
    def from_biopython(cls, record: Any, name: str) -> Self:
        """Read `record.letter_annotations[name]`. Unless `to_biopython` wrote it, each base is a window."""
        if name not in record.letter_annotations:
            raise InputError(f"{record.id} has no letter annotation {name!r}, only {list(record.letter_annotations)}.")
        values = np.array(record.letter_annotations[name], np.float64)
        first, step, window, count = map(int, record.annotations.get(f"{name}_windows", f"0 1 1 {len(values)}").split())
        curve = cls(record.id, first, step, window, np.empty(count), name=name)
        return replace(curve, values=values[curve.get_centre_bases(len(values))])

    @classmethod
    def concatenate(cls, chunks: list[Curve]) -> Curve:
        """Join consecutive chunks of one curve."""
        parts = [chunk.parts for chunk in chunks if chunk.parts is not None]
        values = np.concatenate([chunk.values for chunk in chunks])
        return replace(chunks[0], values=values, parts=np.hstack(parts) if parts else None)

    @property
    def starts(self) -> Ints:
        return self.first + self.step * np.arange(len(self.values))

    @property
    def centres(self) -> Floats:
        return self.starts + self.window / 2

    def get_centre_bases(self, sequence_length: int) -> Ints:
        """Return the position of each window's middle base, wrapped at the origin."""
        return (self.starts + (self.window - 1) // 2) % sequence_length


@dataclass(frozen=True, eq=False)
class Boundaries(FrameConvertible):
    """Holds the `start` and `end` of sorted segments, which are contiguous except across ambiguous bases."""

    seqid: str
    start: Ints
    end: Ints
    coding: BoolArray
    score: Floats  # Higher scores favour coding.

    def __repr__(self) -> str:
        return format_repr(self, seqid=self.seqid, count=len(self), coding=int(self.coding.sum()))

    def __len__(self) -> int:
        return len(self.start)

    def __iter__(self) -> Iterator[Feature]:
        return iter(self.as_features())

    def __getitem__(self, selection: Any) -> Any:
        """An index gives a `Feature`. A slice, a mask or indices give `Boundaries`."""
        if isinstance(selection, int | np.integer):
            return self[[selection]].as_features()[0]
        rows = resolve_rows(selection, len(self))
        return Boundaries(self.seqid, self.start[rows], self.end[rows], self.coding[rows], self.score[rows])

    def filter(
        self,
        *,
        start: int | None = None,
        end: int | None = None,
        coding: bool | None = None,
        min_length: int | None = None,
        max_length: int | None = None,
    ) -> Boundaries:
        """Return the segments that meet all the given conditions, and overlap `start` to `end` (0-based, half-open)."""
        mask = flag_overlapping(self.start, self.end, start, end) & flag_in_range(self.coding, coding, coding)
        return self[mask & flag_in_range(self.end - self.start, min_length, max_length)]

    def to_columns(self) -> Columns:
        values = {"start": self.start, "end": self.end, "coding": self.coding, "score": self.score}
        return {"seqid": [self.seqid] * len(self), **values}

    @classmethod
    def from_columns(cls, reader: FrameReader) -> Self:
        (start, end), coding, score = reader.read_ranges(), reader.read_flags("coding"), reader.read_floats("score")
        order = np.argsort(start)
        return cls(reader.read_single_seqid(), start[order], end[order], coding[order], score[order])

    @property
    def cuts(self) -> Ints:
        return self.end[:-1][self.end[:-1] == self.start[1:]]

    def as_features(self, seqids: CategoricalColumn | None = None) -> Features:
        """Return the segments as features. `seqids` overrides `seqid` with a sequence for each segment."""
        names = StringColumn.from_strings(["Name=noncoding", "Name=coding"])
        column, score = names.take(self.coding.astype(np.int64)), self.score.round(2)
        return Features.from_arrays(
            seqids or self.seqid, "biological_region", self.start, self.end, score=score, attributes=column
        )


Result = Curve | Boundaries | Features

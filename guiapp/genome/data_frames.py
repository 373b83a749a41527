"""Converts columns to and from pandas and polars, each of which is imported only on use."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from typing import Any, Self

import numpy as np
lazy import pandas as pd
lazy import polars as pl

from guiapp.runtime.arrays import Array, BoolArray, Floats, Ints
from guiapp.runtime.errors import InputError

type Columns = Mapping[str, Array | list[str] | list[str | None]]  # A list holds text.

# The names that BED, GFF3 and PyRanges use, in lower case.
_SYNONYMS = {
    "seqid": ("chrom", "chromosome", "seqname", "chr", "contig", "seq_id"),
    "kind": ("type", "feature"),
    "end": ("stop",),
    "qualifiers": ("attributes",),
}
_MAX_INTEGER = 2**53  # Larger floats are not exact.


def is_data_frame(value: object) -> bool:
    return any(_is_frame_of_library(value, library) for library in ("pandas", "polars"))


def _is_frame_of_library(value: object, library: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(library), "DataFrame", ()))


class FrameReader:
    """Reads the columns of a pandas or polars frame. Errors name the column and the row, which counts from 0."""

    def __init__(self, frame: Any) -> None:
        if not is_data_frame(frame):
            raise InputError(f"frame must be a pandas or polars DataFrame, not a {type(frame).__name__}.")
        self._is_pandas, self.row_count = _is_frame_of_library(frame, "pandas"), len(frame)
        if self._is_pandas and (levels := [name for name in frame.index.names if name and name not in frame.columns]):
            frame = frame.reset_index(levels)
        self._columns = {str(name): frame[name] for name in frame.columns}
        if len(self._columns) < len(frame.columns):
            raise InputError("Several columns of the frame have the same name. Rename or drop them.")

    def find_column(self, name: str) -> str | None:
        """Return the column called `name` or, failing that, one with a synonym or with other capitals."""
        if name in self._columns:
            return name
        by_lower_case = {column.lower(): column for column in reversed(self._columns)}
        return next(filter(None, map(by_lower_case.get, (name, *_SYNONYMS.get(name, ())))), None)

    def list_other_columns(self, names: Collection[str]) -> list[str]:
        """Return the columns that none of `names` selects, without the row index of a CSV file."""
        selected = set(map(self.find_column, names))
        return [name for name in self._columns if name not in selected and name not in ("", "Unnamed: 0")]

    def read_values(self, name: str, default: object = None) -> list[Any]:
        """Return Python objects, with `default` for each missing value, and for all if there is no such column."""
        if (key := self.find_column(name)) is None:
            return [default] * self.row_count
        column = self._columns[key]
        if self._is_pandas:
            values = column.astype(object).to_numpy(copy=True)
            values[column.isna().to_numpy()] = default
            return values.tolist()
        values = (column.fill_nan(None) if column.dtype.is_float() else column).to_list()
        return values if default is None else [default if value is None else value for value in values]

    def read_strings(self, name: str, default: str | None = None) -> list[str]:
        """Without a `default`, the column and all its values are required."""
        if default is None:
            self._require_column(name)
        values = self.read_values(name, default)
        if default is None:
            self.check_rows(name, np.array([value not in (None, "") for value in values], bool), "a name")
        return list(map(str, values))

    def read_floats(self, name: str, default: float = np.nan) -> Floats:
        values = self.read_values(name, default)
        try:
            return np.fromiter(values, np.float64, len(values))
        except TypeError, ValueError:
            numbers = [default if value in (".", "") else _parse_float(value) for value in values]
            self.check_rows(name, np.array([number is not None for number in numbers]), "a number")
            return np.array(numbers, np.float64)

    def read_integers(self, name: str, default: int | None = None) -> Ints:
        """Without a `default`, the column and all its values are required."""
        if default is None:
            self._require_column(name)
        numbers = self.read_floats(name, np.nan if default is None else default)
        self.check_rows(name, (np.abs(numbers) < _MAX_INTEGER) & (numbers == np.floor(numbers)), "an integer")
        return numbers.astype(np.int64)

    def read_flags(self, name: str) -> BoolArray:
        numbers = self.read_floats(name, 0)
        self.check_rows(name, (numbers == 0) | (numbers == 1), "True or False")
        return numbers == 1

    def read_ranges(self) -> tuple[Ints, Ints]:
        start, end = self.read_integers("start"), self.read_integers("end")
        self.check_rows("start", start >= 0, "0 or more")
        self.check_rows("end", end >= start, "no less than start, on either strand")
        return start, end

    def read_single_seqid(self) -> str:
        """Return the one sequence that all rows are on."""
        if len(seqids := set(self.read_strings("seqid"))) != 1:
            raise InputError(f"The frame must have rows of exactly one seqid, not of {len(seqids):,}.")
        return seqids.pop()

    def check_rows(self, name: str, is_valid: BoolArray, expected: str) -> None:
        if not is_valid.all():
            raise self.make_error(name, int(is_valid.argmin()), expected)

    def make_error(self, name: str, row: int, expected: str) -> InputError:
        return InputError(f"Row {row:,} of the frame: {name} must be {expected}, not {self.read_values(name)[row]!r}.")

    def _require_column(self, name: str) -> None:
        if self.find_column(name) is None:
            raise InputError(
                f"The frame has no column {name!r}. It needs seqid, start and end (0-based, with the end excluded), "
                f"and has {', '.join(list(self._columns)[:20]) or 'none'}."
            )


def _parse_float(value: Any) -> float | None:
    try:
        return float(value)
    except TypeError, ValueError:
        return None


class FrameConvertible(ABC):
    """The base class of results that convert to and from data frames."""

    @abstractmethod
    def to_columns(self) -> Columns: ...

    @classmethod
    @abstractmethod
    def from_columns(cls, reader: FrameReader) -> Self: ...

    def to_pandas(self) -> pd.DataFrame:
        """Return a pandas frame. `start` counts from 0 and `end` is excluded, as in a slice, BED and Biopython."""
        columns = self.to_columns().items()
        return pd.DataFrame({name: pd.array(v, "str") if isinstance(v, list) else v for name, v in columns})

    def to_polars(self) -> pl.DataFrame:
        """Return a polars frame with the columns of `to_pandas`. A missing number is null, not NaN."""
        columns = self.to_columns().items()
        return pl.DataFrame(
            [pl.Series(name, v, pl.String if isinstance(v, list) else None, nan_to_null=True) for name, v in columns]
        )

    @classmethod
    def from_pandas(cls, frame: pd.DataFrame) -> Self:
        """Invert `to_pandas`. `start` counts from 0 and `end` is excluded."""
        return cls.from_columns(FrameReader(frame))

    @classmethod
    def from_polars(cls, frame: pl.DataFrame) -> Self:
        """Invert `to_polars`. `start` counts from 0 and `end` is excluded."""
        return cls.from_columns(FrameReader(frame))

"""Turns the subscripts and the filter conditions of scripts into rows."""

import re
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from guiapp.genome.feature import unpack_qualifiers
from guiapp.runtime.arrays import Array, BoolArray, Ints

type QualifierCondition = str | int | bool | re.Pattern[str] | Collection[str]


def resolve_rows(selection: Any, row_count: int) -> Ints:
    """Return the ascending rows that a slice, a mask or indices select."""
    if isinstance(selection, slice):
        if (selection.step or 1) < 0:
            raise ValueError(f"The rows stay in genome order, so the step cannot be {selection.step}.")
        return np.arange(*selection.indices(row_count))
    array = np.asarray(selection)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "biu"):
        raise TypeError(
            f"Expected an index, a slice, indices or a mask without missing values, got {selection!r:.40}. "
            "Use filter() to select by value, and to_pandas() for columns."
        )
    return np.sort(np.arange(row_count)[array]) if array.size else np.empty(0, np.int64)


def flag_in_range(values: Array, minimum: float | None, maximum: float | None) -> BoolArray:
    """Both limits are inclusive, and None is no limit. NaN passes only if there is none."""
    is_inside = np.ones(len(values), bool) if minimum is None else values >= minimum
    return is_inside if maximum is None else is_inside & (values <= maximum)


def flag_overlapping(starts: Ints, ends: Ints, start: int | None, end: int | None) -> BoolArray:
    """Flag the half-open ranges that overlap `start` to `end`, where None is no limit."""
    return flag_in_range(ends - 1, start, None) & flag_in_range(starts + 1, None, end)


def matches_qualifiers(packed_text: str, conditions: Mapping[str, QualifierCondition]) -> bool:
    qualifiers = unpack_qualifiers(packed_text)
    return all(
        _matches_values([value for name, value in qualifiers if name == key], condition)
        for key, condition in conditions.items()
    )


def _matches_values(values: list[str], condition: QualifierCondition) -> bool:
    if isinstance(condition, bool):
        return bool(values) == condition
    if isinstance(condition, re.Pattern):
        return any(map(condition.search, values))
    if isinstance(condition, str | int):
        return str(condition) in values
    return any(value in condition for value in values)

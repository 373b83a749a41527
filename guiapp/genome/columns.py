"""String columns that need no Python object per row."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from guiapp.runtime.arrays import Array, BoolArray, Ints
from guiapp.runtime.reprs import format_repr


def compute_offsets(counts: Ints | Sequence[int]) -> Ints:
    """Return 0 followed by the cumulative sums of `counts`."""
    offsets = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=offsets[1:])
    return offsets


def expand_ranges(starts: Ints, ends: Ints) -> Ints:
    """Return every integer of each half-open range, in order."""
    counts = ends - starts
    offsets = compute_offsets(counts)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], counts)


def hash_rows(*columns: Ints) -> Ints:
    """Return one 64-bit hash for each row of `columns`."""
    keys: Array = columns[0].astype(np.int64)
    for column in columns[1:]:
        keys ^= keys >> 29
        keys *= 0x2545F4914F6CDD1D
        keys += column
    return keys


def hash_set_members(*columns: Ints) -> Ints:
    """Return a hash of each row that is mixed so well that the sum of several identifies their set."""
    return hash_rows(*columns, *np.zeros((3, 1), np.int64))


def make_sort_keys(major: Ints, minor: Ints) -> Array:
    """NumPy orders complex numbers lexicographically. Unlike packed integers, they cannot overflow."""
    keys = np.empty(len(major), np.complex128)
    keys.real, keys.imag = major, minor
    return keys


def argsort_pairs(major: Ints, minor: Ints) -> Ints:
    """Return `np.lexsort((minor, major))`, several times faster if the pairs are nearly in order."""
    return np.argsort(make_sort_keys(major, minor), kind="stable")


def flag_members(keys: Ints, members: Ints) -> BoolArray:
    """Return `np.isin(keys, members)`, several times faster for hashes."""
    if not len(members := np.sort(members)):
        return np.zeros(len(keys), bool)
    return members.take(members.searchsorted(keys), mode="clip") == keys


def find_first_equal(*columns: Ints) -> Ints:
    """Return, for each row of `columns`, the index of the first equal row."""
    keys = hash_rows(*columns)
    starts_run = np.ones(len(keys), bool)  # Equal rows are often adjacent, and only one of a run needs sorting.
    starts_run[1:] = keys[1:] != keys[:-1]
    heads = np.flatnonzero(starts_run)
    distinct, inverse = np.unique(keys[heads], return_inverse=True)  # `return_index` would need a slow stable sort.
    first = np.full(len(distinct), len(keys))
    np.minimum.at(first, inverse, heads)
    return np.repeat(first[inverse], np.diff(heads, append=len(keys)))


@dataclass(frozen=True, eq=False)
class StringColumn:
    """Strings stored as ranges of one UTF-8 buffer. A selection of rows shares the buffer."""

    buffer: bytes
    start: Ints
    end: Ints
    hashes: Mapping[str, Ints] = field(default_factory=dict)  # Of `ID` and `Parent`, if a reader kept both.

    @classmethod
    def from_strings(cls, texts: Iterable[str]) -> Self:
        return cls.from_bytes([text.encode() for text in texts])

    @classmethod
    def from_bytes(cls, texts: Sequence[bytes]) -> Self:
        offsets = compute_offsets(np.fromiter(map(len, texts), np.int64, len(texts)))
        return cls(b"".join(texts), offsets[:-1], offsets[1:])

    @classmethod
    def repeat(cls, text: str, count: int) -> Self:
        return cls.from_strings([text]).take(np.zeros(count, np.int64))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        buffers = {id(part.buffer): part.buffer for part in parts}
        shifts = dict(zip(buffers, compute_offsets([len(b) for b in buffers.values()]), strict=False))
        return cls(
            b"".join(buffers.values()),
            np.concatenate([part.start + shifts[id(part.buffer)] for part in parts]),
            np.concatenate([part.end + shifts[id(part.buffer)] for part in parts]),
        )

    @property
    def is_empty(self) -> BoolArray:
        return self.start == self.end

    def __getitem__(self, row: int) -> str:
        return self.get_bytes(row).decode(errors="replace")

    def get_bytes(self, row: int) -> bytes:
        return self.buffer[self.start[row] : self.end[row]]

    def list_bytes(self) -> list[bytes]:
        buffer = self.buffer
        return [buffer[start:end] for start, end in zip(self.start.tolist(), self.end.tolist(), strict=True)]

    def tolist(self, rows: slice = slice(None)) -> list[str]:
        ranges = zip(self.start[rows].tolist(), self.end[rows].tolist(), strict=True)
        return [self.buffer[start:end].decode(errors="replace") for start, end in ranges]

    def take(self, rows: Ints) -> Self:
        hashes = {key: values[rows] for key, values in self.hashes.items()}
        return type(self)(self.buffer, self.start[rows], self.end[rows], hashes)

    def replace_rows(self, rows: Ints | Sequence[int], texts: Self) -> Self:
        """Return a copy in which each of `rows` has the corresponding one of `texts`."""
        if not len(rows):
            return self
        indices = np.arange(len(self.start))
        indices[np.asarray(rows)] = len(indices) + np.arange(len(rows))
        return self.concatenate([self, texts]).take(indices)

    def clear_rows(self, is_cleared: BoolArray) -> Self:
        """Return a copy in which the flagged rows are empty."""
        return type(self)(self.buffer, self.start, np.where(is_cleared, self.start, self.end))


@dataclass(frozen=True, eq=False)
class CategoricalColumn:
    """The distinct strings in `names`, and for each row an `index` into them."""

    names: tuple[str, ...]
    index: Ints

    @classmethod
    def from_strings(cls, texts: Iterable[str]) -> Self:
        indices: dict[str, int] = {}
        index = np.array([indices.setdefault(text, len(indices)) for text in texts], np.int32)
        return cls(tuple(indices), index)

    @classmethod
    def repeat(cls, text: str, count: int) -> Self:
        return cls((text,), np.zeros(count, np.int32))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        merged = cls.from_strings(name for part in parts for name in part.names)
        offsets = compute_offsets([len(part.names) for part in parts])
        index = np.concatenate([part.index + offset for part, offset in zip(parts, offsets, strict=False)])
        return merged.take(index)

    def __repr__(self) -> str:
        return format_repr(self, count=len(self.index), values=list(self.count_rows()))

    def __eq__(self, other: object) -> Any:
        """Text gives a mask, so that `features[features.kind == "CDS"]` selects rows."""
        return self.is_in(other) if isinstance(other, str) else self is other

    def __ne__(self, other: object) -> Any:
        return ~self.is_in(other) if isinstance(other, str) else self is not other

    __hash__ = object.__hash__

    def __getitem__(self, row: int) -> str:
        return self.names[int(self.index[row])]

    def tolist(self, rows: slice = slice(None)) -> list[str]:
        return [self.names[index] for index in self.index[rows].tolist()]

    def take(self, rows: Ints) -> Self:
        return type(self)(self.names, self.index[rows])

    def is_in(self, *names: str) -> BoolArray:
        selected = set(names)
        flags = np.array([name in selected for name in self.names], bool)
        if len(matches := np.flatnonzero(flags)) > 1:
            return flags.take(self.index)
        return self.index == (int(matches[0]) if len(matches) else -1)  # Several times faster.

    def count_rows(self) -> dict[str, int]:
        totals = np.bincount(self.index, minlength=len(self.names))
        return {name: int(total) for name, total in zip(self.names, totals, strict=True) if total}

"""Many features as columns, sorted by sequence and then start."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from itertools import pairwise, starmap
from typing import Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike

from guiapp.genome import feature_frames
from guiapp.genome.columns import CategoricalColumn, StringColumn, compute_offsets, expand_ranges
from guiapp.genome.data_frames import Columns, FrameConvertible, FrameReader
from guiapp.genome.feature import (
    FRAMESCOPE_SOURCE,
    Feature,
    Piece,
    Qualifiers,
    make_feature,
    pack_qualifiers,
    unpack_qualifiers,
)
from guiapp.genome.selection import (
    QualifierCondition,
    flag_in_range,
    flag_overlapping,
    matches_qualifiers,
    resolve_rows,
)
from guiapp.runtime.arrays import Array, BoolArray, Floats, Ints
from guiapp.runtime.errors import InputError
from guiapp.runtime.reprs import format_repr

_BATCH_ROWS = 1024
_MAX_LISTED_KINDS = 3
_PIECE_COLUMNS = ("piece_start", "piece_end", "piece_strand")
_make_piece = partial(tuple.__new__, Piece)  # Twice as fast as the constructor.


@dataclass(frozen=True, eq=False)
class Features(FrameConvertible):
    """Many features as columns, in genome order; iteration yields each as a `Feature`.

    A slice, a mask or a list of indices as subscript gives `Features`, and so does `filter`.
    Row i has the pieces `piece_offsets[i]` to `piece_offsets[i + 1]`.
    """

    seqid: CategoricalColumn
    kind: CategoricalColumn
    source: CategoricalColumn
    phase: Ints
    partial5: BoolArray
    partial3: BoolArray
    score: Floats  # NaN for none.
    attributes: StringColumn  # See `pack_qualifiers`.
    piece_count: Ints
    piece_start: Ints
    piece_end: Ints
    piece_strand: Ints
    id: Ints  # See `Feature.id` and `hierarchy.link_features`.
    parent: Ints

    @classmethod
    def from_features(
        cls, features: Iterable[Feature] = (), ids: Sequence[int] | None = None, attributes: Iterable[str] | None = None
    ) -> Self:
        """`ids` replaces the `id` of each feature, and `attributes` holds their qualifiers if already packed."""
        rows = list(features)
        pieces = np.array([piece for row in rows for piece in row.pieces], np.int64).reshape(-1, 3)
        return cls(
            seqid=CategoricalColumn.from_strings(row.seqid for row in rows),
            kind=CategoricalColumn.from_strings(row.kind for row in rows),
            source=CategoricalColumn.from_strings(row.source for row in rows),
            phase=np.array([row.phase for row in rows], np.int8),
            partial5=np.array([row.partial5 for row in rows], bool),
            partial3=np.array([row.partial3 for row in rows], bool),
            score=np.array([row.score for row in rows], np.float64),
            attributes=StringColumn.from_strings(attributes or (pack_qualifiers(row.qualifiers) for row in rows)),
            piece_count=np.array([len(row.pieces) for row in rows], np.int64),
            piece_start=pieces[:, 0].copy(),
            piece_end=pieces[:, 1].copy(),
            piece_strand=pieces[:, 2].astype(np.int8),
            id=np.array([row.id for row in rows] if ids is None else ids, np.int32),
            parent=np.array([row.parent for row in rows], np.int32),
        ).sorted()

    @classmethod
    def from_arrays(
        cls,
        seqid: str | CategoricalColumn,
        kind: str | CategoricalColumn,
        start: Ints,
        end: Ints,
        strand: ArrayLike = 0,
        *,
        piece_count: Ints | None = None,
        phase: ArrayLike = 0,
        partial5: ArrayLike = False,
        partial3: ArrayLike = False,
        score: ArrayLike = np.nan,
        attributes: str | StringColumn = "",
        source: str | CategoricalColumn = FRAMESCOPE_SOURCE,
    ) -> Self:
        """`start`, `end` and `strand` are per piece, the rest per feature; a scalar is broadcast."""
        counts = np.ones(len(start), np.int64) if piece_count is None else np.asarray(piece_count, np.int64)
        row_count = len(counts)
        return cls(
            seqid=CategoricalColumn.repeat(seqid, row_count) if isinstance(seqid, str) else seqid,
            kind=CategoricalColumn.repeat(kind, row_count) if isinstance(kind, str) else kind,
            source=CategoricalColumn.repeat(source, row_count) if isinstance(source, str) else source,
            phase=np.full(row_count, phase, np.int8),
            partial5=np.full(row_count, partial5, bool),
            partial3=np.full(row_count, partial3, bool),
            score=np.full(row_count, score, np.float64),
            attributes=StringColumn.repeat(attributes, row_count) if isinstance(attributes, str) else attributes,
            piece_count=counts,
            piece_start=np.asarray(start, np.int64),
            piece_end=np.asarray(end, np.int64),
            piece_strand=np.full(len(start), strand, np.int8),
            id=np.full(row_count, -1, np.int32),
            parent=np.full(row_count, -1, np.int32),
        ).sorted()

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        if len(parts) < 2:
            return parts[0] if parts else cls.from_features()
        return cls.stack(parts).sorted()

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        """Concatenate `parts` without sorting, for a caller that sorts by its own key."""
        columns: dict[str, Any] = {}
        for field in fields(cls):
            values = [getattr(part, field.name) for part in parts]
            columns[field.name] = getattr(values[0], "concatenate", np.concatenate)(values)
        return cls(**columns)

    @classmethod
    def from_columns(cls, reader: FrameReader) -> Self:
        return cls(**feature_frames.read_feature_fields(reader)).sorted()

    def to_columns(self) -> Columns:
        texts = self.attributes.tolist()
        return {
            "seqid": self.seqid.tolist(),
            "kind": self.kind.tolist(),
            "start": self.start,
            "end": self.end,
            "strand": self.strand.astype(np.int64),  # A product with a position would overflow int8.
            "length": self.size,
            "score": self.score,
            **feature_frames.build_qualifier_columns(texts),
            "phase": self.phase.astype(np.int64),
            "partial5": self.partial5,
            "partial3": self.partial3,
            "source": self.source.tolist(),
            "pieces": feature_frames.format_pieces(self.piece_offsets, *(getattr(self, n) for n in _PIECE_COLUMNS)),
            "feature_id": self.id,
            "parent_id": self.parent,
            "qualifiers": texts,
        }

    def __repr__(self) -> str:
        listed = dict(Counter(self.kind.count_rows()).most_common(_MAX_LISTED_KINDS))
        listed |= {"other": other} if (other := len(self) - sum(listed.values())) else {}
        return format_repr(self, count=len(self), sequences=len(self.seqid.count_rows()), kinds=listed or None)

    def __len__(self) -> int:
        return len(self.piece_count)

    def __iter__(self) -> Iterator[Feature]:
        for first in range(0, len(self), _BATCH_ROWS):  # Reading one row at a time is several times slower.
            rows = slice(first, first + _BATCH_ROWS)
            offsets = self.piece_offsets[first : first + _BATCH_ROWS + 1]
            pieces, bounds = self._get_pieces(offsets[0], offsets[-1]), (offsets - offsets[0]).tolist()
            yield from map(
                make_feature,
                self.seqid.tolist(rows),
                self.kind.tolist(rows),
                [pieces[a:b] for a, b in pairwise(bounds)],
                self.phase[rows].tolist(),
                self.partial5[rows].tolist(),
                self.partial3[rows].tolist(),
                [None if math.isnan(score) else score for score in self.score[rows].tolist()],
                map(unpack_qualifiers, self.attributes.tolist(rows)),
                self.source.tolist(rows),
                self.id[rows].tolist(),
                self.parent[rows].tolist(),
                strict=True,
            )

    @overload
    def __getitem__(self, selection: int | np.integer) -> Feature: ...

    @overload
    def __getitem__(self, selection: slice | Array | Sequence[int]) -> Self: ...

    def __getitem__(self, selection: Any) -> Feature | Self:
        if not isinstance(selection, int | np.integer):
            return self.take(resolve_rows(selection, len(self)))
        row = range(len(self))[selection]
        score = float(self.score[row])
        return Feature(
            seqid=self.seqid[row],
            kind=self.kind[row],
            pieces=self._get_pieces(self.piece_offsets[row], self.piece_offsets[row + 1]),
            phase=int(self.phase[row]),
            partial5=bool(self.partial5[row]),
            partial3=bool(self.partial3[row]),
            score=None if math.isnan(score) else score,
            qualifiers=unpack_qualifiers(self.attributes[row]),
            source=self.source[row],
            id=int(self.id[row]),
            parent=int(self.parent[row]),
        )

    def _get_pieces(self, first: int, last: int) -> tuple[Piece, ...]:
        columns = (getattr(self, name)[first:last].tolist() for name in _PIECE_COLUMNS)
        return tuple(map(_make_piece, zip(*columns, strict=True)))

    @cached_property
    def piece_offsets(self) -> Ints:
        return compute_offsets(self.piece_count)

    @cached_property
    def start(self) -> Ints:
        return np.minimum.reduceat(self.piece_start, self.piece_offsets[:-1])

    @cached_property
    def end(self) -> Ints:
        return np.maximum.reduceat(self.piece_end, self.piece_offsets[:-1])

    @cached_property
    def strand(self) -> Ints:
        return self.piece_strand[self.piece_offsets[:-1]]

    @cached_property
    def size(self) -> Ints:
        """The total length of each feature's pieces."""
        return np.diff(compute_offsets(self.piece_end - self.piece_start)[self.piece_offsets])

    def get_piece_indices(self, rows: Ints) -> Ints:
        """Return the indices of the pieces of `rows` in the piece columns."""
        return expand_ranges(self.piece_offsets[rows], self.piece_offsets[rows + 1])

    def take(self, selection: Ints | BoolArray) -> Self:
        """Return the rows that a mask or ascending indices select."""
        rows: Any = np.flatnonzero(selection) if selection.dtype == bool else selection
        pieces = self.get_piece_indices(rows)
        names = (field.name for field in fields(self))
        return type(self)(*(getattr(self, n).take(pieces if n in _PIECE_COLUMNS else rows) for n in names))

    def filter(
        self,
        predicate: Callable[[Feature], object] | None = None,
        *,
        kind: str | Iterable[str] | None = None,
        seqid: str | None = None,
        start: int | None = None,
        end: int | None = None,
        strand: int | None = None,
        min_length: int | None = None,
        max_length: int | None = None,
        min_score: float | None = None,
        max_score: float | None = None,
        qualifiers: Mapping[str, QualifierCondition] | None = None,
    ) -> Self:
        """Return the features that meet all the given conditions, and overlap `start` to `end` (0-based, half-open).

        `strand` is 1, -1 or 0, and a length excludes introns. A value of `qualifiers` is the exact text, a collection
        of alternatives, a compiled regular expression, or True or False for whether the qualifier is present.
        """
        if strand not in (None, 1, -1, 0):
            raise InputError(f"strand must be 1, -1 or 0, not {strand!r}.")
        scope = range(len(self)) if seqid is None else self.get_sequence_rows(seqid)
        rows = slice(scope.start, scope.stop)
        mask = flag_overlapping(self.start[rows], self.end[rows], start, end)
        mask &= flag_in_range(self.strand[rows], strand, strand)
        mask &= flag_in_range(self.size[rows], min_length, max_length)
        mask &= flag_in_range(self.score[rows], min_score, max_score)
        result = self.take(np.flatnonzero(mask) + scope.start)
        if kind is not None:
            result = result.select_kind(*([kind] if isinstance(kind, str) else kind))
        if qualifiers:
            result = result[[matches_qualifiers(text, qualifiers) for text in result.attributes.tolist()]]
        return result[[bool(predicate(feature)) for feature in result]] if predicate else result

    def with_attributes(self, texts: Iterable[str]) -> Self:
        """Replace the packed qualifiers of all rows."""
        return replace(self, attributes=StringColumn.from_strings(texts))

    def with_qualifiers(self, qualifiers_by_row: Mapping[int, Qualifiers]) -> Self:
        if not qualifiers_by_row:
            return self
        texts = StringColumn.from_strings(map(pack_qualifiers, qualifiers_by_row.values()))
        return replace(self, attributes=self.attributes.replace_rows(list(qualifiers_by_row), texts))

    def sorted(self) -> Self:
        """Sort by sequence and start, as lookups require. The sort is stable, so a gene stays before its CDS."""
        seqid_steps = np.diff(self.seqid.index)
        if np.all((seqid_steps > 0) | (seqid_steps == 0) & (np.diff(self.start) >= 0)):
            return self
        return self.take(np.lexsort((self.start, self.seqid.index)))

    def deduplicate(self) -> Self:
        """Drop the rows that repeat the sequence, kind, start, end and strand of an earlier row."""
        keys = np.column_stack([self.seqid.index, self.kind.index, self.start, self.end, self.strand])
        return self.take(np.sort(np.unique(keys, axis=0, return_index=True)[1]))

    def select_kind(self, *kinds: str) -> Self:
        return self.take(self.kind.is_in(*kinds))

    def get_sequence_rows(self, seqid: str) -> range:
        return self._rows_by_sequence.get(seqid, range(0))

    def find_rows_by_start(self, seqid: str, start: int) -> range:
        rows = self.get_sequence_rows(seqid)
        first, last = self.start[rows.start : rows.stop].searchsorted([start, start + 1]).tolist()
        return range(rows.start + first, rows.start + last)

    def find_overlapping(self, seqid: str, start: int, end: int, circular_length: int = 0) -> Ints:
        """Return the rows that overlap a range, across the origin too if `circular_length` is not 0."""
        rows = self.get_sequence_rows(seqid)
        starts, ends = self.start[rows.start : rows.stop], self.end[rows.start : rows.stop]
        is_overlapping = (starts < end) & (ends > start)
        if circular_length:
            for shift in (-circular_length, circular_length):
                is_overlapping |= (starts < end + shift) & (ends > start + shift)
        return np.flatnonzero(is_overlapping) + rows.start

    @cached_property
    def _rows_by_sequence(self) -> dict[str, range]:
        bounds = np.searchsorted(self.seqid.index, np.arange(len(self.seqid.names) + 1)).tolist()
        return dict(zip(self.seqid.names, starmap(range, pairwise(bounds)), strict=True))


def has_cds(features: Features) -> bool:
    return bool(features.kind.is_in("CDS").any())

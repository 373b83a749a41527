"""Alignments between query proteins and known proteins, as columns."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from guiapp.runtime.arrays import Array, BoolArray, Floats, Ints


@dataclass(frozen=True, eq=False)
class ProteinHits:
    """One alignment per row, sorted by query and then by descending score. Ranges count residues."""

    query: Ints
    subject: Ints
    bit_score: Floats
    evalue: Floats
    identity: Floats  # The fraction of the alignment's columns, gaps included.
    query_start: Ints
    query_end: Ints
    query_length: Ints
    subject_start: Ints
    subject_end: Ints
    subject_length: Ints

    @classmethod
    def from_tables(cls, tables: Sequence[Floats]) -> ProteinHits:
        """Invert `to_table`, where `tables[i]` holds the rows of query i."""
        table = np.concatenate([np.empty((0, len(fields(cls)))), *tables])
        table[:, 0] = np.repeat(np.arange(len(tables)), [len(part) for part in tables])
        pairs = zip(table.T, fields(cls), strict=True)
        columns: list[Array] = [column.astype(np.int64) if field.type is Ints else column for column, field in pairs]
        return cls(*columns)

    def to_table(self) -> Floats:
        return np.column_stack([getattr(self, field.name) for field in fields(self)])

    def __len__(self) -> int:
        return len(self.query)

    @property
    def query_coverage(self) -> Floats:
        return (self.query_end - self.query_start) / self.query_length

    @property
    def subject_coverage(self) -> Floats:
        return (self.subject_end - self.subject_start) / self.subject_length

    @property
    def rank(self) -> Ints:
        """0 for each query's best hit, 1 for the next, and so on."""
        return np.arange(len(self)) - np.searchsorted(self.query, self.query)

    def get_rows(self, query: int) -> range:
        return range(*np.searchsorted(self.query, [query, query + 1]).tolist())

    def take(self, rows: Ints | BoolArray) -> ProteinHits:
        return ProteinHits(*(getattr(self, field.name)[rows] for field in fields(self)))

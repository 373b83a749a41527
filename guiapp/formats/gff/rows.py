"""The nine columns that GFF3 and GTF share."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

import numpy as np

from guiapp.formats.gff.attributes import hash_attribute
from guiapp.formats.io.table import CategoricalColumnBuilder, StringColumnBuilder, Table
from guiapp.genome.columns import CategoricalColumn, StringColumn, flag_members, hash_rows
from guiapp.genome.hierarchy import is_transcript, match_ids
from guiapp.runtime.arrays import Array, BoolArray, Floats, Ints

NO_KEY = 0  # The hash of an empty or absent value.
FILE_ORDER_MARK = b"piece_order=listed"  # Marks a feature whose pieces are not sorted along their strand.

_PHASES = {b"0": 0, b"1": 1, b"2": 2, b".": -1, b"": -1, b"NA": -1}
_KINDS = {"SO:0000316": "CDS", "cds": "CDS", "SO:0000147": "exon", "SO:0000704": "gene", "SO:0000234": "mRNA"}


@dataclass
class Rows:
    """Rows as columns, in file order. `id` and `parent` are 64-bit hashes, so their text is not stored."""

    seqid: CategoricalColumn
    source: CategoricalColumn
    kind: CategoricalColumn
    attributes: StringColumn
    start: Ints
    end: Ints
    score: Floats
    strand: Ints
    phase: Ints  # -1 for none.
    id: Ints
    parent: Ints
    is_gtf: BoolArray  # Whether the attributes had the syntax of GTF or GFF2.
    open_left: BoolArray  # Whether the row is partial at its lower coordinate.
    open_right: BoolArray
    lacks_start: BoolArray  # Whether the row belongs to a CDS that is partial at its 5' end.
    lacks_stop: BoolArray
    may_lack_start: BoolArray  # Whether only the sequence can tell.
    may_lack_stop: BoolArray
    keeps_order: BoolArray  # Whether the feature's pieces stay in file order.
    is_trans_spliced: BoolArray  # As the row states.
    extra_parents: list[tuple[int, bytes]] = field(default_factory=list)  # An exon, and a `Parent` after its first.

    def take(self, rows: Ints) -> Rows:
        """`rows` must contain each exon that has extra parents."""
        columns = {name: column.take(rows) for name, column in vars(self).items() if name != "extra_parents"}
        if not self.extra_parents:
            return Rows(**columns)
        new_rows = np.zeros(len(self.start), np.int64)
        new_rows[rows] = np.arange(len(rows))
        return Rows(**columns, extra_parents=[(int(new_rows[row]), parent) for row, parent in self.extra_parents])

    def hash_ids(self, rows: Ints) -> Ints:
        """Return a key for each of `rows` that equals `hash_parents` of its children."""
        return hash_rows(self.id[rows], self.seqid.index[rows])

    def hash_parents(self, rows: Ints) -> Ints:
        return hash_rows(self.parent[rows], self.seqid.index[rows])

    def flag_children(self, is_parent: BoolArray) -> BoolArray:
        if not len(parents := np.flatnonzero(is_parent & (self.id != NO_KEY))):
            return np.zeros(len(is_parent), bool)
        return flag_members(hash_rows(self.parent, self.seqid.index), self.hash_ids(parents))

    def match_transcripts(self, children: Ints) -> tuple[Ints, Ints]:
        """Return those of `children` whose parent is a transcript of one row, and that row for each."""
        is_candidate = self.kind.is_in(*filter(is_transcript, self.kind.names)) & (self.id != NO_KEY)
        transcripts = np.flatnonzero(is_candidate) if len(children) else children
        index = match_ids(self.hash_ids(transcripts), self.hash_parents(children))
        return children[index >= 0], transcripts[index[index >= 0]]


class RowBuilder:
    """Accumulates `Rows` from the blocks of one file."""

    def __init__(self) -> None:
        self._categories = (
            CategoricalColumnBuilder(unquote),
            CategoricalColumnBuilder(lambda source: "" if source == "." else unquote(source)),
            CategoricalColumnBuilder(lambda kind: _KINDS.get(kind) or unquote(kind)),
        )
        self._attributes = StringColumnBuilder()
        self._arrays: dict[str, list[Array]] = defaultdict(list)
        self.row_count = 0
        self.ignored_id_rows: list[int] = []
        self.extra_parents: list[tuple[int, bytes]] = []  # See `Rows`.

    def add(self, table: Table, attributes: StringColumn, **arrays: Array) -> None:
        """`attributes` comes from `join_cells`. `arrays` holds the ranges and the flags that the rows state."""
        arrays["phase"] = table.parse_enum(7, _PHASES, "a phase (0, 1, 2 or '.')")
        arrays["id"] = hash_attribute(attributes, "ID")
        arrays["parent"] = hash_attribute(attributes, "Parent", split_commas=True)
        for name, values in dict(arrays, score=table.parse_floats(5), strand=table.parse_strands(6)).items():
            self._arrays[name].append(values)
        for column, cells in zip(self._categories, table.columns, strict=False):
            column.add_column(cells)
        self._attributes.add(attributes)
        self.row_count += len(table)

    def finish(self) -> Rows:
        seqid, source, kind = (column.finish() for column in self._categories)
        arrays = {name: np.concatenate(self._arrays.pop(name)) for name in list(self._arrays)}
        hashes = {"ID": arrays["id"].copy(), "Parent": arrays["parent"].copy()}
        attributes = replace(self._attributes.finish(), hashes=hashes)
        arrays["id"][self.ignored_id_rows] = NO_KEY
        arrays["may_lack_start"], arrays["may_lack_stop"] = np.zeros((2, self.row_count), bool)
        return Rows(seqid, source, kind, attributes, **arrays, extra_parents=self.extra_parents)

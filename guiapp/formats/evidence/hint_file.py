"""The content of a text file of evidence, and its accumulation from blocks of rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from guiapp.formats.io.table import CategoricalColumnBuilder
from guiapp.genome.alignments import Alignments
from guiapp.genome.hints import concatenate_hints, create_hints, merge_hints
from guiapp.runtime.arrays import Array, Ints
from guiapp.runtime.jobs import checkpoint


@dataclass
class HintFile:
    """Keyed by the file's seqids."""

    format: str
    warnings: list[str]
    hints: dict[str, Array] = field(default_factory=dict)  # Merged.
    transcripts: dict[str, Alignments] = field(default_factory=dict)  # Merged by intron chain.
    lengths: dict[str, int] = field(default_factory=dict)  # Those that the file declares.
    is_ambiguous: bool = False  # Nothing in the file states that its ranges are introns.
    is_feature_file: bool = True  # Whether `load` reads the format too.

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (*self.hints.values(), *(t.blocks for t in self.transcripts.values())))

    def add_hints(self, seqid: str, hints: Array) -> None:
        self.hints[seqid] = merge_hints(concatenate_hints([self.hints.get(seqid, create_hints()), hints]))

    def add_alignments(self, rows: HintRows, min_intron_length: int = 1) -> None:
        """Add the exons, the introns and the intron chain of each group of `rows`."""
        for seqid, blocks, group in rows.iter_sequences():
            alignments = Alignments.from_blocks(blocks, group, min_intron_length)
            self.add_hints(seqid, concatenate_hints([alignments.blocks, alignments.list_introns()]))
            self.transcripts[seqid] = alignments.merge_chains()


class HintRows:
    """Accumulates HINT records, each with a seqid and a group number."""

    def __init__(self) -> None:
        self._seqids = CategoricalColumnBuilder()
        self._hints: list[Array] = []
        self._groups: list[Ints] = [np.empty(0, np.int64)]

    def add(self, seqids: Sequence[bytes], hints: Array, group: Ints | int = 0) -> None:
        """Empty ranges are left out."""
        rows = np.flatnonzero(hints["start"] < hints["end"])
        self._seqids.add([seqids[row] for row in rows.tolist()])
        self._hints.append(hints.take(rows))
        self._groups.append(np.broadcast_to(group, len(hints))[rows])

    def iter_sequences(self) -> Iterator[tuple[str, Array, Ints]]:
        """Yield each seqid with its records and their groups."""
        seqids, hints, groups = self._seqids.finish(), concatenate_hints(self._hints), np.concatenate(self._groups)
        order = np.argsort(seqids.index, stable=True)
        bounds = np.searchsorted(seqids.index[order], np.arange(1, len(seqids.names)))
        for seqid, rows in zip(seqids.names, np.split(order, bounds), strict=False):
            checkpoint()
            yield seqid, hints.take(rows), groups[rows]

"""Spliced alignments of reads, transcripts or proteins on one sequence, stored as columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from guiapp.genome.columns import compute_offsets, expand_ranges, hash_set_members
from guiapp.genome.hints import INTRON, concatenate_hints, create_hints, move_hints
from guiapp.runtime.arrays import Array, BoolArray, Floats, Ints


@dataclass(frozen=True, eq=False)
class Alignments:
    """Alignment i has the exons `blocks[offsets[i] : offsets[i + 1]]`: at least one, in ascending order.

    `blocks` holds HINT records. Those of one alignment have its count, strand and source.
    """

    blocks: Array = field(default_factory=create_hints)
    offsets: Ints = field(default_factory=lambda: np.zeros(1, np.int64))

    @classmethod
    def from_blocks(cls, blocks: Array, group: Ints, min_intron_length: int = 1) -> Alignments:
        """Build an alignment of the `blocks` of each `group`, joining those that a shorter gap separates."""
        if not len(blocks):
            return cls()
        order = np.lexsort((blocks["start"], group))
        blocks, is_first = blocks.take(order), np.append(True, np.diff(group[order]) != 0)
        follows_intron = np.append(True, blocks["start"][1:] - blocks["end"][:-1] >= min_intron_length)
        rows = np.flatnonzero(is_first | follows_intron)
        joined = blocks.take(rows)
        joined["end"] = np.maximum.reduceat(blocks["end"], rows)
        return cls(joined, np.append(np.flatnonzero(is_first[rows]), len(rows)))

    @classmethod
    def concatenate(cls, parts: Sequence[Alignments]) -> Alignments:
        block_counts = np.concatenate([np.empty(0, np.int64), *(part.block_count for part in parts)])
        return cls(concatenate_hints(part.blocks for part in parts), compute_offsets(block_counts))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def block_count(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def start(self) -> Ints:
        return self.blocks["start"][self.offsets[:-1]]

    @property
    def end(self) -> Ints:
        return self.blocks["end"][self.offsets[1:] - 1]

    @property
    def count(self) -> Floats:
        return self.blocks["count"][self.offsets[:-1]]

    @property
    def strand(self) -> Ints:
        return self.blocks["strand"][self.offsets[:-1]]

    @property
    def source(self) -> Ints:
        return self.blocks["source"][self.offsets[:-1]]

    @property
    def aligned_length(self) -> Ints:
        return np.diff(compute_offsets(self.blocks["end"] - self.blocks["start"])[self.offsets])

    @property
    def chain_range(self) -> tuple[Ints, Ints]:
        """The start of each first intron and the end of each last intron."""
        return self.blocks["end"][self.offsets[:-1]], self.blocks["start"][self.offsets[1:] - 1]

    @property
    def intron_offsets(self) -> Ints:
        """As `offsets`, for the result of `list_introns`."""
        return self.offsets - np.arange(len(self.offsets))

    def list_introns(self) -> Array:
        """Return a HINT record for each intron of each alignment."""
        rows = expand_ranges(self.offsets[:-1], self.offsets[1:] - 1)
        introns = self.blocks.take(rows)
        introns["start"], introns["end"] = self.blocks["end"][rows], self.blocks["start"][rows + 1]
        introns["kind"], introns["phase"] = INTRON, -1
        return introns

    def take(self, rows: Ints | BoolArray) -> Alignments:
        first, stop = self.offsets[:-1][rows], self.offsets[1:][rows]
        return Alignments(self.blocks.take(expand_ranges(first, stop)), compute_offsets(stop - first))

    def with_field(self, name: str, values: Array) -> Alignments:
        """Return a copy in which the blocks of each alignment have its item of `values` in the field `name`."""
        blocks = self.blocks.copy()
        blocks[name] = np.repeat(values, self.block_count)
        return Alignments(blocks, self.offsets)

    def move(self, shift: int, is_reversed: bool) -> Alignments:
        """See `move_hints`."""
        blocks = move_hints(self.blocks, shift, is_reversed)
        if is_reversed:
            return Alignments(blocks[::-1], len(blocks) - self.offsets[::-1])
        return Alignments(blocks, self.offsets)

    def merge_chains(self) -> Alignments:
        """Return a spliced alignment for each intron chain, strand and source, sorted by start.

        It has the summed count and the outermost ends of the alignments that it replaces.
        """
        spliced = self.take(self.block_count > 1)
        if not len(spliced):
            return spliced
        _, first_rows, groups = np.unique(spliced._hash_chains(), return_index=True, return_inverse=True)
        merged = spliced.take(first_rows).with_field("count", np.bincount(groups, spliced.count))
        np.minimum.at(merged.blocks["start"], merged.offsets[groups], spliced.start)
        np.maximum.at(merged.blocks["end"], merged.offsets[groups + 1] - 1, spliced.end)
        return merged.take(np.lexsort((merged.end, merged.start)))

    def _hash_chains(self) -> Array:
        introns = self.list_introns()
        hashes = hash_set_members(*(introns[name] for name in ("start", "end", "strand", "source")))
        return np.add.reduceat(hashes, self.intron_offsets[:-1])

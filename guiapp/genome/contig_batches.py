"""Concatenates short sequences, so that an assembly of many contigs costs no more than one chromosome."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from guiapp.genome.columns import CategoricalColumn, compute_offsets
from guiapp.genome.genome import Genome
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Ints
from guiapp.runtime.jobs import parallel_map, report_progress

MAX_BATCHED_LENGTH = 150_000
_SPACER_LENGTH = 12  # Minimum padding on each side of a sequence. A run of this many N is an assembly gap.
_DEFAULT_BATCH_BASES = 400_000


@dataclass(frozen=True, eq=False)
class ContigBatch:
    """Linear sequences with spacers around them. Each starts at a multiple of 3, which preserves its frames."""

    sequences: list[Sequence]

    @cached_property
    def lengths(self) -> Ints:
        return np.array([len(sequence.source) for sequence in self.sequences], np.int64)

    @cached_property
    def starts(self) -> Ints:
        return _SPACER_LENGTH + compute_offsets(self.lengths + -self.lengths % 3 + _SPACER_LENGTH)[:-1]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(sequence.name for sequence in self.sequences)

    @cached_property
    def concatenated(self) -> Sequence:
        """The batch as one sequence, with an assembly gap between the contigs."""
        return Sequence("batch", self.get_bases(b"N"))

    def get_bases(self, filler: bytes) -> bytes:
        sizes = zip(self.sequences, self.lengths.tolist(), strict=True)
        parts = [sequence.source[0:length].ljust(length + -length % 3, filler) for sequence, length in sizes]
        return (filler * _SPACER_LENGTH).join([b"", *parts, b""])

    def locate(self, positions: Ints) -> tuple[CategoricalColumn, Ints]:
        """Return the name and the start of the sequence that contains each of `positions`."""
        rows = np.searchsorted(self.starts, positions, "right") - 1
        return CategoricalColumn(self.names, rows.astype(np.int32)), self.starts[rows]


def is_batchable(sequence: Sequence, max_length: int = MAX_BATCHED_LENGTH) -> bool:
    return len(sequence.source) <= max_length and not sequence.circular


def map_genome[Result](
    genome: Genome,
    task: str,
    compute_batch: Callable[[ContigBatch], Iterable[Result]],
    compute_sequence: Callable[[Sequence], Iterable[Result]],
    batch_bases: int = _DEFAULT_BATCH_BASES,
) -> Iterator[Result]:
    """Yield results in sequence order. Batches run in parallel; a long or circular sequence runs by itself."""
    max_length, done_bases, sequences = min(MAX_BATCHED_LENGTH, batch_bases), 0, genome.sequences.values()
    for is_batched, group in groupby(sequences, lambda sequence: is_batchable(sequence, max_length)):
        if is_batched:
            for batch, results in parallel_map(lambda b: (b, compute_batch(b)), _iter_batches(group, batch_bases)):
                done_bases += int(batch.lengths.sum())
                report_progress(task, done_bases / max(genome.length, 1))
                yield from results
        else:
            for sequence in group:
                report_progress(task, done_bases / genome.length if done_bases else None)
                yield from compute_sequence(sequence)
                done_bases += sequence.length


def _iter_batches(sequences: Iterable[Sequence], min_bases: int) -> Iterator[ContigBatch]:
    pending, base_count = [], 0
    for sequence in sequences:
        pending.append(sequence)
        base_count += len(sequence.source) + _SPACER_LENGTH
        if base_count >= min_bases:
            yield ContigBatch(pending)
            pending, base_count = [], 0
    if pending:
        yield ContigBatch(pending)

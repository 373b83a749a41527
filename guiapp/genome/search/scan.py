"""Runs a matcher of fixed width over whole sequences, in chunks and across the origin."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from guiapp.genome.columns import CategoricalColumn, compute_offsets
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Ints
from guiapp.runtime.jobs import report_progress

MAX_SITE_COUNT = 1_000_000
_CHUNK_BASES = 1 << 19

type Matcher = Callable[[bytes], Iterable[tuple[int, Ints]]]  # Yields a strand and the lowest offset of each match.


def scan_sequences(
    sequences: list[Sequence], width: int, match: Matcher, max_count: int
) -> tuple[CategoricalColumn, Ints, Ints]:
    """Return the seqid, start and strand of the first `max_count` matches of `width` bases."""
    site_arrays, site_count, done_bases = [np.empty((3, 0), np.int64)], 0, 0
    total_bases = sum(sequence.length for sequence in sequences)
    for batch in _iter_batches(sequences, width):
        report_progress("Searching", min(done_bases / total_bases, 1))
        indices, chunk_starts, chunks = zip(*batch, strict=True)
        offsets = compute_offsets([len(bases) for bases in chunks])
        for strand, matches in match(b"".join(chunks)):
            chunk = offsets.searchsorted(matches, "right") - 1
            starts = matches - offsets[chunk] + np.array(chunk_starts)[chunk]
            sites = np.stack([np.array(indices)[chunk], starts, np.full(len(matches), strand)])
            site_arrays.append(sites[:, matches + width <= offsets[chunk + 1]])
            site_count += site_arrays[-1].shape[1]
        done_bases += offsets[-1]
        if site_count >= max_count:
            break
    sites = np.hstack(site_arrays)
    index, start, strands = sites[:, np.lexsort(sites[1::-1])[:max_count]]
    return CategoricalColumn(tuple(sequence.name for sequence in sequences), index), start, strands


def _iter_batches(sequences: list[Sequence], width: int) -> Iterator[list[tuple[int, int, bytes]]]:
    """Yield lists of (sequence index, start, bases). Chunks overlap by `width - 1`; short ones share a list."""
    batch, base_count = [], 0
    for index, sequence in enumerate(sequences):
        for start, bases in _iter_chunks(sequence, width):
            batch.append((index, start, bases))
            base_count += len(bases)
            if base_count >= _CHUNK_BASES:
                yield batch
                batch, base_count = [], 0
    if batch:
        yield batch


def _iter_chunks(sequence: Sequence, width: int) -> Iterator[tuple[int, bytes]]:
    length = sequence.length
    limit = length + width - 1 if sequence.circular else length
    for start in range(0, length if width <= length else 0, _CHUNK_BASES):
        yield start, sequence.get_bases(start, min(start + _CHUNK_BASES + width - 1, limit))

"""The evidence of a BAM or CRAM file, which is read and cached in tiles."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from guiapp.evidence.file_evidence import FileEvidence
from guiapp.evidence.splice_motifs import complete_chain_strands, complete_intron_strands
from guiapp.formats.evidence.read_files import ReadFile
from guiapp.genome.alignments import Alignments
from guiapp.genome.hints import INTRON, concatenate_hints, create_hints, merge_hints
from guiapp.genome.seqid_matcher import SeqidMatcher
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Array, BoolArray, Floats, Ints
from guiapp.runtime.errors import InputError
from guiapp.runtime.lru_cache import LruCache

MIN_LONG_READ_LENGTH = 400  # Aligned bases. Only such reads give transcripts.
SAMPLING_WINDOW_LENGTH, MAX_READS_PER_WINDOW = 64, 40  # For `get_reads`, by the start of a read.
_READ_TILE_LENGTH = 1 << 14

# Shared by all files, so that memory does not grow with their number. Junctions outlast the much larger coverage.
_tiles, _junction_tiles = LruCache(150_000_000), LruCache(100_000_000)


@dataclass(frozen=True)
class _Junctions:
    """Those that overlap a tile. So does every read that has one, which makes their counts complete."""

    introns: Array
    chains: Alignments


@dataclass(frozen=True)
class _Tile:
    junctions: _Junctions
    depth: Ints


class ReadEvidence(FileEvidence):
    has_coverage = has_reads = True
    hint_kinds = frozenset([INTRON])

    def __init__(self, path: Path, file: ReadFile, sequences: Mapping[str, Sequence], matcher: SeqidMatcher) -> None:
        if not (names := list(filter(file.has_reads, file.lengths))):
            raise InputError(f"{path.name} holds no aligned reads. Align them to the genome first.")
        super().__init__(path, names, file.lengths, sequences, matcher)
        self._file, self.description = file, f"{file.format} reads"
        self._references = {name: sequences[seqid] for seqid, name in self.seqids.items()}
        file.check_reference(self._references)
        self._cache_key = object()  # Not `self`, which would keep a closed genome in memory.

    def get_hints(self, seqid: str, start: int, end: int) -> Array:
        parts = []
        for first, last, junctions in self._iter_junctions(seqid, start, end):
            introns = junctions.introns
            parts.append(introns[_flag_first_overlaps(introns["start"], introns["end"], start, first, last)])
        return concatenate_hints(parts)

    def get_transcripts(self, seqid: str, start: int, end: int) -> Alignments:
        tiles = self._iter_junctions(seqid, start, end)
        parts = [j.chains.take(_flag_first_overlaps(*j.chains.chain_range, start, a, b)) for a, b, j in tiles]
        return Alignments.concatenate(parts)

    def get_coverage(self, seqid: str, start: int, end: int) -> Floats:
        depth = super().get_coverage(seqid, start, end)
        for origin, first, last in _split_range(start, end, self._file.tile_length):
            depth[first - start : last - start] = self._get_tile(seqid, origin).depth[first - origin : last - origin]
        return depth

    def get_reads(self, seqid: str, start: int, end: int) -> Alignments:
        parts = []
        for origin, first, last in _split_range(start, end, _READ_TILE_LENGTH):
            reads = self._get_read_sample(seqid, origin)
            parts.append(reads.take(_flag_first_overlaps(reads.start, reads.end, start, first, last)))
        return Alignments.concatenate(parts)

    def estimate_bytes(self, seqid: str, start: int, end: int) -> int:
        return self._file.estimate_bytes(self.seqids[seqid], start, end)

    def _iter_junctions(self, seqid: str, start: int, end: int) -> Iterator[tuple[int, int, _Junctions]]:
        for origin, first, last in _split_range(start, end, self._file.tile_length):
            yield first, last, self._get_junctions(seqid, origin)

    def _get_junctions(self, seqid: str, origin: int) -> _Junctions:
        return _junction_tiles.get((self._cache_key, seqid, origin), lambda: self._get_tile(seqid, origin).junctions)

    def _get_tile(self, seqid: str, origin: int) -> _Tile:
        return _tiles.get((self._cache_key, seqid, origin), lambda: self._read_tile(seqid, origin))

    def _iter_reads(self, seqid: str, start: int, end: int) -> Iterator[Alignments]:
        return self._file.iter_reads(self.seqids[seqid], start, end, self._references)

    def _read_tile(self, seqid: str, start: int) -> _Tile:
        sequence = self.sequences[seqid]
        end = min(start + self._file.tile_length, sequence.length)
        depth_changes, introns, chains = np.zeros(end - start + 1, np.int64), create_hints(), Alignments()
        for reads in self._iter_reads(seqid, start, end):
            np.add.at(depth_changes, reads.blocks["start"].clip(start, end) - start, 1)
            np.add.at(depth_changes, reads.blocks["end"].clip(start, end) - start, -1)
            spliced = reads.take((reads.block_count > 1) & (reads.end <= sequence.length))
            spliced.blocks["strand"] = 0  # A read's strand need not be its transcript's.
            introns = merge_hints(concatenate_hints([introns, spliced.list_introns()]))
            if len(long_reads := spliced.take(spliced.aligned_length >= MIN_LONG_READ_LENGTH)):
                chains = Alignments.concatenate([chains, long_reads]).merge_chains()
        introns = introns[(introns["start"] < end) & (introns["end"] > start)]
        junctions = _Junctions(complete_intron_strands(sequence, introns), complete_chain_strands(sequence, chains))
        depth = depth_changes[:-1].cumsum()
        return _Tile(junctions, depth.astype(np.min_scalar_type(depth.max())))

    def _get_read_sample(self, seqid: str, origin: int) -> Alignments:
        def sample_reads() -> Alignments:
            sample, priorities, generator = Alignments(), np.empty(0), np.random.default_rng(0)
            for reads in self._iter_reads(seqid, origin, origin + _READ_TILE_LENGTH):
                sample = Alignments.concatenate([sample, reads])
                priorities = np.append(priorities, generator.random(len(reads)))
                windows = sample.start // SAMPLING_WINDOW_LENGTH
                order = np.lexsort((priorities, windows))
                ranks = np.arange(len(order)) - windows[order].searchsorted(windows[order])
                rows = np.sort(order[ranks < MAX_READS_PER_WINDOW])
                sample, priorities = sample.take(rows), priorities[rows]
            return sample

        return _tiles.get((self._cache_key, seqid, origin, "reads"), sample_reads)


def _split_range(start: int, end: int, tile_length: int) -> Iterator[tuple[int, int, int]]:
    """Yield the origin of each tile that the range overlaps, and the overlap."""
    for origin in range(start - start % tile_length, end, tile_length):
        yield origin, max(start, origin), min(end, origin + tile_length)


def _flag_first_overlaps(starts: Ints, ends: Ints, query_start: int, first: int, last: int) -> BoolArray:
    """Flag the ranges whose overlap with a query begins in its part from `first` to `last`, to select each once."""
    overlap_starts = np.maximum(starts, query_start)
    return (overlap_starts >= first) & (overlap_starts < last) & (ends > query_start)

"""All evidence for the gene structures of one genome: hints, coverage and transcripts, by range."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from guiapp.evidence.file_evidence import CoverageEvidence, FileEvidence, HintEvidence
from guiapp.genome.alignments import Alignments
from guiapp.genome.genome import Genome
from guiapp.genome.hints import concatenate_hints, merge_hints, move_hints
from guiapp.genome.orientation import FILE_ORIENTATION, OrientedBases
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Array, Floats
lazy from guiapp.evidence.read_evidence import ReadEvidence
lazy from guiapp.formats.evidence.hint_file import HintFile
lazy from guiapp.formats.evidence.read_files import ReadFile
lazy from guiapp.formats.evidence.reader import EvidenceFile
lazy from guiapp.genome.seqid_matcher import SeqidMatcher
lazy from guiapp.genome.terminal_repeats import get_untrimmed_source


class _Query(NamedTuple):
    """A range in the coordinates of `file`, and the arguments of `move_hints` that lead to the open sequence."""

    file: FileEvidence
    range: tuple[str, int, int]
    transform: tuple[int, bool]


@dataclass(frozen=True, eq=False)
class GeneEvidence:
    """Safe to use on any thread. Ranges follow the rotation and strand of `sequences`, and may exceed their ends.

    As a cache key, it stands for its files' versions, so results outlive an instance that a cache has evicted.
    """

    sequences: Mapping[str, Sequence]
    files: tuple[FileEvidence, ...]
    version: Hashable

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, GeneEvidence) or self.version != other.version:
            return False
        return self.sequences is other.sequences or self.sequences == other.sequences

    def __hash__(self) -> int:
        return hash(self.version)

    @property
    def has_coverage(self) -> bool:
        return any(file.has_coverage for file in self.files)

    @property
    def has_reads(self) -> bool:
        return any(file.has_reads for file in self.files)

    @property
    def summary(self) -> str:
        return f"Evidence: {'; '.join(f'{file.name} ({file.description})' for file in self.files)}."

    @property
    def warnings(self) -> list[str]:
        return [warning for file in self.files for warning in file.warnings]

    def get_hints(self, seqid: str, start: int, end: int) -> Array:
        """Return the distinct HINT records that overlap the range, sorted by start."""
        queries = list(self._iter_queries(seqid, start, end))
        if len(queries) == 1 and queries[0].transform == (0, False):
            return queries[0].file.get_hints(*queries[0].range)
        return merge_hints(concatenate_hints(move_hints(q.file.get_hints(*q.range), *q.transform) for q in queries))

    def get_coverage(self, seqid: str, start: int, end: int) -> Floats | None:
        """Return each base's depth without introns, summed over the files, or None unless `has_coverage`."""
        return self.compute_mean_coverage(seqid, start, end, 1) if self.has_coverage else None

    def compute_mean_coverage(self, seqid: str, start: int, end: int, bin_size: int) -> Floats:
        """Return the mean depth in bins from `start`. On a reoriented sequence, they may be off by a part of a bin."""
        depth = np.zeros(max(-((start - end) // bin_size), 0), np.float32)
        for file, (_, first, last), (shift, is_reversed) in self._iter_queries(seqid, start, end):
            if file.has_coverage:
                offset = ((shift - last if is_reversed else shift + first) - start) // bin_size
                values = file.compute_mean_coverage(seqid, first, last, bin_size)
                depth[offset : offset + len(values)] += values[::-1] if is_reversed else values
        return depth

    def get_transcripts(self, seqid: str, start: int, end: int) -> Alignments:
        """Return each distinct intron chain that overlaps the range, with its count and its outermost ends."""
        parts = [q.file.get_transcripts(*q.range).move(*q.transform) for q in self._iter_queries(seqid, start, end)]
        return Alignments.concatenate(parts).merge_chains()

    def get_reads(self, seqid: str, start: int, end: int) -> Alignments:
        """Return the reads that overlap the range or, at great depth, a sample of them."""
        parts = [q.file.get_reads(*q.range).move(*q.transform) for q in self._iter_queries(seqid, start, end)]
        return Alignments.concatenate(parts)

    def estimate_bytes(self, seqid: str, start: int, end: int) -> int:
        """Return about how many bytes of BAM take as long to read as the range."""
        return sum(query.file.estimate_bytes(*query.range) for query in self._iter_queries(seqid, start, end))

    def _iter_queries(self, seqid: str, start: int, end: int) -> Iterator[_Query]:
        sequence = self.sequences[seqid]
        length, source = sequence.length, sequence.source
        offset, is_reversed = source.orientation if isinstance(source, OrientedBases) else FILE_ORIENTATION
        if not sequence.circular:
            start, end = max(start, 0), min(end, length)
        if end <= start:
            return
        first, last = (offset - end, offset - start) if is_reversed else (offset + start, offset + end)
        for origin in range(first - first % length, last, length):
            file_range = seqid, max(first - origin, 0), min(last - origin, length)
            transform = offset - origin if is_reversed else origin - offset, is_reversed
            yield from (_Query(file, file_range, transform) for file in self.files if seqid in file.seqids)


def match_evidence_file(genome: Genome, path: Path, file: EvidenceFile) -> FileEvidence:
    """Match the names of `file` to `genome`. Raises an InputError if it is for other sequences."""
    sequences = {name: _restore_sequence(sequence) for name, sequence in genome.sequences.items()}
    matcher = SeqidMatcher(sequences, genome.report.renamed)
    if isinstance(file, ReadFile):
        return ReadEvidence(path, file, sequences, matcher)
    if isinstance(file, HintFile):
        return HintEvidence(path, file, sequences, matcher)
    return CoverageEvidence(path, file, sequences, matcher)


def _restore_sequence(sequence: Sequence) -> Sequence:
    """Return `sequence` as its file has it, which is what the evidence was aligned to."""
    source = sequence.source.original.source if isinstance(sequence.source, OrientedBases) else sequence.source
    source = get_untrimmed_source(source)
    return sequence if source is sequence.source else replace(sequence, source=source, circular=False)

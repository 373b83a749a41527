"""The evidence of one file on the open sequences, in the file's coordinates."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from guiapp.formats.file_signal import FileSignal
from guiapp.formats.io.text import format_examples, format_quantity
from guiapp.formats.parsed_file import ParsedFile
from guiapp.genome.alignments import Alignments
from guiapp.genome.hints import INTRON, create_hints
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Array, Floats
from guiapp.runtime.errors import InputError
from guiapp.runtime.jobs import checkpoint
lazy from guiapp.evidence.splice_motifs import complete_chain_strands, complete_intron_strands, infer_strands
lazy from guiapp.formats.evidence.hint_file import HintFile
lazy from guiapp.formats.io.placeholder import has_exact_length
lazy from guiapp.genome.seqid_matcher import SeqidMatcher

_MOTIF_SAMPLE_SIZE = 300
_MIN_MOTIF_SAMPLE_SIZE = 20
_MIN_CANONICAL_FRACTION = 0.15  # Random ranges have about 0.02, and unfiltered junctions over 0.5.
_COVERAGE_CHUNK_LENGTH = 1 << 17  # A bigWig's wider ranges may be read from its zoom levels.
_MAX_EXACT_LENGTH = 1 << 20  # Wider ranges are averaged in parts or, for a coverage file, by its own summary.
_MAX_DEPTH = 1e12  # Sums of such values fit float32.


class FileEvidence:
    """The base class holds no evidence. A `seqid` names an open sequence, and a range lies within that."""

    has_coverage = has_reads = has_transcripts = False
    is_feature_file = False  # Whether the file can also be opened as an annotation.
    hint_kinds: frozenset[int] = frozenset()
    description = ""

    def __init__(
        self,
        path: Path,
        seqids: Iterable[str],
        lengths: Mapping[str, int],
        sequences: Mapping[str, Sequence],
        matcher: SeqidMatcher,
    ) -> None:
        """`seqids` are the file's names that have evidence, and `lengths` those that it declares."""
        self.name, self.sequences, self.warnings = path.name, sequences, list[str]()
        names = list(seqids)
        matches = matcher.match(names)
        if not matches:
            raise InputError(
                f"{self.name} has evidence on {format_examples(names)}, but the open sequences are "
                f"{format_examples(sequences)}. Open the assembly that it was aligned to, or rename the sequences."
            )
        conflicts = [
            name
            for name, seqid in matches.items()
            if has_exact_length(sequence := sequences[seqid]) and lengths.get(name, sequence.length) != sequence.length
        ]
        if conflicts:
            name = conflicts[0]
            cause = f"{self.name} gives {name} {lengths[name]:,} bases, not {sequences[matches[name]].length:,}"
            if 2 * len(conflicts) >= len(matches):
                raise InputError(f"{cause}, so it is for another assembly. Open that one, or align to this one.")
            self.warnings.append(f"{cause}. Its evidence on {format_examples(conflicts)} was left out.")
        # Of two names for one sequence, the exact one comes first and is used.
        self.seqids = {matches[name]: name for name in reversed(matches) if name not in conflicts}
        if unmatched := [name for name in names if name not in matches]:
            self.warnings.append(f"{self.name}: no open sequence matches {format_examples(unmatched)}.")

    def get_hints(self, seqid: str, start: int, end: int) -> Array:
        return create_hints()

    def get_transcripts(self, seqid: str, start: int, end: int) -> Alignments:
        return Alignments()

    def get_reads(self, seqid: str, start: int, end: int) -> Alignments:
        return Alignments()

    def get_coverage(self, seqid: str, start: int, end: int) -> Floats:
        return np.zeros(end - start, np.float32)

    def compute_mean_coverage(self, seqid: str, start: int, end: int, bin_size: int) -> Floats:
        """Return the mean depth in bins from `start`, of which the last may be shorter."""
        if bin_size == 1:
            return self.get_coverage(seqid, start, end)
        means, step = [], bin_size * max(_MAX_EXACT_LENGTH // bin_size, 1)
        for first in range(start, end, step):
            depth = self.get_coverage(seqid, first, min(first + step, end))
            offsets = np.arange(0, len(depth), bin_size)
            means.append(np.add.reduceat(depth, offsets, dtype=np.float64) / np.diff(offsets, append=len(depth)))
        return np.concatenate(means)

    def estimate_bytes(self, seqid: str, start: int, end: int) -> int:
        """Return about how many bytes of BAM take as long to read as the range."""
        return 0


class HintEvidence(FileEvidence):
    def __init__(self, path: Path, file: HintFile, sequences: Mapping[str, Sequence], matcher: SeqidMatcher) -> None:
        super().__init__(path, file.hints, file.lengths, sequences, matcher)
        self._file, self._indexed_hints = file, dict[str, tuple[Array, Array]]()
        self._transcripts: dict[str, Alignments] = {}
        self.warnings += [f"{self.name}: {warning}" for warning in file.warnings]
        ends = {seqid: file.hints[name]["end"] for seqid, name in self.seqids.items()}
        outside_count = sum(int((ends[seqid] > sequences[seqid].length).sum()) for seqid in ends)
        hint_count = sum(map(len, ends.values())) - outside_count
        if not hint_count:
            raise InputError(f"{self.name} lies past the end of the open sequences, so it is for another assembly.")
        if outside_count:
            quantity = format_quantity(outside_count, "hint")
            self.warnings.append(f"{self.name}: left out {quantity} past a sequence's end. Check the assembly.")
        self.description = f"{file.format}, {format_quantity(hint_count, 'hint')}"
        self.hint_kinds = frozenset(kind for hints in file.hints.values() for kind in np.unique(hints["kind"]).tolist())
        self.has_transcripts, self.is_feature_file = any(file.transcripts.values()), file.is_feature_file
        self._check_motifs(hint_count)

    def get_hints(self, seqid: str, start: int, end: int) -> Array:
        if seqid not in self._indexed_hints:
            hints = complete_intron_strands(self.sequences[seqid], self._select_hints(seqid))
            self._indexed_hints[seqid] = hints, np.array([hints["start"], np.maximum.accumulate(hints["end"])])
        hints, (starts, max_ends) = self._indexed_hints[seqid]
        hints = hints[max_ends.searchsorted(start, "right") : starts.searchsorted(end)]
        return hints[hints["end"] > start]

    def get_transcripts(self, seqid: str, start: int, end: int) -> Alignments:
        if seqid not in self._transcripts:
            sequence, chains = self.sequences[seqid], self._file.transcripts.get(self.seqids[seqid], Alignments())
            self._transcripts[seqid] = complete_chain_strands(sequence, chains.take(chains.end <= sequence.length))
        chain_start, chain_end = (chains := self._transcripts[seqid]).chain_range
        return chains.take((chain_start < end) & (chain_end > start))

    def _select_hints(self, seqid: str) -> Array:
        hints = self._file.hints[self.seqids[seqid]]
        return hints[hints["end"] <= self.sequences[seqid].length]

    def _check_motifs(self, hint_count: int) -> None:
        """Introns without splice sites reveal another assembly, for which most formats state no lengths."""
        is_canonical, step = list[bool](), max(hint_count // _MOTIF_SAMPLE_SIZE, 1)
        for seqid in islice(self.seqids, _MOTIF_SAMPLE_SIZE):
            checkpoint()
            hints = self._select_hints(seqid)
            is_canonical += (infer_strands(self.sequences[seqid], hints[hints["kind"] == INTRON][::step]) != 0).tolist()
        if len(is_canonical) < _MIN_MOTIF_SAMPLE_SIZE or (fraction := np.mean(is_canonical)) >= _MIN_CANONICAL_FRACTION:
            return
        cause = f"{self.name}: only {fraction:.0%} of its introns have splice sites in the open sequences"
        if self._file.is_ambiguous:
            raise InputError(f"{cause}. Each row must span exactly one intron of this assembly, counted from 0.")
        self.warnings.append(f"{cause}. It may be for another assembly.")


class CoverageEvidence(FileEvidence):
    has_coverage = True

    def __init__(self, path: Path, file: ParsedFile, sequences: Mapping[str, Sequence], matcher: SeqidMatcher) -> None:
        extents = file.signal_extents
        super().__init__(path, extents, file.lengths, sequences, matcher)
        self._file, self.description = file, f"{file.format} coverage"
        self.warnings += [f"{self.name}: {warning}" for warning in file.warnings]
        if any(extents[name] > sequences[seqid].length for seqid, name in self.seqids.items()):
            self.warnings.append(f"{self.name}: left out the coverage past a sequence's end. Check the assembly.")

    @cached_property
    def _signals(self) -> list[FileSignal]:
        matches = {name: seqid for seqid, name in self.seqids.items()}
        return [signal.bind(self.name, matches) for signal in self._file.signals]

    def get_coverage(self, seqid: str, start: int, end: int) -> Floats:
        depth = super().get_coverage(seqid, start, end)
        for first in range(start, end, _COVERAGE_CHUNK_LENGTH):
            checkpoint()
            last = min(first + _COVERAGE_CHUNK_LENGTH, end)
            depth[first - start : last - start] = self._sum_signals(seqid, first, last, last - first)
        return depth

    def compute_mean_coverage(self, seqid: str, start: int, end: int, bin_size: int) -> Floats:
        if bin_size == 1 or end - start <= _MAX_EXACT_LENGTH:
            return super().compute_mean_coverage(seqid, start, end, bin_size)
        return self._sum_signals(seqid, start, end, -((start - end) // bin_size))

    def _sum_signals(self, seqid: str, start: int, end: int, bin_count: int) -> Floats:
        """Stranded coverage is often negative on the reverse strand, so the sign is ignored."""
        means = np.array([signal.compute_means(seqid, start, end, bin_count) for signal in self._signals])
        return np.abs(np.nan_to_num(means)).clip(max=_MAX_DEPTH).sum(axis=0)

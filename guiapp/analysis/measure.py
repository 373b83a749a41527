"""Sliding-window analyses. Windows start at multiples of the step, independently of the requested locus."""

from abc import abstractmethod
from collections.abc import Iterator
from itertools import pairwise
from typing import Protocol

import numpy as np

from guiapp.analysis.analysis import Analysis
from guiapp.analysis.parameter import AUTOMATIC, Parameter, Settings
from guiapp.analysis.results import Curve
from guiapp.genome.bases import MIN_GAP_LENGTH, encode_bases, find_gaps
from guiapp.genome.block_sample import DEFAULT_BLOCK_LENGTH, get_block_sample
from guiapp.genome.columns import compute_offsets, expand_ranges
from guiapp.genome.contig_batches import ContigBatch, map_genome
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Codes, Floats, Ints
from guiapp.runtime.jobs import parallel_map, report_progress

WINDOW = Parameter(
    "window", default=270, minimum=6, maximum=999_999, slider=(30, 6000), scale="log", multiple_of=3, unit="bp",
    help="The window length. Longer windows are less noisy but blur gene boundaries.",
)  # fmt: skip
STEP = Parameter(
    "step", default=12, minimum=1, maximum=1_000_000, slider=(1, 1000), scale="log", unit="bp",
    help="The distance between window starts. Smaller steps give a finer curve and larger exports.",
)  # fmt: skip
THRESHOLD = Parameter(
    "threshold", default=AUTOMATIC, minimum=1e-100, maximum=0.999, slider=(1e-12, 0.9), scale="log",
    label="Threshold p-value", has_automatic=True,
    help="The p-value at which a window counts as coding. Smaller values raise the line and call fewer bases. "
    "With auto, it is chosen from the genome by its false-discovery rate.",
)  # fmt: skip
AUTOMATIC_FDR = 0.3  # Of windows. Snapping then discards most of the false ones, because they lie in no ORF.

_MIN_THRESHOLD_CAP = 0.01  # Where every window is significant, the cap would be the weakest gene's p-value.
_FDR_SAMPLE_BASES, _FDR_WINDOW_COUNT = 1_000_000, 4096
_MAX_CHUNK_WINDOWS = 1 << 16  # With fewer, threads spend their time contending for the GIL.
_MAX_CHUNK_BASES = 1 << 20
_MARGIN = 3 * (MIN_GAP_LENGTH // 3 + 1)  # Long enough to detect a gap at the edge; preserves the frame.


class NullDistribution(Protocol):
    """The distribution of a measure on independent bases."""

    def level(self, p_value: float) -> float:
        """Return the value that a fraction `p_value` of the windows exceeds."""

    def p_values(self, values: Floats) -> Floats: ...


class Measure(Analysis[Curve]):
    """An analysis that computes a value for each sliding window. A subclass implements `values`."""

    draws = "curve"
    parameters: tuple[Parameter, ...] = (WINDOW, STEP)
    unit = ""
    coding = False  # True if high values mean coding DNA, so that a threshold on it predicts regions.
    axis_power = 1.0  # Values are drawn raised to this power, to keep weak and strong genes both visible.

    @abstractmethod
    def values(self, codes: Codes, starts: Ints, settings: Settings) -> Floats:
        """Return a value for the window at each of the ascending `starts`. `codes[0]` is in the first frame.

        The shape is (n,), or (1 + 3, n) to append a line for each frame.
        """

    def null(self, genome: Genome, settings: Settings) -> NullDistribution | None:
        """Return the null distribution, which a threshold requires."""
        return None

    def resolve_threshold(self, genome: Genome, settings: Settings) -> float:
        """Return the `threshold` of `settings` or, if it is automatic or absent, the one chosen for `genome`."""
        if (threshold := settings.get(THRESHOLD.name, AUTOMATIC)) != AUTOMATIC:
            return float(threshold)
        # The sampled windows do not depend on the user's step, so neither does the threshold.
        step = max(min(genome.length, _FDR_SAMPLE_BASES) // _FDR_WINDOW_COUNT, 1)
        sampled: Settings = self.resolve_settings(settings) | {"step": step}

        def sample_p_values() -> Floats:
            block_length = max(DEFAULT_BLOCK_LENGTH, 2 << sampled["window"].bit_length())
            values = self.compute_batch_values(get_block_sample(genome, _FDR_SAMPLE_BASES, block_length), sampled)[2][0]
            null = self.null(genome, sampled)
            return null.p_values(values[np.isfinite(values)]) if null else np.empty(0)

        return genome.cache.get(("threshold", self.name, *sampled.items()), lambda: choose_threshold(sample_p_values()))

    def compute(self, genome: Genome, locus: Locus, settings: Settings) -> Curve:
        starts = self.get_window_starts(genome, locus, settings)
        return Curve.concatenate(list(self.iter_chunks(genome[locus.seqid], starts, settings)))

    def iter_curves(self, genome: Genome, locus: Locus | None, settings: Settings) -> Iterator[Curve]:
        """Yield the curve in chunks, for the windows inside `locus`. None means the whole genome."""
        if locus is not None:
            return self._iter_locus_curves(genome, locus, settings)
        return map_genome(
            genome,
            self.title,
            lambda batch: self._compute_batch_curves(batch, settings),
            lambda sequence: self._iter_locus_curves(genome, Locus.from_sequence(sequence), settings),
            batch_bases=_get_windows_per_chunk(settings["step"]) * settings["step"],
        )

    def _iter_locus_curves(self, genome: Genome, locus: Locus, settings: Settings) -> Iterator[Curve]:
        sequence, step, done_bases = genome[locus.seqid], settings["step"], 0
        for part, offset in locus.split_at_origin(sequence):
            stop = self.get_window_starts(genome, part, settings).stop
            if locus.length < sequence.length:
                stop = min(stop, locus.end - offset - settings["window"] + 1)
            starts = range(part.start + -part.start % step, stop, step)
            for curve in self.iter_chunks(sequence, starts, settings):
                done_bases += len(curve.values) * step
                report_progress(f"{self.title}: {sequence.name}", min(done_bases / max(1, locus.length), 1))
                yield curve

    def _compute_batch_curves(self, batch: ContigBatch, settings: Settings) -> list[Curve]:
        counts, _, values = self.compute_batch_values(batch, settings)
        step, window, lines = settings["step"], settings["window"], values[0]
        return [
            Curve(name, 0, step, window, lines[a:b], values[1:, a:b] if len(values) > 1 and a < b else None)
            for name, (a, b) in zip(batch.names, pairwise(compute_offsets(counts).tolist()), strict=True)
        ]

    def compute_batch_values(self, batch: ContigBatch, settings: Settings) -> tuple[Ints, Ints, Floats]:
        """Return each contig's window count, the window starts in `batch`, and the values of shape (lines, n)."""
        window, step = settings["window"], settings["step"]
        counts = np.maximum((batch.lengths - window) // step + 1, 0)
        starts = np.repeat(batch.starts, counts) + step * expand_ranges(np.zeros_like(counts), counts)
        if not len(starts):
            return counts, starts, np.empty((1, 0))
        codes = encode_bases(batch.get_bases(b"A"))  # Padding must not count as a gap.
        return counts, starts, np.atleast_2d(self.compute_masked_values(codes, starts, settings))

    def get_window_starts(self, genome: Genome, locus: Locus, settings: Settings) -> range:
        """Return the starts of the windows that overlap `locus`, up to the origin."""
        sequence, window, step = genome[locus.seqid], settings["window"], settings["step"]
        wraps = sequence.circular and sequence.length >= window
        stop = sequence.length if wraps else sequence.length - window + 1
        return range(max(0, (locus.start - window) // step + 1) * step, min(stop, locus.end), step)

    def iter_chunks(self, sequence: Sequence, starts: range, settings: Settings) -> Iterator[Curve]:
        """Yield the curve at `starts` in one or more chunks of bounded size, computed in parallel."""
        size = _get_windows_per_chunk(starts.step)
        chunks = (starts[index : index + size] for index in range(0, max(len(starts), 1), size))
        return parallel_map(lambda chunk: self._compute_chunk(sequence, chunk, settings), chunks)

    def _compute_chunk(self, sequence: Sequence, starts: range, settings: Settings) -> Curve:
        window = settings["window"]
        if not starts:
            return Curve(sequence.name, starts.start, starts.step, window, np.empty(0))
        origin = starts[0] - starts[0] % 3 - _MARGIN
        codes = sequence.get_encoded_bases(origin, starts[-1] + window + _MARGIN)
        if not sequence.circular:  # Padding must not count as a gap.
            codes[: max(0, -origin)] = codes[sequence.length - origin :] = 0
        offsets = np.arange(starts[0] - origin, starts[-1] - origin + 1, starts.step)
        values = self.compute_masked_values(codes, offsets, settings)
        if values.ndim == 1:
            return Curve(sequence.name, starts[0], starts.step, window, values)
        return Curve(sequence.name, starts[0], starts.step, window, values[0], values[1:])

    def compute_masked_values(self, codes: Codes, starts: Ints, settings: Settings) -> Floats:
        """Return the result of `values`, with NaN for the windows that overlap an assembly gap."""
        values = np.asarray(self.values(codes, starts, settings), np.float64)
        gap_starts, gap_ends = find_gaps(codes)
        if not len(gap_starts):
            return values
        first_gap = np.searchsorted(gap_ends, starts, side="right")
        return np.where(np.searchsorted(gap_starts, starts + settings["window"]) > first_gap, np.nan, values)


def choose_threshold(p_values: Floats) -> float:
    """Return the Benjamini-Hochberg threshold for AUTOMATIC_FDR, rounded to two significant digits.

    If most windows are coding, that threshold admits much of the noncoding DNA. It is therefore capped where the
    discoveries most exceed those expected by chance, which maximises sensitivity plus specificity.
    """
    p_values, count = np.sort(p_values), max(len(p_values), 1)
    fractions = np.arange(1, len(p_values) + 1) / count
    threshold = AUTOMATIC_FDR * float(fractions[p_values <= AUTOMATIC_FDR * fractions].max(initial=1 / count))
    if len(p_values):
        threshold = min(threshold, max(p_values[np.argmax(fractions - p_values)], _MIN_THRESHOLD_CAP))
    return float(f"{threshold:.2g}")


def _get_windows_per_chunk(step: int) -> int:
    return max(1, min(_MAX_CHUNK_WINDOWS, _MAX_CHUNK_BASES // step))

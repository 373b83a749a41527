"""Compares genomes by non-overlapping windows that lie entirely in one class, as Grosse (2000) does."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np

from guiapp.analysis.chart import Chart, Style
from guiapp.analysis.measure import Measure
from guiapp.analysis.parameter import Settings
from guiapp.evaluation import dependence
from guiapp.evaluation.gene_overlap import compute_piece_phases
from guiapp.evaluation.reference import Reference, find_reference
from guiapp.evaluation.sequence_index import SEQUENCE_STRIDE, SequenceIndex
from guiapp.evaluation.windows import Bins
from guiapp.genome.bases import AMBIGUOUS, encode_bases, reverse_complement
from guiapp.genome.columns import compute_offsets
from guiapp.genome.genome import Genome
from guiapp.runtime.arrays import Codes, Floats, Ints
from guiapp.runtime.jobs import checkpoint, report_progress
from guiapp.runtime.reprs import format_repr

THESIS_WINDOW = 108
CLASS_LABELS = ("coding", "noncoding")
_MAX_WINDOW_COUNT = 16_384
_MAX_BASES = 4_000_000
_WINDOWS_PER_HISTOGRAM = 1024  # For the species dependence.
_MIN_WINDOW_COUNT = 128  # Two per histogram bin.


@dataclass(frozen=True, eq=False)
class PureWindows:
    """For each class, one row of encoded bases per window, in random order. Coding rows are whole codons."""

    name: str
    classes: dict[str, Codes]  # The keys are "coding" and "noncoding" or, without an annotation, "all".

    @classmethod
    def from_genome(cls, genome: Genome, window: int, max_count: int = _MAX_WINDOW_COUNT) -> Self:
        index, reference = SequenceIndex.from_genome(genome), find_reference(genome)
        rest = reference.noncoding if reference else index.get_intervals()
        ranges = {"coding": _find_codon_ranges(index, reference)} if reference else {}
        ranges["noncoding" if reference else "all"] = rest.start, rest.end, np.ones(len(rest), np.int8)
        count = max(1, min(max_count, _MAX_BASES * max_count // _MAX_WINDOW_COUNT // window))
        return cls(genome.name, {key: _read_windows(genome, *ranges[key], window, count) for key in ranges})

    def compute_values(self, label: str, measure: Measure, settings: Settings) -> Floats:
        count, window = self.classes[label].shape
        resolved, starts = measure.resolve_settings({**settings, "window": window}), np.arange(count) * window
        if not count:
            return np.empty(0)
        return np.atleast_2d(measure.values(self.classes[label].ravel(), starts, resolved))[0]

    def compute_at_dependence(self, label: str, measure: Measure, settings: Settings) -> tuple[float, float]:
        """Return the rank correlation C and uncertainty coefficient U between `measure` and the A+T fraction."""
        values = self.compute_values(label, measure, settings)
        finite = np.isfinite(values)
        pair = values[finite], np.isin(self.classes[label][finite], (0, 3)).mean(axis=1)
        return dependence.compute_rank_correlation(*pair), dependence.compute_uncertainty_coefficient(*pair)


def _find_codon_ranges(index: SequenceIndex, reference: Reference) -> tuple[Ints, Ints, Ints]:
    """Return the start, end and strand of each exon's whole codons. Overlaps (isoforms) go to the first exon."""
    genes = reference.genes.take(reference.intact)
    phase = compute_piece_phases(genes)
    size = (genes.piece_end - genes.piece_start - phase) // 3 * 3
    start = np.where(genes.piece_strand < 0, genes.piece_end - phase - size, genes.piece_start + phase)
    start += np.repeat(index.get_offsets(genes), genes.piece_count)
    order = np.argsort(start, kind="stable")
    start, end, strand = start[order], (start + size)[order], genes.piece_strand[order]
    previous_end = np.maximum.accumulate(np.append(0, end))[:-1]
    start += np.maximum(previous_end - start + 2, 0) // 3 * 3
    return start, np.maximum(start, end), strand


def _read_windows(genome: Genome, start: Ints, end: Ints, strand: Ints, window: int, count: int) -> Codes:
    """Draw up to `count` windows from the ranges `start:end`, and drop those with an ambiguous base."""
    offsets = compute_offsets((end - start) // window)
    total = int(offsets[-1])
    ranks = np.sort(np.random.default_rng(0).choice(total, min(count, total), replace=False))
    rows = np.searchsorted(offsets, ranks, "right") - 1
    indices, starts = np.divmod(start[rows] + (ranks - offsets[rows]) * window, SEQUENCE_STRIDE)
    names, parts, strands = SequenceIndex.from_genome(genome).names, [], strand[rows].tolist()
    for index, position, direction in zip(indices.tolist(), starts.tolist(), strands, strict=True):
        checkpoint()
        bases = genome[names[index]].get_bases(position, position + window)
        parts.append(reverse_complement(bases) if direction < 0 else bases)
    windows = encode_bases(b"".join(parts)).reshape(-1, window)
    return np.random.default_rng(0).permutation(windows[(windows < AMBIGUOUS).all(axis=1)])


def _count_codons(windows: Codes) -> Ints:
    return np.bincount(windows.reshape(-1, 3) @ np.array([16, 4, 1]), minlength=64)


def compute_species_dependence(a: PureWindows, b: PureWindows, ami: Measure) -> tuple[float, float]:
    """Return the species dependence of AMI and of codon usage, or NaN if any class has too few windows."""
    groups = [(genome, label) for genome in (a, b) for label in CLASS_LABELS]
    count = min(len(genome.classes.get(label, ())) for genome, label in groups)
    if count < _MIN_WINDOW_COUNT:
        return np.nan, np.nan
    size = min(_WINDOWS_PER_HISTOGRAM, count)
    values = [genome.compute_values(label, ami, {}) for genome, label in groups]
    pairs = ((0, 2), (1, 3), (0, 1), (2, 3))  # Two pairs between the species, then two between the classes.
    distances = np.zeros((2, len(pairs)))
    for start in range(0, count - size + 1, size):
        block = slice(start, start + size)
        codons = [_count_codons(genome.classes[label][block]) for genome, label in groups]
        distances[0] += [dependence.compare_samples(values[i][block], values[j][block]) for i, j in pairs]
        distances[1] += [dependence.compare_histograms(codons[i], codons[j]) for i, j in pairs]
    ratios = [dependence.compute_distance_ratio(row[:2].sum(), row[2:].sum()) for row in distances]
    return float(ratios[0]), float(ratios[1])


# The field names of both row types are JSON keys.
class SpeciesRow(NamedTuple):
    first: str
    second: str
    ami: float
    codon_usage: float


class CompositionRow(NamedTuple):
    genome: str
    measure: str
    windows: str
    c: float
    u: float


@dataclass(frozen=True, eq=False)
class Comparison:
    window: int
    distributions: dict[str, Chart]  # Keyed by measure name.
    species_dependence: list[SpeciesRow]
    at_dependence: list[CompositionRow]  # The dependence on the A+T fraction.

    def __repr__(self) -> str:
        return format_repr(self, window=self.window, measures=list(self.distributions))


def compare_genomes(
    genomes: Sequence[Genome], measures: Iterable[Measure], ami: Measure, settings: Settings
) -> Comparison:
    window = settings.get("window", THESIS_WINDOW)
    samples: list[PureWindows] = []
    for genome in genomes:
        report_progress("Comparing genomes", len(samples) / len(genomes))
        samples.append(PureWindows.from_genome(genome, window))
    distributions, composition = {}, []
    for measure in measures:
        checkpoint()
        distributions[measure.name] = _build_distribution_chart(samples, measure, settings)
        composition += [
            CompositionRow(sample.name, measure.name, label, *sample.compute_at_dependence(label, measure, settings))
            for sample in samples
            for label in sample.classes
        ]
    pairs = [SpeciesRow(a.name, b.name, *compute_species_dependence(a, b, ami)) for a, b in combinations(samples, 2)]
    return Comparison(window, distributions, pairs, composition)


def _build_distribution_chart(samples: list[PureWindows], measure: Measure, settings: Settings) -> Chart:
    curves = []
    for colour, sample in enumerate(samples):
        for label in sample.classes:
            values = sample.compute_values(label, measure, settings)
            style: Style = "dashed" if label == "noncoding" else "line"
            if np.isfinite(values).any():
                curves.append((f"{sample.name}, {label}", values[np.isfinite(values)], colour, style))
    if not curves:
        return Chart(note="No window of this length lies entirely in one class. Use a shorter window.")
    bins = Bins.from_values(*(values for _, values, _, _ in curves))
    return bins.build_chart(measure, *(bins.build_series(*curve) for curve in curves))

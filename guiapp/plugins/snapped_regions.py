"""Turns coding intervals into the features of the ORFs or exons that they support."""

import numpy as np

from guiapp.analysis.parameter import Settings
from guiapp.coding.snapping.candidates import Candidates
from guiapp.coding.snapping.model_choice import find_sequence_code, get_genome_model, get_known_code
from guiapp.coding.snapping.support import select_supported, trim_to_signal
from guiapp.coding.snapping.tiles import find_batch_candidates
from guiapp.genome.columns import CategoricalColumn, StringColumn
from guiapp.genome.contig_batches import ContigBatch
from guiapp.genome.feature import ORF_KIND
from guiapp.genome.features import Features
from guiapp.genome.genetic_code import DEFAULT_CODE
from guiapp.genome.genome import Genome
from guiapp.genome.interval_set import IntervalSet
from guiapp.genome.locus import Locus
from guiapp.genome.scored_intervals import ScoredIntervals
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Ints

_STANDARD_CODES = 1, DEFAULT_CODE
_FRAMES = "+1", "+2", "+3", "-1", "-2", "-3"  # As in `reading_frames`, in ASCII.


def snap_locus(
    genome: Genome, locus: Locus, candidates: Candidates, intervals: ScoredIntervals, settings: Settings
) -> Features:
    """Return the regions that overlap `locus`. `intervals` must be complete wherever there are `candidates`."""
    sequence = genome[locus.seqid]
    regions = _select_regions(genome, candidates, _build_signal(intervals, settings), settings)
    regions = regions.take((regions.end > locus.start) & (regions.start < locus.end))
    if sequence.circular_length:  # A region can overlap both ends of `locus`.
        regions = regions.shift(regions.start % sequence.length - regions.start)
        keys = 2 * (regions.start * sequence.length + regions.end - regions.start) + regions.strand
        regions = regions.take(np.unique(keys, return_index=True)[1])
    seqids = CategoricalColumn.repeat(locus.seqid, len(regions.start))
    return _build_features(genome, seqids, regions, [sequence])


def snap_batch(genome: Genome, batch: ContigBatch, intervals: ScoredIntervals, settings: Settings) -> Features:
    """Return the regions of each contig. `intervals` are in the coordinates of `batch`."""
    seqids, offsets = batch.locate(intervals.start)
    signal = _build_signal(intervals, settings, offsets, offsets + batch.lengths[seqids.index])
    regions = _select_regions(genome, find_batch_candidates(genome, batch), signal, settings)
    seqids, offsets = batch.locate(regions.start)
    return _build_features(genome, seqids, regions.shift(-offsets), batch.sequences)


def describe_snapping(genome: Genome) -> str:
    model = get_genome_model(genome)
    target = "stop-free intervals, because genes seem to be spliced" if model.is_spliced else "ORFs"
    code = f" Genetic code {model.code.number}, unless a sequence states another."
    return f"Snapped to {target}.{code if model.code.number not in _STANDARD_CODES else ''}"


def _build_signal(
    intervals: ScoredIntervals, settings: Settings, low: Ints | None = None, high: Ints | None = None
) -> IntervalSet:
    """Widen the central bins of windows to the whole windows, but not beyond `low` and `high`."""
    inset = max(settings.get("window", 0) - settings.get("step", 0), 0) // 2
    return IntervalSet.from_ranges(
        np.clip(intervals.start - inset, low, None), np.clip(intervals.end + inset, None, high)
    )


def _select_regions(genome: Genome, candidates: Candidates, signal: IntervalSet, settings: Settings) -> Candidates:
    select = trim_to_signal if get_genome_model(genome).is_spliced else select_supported
    regions = select(candidates, signal).sort()
    return regions.take(regions.end - regions.start >= settings["min_length"])


def _build_features(
    genome: Genome, seqids: CategoricalColumn, regions: Candidates, sequences: list[Sequence]
) -> Features:
    """`sequences` are those of `seqids.names`. A region states a genetic code that its sequence does not imply."""
    genome_code = get_genome_model(genome).code.number
    inferred_codes = [
        DEFAULT_CODE if get_known_code(sequence) else find_sequence_code(genome, sequence) or genome_code
        for sequence in sequences
    ]
    codes, code_indices = np.unique(inferred_codes, return_inverse=True)
    suffixes = ["" if code in _STANDARD_CODES else f";transl_table={code}" for code in codes.tolist()]
    texts = StringColumn.from_strings(f"Name=coding;frame={frame}{suffix}" for suffix in suffixes for frame in _FRAMES)
    rows = regions.start % 3 + 3 * (regions.strand < 0) + len(_FRAMES) * code_indices[seqids.index]
    return Features.from_arrays(
        seqids, ORF_KIND, regions.start, regions.end, regions.strand, partial5=regions.partial5,
        partial3=regions.partial3, score=regions.score.round(2), attributes=texts.take(rows),
    )  # fmt: skip

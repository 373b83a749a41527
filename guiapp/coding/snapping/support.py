"""Keeps the candidates that the coding intervals support. A slider repeats only this step."""

from dataclasses import replace

import numpy as np

from guiapp.coding.snapping.candidates import Candidates
from guiapp.genome.interval_set import IntervalSet

_MIN_SUPPORTED_FRACTION = 0.25
_MIN_TRIM_LENGTH = 240  # A shorter end can lack a signal by chance, so it keeps its splice site.


def select_supported(candidates: Candidates, signal: IntervalSet) -> Candidates:
    """Return the whole ORFs of which `signal` covers at least a quarter."""
    supported_bases = signal.count_within(candidates.start, candidates.end)
    return candidates.take(supported_bases >= _MIN_SUPPORTED_FRACTION * (candidates.end - candidates.start))


def trim_to_signal(candidates: Candidates, signal: IntervalSet) -> Candidates:
    """Return the exons that overlap `signal`, without the codons before its first base and after its last."""
    exons = candidates.take(signal.count_within(candidates.start, candidates.end) > 0)
    first_bases = signal.get_by_rank(signal.count_below(exons.start))
    last_bases = signal.get_by_rank(signal.count_below(exons.end) - 1)
    trims = np.array([first_bases - exons.start, exons.end - 1 - last_bases]) // 3 * 3
    left_trim, right_trim = trims * (trims >= _MIN_TRIM_LENGTH)
    is_trimmed5, is_trimmed3 = np.where(exons.strand > 0, [left_trim, right_trim], [right_trim, left_trim]) > 0
    start, end = exons.start + left_trim, exons.end - right_trim
    return replace(
        exons, start=start, end=end, partial5=exons.partial5 | is_trimmed5, partial3=exons.partial3 | is_trimmed3
    )

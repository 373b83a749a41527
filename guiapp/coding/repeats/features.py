"""Selects repeats by copy count and length, and converts them to features with Sequence Ontology types."""

import numpy as np

from guiapp.coding.repeats.seeds import MAX_MICROSATELLITE_PERIOD
from guiapp.genome.columns import CategoricalColumn, StringColumn
from guiapp.genome.features import Features
from guiapp.runtime.arrays import Array

_KINDS = "dispersed_repeat", "microsatellite", "minisatellite", "tandem_repeat"
_MAX_PERIODS = 0, MAX_MICROSATELLITE_PERIOD, 100  # Of each kind but the last.


def select_repeats(records: Array, min_copy_count: int, min_length: int) -> Array:
    """Join the abutting records. Each result has the copy count and the period of its longest part."""
    records = records[records["copy_count"] >= min_copy_count]
    is_boundary = np.ones(len(records) + 1, bool)
    is_boundary[1:-1] = records["start"][1:] > records["end"][:-1]
    is_first, is_last = is_boundary[:-1], is_boundary[1:]
    # The period and the copy count break ties, so that the result is the same on either strand.
    keys = records["period"], records["copy_count"], records["end"] - records["start"], np.cumsum(is_first)
    joined = records[np.lexsort(keys)[is_last]]
    joined["start"], joined["end"] = records["start"][is_first], records["end"][is_last]
    return joined[joined["end"] - joined["start"] >= min_length]


def build_features(seqids: str | CategoricalColumn, records: Array) -> Features:
    pairs, rows = np.unique(records[["copy_count", "period"]], return_inverse=True)
    attributes = StringColumn.from_strings(_format_attributes(*pair) for pair in pairs.tolist()).take(rows)
    kinds = CategoricalColumn(_KINDS, np.searchsorted(_MAX_PERIODS, records["period"]).astype(np.int32))
    return Features.from_arrays(seqids, kinds, records["start"], records["end"], attributes=attributes)


def _format_attributes(copy_count: int, period: int) -> str:
    if not period:
        return f"Name={copy_count}+ copies;copy_count={copy_count}"
    return f"Name={copy_count}+ copies of {period} bp;copy_count={copy_count};period={period}"

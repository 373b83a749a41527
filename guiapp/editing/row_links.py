"""Keeps the parents and the order of an annotation's rows while some of them move."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from guiapp.genome.features import Features
from guiapp.genome.hierarchy import match_ids


def renumber_rows(features: Features) -> Features:
    """Return `features` with each row number as `id`, and with the same parents."""
    ids = np.arange(len(features), dtype=np.int32)
    return replace(features, id=ids, parent=match_ids(features.id, features.parent).astype(np.int32))


def merge_rows(parts: Sequence[Features]) -> Features:
    """Join subsets of one result of `renumber_rows`. Rows with equal starts keep their earlier order."""
    stacked = Features.stack(parts)
    return renumber_rows(stacked.take(np.lexsort((stacked.id, stacked.start, stacked.seqid.index))))

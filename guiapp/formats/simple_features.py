"""The fast path of the feature writers, for many ranges that differ only in position and score."""

from collections.abc import Callable, Iterator

import numpy as np

from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.runtime.arrays import Ints
from guiapp.runtime.jobs import checkpoint

_BATCH_ROWS = 4096


def has_simple_ranges(features: Features) -> bool:
    """Whether every feature is one complete, non-empty range and is not a CDS."""
    is_complex = features.kind.is_in("CDS") | features.partial5 | features.partial3
    return bool((~is_complex & (features.piece_count == 1) & (features.end > features.start)).all())


def iter_row_batches[T](
    features: Features, format_seqid: Callable[[str], str], format_feature: Callable[[Feature], T]
) -> Iterator[Iterator[tuple[str, int, int, float, T]]]:
    """Yield batches of (seqid, start, end, score, result of `format_feature`), which runs once per group."""
    seqids, results = list(map(format_seqid, features.seqid.names)), []
    representatives, group_index = _group_features(features)
    for feature in representatives:
        checkpoint()
        results.append(format_feature(feature))
    for first in range(0, len(features), _BATCH_ROWS):
        rows = slice(first, first + _BATCH_ROWS)
        checkpoint()
        yield zip(
            map(seqids.__getitem__, features.seqid.index[rows].tolist()),
            *(column[rows].tolist() for column in (features.start, features.end, features.score)),
            map(results.__getitem__, group_index[rows].tolist()),
            strict=True,
        )


def _group_features(features: Features) -> tuple[Features, Ints]:
    """Group by kind, source, strand and attributes. Return each group's first feature and each row's group."""
    attributes = features.attributes
    columns = features.kind.index, features.source.index, features.strand, attributes.start, attributes.end
    order = np.lexsort(columns)
    starts_group = np.ones(len(order), bool)
    starts_group[1:] = np.any([np.diff(column[order]) != 0 for column in columns], axis=0)
    first_in_group = np.empty_like(order)
    first_in_group[order] = order[starts_group][np.cumsum(starts_group) - 1]
    first_rows = np.sort(order[starts_group])
    return features.take(first_rows), np.searchsorted(first_rows, first_in_group)

"""Filters and sorts the features of a track for a table."""

import numpy as np

from guiapp.genome.feature import LABEL_KEYS
from guiapp.genome.features import Features
from guiapp.genome.qualifier_search import get_value_prefixes, match_text
from guiapp.runtime.arrays import Array, Ints


def select_table_rows(
    features: Features, text: str = "", kind: str = "", column: str = "", descending: bool = False
) -> Ints:
    """Return the rows of `kind` that contain every word of `text`, sorted by `column` with empty values last."""
    is_match = features.kind.is_in(kind) if kind else np.ones(len(features), bool)
    for word in text.split():
        kinds = (name for name in features.kind.names if name.lower() == word.lower())
        is_match &= match_text(features.attributes, word)[0] | features.kind.is_in(*kinds)
    rows = np.flatnonzero(is_match)
    if column in ("", "Locus") or not len(rows):
        return rows[::-1] if descending else rows
    keys = _get_sort_keys(features, rows, column)
    is_empty = keys == b"" if keys.dtype.kind == "S" else np.isnan(keys)
    order = np.argsort(keys[~is_empty], kind="stable")
    return np.append(rows[~is_empty][order[::-1] if descending else order], rows[is_empty])


def _get_sort_keys(features: Features, rows: Ints, column: str) -> Array:
    if keys := {"Name": LABEL_KEYS, "Locus tag": ("locus_tag",), "Product": ("product",)}.get(column):
        return get_value_prefixes(features.attributes.take(rows), keys)
    if column == "Kind":
        ranks = np.argsort(np.argsort([name.lower() for name in features.kind.names]))
        return ranks[features.kind.index[rows]]
    if column == "Length":
        return features.size[rows]
    return -features.strand[rows] if column == "Strand" else features.score[rows]

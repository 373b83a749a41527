"""Gives any subset of a whole prediction the locus tags that its genes have in the whole.

A prediction has no tags until it is written, because the prefix is chosen then. Its `id` column, which slices, filters
and data frames keep, holds the index of each row's gene instead.
"""

from dataclasses import replace
from itertools import count

import numpy as np

from guiapp.formats.export_hierarchy import is_new_gene
from guiapp.genome.features import Features
from guiapp.genome.isoform_names import get_provisional_name
from guiapp.project.tag_numbers import add_locus_tags, list_stop_keys


def index_genes(genes: Features) -> Features:
    keys = list_stop_keys(genes)
    indices = dict(zip(dict.fromkeys(keys), count(), strict=False))
    return replace(genes, id=np.array([indices[key] for key in keys], np.int32))


def tag_indexed_genes(features: Features, prefix: str = "") -> Features:
    """Return `features` unchanged, for the writers to number, unless all are untagged genes of one prediction."""
    is_untagged = (get_provisional_name(row) or (is_new_gene(row) and not row.get("locus_tag")) for row in features)
    if (features.id < 0).any() or not all(is_untagged):
        return features
    pairs = set(zip(list_stop_keys(features), (features.id + 1).tolist(), strict=True))
    numbers = dict(pairs)
    return add_locus_tags(features, numbers, prefix) if len(set(numbers.values())) == len(pairs) else features

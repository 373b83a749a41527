"""Decides which features of a track are shown, and classifies them for display. Needs no Qt."""

import re
from itertools import repeat

import numpy as np

from guiapp.genome.columns import CategoricalColumn
from guiapp.genome.feature import TRANSCRIPT_PARTS
from guiapp.genome.features import Features
from guiapp.genome.hierarchy import CODING_TRANSCRIPTS, match_ids
from guiapp.project.feature_display import FeatureDisplay
from guiapp.runtime.arrays import BoolArray, Ints

GENE_KINDS = "gene", "pseudogene", "ncRNA_gene"
CODING_KINDS = "CDS", "ORF"  # These have a frame and a translation.
PSEUDOGENE = "pseudogene"
_PSEUDO_QUALIFIER = re.compile(r"; ?(?:pseudo(?:gene)?(?:[=;]|$)|(?:\w*biotype|gene_type)=\w*pseudogene)")


def flag_shown(features: Features, display: FeatureDisplay) -> BoolArray:
    """Flag the principal features whose type `display` does not hide."""
    is_shown = flag_principal(features)
    return is_shown & ~get_display_types(features).is_in(*display.hidden_types) if display.hidden_types else is_shown


def flag_principal(features: Features) -> BoolArray:
    """Flag all features but those that another glyph covers: genes with a product, and transcript parts."""
    is_gene, is_part = features.kind.is_in(*GENE_KINDS), features.kind.is_in(*TRANSCRIPT_PARTS)
    is_product = ~is_gene & ~is_part
    if is_product.all():
        return is_product
    start_keys, end_keys = (2 * edge + (features.strand < 0) for edge in (features.start, features.end))
    has_product = _is_in(start_keys, start_keys[is_product]) | _is_in(end_keys, end_keys[is_product])
    has_parts = is_product & ((features.piece_count > 1) | features.kind.is_in("CDS", *CODING_TRANSCRIPTS))
    max_ends = np.append(np.iinfo(np.int64).min, np.maximum.accumulate(features.end[has_parts]))
    is_covered = max_ends[features.start[has_parts].searchsorted(features.start, "right")] >= features.end
    is_covered |= has_product & features.kind.is_in("exon")
    return ~(is_gene & has_product) & ~(is_part & is_covered)


def get_display_types(features: Features) -> CategoricalColumn:
    """Return the kind of each feature, or PSEUDOGENE for a pseudogene and its descendants."""
    kinds, texts = features.kind, features.attributes
    is_pseudo = kinds.is_in(*(name for name in kinds.names if name.startswith("pseudogen")))
    offsets = map(texts.buffer.find, repeat(b"pseudo"), texts.start.tolist(), texts.end.tolist())
    for row in np.flatnonzero(np.fromiter(offsets, np.int64, len(features)) >= 0).tolist():
        is_pseudo[row] |= bool(_PSEUDO_QUALIFIER.search(f";{texts[row]}"))
    if not is_pseudo.any():
        return kinds
    for _ in range(2):  # From a gene to its transcripts, and on to their parts.
        is_pseudo |= _is_in(features.parent, features.id[is_pseudo & (features.id >= 0)])
    names = tuple(dict.fromkeys((*kinds.names, PSEUDOGENE)))
    return CategoricalColumn(names, np.where(is_pseudo, names.index(PSEUDOGENE), kinds.index))


def get_linked_parent_rows(features: Features) -> Ints:
    """Return a row with the id of each feature's `parent`, or -1. Copies across the origin count as one feature."""
    ids, rows = np.unique(features.id, return_index=True)
    return np.where(features.parent < 0, -1, np.append(rows, -1)[match_ids(ids, features.parent)])


def _is_in(values: Ints, members: Ints) -> BoolArray:
    """Like `np.isin`, but several times faster for nearly sorted integers."""
    members = np.append(np.sort(members, kind="stable"), np.iinfo(np.int64).max)
    return np.equal(members[members.searchsorted(values)], values)

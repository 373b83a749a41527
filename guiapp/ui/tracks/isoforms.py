"""Groups the glyphs that are isoforms of one gene, so that they stay together and share a name."""

from functools import lru_cache

import numpy as np

from guiapp.genome.feature import unpack_qualifiers
from guiapp.genome.features import Features
from guiapp.genome.hierarchy import is_transcript
from guiapp.runtime.arrays import Ints

_GENE_KEYS = "gene_id", "Parent", "locus_tag", "gene", "gene_name", "Name"  # The first that is present identifies it.
_MIN_OVERLAP_BASES = 30  # Adjacent genes of an operon overlap by less, so their qualifiers need not be read.


def group_isoforms(features: Features, rows: Ints) -> Ints:
    """Return, for each of `rows`, the index in `rows` of the leftmost overlapping transcript or CDS of its gene."""
    groups, start, end = np.arange(len(rows)), features.start[rows], features.end[rows]
    is_isoform = features.kind.is_in("CDS", *filter(is_transcript, features.kind.names))[rows]
    for is_on_strand in (features.strand[rows] >= 0, features.strand[rows] < 0):
        order = np.flatnonzero(is_isoform & is_on_strand)
        order = order[np.argsort(start[order], kind="stable")]
        overlaps = np.maximum.accumulate(end[order])[:-1] - start[order][1:] >= _MIN_OVERLAP_BASES
        if not overlaps.any():
            continue
        open_groups: dict[str, tuple[int, int]] = {}  # By gene: the first index and the maximum end.
        for index in order[np.append(overlaps, False) | np.append(False, overlaps)].tolist():
            if gene := _parse_gene_key(features.attributes[rows[index]]):
                first, max_end = open_groups.get(gene, (index, end[index]))
                groups[index] = first = first if start[index] < max_end else index
                open_groups[gene] = first, max(max_end, end[index])
    return groups


@lru_cache(2048)
def _parse_gene_key(attributes: str) -> str:
    return next(filter(None, map(dict(unpack_qualifiers(attributes)).get, _GENE_KEYS)), "")

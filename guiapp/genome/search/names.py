"""Finds genes and other features by name or by any other qualifier."""

from collections.abc import Mapping

import numpy as np

from guiapp.genome.feature import TRANSCRIPT_PARTS, Feature
from guiapp.genome.features import Features
from guiapp.genome.hierarchy import get_parent_rows, is_gene, is_transcript
from guiapp.genome.locus import Locus
from guiapp.genome.qualifier_search import match_text
from guiapp.genome.search.hits import Hits
from guiapp.runtime.arrays import BoolArray, Ints


def find_names(text: str, tracks: Mapping[str, Features]) -> list[Hits]:
    """Find `text` in qualifiers, exact matches first. A gene's name also finds each of its isoforms."""
    groups = []
    for track_id, features in tracks.items():
        is_match, is_exact = match_text(features.attributes, text.strip())
        is_exact |= _flag_isoforms(features, is_exact)
        for exact, flags in ((True, is_exact), (False, is_match & ~is_exact)):
            if len(rows := np.flatnonzero(flags)):
                groups.append(Hits(track_id, features, _drop_redundant_rows(features, rows), exact))
    return sorted(groups, key=lambda hits: not hits.exact)


def get_gene_extent(hits: Hits, feature: Feature) -> Locus:
    """Return the range of `feature` and of the hits of its gene. Many files have transcripts but no gene rows.

    The locus has no strand, because it may include features of both: an export of it is not reversed.
    """
    features, extent, gene_keys = hits.features, Locus(feature.seqid, feature.start, feature.end), _get_keys(feature)
    while True:
        rows = np.intersect1d(features.find_overlapping(*extent[:3]), hits.rows)
        rows = rows[(features.start[rows] < extent.start) | (features.end[rows] > extent.end)]
        members = [hit for hit in features.take(rows) if hit.strand == feature.strand and _get_keys(hit) & gene_keys]
        if not members:
            return extent
        start, end = min(hit.start for hit in members), max(hit.end for hit in members)
        extent = Locus(feature.seqid, min(start, extent.start), max(end, extent.end))


def _get_keys(feature: Feature) -> set[str | int]:
    """Return the ids and names of which two rows of one gene share at least one."""
    name = next(filter(None, map(feature.get, ("gene", "gene_name", "gene_id", "locus_tag", "Name"))), "")
    keys: list[str | int] = [feature.id, feature.parent, name]
    return {key for key in keys if key not in (-1, "")}


def _flag_isoforms(features: Features, is_selected: BoolArray) -> BoolArray:
    """Flag the transcripts of each selected gene that has several."""
    is_child = np.isin(features.parent, features.id[is_selected & (features.id >= 0)])
    is_child &= features.kind.is_in(*filter(is_transcript, features.kind.names))
    parents, counts = np.unique(features.parent[is_child], return_counts=True)
    return is_child & np.isin(features.parent, parents[counts > 1])


def _drop_redundant_rows(features: Features, rows: Ints) -> Ints:
    """Drop transcript parts unless they are alone, and a gene or transcript whose only child hit has its range."""
    if not (is_part := features.kind.take(rows).is_in(*TRANSCRIPT_PARTS)).all():
        rows = rows[~is_part]
    hits = features.take(rows)
    ranges = np.column_stack([hits.seqid.index, hits.start, hits.end, hits.strand])
    parents = get_parent_rows(hits)
    children = np.flatnonzero(parents >= 0)
    child_counts = np.bincount(parents[children], minlength=len(rows))
    is_redundant = np.zeros(len(rows), bool)
    is_redundant[parents[children][(ranges[children] == ranges[parents[children]]).all(axis=1)]] = True
    # The transcript that links a gene to its CDS may be no hit itself.
    is_gene_row = hits.kind.is_in(*filter(is_gene, hits.kind.names))
    is_redundant[:-1] |= is_gene_row[:-1] & ~is_gene_row[1:] & (ranges[:-1] == ranges[1:]).all(axis=1)
    return rows[~is_redundant | (child_counts > 1)]

"""Infers the links between genes, transcripts, exons and CDS, and looks them up."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from guiapp.genome.columns import StringColumn, argsort_pairs, compute_offsets, expand_ranges, make_sort_keys
from guiapp.genome.feature import TRANSCRIPT_PARTS
from guiapp.genome.features import Features
from guiapp.genome.link_graph import MAX_DEPTH, find_invalid_links
from guiapp.genome.qualifier_search import hash_values
from guiapp.runtime.arrays import BoolArray, Ints
from guiapp.runtime.jobs import checkpoint

GENE, TRANSCRIPT, PART = range(3)  # The ranks. A feature that is neither gene nor transcript is a part.
# CDS rows under one parent are separate proteins if they have different values for one of these keys.
PROTEIN_KEYS = "protein_id", "proteinId", "Derives_from", "locus_tag", "gene", "product"
CODING_TRANSCRIPTS = "mRNA", "transcript"

_TAG_KEYS = "locus_tag", "gene", "gene_id"  # A feature's tag is the first of these that it has.
_CANDIDATE_COUNT = 20  # Preceding features that are tried as the parent of each feature.
_PAIR_BUDGET = 8_000_000  # More candidates are tried while the pair count stays below this.
_BATCH_PAIRS = 1 << 16


class _Pairs(NamedTuple):
    """Rows of features and of candidate parents that contain them, in positional order."""

    child: Ints
    parent: Ints
    has_same_introns: BoolArray  # Whether the parent, clipped to the child's range, has the child's pieces.

    def take(self, mask: BoolArray) -> _Pairs:
        return _Pairs(self.child[mask], self.parent[mask], self.has_same_introns[mask])


def is_gene(kind: str) -> bool:
    return kind.endswith("gene")


def is_transcript(kind: str) -> bool:
    return kind.endswith(("RNA", "transcript"))


@lru_cache(1024)
def get_rank(kind: str) -> int:
    return GENE if is_gene(kind) else TRANSCRIPT if is_transcript(kind) else PART


def link_features(features: Features, warnings: list[str] | None = None) -> Features:
    """Return `features` with each row number as `id`, and the id of each inferred parent as `parent`."""
    ids = np.arange(len(features), dtype=np.int32)
    parents = infer_parent_rows(features, warnings).astype(np.int32)
    return replace(features, id=ids, parent=parents, attributes=replace(features.attributes, hashes={}))


def get_gene_rows(features: Features, feature_id: int) -> Ints:
    """Return the ascending rows of the top-level ancestor of `feature_id` and of all its descendants.

    `features` may be any subset of one linked annotation, in any order. If the subset lacks an ancestor, the
    search stops there and returns the descendants of that ancestor. An id of -1 has no rows.
    """
    if feature_id < 0:
        return np.empty(0, np.int64)
    lineage = [feature_id]
    while (parents := features.parent[features.id == lineage[-1]].tolist()) and parents[0] not in (-1, *lineage):
        lineage.append(parents[0])
    is_member, is_child = features.id == lineage[-1], features.parent == lineage[-1]
    while len(ids := features.id[is_child & ~is_member]):
        is_member |= is_child
        is_child = np.isin(features.parent, ids[ids >= 0])
    return np.flatnonzero(is_member)


def get_parent_rows(features: Features) -> Ints:
    """Return the row of each feature's parent, or -1. The links are inferred if ids are missing or collide."""
    if len(np.unique(features.id[features.id >= 0])) < len(features):
        return infer_parent_rows(features)
    return match_ids(features.id, features.parent)


def infer_parent_rows(features: Features, warnings: list[str] | None = None) -> Ints:
    """Return the row of each feature's parent, or -1, regardless of the `id` and `parent` columns.

    The parent is on the same sequence, and is the first of these that exists:

    1. the feature whose `ID` is the first `Parent` value (the GTF reader restates its ids as these);
    2. for a CDS, a transcript that has the same introns, no other CDS and no conflicting tag;
    3. for a CDS, a containing mRNA with the same tag and no other CDS;
    4. for an exon, intron or UTR, a containing transcript with the same tag;
    5. a containing gene with the same tag.

    A link that closes a cycle or exceeds `MAX_DEPTH` is dropped. The latter is reported in `warnings`.
    """
    ranks, parent_rows = _get_ranks(features), np.full(len(features), -1)
    parent_ids = _hash_links(features.attributes, "Parent")
    children = np.flatnonzero(parent_ids)
    if not len(children) and (ranks == PART).all():
        return parent_rows
    positions = _get_positions(features, ranks)
    if len(children):
        ids = _hash_links(features.attributes, "ID")
        parent_rows[children] = _match_parents(features, positions, ids, children, parent_ids[children])
    is_orphan = parent_rows < 0
    # A feature that names an absent transcript is no part of another one.
    is_part = is_orphan & (parent_ids == 0) & features.kind.is_in("CDS", *TRANSCRIPT_PARTS)
    compare_tags = partial(_compare_tags, features)
    _link_orphans(features, positions, features.seqid.index, compare_tags, parent_rows, is_orphan, is_part)
    linked = np.flatnonzero(parent_rows >= 0)
    cyclic, too_deep = find_invalid_links(positions, linked, parent_rows[linked])
    parent_rows[linked[cyclic + too_deep]] = -1
    if too_deep and warnings is not None:
        row = int(linked[too_deep[0]])
        warnings.append(
            f"Its Parent attributes nest features more than {MAX_DEPTH} levels deep, the limit. The chain was cut at "
            f"{features.seqid[row]}:{features.start[row] + 1}-{features.end[row]}"
            + (f" and {len(too_deep) - 1:,} more features." if len(too_deep) > 1 else ".")
        )
    return parent_rows


def infer_export_links(
    features: Features, ids: Ints, tags: Ints, children: Ints, parent_ids: Ints
) -> tuple[Ints, Ints]:
    """Infer the links that exports write: those of `infer_parent_rows`, for transcripts and CDS with equal tags.

    `ids` and `tags` hold a hash for each row, or 0. `parent_ids` holds the hash of every `Parent` value and
    `children` the row that states it. Returns the row that each of those values names, and the row of each
    feature's inferred parent; -1 where there is none.
    """
    ranks, is_cds = _get_ranks(features), features.kind.is_in("CDS")
    positions, parent_rows = _get_positions(features, ranks), np.full(len(features), -1)
    id_parents = _match_parents(features, positions, ids, children, parent_ids)
    np.maximum.at(parent_rows, children, id_parents)
    is_orphan = is_cds | (ranks == TRANSCRIPT)
    is_orphan[children] = False

    def compare_tags(pairs: _Pairs) -> tuple[BoolArray, BoolArray]:
        return tags[pairs.child] != 0, np.zeros(len(pairs.child), bool)

    groups = np.unique(tags + features.seqid.index, return_inverse=True)[1]
    _link_orphans(features, positions, groups, compare_tags, parent_rows, is_orphan, is_orphan & is_cds)
    # A gene gets only its first CDS by tag: two CDS rows would read as the pieces of one.
    cds, first_cds = np.flatnonzero(is_cds & (parent_rows >= 0)), np.full(len(features), len(features))
    np.minimum.at(first_cds, parent_rows[cds], positions[cds])
    parent_rows[cds[positions[cds] > first_cds[parent_rows[cds]]]] = -1
    parents = np.append(id_parents, np.where(is_orphan, parent_rows, -1))
    cyclic, too_deep = find_invalid_links(positions, np.append(children, np.arange(len(features))), parents)
    parents[cyclic + too_deep] = -1
    return parents[: len(children)], parents[len(children) :]


def _link_orphans(
    features: Features, positions: Ints, groups: Ints, compare_tags: Callable[[_Pairs], tuple[BoolArray, BoolArray]],
    parent_rows: Ints, is_orphan: BoolArray, is_part: BoolArray,
) -> None:  # fmt: skip
    """Fill in `parent_rows` by rules 2 to 5 of `infer_parent_rows`, within each of `groups`.

    Only rows in `is_part` may join a transcript, and only those in `is_orphan` a gene.
    """
    ranks, is_cds = _get_ranks(features), features.kind.is_in("CDS")
    for rank, is_eligible in ((TRANSCRIPT, is_part), (GENE, is_orphan)):
        orphans = is_eligible & (parent_rows < 0) & (ranks > rank)
        limit = max(_CANDIDATE_COUNT, _PAIR_BUDGET // max(int(orphans.sum()), 1))
        pairs = _find_pairs(features, positions, groups, orphans, ranks == rank, limit)
        if not len(pairs.child):
            continue
        has_same_tag, has_conflict = compare_tags(pairs)
        if rank == TRANSCRIPT:
            is_spliced_alike = pairs.has_same_introns & features.kind.is_in(*CODING_TRANSCRIPTS)[pairs.parent]
            is_mrna = features.kind.is_in("mRNA")[pairs.parent]
            for is_match in (is_spliced_alike & ~has_conflict, is_mrna & has_same_tag):
                is_free = ~np.isin(pairs.parent, parent_rows[is_cds])
                _assign_exclusively(parent_rows, pairs.take(is_cds[pairs.child] & is_match & is_free))
            has_same_tag &= ~is_cds[pairs.child]
        _assign_first(parent_rows, pairs.take(has_same_tag))


def match_ids(ids: Ints, parent_ids: Ints, positions: tuple[Ints, Ints] | None = None) -> Ints:
    """Return the index in `ids` of each of `parent_ids`, or -1.

    `positions` holds a position for each entry of the two arrays. A repeated id resolves to the last of its
    entries that lies before the child or, without `positions`, to -1.
    """
    if not len(ids):
        return np.full(len(parent_ids), -1)
    order = np.argsort(ids)
    sorted_ids = ids[order]
    first = sorted_ids.searchsorted(parent_ids).clip(max=len(ids) - 1)
    is_known = sorted_ids[first] == parent_ids
    is_repeated = is_known & np.append(sorted_ids[1:] == sorted_ids[:-1], False)[first]
    matches = np.where(is_known & ~is_repeated, order[first], -1)
    if positions and is_repeated.any():
        order, first = np.lexsort((positions[0], ids)), first[is_repeated]
        keys = make_sort_keys(sorted_ids.searchsorted(sorted_ids), positions[0][order])
        last = keys.searchsorted(make_sort_keys(first, positions[1][is_repeated])) - 1
        matches[is_repeated] = np.where(last >= first, order[last], -1)
    return matches


def _hash_links(attributes: StringColumn, key: str) -> Ints:
    """Return the hash of each row's `ID` or first `Parent`, as `key` says; 0 if it has none. Do not modify it."""
    if key in attributes.hashes:
        return attributes.hashes[key]
    return hash_values(attributes, key, split_commas=key == "Parent")


def _get_ranks(features: Features) -> Ints:
    return np.array([get_rank(kind) for kind in features.kind.names], np.int8)[features.kind.index]


def _get_positions(features: Features, ranks: Ints) -> Ints:
    """Number the rows by sequence and start, with parents first among those that start together."""
    positions = np.empty(len(features), np.int64)
    positions[argsort_pairs(features.seqid.index, (PART + 1) * features.start + ranks)] = np.arange(len(features))
    return positions


def _match_parents(features: Features, positions: Ints, ids: Ints, children: Ints, parent_ids: Ints) -> Ints:
    """Return the row that each of `parent_ids` names on the sequence of its child, or -1."""
    rows, seqids = np.flatnonzero(ids), features.seqid.index
    keys, parent_keys = ids[rows] + seqids[rows], parent_ids + seqids[children]
    return np.append(rows, -1)[match_ids(keys, parent_keys, (positions[rows], positions[children]))]


def _find_pairs(
    features: Features, positions: Ints, groups: Ints, is_child: BoolArray, is_parent: BoolArray, limit: int
) -> _Pairs:
    """Pair each child with those of the last `limit` preceding parents of its group that contain it."""
    children, parents = np.flatnonzero(is_child), np.flatnonzero(is_parent)
    batches = [_Pairs(children[:0], parents[:0], is_child[:0])]
    if not len(children) or not len(parents):
        return batches[0]
    children = children[np.argsort(positions[children])]
    parents = parents[np.lexsort((positions[parents], groups[parents]))]
    keys = make_sort_keys(groups[parents], positions[parents])
    last = keys.searchsorted(make_sort_keys(groups[children], positions[children]))
    max_ends = np.maximum.accumulate(make_sort_keys(groups[parents], features.end[parents]))
    first = max_ends.searchsorted(make_sort_keys(groups[children], features.end[children]))
    first = first.clip(last - limit, last)
    child, parent = np.repeat(children, last - first), parents[expand_ranges(first, last)]
    is_spanned = features.end[child] <= features.end[parent]
    child, parent = child[is_spanned], parent[is_spanned]
    for start in range(0, len(child), _BATCH_PAIRS):
        checkpoint()
        batch = slice(start, start + _BATCH_PAIRS)
        batches.append(_select_containing(features, child[batch], parent[batch]))
    return _Pairs(*map(np.concatenate, zip(*batches, strict=True)))


def _select_containing(features: Features, child: Ints, parent: Ints) -> _Pairs:
    """Keep the pairs in which each piece of the child lies within one piece of the parent, on its strand."""
    starts, ends, strands = features.piece_start, features.piece_end, features.piece_strand
    parents = np.unique(parent)
    outer = features.get_piece_indices(parents)
    outer_groups = 3 * np.repeat(parents, features.piece_count[parents]) + strands[outer]
    order = np.lexsort((starts[outer], outer_groups))
    outer, outer_groups = outer[order], outer_groups[order]
    inner, counts = features.get_piece_indices(child), features.piece_count[child]
    groups, offsets = 3 * np.repeat(parent, counts) + strands[inner], compute_offsets(counts)[:-1]
    keys = make_sort_keys(outer_groups, starts[outer])
    index = keys.searchsorted(make_sort_keys(groups, starts[inner]), "right") - 1
    max_ends = np.maximum.accumulate(make_sort_keys(outer_groups, ends[outer])).imag
    is_inside = (index >= 0) & (outer_groups[index] == groups) & (ends[inner] <= max_ends[index])
    is_equal = starts[inner] == np.maximum(starts[outer[index]], np.repeat(features.start[child], counts))
    is_equal &= ends[inner] == np.minimum(ends[outer[index]], np.repeat(features.end[child], counts))
    skips_none = np.maximum.reduceat(index, offsets) - np.minimum.reduceat(index, offsets) == counts - 1
    pairs = _Pairs(child, parent, np.logical_and.reduceat(is_equal, offsets) & skips_none)
    return pairs.take(np.logical_and.reduceat(is_inside, offsets))


def _compare_tags(features: Features, pairs: _Pairs) -> tuple[BoolArray, BoolArray]:
    """Flag the pairs that have the same tag, and those that have different values for any tag key."""
    rows, index = np.unique(np.append(pairs.child, pairs.parent), return_inverse=True)
    attributes, index = features.attributes.take(rows), index.reshape(2, -1)
    tags, has_conflict = np.zeros(index.shape, np.int64), np.zeros(len(pairs.child), bool)
    for key in _TAG_KEYS:
        values = hash_values(attributes, key)[index]
        has_conflict |= values.all(axis=0) & (values[0] != values[1])
        tags = np.where(tags, tags, values)
    return (tags[0] == tags[1]) & (tags[0] != 0), has_conflict


def _assign_first(parent_rows: Ints, pairs: _Pairs) -> None:
    """Give each child its first candidate."""
    is_first = np.diff(pairs.child, prepend=-1) != 0
    parent_rows[pairs.child[is_first]] = pairs.parent[is_first]


def _assign_exclusively(parent_rows: Ints, pairs: _Pairs) -> None:
    """Give each child that has no parent the first candidate that no earlier child has taken."""
    pairs = pairs.take(parent_rows[pairs.child] < 0)
    child_by_parent, previous_child = dict[int, int](), -1
    for child, parent in zip(pairs.child.tolist(), pairs.parent.tolist(), strict=True):
        if child != previous_child and parent not in child_by_parent:
            child_by_parent[parent] = previous_child = child
    parent_rows[list(child_by_parent.values())] = list(child_by_parent)

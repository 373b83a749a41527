"""Decides which rows are the pieces of one feature. A row's leader is the row that describes its feature."""

import re

import numpy as np

from guiapp.formats.gff.attributes import hash_attribute
from guiapp.formats.gff.rows import NO_KEY, Rows
from guiapp.genome.columns import argsort_pairs, find_first_equal, hash_rows
from guiapp.genome.hierarchy import PART, PROTEIN_KEYS, get_rank, is_transcript, match_ids
from guiapp.runtime.arrays import BoolArray, Ints

# These group CDS rows that have no `ID` or `Parent`. Several CDS may share a value of the second kind.
_IDENTIFIER_KEYS = "protein_id", "transcript_id"
_NAME_KEYS = "locus_tag", "gene_id", "Name", "name", "gene"
_REPEAT_KIND = re.compile(r"(?i)repeat|transpos")
_MAX_OVERLAP = 30  # In bases. The pieces of a frameshift overlap by a few.


def disambiguate_parents(rows: Rows) -> None:
    """Give distinct IDs to genes or transcripts that share one. Link each child to the last one before it."""
    named = np.flatnonzero(_flag_containers(rows) & (rows.id != NO_KEY))
    keys = rows.hash_ids(named)
    is_reused = _get_group_sizes(find_first_equal(keys, rows.kind.index[named])) > 1
    if not is_reused.any():
        return
    parent_keys, named, keys = hash_rows(rows.parent, rows.seqid.index), named[is_reused], keys[is_reused]
    children = np.flatnonzero(np.isin(parent_keys, keys))
    index = match_ids(keys, parent_keys[children], (rows.start[named], rows.start[children] + 1))
    rows.id[named] = hash_rows(keys, np.arange(len(named)))
    rows.parent[children] = hash_rows(parent_keys[children], index)


def find_leaders(rows: Rows, circular: set[str]) -> Ints:
    """Return, for each row, the first row of its feature. `circular` holds seqids."""
    leader, is_cds, seqid = np.arange(len(rows.start)), rows.kind.is_in("CDS"), rows.seqid.index
    is_joinable = ~_flag_containers(rows) & (rows.keeps_order | ~rows.kind.is_in("exon"))
    named = np.flatnonzero(is_joinable & (rows.id != NO_KEY))
    first = find_first_equal(rows.id[named], rows.parent[named], seqid[named], rows.kind.index[named])
    leader[named] = named[first]
    is_grouped, is_orphan = _get_group_sizes(leader) > 1, rows.parent == NO_KEY
    _split_unrelated_rows(rows, leader, np.flatnonzero(is_grouped & is_orphan & ~is_cds & ~rows.keeps_order))
    _join_by_identifier(rows, leader, np.flatnonzero(is_cds & is_orphan & (rows.id == NO_KEY)))
    # Many programs give each piece of a CDS a different ID, or none, and group the pieces by their parent.
    children = np.flatnonzero(is_cds & ~is_orphan)
    first_sibling = find_first_equal(rows.parent[children], seqid[children])
    all_single = np.bincount(first_sibling, is_grouped[children], len(children))[first_sibling] == 0
    leader[children[all_single]] = children[first_sibling[all_single]]
    is_uncertain = is_cds & (is_orphan | ~is_grouped) & (_get_group_sizes(leader) > 1)
    _split_proteins(rows, leader, np.flatnonzero(is_uncertain))

    grouped = np.flatnonzero(_get_group_sizes(leader) > 1)
    _flag_trans_splicing(rows, leader, grouped[is_cds[grouped]], circular)
    grouped = grouped[argsort_pairs(leader[grouped], rows.start[grouped])]
    left, right = grouped[:-1], grouped[1:]
    # Rows that overlap more than a frameshift does, or lie on opposite strands, are separate features.
    conflicts = (rows.start[right] < rows.end[left] - _MAX_OVERLAP) | (rows.start[right] == rows.start[left])
    conflicts |= (rows.end[right] == rows.end[left]) | (rows.strand[right] != rows.strand[left])
    split_leaders = leader[right[(leader[left] == leader[right]) & conflicts & ~rows.keeps_order[right]]]
    return np.where(np.isin(leader, split_leaders), np.arange(len(leader)), leader)


def _flag_containers(rows: Rows) -> BoolArray:
    """Flag the genes and transcripts that consist of one row."""
    return rows.kind.is_in(*(kind for kind in rows.kind.names if get_rank(kind) < PART)) & ~rows.keeps_order


def _get_group_sizes(leader: Ints) -> Ints:
    return np.bincount(leader, minlength=len(leader))[leader]


def _split_unrelated_rows(rows: Rows, leader: Ints, members: Ints) -> None:
    """Separate the `members` whose shared ID names a family: repeats, and rows that joining would lose data of."""
    texts = rows.attributes.take(members).tolist()
    attributes = np.fromiter((hash(text.replace(";partial=true", "")) for text in texts), np.int64, len(texts))
    first = members[find_first_equal(leader[members], attributes, rows.score[members].view(np.int64))]
    is_repeat = rows.kind.is_in(*filter(_REPEAT_KIND.search, rows.kind.names))[members]
    members = members[is_repeat | np.isin(leader[members], leader[members[first != leader[members]]])]
    leader[members] = members


def _join_by_identifier(rows: Rows, leader: Ints, members: Ints) -> None:
    """Join the `members` that have the same value for the first identifier or name that they have."""
    for key in (*_IDENTIFIER_KEYS, *_NAME_KEYS):
        if not len(members):
            return
        values = hash_attribute(rows.attributes.take(members), key)
        named, members = members[values != NO_KEY], members[values == NO_KEY]
        first = named[find_first_equal(values[values != NO_KEY], rows.seqid.index[named])]
        is_joined = _flag_split_codons(rows, named, first) if key in _NAME_KEYS else slice(None)
        leader[named[is_joined]] = first[is_joined]


def _flag_split_codons(rows: Rows, members: Ints, groups: Ints) -> BoolArray:
    """Flag the `members` of each group in which every phase follows from the row before it, and one is not 0."""
    order = np.lexsort((np.where(rows.strand[members] < 0, -1, 1) * rows.start[members], groups))
    is_junction = groups[order[1:]] == groups[order[:-1]]
    before, after = order[:-1][is_junction], order[1:][is_junction]
    phases = rows.phase[members[after]]
    is_broken = phases != _compute_next_phases(rows, members[before])
    return np.isin(groups, groups[after[phases > 0]]) & ~np.isin(groups, groups[after[is_broken]])


def _compute_next_phases(rows: Rows, pieces: Ints) -> Ints:
    """Return the phase that the piece after each of `pieces` must have."""
    return (rows.phase[pieces] - (rows.end[pieces] - rows.start[pieces])) % 3


def _split_proteins(rows: Rows, leader: Ints, members: Ints) -> None:
    """Split each group of `members` that has several values for one of `PROTEIN_KEYS`, as in an operon."""
    attributes = rows.attributes.take(members)
    for key in PROTEIN_KEYS if len(members) else ():
        values = hash_attribute(attributes, key)
        if not len(named := members[values != NO_KEY]):
            continue
        group_values = np.zeros(len(leader), np.int64)  # Any one value of each group.
        group_values[leader[named]] = values[values != NO_KEY]
        differs = (values != NO_KEY) & (values != group_values[leader[members]])
        is_split = np.isin(leader[members], leader[members[differs]])
        split = members[is_split]
        leader[split] = split[find_first_equal(leader[split], values[is_split])]


def _flag_trans_splicing(rows: Rows, leader: Ints, pieces: Ints, circular: set[str]) -> None:
    """Keep the file order of those `pieces` of a CDS that are trans-spliced, and not merely unsorted or unrelated."""
    pieces = pieces[np.argsort(leader[pieces], kind="stable")]
    is_same_feature = leader[pieces[1:]] == leader[pieces[:-1]]
    previous, current = pieces[:-1][is_same_feature], pieces[1:][is_same_feature]  # The two sides of each junction.

    def flag_any_junction(flags: BoolArray) -> BoolArray:
        return (np.bincount(leader[current[flags]], minlength=len(leader)) > 0)[leader[current]]

    steps, changes_strand = rows.start[current] - rows.start[previous], rows.strand[current] != rows.strand[previous]
    changes_direction = (steps < 0) & flag_any_junction(steps > 0)
    is_stated = (rows.is_trans_spliced | rows.flag_children(rows.is_trans_spliced))[current]
    is_ordered = is_stated & (changes_strand | (steps < 0))
    if (changes_strand | changes_direction).any():
        has_consistent_phases = ~flag_any_junction(rows.phase[current] != _compute_next_phases(rows, previous))
        splits_codon = has_consistent_phases & flag_any_junction(rows.phase[current] > 0)
        has_transcript = rows.flag_children(rows.kind.is_in(*filter(is_transcript, rows.kind.names)))[current]
        is_ordered |= changes_strand & (has_transcript | splits_codon)
        # Trans-splicing is common in the circular genomes of plastids and mitochondria.
        is_plausible = rows.seqid.is_in(*circular)[current] & ((rows.parent[current] != NO_KEY) | splits_codon)
        is_ordered |= is_plausible & (changes_strand | changes_direction)
    rows.keeps_order |= np.isin(leader, leader[current[is_ordered]])

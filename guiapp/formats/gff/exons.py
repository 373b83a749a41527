"""Gives each transcript its pieces: its exon rows or, if it has none, those that its CDS and UTR rows imply."""

import re

import numpy as np

from guiapp.formats.gff.rows import NO_KEY, Rows
from guiapp.formats.io.cells import hash_cells
from guiapp.genome.columns import StringColumn, argsort_pairs, flag_members, hash_rows
from guiapp.genome.feature import TRANSCRIPT_PARTS
from guiapp.genome.hierarchy import is_transcript, match_ids
from guiapp.runtime.arrays import BoolArray, Ints

_PART_KINDS = "CDS", *(kind for kind in TRANSCRIPT_PARTS if kind.upper().endswith("UTR"))
_MIN_INTRON_LENGTH = 4  # A shorter gap is a frameshift, or a stop codon that the CDS omits.
_TOPOLOGY_ONLY = re.compile(r"ID=[^;]*;Is_circular=true")


def clip_terminal_introns(rows: Rows) -> None:
    """Make a transcript that begins or ends in an intron partial, and end it at its exon. Its CDS is partial too."""
    introns, transcripts = rows.match_transcripts(np.flatnonzero(rows.kind.is_in("intron")))
    at_left, at_right = rows.start[introns] == rows.start[transcripts], rows.end[introns] == rows.end[transcripts]
    is_inside = (rows.start[introns] >= rows.start[transcripts]) & (rows.end[introns] <= rows.end[transcripts])
    for is_terminal, edges, intron_edges, flags, side in (
        (is_inside & at_left & ~at_right, rows.start, rows.end, rows.open_left, 1),
        (is_inside & at_right & ~at_left, rows.end, rows.start, rows.open_right, -1),
    ):
        clipped, new_edges = transcripts[is_terminal], intron_edges[introns[is_terminal]]
        is_valid = side * (intron_edges[clipped] - new_edges) > 0  # Two terminal introns may meet.
        if not len(clipped := clipped[is_valid]):
            continue
        edges[clipped], flags[clipped] = new_edges[is_valid], True
        cds, codons = (np.flatnonzero(rows.kind.is_in(*kinds)) for kinds in (["CDS"], ["start_codon", "stop_codon"]))
        cds_edges = hash_rows(rows.hash_parents(cds), edges[cds])
        has_codon = flag_members(cds_edges, hash_rows(rows.hash_parents(codons), edges[codons]))
        flags[cds[flag_members(cds_edges, hash_rows(rows.hash_ids(clipped), edges[clipped])) & ~has_codon]] = True


def select_pieces(rows: Rows, leader: Ints) -> tuple[Ints, Ints]:
    """Return the row and the leader of each piece. A transcript's pieces are its exon rows."""
    exons: Ints = np.flatnonzero(rows.kind.is_in("exon"))
    extra_names = StringColumn.from_bytes([parent for _, parent in rows.extra_parents])
    parents = np.concatenate([rows.parent[exons], hash_cells(extra_names)])
    exons = np.concatenate([exons, np.array([row for row, _ in rows.extra_parents], np.int64)])
    exons, transcripts = _match_exons(rows, exons, parents, leader)
    is_dropped = np.zeros(len(leader), bool)
    is_dropped[transcripts] = True
    # These rows state only a transcript's pieces or a sequence's topology, and the writer regenerates them.
    lacks_source = rows.source.is_in("")
    for row in exons[(lacks_source & (rows.id == NO_KEY))[exons]].tolist():
        is_dropped[row] |= ";" not in rows.attributes[row]
    for row in np.flatnonzero(rows.kind.is_in("region") & lacks_source & (rows.start == 0)).tolist():
        is_dropped[row] |= _TOPOLOGY_ONLY.fullmatch(rows.attributes[row]) is not None
    kept = np.flatnonzero(~is_dropped)
    pieces = np.concatenate([kept, exons], dtype=np.int32)
    return pieces, np.concatenate([leader[kept], transcripts], dtype=np.int32)


def _match_exons(rows: Rows, exons: Ints, parents: Ints, leader: Ints) -> tuple[Ints, Ints]:
    """Return those of `exons` that make up their transcript, and the transcript's row for each."""
    is_single_row = (np.bincount(leader, minlength=len(leader)) == 1) & (rows.id != NO_KEY)
    candidates = np.flatnonzero(is_single_row & ~rows.kind.is_in("gene", "CDS", "exon"))
    if not len(candidates) or not len(exons):
        return exons[:0], exons[:0]
    index = match_ids(rows.hash_ids(candidates), hash_rows(parents, rows.seqid.index[exons]))
    exons, transcripts = exons[index >= 0], candidates[index[index >= 0]]
    low, high = _compute_extents(rows, exons, transcripts)
    is_matched = ((low == rows.start) & (high == rows.end))[transcripts]
    is_short = ~is_matched & ((low >= rows.start) & (high <= rows.end))[transcripts]
    is_short &= rows.kind.is_in(*filter(is_transcript, rows.kind.names))[transcripts]
    if is_short.any():
        is_matched[is_short] = _fit_short_exons(rows, exons[is_short], transcripts[is_short])
    return exons[is_matched], transcripts[is_matched]


def _compute_extents(rows: Rows, children: Ints, parents: Ints) -> tuple[Ints, Ints]:
    """Return, for each row, the lowest start and the highest end of those `children` whose parent it is."""
    low, high = np.full(len(rows.start), np.iinfo(np.int64).max), np.zeros(len(rows.start), np.int64)
    np.minimum.at(low, parents, rows.start[children])
    np.maximum.at(high, parents, rows.end[children])
    return low, high


def _fit_short_exons(rows: Rows, exons: Ints, transcripts: Ints) -> BoolArray:
    """Extend `exons`, which stop short of their `transcripts`, over the CDS and UTR rows that adjoin them.

    Flag the exons that then cover those rows. The others are only some of the exons of their transcript.
    """
    low, high = _compute_extents(rows, exons, transcripts)
    parts, parents = rows.match_transcripts(np.flatnonzero(rows.kind.is_in(*_PART_KINDS)))
    is_detached = (rows.end[parts] < low[parents]) | (rows.start[parts] > high[parents])
    is_covered = ~np.isin(transcripts, parents[is_detached])
    exons, transcripts = exons[is_covered], transcripts[is_covered]
    part_low, part_high = _compute_extents(rows, parts, parents)
    is_first, is_last = rows.start[exons] == low[transcripts], rows.end[exons] == high[transcripts]
    np.minimum.at(rows.start, exons[is_first], part_low[transcripts[is_first]])
    np.maximum.at(rows.end, exons[is_last], part_high[transcripts[is_last]])
    return is_covered


def add_implied_exons(rows: Rows, pieces: Ints, leaders: Ints) -> tuple[Rows, Ints, Ints]:
    """Return the arguments of `build_features`, with unspliced transcripts split at the gaps between parts."""
    parents, parts = _find_transcript_parts(rows, pieces, leaders)
    gap_lengths = rows.start[parts[1:]] - rows.end[parts[:-1]]
    introns = np.flatnonzero((parents[1:] == parents[:-1]) & (gap_lengths >= _MIN_INTRON_LENGTH))
    if not len(introns):
        return rows, pieces, leaders
    spliced = np.unique(parents[introns])
    parents = np.concatenate([spliced, parents[introns]])
    starts = rows.start[np.concatenate([spliced, parts[introns + 1]])]
    ends = rows.end[np.concatenate([spliced, parts[introns]])]
    count, is_kept = len(rows.start), ~np.isin(pieces, spliced)
    rows = rows.take(np.concatenate([np.arange(count), np.sort(parents)]))
    rows.start[count:], rows.end[count:] = (edges[argsort_pairs(parents, edges)] for edges in (starts, ends))
    exons = np.arange(count, len(rows.start))
    rows.open_left[exons] = rows.open_right[exons] = False  # The transcript's own row states its partial ends.
    return rows, np.append(pieces[is_kept], exons), np.append(leaders[is_kept], np.sort(parents))


def _find_transcript_parts(rows: Rows, pieces: Ints, leaders: Ints) -> tuple[Ints, Ints]:
    """Return the transcript row and the row of each CDS or UTR piece, sorted by transcript and start.

    A transcript is included only if it has one CDS and no exon, and contains all its parts on its strand.
    """
    is_candidate = rows.kind.is_in(*filter(is_transcript, rows.kind.names)) & (rows.id != NO_KEY)
    if not len(transcripts := pieces[(is_candidate & ~rows.keeps_order)[pieces]]):
        return transcripts, transcripts
    keys, first = np.unique(rows.hash_ids(transcripts), return_index=True)
    children = np.flatnonzero(rows.kind.is_in("exon", *_PART_KINDS)[pieces])
    parent_keys = rows.hash_parents(pieces[children])
    index = np.minimum(np.searchsorted(keys, parent_keys), len(keys) - 1)
    is_matched = keys[index] == parent_keys
    parents, parts = transcripts[first[index[is_matched]]], pieces[children[is_matched]]
    is_irregular = (rows.start[parts] < rows.start[parents]) | (rows.end[parts] > rows.end[parents])
    is_irregular |= (rows.strand[parts] != rows.strand[parents]) | rows.kind.is_in("exon")[parts]
    is_irregular |= rows.keeps_order[parts]
    is_cds_leader = rows.kind.is_in("CDS")[parts] & (leaders[children[is_matched]] == parts)
    is_kept = ~np.isin(parents, parents[is_irregular]) & (np.bincount(parents, is_cds_leader)[parents] == 1)
    order = argsort_pairs(parents[is_kept], rows.start[parts[is_kept]])
    return parents[is_kept][order], parts[is_kept][order]

"""Finds where each CDS ends, and which ends are partial, from the rows around it."""

from dataclasses import replace

import numpy as np

from guiapp.formats.gff.rows import NO_KEY, Rows
from guiapp.genome.columns import CategoricalColumn, flag_members, hash_rows
from guiapp.runtime.arrays import BoolArray, Ints

# Some gene finders write no CDS rows, but the position of each coding exon in its gene.
_INITIAL_EXONS = "Einit", "First", "Initial", "initial"
_TERMINAL_EXONS = "Eterm", "Terminal", "terminal"
_SINGLE_EXONS = "Esngl", "Single", "single"
_INTERNAL_EXONS = "Internal", "internal"
_SNAP_EXONS = "Einit", "Eterm", "Esngl"  # With these, "Exon" is an internal coding exon.


def inherit_partial_tags(rows: Rows) -> None:
    """Apply the partial tags of each transcript to its CDS, and keep such tags only on CDS rows."""
    is_cds = rows.kind.is_in("CDS")
    for flags in (rows.lacks_start, rows.lacks_stop):
        flags[:] = is_cds & (flags | rows.flag_children(flags & ~is_cds))


def flag_missing_codons(rows: Rows) -> None:
    """In a file that marks no partial end, flag each CDS that lacks a codon row which others of its source have."""
    has_marks = any(flags.any() for flags in (rows.open_left, rows.open_right, rows.lacks_start, rows.lacks_stop))
    if has_marks or not {"start_codon", "stop_codon"} & set(rows.kind.names):
        return
    cds = np.flatnonzero(rows.kind.is_in("CDS") & (rows.parent != NO_KEY))
    keys, sources = rows.hash_parents(cds), rows.source.index[cds]
    has_start, has_stop = (
        flag_members(keys, rows.hash_parents(np.flatnonzero(rows.kind.is_in(kind))))
        for kind in ("start_codon", "stop_codon")
    )
    lists_starts, lists_stops = np.isin(sources, sources[has_start]), np.isin(sources, sources[has_stop])
    rows.lacks_start[cds], rows.lacks_stop[cds] = lists_starts & ~has_start, lists_stops & ~has_stop
    # A source that lists one kind of codon may omit the other kind, or have no gene with that end.
    _flag_ends_without_utr(rows, cds[lists_stops & ~lists_starts], cds[lists_starts & ~lists_stops])


def flag_missing_utrs(rows: Rows) -> None:
    """Flag each end of a CDS that is also the end of its transcript as possibly partial."""
    cds, _ = rows.match_transcripts(np.flatnonzero(rows.kind.is_in("CDS")))
    _flag_ends_without_utr(rows, cds, cds)


def _flag_ends_without_utr(rows: Rows, start_rows: Ints, stop_rows: Ints) -> None:
    """Set `may_lack_start` on `start_rows` and `may_lack_stop` on `stop_rows`, unless a transcript is longer."""
    for flags, candidates, side in ((rows.may_lack_start, start_rows, 1), (rows.may_lack_stop, stop_rows, -1)):
        cds, transcripts = rows.match_transcripts(candidates)
        extends_left, extends_right = rows.start[transcripts] < rows.start[cds], rows.end[transcripts] > rows.end[cds]
        flags[np.setdiff1d(candidates, cds[np.where(side * rows.strand[cds] < 0, extends_right, extends_left)])] = True


def convert_coding_exons(rows: Rows) -> Rows:
    """Make CDS rows of the typed coding exons of each gene that has none. Without its outer exons it is partial."""
    has_snap_types = bool({*_SNAP_EXONS, "SNAP"} & {*rows.kind.names, *rows.source.names})
    kinds = *_INITIAL_EXONS, *_TERMINAL_EXONS, *_SINGLE_EXONS, *_INTERNAL_EXONS, *["Exon"] * has_snap_types
    if not len(exons := np.flatnonzero(rows.kind.is_in(*kinds) & (rows.parent != NO_KEY) & (rows.strand != 0))):
        return rows
    exons = exons[~flag_members(rows.hash_parents(exons), rows.hash_parents(np.flatnonzero(rows.kind.is_in("CDS"))))]
    keys = rows.hash_parents(exons)
    for flags, outer_kinds in ((rows.lacks_start, _INITIAL_EXONS), (rows.lacks_stop, _TERMINAL_EXONS)):
        flags[exons] = ~flag_members(keys, keys[rows.kind.is_in(*outer_kinds, *_SINGLE_EXONS)[exons]])
    kind = CategoricalColumn.concatenate([rows.kind, CategoricalColumn.repeat("CDS", 1)])
    kind.index[exons] = kind.index[-1]
    return replace(rows, kind=CategoricalColumn(kind.names, kind.index[:-1]))


def merge_codon_rows(rows: Rows) -> Rows:
    """Extend each CDS over its stop codon, and drop the codon rows of GTF. A stop beyond an intron becomes a piece."""
    is_cds = rows.kind.is_in("CDS") & (rows.parent != NO_KEY)
    detached_stops = _merge_stop_codons(rows, is_cds)
    if not len(codons := np.flatnonzero(rows.is_gtf & rows.kind.is_in("start_codon", "stop_codon"))):
        return rows
    is_dropped = np.zeros(len(rows.start), bool)
    is_dropped[codons] = flag_members(rows.hash_parents(codons), rows.hash_parents(np.flatnonzero(is_cds)))
    if len(stops := detached_stops[is_dropped[detached_stops]]):
        rows.kind.index[stops] = rows.kind.names.index("CDS")
        is_dropped[stops], rows.phase[stops] = False, -1
    return rows.take(np.flatnonzero(~is_dropped))


def _merge_stop_codons(rows: Rows, is_cds: BoolArray) -> Ints:
    """Extend each CDS row over the adjacent stop codon row. Return the stop codon rows that adjoin no CDS."""
    stops = np.flatnonzero(rows.kind.is_in("stop_codon"))
    if not len(stops):
        return stops

    def hash_ends(indices: Ints, side: int) -> Ints:
        """`side` is 1 for the 3' ends and -1 for the 5' ends."""
        position = np.where(side * rows.strand[indices] < 0, rows.start[indices], rows.end[indices])
        return hash_rows(rows.parent[indices], rows.seqid.index[indices], position)

    cds_rows = np.flatnonzero(is_cds)
    cds_ends = hash_ends(cds_rows, 1)
    stops = stops[~flag_members(hash_ends(stops, 1), cds_ends)]  # Some programs already include it in the CDS.
    stop_starts = hash_ends(stops, -1)
    _, cds_index, stop_index = np.intersect1d(cds_ends, stop_starts, return_indices=True)
    cds, stop = cds_rows[cds_index], stops[stop_index]
    rows.start[cds] = np.minimum(rows.start[cds], rows.start[stop])
    rows.end[cds] = np.maximum(rows.end[cds], rows.end[stop])
    return stops[~flag_members(stop_starts, cds_ends)]

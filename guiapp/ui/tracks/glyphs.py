"""Lays out the features of a track. A gene, its transcript, exons and CDS become one glyph."""

from dataclasses import dataclass

import numpy as np

from guiapp.analysis.gene_analysis import GeneAnalysis
from guiapp.formats.io.placeholder import has_bases
from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.genome.hierarchy import CODING_TRANSCRIPTS, get_parent_rows
from guiapp.genome.locus import Locus
from guiapp.project.review_suggestions import flag_pending_suggestions
from guiapp.project.track_sources import FeatureSource
from guiapp.runtime.arrays import BoolArray, Floats, Ints
from guiapp.ui.tracks.density import Density
from guiapp.ui.tracks.feature_filter import CODING_KINDS, flag_shown
from guiapp.ui.tracks.feature_styles import FeatureStyles, KeyEntry, Pattern, style_features
from guiapp.ui.tracks.glyph_edits import find_glyph_edits
from guiapp.ui.tracks.glyph_names import format_labels
from guiapp.ui.tracks.glyph_pieces import GlyphPieces
from guiapp.ui.tracks.isoforms import group_isoforms
from guiapp.ui.tracks.packing import assign_levels
from guiapp.ui.tracks.residues import MIN_RESIDUE_ZOOM, Residues, compute_residues
from guiapp.ui.tracks.view_features import query_view_features

MAX_CAPTION_PIXELS = 110  # A longer label of a narrow glyph is elided.
LABEL_PADDING = 8
_MAX_GLYPH_COUNT = 1200
_MIN_LABEL_PIXELS = 15  # Among dense genes, a narrower glyph has no label.
_SPARSE_PIXELS_PER_GENE = 20  # With this much width for each gene, all are labelled.
_SPARSE_GENE_COUNT = 60  # So are this many genes, in a track of any width.
_CHARACTER_PIXELS = 6  # An estimate, because fonts belong to the GUI thread.
_MAX_OVERLAP_PIXELS = 2  # Neighbours that overlap by no more than this share a level.
_MAX_RESIDUE_BASES_PER_PIXEL = 1.42 / MIN_RESIDUE_ZOOM  # The zoom of a fetch is rounded by up to the square root of 2.


@dataclass(frozen=True, eq=False)
class Glyphs:
    features: Features  # In view coordinates, which may lie before or past the origin.
    styles: FeatureStyles
    pieces: GlyphPieces
    key: list[KeyEntry]
    rejected: list[Feature]  # The predictions that the user removed, in sequence coordinates.
    residues: Residues | None
    is_collapsed: bool
    has_labels: bool  # Whether the levels leave room for labels, at any zoom.
    # By glyph:
    rows: Ints  # Its row in `features`.
    outline: Ints  # The row of its transcript, or else the same row.
    start: Ints
    end: Ints
    level: Ints
    group: Ints  # The leftmost isoform of its gene.
    group_level: Ints  # The top level of its gene.
    colour: Ints  # The palette index of its first piece.
    pattern: Ints
    is_cds: BoolArray  # Or an ORF.
    is_primary: BoolArray  # A CDS, an isoform, an RNA, a pseudogene or an edit.
    has_line: BoolArray  # Whether it has introns, or a transcript that extends past its exons.
    edited: BoolArray
    faults: dict[int, list[str]]  # The errors of each edited CDS that has any.
    labels: list[str]
    isoform_ids: dict[int, str]
    is_labelled: BoolArray
    can_hold_label: BoolArray  # Whether it is one plain box.


def lay_out_glyphs(source: FeatureSource, locus: Locus, bases_per_pixel: float) -> Glyphs | Density:
    """Return the glyphs of the track in `locus` or, if there are too many for the zoom level, their density."""
    features = query_view_features(source, locus)
    is_shown = flag_shown(features, source.track.display)
    rows = np.flatnonzero(is_shown)
    if len(rows) <= _MAX_GLYPH_COUNT and len(rows) * 2.5 <= locus.length / bases_per_pixel:
        styles = style_features(features, source.track, is_shown, flag_pending_suggestions(source, features))
        return _build_glyphs(source, features, styles, locus, bases_per_pixel)
    cds_rows = rows[features.kind.is_in("CDS")[rows]]
    pieces = features.get_piece_indices(cds_rows if len(cds_rows) else rows)
    start, end, strand = (
        column[pieces] for column in (features.piece_start, features.piece_end, features.piece_strand)
    )
    return Density.from_intervals(start, end, strand, locus, bases_per_pixel)


def _build_glyphs(
    source: FeatureSource, features: Features, styles: FeatureStyles, locus: Locus, bases_per_pixel: float
) -> Glyphs:
    sequence, display = source.genome[locus.seqid], source.track.display
    is_collapsed, is_gene_finder = display.layout == "collapsed", isinstance(source.analysis, GeneAnalysis)
    rows: Ints = np.flatnonzero(styles.is_shown)
    outline = rows
    if transcript_by_cds := _pair_transcripts(features, rows):
        rows = np.setdiff1d(rows, list(transcript_by_cds.values()))
        outline = np.array([transcript_by_cds.get(row, row) for row in rows.tolist()], np.int64)
    start, end, group = features.start[outline], features.end[outline], group_isoforms(features, outline)
    is_cds, pattern = features.kind.is_in(*CODING_KINDS)[rows], styles.pattern[rows]
    has_isoforms, has_line = np.bincount(group)[group] > 1, end - start > features.size[rows]
    edits = find_glyph_edits(source, features, rows, outline, locus)

    # The plain intervals of an analysis, such as coding regions, have no names of their own.
    is_nameable = (pattern != Pattern.SOLID) | edits.edited | bool(display.label_qualifier)
    is_nameable |= (is_hit := features.kind.is_in("protein_match")[rows] & bool(source.analysis))
    is_nameable = (is_nameable | (is_gene_finder or not source.analysis)) & (display.label_qualifier is not None)
    gene_count = np.count_nonzero(group == np.arange(len(rows)))
    is_sparse = gene_count <= max(locus.length / bases_per_pixel / _SPARSE_PIXELS_PER_GENE, _SPARSE_GENE_COUNT)
    is_labelled = is_nameable & (is_sparse | (end - start >= _MIN_LABEL_PIXELS * bases_per_pixel))
    is_dashed_box = (pattern == Pattern.DASHED) & (features.piece_count[rows] == 1)
    can_hold_label = ~has_line & ~has_isoforms & ((pattern <= Pattern.HOLLOW) | is_dashed_box)
    if is_collapsed:  # A label inside or below several glyphs is read as that of the one in front.
        is_in_front = is_cds | (pattern == Pattern.HOLLOW)
        covering_count = _count_overlaps(start, end, is_in_front, bases_per_pixel) - is_in_front
        is_labelled &= is_in_front | (covering_count == 0)
        can_hold_label &= (
            np.where(is_in_front, covering_count, _count_overlaps(start, end, ~is_in_front, bases_per_pixel) - 1) == 0
        )
    texts = format_labels(source, features, rows, outline, is_labelled, has_isoforms, edits.edited)

    level: Ints = np.zeros(len(rows), np.int64)
    group_level = level
    if not is_collapsed:
        # Predicted genes reserve no room for captions, which shorten, because a slider would keep reordering the rows.
        name_lengths = texts.name_lengths * (is_sparse and not is_gene_finder) * ~is_hit
        captions = _estimate_caption_lengths(name_lengths, end - start, can_hold_label, bases_per_pixel)
        packed_end = np.maximum(end - _MAX_OVERLAP_PIXELS * bases_per_pixel, (start + end) / 2)
        level, group_level = assign_levels(start, packed_end, group, is_cds, captions)
    residues = None
    if bases_per_pixel <= _MAX_RESIDUE_BASES_PER_PIXEL and has_bases(sequence):
        coding = {glyph: features[rows[glyph]] for glyph in np.flatnonzero(is_cds).tolist()}
        residues = compute_residues(coding, sequence, locus, merged_groups=group if is_collapsed else None)
    return Glyphs(
        features=features,
        styles=styles,
        pieces=GlyphPieces.from_rows(features, styles, rows, outline),
        key=styles.list_key_entries(features, rows),
        rejected=edits.rejected,
        residues=residues,
        is_collapsed=is_collapsed,
        has_labels=bool(is_nameable.any()),
        rows=rows,
        outline=outline,
        start=start,
        end=end,
        level=level,
        group=group,
        group_level=group_level,
        colour=styles.piece_colour[features.piece_offsets[rows]],
        pattern=pattern,
        is_cds=is_cds,
        is_primary=is_cds | has_isoforms | edits.edited | (pattern == Pattern.HOLLOW) | (pattern == Pattern.HATCHED),
        has_line=has_line,
        edited=edits.edited,
        faults=edits.faults,
        labels=texts.labels,
        isoform_ids=texts.isoform_ids,
        is_labelled=np.fromiter(map(bool, texts.labels), bool),
        can_hold_label=can_hold_label,
    )


def _estimate_caption_lengths(
    name_lengths: Ints, glyph_lengths: Ints, can_hold_label: BoolArray, bases_per_pixel: float
) -> Floats:
    """Return the bases that each caption takes, or 0 if there is no name or it fits inside its glyph."""
    pixels = np.minimum(name_lengths * _CHARACTER_PIXELS, MAX_CAPTION_PIXELS) + LABEL_PADDING
    fits_inside = can_hold_label & (pixels * bases_per_pixel <= glyph_lengths)
    return np.where((name_lengths > 0) & ~fits_inside, pixels * bases_per_pixel, 0)


def _count_overlaps(start: Ints, end: Ints, is_counted: BoolArray, bases_per_pixel: float) -> Ints:
    """Return how many of the glyphs `is_counted` overlap each glyph, itself included, by more than an arrowhead."""
    margin = np.minimum(2 * _MAX_OVERLAP_PIXELS * bases_per_pixel, (end - start - 1) / 2)
    started_count = np.sort(start[is_counted]).searchsorted(end - margin)
    return started_count - np.sort(end[is_counted]).searchsorted(start + margin, "right")


def _pair_transcripts(features: Features, rows: Ints) -> dict[int, int]:
    """Map the row of a CDS to that of its transcript, if that spans it. A transcript is drawn with one CDS."""
    if not features.kind.is_in(*CODING_TRANSCRIPTS).any():
        return {}
    rows = rows[features.kind.is_in("CDS", *CODING_TRANSCRIPTS)[rows]]
    parents = get_parent_rows(features.take(rows))
    cds, transcript = rows[parents >= 0], rows[parents[parents >= 0]]
    is_cds = features.kind.is_in("CDS")
    is_drawn = is_cds[cds] & ~is_cds[transcript] & (features.strand[cds] == features.strand[transcript])
    start, end = features.start, features.end
    is_drawn &= (start[transcript] <= start[cds]) & (end[cds] <= end[transcript])
    transcript, first = np.unique(transcript[is_drawn], return_index=True)
    return dict(zip(cds[is_drawn][first].tolist(), transcript.tolist(), strict=True))

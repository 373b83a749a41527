"""Resolves a selected feature, codon or range to the CDS and the track that the Gene panel explains and edits."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from guiapp.analysis.gene_analysis import Explanation, GeneAnalysis
from guiapp.editing.change_sets import EditError
from guiapp.editing.edits import Edit
from guiapp.editing.gene import Gene
from guiapp.editing.orf_genes import MAX_ORF_LENGTH, find_longest_gene, list_orf_genes
from guiapp.genome.feature import Feature, get_stop_key
from guiapp.genome.features import Features
from guiapp.genome.genetic_code import GeneticCode, get_genetic_code
from guiapp.genome.locus import Locus, get_feature_locus
from guiapp.genome.protein import get_feature_code, is_stop
from guiapp.genome.reading_frames import compute_piece_frames
from guiapp.genome.sequence import Sequence
from guiapp.plugins.registry import get_registry
from guiapp.project.editor import get_working_source
from guiapp.project.snapshot import Snapshot
from guiapp.project.track_sources import FeatureSource, PredictionSource


class GeneQuery(NamedTuple):
    locus: Locus
    feature: Feature | None = None
    track_id: str = ""
    preferred: Feature | None = None  # Chooses among the isoforms that contain a codon.


@dataclass(frozen=True)
class GeneTarget:
    source: FeatureSource  # The track that holds `cds`, or that would get it.
    cds: Feature  # Or, from `resolve_noncoding_target`, an RNA gene or a repeat.
    gene: Gene | None  # None unless `cds` is in the track.
    edit: Edit | None  # The edit that produced or removed `cds`.
    codon: Locus | None = None  # None unless a codon was selected.

    @property
    def sequence(self) -> Sequence:
        return self.source.genome[self.cds.seqid]

    @property
    def is_predicted(self) -> bool:
        return isinstance(self.source, PredictionSource)

    @property
    def is_removed(self) -> bool:
        return bool(self.edit and not self.edit.new)


def find_target_source(snapshot: Snapshot, track_id: str) -> FeatureSource | None:
    """Return the feature track `track_id` or else the working annotation, if there is one."""
    for source in snapshot.list_sources(FeatureSource):
        if source.track.id == track_id:
            return source
    with suppress(EditError):
        return get_working_source(snapshot)
    return None


def resolve_target(snapshot: Snapshot, query: GeneQuery, model: PredictionSource | None) -> GeneTarget | None:
    """Return the CDS of a selected feature in its own track, or that of a codon or range in the working annotation.

    `model` is consulted only for a codon or a range.
    """
    locus, feature = query.locus, query.feature
    source, working = find_target_source(snapshot, query.track_id), find_target_source(snapshot, "")
    if not (source and working):
        return None
    if feature:
        target = _resolve_feature(source, feature)
        if target or source is working or _is_noncoding(feature):
            return target
    if not 3 <= locus.length <= MAX_ORF_LENGTH:
        return None
    sequence, code = working.genome[locus.seqid], get_reading_code(model or working, locus)
    if not feature and locus.length == 3 and locus.strand:
        target = _resolve_codon(working, query, model, code)
        return target and replace(target, codon=locus)
    cds = find_longest_gene(sequence, locus, code)
    matches = [other for other in _list_cds(working, cds) if has_same_stop(other, cds, sequence)]
    return _make_target(working, min(matches, key=lambda other: abs(other.size - cds.size), default=cds), bool(matches))


def resolve_noncoding_target(snapshot: Snapshot, query: GeneQuery) -> GeneTarget | None:
    """Return a selected RNA gene or repeat in its own track, to accept, reject, copy or revert it."""
    feature, source = query.feature, find_target_source(snapshot, query.track_id)
    if not (feature and source and _is_noncoding(feature)):
        return None
    try:
        return _make_target(source, feature, True)
    except EditError:  # The track no longer holds it.
        return _make_target(source, feature, False)


def _is_noncoding(feature: Feature) -> bool:
    analyses = get_registry().analyses.values()
    return feature.kind != "CDS" and any(feature.kind in analysis.explained_kinds for analysis in analyses)


def get_reading_code(source: FeatureSource, locus: Locus) -> GeneticCode:
    return get_genetic_code(source.get_genetic_code(locus) or 11)


def explain_codon(model: PredictionSource, codon: Locus) -> Explanation | None:
    assert isinstance(model.analysis, GeneAnalysis)
    return model.analysis.explain_gene(model.genome, codon, model.settings)


def has_same_stop(cds: Feature, other: Feature, sequence: Sequence) -> bool:
    distance = get_stop_key(cds)[2] - get_stop_key(other)[2]
    return (cds.seqid, cds.strand) == (other.seqid, other.strand) and distance % sequence.length == 0


def select_stable_codon(cds: Feature, sequence: Sequence, piece_index: int | None = None) -> Locus:
    """Return a codon that survives boundary moves: the last sense codon, or the middle of an exon.

    That is the exon `piece_index`, by default the longest.
    """
    if (
        len(cds.pieces) == 1
        and not cds.partial3
        and is_stop(cds.get_bases(sequence)[-3:], get_feature_code(cds, sequence))
    ):
        cds = replace(cds, phase=cds.size % 3)  # The start may have been moved out of frame.
    ranges = list(_iter_codon_starts(cds))
    starts = (max(ranges, key=len) if piece_index is None else ranges[piece_index])[:: cds.strand] or [cds.start]
    start = starts[len(starts) // 2 if len(cds.pieces) > 1 else max(len(starts) - 2, 0)] % sequence.length
    return Locus(cds.seqid, start, start + 3, cds.strand)


def _resolve_feature(source: FeatureSource, feature: Feature) -> GeneTarget | None:
    if not feature.strand:
        return None
    try:
        gene = source.get_gene(feature)
    except EditError:
        return _resolve_absent_feature(source, feature)
    if gene.transcript:
        cds = gene.transcript.cds
    else:  # A gene row stands for its first coding isoform.
        cds = next((t.cds for t in gene.transcripts if t.cds and gene.is_gene_row_selected), None)
    return GeneTarget(source, cds, replace(gene, selected=cds), _find_edit(source, cds)) if cds else None


def _resolve_absent_feature(source: FeatureSource, feature: Feature) -> GeneTarget | None:
    """Resolve a selection that a removal, an undo or a parameter change has outdated."""
    sequence = source.genome[feature.seqid]
    if feature.kind != "CDS":
        removed = (cds for cds in _iter_removed_cds(source, feature) if _is_child(cds, feature))
        return next((_make_target(source, cds, False) for cds in removed), None)

    def is_version(other: Feature) -> bool:
        # In an annotation, isoforms and nested genes share a stop codon too.
        keys = () if isinstance(source, PredictionSource) else ("ID", "locus_tag")
        is_other_gene = any(other.get(key) and feature.get(key) not in ("", other.get(key)) for key in keys)
        return has_same_stop(other, feature, sequence) and not is_other_gene

    removed_versions = filter(is_version, _iter_removed_cds(source, feature))
    if removed_cds := min(removed_versions, key=lambda cds: cds.pieces != feature.pieces, default=None):
        return _make_target(source, removed_cds, False)
    present = next(filter(is_version, _list_cds(source, feature)), None)
    return _make_target(source, present or feature, bool(present))


def _is_child(cds: Feature, row: Feature) -> bool:
    links = ("Parent", "ID"), ("locus_tag", "locus_tag"), ("gene", "gene")
    return any(cds.get(key) and cds.get(key) == row.get(row_key) for key, row_key in links)


def _resolve_codon(
    source: FeatureSource, query: GeneQuery, model: PredictionSource | None, code: GeneticCode
) -> GeneTarget | None:
    codon, sequence = query.locus, source.genome[query.locus.seqid]
    orf = next(iter(list_orf_genes(sequence, codon, code)), None)
    nearby = [*source.query(codon).select_kind("CDS"), *(_list_cds(source, orf) if orf else ())]

    def is_in_orf(cds: Feature) -> bool:
        """Whether the codon could become the start of `cds`."""
        return orf is not None and _contains_codon(orf, select_stable_codon(cds, sequence, 0), sequence)

    nearby = [cds for cds in nearby if cds.strand == codon.strand]
    matches = [cds for cds in nearby if _contains_codon(cds, codon, sequence)] + list(filter(is_in_orf, nearby))
    if matches:
        preferred = query.preferred
        cds = min(matches, key=lambda cds: (cds != preferred, not (preferred and _is_child(cds, preferred))))
        return _make_target(source, cds, True)
    explanation = model and explain_codon(model, codon)
    if not (guess := explanation.gene if explanation else orf):
        return None
    removed = (
        cds
        for cds in _iter_removed_cds(source, guess)
        if cds.strand == codon.strand and (_contains_codon(cds, codon, sequence) or is_in_orf(cds))
    )
    return _make_target(source, next(removed, guess), False)


def _make_target(source: FeatureSource, cds: Feature, is_in_track: bool) -> GeneTarget:
    return GeneTarget(source, cds, source.get_gene(cds) if is_in_track else None, _find_edit(source, cds, is_in_track))


def _list_cds(source: FeatureSource, feature: Feature) -> list[Feature]:
    return list(source.query(get_feature_locus(feature)).select_kind("CDS"))


def iter_nearby_edits(source: FeatureSource, feature: Feature) -> Iterator[Edit]:
    seqid, start, end = feature.seqid, feature.start, feature.end
    return (edit for edit in source.edits if edit.span[1] < end and edit.span[2] > start and edit.span[0] == seqid)


def _iter_removed_cds(source: FeatureSource, feature: Feature) -> Iterator[Feature]:
    return (edit.target for edit in iter_nearby_edits(source, feature) if not edit.new and edit.target.kind == "CDS")


def _find_edit(source: FeatureSource, cds: Feature, is_in_track: bool = True) -> Edit | None:
    """Match by location and ID, because a track may add qualifiers to a prediction."""
    for edit in iter_nearby_edits(source, cds):
        row = edit.target
        is_same_row = (row.kind, row.pieces, row.get("ID")) == (cds.kind, cds.pieces, cds.get("ID"))
        if bool(edit.new) == is_in_track and is_same_row:
            return edit
    return None


def _iter_codon_starts(cds: Feature) -> Iterator[range]:
    """Yield, for each piece, the lowest coordinates of its complete codons."""
    frames = compute_piece_frames(Features.from_features([cds])).tolist()
    for piece, frame in zip(cds.pieces, frames, strict=True):
        yield range(piece.start + (frame - piece.start) % 3, piece.end - 2, 3)


def _contains_codon(cds: Feature, codon: Locus, sequence: Sequence) -> bool:
    positions = codon.start, codon.start + sequence.length
    is_in_frame = (position in starts for starts in _iter_codon_starts(cds) for position in positions)
    return cds.strand == codon.strand and any(is_in_frame)

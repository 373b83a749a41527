"""The positions that a dragged boundary snaps to: codons, splice sites, evidence and other tracks' feature edges."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from guiapp.editing.gene import Gene
from guiapp.genome.bases import AMBIGUOUS, reverse_complement_encoded
from guiapp.genome.feature import Feature
from guiapp.genome.genetic_code import CODONS, COMMON_START_CODONS, GeneticCode
from guiapp.genome.protein import get_feature_code
from guiapp.project.boundaries import Boundary, FeatureGeometry, make_query_locus
from guiapp.project.site_scores import SPLICE_SITES_NAME, SiteScore, SiteScorer, iter_scorers
from guiapp.project.site_support import SiteSupport, count_site_support, query_hints
from guiapp.project.snapshot import Snapshot
from guiapp.project.track_sources import EvidenceSource, FeatureSource
from guiapp.runtime.arrays import BoolArray, Ints
from guiapp.runtime.errors import InputError
from guiapp.runtime.jobs import checkpoint

_SEARCH_RADIUS_BASES = 20_000
_BACTERIAL_CODES = 4, 11, 25  # Their rare start codons would be mostly chance targets.


class SnapTarget(NamedTuple):
    position: int
    site: str = ""  # Such as "ATG" or "GT donor".
    track_title: str = ""  # Of a track with a feature edge here.
    score: str = ""
    support: str = ""  # Such as "85 reads".


@dataclass(frozen=True, eq=False)
class BoundaryTargets:
    """The targets of one boundary, from `start` to `end` inclusive. The mappings are keyed by position."""

    boundary: Boundary
    start: int
    end: int
    sites: Mapping[int, str]
    edges: Mapping[int, str] = field(default_factory=dict)
    scores: Mapping[int, SiteScore] = field(default_factory=dict)
    supports: Mapping[int, SiteSupport] = field(default_factory=dict)
    positions: Ints = field(init=False)  # Ascending.
    # 0 for a chance site, 1 for a mere edge, 2 for a site with an edge or a high score, and from 3 for evidence.
    ranks: Ints = field(init=False)

    def __post_init__(self) -> None:
        sites, edges = np.fromiter(self.sites, np.int64), np.fromiter(self.edges, np.int64)
        supported = np.fromiter(self.supports, np.int64)
        positions = np.unique(np.concatenate([sites, edges, supported, [self.boundary.position]]))
        is_high = np.isin(positions, [position for position, score in self.scores.items() if score.is_high])
        is_supported = np.isin(positions, edges) | is_high
        ranks = is_supported * (1 + np.isin(positions, sites))
        # Each tenfold of reads is a rank, so that a stray read does not capture the pointer beside a true site.
        ranks[positions.searchsorted(supported)] = 3 + np.log10([item.total for item in self.supports.values()])
        object.__setattr__(self, "positions", positions)
        object.__setattr__(self, "ranks", ranks)

    def find_target(self, position: float, radius: float) -> SnapTarget:
        """Return the nearest target of the highest rank within `radius` bases, or else `position` itself."""
        position = min(max(position, self.boundary.min_position), self.boundary.max_position)
        first, last = self.positions.searchsorted(np.ceil([position - radius, position + radius]).astype(np.int64))
        if first == last:
            return self.get_target(round(position))
        ranks = self.ranks[first:last]
        candidates = self.positions[first:last][ranks == ranks.max()]
        return self.get_target(int(candidates[abs(candidates - position).argmin()]))

    def get_target(self, position: int) -> SnapTarget:
        position = self.boundary.clamp_position(position)
        score = self.scores[position].text if position in self.scores else ""
        support = self.supports[position].text if position in self.supports else ""
        return SnapTarget(position, self.sites.get(position, ""), self.edges.get(position, ""), score, support)


@dataclass(frozen=True, eq=False)
class FeatureTargets:
    gene: Gene
    geometry: FeatureGeometry
    by_position: Mapping[int, BoundaryTargets]  # By the present position of each boundary, ascending.


def list_edge_sources(snapshot: Snapshot, track_id: str) -> list[FeatureSource]:
    """Return the visible feature tracks other than `track_id` whose edges are targets."""
    return [
        source
        for source in snapshot.list_sources(FeatureSource)
        if source.track.visible and source.track.id != track_id
        if not (source.analysis and source.track.source_name == SPLICE_SITES_NAME)
    ]


def iter_feature_targets(snapshot: Snapshot, source: FeatureSource, feature: Feature) -> Iterator[FeatureTargets]:
    """Yield ever more complete targets for `feature`, or none if it has no movable boundaries.

    The first result needs no analysis other than that of `source`. Later ones may wait for a model to be trained.
    """
    with suppress(InputError):  # The feature was deleted, or a model failed, which its own track reports.
        gene = source.get_gene(feature)
        if not (geometry := FeatureGeometry.from_gene(gene)):
            return
        targets = [_find_sites(geometry, boundary) for boundary in geometry.list_boundaries()]

        def build_result() -> FeatureTargets:
            return FeatureTargets(gene, geometry, {item.boundary.position: item for item in targets})

        yield build_result()
        if snapshot.list_sources(EvidenceSource):
            targets = _add_supports(targets, geometry, snapshot)
            yield build_result()
        for other in sorted(list_edge_sources(snapshot, source.track.id), key=lambda other: bool(other.analysis)):
            with suppress(InputError):
                targets = _add_edges(targets, geometry, other)
                yield build_result()
        for scorer in iter_scorers(snapshot, geometry, source.track.id):
            targets = [_add_scores(item, scorer) for item in targets]
            yield build_result()


def _find_sites(geometry: FeatureGeometry, boundary: Boundary) -> BoundaryTargets:
    checkpoint()
    start = boundary.clamp_position(boundary.position - _SEARCH_RADIUS_BASES)
    end = boundary.clamp_position(boundary.position + _SEARCH_RADIUS_BASES)
    if boundary.kind == "end":
        return BoundaryTargets(boundary, start, end, {})
    sequence, is_reverse = geometry.sequence, geometry.feature.strand < 0
    positions, bases = np.arange(start, end + 1), sequence.get_encoded_bases(start - 3, end + 3)
    if is_reverse:
        positions, bases = positions[::-1], reverse_complement_encoded(bases)
    # Row i holds the 3 bases before and the 3 bases after positions[i], from 5' to 3'.
    windows = np.lib.stride_tricks.sliding_window_view(bases, 6)
    columns = {"start": slice(3, 6), "stop": slice(0, 3), "donor": slice(3, 5), "acceptor": slice(1, 3)}
    motifs = windows[:, columns[boundary.kind]].astype(np.int64)
    is_site = (motifs != AMBIGUOUS).all(axis=1)
    indices = motifs @ [16, 4, 1][-motifs.shape[1] :] * is_site  # A dinucleotide indexes the codon A + itself.
    if boundary.is_cds_end:
        code = get_feature_code(geometry.feature, sequence)
        is_site &= (_flag_start_codons(code) if boundary.kind == "start" else code.stops)[indices]
        is_site &= geometry.compute_frame_offsets(boundary, positions) == 0
        is_site &= ~_flag_split_codons(geometry, boundary, positions)
        names = [codon if boundary.kind == "start" else f"{codon} stop" for codon in CODONS]
    else:
        is_site &= np.isin(CODONS, ("AGT", "AGC") if boundary.kind == "donor" else "AAG")[indices]
        names = [f"{codon[1:]} {boundary.kind}" for codon in CODONS]
    sites = dict(zip(positions[is_site].tolist(), map(names.__getitem__, indices[is_site].tolist()), strict=True))
    return BoundaryTargets(boundary, start, end, sites)


def _flag_start_codons(code: GeneticCode) -> BoolArray:
    codons = ("ATG",) if code.number == 1 else COMMON_START_CODONS if code.number in _BACTERIAL_CODES else CODONS
    return code.starts & np.isin(CODONS, codons)


def _flag_split_codons(geometry: FeatureGeometry, boundary: Boundary, positions: Ints) -> BoolArray:
    """Flag the positions whose codon an intron would interrupt, so that its genomic bases are not the codon."""
    if boundary.is_left:
        return np.isin(positions, [end - offset for _, end in geometry.exons[:-1] for offset in (1, 2)])
    return np.isin(positions, [start + offset for start, _ in geometry.exons[1:] for offset in (1, 2)])


def _add_edges(
    targets: list[BoundaryTargets], geometry: FeatureGeometry, source: FeatureSource
) -> list[BoundaryTargets]:
    sequence, strand = geometry.sequence, geometry.feature.strand
    locus = make_query_locus(sequence, min(item.start for item in targets) - 1, max(item.end for item in targets) + 1)
    if locus.length > (source.max_view_length or locus.length):
        return targets
    features = source.query(locus)
    # A computed region without a strand is an estimate from windows, whose edges must not displace codons.
    is_compatible = features.piece_strand == strand if source.analysis else features.piece_strand != -strand
    updated = []
    for item in targets:
        if item.boundary.kind == "end":  # It may also abut a neighbour, on either strand.
            edges = np.append(features.piece_start, features.piece_end)
        else:
            edges = (features.piece_start if item.boundary.is_left else features.piece_end)[is_compatible]
        if sequence.circular:
            edges = (edges - item.start) % sequence.length + item.start
        titles = dict.fromkeys(edges[(item.start <= edges) & (edges <= item.end)].tolist(), source.title)
        updated.append(replace(item, edges={**titles, **item.edges}) if titles else item)
    return updated


def _add_supports(
    targets: list[BoundaryTargets], geometry: FeatureGeometry, snapshot: Snapshot
) -> list[BoundaryTargets]:
    start, end = min(item.start for item in targets) - 1, max(item.end for item in targets) + 1
    hints, updated = query_hints(snapshot, geometry.sequence.name, start, end), []
    for item in targets:
        supports = count_site_support(hints, item.boundary.kind, geometry.feature.strand, item.boundary.is_left)
        updated.append(replace(item, supports={p: supports[p] for p in supports if item.start <= p <= item.end}))
    return updated


def _add_scores(targets: BoundaryTargets, scorer: SiteScorer) -> BoundaryTargets:
    if not targets.sites:
        return targets
    scores = scorer(targets.boundary, targets.start, targets.end)
    scores = {position: score for position, score in scores.items() if position in targets.sites}
    for position, earlier in targets.scores.items():  # The text of the earlier scorer takes precedence.
        scores[position] = earlier._replace(is_high=earlier.is_high or scores.get(position, earlier).is_high)
    return replace(targets, scores=scores)

"""Joins the predicted genes with the analyses that complete them: RNA genes, repeats and pseudogenes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from guiapp.analysis.analysis import Analysis
from guiapp.analysis.gene_analysis import GeneAnalysis
from guiapp.analysis.parameter import Settings
from guiapp.analysis.results import Result
from guiapp.analysis.suggestions import is_suggestion
from guiapp.editing.consistency import with_qualifier
from guiapp.editing.gene_operations import needs_locus_tag
from guiapp.formats.export_hierarchy import format_locus_tag
from guiapp.genome.feature import Feature, get_stop_key
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.plugins.registry import get_registry
from guiapp.project.combined_annotation import is_curated, mark_curated, with_note
from guiapp.project.project import Project, Track
from guiapp.project.snapshot import Snapshot
from guiapp.project.tag_numbers import extend_numbers
from guiapp.project.track_sources import FeatureSource, TrackSource


def list_annotation_analyses() -> list[Analysis[Result]]:
    """Return the loaded analyses that make a whole annotation."""
    return [a for a in get_registry().analyses.values() if a.name == "genes" or a.completes_annotation]


def add_completing_sources(
    snapshot: Snapshot, sources: Sequence[FeatureSource], overrides: Settings = frozendict()
) -> tuple[FeatureSource, ...]:
    """Return `sources` and, if they are just the predicted genes, the analyses that complete them.

    An analysis without a track in the project has the shared settings. `overrides` take precedence over any.
    """
    if len(sources) != 1 or not isinstance(sources[0].analysis, GeneAnalysis):
        return tuple(sources)
    tracks = {track.id: track for track in snapshot.project.tracks}
    names = (name for name, analysis in get_registry().analyses.items() if analysis.completes_annotation)
    added = (tracks.get(name) or Track(name, "analysis", name) for name in names)
    completing = (snapshot.get_source(replace(track, overrides={**track.overrides, **overrides})) for track in added)
    return *sources, *(source for source in completing if isinstance(source, FeatureSource))


def is_whole_prediction(sources: Sequence[TrackSource[Any]]) -> bool:
    return len(sources) > 1 and all(source.analysis for source in sources)


def query_tracks(
    snapshot: Snapshot, sources: Sequence[TrackSource[Any]], working_id: str, locus: Locus | None
) -> list[Features]:
    """Return the features of each source in order of precedence, with joined genes in place of their fragments."""
    completing = _list_completing_sources(sources, working_id)
    ordered = [source for source in sources if isinstance(source, FeatureSource)]
    ordered.sort(key=lambda source: (source in completing, source.track.id != working_id))
    tracks = [mark_curated(source.query(locus), source.edits) for source in ordered]
    for index, source in enumerate(ordered):
        if source in completing:
            tracks[0], added = replace_fragments(snapshot.genome, tracks[0], tracks[index])
            tracks[index] = _add_stored_tags(added, snapshot.project)
    return tracks


def store_completing_tags(sources: Sequence[TrackSource[Any]], working_id: str, project: Project) -> Project:
    """Return `project` with a number for each gene that completes the predictions, so that later exports repeat it."""
    rows = (row for source in _list_completing_sources(sources, working_id) for row in source.query())
    rows = (row for row in rows if _lacks_locus_tag(row) and (row.kind != "CDS" or _is_applied(row)))
    stored = project.locus_tag_numbers
    numbers = extend_numbers(stored, map(get_stop_key, rows), project.edits, project.locus_tag_prefix)
    return project if numbers is stored else replace(project, locus_tag_numbers=numbers)


def _list_completing_sources(sources: Sequence[TrackSource[Any]], working_id: str) -> list[FeatureSource]:
    """Return the sources of RNA genes and pseudogenes, if the main track holds predicted genes."""
    feature_sources = [source for source in sources if isinstance(source, FeatureSource)]
    completing = [source for source in feature_sources if source.analysis and source.analysis.completes_annotation]
    others = (source for source in feature_sources if source not in completing)
    main = min(others, key=lambda source: source.track.id != working_id, default=None)
    return completing if main and isinstance(main.analysis, GeneAnalysis) else []


def _add_stored_tags(features: Features, project: Project) -> Features:
    def add_tag(row: Feature) -> Feature:
        number = _lacks_locus_tag(row) and project.locus_tag_numbers.get(get_stop_key(row))
        return with_qualifier(row, "locus_tag", format_locus_tag(project.locus_tag_prefix, number)) if number else row

    return Features.from_features(map(add_tag, features))


def _lacks_locus_tag(row: Feature) -> bool:
    return needs_locus_tag(row.kind) and not row.get("locus_tag")


def replace_fragments(genome: Genome, genes: Features, added: Features) -> tuple[Features, Features]:
    """Return the predicted `genes` without the fragments of the CDS in `added`, and what to keep of `added`.

    Such a CDS takes the locus tag of its first fragment. It is left out if one of them is edited or far longer.
    A suggestion that the user has not accepted only adds its note to the unedited fragments.
    """
    is_kept, kept, noted = np.ones(len(genes), bool), [], dict[int, Feature]()
    for feature in added:
        if feature.kind == "CDS":
            rows = find_fragments(genes, feature, genome[feature.seqid].circular_length)
            fragments = [noted.get(row) or genes[row] for row in rows]
            if not _is_applied(feature):
                pairs = zip(rows, fragments, strict=True)
                noted |= {row: with_note(cds, feature.get("note")) for row, cds in pairs if not is_curated(cds)}
                continue
            if not all(_is_replaceable(fragment, feature) for fragment in fragments):
                continue
            is_kept[rows] = False
            if fragments and fragments[0].get("locus_tag"):
                feature = with_qualifier(feature, "locus_tag", fragments[0].get("locus_tag"))
        kept.append(feature)
    genes = genes.with_qualifiers({row: cds.qualifiers for row, cds in noted.items()})
    return genes.take(is_kept), Features.from_features(kept)


def _is_applied(cds: Feature) -> bool:
    return is_curated(cds) or not is_suggestion(cds)


def _is_replaceable(fragment: Feature, joined: Feature) -> bool:
    return fragment.size < 2 * joined.size and not is_curated(fragment)


def find_fragments(genes: Features, pseudogene: Feature, circular_length: int) -> list[int]:
    """Return the rows of the CDS on the strand of `pseudogene` that share over half of the shorter of the two."""
    rows = genes.find_overlapping(pseudogene.seqid, pseudogene.start, pseudogene.end, circular_length)
    offsets = np.array([[-circular_length], [0], [circular_length]])
    starts, ends = genes.start[rows] + offsets, genes.end[rows] + offsets
    shared_bases = (np.minimum(ends, pseudogene.end) - np.maximum(starts, pseudogene.start)).max(axis=0)
    is_fragment = (genes.strand[rows] == pseudogene.strand) & (
        2 * shared_bases > np.minimum(genes.size[rows], pseudogene.size)
    )
    return rows[is_fragment & genes.kind.is_in("CDS")[rows]].tolist()

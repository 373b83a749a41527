"""Finds the analysis that explains a selected feature."""

from contextlib import suppress
from typing import NamedTuple

from guiapp.analysis.feature_explanation import FeatureExplanation
from guiapp.editing.change_sets import EditError
from guiapp.genome.feature import Feature
from guiapp.genome.locus import get_feature_locus
from guiapp.plugins.registry import get_registry
from guiapp.project.gene_edit_context import find_copy_source, find_target
from guiapp.project.gene_target import GeneQuery, GeneTarget, find_target_source, resolve_noncoding_target
from guiapp.project.snapshot import Snapshot
from guiapp.project.track_sources import FeatureSource


class ExplainedFeature(NamedTuple):
    feature: Feature
    explanation: FeatureExplanation
    target: GeneTarget | None  # What the edit commands apply to.
    copy_source: FeatureSource | None  # The track that Create Gene copies it to.


def explain_feature(snapshot: Snapshot, track_id: str, feature: Feature) -> ExplainedFeature | None:
    """Ask the analysis of the track `track_id`, and then each one that lists the feature's kind. May be slow."""
    if not (source := find_target_source(snapshot, track_id)):
        return None
    if not (result := _find_explanation(snapshot, source, feature)):
        return None
    query = GeneQuery(get_feature_locus(feature), feature, track_id)
    target = resolve_noncoding_target(snapshot, query) or find_target(snapshot, query)
    return ExplainedFeature(*result, target, find_copy_source(snapshot, source) if target and target.gene else None)


def _find_explanation(
    snapshot: Snapshot, source: FeatureSource, feature: Feature
) -> tuple[Feature, FeatureExplanation] | None:
    if source.analysis and (explanation := source.analysis.explain_feature(source.genome, feature, source.settings)):
        return feature, explanation
    with suppress(EditError):  # A gene or exon row stands for its transcript.
        if transcript := source.get_gene(feature).transcript:
            feature = transcript.main
    for analysis in get_registry().analyses.values():
        if feature.kind in analysis.explained_kinds:
            other = snapshot.get_analysis_source(analysis.name, snapshot.project.settings)
            if explanation := analysis.explain_feature(other.genome, feature, other.settings):
                return feature, explanation
    return None

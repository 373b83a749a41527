"""Recall and precision by type, for an analysis that declares `classify_features`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from guiapp.analysis.analysis import Analysis
from guiapp.analysis.parameter import Settings
from guiapp.analysis.results import Result
from guiapp.evaluation.accuracy import to_percent
from guiapp.evaluation.track_accuracy import is_inside_locus
from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.genome.genome import Annotation, Genome
from guiapp.genome.locus import Locus, measure_span_overlap
from guiapp.runtime.errors import InputError

MATCH_RULE = "A match covers half of an annotated feature, on its strand."


class TypeMatch(NamedTuple):
    """A one-to-one matching of the annotated and the predicted features of one type."""

    match_count: int
    missed: Features
    extra: Features

    def compute_scores(self) -> dict[str, float]:
        annotated, predicted = self.match_count + len(self.missed), self.match_count + len(self.extra)
        recall, precision = (to_percent(self.match_count, count) for count in (annotated, predicted))
        return {"annotated": annotated, "predicted": predicted, "recall": recall, "precision": precision}


@dataclass(frozen=True)
class FeatureMatch:
    reference_name: str
    by_type: Mapping[str, TypeMatch]

    @classmethod
    def compute(
        cls,
        genome: Genome,
        analysis: Analysis[Result],
        settings: Settings,
        scope: Locus | None,
        reference: Annotation | None = None,
        predicted: Features | None = None,
    ) -> Self:
        """Match the features inside `scope`. `reference` defaults to the first annotation that has any such type."""

        def classify_in_scope(features: Features) -> dict[str, Features]:
            length = genome[scope.seqid].length if scope else 0
            return analysis.classify_features(features.take(is_inside_locus(features, scope, length)))

        annotations = [reference] if reference else genome.annotations
        usable = (a for a in annotations if any(analysis.classify_features(a.features).values()))
        if not (reference := next(usable, None)):
            types = " or ".join(list_feature_types(analysis))
            raise InputError(f"There is no annotated {types} to score against. Open an annotation that has some.")
        if predicted is None:
            predicted = analysis.compute_features(genome, scope, analysis.resolve_settings(settings))
        expected, calls = classify_in_scope(reference.features), classify_in_scope(predicted)
        return cls(reference.name, {name: _match_features(genome, expected[name], calls[name]) for name in expected})

    def compute_scores(self) -> dict[str, dict[str, float]]:
        return {name: match.compute_scores() for name, match in self.by_type.items()}


def list_feature_types(analysis: Analysis[Result] | None) -> list[str]:
    """Return the types by which `analysis` is scored. There are none if it is scored by coding bases."""
    return list(analysis.classify_features(Features.from_features())) if analysis else []


def _match_features(genome: Genome, expected: Features, predicted: Features) -> TypeMatch:
    is_found, is_used = np.zeros(len(expected), bool), np.zeros(len(predicted), bool)
    for index, feature in enumerate(expected):
        length = genome[feature.seqid].circular_length
        rows = predicted.find_overlapping(feature.seqid, feature.start, feature.end, length)
        coverages = {row: _compute_coverage(feature, predicted[row], length) for row in rows[~is_used[rows]].tolist()}
        if coverages and coverages[best := max(coverages, key=coverages.__getitem__)] >= 0.5:
            is_found[index] = is_used[best] = True
    return TypeMatch(int(is_found.sum()), expected.take(~is_found), predicted.take(~is_used))


def _compute_coverage(feature: Feature, call: Feature, circular_length: int) -> float:
    if feature.strand * call.strand < 0:
        return 0
    return measure_span_overlap(feature, call, circular_length) / max(feature.end - feature.start, 1)

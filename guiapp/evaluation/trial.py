"""Scores one set of settings for any analysis. Sweeps and tuning repeat this step."""

from dataclasses import dataclass

import numpy as np

from guiapp.analysis.analysis import Analysis
from guiapp.analysis.measure import STEP, THRESHOLD, Measure
from guiapp.analysis.parameter import Parameter, Settings
from guiapp.analysis.results import Result
from guiapp.evaluation.feature_match import list_feature_types
from guiapp.evaluation.sample import Sample
from guiapp.evaluation.separation import Separation
from guiapp.evaluation.track_accuracy import AccuracyResult
from guiapp.evaluation.window_sample import WindowSample
from guiapp.runtime.errors import InputError

_WINDOWS_PER_CLASS = 10_000


def get_tunable_parameters(analysis: Analysis[Result], settings: Settings) -> list[Parameter]:
    """Return the active numeric parameters that have a finite range and need no retraining."""
    resolved = analysis.resolve_settings(settings)
    return [
        parameter
        for parameter in analysis.parameters
        if parameter.name in resolved
        and parameter.name != STEP.name  # The step only sets the resolution.
        and parameter.live
        and parameter.value_type in (int, float)
        and np.isfinite(parameter.slider_range).all()
    ]


def round_threshold(p_value: float) -> float:
    """Return the valid `threshold` value that is nearest to `p_value` rounded to three significant digits."""
    return THRESHOLD.round_to_valid(float(f"{p_value:.3g}")) if np.isfinite(p_value) else THRESHOLD.maximum


def require_both_classes(sample: Sample) -> None:
    for label, bases in (("coding", sample.blocks.coding), ("noncoding", sample.blocks.noncoding)):
        if not bases.size:
            raise InputError(f"This range has too little {label} DNA for scoring. Choose a wider range.")


@dataclass(frozen=True)
class Trial:
    sample: Sample
    analysis: Analysis[Result]
    predicts_genes: bool

    @classmethod
    def prepare(cls, sample: Sample, analysis: Analysis[Result], settings: Settings) -> Trial:
        require_both_classes(sample)
        if isinstance(analysis, Measure):
            return cls(sample, analysis, predicts_genes=False)
        if analysis.draws == "curve":
            raise InputError(f"{analysis.title} is not a window measure and has no predictions to score.")
        if list_feature_types(analysis):
            raise InputError(f"{analysis.title} is scored by type of feature, so it cannot be swept or tuned.")
        analysis.prepare(sample.genome, analysis.resolve_settings(settings))
        return cls(sample, analysis, AccuracyResult.compute(sample, analysis, settings).has_genes)

    def _compute_separation(self, settings: Settings) -> Separation:
        assert isinstance(self.analysis, Measure)
        resolved: Settings = self.analysis.resolve_settings(settings)
        windows = WindowSample.from_sample(self.sample, resolved["window"], _WINDOWS_PER_CLASS)
        return windows.compute_separation(self.analysis, resolved)

    def evaluate(self, settings: Settings) -> AccuracyResult:
        """Run the analysis on the genome itself, because a call can depend on more than the nearby bases."""
        return AccuracyResult.compute(self.sample, self.analysis, settings)

    def compute_scores(self, settings: Settings) -> dict[str, float]:
        """Return percentages keyed by title. The first entry is the primary score."""
        if isinstance(self.analysis, Measure):
            classes = self._compute_separation(settings)
            return {"Best-threshold accuracy": classes.best_accuracy if classes.has_both_classes else np.nan}
        result = self.evaluate(settings)
        if self.predicts_genes:
            scores = result.genes.compute_scores()
            return {f"{level.title()} F1": scores[f"{level}_f1"] for level in ("stop", "exact", "exon")}
        scores = {"Accuracy by base": result.bases.accuracy, "Boundary accuracy": result.boundary_accuracy}
        if self.sample.is_sparse:
            return {"Base F1": result.bases.f1} | scores
        return dict(reversed(scores.items())) if self.analysis.draws == "boundaries" else scores

    def find_best_threshold(self, settings: Settings) -> dict[str, float]:
        """Return the `threshold` setting at which a measure reaches its score, or {} if there is none."""
        if not isinstance(self.analysis, Measure):
            return {}
        if not (classes := self._compute_separation(settings)).has_both_classes:
            return {}
        null = self.analysis.null(self.sample.genome, self.analysis.resolve_settings(settings))
        level = np.array([classes.apply_rule("ml").level])
        return {THRESHOLD.name: round_threshold(float(null.p_values(level)[0]))} if null else {}

"""Evaluates a measure on sampled windows, against the reference or, without one, against the null model."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from guiapp.analysis.chart import Axis, Chart, Mark, Series, Style
from guiapp.analysis.measure import Measure, NullDistribution
from guiapp.analysis.parameter import Settings
from guiapp.evaluation.accuracy import to_percent
from guiapp.evaluation.sample import Sample
from guiapp.evaluation.separation import RULES, Separation
from guiapp.evaluation.trial import require_both_classes, round_threshold
from guiapp.evaluation.window_sample import WindowSample
from guiapp.runtime.arrays import Floats
from guiapp.runtime.errors import InputError

WINDOW_BASES = 2_500_000
CODING_COLOUR, NONCODING_COLOUR = 0, 3
_BIN_COUNT = 48
_MIN_LOG_AXIS_RATIO = 6


@dataclass(frozen=True)
class Bins:
    """Histogram bins. They are logarithmic if the values are positive and span a wide range."""

    edges: Floats
    log: bool

    @classmethod
    def from_values(cls, *groups: Floats) -> Self:
        ranges = np.array([np.percentile(values, [0.5, 3, 99, 99.9]) for values in groups if len(values)])
        minimum, low, high = ranges[:, 0].min(), ranges[:, 1].min(), ranges[:, 2].max()
        if low > 0 and high > _MIN_LOG_AXIS_RATIO * low:
            return cls(np.geomspace(max(minimum, low / 10), ranges[:, 3].max(), _BIN_COUNT + 1), log=True)
        return cls(np.linspace(minimum, high if high > minimum else minimum + 1, _BIN_COUNT + 1), log=False)

    @property
    def centres(self) -> Floats:
        lower, upper = self.edges[:-1], self.edges[1:]
        return np.sqrt(upper * lower) if self.log else (upper + lower) / 2

    def build_series(self, name: str, values: Floats, colour: int, style: Style = "area") -> Series:
        percentages = 100 * np.histogram(values, self.edges)[0] / max(len(values), 1)
        return Series(name, self.centres, percentages, colour, style)

    def build_chart(self, measure: Measure, *layers: Series | Mark) -> Chart:
        label = f"{measure.title} ({measure.unit})" if measure.unit else measure.title
        x = Axis(label, log=self.log, limits=(float(self.edges[0]), float(self.edges[-1])))
        return Chart(x=x, y=Axis("% of windows"), layers=layers)


@dataclass(frozen=True, eq=False)
class _Windows:
    sample: Sample
    measure: Measure
    null: NullDistribution
    threshold: float  # A p-value. `level` is the corresponding value of the measure.

    @property
    def level(self) -> float:
        return self.null.level(self.threshold)

    def compute_threshold(self, level: float) -> float:
        return round_threshold(float(self.null.p_values(np.array([level]))[0]))


@dataclass(frozen=True, eq=False)
class LabelledWindows(_Windows):
    classes: Separation

    def plot_histogram(self) -> Chart:
        bins = Bins.from_values(self.classes.coding, self.classes.noncoding)
        noncoding = bins.build_series("Noncoding", self.classes.noncoding, NONCODING_COLOUR)
        coding = bins.build_series("Coding", self.classes.coding, CODING_COLOUR)
        return bins.build_chart(self.measure, noncoding, coding, Mark("Threshold", self.level))

    def plot_roc(self) -> Chart:
        sensitivity, specificity = self.classes.roc
        current_sensitivity, current_specificity = self.classes.compute_rates(np.array([self.level]))
        diagonal = np.array([0, 100])
        layers = (
            Series("", diagonal, diagonal, colour=None, style="dashed"),
            Series("", 100 - specificity[::-1], sensitivity[::-1], CODING_COLOUR),
            Mark("", 100 - float(current_specificity[0]), float(current_sensitivity[0])),
        )
        axes = Axis("100 - specificity", limits=(0, 100)), Axis("Sensitivity", limits=(0, 100))
        return Chart(f"AUC {self.classes.auc:.3f}", *axes, layers)

    def apply_rules(self, prior: float | None = None) -> dict[str, dict[str, float]]:
        """Return each decision rule's threshold and rates. `prior` defaults to the reference's coding fraction."""
        if prior is not None and not 0 < prior < 1:
            raise InputError(f"The coding prior must lie between 0 and 1, not {prior}.")
        prior = prior or self.sample.coding_fraction
        decisions = {name: self.classes.apply_rule(name, prior) for name in RULES}
        return {name: {"threshold": self.compute_threshold(d.level), **d._asdict()} for name, d in decisions.items()}


@dataclass(frozen=True, eq=False)
class UnlabelledWindows(_Windows):
    observed: Floats
    shuffled: Floats

    def plot_histogram(self) -> Chart:
        bins = Bins.from_values(self.observed, self.shuffled)
        observed = bins.build_series("Observed", self.observed, CODING_COLOUR)
        shuffled = bins.build_series("Shuffled", self.shuffled, NONCODING_COLOUR)
        null = Series("Null", bins.centres, -100 * np.diff(self.null.p_values(bins.edges)), None, "dashed")
        return bins.build_chart(self.measure, observed, shuffled, null, Mark("Threshold", self.level))

    def compute_rates(self) -> dict[str, float]:
        """Return percentages at the threshold. The FDR is conservative: it assumes that no window is coding."""
        observed, shuffled = (
            to_percent(int((values > self.level).sum()), len(values)) for values in (self.observed, self.shuffled)
        )
        fdr = min(to_percent(100 * self.threshold, observed), 100)
        return {"called": observed, "called_when_shuffled": shuffled, "false_discovery_rate": fdr}

    def find_fdr_threshold(self, fdr: float) -> float | None:
        """Return the largest threshold with a false-discovery rate up to `fdr` (Benjamini and Hochberg 1995)."""
        if not 0 < fdr < 1:
            raise InputError(f"The false-discovery rate must lie between 0 and 1, not {fdr}.")
        p_values = np.sort(self.null.p_values(self.observed))
        critical_values = fdr * np.arange(1, len(p_values) + 1) / len(p_values)
        passing = critical_values[p_values <= critical_values]
        return round_threshold(float(passing[-1])) if len(passing) else None


def evaluate_windows(sample: Sample, measure: Measure, settings: Settings) -> LabelledWindows | UnlabelledWindows:
    """Compute `measure` on windows of `sample`. `settings` must contain `threshold`."""
    resolved: Settings = measure.resolve_settings(settings)
    null = measure.null(sample.genome, resolved)
    if null is None:
        raise InputError(f"{measure.title} is not a coding measure and has no threshold. Choose another.")
    window = resolved["window"]
    common_fields = sample, measure, null, measure.resolve_threshold(sample.genome, settings)
    windows = WindowSample.from_sample(sample, window)
    if sample.reference:
        require_both_classes(sample)
        key = (windows, measure, *resolved.items())
        classes = sample.cache.get(key, lambda: windows.compute_separation(measure, resolved))
        if classes.has_both_classes:
            return LabelledWindows(*common_fields, classes)
    else:
        control = sample.cache.get(("shuffled", windows), windows.shuffle_bases)
        groups = (group.compute_values(measure, resolved) for group in (windows, control))
        observed, shuffled = (values[np.isfinite(values)] for values in groups)
        if len(observed):
            return UnlabelledWindows(*common_fields, observed, shuffled)
    raise InputError(f"Too few windows of {window:,} bp fit here. Use a shorter window or a wider range.")

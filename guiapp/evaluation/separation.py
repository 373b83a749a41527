"""How well a measure separates coding from noncoding windows: the ROC curve, decision rules and their bounds."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from guiapp.information.decision import build_minimax_rule, build_weighted_rule, compute_class_recall
from guiapp.runtime.arrays import Floats

RULES = {"ml": "Maximum likelihood", "map": "MAP", "minimax": "Mini-max"}
_LEVELS_PER_CLASS = 400
_MAX_BIN_COUNT = 64
_MIN_WINDOWS_PER_BIN = 200  # With fewer, the optimal rule overfits the bins and overstates the bound.


class Decision(NamedTuple):
    """The result of a decision rule. All fields but `level` are percentages. The field names are JSON keys."""

    level: float  # Windows with a higher value are predicted as coding.
    sensitivity: float
    specificity: float
    reached: float  # The rule's objective at `level`.
    bound: float  # The maximum of the objective over all rules that use only this measure's value.


@dataclass(frozen=True, eq=False)
class Separation:
    """The sorted values of each class. The rates are defined only if `has_both_classes` is true."""

    coding: Floats
    noncoding: Floats

    @classmethod
    def from_values(cls, coding: Floats, noncoding: Floats) -> Self:
        return cls(*(np.sort(values[np.isfinite(values)]) for values in (coding, noncoding)))

    @property
    def has_both_classes(self) -> bool:
        return bool(len(self.coding) and len(self.noncoding))

    def compute_rates(self, levels: Floats) -> tuple[Floats, Floats]:
        """Return the sensitivity and the specificity at each of `levels`, in percent."""
        miss_rate, specificity = (100 * np.searchsorted(v, levels, "right") / len(v) for v in self._classes)
        return 100 - miss_rate, specificity

    @cached_property
    def levels(self) -> Floats:
        """Sorted thresholds at fine quantiles of both classes, from all windows positive to none."""
        quantiles = [values[:: max(len(values) // _LEVELS_PER_CLASS, 1)] for values in self._classes]
        minimum, maximum = min(self.coding[0], self.noncoding[0]), max(self.coding[-1], self.noncoding[-1])
        return np.unique(np.concatenate([*quantiles, [np.nextafter(minimum, -np.inf), maximum]]))

    @cached_property
    def roc(self) -> tuple[Floats, Floats]:
        return self.compute_rates(self.levels)

    @property
    def auc(self) -> float:
        """The probability that a coding window has a higher value than a noncoding one. Ties count half."""
        sensitivity, specificity = self.roc
        return float(np.trapezoid(sensitivity, specificity)) / 100**2

    @property
    def best_accuracy(self) -> float:
        """The maximum over all thresholds of the mean of sensitivity and specificity."""
        return float(np.max(np.add(*self.roc))) / 2

    @property
    def equal_accuracy(self) -> float:
        """The accuracy at which sensitivity equals specificity, as Grosse (2000) reports it."""
        sensitivity, specificity = self.roc
        return float(np.interp(0, specificity - sensitivity, specificity))

    def apply_rule(self, rule: str, prior: float = 0.5) -> Decision:
        """`rule` is a key of RULES. `prior` is the prior probability of coding, which only "map" uses."""
        sensitivity, specificity = self.roc
        weight = prior if rule == "map" else 0.5
        if rule == "minimax":
            objective = np.minimum(sensitivity, specificity)
        else:
            objective = weight * sensitivity + (1 - weight) * specificity
        best = int(np.argmax(objective))
        likelihoods, weights = self._compute_likelihoods(self.levels[best]), np.array([weight, 1 - weight])
        optimal = build_minimax_rule(likelihoods) if rule == "minimax" else build_weighted_rule(likelihoods, weights)
        bound = 100 * compute_class_recall(likelihoods, optimal) @ weights
        fields = self.levels[best], sensitivity[best], specificity[best], objective[best], bound
        return Decision(*map(float, fields))

    @property
    def _classes(self) -> tuple[Floats, Floats]:
        return self.coding, self.noncoding

    def _compute_likelihoods(self, level: float) -> Floats:
        """Return each class's bin probabilities. `level` is a bin edge, so no threshold exceeds the bound."""
        bin_count = min(_MAX_BIN_COUNT, min(map(len, self._classes)) // _MIN_WINDOWS_PER_BIN + 1)
        edges = np.append(self.levels[:: -(-len(self.levels) // bin_count)], [level, np.inf])
        sensitivity, specificity = self.compute_rates(np.sort(edges))
        return np.diff([100 - sensitivity, specificity], prepend=0) / 100

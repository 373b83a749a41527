"""Decision rules that infer a class from an observation, after Steel and Szekely (1999).

`likelihoods[a, u]` is the probability of observation u in class a. `rule[a, u]` is the probability that the rule
predicts class a for observation u.
"""

import numpy as np
from numpy.typing import ArrayLike

from guiapp.runtime.arrays import Floats


def compute_class_recall(likelihoods: Floats, rule: Floats) -> Floats:
    """Return, for each class, the probability that `rule` classifies its observations correctly."""
    return (likelihoods * rule).sum(axis=1)


def build_weighted_rule(likelihoods: Floats, weights: ArrayLike = 1.0) -> Floats:
    """Return the rule that maximises the weighted recall (theorem 3.1). It is MAP if `weights` is the prior."""
    predictions = np.argmax(likelihoods * np.reshape(weights, (-1, 1)), axis=0)
    return np.eye(len(likelihoods))[:, predictions]


def build_minimax_rule(likelihoods: Floats) -> Floats:
    """Return the two-class rule that maximises the smaller recall (section 3.1)."""
    first, second = likelihoods
    order = np.argsort(np.arctan2(second, first), kind="stable")  # By descending likelihood ratio.
    mass = (first + second)[order]
    # The recalls are equal when the observations assigned to the first class have half of the total mass.
    remaining_mass = 1 - (np.cumsum(mass) - mass)
    p_first = np.empty(len(mass))
    p_first[order] = np.clip(remaining_mass / np.where(mass > 0, mass, 1), 0, 1)
    return np.stack([p_first, 1 - p_first])

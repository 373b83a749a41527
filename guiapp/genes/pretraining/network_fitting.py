"""Fits a `Network`, with fixed seeds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from guiapp.genes.common.network import Network, sigmoid
from guiapp.genes.pretraining.backpropagation import Adam
from guiapp.genome.columns import compute_offsets, expand_ranges
from guiapp.runtime.arrays import Array, Floats, Ints

_LEARNING_RATE = 0.01
# An annotated start whose predicted probability is far below this is discounted as an annotation error.
_LABEL_NOISE = 0.05


class Examples(NamedTuple):
    """Consecutive rows form groups. A group of one row is true or false; a larger group has one true row."""

    inputs: Floats  # Shape (rows, inputs).
    labels: Array
    group_sizes: Ints
    group_weights: Floats


class Hyperparameters(NamedTuple):
    unit_count: int  # Rectified units per ensemble member.
    batch_size: int  # Groups per step.
    step_count: int
    weight_decay: float
    ensemble_size: int = 4


def fit_network(input_names: list[str], parts: Sequence[Examples], settings: Hyperparameters) -> Network:
    """Fit an ensemble of small networks to all `parts`, and return its mean as one network."""
    inputs, labels, group_sizes, group_weights = map(np.concatenate, zip(*parts, strict=True))
    inputs = np.ascontiguousarray(inputs)
    means, deviations = inputs.mean(axis=0, dtype=float), inputs.std(axis=0, dtype=float) + 1e-3
    scaled = np.ones((len(inputs), len(input_names) + 1), np.float32)
    scaled[:, :-1] = (inputs - means.astype(np.float32)) / deviations.astype(np.float32)
    examples = Examples(scaled, labels.astype(np.float32), group_sizes, group_weights)
    members = [_fit_member(examples, settings, seed) for seed in range(settings.ensemble_size)]
    linears, layers, outputs = zip(*members, strict=True)
    hidden = np.vstack([np.mean(linears, axis=0), *(layer.T for layer in layers)])
    hidden[:, :-1] /= deviations
    hidden[:, -1] -= hidden[:, :-1] @ means
    output = np.concatenate([[1], *(weights / settings.ensemble_size for weights in outputs)])
    arrays = (np.ascontiguousarray(array, np.float32) for array in (means, hidden, output))
    return Network(np.array(input_names), *arrays)


def _fit_member(examples: Examples, settings: Hyperparameters, seed: int) -> list[Floats]:
    """Return the weights of the linear term, of the hidden layer and of the output."""
    unit_count, batch_size, step_count, weight_decay, _ = settings
    random, input_count = np.random.default_rng(seed), examples.inputs.shape[1]
    initial_values = (
        np.zeros(input_count),
        random.normal(0, input_count**-0.5, (input_count, unit_count)),
        random.normal(0, 0.3 * unit_count**-0.5, unit_count),
    )
    parameters: list[Floats] = [array.astype(np.float32) for array in initial_values]
    linear, layer, output = parameters
    optimiser = Adam(parameters, _LEARNING_RATE, step_count)
    offsets, cumulative = (compute_offsets(examples.group_sizes), np.cumsum(examples.group_weights, dtype=float))
    for _ in range(step_count):
        draws = (np.arange(batch_size) + random.random(batch_size)) * cumulative[-1] / batch_size
        groups = np.searchsorted(cumulative, draws)
        rows = expand_ranges(offsets[groups], offsets[groups + 1])
        inputs = examples.inputs.take(rows, axis=0)
        activations = np.maximum(inputs @ layer, 0)
        scores = inputs @ linear + activations @ output
        error = _compute_loss_gradient(scores, examples.labels[rows], examples.group_sizes[groups]) / batch_size
        gradients = (error @ inputs, inputs.T @ (np.outer(error, output) * (activations > 0)), error @ activations)
        optimiser.apply(
            [gradient + weight_decay * array for array, gradient in zip(parameters, gradients, strict=True)]
        )
    return parameters


def _compute_loss_gradient(scores: Floats, labels: Floats, group_sizes: Ints) -> Floats:
    """Differentiate by each score: the logistic loss for groups of one row, else a noise-tolerant softmax loss."""
    if len(group_sizes) == len(scores):
        return sigmoid(scores) - labels
    first_rows = compute_offsets(group_sizes)[:-1]
    odds = np.exp(np.maximum(scores - np.repeat(np.maximum.reduceat(scores, first_rows), group_sizes), -30))
    probabilities = odds / np.repeat(np.add.reduceat(odds, first_rows), group_sizes)
    likelihoods = np.add.reduceat(probabilities * labels, first_rows)
    return (probabilities - labels) * np.repeat(likelihoods / (likelihoods + _LABEL_NOISE), group_sizes)

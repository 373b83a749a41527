"""Dense layers that compute their gradients, and the optimiser that fits them. Tables have one row per example."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from guiapp.genes.common.dense import Dense
from guiapp.runtime.arrays import Floats, Ints

_WARMUP_STEPS = 30


class Adam:
    """Adam (Kingma and Ba 2015), with decoupled weight decay and a rate that falls linearly to zero."""

    def __init__(self, parameters: list[Floats], rate: float, step_count: int, weight_decay: float = 0) -> None:
        self._parameters, self._rate, self._weight_decay = parameters, rate, weight_decay
        self._moments = [(np.zeros_like(array), np.zeros_like(array)) for array in parameters]
        self._step, self._step_count = 0, step_count

    def apply(self, gradients: Sequence[Floats]) -> None:
        """Update the parameters in place."""
        step = self._step = self._step + 1
        rate = self._rate * min(1, step / _WARMUP_STEPS) * (1 - step / (self._step_count + 1))
        decay, rate = 1 - rate * self._weight_decay, rate * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        for array, gradient, (mean, variance) in zip(self._parameters, gradients, self._moments, strict=True):
            mean += 0.1 * (gradient - mean)
            variance += 0.01 * (gradient**2 - variance)
            array *= decay
            array -= rate * mean / (np.sqrt(variance) + 1e-7)
            array[abs(array) < 1e-9] = 0  # Arithmetic on subnormal numbers is slow.


class Layer:
    """A `Dense` layer in training. It keeps the tables of its last forward pass."""

    def __init__(self, input_count: int, unit_count: int, random: np.random.Generator, rectify: bool = True) -> None:
        deviation = (1 if rectify else 0.1) * input_count**-0.5
        self.dense = Dense(
            random.normal(0, deviation, (unit_count, input_count)).astype(np.float32), np.zeros(unit_count, np.float32)
        )
        self.gradients: list[Floats] = []
        self._rectify = rectify

    def run_forward(self, inputs: Floats) -> Floats:
        self._inputs, self._outputs = inputs, inputs @ self.dense.weights.T
        self._outputs += self.dense.biases
        return np.maximum(self._outputs, 0, out=self._outputs) if self._rectify else self._outputs

    def run_backward(self, errors: Floats, rows: Ints | slice = slice(None)) -> Floats:
        """Set `gradients` from the loss's derivatives by the outputs of `rows`, and return those by their inputs."""
        errors = errors * (self._outputs[rows] > 0) if self._rectify else errors
        self.gradients = [errors.T @ self._inputs[rows], errors.sum(axis=0)]
        return errors @ self.dense.weights


class Perceptron:
    def __init__(self, sizes: Sequence[int], random: np.random.Generator) -> None:
        """`sizes` has the number of inputs and then of each layer's units."""
        pairs = list(pairwise(sizes))
        self.layers = [Layer(*pair, random, rectify=index < len(pairs)) for index, pair in enumerate(pairs, 1)]

    def run_forward(self, table: Floats) -> Floats:
        for layer in self.layers:
            table = layer.run_forward(table)
        return table

    def run_backward(self, errors: Floats, rows: Ints | slice = slice(None)) -> Floats:
        for layer in reversed(self.layers):
            errors = layer.run_backward(errors, rows)
        return errors


def list_parameters(layers: Sequence[Layer]) -> list[Floats]:
    return [array for layer in layers for array in (layer.dense.weights, layer.dense.biases)]


def list_gradients(layers: Sequence[Layer]) -> list[Floats]:
    return [gradient for layer in layers for gradient in layer.gradients]

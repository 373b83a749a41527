"""A small neural network over named inputs: one hidden layer and a linear term."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike

from guiapp.genes.common.dense import INPUTS, UNITS, Dense
from guiapp.genes.common.model_arrays import ArrayRecord, Stored
from guiapp.runtime.arrays import Array, Floats

type NetworkInputs = Mapping[str, Array | float]  # One column per name. A scalar applies to every row.


@dataclass(frozen=True, eq=False)
class Network(ArrayRecord):
    """Unit 0 is linear and the others are rectified. The last column of `hidden_weights` is the bias."""

    input_names: Annotated[Array, Stored("names", (INPUTS,), np.str_)]
    input_means: Annotated[Floats, Stored("typical", (INPUTS,), np.float32)]  # Over the training set.
    hidden_weights: Annotated[Floats, Stored("hidden", (UNITS, INPUTS._replace(offset=1)), np.float32)]
    output_weights: Annotated[Floats, Stored("output", (UNITS,), np.float32)]

    def __call__(self, inputs: NetworkInputs) -> Floats:
        """Return the log-odds of each row."""
        hidden_layer, output_layer = self._layers
        units = hidden_layer(stack_inputs(inputs, self.input_names.tolist()), rectify=False)
        np.maximum(units[1:], 0, out=units[1:])
        scores: Floats = output_layer(units, rectify=False)[0]
        return scores

    @cached_property
    def _layers(self) -> tuple[Dense, Dense]:
        hidden_layer = Dense(self.hidden_weights[:, :-1].copy(), self.hidden_weights[:, -1].copy())
        return hidden_layer, Dense(self.output_weights[None], np.zeros(1, np.float32))

    def compute_contributions(self, inputs: NetworkInputs, row: int) -> dict[str, float]:
        """Attribute the log-odds of `row`, relative to `input_means`, to each input.

        The method is integrated gradients (Sundararajan et al. 2017).
        """
        input_delta = stack_inputs(inputs, self.input_names.tolist())[:, row] - self.input_means
        weights = self.hidden_weights[:, :-1].astype(np.float64)
        baseline = (weights * self.input_means).sum(axis=1) + self.hidden_weights[:, -1]
        delta = (weights * input_delta).sum(axis=1)
        rectified_delta = np.maximum(baseline + delta, 0) - np.maximum(baseline, 0)
        # The fraction of the straight path on which each unit is active.
        active_fraction = np.divide(rectified_delta, delta, out=(baseline > 0) * 1.0, where=delta != 0)
        active_fraction[0] = 1
        parts = input_delta * ((self.output_weights * active_fraction)[:, None] * weights).sum(axis=0)
        return dict(zip(self.input_names.tolist(), parts.tolist(), strict=True))


def stack_inputs(inputs: NetworkInputs, names: list[str]) -> Floats:
    """Return shape (names, rows)."""
    row_count = max(len(column) for column in inputs.values() if isinstance(column, np.ndarray))
    return stack_columns((inputs[name] for name in names), row_count)


def stack_columns(columns: Iterable[ArrayLike], row_count: int) -> Floats:
    """Return shape (columns, rows). A scalar applies to every row."""
    values = list(columns)
    table = np.empty((len(values), row_count), np.float32)
    for row, column in zip(table, values, strict=True):
        row[:] = column
    return table


def sigmoid(log_odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)

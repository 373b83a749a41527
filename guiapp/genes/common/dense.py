"""A dense layer of a neural network. Tables have the shape (input or unit, row), so that rows are vectorised."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from guiapp.genes.common.model_arrays import ArrayRecord, Dimension, Stored
from guiapp.runtime.arrays import Floats
from guiapp.runtime.kernel import kernel

INPUTS, UNITS = Dimension("inputs"), Dimension("units")
_TILE_ROWS = 256  # A tile of the table stays in the cache while each pair of units reads it.


@dataclass(frozen=True, eq=False)
class Dense(ArrayRecord):
    weights: Annotated[Floats, Stored("weights", (UNITS, INPUTS), np.float32)]
    biases: Annotated[Floats, Stored("biases", (UNITS,), np.float32)]

    def __call__(self, table: Floats, rectify: bool = True) -> Floats:
        if len(table) != self.weights.shape[1]:
            raise ValueError(f"table has {len(table)} inputs, expected {self.weights.shape[1]}")
        outputs, sums = np.empty((len(self.biases), table.shape[1]), np.float32), np.empty((2, _TILE_ROWS), np.float32)
        _fill_outputs(table, self.weights, self.biases, np.float32(0 if rectify else -np.inf), sums, outputs)
        return outputs


@kernel
def _fill_outputs(
    table: Floats, weights: Floats, biases: Floats, floor: np.float32, sums: Floats, outputs: Floats
) -> None:
    """Unrolled over two units and four inputs, because loads and stores dominate the cost."""
    unrolled_count, sums0, sums1 = len(table) // 4 * 4, sums[0], sums[1]
    for first in range(0, table.shape[1], _TILE_ROWS):
        size = min(_TILE_ROWS, table.shape[1] - first)
        for unit0 in range(0, len(biases), 2):
            unit1 = min(unit0 + 1, len(biases) - 1)
            v, w = weights[unit0], weights[unit1]
            for row in range(size):
                sums0[row], sums1[row] = biases[unit0], biases[unit1]
            for i in range(0, unrolled_count, 4):
                a, b, c, d = table[i, first:], table[i + 1, first:], table[i + 2, first:], table[i + 3, first:]
                v0, v1, v2, v3, w0, w1, w2, w3 = v[i], v[i + 1], v[i + 2], v[i + 3], w[i], w[i + 1], w[i + 2], w[i + 3]
                for row in range(size):
                    p, q, r, s = a[row], b[row], c[row], d[row]
                    sums0[row] = sums0[row] + v0 * p + v1 * q + v2 * r + v3 * s
                    sums1[row] = sums1[row] + w0 * p + w1 * q + w2 * r + w3 * s
            for i in range(unrolled_count, len(table)):
                a, v0, w0 = table[i, first:], v[i], w[i]
                for row in range(size):
                    sums0[row] += v0 * a[row]
                    sums1[row] += w0 * a[row]
            outputs0, outputs1 = outputs[unit0, first:], outputs[unit1, first:]
            for row in range(size):
                outputs0[row], outputs1[row] = max(sums0[row], floor), max(sums1[row], floor)

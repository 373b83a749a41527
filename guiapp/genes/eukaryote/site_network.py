"""A convolutional network that scores start codons, splice sites and stop codons, and its adaptation to a genome."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Self

import numpy as np

from guiapp.genes.common.dense import INPUTS, UNITS, Dense
from guiapp.genes.common.model_arrays import ArrayRecord, Stored
from guiapp.genes.common.network import sigmoid
from guiapp.genes.eukaryote.sites import EDGE, SITE_TYPES
from guiapp.runtime.arrays import Codes, Floats, Ints
from guiapp.runtime.jobs import checkpoint
from guiapp.runtime.kernel import kernel

WINDOW_LENGTH = 256  # Centred on the exon boundary.
# The motif filters read the middle of the window. Their outputs are averaged in pools, which a second layer scans.
MOTIF_SPAN, CENTRE_SPAN = slice(64, 191), slice(116, 140)
MOTIF_WIDTH, MOTIF_COUNT, POOL_WIDTH, POOL_COUNT = 8, 32, 4, 30
PATTERN_WIDTH, PATTERN_STRIDE, PATTERN_COUNT, PATTERN_POSITIONS = 4, 2, 24, 14
HIDDEN_INPUTS = PATTERN_POSITIONS * PATTERN_COUNT + 4 * (CENTRE_SPAN.stop - CENTRE_SPAN.start) + len(SITE_TYPES)
HIDDEN_UNITS = 64
BASE_VECTORS = (2 * np.eye(5, 4) - 0.5).astype(np.float32)  # The inputs for A, C, G, T and an unknown base.
# Adaptation also reads the dinucleotides of these bins of the window.
_BIN_EDGES = np.array([0, 64, 96, 112, 128, 144, 160, 192, 255])
FEATURE_COUNT = HIDDEN_UNITS + 16 * (len(_BIN_EDGES) - 1)
_RIDGE_PENALTY, _NEWTON_STEPS = 80.0, 5
_CHUNK_SITES = 240  # Rows of a power of two in length would collide in the CPU's cache.


def _store_layer(name: str, unit_count: int, input_count: int) -> Stored:
    return Stored(f"{name}_", sizes={UNITS.name: unit_count, INPUTS.name: input_count})


@dataclass(frozen=True, eq=False)
class SiteNetwork(ArrayRecord):
    """Only `adaptation` depends on the genome. It and `output` have one unit for each site type."""

    motifs: Annotated[Dense, _store_layer("motifs", MOTIF_COUNT, 4 * MOTIF_WIDTH)]
    patterns: Annotated[Dense, _store_layer("patterns", PATTERN_COUNT, PATTERN_WIDTH * MOTIF_COUNT)]
    hidden: Annotated[Dense, _store_layer("hidden", HIDDEN_UNITS, HIDDEN_INPUTS)]
    output: Annotated[Dense, _store_layer("output", len(SITE_TYPES), HIDDEN_UNITS)]
    adaptation: Annotated[Dense, _store_layer("adaptation", len(SITE_TYPES), FEATURE_COUNT)]

    def score_sites(self, windows: Codes, types: Ints) -> Floats:
        """Return shape (2, site): the log-odds across species, and what the genome adds. Both are 0 for an EDGE."""
        features, rows = self._compute_features(windows, types), np.arange(len(types))
        scores = self.output(features[:HIDDEN_UNITS], rectify=False), self.adaptation(features, rectify=False)
        return np.array([table[types % EDGE, rows] * (types != EDGE) for table in scores])

    def adapt(self, windows: Codes, types: Ints, posteriors: Floats) -> Self:
        """Fit `adaptation` to the sites' `posteriors` by ridge logistic regression.

        The posteriors come mostly from the reading frames around a site, so they show what the network misses.
        """
        features = self._compute_features(windows, types)
        scores = self.output(features[:HIDDEN_UNITS], rectify=False)
        weights, biases = np.zeros_like(self.adaptation.weights), np.zeros_like(self.adaptation.biases)
        for site in np.unique(types[types != EDGE]):
            rows = types == site
            table = features[:, rows].T.astype(float)
            means = table.mean(axis=0)
            # The last two columns are scaled up, so that the penalty barely shrinks their coefficients.
            table = np.column_stack((table - means, 3 * scores[site, rows], np.full(len(table), 10)))
            weights[site] = _fit_logistic_regression(table, posteriors[rows])[:FEATURE_COUNT]
            biases[site] = -means @ weights[site]
        return replace(self, adaptation=Dense(weights, biases))

    @cached_property
    def _tetramer_tables(self) -> Floats:
        """Shape (half of a motif, four bases in base 5, motif). Two lookups replace the first layer's products."""
        tetramers = BASE_VECTORS[np.indices([5] * 4).reshape(4, -1).T].reshape(-1, 16)
        halves = np.split(self.motifs.weights, 2, axis=1)
        return np.array([np.einsum("ti,mi->tm", tetramers, half) + self.motifs.biases / 2 for half in halves])

    def _compute_features(self, windows: Codes, types: Ints) -> Floats:
        """Return shape (FEATURE_COUNT, site): the hidden units, then the dinucleotide counts."""
        features = np.empty((FEATURE_COUNT, len(types)), np.float32)
        for first in range(0, len(types), _CHUNK_SITES):
            checkpoint()
            rows = slice(first, first + _CHUNK_SITES)
            chunk, site_count = windows[rows], len(types[rows])
            pools = np.empty((site_count, POOL_COUNT * MOTIF_COUNT), np.float32)
            counts = np.zeros((site_count, FEATURE_COUNT - HIDDEN_UNITS), np.float32)
            _scan_windows(chunk, MOTIF_SPAN.start, self._tetramer_tables, pools, counts)
            pools = np.ascontiguousarray(pools.T)
            offsets = PATTERN_STRIDE * MOTIF_COUNT * np.arange(PATTERN_POSITIONS)
            parts = [self.patterns(pools[offset : offset + PATTERN_WIDTH * MOTIF_COUNT]) for offset in offsets]
            parts.append(encode_centres(chunk, types[rows]).T)
            features[:HIDDEN_UNITS, rows], features[HIDDEN_UNITS:, rows] = self.hidden(np.vstack(parts)), counts.T
        return features


def encode_centres(windows: Codes, types: Ints) -> Floats:
    """Return the inputs that the hidden layer reads directly, of shape (site, input)."""
    bases = BASE_VECTORS.take(windows[:, CENTRE_SPAN], axis=0).reshape(len(windows), -1)
    return np.hstack((bases, types[:, None] == np.arange(len(SITE_TYPES))), dtype=np.float32)


def _fit_logistic_regression(table: Floats, targets: Floats) -> Floats:
    coefficients, penalty = np.zeros(table.shape[1]), _RIDGE_PENALTY * np.eye(table.shape[1])
    for _ in range(_NEWTON_STEPS):
        checkpoint()
        probabilities = sigmoid(table @ coefficients)
        weighted = table * np.sqrt(probabilities * (1 - probabilities))[:, None]
        gradient = (targets - probabilities) @ table - penalty @ coefficients
        coefficients += np.linalg.solve(weighted.T @ weighted + penalty, gradient)
    return coefficients.round(5)  # The last digits vary with the threads of the matrix library.


@kernel
def _scan_windows(windows: Codes, offset: int, tables: Floats, pools: Floats, counts: Floats) -> None:
    """Write each window's pooled motif outputs from `offset` on, and add its scaled dinucleotide counts."""
    tetramers = np.empty(POOL_COUNT * POOL_WIDTH + 4, np.int64)
    for site in range(len(windows)):
        window = windows[site]
        for index in range(len(tetramers)):
            bases = window[offset + index :]
            tetramers[index] = 125 * bases[0] + 25 * bases[1] + 5 * bases[2] + bases[3]
        for pool in range(POOL_COUNT):
            sums, t = pools[site, pool * MOTIF_COUNT :], tetramers[pool * POOL_WIDTH :]
            a0, a1, a2, a3 = tables[0, t[0]], tables[0, t[1]], tables[0, t[2]], tables[0, t[3]]
            b0, b1, b2, b3 = tables[1, t[4]], tables[1, t[5]], tables[1, t[6]], tables[1, t[7]]
            for motif in range(tables.shape[2]):
                zero = np.float32(0)
                total = max(a0[motif] + b0[motif], zero) + max(a1[motif] + b1[motif], zero)
                total += max(a2[motif] + b2[motif], zero) + max(a3[motif] + b3[motif], zero)
                sums[motif] = total * np.float32(1 / POOL_WIDTH)
        for index in range(len(_BIN_EDGES) - 1):
            start, end = _BIN_EDGES[index], _BIN_EDGES[index + 1]
            weight = np.float32(2 / np.sqrt(end - start))
            for position in range(start, end):
                counts[site, 16 * index + 4 * (window[position] & 3) + (window[position + 1] & 3)] += weight

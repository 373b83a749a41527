"""Fits the site network to tell annotated sites from the other sites of splice graphs."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from guiapp.genes.common.dense import Dense
from guiapp.genes.common.network import sigmoid
from guiapp.genes.eukaryote import site_network as shapes
from guiapp.genes.eukaryote.site_network import MOTIF_COUNT, PATTERN_COUNT, POOL_COUNT, POOL_WIDTH, SiteNetwork
from guiapp.genes.eukaryote.sites import SITE_TYPES
from guiapp.genes.pretraining.backpropagation import Adam, Layer, Perceptron, list_gradients, list_parameters
from guiapp.runtime.arrays import BoolArray, Codes, Floats, Ints

_BATCH_SIZE, _RATE, _WEIGHT_DECAY = 256, 4e-3, 0.05
_MUTATION_RATE = 0.04  # Noise keeps the network from memorising sites.
_UNMUTATED_SPAN = slice(shapes.WINDOW_LENGTH // 2 - 5, shapes.WINDOW_LENGTH // 2 + 5)
_PATTERN_INPUTS = shapes.PATTERN_WIDTH * MOTIF_COUNT


class TrainableSiteNetwork:
    def __init__(self, random: np.random.Generator) -> None:
        self.motifs = Layer(4 * shapes.MOTIF_WIDTH, MOTIF_COUNT, random)
        self.patterns = Layer(_PATTERN_INPUTS, PATTERN_COUNT, random)
        self.head = Perceptron((shapes.HIDDEN_INPUTS, shapes.HIDDEN_UNITS, len(SITE_TYPES)), random)
        self.layers = [self.motifs, self.patterns, *self.head.layers]

    def run_forward(self, windows: Codes, types: Ints) -> Floats:
        """Return shape (site, site type)."""
        bases = shapes.BASE_VECTORS.take(windows[:, shapes.MOTIF_SPAN], axis=0)
        motifs = self.motifs.run_forward(_unfold(bases, 4 * shapes.MOTIF_WIDTH, 4))
        pools = np.einsum("spwm->spm", motifs.reshape(-1, POOL_COUNT, POOL_WIDTH, MOTIF_COUNT)) / POOL_WIDTH
        patterns = self.patterns.run_forward(_unfold(pools, _PATTERN_INPUTS, shapes.PATTERN_STRIDE * MOTIF_COUNT))
        centres = shapes.encode_centres(windows, types)
        return self.head.run_forward(np.hstack((patterns.reshape(len(windows), -1), centres)))

    def run_backward(self, errors: Floats) -> None:
        site_count, position_count = len(errors), shapes.PATTERN_POSITIONS
        errors = self.head.run_backward(errors)[:, : position_count * PATTERN_COUNT]
        errors = self.patterns.run_backward(errors.reshape(-1, PATTERN_COUNT))
        errors = errors.reshape(site_count, position_count, shapes.PATTERN_WIDTH, MOTIF_COUNT) / POOL_WIDTH
        pool_errors = np.zeros((site_count, POOL_COUNT, MOTIF_COUNT), np.float32)
        for offset in range(shapes.PATTERN_WIDTH):
            pool_errors[:, offset :: shapes.PATTERN_STRIDE][:, :position_count] += errors[:, :, offset]
        self.motifs.run_backward(np.repeat(pool_errors, POOL_WIDTH, axis=1).reshape(-1, MOTIF_COUNT))

    def to_network(self) -> SiteNetwork:
        weights = np.zeros((len(SITE_TYPES), shapes.FEATURE_COUNT), np.float32)
        motifs, patterns, hidden, output = (layer.dense for layer in self.layers)
        return SiteNetwork(motifs, patterns, hidden, output, adaptation=Dense(weights, weights[:, 0].copy()))


def fit_site_network(windows: Codes, types: Ints, labels: BoolArray, weights: Floats, step_count: int) -> SiteNetwork:
    """Sites are drawn in proportion to `weights`."""
    random = np.random.default_rng(0)
    network = TrainableSiteNetwork(random)
    optimiser = Adam(list_parameters(network.layers), _RATE, step_count, _WEIGHT_DECAY)
    for rows in random.choice(len(types), (step_count, _BATCH_SIZE), p=weights / weights.sum()):
        batch = windows[rows]
        is_mutated = random.random(batch.shape, np.float32) < _MUTATION_RATE
        is_mutated[:, _UNMUTATED_SPAN] = False
        scores = network.run_forward(np.where(is_mutated, np.roll(batch, 1, axis=0), batch), types[rows])
        errors = (sigmoid(scores) - labels[rows, None]) * (types[rows, None] == np.arange(len(SITE_TYPES)))
        network.run_backward(errors / _BATCH_SIZE)
        optimiser.apply(list_gradients(network.layers))
    return network.to_network()


def _unfold(table: Floats, width: int, stride: int) -> Floats:
    """Return one row for each position of a convolution along each site's values."""
    return sliding_window_view(table.reshape(len(table), -1), width, axis=1)[:, ::stride].reshape(-1, width)

"""Fits an `ArcNetwork` as a conditional random field (Lafferty et al. 2001) over splice graphs.

The loss is the log-sum over all paths, less that sum when annotated arcs are rewarded and the others penalised. Unlike
the likelihood of one annotated path, it allows for isoforms, for arcs that the graph lacks and for annotation errors.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from guiapp.genes.eukaryote.arc_network import OFFSET_SCALE, ArcInputs, ArcNetwork, combine_outputs
from guiapp.genes.eukaryote.splice_graph import SpliceGraph
from guiapp.genes.pretraining.backpropagation import Adam, Perceptron, list_gradients, list_parameters
from guiapp.runtime.arrays import Floats

_EXON_REWARD, _INTRON_REWARD = 10.0, 5.0  # In nats.
_MARGIN = 0.15  # The first sum takes this fraction of the rewards with the opposite sign (Gimpel and Smith 2010).
_EXON_UNITS, _INTRON_UNITS = (64, 32), (32, 16)
_BATCH_SIZE, _RATE, _WEIGHT_DECAY = 3, 3e-3, 0.1
_INPUT_SHIFT = 0.25  # Each input of an example moves by about this many standard deviations, as in another species.
_MIN_ERROR = 1e-3  # Most arcs have a smaller derivative, and skip the backward pass.
_MAX_GRADIENT_NORM = 300.0


class GraphExample(NamedTuple):
    graph: SpliceGraph
    inputs: ArcInputs
    labels: Floats  # For each exon and intron: 1 if it is annotated, 0 if that is unknown, otherwise -1.
    offsets: Floats | float = 0  # The corrections by other networks.


def fit_arc_network(examples: Sequence[GraphExample], weights: Floats, step_count: int) -> ArcNetwork:
    """Examples are drawn in proportion to `weights`."""
    random, inputs = np.random.default_rng(0), examples[0].inputs
    exon_network = Perceptron((len(inputs.exon_table), *_EXON_UNITS, 2), random)
    intron_network = Perceptron((len(inputs.intron_table), *_INTRON_UNITS, 1), random)
    layers = exon_network.layers + intron_network.layers
    deviations = [
        _INPUT_SHIFT * np.hstack([e.inputs[index] for e in examples[::10]]).std(axis=1, keepdims=True)
        for index in (0, 1)
    ]

    def shift_inputs(example: GraphExample) -> GraphExample:
        exon_table, intron_table = (
            table + deviation * random.standard_normal(deviation.shape, np.float32)
            for table, deviation in zip(example.inputs, deviations, strict=False)
        )
        return example._replace(inputs=example.inputs._replace(exon_table=exon_table, intron_table=intron_table))

    optimiser = Adam(list_parameters(layers), _RATE, step_count, _WEIGHT_DECAY)
    for rows in random.choice(len(examples), (step_count, _BATCH_SIZE), p=weights / weights.sum()):
        parts = [compute_gradients(exon_network, intron_network, shift_inputs(examples[row])) for row in rows]
        gradients = [np.sum(arrays, axis=0) for arrays in zip(*parts, strict=True)]
        norm = np.sqrt(sum(np.square(gradient).sum() for gradient in gradients))
        optimiser.apply([gradient / max(norm, _MAX_GRADIENT_NORM) for gradient in gradients])
    return ArcNetwork(*(tuple(layer.dense for layer in network.layers) for network in (exon_network, intron_network)))


def compute_gradients(exon_network: Perceptron, intron_network: Perceptron, example: GraphExample) -> list[Floats]:
    graph, (exon_table, intron_table, coding_scores), labels, offsets = example
    exon_outputs = exon_network.run_forward(exon_table.T).T
    scores = offsets + combine_outputs(exon_outputs, intron_network.run_forward(intron_table.T).T, coding_scores)
    rewards = labels * np.repeat([_EXON_REWARD, _INTRON_REWARD], [len(graph.exons), len(graph.introns)])
    errors = graph.compute_posteriors(scores - _MARGIN * rewards) - graph.compute_posteriors(scores + rewards)
    exon_errors, intron_errors = graph.split_arcs(errors.astype(np.float32))[:2]
    slopes = (
        np.full(len(coding_scores), OFFSET_SCALE, np.float32),
        coding_scores * (1 - np.tanh(exon_outputs[1] / 2) ** 2) / 2,
    )
    rows = np.flatnonzero(abs(exon_errors) > _MIN_ERROR)
    exon_network.run_backward(exon_errors[rows, None] * np.column_stack(slopes)[rows], rows)
    rows = np.flatnonzero(abs(intron_errors) > _MIN_ERROR)
    intron_network.run_backward(OFFSET_SCALE * intron_errors[rows, None], rows)
    return list_gradients(exon_network.layers + intron_network.layers)

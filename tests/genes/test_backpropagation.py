"""Compares each analytic gradient with a finite difference along a random direction."""

import numpy as np
import pytest

from guiapp.genes.common.dense import Dense
from guiapp.genes.eukaryote.arc_network import combine_outputs
from guiapp.genes.eukaryote.network_inputs import ScoredRegion
from guiapp.genes.eukaryote.pretrained import GENERAL, load_models
from guiapp.genes.eukaryote.region import Region
from guiapp.genes.eukaryote.site_network import WINDOW_LENGTH
from guiapp.genes.eukaryote.strand import build_strands
from guiapp.genes.pretraining import arc_network_fitting
from guiapp.genes.pretraining.arc_network_fitting import GraphExample, compute_gradients
from guiapp.genes.pretraining.backpropagation import Adam, Perceptron, list_gradients, list_parameters
from guiapp.genes.pretraining.site_network_fitting import TrainableSiteNetwork
from tests.spliced_dna import generate_spliced_dna


def convert_to_float64(layers, random):
    for layer in layers:
        layer.dense = Dense(layer.dense.weights.astype(float), random.normal(0, 0.1, len(layer.dense.biases)))


def assert_gradients_match(layers, gradients, compute_loss, random, step=1e-7):
    for array, gradient in zip(list_parameters(layers), gradients, strict=True):
        direction, original, losses = random.standard_normal(array.shape), array.copy(), []
        for sign in (1, -1):
            array[:] = original + sign * step * direction
            losses.append(compute_loss())
        array[:] = original
        assert gradient.any()
        assert (gradient * direction).sum() == pytest.approx((losses[0] - losses[1]) / (2 * step), rel=2e-3)


def test_perceptron_gradients_of_selected_rows():
    random, rows = np.random.default_rng(0), np.array([1, 4, 5, 9])
    network, table, errors = Perceptron((5, 8, 6, 2), random), random.normal(size=(10, 5)), random.normal(size=(4, 2))
    convert_to_float64(network.layers, random)

    def compute_loss():
        return (network.run_forward(table)[rows] * errors).sum()

    compute_loss()
    network.run_backward(errors, rows)
    assert_gradients_match(network.layers, list_gradients(network.layers), compute_loss, random)


def test_site_network_gradients():
    random = np.random.default_rng(0)
    network, errors = TrainableSiteNetwork(random), random.normal(size=(4, 4))
    windows = random.integers(5, size=(4, WINDOW_LENGTH), dtype=np.uint8)
    convert_to_float64(network.layers, random)

    def compute_loss():
        return (network.run_forward(windows, np.arange(4)) * errors).sum()

    compute_loss()
    network.run_backward(errors)
    assert_gradients_match(network.layers, list_gradients(network.layers), compute_loss, random)


def test_arc_network_gradients(monkeypatch):
    monkeypatch.setattr(arc_network_fitting, "_MIN_ERROR", 0)
    random, strands = np.random.default_rng(0), build_strands(0, generate_spliced_dna(4000)[0], soft_masked=False)
    scored = ScoredRegion.from_region(Region(strands), load_models()[GENERAL])
    graph, inputs = scored.graph, scored.build_inputs().arcs
    counts = len(graph.exons), len(graph.introns)
    labels, offsets = random.choice([-1.0, 0, 1], sum(counts)), random.normal(size=sum(counts))
    rewards = labels * np.repeat([arc_network_fitting._EXON_REWARD, arc_network_fitting._INTRON_REWARD], counts)
    networks = Perceptron((len(inputs.exon_table), 8, 2), random), Perceptron((len(inputs.intron_table), 8, 1), random)
    convert_to_float64(layers := networks[0].layers + networks[1].layers, random)

    def compute_log_sum(corrections):
        padding = 0, len(graph.scores) - len(corrections)
        return graph.arcs._sum_paths(graph.scores + np.pad(corrections, padding))[0][-1]

    def compute_loss():
        outputs = (network.run_forward(table.T).T for network, table in zip(networks, inputs, strict=False))
        scores = offsets + combine_outputs(*outputs, inputs.coding_scores)
        return compute_log_sum(scores - arc_network_fitting._MARGIN * rewards) - compute_log_sum(scores + rewards)

    gradients = compute_gradients(*networks, GraphExample(graph, inputs, labels, offsets))
    assert_gradients_match(layers, gradients, compute_loss, random, step=1e-6)


def test_optimiser_reaches_minimum_of_quadratic():
    parameters, expected = np.zeros(3), np.array([1, -2, 0.5])
    optimiser = Adam([parameters], rate=0.1, step_count=300)
    for _ in range(300):
        optimiser.apply([parameters - expected])
    np.testing.assert_allclose(parameters, expected, atol=1e-3)

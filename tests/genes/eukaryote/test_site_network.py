from dataclasses import replace

import numpy as np
import pytest

from guiapp.genes.common.dense import Dense
from guiapp.genes.eukaryote import site_network as shapes
from guiapp.genes.eukaryote.pretrained import load_networks
from guiapp.genes.eukaryote.sites import ACCEPTOR, DONOR, EDGE
from guiapp.genes.pretraining.site_network_fitting import TrainableSiteNetwork


def generate_windows(random, site_count, code_count=4):
    return random.integers(code_count, size=(site_count, shapes.WINDOW_LENGTH), dtype=np.uint8)


def score_site_naively(network, window, site_type):
    def apply(layer, inputs, floor=0):
        return np.maximum(layer.weights @ np.ravel(inputs) + layer.biases, floor)

    bases = shapes.BASE_VECTORS[window]
    starts = shapes.MOTIF_SPAN.start + np.arange(shapes.POOL_COUNT * shapes.POOL_WIDTH)
    motifs = np.array([apply(network.motifs, bases[start : start + shapes.MOTIF_WIDTH]) for start in starts])
    pools = motifs.reshape(shapes.POOL_COUNT, shapes.POOL_WIDTH, -1).mean(axis=1)
    starts = shapes.PATTERN_STRIDE * np.arange(shapes.PATTERN_POSITIONS)
    patterns = [apply(network.patterns, pools[start : start + shapes.PATTERN_WIDTH]) for start in starts]
    hidden = apply(network.hidden, np.concatenate([*patterns, *bases[shapes.CENTRE_SPAN], np.eye(4)[site_type]]))
    bins = np.split(4 * window[:-1] + window[1:], shapes._BIN_EDGES[1:-1])
    counts = [2 * np.bincount(dinucleotides, minlength=16) / np.sqrt(len(dinucleotides)) for dinucleotides in bins]
    outputs = apply(network.output, hidden, -np.inf), apply(network.adaptation, np.hstack([hidden, *counts]), -np.inf)
    return [scores[site_type] for scores in outputs]


def test_scores_match_naive_implementation():
    random = np.random.default_rng(0)
    adaptation = Dense(*(random.standard_normal(shape, np.float32) for shape in ((4, shapes.FEATURE_COUNT), 4)))
    network = replace(load_networks().sites, adaptation=adaptation)
    windows, types = generate_windows(random, 20), np.arange(20) % (EDGE + 1)
    pairs = zip(windows, types, strict=True)
    expected = [score_site_naively(network, window, site) if site != EDGE else [0, 0] for window, site in pairs]
    np.testing.assert_allclose(network.score_sites(windows, types).T, expected, atol=1e-3)


def test_inference_matches_trainable_network_across_chunks_and_unknown_bases():
    random = np.random.default_rng(0)
    trainable = TrainableSiteNetwork(random)
    for layer in trainable.layers:
        layer.dense.biases[:] = random.normal(0, 0.3, len(layer.dense.biases))
    windows, types = generate_windows(random, 300, code_count=5), random.integers(EDGE, size=300)
    scores, adaptation_scores = trainable.to_network().score_sites(windows, types)
    np.testing.assert_allclose(scores, trainable.run_forward(windows, types)[np.arange(300), types], atol=1e-5)
    assert not adaptation_scores.any()


def test_adaptation_generalises_and_changes_only_the_observed_site_type():
    random, labels = np.random.default_rng(0), np.arange(1000) % 2
    windows = generate_windows(random, 1000)
    windows[labels == 1, 130:160:3] = 3
    network = load_networks().sites.adapt(windows[:600], np.full(600, DONOR), labels[:600].astype(float))
    held_out = network.score_sites(windows[600:], np.full(400, DONOR))[1]
    assert np.mean((held_out > 0) == labels[600:]) > 0.8
    assert held_out.mean() == pytest.approx(0, abs=0.3)
    assert not network.score_sites(windows[600:], np.full(400, ACCEPTOR))[1].any()

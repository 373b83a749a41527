import numpy as np
import pytest

import guiapp
from guiapp.coding import phase
from guiapp.coding.counts import compute_count_tables
from guiapp.genome.bases import encode_bases, reverse_complement
from tests.benchmarks.phase import read_windows
from tests.dna import generate_dna, generate_gene


def compute_weights(bases):
    counts = compute_count_tables(encode_bases(bases), np.arange(0, len(bases) - 269, 30), 270)
    return phase.compute_frame_weights(counts)


def compute_naive_weights(table):
    """Project the four complex period-3 components on those of a typical gene, rotated to each frame."""
    roots = np.exp(2j * np.pi * np.arange(3) / 3)
    template = phase._WEIGHTS + (table[1:3].sum() / table.sum() - 0.5) * phase._GC_SLOPES
    template[:, 2] = -template[:, :2].sum(axis=1)
    strands = template @ roots, (template[::-1] @ roots).conj() * roots[2]
    scores = np.array([2 / 3 * np.vdot(strand * root, table @ roots).real for strand in strands for root in roots])
    second, best = np.sort(scores)[-2:]
    strength = np.interp(best, [phase._MIN_SCORE, phase._FULL_SCORE], [0, 1])
    return (scores == best) * strength * min((best - second) / phase._FULL_MARGIN, 1)


def test_kernel_matches_projection_of_period_3_component():
    counts = np.random.default_rng(0).multinomial(90, [0.3, 0.2, 0.15, 0.35], (300, 3)).transpose(0, 2, 1)
    expected = np.transpose([compute_naive_weights(table) for table in counts])
    assert expected.any()
    np.testing.assert_allclose(phase.compute_frame_weights(counts), expected, atol=1e-9)


@pytest.mark.parametrize("frame", range(6))
def test_weights_follow_frame_and_strand(frame):
    gene = generate_gene(1000)
    weights = compute_weights(b"A" * (frame % 3) + (gene if frame < 3 else reverse_complement(gene)))
    assert weights.mean(axis=1).argmax() == frame and weights[frame].mean() > 0.7


def test_weights_fade_without_signal():
    assert compute_weights(generate_dna(100_000)).max(axis=0).mean() < 0.2
    assert not compute_weights(b"N" * 300).any() and not compute_weights(b"A" * 300).any()


def test_strong_colour_gives_annotated_frame_in_example():
    counts, frames = read_windows(guiapp.example())
    weights = phase.compute_frame_weights(counts[frames >= 0])
    is_strong = weights.max(axis=0) >= 0.5
    assert is_strong.mean() > 0.5 and (weights.argmax(axis=0) == frames[frames >= 0])[is_strong].mean() > 0.85

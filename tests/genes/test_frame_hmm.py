from itertools import product

import numpy as np
import pytest

from guiapp.genes.frame_hmm.hmm import STATE_COUNT, FrameHmm
from guiapp.genome.bases import encode_bases, reverse_complement
from tests.spliced_dna import generate_spliced_dna


def generate_model(seed):
    random = np.random.default_rng(seed)
    return FrameHmm(
        random.dirichlet([1] * 4, (STATE_COUNT, 4)).reshape(STATE_COUNT, 16),
        random.dirichlet([1] * STATE_COUNT, STATE_COUNT),
    )


def enumerate_paths(model, codes):
    """Return each path and its joint probability. An unknown k-mer has emission probability 1."""
    paths = np.array(list(product(range(STATE_COUNT), repeat=len(codes))))
    weights = np.full(len(paths), 1 / STATE_COUNT)
    for position in range(1, len(codes)):
        weights *= model.transitions[paths[:, position - 1], paths[:, position]]
        if max(codes[position - 1 : position + 1]) < 4:
            weights *= model.emissions[paths[:, position], 4 * codes[position - 1] + codes[position]]
    return paths, weights


@pytest.mark.parametrize(("seed", "bases"), list(enumerate([b"ACGTTG", b"GGATC", b"ACNGT", b"NNN", b"TA"])))
def test_algorithms_match_path_enumeration(seed, bases):
    model, codes = generate_model(seed), encode_bases(bases)
    paths, weights = enumerate_paths(model, codes)
    probabilities = weights / weights.sum()
    expected = np.array([np.bincount(column, probabilities, STATE_COUNT) for column in paths.T])
    posteriors, log_likelihood = model.compute_posteriors(codes)
    assert posteriors == pytest.approx(expected)
    assert log_likelihood == pytest.approx(np.log(weights.sum()))
    assert model.decode_viterbi(codes).tolist() == paths[weights.argmax()].tolist()

    kmer_counts, step_counts = np.zeros((STATE_COUNT, 16)), np.zeros((STATE_COUNT, STATE_COUNT))
    for position in range(1, len(codes)):
        np.add.at(step_counts, (paths[:, position - 1], paths[:, position]), probabilities)
        if max(codes[position - 1 : position + 1]) < 4:
            kmer_counts[:, 4 * codes[position - 1] + codes[position]] += expected[position]
    actual = model.compute_expected_counts(codes)
    assert actual[0] == pytest.approx(kmer_counts)
    assert actual[1] == pytest.approx(step_counts)


def test_empty_input_is_accepted_and_gaps_are_noncoding():
    model = generate_model(0)
    assert model.compute_posteriors(encode_bases(b""))[0].shape == (0, STATE_COUNT)
    assert len(model.decode_viterbi(encode_bases(b""))) == 0
    assert model.compute_posteriors(encode_bases(b"ACG" + b"N" * 10 + b"ACG"))[0][3:13, 0] == pytest.approx(1)


def test_baum_welch_increases_likelihood_and_is_strand_symmetric():
    bases = generate_spliced_dna(100_000, seed=1)[0]
    model, history = FrameHmm.from_counts(np.random.default_rng(0).uniform(100, 200, (STATE_COUNT, 64))), []
    for _ in range(8):
        model, log_likelihood = model.run_baum_welch([encode_bases(bases)])
        history.append(log_likelihood)
    assert np.all(np.diff(history) > -1) and history[-1] > history[0] + 5000
    forward, reverse = (model.compute_posteriors(encode_bases(text))[0] for text in (bases, reverse_complement(bases)))
    assert np.abs(forward - reverse[::-1][:, [0, 4, 5, 6, 1, 2, 3]]).mean() < 0.005

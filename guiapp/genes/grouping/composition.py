"""Clusters sequences by their 4-mer frequencies, so that a file of many contigs needs few classifications."""

import numpy as np

from guiapp.genes.common.markov import add_reverse_complements, count_kmers, encode_kmers
from guiapp.genome.bases import encode_bases
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Floats, Ints
from guiapp.runtime.jobs import checkpoint

MIN_SEED_LENGTH = 5000  # Shorter sequences are too noisy to start a cluster.
_KMER_LENGTH = 4
_WINDOW_LENGTH, _WINDOW_COUNT = 2500, 12
_MAX_CLUSTER_COUNT = 10
_MAX_SEED_DIVERGENCE = 0.02  # Nats per k-mer. A sequence that is further from every seed becomes one.
_SAMPLING_NOISE = 300  # Divided by the k-mer count, about the divergence between samples of one genome.


def count_tetramers(sequences: list[Sequence]) -> Ints:
    """Return shape (sequences, 256): the 4-mers on both strands of evenly spaced windows."""
    counts = np.empty((len(sequences), 4**_KMER_LENGTH), np.int32)
    for row, sequence in enumerate(sequences):
        checkpoint()
        kmers = encode_kmers(encode_bases(_read_windows(sequence)), _KMER_LENGTH - 1)
        counts[row] = count_kmers(kmers, _KMER_LENGTH - 1, np.array([0]), np.array([len(kmers)]))[0]
    return add_reverse_complements(counts, _KMER_LENGTH - 1)


def compute_divergence(counts: Ints, reference_counts: Ints) -> Floats:
    """Return each row's Kullback-Leibler divergence from the reference, in nats, less the sampling noise."""
    frequencies, reference = _compute_frequencies(counts), _compute_frequencies(reference_counts)
    noise = 1 / np.maximum(counts.sum(axis=-1), 1) + 1 / max(int(reference_counts.sum()), 1)
    return (frequencies * np.log(frequencies / reference)).sum(axis=-1) - _SAMPLING_NOISE * noise


def choose_seeds(counts: Ints) -> list[int]:
    """Select row 0, then repeatedly the row that diverges most from all seeds, until every row is near one."""
    seeds, divergence = [0], compute_divergence(counts, counts[0])
    while len(seeds) < _MAX_CLUSTER_COUNT and divergence.max() > _MAX_SEED_DIVERGENCE:
        seeds.append(int(((divergence - _MAX_SEED_DIVERGENCE) * counts.sum(axis=1)).argmax()))
        divergence = np.minimum(divergence, compute_divergence(counts, counts[seeds[-1]]))
    return seeds


def assign_clusters(counts: Ints, cluster_counts: Ints) -> Ints:
    """Return, for each row of `counts`, the row of `cluster_counts` that maximises its likelihood."""
    return (counts @ np.log(_compute_frequencies(cluster_counts)).T).argmax(axis=1)


def _compute_frequencies(counts: Ints) -> Floats:
    smoothed = counts + 0.5
    return smoothed / smoothed.sum(axis=-1, keepdims=True)


def _read_windows(sequence: Sequence) -> bytes:
    if sequence.length <= _WINDOW_LENGTH * _WINDOW_COUNT:
        return sequence.get_bases()
    starts = np.linspace(0, sequence.length - _WINDOW_LENGTH, _WINDOW_COUNT).astype(np.int64).tolist()
    return b"N".join(sequence.get_bases(start, start + _WINDOW_LENGTH) for start in starts)

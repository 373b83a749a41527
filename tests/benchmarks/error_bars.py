"""The part of the `inspector` benchmark that measures how often the true entropy lies within its error bar."""

from functools import partial

import numpy as np

import guiapp
from guiapp.genome.bases import decode_bases
from guiapp.information.kmers import build_kmer_tables
from guiapp.information.special import x_log2_x
from tests.benchmarks.harness import load_genome, print_table
from tests.dna import make_genome

SAMPLE_COUNT = 100
MIN_COVERAGE = 85  # With a true 95%, fewer than one setting in 10,000 falls below this by chance.
# Pairs of a number of states and a number of observations. No constant was chosen on these sizes or distributions.
SIZES = (
    (4**4, 100), (4**4, 2000), (4**6, 120), (4**6, 400), (4**7, 3000), (4**8, 2500), (4**8, 40_000), (4**10, 10_000),
    (4**6, 300_000),
)  # fmt: skip


def make_head_and_tail(rng, head_fraction, head_mass, shape, size):
    """Return weights of which at least 3 hold `head_mass`. Each group is gamma-distributed with `shape`."""
    head, tail = np.split(rng.gamma(shape, size=size), [max(round(head_fraction * size), 3)])
    return np.append(head_mass * head / head.sum(), (1 - head_mass) * tail / tail.sum())


def list_distributions(shared, rng):
    """Map each family to its distributions by title. A distribution returns the weights of a number of states."""
    head_and_tail = partial(partial, make_head_and_tail, rng)
    kmers = {}
    for name in "prok/mtuberculosis_h37rv", "euk/pfalciparum_chr1_2", "euk/human_3x2mb":
        tables = build_kmer_tables(guiapp.inspect(load_genome(shared, name)).sample)
        kmers[name] = {table.size: table for table in tables}.get
    return {
        "Dirichlet": {f"b = {b}": partial(rng.gamma, b, 1) for b in (0.05, 0.5, 3)},
        "Geometric": {"": lambda size: np.exp(-np.arange(size) * 50 / size)},
        "Log-normal": {f"sd {sd}": partial(rng.lognormal, 0, sd) for sd in (0.7, 1.5, 3)},
        "Zipf": {f"exponent {s}": lambda size, s=s: np.arange(1.0, size + 1) ** -s for s in (0.6, 0.75, 1, 1.25, 2)},
        "Frequent states and a flat tail": {
            f"{fraction:.1%} hold {mass:.0%}": head_and_tail(fraction, mass, 1e4)
            for fraction, mass in ((0, 0.98), (0.002, 0.4), (0.02, 0.8), (0.06, 0.6))
        },
        "Two Dirichlet": {
            f"{fraction:.1%} hold {mass:.0%}": head_and_tail(fraction, mass, 1)
            for fraction, mass in ((0.005, 0.3), (0.05, 0.5), (0.15, 0.85))
        },
        "K-mers": kmers,
    }


def draw_counts(rng, probabilities, cumulative, observation_count):
    if observation_count > len(probabilities):
        return rng.multinomial(observation_count, probabilities)
    return np.unique(cumulative.searchsorted(np.sort(rng.random(observation_count))), return_counts=True)[1]


def measure_coverage(rng, weights, observation_count):
    """Return the percentages within 2 sd for the estimator's own bar and the reported one, and their width ratios."""
    probabilities, results = weights / weights.sum(), []
    cumulative, expected = probabilities.cumsum(), -x_log2_x(probabilities).sum()
    for _ in range(SAMPLE_COUNT):
        estimate = guiapp.entropy(draw_counts(rng, probabilities, cumulative, observation_count), states=len(weights))
        results.append((abs(estimate.bits - expected), estimate.model_variance**0.5, estimate.sd))
    errors, own_sds, sds = np.array(results).T
    return 100 * np.mean(errors < 2 * own_sds), 100 * np.mean(errors < 2 * sds), sds / own_sds


def benchmark_nsb_coverage(shared):
    """Print the coverage of the default estimator, which is NSB at every size but the last."""
    rng, rows, summary_rows = np.random.default_rng(2027), [], []
    for family, distributions in list_distributions(shared, rng).items():
        results = []
        for title, draw_weights in distributions.items():
            cells = [measure_coverage(rng, draw_weights(state_count), count) for state_count, count in SIZES]
            rows.append([f"{family} {title}", *(f"{own:.0f} > {new:.0f} ({w.mean():.1f}x)" for own, new, w in cells)])
            results += cells
        own, reported, widths = map(np.array, zip(*results, strict=True))
        coverages = (f"{c.mean():.0f} / {c.min():.0f} / {np.sum(c < MIN_COVERAGE)}" for c in (own, reported))
        summary_rows.append([family, len(results), *coverages, f"{np.median(widths):.2f} / {widths.mean():.2f}"])
    titles = (f"{state_count:,} states, N = {count:,}" for state_count, count in SIZES)
    print_table(["Within 2 sd, %: own bar > reported (width)", *titles], rows)
    columns = (f"{bar}: mean / lowest / settings below {MIN_COVERAGE}" for bar in ("Own bar", "Reported"))
    print_table(["Within 2 sd, %", "Settings", *columns, "Width ratio: median / mean"], summary_rows)


def format_coverage(errors):
    """Return the percentages of `errors`, given in standard deviations, that are within 1 and within 2."""
    return [f"{100 * np.mean(np.abs(errors) < sd_count):.0f}" for sd_count in (1, 2)]


def benchmark_kmer_coverage(shared):
    """Print the coverage on Markov chains of order 3 fitted to genomes, whose block entropies are known."""
    rng, rows, chain_count = np.random.default_rng(0), [], 100
    for name in ("prok/ecoli_k12", "prok/mtuberculosis_h37rv", "euk/human_3x2mb"):
        counts = build_kmer_tables(guiapp.inspect(load_genome(shared, name)).sample)[3].reshape(64, 4)
        transitions, contexts = counts / counts.sum(axis=1, keepdims=True), np.full(64, 1 / 64)
        for _ in range(200):
            contexts = (contexts[:, None] * transitions).reshape(4, 64).sum(axis=0)
        kmer_probabilities = contexts[:, None] * transitions
        short_entropies = [
            -x_log2_x(kmer_probabilities.reshape(4**length, -1).sum(axis=1)).sum() for length in (1, 2, 3, 4)
        ]
        entropy_rate = short_entropies[3] - short_entropies[2]
        expected = np.append(short_entropies, short_entropies[3] + entropy_rate * np.arange(1, 9))
        context, chains = rng.choice(64, chain_count, p=contexts), []
        thresholds = transitions.cumsum(axis=1)[:, :3]
        for _ in range(30_000):
            chains.append((rng.random((chain_count, 1)) > thresholds[context]).sum(axis=1))
            context = (4 * context + chains[-1]) % 64
        row = [name]
        for length in (300, 3000, 30_000):
            samples = (make_genome(decode_bases(chain)) for chain in np.array(chains[:length], np.uint8).T)
            entropies = (guiapp.inspect(sample).entropies() for sample in samples)
            estimates = np.array([[(item.block, item.block_sd) for item in items] for items in entropies])
            row.append(" / ".join(format_coverage((estimates[..., 0] - expected) / estimates[..., 1])))
        rows.append(row)
    print_table(["k-mers of 1-12 bases within 1 / 2 sd, %", "300 bp", "3 kb", "30 kb"], rows)

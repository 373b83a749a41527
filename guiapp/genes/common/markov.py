"""Markov chains over bases, homogeneous or periodic in the codon position (Borodovsky and McIninch 1993).

A chain of order n is estimated from k-mers of n + 1 bases. Its tables have shape (period, 4 ** (n + 1)): the row is
the phase of the k-mer's last base, and the column is the k-mer as a number in base 4.
"""

import numpy as np

from guiapp.runtime.arrays import Codes, Floats, Ints
from guiapp.runtime.kernel import kernel

_TILE_LENGTH = 4096
_UNKNOWN_FLAG = 1 << 15  # Above the bits of the longest k-mer.


def encode_kmers(codes: Codes, order: int) -> Ints:
    """Return the k-mer that ends at each position, or `4 ** (order + 1)` if a base is unknown. `order` is 0 to 6."""
    kmers = np.empty(len(codes), np.uint16)
    _fill_kmers(codes, order + 1, kmers)
    return kmers


def count_kmers(kmers: Ints, order: int, starts: Ints, ends: Ints, period: int = 1, phases: Ints | None = None) -> Ints:
    """Count the k-mers that end inside the intervals. `phases` gives the phase of each start, by default 0."""
    counts = np.zeros((period, 4 ** (order + 1) + 1), np.int64)
    first_phases = 0 if phases is None else phases.astype(np.int64)
    for phase, phase_counts in enumerate(counts):
        first_positions = starts.astype(np.int64) + (phase - first_phases) % period
        add_kmer_counts(kmers, first_positions, ends.astype(np.int64), period, phase_counts)
    return counts[:, :-1]


def add_reverse_complements(counts: Ints, order: int) -> Ints:
    """Convert the k-mer counts of one strand, on the last axis, to those of both strands."""
    # Reversing the bases transposes the table, and complementing them reverses each axis.
    return counts + counts[..., np.arange(counts.shape[-1]).reshape((4,) * (order + 1)).T.ravel()[::-1]]


def estimate_conditionals(counts: Ints | Floats, pseudocount: float = 40.0, prior: Floats | None = None) -> Floats:
    """Return P(last base | preceding bases), with a total of `pseudocount` added to each context.

    The pseudocounts are distributed by `prior` if it is set, else recursively by the chain of the next lower order.
    """
    table = counts.reshape(*counts.shape[:-1], -1, 4)
    if prior is not None:
        expected = prior.reshape(*prior.shape[:-1], -1, 4)
    elif counts.shape[-1] == 4:
        expected = np.full(4, 0.25)
    else:
        table = counts.reshape(*counts.shape[:-1], 4, -1, 4)  # The first base has its own axis.
        lower = estimate_conditionals(table.sum(axis=-3).reshape(*counts.shape[:-1], -1), pseudocount)
        expected = lower.reshape(*counts.shape[:-1], 1, -1, 4)
    totals = np.einsum("...b->...", table)[..., None]  # Faster than `sum` over so short an axis.
    return ((table + pseudocount * expected) / (totals + pseudocount)).reshape(counts.shape)


def build_score_table(log_odds: Floats) -> Floats:
    """Return float32 scores that k-mers can index: an added column of zeros scores the unknown k-mer."""
    table = np.zeros((*log_odds.shape[:-1], log_odds.shape[-1] + 1), np.float32)
    table[..., :-1] = log_odds
    return table


def accumulate_scores(kmers: Ints, table: Floats) -> Floats:
    """Return prefix sums of scores from `table`, shape (period, len + 1). In row f, position f has phase 0."""
    sums = np.zeros((len(table), len(kmers) + 1), np.float64)
    _fill_prefix_sums(kmers, table, sums)
    return sums


@kernel
def _fill_kmers(codes: Codes, length: int, kmers: Ints) -> None:
    """Add one base of every k-mer at a time. Unlike a rolling k-mer, this vectorises."""
    unknown = np.uint16(1 << 2 * length)
    for position in range(min(length - 1, len(codes))):
        kmers[position] = unknown
    for first in range(length - 1, len(codes), _TILE_LENGTH):
        tile = kmers[first : first + _TILE_LENGTH]
        for row in range(len(tile)):
            tile[row] = 0
        for distance in range(length):
            bases, factor = codes[first - distance :], np.uint16(4**distance)
            for row in range(len(tile)):
                tile[row] |= np.uint16(_UNKNOWN_FLAG) if bases[row] > 3 else np.uint16(bases[row] * factor)
        for row in range(len(tile)):
            tile[row] = min(tile[row], unknown)


@kernel
def add_kmer_counts(kmers: Ints, starts: Ints, ends: Ints, step: int, counts: Ints) -> None:
    """Count the k-mer at every `step`-th position of each interval."""
    for row in range(len(starts)):
        position = starts[row]
        while position < ends[row]:
            counts[kmers[np.uint64(position)]] += 1
            position += step


@kernel
def _fill_prefix_sums(kmers: Ints, table: Floats, sums: Floats) -> None:
    period = len(table)
    for frame in range(period):
        phase, total = (period - frame) % period, 0.0
        for position in range(len(kmers)):
            total += table[phase, kmers[position]]
            sums[frame, position + 1] = total
            phase = phase + 1 if phase + 1 < period else 0

"""A hidden Markov model of reading frames (algorithms as in Rabiner 1989).

State 0 is noncoding, 1 to 3 are the codon positions of a forward gene, and 4 to 6 those of a reverse gene, which
occur in descending order. Each state emits by a Markov chain. Memory is proportional to the input, so callers pass
regions of bounded length.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from guiapp.coding.snapping.repeats import RepeatIndex
from guiapp.genes.common.markov import encode_kmers, estimate_conditionals
from guiapp.genome.bases import encode_bases, find_gaps
from guiapp.genome.columns import expand_ranges
from guiapp.genome.contig_batches import ContigBatch
from guiapp.runtime.arrays import BoolArray, Codes, Floats, Ints
from guiapp.runtime.jobs import parallel_map
from guiapp.runtime.kernel import kernel

STATE_COUNT = 7
_NEXT = np.array([0, 2, 3, 1, 6, 4, 5])  # The state that continues a gene or a noncoding region.
_MIRROR = np.array([0, 4, 5, 6, 1, 2, 3])  # The state of the same base on the other strand.
_PSEUDOCOUNTS = 20.0
_ATYPICAL_WEIGHT = 0.45  # Of ORFs with background composition in the coding chains, if all DNA were coding.
_REPEAT_ODDS = 0.9  # Of coding against noncoding, for each base of a repeat.
_NO_STEPS = np.empty((0, STATE_COUNT))  # Disables the counting of transitions.


@dataclass(frozen=True, eq=False)
class FrameHmm:
    emissions: Floats  # Shape (state, k-mer): the probability of the k-mer's last base.
    transitions: Floats  # Shape (from, to). Any state may begin a sequence.
    repeats: RepeatIndex | None = None

    @classmethod
    def from_counts(cls, kmer_counts: Floats, step_counts: Floats | None = None) -> Self:
        """Estimate from counts of (state, k-mer) and of transitions. Both strands share their parameters."""
        order = _get_order(kmer_counts)
        complement = np.flip(kmer_counts.reshape(STATE_COUNT, *[4] * (order + 1)), tuple(range(1, order + 2)))
        opposite = complement.transpose(0, *range(order + 1, 0, -1)).reshape(kmer_counts.shape)
        first_states = np.arange(STATE_COUNT)
        for _ in range(order):
            first_states = np.argsort(_NEXT)[first_states]
        # Read from the other strand, a k-mer ends on what is its first base here.
        pooled = kmer_counts + opposite[_MIRROR[first_states]]
        counts = np.full((STATE_COUNT, STATE_COUNT), 0.1)
        counts[0, 1:], counts[1:, 0], counts[np.arange(STATE_COUNT), _NEXT] = 1, 2, 2000
        if step_counts is not None:
            counts += step_counts + step_counts.T[np.ix_(_MIRROR, _MIRROR)]
        return cls(estimate_conditionals(pooled, _PSEUDOCOUNTS), counts / counts.sum(axis=1, keepdims=True))

    def mix_emissions(self, stops: BoolArray) -> Self:
        """Mix the coding and noncoding chains, so that frames and stop codons count for more than composition.

        Otherwise the noncoding state learns a bacterium's atypical genes, and the coding states a mammal's repeats.
        """
        chains = self.emissions.reshape(STATE_COUNT, -1, 4)
        stop_free = np.tile(self.emissions[0], (STATE_COUNT, 1))
        stop_free[3, np.resize(stops, stop_free.shape[1])] = 0
        stop_free[4, np.resize(np.flip(stops.reshape(4, 4, 4)).T.ravel(), stop_free.shape[1])] = 0
        atypical = stop_free.reshape(chains.shape)
        atypical /= atypical.sum(axis=2, keepdims=True)
        p_enter, p_leave = self.transitions[0, 1:].sum(), self.transitions[1:, 0].mean()
        weight = _ATYPICAL_WEIGHT * p_enter / (p_enter + p_leave)
        mixed = (1 - weight) * chains + weight * atypical
        mixed[0] = (chains[0] + chains[1:].mean(axis=0)) / 2
        return type(self)(mixed.reshape(STATE_COUNT, -1), self.transitions)

    def compute_posteriors(self, codes: Codes) -> tuple[Floats, float]:
        """Return the probability of each (position, state), and the log likelihood."""
        return self._run_forward_backward(self._encode_kmers(codes), _NO_STEPS)

    def decode_viterbi(self, codes: Codes) -> Codes:
        """Return the states of the most likely path."""
        pointers, path = np.empty((len(codes), STATE_COUNT), np.uint8), np.empty(len(codes), np.uint8)
        if len(codes):
            _run_viterbi(self._encode_kmers(codes), self._table, self.transitions, pointers, path)
        return path

    def decode_batch(self, batch: ContigBatch, use_viterbi: bool) -> Floats:
        """Return each base's coding posterior, or 1 where the Viterbi path is coding. Sequences are independent."""
        gaps = find_gaps(encode_bases(batch.get_bases(b"A")))  # Without the separators between sequences.
        kmers = self._encode_kmers(batch.concatenated.get_encoded_bases(), gaps)
        model, coding, max_length = (self._table, self.transitions), np.zeros(len(kmers)), batch.lengths.max()
        sums, scales = np.empty((max_length, STATE_COUNT)), np.empty(max_length)
        pointers, path = np.empty((max_length, STATE_COUNT), np.uint8), np.empty(max_length, np.uint8)
        for start, length in zip(batch.starts.tolist(), batch.lengths.tolist(), strict=True):
            span = slice(start, start + length)
            if use_viterbi and length:
                _run_viterbi(kmers[span], *model, pointers, path)
                coding[span] = path[:length] > 0
            elif length:
                _run_forward(kmers[span], *model, sums, scales)
                _run_backward(kmers[span], *model, scales, sums, _NO_STEPS)
                coding[span] = 1 - sums[:length, 0]
        return coding

    def compute_expected_counts(self, codes: Codes) -> tuple[Floats, Floats, float]:
        """Return the expected counts of (state, k-mer) and of transitions, and the log likelihood."""
        kmers, step_counts = self._encode_kmers(codes), np.zeros((STATE_COUNT, STATE_COUNT))
        posteriors, log_likelihood = self._run_forward_backward(kmers, step_counts)
        counts = np.array([np.bincount(kmers, weights, len(self._table)) for weights in posteriors.T], float)
        return counts[:, : self.emissions.shape[1]], step_counts, log_likelihood

    def run_baum_welch(self, regions: Sequence[Codes]) -> tuple[Self, float]:
        """Run one iteration. Returns the next model, and the log likelihood of this one."""
        kmers, steps, log_likelihoods = zip(*parallel_map(self.compute_expected_counts, regions), strict=True)
        return self.from_counts(np.sum(kmers, axis=0), np.sum(steps, axis=0)), sum(log_likelihoods)

    @cached_property
    def _table(self) -> Floats:
        """Emissions by k-mer, then for the unknown k-mer, for a repeat, and for a gap, which is noncoding."""
        repeat = np.where(np.arange(STATE_COUNT), _REPEAT_ODDS, 1)
        rows = self.emissions.T, np.ones(STATE_COUNT), repeat, np.eye(STATE_COUNT)[0]
        return np.ascontiguousarray(np.vstack(rows))

    def _encode_kmers(self, codes: Codes, gaps: tuple[Ints, Ints] | None = None) -> Ints:
        """Return row indices of `_table`. `gaps` defaults to those of `codes`."""
        kmers = encode_kmers(codes, _get_order(self.emissions))
        if self.repeats:
            kmers[self.repeats.flag_repeats(codes)] = len(self._table) - 2
        kmers[expand_ranges(*(gaps or find_gaps(codes)))] = len(self._table) - 1
        return kmers

    def _run_forward_backward(self, kmers: Ints, step_counts: Floats) -> tuple[Floats, float]:
        sums, scales = np.empty((len(kmers), STATE_COUNT)), np.empty(len(kmers))
        _run_forward(kmers, self._table, self.transitions, sums, scales)
        _run_backward(kmers, self._table, self.transitions, scales, sums, step_counts)
        return sums, float(-np.log(scales).sum())


def to_frame_posteriors(posteriors: Floats) -> Floats:
    """Return shape (6, positions). A codon whose lowest position is x is in row x % 3, plus 3 if reverse."""
    frames = np.empty((6, len(posteriors)), posteriors.dtype)
    for offset in range(3):
        phases = (offset - np.arange(3)) % 3
        frames[:, offset::3] = posteriors[offset::3, np.concatenate((1 + phases, 6 - phases))].T
    return frames


def _get_order(kmer_table: Floats) -> int:
    return (kmer_table.shape[1].bit_length() - 1) // 2 - 1


@kernel
def _run_forward(kmers: Ints, table: Floats, transitions: Floats, sums: Floats, scales: Floats) -> None:
    """Each row of `sums` is normalised to a total of 1 by its factor in `scales`."""
    for position in range(len(kmers)):
        total = 0.0
        for state in range(STATE_COUNT):
            incoming = 1 / STATE_COUNT
            if position:
                incoming = 0.0
                for source in range(STATE_COUNT):
                    incoming += sums[position - 1, source] * transitions[source, state]
            sums[position, state] = incoming * table[kmers[position], state]
            total += sums[position, state]
        scales[position] = 1 / total
        for state in range(STATE_COUNT):
            sums[position, state] *= scales[position]


@kernel
def _run_backward(kmers: Ints, table: Floats, transitions: Floats, scales: Floats, sums: Floats, steps: Floats) -> None:
    """Turn the forward `sums` into posteriors. Expected transition counts are added to `steps`, unless it is empty."""
    backward, weighted = np.empty(STATE_COUNT), np.empty(STATE_COUNT)
    for state in range(STATE_COUNT):
        backward[state] = 1.0
    for position in range(len(kmers) - 2, -1, -1):
        for state in range(STATE_COUNT):
            weighted[state] = backward[state] * table[kmers[position + 1], state] * scales[position + 1]
        for state in range(len(steps)):
            for target in range(STATE_COUNT):
                steps[state, target] += sums[position, state] * transitions[state, target] * weighted[target]
        for state in range(STATE_COUNT):
            total = 0.0
            for target in range(STATE_COUNT):
                total += transitions[state, target] * weighted[target]
            backward[state] = total
            sums[position, state] *= total


@kernel
def _run_viterbi(kmers: Ints, table: Floats, transitions: Floats, pointers: Codes, path: Codes) -> None:
    best, extended = np.empty(STATE_COUNT), np.empty(STATE_COUNT)
    for state in range(STATE_COUNT):
        best[state] = table[kmers[0], state]
    for position in range(1, len(kmers)):
        maximum = 0.0
        for state in range(STATE_COUNT):
            incoming = -1.0
            for source in range(STATE_COUNT):
                if best[source] * transitions[source, state] > incoming:
                    incoming, pointers[position, state] = best[source] * transitions[source, state], source
            extended[state] = incoming * table[kmers[position], state]
            maximum = max(maximum, extended[state])
        for state in range(STATE_COUNT):
            best[state] = extended[state] / maximum
    last = 0
    for state in range(STATE_COUNT):
        if best[state] > best[last]:
            last = state
    for position in range(len(kmers) - 1, -1, -1):
        path[position] = last
        last = pointers[position, last] if position else 0

"""The kernel of the forward algorithm over candidate exons, whose time is linear in their number."""

import math
from typing import NamedTuple

import numpy as np

from guiapp.genes.eukaryote.lengths import HEAD_LENGTH, TAIL_RATES
from guiapp.runtime.arrays import Floats, Ints
from guiapp.runtime.kernel import inline, kernel

_NEGLIGIBLE_NATS = 40.0  # A term this far below the largest is omitted from a sum.
_DECAYS = np.exp(-np.outer(np.arange(1024), TAIL_RATES))
_BIT_INDICES = np.zeros(37, np.int64)  # Powers of two below 2 ** 36 differ modulo 37.
_BIT_INDICES[2 ** np.arange(31) % 37] = np.arange(31)
_QUEUE_LENGTH = 256  # A power of two above HEAD_LENGTH. A state has at most one exit at each position.


class Side(NamedTuple):
    """The left or the right boundary of every exon."""

    positions: Ints
    states: Ints
    flanks: Floats  # Shape (short or long intron, exon).
    edge_scores: Floats  # For having no further exon on this side.
    order: Ints  # Sorts by position, then by states.

    def mirror(self) -> Side:
        return self._replace(positions=-self.positions, order=self.order[::-1].copy())


@kernel
def add_logs(a: float, b: float) -> float:
    """Return log(exp(a) + exp(b))."""
    high, low = max(a, b), min(a, b)
    return high + math.log(1 + math.exp(low - high)) if low > high - 20 else high


class _History(NamedTuple):
    """For each state, a circular queue of its recent exits. Older ones are pooled by geometric tail."""

    queue_starts: Ints
    queue_ends: Ints
    queued_positions: Ints
    short_sums: Floats  # Of the queued exits, with their flanks of a short and of a long intron.
    long_sums: Floats
    pools: Floats  # Valid at `pool_positions`, in units of exp(`pool_scales`).
    pool_scales: Floats
    pool_positions: Ints


def compute_forward_sums(
    entries: Side, exits: Side, segments: Ints, scores: Floats, heads: Floats, tails: Floats
) -> Floats:
    """Return the log-sum over all structures up to each exon. Mirrored sides give the backward sums.

    `heads` and `tails` score the lengths of each state's noncoding regions, like those of `Model`.
    """
    state_count, sums = len(tails), np.empty(len(scores))
    starts, ends, positions = np.empty((3, state_count), np.int64)
    short_sums, long_sums = np.empty((2, state_count, _QUEUE_LENGTH))
    queued_positions = np.empty((state_count, _QUEUE_LENGTH), np.int64)
    history = _History(
        starts, ends, queued_positions, short_sums, long_sums, np.empty(tails.shape), np.empty(state_count), positions
    )
    _fill_forward_sums(entries, exits, segments, scores, heads, np.exp(tails), _DECAYS, history, sums)
    return sums


@kernel
def _fill_forward_sums(
    entries: Side, exits: Side, segments: Ints, scores: Floats, heads: Floats, tails: Floats, decays: Floats,
    history: _History, sums: Floats,
) -> None:  # fmt: skip
    """Exons with the same exit position and states merge into one exit."""
    queue_starts, queue_ends, queued_positions, short_sums, long_sums, pools, pool_scales, pool_positions = history
    ended_count, previous = 0, -1
    for exon in entries.order:
        position, states = entries.positions[exon], entries.states[exon]
        if previous >= 0 and entries.positions[previous] == position and entries.states[previous] == states:
            sums[exon] = sums[previous]
            continue
        if previous < 0 or segments[previous] != segments[exon]:
            for state in range(len(tails)):
                queue_starts[state] = queue_ends[state] = 0
                pool_scales[state], pool_positions[state] = -np.inf, position
                for tail in range(len(TAIL_RATES)):
                    pools[state, tail] = 0.0
        previous = exon
        while exits.positions[exits.order[ended_count]] <= position:
            ended = exits.order[ended_count]
            end, bits = exits.positions[ended], exits.states[ended]
            scale, total = sums[ended] + scores[ended], 1.0  # A sum is total * exp(scale).
            while True:
                ended_count += 1
                other = exits.order[ended_count]
                if exits.positions[other] != end or exits.states[other] != bits:
                    break
                scale, total = _add_scaled(scale, total, sums[other] + scores[other], 1.0)
            value = scale if total == 1 else scale + math.log(total)
            while bits != 0 and segments[ended] == segments[exon]:
                state = _get_bit_index(bits & -bits)
                bits &= bits - 1
                _pool_old_exits(history, decays, state, position)
                slot = queue_ends[state] & _QUEUE_LENGTH - 1
                queued_positions[state, slot] = end
                short_sums[state, slot] = value + exits.flanks[0, ended]
                long_sums[state, slot] = value + exits.flanks[1, ended]
                queue_ends[state] += 1
        scale, total, bits = entries.edge_scores[exon], 1.0, states
        while bits != 0:
            state = _get_bit_index(bits & -bits)
            bits &= bits - 1
            _pool_old_exits(history, decays, state, position)
            weight, distance = 0.0, position - pool_positions[state]
            for tail in range(len(TAIL_RATES)):
                weight += pools[state, tail] * tails[state, tail] * _get_decay(decays, distance, tail)
            scale, total = _add_scaled(scale, total, pool_scales[state] + entries.flanks[1, exon], weight)
            for index in range(queue_starts[state], queue_ends[state]):
                slot = index & _QUEUE_LENGTH - 1
                region_score = heads[state, position - queued_positions[state, slot]] + entries.flanks[0, exon]
                scale, total = _add_scaled(scale, total, short_sums[state, slot] + region_score, 1.0)
        sums[exon] = scale + math.log(total)


@inline
def _pool_old_exits(history: _History, decays: Floats, state: int, position: int) -> None:
    queue_starts, queue_ends, queued_positions, _, long_sums, pools, pool_scales, pool_positions = history
    while queue_starts[state] < queue_ends[state]:
        slot = queue_starts[state] & _QUEUE_LENGTH - 1
        end, value, scale = queued_positions[state, slot], long_sums[state, slot], pool_scales[state]
        if position - end < HEAD_LENGTH:
            break
        queue_starts[state] += 1
        if value > scale - _NEGLIGIBLE_NATS:
            ratio, distance = math.exp(-abs(value - scale)), end - pool_positions[state]
            old, new = (ratio, 1.0) if value > scale else (1.0, ratio)
            for tail in range(len(TAIL_RATES)):
                pools[state, tail] = old * pools[state, tail] * _get_decay(decays, distance, tail) + new
            pool_scales[state], pool_positions[state] = max(value, scale), end


@kernel
def _add_scaled(scale: float, total: float, term_scale: float, term: float) -> tuple[float, float]:
    """Return total * exp(scale) + term * exp(term_scale) as a new (scale, total)."""
    if term_scale > scale:
        return term_scale, total * math.exp(scale - term_scale) + term
    is_significant = term_scale > scale - _NEGLIGIBLE_NATS
    return scale, total + term * math.exp(term_scale - scale) if is_significant else total


@kernel
def _get_decay(decays: Floats, distance: int, tail: int) -> float:
    return decays[distance, tail] if distance < len(decays) else math.exp(-distance * TAIL_RATES[tail])


@kernel
def _get_bit_index(single_bit: int) -> int:
    return _BIT_INDICES[single_bit % 37]

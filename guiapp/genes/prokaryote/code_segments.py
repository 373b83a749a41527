"""Finds where a phage changes between code 11 and a code that reads through TAG or TGA.

Genes are called under each code. Where a stop codon is reassigned, reading through it joins fragments into genes and
raises the coding score. Elsewhere it gains nothing.
"""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from guiapp.genes.prokaryote.calls import GENE_COST, GeneCalls
from guiapp.genes.prokaryote.codes import call_under_codes, infer_tga_code
from guiapp.genes.prokaryote.model import load_pretrained_weights
from guiapp.genes.prokaryote.schedule import trim_intervals
from guiapp.genome.code_segments import CodeSegment
from guiapp.genome.genetic_code import DEFAULT_CODE
from guiapp.genome.genome import Genome
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import BoolArray, Floats, Ints

SEGMENTED_LENGTHS = range(20_000, 750_001)  # The largest known phage has 735 kb.
_PART_LENGTH = 400_000  # Fits in one block.
_MAX_GENE_OVERLAP = 70
# Each code needs one segment of this many bases, and of this score or, if it is recoded, this gain in nats.
_MIN_SEGMENT_LENGTH, _MIN_SEGMENT_SCORE = 8000, 150.0
_MIN_RELATIVE_GAIN = 0.08  # Of a recoded segment's score, as for a whole sequence.
_MAX_STANDARD_GAIN_RATIO = 0.1  # A standard segment's relative gain, divided by that of the recoded segments.
_SWITCH_COST = 40.0  # In nats.


class _Loci(NamedTuple):
    """A partition of a sequence at positions that no gene covers under either code."""

    starts: Ints
    recoded_scores: Floats
    gains: Floats  # The recoded score less that under code 11.

    def compute_relative_gain(self, rows: BoolArray | slice) -> float:
        return float(self.gains[rows].sum()) / max(float(self.recoded_scores[rows].sum()), 1)


def find_code_segments(sequence: Sequence) -> tuple[CodeSegment, ...]:
    """Return a partition of `sequence` by genetic code, or () unless there is strong evidence for two codes."""
    tables, parts = load_pretrained_weights().profile.generic.coding, {}
    for start in range(0, sequence.length, _PART_LENGTH):
        part = Sequence("part", sequence.get_bases(start, min(start + _PART_LENGTH, sequence.length)))
        parts[start] = call_under_codes(Genome.from_sequences(part), 0, tables)
    code, loci = max(((code, _score_loci(parts, code)) for code in (15, 4)), key=lambda pair: pair[1].gains.sum())
    is_recoded, bounds = _flag_recoded_loci(loci), np.append(loci.starts, sequence.length).tolist()
    runs = _list_runs(is_recoded)
    long_run_states = {
        bool(is_recoded[run.start])
        for run in runs
        if bounds[run.stop] - bounds[run.start] >= _MIN_SEGMENT_LENGTH
        and (loci.gains if is_recoded[run.start] else loci.recoded_scores)[run].sum() >= _MIN_SEGMENT_SCORE
    }
    if len(long_run_states) < 2:
        return ()
    if code == 4:
        calls = max((calls[4] for calls in parts.values()), key=lambda calls: len(calls.genes))
        code = infer_tga_code(calls, calls.genes)
    return tuple(
        CodeSegment(bounds[run.start], bounds[run.stop], code if is_recoded[run.start] else DEFAULT_CODE)
        for run in runs
    )


def _flag_recoded_loci(loci: _Loci) -> BoolArray:
    is_recoded = _decode_states(loci.gains - _MIN_RELATIVE_GAIN * loci.recoded_scores)
    # The best threshold lies between no gain and the gain of this phage's recoded genes.
    threshold = max(loci.compute_relative_gain(is_recoded) / 3, _MIN_RELATIVE_GAIN)
    is_recoded = _decode_states(loci.gains - threshold * loci.recoded_scores)
    max_standard_gain = _MAX_STANDARD_GAIN_RATIO * loci.compute_relative_gain(is_recoded)
    for run in _list_runs(is_recoded) if is_recoded.any() else ():
        # A run above the limit uses the reassigned codon too, only less often.
        is_recoded[run] |= loci.compute_relative_gain(run) > max_standard_gain
    return is_recoded


def _score_loci(parts: dict[int, dict[int, GeneCalls]], code: int) -> _Loci:
    """`parts` maps the start of each part of the sequence to its calls under each code."""
    columns = [
        (*_locate_genes(calls[number], offset), np.full(len(calls[number].genes), number == code))
        for offset, calls in parts.items()
        for number in (DEFAULT_CODE, code)
    ]
    low, high, scores, is_recoded = map(np.concatenate, zip(*columns, strict=True))
    order = np.argsort(low)
    low, high, scores, is_recoded = low[order], high[order], scores[order], is_recoded[order]
    previous_ends = np.append(0, np.maximum.accumulate(high))[:-1]
    is_first = (low >= previous_ends) & (previous_ends > 0)
    indices, starts = np.cumsum(is_first), np.append(0, (low + previous_ends)[is_first] // 2)
    recoded, standard = (np.bincount(indices, scores * flags, len(starts)) for flags in (is_recoded, ~is_recoded))
    return _Loci(starts, recoded, recoded - standard)


def _locate_genes(calls: GeneCalls, offset: int) -> tuple[Ints, Ints, Floats]:
    """Return the sequence intervals of the called genes, without the ends that may overlap, and their log-odds."""
    candidates, genes = calls.candidates, calls.genes
    low, high = candidates.chunks.to_forward(candidates.start[genes], candidates.end[genes])
    shift = offset + candidates.chunks.shift[0]
    return *trim_intervals(low + shift, high + shift, _MAX_GENE_OVERLAP), calls.coding_scores[genes] - GENE_COST


def _decode_states(log_odds: Floats) -> BoolArray:
    """Return the Viterbi path of two states, in which True earns `log_odds` and each switch costs `_SWITCH_COST`."""
    advantages = np.empty(len(log_odds))  # Of the best path that ends in True over the best that ends in False.
    advantage = 0.0
    for index, value in enumerate(log_odds.tolist()):
        advantages[index] = advantage = min(max(advantage, -_SWITCH_COST), _SWITCH_COST) + value
    states = advantages > 0
    for index in reversed(range(len(states) - 1)):
        if abs(advantages[index]) <= _SWITCH_COST:
            states[index] = states[index + 1]
    return states


def _list_runs(states: BoolArray) -> list[slice]:
    runs = (list(rows) for _, rows in groupby(range(len(states)), states.__getitem__))
    return [slice(rows[0], rows[-1] + 1) for rows in runs]

"""Infers the strand of an intron from the two bases at each of its ends."""

import numpy as np

from guiapp.genome.alignments import Alignments
from guiapp.genome.bases import SPLICE_MOTIFS, encode_bases, reverse_complement
from guiapp.genome.hints import INTRON, merge_hints
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Array, Codes, Ints

_WINDOW_LENGTH = 1 << 16  # Sites within one window are read with one call.


def _build_strand_table() -> Ints:
    table = np.zeros((5,) * 4, np.int8)
    for motif in SPLICE_MOTIFS:
        table[*encode_bases(motif)], table[*encode_bases(reverse_complement(motif))] = 1, -1
    return table


_STRANDS = _build_strand_table()


def infer_strands(sequence: Sequence, introns: Array) -> Ints:
    """Return the strand on which each intron is GT-AG, GC-AG or AT-AC, or 0."""
    first, last = (_read_dinucleotides(sequence, sites) for sites in (introns["start"], introns["end"] - 2))
    return _STRANDS[*first.T, *last.T]


def complete_intron_strands(sequence: Sequence, hints: Array) -> Array:
    """Return `hints` merged, after each unstranded intron got the strand of its motif."""
    hints, rows = hints.copy(), (hints["kind"] == INTRON) & (hints["strand"] == 0)
    hints["strand"][rows] = infer_strands(sequence, hints[rows])
    return merge_hints(hints)


def complete_chain_strands(sequence: Sequence, chains: Alignments) -> Alignments:
    """Return `chains` merged, after each unstranded one got the strand of most of its introns."""
    if not len(chains):
        return chains
    votes = np.add.reduceat(infer_strands(sequence, chains.list_introns()), chains.intron_offsets[:-1], dtype=np.int64)
    return chains.with_field("strand", np.where(chains.strand, chains.strand, np.sign(votes))).merge_chains()


def _read_dinucleotides(sequence: Sequence, positions: Ints) -> Codes:
    codes, order = np.empty((len(positions), 2), np.uint8), np.argsort(positions)
    for rows in np.split(order, np.flatnonzero(np.diff(positions[order] // _WINDOW_LENGTH)) + 1):
        if len(rows):
            start, end = int(positions[rows[0]]), int(positions[rows[-1]]) + 2
            codes[rows] = sequence.get_encoded_bases(start, end)[positions[rows, None] - start + (0, 1)]
    return codes

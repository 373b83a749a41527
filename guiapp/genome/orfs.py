"""Finds the ORFs of one strand. For the other strand, pass the reverse complement."""

from dataclasses import dataclass

import numpy as np

from guiapp.genome.bases import AMBIGUOUS, find_gaps
from guiapp.genome.columns import expand_ranges
from guiapp.genome.genetic_code import GeneticCode
from guiapp.runtime.arrays import BoolArray, Codes, Ints

SENSE, START, STOP, GAP = range(4)


@dataclass(frozen=True, eq=False)
class Orfs:
    """Runs of codons between stop codons, gaps and sequence ends, ordered by frame and then by position."""

    start: Ints
    end: Ints  # Past the stop codon, if there is one.
    partial5: BoolArray  # Follows a gap or the sequence start, not a stop codon.
    partial3: BoolArray  # Has no stop codon.

    def __len__(self) -> int:
        return len(self.start)

    def take(self, rows: Ints | BoolArray) -> Orfs:
        return Orfs(self.start[rows], self.end[rows], self.partial5[rows], self.partial3[rows])


def classify_codons(encoded_bases: Codes, code: GeneticCode, starts: BoolArray, bases: bytes | None = None) -> Codes:
    """Return SENSE, START, STOP or GAP for the codon at each position; `starts` flags the 64 codons.

    An ambiguous codon is SENSE, unless `bases` shows that it can only be a stop codon, as TRA is.
    """
    table = np.zeros((5, 5, 5), np.uint8)
    table[:4, :4, :4] = np.where(code.stops, STOP, starts * START).reshape(4, 4, 4)
    index = np.zeros(len(encoded_bases), np.uint8)
    index[:-2] = encoded_bases[:-2] * 25 + encoded_bases[1:-1] * 5 + encoded_bases[2:]
    kinds = np.frombuffer(bytearray(index.data).translate(table.tobytes().ljust(256)), np.uint8)
    if bases and (symbols := bases.translate(None, b"ACGTUNacgtun")):
        text = np.frombuffer(bases, np.uint8)
        positions: Ints = np.flatnonzero(encoded_bases == AMBIGUOUS)
        positions = positions[np.isin(text[positions], list(set(symbols)))]
        first = np.maximum(positions - 2, 0)
        codons = expand_ranges(first, np.clip(len(encoded_bases) - 2, first, positions + 1))
        kinds[codons[code.translate_positions(text[codons[:, None] + np.arange(3)].tobytes(), 3) == ord("*")]] = STOP
    gap_starts, gap_ends = find_gaps(encoded_bases)
    kinds[expand_ranges(np.maximum(gap_starts - 2, 0), gap_ends)] = GAP
    kinds[-2:] = GAP
    return kinds


def find_orfs(kinds: Codes, min_length: int) -> Orfs:
    """Return the ORFs of at least `min_length` bases, stop codon included, with or without a start codon."""
    columns = []
    for frame in range(3):
        codons = np.concatenate(([GAP], kinds[frame::3], [GAP]), dtype=np.uint8, casting="unsafe")
        breaks = np.flatnonzero(codons >= STOP)
        is_gap = codons[breaks] == GAP
        rows = np.flatnonzero(np.diff(breaks) - is_gap[1:] >= max(-(-min_length // 3), 1))
        start, end = 3 * breaks[rows] + frame, 3 * (breaks[rows + 1] - is_gap[rows + 1]) + frame
        columns.append((start, end, is_gap[rows], is_gap[rows + 1]))
    return Orfs(*map(np.concatenate, zip(*columns, strict=True)))

"""Lists the ORFs of an animal mitochondrion, cut at its tRNAs, and scores their codons.

Positions are oriented: they are the strand times the sequence coordinate, so they increase along every gene.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from guiapp.genome.bases import AMBIGUOUS, encode_bases, reverse_complement
from guiapp.genome.feature import Piece
from guiapp.genome.genetic_code import GeneticCode
from guiapp.genome.orfs import START, classify_codons, find_orfs
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Codes, Floats, Ints

UNKNOWN_CODON = 64
_MIN_LENGTH = 60
_MARGIN = 2400  # Read past the origin of a circle. The longest gene, ND5, has about 1,850 bases.
_MIN_SEED_LENGTH = 600  # Longer ORFs seldom occur by chance, except opposite a gene.
_PSEUDOCOUNT = 15.0
_RATIO_EXPONENT = 0.6  # Below 1, because ATP8 and ND6 differ from the long genes in their amino acids.
_BOUNDARY_ERRORS = 0, -1, 1, -2, 2, -3, 3  # Of a predicted tRNA's first base, most likely first.


@dataclass(frozen=True, eq=False)
class Orf:
    """The arrays have one row per start, longest first."""

    strand: int
    end: int
    is_stop_incomplete: bool
    partial3: bool
    starts: Ints
    start_codons: Ints  # UNKNOWN_CODON where the gene continues past the sequence or into a gap.
    coding_scores: Floats
    thymines: Ints  # The positions of the codons that begin with T, at which the ORF could end instead.

    def get_piece(self, row: int) -> Piece:
        return Piece(*orient_interval(int(self.starts[row]), self.end, self.strand), self.strand)


class _Strand(NamedTuple):
    sign: int
    origin: int  # The oriented position of the first base.
    bases: bytes
    codons: Ints  # At every position.
    kinds: Codes
    background: Floats  # The probability of each codon, from the strand's base composition.


class _Span(NamedTuple):
    """An ORF or its part between two tRNAs, as indices into a `_Strand`."""

    start: int
    end: int
    partial5: bool
    partial3: bool


def orient_interval(start: int, end: int, strand: int) -> tuple[int, int]:
    """Convert between sequence coordinates and oriented positions, in either direction."""
    return (start, end) if strand > 0 else (-end, -start)


def list_orfs(sequence: Sequence, code: GeneticCode, trnas: list[Piece]) -> list[Orf]:
    """On a circle, `trnas` must include their copies one turn away, and each ORF is listed once."""
    margin = _MARGIN * sequence.circular
    strands = [_read_strand(sequence, margin, sign, code) for sign in (1, -1)]
    spans = [
        (strand, span)
        for strand in strands
        for span in _cut_orfs(strand, trnas)
        if not margin or margin < span.end <= margin + sequence.length
    ]
    ratios = _estimate_codon_ratios(spans) ** _RATIO_EXPONENT * ~code.stops
    tables = {
        strand.sign: np.log(np.append(np.where(ratios, ratios / (ratios @ strand.background), 1), 1))
        for strand in strands
    }
    orfs = (_build_orf(strand, span, tables[strand.sign]) for strand, span in spans)
    return [orf for orf in orfs if len(orf.starts)]


def _read_strand(sequence: Sequence, margin: int, sign: int, code: GeneticCode) -> _Strand:
    bases = sequence.get_bases(-margin, sequence.length + margin).upper()
    bases = bases if sign > 0 else reverse_complement(bases)
    encoded = encode_bases(bases + b"NN")
    first, second, third = encoded[:-2], encoded[1:-1], encoded[2:]
    codons = np.where((first | second | third) < AMBIGUOUS, first * 16 + second * 4 + third, UNKNOWN_CODON)
    counts = np.bincount(encoded, minlength=4)[:4] + 1
    background = np.kron(np.kron(counts, counts), counts) / float(counts.sum()) ** 3
    origin = orient_interval(-margin, sequence.length + margin, sign)[0]
    return _Strand(sign, origin, bases, codons, classify_codons(first, code, code.starts, bases), background)


def _cut_orfs(strand: _Strand, trnas: list[Piece]) -> Iterator[_Span]:
    """Yield the ORFs. One that runs into a tRNA of its strand ends at the T or TA before it, and resumes inside it."""
    oriented = (orient_interval(trna.start, trna.end, strand.sign) for trna in trnas if trna.strand == strand.sign)
    boundaries = sorted(start - strand.origin for start, _ in oriented)
    orfs = find_orfs(strand.kinds, _MIN_LENGTH)
    columns = orfs.start.tolist(), orfs.end.tolist(), orfs.partial5.tolist(), orfs.partial3.tolist()
    for span in map(_Span, *columns, strict=True):
        for boundary in boundaries:
            if span.start < boundary < span.end - 3 and (end := _find_incomplete_stop(strand, span, boundary)):
                yield span._replace(end=end, partial3=False)
                span = span._replace(start=end + (span.start - end) % 3, partial5=False)
        yield span


def _find_incomplete_stop(strand: _Strand, span: _Span, boundary: int) -> int | None:
    """Return the end of a T or TA that begins a codon of `span` at about `boundary`."""
    for end in (boundary + error for error in _BOUNDARY_ERRORS):
        if span.start < end < span.end - 3 and strand.bases[end - (end - span.start) % 3 : end] in (b"T", b"TA"):
            return end
    return None


def _estimate_codon_ratios(spans: list[tuple[_Strand, _Span]]) -> Floats:
    """Return each codon's frequency in the longest disjoint ORFs, divided by what their strand's bases predict."""
    observed, expected, seeds = np.full(64, _PSEUDOCOUNT), np.full(64, _PSEUDOCOUNT), list[tuple[int, int]]()
    for strand, span in sorted(spans, key=lambda pair: pair[1].start - pair[1].end):
        start, end = orient_interval(strand.origin + span.start, strand.origin + span.end, strand.sign)
        if end - start < _MIN_SEED_LENGTH:
            break
        if not any(2 * (min(end, high) - max(start, low)) > end - start for low, high in seeds):
            seeds.append((start, end))
            counts = np.bincount(strand.codons[span.start : span.end - 3 : 3], minlength=64)[:64]
            observed, expected = observed + counts, expected + counts.sum() * strand.background
    return observed / expected


def _build_orf(strand: _Strand, span: _Span, table: Floats) -> Orf:
    positions = np.arange(span.start, span.end - 2, 3)
    codons = strand.codons[positions].astype(np.int64)
    is_partial = (positions == span.start) & span.partial5
    is_start = (is_partial | (strand.kinds[positions] == START)) & (span.end - positions >= _MIN_LENGTH)
    sums = np.cumsum(table[codons][::-1])[::-1]
    return Orf(
        strand=strand.sign,
        end=strand.origin + span.end,
        is_stop_incomplete=(span.end - span.start) % 3 > 0,
        partial3=span.partial3,
        starts=strand.origin + positions[is_start],
        start_codons=np.where(is_partial, UNKNOWN_CODON, codons)[is_start],
        coding_scores=sums[is_start],
        thymines=strand.origin + positions[codons >> 4 == 3],
    )

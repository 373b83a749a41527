"""Finds the ORFs, or the exons within them, to which coding intervals can snap. No slider affects them."""

from dataclasses import dataclass

import numpy as np

from guiapp.coding.snapping.boundary_scores import add_splice_sites, compute_terminal_scores
from guiapp.coding.snapping.codon_scores import GC_BIN_COUNT, compute_length_scores, compute_protein_scores
from guiapp.coding.snapping.repeats import RepeatIndex
from guiapp.coding.snapping.selection import END, START, STRAND, select_intervals
from guiapp.genome.bases import AMBIGUOUS, encode_bases, find_gaps, reverse_complement
from guiapp.genome.columns import compute_offsets
from guiapp.genome.genetic_code import GeneticCode
from guiapp.genome.orfs import Orfs, classify_codons, find_orfs
from guiapp.genome.scored_intervals import ScoredIntervals
from guiapp.runtime.arrays import BoolArray, Codes, Ints

_MIN_ORF_LENGTH = 60
_MIN_GENE_SCORE, _MIN_EXON_SCORE = 6.0, 2.0
_FLANK_LENGTH = 500  # On each side of an ORF, for its G+C fraction.
_PADDING = b"N" * 12  # Makes each end a gap, and keeps the context of every splice site inside the array.
_ATYPICAL_PRIOR = -4.0  # The log odds of a protein that does not have the typical composition.
_MIN_ATYPICAL_LENGTH = 300
_TRUNCATION_SCORE = -1.0  # For a boundary at a gap or at the end of a sequence.
_REPEAT_CODON_SCORE = -0.1
_AMBIGUOUS_CODON, _REPEAT_CODON = 64, 65


@dataclass(frozen=True, eq=False)
class Candidates(ScoredIntervals):
    """Intervals of whole codons without an internal stop codon. The score is the log odds of coding, in nats."""

    strand: Ints
    partial5: BoolArray  # Does not begin with a start codon.
    partial3: BoolArray  # Does not end with a stop codon.


@dataclass(frozen=True, eq=False)
class OrfModel:
    """What snapping assumes about a genome."""

    code: GeneticCode
    gc: float
    repeats: RepeatIndex | None = None  # Only a genome with spliced genes has them.

    @property
    def is_spliced(self) -> bool:
        return self.repeats is not None


def find_candidates(bases: bytes, model: OrfModel) -> Candidates:
    """Return the candidates of `bases`, sorted by start. Parts that a gap separates do not affect each other."""
    forward = _PADDING + bases + _PADDING
    texts, length, code = (forward, reverse_complement(forward)), len(forward), model.code
    strands = [encode_bases(text) for text in texts]
    codons = np.array([_encode_codons(codes) for codes in strands])
    terminal_scores = compute_terminal_scores(code, model.is_spliced).astype(np.float32)
    terminal_scores = np.pad(terminal_scores, ((0, 0), (0, 1)), constant_values=-np.inf)
    boundary_scores, parts = np.array([terminal_scores.take(row, axis=1) for row in codons]), []
    is_terminal = np.isfinite(boundary_scores)
    for index, (text, codes) in enumerate(zip(texts, strands, strict=True)):
        orfs = find_orfs(classify_codons(codes, code, code.starts, text), _MIN_ORF_LENGTH)
        is_terminal[index, 1, orfs.end - 3] = ~orfs.partial3  # An ambiguous codon such as TRA is a stop codon too.
        boundary_scores[index, 1, orfs.end - 3] = np.where(orfs.partial3, _TRUNCATION_SCORE, terminal_scores[1].max())
        first_codons = orfs.start[orfs.partial5]
        boundary_scores[index, 0, first_codons] = boundary_scores[index, 0, first_codons].clip(_TRUNCATION_SCORE)
        if model.is_spliced:
            add_splice_sites(boundary_scores[index], codes, model.gc)
        parts.append(np.column_stack([np.full(len(orfs), index), orfs.start, orfs.end, _find_gc_bins(orfs, codes)]))
    if model.repeats:
        is_repeat = model.repeats.flag_repeats(strands[0])
        codons[np.array([is_repeat, is_repeat[::-1]])] = _REPEAT_CODON

    typical = np.concatenate(parts)
    is_long = typical[:, END] - typical[:, START] >= _MIN_ATYPICAL_LENGTH
    atypical = typical[is_long & (not model.is_spliced)] + [0, 0, 0, GC_BIN_COUNT]
    priors = np.repeat([0, _ATYPICAL_PRIOR], [len(typical), len(atypical)])
    table = np.zeros((2 * GC_BIN_COUNT, _REPEAT_CODON + 1))
    table[:, :64] = np.vstack([compute_protein_scores(code, model.is_spliced), compute_length_scores(code)])
    table[:, _REPEAT_CODON] = _REPEAT_CODON_SCORE
    min_score = _MIN_EXON_SCORE if model.is_spliced else _MIN_GENE_SCORE
    selected, scores = select_intervals(
        np.vstack([typical, atypical]), priors, codons, boundary_scores, table, min_score
    )

    strand, start, end = selected[:, [STRAND, START, END]].T
    partial5, partial3 = ~is_terminal[strand, 0, start], ~is_terminal[strand, 1, end - 3]
    start, end = np.where(strand, [length - end, length - start], [start, end]) - len(_PADDING)
    return Candidates(start, end, scores, 1 - 2 * strand, partial5, partial3).sort()


def _encode_codons(codes: Codes) -> Codes:
    """Return the index of the codon at each position."""
    first, second, third = codes[:-2], codes[1:-1], codes[2:]
    codons = np.where(
        (first | second | third) >= AMBIGUOUS, np.uint8(_AMBIGUOUS_CODON), 16 * first + 4 * second + third
    )
    return np.pad(codons, (0, 2), constant_values=_AMBIGUOUS_CODON)


def _find_gc_bins(orfs: Orfs, codes: Codes) -> Ints:
    """Return the G+C bin of each ORF with its flanks, which end at a gap."""
    gap_starts, gap_ends = find_gaps(codes)
    next_gap = np.searchsorted(gap_starts, orfs.start)
    low = np.maximum(orfs.start - _FLANK_LENGTH, gap_ends[next_gap - 1])
    high = np.minimum(orfs.end + _FLANK_LENGTH, gap_starts[next_gap])
    gc_counts = compute_offsets((codes == 1) | (codes == 2))
    return np.rint((GC_BIN_COUNT - 1) * (gc_counts[high] - gc_counts[low]) / (high - low)).astype(np.int64)

"""Scores candidates with the networks (slow, cached), and selects genes among them (fast, repeated per option)."""

from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from guiapp.genes.common.finder import PredictionOptions
from guiapp.genes.common.mask import Mask
from guiapp.genes.common.network import NetworkInputs, sigmoid
from guiapp.genes.prokaryote.blocks import BlockIndex
from guiapp.genes.prokaryote.candidates import UNKNOWN_KMER, Candidates
from guiapp.genes.prokaryote.inputs import compute_gene_inputs, compute_start_inputs
from guiapp.genes.prokaryote.intrinsic_scores import IntrinsicScores
from guiapp.genes.prokaryote.model import Networks
from guiapp.genes.prokaryote.schedule import schedule_intervals, trim_intervals
from guiapp.genome.columns import CategoricalColumn, StringColumn
from guiapp.genome.features import Features
from guiapp.runtime.arrays import BoolArray, Floats, Ints

_MIN_LOG_ODDS = -6.0
_MIN_START_ODDS_RATIO = 0.01  # Against the best start of the ORF.


class CandidateScores(NamedTuple):
    candidates: Candidates
    start_scores: Floats  # Log-odds among the starts of one ORF.
    best_starts: Ints  # One row index per ORF.
    log_odds: Floats  # That each ORF is a gene.


@dataclass(frozen=True, eq=False)
class CandidateGenes:
    """Each row is an ORF with one of its starts. A partial gene extends to the gap or sequence end."""

    low: Ints  # In the forward half of the block's text, like `high` and `anchor`.
    high: Ints
    anchor: Ints  # A base that all candidates of the ORF contain, which makes them mutually exclusive.
    orf_end: Ints  # A text position that identifies the ORF.
    is_in_core: BoolArray
    sequence_index: Ints
    start: Ints
    strand: Ints
    phase: Ints
    partial5: BoolArray
    partial3: BoolArray
    log_odds: Floats  # That the ORF is a gene.
    start_probability: Floats  # Given that the ORF is a gene.
    best_length: Ints  # From the ORF's best start.

    def __len__(self) -> int:
        return len(self.low)

    @property
    def end(self) -> Ints:
        return self.start + self.high - self.low

    @property
    def confidence(self) -> Floats:
        """Rounded to the displayed precision, so that a threshold agrees with the displayed values."""
        return np.round(sigmoid(self.log_odds.astype(np.float64)), 3)

    def take(self, rows: Ints | BoolArray) -> CandidateGenes:
        return CandidateGenes(*(getattr(self, field.name)[rows] for field in fields(self)))

    def trim(self, max_overlap: int) -> tuple[Ints, Ints]:
        """Return the intervals that must not overlap. Each contains its `anchor`."""
        low, high = trim_intervals(self.low, self.high, max_overlap)
        # Only trimming at the 3' end can remove the anchor, so only that end is extended.
        is_forward = self.strand > 0
        low = np.where(is_forward, low, np.minimum(low, self.anchor))
        return low, np.where(is_forward, np.maximum(high, self.anchor + 1), high)


def score_candidates(scores: IntrinsicScores, networks: Networks) -> tuple[CandidateScores, NetworkInputs]:
    """Also return the inputs of the gene network, for explanations."""
    start_scores = networks.start(compute_start_inputs(scores))
    best_starts = scores.candidates.select_best(start_scores)
    inputs = compute_gene_inputs(scores, best_starts)
    return CandidateScores(scores.candidates, start_scores, best_starts, networks.gene(inputs)), inputs


def build_shortlist(scores: CandidateScores, index: BlockIndex) -> CandidateGenes:
    """Return each plausible ORF with its best start, and with the starts that could replace it in an overlap."""
    is_likely = scores.candidates.compute_deficits(scores.start_scores) < -np.log(_MIN_START_ODDS_RATIO)
    is_likely &= (scores.log_odds > _MIN_LOG_ODDS)[scores.candidates.orf_index]
    genes = build_genes(scores, np.flatnonzero(is_likely), index)
    # On a short circular sequence, an ORF can be longer than the sequence.
    return genes.take(genes.high - genes.low <= index.lengths[genes.sequence_index])


def build_genes(scores: CandidateScores, rows: Ints, index: BlockIndex) -> CandidateGenes:
    """Return one candidate gene per start in `rows`, which must be ascending."""
    candidates = scores.candidates
    chunks, kmers, orf = candidates.chunks, candidates.kmers, candidates.orf_index[rows]
    start, end = candidates.start[rows], candidates.end[rows]
    partial5, partial3 = candidates.partial5[rows], candidates.orfs.partial3[orf]
    phase, trailing_count = (
        is_partial * sum(kmers[edge + step] != UNKNOWN_KMER for step in (0, 1))
        for is_partial, edge in ((partial5, len(kmers) - start), (partial3, end))
    )
    low, high = chunks.to_forward(start - phase, end + trailing_count)
    middle = (start[np.searchsorted(orf, orf, "right") - 1] + end + trailing_count) // 2  # Of the shortest.
    chunk, position = chunks.locate(low)
    sequence_index = chunks.sequence_index[chunk]
    return CandidateGenes(
        low=low,
        high=high,
        anchor=chunks.to_forward(middle, middle + 1)[0],
        orf_end=end,
        is_in_core=chunks.is_in_core(end),
        sequence_index=sequence_index,
        start=position % index.lengths[sequence_index],
        strand=np.where(start < chunks.strand_length, 1, -1).astype(np.int8),
        phase=phase.astype(np.int8),
        partial5=partial5,
        partial3=partial3,
        log_odds=scores.log_odds[orf],
        start_probability=candidates.compute_probabilities(scores.start_scores)[rows],
        best_length=candidates.length[scores.best_starts[orf]],
    )


class GeneSelector:
    """Applies one set of prediction options to any number of blocks."""

    def __init__(self, options: PredictionOptions, index: BlockIndex) -> None:
        self.options, self.index = options, index
        self._mask = Mask.from_regions(options.masked_regions or Features.from_features(), index)

    def is_too_short(self, genes: CandidateGenes) -> BoolArray:
        return np.minimum(genes.high - genes.low, genes.best_length) < self.options.min_gene_length

    def is_masked(self, genes: CandidateGenes) -> BoolArray:
        origins = self.index.starts[genes.sequence_index]
        return self._mask.overlaps(origins + genes.start, origins + genes.end)

    def select(self, genes: CandidateGenes) -> CandidateGenes:
        is_allowed = (genes.confidence >= self.options.confidence) & ~self.is_too_short(genes)
        genes = genes.take(is_allowed & ~self.is_masked(genes))
        # One high-confidence gene outweighs two marginal ones. The start probability only breaks ties.
        weights = np.logaddexp(0, genes.log_odds.astype(np.float64)) + 0.01 * genes.start_probability
        return genes.take(schedule_intervals(*genes.trim(self.options.max_overlap), weights))


def to_features(parts: list[CandidateGenes], codes: list[int], seqids: tuple[str, ...] | str) -> Features:
    """`codes` has each part's genetic code. `seqids` names all sequences of the genome, or the parts' only one."""
    if not parts:
        return Features.from_features()
    columns = ([getattr(part, field.name) for part in parts] for field in fields(CandidateGenes))
    genes = CandidateGenes(*map(np.concatenate, columns))
    part_indices = np.repeat(np.arange(len(parts)), list(map(len, parts)))
    return Features.from_arrays(
        seqid=seqids if isinstance(seqids, str) else CategoricalColumn(seqids, genes.sequence_index.astype(np.int32)),
        kind="CDS",
        start=genes.start,
        end=genes.end,
        strand=genes.strand,
        phase=genes.phase,
        partial5=genes.partial5,
        partial3=genes.partial3,
        score=genes.confidence,
        attributes=StringColumn.from_strings(f"transl_table={code}" for code in codes).take(part_indices),
    )

"""A finder for transcripts: the most likely ORF of each, from the first start codon that a scanning ribosome meets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Self

import numpy as np

from guiapp.analysis.gene_analysis import Explanation
from guiapp.genes.common.code_choice import CodeChoice
from guiapp.genes.common.finder import PredictionOptions, format_model_repr
from guiapp.genes.common.model_arrays import Stored
from guiapp.genes.prokaryote.blocks import get_block_index
from guiapp.genes.prokaryote.calls import GeneCalls, score_coding
from guiapp.genes.prokaryote.candidates import ATG, Candidates, get_block_candidates
from guiapp.genes.prokaryote.coding import recode_tables
from guiapp.genes.prokaryote.explanation import explain_orf
from guiapp.genes.prokaryote.finder import ScoredSequences, UnsplicedFinder
from guiapp.genes.prokaryote.frame_posteriors import compute_window_posteriors
from guiapp.genes.prokaryote.learning import count_background, fit_coding_table
from guiapp.genes.prokaryote.model import TABLES_SHAPE, load_pretrained_weights
from guiapp.genes.prokaryote.selection import CandidateScores, GeneSelector, build_shortlist
from guiapp.genes.prokaryote.start_scores import StartTable
from guiapp.genes.prokaryote.training import MIN_TRAINING_BASES, load_training_blocks
from guiapp.genome.feature import Feature
from guiapp.genome.genetic_code import get_genetic_code
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.runtime.arrays import Array, Floats, Ints

# Log-odds in nats that an ORF is the transcript's CDS.
_BASELINE, _CODING_WEIGHT, _LENGTH_WEIGHT = -2.0, 0.2, 0.01
_WHOLE_SEQUENCE_BONUS, _SECOND_ORF_PENALTY = 10.0, 10.0
# Log-odds among the starts of one ORF, against its first ATG.
_LATER_ATG_PENALTY, _OTHER_CODON_PENALTY, _FIRST_BASE_BONUS = 3.0, 30.0, 40.0
_MIN_TRUNCATED_CODING_SCORE = 12.0  # Of the bases before the first ATG, for the ORF to count as 5' partial.


@dataclass(frozen=True, eq=False)
class TranscriptFinder(UnsplicedFinder):
    """Implements `GeneFinder`."""

    organism = "transcripts"
    genetic_code: Annotated[int, Stored("genetic_code")]
    summary: Annotated[str, Stored("summary")]
    coding: Annotated[Floats, Stored("coding", TABLES_SHAPE, np.float32)]  # Dicodon scores for each GC level.
    reverse_penalty: Annotated[float, Stored("reverse_penalty")]  # Nats; 0 for unstranded transcripts.

    __repr__ = format_model_repr

    def explain(self, genome: Genome, codon: Locus, options: PredictionOptions) -> Explanation | None:
        index = get_block_index(genome)
        for block in index.find_blocks(codon):
            candidates = get_block_candidates(genome, block, get_genetic_code(self.genetic_code), use_cache=True)
            if (end := candidates.find_orf_end(index, codon)) is not None:
                scores, parts = self._score_candidates(candidates)
                shortlist, code = (
                    self.get_block_scores(genome, block, options.known_proteins)[0].shortlist,
                    self.genetic_code,
                )
                selector, get_parts = GeneSelector(options, index), partial(_get_score_parts, parts)
                return explain_orf(scores, end, shortlist, selector, code, get_parts, lambda row: {})
        return None

    def compute_frame_posteriors(self, genome: Genome, locus: Locus, bin_count: int) -> Floats:
        return compute_window_posteriors(self.coding, genome[locus.seqid], locus, bin_count)

    def with_code(self, code: int) -> Self:
        return replace(self, genetic_code=code, coding=recode_tables(self.coding, get_genetic_code(code)))

    def validate(self) -> None:
        get_genetic_code(self.genetic_code)

    def compute_block_scores(self, genome: Genome, block: int) -> list[ScoredSequences]:
        index, code = get_block_index(genome), self.genetic_code
        scores, _ = self._score_candidates(get_block_candidates(genome, block, get_genetic_code(code)))
        return [ScoredSequences(code, index.get_sequence_indices(block), build_shortlist(scores, index))]

    def build_start_table(self, genome: Genome, block: int, code: int, kept_genes: Sequence[Feature]) -> StartTable:
        scores, _ = self._score_candidates(get_block_candidates(genome, block, get_genetic_code(code)))
        return StartTable.from_scores(scores, get_block_index(genome))

    def _score_candidates(self, candidates: Candidates) -> tuple[CandidateScores, dict[str, Floats]]:
        """Also return the parts of each ORF's log-odds."""
        coding_scores = score_coding(candidates, self.coding)
        chunk_indices, positions = candidates.chunks.locate(candidates.start)
        start_scores = _score_starts(candidates, coding_scores, is_first_base=positions == 0)
        best = candidates.select_best(start_scores)
        is_reverse = candidates.start[best] >= candidates.chunks.strand_length
        is_whole = ~is_reverse & (candidates.length[best] == candidates.chunks.core_end[chunk_indices[best]])
        parts = {
            "Codons": _CODING_WEIGHT * coding_scores[best].astype(float),
            "Length": _LENGTH_WEIGHT * candidates.length[best],
            "Strand": -self.reverse_penalty * is_reverse,
            "Whole sequence": _WHOLE_SEQUENCE_BONUS * is_whole,
        }
        log_odds = _BASELINE + np.sum(list(parts.values()), axis=0)
        parts["A likelier ORF"] = -log_odds.clip(0) - _SECOND_ORF_PENALTY
        parts["A likelier ORF"][_select_best_rows(chunk_indices[best], log_odds)] = 0
        return CandidateScores(candidates, start_scores, best, log_odds + parts["A likelier ORF"]), parts


def train(genome: Genome, code: CodeChoice) -> TranscriptFinder:
    """Learn the codon usage from the best ORFs under the generic model, and whether the set is stranded."""
    table = get_genetic_code(code.number)
    generic_coding = recode_tables(load_pretrained_weights().profile.generic.coding, table)
    finder, calls = TranscriptFinder(code.number, "", generic_coding, 0.0), []
    blocks = load_training_blocks(genome, table)
    for block in blocks:
        scores, _ = finder._score_candidates(block)
        calls.append(GeneCalls(block, scores.best_starts[scores.log_odds > 0], np.empty(0)))
    is_reverse = np.concatenate([block.start[genes] >= block.chunks.strand_length for block, genes, _ in calls])
    reverse_count = np.count_nonzero(is_reverse)
    reverse_penalty = max(float(np.log((len(is_reverse) - reverse_count + 1) / (reverse_count + 1))), 0.0)
    if genome.length < MIN_TRAINING_BASES:
        coding, origin = generic_coding, "general codon usage"
    else:
        coding = np.repeat(fit_coding_table(calls, count_background(blocks)), len(generic_coding), axis=0)
        origin = f"the codon usage of {len(is_reverse):,} ORFs found in {genome.name}"
    summary = f"One ORF per transcript, by {origin}. {code.describe()}"
    return TranscriptFinder(code.number, summary, coding, reverse_penalty)


def _score_starts(candidates: Candidates, coding_scores: Floats, is_first_base: Array) -> Floats:
    is_atg = candidates.start_codon == ATG
    earlier_atg_counts = np.cumsum(is_atg) - is_atg
    earlier_atg_counts -= earlier_atg_counts[candidates.offsets[:-1]][candidates.orf_index]
    scores = -_LATER_ATG_PENALTY * earlier_atg_counts - _OTHER_CODON_PENALTY * ~is_atg
    scores += _FIRST_BASE_BONUS * is_first_base
    # An ORF that reaches the 5' end is truncated if the bases before its first ATG score as coding.
    first_atg_scores = np.zeros(len(candidates.orfs))
    first_atgs = np.flatnonzero(is_atg & (earlier_atg_counts == 0))
    first_atg_scores[candidates.orf_index[first_atgs]] = coding_scores[first_atgs]
    leader_scores = coding_scores - first_atg_scores[candidates.orf_index] - _MIN_TRUNCATED_CODING_SCORE
    return np.where(candidates.partial5, np.clip(leader_scores / 2, -9, 9), scores).astype(np.float32)


def _select_best_rows(groups: Ints, scores: Floats) -> Ints:
    """Return the highest-scoring row of each group."""
    order = np.argsort(-scores, kind="stable")
    return order[np.unique(groups[order], return_index=True)[1]]


def _get_score_parts(parts: dict[str, Floats], orf_index: int) -> dict[str, float]:
    return {name: float(values[orf_index]) for name, values in parts.items() if values[orf_index]}

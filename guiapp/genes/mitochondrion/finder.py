"""Calls, explains and scores the genes of animal mitochondria."""

from collections.abc import Sequence as SequenceOf
from dataclasses import dataclass, replace

import numpy as np

from guiapp.analysis.gene_analysis import Alternative, Explanation, GeneScores
from guiapp.genes.common.finder import PredictionOptions, format_model_repr
from guiapp.genes.common.wrapper import FinderWrapper
from guiapp.genes.rna.finder import DEFAULT_CONFIDENCE, find_candidates
from guiapp.genome.corrections import Corrections, is_rejected
from guiapp.genome.feature import FRAMESCOPE_SOURCE, Feature, Piece
from guiapp.genome.features import Features
from guiapp.genome.genetic_code import CODONS, get_genetic_code
from guiapp.genome.genome import Genome
from guiapp.genome.incomplete_stops import mark_incomplete_stop
from guiapp.genome.locus import Locus
from guiapp.genome.sequence import Sequence
lazy from guiapp.genes.mitochondrion.candidates import Candidate, find_conflict, score_candidates, select_compatible
lazy from guiapp.genes.mitochondrion.orfs import UNKNOWN_CODON, orient_interval

ANIMAL_CODES = 2, 5, 9, 13, 14, 21, 24, 33
GENOME_LENGTHS = range(8000, 50_001)  # A shorter fragment has too few long genes from which to learn codon usage.


@dataclass(frozen=True, eq=False)
class MitochondrialFinder(FinderWrapper):
    """Learns from each sequence by itself. `base` gives only the genetic code and the six-frame posteriors."""

    __repr__ = format_model_repr

    def predict_sequence(self, genome: Genome, seqid: str, options: PredictionOptions) -> Features:
        genes = self._select_genes(genome, seqid, options)
        return Features.from_features(self._build_gene(genome[seqid], gene, gene.best_row) for gene in genes).sorted()

    def explain(self, genome: Genome, codon: Locus, options: PredictionOptions) -> Explanation | None:
        if (candidate := self._find_candidate(genome, codon, options.corrections)) is None:
            return None
        sequence, genes = genome[codon.seqid], self._select_genes(genome, codon.seqid, options)
        is_called, alternatives = candidate in genes, []
        conflict = None if is_called else find_conflict(candidate, genes, sequence, options.max_overlap)
        for row, probability in enumerate(candidate.start_probabilities.tolist()):
            gene = self._build_gene(sequence, candidate, row)
            details = {"Probability": f"{probability:.1%}", "Codon": (*CODONS, "none")[candidate.orf.start_codons[row]]}
            position = gene.start if gene.strand > 0 else gene.end
            alternatives.append(Alternative(gene, "start", position, float(candidate.scores[row]), details))
        reason = _find_exclusion(candidate, sequence, options) or "the genes that it overlaps are more likely"
        return Explanation(
            gene=alternatives[candidate.best_row].gene,
            called=is_called,
            verdict=f"Called, with a confidence of {candidate.confidence:.1%}."
            if is_called
            else f"Not called: {reason}.",
            score_parts={name: float(part[candidate.best_row]) for name, part in candidate.score_parts.items()},
            rival=self._build_gene(sequence, conflict, conflict.best_row) if conflict else None,
            alternatives=tuple(alternatives),
        )

    def score_genes(self, genome: Genome, genes: SequenceOf[Feature]) -> list[GeneScores | None]:
        return [self._score_gene(genome, gene) if len(gene.pieces) == 1 else None for gene in genes]

    def _score_gene(self, genome: Genome, gene: Feature) -> GeneScores | None:
        strand, sequence = gene.strand or 1, genome[gene.seqid]
        start = orient_interval(gene.start, gene.end, strand)[0] + gene.phase
        middle = start + gene.size // 6 * 3
        codon = Locus(gene.seqid, *orient_interval(middle, middle + 3, strand), strand)
        if (candidate := self._find_candidate(genome, codon, frozenset())) is None:
            return None
        probabilities, best_row = candidate.start_probabilities, candidate.best_row
        is_used = (candidate.orf.starts - start) % sequence.length == 0
        scores = GeneScores(candidate.confidence, float(probabilities[is_used].sum()))
        if is_used[best_row]:
            return scores
        best_gene = self._build_gene(sequence, candidate, best_row)
        return scores._replace(best_start_gene=best_gene, best_start_probability=float(probabilities[best_row]))

    def _get_candidates(self, genome: Genome, seqid: str, corrections: Corrections) -> list[Candidate]:
        def build_candidates() -> list[Candidate]:
            rnas = (rna.feature for rna in find_candidates(replace(genome[seqid], genetic_code=self.genetic_code)))
            trnas = [
                Piece(rna.start, rna.end, rna.strand)
                for rna in rnas
                if rna.kind == "tRNA" and (rna.score or 0) >= DEFAULT_CONFIDENCE and not is_rejected(rna, corrections)
            ]
            return score_candidates(genome[seqid], get_genetic_code(self.genetic_code), trnas)

        return genome.cache.get((self, seqid, corrections), build_candidates)

    def _select_genes(self, genome: Genome, seqid: str, options: PredictionOptions) -> list[Candidate]:
        candidates = self._get_candidates(genome, seqid, options.corrections)
        allowed = [item for item in candidates if not _find_exclusion(item, genome[seqid], options)]
        return select_compatible(allowed, genome[seqid], options.max_overlap)

    def _find_candidate(self, genome: Genome, codon: Locus, corrections: Corrections) -> Candidate | None:
        position, length = orient_interval(codon.start, codon.start + 3, codon.strand)[0], genome[codon.seqid].length
        for candidate in self._get_candidates(genome, codon.seqid, corrections):
            orf = candidate.orf
            offset = (position - orf.starts[0]) % length
            if orf.strand == codon.strand and not offset % 3 and offset < orf.end - orf.starts[0]:
                return candidate
        return None

    def _build_gene(self, sequence: Sequence, candidate: Candidate, row: int) -> Feature:
        orf, (start, end, strand) = candidate.orf, candidate.orf.get_piece(row)
        shift, partial5 = start % sequence.length - start, bool(orf.start_codons[row] == UNKNOWN_CODON)
        # A partial gene extends to the end of the sequence.
        is_left_partial, is_right_partial = (partial5, orf.partial3)[::strand]
        left = start if is_left_partial and 0 < start < 3 else 0
        right = sequence.length - end if is_right_partial and 0 < sequence.length - end < 3 else 0
        gene = Feature(
            sequence.name,
            "CDS",
            (Piece(start + shift - left, end + shift + right, strand),),
            phase=left if strand > 0 else right,
            partial5=partial5,
            partial3=orf.partial3,
            score=candidate.confidence,
            qualifiers=(("transl_table", str(self.genetic_code)),),
            source=FRAMESCOPE_SOURCE,
        )
        return mark_incomplete_stop(gene, sequence.length) if orf.is_stop_incomplete else gene


def _find_exclusion(candidate: Candidate, sequence: Sequence, options: PredictionOptions) -> str:
    """Return why `options` exclude `candidate`, or "". Masked tRNAs do not, as genes share a few bases with them."""
    start, end, _ = candidate.piece
    if end - start < options.min_gene_length:
        return f"it is shorter than the minimum of {options.min_gene_length:,} bases"
    if candidate.confidence < options.confidence:
        return f"its confidence of {candidate.confidence:.1%} is below {100 * options.confidence:g}%"
    if regions := options.masked_regions:
        first = start % sequence.length
        rows = regions.find_overlapping(sequence.name, first, first + end - start, sequence.circular_length)
        if not np.all(regions.kind.take(rows).is_in("tRNA")):
            return "it touches a region that genes are kept out of"
    return ""

"""Calls the genes of each segment of a sequence in that segment's genetic code."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from guiapp.analysis.gene_analysis import Explanation, GeneScores
from guiapp.genes.common.finder import PredictionOptions
from guiapp.genes.common.wrapper import FinderWrapper
from guiapp.genes.prokaryote.finder import ProkaryoteFinder
from guiapp.genome.code_segments import CodeSegment, lookup_codes
from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.runtime.arrays import Floats, Ints

# A gene belongs to the segment that contains the base this far before its 3' end, whichever start it has.
_ANCHOR_OFFSET = 45


@dataclass(frozen=True, eq=False)
class MixedCodeFinder(FinderWrapper):
    base: ProkaryoteFinder
    segments: Mapping[str, Sequence[CodeSegment]]  # By sequence name.

    @cached_property
    def finders_by_code(self) -> dict[int, ProkaryoteFinder]:
        base = replace(self.base, codes_vary=False)
        codes = sorted({segment.code for segments in self.segments.values() for segment in segments})
        return {code: base if code == base.genetic_code else base.with_code(code) for code in codes}

    def predict_sequence(self, genome: Genome, seqid: str, options: PredictionOptions) -> Features:
        parts = []
        for code in sorted({segment.code for segment in self.segments[seqid]}):
            genes = self.finders_by_code[code].predict_genes(genome, Locus.from_sequence(genome[seqid]), options)
            parts.append(genes.take(self._lookup_gene_codes(seqid, genes.start, genes.end, genes.strand) == code))
        return Features.concatenate(_resolve_overlaps(*parts, max_overlap=options.max_overlap))

    def explain(self, genome: Genome, codon: Locus, options: PredictionOptions) -> Explanation | None:
        code = int(lookup_codes(self.segments[codon.seqid], codon.start))
        explanation = self.finders_by_code[code].explain(genome, codon, options)
        if explanation and (gene_code := self._get_gene_code(explanation.gene)) != code:
            explanation = self.finders_by_code[gene_code].explain(genome, codon, options)
        return explanation

    def score_genes(self, genome: Genome, genes: Sequence[Feature]) -> list[GeneScores | None]:
        codes, scores = list(map(self._get_gene_code, genes)), dict[int, GeneScores | None]()
        for code in set(codes):
            indices = [index for index, gene_code in enumerate(codes) if gene_code == code]
            results = self.finders_by_code[code].score_genes(genome, [genes[index] for index in indices])
            scores.update(zip(indices, results, strict=True))
        return [scores[index] for index in range(len(genes))]

    def compute_frame_posteriors(self, genome: Genome, locus: Locus, bin_count: int) -> Floats:
        centres = locus.start + (2 * np.arange(bin_count) + 1) * locus.length // (2 * max(bin_count, 1))
        codes, posteriors = lookup_codes(self.segments[locus.seqid], centres), np.zeros((6, bin_count))
        for code in set(codes.tolist()):
            finder = self.finders_by_code[code]
            posteriors += finder.compute_frame_posteriors(genome, locus, bin_count) * (codes == code)
        return posteriors

    def _get_gene_code(self, gene: Feature) -> int:
        return int(self._lookup_gene_codes(gene.seqid, gene.start, gene.end, gene.strand))

    def _lookup_gene_codes(self, seqid: str, start: Ints | int, end: Ints | int, strand: Ints | int) -> Ints:
        return lookup_codes(self.segments[seqid], np.where(strand < 0, start + _ANCHOR_OFFSET, end - _ANCHOR_OFFSET))


def _resolve_overlaps(first: Features, second: Features, *, max_overlap: int) -> list[Features]:
    """Of two genes in different codes that overlap by over `max_overlap` or half of one, keep the longer."""
    overlaps = np.minimum.outer(first.end, second.end) - np.maximum.outer(first.start, second.start)
    is_conflict = overlaps > np.minimum(max_overlap, np.minimum.outer(first.size, second.size) // 2)
    is_longer = np.greater.outer(first.size, second.size)
    return [first.take(~(is_conflict & ~is_longer).any(axis=1)), second.take(~(is_conflict & is_longer).any(axis=0))]

"""Calls genes on the circle that a sequence with repeated ends represents, in the coordinates of that sequence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from guiapp.analysis.gene_analysis import Explanation, GeneScores
from guiapp.genes.common.finder import PredictionOptions
from guiapp.genes.common.wrapper import FinderWrapper
from guiapp.genes.grouped_finder import GeneModel, GroupedFinder
from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.terminal_repeats import move_from_circle, move_to_circle, trim_to_circle

_MIN_CUT_DEPTH = 30  # Bases of a gene on both sides of a position. Starts are uncertain by about this much.
_MIN_CUT_CONFIDENCE = 0.9


@dataclass(frozen=True, eq=False)
class RepeatedEndsFinder(FinderWrapper):
    repeat_lengths: Mapping[str, int]  # By sequence name.

    def predict_sequence(self, genome: Genome, seqid: str, options: PredictionOptions) -> Features:
        sequence, repeat_length = genome[seqid], self.repeat_lengths[seqid]
        genes, circle_length = self._predict_circle(genome, seqid, options), sequence.length - repeat_length
        crosses_origin, copies = genes.end > circle_length, list[Feature]()
        if (is_repeated := genes.end <= repeat_length).any() and self.has_physical_repeat(genome, seqid):
            copies = list(genes.take(is_repeated))
        moved = [
            *(move_from_circle(gene, sequence, repeat_length) for gene in genes.take(crosses_origin)),
            *(move_from_circle(gene, sequence, repeat_length, in_last_copy=True) for gene in copies),
        ]
        return Features.concatenate([genes.take(~crosses_origin), Features.from_features(moved)])

    def has_physical_repeat(self, genome: Genome, seqid: str) -> bool:
        """Whether the repeat contains genes and its ends lie between genes. An assembler's overlap ends anywhere."""

        def check_repeat() -> bool:
            genes, repeat_length = self._predict_circle(genome, seqid, PredictionOptions()), self.repeat_lengths[seqid]
            length = genome[seqid].length
            ends = np.array([[repeat_length], [length - repeat_length], [length]])
            is_cut = (genes.start + _MIN_CUT_DEPTH <= ends) & (ends <= genes.end - _MIN_CUT_DEPTH)
            return bool(
                (genes.end <= repeat_length).any() and not (is_cut & (genes.score >= _MIN_CUT_CONFIDENCE)).any()
            )

        return not genome[seqid].circular and genome.cache.get((self, "physical repeat", seqid), check_repeat)

    def explain(self, genome: Genome, codon: Locus, options: PredictionOptions) -> Explanation | None:
        circles = self._get_circles(genome)
        start = codon.start % genome[codon.seqid].length % circles[codon.seqid].length
        explanation = self.base.explain(circles, codon._replace(start=start, end=start + codon.length), options)
        if explanation is None:
            return None
        move_gene = partial(self._move_near, genome, codon.start)
        alternatives = []
        for alternative in explanation.alternatives:
            gene = move_gene(alternative.gene)
            position = gene.pieces[0].start if gene.strand > 0 else gene.pieces[0].end
            alternatives.append(replace(alternative, gene=gene, position=position))
        rival = explanation.rival and move_gene(explanation.rival)
        return replace(explanation, gene=move_gene(explanation.gene), rival=rival, alternatives=tuple(alternatives))

    def score_genes(self, genome: Genome, genes: Sequence[Feature]) -> list[GeneScores | None]:
        moved = [move_to_circle(gene, genome[gene.seqid], self.repeat_lengths[gene.seqid]) for gene in genes]
        return [
            scores._replace(best_start_gene=self._move_near(genome, gene.start, scores.best_start_gene))
            if scores and scores.best_start_gene
            else scores
            for gene, scores in zip(genes, self.base.score_genes(self._get_circles(genome), moved), strict=True)
        ]

    def _predict_circle(self, genome: Genome, seqid: str, options: PredictionOptions) -> Features:
        circles = self._get_circles(genome)
        return self.base.predict_genes(circles, Locus.from_sequence(circles[seqid]), options)

    def _get_circles(self, genome: Genome) -> Genome:
        def build_circles() -> Genome:
            circles = {name: trim_to_circle(genome[name], self.repeat_lengths[name]) for name in genome.sequences}
            return Genome(genome.name, circles, cache=genome.cache.get_namespace((self, "circles")))

        return genome.cache.get((self, "circles"), build_circles)

    def _move_near(self, genome: Genome, position: int, gene: Feature) -> Feature:
        """Move `gene` from the circle, to the copy of a physical repeat that contains `position` if it fits there."""
        sequence, repeat_length = genome[gene.seqid], self.repeat_lengths[gene.seqid]
        in_last_copy = gene.end <= repeat_length and position >= sequence.length - repeat_length
        in_last_copy = in_last_copy and self.has_physical_repeat(genome, gene.seqid)
        return move_from_circle(gene, sequence, repeat_length, in_last_copy=in_last_copy)


def get_assembly_overlap(model: GeneModel, genome: Genome, seqid: str) -> int:
    """Return the length of the repeated end of `seqid` if `model` calls its genes only once, and otherwise 0."""
    if isinstance(model, GroupedFinder) and isinstance(finder := model.get_finder(seqid), RepeatedEndsFinder):
        is_physical = finder.has_physical_repeat(model.split_genome(genome)[finder], seqid)
        return 0 if is_physical else finder.repeat_lengths[seqid]
    return 0


def is_repeated_copy(feature: Feature, features: Sequence[Feature], circle_length: int) -> bool:
    """Whether another of `features` represents `feature`, in a sequence that repeats its start from `circle_length` on.

    The first copy is kept, unless the last is part of a feature that begins before the repeat.
    """
    return feature.start >= circle_length or any(
        other.start < circle_length and (feature.start + feature.end) // 2 + circle_length < other.end
        for other in features
        if (other.kind, other.strand) == (feature.kind, feature.strand)
    )

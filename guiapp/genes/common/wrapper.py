"""The base class of a finder that changes how another finder treats some sequences."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

from guiapp.genes.common.finder import GeneFinder, PredictionOptions
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus, select_overlapping
from guiapp.runtime.arrays import Array, Floats


@dataclass(frozen=True, eq=False)
class FinderWrapper(ABC):
    """Implements `GeneFinder`, except for `explain` and `score_genes`. A model file stores only `base`."""

    base: GeneFinder

    @property
    def organism(self) -> str:
        return self.base.organism

    @property
    def genetic_code(self) -> int:
        return self.base.genetic_code

    @property
    def codes_vary(self) -> bool:
        return getattr(self.base, "codes_vary", False)

    @property
    def summary(self) -> str:
        return self.base.summary

    @abstractmethod
    def predict_sequence(self, genome: Genome, seqid: str, options: PredictionOptions) -> Features:
        """Return the genes of one whole sequence."""

    def predict_genes(self, genome: Genome, locus: Locus, options: PredictionOptions) -> Features:
        return select_overlapping(genome, self.predict_sequence(genome, locus.seqid, options), locus)

    def predict_all_genes(self, genome: Genome, options: PredictionOptions) -> Features:
        return Features.concatenate([self.predict_sequence(genome, seqid, options) for seqid in genome.sequences])

    def compute_frame_posteriors(self, genome: Genome, locus: Locus, bin_count: int) -> Floats:
        return self.base.compute_frame_posteriors(genome, locus, bin_count)

    def with_code(self, code: int) -> Self:
        return replace(self, base=self.base.with_code(code))

    def to_arrays(self) -> dict[str, Array]:
        return self.base.to_arrays()

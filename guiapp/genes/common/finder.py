"""The interface of a trained gene finder."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

from guiapp.analysis.gene_analysis import Explanation, GeneScores
from guiapp.evidence.known_proteins import KnownProteins
from guiapp.genome.corrections import Corrections
from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.runtime.arrays import Array, Floats
from guiapp.runtime.reprs import format_repr
lazy from guiapp.evidence.gene_evidence import GeneEvidence


@dataclass(frozen=True)
class PredictionOptions:
    """The live parameters. Changing them never repeats training or the scoring of candidates."""

    confidence: float = 0.5  # The minimum probability at which a gene is called.
    min_gene_length: int = 90  # Coding bases, stop included.
    max_overlap: int = 200  # Prokaryotes only.
    sensitivity: float = 0.0  # Eukaryotes only: log-odds in favour of coding.
    avoid_predicted_rna: bool = False  # Prokaryotes only. The first use searches for RNA genes, which is slow.
    corrections: Corrections = frozenset()  # Of the predicted RNA. What the user has removed of it masks nothing.
    max_intron: int = 100_000  # Eukaryotes only.
    evidence_weight: float = 1.0  # Eukaryotes only: the factor of the learned scores of evidence.
    masked_regions: Features | None = None  # No gene is called over these.
    known_proteins: KnownProteins | None = None  # Not for eukaryotes. The first use searches them, which is slow.


def format_model_repr(model: GeneFinder) -> str:
    return format_repr(model, model.summary, organism=model.organism, genetic_code=model.genetic_code)


class SplicedInputs(NamedTuple):
    """What the eukaryote finder reads besides the bases, in training and in prediction."""

    evidence: GeneEvidence | None = None
    mask_repeats: bool = True


DEFAULT_INPUTS = SplicedInputs()


class GeneFinder(Protocol):
    """An immutable trained model. Scored candidates are kept in `genome.cache`, so a second call is quick."""

    @property
    def organism(self) -> str:
        """One of "prokaryote", "eukaryote" and "transcripts"."""

    @property
    def genetic_code(self) -> int: ...

    @property
    def summary(self) -> str:
        """A sentence for users that names the type and the origin of the model."""

    def predict_genes(self, genome: Genome, locus: Locus, options: PredictionOptions) -> Features:
        """Return the CDS features that overlap `locus`, with stop codons. A score is a confidence from 0 to 1."""

    def predict_all_genes(self, genome: Genome, options: PredictionOptions) -> Features:
        """Return the CDS features of every sequence, with no overhead per contig and in bounded memory."""

    def explain(self, genome: Genome, codon: Locus, options: PredictionOptions) -> Explanation | None:
        """Explain why the ORF through a stranded codon is called or not. Returns None if it has no candidate."""

    def score_genes(self, genome: Genome, genes: Sequence[Feature]) -> list[GeneScores | None]:
        """Score each CDS with its present boundaries. None means that the model has no candidate for it."""

    def compute_frame_posteriors(self, genome: Genome, locus: Locus, bin_count: int) -> Floats:
        """Return shape (6, bin_count). A codon with lowest coordinate x is in row x % 3, plus 3 if reverse."""

    def __hash__(self) -> int: ...

    def with_code(self, code: int) -> Self:
        """Return the same model for another genetic code."""

    def to_arrays(self) -> dict[str, Array]:
        """Return numeric and string arrays for a model file. The class has a matching `from_arrays`."""

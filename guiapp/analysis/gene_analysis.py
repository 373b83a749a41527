"""The interface through which the window and the project reach a gene finder."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from guiapp.analysis.analysis import Analysis
from guiapp.analysis.parameter import Settings, Value
from guiapp.genome.code_segments import CodeSegment
from guiapp.genome.feature import Feature, Qualifiers
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.runtime.arrays import Floats
from guiapp.runtime.reprs import format_repr


@dataclass(frozen=True)
class Alternative:
    """The same gene with another start codon, or with one exon boundary at another splice site."""

    gene: Feature
    site: str  # "start", "donor" or "acceptor".
    position: int  # Of the boundary that moved.
    score: float
    details: Mapping[str, str] = field(default_factory=dict)  # Column title to text: signal, spacer, gap.


@dataclass(frozen=True)
class Explanation:
    """Explains why an ORF is or is not called as a gene."""

    gene: Feature  # The called gene, or the best candidate of an ORF that was not called.
    called: bool
    verdict: str  # One sentence.
    score_parts: Mapping[str, float]  # Log-odds in nats.
    rival: Feature | None  # The called gene that excludes it.
    alternatives: tuple[Alternative, ...]  # Includes the boundaries in use.

    def __repr__(self) -> str:
        return format_repr(self, self.verdict, called=self.called, start=self.gene.start, end=self.gene.end)


class GeneScores(NamedTuple):
    """The model's probabilities for a given CDS, which it need not have called. None means not applicable."""

    confidence: float  # That the CDS is a gene.
    start_probability: float | None = None  # Of its start, among those of its ORF or first exon.
    site_probability: float | None = None  # Of its least likely splice site.
    rbs: str | None = None  # The ribosome binding site and its spacer, or "none".
    best_start_gene: Feature | None = None  # The CDS with the most likely start, unless it already has that.
    best_start_probability: float | None = None


class Homologue(NamedTuple):
    """A known protein that aligns with a gene. Ranges and lengths count residues."""

    identifier: str
    symbol: str
    product: str
    evalue: float
    identity: float
    gene_range: tuple[int, int]
    gene_length: int
    protein_range: tuple[int, int]
    protein_length: int


class Homology(NamedTuple):
    homologues: tuple[Homologue, ...]  # The best first.
    names: Qualifiers  # What a predicted gene takes from them.


class ContextLeaf(NamedTuple):
    context: tuple[str, ...]  # The bases allowed at each level of the tree, nearest first: ("AG", "ACGT").
    probabilities: Floats  # Of A, C, G and T.
    site_fraction: float  # Of the training sites.


class SiteProfile(NamedTuple):
    """A model of one type of site, as its sequence logo shows it."""

    name: str
    frequencies: Floats  # Shape (positions, 4).
    leaves: Sequence[Sequence[ContextLeaf]]  # Of each position's context tree.
    boundary: int  # The number of positions before the exon boundary.


class GeneAnalysis(Analysis[Features]):
    """Predicts CDS features with a trained model, which can explain them and suggest other boundaries."""

    draws = "features"
    default_formats = "gff3", "faa"

    @abstractmethod
    def explain_gene(self, genome: Genome, codon: Locus, settings: Settings) -> Explanation | None:
        """Explain the ORF through a stranded codon. Returns None if the model has no candidate there."""

    @abstractmethod
    def get_genetic_code(self, genome: Genome, locus: Locus, settings: Settings) -> int:
        """Return the NCBI number of the code in which the centre of `locus` is read."""

    @abstractmethod
    def get_training_settings(self, source: str | Path) -> dict[str, Value]:
        """Return the values that select a model file, or training on the "sequence" or the "annotation"."""

    @abstractmethod
    def save_model(self, genome: Genome, settings: Settings, path: Path, genes: Features | None = None) -> None:
        """Write the model that `settings` select or, if `genes` is set, one of the same type trained on them."""

    def detect_organisms(self, genome: Genome, settings: Settings) -> set[str]:
        """Return those of "prokaryote", "eukaryote" and "transcripts" that `genome` is taken for. May be slow."""
        return set()

    def score_genes(self, genome: Genome, genes: Sequence[Feature], settings: Settings) -> list[GeneScores | None]:
        """Score each CDS with its present boundaries, in bulk. None means that the model has no candidate for it."""
        return [None] * len(genes)

    def get_code_segments(self, genome: Genome, seqid: str, settings: Settings) -> Sequence[CodeSegment]:
        """Return the partition of a sequence that is read in several genetic codes, or nothing if it has one code."""
        return ()

    def find_homology(self, genome: Genome, gene: Feature, settings: Settings) -> Homology | None:
        """Return the known proteins that any CDS resembles, or None if `settings` name no proteins."""
        return None

    def can_predict_genome_live(self, genome: Genome, settings: Settings) -> bool:
        """Return whether a live parameter's change can be applied to all of `genome` within a frame. May be slow."""
        return False

    def get_site_profiles(self, genome: Genome, settings: Settings) -> Sequence[SiteProfile]:
        """Return the models of start codons and splice sites, if the gene model has any."""
        return ()

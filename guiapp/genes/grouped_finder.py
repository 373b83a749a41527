"""A finder that uses a separate model for each group of a file's sequences."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from guiapp.analysis.gene_analysis import Explanation, GeneScores
from guiapp.genes.common.finder import GeneFinder, PredictionOptions, format_model_repr
from guiapp.genome.code_segments import CodeSegment
from guiapp.genome.columns import CategoricalColumn
from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.runtime.arrays import Floats

_LISTED_NAME_COUNT = 3


@dataclass(frozen=True, eq=False)
class GroupedFinder:
    """Delegates each prediction to the sequence's `GeneFinder`. `organism` and `genetic_code` are those of `main`."""

    main: GeneFinder  # For every sequence that no other group names.
    others: tuple[tuple[frozenset[str], GeneFinder], ...]
    summary: str

    __repr__ = format_model_repr

    @property
    def organism(self) -> str:
        return self.main.organism

    @property
    def genetic_code(self) -> int:
        return self.main.genetic_code

    def get_finder(self, seqid: str) -> GeneFinder:
        return next((finder for names, finder in self.others if seqid in names), self.main)

    def predict_genes(self, genome: Genome, locus: Locus, options: PredictionOptions) -> Features:
        finder = self.get_finder(genome[locus.seqid].name)
        return finder.predict_genes(self.split_genome(genome)[finder], locus, options)

    def predict_all_genes(self, genome: Genome, options: PredictionOptions) -> Features:
        parts = [finder.predict_all_genes(part, options) for finder, part in self.split_genome(genome).items()]
        # An empty first part fixes the order of the sequences.
        empty = Features.from_features()
        first = replace(empty, seqid=CategoricalColumn(tuple(genome.sequences), empty.seqid.index))
        return Features.concatenate([first, *parts])

    def explain(self, genome: Genome, codon: Locus, options: PredictionOptions) -> Explanation | None:
        finder = self.get_finder(genome[codon.seqid].name)
        return finder.explain(self.split_genome(genome)[finder], codon, options)

    def score_genes(self, genome: Genome, genes: Sequence[Feature]) -> list[GeneScores | None]:
        scores: dict[int, GeneScores | None] = {}
        for finder, part in self.split_genome(genome).items():
            indices = [index for index, gene in enumerate(genes) if gene.seqid in part.sequences]
            scores.update(zip(indices, finder.score_genes(part, [genes[index] for index in indices]), strict=True))
        return [scores.get(index) for index in range(len(genes))]

    def compute_frame_posteriors(self, genome: Genome, locus: Locus, bin_count: int) -> Floats:
        finder = self.get_finder(genome[locus.seqid].name)
        return finder.compute_frame_posteriors(self.split_genome(genome)[finder], locus, bin_count)

    def split_genome(self, genome: Genome) -> dict[GeneFinder, Genome]:
        def build_parts() -> dict[GeneFinder, Genome]:
            names = defaultdict(list)
            for name in genome.sequences:
                names[self.get_finder(name)].append(name)
            return {finder: genome.select_sequences(members) for finder, members in names.items()}

        return genome.cache.get((self, "genomes"), build_parts)


type GeneModel = GeneFinder | GroupedFinder


@dataclass(frozen=True, eq=False)
class SpecialisedModel(GroupedFinder):
    """A model with the wrappers that the sequences of one genome need. Only `original` applies to another genome."""

    original: GeneModel
    code_segments: Mapping[str, Sequence[CodeSegment]]  # Of the sequences that have two genetic codes.

    __repr__ = format_model_repr


def get_original_model(model: GeneModel) -> GeneModel:
    return model.original if isinstance(model, SpecialisedModel) else model


def get_sequence_finder(model: GeneModel, seqid: str) -> GeneFinder:
    return model.get_finder(seqid) if isinstance(model, GroupedFinder) else model


def list_finders(model: GeneModel) -> list[GeneFinder]:
    if isinstance(model, GroupedFinder):
        return [model.main, *(finder for _, finder in model.others)]
    return [model]


def combine_finders(groups: Sequence[tuple[Sequence[str], GeneFinder]]) -> GeneModel:
    """`groups` pairs sequence names with their finder. The first finder also serves any other sequence."""
    if len(groups) == 1:
        return groups[0][1]
    summary = " ".join(f"{format_names(names)}: {finder.summary}" for names, finder in groups)
    others = tuple((frozenset(names), finder) for names, finder in groups[1:])
    return GroupedFinder(groups[0][1], others, f"{len(groups)} groups of sequences. {summary}")


def format_names(names: Sequence[str]) -> str:
    hidden_count = len(names) - _LISTED_NAME_COUNT
    return ", ".join(names[:_LISTED_NAME_COUNT]) + f" and {hidden_count:,} more" * (hidden_count > 0)

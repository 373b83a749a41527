"""Pseudogenes and programmed frameshifts, from the prokaryote finder's genes."""

from collections.abc import Collection, Hashable

from guiapp.analysis.analysis import Analysis
from guiapp.analysis.feature_explanation import FeatureExplanation
from guiapp.analysis.parameter import Parameter, Settings
from guiapp.analysis.plugin import Plugin
from guiapp.genome.feature import MAX_SLIPPAGE_BASES, Feature
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus, select_overlapping
from guiapp.plugins.genes import Genes, build_prediction_options, get_gene_matcher, get_gene_model
lazy from guiapp.evaluation.gene_match import is_pseudogene
lazy from guiapp.genes.pseudogenes.explanation import explain_joined_gene
lazy from guiapp.genes.pseudogenes.features import build_features, build_repaired_gene
lazy from guiapp.genes.pseudogenes.finder import BreakSet, find_break_set
lazy from guiapp.genes.pseudogenes.summary import assess_assembly, describe_counts
lazy from guiapp.genome.declarations import is_nuclear

PSEUDOGENE_CONFIDENCE = Parameter(
    "pseudogene_confidence", 0.5,
    "The minimum probability at which two fragments are joined into one gene. Lower values join more.",
    minimum=0.1, maximum=0.999, scale="logit",
)  # fmt: skip

_GENES = Genes()
# The fragments are the genes at the finder's default thresholds, so that its sliders repeat no search.
_SHARED_PARAMETERS = tuple(parameter for parameter in _GENES.parameters if not parameter.live)


class Pseudogenes(Analysis[Features]):
    name = "pseudogenes"
    title = "Pseudogenes"
    help = (
        "Genes of a prokaryote or phage that a frameshift or a stop codon breaks, each joined into one feature with "
        "its probability. It also finds selenoproteins and suggests programmed frameshifts."
    )
    draws = "features"
    parameters = (PSEUDOGENE_CONFIDENCE, *_SHARED_PARAMETERS)
    default_formats = ("gff3",)
    completes_annotation = True
    is_sparse = True

    def is_default_for(self, genome: Genome, organisms: Collection[str]) -> bool:
        """Until `organisms` are known, only the size and a stated code can rule out a prokaryote."""
        if organisms and "prokaryote" not in organisms:
            return False
        code = genome.first.reading_code if genome.sequences else None
        return genome.length <= _GENES.max_view_length and not (code and is_nuclear(genome.first, code))

    def prepare(self, genome: Genome, settings: Settings) -> None:
        self._get_break_set(genome, settings)

    def compute(self, genome: Genome, locus: Locus, settings: Settings) -> Features:
        return self.compute_features(genome, locus, settings)

    def compute_features(self, genome: Genome, locus: Locus | None, settings: Settings) -> Features:
        break_set, confidence = self._get_break_set(genome, settings), settings[PSEUDOGENE_CONFIDENCE.name]

        def select_features() -> Features:
            matcher = get_gene_matcher(genome, get_gene_model(genome, settings), settings)
            return build_features(genome, break_set.join_genes(genome, confidence), matcher)

        return select_overlapping(genome, genome.cache.get((break_set, confidence), select_features), locus)

    def build_summary(self, genome: Genome, settings: Settings) -> str:
        break_set = self._get_break_set(genome, settings)
        if not break_set.gene_count:
            return "No pseudogenes were sought: that needs prokaryote or phage genes."
        counts = describe_counts(break_set.join_genes(genome, settings[PSEUDOGENE_CONFIDENCE.name]))
        return f"{counts} {self.build_warning(genome, settings)}".strip()

    def build_warning(self, genome: Genome, settings: Settings) -> str:
        # The slider does not change the assessment, whose limits were measured at the default confidence.
        break_set = self._get_break_set(genome, settings)
        return assess_assembly(break_set.join_genes(genome, float(PSEUDOGENE_CONFIDENCE.default)), break_set.gene_count)

    def explain_feature(self, genome: Genome, feature: Feature, settings: Settings) -> FeatureExplanation | None:
        for gene in self._get_break_set(genome, settings).join_genes(genome, settings[PSEUDOGENE_CONFIDENCE.name]):
            if gene[0].candidate.seqid == feature.seqid:
                joined = build_repaired_gene(genome, gene)
                if (joined.start, joined.end, joined.strand) == (feature.start, feature.end, feature.strand):
                    return explain_joined_gene(genome, gene)
        return None

    def classify_features(self, features: Features) -> dict[str, Features]:
        genes = features.select_kind("CDS")
        is_pseudo = is_pseudogene(genes)
        joined = genes.take(~is_pseudo & (genes.piece_count == 2))
        slipped = (gene for gene in joined if 0 < abs(gene.end - gene.start - gene.size) <= MAX_SLIPPAGE_BASES)
        return {"pseudogene": genes.take(is_pseudo), "frameshift": Features.from_features(slipped)}

    def find_unused_parameters(self, genome: Genome, settings: Settings) -> tuple[Parameter, ...]:
        unused = _GENES.find_unused_parameters(genome, _get_gene_settings(settings))
        return tuple(parameter for parameter in self.parameters if parameter in unused)

    def uses_annotation(self, settings: Settings) -> bool:
        return _GENES.uses_annotation(_get_gene_settings(settings))

    def get_input_version(self, genome: Genome, settings: Settings) -> Hashable:
        return _GENES.get_input_version(genome, _get_gene_settings(settings))

    def _get_break_set(self, genome: Genome, settings: Settings) -> BreakSet:
        gene_settings = _get_gene_settings(settings)
        model = get_gene_model(genome, gene_settings)  # Outside the builder, so that training yields to the curves.

        def find_breaks() -> BreakSet:
            return find_break_set(model, genome, build_prediction_options(genome, gene_settings))

        key = self.name, *gene_settings.items(), self.get_input_version(genome, settings)
        return genome.cache.get(key, find_breaks)


def _get_gene_settings(settings: Settings) -> Settings:
    return _GENES.resolve_settings({parameter.name: settings[parameter.name] for parameter in _SHARED_PARAMETERS})


PLUGIN = Plugin(analyses=(Pseudogenes(),))

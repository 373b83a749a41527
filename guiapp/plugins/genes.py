"""Predicted genes, from the finder that suits the genome or from a saved model."""

from collections.abc import Hashable, Sequence
from pathlib import Path

from guiapp.analysis.gene_analysis import Explanation, GeneAnalysis, GeneScores, Homology, SiteProfile
from guiapp.analysis.parameter import Parameter, Settings, Value
from guiapp.analysis.plugin import Plugin
from guiapp.genes.common.finder import PredictionOptions, SplicedInputs
from guiapp.genome.code_segments import CodeSegment, lookup_codes
from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.genome.genetic_code import CODE_NUMBERS
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus, split_locus
from guiapp.plugins.evidence import EVIDENCE, get_gene_evidence
from guiapp.plugins.proteins import PROTEINS, get_known_proteins
from guiapp.plugins.splice_sites import SpliceSites
from guiapp.runtime.arrays import Floats
lazy from guiapp.evidence.gene_evidence import GeneEvidence
lazy from guiapp.evidence.gene_matcher import GeneMatcher
lazy from guiapp.genes import training
lazy from guiapp.genes.annotations import get_masked_regions, select_annotated
lazy from guiapp.genes.grouped_finder import (
    GeneModel,
    GroupedFinder,
    SpecialisedModel,
    get_original_model,
    get_sequence_finder,
    list_finders,
)
lazy from guiapp.genes.isoforms.caller import IsoformCaller
lazy from guiapp.genes.model_file import save_model
lazy from guiapp.genes.model_selection import adapt_model, detect_organisms, get_saved_model, get_trained_model
lazy from guiapp.genome.protein import get_feature_code

_DEFAULTS = PredictionOptions()
CONFIDENCE = Parameter(
    "confidence", _DEFAULTS.confidence, "The minimum probability at which a gene is called. Higher values call fewer.",
    minimum=0.01, maximum=0.999, scale="logit",
)  # fmt: skip
MIN_GENE_LENGTH = Parameter(
    "min_gene_length", _DEFAULTS.min_gene_length, "The fewest coding bases of a gene, with its stop codon.",
    minimum=60, maximum=100_000, slider=(60, 1500), scale="log", unit="bp", label="Shortest gene",
)  # fmt: skip
MAX_OVERLAP = Parameter(
    "max_overlap", _DEFAULTS.max_overlap, "The most bases that two prokaryote genes may share.",
    minimum=0, maximum=10_000, slider=(0, 400), unit="bp", label="Longest overlap",
)  # fmt: skip
SENSITIVITY = Parameter(
    "sensitivity", _DEFAULTS.sensitivity, "Log-odds in favour of a eukaryote's exons. Higher values call more.",
    minimum=-4, maximum=4,
)  # fmt: skip
MAX_INTRON = Parameter(
    "max_intron", _DEFAULTS.max_intron, "The longest intron of a eukaryote's gene. Lower values split genes.",
    minimum=50, maximum=500_000, scale="log", unit="bp", label="Longest intron",
)  # fmt: skip
EVIDENCE_WEIGHT = Parameter(
    "evidence_weight", _DEFAULTS.evidence_weight,
    "How far evidence moves a eukaryote's genes. 1 is as far as it proved reliable; at 0 it serves only in training.",
    minimum=0, maximum=3, label="Trust in evidence",
)  # fmt: skip
ISOFORM_SUPPORT = Parameter(
    "isoform_support", 0.2,
    "The fraction of the RNA reads that an alternative isoform must exceed. Lower values call more, and 1 calls none.",
    minimum=0.01, maximum=1, scale="log",
)  # fmt: skip
ORGANISM = Parameter(
    "organism", "auto",
    "Which finder runs. Only the eukaryote one knows introns; phages take the prokaryote one, and mRNA or CDS sets "
    "the one for transcripts.",
    choices=("auto", "prokaryote", "eukaryote", "transcripts"), live=False, per_genome=True,
)  # fmt: skip
CODE = Parameter(
    "code", "auto", "The NCBI genetic code. With auto, it is the one that the file states or the DNA shows.",
    choices=("auto", *map(str, CODE_NUMBERS)), label="Genetic code", live=False, per_genome=True,
)  # fmt: skip
TRAIN_ON = Parameter(
    "train_on", "sequence", "Whether the model learns from the DNA alone or from the annotated CDS features.",
    choices=("sequence", "annotation"), live=False, per_genome=True,
)  # fmt: skip
MODEL = Parameter(
    "model", "", "The file of a saved model, to use instead of training.",
    label="Model file", live=False, is_file=True, per_genome=True,
)  # fmt: skip
AVOID_PREDICTED_RNA = Parameter(
    "avoid_predicted_rna", True, "Call no prokaryote gene through a confidently predicted RNA gene or CRISPR array.",
    label="Avoid predicted RNA", live=False,
)  # fmt: skip
MASK_REPEATS = Parameter(
    "mask_repeats", True, "Find a eukaryote's repeats, and call few genes in them.", label="Mask repeats", live=False
)
KEEP_OUT_RNA = Parameter(
    "keep_out_rna", False, "Call no gene over an annotated rRNA, tRNA or tmRNA.", label="Keep out of RNA", live=False
)  # fmt: skip
KEEP_OUT = Parameter(
    "keep_out", "", "A BED or GFF3 file of regions in which no gene is called.",
    label="Keep-out file", live=False, is_file=True, per_genome=True,
)  # fmt: skip

MODEL_PARAMETERS = ORGANISM, CODE, TRAIN_ON, MODEL, MASK_REPEATS, EVIDENCE  # Those that `get_gene_model` reads.
_LIVE_PARAMETERS = CONFIDENCE, MIN_GENE_LENGTH, MAX_OVERLAP, SENSITIVITY, MAX_INTRON, EVIDENCE_WEIGHT
_SPLICING_PARAMETERS = SENSITIVITY, MAX_INTRON, EVIDENCE_WEIGHT, ISOFORM_SUPPORT, EVIDENCE, MASK_REPEATS
_MAX_LIVE_GENOME_BASES = 10_000_000  # Selecting a prokaryote's genes takes about 1 ms per Mb.
_UNUSED_PARAMETERS = {
    "prokaryote": _SPLICING_PARAMETERS,
    "eukaryote": (MAX_OVERLAP, AVOID_PREDICTED_RNA),
    "transcripts": (MAX_OVERLAP, AVOID_PREDICTED_RNA, *_SPLICING_PARAMETERS),
}


class Genes(GeneAnalysis):
    name = "genes"
    title = "Predicted genes"
    help = (
        "Protein-coding genes by a model that trains itself on this genome, each with the probability that it "
        "is real. Click one, or any ORF, and the Gene panel says why it was called or not."
    )
    parameters = (
        *_LIVE_PARAMETERS,
        ISOFORM_SUPPORT,
        ORGANISM,
        CODE,
        TRAIN_ON,
        MODEL,
        AVOID_PREDICTED_RNA,
        MASK_REPEATS,
        KEEP_OUT_RNA,
        KEEP_OUT,
        PROTEINS,
        EVIDENCE,
    )
    max_view_length = 15_000_000  # Covers any bacterial genome, and takes a few seconds for a eukaryote.
    has_wide_density = True

    def prepare(self, genome: Genome, settings: Settings) -> None:
        get_gene_matcher(genome, get_gene_model(genome, settings), settings)

    def compute(self, genome: Genome, locus: Locus, settings: Settings) -> Features:
        return predict_genes(genome, get_gene_model(genome, settings), locus, settings)

    def compute_features(self, genome: Genome, locus: Locus | None, settings: Settings) -> Features:
        if locus is None or _get_isoform_evidence(genome, get_gene_model(genome, settings), settings):
            return predict_genes(genome, get_gene_model(genome, settings), locus, settings)
        return super().compute_features(genome, locus, settings)

    def build_summary(self, genome: Genome, settings: Settings) -> str:
        return " ".join(get_gene_model(genome, settings).summary.split())

    def detect_organisms(self, genome: Genome, settings: Settings) -> set[str]:
        if settings["model"]:
            return {finder.organism for finder in list_finders(get_gene_model(genome, settings))}
        return detect_organisms(genome, *_get_organism_and_code(settings))

    def find_unused_parameters(self, genome: Genome, settings: Settings) -> tuple[Parameter, ...]:
        organisms = self.detect_organisms(genome, settings)
        unused = [p for p in self.parameters if all(p in _UNUSED_PARAMETERS[name] for name in organisms)]
        unused += [p for p in (EVIDENCE_WEIGHT, ISOFORM_SUPPORT) if not settings["evidence"] and p not in unused]
        return (*unused, TRAIN_ON) if settings["model"] else tuple(unused)

    def compute_frame_posteriors(
        self, genome: Genome, locus: Locus, bin_count: int, settings: Settings
    ) -> tuple[Floats, int]:
        posteriors = get_gene_model(genome, settings).compute_frame_posteriors(genome, locus, bin_count)
        return posteriors, self.get_genetic_code(genome, locus, settings)

    def uses_annotation(self, settings: Settings) -> bool:
        return settings["keep_out_rna"] or settings["train_on"] == "annotation"

    def get_input_version(self, genome: Genome, settings: Settings) -> Hashable:
        return super().get_input_version(genome, settings), genome.corrections

    def explain_gene(self, genome: Genome, codon: Locus, settings: Settings) -> Explanation | None:
        return get_gene_model(genome, settings).explain(genome, codon, build_prediction_options(genome, settings))

    def score_genes(self, genome: Genome, genes: Sequence[Feature], settings: Settings) -> list[GeneScores | None]:
        return get_gene_model(genome, settings).score_genes(genome, genes)

    def find_homology(self, genome: Genome, gene: Feature, settings: Settings) -> Homology | None:
        matcher = get_gene_matcher(genome, get_gene_model(genome, settings), settings)
        return matcher.describe_homology(gene) if matcher else None

    def get_genetic_code(self, genome: Genome, locus: Locus, settings: Settings) -> int:
        if segments := self.get_code_segments(genome, locus.seqid, settings):
            return int(lookup_codes(segments, (locus.start + locus.end) // 2))
        model = get_gene_model(genome, settings)
        finder = get_sequence_finder(model, locus.seqid)
        if getattr(finder, "codes_vary", False):  # Each contig's genes then state its code.
            for gene in model.predict_genes(genome, split_locus(genome, locus)[0], _DEFAULTS):
                return get_feature_code(gene, genome[locus.seqid]).number
        return finder.genetic_code

    def get_code_segments(self, genome: Genome, seqid: str, settings: Settings) -> Sequence[CodeSegment]:
        model = get_gene_model(genome, settings)
        return model.code_segments.get(seqid, ()) if isinstance(model, SpecialisedModel) else ()

    def get_training_settings(self, source: str | Path) -> dict[str, Value]:
        if isinstance(source, Path):
            return {"model": str(source), "organism": "auto", "code": "auto"}
        return {"model": "", "train_on": source}

    def save_model(self, genome: Genome, settings: Settings, path: Path, genes: Features | None = None) -> None:
        model = get_original_model(get_gene_model(genome, settings))
        if genes is not None:
            organism, code = _get_organism_and_code(settings)
            if not isinstance(model, GroupedFinder):  # A loaded model may differ from what would be detected.
                organism, code = model.organism, model.genetic_code
            model = training.train(genome, organism, code, genes)
        save_model(model, path)

    def can_predict_genome_live(self, genome: Genome, settings: Settings) -> bool:
        return _is_quick_to_predict(genome, get_gene_model(genome, settings))

    def get_site_profiles(self, genome: Genome, settings: Settings) -> Sequence[SiteProfile]:
        finders = list_finders(get_gene_model(genome, settings))
        return next((f.list_site_profiles() for f in finders if hasattr(f, "list_site_profiles")), ())


def get_gene_model(genome: Genome, settings: Settings) -> GeneModel:
    """Return the trained or loaded model that `settings` select. The first call is slow."""
    if settings["model"]:
        return apply_model_settings(get_saved_model(genome, settings["model"]), genome, settings)
    on_annotation, inputs = settings["train_on"] == "annotation", _get_spliced_inputs(genome, settings)
    return get_trained_model(genome, *_get_organism_and_code(settings), on_annotation, inputs)


def apply_model_settings(model: GeneModel, genome: Genome, settings: Settings) -> GeneModel:
    """Check a saved model against `settings`, and apply the genetic codes that `genome` states."""
    return adapt_model(model, genome, *_get_organism_and_code(settings), _get_spliced_inputs(genome, settings))


def build_prediction_options(genome: Genome, settings: Settings) -> PredictionOptions:
    regions = get_masked_regions(genome, settings["keep_out_rna"], settings["keep_out"])
    values = {parameter.name: settings[parameter.name] for parameter in (*_LIVE_PARAMETERS, AVOID_PREDICTED_RNA)}
    known = get_known_proteins(settings)
    return PredictionOptions(**values, masked_regions=regions, known_proteins=known, corrections=genome.corrections)


def predict_genes(genome: Genome, model: GeneModel, locus: Locus | None, settings: Settings) -> Features:
    """Return the genes that overlap `locus`, or all of them, named after the known proteins that they resemble."""
    options = build_prediction_options(genome, settings)

    def predict_cds(scope: Locus | None) -> Features:
        genes = model.predict_genes(genome, scope, options) if scope else model.predict_all_genes(genome, options)
        matcher = get_gene_matcher(genome, model, settings)
        return matcher.name_genes(genes) if matcher else genes

    def is_spliced(seqid: str) -> bool:
        return get_sequence_finder(model, seqid).organism == "eukaryote"

    if evidence := _get_isoform_evidence(genome, model, settings):
        caller = IsoformCaller(genome, evidence, options, settings["isoform_support"], is_spliced)
        return caller.call_genes(predict_cds, locus)
    return predict_cds(locus)


def get_gene_matcher(genome: Genome, model: GeneModel, settings: Settings) -> GeneMatcher | None:
    """Hits are reciprocal among the genes of the default options, so that no slider or locus changes a name."""
    if not (known := get_known_proteins(settings)):
        return None

    def build_matcher() -> GeneMatcher:
        options, is_quick = PredictionOptions(known_proteins=known), _is_quick_to_predict(genome, model)
        return GeneMatcher(genome, known, model.predict_all_genes(genome, options) if is_quick else None)

    return genome.cache.get((model, known), build_matcher)


def select_annotated_cds(genome: Genome) -> Features:
    return select_annotated(genome, "CDS")


def _is_quick_to_predict(genome: Genome, model: GeneModel) -> bool:
    return genome.length <= _MAX_LIVE_GENOME_BASES and all(f.organism != "eukaryote" for f in list_finders(model))


def _get_isoform_evidence(genome: Genome, model: GeneModel, settings: Settings) -> GeneEvidence | None:
    is_used = settings["evidence_weight"] and any(finder.organism == "eukaryote" for finder in list_finders(model))
    return get_gene_evidence(genome, settings) if is_used else None


def _get_spliced_inputs(genome: Genome, settings: Settings) -> SplicedInputs:
    return SplicedInputs(get_gene_evidence(genome, settings), settings["mask_repeats"])


def _get_organism_and_code(settings: Settings) -> tuple[str, int | None]:
    return settings["organism"], None if settings["code"] == "auto" else int(settings["code"])


PLUGIN = Plugin(analyses=(Genes(), SpliceSites()), panels=("guiapp.ui.editing.gene_panel:GenePanel",))

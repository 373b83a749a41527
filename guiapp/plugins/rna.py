"""tRNA, rRNA and tmRNA genes and CRISPR arrays."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import groupby

from guiapp.analysis.analysis import PackedAnalysis
from guiapp.analysis.feature_explanation import FeatureExplanation
from guiapp.analysis.parameter import Parameter, Settings
from guiapp.analysis.plugin import Plugin
from guiapp.genome.contig_batches import ContigBatch
from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus, get_feature_locus
from guiapp.genome.sequence import Sequence
lazy from guiapp.genes.rna import finder
lazy from guiapp.genes.rna.candidate import RnaCandidate
lazy from guiapp.genes.rna.explanation import explain_rna
lazy from guiapp.genes.rna.qualifiers import assign_suppressor, is_unassigned_suppressor
lazy from guiapp.genes.specialised.repeated_ends import get_assembly_overlap, is_repeated_copy
lazy from guiapp.genome.declarations import MAX_PROKARYOTE_LENGTH, read_declaration
lazy from guiapp.genome.organelle_markers import find_markers
lazy from guiapp.genome.terminal_repeats import measure_terminal_repeat
lazy from guiapp.plugins.genes import Genes, get_gene_model

_ANIMAL_MTDNA_LENGTHS = range(10_000, 30_001)
_MAX_RECODED_GENOME_LENGTH = 2_000_000  # Covers any phage. Detecting the code of a larger genome is slow.


def _declare_confidence(name: str, label: str, noun: str) -> Parameter:
    help_text = f"The minimum confidence at which {noun} is called. Lower values call more."
    return Parameter(name, 0.5, help_text, minimum=0.01, maximum=0.999, scale="logit", label=f"{label} confidence")


CONFIDENCES = {
    "tRNA": _declare_confidence("trna_confidence", "tRNA", "a tRNA gene"),
    "rRNA": _declare_confidence("rrna_confidence", "rRNA", "an rRNA gene"),
    "tmRNA": _declare_confidence("tmrna_confidence", "tmRNA", "a tmRNA gene"),
    "repeat_region": _declare_confidence("crispr_confidence", "CRISPR", "a CRISPR array"),
}


class RnaGenes(PackedAnalysis[Features]):
    name = "rna"
    title = "RNA genes"
    help = (
        "tRNA genes with their anticodons, the rRNA and tmRNA genes of prokaryotes and plastids, and CRISPR arrays. "
        "Each score is a confidence from 0 to 1; a tRNA with a low one is often a fragment or a pseudogene."
    )
    draws = "features"
    parameters = tuple(CONFIDENCES.values())
    default_formats = ("gff3",)
    completes_annotation = True
    is_sparse = True
    explained_kinds = tuple(CONFIDENCES)

    def is_default_for(self, genome: Genome, organisms: Collection[str]) -> bool:
        """A longer sequence is a eukaryote's, whose search is slow and finds repeats that derive from tRNAs."""
        return all(sequence.length <= MAX_PROKARYOTE_LENGTH for sequence in genome.sequences.values())

    def compute(self, genome: Genome, locus: Locus, settings: Settings) -> Features:
        sequence = genome[locus.seqid]
        features = _select_features(_get_candidates(genome, sequence), settings)
        return features.take(features.find_overlapping(locus.seqid, locus.start, locus.end, sequence.circular_length))

    def compute_batch(self, genome: Genome, batch: ContigBatch, settings: Settings) -> Features:
        batch = ContigBatch([_infer_mitochondrial_code(genome, sequence) for sequence in batch.sequences])
        return _select_features(_apply_gene_model(genome, finder.get_batch_candidates(genome, batch)), settings)

    def explain_feature(self, genome: Genome, feature: Feature, settings: Settings) -> FeatureExplanation | None:
        if feature.kind not in CONFIDENCES or (feature.kind == "repeat_region" and not _is_crispr_array(feature)):
            return None
        sequence, min_confidence = genome[feature.seqid], settings[CONFIDENCES[feature.kind].name]
        return explain_rna(feature, _get_candidates(genome, sequence), sequence, min_confidence)

    def classify_features(self, features: Features) -> dict[str, Features]:
        repeats = features.select_kind("repeat_region", "direct_repeat")
        arrays = Features.from_features(filter(_is_crispr_array, repeats))
        return {**{kind: features.select_kind(kind) for kind in ("tRNA", "rRNA", "tmRNA")}, "CRISPR": arrays}


def _is_crispr_array(feature: Feature) -> bool:
    return any("CRISPR" in value.upper() for _, value in feature.qualifiers)


def _get_candidates(genome: Genome, sequence: Sequence) -> list[RnaCandidate]:
    candidates = finder.get_sequence_candidates(genome, _infer_mitochondrial_code(genome, sequence))
    return _apply_gene_model(genome, candidates)


def _apply_gene_model(genome: Genome, candidates: list[RnaCandidate]) -> list[RnaCandidate]:
    """`candidates` are grouped by sequence. The model is trained only if one of them needs it."""
    groups = groupby(_assign_suppressors(genome, candidates), lambda candidate: candidate.feature.seqid)
    return [candidate for seqid, group in groups for candidate in _remove_repeated(genome, seqid, list(group))]


def _remove_repeated(genome: Genome, seqid: str, candidates: list[RnaCandidate]) -> list[RnaCandidate]:
    """Call the RNA genes of a repeated end as often as its protein-coding genes: once, if an assembler made it."""
    sequence, features = genome[seqid], [candidate.feature for candidate in candidates]
    repeat_length = genome.cache.get(("terminal repeat", seqid), lambda: measure_terminal_repeat(sequence))
    circle_length = sequence.length - repeat_length
    if not repeat_length or all(feature.end <= circle_length for feature in features):
        return candidates
    if not get_assembly_overlap(get_gene_model(genome, Genes().resolve_settings({})), genome, seqid):
        return candidates
    return [candidate for candidate in candidates if not is_repeated_copy(candidate.feature, features, circle_length)]


def _assign_suppressors(genome: Genome, candidates: list[RnaCandidate]) -> list[RnaCandidate]:
    """Name the tRNAs that read a stop codon by the genetic codes that the gene finder detects in their sequence."""

    def assign_amino_acid(candidate: RnaCandidate) -> RnaCandidate:
        genes, locus = Genes(), get_feature_locus(candidate.feature)
        settings = genes.resolve_settings({})
        codes = [segment.code for segment in genes.get_code_segments(genome, locus.seqid, settings)]
        return assign_suppressor(candidate, codes or [genes.get_genetic_code(genome, locus, settings)])

    if genome.length > _MAX_RECODED_GENOME_LENGTH:
        return candidates
    return [
        assign_amino_acid(c) if is_unassigned_suppressor(c) and not genome[c.feature.seqid].reading_code else c
        for c in candidates
    ]


def _select_features(candidates: Iterable[RnaCandidate], settings: Settings) -> Features:
    return finder.select_features(candidates, {kind: settings[option.name] for kind, option in CONFIDENCES.items()})


def _infer_mitochondrial_code(genome: Genome, sequence: Sequence) -> Sequence:
    """Give a mitochondrion without a stated code the one that its conserved proteins imply."""
    if sequence.reading_code or sequence.length not in _ANIMAL_MTDNA_LENGTHS:
        return sequence
    if len(genome.sequences) > 1 and read_declaration(sequence).kind != "mitochondrion":
        return sequence
    code = genome.cache.get(("mitochondrial code", sequence.name), lambda: find_markers(sequence).mitochondrial_code)
    return replace(sequence, implied_code=code)


PLUGIN = Plugin(analyses=(RnaGenes(),))

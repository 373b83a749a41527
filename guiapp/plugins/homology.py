"""The best hit of each predicted gene among the known proteins, as a track."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from guiapp.analysis.analysis import Analysis
from guiapp.analysis.parameter import Parameter, Settings
from guiapp.analysis.plugin import Plugin
from guiapp.evidence.known_proteins import KnownProteins
from guiapp.evidence.protein_hits import ProteinHits
from guiapp.genes.common.finder import PredictionOptions
from guiapp.genome.feature import Feature, trim_pieces
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus, select_overlapping
from guiapp.plugins.genes import MODEL_PARAMETERS, TRAIN_ON, get_gene_model
from guiapp.plugins.proteins import PROTEINS, get_known_proteins
from guiapp.runtime.errors import InputError
lazy from guiapp.evidence.gene_matcher import search_genes

MAX_EVALUE = Parameter(
    "max_evalue", 1e-5, "The highest E-value of a hit that is shown. Lower values show only stronger hits.",
    minimum=1e-300, maximum=1e-3, slider=(1e-100, 1e-3), scale="log", label="Highest E-value",
)  # fmt: skip
MIN_IDENTITY = Parameter(
    "min_identity", 0, "The lowest share of identical residues in a hit that is shown.",
    minimum=0, maximum=100, unit="%", label="Lowest identity",
)  # fmt: skip
MIN_COVERAGE = Parameter(
    "min_coverage", 0, "The lowest share of the known protein that a hit must cover to be shown.",
    minimum=0, maximum=100, unit="%", label="Lowest coverage",
)  # fmt: skip


class _MappedHits(NamedTuple):
    features: Features  # The `id` of each is its row in `hits`.
    hits: ProteinHits


class HomologyHits(Analysis[Features]):
    name = "homology"
    title = "Protein hits"
    help = (
        "The known protein that each likely ORF resembles most, drawn over the codons that align with it. "
        "A hit that covers little of its protein may mark a fragment, a late start or only a shared domain."
    )
    draws = "features"
    parameters = MAX_EVALUE, MIN_IDENTITY, MIN_COVERAGE, PROTEINS, *MODEL_PARAMETERS
    required_parameter = PROTEINS.name
    max_view_length = 15_000_000
    default_formats = ("gff3",)

    def uses_annotation(self, settings: Settings) -> bool:
        return settings["train_on"] == "annotation"

    def find_unused_parameters(self, genome: Genome, settings: Settings) -> tuple[Parameter, ...]:
        return (TRAIN_ON,) if settings["model"] else ()

    def classify_features(self, features: Features) -> dict[str, Features]:
        return {"CDS": features.select_kind("CDS", "protein_match")}

    def compute(self, genome: Genome, locus: Locus, settings: Settings) -> Features:
        return self.compute_features(genome, locus, settings)

    def compute_features(self, genome: Genome, locus: Locus | None, settings: Settings) -> Features:
        if not (known := get_known_proteins(settings)):
            raise InputError("There are no proteins to search. Give a protein FASTA file or a relative's GenBank file.")
        model = get_gene_model(genome, settings)

        def map_hits() -> _MappedHits:
            options = PredictionOptions(confidence=0.01, min_gene_length=60, known_proteins=known)
            genes = model.predict_genes(genome, locus, options) if locus else model.predict_all_genes(genome, options)
            return _map_best_hits(genome, list(genes), known)

        features, hits = genome.cache.get((self.name, model, known, locus), map_hits)
        is_shown = (
            (hits.evalue <= settings["max_evalue"])
            & (np.round(100 * hits.identity) >= settings["min_identity"])
            & (np.round(100 * hits.subject_coverage) >= settings["min_coverage"])
        )
        shown = features.take(is_shown[features.id])
        return select_overlapping(genome, replace(shown, id=np.full_like(shown.id, -1)), locus)


def _map_best_hits(genome: Genome, genes: list[Feature], known: KnownProteins) -> _MappedHits:
    """Return a feature over the aligned codons of each gene's best hit."""
    hits = search_genes(genome, genes, known)
    hits, features = hits.take(hits.rank == 0), []
    for row, coverage in enumerate(hits.subject_coverage.tolist()):
        gene, record = genes[hits.query[row]], known.proteins.records[hits.subject[row]]
        head, end = (gene.phase + 3 * int(column[row]) for column in (hits.query_start, hits.query_end))
        pieces = trim_pieces(gene.pieces, head, max(gene.size - end, 0))
        if min(pieces).start >= (length := genome[gene.seqid].length):  # Wholly past the origin.
            pieces = tuple(piece._replace(start=piece.start - length, end=piece.end - length) for piece in pieces)
        qualifiers = (
            ("Name", f"{record.gene or record.identifier} {hits.identity[row]:.0%}"),
            ("Target", f"{record.identifier} {hits.subject_start[row] + 1} {hits.subject_end[row]}"),
            *[("product", record.product)] * bool(record.product),
            ("evalue", f"{hits.evalue[row]:.2g}"),
            ("identity", f"{100 * hits.identity[row]:.0f}"),
            ("coverage", f"{100 * coverage:.0f}"),
        )
        features.append(Feature(gene.seqid, "protein_match", pieces, qualifiers=qualifiers, source=gene.source, id=row))
    return _MappedHits(Features.from_features(features), hits)


PLUGIN = Plugin(analyses=(HomologyHits(),))

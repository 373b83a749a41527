"""Gene finding for scripts. Parameters are those of `framescope genes`, with underscores."""

from os import PathLike, fspath
from typing import Unpack

from guiapp.analysis.gene_analysis import Explanation
from guiapp.analysis.parameter import Settings
from guiapp.api.arguments import LocusArgument, check_genome, resolve_locus_argument
from guiapp.api.gene_indices import index_genes
from guiapp.api.keywords import GeneKeywords
from guiapp.api.signatures import expand_keywords
from guiapp.genes.grouped_finder import GeneModel
from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.plugins.genes import apply_model_settings, build_prediction_options, get_gene_model, predict_genes
from guiapp.plugins.registry import get_registry
from guiapp.runtime.errors import InputError
lazy from guiapp.project.gene_target import select_stable_codon

type Model = GeneModel | str | PathLike[str]


def train(genome: Genome, organism: str = "auto", code: int | str = "auto", train_on: str = "sequence") -> GeneModel:
    """Train a model on `genome` for `find_genes` and `save_model`. The model's `summary` describes it.

    `organism`, `code` and `train_on` take the values of the parameters with those names.
    """
    return _resolve_model(genome, "", {"organism": organism, "code": code, "train_on": train_on})[0]


@expand_keywords(GeneKeywords)
def find_genes(
    genome: Genome, locus: LocusArgument = None, model: Model = "", **parameters: Unpack[GeneKeywords]
) -> Features:
    """Predict the CDS features that overlap `locus`, or those of all of `genome`. The score is the confidence.

    `model` is a trained model or the path of a saved one. By default, a model is trained on `genome`.
    `proteins` is a path or a list of paths. Genes are then named after the proteins that they resemble.
    With `evidence`, a gene that has UTRs or isoforms also has gene, mRNA and UTR rows, and a CDS for each isoform.
    """
    finder, settings = _resolve_model(genome, model, parameters)
    genes = predict_genes(genome, finder, resolve_locus_argument(locus, genome), settings)
    return index_genes(genes) if locus is None else genes


@expand_keywords(GeneKeywords)
def explain_gene(
    genome: Genome, codon: LocusArgument, model: Model = "", **parameters: Unpack[GeneKeywords]
) -> Explanation | None:
    """Explain why the ORF through the stranded `codon` is or is not a gene. Returns None if it has no candidate.

    `codon` may also be a CDS, or the name of an annotated gene.
    """
    finder, settings = _resolve_model(genome, model, parameters)
    return finder.explain(genome, _resolve_codon(genome, codon), build_prediction_options(genome, settings))


def _resolve_codon(genome: Genome, argument: LocusArgument) -> Locus:
    if isinstance(argument, Feature) and argument.kind == "CDS" and argument.strand:
        return select_stable_codon(argument, genome[argument.seqid])
    if not (locus := resolve_locus_argument(argument, genome)):
        raise InputError("codon must be a stranded Locus of 3 bases, a CDS or the name of a gene, not None.")
    if locus.length > 3 and locus.strand:  # The range of a gene, which may begin with a UTR.
        nearby = genome.features.filter(kind="CDS", **locus._asdict())
        if genes := nearby[(nearby.start >= locus.start) & (nearby.end <= locus.end)]:
            return select_stable_codon(genes[genes.size.argmax()], genome[locus.seqid])
    return locus


def _resolve_model(genome: Genome, model: Model, parameters: Settings) -> tuple[GeneModel, Settings]:
    check_genome(genome)
    settings = get_registry()["genes"].resolve_settings(get_registry().check_settings(parameters))
    if isinstance(model, str | PathLike):
        return get_gene_model(genome, settings | {"model": fspath(model)}), settings
    return apply_model_settings(model, genome, settings), settings

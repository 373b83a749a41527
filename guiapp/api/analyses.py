"""Runs analyses from scripts. A locus is a feature, a 0-based `Locus` or tuple, or 1-based text as in the window.

Parameters are keywords, named like the command-line options with underscores.
"""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from guiapp.analysis.analysis import Analysis
from guiapp.analysis.gene_analysis import GeneAnalysis
from guiapp.analysis.measure import THRESHOLD, Measure
from guiapp.analysis.parameter import Settings, Value
from guiapp.analysis.results import Boundaries, Curve, Result
from guiapp.api.arguments import LocusArgument, PathsArgument, check_genome, list_output_paths, resolve_locus_argument
from guiapp.api.keywords import AnalysisKeywords, AnnotationKeywords, CurveKeywords, RegionKeywords, SegmentKeywords
from guiapp.api.signatures import expand_keywords
from guiapp.formats.loading.load import load
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.plugins.registry import get_registry
from guiapp.project.export import prepare_analysis_export
from guiapp.project.project import Project
from guiapp.project.snapshot import resolve_project
from guiapp.runtime.errors import InputError
from guiapp.runtime.files import example_path
lazy from guiapp.api.conversion import write_results
lazy from guiapp.api.gene_indices import index_genes
lazy from guiapp.api.sources import Source


def example() -> Genome:
    """Load the bundled genome of Chlamydia trachomatis, with its annotation."""
    return load(example_path())


@expand_keywords(CurveKeywords)
def track(
    genome: Genome, measure: str = "ami", locus: LocusArgument = None, **parameters: Unpack[CurveKeywords]
) -> Curve:
    """Compute `measure` in each full window of `locus`, which may be None if `genome` has one sequence."""
    curves = [name for name, analysis in get_registry().analyses.items() if analysis.draws == "curve"]
    if measure not in curves:
        raise get_registry().make_name_error("measure", measure, curves)
    return run_analysis(genome, measure, locus, **parameters)


@expand_keywords(CurveKeywords)
def null_level(
    genome: Genome, measure: str = "ami", p_value: float = 0.05, **parameters: Unpack[CurveKeywords]
) -> float:
    """Return the value of `measure` that a fraction `p_value` of windows exceeds if the bases are independent."""
    check_genome(genome)
    analysis = _get_measure(measure)
    null = analysis.null(genome, _resolve_settings(analysis, parameters))
    threshold = analysis.resolve_threshold(genome, {**parameters, THRESHOLD.name: THRESHOLD.check(p_value)})
    return null.level(threshold) if null else np.nan


@expand_keywords(SegmentKeywords)
def segments(genome: Genome, locus: LocusArgument = None, **parameters: Unpack[SegmentKeywords]) -> Boundaries:
    """Return the Jensen-Shannon segments that overlap `locus`, which may be None if `genome` has one sequence."""
    return run_analysis(genome, "segments", locus, **parameters)


@expand_keywords(RegionKeywords)
def regions(genome: Genome, locus: LocusArgument = None, **parameters: Unpack[RegionKeywords]) -> Features:
    """Return the predicted coding regions that overlap `locus`, or those of all of `genome` if it is None."""
    return run_analysis(genome, "regions", locus, **parameters)


@expand_keywords(AnalysisKeywords)
def run_analysis(
    genome: Genome, analysis: str, locus: LocusArgument = None, **parameters: Unpack[AnalysisKeywords]
) -> Any:
    """Return the `Features`, `Curve` or `Boundaries` of any analysis, such as "rna" or a plugin's.

    Features are those that overlap `locus`, or those of all of `genome`. A curve and boundaries are on one sequence.
    """
    check_genome(genome)
    selected = get_registry()[analysis]
    settings = _resolve_settings(selected, parameters)
    if selected.draws == "features":
        features = selected.compute_features(genome, resolve_locus_argument(locus, genome), settings)
        return index_genes(features) if locus is None and isinstance(selected, GeneAnalysis) else features
    if selected.draws == "boundaries":
        return selected.compute_boundaries(genome, _require_locus(genome, locus), settings)
    return replace(_compute_curve(genome, selected, _require_locus(genome, locus), settings), name=analysis)


@expand_keywords(AnalysisKeywords)
def export(
    genome: Genome,
    analysis: str | Source,
    *paths: PathsArgument,
    locus: LocusArgument = None,
    locus_tag_prefix: str = "",
    **parameters: Unpack[AnalysisKeywords],
) -> None:
    """Write the result of `analysis`, such as "ami", "segments" or "genes", for `locus` or all of `genome`.

    `analysis` may also be a result itself: features, a curve, segments, a data frame or a list of them.
    The extension of each of `paths` selects its format. The locus tags of genes start with `locus_tag_prefix`.
    """
    check_genome(genome)
    if not (targets := list_output_paths(paths)):
        raise InputError('There is no output path. Give a result and a path, as in export(genome, "genes", "a.gff3").')
    if not isinstance(analysis, str):
        if parameters:
            raise InputError(f"{min(parameters)} has no effect on a result that is already computed. Omit it.")
        write_results(genome, analysis, targets, resolve_locus_argument(locus, genome), locus_tag_prefix)
        return
    snapshot = resolve_project(genome, Project(locus_tag_prefix=locus_tag_prefix))
    analysis_export = prepare_analysis_export(snapshot, analysis, get_registry().check_settings(parameters))
    analysis_export.write(targets, resolve_locus_argument(locus, genome))


@expand_keywords(AnnotationKeywords)
def annotate(
    genome: Genome, *paths: PathsArgument, locus_tag_prefix: str = "", **parameters: Unpack[AnnotationKeywords]
) -> Features:
    """Predict a whole annotation: protein-coding genes, RNA genes, CRISPR arrays and pseudogenes, with locus tags.

    It is also written to each of `paths`, in the format of its extension. `proteins=` names the genes.
    """
    check_genome(genome)
    snapshot = resolve_project(genome, Project(locus_tag_prefix=locus_tag_prefix))
    settings = get_registry().check_settings(parameters)
    whole_export = prepare_analysis_export(snapshot, "genes", settings).complete(settings).with_stored_tags()
    features = whole_export.write(list_output_paths(paths)).features
    return whole_export.query_features(None) if features is None else features


def _compute_curve(genome: Genome, analysis: Analysis[Any], locus: Locus, settings: Settings) -> Curve:
    sequence = genome[locus.seqid]
    crosses_origin = sequence.circular and locus.end > sequence.length
    if not isinstance(analysis, Measure):
        if crosses_origin:
            raise InputError(
                f"{locus.format(sequence)} crosses the origin, where {analysis.name} starts again. Request each side."
            )
        return analysis.compute(genome, locus, settings)
    if crosses_origin:  # The windows of one curve must stay `step` apart across the origin.
        step = settings["step"]
        starts = range(locus.start + -locus.start % step, locus.end - settings["window"] + 1, step)
        return Curve.concatenate(list(analysis.iter_chunks(sequence, starts, settings)))
    return Curve.concatenate(list(analysis.iter_curves(genome, locus, settings)))


def _get_measure(name: str) -> Measure:
    measures = get_registry().measures
    if name not in measures:
        raise get_registry().make_name_error("measure", name, measures)
    return measures[name]


def _resolve_settings(analysis: Analysis[Result], parameters: Settings) -> dict[str, Value]:
    return analysis.resolve_settings(get_registry().check_settings(parameters))


def _require_locus(genome: Genome, locus: LocusArgument) -> Locus:
    if locus is None and len(genome.sequences) > 1:
        raise InputError(f"{genome.name} has several sequences. Name one, as in locus={genome.first.name!r}.")
    return resolve_locus_argument(locus, genome) or Locus.from_sequence(genome.first)

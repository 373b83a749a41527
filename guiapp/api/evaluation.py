"""Accuracy, sweeps and tuning for scripts and commands. Rates are percentages, and NaN if nothing is counted.

An annotation is a path, the name of one that is open in the genome, or features in any form that `load` takes.
"""

from collections.abc import Sequence
from typing import Any, Unpack

from guiapp.analysis.analysis import Analysis
from guiapp.analysis.measure import THRESHOLD, Measure
from guiapp.analysis.parameter import Settings, Value, resolve_values
from guiapp.analysis.results import Result
from guiapp.api.annotation_comparison import match_genes, match_seqids, read_annotation
from guiapp.api.arguments import LocusArgument, check_genome, flatten_lists, resolve_locus_argument
from guiapp.api.keywords import AnalysisKeywords, CurveKeywords
from guiapp.api.signatures import expand_keywords
from guiapp.api.sources import Source
from guiapp.evaluation import species
from guiapp.evaluation.feature_match import FeatureMatch, list_feature_types
from guiapp.evaluation.reference import Reference, find_reference, get_reference, require_reference
from guiapp.evaluation.sample import DEFAULT_SAMPLE_BASES, Sample
from guiapp.evaluation.sweep import DEFAULT_POINT_COUNT, SWEEP_BASES, Sweep, sweep_parameters
from guiapp.evaluation.track_accuracy import AccuracyResult, ScoredTrack, draw_track_sample
from guiapp.evaluation.tuning import Tuning, tune_settings
from guiapp.evaluation.windows import WINDOW_BASES, LabelledWindows, UnlabelledWindows, evaluate_windows
from guiapp.formats.loading import placement
from guiapp.genome.features import Features
from guiapp.genome.genome import Annotation, Genome
from guiapp.genome.locus import Locus
from guiapp.plugins.registry import get_registry
from guiapp.runtime.errors import InputError

DEFAULT_FDR = 0.05


def list_coding_measures() -> list[Measure]:
    return [measure for measure in get_registry().measures.values() if measure.coding]


def _get_selected_measure(settings: Settings) -> Measure:
    return get_registry().measures[settings.get("measure", get_registry().parameters["measure"].default)]


def get_bias_warning(settings: Settings) -> str:
    """Return a warning if `settings` train on the annotation that the result is scored against, else ""."""
    is_biased = settings.get("train_on") == "annotation" and not settings.get("model")
    return "It was trained on the annotation, which inflates its accuracy." if is_biased else ""


def resolve_window_settings(settings: Settings) -> dict[str, Value]:
    """Return the settings on which `evaluate_selected_measure` depends."""
    measure = _get_selected_measure(settings)
    return {"measure": measure.name, **measure.resolve_settings(settings), **resolve_values([THRESHOLD], settings)}


def evaluate_selected_measure(
    genome: Genome, reference: Reference | None, scope: Locus | None, settings: Settings
) -> LabelledWindows | UnlabelledWindows:
    """Evaluate a sample of windows with the measure that `settings` select for coding regions."""
    sample = Sample.draw(genome, reference, scope, WINDOW_BASES)
    return evaluate_windows(sample, _get_selected_measure(settings), resolve_window_settings(settings))


@expand_keywords(AnalysisKeywords)
def evaluate(
    genome: Genome,
    analysis: str | Analysis[Result] | Source = "regions",
    locus: LocusArgument = None,
    *,
    reference: Source | None = None,
    predicted: Source | None = None,
    coding_prior: float | None = None,
    fdr: float = DEFAULT_FDR,
    bases: int = DEFAULT_SAMPLE_BASES,
    **parameters: Unpack[AnalysisKeywords],
) -> dict[str, Any]:
    """Return the accuracy of `analysis`, or of `predicted`, against `reference` on at most about `bases` bases.

    `analysis` may also be the predicted features.
    The key "windows" describes the measure behind the calls, and is the only result if there is no annotation.
    `coding_prior` is the coding fraction for its MAP rule, and `fdr` the false-discovery rate for its threshold.
    An analysis such as "rna" is scored on all of `locus`, and the key "types" has each type's recall and precision.
    """
    check_genome(genome)
    if not isinstance(analysis, str | Analysis):
        analysis, predicted = "regions", analysis
    scope, settings = resolve_locus_argument(locus, genome), get_registry().check_settings(parameters)
    analysis = get_registry()[analysis] if isinstance(analysis, str) else analysis
    track: ScoredTrack = analysis if predicted is None else _resolve_annotation(genome, predicted).features
    if isinstance(track, Measure):
        settings |= get_registry().check_settings({"measure": analysis.name})
        track = get_registry()["regions"]
    if not isinstance(track, Features) and track.draws == "curve":
        raise InputError(f"{analysis.name} calls nothing, so it has no accuracy. Choose another analysis.")
    used = {} if isinstance(track, Features) else track.resolve_automatic(genome, track.resolve_settings(settings))
    report: dict[str, Any] = {"settings": used}
    if list_feature_types(analysis):
        annotation = None if reference is None else _resolve_annotation(genome, reference)
        calls = track if isinstance(track, Features) else None
        match = FeatureMatch.compute(genome, analysis, settings, scope, annotation, calls)
        return {**report, "reference": match.reference_name, "types": match.compute_scores()}
    uses_windows = "measure" in report["settings"]
    is_reference_optional = uses_windows and reference is None
    expected = find_reference(genome) if is_reference_optional else _resolve_reference(genome, reference)
    if expected:
        sample = draw_track_sample(genome, expected, scope, track, bases)
        report |= {"reference": expected.name, "scored_bases": sample.size, "scope_bases": sample.scope_size}
        report |= AccuracyResult.compute(sample, track, settings).compute_scores()
        if isinstance(track, Features) and "stop_f1" in report:
            length = genome[scope.seqid].length if scope else 0
            report |= match_genes(expected.genes, track, scope, length).compute_scores()
    if uses_windows:
        windows = evaluate_selected_measure(genome, expected, scope, settings)
        report["windows"] = _summarise_windows(windows, coding_prior, fdr)
    return report


@expand_keywords(AnalysisKeywords)
def sweep(
    genome: Genome,
    analysis: str,
    *names: str,
    locus: LocusArgument = None,
    reference: Source | None = None,
    points: int = DEFAULT_POINT_COUNT,
    **parameters: Unpack[AnalysisKeywords],
) -> Sweep:
    """Compute the accuracy of `analysis` at `points` values of each of the one or two parameters in `names`.

    An example is `sweep(genome, "iq", "window", "q")`.
    """
    check_genome(genome)
    plugins, expected = get_registry(), _resolve_reference(genome, reference)
    sample = Sample.draw(genome, expected, resolve_locus_argument(locus, genome), SWEEP_BASES)
    return sweep_parameters(sample, plugins[analysis], plugins.check_settings(parameters), flatten_lists(names), points)


@expand_keywords(AnalysisKeywords)
def tune(
    genome: Genome,
    analysis: str = "regions",
    locus: LocusArgument = None,
    *,
    reference: Source | None = None,
    measures: str | Sequence[str] = (),
    methods: str | Sequence[str] = (),
    **parameters: Unpack[AnalysisKeywords],
) -> Tuning:
    """Find the settings of `analysis` that best match `reference`, starting from `parameters`.

    For "regions", the search also selects one of `methods` and, for windows, one of `measures`. Both default to all,
    but `measures` alone implies windows.
    """
    check_genome(genome)
    plugins = get_registry()
    if analysis in plugins.measures:
        analysis, measures = "regions", [analysis]
    measures, methods = flatten_lists([measures]), flatten_lists([methods])
    candidates = [_get_selected_measure(plugins.check_settings({"measure": name})) for name in measures]
    methods = [str(plugins.check_settings({"method": name})["method"]) for name in methods]
    if measures and not methods:
        methods = ["windows"]
    track, expected = plugins[analysis], _resolve_reference(genome, reference)
    sample = draw_track_sample(genome, expected, resolve_locus_argument(locus, genome), track)
    settings = plugins.check_settings(parameters)
    return tune_settings(sample, track, settings, candidates or list_coding_measures(), methods)


@expand_keywords(CurveKeywords)
def compare_genomes(*genomes: Genome, **parameters: Unpack[CurveKeywords]) -> species.Comparison:
    """Compare the distributions, species dependence and A+T dependence of `genomes`. `window` defaults to 108."""
    for genome in (compared := flatten_lists(genomes)):
        check_genome(genome)
    ami, settings = get_registry().measures["ami"], get_registry().check_settings(parameters)
    return species.compare_genomes(compared, list_coding_measures(), ami, settings)


def _summarise_windows(
    windows: LabelledWindows | UnlabelledWindows, coding_prior: float | None, fdr: float
) -> dict[str, Any]:
    summary = {"measure": windows.measure.name, "level": windows.level, "sampled_bases": windows.sample.size}
    if isinstance(windows, UnlabelledWindows):
        threshold = windows.find_fdr_threshold(fdr)
        return summary | windows.compute_rates() | {"fdr": fdr, "fdr_threshold": threshold}
    classes, rules = windows.classes, windows.apply_rules(coding_prior)
    return summary | {"auc": classes.auc, "equal_accuracy": classes.equal_accuracy, "rules": rules}


def _resolve_reference(genome: Genome, source: Source | None) -> Reference:
    if source is None:
        return require_reference(genome)
    return get_reference(genome, _resolve_annotation(genome, source))


def _resolve_annotation(genome: Genome, source: Source) -> Annotation:
    """Return the annotation of `genome` named `source`, or else read `source` and keep what fits `genome`."""
    for annotation in genome.annotations:
        if isinstance(source, str) and source == annotation.name:
            return annotation
    name, features, declared = read_annotation(source)  # `declared` has the file's circular sequences.
    seqids = match_seqids(name, features, genome.sequences)
    features = placement.rename_seqids(features, seqids)
    lengths = {seqid: genome[seqid].length for seqid in seqids.values()}
    circular = {new: lengths[new] for old, new in seqids.items() if old in declared or genome[new].circular}
    is_circular = placement.lookup_by_seqid(features, circular) > 0
    is_outside = placement.flag_out_of_bounds(features, placement.lookup_by_seqid(features, lengths), is_circular)
    return Annotation(name, placement.unwrap_features(features.take(~is_outside), circular))

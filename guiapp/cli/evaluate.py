from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from guiapp.api import annotation_comparison, evaluation
from guiapp.cli import options, run
from guiapp.cli.report import format_options, print_json, print_table
from guiapp.evaluation.disagreements import Disagreements
from guiapp.evaluation.feature_match import MATCH_RULE
from guiapp.evaluation.sample import DEFAULT_SAMPLE_BASES
from guiapp.evaluation.separation import RULES
from guiapp.evaluation.species import Comparison
from guiapp.formats.io.text import escape_tsv_cell
from guiapp.formats.loading.load import load
from guiapp.plugins.registry import get_registry

_FRACTION = click.FloatRange(0, 1, min_open=True, max_open=True)
_BASE_RATES = ("accuracy", "sensitivity", "specificity", "precision", "mcc", "border_accuracy")


@click.command()
@options.add_computation_options
@options.add_reference_option
@click.option("--predicted", metavar="P", help="Score this annotation. With --reference, it needs no FILE.")
@click.option("--starts", metavar="S", help="Genes with verified starts. Adds the percentage exact in P.")
@click.option("--disagreements", is_flag=True, help="List where P differs from R, 1-based.")
@options.add_analysis_option("The analysis to score: regions, segments, genes, rna or a plugin.")
@click.option("--coding-prior", type=_FRACTION, help="MAP's prior coding fraction.  [default: the reference's]")
@click.option(
    "--fdr", type=_FRACTION, default=evaluation.DEFAULT_FDR, show_default=True,
    help="With no annotation, find the threshold for this false-discovery rate.",
)  # fmt: skip
@click.option(
    "--sample", "bases", type=click.IntRange(100_000), default=DEFAULT_SAMPLE_BASES, show_default=True, metavar="BP",
    help="Of a larger genome, score a sample of about this size.",
)  # fmt: skip
@click.option(
    "--against", multiple=True, metavar="FILE[,FILE]",
    help="Compare with another genome, given as its files with commas between. May repeat.",
)  # fmt: skip
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@options.add_parameters(get_registry().parameters.values())
def evaluate(
    reference: str | None, predicted: str | None, starts: str | None, disagreements: bool, analysis: str,
    coding_prior: float | None, fdr: float, bases: int, against: Sequence[str], as_json: bool, **arguments: Any,
) -> None:  # fmt: skip
    """Score an analysis or a file of predicted genes against an annotation.

    With no annotation, compare the windows with shuffled sequence. Rates are percentages.
    """
    locus = arguments["locus"]
    if (starts or disagreements) and not (reference and predicted):
        raise click.UsageError("--starts and --disagreements need --reference and --predicted.")
    if against and (reference or predicted or locus):
        raise click.UsageError("--against compares whole genomes. Give each annotation with its genome.")
    if against:
        with run.open_inputs(track_id=analysis, **arguments) as inputs:
            genomes = [load(*_split_paths(text)) for text in against]
            comparison = evaluation.compare_genomes(inputs.genome, *genomes, **inputs.settings)
        _print_comparison(comparison, as_json)
        return
    if reference and predicted and disagreements:
        _print_disagreements(annotation_comparison.disagreements(reference, predicted, locus), as_json)
        return
    report: dict[str, Any] = {}
    if reference and predicted and not (arguments["files"] or arguments["example"]):
        report |= annotation_comparison.compare_genes(reference, predicted, locus, starts)
    else:
        with run.open_inputs(track_id=analysis, **arguments) as inputs:
            edited_analysis = inputs.snapshot.get_analysis_source(analysis, {}).edited_analysis
            report |= evaluation.evaluate(
                inputs.genome, edited_analysis, inputs.locus, reference=reference, predicted=predicted,
                coding_prior=coding_prior, fdr=fdr, bases=bases, **inputs.settings,
            )  # fmt: skip
        if reference and predicted and starts:
            scores = annotation_comparison.compare_genes(reference, predicted, starts=starts)
            report["starts"] = scores["starts"]
    if warning := evaluation.get_bias_warning(report.get("settings") or {}):
        run.print_warning(warning)
    (print_json if as_json else _print_report)(report)


def _split_paths(text: str) -> list[Path]:
    """Split `text` at commas, unless all of it names a file."""
    return [Path(text)] if Path(text).exists() else [Path(part).expanduser() for part in text.split(",")]


def _print_report(report: dict[str, Any]) -> None:
    if report.get("settings"):
        click.echo(format_options(report["settings"]))
    if "accuracy" in report:
        coverage = f"{report['scored_bases']:,} of {report['scope_bases']:,} bp"
        click.echo(f"By base against {report['reference']}, on {coverage}")
        header = [name.replace("border_", "boundary ") for name in _BASE_RATES]
        print_table(header, [[report[name] for name in _BASE_RATES]])
    if "stop_f1" in report:
        click.echo(f"{report['predicted_genes']:,} predicted genes against {report['reference_genes']:,}")
        rates, levels = ("recall", "precision", "f1"), ("stop", "exact", "exon", "base")
        rows = [[level, *(report[f"{level}_{rate}"] for rate in rates)] for level in levels]
        print_table(["match", *rates], rows)
    if "types" in report:
        click.echo(f"By type against {report['reference']}. {MATCH_RULE}")
        rows = [[name, *scores.values()] for name, scores in report["types"].items()]
        print_table(["type", "annotated", "predicted", "recall", "precision"], rows)
    if "starts" in report:
        click.echo(f"Verified starts called exactly: {report['starts']:.2f}%")
    if windows := report.get("windows"):
        _print_windows(windows)


def _print_windows(windows: dict[str, Any]) -> None:
    heading = f"Windows of {windows['measure']} in {windows['sampled_bases']:,} bp"
    if "rules" in windows:
        auc, accuracy = windows["auc"], windows["equal_accuracy"]
        click.echo(f"{heading}: AUC {auc:.3f}, accuracy {accuracy:.2f} at Sn = Sp")
        columns = ("sensitivity", "specificity", "reached", "bound")
        rows = [
            [RULES[rule], f"{scores['threshold']:g}", *(scores[column] for column in columns)]
            for rule, scores in windows["rules"].items()
        ]
        print_table(["rule", "threshold", *columns], rows)
        return
    click.echo(f"{heading}, with no annotation to score against")
    rates = ("called", "called_when_shuffled", "false_discovery_rate")
    print_table([name.replace("_", " ") for name in rates], [[windows[name] for name in rates]])
    threshold = windows["fdr_threshold"]
    advice = f"Use --threshold {threshold:g} to keep" if threshold else "No threshold keeps"
    click.echo(f"{advice} false discoveries to {100 * windows['fdr']:g}%.")


def _print_disagreements(disagreements: Disagreements, as_json: bool) -> None:
    header, rows = ["kind", "seqid", "start", "end", "strand", "name", "detail", "confidence"], []
    for item in disagreements:
        locus, strand = item.locus, ("", "forward", "reverse")[item.locus.strand]
        location = locus.seqid, locus.start + 1, locus.end, strand
        rows.append([item.kind, *location, item.label, item.detail, item.confidence])
    if as_json:
        records = [dict(zip(header, row, strict=True)) for row in rows]
        print_json({"counts": disagreements.count_by_kind(), "disagreements": records})
    else:
        lines = ("\t".join("" if value is None else escape_tsv_cell(str(value)) for value in row) for row in rows)
        click.echo("\n".join(["\t".join(header), *lines]))


def _print_comparison(comparison: Comparison, as_json: bool) -> None:
    if as_json:
        species = [row._asdict() for row in comparison.species_dependence]
        composition = [row._asdict() for row in comparison.at_dependence]
        print_json({"window": comparison.window, "species_dependence": species, "at_dependence": composition})
        return
    click.echo(f"Degree of species dependence, in windows of {comparison.window} bp")
    print_table(["genome", "against", "AMI", "codon usage"], comparison.species_dependence, digits=3)
    click.echo("Dependence on A+T")
    print_table(["genome", "measure", "windows", "C", "U"], comparison.at_dependence, digits=3)

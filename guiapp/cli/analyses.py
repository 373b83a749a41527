"""The commands that export one of the analyses that need no gene model."""

from collections.abc import Sequence
from typing import Any

import click

from guiapp.cli import options, run
from guiapp.formats.export import check_target
from guiapp.plugins.registry import get_registry
from guiapp.project.export import get_formats, prepare_analysis_export

_CURVES = {name: analysis for name, analysis in get_registry().analyses.items() if analysis.draws == "curve"}


@click.command()
@options.add_computation_options
@click.option(
    "--measure",
    type=click.Choice(list(_CURVES), case_sensitive=False),
    help="The measure to compute.  [default: the preset's, or ami]",
)
@options.add_parameters(parameter for analysis in _CURVES.values() for parameter in analysis.parameters)
@options.add_format_outputs(["tsv", "bedgraph", "bw"])
def tracks(measure: str | None, **arguments: Any) -> None:
    """Compute a measure in sliding windows.

    TSV has a row for each full window, 0-based and half-open. bedGraph and bigWig have step-wide bins at
    the windows' centres.
    """
    preset = run.load_settings(arguments["preset"], {})
    _export_analysis(measure or str(preset.get("measure", "ami")), "tsv", **arguments)


@click.command()
@options.add_computation_options
@options.add_analysis_parameters("segments")
@options.add_format_outputs(["bed", "gff3"])
def segment(**arguments: Any) -> None:
    """Split sequences into segments of homogeneous composition, and classify each as coding or non-coding.

    The segments tile the unambiguous intervals of each sequence.
    """
    _export_analysis("segments", "bed", **arguments)


@click.command()
@options.add_computation_options
@options.add_analysis_parameters("regions")
@options.add_format_outputs(["bed", "gff3", "fna", "faa"])
def regions(**arguments: Any) -> None:
    _export_analysis("regions", "bed", **arguments)


@click.command()
@options.add_computation_options
@options.add_analysis_parameters("rna")
@options.add_format_outputs(["gff3", "bed", "fna"])
def rna(**arguments: Any) -> None:
    _export_analysis("rna", "gff3", **arguments)


@click.command()
@options.add_computation_options
@options.add_analysis_parameters("pseudogenes")
@options.add_format_outputs(["gff3", "bed", "fna"])
def pseudogenes(**arguments: Any) -> None:
    _export_analysis("pseudogenes", "gff3", prints_summary=True, **arguments)


@click.command()
@options.add_computation_options
@options.add_analysis_parameters("repeats")
@options.add_format_outputs(["gff3", "bed", "masked"])
def repeats(**arguments: Any) -> None:
    _export_analysis("repeats", "gff3", **arguments)


def _export_analysis(
    name: str, stdout_format: str, targets: Sequence[str], prints_summary: bool = False, **arguments: Any
) -> None:
    """Run the analysis `name` and write it to `targets` or, if there are none, to standard output."""
    for target in targets:
        check_target(target, get_formats(get_registry()[name].draws))
    with run.open_inputs(targets=targets, track_id=name, is_one_pass=True, **arguments) as inputs:
        export = prepare_analysis_export(inputs.snapshot, name, inputs.settings)
        run.print_errors(export.write(targets or [None], inputs.locus, None if targets else stdout_format).errors)
        analysis = get_registry()[name]
        summary = prints_summary and analysis.build_summary(inputs.genome, analysis.resolve_settings(inputs.settings))
    if summary:
        click.echo(summary, err=True)

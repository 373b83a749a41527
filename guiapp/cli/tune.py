import re
from collections.abc import Sequence
from typing import Any

import click

from guiapp.api import evaluation
from guiapp.cli import options, run
from guiapp.cli.report import format_options, print_json, print_table, save_plot
from guiapp.evaluation.sweep import DEFAULT_POINT_COUNT, Sweep
from guiapp.evaluation.tuning import Tuning
from guiapp.formats.chart_table import get_chart_format
from guiapp.plugins.registry import get_registry
from guiapp.project.storage.presets import get_preset_path, save_preset


@click.command()
@options.add_computation_options
@options.add_reference_option
@options.add_analysis_option("What to tune or sweep: regions, segments, genes, a measure or a plugin.")
@click.option(
    "--sweep", "names", multiple=True, metavar="PARAMETER",
    help="Do not search: print accuracy along this parameter. Give two for a grid.",
)  # fmt: skip
@click.option(
    "--points", type=click.IntRange(2, 100), default=DEFAULT_POINT_COUNT, show_default=True,
    help="The number of values on each axis of a sweep.",
)  # fmt: skip
@click.option("--save", metavar="NAME", help="Save the best settings as a preset, or in a .json file.")
@options.add_output_option("Write the sweep as .png, .svg, .pdf or .tsv.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@options.add_parameters(get_registry().parameters.values())
def tune(
    reference: str | None, analysis: str, names: Sequence[str], points: int, save: str | None,
    targets: Sequence[str], as_json: bool, **arguments: Any,
) -> None:  # fmt: skip
    """Find the method, measure and parameters that best match an annotation.

    Accuracy is measured on held-out blocks of the genome. The search starts from the parameters given here, and
    compares every method. --method restricts it to one method, and --measure to the windows of one measure.
    """
    if targets and not names:
        raise click.UsageError("-o writes a sweep. Add --sweep, or keep tuned settings with --save.")
    for target in targets:
        get_chart_format(target)
    if save:
        get_preset_path(save)  # Refuses an invalid name before the search.
    result: Sweep | Tuning
    with run.open_inputs(targets=targets, track_id=analysis, **arguments) as inputs:
        keywords: dict[str, Any] = {"locus": inputs.locus, "reference": reference, **inputs.settings}
        if names:
            names = [name.replace("-", "_") for name in names]
            result = evaluation.sweep(inputs.genome, analysis, *names, points=points, **keywords)
            best = get_registry()[analysis].resolve_settings(inputs.settings)
            if analysis in get_registry().parameters["measure"].choices:
                best["measure"] = analysis
            best |= result.resolve_point(result.best)
        else:
            measures, methods = ([arguments[name]] if arguments[name] else [] for name in ("measure", "method"))
            result = evaluation.tune(inputs.genome, analysis, measures=measures, methods=methods, **keywords)
            best = result.settings
    if warning := evaluation.get_bias_warning(best):
        run.print_warning(warning)
    if isinstance(result, Sweep):
        for target in targets:
            save_plot(result.build_chart(), target, inputs.genome.name)
        _print_sweep(result, best, as_json)
    else:
        _print_tuning(result, as_json)
    if save:
        click.echo(f"Saved {save_preset(save, inputs.settings | best)}", err=True)


def _print_sweep(sweep: Sweep, best: dict[str, Any], as_json: bool) -> None:
    if as_json:
        values = dict(zip((parameter.name for parameter in sweep.parameters), sweep.values, strict=True))
        scores = {re.sub("[ -]", "_", name.lower()): grid.tolist() for name, grid in sweep.scores.items()}
        base_count = sweep.trial.sample.size
        print_json({"values": values, "scores": scores, "best": best, "scored_bases": base_count})
        return
    chart = sweep.build_chart()
    header, *rows = chart.to_table()
    print_table(header, rows)
    click.echo(chart.note)


def _print_tuning(tuning: Tuning, as_json: bool) -> None:
    if as_json:
        estimates = {name: getattr(tuning, name)._asdict() for name in ("before", "after", "gain")}
        print_json(vars(tuning) | estimates)
        return
    click.echo(format_options(tuning.settings))
    click.echo(f"{tuning.summary}\n{tuning.method}")
    if len(tuning.methods) > 1:
        print_table(["method", f"{tuning.aim} on the tuning blocks"], list(tuning.methods.items()))

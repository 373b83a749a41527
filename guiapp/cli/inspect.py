import json
from collections.abc import Iterator, Sequence
from typing import Any

import click

from guiapp.cli import options, run
from guiapp.cli.report import save_plot
from guiapp.formats.chart_table import CHART_FORMATS, format_chart_table
from guiapp.formats.export import check_target, write_genome
from guiapp.formats.io.output import open_output, parse_extension
from guiapp.formats.io.text import to_single_line
from guiapp.formats.registry import GENOME_FORMATS
from guiapp.inspection.views import CLASSES, PARAMETERS, PLOTS
lazy from guiapp.inspection.inspection import Inspection

_EXTENSIONS = ("json", *CHART_FORMATS)
_LISTED_DISTANCES = (1, 2, 3, 4, 5, 6, 30, 31, 300, 301, 999, 1000)


@click.command()
@options.add_computation_options
@click.option("--class", "kind", type=click.Choice(list(CLASSES)), help="A class of DNA, instead of a locus.")
@click.option("--json", "as_json", is_flag=True, help="Print every number as one JSON object.")
@click.option("--plot", type=click.Choice(list(PLOTS)), metavar="NAME", help=f"One of {', '.join(PLOTS)}.")
@options.add_output_option("Write .json, or the plot (by default information) as .png, .svg, .pdf or .tsv. May repeat.")
@click.option("--simulate", metavar="PATH", help="Write a pseudo-chromosome with known genes, such as X.gbk.")
@click.option("--length", type=click.IntRange(1), metavar="N", help="Its length.  [default: as inspected]")
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Its random seed.  [default: 0]")
@options.add_parameters(PARAMETERS.values())
def inspect(
    kind: str | None, as_json: bool, plot: str | None, targets: Sequence[str], simulate: str | None,
    length: int | None, seed: int, **arguments: Any,
) -> None:  # fmt: skip
    """Show the correlations, spectrum and entropies of a locus, a class of DNA or the whole genome.

    Without -o, prints a summary, the JSON, or the table behind --plot.
    """
    if kind and arguments["locus"]:
        raise click.UsageError("Give --locus or --class, not both.")
    values = {name: arguments.pop(name) for name in PARAMETERS}
    overrides = {name: PARAMETERS[name].check(value) for name, value in values.items() if value is not None}
    extensions = [parse_extension(target, _EXTENSIONS) for target in targets]
    if simulate:
        check_target(simulate, GENOME_FORMATS)
    with run.open_inputs(targets=[*targets, *filter(None, [simulate])], **arguments) as inputs:
        settings = {name: value for name, value in inputs.settings.items() if name in PARAMETERS} | overrides
        inspection = Inspection(inputs.genome, inputs.locus or kind or "genome")
        if simulate:
            write_genome(simulate, inspection.simulate(length, seed))
        for target, extension in zip(targets, extensions, strict=True):
            if extension == "json":
                with open_output(target) as stream:
                    stream.write(f"{json.dumps(inspection.summary(**settings))}\n".encode())
            else:
                save_plot(inspection.chart(plot or "information", **settings), target, inspection.description)
        if as_json:
            text = json.dumps(inspection.summary(**settings))
        elif targets or simulate:
            return
        elif plot:
            chart = inspection.chart(plot, **settings)
            text = format_chart_table(chart).removesuffix("\n") or chart.note
        else:
            text = "\n".join([to_single_line(inspection.description), *_format_summary(inspection.summary(**settings))])
    click.echo(text)


def _format_summary(summary: dict[str, Any]) -> Iterator[str]:
    if summary["note"]:
        yield summary["note"]
        return
    settings = summary["settings"]
    yield from ("", "Mutual information, bias-corrected (bits)")
    yield f"{'distance':>10}  {'I(k)':<24}{'chance, up to':<15}from genes"
    for row in summary["mutual_information"]:
        if row["distance"] in _LISTED_DISTANCES:
            value = _format_number(row["corrected"], row["sd"], ".2e")
            chance, genes = (_format_number(row[key], None, ".2e") for key in ("null_high", "predicted"))
            yield f"{row['distance']:>10}  {value:<24}{chance:<15}{genes}"
    order = "" if settings["family"] == "shannon" else f" of order {settings['order']:g}"
    yield from ("", f"{settings['family'].title()} entropy{order} (bits)")
    yield f"{'length':>10}  {'block':<24}{'conditional':<24}estimator"
    for row in summary["entropies"]:
        block, conditional = (_format_number(row[key], row[f"{key}_sd"], ".4f") for key in ("block", "conditional"))
        note = ", no k-mer occurs twice" * (not row["coincidences"])
        yield f"{row['length']:>10}  {block:<24}{conditional:<24}{row['estimator']}{note}"
    name = f"C({settings['first']}, {settings['second']})"
    period, decay, cut = (summary[key] or {} for key in ("helical_period", "correlation_decay", "best_cut"))
    yield from ("", f"Period 3, power over its mean: {_format_number(summary['period_three'], None, '.3g')}")
    yield f"Helical period of {name} (bp): {_format_number(period.get('period'), period.get('sd'), '.2f')}"
    yield f"Decay exponent of {name}: {_format_number(decay.get('exponent'), decay.get('sd'), '.2f')}"
    if cut:
        yield f"Best cut: after base {cut['after']:,}, p = {cut['p_value']:.2g}"


def _format_number(value: float | None, sd: float | None, format_spec: str) -> str:
    if value is None:
        return "none"
    return f"{value:{format_spec}}" + ("" if sd is None else f" +/- {sd:{format_spec}}")

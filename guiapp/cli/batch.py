from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from guiapp.batching import runner
from guiapp.batching.steps import resolve_step_settings
from guiapp.batching.task import WHOLE_ANNOTATION, Outcome
from guiapp.cli import options, run
from guiapp.formats.io.text import to_single_line
from guiapp.plugins.registry import get_registry
from guiapp.runtime.jobs import using_threads


@click.command()
@click.argument("sources", nargs=-1, required=True, metavar="DIRECTORY|FILE...")
@click.option("-o", "--output", required=True, metavar="DIRECTORY", help="The directory for the results.")
@click.option(
    "--analysis", "analyses", multiple=True, default=["genes"], metavar="NAME",
    help=f"The analysis to run: {', '.join(get_registry().analyses)}, or {WHOLE_ANNOTATION} for a whole annotation. "
    "May repeat.  [default: genes]",
)  # fmt: skip
@click.option(
    "--format", "formats", multiple=True, metavar="EXT",
    help="The output format, such as gbk. May repeat.  [default: gff3 and faa for genes, else bed or bedgraph]",
)  # fmt: skip
@click.option("--force", is_flag=True, help="Compute even the results that are up to date.")
@click.option("--circular", is_flag=True, help="Treat every sequence as circular.")
@options.add_preset_and_threads
@options.add_parameters(get_registry().parameters.values())
def batch(
    sources: Sequence[str], output: str, analyses: Sequence[str], formats: Sequence[str], force: bool,
    circular: bool, preset: str | None, threads: int | None, **arguments: Any,
) -> None:  # fmt: skip
    """Run analyses on a directory of genomes, one per file, on all cores, and write summary.tsv.

    Results are named NAME.ANALYSIS.EXT. A result from the same input and parameters is kept, so a batch can be
    stopped and resumed. An invalid file does not stop the others, but the exit status is 1.
    """
    settings = run.load_settings(preset, arguments)
    for message in get_registry().failures:
        run.print_warning(message)
    used_names = {name for analysis in analyses for name in resolve_step_settings(analysis, settings)}
    for name in (name for name, value in arguments.items() if value is not None and name not in used_names):
        run.print_warning(f"{options.format_flag(name)} has no effect on {' or '.join(analyses)}.")
    keywords: dict[str, Any] = {"circular": circular, "force": force, **settings}
    with using_threads(threads), run.show_progress():
        outcomes = runner.batch(sources, output, analyses, formats, on_outcome=_print_issue, **keywords)
    counts = Counter(outcome.status for outcome in outcomes)
    totals = ", ".join(f"{count:,} {status}" for status, count in sorted(counts.items()))
    click.echo(f"{totals}. See {Path(output) / runner.SUMMARY_FILE_NAME}.")
    if counts["failed"] or not (counts["done"] or counts["kept"]):
        raise click.exceptions.Exit(1)


def _print_issue(outcome: Outcome) -> None:
    if outcome.status == "failed" or (outcome.status == "done" and outcome.message):
        severity = "Failed" if outcome.status == "failed" else "Warning"
        click.echo(to_single_line(f"{severity}: {outcome.source.name}: {outcome.message}"), err=True)

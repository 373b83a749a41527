from collections.abc import Sequence

import click

from guiapp.cli import options, run
from guiapp.cli.annotation import check_export, open_annotation
from guiapp.formats.insdc.qualifiers import find_qualifier_error, normalise_name, normalise_value
from guiapp.formats.submission import list_sequence_issues
from guiapp.project.submission import iter_submitted_sources, list_submission_paths


def _parse_source_options(context: click.Context, option: click.Parameter, texts: Sequence[str]) -> dict[str, str]:
    values = {}
    for key, _, text in (text.partition("=") for text in texts):
        name = normalise_name(key)
        values[name] = normalise_value(name, text)
        if error := find_qualifier_error("source", name, values[name]):
            raise click.BadParameter(f"{error} Write it as in --source 'organism=Escherichia coli'.")
    return values


add_source_option = click.option(
    "--source", "source_values", multiple=True, metavar="NAME=VALUE", callback=_parse_source_options,
    help="Source data for every sequence, such as 'organism=Escherichia coli' or strain=K-12. May repeat.",
)  # fmt: skip


@click.command()
@options.add_input_options
@options.add_prefix_option
@add_source_option
@click.option("-o", "--output", "stem", required=True, metavar="STEM", help="Write STEM.tbl and STEM.fsa.")
def submission(
    files: Sequence[str], example: bool, circular: bool, locus_tag_prefix: str, source_values: dict[str, str], stem: str
) -> None:
    """Write the two files that NCBI's table2asn takes: a feature table, and FASTA with the source data.

    They hold the annotation in FILE..., or else what 'annotate' predicts. Nothing is sent anywhere.
    """
    with run.show_progress():
        paths = run.list_paths(files, example)
        export = open_annotation(paths, circular, locus_tag_prefix, source_values, predict=True).complete()
        for key in ("fsa", "tbl"):
            check_export(export, key, None)
        run.print_errors(export.write(list_submission_paths(stem)).errors)
    for message in list_sequence_issues(export.snapshot.genome):
        run.print_warning(message)
    if not all(source.get("organism") for source in iter_submitted_sources(export.snapshot)):
        run.print_warning("NCBI needs the organism. State it with --source 'organism=NAME'.")

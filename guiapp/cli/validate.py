import json
from collections.abc import Sequence

import click

from guiapp.cli import options, run
from guiapp.cli.annotation import open_annotation
from guiapp.editing.validation.issues import ValidationIssue
from guiapp.editing.validation.validator import check_genes
from guiapp.formats.insdc.location import format_location
from guiapp.formats.io.placeholder import has_bases
from guiapp.formats.io.text import format_quantity, to_single_line
from guiapp.genome.genome import Genome
from guiapp.runtime.errors import InputError


@click.command()
@options.add_input_options
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def validate(files: Sequence[str], example: bool, circular: bool, as_json: bool) -> None:
    """Check an annotation as a sequence database would. The exit status is 1 if there is an error.

    It reports internal stops, missing starts and stops, bad splice sites, duplicate genes and locus tags, a CDS over
    an RNA gene, long overlaps, inconsistent partial marks and illegal qualifiers. Several annotation files are
    checked as one.
    """
    with run.show_progress():
        export = open_annotation(run.list_paths(files, example), circular)
        genome = export.snapshot.genome
        if not export.sources:
            raise InputError("There are no features to validate. Give an annotation that matches the sequence.")
        if not has_bases(genome.first):
            run.print_warning("Codons and splice sites were not checked. Give the sequence file too.")
        issues = check_genes(genome, features := export.query_features(None))
    error_count = sum(issue.severity == "error" for issue in issues)
    counts = {"features": len(features), "errors": error_count, "warnings": len(issues) - error_count}
    if as_json:
        click.echo(json.dumps(counts | {"issues": [_to_record(issue, genome) for issue in issues]}, indent=2))
    else:
        lines = [to_single_line(f"{issue.severity.capitalize()}: {issue.message}") for issue in issues]
        quantities = (format_quantity(count, noun.removesuffix("s")) for noun, count in counts.items())
        click.echo("\n".join([*lines, "Checked {}: {}, {}.".format(*quantities)]))
    if error_count:
        raise click.exceptions.Exit(1)


def _to_record(issue: ValidationIssue, genome: Genome) -> dict[str, str]:
    feature = issue.feature
    return {
        "severity": issue.severity,
        "rule": issue.rule,
        "message": issue.message,
        "seqid": feature.seqid,
        "type": feature.kind,
        "location": format_location(feature, genome[feature.seqid].circular_length),
        "name": feature.get("locus_tag") or feature.label,
    }

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import click

from guiapp.cli import options, run
from guiapp.formats.io.text import to_single_line
from guiapp.formats.unsupported import READABLE_FORMATS
from guiapp.genome.genome import Genome
from guiapp.project.inputs import InputFile, Inputs
from guiapp.project.loading import open_sources
from guiapp.project.storage.project_format import is_project

_MAX_ROW_COUNT = 25


@click.command(epilog=f"Every command detects formats from content, and reads {READABLE_FORMATS}.")
@options.add_input_options
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, with every sequence.")
def info(files: Sequence[str], example: bool, circular: bool, as_json: bool) -> None:
    """Summarise the contents of files, and list the features that match no sequence.

    A feature of several pieces counts once. A genetic code is shown only if a file states it.
    """
    with run.show_progress():
        genome = _load_genome(run.list_paths(files, example), circular)
    click.echo(_format_json(genome) if as_json else "\n".join(map(to_single_line, _iter_lines(genome))))


def _load_genome(paths: Sequence[str], circular: bool) -> Genome:
    if not any(map(is_project, paths)):
        return Inputs(tuple(map(InputFile.from_loadable, paths)), circular=circular).load()  # Loads no plugin.
    opened = open_sources(paths, circular)
    return replace(opened.snapshot.genome, report=replace(opened.genome.report, warnings=tuple(opened.warnings)))


def _count_feature_kinds(genome: Genome) -> dict[str, int]:
    counts = (Counter(annotation.features.kind.count_rows()) for annotation in genome.annotations)
    return dict(sum(counts, Counter[str]()).most_common())


def _format_json(genome: Genome) -> str:
    sequences = [
        {"name": s.name, "length": s.length, "circular": s.circular, "genetic_code": s.genetic_code}
        for s in genome.sequences.values()
    ]
    issues = {"unplaced": sum(genome.report.unplaced.values()), "warnings": genome.report.warnings}
    return json.dumps({"sequences": sequences, "features": _count_feature_kinds(genome), **issues})


def _iter_lines(genome: Genome) -> Iterator[str]:
    report, sequences = genome.report, []
    for sequence in islice(genome.sequences.values(), _MAX_ROW_COUNT):
        topology = "circular" if sequence.circular else "linear"
        code = f"code {sequence.genetic_code}" if sequence.genetic_code else ""
        sequences.append((sequence.name, f"{sequence.length:,} bp", topology, code, sequence.description))
    kinds = _count_feature_kinds(genome)
    yield from report.read
    yield from _format_section("Sequences", sequences, len(genome.sequences))
    yield from _format_section("Features", [(kind, f"{count:,}") for kind, count in kinds.items()])
    yield from _format_section("Renamed", [(f"{old} -> {new}",) for old, new in report.renamed.items()])
    yield from _format_section("Unplaced", [(name, f"{count:,}") for name, count in report.unplaced.items()])
    yield from _format_section("Warnings", [(warning,) for warning in report.warnings])


def _format_section(title: str, rows: Sequence[tuple[str, ...]], row_count: int = 0) -> Iterator[str]:
    """Yield `rows` in aligned columns, the second right-aligned. `row_count` is the total if `rows` is truncated."""
    if not rows:
        return
    yield from ("", title)
    widths = [max(map(len, column)) for column in zip(*rows[:_MAX_ROW_COUNT], strict=True)]
    for row in rows[:_MAX_ROW_COUNT]:
        cells = (text.rjust(widths[i]) if i == 1 else text.ljust(widths[i]) for i, text in enumerate(row))
        yield "  " + "  ".join(filter(None, cells)).rstrip()
    if (hidden_count := (row_count or len(rows)) - _MAX_ROW_COUNT) > 0:
        yield f"  and {hidden_count:,} more"

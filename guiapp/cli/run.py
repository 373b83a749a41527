"""Reads the inputs and settings of a command, and shows its warnings and progress."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import click
lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TextColumn

from guiapp.analysis.parameter import Value
from guiapp.editing.validation.issues import ValidationIssue
from guiapp.formats.io.text import to_single_line
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.plugins.evidence import EVIDENCE, get_gene_evidence
from guiapp.plugins.registry import get_registry
from guiapp.project.export import with_one_pass_cache
from guiapp.project.project import Track
from guiapp.project.snapshot import Snapshot, resolve_project
from guiapp.runtime.errors import InputError
from guiapp.runtime.files import example_path
from guiapp.runtime.input_guard import check_not_input
from guiapp.runtime.jobs import Job, job_context, using_threads
lazy from guiapp.genome.search.queries import find_locus
lazy from guiapp.project.loading import open_sources
lazy from guiapp.project.storage.presets import load_preset

_MAX_PRINTED_ERRORS = 10


@dataclass(frozen=True)
class CommandInputs:
    snapshot: Snapshot
    locus: Locus | None
    settings: dict[str, Any]  # Only the values that the project, the preset or an option sets.
    options: dict[str, Value]  # Only those that the preset or an option sets.

    @property
    def genome(self) -> Genome:
        return self.snapshot.genome


def list_paths(files: Sequence[str], example: bool, required: bool = True) -> list[str]:
    paths = [*([str(example_path())] if example else []), *files]
    if required and not paths:
        raise click.UsageError("Give a FILE, or --example for the bundled genome.")
    return paths


def load_settings(preset: str | None, options: dict[str, Any]) -> dict[str, Value]:
    """Merge `preset` with the `options` that are set, which override it. Values of absent plugins are ignored."""
    stored = load_preset(preset) if preset else {}
    settings = {name: value for name, value in stored.items() if name in get_registry().parameters}
    settings |= {name: value for name, value in options.items() if value is not None}
    return get_registry().check_settings(settings)


def print_warning(message: str) -> None:
    click.echo(f"Warning: {message}", err=True)


def print_errors(errors: Sequence[ValidationIssue]) -> None:
    """Warn of the faulty genes that an export wrote."""
    for error in errors[:_MAX_PRINTED_ERRORS]:
        print_warning(to_single_line(error.message))
    if len(errors) > _MAX_PRINTED_ERRORS:
        print_warning(f"{len(errors) - _MAX_PRINTED_ERRORS:,} more errors. 'framescope validate' lists them all.")


@contextmanager
def show_progress() -> Iterator[None]:
    """Show a progress bar for the jobs in the block, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task_id = bar.add_task("Starting", total=1)

        def update_bar(message: str, fraction: float | None) -> None:
            bar.update(task_id, description=message, completed=fraction or 0)

        with job_context(Job(on_progress=update_bar)):
            yield


@contextmanager
def open_inputs(
    files: Sequence[str],
    example: bool,
    circular: bool,
    locus: str | None,
    preset: str | None,
    threads: int | None,
    targets: Sequence[str] = (),
    track_id: str = "",
    is_one_pass: bool = False,
    **options: Any,
) -> Iterator[CommandInputs]:
    """Load the files, locus and settings of a command, with the overrides of a project's track `track_id`."""
    settings = load_settings(preset, options)
    paths = list_paths(files, example)
    with using_threads(threads), show_progress():
        opened = open_sources(paths, circular)
        for target in targets:
            check_not_input(target)  # The writer checks too, but only after the computation.
        project = opened.document.project
        genome = with_one_pass_cache(opened.genome) if is_one_pass else opened.genome
        snapshot = resolve_project(genome, project)
        if not snapshot.genome.sequences:
            raise InputError(f"{paths[0]} holds no sequence. Give the FASTA or GenBank file too.")
        for message in (*get_registry().failures, *opened.warnings):
            print_warning(message)
        track = next((track for track in project.tracks if track.id == track_id), Track("", "frames"))
        parsed_locus = find_locus(locus, snapshot.genome) if locus else None
        inputs = CommandInputs(snapshot, parsed_locus, {**project.get_track_settings(track), **settings}, settings)
        evidence = get_gene_evidence(snapshot.genome, inputs.settings) if EVIDENCE.name in options else None
        for message in evidence.warnings if evidence else ():
            print_warning(message)
        yield inputs

"""The `framescope` command. A subcommand's module is imported only when it runs."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any
lazy from difflib import get_close_matches

import click

from guiapp.runtime.errors import describe_error
from guiapp.runtime.garbage_collection import BULK_THRESHOLD
from guiapp.runtime.input_guard import protect_inputs
from guiapp.runtime.version import __version__
lazy from guiapp.cli import (
    analyses,
    annotate,
    batch,
    compilation,
    convert,
    evaluate,
    genes,
    info,
    inspect,
    submission,
    tune,
    validate,
    window,
)

# Each command's accessor, which resolves the lazy import, and its summary.
COMMANDS: dict[str, tuple[Callable[[], click.Command], str]] = {
    "view": (lambda: window.view, "Open sequences, annotation or a project in the window."),
    "snapshot": (lambda: window.snapshot, "Save an image of the tracks, with no display."),
    "info": (lambda: info.info, "Summarise the contents of files."),
    "convert": (lambda: convert.convert, "Write sequences, annotation or a curve in another format."),
    "validate": (lambda: validate.validate, "Check an annotation as a sequence database would."),
    "submission": (lambda: submission.submission, "Write the feature table and FASTA file that NCBI takes."),
    "tracks": (lambda: analyses.tracks, "Compute a measure in sliding windows."),
    "segment": (lambda: analyses.segment, "Split sequences into segments of homogeneous composition."),
    "regions": (lambda: analyses.regions, "Predict coding regions, with no training."),
    "genes": (lambda: genes.genes, "Predict protein-coding genes, with a model that trains itself."),
    "rna": (lambda: analyses.rna, "Find tRNA, rRNA and tmRNA genes and CRISPR arrays."),
    "pseudogenes": (lambda: analyses.pseudogenes, "Join the fragments of broken genes, and suggest frameshifts."),
    "repeats": (lambda: analyses.repeats, "Find transposons, duplications and tandem repeats."),
    "annotate": (lambda: annotate.annotate, "Predict every kind of gene, and name them after known proteins."),
    "train": (lambda: genes.train, "Save a gene model, trained on a genome or its annotation."),
    "batch": (lambda: batch.batch, "Run analyses on a directory of genomes."),
    "evaluate": (lambda: evaluate.evaluate, "Score an analysis or predicted genes against an annotation."),
    "tune": (lambda: tune.tune, "Find the settings that best match an annotation."),
    "inspect": (lambda: inspect.inspect, "Show correlations, spectrum and entropies."),
    "compile": (lambda: compilation.compile_all, "Compile the analyses now instead of on first use."),
}


def _configure_process(command: str) -> None:
    """Tune BLAS and the garbage collector for `command`. This must run before numpy is imported."""
    if "numpy" in sys.modules:  # The process belongs to a host program, so its settings stay.
        return
    # A BLAS thread pool would slow start-up and compete with the analysis threads for cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if command == "view":
        gc.disable()  # Until the window is built.
    else:
        # Traversing the imported objects in each collection and at exit takes a fifth of a short run.
        gc.set_threshold(BULK_THRESHOLD)
        atexit.register(gc.freeze)


class _LazyGroup(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        # Names and titles may have characters that the encoding lacks. Standard error already escapes them.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        return super().main(*arguments, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        _configure_process(cmd_name)
        get_command, summary = COMMANDS[cmd_name]
        command = get_command()
        command.help = command.help or summary
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name = args[0]
        if name in COMMANDS or ctx.resilient_parsing:
            return super().resolve_command(ctx, args)
        if matches := get_close_matches(name.lower(), COMMANDS, 1, 0.7):
            remedy = f"Did you mean {matches[0]!r}?"
        elif Path(name).suffix:
            remedy = f"Put one before the file, as in: framescope view {name}"
        else:
            remedy = f"The commands are {', '.join(COMMANDS)}."
        raise click.UsageError(f"No such command {name!r}. {remedy}", ctx)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with protect_inputs():
                return super().invoke(ctx)
        except click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError:
            raise
        except Exception as error:
            if os.environ.get("FRAMESCOPE_DEBUG"):
                raise
            raise click.ClickException(describe_error(error)) from error


@click.group(
    cls=_LazyGroup,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, message="framescope %(version)s")
@click.option("--example", is_flag=True, help="Open the window on the bundled example.")
@click.pass_context
def main(context: click.Context, example: bool) -> None:
    """A genome browser that finds genes and shows why. With no command, opens the window."""
    if context.invoked_subcommand is None:
        _configure_process("view")
        context.invoke(window.view, example=example)
    elif example:
        command = context.invoked_subcommand
        raise click.UsageError(f"Put --example after the command: framescope {command} --example")

"""The command that compiles the kernels ahead of their first use."""

import time

import click

from guiapp.cli import options, run
from guiapp.runtime.jobs import using_threads
lazy from guiapp.api.compilation import compile_kernels


@click.command()
@options.add_threads_option
def compile_all(threads: int | None) -> None:
    """Compile every analysis for this computer now, so that none has to on its first run.

    Run it once after installing or upgrading. It is optional, and a second run changes nothing.
    """
    start_time = time.monotonic()
    with using_threads(threads), run.show_progress():
        for message in compile_kernels():
            run.print_warning(message)
    click.echo(f"Compiled in {time.monotonic() - start_time:.0f} s.", err=True)

"""The commands that need Qt."""

import re
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import click

from guiapp.cli import options, run
from guiapp.plugins.evidence import EVIDENCE
from guiapp.plugins.registry import get_registry
from guiapp.runtime.errors import InputError
from guiapp.runtime.system_libraries import QT_PACKAGES
lazy from guiapp.ui.widgets.qt_application import remove_import_hook
lazy from guiapp.ui.window import application

_NUMBER = r"\d{1,9}(?:\.\d{1,9})?"
_SIZE = re.compile(rf"({_NUMBER})(px|mm|in)?[x\u00d7]({_NUMBER})(?(2)\2|(px|mm|in)?)")  # The unit may follow both.
_WORKSPACES = click.Choice(["tune", "annotate"])
_add_flip_option = click.option("--flip", is_flag=True, help="Show the minus strand from left to right.")


@click.command()
@options.add_computation_options
@click.option("--workspace", type=_WORKSPACES, help="The workspace to open.  [default: the one used last]")
@_add_flip_option
@options.add_parameters(filter(None, [get_registry().parameters.get(EVIDENCE.name)]))
def view(files: Sequence[str], example: bool, preset: str | None, **arguments: Any) -> None:
    paths = run.list_paths(files or (), example, required=False)
    settings = run.load_settings(preset, {EVIDENCE.name: arguments.pop(EVIDENCE.name, None)})
    _import_application().view(*paths, **arguments, **settings)


@click.command()
@options.add_computation_options
@click.option("--size", default="1600x1000", show_default=True, metavar="WxH", help="Pixels, or as 180x120mm or 7x5in.")
@click.option("--dpi", type=int, metavar="N", help="Pixels per inch.  [default: 96 for a size in pixels, else 300]")
@click.option("--legend/--no-legend", default=None, help="Explain the colours and lines.  [default: only for a map]")
@click.option("--circular-map", is_flag=True, help="Draw the whole sequence as a circular map, a ring for each track.")
@click.option("--workspace", type=_WORKSPACES, default="tune", show_default=True, help="The layout of the tracks.")
@_add_flip_option
@click.option("--theme", type=click.Choice(["light", "dark"]), default="light", show_default=True, help="The colours.")
@options.add_output_option("Write here: .png, .svg, .pdf. May repeat.", required=True)
@options.add_parameters(get_registry().parameters.values())
def snapshot(
    files: Sequence[str], example: bool, preset: str | None, size: str, targets: Sequence[str], **arguments: Any
) -> None:
    match = _SIZE.fullmatch("".join(size.lower().split()))
    if not match:
        raise click.BadParameter(
            f"{size!r} is not a size. Give one such as 1600x1000 or 180x120mm.", param_hint="--size"
        )
    names = "locus", "theme", "circular", "threads", "dpi", "legend", "workspace", "flip", "circular_map"
    keywords = {name: arguments.pop(name) for name in names}
    keywords |= {"paths": targets, "size": (float(match[1]), float(match[3])), "unit": match[2] or match[4] or "px"}
    paths, settings = run.list_paths(files, example), run.load_settings(preset, arguments)
    _import_application().snapshot(*paths, **keywords, **settings)


def _import_application() -> ModuleType:
    """Resolve the lazy import of Qt. Raises an InputError that names the system library that Qt lacks."""
    try:
        remove_import_hook()
        return application
    except ImportError as error:
        raise InputError(
            f"Qt cannot start: {error}. On Debian or Ubuntu run: sudo apt-get install {' '.join(QT_PACKAGES)}"
        ) from error

"""Prints results as text or JSON, and saves charts."""

import json
import math
import os
import shlex
from collections.abc import Iterable, Sequence
from typing import Any

import click

from guiapp.analysis.chart import Chart
from guiapp.analysis.parameter import Settings, split_paths
from guiapp.cli.options import format_flag
from guiapp.formats.chart_table import get_chart_format, write_chart_table
from guiapp.formats.io.text import to_single_line
from guiapp.plugins.registry import get_registry
lazy from guiapp.ui.charts.plot import save_chart


def print_json(report: dict[str, Any]) -> None:
    """Print `report` with NaN and infinity as null, because JSON cannot represent them."""
    click.echo(json.dumps(json.loads(json.dumps(report), parse_constant=lambda _: None)))


def format_options(settings: Settings) -> str:
    """Return the shell-quoted options that reproduce `settings`. A switch appears only if it is not the default."""
    arguments = []
    for name, value in settings.items():
        if isinstance(value, bool):
            if value != get_registry().parameters[name].default:
                arguments.append(format_flag(name if value else f"no_{name}"))
        else:
            arguments += [text for item in split_paths(value) for text in (format_flag(name), item)]
    return shlex.join(arguments)


def print_table(header: Sequence[object], rows: Iterable[Sequence[object]], digits: int = 2) -> None:
    def format_cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:.{digits}f}" if math.isfinite(value) else "-"
        return to_single_line(str(value))

    lines = [list(map(format_cell, row)) for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for first, *rest in lines:
        click.echo("  ".join(["", first.ljust(widths[0]), *map(str.rjust, rest, widths[1:], strict=True)]))


def save_plot(chart: Chart, target: str, about: str) -> None:
    if get_chart_format(target) == "tsv":
        write_chart_table(target, chart, about)
    else:
        os.environ["QT_QPA_PLATFORM"] = "offscreen"  # DISPLAY may name a server that is no longer running.
        save_chart(chart, target, about=about)

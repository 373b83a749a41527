"""Writes the data of a chart as TSV."""

from pathlib import Path

from guiapp.analysis.chart import Chart
from guiapp.formats.io.output import open_output, parse_extension
from guiapp.formats.io.text import escape_tsv_cell, format_comments

FIGURE_FORMATS = {"png": "PNG image", "svg": "SVG drawing", "pdf": "PDF document"}
CHART_FORMATS = FIGURE_FORMATS | {"tsv": "Table"}


def get_chart_format(path: str | Path) -> str:
    return parse_extension(path, CHART_FORMATS)


def format_chart_table(chart: Chart) -> str:
    """Return TSV with six significant digits, integers in full, and an empty cell for NaN."""
    return "".join("\t".join(map(_format_value, row)) + "\n" for row in chart.to_table()) if chart.layers else ""


def write_chart_table(path: str | Path, chart: Chart, comment: str = "") -> None:
    comments = format_comments(filter(None, (comment, chart.title, chart.note)))
    with open_output(path) as stream:
        stream.write((comments + format_chart_table(chart)).encode())


def _format_value(value: str | float) -> str:
    if isinstance(value, str):
        return escape_tsv_cell(value)
    if abs(value) < 1e15 and value == int(value):
        return str(int(value))
    return f"{value:.6g}" if value == value else ""

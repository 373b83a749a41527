"""Saves a drawing, with its legend, as PNG, SVG or PDF."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSize, QSizeF
from PySide6.QtGui import QColor, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from guiapp.formats.chart_table import FIGURE_FORMATS
from guiapp.formats.io.output import parse_extension
from guiapp.runtime.errors import InputError
from guiapp.runtime.files import write_atomically
from guiapp.ui.widgets.figure_options import FigureOptions
from guiapp.ui.widgets.legend import Legend, LegendLayout
from guiapp.ui.widgets.theme import get_theme
from guiapp.ui.widgets.upright_painter import UprightTextPainter

_INCHES_PER_METRE = 1 / 0.0254
_MAX_LEGEND_FRACTION = 0.4  # Of the figure's height.
_INVALID_XML_CHARACTERS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # Qt writes them unescaped.


@dataclass(frozen=True)
class Figure:
    """What to export. Sizes are in layout units."""

    paint: Callable[[QPainter, int, int, bool], None]  # Painter, width, height, is_vector.
    get_legend: Callable[[], Legend] = dict
    resize: Callable[[int, int], None] = lambda width, height: None  # May submit jobs, which `paint` waits for.


def get_figure_format(path: str | Path) -> str:
    return parse_extension(path, FIGURE_FORMATS)


def render_image(figure: Figure, options: FigureOptions, dpi: float) -> QImage:
    """Paint `figure` at `dpi`, which is lower than that of `options` for a preview."""
    width, height = (round(inches * dpi) for inches in options.inch_size)
    image = QImage(width, height, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(dpi / options.layout_units_per_inch)
    _paint_page(image, figure, options)
    image.setDotsPerMeterX(round(dpi * _INCHES_PER_METRE))
    image.setDotsPerMeterY(round(dpi * _INCHES_PER_METRE))
    return image


def render_figure(figure: Figure, options: FigureOptions, format: str) -> bytes:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    if format == "png":
        render_image(figure, options, options.dpi).save(buffer, "PNG")  # type: ignore[call-overload]
    else:
        _paint_page((_create_svg_device if format == "svg" else _create_pdf_device)(buffer, options), figure, options)
    content = bytes(buffer.data().data())
    if format == "svg":
        return _INVALID_XML_CHARACTERS.sub("\ufffd", content.decode(errors="replace")).encode()
    return content


def save_figure(path: str | Path, figure: Figure, options: FigureOptions) -> bytes:
    content = render_figure(figure, options, get_figure_format(path))
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(content)
    return content


def _create_svg_device(buffer: QBuffer, options: FigureOptions) -> QPaintDevice:
    device = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # Earlier versions cannot clip.
    device.setOutputDevice(buffer)
    device.setSize(QSize(*options.pixel_size))
    device.setResolution(options.dpi)
    device.setViewBox(QRectF(0, 0, *options.layout_size))
    device.setTitle("Framescope")
    return device


def _create_pdf_device(buffer: QBuffer, options: FigureOptions) -> QPaintDevice:
    device = QPdfWriter(buffer)
    device.setResolution(options.layout_units_per_inch)
    inches = QSizeF(*options.inch_size)
    device.setPageSize(QPageSize(inches, QPageSize.Unit.Inch, "", QPageSize.SizeMatchPolicy.ExactMatch))
    device.setPageMargins(QMarginsF())
    return device


def _paint_page(device: QPaintDevice, figure: Figure, options: FigureOptions) -> None:
    width, height = options.layout_size
    legend = LegendLayout(figure.get_legend() if options.has_legend else {}, width)
    if legend.height > _MAX_LEGEND_FRACTION * height:
        fraction = f"{legend.height / height:.0%}"
        raise InputError(f"The legend would take {fraction} of the height. Enlarge the figure, or omit the legend.")
    with UprightTextPainter(device) as painter:
        painter.fillRect(0, 0, width + 1, height + 1, QColor(get_theme().canvas))
        painter.save()
        figure.paint(painter, width, height - legend.height, not isinstance(device, QImage))
        painter.restore()
        legend.paint(painter, height - legend.height)

"""Passes NumPy arrays to Qt as blocks of memory, without a Python object for each point or rectangle."""

from typing import Any

import numpy as np
from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QPainter, QPainterPath, QPolygonF
from shiboken6 import Shiboken

from guiapp.genome.bases import find_runs
from guiapp.runtime.arrays import Floats

_VoidPointer: Any = Shiboken.VoidPtr  # Its stub lacks the overloads for buffers.


def to_polygon(x: Floats, y: Floats) -> QPolygonF:
    polygon = QPolygonF()
    if count := len(x):
        polygon.resize(count)
        points = np.frombuffer(_VoidPointer(polygon.data(), 16 * count, True))
        points[0::2], points[1::2] = x, y
    return polygon


def to_path(x: Floats, y: Floats) -> QPainterPath:
    """Return a line through the points, with a gap at each one that is not finite."""
    path = QPainterPath()
    for first, last in zip(*find_runs(np.isfinite(x) & np.isfinite(y)), strict=True):
        path.addPolygon(to_polygon(x[first:last], y[first:last]))
    return path


def pack_columns(*columns: Any) -> Floats:
    """Return the broadcast `columns` side by side, in the memory layout of an array of QRectF or QLineF."""
    rows = np.empty((np.broadcast(*columns).size, len(columns)))
    for index, column in enumerate(columns):
        rows[:, index] = column
    return rows


def _get_address(rows: Floats) -> int:
    return int(_VoidPointer(rows))  # Much faster than `rows.ctypes.data`.


def draw_packed_rectangles(painter: QPainter, rows: Floats) -> None:
    """Each of `rows` holds left, top, width and height."""
    if len(rows := np.ascontiguousarray(rows, np.float64)):
        painter.drawRects(Shiboken.wrapInstance(_get_address(rows), QRectF), len(rows))  # type: ignore[call-overload]


def draw_packed_lines(painter: QPainter, rows: Floats) -> None:
    """Each of `rows` holds x1, y1, x2 and y2."""
    if len(rows := np.ascontiguousarray(rows, np.float64)):
        painter.drawLines(Shiboken.wrapInstance(_get_address(rows), QLineF), len(rows))  # type: ignore[call-overload]

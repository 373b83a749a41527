"""Rasterises the area between two lines. Filling a jagged polygon would take Qt tens of milliseconds."""

from functools import cache

import numpy as np

from guiapp.runtime.arrays import Array, Floats
from guiapp.runtime.kernel import kernel


def rasterise_area(points: Floats, colours: Array, width: int, height: int) -> Array:
    """Return an image that is 0 except between two lines, where it has the colour of the nearest point.

    The rows of `points` are the ascending x, the top y and the bottom y, in pixels. NaN makes a gap.
    """
    pixels = np.empty((height, width), np.uint32)
    _fill_pixels(np.require(points, np.float64, "C"), np.require(colours, np.uint32, "C"), pixels)
    return pixels


@cache
def load_raster_kernel() -> None:
    """Call this on a worker thread, so that the GUI thread never waits for the compiler."""
    rasterise_area(np.zeros((3, 1)), np.zeros(1), 1, 1)


@kernel
def _fill_pixels(points: Floats, colours: Array, pixels: Array) -> None:
    (height, width), x, top, bottom = pixels.shape, points[0], points[1], points[2]
    first_rows, end_rows = np.zeros(width, np.int32), np.zeros(width, np.int32)
    column_colours, index = np.zeros(width, np.uint32), 0
    for column in range(width if len(x) > 1 else 0):
        centre = column + 0.5
        while index < len(x) - 2 and x[index + 1] <= centre:
            index += 1
        fraction = (centre - x[index]) / (x[index + 1] - x[index])
        upper = top[index] + fraction * (top[index + 1] - top[index])
        lower = bottom[index] + fraction * (bottom[index + 1] - bottom[index])
        if 0 <= fraction <= 1 and upper < lower:
            first_rows[column] = min(max(upper, 0), height) + 0.5
            end_rows[column] = min(max(lower, 0), height) + 0.5
            column_colours[column] = colours[index + (fraction > 0.5)]
    for row in range(height):
        line = pixels[row]
        for column in range(width):
            line[column] = column_colours[column] * ((first_rows[column] <= row) & (row < end_rows[column]))

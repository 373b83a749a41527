"""The size, resolution and legend of a figure, and the conversions between its units."""

import math
from dataclasses import dataclass, replace
from typing import Literal, get_args

from guiapp.runtime.errors import InputError

Unit = Literal["px", "mm", "in"]

SCREEN_DPI, PRINT_DPI = 96, 300
MIN_DPI, MAX_DPI = 50, 2400
_MM_PER_INCH = 25.4
_PRINT_UNITS_PER_INCH = 120  # Fonts of 10 to 12 layout units print at 6 to 7.2 pt, as journals require.
_MAX_PRINT_LAYOUT_SIZE = 1600  # A larger print, such as a poster, is magnified together with its text.
_MIN_LAYOUT_SIZE = 300, 200
_MAX_PIXELS_PER_SIDE = 10_000


@dataclass(frozen=True)
class FigureOptions:
    """A figure is painted in layout units, which correspond to the pixels of the screen."""

    width: float
    height: float
    unit: Unit = "px"
    dpi: int = SCREEN_DPI
    has_legend: bool = False

    @classmethod
    def from_screen_size(cls, width: int, height: int) -> FigureOptions:
        """Return options with that layout size, and two pixels per layout unit."""
        return cls(2 * width, 2 * height, "px", 2 * _PRINT_UNITS_PER_INCH)

    @property
    def inch_size(self) -> tuple[float, float]:
        per_inch = self._count_per_inch(self.unit)
        return self.width / per_inch, self.height / per_inch

    @property
    def pixel_size(self) -> tuple[int, int]:
        width, height = self.inch_size
        return round(width * self.dpi), round(height * self.dpi)

    @property
    def layout_units_per_inch(self) -> int:
        if self.unit == "px":
            return min(self.dpi, _PRINT_UNITS_PER_INCH)
        return min(math.ceil(_MAX_PRINT_LAYOUT_SIZE / max(self.inch_size)), _PRINT_UNITS_PER_INCH)

    @property
    def layout_size(self) -> tuple[int, int]:
        """Rounded up, so that the painting covers the whole page."""
        width, height = (math.ceil(inches * self.layout_units_per_inch - 1e-6) for inches in self.inch_size)
        return width, height

    def convert_to(self, unit: Unit) -> FigureOptions:
        """Return the same printed size in `unit`."""
        width, height = (inches * self._count_per_inch(unit) for inches in self.inch_size)
        return replace(self, width=width, height=height, unit=unit)

    def validate(self) -> None:
        """Raise InputError unless the figure has room for its labels and is small enough to allocate."""
        if self.unit not in get_args(Unit):
            raise InputError(f"Invalid unit {self.unit!r}: expected px, mm or in.")
        if not MIN_DPI <= self.dpi <= MAX_DPI:
            raise InputError(f"Invalid resolution {self.dpi}: expected {MIN_DPI} to {MAX_DPI} dpi.")
        per_inch = self._count_per_inch(self.unit)
        per_layout_unit = per_inch / (self.layout_units_per_inch if self.unit == "px" else _PRINT_UNITS_PER_INCH)
        min_width, min_height = (math.ceil(size * per_layout_unit * 10 - 1e-6) / 10 for size in _MIN_LAYOUT_SIZE)
        max_size = math.floor(_MAX_PIXELS_PER_SIDE * per_inch / self.dpi)
        if not (min_width <= self.width <= max_size and min_height <= self.height <= max_size):
            raise InputError(
                f"The size must be from {min_width:g}x{min_height:g} to {max_size}x{max_size} {self.unit} "
                f"at {self.dpi} dpi, not {self.width:g}x{self.height:g}."
            )

    def _count_per_inch(self, unit: Unit) -> float:
        return {"px": self.dpi, "mm": _MM_PER_INCH, "in": 1}[unit]

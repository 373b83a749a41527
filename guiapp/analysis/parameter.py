"""A parameter is declared once; its control, option, stored value and export header are derived from that."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from guiapp.runtime.errors import InputError
from guiapp.runtime.reprs import format_repr

Value = bool | int | float | str
Settings = Mapping[str, Any]  # Parameter name to value. Analyses that declare the same name share it.
AUTOMATIC = "auto"  # The default of a number that its analysis chooses from the genome.
_PATH_SEPARATOR = "\n"


def to_absolute_paths(paths: Iterable[str | Path]) -> list[str]:
    return [str(Path(path).expanduser().absolute()) for path in paths]


def split_paths(value: object) -> list[str]:
    """Return the paths in the value of a file parameter. Only one that `repeats` can have several."""
    return [path for path in str(value).split(_PATH_SEPARATOR) if path]


def join_paths(paths: Iterable[object]) -> str:
    return _PATH_SEPARATOR.join(dict.fromkeys(filter(None, map(str, paths))))


@dataclass(frozen=True)
class Parameter:
    """Declares a setting of an analysis. Every value has the type of `default`, unless `has_automatic`."""

    name: str
    default: Value
    help: str  # Its effect on the result.
    minimum: float = -math.inf
    maximum: float = math.inf
    slider: tuple[float, float] | None = None  # The useful part of the range, if narrower.
    scale: Literal["linear", "log", "logit"] = "linear"
    multiple_of: int = 1
    unit: str = ""
    choices: tuple[str, ...] = ()  # A string without choices is free text.
    label: str = ""
    live: bool = True  # False if a change repeats the analysis's preparation.
    is_file: bool = False  # The value is an input path, which projects track and exports never overwrite.
    repeats: bool = False  # A file parameter takes a list of paths, which `join_paths` makes one value.
    per_genome: bool = False  # The value describes one genome, and is reset when another is opened.
    has_automatic: bool = False  # A value is a float or AUTOMATIC, which `Analysis.resolve_automatic` replaces.

    def __repr__(self) -> str:
        return format_repr(self, self.name, default=self.default)

    @property
    def is_input(self) -> bool:
        """Whether the value is a file or a fact about the genome, such as its genetic code, and not a tuning choice."""
        return self.is_file or self.per_genome

    @property
    def title(self) -> str:
        return self.label or self.name.replace("_", " ").capitalize()

    @property
    def value_type(self) -> type[Value]:
        return float if self.has_automatic else type(self.default)

    @property
    def slider_range(self) -> tuple[float, float]:
        return self.slider or (self.minimum, self.maximum)

    def check(self, value: object) -> Value:
        """Return `value` in this parameter's type. Raises an InputError that names the valid values."""
        if self.has_automatic and str(value).lower() == AUTOMATIC:
            return AUTOMATIC
        if self.repeats and isinstance(value, list | tuple | None):
            return join_paths(value or ())
        if self.value_type is bool:
            if not isinstance(value, bool):
                raise InputError(f"{self.name} must be true or false, not {value!r}.")
            return value
        if self.value_type is str:
            if not self.choices or str(value) in self.choices:
                return str(value)
            if str(value).lower() in self.choices:
                return str(value).lower()
            raise InputError(f"{self.name} must be one of {', '.join(self.choices)}, not {value!r}.")
        try:
            number = float(str(value))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise InputError(f"{self.name} must be a number{f' or {AUTOMATIC}' * self.has_automatic}, not {value!r}.")
        if not self.minimum <= number <= self.maximum:
            limits = f"{self.minimum:,.9g} to {self.maximum:,.9g}"
            raise InputError(f"{self.name} must be from {limits}, not {value}.")
        if self.value_type is float:
            return number
        if number % (step := self.multiple_of):
            below = int(number - number % step)
            expected = f"a multiple of {step}" if step > 1 else "an integer"
            raise InputError(f"{self.name} must be {expected}, not {value}. Use {below} or {below + step}.")
        return int(number)

    def round_to_valid(self, number: float) -> int | float:
        """Return the valid value that is closest to `number`."""
        number = min(max(number, self.minimum), self.maximum)
        if self.value_type is float:
            return float(number)
        return round(number / self.multiple_of) * self.multiple_of

    def from_fraction(self, fraction: float) -> int | float:
        """Return the value at `fraction` (0 to 1) of the slider's range, rounded to the slider's precision."""
        low, high = map(self._apply_scale, self.slider_range)
        position = low + fraction * (high - low)
        if self.scale == "linear":
            return self.round_to_valid(round(position, 2 - math.floor(math.log10(high - low))))
        if self.scale == "log":
            return self.round_to_valid(float(f"{math.exp(position):.3g}"))
        return self.round_to_valid(round(1 - float(f"{1 / (1 + math.exp(position)):.2g}"), 12))

    def to_fraction(self, number: float) -> float:
        """Return the position of `number` on the slider, from 0 to 1."""
        low, high = self.slider_range
        start, position, end = map(self._apply_scale, (low, min(max(number, low), high), high))
        return (position - start) / (end - start)

    def _apply_scale(self, number: float) -> float:
        if self.scale == "linear":
            return number
        return math.log(number if self.scale == "log" else number / (1 - number))


def resolve_values(parameters: Iterable[Parameter], settings: Settings) -> dict[str, Value]:
    """Return each parameter's validated value from `settings`, or its default. Other names are ignored."""
    return {p.name: p.check(settings[p.name]) if p.name in settings else p.default for p in parameters}

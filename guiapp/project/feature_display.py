"""The display options of a feature track. They affect neither its data nor its exports."""

from dataclasses import dataclass
from typing import Literal

RowLayout = Literal["collapsed", "fitted", "expanded"]
ColourMode = Literal["auto", "type", "strand", "frame", "qualifier"]


@dataclass(frozen=True)
class FeatureDisplay:
    layout: RowLayout = "fitted"
    hidden_types: frozenset[str] = frozenset()
    label_qualifier: str | None = ""  # Empty selects each feature's name; None hides the labels.
    colour_mode: ColourMode = "auto"
    colour_qualifier: str = ""
    colour_values: tuple[str, ...] = ()  # Types or qualifier values, in palette order. Stored, so that colours persist.

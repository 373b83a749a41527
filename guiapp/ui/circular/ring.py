"""The base class of a track's data on the map. Rings are immutable, and are built and painted on any thread."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

from PySide6.QtGui import QPainter

from guiapp.genome.feature import Feature
from guiapp.project.project import Track
from guiapp.ui.circular.projection import Projection
from guiapp.ui.widgets.legend import LegendEntry
from guiapp.ui.widgets.theme import Theme

RESOLUTION = 1000  # Of the order of a ring's length in pixels. Bin counts are multiples of it.


class Band(NamedTuple):
    """The radii between which a ring is painted."""

    inner: float
    outer: float

    def to_radius(self, fraction: Any) -> Any:
        return self.inner + fraction * (self.outer - self.inner)


class Label(NamedTuple):
    position: float
    text: str
    priority: float  # If not all labels fit, those with the lowest priority are omitted.
    band_fraction: float = 1.0  # Where its leader line starts, from 0 at the ring's inner edge to 1 at its outer.


@dataclass(frozen=True, eq=False)
class Ring(ABC):
    track: Track
    title: str

    @property
    @abstractmethod
    def weight(self) -> float:
        """The thickness, relative to one level of features."""

    @abstractmethod
    def paint(self, painter: QPainter, projection: Projection, band: Band, theme: Theme) -> None: ...

    @abstractmethod
    def get_legend_entry(self, theme: Theme) -> LegendEntry: ...

    def list_key_entries(self, theme: Theme) -> list[LegendEntry]:
        """Return the entries that explain the colours and marks within the ring."""
        return []

    def get_labels(self) -> tuple[Label, ...]:
        return ()

    def find_feature(self, position: float, fraction: float, tolerance: float) -> Feature | None:
        """Return the feature within `tolerance` bases of `position`, at `fraction` of the band's thickness."""
        return None

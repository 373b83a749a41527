"""Maps a curve's values to y coordinates."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from guiapp.analysis.measure import NullDistribution
from guiapp.project.project import Scale
from guiapp.runtime.arrays import Floats

_TOP_MARGIN, _BOTTOM_MARGIN = 7, 4  # In pixels.
_MAX_DECADES = 4


@dataclass(frozen=True)
class ValueAxis:
    scale: Scale
    power: float
    null: NullDistribution | None
    low: float = 0.0  # The limits, after `transform`.
    high: float = 1.0

    def fit_limits(self, values: Floats, from_zero: bool) -> ValueAxis:
        """Return an axis whose limits include `values`. They are quantised, so panning rarely moves them."""
        scaled = self.transform(values)
        scaled = scaled[np.isfinite(scaled)]
        if not len(scaled):
            return self
        low, high = float(scaled.min()), float(scaled.max())
        if self.scale == "log":
            low = max(low, high - _MAX_DECADES)
        elif self.scale == "significance" or (from_zero and 0 < low < high / 2):
            low = 0.0
        step = 2.0 ** np.ceil(np.log2(max(high - low, abs(high) / 50, 1e-12) / 8))
        low, high = float(np.floor(low / step) * step), float(np.ceil(high / step) * step)
        return replace(self, low=low, high=max(high, low + step))

    def transform(self, values: Any) -> Any:
        if self.scale == "log":
            return np.log10(np.maximum(values, 1e-12))
        if self.scale == "significance" and self.null:
            return -np.log10(np.maximum(self.null.p_values(np.asarray(values, float)), 1e-200))
        return np.sign(values) * np.abs(values) ** self.power if self.scale == "auto" else values

    def to_y(self, values: Any, height: int) -> Any:
        return self._project(self.transform(values), height)

    def to_value(self, y: float, height: int) -> float:
        fraction = (height - _BOTTOM_MARGIN - y) / (height - _TOP_MARGIN - _BOTTOM_MARGIN)
        return self._invert_transform(self.low + fraction * (self.high - self.low))

    def compute_ticks(self, height: int) -> list[tuple[float, str]]:
        """Return the y coordinates and labels of round values."""
        ticks: dict[str, float] = {}
        count = max(2, min(4, height // 36))
        first, last = self.low + (self.high - self.low) * 0.12, self.high * 0.92 + self.low * 0.08
        for scaled in np.linspace(first, last, count):
            if self.scale == "significance" and self.null:
                ticks[f"p 1e-{round(scaled)}" if round(scaled) else "p 1"] = round(scaled)
                continue
            value, tolerance = self._invert_transform(scaled), (self.high - self.low) / (4 * count)
            decade = 10.0 ** round(np.log10(abs(value) or 1))
            candidates = (decade, *(float(f"{value:.{digits}g}") for digits in range(1, 7)))
            tick = 0.0 if abs(scaled) < tolerance and self.scale != "log" and self.low <= 0 else None
            if tick is None:
                lowest, highest = max(scaled - tolerance, self.low), min(scaled + tolerance, self.high)
                tick = next((r for r in candidates if lowest < self.transform(r) <= highest), value)
            ticks[f"{tick:.6g}".replace("e-0", "e-")] = self.transform(tick)
        return [(self._project(v, height), label) for label, v in ticks.items() if self.low <= v <= self.high]

    def _project(self, scaled: Any, height: int) -> Any:
        fraction = np.minimum(np.maximum((scaled - self.low) / (self.high - self.low), -0.05), 1.1)
        return height - _BOTTOM_MARGIN - fraction * (height - _TOP_MARGIN - _BOTTOM_MARGIN)

    def _invert_transform(self, scaled: float) -> float:
        if self.scale == "log":
            return 10 ** min(scaled, 300)
        if self.scale == "significance" and self.null:
            return self.null.level(10 ** -max(scaled, 1e-4))
        return float(np.sign(scaled) * abs(scaled) ** (1 / self.power)) if self.scale == "auto" else scaled

"""The optional interface of a measure that can also tell the reading frame of each window."""

from typing import Protocol, runtime_checkable

from guiapp.analysis.measure import Measure


@runtime_checkable
class PhasedMeasure(Protocol):
    """Only the track computes the frames, so that they cost regions, tuning and exports nothing."""

    phase_measure: Measure  # Its values have shape (6, n): a weight from 0 to 1 for each frame.

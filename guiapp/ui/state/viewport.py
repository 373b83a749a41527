"""The visible range of bases, and the navigation history."""

import math

from PySide6.QtCore import QObject, Signal

from guiapp.genome.locus import Locus
from guiapp.genome.sequence import Sequence

MIN_SPAN_BASES = 20
_MAX_HISTORY_LENGTH = 200

type _ViewState = tuple[Sequence, float, float]  # Sequence, start and span.


class Viewport(QObject):
    """On a circular sequence the view may cross the origin: `start` stays in range and `end` exceeds the length."""

    changed = Signal()
    flipped = Signal(bool)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.sequence = Sequence("", b"")
        self.start = 0.0
        self.span = 1.0
        self.is_flipped = False  # Whether coordinates increase to the left, so that the minus strand reads rightwards.
        self._back: list[_ViewState] = []
        self._forward: list[_ViewState] = []

    @property
    def end(self) -> float:
        return self.start + self.span

    @property
    def locus(self) -> Locus:
        return Locus(self.sequence.name, math.floor(self.start + 1e-6), math.ceil(self.end - 1e-6))

    @property
    def direction(self) -> int:
        """The sign of the change in coordinate towards the right of the screen."""
        return -1 if self.is_flipped else 1

    def flip(self) -> None:
        self.is_flipped = not self.is_flipped
        self.flipped.emit(self.is_flipped)

    def reset(self, sequence: Sequence, start: float, span: float) -> None:
        self._back.clear()
        self._forward.clear()
        self._move(sequence, start, span, wrap=True)

    def jump(self, sequence: Sequence, start: float, span: float) -> None:
        """Show `span` bases from `start`, after pushing the current view onto the history."""
        self.push_history()
        padding = max(MIN_SPAN_BASES - span, 0)
        crosses_origin = start + span > sequence.length and span < sequence.length
        self._move(sequence, start - padding / 2, span + padding, wrap=crosses_origin)

    def pan(self, bases: float) -> None:
        self._move(self.sequence, self.start + bases, self.span, wrap=self.span < self.sequence.length)

    def zoom(self, factor: float, anchor: float = 0.5) -> None:
        """Multiply the span by `factor`, keeping the point at fraction `anchor` of the width fixed."""
        length = self.sequence.length
        span = min(max(self.span * factor, MIN_SPAN_BASES), length)
        crosses_origin = self.end > length + 1e-6 and span < length
        self._move(self.sequence, self.start + anchor * (self.span - span), span, wrap=crosses_origin)

    def push_history(self) -> None:
        current = self.sequence, self.start, self.span
        if self._back[-1:] != [current]:
            self._back = [*self._back[-_MAX_HISTORY_LENGTH:], current]
        self._forward.clear()

    def go_back(self) -> None:
        self._step_history(self._back, self._forward)

    def go_forward(self) -> None:
        self._step_history(self._forward, self._back)

    def _step_history(self, source: list[_ViewState], destination: list[_ViewState]) -> None:
        current = self.sequence, self.start, self.span
        while source and source[-1] == current:
            source.pop()
        if source:
            destination.append(current)
            self._move(*source.pop(), wrap=True)

    def _move(self, sequence: Sequence, start: float, span: float, wrap: bool) -> None:
        length = max(sequence.length, 1)
        span = min(max(span, MIN_SPAN_BASES), length)
        start = start % length if wrap and sequence.circular else min(max(start, 0), length - span)
        if (sequence, start, span) != (self.sequence, self.start, self.span):
            self.sequence, self.start, self.span = sequence, start, span
            self.changed.emit()

"""Fetches the frame weights of a `PhasedMeasure` in a job of their own, so that they never delay its curve."""

from collections.abc import Iterator
from functools import partial

from guiapp.analysis.measure import Measure
from guiapp.analysis.parameter import Settings
from guiapp.analysis.phased_measure import PhasedMeasure
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.project.curve_summary import summarise_phases
from guiapp.runtime.scheduler import Priority
from guiapp.ui.tracks.curve_query_window import CurveQueryWindow
from guiapp.ui.tracks.phase_colours import PhaseColours
from guiapp.ui.tracks.track_view import TrackView


class PhaseData:
    def __init__(self, view: TrackView) -> None:
        self._view = view
        self._measure = view.analysis.phase_measure if isinstance(view.analysis, PhasedMeasure) else None
        self._query_window = CurveQueryWindow(view)
        self._key: tuple[object, ...] = ()
        self._colours: PhaseColours | None = None

    @property
    def is_enabled(self) -> bool:
        """A colour that the user has chosen replaces those of the frames."""
        return self._measure is not None and not self._view.track.colour

    @property
    def colours(self) -> PhaseColours | None:
        return self._colours if self.is_enabled else None

    def sync(self) -> None:
        view, session = self._view, self._view.session
        if not (self._measure and self.is_enabled and session.is_open and view.isVisible()):
            return
        source = view.source
        window = self._query_window.choose(source.version)
        key = session.genome, session.view.sequence, source.version, window
        if key[:2] != self._key[:2]:
            self.cancel()
            self._set_colours(None)
        if key != self._key:
            self._key = key
            work = partial(_iter_colours, source.genome, self._measure, source.settings, *window)
            # The curve's job gets the same error, and reports it.
            session.worker.submit(self, work, self._set_colours, on_error=lambda _: None, priority=Priority.TRACKS)

    def cancel(self) -> None:
        self._view.session.worker.cancel(self)

    def _set_colours(self, colours: PhaseColours | None) -> None:
        self._colours = colours
        self._view.redraw_later()


def _iter_colours(
    genome: Genome, phase_measure: Measure, settings: Settings, locus: Locus, bases_per_pixel: float
) -> Iterator[PhaseColours]:
    yield from map(PhaseColours.from_summary, summarise_phases(genome, phase_measure, settings, locus, bases_per_pixel))

"""Fetches a track's data for the pinned settings, in a job of its own that the sliders do not restart."""

from collections.abc import Callable
from functools import partial
from typing import Any

from guiapp.analysis.parameter import Settings
from guiapp.genome.locus import Locus
from guiapp.project.pinning import create_pinned_source
from guiapp.project.track_sources import TrackSource
from guiapp.ui.tracks.track_view import TrackView
from guiapp.ui.tracks.track_widget import TrackWidget


class PinnedData[Data]:
    def __init__(
        self,
        view: TrackView,
        query: Callable[[TrackSource[Any], Locus, float], object],
        widget: TrackWidget | None = None,
    ) -> None:
        """`query` runs on the worker, and returns the data or a generator of it. `widget` draws it, if not `view`."""
        self._view, self._query, self._widget = view, query, widget or view
        self._key: tuple[object, ...] | None = None
        self.source: TrackSource[Any] | None = None  # None while nothing is pinned.
        self.data: Data | None = None  # None also while it would equal the live data.
        self.is_different = False

    @property
    def requested_settings(self) -> Settings:
        """The pinned values, including those that the track's analysis does not use."""
        return self.source.project.get_track_settings(self.source.track) if self.source else {}

    def sync(self) -> None:
        view, session = self._view, self._view.session
        if not ((self.source or session.project.pin) and session.is_open and self._widget.isVisible()):
            return
        previous_pin = self.source and self.source.project.pin
        self.source = create_pinned_source(view.source)
        source, window = self.source, self._widget.get_fetch_window()
        self.is_different = source is not None and source.settings != view.source.settings
        key = None
        if source and self.is_different and not view.is_view_too_wide:
            key = session.genome, session.view.sequence, source.version, window
        if previous_pin != (source and source.project.pin):
            self._widget.redraw()
        if key == self._key:
            return
        if not (key and self._key and key[:-1] == self._key[:-1]):  # Only data of another range may stay drawn.
            self.cancel()
            self._set_data(None)
        self._key = key
        if source and key:
            work = partial(self._query, source, *window)
            session.worker.submit(self, work, self._set_data, on_error=lambda message: self._set_data(None))

    def cancel(self) -> None:
        self._view.session.worker.cancel(self)

    def _set_data(self, data: Data | None) -> None:
        self.data = data
        self._widget.redraw_data()

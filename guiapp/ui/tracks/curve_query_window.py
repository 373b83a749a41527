"""Chooses the range that a measure's curve is computed for."""

from guiapp.genome.locus import Locus
from guiapp.ui.tracks.track_widget import FetchWindow, TrackWidget


class CurveQueryWindow:
    """After a change of settings, the range is only the view. The margins for a pan follow when the view moves."""

    def __init__(self, widget: TrackWidget) -> None:
        self._widget = widget
        self._version: object = None
        self._unpadded_locus: Locus | None = None

    def choose(self, version: object) -> FetchWindow:
        """Like `TrackWidget.get_fetch_window`, for data of `version`."""
        (padded_locus, bases_per_pixel), locus = self._widget.get_fetch_window(), self._widget.session.view.locus
        has_new_settings = self._version is not None and version != self._version
        self._version = version
        self._unpadded_locus = locus if has_new_settings or locus == self._unpadded_locus else None
        return self._unpadded_locus or padded_locus, bases_per_pixel

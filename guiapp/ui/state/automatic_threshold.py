"""Computes the automatic threshold in the background, for a slider or a curve that shows it."""

from PySide6.QtCore import QObject, Signal

from guiapp.analysis.measure import STEP, THRESHOLD
from guiapp.analysis.parameter import AUTOMATIC, Settings
from guiapp.plugins.measures import AMI
from guiapp.plugins.registry import get_registry
from guiapp.runtime.scheduler import Priority
from guiapp.ui.state.session import Session


class AutomaticThreshold(QObject):
    """The value is that of the regions' measure, so that the slider and the lines of all curves agree."""

    changed = Signal(float)

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._number: float | None = None
        self._request_key: object = None

    @classmethod
    def from_session(cls, session: Session) -> AutomaticThreshold:
        """Return the instance for the shared settings, so that one job serves all that show it."""
        return session.findChild(cls) or cls(session, session)

    def get_number(self, settings: Settings) -> float | None:
        """Return the threshold that `settings` state or else the latest automatic one, which is None at first."""
        threshold = settings.get(THRESHOLD.name, AUTOMATIC)
        return self._number if threshold == AUTOMATIC else float(threshold)

    def request_update(self, settings: Settings) -> None:
        """Emit `changed` later, if `settings` leave the threshold automatic and its inputs have changed."""
        if not self._session.is_open or settings.get(THRESHOLD.name, AUTOMATIC) != AUTOMATIC:
            return
        genome, measure = self._session.snapshot.genome, get_registry().measures.get(settings.get("measure", ""), AMI)
        inputs = measure.resolve_settings(settings) | {STEP.name: None}  # The threshold samples with a step of its own.
        if self._request_key != (key := (genome.cache, measure, inputs)):
            self._request_key = key
            self._session.worker.submit(
                self,
                lambda: measure.resolve_threshold(genome, settings),
                self._set_number,
                on_error=lambda message: None,  # The regions get the same error, and report it.
                priority=Priority.TRACKS,
            )

    def cancel(self) -> None:
        self._session.worker.cancel(self)

    def _set_number(self, number: float) -> None:
        if number != self._number:
            self._number = number
            self.changed.emit(number)

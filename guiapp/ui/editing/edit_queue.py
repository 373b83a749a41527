"""Runs edits on the worker, one at a time, and records each as an undo step."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, Signal

from guiapp.project.editor import EditResult
from guiapp.project.snapshot import Snapshot
from guiapp.runtime.scheduler import Priority
from guiapp.ui.state.session import Selection, Session, make_selection

type EditFunction = Callable[[Snapshot, Selection], EditResult]


@dataclass
class _Step:
    text: str
    function: EditFunction
    selection: Selection
    on_done: Callable[[], object] | None


class EditQueue(QObject):
    """Each of several quick key presses applies to the result of the last. A refused edit shows its reason."""

    emptied = Signal()  # The last step was applied, refused or cancelled.

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._steps: deque[_Step] = deque()
        session.genome_changed.connect(self._cancel_steps)

    @classmethod
    def from_session(cls, session: Session) -> EditQueue:
        return session.findChild(cls) or cls(session)

    @property
    def is_empty(self) -> bool:
        return not self._steps

    def submit(
        self,
        text: str,
        function: EditFunction,
        selection: Selection | None = None,
        on_done: Callable[[], object] | None = None,
    ) -> None:
        """Queue `function` as the undo step `text`. It gets `selection`, by default the present one or the view."""
        selection = selection or self._session.selection or Selection(self._session.view.locus)
        self._steps.append(_Step(text, function, selection, on_done))
        if len(self._steps) == 1:
            self._start_step()

    def _start_step(self) -> None:
        snapshot, step = self._session.snapshot, self._steps[0]
        work, on_result = partial(step.function, snapshot, step.selection), partial(self._finish_step, snapshot)
        self._session.worker.submit(self, work, on_result, on_error=self._handle_error, priority=Priority.CURVES)

    def _finish_step(self, snapshot: Snapshot, result: EditResult) -> None:
        session = self._session
        if snapshot is session.snapshot:  # Otherwise a slider or undo changed the project, and the step runs again.
            step, before, feature = self._steps.popleft(), session.selection, result.selected
            session.change(result.project, step.text)
            if feature:
                after = make_selection(feature, result.track_id)
                for waiting in self._steps:
                    waiting.selection = after if waiting.selection == step.selection else waiting.selection
                if before in (None, step.selection):
                    session.select(after)
            has_more_steps = bool(self._steps)  # `on_done` may submit a step, which starts at once if it is the first.
            if step.on_done:
                step.on_done()
            if self.is_empty:
                self.emptied.emit()
            if not has_more_steps:
                return
        self._start_step()

    def _handle_error(self, message: str) -> None:
        self._cancel_steps()
        self._session.problem.emit(message)

    def _cancel_steps(self) -> None:
        self._steps.clear()
        self._session.worker.cancel(self)
        self.emptied.emit()

"""Applies the edits that are being typed or computed before the project is saved, exported or closed."""

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QWidget

from guiapp.ui.state.session import Session
lazy from guiapp.ui.editing.edit_queue import EditQueue
lazy from guiapp.ui.widgets.tables import commit_pending_edits

_TIMEOUT_MS = 10_000


def apply_pending_edits(window: QWidget, session: Session) -> None:
    """Commit any open editor. Edits run on the worker, so wait until the queue has applied them all."""
    commit_pending_edits(window)
    queue = EditQueue.from_session(session)
    if queue.is_empty or not session.worker.busy:  # A closed worker never empties the queue.
        return
    loop = QEventLoop()
    queue.emptied.connect(loop.quit)
    QTimer.singleShot(_TIMEOUT_MS, loop, loop.quit)
    loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)

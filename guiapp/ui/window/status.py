"""The status bar, and the banner that shows problems."""

import time

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QProgressBar, QSizePolicy, QStatusBar, QToolButton

from guiapp.ui.state.session import Session
from guiapp.ui.widgets.panel import make_label, set_properties

_PROGRESS_DELAY_SECONDS = 0.25  # A job without a title shows its progress only after this time.


class StatusBar(QStatusBar):
    def __init__(self, session: Session) -> None:
        super().__init__(sizeGripEnabled=False)
        self.session = session
        self._selection_label, self._progress_label = make_label(role="muted"), make_label(role="muted")
        self.readout = set_properties(make_label(), objectName="readout")
        self.readout.setContentsMargins(8, 0, 0, 0)
        self.readout.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._progress_bar = set_properties(QProgressBar(), textVisible=False, maximumWidth=120)
        self._cancel_button = set_properties(
            QToolButton(), text="Cancel", objectName="cancel", toolTip="Stop this and keep what is open"
        )
        self._cancel_button.clicked.connect(self._cancel_jobs)
        self.addWidget(self.readout, 1)
        for widget in (self._selection_label, self._progress_label, self._progress_bar, self._cancel_button):
            self.addPermanentWidget(widget)
        self.setFixedHeight(self._cancel_button.sizeHint().height() + 6)
        session.notice.connect(lambda message: self.showMessage(message, 6000))
        session.selection_changed.connect(self._show_selection)
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._show_progress)
        session.worker.started.connect(self._timer.start)
        session.worker.idle.connect(self._show_progress)
        self._timer.start()  # Files may be opening already.
        self._show_progress()

    def _show_selection(self) -> None:
        selection, text = self.session.selection, ""
        if selection:
            locus, name = selection.locus, selection.feature.label[:30] if selection.feature else "Selected"
            text = f"{name} {locus.format(self.session.genome[locus.seqid])} ({locus.length:,} bp) "
        self._selection_label.setText(text)

    def _show_progress(self) -> None:
        tasks = self.session.worker.active
        cutoff = time.monotonic() - _PROGRESS_DELAY_SECONDS
        slow = [task for task in tasks if task.request.title or (task.message and task.start_time < cutoff)]
        task = max(slow, key=lambda task: (bool(task.request.title), -task.start_time), default=None)
        parts = dict.fromkeys([task.request.title, task.message] if task else [])
        self._progress_label.setText(": ".join(filter(None, parts)))
        self._progress_bar.setVisible(task is not None)
        is_cancellable = any(other.request.title or other.request.on_cancel for other in tasks)
        self._cancel_button.setVisible(task is not None and is_cancellable)
        if task:
            self._progress_bar.setMaximum(0 if task.fraction is None else 100)
            self._progress_bar.setValue(round(100 * (task.fraction or 0)))
        if not self.session.worker.busy:
            self._timer.stop()

    def _cancel_jobs(self) -> None:
        requests = [task.request for task in self.session.worker.active]
        for request in [request for request in requests if request.title] or requests:
            if request.title:
                self.session.worker.cancel(request.key)
                self.session.notice.emit(f"Cancelled: {request.title}")
            elif request.on_cancel:
                request.on_cancel()


class Banner(QFrame):
    """A non-modal banner with the latest problem. It stays until dismissed or given an empty message."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        set_properties(self, objectName="banner", visible=False)
        self.message = make_label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        dismiss = set_properties(QToolButton(), text="Dismiss", toolTip="Hide this message")
        dismiss.clicked.connect(lambda: self.show_message(""))
        layout = QHBoxLayout(self)
        layout.setContentsMargins(12, 6, 8, 8)
        layout.addWidget(self.message, 1)
        layout.addWidget(dismiss)
        session.problem.connect(self.show_message)

    def show_message(self, message: str) -> None:
        self.message.setText(message[:1000])
        self.setVisible(bool(message))

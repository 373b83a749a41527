"""Runs jobs off the GUI thread, in the order that `Scheduler` decides."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Generator, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from guiapp.runtime import jobs
from guiapp.runtime.errors import describe_error
from guiapp.runtime.scheduler import DISPATCH_INTERVAL_SECONDS, Priority, Request, Scheduler, Task, TaskState

_log = logging.getLogger(__name__)
_log.addHandler(logging.NullHandler())


class Worker(QObject):
    """Each busy key has a thread, so slow work never delays the work of another key."""

    failed = Signal(str)
    started = Signal()
    idle = Signal()
    written = Signal()  # A job that writes a file has ended, successfully or not.
    _posted = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.threads: int | None = None  # For each job's `parallel_map`; None means all cores.
        self._scheduler = Scheduler(self._launch)
        self._pool = ThreadPoolExecutor(64, "worker")
        self._low_priority_pool = ThreadPoolExecutor(64, "worker", jobs.lower_thread_priority)
        self._closed = self._is_holding = False
        self._callbacks: deque[Callable[[], None]] = deque()
        self._post_lock = threading.Lock()
        self._dispatch_timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._dispatch_timer.timeout.connect(self._dispatch)
        self._posted.connect(self._run_posted, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._scheduler.busy

    @property
    def active(self) -> list[Task]:
        return self._scheduler.active

    @property
    def writing(self) -> bool:
        return self._scheduler.writing

    def submit(
        self,
        key: Hashable,
        work: Callable[[], Any],
        on_result: Callable[[Any], None] = lambda result: None,
        *,
        on_error: Callable[[str], None] | None = None,
        title: str = "",
        priority: Priority = Priority.PANELS,
        on_cancel: Callable[[], None] | None = None,
        writes_file: bool = False,
    ) -> None:
        """Run `work` on another thread and pass its result to `on_result` on this one.

        `work` must read only immutable values. If it returns a generator, each item is a result. Results under
        one key arrive in the order of submission, and the newest request's always arrives. Error messages go
        to `on_error`, by default the window's banner. A job that calls `yield_to_higher_priority` waits for
        the tracks' first results. `on_cancel` lets the user cancel a job that has no `title`.
        """
        if self._closed:
            return
        if not self.busy:
            self.started.emit()
        request = Request(
            key=key,
            work=work,
            on_result=on_result,
            on_error=on_error or self.failed.emit,
            title=title,
            priority=priority,
            on_cancel=on_cancel,
            writes_file=writes_file,
        )
        self._dispatch_timer.start(0)  # Deferred, so that all requests of one event are prioritised together.
        self._scheduler.submit(request)

    def cancel(self, key: Hashable) -> None:
        """Discard all further results of the requests submitted under `key` so far."""
        self._scheduler.cancel(key)
        self._dispatch_timer.start(0)

    def start_curves(self) -> None:
        """Start the submitted curve jobs now, instead of after the current event."""
        self._scheduler.start_curves()

    def prioritise_first_curves(self) -> None:
        self._scheduler.prioritise_first_curves()

    def extend_drag(self) -> None:
        self._scheduler.extend_drag()

    @contextmanager
    def hold_results(self) -> Iterator[None]:
        """Deliver no result while the block processes events. Results keep their order."""
        self._is_holding = True
        try:
            yield
        finally:
            self._is_holding = False
            self._posted.emit()

    def close(self) -> None:
        self._scheduler.clear()
        with self._post_lock:
            self._closed = True
            self._callbacks.clear()
        for pool in (self._pool, self._low_priority_pool):
            pool.shutdown(wait=False)

    def _dispatch(self) -> None:
        if self._scheduler.dispatch():
            self._dispatch_timer.start(round(1000 * DISPATCH_INTERVAL_SECONDS))
        if not self.busy:
            self.idle.emit()

    def _launch(self, task: Task) -> None:
        is_urgent = task.request.priority == Priority.CURVES or task.request.title
        (self._pool if is_urgent else self._low_priority_pool).submit(self._run_task, task)

    def _run_task(self, task: Task) -> None:
        threads = self.threads or jobs.get_thread_count()
        if not (task.request.title or task.request.on_cancel):
            threads = max(1, threads - 1)  # Leaves a core for painting.
        job = jobs.Job(partial(self._poll_cancellation, task), task.set_progress, partial(self._yield, task))
        try:
            with jobs.job_context(job), jobs.using_threads(threads):
                output = task.request.work()
                is_generator = isinstance(output, Generator)
                for result in output if is_generator else [output]:
                    self._scheduler.wait_for_higher_priority(task)
                    task.advance(TaskState.COMPUTED)
                    self._post(partial(self._deliver_result, task, result, is_generator))
                    jobs.checkpoint()
        except jobs.Cancelled:
            pass
        except Exception as error:
            _log.debug("A job failed", exc_info=True)
            self._post(partial(self._report_error, task, describe_error(error)))
        finally:
            self._post(partial(self._finish, task))

    def _poll_cancellation(self, task: Task) -> bool:
        """Serve a checkpoint: pause for tasks of higher priority, then return whether `task` is cancelled."""
        self._scheduler.wait_for_higher_priority(task)
        return self._scheduler.is_cancelled(task)

    def _yield(self, task: Task) -> None:
        task.resume_event = threading.Event()
        self._post(self._scheduler.resume_yielded_tasks)
        self._scheduler.wait_until_resumed(task)

    def _post(self, callback: Callable[[], None]) -> None:
        """Queue `callback` for the GUI thread."""
        with self._post_lock:
            if not self._closed:
                self._callbacks.append(callback)
                self._posted.emit()

    def _run_posted(self) -> None:
        while self._callbacks and not self._is_holding:
            self._callbacks.popleft()()

    def _deliver_result(self, task: Task, result: object, is_generator: bool) -> None:
        if task.state != TaskState.CANCELLED:
            task.request.on_result(result)
        if is_generator and not self._scheduler.is_current(task):
            task.advance(TaskState.CANCELLED)  # Frees its key for the newer request, even while it sleeps.
        self._scheduler.record_delivery(task, is_generator)
        self._dispatch_timer.start(0)  # Deferred, so that the result is painted first.

    def _report_error(self, task: Task, message: str) -> None:
        if self._scheduler.is_current(task):
            task.request.on_error(message)

    def _finish(self, task: Task) -> None:
        self._scheduler.finish(task)
        if task.request.writes_file:
            self.written.emit()
        self._dispatch_timer.start(0)

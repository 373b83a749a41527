"""The worker's scheduling policy, without Qt. Each key runs one task at a time, and its newest request wins."""

import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import Any

from guiapp.runtime.jobs import checkpoint

# A superseded task may run this long for its first result. Otherwise a steady drag would never show one.
_CANCEL_DELAY_SECONDS = 0.12
_YIELD_TIMEOUT_SECONDS = 15.0  # A task that has yielded resumes at this age, however slow the others are.
_PANEL_INTERVAL_SECONDS = 0.1  # The minimum time between two starts under one panel key, as in a drag.
_TIME_SLICE_SECONDS = 0.008  # The maximum time that a task delays others of equal priority.
_PRIORITY_DELAY_SECONDS = 0.04  # The maximum time that a task waits for those of higher priority.
_FIRST_CURVES_DELAY_SECONDS = 0.3  # That time, after a genome has been opened.
_MAX_PAUSE_RATIO = 3  # Beyond that delay, a task pauses for at most this many times as long as it has worked.
_MAX_PAUSE_SECONDS = 0.1  # At one checkpoint. The task may hold a lock that the GUI thread needs.
_DRAG_TIMEOUT_SECONDS = 0.1  # A drag ends when it pauses for this long.
DISPATCH_INTERVAL_SECONDS = _TIME_SLICE_SECONDS / 2


class Priority(IntEnum):
    """A lower value is a higher priority. Threads share the GIL, so starting all at once would slow the curves."""

    CURVES = 0
    TRACKS = 1
    PANELS = 2


# During a drag, a task waits at most this long for others to finish.
_MAX_QUEUE_SECONDS = {Priority.TRACKS: 0.2, Priority.PANELS: 0.8}


@dataclass(frozen=True, kw_only=True)
class Request:
    """The arguments of `Worker.submit`."""

    key: Hashable
    work: Callable[[], Any]
    on_result: Callable[[Any], None]
    on_error: Callable[[str], None]
    title: str = ""  # If not empty, the user started the job and may cancel it.
    priority: Priority = Priority.PANELS
    on_cancel: Callable[[], None] | None = None
    writes_file: bool = False  # Closing the window must wait for such a job.


class TaskState(IntEnum):
    """A task only moves forward in this order, and may skip states."""

    PENDING = auto()
    RUNNING = auto()
    COMPUTED = auto()  # The first result is queued for the GUI thread.
    DELIVERED = auto()
    REFINING = auto()  # A generator's first result was delivered, and more precise ones may follow.
    CANCELLED = auto()


@dataclass(eq=False)
class Task:
    """The mutable state of a request. Times are in seconds on the scheduler's clock."""

    request: Request
    submit_time: float
    start_time: float = 0.0
    paused_seconds: float = 0.0
    state: TaskState = TaskState.PENDING
    message: str = ""  # The latest progress message.
    fraction: float | None = None
    resume_event: threading.Event | None = None  # Created when the task yields; set when it may resume.
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def key(self) -> Hashable:
        return self.request.key

    def advance(self, state: TaskState) -> None:
        """Move to `state` unless the task is already past it. Any thread may call this."""
        with self._lock:
            self.state = max(self.state, state)

    def set_progress(self, message: str, fraction: float | None) -> None:
        self.message, self.fraction = message, fraction


class Scheduler:
    """Decides when tasks start, pause and stop. `launch` must run a task on another thread.

    That thread may call `is_cancelled` and the `wait_*` methods. All other methods belong to the GUI thread.
    """

    def __init__(self, launch: Callable[[Task], None], clock: Callable[[], float] = time.monotonic) -> None:
        self._launch, self._clock = launch, clock
        self._pending: dict[Hashable, Task] = {}
        self._running: dict[Hashable, Task] = {}
        self._detached: set[Task] = set()  # Cancelled tasks that still run but no longer block their key.
        self._panel_start_times: dict[Hashable, float] = {}
        self._top_priority = Priority.PANELS  # The highest among recent tasks that have delivered no result.
        self._first_curves_deadline = self._drag_deadline = 0.0
        self._priority_lowered = threading.Condition()

    @property
    def busy(self) -> bool:
        return bool(self._running or self._pending or self._detached)

    @property
    def active(self) -> list[Task]:
        """The tasks that are running and not cancelled."""
        return [task for task in self._running.values() if task.state != TaskState.CANCELLED]

    @property
    def writing(self) -> bool:
        return any(task.request.writes_file for task in (*self.active, *self._pending.values()))

    def submit(self, request: Request) -> None:
        """Queue `request` in place of its key's pending one. With a title and a free key, it starts at once."""
        key = request.key
        if (previous := self._running.get(key)) and previous.state == TaskState.REFINING:
            self._detach(previous)
        submit_time = self._pending[key].submit_time if key in self._pending else self._clock()
        task = self._pending[key] = Task(request, submit_time, message=request.title)
        self._top_priority = min(self._top_priority, request.priority)
        if request.title and key not in self._running:
            self._start(task)

    def prioritise_first_curves(self) -> None:
        """Let other tasks wait longer for the curves of a new genome. On first use, they all import modules."""
        self._first_curves_deadline = self._clock() + _FIRST_CURVES_DELAY_SECONDS

    def extend_drag(self) -> None:
        """Call for each step of a slider drag, a pan or a zoom."""
        self._drag_deadline = self._clock() + _DRAG_TIMEOUT_SECONDS

    def cancel(self, key: Hashable) -> None:
        self._pending.pop(key, None)
        if task := self._running.get(key):
            if task.state == TaskState.REFINING:
                self._detach(task)
            task.advance(TaskState.CANCELLED)

    def clear(self) -> None:
        """Cancel all tasks and stop tracking them."""
        for task in self._running.values():
            task.advance(TaskState.CANCELLED)
        for tasks in (self._pending, self._running, self._detached):
            tasks.clear()
        self._set_top_priority(Priority.PANELS)

    def start_curves(self) -> None:
        """Start all curve tasks that can run. Their kernels then overlap, and the GUI thread need not start each."""
        for task in self._get_startable_tasks():
            if task.request.priority == Priority.CURVES:
                self._start(task)

    def dispatch(self) -> bool:
        """Start the tasks that are due. Return whether to call again after DISPATCH_INTERVAL_SECONDS."""
        self.start_curves()
        now = self._clock()
        due = [task for task in (*self.active, *self._pending.values()) if task.state < TaskState.DELIVERED]
        is_delay_extended = now < self._first_curves_deadline and any(
            task.request.priority == Priority.CURVES for task in due
        )
        recent = [task for task in due if is_delay_extended or now - task.submit_time < _PRIORITY_DELAY_SECONDS]
        self._set_top_priority(min((task.request.priority for task in recent), default=Priority.PANELS))
        throttled = self._panel_start_times = {
            key: start for key, start in self._panel_start_times.items() if now - start < _PANEL_INTERVAL_SECONDS
        }
        for task in sorted(self._pending.values(), key=lambda task: task.request.priority):
            is_deferred = task in recent and self._should_defer(task.request.priority, now)
            if not (is_deferred or self._is_queued(task, now) or task.key in self._running or task.key in throttled):
                self._start(task)
        self.resume_yielded_tasks()
        return bool(recent or self._pending.keys() & throttled or (self._pending and now < self._drag_deadline))

    def resume_yielded_tasks(self) -> None:
        """Resume them if every curve and track task that can run has a result or has yielded too."""
        if all(
            task.request.priority == Priority.PANELS or task.state >= TaskState.COMPUTED or task.resume_event
            for task in (*self.active, *self._get_startable_tasks())
        ):
            for task in self.active:
                if task.resume_event:
                    task.resume_event.set()

    def record_delivery(self, task: Task, is_generator: bool) -> None:
        """Record that the GUI thread has handled, or discarded, a result of `task`."""
        task.advance(TaskState.REFINING if is_generator else TaskState.DELIVERED)
        if is_generator and task.state == TaskState.CANCELLED and self._running.get(task.key) is task:
            self._detach(task)

    def finish(self, task: Task) -> None:
        """Remove `task` after its thread has returned."""
        if task in self._detached:
            self._detached.remove(task)
        else:
            del self._running[task.key]

    def is_current(self, task: Task) -> bool:
        """Return whether `task` is neither cancelled nor superseded by a newer request."""
        return task.state != TaskState.CANCELLED and task.key not in self._pending

    def is_cancelled(self, task: Task) -> bool:
        """A superseded task counts as cancelled once it has a result or has worked for _CANCEL_DELAY_SECONDS."""
        return not self.is_current(task) and (
            task.state >= TaskState.COMPUTED or self._get_work_time(task) > _CANCEL_DELAY_SECONDS
        )

    def wait_for_higher_priority(self, task: Task) -> None:
        """Pause `task` while one of higher priority, such as a drag's next step, is due."""
        priority, paused_seconds = task.request.priority, task.paused_seconds
        if self._top_priority >= priority:
            return
        budget = _PRIORITY_DELAY_SECONDS + _MAX_PAUSE_RATIO * self._get_work_time(task) - paused_seconds
        start_time, timeout = self._clock(), min(max(budget, 0), _MAX_PAUSE_SECONDS)
        with self._priority_lowered:
            self._priority_lowered.wait_for(lambda: self._top_priority >= priority, timeout)
        task.paused_seconds = paused_seconds + self._clock() - start_time  # Its threads pause at the same time.

    def wait_until_resumed(self, task: Task) -> None:
        """Block until `task.resume_event` is set, the job is cancelled or _YIELD_TIMEOUT_SECONDS expires."""
        assert task.resume_event
        while not task.resume_event.wait(0.05) and self._get_run_time(task) < _YIELD_TIMEOUT_SECONDS:
            checkpoint()

    def _get_run_time(self, task: Task) -> float:
        return self._clock() - task.start_time

    def _get_work_time(self, task: Task) -> float:
        return self._get_run_time(task) - task.paused_seconds

    def _set_top_priority(self, priority: Priority) -> None:
        with self._priority_lowered:
            if priority > self._top_priority:
                self._priority_lowered.notify_all()
            self._top_priority = priority

    def _get_startable_tasks(self) -> list[Task]:
        return [task for key, task in self._pending.items() if key not in self._running]

    def _should_defer(self, priority: Priority, now: float) -> bool:
        # Short tasks of equal priority finish several times sooner in sequence than concurrently.
        return priority > self._top_priority or any(
            task.request.priority == priority
            and task.state < TaskState.DELIVERED
            and now - task.start_time < _TIME_SLICE_SECONDS
            for task in self.active
        )

    def _is_queued(self, task: Task, now: float) -> bool:
        """During a drag, tracks and panels take turns. Each further thread would delay the frames at the GIL."""
        max_seconds = _MAX_QUEUE_SECONDS.get(priority := task.request.priority, 0)
        if now >= self._drag_deadline or now - task.submit_time >= max_seconds:
            return False
        return any(
            Priority.CURVES < other.request.priority <= priority
            and other.state < TaskState.DELIVERED
            and now - other.start_time < max_seconds
            for other in self.active
        )

    def _start(self, task: Task) -> None:
        task.start_time = self._clock()
        task.advance(TaskState.RUNNING)
        self._running[task.key] = self._pending.pop(task.key)
        if task.request.priority == Priority.PANELS:
            self._panel_start_times[task.key] = task.start_time
        self._launch(task)

    def _detach(self, task: Task) -> None:
        """Cancel a generator that has had a result, and free its key without waiting for its next checkpoint."""
        task.advance(TaskState.CANCELLED)
        self._detached.add(self._running.pop(task.key))

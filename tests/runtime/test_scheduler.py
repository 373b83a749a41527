"""The scheduling policy on a manual clock, without threads or Qt."""

import subprocess
import sys
import threading

import pytest

from guiapp.runtime.scheduler import Priority, Request, Scheduler, TaskState


class ManualScheduler(Scheduler):
    """Records the tasks that it launches. Time passes only when a test sets `now`."""

    def __init__(self):
        self.now, self.launched = 0.0, []
        super().__init__(self.launched.append, lambda: self.now)

    def enqueue(self, key, priority=Priority.TRACKS, **options):
        request = Request(key=key, work=object, on_result=print, on_error=print, priority=priority, **options)
        self.submit(request)
        return request

    def start_task(self, key, priority=Priority.TRACKS):
        self.enqueue(key, priority)
        assert self.dispatch_at(self.now) == [key]
        return self.launched[-1]

    def dispatch_at(self, seconds):
        """Return the keys of the tasks that start."""
        self.now, launched_count = seconds, len(self.launched)
        self.dispatch()
        return [task.key for task in self.launched[launched_count:]]


@pytest.fixture
def scheduler():
    return ManualScheduler()


def test_scheduler_does_not_import_qt():
    script = "import sys, guiapp.runtime.scheduler; sys.exit('PySide6' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_only_newest_pending_request_starts_after_running_task_finishes(scheduler):
    first = scheduler.start_task("key")
    requests = [scheduler.enqueue("key") for _ in range(3)]
    assert scheduler.dispatch_at(1) == []
    scheduler.finish(first)
    assert scheduler.dispatch_at(1) == ["key"] and scheduler.launched[-1].request is requests[-1]
    scheduler.finish(scheduler.launched[-1])
    assert not scheduler.busy and not scheduler.dispatch()


@pytest.mark.parametrize(
    ("state", "seconds", "expected"),
    [(TaskState.RUNNING, 0.11, False), (TaskState.RUNNING, 0.13, True), (TaskState.COMPUTED, 0, True)],
)
def test_superseded_task_is_cancelled_after_delay_or_first_result(scheduler, state, seconds, expected):
    task = scheduler.start_task("key")
    task.advance(state)
    scheduler.now = seconds
    assert scheduler.is_current(task) and not scheduler.is_cancelled(task)
    scheduler.enqueue("key")
    assert not scheduler.is_current(task) and scheduler.is_cancelled(task) == expected


def test_late_result_does_not_revive_cancelled_task(scheduler):
    task = scheduler.start_task("key")
    scheduler.enqueue("key")
    scheduler.cancel("key")
    task.advance(TaskState.COMPUTED)
    scheduler.record_delivery(task, is_generator=False)
    assert scheduler.is_cancelled(task) and scheduler.busy and not scheduler.active
    scheduler.finish(task)
    assert not scheduler.busy


@pytest.mark.parametrize("is_generator", [False, True])
@pytest.mark.parametrize("events", ["deliver", "deliver cancel", "cancel deliver"])
def test_only_generator_with_result_releases_its_key_early(scheduler, events, is_generator):
    task = scheduler.start_task("key")
    for event in events.split():
        if event == "cancel":
            scheduler.cancel("key")
        else:
            scheduler.record_delivery(task, is_generator)
    scheduler.enqueue("key")
    assert scheduler.dispatch_at(0) == ["key"] * is_generator and scheduler.is_cancelled(task)
    scheduler.finish(task)
    assert scheduler.active == scheduler.launched[1:]


def test_tasks_start_in_priority_order_as_results_are_delivered(scheduler):
    for priority in reversed(Priority):
        scheduler.enqueue(priority.name, priority)
    for priority in Priority:
        assert scheduler.dispatch_at(0) == [priority.name]
        scheduler.record_delivery(scheduler.launched[-1], is_generator=False)


def test_resubmission_does_not_extend_priority_delay(scheduler):
    scheduler.enqueue("panel", Priority.PANELS)
    scheduler.now = 0.03
    scheduler.start_task("curve", Priority.CURVES)
    scheduler.enqueue("panel", Priority.PANELS)
    assert scheduler.dispatch()
    assert [scheduler.dispatch_at(seconds) for seconds in (0.039, 0.041)] == [[], ["panel"]]


def test_tasks_of_equal_priority_start_one_time_slice_apart(scheduler):
    for key in "ab":
        scheduler.enqueue(key)
    assert [scheduler.dispatch_at(seconds) for seconds in (0, 0.007, 0.009)] == [["a"], [], ["b"]]


def test_curves_start_together_and_before_the_next_dispatch(scheduler):
    for key, priority in (("track", Priority.TRACKS), ("a", Priority.CURVES), ("b", Priority.CURVES)):
        scheduler.enqueue(key, priority)
    scheduler.start_curves()
    assert [task.key for task in scheduler.launched] == ["a", "b"]


def test_panel_key_is_throttled(scheduler):
    scheduler.finish(scheduler.start_task("panel", Priority.PANELS))
    scheduler.enqueue("panel", Priority.PANELS)
    assert scheduler.dispatch_at(0.099) == [] and scheduler.dispatch()
    assert scheduler.dispatch_at(0.101) == ["panel"]


def test_request_with_title_starts_without_dispatch(scheduler):
    scheduler.enqueue("curve", Priority.CURVES)
    scheduler.enqueue("export", Priority.PANELS, title="Writing", writes_file=True)
    (task,) = scheduler.launched
    assert task.key == "export" and scheduler.writing
    scheduler.clear()
    assert scheduler.is_cancelled(task) and not scheduler.busy and not scheduler.writing


def test_yielded_task_resumes_when_curves_have_results(scheduler):
    model, curve = scheduler.start_task("model"), scheduler.start_task("curve", Priority.CURVES)
    model.resume_event = threading.Event()
    scheduler.resume_yielded_tasks()
    assert not model.resume_event.is_set()
    curve.advance(TaskState.COMPUTED)
    scheduler.resume_yielded_tasks()
    assert model.resume_event.is_set()


def test_old_task_pauses_for_curves_and_the_pause_does_not_count_towards_its_cancellation(scheduler, monkeypatch):
    monkeypatch.setattr("guiapp.runtime.scheduler._MAX_PAUSE_SECONDS", 60)
    task = scheduler.start_task("panel", Priority.PANELS)
    scheduler.now = 0.1
    curve = scheduler.start_task("curve", Priority.CURVES)
    scheduler.enqueue("panel", Priority.PANELS)
    task.paused_seconds = -10  # Extends the timeout of the pause, which runs on the real clock.
    thread = threading.Thread(target=scheduler.wait_for_higher_priority, args=[task])
    thread.start()
    thread.join(0.05)
    assert thread.is_alive()
    scheduler.record_delivery(curve, is_generator=False)
    scheduler.dispatch_at(0.2)
    thread.join()
    assert task.paused_seconds == pytest.approx(-9.9)
    task.paused_seconds = 0.1
    assert not scheduler.is_cancelled(task)
    scheduler.now = 0.23
    assert scheduler.is_cancelled(task)


def test_tracks_wait_longer_for_the_first_curves(scheduler):
    scheduler.prioritise_first_curves()
    scheduler.enqueue("track")
    scheduler.start_task("curve", Priority.CURVES)
    assert [scheduler.dispatch_at(seconds) for seconds in (0.2, 0.31)] == [[], ["track"]]


def dispatch_in_drag(scheduler, seconds):
    scheduler.now = seconds
    scheduler.extend_drag()
    return scheduler.dispatch_at(seconds)


def test_tracks_and_panels_take_turns_during_drag(scheduler):
    first = scheduler.start_task("first")
    scheduler.enqueue("panel", Priority.PANELS)
    scheduler.enqueue("second")
    scheduler.enqueue("curve", Priority.CURVES)
    assert dispatch_in_drag(scheduler, 0.1) == ["curve"]
    assert scheduler.dispatch()
    scheduler.finish(first)
    assert dispatch_in_drag(scheduler, 0.15) == ["second"]
    scheduler.finish(scheduler.launched[-1])
    assert dispatch_in_drag(scheduler, 0.16) == ["panel"]


def test_slow_task_delays_others_only_briefly_during_drag(scheduler):
    scheduler.start_task("slow")
    scheduler.enqueue("track")
    scheduler.enqueue("panel", Priority.PANELS)
    assert dispatch_in_drag(scheduler, 0.19) == []
    assert dispatch_in_drag(scheduler, 0.21) == ["track"]
    assert scheduler.dispatch_at(0.32) == ["panel"]  # The drag has paused.

import os
import sys
import threading

import pytest

from guiapp.runtime.errors import InputError
from guiapp.runtime.jobs import checkpoint, yield_to_higher_priority
from guiapp.runtime.scheduler import Priority
from guiapp.ui.state.worker import Worker


@pytest.fixture
def worker(qtbot):
    worker = Worker()
    yield worker
    worker.close()


def wait_until_idle(qtbot, worker):
    qtbot.waitUntil(lambda: not worker.busy)


def run_until_cancelled():
    while True:
        checkpoint()


def test_newest_request_replaces_pending_requests(qtbot, worker):
    gate, results = threading.Event(), []
    worker.submit("key", lambda: gate.wait() and "first", results.append)
    qtbot.waitUntil(lambda: bool(worker.active))
    for number in range(5):
        worker.submit("key", lambda number=number: number, results.append)
    gate.set()
    wait_until_idle(qtbot, worker)
    assert results == ["first", 4]


def test_superseded_long_job_is_cancelled(qtbot, worker):
    results = []
    worker.submit("key", run_until_cancelled, results.append)
    qtbot.waitUntil(lambda: bool(worker.active))
    worker.submit("key", lambda: "new", results.append)
    wait_until_idle(qtbot, worker)
    assert results == ["new"]


def test_new_request_does_not_wait_for_generator_superseded_before_its_delivery(qtbot, worker):
    has_resumed, gate, results = threading.Event(), threading.Event(), []

    def yield_preview():
        yield "old preview"
        has_resumed.set()
        gate.wait()

    worker.submit("key", yield_preview, results.append, priority=Priority.CURVES)
    worker.start_curves()
    has_resumed.wait()
    worker.submit("key", lambda: "new", results.append, priority=Priority.CURVES)
    try:
        qtbot.waitUntil(lambda: results == ["old preview", "new"])
    finally:
        gate.set()


def test_new_request_does_not_wait_for_superseded_generator(qtbot, worker):
    gate, results = threading.Event(), []

    def yield_results():
        yield "old preview"
        gate.wait()
        yield "old exact"

    worker.submit("key", yield_results, results.append)
    qtbot.waitUntil(lambda: bool(results))
    worker.submit("key", lambda: "new", results.append)
    qtbot.waitUntil(lambda: len(results) == 2)
    gate.set()
    wait_until_idle(qtbot, worker)
    assert results == ["old preview", "new"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a niceness for each thread")
def test_panel_threads_have_lower_priority_than_curves_and_user_jobs(qtbot, worker):
    niceness, default_niceness = {}, os.nice(0)
    worker.submit("panel", lambda: {"panel": os.nice(0)}, niceness.update)
    worker.submit("curve", lambda: {"curve": os.nice(0)}, niceness.update, priority=Priority.CURVES)
    worker.submit("export", lambda: {"export": os.nice(0)}, niceness.update, title="Export")
    wait_until_idle(qtbot, worker)
    assert niceness == {"panel": min(default_niceness + 5, 19), "curve": default_niceness, "export": default_niceness}
    assert os.nice(0) == default_niceness


def test_blocked_key_delays_no_other_key_and_cancel_discards_its_result(qtbot, worker):
    gate, results = threading.Event(), []
    worker.submit("slow", gate.wait, results.append)
    worker.submit("quick", lambda: (word for word in ("preview", "exact")), results.append)
    qtbot.waitUntil(lambda: len(results) == 2)
    worker.cancel("slow")
    gate.set()
    wait_until_idle(qtbot, worker)
    assert results == ["preview", "exact"]


def test_work_runs_off_main_thread_and_errors_are_signalled(qtbot, worker):
    def raise_error():
        raise InputError(f"main: {threading.current_thread() is threading.main_thread()}")

    with qtbot.waitSignal(worker.failed) as failure:
        worker.submit("key", raise_error)
    assert failure.args == ["main: False"]


def test_yielded_job_resumes_after_tracks_have_results(qtbot, worker):
    gate, order = threading.Event(), []
    worker.submit("model", lambda: yield_to_higher_priority() or order.append("model"), priority=Priority.TRACKS)
    worker.submit("curve", lambda: gate.wait() and order.append("curve"), priority=Priority.CURVES)
    qtbot.waitUntil(lambda: any(task.resume_event for task in worker.active))
    worker.submit("other", lambda: None, lambda _: gate.set())
    wait_until_idle(qtbot, worker)
    assert order == ["curve", "model"]


def test_held_results_arrive_in_order_after_the_block(qtbot, worker):
    results, is_computed = [], threading.Event()

    def yield_numbers():
        yield from range(3)
        is_computed.set()

    with worker.hold_results():
        worker.submit("key", yield_numbers, results.append)
        qtbot.waitUntil(is_computed.is_set)
        qtbot.wait(10)
        assert results == []
    wait_until_idle(qtbot, worker)
    assert results == [0, 1, 2]

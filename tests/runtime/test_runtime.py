import itertools
import os
import threading

import numpy as np
import pytest

from guiapp.runtime.errors import InputError
from guiapp.runtime.jobs import (
    Cancelled,
    Job,
    get_thread_count,
    job_context,
    parallel_map,
    prefetching,
    report_progress,
    using_threads,
)
from guiapp.runtime.lru_cache import LruCache
from guiapp.runtime.vector_math import exp2, log2
from guiapp.runtime.worker_process import WorkerProcess, run_in_subprocess


def test_vector_math_matches_numpy():
    values = np.geomspace(1e-300, 1e300, 2001)
    np.testing.assert_allclose([log2(x) for x in values], np.log2(values), rtol=1e-14, atol=1e-15)
    powers = np.linspace(-1000, 1000, 3001)
    np.testing.assert_allclose([exp2(x) for x in powers], np.exp2(powers), rtol=1e-14)


@pytest.mark.parametrize("threads", [1, 3])
def test_parallel_map_preserves_order_and_stops_when_cancelled(threads):
    processed = []
    with using_threads(threads):
        assert list(parallel_map(str, range(50))) == [str(number) for number in range(50)]
        with job_context(Job(lambda: len(processed) >= 5)), pytest.raises(Cancelled):
            list(parallel_map(processed.append, range(1000)))
    assert len(processed) < 10


@pytest.mark.parametrize(("threads", "expected_count"), [(1, 2), (3, 7)])
def test_parallel_map_reads_a_bounded_number_of_items_ahead(threads, expected_count):
    items = itertools.count()
    with using_threads(threads):
        results = parallel_map(str, items)
        assert next(results) == "0"
        results.close()
    assert next(items) == expected_count


def test_parallel_map_propagates_job_and_runs_nested_map_on_calling_thread():
    def run_nested_map(item):
        report_progress("Mapping", item)
        return get_thread_count(), set(parallel_map(lambda _: threading.get_ident(), "ab")) - {threading.get_ident()}

    fractions = []
    with using_threads(3), job_context(Job(on_progress=lambda message, fraction: fractions.append(fraction))):
        assert list(parallel_map(run_nested_map, range(20))) == [(1, set())] * 20
    assert sorted(fractions) == list(range(20))


@pytest.mark.parametrize(("threads", "expected_counts"), [(1, [1]), (2, [1, 1]), (5, [2, 3])])
def test_prefetching_divides_the_threads(threads, expected_counts):
    counts = []
    with using_threads(threads):
        with prefetching(lambda: counts.append(get_thread_count())):
            counts.append(get_thread_count())
        assert get_thread_count() == threads
    assert sorted(counts) == expected_counts


def test_prefetching_raises_the_error_of_its_function():
    with using_threads(2), pytest.raises(ZeroDivisionError), prefetching(lambda: 1 / 0):
        pass


def test_lru_cache_evicts_least_recently_used_entry():
    cache = LruCache(capacity=25_000)
    for key in "abac":
        cache.get(key, lambda: np.zeros(10_000, np.uint8))
    assert [key in cache for key in "abc"] == [True, False, True]


def test_lru_cache_builds_entry_once_for_two_threads():
    cache, building, release = LruCache(), threading.Event(), threading.Event()
    first = threading.Thread(target=cache.get, args=("key", lambda: building.set() or release.wait()))
    first.start()
    building.wait()
    with job_context(Job(lambda: release.set() or False)):
        assert cache.get("key", lambda: "built twice") is True
    first.join()


def test_cache_stays_usable_while_a_waiting_job_is_at_a_checkpoint():
    cache, building, release, values = LruCache(), threading.Event(), threading.Event(), []

    def read_on_other_thread():
        reader = threading.Thread(target=lambda: values.append(cache.get("other", lambda: 1)))
        reader.start()
        reader.join(5)
        values.append("checked")
        return True

    builder = threading.Thread(target=cache.get, args=["key", lambda: building.set() or release.wait()])
    builder.start()
    building.wait()
    with job_context(Job(is_cancelled=read_on_other_thread)), pytest.raises(Cancelled):
        cache.get("key", object)
    release.set()
    builder.join()
    assert values == [1, "checked"]


def test_worker_process_propagates_results_errors_and_progress():
    reports = []
    with job_context(Job(on_progress=lambda *report: reports.append(report))), WorkerProcess() as process:
        assert process.call(os.getpid) != os.getpid()
        with pytest.raises(ValueError, match="invalid literal"):
            process.call(int, "x")
        process.call(report_progress, "Working", 0.5)
    assert reports == [("Working", 0.5)]


def test_worker_process_reports_crash_and_exits_when_cancelled():
    with pytest.raises(InputError, match="stopped early"):
        run_in_subprocess(os._exit, 1)
    process = WorkerProcess()
    with job_context(Job(lambda: True)), pytest.raises(Cancelled):
        process.call(input)
    assert not process.is_alive

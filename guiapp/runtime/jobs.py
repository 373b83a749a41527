"""Cancellation, progress and threads. The current job is a context variable, so callees need no argument."""

import operator
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
lazy from concurrent.futures import ThreadPoolExecutor


class Cancelled(BaseException):
    """Raised at a checkpoint. Not an Exception, so that error handling never swallows it."""


@dataclass(frozen=True)
class Job:
    """The callbacks behind `checkpoint`, `report_progress` and `yield_to_higher_priority`."""

    is_cancelled: Callable[[], bool] = lambda: False
    on_progress: Callable[[str, float | None], None] = lambda message, fraction: None
    on_yield: Callable[[], None] = lambda: None


_DEFAULT_JOB = Job()
_job: ContextVar[Job] = ContextVar("job", default=_DEFAULT_JOB)
_threads: ContextVar[int | None] = ContextVar("threads", default=None)


@contextmanager
def job_context(job: Job) -> Iterator[None]:
    token = _job.set(job)
    try:
        yield
    finally:
        _job.reset(token)


@contextmanager
def using_threads(count: int | None) -> Iterator[None]:
    """Compute on `count` threads inside the block; None means every core."""
    token = _threads.set(count)
    try:
        yield
    finally:
        _threads.reset(token)


def get_thread_count() -> int:
    return _threads.get() or os.process_cpu_count() or 1


def lower_thread_priority() -> None:
    """Increase the calling thread's nice value by 5 (Linux only; irreversible).

    The increment is small to avoid priority inversion on the GIL.
    """
    if sys.platform == "linux":  # Elsewhere, the nice value applies to the whole process.
        os.nice(5)


def checkpoint() -> None:
    """Raise Cancelled if the current job was cancelled. Long work calls this at least every 100 ms."""
    if _job.get().is_cancelled():
        raise Cancelled


def sleep_cancellably(seconds: float) -> None:
    """Sleep for `seconds`, raising Cancelled as soon as the job is cancelled."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        checkpoint()
        time.sleep(0.002)


def yield_to_higher_priority() -> None:
    """Call before slow work that can be deferred. In the window, it waits until the tracks are drawn."""
    _job.get().on_yield()


def suppress_yielding() -> AbstractContextManager[None]:
    """Return a context in which `yield_to_higher_priority` does nothing."""
    return job_context(replace(_job.get(), on_yield=_DEFAULT_JOB.on_yield))


def report_progress(message: str, fraction: float | None = None) -> None:
    """Report the current step and, if known, the completed `fraction`. This is also a checkpoint."""
    checkpoint()
    _job.get().on_progress(message, fraction)


@contextmanager
def prefetching(fill_cache: Callable[[], object]) -> Iterator[None]:
    """Run `fill_cache` on half of the threads while the block runs on the others. With one thread, it is skipped.

    This keeps all cores busy during the serial steps of the block.
    """
    thread_count = get_thread_count()
    if thread_count == 1:
        yield
        return
    with ThreadPoolExecutor(1, "prefetch") as pool:
        with using_threads(thread_count // 2):
            future = pool.submit(copy_context().run, fill_cache)
        with using_threads(thread_count - thread_count // 2):
            yield
    future.result()


def parallel_map[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Map in order on several threads. The look-ahead is two items per thread, which bounds memory.

    Only nogil kernels and large NumPy calls run faster. A nested map runs on its caller's thread.
    """

    def process_item(item: Item) -> Result:
        checkpoint()
        return function(item)

    def process_item_serially(item: Item) -> Result:
        with using_threads(1):
            return process_item(item)

    tail = iter(items)
    head = list(islice(tail, 2))
    threads = get_thread_count()
    if threads == 1 or len(head) < 2:
        yield from map(process_item, chain(head, tail))
        return
    # A pool per call: a long export must not queue in front of a slider's work.
    pool = ThreadPoolExecutor(threads, "compute")
    calls = (partial(copy_context().run, process_item_serially, item) for item in chain(head, tail))
    try:
        yield from pool.map(operator.call, calls, buffersize=2 * threads)
    finally:
        pool.shutdown(cancel_futures=True)

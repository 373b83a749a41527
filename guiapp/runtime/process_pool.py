"""An executor that runs calls in subprocesses. A process that dies fails only its current call."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from guiapp.runtime.jobs import Job, job_context
from guiapp.runtime.worker_process import WorkerProcess


class WorkerProcessPool(ThreadPoolExecutor):
    """Unlike a `ProcessPoolExecutor`, it needs no `__main__` guard. Shutting it down kills the running calls."""

    def __init__(self, workers: int) -> None:
        super().__init__(workers, "child")
        self._processes: dict[int, WorkerProcess] = {}  # By thread ID.
        self._closing = threading.Event()

    def submit[Result, **Arguments](
        self, function: Callable[Arguments, Result], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Future[Result]:
        return super().submit(self._call, partial(function, *args, **kwargs))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._closing.set()
        super().shutdown(cancel_futures=True)
        for process in self._processes.values():
            process.close()

    def _call[Result](self, function: Callable[[], Result]) -> Result:
        process = self._processes.get(threading.get_ident())
        if process is None or not process.is_alive:
            if process:
                process.close()
            process = self._processes[threading.get_ident()] = WorkerProcess()
        with job_context(Job(self._closing.is_set)):
            return process.call(function)

"""Runs pure-Python work in a subprocess, where it cannot hold the window's GIL.

multiprocessing would re-import the user's `__main__`, so the subprocess runs this module instead.
"""

import gc
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

from guiapp.runtime.errors import InputError
from guiapp.runtime.garbage_collection import BULK_THRESHOLD
from guiapp.runtime.jobs import Job, checkpoint, job_context, report_progress


class WorkerProcess:
    """A subprocess that serves one call at a time. Progress, errors and cancellation propagate."""

    def __init__(self) -> None:
        # A BLAS thread pool in each subprocess would slow its start and compete with the others for cores.
        environment = {"OPENBLAS_NUM_THREADS": "1", **os.environ}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            start_new_session=True,  # Ctrl+C is for the parent, which then kills the subprocess.
        )
        self._messages: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self._is_channel_open = True
        self._reader = threading.Thread(target=self._read_messages, daemon=True)
        self._reader.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    @property
    def is_alive(self) -> bool:
        """A process that crashes closes its channel before `poll` reports its exit, and can answer no more calls."""
        return self._is_channel_open and self._process.poll() is None

    def call[Result](self, function: Callable[..., Result], *arguments: object) -> Result:
        """Call an importable function. Cancelling the job kills the process."""
        assert self._process.stdin
        with suppress(OSError):  # The reader thread reports a subprocess that has died.
            pickle.dump((function, arguments), self._process.stdin, pickle.HIGHEST_PROTOCOL)
            self._process.stdin.flush()
        try:
            kind, payload = self._wait_for_reply()
        except BaseException:
            self.close()
            raise
        if kind == "error":
            raise payload
        return payload

    def close(self) -> None:
        self._process.kill()
        self._reader.join()
        with suppress(OSError):
            self._process.__exit__(None, None, None)

    def _wait_for_reply(self) -> tuple[str, Any]:
        while True:
            checkpoint()
            with suppress(queue.Empty):
                kind, payload = self._messages.get(timeout=0.05)
                if kind != "progress":
                    return kind, payload
                report_progress(*payload)

    def _read_messages(self) -> None:
        assert self._process.stdout
        try:
            while True:
                self._messages.put(pickle.load(self._process.stdout))
        except EOFError, pickle.UnpicklingError:
            failure: Exception = InputError("A background process stopped early. The computer may be out of memory.")
        except Exception as error:
            failure = error
        self._is_channel_open = False  # Before the caller sees the failure and reuses the process.
        self._messages.put(("error", failure))


def run_in_subprocess[Result](function: Callable[..., Result], *arguments: object) -> Result:
    with WorkerProcess() as process:
        return process.call(function, *arguments)


def _serve_calls() -> None:
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # A library that prints must not corrupt the channel.
    gc.set_threshold(BULK_THRESHOLD)  # Each collection would traverse the objects that importing and parsing create.
    send_lock = threading.Lock()

    def send_message(kind: str, payload: object) -> None:
        with send_lock:
            pickle.dump((kind, payload), channel, pickle.HIGHEST_PROTOCOL)
            channel.flush()

    job = Job(on_progress=lambda message, fraction: send_message("progress", (message, fraction)))
    with suppress(EOFError, BrokenPipeError), job_context(job):
        while True:
            function, arguments = pickle.load(sys.stdin.buffer)
            try:
                send_message("result", function(*arguments))
            except Exception as error:
                send_message("error", error)


if __name__ == "__main__":
    _serve_calls()

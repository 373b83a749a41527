"""Compiles numba kernels in a subprocess, which writes the result to the kernel cache."""

import atexit
import importlib
import threading
from typing import Any

from guiapp.runtime.jobs import Job, job_context
lazy from guiapp.runtime.worker_process import WorkerProcess


def _compile_kernel(module: str, name: str, signature: Any) -> None:
    getattr(importlib.import_module(module), name).compile(signature)


class Compiler:
    """Disabled until a window enables it, because a command has no GUI thread to keep responsive."""

    def __init__(self) -> None:
        self.enabled = False
        self._process: WorkerProcess | None = None
        self._lock = threading.Lock()
        atexit.register(self.close)

    def compile(self, module: str, name: str, signature: Any) -> None:
        # Not cancellable: a moving slider would otherwise restart the same compilation indefinitely.
        with self._lock, job_context(Job()):
            if self._process is None or not self._process.is_alive:
                self.close()
                self._process = WorkerProcess()
            self._process.call(_compile_kernel, module, name, signature)

    def close(self) -> None:
        if self._process:
            self._process.close()


compiler = Compiler()

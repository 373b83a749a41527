"""Process-wide settings that shorten the GUI thread's waits for the GIL and the garbage collector."""

import ctypes
import gc
import platform
import sys
from functools import cache

from PySide6.QtCore import QObject

from guiapp.runtime.compiler import compiler
from guiapp.ui.state.session import Session
lazy from guiapp.coding import counts, measures, null, segmentation
lazy from guiapp.runtime.kernel import start_runtime

_M_ARENA_MAX = -8  # The mallopt parameter, from glibc's malloc.h.


class _GenomeCollector(QObject):
    """Frees a replaced genome. It forms reference cycles with its cache, and full collections are rare."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._cache: object = None
        session.worker.idle.connect(self._collect_if_replaced)

    def _collect_if_replaced(self) -> None:
        if self._session.is_open and self._session.genome.cache is not self._cache:
            is_replaced, self._cache = self._cache is not None, self._session.genome.cache
            if is_replaced:
                gc.unfreeze()  # Frozen widgets that have been deleted since may refer to it.
                gc.collect()
                gc.freeze()


def reduce_gui_latency(window: QObject, session: Session) -> None:
    """Configure the interpreter for short frames. Call this once `window` is built, before it runs any analysis."""
    _prepare_process()
    # A full collection would otherwise traverse all of the imported objects in the middle of a frame.
    gc.freeze()
    gc.enable()  # The command starts without it.
    window.destroyed.connect(lambda: gc.unfreeze())  # The window itself is frozen too.
    _GenomeCollector(session)


@cache
def _prepare_process() -> None:
    # Starting the kernels' runtime holds the GIL for a long time, so it runs up front.
    start_runtime()
    _ = counts, measures, null, segmentation  # Resolves the imports that the first curves need.
    compiler.enabled = True
    if platform.libc_ver()[0] == "glibc":
        # With an arena for each worker thread, freed arrays would keep hundreds of megabytes resident.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)
    # Every call into Qt releases the GIL, and by default a busy thread would then keep it for 5 ms.
    sys.setswitchinterval(0.0001)

"""Reads byte ranges of a file, and fails once the file has been modified."""

import os
import threading
import weakref
from pathlib import Path
from typing import IO, Any

from guiapp.runtime.errors import InputError


class RandomAccessFile:
    """Sliced like `bytes`, from any thread or process. It avoids mmap, whose pages would stay resident."""

    def __init__(self, path: Path, stamp: tuple[int, int] | None = None) -> None:
        self.path = path.resolve()
        self.stamp = stamp or _get_stamp(self.path.stat())
        self._lock = threading.Lock()
        self._file: IO[bytes] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.path, self.stamp)

    def __len__(self) -> int:
        return self.stamp[0]

    def __getitem__(self, span: slice) -> bytes:
        start, stop, _ = span.indices(self.stamp[0])
        with self._lock:
            if self._file is None:
                self._file = self.open()
                weakref.finalize(self, self._file.close)
            self._file.seek(start)
            data = self._file.read(max(stop - start, 0))
            self._check_unmodified(os.fstat(self._file.fileno()))
        return data

    def open(self) -> IO[bytes]:
        try:
            self._check_unmodified(self.path.stat())
            return self.path.open("rb")
        except OSError as error:
            raise InputError(f"Cannot read {self.path} any more: {error.strerror}. Open it again.") from error

    def _check_unmodified(self, status: os.stat_result) -> None:
        if _get_stamp(status) != self.stamp:
            raise InputError(f"{self.path} has changed since it was opened. Open it again.")


def _get_stamp(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns

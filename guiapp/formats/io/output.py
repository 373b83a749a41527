"""The target of an export: a file or stream, compressed if its name ends in .gz, or standard output (None)."""

import io
import os
import sys
from collections.abc import Buffer, Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

lazy from xopen import xopen

from guiapp.runtime.errors import InputError
from guiapp.runtime.files import is_stream, open_stream, write_atomically

type Target = str | os.PathLike[str] | None

_MAX_UNSYNCED_BYTES = 32_000_000


class _SyncedWriter(io.BufferedWriter):
    """Calls fsync periodically, because one long fsync at the end could not be cancelled."""

    _unsynced_bytes = 0

    def write(self, data: Buffer, /) -> int:
        byte_count = super().write(data)
        self._unsynced_bytes += byte_count
        if self._unsynced_bytes > _MAX_UNSYNCED_BYTES:
            os.fsync(self.fileno())
            self._unsynced_bytes = 0
        return byte_count


def parse_extension(path: str | Path, allowed: Collection[str]) -> str:
    """Return the extension in lower case and without the dot. Raises InputError if it is not in `allowed`."""
    if (extension := Path(path).suffix.lower()[1:]) not in allowed:
        raise InputError(f"Cannot tell the format of {path}. End its name in .{', .'.join(allowed)}.")
    return extension


def is_compressed(target: Target) -> bool:
    return str(target).lower().endswith(".gz")


@contextmanager
def open_output(target: Target, needs_seek: bool = False) -> Iterator[IO[bytes]]:
    """Yield a binary stream. A file is replaced atomically when the block succeeds.

    A FIFO or device is written directly or, with `needs_seek`, through a temporary file.
    """
    if target is None:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with ExitStack() as stack:
        if is_stream(target) and not needs_seek:
            file = stack.enter_context(open_stream(Path(target)))
        else:
            path = stack.enter_context(write_atomically(Path(target)))
            # The file is empty. Truncating it would make ext4 flush it on closing, even after a cancellation.
            file = stack.enter_context(_SyncedWriter(io.FileIO(path, "r+")))
        yield stack.enter_context(xopen(file, "wb", threads=0, format="gz")) if is_compressed(target) else file

"""Opens files with oxbow, and translates its errors, which do not name the file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import IO, Any

from guiapp.formats.io.random_access_file import RandomAccessFile
from guiapp.runtime.errors import InputError
from guiapp.runtime.jobs import Cancelled


@contextmanager
def open_scanner(
    create_scanner: Callable[[IO[bytes]], Any], subject: str, file: RandomAccessFile | bytes
) -> Iterator[tuple[Any, IO[bytes]]]:
    """Yield a new scanner and its stream, since neither can be shared between threads. `subject` starts errors."""
    with (
        BytesIO(file) if isinstance(file, bytes) else file.open() as stream,
        translate_errors(lambda error: f"{subject} is truncated or damaged. Copy it again."),
    ):
        yield create_scanner(stream), stream


@contextmanager
def translate_errors(describe_error: Callable[[BaseException], str]) -> Iterator[None]:
    """Raise an error of oxbow as an InputError."""
    try:
        yield
    except GeneratorExit, KeyboardInterrupt, MemoryError, Cancelled, InputError:
        raise
    except BaseException as error:  # A Rust panic is not an Exception.
        raise InputError(describe_error(error)) from error

"""Application directories and atomic file writes."""

import os
import re
import stat
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO
lazy import shutil
lazy from tempfile import TemporaryDirectory

lazy import platformdirs

from guiapp.runtime.errors import InputError
from guiapp.runtime.input_guard import check_not_input

PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1]
_MAX_NAME_BYTES = 100  # The part of a file's name that its temporary file's name includes.
_DESCRIPTOR_PATH = re.compile(r"/(?:dev|proc/self)/fd/(\d+)")
_STANDARD_DESCRIPTORS = {"/dev/stdout": 1, "/dev/stderr": 2}
_BACKGROUND_DELETE_BYTES = 100_000_000


def get_resource_path(name: str) -> Path:
    """Return the path of a bundled file: inside the package in a wheel, beside it in a checkout."""
    packaged = PACKAGE_DIRECTORY / "resources"
    return (packaged if packaged.is_dir() else PACKAGE_DIRECTORY.parent / "resources") / name


def example_path() -> Path:
    """Return the path of the bundled, annotated genome of Chlamydia trachomatis."""
    return get_resource_path("example.gbk.gz")


def get_cache_directory() -> Path:
    """Return the directory for data that can be recomputed."""
    return platformdirs.user_cache_path("framescope", appauthor=False)


def get_state_directory() -> Path:
    """Return the directory for preferences, presets and unsaved work."""
    return Path(os.environ.get("FRAMESCOPE_STATE") or platformdirs.user_data_path("framescope", False))


def truncate_name(name: str, max_bytes: int) -> str:
    """Return the whole characters in the first `max_bytes` of `name`. File systems limit names in bytes."""
    return os.fsencode(name)[:max_bytes].decode(errors="ignore")


def is_stream(path: str | os.PathLike[str]) -> bool:
    """Whether `path` is a FIFO, a device or an open file descriptor, which must be written to and not replaced."""
    with suppress(OSError, ValueError):
        mode = Path(path).stat().st_mode
        return not stat.S_ISDIR(mode) and (not stat.S_ISREG(mode) or _get_descriptor(path) is not None)
    return False


def _get_descriptor(path: str | os.PathLike[str]) -> int | None:
    text = Path(path).as_posix()
    return int(match[1]) if (match := _DESCRIPTOR_PATH.fullmatch(text)) else _STANDARD_DESCRIPTORS.get(text)


@contextmanager
def open_stream(path: str | Path) -> Iterator[IO[bytes]]:
    """Open a `path` for which `is_stream` is true."""
    check_not_input(path)
    descriptor = _get_descriptor(path)  # Reopening its path would truncate a redirected standard output.
    with _report_write_errors(path), open(path if descriptor is None else os.dup(descriptor), "wb") as stream:  # noqa: PTH123
        yield stream


@contextmanager
def write_atomically(path: str | Path, document_type: str = "") -> Iterator[Path]:
    """Yield a temporary path that replaces `path`, or is copied to a stream, only if the block succeeds.

    Every output file is written here, so this is where inputs are protected: see `check_not_input`.
    """
    check_not_input(path, document_type)
    open_temporary = _copy_to_stream if is_stream(path) else _replace_file
    with _report_write_errors(path), open_temporary(path) as temporary_path:
        yield temporary_path
        check_not_input(path, document_type)  # The block may have read more files.


@contextmanager
def _report_write_errors(path: str | Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # The reader has all it needs, as with `head`.
        raise
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}. Choose another path.") from error


@contextmanager
def _copy_to_stream(path: str | Path) -> Iterator[Path]:
    # The stream is opened first, so that its reader gets an end of file even if the block fails.
    with open_stream(path) as stream, TemporaryDirectory() as directory:
        (temporary_path := Path(directory, "output")).touch()
        yield temporary_path
        with temporary_path.open("rb") as file:
            shutil.copyfileobj(file, stream)


@contextmanager
def _replace_file(path: str | Path) -> Iterator[Path]:
    target = Path(path).resolve()
    if target.is_dir():
        raise InputError(f"Cannot write {path}: it is a directory. Give a file name.")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"Cannot write {path}: it is read-only. Choose another name.")
    temporary_path = target.with_name(f".{os.urandom(4).hex()}.{truncate_name(target.name, _MAX_NAME_BYTES)}")
    temporary_path.touch(exist_ok=False)
    try:
        yield temporary_path
        with temporary_path.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, temporary_path)
        temporary_path.replace(target)
    finally:
        _delete_file(temporary_path)


def _delete_file(path: Path) -> None:
    """Delete a large file in the background: a gigabyte takes 0.3 s, which would delay cancellation."""
    if path.exists() and path.stat().st_size > _BACKGROUND_DELETE_BYTES:
        threading.Thread(target=path.unlink, args=[True], daemon=False).start()
    else:
        path.unlink(missing_ok=True)


def remove_temporary_files(directory: Path, names: Iterable[str]) -> None:
    """Remove the temporary files that `write_atomically` left for `names` when its process was killed."""
    suffixes = {truncate_name(name, _MAX_NAME_BYTES) for name in names}
    for path in directory.glob(f".{'[0-9a-f]' * 8}.*"):
        if path.name[10:] in suffixes:
            with suppress(OSError):
                path.unlink()

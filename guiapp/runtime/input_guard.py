"""Prevents an operation from overwriting its own input files.

An operation runs inside `protect_inputs`, readers call `register_input`, and the atomic writer calls
`check_not_input`. Outside such a block nothing is protected, so a script may read a result and later replace it.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from guiapp.runtime.errors import InputError

type PathLike = str | os.PathLike[str]
type _FileId = tuple[int, int]  # Device and inode, so that links and other spellings of a path compare equal.

_inputs: ContextVar[dict[_FileId, tuple[PathLike, str]] | None] = ContextVar("inputs", default=None)


@contextmanager
def protect_inputs(paths: Iterable[PathLike] = ()) -> Iterator[None]:
    """Protect `paths`, every file that is read in the block, and the inputs of enclosing blocks."""
    inputs = _inputs.get()
    token = _inputs.set({} if inputs is None else inputs)
    try:
        for path in paths:
            register_input(path)
        yield
    finally:
        _inputs.reset(token)


def register_input(path: PathLike, document_type: str = "") -> None:
    """A file with a `document_type`, such as "preset", may still be replaced by a document of that type."""
    inputs = _inputs.get()
    if inputs is not None and (file_id := _get_file_id(path)):
        inputs.setdefault(file_id, (path, document_type))


def check_not_input(path: PathLike, document_type: str = "") -> None:
    """Raise InputError if writing a file of `document_type` to `path` would replace a protected input."""
    inputs = _inputs.get()
    if not inputs or (file_id := _get_file_id(path)) is None or file_id not in inputs:
        return
    input_path, input_type = inputs[file_id]
    is_update = bool(document_type) and document_type == input_type
    if not is_update and _get_file_id(input_path) == file_id:  # A deleted input's inode may have been reused.
        raise InputError(f"Cannot write {path}: it is one of the inputs. Choose another name.")


def _get_file_id(path: PathLike) -> _FileId | None:
    try:
        status = Path(path).expanduser().stat()
    except OSError, ValueError:
        return None
    return status.st_dev, status.st_ino

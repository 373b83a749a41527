"""Finds an input file of a project after it has been moved or renamed."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from guiapp.project.inputs import InputFile, hash_file
from guiapp.project.storage.preferences import get_known_path
from guiapp.runtime.jobs import checkpoint

_MAX_ENTRIES = 20_000  # Scanned under the project's directory, and again under its parent.


def locate_source(source: InputFile, directory: Path, hints: Sequence[Path], notes: list[str]) -> InputFile | None:
    """Return `source` with its current path and checksum, and append to `notes` if either changed.

    A missing file is replaced by one with the same checksum, or else by a path in `hints` with the same name.
    """
    assert source.path
    path: Path | None = source.path
    if not source.path.is_file():
        name = source.path.name
        likely = [*hints, get_known_path(source.checksum), directory / name]
        likely += [hint.parent / name for hint in hints]
        scanned = (islice(_walk_directory(top), _MAX_ENTRIES) for top in (directory, directory.parent))
        same_content = (other for other in chain(likely, *scanned) if other and _has_checksum(other, source))
        same_name = (hint for hint in hints if hint.name == name and hint.is_file())
        if not (path := next(chain(same_content, same_name), None)):
            return None
        notes.append(f"{source.name} has moved. It was found at {path}.")
    current = replace(source, path=path).with_checksum()
    if source.checksum and current.checksum != source.checksum:
        notes.append(f"{source.name} has changed since the project was saved.")
    elif current.mtime != source.mtime:
        notes.append(f"{source.name} has been written or copied since the project was saved, and may differ.")
    return current


def _has_checksum(path: Path, source: InputFile) -> bool:
    with suppress(OSError):
        return path.is_file() and path.stat().st_size == source.size and hash_file(path) == source.checksum
    return False


def _walk_directory(top: Path) -> Iterator[Path]:
    """Yield the entries breadth first. Hidden directories, symlinks and the file system root are not entered."""
    queue = deque([top] if top != top.parent else [])
    while queue:
        checkpoint()
        with suppress(OSError), os.scandir(queue.popleft()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False) and not entry.name.startswith("."):
                    queue.append(Path(entry))
                yield Path(entry)

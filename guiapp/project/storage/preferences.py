"""User preferences that persist between launches. A failure to read or write them is never an error."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from guiapp.project.storage.json_files import write_json
from guiapp.runtime.errors import InputError
from guiapp.runtime.files import get_state_directory

_VERSION = 1
_FILE_NAME = "preferences.json"
_MAX_RECENT_GROUPS = 10
_MAX_KNOWN_PATHS = 200


def get_preference[Kind](name: str, default: Kind) -> Kind:
    """Return the stored value if it has the type of `default`, and otherwise `default`."""
    value = _read_preferences().get(name)
    return value if isinstance(value, type(default)) else default


def save_preferences(**values: object) -> None:
    """Each keyword is a stored key. Other keys keep their values."""
    with suppress(OSError, InputError):
        get_state_directory().mkdir(parents=True, exist_ok=True)
        write_json(get_state_directory() / _FILE_NAME, _read_preferences() | values | {"version": _VERSION})


def list_recent_files() -> list[list[Path]]:
    """Return the groups of files that were open together, newest first."""
    groups = (group for group in get_preference("recent", list[Any]()) if isinstance(group, list) and group)
    return [[Path(str(path)) for path in group] for group in groups]


def add_recent_files(paths: Iterable[Path]) -> None:
    if newest := list(paths):
        groups = [newest, *(group for group in list_recent_files() if group[0] != newest[0])]
        save_preferences(recent=[list(map(str, group)) for group in groups[:_MAX_RECENT_GROUPS]])


def get_known_path(checksum: str) -> Path | None:
    """Return the last path of the input with `checksum`. Project files contain no absolute paths."""
    path = get_preference("places", dict[str, Any]()).get(checksum)
    return Path(str(path)) if path else None


def add_known_paths(paths: dict[str, Path]) -> None:
    """Store `paths` by checksum. The oldest entries are dropped."""
    items = [item for item in get_preference("places", dict[str, Any]()).items() if item[0] not in paths]
    items += [(checksum, str(path)) for checksum, path in paths.items()]
    save_preferences(places=dict(items[-_MAX_KNOWN_PATHS:]))


def _read_preferences() -> dict[str, Any]:
    with suppress(OSError, ValueError, RecursionError):
        stored = json.loads((get_state_directory() / _FILE_NAME).read_bytes())
        if isinstance(stored, dict) and stored.get("version") == _VERSION:
            return stored
    return {}

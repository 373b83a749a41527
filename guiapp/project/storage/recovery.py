"""Recovery copies of unsaved work, stored as project files in the state directory."""

import glob
import secrets
import time
from contextlib import suppress
from copy import replace
from pathlib import Path

import msgspec

from guiapp.project.project import Project
from guiapp.project.storage.json_files import read_revision, write_json
from guiapp.project.storage.project_file import Document, read_document, write_document
from guiapp.project.storage.project_format import SUFFIX
from guiapp.runtime.errors import InputError
from guiapp.runtime.files import get_state_directory

_MAX_MINOR_COPIES = 5


class RecoveryEntry(msgspec.Struct, frozen=True):
    """The metadata of a recovery copy, stored as JSON beside it. `msgspec.field` names the fixed keys."""

    key: str
    title: str
    project_path: str = msgspec.field(name="home")  # The file that the work started from, or "".
    timestamp: float = msgspec.field(name="time")
    is_minor: bool = msgspec.field(name="minor", default=False)  # Only settings and tracks, at a normal exit.
    is_postponed: bool = msgspec.field(name="offered", default=False)  # The user chose to restore it later.
    revision: str = ""  # Of the project file, when the work was last read from it or saved to it.

    @property
    def base_path(self) -> Path:
        """A copy of the project file at `revision`, which a merge needs if that file is saved again."""
        return get_recovery_directory() / f"{self.key}.{self.revision[:16]}.base"

    @property
    def is_outdated(self) -> bool:
        """Whether the project file has been saved since this work diverged from it."""
        return bool(self.project_path) and read_revision(Path(self.project_path)) not in ("", self.revision)

    @property
    def path(self) -> Path:
        return get_recovery_directory() / f"{self.key}{SUFFIX}"

    @property
    def label(self) -> str:
        return f"{self.title} ({time.strftime('%d %b %H:%M', time.localtime(self.timestamp))})"


def get_recovery_directory() -> Path:
    return get_state_directory() / "recovery"


def generate_key() -> str:
    return secrets.token_hex(8)


def write_copy(entry: RecoveryEntry, document: Document, base: Document | None = None) -> None:
    """Store `document`. `base` is the content of the project file at `entry.revision`, if known."""
    get_recovery_directory().mkdir(parents=True, exist_ok=True)
    write_document(entry.path, document, portable=False)
    write_metadata(entry)
    if base and not entry.base_path.exists():
        write_document(entry.base_path, base, portable=False)
    if entry.is_minor:
        for old in [other for other in list_unsaved_work() if other.is_minor][_MAX_MINOR_COPIES:]:
            delete_copy(old.key)


def read_base(entry: RecoveryEntry) -> Document:
    """Return the merge base. If it is missing, an empty one makes a merge keep everything from both sides."""
    with suppress(InputError):
        return read_document(entry.base_path)[0]
    return Document(project=Project(tracks=()))


def write_metadata(entry: RecoveryEntry) -> None:
    write_json(entry.path.with_suffix(".json"), msgspec.to_builtins(entry))


def delete_copy(key: str) -> None:
    for path in get_recovery_directory().glob(f"{glob.escape(key)}.*"):
        if path.suffix != ".lock":
            with suppress(OSError):
                path.unlink()


def list_unsaved_work() -> list[RecoveryEntry]:
    """Return the entries, newest first, including those of windows that are still open."""
    entries = []
    for path in get_recovery_directory().glob(f"[!.]*{SUFFIX}"):
        with suppress(OSError):
            entry = RecoveryEntry(path.stem, "Unsaved work", "", path.stat().st_mtime)
            with suppress(OSError, ValueError):
                entry = msgspec.json.decode(path.with_suffix(".json").read_bytes(), type=RecoveryEntry)
            entries.append(replace(entry, key=path.stem))
    return sorted(entries, key=lambda entry: -entry.timestamp)

"""Reads and writes JSON files that state their format name and version."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from guiapp.runtime.errors import InputError
from guiapp.runtime.files import write_atomically
from guiapp.runtime.input_guard import register_input


@dataclass(frozen=True)
class JsonFormat:
    document_type: str
    version: int
    max_bytes: int
    remedy: str  # Tells the user how to create such a file.

    @property
    def name(self) -> str:
        return f"framescope-{self.document_type}"

    def read(self, path: Path) -> dict[str, Any]:
        """Return the top-level object, after validating its keys "format" and "version"."""
        register_input(path, kind := self.document_type)
        try:
            with path.open("rb") as file:
                text = file.read(self.max_bytes + 1)
            stored = json.loads(text) if len(text) <= self.max_bytes else None
        except OSError as error:
            raise InputError(f"Cannot read the {kind} {path}: {error.strerror}. Check the path.") from error
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{path} is not a {kind}, or is damaged: it is not JSON ({error}). Open another copy."
            ) from error
        if len(text) > self.max_bytes:
            raise InputError(f"{path} exceeds the limit of {self.max_bytes:,} bytes for a {kind}.")
        if not isinstance(stored, dict) or stored.get("format") != self.name:
            raise InputError(f"{path} is not a {kind}. {self.remedy}.")
        if stored.get("version") not in range(1, self.version + 1):
            raise InputError(
                f"{path} is a {kind} of version {stored.get('version')}, and this Framescope reads "
                f"versions up to {self.version}. Update Framescope."
            )
        return stored

    def write(self, path: Path, content: dict[str, Any], indent: int) -> str:
        """Write `content` after the keys "format" and "version", and return the file's revision.

        It may replace an input of the same format.
        """
        stored = {"format": self.name, "version": self.version} | content
        return write_json(path, stored, indent, self.document_type)


def read_revision(path: Path) -> str:
    """Return a digest of the file's content, or "" if the file cannot be read."""
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


def write_json(path: Path, value: object, indent: int | None = None, document_type: str = "") -> str:
    return write_content(path, f"{json.dumps(value, indent=indent)}\n".encode(), document_type)


def write_content(path: Path, content: bytes, document_type: str = "") -> str:
    """Write atomically, and return the file's revision."""
    with write_atomically(path, document_type) as temporary_path:
        temporary_path.write_bytes(content)
    return hashlib.sha256(content).hexdigest()

"""Recognises a `.framescope` file, without the imports that reading one needs."""

import os
import re
from pathlib import Path

from guiapp.project.storage.json_files import JsonFormat

SUFFIX = ".framescope"
# Version 2 only adds optional keys.
PROJECT_FORMAT = JsonFormat("project", version=2, max_bytes=500_000_000, remedy="Save one with File > Save Project")
_HEADER = re.compile(rb'\W*format"\s*:\s*"' + PROJECT_FORMAT.name.encode())


def is_project(source: object) -> bool:
    """Whether `source` is a file with the project suffix, or one that starts with the project format's name."""
    if not isinstance(source, str | os.PathLike) or not os.path.isfile(source):  # noqa: PTH113 (pasted text)
        return False
    with Path(source).open("rb") as file:
        return Path(source).suffix.lower() == SUFFIX or bool(_HEADER.match(file.read(100)))

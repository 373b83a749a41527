"""Caches the index of a large FASTA file on disk, with its bases if the file does not allow random access."""

import hashlib
import json
import os
import time
from contextlib import suppress

from guiapp.formats.io import limits
from guiapp.formats.io.random_access_file import RandomAccessFile
from guiapp.runtime.errors import InputError
from guiapp.runtime.files import get_cache_directory, write_atomically
lazy from guiapp.formats.fasta.index import IndexedFile, IndexEntry

_VERSION = 1
_ABANDONED_AFTER_SECONDS = 3600  # Since a temporary file was last written.


class IndexCache:
    """The cache files of `source`. They are keyed by its path, size and mtime, so a modified source misses."""

    def __init__(self, source: RandomAccessFile | None) -> None:
        key = repr((_VERSION, str(source.path), source.stamp)).encode() if source else os.urandom(16)
        self._source = source
        self._directory = get_cache_directory() / "sequences"
        self._index_path = self._directory / f"{hashlib.sha256(key).hexdigest()[:32]}.json"
        self.bases_path = self._index_path.with_suffix(".bases")

    def load(self) -> IndexedFile | None:
        with suppress(OSError, ValueError, KeyError, TypeError):
            stored = json.loads(self._index_path.read_bytes())
            file = RandomAccessFile(self.bases_path) if stored["copied"] else self._source
            if file and stored["copied"] in (0, len(file)):
                self._index_path.touch()
                return file, [IndexEntry(*entry) for entry in stored["entries"]]
        return None

    def create_directory(self) -> None:
        with suppress(OSError):  # The write that follows reports the cause.
            self._directory.mkdir(parents=True, exist_ok=True)

    def save(self, entries: list[IndexEntry], copied_bytes: int = 0) -> None:
        """`copied_bytes` is the size of `bases_path`, or 0 if `entries` refer to the source itself."""
        self.create_directory()
        with suppress(InputError), write_atomically(self._index_path) as path:
            path.write_text(json.dumps({"copied": copied_bytes, "entries": entries}), "utf-8")
        with suppress(OSError):
            self._evict_files()

    def _evict_files(self) -> None:
        """Delete the least recently used files beyond MAX_CACHE_BYTES, and abandoned temporary files."""
        total_bytes, index_paths = 0, self._directory.glob("[!.]*.json")
        for index_path in sorted(index_paths, key=os.path.getmtime, reverse=True):
            paths = [path for path in (index_path, index_path.with_suffix(".bases")) if path.exists()]
            total_bytes += sum(path.stat().st_size for path in paths)
            if total_bytes > limits.MAX_CACHE_BYTES and index_path != self._index_path:
                for path in paths:
                    path.unlink()
        for path in self._directory.glob(".*"):
            if time.time() - path.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                path.unlink()

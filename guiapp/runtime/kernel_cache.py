"""Stores the machine code of kernels in the user's cache directory, and detects edits in the files that they import."""

import hashlib
import os
import pickle
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from guiapp.runtime.errors import InputError
from guiapp.runtime.files import PACKAGE_DIRECTORY, get_cache_directory, write_atomically
from guiapp.runtime.kernel_signatures import Signature
from guiapp.runtime.machine_code import MachineCode, describe_platform

type CompiledCode = MachineCode | bytes  # Bytes are numba's own serialization, where `can_link` is false.

_IMPORT_PATTERN = re.compile(rb"\n(?:lazy )?from guiapp\.([\w.]+) import (\([^)]*\)|.*)")
_CHECKSUM_BYTES = hashlib.sha256().digest_size


class KernelCache:
    """One file for each signature and platform. It begins with a checksum, because LLVM aborts on invalid code."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name, self._source_path = function.__name__, function.__code__.co_filename
        self._stamp = _compute_source_stamp(self._source_path)  # Now, while the files match the imported code.
        # A source file and a name do not identify a nested function, or one that was typed at a prompt.
        self.is_usable = function.__qualname__ == self._name and bool(_scan_source(self._source_path)[0])

    def load(self, signature: Signature) -> CompiledCode | None:
        """Return None if the file is missing or damaged, or is for another source, signature or platform."""
        path = self._get_path(signature)
        with suppress(OSError), path.open("rb") as file:
            checksum, payload = file.read(_CHECKSUM_BYTES), file.read()
            if checksum == self._compute_checksum(path, payload):
                return pickle.loads(payload)
        return None

    def save(self, signature: Signature, code: CompiledCode) -> None:
        path, payload = self._get_path(signature), pickle.dumps(code)
        with suppress(OSError, InputError):  # Without a writable cache, every run compiles.
            path.parent.mkdir(parents=True, exist_ok=True)
            with write_atomically(path) as temporary_path:
                temporary_path.write_bytes(self._compute_checksum(path, payload) + payload)

    def _compute_checksum(self, path: Path, payload: bytes) -> bytes:
        return hashlib.sha256(self._stamp + path.name.encode() + payload).digest()

    def _get_path(self, signature: Signature) -> Path:
        key = ascii((self._source_path, signature, describe_platform()))
        return get_cache_directory() / "kernels" / f"{self._name}.{hashlib.sha256(key.encode()).hexdigest()[:32]}.bin"


@cache
def _compute_source_stamp(path: str) -> bytes:
    """Hash `path` and its transitive imports, because numba inlines callees and constants from other files."""
    paths = [path]
    for source_path in paths:
        paths += [imported for imported in _scan_source(source_path)[1] if imported not in paths]
    return hashlib.sha256(b"".join(_scan_source(source_path)[0] for source_path in paths)).digest()


@cache
def _scan_source(path: str) -> tuple[bytes, list[str]]:
    """Return a file's digest and the files of this package that it imports, eagerly or lazily."""
    try:
        text = Path(path).read_bytes()
    except OSError:  # An imported name that is not a module.
        return b"", []
    imported = []
    for module, names in _IMPORT_PATTERN.findall(b"\n" + text):
        base = os.sep.join([str(PACKAGE_DIRECTORY), *module.decode().split(".")])  # noqa: PTH118 (pathlib is slow.)
        if _is_package(base):
            imported += [f"{base}{os.sep}{name}.py" for name in re.findall(r"\w+", names.decode())]
        else:
            imported.append(f"{base}.py")
    return hashlib.sha256(text).digest(), list(dict.fromkeys(imported))


_is_package = cache(os.path.isdir)

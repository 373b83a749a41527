"""Turns the exceptions of a plugin's code into messages that name the plugin and the mistake."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
lazy from traceback import extract_tb

from guiapp.runtime.errors import InputError
from guiapp.runtime.files import PACKAGE_DIRECTORY


class PluginContractError(ValueError):
    """A plugin's declaration or result breaks the interface. The message is a clause that names the mistake."""


def describe_plugin_error(error: BaseException) -> str:
    """Return a clause with the cause of `error` and, for an exception of the plugin's own code, its file and line."""
    if isinstance(error, PluginContractError | InputError):
        return str(error).removesuffix(".")
    frames = [(Path(frame.filename), frame.lineno) for frame in extract_tb(error.__traceback__)]
    own_frames = [(path, line) for path, line in frames if _is_plugin_file(path)]
    # Of the first file only, because later ones may be libraries that the plugin calls.
    positions = [f", in {path.name}, line {line}" for path, line in own_frames if path == own_frames[0][0]]
    return f"{type(error).__name__}: {error}".removesuffix(": ") + "".join(positions[-1:])


def _is_plugin_file(path: Path) -> bool:
    is_machinery = path.is_relative_to(PACKAGE_DIRECTORY) or "importlib" in path.parts or path.name.startswith("<")
    return not is_machinery and path.stem not in ("contextlib", "pkgutil")


@contextmanager
def attribute_errors(subject: str) -> Iterator[None]:
    """Raise any exception as an InputError that starts with `subject`. An InputError is already a message."""
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"{subject} failed ({describe_plugin_error(error)}).") from error

"""Names the plugin, and the mistake, when the function of an external format fails or returns the wrong type."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from guiapp.formats.parsed_file import ParsedFile
from guiapp.genome.features import Features
from guiapp.runtime.plugin_errors import PluginContractError, attribute_errors

_GUARDED_FORMATS: dict[int, tuple[Any, Any]] = {}  # By `id`. Holding the original keeps its id from being reused.


def guard_format(record: Any) -> Any:
    """Return a copy of the `Format` with guarded functions. The same `record` always gives the same copy."""
    if id(record) not in _GUARDED_FORMATS:
        guards = {"reader": _read_file, "detector": _detect_format}
        guards |= {} if "curve" in record.writes else {"writer": _write_text}
        functions = {name: getattr(record, name) for name in guards}
        changes = {name: partial(guards[name], record.title, f) for name, f in functions.items() if f}
        _GUARDED_FORMATS[id(record)] = record, replace(record, **changes)
    return _GUARDED_FORMATS[id(record)][1]


def _detect_format(title: str, detector: Callable[[Any], Any], sample: object) -> Any:
    with attribute_errors(f"The detector of the plugin format {title}"):
        return detector(sample)


def _read_file(title: str, reader: Callable[[Any], Any], stream: object) -> Any:
    with attribute_errors(f"The reader of the plugin format {title}"):
        if not isinstance(parsed := reader(stream), ParsedFile):
            raise PluginContractError(f"it must return a ParsedFile, not {type(parsed).__name__}")
        if not isinstance(parsed.features, Features | None):
            raise PluginContractError(f"ParsedFile.features must be Features, not {type(parsed.features).__name__}")
        return parsed


def _write_text(title: str, writer: Callable[[Any], Any], request: object) -> Iterator[str]:
    with attribute_errors(f"The writer of the plugin format {title}"):
        if (texts := writer(request)) is None:
            raise PluginContractError("it must yield the text of the file, but returned None")
        for text in texts:
            if not isinstance(text, str):
                raise PluginContractError(f"it must yield str, not {type(text).__name__}")
            yield text

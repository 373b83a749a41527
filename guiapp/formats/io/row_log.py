"""Collects the invalid rows of a text file, so that they become warnings and the other rows still load."""

from dataclasses import dataclass, field

from guiapp.formats.io.input_stream import InputStream
from guiapp.formats.io.text import format_quantity

_MAX_LISTED_LINES = 6  # Per cause.


@dataclass
class _Entry:
    """The rows that have one cause."""

    message: str  # About the first of them.
    is_omitted: bool
    row_count: int = 0
    lines: list[int] = field(default_factory=list)

    def format_warning(self) -> str:
        first, *others = self.lines
        text = f"{'Left out' if self.is_omitted else 'Repaired'} line {first:,}: {self.message}"
        if not others:
            return text
        examples = ", ".join(map(str, others)) + ", ..." * (self.row_count > len(self.lines))
        return f"{text} The same applies to {format_quantity(self.row_count - 1, 'more line')} ({examples})."


class RowLog:
    """The rows of `stream` that were repaired or left out, grouped by cause."""

    def __init__(self, stream: InputStream) -> None:
        self._stream, self._entries = stream, dict[str, _Entry]()
        self.row_count = 0  # Of all rows, valid or not.

    def add(self, line: int, template: str, values: tuple[object, ...], is_omitted: bool) -> None:
        """`values` fill the braces in `template`, which identifies the cause."""
        if not (entry := self._entries.get(template)):
            entry = self._entries[template] = _Entry(template.format(*values), is_omitted)
        entry.row_count += 1
        if len(entry.lines) < _MAX_LISTED_LINES:
            entry.lines.append(line)

    def finish(self) -> list[str]:
        """Return a warning for each cause. If most rows were left out, raise InputError with the commonest cause."""
        entries = sorted(self._entries.values(), key=lambda entry: entry.lines[0])
        omissions = [entry for entry in entries if entry.is_omitted]
        if 2 * (invalid_count := sum(entry.row_count for entry in omissions)) > self.row_count:
            entry = max(omissions, key=lambda entry: entry.row_count)
            summary = f" {invalid_count:,} of its {self.row_count:,} rows are invalid." * (self.row_count > 1)
            raise self._stream.make_error(entry.lines[0], entry.message + summary)
        return [entry.format_warning() for entry in entries]

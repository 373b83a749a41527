"""Rewrites the text of an INSDC location for a rotated or reversed sequence.

Unlike `parse_location` and `format_location`, this keeps `order`, sites such as `5^6` and parts on other records.
"""

import re
from typing import NamedTuple

from guiapp.genome.orientation import Orientation

_TOKEN = re.compile(
    r"(complement|join|order|bond)\(|(\))|,|([\w.|-]+:)?([<>]?)(\d{1,12})(?:(\.\.|\^|\.)([<>]?)(\d{1,12}))?"
)
_MIRRORED_MARKS = {"<": ">", ">": "<", "": ""}


class _Part(NamedTuple):
    first: int  # 1-based and inclusive, like `last`.
    last: int
    separator: str
    first_mark: str
    last_mark: str
    accession: str  # With its colon; empty for a part on this record.
    is_complement: bool = False

    def complement(self) -> _Part:
        return self._replace(is_complement=not self.is_complement)

    def format(self) -> str:
        suffix = f"{self.separator}{self.last_mark}{self.last}" if self.separator else ""
        text = f"{self.accession}{self.first_mark}{self.first}{suffix}"
        return f"complement({text})" if self.is_complement else text


def orient_location(text: str, orientation: Orientation, length: int, is_stranded: bool = True) -> str:
    """Return the location of the same bases, or `text` if it cannot be parsed.

    Unless `is_stranded` is set, a reversal does not add or remove `complement`.
    """
    if not (parsed := _parse_parts(text)):
        return text
    operator, parts = parsed
    parts = [new for part in _join_at_origin(parts, length) for new in _orient_part(part, orientation, length)]
    if orientation.is_reversed and not is_stranded:
        parts = [part.complement() for part in reversed(parts)]
    if is_complement := all(part.is_complement for part in parts):
        parts = [part.complement() for part in reversed(parts)]
    body = ",".join(part.format() for part in parts)
    body = f"{operator}({body})" if len(parts) > 1 or operator != "join" else body
    return f"complement({body})" if is_complement else body


def _parse_parts(text: str) -> tuple[str, list[_Part]] | None:
    """Return the operator that combines the parts, and the parts from 5' to 3'."""
    stack: list[tuple[str, list[_Part]]] = [("", [])]
    combining_operator, offset, text = "join", 0, "".join(text.split())
    while offset < len(text):
        if not (token := _TOKEN.match(text, offset)) or (token[2] and len(stack) == 1):
            return None
        offset = token.end()
        operator, closing, accession, first_mark, first, separator, last_mark, last = token.groups("")
        if operator:
            stack.append((operator, []))
            combining_operator = operator if operator in ("order", "bond") else combining_operator
        elif closing:
            operator, parts = stack.pop()
            stack[-1][1].extend(map(_Part.complement, reversed(parts)) if operator == "complement" else parts)
        elif first:
            stack[-1][1].append(_Part(int(first), int(last or first), separator, first_mark, last_mark, accession))
    return (combining_operator, stack[0][1]) if len(stack) == 1 and stack[0][1] else None


def _join_at_origin(parts: list[_Part], length: int) -> list[_Part]:
    """Combine two ranges that meet at the origin into one whose `last` is less than its `first`."""
    joined = parts[:1]
    for part in parts[1:]:
        left, right = (part, joined[-1]) if part.is_complement else (joined[-1], part)
        are_ranges = all(not side.accession and side.separator in ("..", "") for side in (left, right))
        if are_ranges and left.is_complement == right.is_complement and (left.last, right.first) == (length, 1):
            joined[-1] = left._replace(last=right.last, last_mark=right.last_mark, separator="..")
        else:
            joined.append(part)
    return joined


def _orient_part(part: _Part, orientation: Orientation, length: int) -> list[_Part]:
    """Return the moved part or, if it is a range across the new origin, its two halves from 5' to 3'."""
    if part.accession:
        return [part]
    start, end = orientation.map_range(part.first - 1, part.last + length * (part.last < part.first), length)
    part = part._replace(first=start + 1, last=(end - 1) % length + 1)
    if orientation.is_reversed:
        first_mark, last_mark = _MIRRORED_MARKS[part.last_mark], _MIRRORED_MARKS[part.first_mark]
        marks = (first_mark, last_mark) if part.separator else (last_mark, "")
        part = part.complement()._replace(first_mark=marks[0], last_mark=marks[1])
    if end <= length or part.separator != "..":
        return [part]
    halves = [part._replace(last=length, last_mark=""), part._replace(first=1, first_mark="")]
    halves = [
        half._replace(separator="") if half.first == half.last and not half.first_mark + half.last_mark else half
        for half in halves
    ]
    return halves[::-1] if part.is_complement else halves

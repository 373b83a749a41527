"""Tells the commas that separate the values of a GFF3 attribute from those that a program failed to escape."""

import re
from collections.abc import Iterable

import numpy as np

from guiapp.genome.features import Features
from guiapp.runtime.arrays import Array

LIST_DIRECTIVE = "#!commas-separate-values"  # States that every comma in text is escaped.

TEXT_KEYS = (
    b"product", b"Name", b"name", b"gene", b"gene_name", b"Note", b"note", b"description", b"function", b"label",
    b"standard_name",
)  # fmt: skip
_TEXT_WITH_COMMA = re.compile(rb"([\n;] ?(?:%b)=)([^;,\n]*+,[^;\n]*)" % b"|".join(TEXT_KEYS))
_SUFFIX_BYTES = 4


class ListKeys:
    """The keys in `text` whose value contains a comma. Only their last bytes are held."""

    def __init__(self, text: bytes) -> None:
        self._suffixes = set[bytes]()
        if b"," in text:
            padded = b" " * _SUFFIX_BYTES + b"=" + text
            data = np.frombuffer(padded, np.uint8)
            words: Array = np.ndarray(len(padded) - _SUFFIX_BYTES + 1, np.uint32, padded, strides=(1,))
            equals, commas = np.flatnonzero(data == ord("=")), np.flatnonzero(data == ord(","))
            key_ends = equals[equals.searchsorted(commas) - 1]
            self._suffixes = {suffix.tobytes() for suffix in np.unique(words[key_ends - _SUFFIX_BYTES])}

    def may_include(self, *keys: bytes) -> bool:
        return any(key[-_SUFFIX_BYTES:] in self._suffixes for key in keys)


def escape_text_commas(text: bytes) -> bytes:
    """Escape the commas in names, products and notes. A value that has an escaped comma is already correct."""

    def escape_value(match: re.Match[bytes]) -> bytes:
        return match[0] if b"%2C" in match[2].upper() else match[1] + match[2].replace(b",", b"%2C")

    return _TEXT_WITH_COMMA.sub(escape_value, b"\n" + text)[1:]


def format_list_directive(parts: Iterable[Features]) -> str:
    """Return the header line that is needed to read a repeated product or note of `parts` back, if there is one."""
    columns = (part.attributes for part in parts if ListKeys(part.attributes.buffer).may_include(*TEXT_KEYS))
    is_needed = any(_TEXT_WITH_COMMA.search("\n".join(["", *column.tolist()]).encode()) for column in columns)
    return f"{LIST_DIRECTIVE}\n" * is_needed

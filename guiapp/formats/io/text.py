"""Sanitises user-supplied text, so that it cannot alter the structure of a file or a message."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import islice

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029]+")
_NON_ASCII_CHARACTER = re.compile(r"[^\0-\x7f]")
_LETTER_NAME = re.compile(r"(GREEK|LATIN) (SMALL|CAPITAL) (?:LETTER|LIGATURE) (?:FINAL |DOTLESS )?(\w+)(?: WITH .*)?")
_ASCII_SPELLINGS = {
    "\N{PRIME}": "'", "\N{LATIN SMALL LETTER SHARP S}": "ss", "\N{MICRO SIGN}": "u", "\N{MINUS SIGN}": "-",
    "\N{MULTIPLICATION SIGN}": "x", "\N{RIGHTWARDS ARROW}": "->", "\N{DEGREE SIGN}": "deg",
    "\N{PLUS-MINUS SIGN}": "+/-", "\N{GREEK SMALL LETTER LAMDA}": "lambda",
}  # fmt: skip


def to_single_line(text: str) -> str:
    return text if text.isprintable() else _CONTROL_CHARACTERS.sub(" ", text)


def to_single_token(text: str) -> str:
    return "_".join(to_single_line(text).split())


def to_ascii(text: str) -> str:
    """Spell out Greek letters, and drop accents. A character without an ASCII spelling becomes its code point."""
    return text if text.isascii() else _NON_ASCII_CHARACTER.sub(lambda match: _transliterate(match[0]), text)


def _transliterate(character: str) -> str:
    name, category = unicodedata.name(character, ""), unicodedata.category(character)
    if character in _ASCII_SPELLINGS:
        return _ASCII_SPELLINGS[character]
    if letter := _LETTER_NAME.fullmatch(name):
        return letter[3].lower() if letter[2] == "SMALL" else letter[3].capitalize()
    if category in ("Pi", "Pf"):
        return '"' if "DOUBLE" in name else "'"
    if category in ("Pd", "Mn", "Cf"):  # Dashes, combining accents and invisible characters.
        return "-" if category == "Pd" else ""
    decomposed = unicodedata.normalize("NFKD", character)
    return decomposed if decomposed.isascii() else f"U+{ord(character):04X}"


def escape_tsv_cell(text: str) -> str:
    """Return `text` on one line, with a leading apostrophe if a spreadsheet would evaluate it as a formula."""
    text = to_single_line(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@", '"')) else text


def format_examples(texts: Iterable[str], max_count: int = 3) -> str:
    """Join the first `max_count` of `texts`, and add an ellipsis if there are more."""
    examples = list(islice(texts, max_count + 1))
    return ", ".join(examples[:max_count]) + ", ..." * (len(examples) > max_count)


def format_quantity(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def format_comments(comments: Iterable[str]) -> str:
    return "".join(f"# {to_single_line(comment)}\n" for comment in comments)

"""Normalises the text of a sequence to IUPAC nucleotide symbols, or reports why it is not DNA."""

from guiapp.genome.bases import IUPAC

_ALPHABET = "".join(IUPAC).replace("U", "").encode()
_ALPHABET += _ALPHABET.lower()
_IGNORED = b" \t\n\r\v\f0123456789"
# X masks a base, and a dash or a dot is an alignment gap. They become N, which preserves coordinates.
_REPLACEMENTS = dict(zip(_ALPHABET + b"UuXx-.?", _ALPHABET + b"TtNnNNN", strict=True))
_TRANSLATION_TABLE = bytes(_REPLACEMENTS.get(byte, 0) for byte in range(256))
_NO_BREAK_SPACE = "\u00a0".encode()  # Occurs in sequence that was copied from a web page.
_PROTEIN_ONLY = b"EFILPQZJO*"


class InvalidDnaError(ValueError):
    def __init__(self, message: str, line_offset: int) -> None:
        super().__init__(message)
        self.line_offset = line_offset  # The number of lines before the invalid character.


def normalize_bases(text: bytes) -> bytes:
    """Return `text` without whitespace and digits, and with T for U."""
    bases = text.translate(_TRANSLATION_TABLE, _IGNORED)
    if 0 not in bases:
        return bases
    if _NO_BREAK_SPACE in text:
        return normalize_bases(text.replace(_NO_BREAK_SPACE, b" "))
    index = text.index(text.translate(None, _IGNORED + bytes(_REPLACEMENTS))[:1])
    character = text[index : index + 4].decode(errors="replace")[0]
    sample = text[max(index - 100, 0) : index + 100].translate(None, _IGNORED).upper()
    if len(sample.translate(None, _PROTEIN_ONLY)) < 0.9 * len(sample):
        message = f"this looks like protein, not DNA (it has {character!r}). Give a nucleotide sequence."
    else:
        message = f"{character!r} is not a DNA letter. Remove it, or write N for an unknown base."
    raise InvalidDnaError(message, text.count(b"\n", 0, index))

"""Converts the fields of a header between GenBank's keywords and EMBL's line codes."""

import re
from collections.abc import Iterator
from itertools import groupby

from guiapp.formats.insdc.header import format_field, iter_fields, split_organism, wrap_text

_LINE_CODES = {
    "DEFINITION": "DE", "KEYWORDS": "KW", "AUTHORS": "RA", "CONSRTM": "RG", "TITLE": "RT", "JOURNAL": "RL",
    "REMARK": "RC", "COMMENT": "CC",
}  # fmt: skip
_KEYWORDS = {code: keyword if code[0] != "R" else f"  {keyword}" for keyword, code in _LINE_CODES.items()}
_REFERENCE_ORDER = "RN", "RC", "RP", "RX", "RG", "RA", "RT", "RL"
_WIDTH = 75


def to_embl_lines(header: str) -> Iterator[str]:
    """Yield the lines from DE to CC for a GenBank `header`, with XX after each block."""
    blocks: list[dict[str, list[str]]] = []
    for keyword, lines in iter_fields(header):
        if fields := _convert_field(keyword, lines):
            continues_reference = keyword != "REFERENCE" and blocks and "RN" in blocks[-1]
            if continues_reference and fields.keys() <= set(_REFERENCE_ORDER):
                blocks[-1] |= fields
            else:
                blocks.append(fields)
    for block in blocks:
        if "RN" in block:
            block = {code: block.get(code, [";"]) for code in _REFERENCE_ORDER if code in block or code == "RT"}
        yield from (
            f"{code}   {line}".rstrip()
            for code, texts in block.items()
            for text in texts
            for line in wrap_text(text, _WIDTH)
        )
        yield "XX"


def _convert_field(keyword: str, lines: list[str]) -> dict[str, list[str]]:
    text = " ".join(lines)
    match keyword:
        case "ORGANISM":
            name, lineage = split_organism(lines)
            return {"OS": [name], "OC": [" ".join(lineage) or "."]}
        case "REFERENCE":
            ranges = ", ".join(map("-".join, re.findall(r"(\d+) to (\d+)", text)))
            return {"RN": [f"[{text.partition(' ')[0]}]"]} | ({"RP": [ranges]} if ranges else {})
        case "PUBMED":
            return {"RX": [f"PUBMED; {text}."]}
        case "AUTHORS":  # Smith,J. and Li,X. becomes Smith J., Li X.;
            return {"RA": [re.sub(r",(?=\S)", " ", text.replace(" and ", ", ")) + ";"]}
        case "TITLE":
            return {"RT": [f'"{text}";']}
        case "COMMENT":
            return {"CC": lines}
    return {_LINE_CODES[keyword]: [text]} if keyword in _LINE_CODES else {}


def to_genbank_lines(header: str) -> Iterator[str]:
    """Yield the lines from KEYWORDS to COMMENT for an EMBL `header`."""
    for code, group in groupby(header.splitlines(), lambda line: line[:2]):
        lines = [line[5:].rstrip() for line in group]
        text = " ".join(lines).strip()
        if code == "OS":
            yield from (*format_field("SOURCE", text), *format_field("  ORGANISM", text))
        elif code == "OC":
            yield from format_field("", text)
        elif code == "RN":
            yield from format_field("REFERENCE", text.strip("[]"))
        elif code == "RX":
            yield from (f"   PUBMED   {number}" for number in re.findall(r"PUBMED; (\d+)", text))
        elif code == "RA":
            text = re.sub(r" (?=[A-Z]\.)", ",", text.rstrip(";"))
            yield from format_field(_KEYWORDS[code], text) if text else ()
        elif code == "CC":
            yield from format_field("COMMENT", *lines)
        elif code in _KEYWORDS and code != "DE" and (text := text.strip('";') if code == "RT" else text):
            yield from format_field(_KEYWORDS[code], text)

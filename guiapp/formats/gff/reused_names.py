"""Tells apart the genes of a JGI file that have the same `name`, by their `transcriptId` and `proteinId`."""

import re
from dataclasses import dataclass, field

_IDENTIFIER = re.compile(rb";(transcriptId|proteinId)=[^;]+")


@dataclass
class _Gene:
    group: bytes  # The name itself for the first gene that has it, and then the name with a number.
    start: int
    end: int
    keys: set[bytes] = field(default_factory=set)  # The kinds of identifier that it already has.


class NameSplitter:
    """Splits the groups of one file, a block at a time."""

    def __init__(self) -> None:
        self._genes_by_name: dict[bytes, list[_Gene]] = {}
        self._index_by_identifier: dict[tuple[bytes, bytes], int] = {}  # Into the genes of the name.
        self._latest_index: dict[bytes, int] = {}

    def assign_groups(self, names: list[bytes], attributes: list[bytes], ranges: list[list[int]]) -> list[bytes]:
        """Return the group of each row. A row without an identifier, such as a codon, joins the nearer of the
        genes that precede and follow it in the file."""
        candidates = []
        for name, text, (start, end) in zip(names, attributes, ranges, strict=True):
            if identifier := name and _IDENTIFIER.search(text):
                self._latest_index[name] = self._add_row(name, identifier, start, end)
            first = self._latest_index.get(name, 0)
            candidates.append(slice(first, first + (1 if identifier else 2)))
        return [
            _find_nearest(genes[span], *bounds).group if (genes := self._genes_by_name.get(name)) else name
            for name, span, bounds in zip(names, candidates, ranges, strict=True)
        ]

    def _add_row(self, name: bytes, identifier: re.Match[bytes], start: int, end: int) -> int:
        """Return the gene's index. A gene has one identifier of each kind, so a second value begins another."""
        genes = self._genes_by_name.setdefault(name, [])
        if (index := self._index_by_identifier.get((name, identifier[0]))) is None:
            if not genes or identifier[1] in genes[-1].keys:
                genes.append(_Gene(b"%b:%d" % (name, len(genes) + 1) if genes else name, start, end))
            index = self._index_by_identifier[name, identifier[0]] = len(genes) - 1
        gene = genes[index]
        gene.keys.add(identifier[1])
        gene.start, gene.end = min(gene.start, start), max(gene.end, end)
        return index


def _find_nearest(genes: list[_Gene], start: int, end: int) -> _Gene:
    return min(genes, key=lambda gene: max(gene.start - start, end - gene.end, 0))

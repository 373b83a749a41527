"""Matches a seqid of an annotation, or a name that the user types, to the names of the loaded sequences."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property

from guiapp.genome.sequence import Sequence

_CHROMOSOME_PREFIX = re.compile(r"^(?:chromosome|chrom|chr)[_ .-]?0*(?=.)|^0+(?=\d)")
_DATABASE_PREFIX = re.compile(r"^(?:gi|ref|gb|emb|dbj|ena|lcl|gnl)\|(?:.*\|)?")
_VERSION_SUFFIX = re.compile(r"(?<=[a-z_\d]\d{4})\.\d+$")
_RANGE_SUFFIX = re.compile(r":c?\d+-\d+$")
_MITOCHONDRION_NAMES = {"m", "mt", "mito", "mitochondrion", "mitochondria"}
_CHROMOSOME = re.compile(r"\b((?<=chromosome )(?:[IVXYZW]+|\d+[A-Z]?)|mitochondrion)(?:,|$)")


def _normalize_name(name: str) -> str:
    """Return `name` in lower case, without a `chr` prefix or database fields as in gi|1|ref|NC_000913.3|."""
    tokens = name.lower().strip("|").split()
    name = _CHROMOSOME_PREFIX.sub("", _DATABASE_PREFIX.sub("", tokens[0])) if tokens else ""
    return "mt" if name in _MITOCHONDRION_NAMES else name


def _strip_version(name: str) -> str:
    return _VERSION_SUFFIX.sub("", _normalize_name(name))


class SeqidMatcher:
    def __init__(self, sequences: Mapping[str, Sequence], overrides: Mapping[str, str]) -> None:
        self._sequences, self._overrides = sequences, overrides

    def match(self, seqids: Iterable[str], use_only_sequence: bool = False) -> dict[str, str]:
        """Map each seqid that matches exactly one sequence. With `use_only_sequence`, any matches a sole one."""
        exact, inexact = {}, {}
        for seqid in seqids:
            if (name := self._overrides.get(seqid, seqid)) in self._sequences:
                exact[seqid] = name
            elif use_only_sequence and len(self._sequences) == 1:
                exact[seqid] = next(iter(self._sequences))
            elif similar_name := self._find_similar_name(seqid):
                inexact[seqid] = similar_name
        return exact | inexact

    def _find_similar_name(self, seqid: str) -> str | None:
        for key, index in self._indexes:
            if names := index.get(key(seqid)):
                # Two versions of an accession are different sequences.
                if key is _strip_version and all(_normalize_name(n) != key(n) for n in (seqid, names[0])):
                    return None
                return names[0] if len(names) == 1 else None
        return None

    @cached_property
    def _indexes(self) -> list[tuple[Callable[[str], str], dict[str, list[str]]]]:
        """Key functions, from strictest to loosest, each with the sequence names by key. The last has aliases."""
        keys = str.lower, _normalize_name, _strip_version, _normalize_name
        indexes = [defaultdict[str, list[str]](list) for _ in keys]
        for name, sequence in self._sequences.items():
            for key, index in zip(keys[:-1], indexes, strict=False):
                index[key(name)].append(name)
            if _RANGE_SUFFIX.search(name):  # A part has other coordinates than the record or chromosome that it names.
                continue
            aliases = sequence.header.split(None, 2)[1:2] + _CHROMOSOME.findall(sequence.description)
            for alias in set(map(_normalize_name, aliases)):
                indexes[-1][alias].append(name)
        return list(zip(keys, indexes, strict=True))

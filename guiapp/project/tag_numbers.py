"""The numbers in locus tags: those that files and edits use, and those of predicted genes."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from guiapp.editing.edits import Edit
from guiapp.formats.export_hierarchy import format_locus_tag, is_new_gene
from guiapp.genome.feature import StopKey, get_stop_key
from guiapp.genome.features import Features
from guiapp.genome.isoform_names import parse_provisional_name

type TagNumbers = Mapping[StopKey, int]

_MAX_DIGITS = 18
_MIN_TAGS_FOR_STEP = 5
_GENE_ID = re.compile(r"gene_id=([^;]+);")


class TagStyle(NamedTuple):
    """The form of a series of tags. HI_0010, HI_0020 has the stem "HI_", the width 4 and the step 10."""

    stem: str
    width: int = 5
    step: int = 1
    highest_number: int = 0

    def format_next_tag(self, used_number: int) -> str:
        """Return the first tag above both `used_number` and `highest_number`."""
        number = (max(used_number, self.highest_number) // self.step + 1) * self.step
        return f"{self.stem}{number:0{self.width}}"


@dataclass
class EditTags:
    """The locus tags in a project's edits."""

    numbers: defaultdict[str, set[int]] = field(default_factory=lambda: defaultdict(set))  # By stem.
    untagged_genes: list[Edit] = field(default_factory=list)  # Their new feature is a CDS that needs a tag.


_last_scan: tuple[tuple[Edit, ...], EditTags] = (), EditTags()


def get_stem(prefix: str) -> str:
    return split_tag(format_locus_tag(prefix, 0))[0]


@lru_cache(maxsize=50_000)
def split_tag(tag: str) -> tuple[str, int]:
    """Return the stem and the final number of `tag`, or the whole tag and 0 if it has no number."""
    stem = tag.rstrip("0123456789")
    return (stem, int(tag[len(stem) :])) if 0 < len(tag) - len(stem) <= _MAX_DIGITS else (tag, 0)


def infer_style(tags: set[str]) -> TagStyle | None:
    """Return the style that at least half of `tags` have, if there is one."""
    numbered = [(*parts, tag) for tag in sorted(tags) if (parts := split_tag(tag))[0] != tag]
    for stem, tag_count in Counter(stem for stem, _, _ in numbered).most_common(1):
        if 2 * tag_count >= len(tags):
            numbers = [number for other, number, _ in numbered if other == stem]
            width = min(len(tag) for other, _, tag in numbered if other == stem) - len(stem)
            step = math.gcd(10, *numbers) if tag_count >= _MIN_TAGS_FOR_STEP else 1
            return TagStyle(stem, width, step, max(numbers))
    return None


def scan_edits(edits: tuple[Edit, ...]) -> EditTags:
    """Return the tags in `edits`. One edit operation requests this several times, so the last result is kept."""
    global _last_scan
    scanned_edits, result = _last_scan
    if scanned_edits is not edits:
        result, tags = EditTags(), set(chain.from_iterable(edit.locus_tags for edit in edits))
        untagged = (edit for edit in edits if edit.new and not edit.locus_tags[0]) if "" in tags else ()
        result.untagged_genes.extend(edit for edit in untagged if is_new_gene(edit.target))
        for stem, number in map(split_tag, tags):
            result.numbers[stem].add(number)
        _last_scan = edits, result
    return result


def list_stop_keys(genes: Features) -> list[StopKey]:
    """Return the key of each row's gene. All rows of a gene with a provisional name have that of its main CDS.

    Partial genes in two frames can end at one sequence end. The later one is keyed by its 5' end, with strand 0.
    """
    stops = np.where(genes.strand < 0, genes.start, genes.end)
    keys = list(zip(genes.seqid.tolist(), genes.strand.tolist(), stops.tolist(), strict=True))
    partial_keys = set()
    for row in np.flatnonzero(genes.partial3).tolist():
        if keys[row] in partial_keys:
            keys[row] = keys[row][0], 0, int(genes.start[row] + genes.end[row] - stops[row]) + 1
        partial_keys.add(keys[row])
    for row, text in enumerate(genes.attributes.tolist() if "mRNA" in genes.kind.names else ()):
        if (match := _GENE_ID.match(text)) and (stop := parse_provisional_name(match[1])):
            keys[row] = keys[row][0], *stop
    return keys


def extend_numbers(stored: TagNumbers, keys: Iterable[StopKey], edits: tuple[Edit, ...], prefix: str) -> TagNumbers:
    """Return `stored` with an unused number for each of `keys` that it lacks, or `stored` itself if it lacks none.

    A prediction that was edited while its tag was not yet stored keeps the number that the edit recorded.
    """
    if not (missing_keys := [key for key in keys if key not in stored]):
        return stored
    numbers, stem, stored_numbers = dict(stored), get_stem(prefix), set(stored.values())
    recorded = {get_stop_key(e.old): split_tag(e.old.get("locus_tag")) for e in edits if e.old and is_new_gene(e.old)}
    used_numbers = scan_edits(edits).numbers.get(stem, set())
    highest_number = max((n for key, n in stored.items() if key[1:] != (0, 0) or not key[0]), default=0)
    free_numbers = (number for number in count(highest_number + 1) if number not in used_numbers)
    for key in dict.fromkeys(missing_keys):
        recorded_stem, number = recorded.get(key, ("", 0))
        is_recorded = recorded_stem == stem and number not in stored_numbers and 0 < number < 10**9
        numbers[key] = number if is_recorded else next(free_numbers)
        stored_numbers.add(numbers[key])
    return numbers


def add_locus_tags(genes: Features, numbers: TagNumbers, prefix: str) -> Features:
    """Give each prediction that `numbers` holds its tag, as the first qualifier."""
    if not numbers or not genes:
        return genes
    rows = zip(map(numbers.get, list_stop_keys(genes)), genes.attributes.tolist(), strict=True)
    stem = get_stem(prefix)
    return genes.with_attributes([_add_tag(text, f"{stem}{number:05}") if number else text for number, text in rows])


def _add_tag(attributes: str, tag: str) -> str:
    """Do what `replace_provisional_name` does, without unpacking `attributes`."""
    if (match := _GENE_ID.match(attributes)) and parse_provisional_name(match[1]):
        attributes = attributes[match.end() :].replace(match[1], tag)
    return f"locus_tag={tag}{attributes and ';'}{attributes}"

"""The value that every edit operation returns, and that the window, the API and undo apply."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Self

from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.runtime.errors import InputError


class EditError(InputError):
    """An edit makes no sense. The message gives the reason, and nothing has changed."""


@dataclass(frozen=True)
class ChangeSet:
    """An added feature replaces the removed one with its `id`. The others are new or deleted."""

    removed: tuple[Feature, ...] = ()
    added: tuple[Feature, ...] = ()
    selected: Feature | None = field(default=None, compare=False)  # The feature to select afterwards.

    @classmethod
    def from_rows(cls, before: Iterable[Feature], after: Iterable[Feature], selected: Feature | None = None) -> Self:
        """Return the difference between two versions of a gene's rows."""
        old_rows = {row.id: row for row in before}
        new_rows = list(map(normalise_feature, after))
        unchanged_ids = {row.id for row in new_rows if old_rows.get(row.id) == row}
        return cls(
            removed=tuple(row for row in old_rows.values() if row.id not in unchanged_ids),
            added=tuple(row for row in new_rows if row.id not in unchanged_ids),
            selected=selected and normalise_feature(selected),
        )

    def iter_pairs(self) -> Iterator[tuple[Feature | None, Feature | None]]:
        """Yield each (old, new) pair, where None stands for an addition or a deletion."""
        replacements = {row.id: row for row in self.added if row.id >= 0}
        for old in self.removed:
            yield old, replacements.pop(old.id, None)
        yield from ((None, new) for new in self.added if new.id < 0 or new.id in replacements)


def replace_feature(old: Feature, new: Feature) -> ChangeSet:
    """Replace one row. In a predicted track this pins `new`, even if it equals `old`."""
    return ChangeSet(removed=(replace(old, id=0),), added=(replace(new, id=0),), selected=new)


def pin_rows(rows: Iterable[Feature]) -> ChangeSet:
    """Replace each row by itself, so that a predicted track keeps it under any parameter values."""
    numbered = tuple(replace(row, id=index) for index, row in enumerate(rows))
    return ChangeSet(removed=numbered, added=numbered)


def normalise_feature(feature: Feature) -> Feature:
    """Return `feature` as a track would return it, with the values of each qualifier adjacent."""
    keys = [key for key, _ in feature.qualifiers]
    is_plain = len(set(keys)) == len(keys) and all(key and key == key.strip() for key in keys)
    return feature if is_plain else Features.from_features([feature])[0]

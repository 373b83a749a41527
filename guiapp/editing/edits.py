"""The user's edits of feature tracks. The underlying files and predictions are never modified."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, count
from operator import is_not
from typing import Literal

from guiapp.editing.anchors import Anchor
from guiapp.genome.feature import Feature, pack_qualifiers
from guiapp.genome.features import Features
lazy from guiapp.editing.change_sets import ChangeSet, normalise_feature


@dataclass(frozen=True)
class Edit:
    """Replaces `old` by `new`. If `old` is None it adds a feature, and if `new` is None it removes one.

    In an annotation track, `old` matches exactly that feature. In a predicted track it matches any feature with
    its sequence, strand and stop position, so the edit survives retraining and parameter changes.
    """

    track_id: str
    old: Feature | None
    new: Feature | None
    anchor: Anchor | None = field(default=None, compare=False)

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """Hashing the qualifiers of thousands of edits would take longer than a frame. Integers survive pickling."""
        return hash((*self.span[1:], len(self.target.kind), len(self.target.qualifiers)))

    @cached_property
    def locus_tags(self) -> tuple[str, ...]:
        """The tag of each of `features`."""
        return tuple(feature.get("locus_tag") for feature in self.features)

    @cached_property
    def span(self) -> tuple[str, int, int]:
        """The sequence name, start and end of the range that holds both features."""
        features = self.features
        return features[0].seqid, min(f.start for f in features), max(f.end for f in features)

    @cached_property
    def new_attributes(self) -> str:
        """The qualifiers of `new` as a track stores them. Packing them again for every query would be slow."""
        return pack_qualifiers(self.new.qualifiers) if self.new else ""

    @property
    def features(self) -> list[Feature]:
        return [feature for feature in (self.new, self.old) if feature]

    @property
    def target(self) -> Feature:
        """The feature that the edit adds or, for a removal, removes."""
        return self.features[0]

    def describe_change(self) -> str:
        """Return a summary such as "product=portal protein" or "removed"."""
        if not (self.old and self.new):
            return "added" if self.new else "removed"
        old, new = self.old.qualifiers, self.new.qualifiers
        changes = ["moved"] * (self.old.pieces != self.new.pieces)
        changes += [f"{key}={value}" for key, value in new if (key, value) not in old]
        changes += [f"no {key}" for key in dict(old) if key not in dict(new)]
        return "; ".join(changes) or "accepted"


@dataclass(frozen=True)
class UnappliedEdit:
    """An edit that the project keeps, but no track or export shows, until the user applies or discards it."""

    edit: Edit
    reason: Literal["sequence", "conflict"]

    def describe_reason(self) -> str:
        if self.reason == "sequence":
            return "its bases have changed or are missing"
        return "it conflicts with another saved edit"

    def describe_feature(self) -> str:
        """Return the type, label and 1-based range of the edited feature."""
        feature = self.edit.target
        name = f"{feature.kind} {feature.label[:40]}".strip()
        return f"{name} at {feature.seqid}:{feature.start + 1:,}-{feature.end:,}"


def record_changes(edits: tuple[Edit, ...], track_id: str, changes: ChangeSet, is_predicted: bool) -> tuple[Edit, ...]:
    """Return `edits` with `changes` appended. A change to the result of an earlier edit is combined with that."""
    kept = list(edits)
    for old, new in changes.iter_pairs():
        new = new and normalise_feature(new)
        if old and (index := _find_earlier_edit(kept, track_id, old, is_predicted)) is not None:
            old = kept.pop(index).old
        # Replacing a prediction by itself is an edit: it pins the gene under any parameter values.
        if old != new or (is_predicted and new):
            kept.append(Edit(track_id, old, new))
    return tuple(kept)


def group_edits(edits: Sequence[Edit]) -> list[list[Edit]]:
    """Group the edits whose rows are or were linked by an ID or a tag. Each group can be reverted alone."""
    leaders = list(range(len(edits)))
    first_indices: dict[tuple[str, str, str], int] = {}

    def find_leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = index = leaders[leaders[index]]
        return index

    for index, edit in enumerate(edits):
        for feature in edit.features:
            names = [value for key, value in feature.qualifiers if key in ("ID", "Parent", "locus_tag", "gene_id")]
            for name in names or filter(None, [feature.get("gene")]):
                other = first_indices.setdefault((edit.track_id, feature.seqid, name), index)
                leaders[find_leader(index)] = find_leader(other)
    groups = defaultdict[int, list[Edit]](list)
    for index, edit in enumerate(edits):
        groups[find_leader(index)].append(edit)
    return list(groups.values())


def _find_earlier_edit(edits: list[Edit], track_id: str, feature: Feature, is_predicted: bool) -> int | None:
    """Return the index of the edit that added `feature` or else, in a predicted track, that rejected it."""
    seqid, start = feature.seqid, feature.start
    nearby = [(i, e) for i, e in enumerate(edits) if e.span[1] <= start <= e.span[2] and e.span[0] == seqid]
    nearby = [(index, edit) for index, edit in nearby if edit.track_id == track_id]
    matches = [index for index, edit in nearby if edit.new == feature]
    if is_predicted:  # The track may show a pinned gene with a locus tag that the edit lacks.
        location = feature.kind, feature.pieces, feature.get("Parent")  # Isoforms can have equal UTR rows.
        matches += [i for i, e in nearby if (e.target.kind, e.target.pieces, e.target.get("Parent")) == location]
    return matches[0] if matches else None


def subtract_edits(edits: Sequence[Edit], others: Sequence[Edit]) -> set[Edit]:
    """Return the `edits` that are not in `others`. Two versions of a project usually share a long prefix."""
    shared_count = next(compress(count(), map(is_not, edits, others, strict=False)), min(len(edits), len(others)))
    return set(edits[shared_count:]) - set(others[shared_count:])


def resolve_edited_feature(
    track_id: str, feature: Feature, before: Sequence[Edit], after: Sequence[Edit]
) -> Feature | None:
    """Return what `feature` became when the edits changed from `before` to `after`; None if it was removed."""
    removed = (edit for edit in subtract_edits(before, after) if edit.track_id == track_id)
    added = (edit for edit in subtract_edits(after, before) if edit.track_id == track_id)
    original = next((edit.old for edit in removed if edit.new == feature), feature)
    return next((edit.new for edit in added if edit.old == original), original)


def contains_feature(features: Features, feature: Feature) -> bool:
    return bool(find_equal_rows(features, feature))


def find_equal_rows(features: Features, feature: Feature) -> list[int]:
    rows = features.find_rows_by_start(feature.seqid, feature.start)
    return [row for row in rows if features.kind[row] == feature.kind and features[row] == feature]

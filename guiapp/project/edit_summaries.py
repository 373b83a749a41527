"""Summarises the user's edits in plain words, one summary per gene."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from guiapp.editing.change_sets import EditError
from guiapp.editing.edits import Edit, group_edits
from guiapp.genome.feature import TRANSCRIPT_PARTS, Feature, StopKey, get_stop_key
from guiapp.genome.hierarchy import is_gene, is_transcript
from guiapp.project.editor import EditResult
from guiapp.project.snapshot import Snapshot

_DERIVED_KEYS = "translation", "ID", "Parent", "gbkey"  # Qualifiers that change as a result of other edits.


@dataclass(eq=False)
class EditSummary:
    edits: list[Edit]  # Of one gene in one track.
    relation: str = ""  # Describes a split or a merge, with {} for the name of `related[0]`.
    related: list[EditSummary] = field(default_factory=list)  # The other genes of that split or merge.

    @cached_property
    def main_edit(self) -> Edit:
        """The edit of the row that stands for the gene."""
        return min(self.edits, key=lambda edit: (_rank_kind(edit.target.kind), not (edit.old and edit.new)))

    @property
    def name(self) -> str:
        feature = self.main_edit.target
        return feature.label or feature.kind

    @property
    def key(self) -> object:
        """Identifies the gene through further edits."""
        edit = self.main_edit
        return edit.track_id, edit.old or edit.target.get("locus_tag") or edit.target

    def describe(self, sequence_length: int) -> str:
        """Positions are 1-based, and wrap at `sequence_length`."""
        if self.relation:
            return self.relation.format(self.related[0].name)
        is_whole_gene = len(self.edits) == 1 or any(is_gene(edit.target.kind) for edit in self.edits)
        if is_whole_gene and not any(edit.old for edit in self.edits):
            return f"{self.main_edit.target.kind} added"
        if is_whole_gene and not any(edit.new for edit in self.edits):
            return "deleted"
        edits = sorted(self.edits, key=lambda edit: _rank_kind(edit.target.kind))
        pairs = [(edit.old, edit.new) for edit in edits if edit.old and edit.new]
        # Gene, transcript and exon rows follow the CDS, so they are described only if no CDS explains them.
        top_rank = _rank_kind(edits[0].target.kind)
        moved = [(old, new) for old, new in pairs if (old.pieces, old.kind) != (new.pieces, new.kind)]
        phrases = list(_describe_rows(edits, top_rank))
        for old, new in moved:
            if _rank_kind(new.kind) == _rank_kind(moved[0][1].kind) and not (phrases and is_gene(new.kind)):
                phrases += _describe_location(old, new, sequence_length)
        for old, new in pairs:
            phrases += _describe_attributes(old, new)
        is_pinned = all(old == new for old, new in pairs)
        return "; ".join(dict.fromkeys(phrases)) or ("accepted" if is_pinned else "identifiers changed")


def summarise_edits(edits: Sequence[Edit]) -> list[EditSummary]:
    """Return a summary of each edited gene, the most recently edited first."""
    indices = {id(edit): index for index, edit in enumerate(edits)}
    groups = sorted(group_edits(edits), key=lambda group: -indices[id(group[-1])])
    summaries = list(map(EditSummary, groups))
    _link_splits_and_merges(summaries)
    return summaries


def revert_summary(snapshot: Snapshot, summary: EditSummary) -> EditResult:
    """Discard the gene's edits, and those of the other genes of its split or merge."""
    summaries = [summary]
    for member in summaries:
        summaries += [other for other in member.related if other not in summaries]
    edits = [edit for member in summaries for edit in member.edits]
    project = snapshot.project.without_edits(edits)
    if len(snapshot.project.edits) - len(project.edits) < len(edits):
        raise EditError(f"The edits of {summary.name} have changed since they were listed. Select the row again.")
    return EditResult(project, summary.main_edit.track_id, summary.main_edit.old)


def _link_splits_and_merges(summaries: list[EditSummary]) -> None:
    """A split passes a CDS's stop to a new gene. A merge takes over the start or the stop of a deleted one."""
    added, deleted = (dict[tuple[str, bool, StopKey], EditSummary]() for _ in range(2))
    moved = []
    for summary in summaries:
        for edit in summary.edits:
            old, new = edit.old, edit.new
            if old and new:
                if new.kind == "CDS" and old.pieces != new.pieces:
                    moved.append((summary, edit.track_id, _get_end_keys(old), _get_end_keys(new)))
            elif edit.target.kind == "CDS":
                for key in _get_end_keys(edit.target):
                    (added if new else deleted)[edit.track_id, *key] = summary
    for summary, track_id, old_keys, new_keys in moved:
        links = [(added.get((track_id, *old_keys[1])), "split", "split from {}")] * (old_keys[1] != new_keys[1])
        for key in set(new_keys) - set(old_keys):
            links.append((deleted.get((track_id, *key)), "merged with {}", "merged into {}"))
        for other, relation, inverse_relation in links:
            if other and other is not summary:
                summary.relation, other.relation = relation, inverse_relation
                summary.related.insert(0, other)
                other.related.insert(0, summary)


def _get_end_keys(cds: Feature) -> tuple[tuple[bool, StopKey], tuple[bool, StopKey]]:
    """Return keys for the 5' end and the 3' end."""
    return (False, (cds.seqid, cds.strand, cds.end if cds.strand < 0 else cds.start)), (True, get_stop_key(cds))


def _rank_kind(kind: str) -> int:
    if kind == "CDS":
        return 0
    return 1 if is_transcript(kind) else 4 if kind in TRANSCRIPT_PARTS else 3 if is_gene(kind) else 2


def _describe_rows(edits: list[Edit], rank: int) -> Iterator[str]:
    """Describe the added and deleted rows of one `rank`. Beside a transcript row, a CDS stands for an isoform."""
    changes = Counter((edit.target.kind, bool(edit.new)) for edit in edits if not (edit.old and edit.new))
    for (kind, is_added), row_count in changes.items():
        if _rank_kind(kind) == rank:
            is_isoform = kind == "CDS" and any(is_transcript(other) and flag == is_added for other, flag in changes)
            name = "isoform" if is_isoform else kind
            yield f"{f'{row_count} {name}s' if row_count > 1 else name} {'added' if is_added else 'deleted'}"


def _describe_location(old: Feature, new: Feature, sequence_length: int) -> Iterator[str]:
    def format_base(index: int) -> str:
        return f"{index % sequence_length + 1:,}"

    def format_ranges(ranges: set[tuple[int, int]]) -> str:
        return ", ".join(f"{format_base(start)}-{format_base(end - 1)}" for start, end in sorted(ranges))

    if old.kind != new.kind:
        yield f"changed from {old.kind} to {new.kind}"
    if old.strand != new.strand:
        yield "strand changed"
        return
    names = ("start", "stop") if new.kind == "CDS" else (f"{new.kind} start", f"{new.kind} end")
    old_ends, new_ends = ((row.start, row.end - 1)[:: row.strand or 1] for row in (old, new))
    for name, before, after in zip(names, old_ends, new_ends, strict=True):
        if (before - after) % sequence_length:
            yield f"{name} moved from {format_base(before)} to {format_base(after)}"
    old_introns, new_introns = ({(a.end, b.start) for a, b in pairwise(sorted(row.pieces))} for row in (old, new))
    removed, added = old_introns - new_introns, new_introns - old_introns
    if added and new.get("ribosomal_slippage") and not removed:
        yield f"frameshift added at {format_base(min(added)[0] - 1)}"
    elif len(removed) == len(added) == 1:
        yield f"intron moved from {format_ranges(removed)} to {format_ranges(added)}"
    elif removed and added:
        difference = len(added) - len(removed)
        yield "exon added" if difference > 0 else "exon deleted" if difference < 0 else f"{len(added)} introns moved"
    elif removed or added:
        yield f"intron {'added' if added else 'deleted'} at {format_ranges(added or removed)}"


def _describe_attributes(old: Feature, new: Feature) -> Iterator[str]:
    if (old.partial5, old.partial3) != (new.partial5, new.partial3):
        yield "marked as partial" if new.partial5 or new.partial3 else "marked as complete"
    if old.phase != new.phase and old.pieces == new.pieces:
        yield "codon_start changed"
    old_keys, new_keys = dict(old.qualifiers), dict(new.qualifiers)
    for key in sorted({key for key, _ in set(old.qualifiers) ^ set(new.qualifiers)} - set(_DERIVED_KEYS)):
        yield f"{key} {'added' if key not in old_keys else 'changed' if key in new_keys else 'removed'}"

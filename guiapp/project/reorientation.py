"""Changes the orientations of a project, and moves all of the project that has coordinates."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from guiapp.editing.anchors import Anchor
from guiapp.editing.edits import Edit, UnappliedEdit
from guiapp.editing.oriented_features import ORIENTED_QUALIFIERS, flag_oriented_qualifiers, orient_feature
from guiapp.genome.bases import reverse_complement
from guiapp.genome.feature import Feature, Piece, Qualifiers, StopKey, get_stop_key
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus, is_within_genome
from guiapp.genome.orientation import FILE_ORIENTATION, Orientation
from guiapp.project.project import Bookmark, Project


def compute_steps(
    genome: Genome, old: Mapping[str, Orientation], new: Mapping[str, Orientation]
) -> dict[str, Orientation]:
    """Return the step from `old` to `new` of each sequence of `genome` whose orientation differs."""
    steps = {
        name: old.get(name, FILE_ORIENTATION).compute_step(new.get(name, FILE_ORIENTATION), genome[name].length)
        for name in {*old, *new}
        if name in genome.sequences and genome[name].length
    }
    return {name: step for name, step in steps.items() if step != FILE_ORIENTATION}


def move_view(view: Locus, steps: Mapping[str, Orientation], genome: Genome) -> Locus:
    """Return the view of the same bases. A view of a whole sequence still starts at base 1."""
    if view.seqid not in steps or view.length >= genome[view.seqid].length:
        return view
    return steps[view.seqid].map_locus(view, genome[view.seqid].length)


def reorient_project(
    project: Project, genome: Genome, orientations: Mapping[str, Orientation], genes: Iterable[Feature] = ()
) -> Project:
    """Return `project` with `orientations`. The edits and bookmarks that move have no anchor afterwards.

    The annotations of `genome` must be as loaded. `genes` are those that will cross an origin, as they now are.
    """
    if project.orientations == orientations:
        return project
    mover = _Mover(genome, project.orientations, orientations)
    genes = [*(edit.new for edit in project.edits if edit.new), *genes]
    # A forward gene's key exceeds the length if it crosses the origin, which the key alone does not show.
    moved_genes = ((gene, mover.move_feature(gene)) for gene in sorted(genes, key=lambda gene: gene.kind == "CDS"))
    keys = {get_stop_key(gene): get_stop_key(moved) for gene, moved in moved_genes if moved is not gene}

    def move_key(key: StopKey) -> StopKey:
        return keys.get(key) or mover.move_stop_key(key)

    return replace(
        project,
        orientations=orientations,
        edits=tuple(map(mover.move_edit, project.edits)),
        unapplied_edits=tuple(map(mover.move_unapplied_edit, project.unapplied_edits)),
        bookmarks=tuple(map(mover.move_bookmark, project.bookmarks)),
        reviewed=frozenset(map(move_key, project.reviewed)),
        locus_tag_numbers={move_key(key): number for key, number in project.locus_tag_numbers.items()},
    )


class _Mover:
    def __init__(self, genome: Genome, old: Mapping[str, Orientation], new: Mapping[str, Orientation]) -> None:
        self._genome, self._steps = genome, compute_steps(genome, old, new)
        # A location has several spellings. An edit must get that of the file's row, or it would no longer match.
        self._file_qualifiers: dict[tuple[str, tuple[Piece, ...], Qualifiers], Qualifiers] = {}
        for annotation in genome.annotations:
            features = annotation.features
            for row in features.take(flag_oriented_qualifiers(features) & features.seqid.is_in(*self._steps)):
                length = genome[row.seqid].length
                before, after = (orient_feature(row, o.get(row.seqid, FILE_ORIENTATION), length) for o in (old, new))
                self._file_qualifiers[row.seqid, before.pieces, _select_oriented(before)] = _select_oriented(after)

    def move_feature(self, feature: Feature) -> Feature:
        if feature.seqid not in self._steps:
            return feature
        moved = orient_feature(feature, self._steps[feature.seqid], self._genome[feature.seqid].length)
        stored = self._file_qualifiers.get((feature.seqid, feature.pieces, _select_oriented(feature)))
        if not stored:
            return moved
        pending, qualifiers = {key for key, _ in stored}, list[tuple[str, str]]()
        for key, value in moved.qualifiers:
            if key not in ORIENTED_QUALIFIERS:
                qualifiers.append((key, value))
            elif key in pending:
                pending.remove(key)
                qualifiers += [pair for pair in stored if pair[0] == key]
        return replace(moved, qualifiers=tuple(qualifiers))

    def move_edit(self, edit: Edit) -> Edit:
        if edit.target.seqid not in self._steps:
            return edit
        old, new = (feature and self.move_feature(feature) for feature in (edit.old, edit.new))
        return replace(edit, old=old, new=new, anchor=None)

    def move_unapplied_edit(self, item: UnappliedEdit) -> UnappliedEdit:
        """Its anchor is moved too: the sequence no longer has the bases from which to build another."""
        anchor, target, moved = item.edit.anchor, item.edit.target, self.move_edit(item.edit)
        if anchor and moved is not item.edit:
            if self._steps[target.seqid].is_reversed:
                positions = [moved.target.start + target.end - position for position in reversed(anchor.positions)]
                contexts = tuple(reverse_complement(text.encode()).decode() for text in reversed(anchor.contexts))
            else:
                positions = [moved.target.start - target.start + position for position in anchor.positions]
                contexts = anchor.contexts
            is_valid = min(positions, default=0) >= 0
            moved = replace(moved, anchor=Anchor(tuple(positions), contexts, anchor.checksum) if is_valid else None)
        return replace(item, edit=moved)

    def move_bookmark(self, bookmark: Bookmark) -> Bookmark:
        seqid = bookmark.locus.seqid
        if seqid not in self._steps or not is_within_genome(
            bookmark.locus._replace(end=bookmark.locus.start), self._genome
        ):
            return bookmark
        return Bookmark(bookmark.name, move_view(bookmark.locus, self._steps, self._genome))

    def move_stop_key(self, key: StopKey) -> StopKey:
        """Move the key of a gene that does not cross the new origin."""
        seqid, strand, position = key
        if seqid not in self._steps or not (strand or position):  # (name, 0, 0) is the key of no gene.
            return key
        step, length = self._steps[seqid], self._genome[seqid].length
        strand, (position, _) = strand * step.sign, step.map_range(position, position, length)
        return seqid, strand, position if strand < 0 else position or length


def _select_oriented(feature: Feature) -> Qualifiers:
    return tuple(pair for pair in feature.qualifiers if pair[0] in ORIENTED_QUALIFIERS)

"""The state behind an `OpenProject`: its snapshot, its undo history and the IDs that it has returned."""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count

from guiapp.api.feature_lookup import FeatureLookup, UnknownFeatureError
from guiapp.editing.change_sets import ChangeSet, EditError
from guiapp.editing.gene import Gene
from guiapp.genome.feature import Feature
from guiapp.genome.genome import Annotation, Genome
from guiapp.genome.hierarchy import link_features
from guiapp.project import editor
from guiapp.project.edit_relocation import anchor_project
from guiapp.project.editor import EditResult
from guiapp.project.locus_tags import prepare_locus_tags
from guiapp.project.project import Project
from guiapp.project.snapshot import Snapshot, resolve_project
from guiapp.project.track_sources import FeatureSource, PredictionSource
from guiapp.runtime.errors import InputError

type FeatureLike = str | Feature
# What each returned ID now stands for: a locus tag or an `ID`, or the row itself if it has neither.
type _Aliases = dict[str, FeatureLike]
type _StateStack = deque[tuple[Project, _Aliases]]

_UNDO_LIMIT = 500


def build_project_genome(snapshot: Snapshot, warnings: Sequence[str]) -> Genome:
    """Return the genome with the project's edits. A track of edited predictions becomes an annotation."""
    genome = snapshot.genome
    sources = [source for source in snapshot.list_sources(PredictionSource) if source.edits]
    added = tuple(Annotation(source.title, link_features(source.query())) for source in sources)
    report = replace(genome.report, warnings=tuple(warnings))
    return replace(genome, annotations=genome.annotations + added, report=report)


class ProjectState:
    """Every change goes through `commit_project`, which makes it an undo step."""

    def __init__(self, unedited_genome: Genome, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._unedited_genome = unedited_genome
        self._lookup = FeatureLookup(unedited_genome)
        self._aliases: _Aliases = {}  # Never modified in place, because the stacks share it.
        self._alias_numbers = count(1)
        self._undo_stack: _StateStack = deque(maxlen=_UNDO_LIMIT)
        self._redo_stack: _StateStack = deque()

    def prepare_snapshot(self) -> Snapshot:
        """Keep the locus tags that a script is about to see, so that later calls find the same genes by them."""
        self.snapshot = prepare_locus_tags(self.snapshot)
        return self.snapshot

    def get_source(self, track: str | None = None) -> FeatureSource:
        """Return the track with the ID or title `track`, by default the working annotation."""
        if track is None:
            return editor.get_working_source(self.prepare_snapshot())
        sources = self.prepare_snapshot().list_sources(FeatureSource)
        for source in sources:
            if track in (source.track.id, source.title):
                return source
        track_ids = ", ".join(source.track.id for source in sources)
        raise InputError(f"There is no feature track named {track!r}. Use one of {track_ids}.")

    def find_gene(self, feature: FeatureLike, track: str | None = None) -> tuple[Gene, bool]:
        """Return the gene with `feature` selected, and whether `feature` is a name of the whole gene."""
        source = self.get_source(track)
        if isinstance(feature, str) and track is None:
            feature = self._aliases.get(feature, feature)
        if isinstance(feature, Feature):
            return source.get_gene(feature), False
        if not isinstance(feature, str):
            raise InputError(f"feature must be an ID, a locus tag or a Feature, not {feature!r}.")
        row, is_whole_gene = self._lookup.find_feature(source, feature)
        return source.get_gene(row), is_whole_gene

    def find_row(self, feature: FeatureLike, track: str | None = None) -> Feature:
        """Return the row of `feature`. For the name of a whole gene, that is its CDS or RNA, if it has only one."""
        gene, is_whole_gene = self.find_gene(feature, track)
        return gene.transcript.main if is_whole_gene and gene.transcript else gene.selected

    def edit_gene(self, feature: FeatureLike, operation: Callable[[Gene], ChangeSet]) -> None:
        row, track_id = self.find_gene(feature)[0].selected, self.get_source().track.id
        self.commit_edit(feature, editor.edit_gene(self.snapshot, track_id, row, operation))

    def revert_gene(self, feature: FeatureLike) -> None:
        source = self.get_source()
        try:
            row = feature if isinstance(feature, Feature) else self.find_row(feature)
        except UnknownFeatureError:
            unedited = resolve_project(self._unedited_genome, replace(source.project, edits=()))
            row, _ = self._lookup.find_feature(editor.get_feature_source(unedited, source.track.id), str(feature))
        self.commit_project(editor.revert_gene(self.snapshot, source.track.id, row))
        self._update_row_alias(feature, None)

    def commit_project(self, project: Project) -> None:
        if project != self.snapshot.project:
            has_same_bases = project.has_same_topology(self.snapshot.project)
            genome = self.snapshot.genome if has_same_bases else project.apply_topology(self._unedited_genome)
            snapshot = self._resolve_project(anchor_project(project, genome))
            self._undo_stack.append((self.snapshot.project, self._aliases))
            self._redo_stack.clear()
            self.snapshot = snapshot

    def commit_edit(self, feature: FeatureLike, result: EditResult) -> None:
        self.commit_project(result.project)
        self._update_row_alias(feature, result.selected)

    def commit_new_feature(self, result: EditResult) -> str:
        """Commit `result`, and return the ID of its selected row."""
        self.commit_project(result.project)
        assert result.selected
        row = self.find_row(result.selected)
        for name in filter(None, (row.get("locus_tag"), row.get("ID"))):
            with suppress(EditError):
                if self.find_row(name) == row:
                    self._aliases = {name: name} | self._aliases
                    return name
        # Not an `ID` qualifier, which would be written to the exports.
        name = f"{row.kind}#{next(self._alias_numbers)}"
        self._aliases = self._aliases | {name: row}
        return name

    def retarget_aliases(self, old_tag: str, new_tag: str) -> None:
        """Keep the returned IDs valid after the change of a locus tag."""
        self._aliases = {name: new_tag if target == old_tag else target for name, target in self._aliases.items()}

    def undo(self) -> None:
        self._restore_state(self._undo_stack, self._redo_stack, "undo")

    def redo(self) -> None:
        self._restore_state(self._redo_stack, self._undo_stack, "redo")

    def _resolve_project(self, project: Project) -> Snapshot:
        return resolve_project(self._unedited_genome, project, self.snapshot)

    def _restore_state(self, source: _StateStack, destination: _StateStack, action: str) -> None:
        if not source:
            raise InputError(f"There is no change to {action}.")
        destination.append((self.snapshot.project, self._aliases))
        project, self._aliases = source.pop()
        self.snapshot = self._resolve_project(project)

    def _update_row_alias(self, feature: FeatureLike, row: Feature | None) -> None:
        """If `feature` is the alias of an unnamed row, point it to `row` or, for None, remove it."""
        if isinstance(feature, str) and isinstance(self._aliases.get(feature), Feature):
            others = {name: target for name, target in self._aliases.items() if name != feature}
            self._aliases = others | {feature: row} if row else others

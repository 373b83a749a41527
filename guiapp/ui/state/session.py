"""The state that all widgets of a window share. Widgets communicate only through the session."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Literal, get_args

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from guiapp.analysis.parameter import Value
from guiapp.editing.oriented_features import orient_feature
from guiapp.genome.feature import Feature
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus, get_feature_locus
from guiapp.genome.orientation import Orientation
from guiapp.plugins.registry import get_registry
from guiapp.project.edit_relocation import anchor_project
from guiapp.project.inputs import Inputs
from guiapp.project.loading import create_default_project
from guiapp.project.project import Project
from guiapp.project.reorientation import compute_steps, move_view
from guiapp.project.snapshot import Snapshot, resolve_edits
from guiapp.runtime.arrays import Ints
from guiapp.runtime.errors import InputError
from guiapp.ui.state.viewport import Viewport
from guiapp.ui.state.worker import Worker

Workspace = Literal["tune", "annotate"]
WORKSPACES: tuple[Workspace, ...] = get_args(Workspace)
_MERGE_TIMEOUT_SECONDS = 1.0  # The maximum pause between changes that form one undo step.


@dataclass(frozen=True)
class Selection:
    """A range, a feature of the track `track_id`, or a codon that was clicked on the six frames."""

    locus: Locus
    feature: Feature | None = None
    track_id: str = ""


def make_selection(feature: Feature, track_id: str = "") -> Selection:
    return Selection(get_feature_locus(feature), feature, track_id)


@dataclass(frozen=True, eq=False)
class Marks:
    """Intervals of one sequence to underline in a track."""

    track_id: str
    seqid: str
    start: Ints
    end: Ints
    role: str  # The name of a `Theme` colour, such as "missed" or "extra".


class Session(QObject):
    genome_changed = Signal()
    project_changed = Signal()
    rebased = Signal(object)  # The function that `rebase` applies to every state of the project.
    selection_changed = Signal()
    track_clicked = Signal()  # A click on a track has set the selection.
    edit_requested = Signal(str, object)  # The undo text and the function for `EditQueue.submit`.
    marks_changed = Signal()
    workspace_changed = Signal()
    problem = Signal(str)  # Shown until dismissed.
    notice = Signal(str)  # Shown briefly in the status bar.
    panel_requested = Signal(str)  # The panel's title.
    export_requested = Signal(str)  # The id of the track to offer first.
    search_requested = Signal(str)
    window_requested = Signal(object)  # A genome to show in a new window.

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.genome = Genome("", {})
        self.project = create_default_project()
        self._snapshot, self._resolved_genome = Snapshot(self.genome, self.project), self.genome
        self.selection: Selection | None = None
        self.clicked_position: int | None = None  # The 0-based base, if a click selected the feature.
        self.selection_changed.connect(self._clear_clicked_position)
        self.marks: dict[str, tuple[Marks, ...]] = {}
        self.view = Viewport(self)
        self.workspace: Workspace = "tune"
        self.worker = Worker(self)
        self.worker.failed.connect(self.problem)
        self.undo_stack = QUndoStack(self, undoLimit=500)
        self._last_command: _ProjectCommand | None = None  # Reset by any other push, undo or redo.
        self.undo_stack.indexChanged.connect(self._stop_merging)
        self.inputs = Inputs()
        self.raw_genome = self.genome  # As loaded, without the project's topology and orientations.

    @property
    def is_open(self) -> bool:
        return bool(self.genome.sequences)

    @property
    def snapshot(self) -> Snapshot:
        """The input of all computations. Unlike `genome`, it includes the edits of the annotations."""
        is_same_genome = self._resolved_genome is self.genome
        if not is_same_genome or self._snapshot.project is not self.project:
            previous = self._snapshot if is_same_genome else None
            self._snapshot = resolve_edits(self.genome, self.project, previous)
            self._resolved_genome = self.genome
        return self._snapshot

    def set_genome(self, genome: Genome, project: Project, locus: Locus | None = None) -> None:
        """Replace the genome and the project, clear the undo history and show `locus`."""
        self.raw_genome = genome
        self.genome = project.apply_topology(genome)
        self.project = project.with_genome_tracks(genome)
        self.selection, self.marks = None, {}
        self.undo_stack.clear()
        self.worker.prioritise_first_curves()
        self._emit_genome_changed(locus or Locus.from_sequence(self.genome.first))

    def update_tracks(self, genome: Genome) -> None:
        """Use `genome`, which has the open sequences but other tracks. Keep the view, project and history."""
        is_same = genome.sequences is self.raw_genome.sequences
        self.raw_genome = genome
        updated = self.project.apply_topology(genome)
        self.genome = replace(updated, sequences=self.genome.sequences, cache=self.genome.cache) if is_same else updated
        self.project = self.project.with_genome_tracks(genome)
        self.selection, self.marks = None, {}
        self._emit_genome_changed(None if is_same else self.view.locus)

    def change(self, project: Project, text: str, merge_key: str = "") -> None:
        """Set `project` as an undo step named `text`. Steps in quick succession merge by `merge_key`."""
        if project == self.project:
            return
        if project.edits is not self.project.edits or project.bookmarks is not self.project.bookmarks:
            # Anchor now, because the sequence file may have changed by the next save.
            is_reoriented = not project.has_same_topology(self.project)
            project = anchor_project(project, project.apply_topology(self.raw_genome) if is_reoriented else self.genome)
        # Not QUndoCommand.mergeWith: PySide never frees the command that was merged.
        if self._last_command and self._last_command.can_merge(merge_key):
            self.worker.extend_drag()
            self._last_command.merge(project)
        else:
            self.undo_stack.push(command := _ProjectCommand(self, project, text, merge_key))
            self._last_command = command

    def amend(self, project: Project) -> None:
        """Set `project` without an undo step, for a change that the user did not make, such as stored locus tags."""
        if project != self.project:
            self._set_project(project)

    def rebase(self, update: Callable[[Project], Project]) -> None:
        """Apply `update` to the project and to its undo history, as if the project had been opened that way."""
        for command in map(self.undo_stack.command, range(self.undo_stack.count())):
            if isinstance(command, _ProjectCommand):
                command.rebase(update)
        self.rebased.emit(update)
        self.amend(update(self.project))

    def get_value(self, name: str) -> Value:
        return self.project.settings.get(name, get_registry().parameters[name].default)

    def set_values(self, values: Mapping[str, Value], text: str = "", merge_key: str = "") -> None:
        """Set shared parameters as one undo step."""
        validated = get_registry().check_settings(values)
        changed = {name: value for name, value in validated.items() if value != self.get_value(name)}
        self.change(self.project.with_settings(changed), text or f"change {', '.join(changed)}", merge_key)

    def select(self, selection: Selection | None) -> None:
        if selection != self.selection:
            self.selection = selection
            self.selection_changed.emit()

    def set_workspace(self, workspace: Workspace) -> None:
        if workspace not in WORKSPACES:
            raise InputError(f"Invalid workspace {workspace!r}: expected {' or '.join(WORKSPACES)}.")
        if workspace != self.workspace:
            self.workspace = workspace
            self.workspace_changed.emit()

    def set_marks(self, owner: str, marks: tuple[Marks, ...]) -> None:
        if marks or self.marks.get(owner):
            self.marks[owner] = marks
            self.marks_changed.emit()

    def go_to(self, locus: Locus, margin: float = 0.0) -> None:
        """Show a locus, with `margin` times its length on either side."""
        sequence, padding = self.genome[locus.seqid], locus.length * margin
        right_padding = padding if locus.end > sequence.length else min(padding, sequence.length - locus.end)
        self.view.jump(sequence, locus.start - 2 * padding + right_padding, locus.length + 2 * padding)

    def reveal(self, selection: Selection, zoom: bool = False) -> None:
        """Select and scroll to `selection`. Zoom only if `zoom` is set or it is too small or large to see."""
        self.select(selection)
        locus, view = selection.locus, self.view
        if zoom or not view.span / 60 <= locus.length <= view.span * 0.9:
            self.go_to(locus, margin=max(1.0, 40 / max(locus.length, 1)))
        elif locus.seqid != view.sequence.name or locus.start < view.start or locus.end > view.end:
            self.go_to(locus, margin=(view.span / locus.length - 1) / 2)

    @contextmanager
    def report_input_errors(self) -> Iterator[None]:
        """Catch InputError and show its message in the banner."""
        try:
            yield
        except InputError as error:
            self.problem.emit(str(error))

    def _clear_clicked_position(self) -> None:
        self.clicked_position = None

    def _stop_merging(self) -> None:
        self._last_command = None

    def _set_project(self, project: Project) -> None:
        previous = self.project
        self.project = project.with_genome_tracks(self.genome)  # The open files may have changed since.
        if project.has_same_topology(previous):
            self.project_changed.emit()
            return
        self.genome = project.apply_topology(self.raw_genome)
        if steps := compute_steps(self.genome, previous.orientations, project.orientations):
            self.selection, self.marks = self._move_selection(steps), {}
        locus = move_view(self.view.locus, steps, self.genome)
        sequence = self.genome[locus.seqid]
        if project.trimmed_repeats != previous.trimmed_repeats:
            start, self.selection, self.marks = locus.start % sequence.length, None, {}
            locus = locus._replace(start=start, end=start + min(locus.length, sequence.length))
        self._emit_genome_changed(locus if sequence.circular else locus._replace(end=min(locus.end, sequence.length)))

    def _move_selection(self, steps: Mapping[str, Orientation]) -> Selection | None:
        """Return the selection on the same bases after the sequences have been reoriented by `steps`."""
        if not (selection := self.selection) or selection.locus.seqid not in steps:
            return selection
        if not (feature := selection.feature):
            return replace(selection, locus=move_view(selection.locus, steps, self.genome))
        feature = orient_feature(feature, steps[feature.seqid], self.genome[feature.seqid].length)
        return make_selection(replace(feature, id=-1, parent=-1), selection.track_id)

    def _emit_genome_changed(self, locus: Locus | None) -> None:
        # `view.changed` must follow the signals for the genome and the project that the view belongs to.
        self.view.blockSignals(True)
        if locus:
            self.view.reset(self.genome[locus.seqid], locus.start, locus.length)
        self.view.blockSignals(False)
        for signal in (self.genome_changed, self.project_changed, self.view.changed, self.selection_changed):
            signal.emit()


class _ProjectCommand(QUndoCommand):
    def __init__(self, session: Session, after: Project, text: str, merge_key: str) -> None:
        super().__init__(text)
        self._session, self._before, self._after = session, session.project, after
        self._merge_key, self._time = merge_key, time.monotonic()

    def can_merge(self, key: str) -> bool:
        pause = time.monotonic() - self._time
        return bool(key) and key == self._merge_key and pause <= _MERGE_TIMEOUT_SECONDS

    def merge(self, after: Project) -> None:
        self._after, self._time = after, time.monotonic()
        self.redo()

    def rebase(self, update: Callable[[Project], Project]) -> None:
        self._before, self._after = update(self._before), update(self._after)

    def redo(self) -> None:
        self._session._set_project(self._after)

    def undo(self) -> None:
        self._session._set_project(self._before)

"""Records the last selected feature and range, and keeps the selection through edits, undo and redo."""

from collections import deque
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from guiapp.editing.edits import Edit, resolve_edited_feature
from guiapp.genome.locus import Locus
from guiapp.ui.state.session import Selection, Session, make_selection


class SelectionState(NamedTuple):
    edits: tuple[Edit, ...]  # Compared by identity: undo and redo restore the same tuple.
    selection: Selection | None


class SelectionHistory(QObject):
    changed = Signal()  # `last_feature`, the selection or the edits have changed.

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._edits = session, session.project.edits
        self._steps = deque[tuple[SelectionState, SelectionState]](maxlen=session.undo_stack.undoLimit())
        self.last_feature: Selection | None = None
        self.last_range: Locus | None = None
        session.genome_changed.connect(self._clear_selections)
        session.project_changed.connect(self._follow_edits)
        session.selection_changed.connect(self._record_selection)

    @classmethod
    def from_session(cls, session: Session) -> SelectionHistory:
        return session.findChild(cls) or cls(session)

    def record_step(self, before: SelectionState, after: SelectionState) -> None:
        """Select the feature of `before` when this edit is undone, and that of `after` when it is redone."""
        self._steps.appendleft((before, after))
        self.last_feature = after.selection if self.last_feature == before.selection else self.last_feature

    def _clear_selections(self) -> None:
        self._steps.clear()
        self.last_feature = self.last_range = None

    def _record_selection(self) -> None:
        if (selection := self._session.selection) and selection.feature:
            self.last_feature = selection
        elif selection:
            self.last_range = selection.locus
        self.changed.emit()

    def _follow_edits(self) -> None:
        session, old_edits = self._session, self._edits
        self._edits = session.project.edits
        if old_edits is self._edits:
            return
        for step in self._steps:
            for origin, destination in (step, step[::-1]):
                if origin.edits is old_edits and destination.edits is self._edits:
                    self.last_feature = destination.selection
                    session.select(destination.selection)
                    self.changed.emit()
                    return
        # A removed feature stays selected, so that a rejected prediction can be accepted again.
        if (old := self.last_feature) and old.feature:
            edited = resolve_edited_feature(old.track_id, old.feature, old_edits, self._edits)
            if edited and edited != old.feature:
                self.last_feature = make_selection(edited, old.track_id)
                if session.selection == old:
                    session.select(self.last_feature)
        self.changed.emit()

"""Submits an edit to the queue, then selects its result and reports what was done or why it was refused."""

from collections.abc import Callable
from itertools import takewhile

from guiapp.editing.change_sets import EditError
from guiapp.editing.validation.validator import validate_among
from guiapp.genome.feature import Feature
from guiapp.genome.locus import get_feature_locus
from guiapp.project.editor import EditResult
from guiapp.project.snapshot import Snapshot
from guiapp.ui.editing.edit_queue import EditQueue
from guiapp.ui.editing.selection_history import SelectionHistory, SelectionState
from guiapp.ui.state.session import Selection, Session, make_selection

type FeatureEdit = Callable[[Snapshot, str, Feature], EditResult]  # The arguments after the snapshot are the target.
type ResultHandler = Callable[[str], object]  # Receives the reason of a refusal, or "" on success.

_MAX_REPORTED_GENES = 2


class EditRequest:
    """The undo step `text`, which applies `function` to the feature of `target`."""

    def __init__(self, session: Session, text: str, target: Selection, function: FeatureEdit) -> None:
        self._session, self._text, self._target, self._function = session, text, target, function
        self._initial_selection = session.selection
        self._before = SelectionState(session.project.edits, target)
        self._result: EditResult | None = None
        self._message = ""  # The notice or, without a result, the reason of the refusal.

    def submit(self, on_result: ResultHandler | None = None) -> None:
        """Without `on_result`, a refusal is shown in the banner."""
        queue = EditQueue.from_session(self._session)
        queue.submit(self._text, self._apply_function, self._target, lambda: self._report_result(on_result))

    def _apply_function(self, snapshot: Snapshot, target: Selection) -> EditResult:
        assert target.feature
        self._before = SelectionState(snapshot.project.edits, target if target.track_id else self._initial_selection)
        try:
            self._result = self._function(snapshot, target.track_id, target.feature)
        except EditError as error:
            self._result, self._message = None, str(error)
            return EditResult(snapshot.project, target.track_id, None)
        feature = self._result.selected or target.feature
        summary = f"{self._text[0].upper()}{self._text[1:]}: {describe_feature(feature, snapshot)}."
        self._message = " ".join([summary, *_describe_faults(snapshot, self._result)])
        return self._result

    def _report_result(self, on_result: ResultHandler | None) -> None:
        session, result = self._session, self._result
        if result and session.project.edits is self._before.edits:
            session.notice.emit(f"Nothing to change: {self._text}.")
        elif result:
            self._select_result(result)
            session.notice.emit(self._message)
        if on_result:
            on_result("" if result else self._message)
        elif not result:
            session.problem.emit(self._message)

    def _select_result(self, result: EditResult) -> None:
        session, feature = self._session, result.selected
        after = make_selection(feature, result.track_id) if feature else None
        SelectionHistory.from_session(session).record_step(self._before, SelectionState(session.project.edits, after))
        if session.selection in (self._initial_selection, self._before.selection):
            session.select(after)


def describe_feature(feature: Feature, snapshot: Snapshot) -> str:
    name = f"{feature.kind} {feature.label[:40]}".strip()
    return f"{name} at {get_feature_locus(feature).format(snapshot.genome[feature.seqid])}"


def _describe_faults(snapshot: Snapshot, result: EditResult) -> list[str]:
    """Return a sentence for each faulty CDS among the selected feature and the newly recorded edits."""
    old_ids = set(map(id, snapshot.project.edits))
    new_edits = takewhile(lambda edit: id(edit) not in old_ids, reversed(result.project.edits))
    sentences = []
    for cds in dict.fromkeys([result.selected, *(edit.new for edit in new_edits)]):
        if not cds or cds.kind != "CDS":
            continue
        if faults := validate_among(cds, (), snapshot.genome[cds.seqid]):
            subject = "It" if cds == result.selected else describe_feature(cds, snapshot)
            sentences.append(f"{subject} {'; it '.join(faults)}.")
    return sentences[:_MAX_REPORTED_GENES]

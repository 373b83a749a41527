"""The actions that rotate, reverse or trim the sequence in view, or edit its source data."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QInputDialog, QWidget

from guiapp.genome.locus import Locus
from guiapp.project.editor import EditResult
from guiapp.project.project import Project
from guiapp.project.sequence_operations import (
    check_rotatable,
    reverse_complement_sequence,
    rotate_sequence,
    rotate_to_feature,
    trim_terminal_repeat,
)
from guiapp.project.snapshot import Snapshot
from guiapp.project.source_qualifiers import get_source_qualifiers
from guiapp.ui.editing.edit_queue import EditQueue
from guiapp.ui.editing.source_dialog import SourceDialog
from guiapp.ui.state.session import Session
from guiapp.ui.widgets.controls import make_action
from guiapp.ui.widgets.panel import set_properties

_MAX_SPIN_BOX_VALUE = 2**31 - 1


class SequenceActions(QObject):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._widget = session, parent
        entries = (
            ("Rotate to &Position\u2026", "Choose the base that becomes base 1.", self._prompt_position),
            ("Rotate to Selected &Feature", "Make its 5' end base 1, on the forward strand.", self._rotate_to_feature),
            ("&Reverse Complement", "Reverse the sequence, with its features.", self._reverse_sequence),
            ("&Trim Repeated End", "Remove the end that repeats the start, and make a circle.", self._trim_repeat),
            ("Edit &Source Data\u2026", "Set the organism, strain and other source data.", self._read_source_data),
        )
        self.actions = [make_action(self, *entry) for entry in entries]

    def _prompt_position(self) -> None:
        session, sequence = self._session, self._session.view.sequence
        with session.report_input_errors():
            check_rotatable(session.snapshot, sequence.name)
            selection = session.selection
            is_selected = selection and selection.locus.seqid == sequence.name
            dialog = set_properties(QInputDialog(self._widget.window()), windowTitle="Rotate Sequence")
            set_properties(dialog, objectName="rotate_dialog", okButtonText="Rotate")
            dialog.setLabelText(f"The base that becomes base 1 (1 to {sequence.length:,}):")
            dialog.setIntRange(1, min(sequence.length, _MAX_SPIN_BOX_VALUE))
            dialog.setIntValue(selection.locus.start + 1 if selection and is_selected else 1)
            dialog.intValueSelected.connect(partial(self._rotate_to_base, sequence.name))
            dialog.finished.connect(dialog.deleteLater)
            dialog.open()

    def _rotate_to_base(self, seqid: str, base_number: int) -> None:
        operation = partial(rotate_sequence, seqid=seqid, position=base_number - 1)
        self._submit_operation("rotate sequence", operation, partial(self._show_origin, seqid))

    def _rotate_to_feature(self) -> None:
        if not (feature := self._session.selection and self._session.selection.feature):
            self._session.problem.emit("Select the gene or other feature that is to start at base 1.")
            return
        operation = partial(rotate_to_feature, feature=feature)
        self._submit_operation("rotate sequence", operation, partial(self._show_origin, feature.seqid))

    def _reverse_sequence(self) -> None:
        seqid = self._session.view.sequence.name
        show_notice = partial(self._session.notice.emit, f"Reverse-complemented {seqid}")
        self._submit_operation("reverse complement", partial(reverse_complement_sequence, seqid=seqid), show_notice)

    def _trim_repeat(self) -> None:
        session, seqid = self._session, self._session.view.sequence.name

        def show_notice() -> None:
            length = session.project.trimmed_repeats[seqid]
            session.notice.emit(f"Trimmed the last {length:,} bases of {seqid}, which is now circular")

        self._submit_operation("trim repeated end", partial(trim_terminal_repeat, seqid=seqid), show_notice)

    def _submit_operation(
        self, text: str, operation: Callable[[Snapshot], Project], on_done: Callable[[], object]
    ) -> None:
        queue = EditQueue.from_session(self._session)
        queue.submit(text, lambda snapshot, _: EditResult(operation(snapshot), "", None), on_done=on_done)

    def _show_origin(self, seqid: str) -> None:
        session = self._session
        session.go_to(Locus(seqid, 0, min(round(session.view.span), session.genome[seqid].length)))
        session.notice.emit(f"Rotated {seqid}")

    def _read_source_data(self) -> None:
        session, seqid = self._session, self._session.view.sequence.name

        def open_dialog(values: dict[str, str]) -> None:
            SourceDialog(session, seqid, values, self._widget.window()).open()

        session.worker.submit(self, partial(get_source_qualifiers, session.snapshot, seqid), open_dialog)

"""The dialog in which the arguments of an edit are typed."""

from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QCompleter, QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget
from shiboken6 import isValid

from guiapp.editing.change_sets import EditError
from guiapp.ui.editing.edit_request import EditRequest
from guiapp.ui.state.session import Session
from guiapp.ui.widgets.panel import make_label, set_properties
from guiapp.ui.widgets.theme import get_theme

_BUTTONS = QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
_MAX_TEXT_LENGTH = 1_000_000  # The default of a line edit would truncate the location of a very long gene.


def add_completer(line_edit: QLineEdit, terms: Iterable[str]) -> QCompleter:
    completer = QCompleter(list(terms), line_edit)
    completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
    line_edit.setCompleter(completer)
    return completer


class EditDialog(QDialog):
    """Closes when its edit has been applied. A refusal is shown below the fields, which keep their text."""

    def __init__(self, session: Session, parent: QWidget, title: str, subject: str) -> None:
        super().__init__(parent)
        set_properties(self, windowTitle=title, objectName="edit_dialog", minimumWidth=480)
        self._session, self._is_pending = session, False
        self._build_request: Callable[[], EditRequest]
        self._first_field: QLineEdit | None = None
        self._reason = set_properties(make_label(wrap=True), objectName="edit_refusal")
        self._reason.setStyleSheet(f"color: {get_theme().missed}")
        self._form = QFormLayout(self)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._form.addRow(set_properties(make_label(subject, "heading", wrap=True), objectName="edit_subject"))
        session.genome_changed.connect(self.reject)
        session.problem.connect(self._clear_pending)  # An internal error ends the request without a result.
        self.finished.connect(self.deleteLater)

    def add_text_field(self, label: str, name: str, text: str = "", terms: Iterable[str] = ()) -> QLineEdit:
        field = set_properties(QLineEdit(), objectName=f"edit_{name}", maxLength=_MAX_TEXT_LENGTH, text=text)
        if terms:
            field.returnPressed.connect(partial(self._submit_typed_term, add_completer(field, terms)))
        self._form.addRow(label, field)
        self._first_field = self._first_field or field
        return field

    def add_choice_field(self, label: str, name: str, choices: dict[str, int]) -> QComboBox:
        field = set_properties(QComboBox(), objectName=f"edit_{name}")
        for title, value in choices.items():
            field.addItem(title, value)
        self._form.addRow(label, field)
        return field

    def show_form(self, hint: str, build_request: Callable[[], EditRequest]) -> None:
        """Open the dialog. Enter calls `build_request`, which raises EditError for malformed text."""
        self._build_request, buttons = build_request, QDialogButtonBox(_BUTTONS)
        buttons.accepted.connect(self._submit_request)
        buttons.rejected.connect(self.reject)
        for widget in (make_label(hint, "muted", wrap=True), self._reason, buttons):
            self._form.addRow(widget)
        self._reason.hide()
        self._fit_height()
        self.open()
        if self._first_field:
            self._first_field.setFocus()
            self._first_field.selectAll()

    def _submit_typed_term(self, completer: QCompleter) -> None:
        """An open popup consumes Enter. That should only happen if it inserts a highlighted term."""
        if (popup := completer.popup()) and popup.isVisible() and not popup.currentIndex().isValid():
            self._submit_request()

    def _submit_request(self) -> None:
        if self._is_pending:
            return
        try:
            request = self._build_request()
        except EditError as error:
            self._handle_result(str(error))
            return
        self._is_pending = True
        request.submit(self._handle_result)

    def _handle_result(self, reason: str) -> None:
        self._is_pending = False
        if not (isValid(self) and self.isVisible()):  # It was closed while the edit ran.
            if reason:
                self._session.problem.emit(reason)
        elif reason:
            set_properties(self._reason, text=reason[:500], visible=True)
            self._fit_height()
        else:
            self.accept()

    def _clear_pending(self) -> None:
        self._is_pending = False

    def _fit_height(self) -> None:
        width = max(self.width() if self.isVisible() else 0, self.minimumWidth())
        self.resize(width, self._form.totalHeightForWidth(width))

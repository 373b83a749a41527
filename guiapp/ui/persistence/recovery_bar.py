"""A non-modal bar that prompts about unsaved work, a conflicting save or a missing source file."""

from collections.abc import Callable
from contextlib import suppress
from copy import replace
from functools import partial

from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QSizePolicy

from guiapp.project.loading import Openable
from guiapp.project.storage import recovery
from guiapp.project.storage.recovery import RecoveryEntry
from guiapp.runtime.errors import InputError
from guiapp.ui.persistence.autosave import AutosaveController, list_abandoned_work
from guiapp.ui.widgets.panel import make_label, set_properties

type _Choice = tuple[str, str, Callable[[], None]]  # Button text, tooltip and action.


class RecoveryBar(QFrame):
    def __init__(self, autosave: AutosaveController) -> None:
        super().__init__()
        set_properties(self, objectName="offer", visible=False)
        self._autosave = autosave
        self._entry: RecoveryEntry | None = None  # The recovery copy that the prompt is about, if any.
        self.message = make_label(wrap=True)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._buttons: list[QPushButton] = []
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(12, 6, 8, 8)
        self._row.addWidget(self.message, 1)
        autosave.work_abandoned.connect(self._prompt_restore)
        autosave.save_conflicted.connect(self._prompt_merge)
        autosave.release_failed.connect(self._prompt_save)
        autosave.loader.source_missing.connect(self._prompt_locate)
        autosave.loader.opened.connect(self._hide_if_obsolete)
        self._prompt_next_restore()

    def _prompt_next_restore(self) -> None:
        if entry := next((item for item in list_abandoned_work() if not (item.is_minor or item.is_postponed)), None):
            self._prompt_restore(entry)

    def _prompt_restore(self, entry: RecoveryEntry) -> None:
        self._show_prompt(
            f"There is unsaved work on {entry.label}."
            + " The project has been saved since, and Restore merges the two." * entry.is_outdated,
            ("Restore", "Open it as it was left", partial(self._autosave.loader.open, [entry.path])),
            ("Later", "Keep it under File > Recover Unsaved Work", partial(self._postpone_entry, entry)),
            ("Discard", "Delete it for good", partial(self._discard_entry, entry)),
            entry=entry,
        )

    def _prompt_merge(self, message: str) -> None:
        self._show_prompt(
            f"Not saved: {message}",
            ("Merge", "Add those changes to yours, and save", self._autosave.merge_and_save),
            ("Save a Copy\u2026", "Leave that file as it is", partial(self._autosave.save_as, " copy")),
            ("Cancel", "Save nothing for now", self.hide),
        )

    def _prompt_save(self, error: str, retry: Callable[[], object]) -> None:
        def run_and_retry(action: Callable[[], None]) -> None:
            action()
            retry()

        save, discard = self._autosave.save_as, self._autosave.mark_unmodified
        self._show_prompt(
            f"Your changes are not saved, and no recovery copy could be written. {error}",
            ("Save As\u2026", "Save the project elsewhere, then continue", partial(run_and_retry, save)),
            ("Discard", "Lose the changes and continue", partial(run_and_retry, discard)),
            ("Cancel", "Keep the project open", self.hide),
        )

    def _prompt_locate(self, message: str, sources: list[Openable]) -> None:
        self._show_prompt(
            message,
            ("Locate\u2026", "Choose the missing file", partial(self._locate_source, message, sources)),
            ("Cancel", "Leave the project closed", self._prompt_next_restore),
        )

    def _hide_if_obsolete(self) -> None:
        if self._entry is None or self._entry.key == self._autosave.key:
            self.hide()

    def _postpone_entry(self, entry: RecoveryEntry) -> None:
        with suppress(InputError):
            recovery.write_metadata(replace(entry, is_postponed=True))
        self._prompt_next_restore()

    def _discard_entry(self, entry: RecoveryEntry) -> None:
        if entry in list_abandoned_work():  # Another window may have restored it meanwhile.
            recovery.delete_copy(entry.key)
        self._prompt_next_restore()

    def _locate_source(self, message: str, sources: list[Openable]) -> None:
        if paths := self._autosave.loader.prompt_paths("Locate the Missing File"):
            self._autosave.loader.open([*sources, *paths])
        else:
            self._prompt_locate(message, sources)

    def _show_prompt(self, message: str, *choices: _Choice, entry: RecoveryEntry | None = None) -> None:
        self._entry = entry
        self.message.setText(message)
        for button in self._buttons:
            button.setParent(None)
            button.deleteLater()
        self._buttons = []
        for text, tooltip, action in choices:
            name = text.lower().rstrip("\u2026").replace(" ", "_")
            button = set_properties(QPushButton(text), toolTip=tooltip, objectName=name)
            button.clicked.connect(self.hide)
            button.clicked.connect(lambda _=False, action=action: action())
            self._row.addWidget(button)
            self._buttons.append(button)
        self.show()

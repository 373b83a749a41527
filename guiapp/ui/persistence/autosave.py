"""Saves the project and a recovery copy of unsaved work. Prompts only if work would otherwise be lost."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from copy import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from guiapp.project.inline_sources import inline_genome
from guiapp.project.inputs import Inputs
from guiapp.project.locus_tags import store_cached_locus_tags
from guiapp.project.project import Project
from guiapp.project.storage import recovery
from guiapp.project.storage.preferences import add_recent_files
from guiapp.project.storage.project_file import Document, ProjectChangedError, write_document
from guiapp.project.storage.project_format import SUFFIX
from guiapp.project.storage.recovery import RecoveryEntry
from guiapp.runtime.errors import InputError, describe_error
from guiapp.runtime.files import example_path
from guiapp.ui.editing.pending_edits import apply_pending_edits
from guiapp.ui.state.file_loader import FileLoader
from guiapp.ui.widgets.file_dialogs import check_output_path, prompt_output_path, suggest_stem

# Encoding more edits holds the GIL for a part of a frame, so their copy waits until the newest is drawn.
_MAX_EDITS_WITHOUT_DELAY, _REPAINT_SECONDS = 1000, 0.05
_AUTOSAVE_DELAY_MS = 500  # For sliders and tracks. Edits and bookmarks are written immediately.


def _create_lock(key: str) -> QLockFile:
    """Create the lock that a window holds on its recovery copy. Qt releases the lock of a dead process."""
    lock = QLockFile(str(recovery.get_recovery_directory() / f"{key}.lock"))
    lock.setStaleLockTime(0)
    return lock


def list_abandoned_work() -> list[RecoveryEntry]:
    """Return the recovery copies that no open window has locked, newest first."""
    entries = []
    for entry in recovery.list_unsaved_work():
        if (lock := _create_lock(entry.key)).tryLock(0):
            lock.unlock()
            entries.append(entry)
    return entries


class AutosaveController(QObject):
    changed = Signal()  # `title` or `is_modified` may have changed.
    work_abandoned = Signal(object)  # The recovery entry of a project that was replaced while modified.
    save_conflicted = Signal(str)  # The error message. The project file has changed on disk.
    release_failed = Signal(str, object)  # Why no recovery copy was written, and a retry function.
    _failed = Signal(str)

    def __init__(self, loader: FileLoader, window: QWidget) -> None:
        super().__init__(window)
        self.loader, self.session, self._window = loader, loader.session, window
        self._saved_state: tuple[Inputs, Project] | None = None  # None if no file holds any earlier state.
        # The project file at `loader.revision`. None if only the recovery directory holds it.
        self._base: Document | None = None
        self._autosaved = self.session.project
        self.key = recovery.generate_key()
        self._lock: QLockFile | None = None
        self._writer = ThreadPoolExecutor(1, "autosave")  # One thread, so that writes stay in order.
        self.destroyed.connect(lambda _=None, writer=self._writer: writer.shutdown(wait=False))
        self._last_write: Future[str] | None = None  # The result is an error message, or empty.
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._autosave)
        self._failed.connect(self.session.problem)
        self.session.project_changed.connect(self._schedule_autosave)
        self.session.rebased.connect(self._rebase_saved_state)
        loader.release_project = self.release_project
        loader.opened.connect(self._start_tracking)
        loader.tracks_updated.connect(self._record_recent_files)

    @property
    def is_modified(self) -> bool:
        return self.session.is_open and self._saved_state != (self.session.inputs, self.session.project)

    @property
    def title(self) -> str:
        path = self.loader.project_path
        return path.stem if path else self.session.genome.name

    def save(self) -> None:
        if self.loader.project_path:
            self.save_to(self.loader.project_path)
        else:
            self.save_as()

    def save_as(self, suffix: str = "") -> None:
        """Prompt for a path and save to it. `suffix` is appended to the suggested file name."""
        stem, formats = suggest_stem(self.session, self.title + suffix), {SUFFIX[1:]: "Framescope project"}
        with self.session.report_input_errors():
            if path := prompt_output_path(self._window, "Save Project", stem, formats, "project"):
                self.save_to(path)

    def save_to(self, path: Path) -> None:
        apply_pending_edits(self._window, self.session)
        self.session.amend(store_cached_locus_tags(self.session.snapshot))
        loader = self.loader
        is_same_file = loader.project_path is not None and loader.project_path.resolve() == path.resolve()
        expected_revision = loader.revision if is_same_file else None
        try:
            check_output_path(self.session, path, "project")
            document = inline_genome(self.session.raw_genome, loader.build_document())
            revision = write_document(path, document, expected_revision=expected_revision)
        except ProjectChangedError as error:
            self.save_conflicted.emit(str(error))
            return
        except (InputError, OSError) as error:
            self.session.problem.emit(describe_error(error))
            return
        loader.project_path, loader.revision, self._base = path.absolute(), revision, document
        self.mark_unmodified()
        self._record_recent_files()
        self.session.notice.emit(f"Saved {path}")

    def merge_and_save(self) -> None:
        """Add the changes that were saved elsewhere to the open project, and save it."""
        self._merge_project_file(prefer_file=False, on_merged=self.save)

    def mark_unmodified(self) -> None:
        """Treat the current state as saved, and delete the recovery copy."""
        self._saved_state = self.session.inputs, self.session.project
        self._autosave()
        self.changed.emit()

    def flush(self) -> str:
        """Wait until the recovery copy is written. Return the error message, or "" on success."""
        if self._timer.isActive():
            self._autosave()
        return self._last_write.result() if self._last_write else ""

    def release_project(self, retry: Callable[[], object]) -> bool:
        """Write a recovery copy of unsaved work before the project is closed or replaced.

        If that fails, emit `release_failed` with `retry` and return False: the project must stay open.
        """
        apply_pending_edits(self._window, self.session)
        entry = self._autosave(is_closing=True)
        error = self.flush()
        is_major = entry is not None and not entry.is_minor
        if error and is_major:
            self.release_failed.emit(error, retry)
            return False
        if self._lock:
            self._lock.unlock()
        self.key, self._lock = recovery.generate_key(), None
        self._saved_state = self.session.inputs, self.session.project
        if is_major:
            self.work_abandoned.emit(entry)
        return True

    def _merge_project_file(self, prefer_file: bool, on_merged: Callable[[], None]) -> None:
        base, entry = self._base, self._build_entry()

        def adopt_base(saved: Document) -> None:
            self._base, self._saved_state = saved, None
            self._schedule_autosave()
            on_merged()

        self.loader.merge_project_file(lambda: base or recovery.read_base(entry), prefer_file, adopt_base)

    def _start_tracking(self, document: Document) -> None:
        """Start tracking `document`. If it is a recovery copy, take over its key and its project file."""
        session, path = self.session, self.loader.project_path
        is_pasted = not path and any(source.text for source in session.inputs.sources)
        self._saved_state = None if is_pasted else (session.inputs, session.project)
        self._base = document if path else None
        if entry := next((item for item in recovery.list_unsaved_work() if item.path.absolute() == path), None):
            self.key, self._saved_state, self._base = entry.key, None, None
            self.loader.project_path = Path(entry.project_path) if entry.project_path else None
            self.loader.revision = entry.revision
            if entry.is_outdated:
                message = f"Merged the restored work with the later changes in {Path(entry.project_path).name}."
                self._merge_project_file(prefer_file=True, on_merged=partial(session.notice.emit, message))
        self._record_recent_files()
        self._schedule_autosave()

    def _rebase_saved_state(self, update: Callable[[Project], Project]) -> None:
        if self._saved_state:
            inputs, project = self._saved_state
            self._saved_state = inputs, update(project)

    def _build_entry(self) -> RecoveryEntry:
        project_path = str(self.loader.project_path or "")
        return RecoveryEntry(self.key, self.title, project_path, time.time(), revision=self.loader.revision)

    def _record_recent_files(self) -> None:
        path, paths = self.loader.project_path, self.session.inputs.paths
        if path or (paths != [example_path()] and len(paths) == len(self.session.inputs.sources)):
            add_recent_files([path] if path else paths)

    def _schedule_autosave(self) -> None:
        project = self.session.project
        if (project.edits, project.bookmarks) != (self._autosaved.edits, self._autosaved.bookmarks):
            self._timer.start(0)
        elif not self._timer.isActive():
            self._timer.start(_AUTOSAVE_DELAY_MS)
        self.changed.emit()

    def _autosave(self, is_closing: bool = False) -> RecoveryEntry | None:
        """Queue the write of the recovery copy and return its entry, or delete a copy that is not needed."""
        self._timer.stop()
        self._autosaved = self.session.project
        genome, document, base = self.session.raw_genome, self.loader.build_document(), self._base
        if not self.is_modified or (self._is_minor() and not document.inputs.is_serialisable):
            if self._lock:
                self._submit_write(partial(recovery.delete_copy, self.key))
            return None
        if not self._lock:
            with suppress(OSError):  # Writing the copy reports it.
                recovery.get_recovery_directory().mkdir(parents=True, exist_ok=True)
            self._lock = _create_lock(self.key)
            self._lock.tryLock(0)
        entry = replace(self._build_entry(), is_minor=is_closing and self._is_minor())

        def write_copy() -> None:
            if len(document.project.edits) > _MAX_EDITS_WITHOUT_DELAY:
                time.sleep(_REPAINT_SECONDS)
            recovery.write_copy(entry, inline_genome(genome, document), base)

        self._submit_write(write_copy)
        return entry

    def _is_minor(self) -> bool:
        """Return whether only sliders and tracks have changed, and there is no project file."""
        if self._saved_state is None or self.loader.project_path:
            return False
        project, renames = self.session.project, self.session.inputs.names
        return not (project.edits or project.unapplied_edits or project.bookmarks or renames)

    def _submit_write(self, action: Callable[[], None]) -> None:
        def try_write() -> str:
            try:
                action()
            except (InputError, OSError) as error:
                message = describe_error(error)
                self._failed.emit(f"Cannot keep a copy of unsaved work, so save often. {message}")
                return message
            return ""

        self._last_write = self._writer.submit(try_write)

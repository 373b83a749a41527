"""Loads files off the GUI thread. The open genome and project change only if loading succeeds."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from guiapp.analysis.parameter import Settings
from guiapp.formats.io.text import format_quantity
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.search.queries import resolve_locus
from guiapp.plugins.registry import get_registry
from guiapp.project.evidence_tracks import add_evidence_paths
from guiapp.project.inline_sources import inline_genome
from guiapp.project.inputs import InputFile, Inputs, extend_genome, get_genome_outline
from guiapp.project.loading import (
    EMPTY_PROJECT,
    LoadResult,
    Openable,
    fit_document,
    merge_with_file,
    open_sources,
    with_unresolved,
)
from guiapp.project.storage.project_file import Document, MissingSourceError
from guiapp.project.storage.project_format import is_project
from guiapp.runtime.errors import InputError
from guiapp.runtime.worker_process import run_in_subprocess
from guiapp.ui.state.default_track_updater import DefaultTrackUpdater
from guiapp.ui.state.evidence_files import add_evidence, split_evidence
from guiapp.ui.state.session import Session

LOAD_REPORT_TITLE = "Load report"
_MAX_IN_PROCESS_BYTES = 200_000  # Parsing this much takes less time than starting a process.

type _OpenResult = LoadResult | MissingSourceError
type _AddResult = LoadResult | tuple[Genome, Inputs]


def _run_parser[Result](parse: Callable[[], Result], sources: Sequence[InputFile]) -> Result:
    """Call `parse`, in a subprocess unless `sources` are small, so that it does not hold the window's GIL."""
    sizes = [source.path.stat().st_size for source in sources if source.path and source.path.is_file()]
    is_small = len(sizes) == len(sources) and sum(sizes) <= _MAX_IN_PROCESS_BYTES
    return parse() if is_small else run_in_subprocess(parse)


def _load_genome(inputs: Inputs) -> Genome:
    is_in_memory = inputs.sources and isinstance(inputs.sources[0].in_memory, Genome)
    genome = inputs.load() if is_in_memory else _run_parser(inputs.load, inputs.sources)
    if not genome.length:  # Caches the length off the GUI thread: there may be 100,000 contigs.
        raise InputError(f"{genome.name} holds no sequence. Open its FASTA or GenBank file too.")
    return genome


def _open_files(sources: Sequence[Openable], locus: Locus | str | None, circular: bool) -> _OpenResult:
    try:
        opened = open_sources(sources, circular, _load_genome)
    except MissingSourceError as error:
        return error
    document = opened.document
    view = resolve_locus(locus, opened.snapshot.genome) if locus else document.view
    if locus and view:  # The strand of a view means that it is flipped, which that of a gene does not.
        view = view._replace(strand=document.view.strand if document.view else 0)
    return replace(opened, document=Document(document.inputs.with_checksums(), document.project, view))


def _add_sources(genome: Genome, inputs: Inputs, sources: tuple[InputFile, ...]) -> _AddResult:
    """Return the genome with the tracks of `sources` added or, if they hold other sequences, a new genome."""
    added = tuple(source for source in sources if source.path not in inputs.paths)
    loaded, matches_genome = _run_parser(partial(inputs.load_additional, get_genome_outline(genome), added), added)
    if matches_genome:
        return extend_genome(genome, loaded), replace(inputs, sources=inputs.sources + added).with_checksums()
    inputs = Inputs(sources).with_checksums()
    return LoadResult(loaded if added == sources else _load_genome(inputs), Document(inputs))


def _reload_document(inputs: Inputs, document: Document) -> LoadResult:
    """Load `inputs` from disk, and fit the project of `document` to them."""
    sources = tuple(source.with_checksum() for source in inputs.sources)
    changed = set(sources) - set(inputs.sources)
    changed_paths = frozenset(source.path.resolve() for source in changed if source.path)
    inputs = replace(inputs, sources=sources)
    return fit_document(replace(document, inputs=inputs, changed_paths=changed_paths), _load_genome(inputs))


def _are_annotated_genomes(opened: LoadResult) -> bool:
    """Whether each file holds both sequences and CDS features, as a GenBank file does."""
    genome, file_count = opened.genome, len(opened.document.inputs.sources)
    annotated_count = sum(annotation.features.kind.is_in("CDS").any() for annotation in genome.annotations)
    return file_count == len(genome.report.sequence_paths) == annotated_count


def _get_lengths(genome: Genome) -> dict[str, int]:
    return {name: sequence.length for name, sequence in genome.sequences.items()}


class FileLoader(QObject):
    failed = Signal(str)
    source_missing = Signal(str, list)  # The error message, and the sources that were passed to `open`.
    opened = Signal(object)  # The `Document` as it was read.
    tracks_updated = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self._default_tracks = DefaultTrackUpdater(session, self)
        self.window: QWidget | None = None  # The parent of dialogs.
        self.request_count = 0
        self.project_path: Path | None = None
        self.revision = ""  # Of the project file, when it was last read or written.
        self.unresolved = EMPTY_PROJECT  # The part of the project that cannot be used but is saved again.
        # Called before the project is replaced. If it returns False, it may call its argument later to retry.
        self.release_project: Callable[[Callable[[], object]], bool] = lambda retry: True
        # A plugin may take some of the added files, and returns the others.
        self.intercept_files: Callable[[Sequence[Openable]], Sequence[Openable]] = lambda sources: sources
        # Called with dropped files that hold other annotated genomes, and with the function that opens them.
        self.confirm_replacement: Callable[[Sequence[Path], Callable[[], None]], None] = lambda _, proceed: proceed()
        self.failed.connect(session.problem)

    @classmethod
    def from_session(cls, session: Session) -> FileLoader:
        return session.findChild(cls) or cls(session)

    def build_document(self) -> Document:
        """Return the document that saving would write."""
        session = self.session
        view = session.view.locus._replace(strand=-session.view.is_flipped)
        return Document(session.inputs, with_unresolved(session.project, self.unresolved), view)

    def prompt_paths(self, title: str) -> list[str]:
        paths = [self.project_path] if self.project_path else self.session.inputs.paths
        return QFileDialog.getOpenFileNames(self.window, title, str(paths[-1].parent) if paths else "")[0]

    def prompt_and_add_evidence(self) -> None:
        add_evidence(self.session, list(map(Path, self.prompt_paths("Add Evidence"))), self.failed.emit)

    def prompt_and_add_files(self) -> None:
        if paths := self.prompt_paths("Open Sequences, Annotation, Evidence or a Project"):
            self.add_files(paths)

    def open(
        self,
        sources: Sequence[Openable],
        locus: Locus | str | None = None,
        circular: bool = False,
        settings: Settings | None = None,
    ) -> None:
        """Replace the open genome and project. `settings` override those of a project file."""
        evidence, others = split_evidence(sources)
        work = partial(_open_files, others or sources, locus, circular)
        self._submit(work, partial(self._show_opened, list(sources), settings or {}, evidence))

    def add_files(self, sources: Sequence[Openable], is_drop: bool = False) -> None:
        """Add annotation, curves and evidence to the open genome. Other sequences, or a project, replace it."""
        session = self.session
        if not (sources := self.intercept_files(sources)):
            return
        if not session.is_open or any(map(is_project, sources)):
            self.open(sources)
            return
        evidence, others = split_evidence(sources)
        if others:
            self.add_tracks(others, is_drop, evidence)
        else:
            add_evidence(session, evidence, self.failed.emit)

    def add_tracks(self, sources: Sequence[Openable], is_drop: bool = False, evidence: Sequence[Path] = ()) -> None:
        """Like `add_files`, but only the files in `evidence` are used as such."""
        session, added = self.session, tuple(map(InputFile.from_loadable, sources))
        if all(source.path in session.inputs.paths for source in added):
            self.reload_files(session.inputs)
            add_evidence(session, evidence, self.failed.emit)
        else:
            work = partial(_add_sources, session.raw_genome, session.inputs, added)
            self._submit(work, partial(self._show_dropped if is_drop else self._show_added, evidence))

    def reload_files(self, inputs: Inputs) -> None:
        """Reload `inputs`, which may have other name mappings or fewer files, and keep the project."""
        self._revise_project(lambda document: (_reload_document(inputs, document), None), lambda _: None)

    def merge_project_file(
        self, get_base: Callable[[], Document], prefer_file: bool, on_merged: Callable[[Document], None]
    ) -> None:
        """Merge the changes in the project file into the open project. `on_merged` receives the file's content."""
        path, genome, open_inputs = self.project_path, self.session.raw_genome, self.session.inputs
        assert path

        def load(inputs: Inputs) -> Genome:
            return genome if inputs == open_inputs else _load_genome(inputs)

        def merge(document: Document) -> tuple[LoadResult, Document]:
            return merge_with_file(path, get_base(), inline_genome(genome, document), load, prefer_file)

        self._revise_project(merge, on_merged)

    def _revise_project[Extra](
        self, revise: Callable[[Document], tuple[LoadResult, Extra]], on_revised: Callable[[Extra], None]
    ) -> None:
        """Compute a new genome and project from the open ones on the worker, and show them."""
        session, project = self.session, self.session.project

        def show_result(result: tuple[LoadResult, Extra]) -> None:
            if session.project != project:  # The result lacks the changes made since submission.
                self._revise_project(revise, on_revised)
                return
            opened, known_warnings = result[0], session.genome.report.warnings
            revised = opened.document.project
            session.inputs, self.unresolved = opened.document.inputs, opened.unresolved
            self.revision = opened.revision or self.revision
            has_same_lengths = _get_lengths(session.genome).items() <= _get_lengths(opened.genome).items()
            if has_same_lengths and revised == project.with_genome_tracks(opened.genome):
                session.update_tracks(opened.genome)
            else:  # This clears the undo history, whose states would undo the merge or hold old coordinates.
                session.set_genome(opened.genome, revised, opened.document.view)
            self._report_update(known_warnings)
            on_revised(result[1])

        self._submit(partial(revise, self.build_document()), show_result)

    def _submit(self, work: Callable[[], Any], on_result: Callable[[Any], None]) -> None:
        self.request_count += 1
        self.session.worker.cancel("open")
        self.session.worker.submit("open", work, on_result, on_error=self.failed.emit, title="Opening")

    def _show_opened(
        self, sources: list[Openable], settings: Settings, evidence: Sequence[Path], opened: _OpenResult
    ) -> None:
        if isinstance(opened, MissingSourceError):
            self.source_missing.emit(str(opened), sources)
            return
        session, document = self.session, opened.document
        if not self.release_project(partial(self._show_opened, sources, settings, evidence, opened)):
            return
        per_genome_names = [name for name, parameter in get_registry().parameters.items() if parameter.per_genome]
        inherited = session.project.copy_for_new_genome(per_genome_names if session.is_open else ())
        project = document.project if opened.path else inherited
        project = self._default_tracks.adapt_project(project, opened.genome, is_stored=bool(opened.path))
        session.inputs, self.project_path, self.unresolved = document.inputs, opened.path, opened.unresolved
        self.revision = opened.revision
        project = project.with_settings(settings)
        if evidence:
            project = project.with_settings(add_evidence_paths(project.settings, evidence))
        is_flip_requested = session.view.is_flipped and not session.is_open  # By the option `flip`.
        session.set_genome(opened.genome, project, document.view)
        if opened.path and document.view and session.view.is_flipped != (document.view.strand < 0 or is_flip_requested):
            session.view.flip()
        self.opened.emit(replace(document, project=with_unresolved(document.project, opened.unresolved)))
        self._report_warnings(opened.genome.report.warnings)

    def _show_dropped(self, evidence: Sequence[Path], result: _AddResult) -> None:
        if isinstance(result, LoadResult) and _are_annotated_genomes(result):
            self.confirm_replacement(result.document.inputs.paths, partial(self._show_added, evidence, result))
        else:
            self._show_added(evidence, result)

    def _show_added(self, evidence: Sequence[Path], result: _AddResult) -> None:
        if isinstance(result, LoadResult):
            self._show_opened([], {}, evidence, result)
            return
        known_warnings = self.session.genome.report.warnings
        genome, self.session.inputs = result
        self.session.update_tracks(genome)
        self._report_update(known_warnings)
        add_evidence(self.session, evidence, self.failed.emit)

    def _report_update(self, known_warnings: Sequence[str]) -> None:
        report = self.session.genome.report
        self.tracks_updated.emit()
        self.session.notice.emit(f"Read {report.read[-1]}" if report.read else "")
        self._report_warnings([warning for warning in report.warnings if warning not in known_warnings])

    def _report_warnings(self, warnings: Sequence[str]) -> None:
        # This replaces the banner that a new window shows, which would hide the plugins' failures at once.
        lines = [*(get_registry().failures if self.request_count == 1 else ()), *warnings[:2]]
        if len(warnings) > 2:
            lines.append(f"The load report has {len(warnings) - 2:,} more.")
        if unapplied_count := len(self.session.project.unapplied_edits):
            lines.append(f"{format_quantity(unapplied_count, 'edit')} could not be applied. See the load report.")
        self.session.problem.emit("\n".join(lines))
        if unapplied_count or (warnings and self.session.genome.report.unplaced):
            self.session.panel_requested.emit(LOAD_REPORT_TITLE)

"""Saves and exports an `OpenProject`, without overwriting its inputs or another program's changes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from guiapp.api.arguments import LocusArgument, resolve_locus_argument
from guiapp.api.project_state import ProjectState
from guiapp.editing.validation.issues import ValidationIssue
from guiapp.project.export import Export
from guiapp.project.inline_sources import inline_genome
from guiapp.project.loading import LoadResult, with_unresolved
from guiapp.project.storage.project_file import ProjectChangedError, list_parameter_files, write_document
from guiapp.runtime.errors import InputError
from guiapp.runtime.input_guard import PathLike, check_not_input, protect_inputs, register_input


class ProjectWriter:
    def __init__(self, opened: LoadResult, state: ProjectState) -> None:
        self._opened, self._state = opened, state
        self._inputs = opened.document.inputs.with_checksums()  # Now, because the files may change before the save.
        self._path = opened.path
        self._revisions = {opened.path.resolve(): opened.revision} if opened.path else {}

    def save_project(self, path: PathLike | None, overwrite: bool) -> None:
        if not (target := self._path if path is None else Path(path).expanduser().absolute()):
            raise InputError("The project has no file yet. Give a path, such as 'mine.framescope'.")
        project = with_unresolved(self._state.prepare_snapshot().project, self._opened.unresolved)
        document = replace(self._opened.document, inputs=self._inputs, project=project)
        document, revision = inline_genome(self._opened.genome, document), self._revisions.get(target.resolve())
        with self._protect_inputs():
            check_not_input(target, "project")
            if revision is None and target.exists() and not overwrite:
                raise ProjectChangedError(f"{target} already exists. Choose another path, or pass overwrite=True.")
            try:
                revision = write_document(target, document, expected_revision=None if overwrite else revision or "")
            except ProjectChangedError as error:
                raise ProjectChangedError(f"{error} Open it again, or choose another path.") from None
        self._path, self._revisions[target.resolve()] = target, revision

    def write_tracks(
        self,
        paths: Sequence[Path],
        tracks: str | Sequence[str],
        locus: LocusArgument,
        with_sequence: bool,
        is_completed: bool = False,
    ) -> Sequence[ValidationIssue]:
        names: Sequence[str | None] = [tracks] if isinstance(tracks, str) else tracks or [None]
        sources = {source.track.id: source for source in map(self._state.get_source, names)}
        export = Export(self._state.prepare_snapshot(), tuple(sources.values()), with_sequence)
        export = export.complete() if is_completed else export
        export = export.with_stored_tags(scope := resolve_locus_argument(locus, self._state.snapshot.genome))
        with self._protect_inputs():
            result = export.write(paths, scope)
        self._state.snapshot = export.snapshot  # Later exports must repeat the locus tags that were written.
        return result.errors

    @contextmanager
    def _protect_inputs(self) -> Iterator[None]:
        paths = (
            *self._inputs.paths,
            *self._state.snapshot.genome.report.paths,
            *list_parameter_files(self._state.snapshot.project),
        )
        with protect_inputs(paths):
            for path in self._revisions:
                register_input(path, "project")
            yield

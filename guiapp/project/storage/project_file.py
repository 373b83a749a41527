"""The `.framescope` file: JSON that names the sources and holds the project. docs/formats.md lists its keys."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from guiapp.analysis.parameter import Value, join_paths, split_paths
from guiapp.genome.locus import Locus
from guiapp.plugins.registry import get_registry
from guiapp.project.export import get_setting_paths
from guiapp.project.inputs import InputFile, Inputs
from guiapp.project.project import Project
from guiapp.project.storage.json_files import read_revision, write_content
from guiapp.project.storage.preferences import add_known_paths
from guiapp.project.storage.project_format import PROJECT_FORMAT
from guiapp.project.storage.source_search import locate_source
from guiapp.runtime.errors import InputError
from guiapp.runtime.files import example_path
lazy from guiapp.project.storage.schema import StoredDocument, StoredProject, StoredSource


@dataclass(frozen=True)
class Document:
    """All that a project file holds."""

    inputs: Inputs = field(default_factory=Inputs)
    project: Project = field(default_factory=Project)
    view: Locus | None = None
    changed_paths: frozenset[Path] = frozenset()  # Resolved paths of sources that changed since the save.


class MissingSourceError(InputError):
    """An input file of a project cannot be found."""


class ProjectChangedError(InputError):
    """Saving would overwrite changes that another window or program has made to the project file."""


def list_parameter_files(project: Project) -> list[Path]:
    """Return the files, such as a model or a mask, that the settings and the track overrides name."""
    settings = project.settings, *(track.overrides for track in project.tracks)
    return [path for values in settings for path in get_setting_paths(values)]


def write_document(path: Path, document: Document, portable: bool = True, expected_revision: str | None = None) -> str:
    """Write atomically and return the new revision. A `portable` file names its sources relative to itself.

    Raises ProjectChangedError if the file exists with another revision than `expected_revision`.
    """
    inputs, directory = document.inputs, path.resolve().parent if portable else None
    assert inputs.is_serialisable
    parameter_files: dict[str, InputFile] = {}

    def add_parameter_file(value: str) -> str:
        if not Path(value).is_absolute() and not Path(value).is_file():
            return value
        source = InputFile.from_loadable(Path(value)).with_checksum()
        parameter_files[stored_path := _serialise_source(source, directory).path] = source
        return stored_path

    project = _map_paths(document.project, add_parameter_file, is_path=os.path.isabs)
    content = StoredDocument(
        format=PROJECT_FORMAT.name,
        version=PROJECT_FORMAT.version,
        sources=tuple(_serialise_source(source, directory) for source in inputs.sources),
        names=dict(inputs.names),
        circular=inputs.circular,
        view=document.view,
        parameter_files=tuple(_serialise_source(source, directory) for source in parameter_files.values()),
        project=StoredProject.from_model(project),
    ).to_json(is_indented=portable)
    if expected_revision is not None and path.exists() and read_revision(path) != expected_revision:
        raise ProjectChangedError(f"{path.name} has been changed by another window or program.")
    revision = write_content(path, content, PROJECT_FORMAT.document_type)
    if portable:
        files = *inputs.sources, *parameter_files.values()
        add_known_paths({file.checksum: file.path for file in files if file.path and file.checksum})
    return revision


def read_document(path: Path, hints: Sequence[Path] = ()) -> tuple[Document, list[str]]:
    """Return the document, and a warning for each moved or changed file. `hints` may replace missing files."""
    content, directory = PROJECT_FORMAT.read(path), path.resolve().parent
    try:
        stored = StoredDocument.from_json(content)
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}. Correct it or open another copy.") from error
    sources, changed_paths, new_paths, warnings = [], set(), {}, list[str]()
    for file in stored.sources:
        source = _deserialise_source(file, directory)
        if not (current := locate_source(source, directory, hints, warnings) if source.path else source):
            raise MissingSourceError(
                f"{path.name} needs {file.path or file.name}, which is missing. "
                "If it has moved, open it together with the project."
            )
        sources.append(current)
        if current.path and source.checksum and current != replace(source, path=current.path):
            changed_paths.add(current.path.resolve())
    for file in stored.parameter_files:
        source = _deserialise_source(file, directory)
        new_paths[file.path] = str((locate_source(source, directory, hints, warnings) or source).path)
    project = stored.project.to_model()
    project = _map_paths(project, lambda value: new_paths.get(value, value), is_path=new_paths.__contains__)
    inputs = Inputs(tuple(sources), stored.names, stored.circular)
    return Document(inputs, project, stored.view and Locus(*stored.view), frozenset(changed_paths)), warnings


def _serialise_source(source: InputFile, directory: Path | None) -> StoredSource:
    if source.path is None:
        return StoredSource(source.name, text=source.text)
    if source.path == example_path():
        return StoredSource(source.name, size=source.size, checksum=source.checksum, example=True)
    path = source.path.parent.resolve() / source.path.name
    if directory and directory.anchor == path.anchor:  # No relative path leads to another drive.
        path = Path(os.path.relpath(path, directory))
    return StoredSource(source.name, path.as_posix(), source.size, source.checksum, source.mtime)


def _deserialise_source(file: StoredSource, directory: Path) -> InputFile:
    if file.text:
        return InputFile(file.name, text=file.text)
    path = example_path() if file.example else Path(os.path.normpath(directory / file.path))
    return InputFile(file.name, path, size=file.size, checksum=file.checksum, mtime=file.mtime)


def _map_paths(project: Project, convert: Callable[[str], str], is_path: Callable[[str], bool]) -> Project:
    """Convert the values of file parameters. `is_path` decides for those of plugins that are not loaded."""

    def convert_value(name: str, value: Value) -> Value:
        if not (value and isinstance(value, str)):
            return value
        parameter, paths = get_registry().parameters.get(name), split_paths(value)
        is_file = parameter.is_file if parameter else all(map(is_path, paths))
        return join_paths(map(convert, paths)) if is_file else value

    def convert_settings(settings: Mapping[str, Value]) -> Mapping[str, Value]:
        return {name: convert_value(name, value) for name, value in settings.items()}

    tracks = tuple(replace(track, overrides=convert_settings(track.overrides)) for track in project.tracks)
    return replace(project, settings=convert_settings(project.settings), tracks=tracks)

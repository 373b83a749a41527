"""Adds files to the project's evidence."""

from collections.abc import Callable, Sequence
from pathlib import Path

from guiapp.plugins.evidence import get_gene_evidence
from guiapp.project.evidence_tracks import add_evidence_paths, select_evidence_files
from guiapp.project.inputs import InputFile
from guiapp.project.loading import Openable
from guiapp.project.storage.project_format import is_project
from guiapp.ui.state.session import Session


def split_evidence(sources: Sequence[Openable]) -> tuple[list[Path], list[Openable]]:
    """Return the files that are meant as evidence, and the other sources except for those files' indices."""
    paths = [InputFile.from_loadable(source).path for source in sources]
    # A file that accompanies a project may replace a missing annotation of it.
    evidence, indices = select_evidence_files([path for path in paths if path], any(map(is_project, sources)))
    return evidence, [source for source, path in zip(sources, paths, strict=True) if path not in evidence + indices]


def add_evidence(
    session: Session, paths: Sequence[Path], on_error: Callable[[str], None] | None = None, hidden_track_id: str = ""
) -> None:
    """Read `paths` on the worker. If all are usable, add them and hide the given track, as one undo step."""
    if not paths:
        return
    genome, values = session.genome, add_evidence_paths({}, paths)

    def read_summary() -> str:
        evidence = get_gene_evidence(genome, values)
        return evidence.summary if evidence else ""

    def apply_values(summary: str) -> None:
        if session.genome.name == genome.name:
            project = session.project.with_settings(add_evidence_paths(session.project.settings, paths))
            session.change(project.with_track(hidden_track_id, visible=False), "add evidence")
            session.notice.emit(summary)

    session.worker.submit(("evidence", *paths), read_summary, apply_values, on_error=on_error, title="Reading evidence")

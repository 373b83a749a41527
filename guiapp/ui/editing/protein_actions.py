"""The commands, and the handling of dropped files, that give the project known proteins or import a table of hits."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from guiapp.analysis.parameter import join_paths, split_paths
from guiapp.formats.detect import FileSample, is_hit_table, is_protein_fasta
from guiapp.formats.io.input_stream import open_input
from guiapp.formats.io.text import format_quantity
from guiapp.plugins.proteins import PROTEINS, get_known_proteins
from guiapp.project.editor import EditResult, get_working_source
from guiapp.project.hit_import import import_hits
from guiapp.project.inputs import InputFile
from guiapp.project.loading import Openable
from guiapp.project.locus_tags import prepare_locus_tags
from guiapp.project.snapshot import Snapshot
from guiapp.runtime.errors import InputError
from guiapp.ui.editing.edit_queue import EditQueue
from guiapp.ui.editing.model_actions import with_gene_track
from guiapp.ui.state.file_loader import FileLoader
from guiapp.ui.state.session import Selection, Session
from guiapp.ui.widgets.controls import make_action


def _read_sample(path: Path | None) -> FileSample:
    """Return an empty sample for what is not a readable file, which the loader will report."""
    try:
        if path and path.is_file():
            with open_input(path) as source:
                return FileSample(source.name, source.head)
    except InputError:
        pass
    return FileSample("", b"")


class ProteinActions(QObject):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.session, self._parent, self._loader = session, parent, FileLoader.from_session(session)
        self._pending_steps: list[Callable[[], None]] = []  # They wait for the files that came with theirs.
        tooltip = "Name the predicted genes after a protein FASTA file or a relative's GenBank or EMBL file."
        self.actions = [make_action(self, "&Use Known Proteins\u2026", tooltip, self._prompt_proteins)]
        tooltip = "Name the working annotation's genes after a table from BLAST, DIAMOND or HMMER."
        self.actions.append(make_action(self, "Import &Hits\u2026", tooltip, self._prompt_tables))
        self._loader.intercept_files, self._loader.confirm_replacement = self._intercept_files, self._prompt_replacement
        self._loader.opened.connect(self._run_pending_steps)
        self._loader.tracks_updated.connect(self._run_pending_steps)
        self._loader.failed.connect(self._pending_steps.clear)

    def add_proteins(self, paths: Sequence[Path]) -> None:
        """Read `paths` on the worker. The project changes only if they all hold proteins."""
        session, genome = self.session, self.session.genome
        values = {PROTEINS.name: join_paths([*split_paths(session.get_value(PROTEINS.name)), *paths])}

        def count_proteins() -> int:
            known = get_known_proteins(values)
            return len(known.proteins) if known else 0

        def apply_values(count: int) -> None:
            if session.genome is genome:
                session.change(with_gene_track(session.snapshot).with_settings(values), "use known proteins")
                session.notice.emit(f"Naming the predicted genes after {format_quantity(count, 'known protein')}.")

        session.worker.submit(self, count_proteins, apply_values, title="Reading proteins")

    def import_table(self, path: Path) -> None:
        reports = []

        def apply_table(snapshot: Snapshot, selection: Selection) -> EditResult:
            source = get_working_source(prepare_locus_tags(snapshot, get_working_source(snapshot).track.id))
            project, report = import_hits(source, path)
            reports.append(f"{path.name}: {report}")
            return EditResult(project, source.track.id, None)

        queue = EditQueue.from_session(self.session)
        queue.submit("import hits", apply_table, on_done=lambda: self.session.notice.emit(reports[-1]))

    def _prompt_proteins(self) -> None:
        if paths := self._loader.prompt_paths("Use Known Proteins"):
            self.add_proteins(list(map(Path, paths)))

    def _prompt_tables(self) -> None:
        for path in self._loader.prompt_paths("Import Hits"):
            self.import_table(Path(path))

    def _intercept_files(self, sources: Sequence[Openable]) -> Sequence[Openable]:
        """Take the protein FASTA files and the tables of hits, and return the other sources."""
        protein_paths, steps, others = list[Path](), list[Callable[[], None]](), list[Openable]()
        for source in sources:
            sample = _read_sample(path := InputFile.from_loadable(source).path)
            if path and is_protein_fasta(sample):
                protein_paths.append(path)
            elif path and is_hit_table(sample):
                steps.append(partial(self.import_table, path))
            else:
                others.append(source)
        if not (others or self.session.is_open):
            return sources
        self._pending_steps[:] = [partial(self.add_proteins, protein_paths)] * bool(protein_paths) + steps
        if not others:
            self._run_pending_steps()
        return others

    def _run_pending_steps(self) -> None:
        while self._pending_steps:
            self._pending_steps.pop(0)()

    def _prompt_replacement(self, paths: Sequence[Path], replace_genome: Callable[[], None]) -> None:
        names, genome_name = ", ".join(path.name for path in paths), self.session.genome.name
        box = QMessageBox(self._parent.window(), textFormat=Qt.TextFormat.PlainText)
        box.setWindowTitle("Another Genome")
        box.setText(f"{names} holds another genome.\n\nIts proteins can name and support the genes of {genome_name}.")
        use_button = box.addButton("&Use Its Proteins", QMessageBox.ButtonRole.AcceptRole)
        use_button.clicked.connect(lambda: self.add_proteins(paths))
        box.addButton("&Open It Instead", QMessageBox.ButtonRole.AcceptRole).clicked.connect(lambda: replace_genome())
        box.addButton(QMessageBox.StandardButton.Cancel).clicked.connect(lambda: self._pending_steps.clear())
        box.setDefaultButton(use_button)
        box.finished.connect(box.deleteLater)
        box.open()

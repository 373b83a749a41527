"""The dialog that writes the feature table and the FASTA file of a submission to NCBI."""

from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QMessageBox, QWidget

from guiapp.analysis.gene_analysis import GeneAnalysis
from guiapp.project.editor import get_working_source
from guiapp.project.export import Export
from guiapp.project.source_qualifiers import set_source_qualifiers
from guiapp.project.submission import iter_submitted_sources, list_submission_paths
from guiapp.project.track_sources import FeatureSource
from guiapp.runtime.errors import InputError
from guiapp.ui.persistence.export_dialog import ExportDialog
from guiapp.ui.state.session import Session
from guiapp.ui.widgets.controls import set_accessible_text
from guiapp.ui.widgets.file_dialogs import check_output_path, prompt_output_path, suggest_stem
from guiapp.ui.widgets.panel import make_label

_FIELDS = {"organism": ("&Organism", "Genus and species"), "strain": ("S&train", ""), "isolate": ("&Isolate", "")}
_INTRODUCTION = "Writes the two files that NCBI's table2asn takes: a feature table (.tbl) and the sequences (.fsa)."


class SubmissionDialog(ExportDialog):
    """An export of the whole working annotation, which asks for the source data that NCBI requires."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(session, parent)
        self.setWindowTitle("Export Submission")
        for widget in (self.export_box, self.scope, self.format):
            self._form.setRowVisible(widget, False)
        self._source, self.source_boxes = next(iter_submitted_sources(session.snapshot)), dict[str, QLineEdit]()
        for row, (key, (label, placeholder)) in enumerate(_FIELDS.items()):
            box = self.source_boxes[key] = QLineEdit(self._source.get(key), placeholderText=placeholder)
            self._form.insertRow(row, label, set_accessible_text(box, key, "A new value applies to every sequence."))
            box.setMinimumWidth(400)
        self._form.insertRow(0, make_label(_INTRODUCTION, "muted", wrap=True))
        self.prefix.setPlaceholderText("FS, unless you type the one that NCBI assigned")
        self.source_boxes["organism"].setFocus()

    def _list_exports(self) -> list[Export]:
        snapshot = self.session.snapshot
        return [Export(snapshot, (get_working_source(snapshot),), with_sequence=True).complete()]

    def _list_feature_sources(self) -> list[FeatureSource]:
        """Regions and protein hits are evidence, not annotation."""
        return [
            s
            for s in super()._list_feature_sources()
            if not s.analysis or isinstance(s.analysis, GeneAnalysis) or s in self._exports[0].sources
        ]

    def _change_project(self, prefix: str) -> None:
        super()._change_project(prefix)
        snapshot = self.session.snapshot
        if values := {key: box.text() for key, box in self.source_boxes.items() if box.text() != self._source.get(key)}:
            self.session.change(
                set_source_qualifiers(snapshot, snapshot.genome.sequences, values).project, "edit source data"
            )

    def _prompt_paths(self, export: Export) -> list[Path]:
        if not self.source_boxes["organism"].text().strip():
            raise InputError("NCBI needs the organism. Type its scientific name.")
        stem = suggest_stem(self.session, f"{self.session.genome.name}.submission")
        if not (path := prompt_output_path(self, self.windowTitle(), stem, {"tbl": "NCBI feature table"})):
            return []
        paths = list_submission_paths(path)
        for other in (other for other in paths if other != path):  # The file dialog checked only `path`.
            check_output_path(self.session, other)
            if (
                other.exists()
                and QMessageBox.question(self, self.windowTitle(), f"Replace {other.name}?")
                != QMessageBox.StandardButton.Yes
            ):
                return []
        return paths

"""The export dialog. It validates the genes and writes the file on the worker."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QWidget,
)

from guiapp.editing.validation.issues import ValidationIssue
from guiapp.editing.validation.validator import check_genes
from guiapp.formats.export import check_prefix, check_target
from guiapp.formats.io.text import format_quantity
from guiapp.genome.locus import Locus, get_feature_locus
from guiapp.project.export import Export, get_working_track_id, list_exports
from guiapp.project.locus_tags import set_locus_tag_prefix
from guiapp.project.project import Project
from guiapp.project.track_sources import MAX_IMPLICIT_PREDICTION_BASES, FeatureSource
from guiapp.runtime.errors import InputError
from guiapp.ui.editing.pending_edits import apply_pending_edits
from guiapp.ui.state.session import Selection, Session
from guiapp.ui.widgets.controls import set_accessible_text
from guiapp.ui.widgets.file_dialogs import prompt_output_path, suggest_stem
from guiapp.ui.widgets.panel import make_label, set_properties

_MAX_VALIDATED_GENES = 50_000
_MAX_LISTED_ISSUES = 500
_MAX_VISIBLE_TRACKS = 5
_FORMAT_PROPERTY = "export_format"  # The format of the last export, which the next dialog starts with.
_BUTTONS = QDialogButtonBox.StandardButton.Save | QDialogButtonBox.StandardButton.Cancel


def _validate_genes(export: Export, locus: Locus | None) -> tuple[str, list[ValidationIssue]]:
    """Return a summary and the first issues of the features that `export` would write, errors first."""
    genome, has_predictions = export.snapshot.genome, any(source.analysis for source in export.sources)
    if not (has_predictions and (locus or genome).length > MAX_IMPLICIT_PREDICTION_BASES):
        gene_count = len((features := export.query_features(locus)).select_kind("CDS"))
        if gene_count <= _MAX_VALIDATED_GENES:
            issues = sorted(check_genes(genome, features), key=lambda issue: issue.severity)
            counts = Counter(issue.severity for issue in issues)
            summary = " and ".join(format_quantity(count, severity) for severity, count in counts.items())
            status = f"{summary}. Click one to see it." if issues else "no faults."
            return f"Checked {gene_count:,} CDS: {status}" if gene_count or issues else "", issues[:_MAX_LISTED_ISSUES]
    return "There are too many genes to check. Choose the view to check a part.", []


def _write_export(export: Export, paths: list[Path], locus: Locus | None) -> tuple[Project, int]:
    """Return the project with the locus tags that were written, and the number of errors in the written genes."""
    export = export.with_stored_tags(locus)
    return export.snapshot.project, len(export.write(paths, locus).errors)


def _finish_export(session: Session, paths: list[Path], before: Project, result: tuple[Project, int]) -> None:
    project, (after, error_count) = session.project, result
    # An edit that was made during the export has stored the tags itself.
    if project.edits is before.edits and project.locus_tag_numbers is before.locus_tag_numbers:
        session.amend(replace(project, edits=after.edits, locus_tag_numbers=after.locus_tag_numbers))
    suffix = f", with {format_quantity(error_count, 'error')} in its genes" * bool(error_count)
    session.notice.emit(f"Wrote {' and '.join(map(str, paths))}{suffix}")


class ExportDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        set_properties(self, windowTitle="Export", minimumWidth=520)
        self.session = session
        self._exports = self._list_exports()
        self._issues: list[ValidationIssue] = []
        tooltip = "What to write, with its present parameters and your edits."
        self.export_box = set_accessible_text(QComboBox(), "what", tooltip)
        for export in self._exports:
            self.export_box.addItem(export.title, export.key)
        self._loci = {"Everything": None, "The view": session.view.locus}
        self._feature_sources = self._list_feature_sources()
        working_id = default_key = get_working_track_id(session.snapshot)
        if session.selection:
            self._loci["The selection"] = session.selection.locus
            if not session.selection.feature and self.export_box.findData(session.selection.track_id) >= 0:
                default_key = session.selection.track_id
        self.export_box.setCurrentIndex(max(self.export_box.findData(default_key), 0))
        self.track_list = self._make_track_list(working_id)
        self.scope = set_accessible_text(QComboBox(), "scope", "How much of the genome to write.")
        self.scope.addItems(list(self._loci))
        tooltip = "The format. An extension that you type wins over it."
        self.format = set_accessible_text(QComboBox(), "format", tooltip)
        self.prefix = QLineEdit(session.project.locus_tag_prefix, placeholderText="FS")
        set_accessible_text(self.prefix, "locus_tag_prefix", "New genes are tagged PREFIX_00001 on.")
        self._note = make_label(role="muted", wrap=True)
        self.status_label = set_properties(make_label(wrap=True), objectName="verdict")
        self._issue_list = set_properties(QListWidget(), wordWrap=True, spacing=2, alternatingRowColors=True)
        tooltip = "Faults that a database would query. Click one to see it."
        set_accessible_text(self._issue_list, "problems", tooltip)
        buttons = QDialogButtonBox(_BUTTONS)
        buttons.button(QDialogButtonBox.StandardButton.Save).setText("Save\u2026")
        self._form = form = QFormLayout(self)
        form.setSizeConstraint(QFormLayout.SizeConstraint.SetFixedSize)
        self.export_box.setMinimumWidth(400)
        form.addRow("What", self.export_box)
        form.addRow("Tracks", self.track_list)
        form.addRow("Range", self.scope)
        form.addRow("Format", self.format)
        form.addRow("Locus tag prefix", self.prefix)
        for widget in (self._note, self.status_label, self._issue_list, buttons):
            form.addRow(widget)

        buttons.accepted.connect(self._start_export)
        buttons.rejected.connect(self.reject)
        self._issue_list.currentRowChanged.connect(self._reveal_issue)
        self.export_box.currentIndexChanged.connect(self._reset_tracks)
        self.track_list.itemChanged.connect(self._update_form)
        self.scope.currentIndexChanged.connect(self._update_form)
        self.finished.connect(self._clean_up)
        self._reset_tracks()

    def _list_exports(self) -> list[Export]:
        return list_exports(self.session.snapshot)

    def _list_feature_sources(self) -> list[FeatureSource]:
        """Return the tracks that the user can add to an export."""
        return self.session.snapshot.list_sources(FeatureSource)

    def _make_track_list(self, working_id: str) -> QListWidget:
        tooltip = "Tick tracks to write as one annotation. A gene that several have comes from the working annotation."
        track_list = set_accessible_text(QListWidget(), "export_tracks", tooltip)
        for source in self._feature_sources:
            item = QListWidgetItem(source.title + " (working annotation)" * (source.track.id == working_id), track_list)
            item.setCheckState(Qt.CheckState.Unchecked)
        row_count = min(track_list.count(), _MAX_VISIBLE_TRACKS)
        track_list.setFixedHeight(row_count * max(track_list.sizeHintForRow(0), 0) + 8)
        return track_list

    def _reset_tracks(self) -> None:
        """Tick only the tracks of the item in `export_box`. They cannot be unticked."""
        export = self._exports[self.export_box.currentIndex()]
        with QSignalBlocker(self.track_list):
            for row, source in enumerate(self._feature_sources):
                item, is_chosen = self.track_list.item(row), source in export.sources
                item.setCheckState(Qt.CheckState.Checked if is_chosen else Qt.CheckState.Unchecked)
                flags = item.flags() | Qt.ItemFlag.ItemIsUserCheckable
                item.setFlags(flags ^ Qt.ItemFlag.ItemIsUserCheckable if is_chosen else flags)
        has_features = any(source in self._feature_sources for source in export.sources)
        self._form.setRowVisible(self.track_list, has_features and len(self._feature_sources) > 1)
        self._update_form()

    @property
    def _export_and_locus(self) -> tuple[Export, Locus | None]:
        export = self._exports[self.export_box.currentIndex()]
        added_sources = [
            source
            for row, source in enumerate(self._feature_sources)
            if self.track_list.item(row).checkState() == Qt.CheckState.Checked and source not in export.sources
        ]
        return replace(export, sources=(*export.sources, *added_sources)), self._loci[self.scope.currentText()]

    def _update_form(self) -> None:
        export, locus = self._export_and_locus
        previous_format = self.format.currentText() or self.session.property(_FORMAT_PROPERTY) or ""
        self.format.clear()
        for extension, format in export.formats.items():
            self.format.addItem(f"{format.title} (.{extension})", extension)
        self.format.setCurrentText(previous_format)
        has_features = any(isinstance(source, FeatureSource) for source in export.sources)
        self._form.setRowVisible(self.prefix, has_features)
        clipped_note = "The range becomes a sequence of its own, with its features clipped and shifted."
        whole_note = "Features that touch the range are written whole, at their own coordinates."
        self._note.setText(clipped_note if export.with_sequence else whole_note)
        self._form.setRowVisible(self._note, bool(locus) and (has_features or export.with_sequence))
        self._show_validation(("Checking genes\u2026" if has_features else "", []))
        self.session.worker.cancel(self)
        if has_features:
            work = partial(_validate_genes, export, locus)
            self.session.worker.submit(self, work, self._show_validation, on_error=self._show_status)

    def _show_validation(self, result: tuple[str, list[ValidationIssue]]) -> None:
        self._issue_list.clear()
        summary, self._issues = result
        self._show_status(summary)
        self._issue_list.addItems([f"{issue.severity.capitalize()}: {issue.message}" for issue in self._issues])
        self._form.setRowVisible(self._issue_list, bool(self._issues))

    def _show_status(self, message: str) -> None:
        self.status_label.setText(message)
        self._form.setRowVisible(self.status_label, bool(message))

    def _reveal_issue(self, row: int) -> None:
        if 0 <= row < len(self._issues):
            feature, sources = self._issues[row].feature, self._export_and_locus[0].sources
            feature_and_track = (feature, sources[0].track.id) if len(sources) == 1 else (None, "")
            self.session.reveal(Selection(get_feature_locus(feature), *feature_and_track))

    def _start_export(self) -> None:
        apply_pending_edits(self, self.session)
        (export, locus), session = self._export_and_locus, self.session
        is_prefix_shown = self._form.isRowVisible(self.prefix)
        prefix = self.prefix.text().strip() if is_prefix_shown else session.project.locus_tag_prefix
        try:
            check_prefix(prefix)
            if not (paths := self._prompt_paths(export)):
                return
            for path in paths:
                check_target(path, export.formats)
            self._change_project(prefix)
        except InputError as error:
            self._show_status(str(error))
            return
        session.setProperty(_FORMAT_PROPERTY, self.format.currentText())
        session.worker.submit(
            ("export", paths[0]),
            partial(_write_export, export.with_snapshot(session.snapshot), paths, locus),
            partial(_finish_export, session, paths, session.project),
            title=f"Writing {paths[0].name}",
            writes_file=True,
        )
        self.accept()

    def _change_project(self, prefix: str) -> None:
        self.session.change(set_locus_tag_prefix(self.session.snapshot, prefix), "set locus tag prefix")

    def _prompt_paths(self, export: Export) -> list[Path]:
        titles = {key: export.formats[key].title for key in (self.format.currentData(), *export.formats)}
        analysis_names = [source.analysis.name for source in export.sources if source.analysis]
        name = ".".join([self.session.genome.name, *(analysis_names or ["export"])])
        path = prompt_output_path(self, "Export", suggest_stem(self.session, name), titles)
        return [path] if path else []

    def _clean_up(self) -> None:
        self.session.worker.cancel(self)
        self.deleteLater()

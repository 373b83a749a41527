"""Shows the load report, and maps unmatched sequence names to open sequences."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import ClassVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from guiapp.genome.genome import LoadReport
from guiapp.plugins.registry import get_registry
from guiapp.ui.editing.edit_dialog import add_completer
from guiapp.ui.editing.unapplied_edits import UnappliedEditList
from guiapp.ui.state.file_loader import LOAD_REPORT_TITLE, FileLoader
from guiapp.ui.state.session import Session
from guiapp.ui.widgets.controls import KeyedComboBox, add_toolbar_layout, make_button, make_line_edit, make_status_label
from guiapp.ui.widgets.layouts import add_splitter
from guiapp.ui.widgets.panel import Panel, make_label, set_properties
from guiapp.ui.widgets.tables import RowModel, RowTableView

_MAX_LISTED_RENAMES = 200
_CLOSE_HELP = "Remove this file's track. The file stays on disk."
_TARGET_HELP = "The sequence that the selected name refers to."
_MAP_HELP = "Put the features of the selected name on this sequence; on none if empty."


def _format_report(report: LoadReport) -> Iterator[str]:
    renamed = [f"{old} \u2192 {new}" for old, new in islice(report.renamed.items(), _MAX_LISTED_RENAMES)]
    if omitted_count := len(report.renamed) - len(renamed):
        renamed.append(f"and {omitted_count:,} more")
    sections = {"Plugins": get_registry().failures, "Read": report.read, "Warnings": report.warnings}
    for heading, lines in (*sections.items(), ("Renamed", renamed)):
        if lines:
            yield from (heading, *(f"    {line}" for line in lines))
    if not (report.warnings or report.unplaced):
        yield "Everything was placed."


class _NameRowModel(RowModel):
    columns: ClassVar = {"Name in the file": 130, "Features": 70, "Placed on": 70}
    entries: list[tuple[str, int, str]]

    def get_cells(self, row: int) -> Sequence[str]:
        name, feature_count, target = self.entries[row]
        return name, f"{feature_count:,}" if feature_count else "", target or "nothing"


class ReportPanel(Panel):
    title = LOAD_REPORT_TITLE

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._report = QPlainTextEdit(readOnly=True)
        set_properties(self._report, objectName="load_report", accessibleName=self.title)
        self._file_box = KeyedComboBox("added_file", "A file that only adds a track.")
        self._file_box.setMinimumContentsLength(18)
        self._close_button = make_button("Close File", "close_file", _CLOSE_HELP)
        self._model = _NameRowModel(self)
        self.table = RowTableView(self._model, "unplaced_names")
        self._target_edit = make_line_edit("map_to", "Open sequence", _TARGET_HELP)
        map_button = make_button("Place", "map_name", _MAP_HELP)
        report_pane, self._mapping_pane = QWidget(), QWidget()
        file_controls = self._file_box, self._close_button, make_status_label("report_gap")
        add_toolbar_layout(report_pane, file_controls, self._report)
        mapping_controls = make_label("Match to", "muted"), self._target_edit, map_button
        add_toolbar_layout(self._mapping_pane, mapping_controls, self.table, expand_index=1)
        self._unapplied_edits = UnappliedEditList(session)
        add_splitter(self, {report_pane: 500, self._mapping_pane: 400, self._unapplied_edits: 700})
        map_button.clicked.connect(self._map_name)
        self._target_edit.returnPressed.connect(self._map_name)
        self._close_button.clicked.connect(self._close_file)
        self._is_current = False  # Whether the report is that of the open genome.
        session.genome_changed.connect(self._reset)
        self.refresh_on_signals(session.genome_changed, session.project_changed)

    def refresh(self) -> None:
        genome, inputs, model = self.session.genome, self.session.inputs, self._model
        self._unapplied_edits.refresh()
        if self._is_current:
            return
        self._is_current = True
        self._report.setPlainText("\n".join(_format_report(genome.report)))
        added_files = {str(i): source.name for i, source in enumerate(inputs.sources) if i and source.name}
        self._file_box.set_entries(added_files)
        self._file_box.setVisible(bool(added_files))
        self._close_button.setVisible(bool(added_files))
        model.entries = [(name, count, "") for name, count in genome.report.unplaced.items()]
        model.entries += [(name, 0, target) for name, target in inputs.names.items()]
        model.reset_rows(len(model.entries))
        self._mapping_pane.setVisible(bool(model.count))
        if model.count:
            self.table.show_row(0)
            add_completer(self._target_edit, genome.sequences).setFilterMode(Qt.MatchFlag.MatchContains)
            self._target_edit.setText(genome.first.name if len(genome.sequences) == 1 else "")

    def _reset(self) -> None:
        self._is_current = False

    def _map_name(self) -> None:
        if self.table.row < 0:
            return
        session, name = self.session, self._model.entries[self.table.row][0]
        names = {old: new for old, new in session.inputs.names.items() if old != name}
        with session.report_input_errors():
            if target := self._target_edit.text().strip():
                names[name] = session.genome[target].name
            FileLoader.from_session(session).reload_files(replace(session.inputs, names=names))

    def _close_file(self) -> None:
        inputs = self.session.inputs
        sources = tuple(source for i, source in enumerate(inputs.sources) if str(i) != self._file_box.key)
        FileLoader.from_session(self.session).reload_files(replace(inputs, sources=sources))

"""Lists the genome's sequences in a table that can be filtered and sorted."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from guiapp.formats.io.text import format_quantity
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.orientation import FILE_ORIENTATION, Orientation
from guiapp.ui.editing.sequence_actions import SequenceActions
from guiapp.ui.state.session import Session
from guiapp.ui.widgets.controls import add_toolbar_layout, make_line_edit, make_status_label
from guiapp.ui.widgets.panel import Panel
from guiapp.ui.widgets.tables import RowModel, RowTableView

_FILTER_HELP = "List sequences with these words in name or description."


def _list_names(genome: Genome, text: str, column: str, descending: bool) -> tuple[list[str], Counter[str]]:
    """Return the names of the sequences that match `text`, sorted by `column`, and all feature counts."""
    counts = sum((Counter(a.features.seqid.count_rows()) for a in genome.annotations), Counter[str]())
    sequences = list(genome.sequences.values())
    for word in text.lower().split():
        sequences = [seq for seq in sequences if word in seq.name.lower() or word in seq.description.lower()]
    sort_keys: dict[str, Callable[[Any], Any]] = {
        "Name": lambda sequence: sequence.name.lower(),
        "Length": lambda sequence: sequence.length,
        "Features": lambda sequence: counts[sequence.name],
        "Topology": lambda sequence: not sequence.circular,
        "Description": lambda sequence: sequence.description.lower(),
    }
    if column:
        sequences.sort(key=sort_keys[column], reverse=descending)
    return [sequence.name for sequence in sequences], counts


class _SequenceRowModel(RowModel):
    columns: ClassVar = {"Name": 200, "Length": 100, "Features": 80, "Topology": 190, "Description": 200}
    genome: Genome
    orientations: Mapping[str, Orientation]
    names: list[str]
    feature_counts: Counter[str]

    def get_cells(self, row: int) -> Sequence[str]:
        seq = self.genome[self.names[row]]
        offset, is_reversed = self.orientations.get(seq.name, FILE_ORIENTATION)
        topology = ("circular" if seq.circular else "linear") + ", rotated" * bool(offset) + ", reversed" * is_reversed
        return seq.name, f"{seq.length:,}", f"{self.feature_counts[seq.name]:,}", topology, seq.description


class SequencesPanel(Panel):
    title = "Sequences"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._filter = make_line_edit("sequence_filter", "Filter", _FILTER_HELP)
        self._status = make_status_label("sequence_count")
        self._model = _SequenceRowModel(self)
        self.table = RowTableView(self._model, "sequence_table", sortable=True)
        self._selected_name = ""
        add_toolbar_layout(self, [self._filter, self._status], self.table)
        self._menu, actions = QMenu("Se&quence", self), SequenceActions(session, self).actions
        self._menu.addActions(actions)
        self._menu.menuAction().setEnabled(session.is_open)
        self.table.addActions(actions)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.table.row_selected.connect(self._go_to_sequence)
        session.view.changed.connect(self._select_current_sequence)
        session.genome_changed.connect(self._reset)
        self.refresh_on_signals(session.genome_changed, self._filter.textChanged, self.table.sort_changed)

    def get_menu_actions(self) -> dict[str, list[QAction]]:
        return {"Edit": [self._menu.menuAction()]}

    def refresh(self) -> None:
        work = partial(_list_names, self.session.genome, self._filter.text(), *self.table.sort_order)
        self.session.worker.submit(self, work, partial(self._show_rows, self.session.genome))

    def _show_rows(self, genome: Genome, result: tuple[list[str], Counter[str]]) -> None:
        model, total = self._model, len(genome.sequences)
        model.genome, (model.names, model.feature_counts) = genome, result
        model.orientations = self.session.project.orientations
        model.reset_rows(len(model.names))
        prefix = f"{model.count:,} of " if model.count != total else ""
        self._status.setText(f"{prefix}{format_quantity(total, 'sequence')}, {genome.length:,} bases")
        self._selected_name = ""
        self._select_current_sequence()

    def _go_to_sequence(self, row: int) -> None:
        self._selected_name = self._model.names[row]
        self.session.go_to(Locus.from_sequence(self.session.genome[self._selected_name]))

    def _select_current_sequence(self) -> None:
        name = self.session.view.sequence.name
        if self._model.count and name != self._selected_name:
            self._selected_name = name
            self.table.show_row(self._model.names.index(name) if name in self._model.names else -1)

    def _reset(self) -> None:
        self.session.worker.cancel(self)
        self._model.genome = self.session.genome  # Releases the previous one.
        self._model.reset_rows(0)
        self._menu.menuAction().setEnabled(self.session.is_open)

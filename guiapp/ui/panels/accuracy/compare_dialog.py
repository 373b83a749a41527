"""Compares genomes by a measure's distributions, and by its dependence on the species and on A+T content."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QFileDialog,
    QGridLayout,
    QHBoxLayout,
    QHeaderView,
    QPushButton,
    QSpinBox,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from guiapp.analysis.chart import Chart
from guiapp.analysis.measure import WINDOW
from guiapp.analysis.parameter import Settings
from guiapp.api.evaluation import compare_genomes, list_coding_measures
from guiapp.evaluation.reference import find_reference
from guiapp.evaluation.species import THESIS_WINDOW, Comparison
from guiapp.formats.loading.load import load
from guiapp.genome.genome import Genome
from guiapp.runtime.errors import InputError
from guiapp.runtime.worker_process import run_in_subprocess
from guiapp.ui.charts.plot import Plot
from guiapp.ui.state.session import Session
from guiapp.ui.widgets.controls import KeyedComboBox, set_accessible_text
from guiapp.ui.widgets.layouts import fill_layout
from guiapp.ui.widgets.panel import make_label, set_properties

_MEASURE_HELP = "The measure to draw, and whose dependence on A+T to list."
_WINDOW_HELP = "The length of the windows, each wholly coding or wholly noncoding."
_SPECIES_HELP = (
    "How far two genomes' distributions lie apart, over how far coding lies from noncoding. Near 0, one threshold "
    "serves both. It needs both annotations."
)
_AT_HELP = "C is the rank correlation with a window's A+T, from -1 to 1. U is the information shared, from 0 to 1."


class CompareDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Compare Genomes")
        self.resize(980, 620)
        self._session = session
        self._added_genomes: list[Genome] = []
        self._comparison: Comparison | None = None
        self._measure_box = KeyedComboBox("compared_measure", _MEASURE_HELP)
        self._measure_box.setMinimumContentsLength(18)
        self._measure_box.set_entries({measure.name: measure.title for measure in list_coding_measures()})
        self._window_box = set_properties(QSpinBox(suffix=" bp", singleStep=3), keyboardTracking=False)
        set_accessible_text(self._window_box, "compared_window", _WINDOW_HELP)
        self._window_box.setRange(*map(int, WINDOW.slider_range))
        self._window_box.setValue(THESIS_WINDOW)
        add, remove = (QPushButton(text, autoDefault=False) for text in ("Add a Genome…", "Remove Added"))
        set_accessible_text(add, "add_genome", "Choose one genome's files: its sequence and its annotation.")
        set_accessible_text(remove, "remove_genomes", "Keep only the genomes that are open in windows.")
        self._remove_button, self._plot, self._status = remove, Plot(), make_label(role="muted", wrap=True)
        self._species_table = _make_table("species_dependence", ["Genome", "Against", "AMI", "Codon usage"])
        self._at_table = _make_table("at_dependence", ["Genome", "Windows", "C", "U"])

        grid, controls = QGridLayout(self), (self._measure_box, self._window_box, add, remove)
        grid.addLayout(fill_layout(QHBoxLayout(), *controls, (self._status, 1)), 0, 0, 1, 2)
        grid.addWidget(self._plot, 1, 0, 1, 2)
        for column, title, help, table in (
            (0, "Species dependence", _SPECIES_HELP, self._species_table),
            (1, "Dependence on A+T", _AT_HELP, self._at_table),
        ):
            grid.addWidget(make_label(title, "heading"), 2, column)
            grid.addWidget(make_label(help, "muted", wrap=True), 3, column)
            grid.addWidget(table, 4, column)
        grid.setRowStretch(1, 2)
        grid.setRowStretch(4, 1)

        add.clicked.connect(self._prompt_for_files)
        remove.clicked.connect(self._remove_added_genomes)
        self._measure_box.currentIndexChanged.connect(self._show_measure)
        self._window_box.valueChanged.connect(self._start_comparison)
        session.genome_changed.connect(self._start_comparison)

    def show_and_compare(self) -> None:
        self.show()
        self.raise_()
        self._start_comparison()

    def add_files(self, paths: Sequence[str]) -> None:
        self._status.setText("Reading…")
        key, work, worker = ("compare", *paths), partial(_load_genome, paths), self._session.worker
        worker.submit(key, work, self._add_genome, on_error=self._status.setText, title="Reading")

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._session.worker.cancel("compare")

    def _prompt_for_files(self) -> None:
        dialog = QFileDialog(self, "Choose one genome's sequence and annotation")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
        dialog.filesSelected.connect(self.add_files)
        dialog.open()

    def _add_genome(self, genome: Genome) -> None:
        self._added_genomes.append(genome)
        self._start_comparison()

    def _remove_added_genomes(self) -> None:
        self._added_genomes.clear()
        self._start_comparison()

    def _collect_genomes(self) -> list[Genome]:
        """Return the genomes of this window, the other windows and the added files, with unique names."""
        windows = [window for window in QApplication.topLevelWidgets() if window.isVisible()]
        sessions = [self._session, *(child for window in windows for child in window.findChildren(Session))]
        open_genomes = [session.snapshot.genome for session in sessions if session.is_open]
        genomes: dict[str, Genome] = {}
        for genome in dict.fromkeys(open_genomes + self._added_genomes):
            names = (genome.name if number == 1 else f"{genome.name} ({number})" for number in count(1))
            name = next(name for name in names if name not in genomes)
            genomes[name] = replace(genome, name=name)
        return list(genomes.values())

    def _start_comparison(self) -> None:
        if not self.isVisible():
            return
        settings: Settings = {
            **self._session.project.settings,
            "window": WINDOW.round_to_valid(self._window_box.value()),
        }
        work = partial(compare_genomes, *self._collect_genomes(), **settings)
        self._remove_button.setEnabled(bool(self._added_genomes))
        self._status.setText("Comparing…")
        self._session.worker.submit("compare", work, self._show_comparison, on_error=self._show_error)

    def _show_comparison(self, comparison: Comparison) -> None:
        self._comparison, rows = comparison, comparison.species_dependence
        self._window_box.setValue(comparison.window)
        self._status.setText("" if rows else "Add a genome to compare this one with.")
        _fill_table(self._species_table, rows)
        self._show_measure()

    def _show_measure(self) -> None:
        if comparison := self._comparison:
            measure = self._measure_box.key
            self._plot.show_chart(comparison.distributions[measure], f"Windows of {comparison.window} bp")
            rows = [row for row in comparison.at_dependence if row.measure == measure]
            _fill_table(self._at_table, [(row.genome, row.windows, row.c, row.u) for row in rows])

    def _show_error(self, message: str) -> None:
        self._comparison = None
        self._status.clear()
        self._plot.show_chart(Chart(note=message))
        self._species_table.setRowCount(0)
        self._at_table.setRowCount(0)


def _load_genome(paths: Sequence[str]) -> Genome:
    genome = run_in_subprocess(load, *paths)
    if not genome.sequences:
        raise InputError("These files hold no sequence. Choose the sequence and its annotation together.")
    find_reference(genome)  # Raises InputError if the annotation cannot serve as a reference.
    return genome


def _make_table(name: str, header: list[str]) -> QTableWidget:
    table = QTableWidget(0, len(header))
    set_properties(table, objectName=name, horizontalHeaderLabels=header, tabKeyNavigation=False)
    table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
    set_properties(table.verticalHeader(), visible=False, defaultSectionSize=22)
    table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
    table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
    return table


def _fill_table(table: QTableWidget, rows: Iterable[Sequence[str | float]]) -> None:
    table.setRowCount(0)
    for row, cells in enumerate(rows):
        table.insertRow(row)
        for column, cell in enumerate(cells):
            text = cell if isinstance(cell, str) else f"{cell:.3f}" if math.isfinite(cell) else "\u2013"
            table.setItem(row, column, QTableWidgetItem(text))

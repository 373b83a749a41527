"""The columns of the review queue."""

from collections.abc import Container, Sequence
from typing import Any, ClassVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from guiapp.genome.feature import Feature, StopKey
from guiapp.genome.genome import Genome
from guiapp.project.review_rows import MAX_GAP_BASES, ReviewRow
from guiapp.ui.widgets.panel import format_tooltip
from guiapp.ui.widgets.tables import STRAND_SYMBOLS, ModelIndex, RowModel
from guiapp.ui.widgets.theme import get_theme

MARK = "\u2713"
_Role = Qt.ItemDataRole
_COLUMN_HELP = {
    MARK: "Reviewed. Click this heading to sort by doubt again: faults, suggestions, then unlikely genes and starts.",
    "Position": "The first base of the start codon, and the strand.",
    "Length": "Coding bases.",
    "Confidence": "The probability that this is a gene.",
    "Start": "The probability of the start that the gene now has.",
    "Sites": "The probability of the gene's least likely splice site.",
    "RBS": "The ribosome binding site, and its distance from the start.",
    "Best start": "The start that the model prefers, the bases that it adds or removes, and its probability.",
    "Gap": f"Bases to the nearest CDS upstream, if fewer than {MAX_GAP_BASES:,}. An overlap is negative.",
}


class ReviewRowModel(RowModel):
    # The reasons for doubt come first, so that a narrow panel shows them.
    columns: ClassVar = {
        MARK: 26, "Name": 104, "Faults": 150, "Confidence": 82, "Start": 52, "Sites": 52, "Best start": 150,
        "RBS": 104, "Gap": 46, "Position": 240, "Length": 56, "Product": 100,
    }  # fmt: skip
    numeric_columns = "Confidence", "Start", "Sites", "Gap", "Length"
    rows: Sequence[ReviewRow] = ()

    def show(self, rows: Sequence[ReviewRow], genome: Genome, reviewed: Container[StopKey]) -> None:
        self.rows, self._genome, self._reviewed = rows, genome, reviewed
        self.reset_rows(len(rows))

    def get_cells(self, row: int) -> Sequence[str]:
        entry = self.rows[row]
        feature, scores, sequence = entry.feature, entry.scores, self._genome[entry.feature.seqid]
        prefix = f"{feature.seqid}:" * (len(self._genome.sequences) > 1)
        best_start = ""
        if scores and (best := entry.best_start_gene):
            probability = _format_probability(scores.best_start_probability)
            best_start = f"{_format_start(best, sequence.length)} ({best.size - feature.size:+,}) {probability}"
        confidence = scores.confidence if scores else feature.score if entry.suggestion else None
        faults = "; ".join(fault.removeprefix("has ") for fault in entry.faults)
        return (
            MARK * (entry.stop_key in self._reviewed),
            feature.label,
            faults or entry.suggestion or "pseudogene" * entry.is_pseudogene,
            _format_probability(confidence) or "no ORF" * (entry.doubt is not None),
            _format_probability(scores.start_probability if scores else None),
            _format_probability(scores.site_probability if scores else None),
            best_start,
            (scores.rbs if scores else None) or "",
            "" if entry.gap is None else f"{entry.gap:,}",
            f"{prefix}{_format_start(feature, sequence.length)} {STRAND_SYMBOLS[feature.strand]}",
            f"{feature.size:,}",
            feature.get("product"),
        )

    def data(self, index: ModelIndex, role: int = _Role.DisplayRole) -> Any:
        if role != _Role.ForegroundRole:
            return super().data(index, role)
        row = self.rows[index.row()]
        if row.faults and list(self.columns)[index.column()] == "Faults":
            return QColor(get_theme().missed)
        return QColor(get_theme().muted) if index.column() and row.stop_key in self._reviewed else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if role == _Role.ToolTipRole and (text := _COLUMN_HELP.get(list(self.columns)[section])):
            return format_tooltip(text)
        return super().headerData(section, orientation, role)


def list_empty_columns(rows: Sequence[ReviewRow]) -> set[str]:
    """Return the titles of the model's columns that do not apply to any of `rows`."""
    scores = [row.scores for row in rows if row.scores]
    titles = set() if scores else {"Confidence", "Start", "Best start"}
    if all(score.rbs is None for score in scores):
        titles.add("RBS")
    if all(score.site_probability is None for score in scores):
        titles.add("Sites")
    return titles


def _format_start(gene: Feature, sequence_length: int) -> str:
    return f"{(gene.end - 1 if gene.strand < 0 else gene.start) % sequence_length + 1:,}"


def _format_probability(probability: float | None) -> str:
    return "" if probability is None else f"{probability:.0%}"

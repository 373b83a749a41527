"""The list of candidates for one boundary of a gene: its start codon, or a donor or acceptor site."""

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QHideEvent, QResizeEvent
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from guiapp.genome.feature import Feature
from guiapp.project.gene_candidates import SUPPORT_NAMES, BoundaryCandidate
from guiapp.project.gene_edit_context import GeneEditContext
from guiapp.ui.editing.gene_edit_controller import GeneEditController
from guiapp.ui.state.session import Marks
from guiapp.ui.widgets.panel import format_tooltip, set_properties

_HELP = "Click a candidate to underline it. Double-click or press Enter to use it."
_LENGTH_COLUMN, _FIRST_DETAIL_COLUMN = 2, 4


def make_exon_marks(gene: Feature, track_id: str) -> Marks:
    start, end, _ = np.array(sorted(gene.pieces)).T
    return Marks(track_id, gene.seqid, start, end, "accent")


def _list_detail_names(candidates: tuple[BoundaryCandidate, ...]) -> list[str]:
    """Return the names with the evidence and the probability first, so that a narrow panel still shows one."""
    by_detail_count = sorted(candidates, key=lambda candidate: -len(candidate.details))
    names = dict.fromkeys(name for candidate in by_detail_count for name in candidate.details)
    return sorted(names, key=lambda name: (name not in SUPPORT_NAMES.values(), name != "Probability"))


class BoundaryCandidateList(QTreeWidget):
    def __init__(self, controller: GeneEditController) -> None:
        super().__init__()
        set_properties(self, objectName="border_chooser", accessibleName="Candidate boundaries")
        set_properties(self, toolTip=format_tooltip(_HELP), rootIsDecorated=False, uniformRowHeights=True)
        # While the columns are fitted, this bar could toggle the vertical one, which would fit them again, endlessly.
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.header().setStretchLastSection(False)
        self.header().setMinimumSectionSize(20)
        self.header().setStyleSheet("QHeaderView::section { padding-left: 3px; padding-right: 3px; }")
        self.setStyleSheet("QTreeView::item { padding: 1px 3px; }")
        self._controller = controller
        self._context: GeneEditContext | None = None
        self._boundary = ""
        self.candidates: tuple[BoundaryCandidate, ...] = ()
        self.itemSelectionChanged.connect(self._preview_selected)
        self.itemActivated.connect(self.apply_selected)

    @property
    def selected(self) -> BoundaryCandidate | None:
        rows = [self.indexOfTopLevelItem(item) for item in self.selectedItems()]
        return self.candidates[rows[0]] if rows else None

    def show_context(self, context: GeneEditContext | None) -> None:
        boundary = context.get_boundary(self._controller.boundary) if context else ""
        candidates = context.candidates.get(boundary, ()) if context else ()
        previous, self._context, self._boundary = self._context, context, boundary
        if context and previous and (context.gene, candidates) == (previous.gene, self.candidates):
            return
        with QSignalBlocker(self):
            self.clear()
        self.candidates = candidates
        self.itemSelectionChanged.emit()
        names = _list_detail_names(candidates)
        titles = ["", "Position", "Length", "Score", *names]
        self.setColumnCount(len(titles))
        self.setHeaderLabels(titles)
        if not context:
            return
        items = [self._make_item(candidate, names) for candidate in candidates]
        self.addTopLevelItems(items)
        self._fit_columns()
        for item in (item for item in items if item.text(0)):
            self.scrollToItem(item, QTreeWidget.ScrollHint.PositionAtCenter)

    def apply_selected(self) -> None:
        if self._context and (candidate := self.selected):
            self._controller.apply_candidate(self._boundary, candidate)

    def hideEvent(self, event: QHideEvent) -> None:
        self.clearSelection()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._fit_columns()

    def _fit_columns(self) -> None:
        """Hide columns until the rest fit: the minor details first, then the length. The tooltips keep them."""
        for column in range(self.columnCount()):
            self.showColumn(column)
            self.resizeColumnToContents(column)
        for column in (*range(self.columnCount() - 1, _FIRST_DETAIL_COLUMN, -1), _LENGTH_COLUMN):
            if self.header().length() > self.viewport().width():
                self.hideColumn(column)

    def _make_item(self, candidate: BoundaryCandidate, detail_names: list[str]) -> QTreeWidgetItem:
        # The position is shown as the exon's outermost base, 1-based.
        gene, in_use = candidate.gene, candidate.is_current
        is_left = self._boundary.startswith("Donor") == (gene.strand < 0)
        position = (candidate.position - (not is_left)) % self._controller.session.genome[gene.seqid].length + 1
        score = "" if candidate.score is None else f"{candidate.score:z.1f}"
        cells = "\u25cf" * in_use, f"{position:,}", f"{gene.size:,} bp", score
        item, font = QTreeWidgetItem([*cells, *(candidate.details.get(name, "") for name in detail_names)]), self.font()
        font.setBold(in_use)
        details = {"Length": cells[_LENGTH_COLUMN], **candidate.details}
        tooltip = format_tooltip("\n".join([*(f"{name}: {value}" for name, value in details.items()), _HELP]))
        for column in range(item.columnCount()):
            item.setFont(column, font)
            item.setToolTip(column, tooltip)
        item.setData(0, Qt.ItemDataRole.AccessibleTextRole, "In use" * in_use)
        return item

    def _preview_selected(self) -> None:
        context, candidate = self._context, self.selected
        marks = (make_exon_marks(candidate.gene, context.target.source.track.id),) if context and candidate else ()
        self._controller.session.set_marks("chooser", marks)

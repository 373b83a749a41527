"""Lists the known proteins that a gene resembles, each with a picture of the alignment's extent."""

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from guiapp.analysis.gene_analysis import Homologue, Homology
from guiapp.genome.feature import Feature
from guiapp.ui.tracks.drawing import LEFT, RIGHT, draw_text, fill_boxes
from guiapp.ui.widgets.panel import format_tooltip, set_properties
from guiapp.ui.widgets.theme import get_theme

_MARGIN, _ROW_HEIGHT, _NUMBER_WIDTH, _PICTURE_WIDTH = 8, 18, 58, 76  # In pixels.
_PREFERRED_ROWS = 3
_LEGEND = "The upper line is this gene and the lower one the known protein. The thick parts align."


def describe_names(homology: Homology, gene: Feature) -> str:
    """Say which names `gene` has taken from its hits or, if it has others, which it could take."""
    names = [f"EC {value}" if key == "EC_number" else value for key, value in homology.names if key != "inference"]
    if names:
        identifier, is_applied = homology.names[-1][1].rpartition(":")[2], set(homology.names) <= set(gene.qualifiers)
        return f"{f'Named after {identifier}:' if is_applied else f'{identifier} suggests'} {', '.join(names)}."
    return "No hit is close, complete and informative enough to name it." * bool(homology.homologues)


def _compute_coverage(hit: Homologue) -> float:
    return (hit.protein_range[1] - hit.protein_range[0]) / hit.protein_length


def _describe_hit(hit: Homologue) -> str:
    (start, end), (protein_start, protein_end) = hit.gene_range, hit.protein_range
    name = " ".join(filter(None, (hit.identifier, hit.symbol, hit.product)))
    return (
        f"{name}: {hit.identity:.0%} identical, E-value {hit.evalue:.1g}. Residues {start + 1}-{end} of "
        f"{hit.gene_length} align with its {protein_start + 1}-{protein_end} of {hit.protein_length}."
    )


class HomologueList(QWidget):
    def __init__(self) -> None:
        super().__init__()
        set_properties(self, objectName="homologues", accessibleName="Similar known proteins", minimumWidth=260)
        self.homologues: tuple[Homologue, ...] = ()

    def sizeHint(self) -> QSize:
        return QSize(self.minimumWidth(), _ROW_HEIGHT * (1 + min(len(self.homologues), _PREFERRED_ROWS)))

    def show_homologues(self, homologues: tuple[Homologue, ...]) -> None:
        self.homologues, lines = homologues, "\n".join(map(_describe_hit, homologues))
        self.setAccessibleDescription(lines)
        self.setToolTip(format_tooltip(f"{_LEGEND}\n{lines}") if lines else "")
        self.updateGeometry()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = get_theme()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.canvas))
            if not self.homologues:
                draw_text(painter, "No known protein resembles it.", QRectF(self.rect()), theme.muted)
                return
            self._draw_cells(painter, ("Known protein", "Identity", "Covered"), theme.muted)
            for hit in self.homologues[: max(self.height() // _ROW_HEIGHT - 1, 1)]:
                painter.translate(0, _ROW_HEIGHT)
                name = f"{hit.symbol or hit.identifier} {hit.product}"
                self._draw_cells(painter, (name, f"{hit.identity:.0%}", f"{_compute_coverage(hit):.0%}"), theme.text)
                self._draw_extent(painter, hit)

    def _draw_cells(self, painter: QPainter, cells: tuple[str, str, str], colour: str) -> None:
        left = self.width() - 2 * _MARGIN - _PICTURE_WIDTH - 2 * _NUMBER_WIDTH
        draw_text(painter, cells[0], QRectF(_MARGIN, 0, left - _MARGIN, _ROW_HEIGHT), colour, LEFT)
        for index, text in enumerate(cells[1:]):
            draw_text(painter, text, QRectF(left + index * _NUMBER_WIDTH, 0, _NUMBER_WIDTH, _ROW_HEIGHT), colour, RIGHT)

    def _draw_extent(self, painter: QPainter, hit: Homologue) -> None:
        """Draw both proteins at one scale, shifted so that their aligned parts start together."""
        theme, rows = get_theme(), ((hit.gene_range, hit.gene_length), (hit.protein_range, hit.protein_length))
        lead = max(start for (start, _), _ in rows)
        scale = _PICTURE_WIDTH / (lead + max(length - start for (start, _), length in rows))
        for top, colour, ((start, end), length) in zip((4, 10), (theme.accent, theme.muted), rows, strict=True):
            left = self.width() - _MARGIN - _PICTURE_WIDTH + (lead - start) * scale
            fill_boxes(painter, colour, left, left + length * scale, top + 1, 1)
            fill_boxes(painter, colour, left + start * scale, left + end * scale, top, 4)

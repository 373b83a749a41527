"""Copies bases and proteins to the clipboard, and opens pasted text."""

from collections.abc import Callable

from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPlainTextEdit, QVBoxLayout

from guiapp.formats.loading.load import PASTED_NAME
from guiapp.genome.bases import reverse_complement
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.genetic_code import get_genetic_code
from guiapp.genome.protein import translate_feature
from guiapp.genome.sequence import Sequence
from guiapp.project.inputs import InputFile
from guiapp.ui.state.file_loader import FileLoader
from guiapp.ui.state.session import Session
from guiapp.ui.widgets.panel import make_label, set_properties

_MAX_COPIED_BASES = 20_000_000
_MAX_PREVIEW_LENGTH = 200_000  # A text box takes seconds to lay out more.
_BUTTONS = QDialogButtonBox.StandardButton.Open | QDialogButtonBox.StandardButton.Cancel


def extract_bases(feature: Feature, sequence: Sequence) -> str:
    return feature.get_bases(sequence).decode()


def extract_reverse_complement(feature: Feature, sequence: Sequence) -> str:
    return reverse_complement(feature.get_bases(sequence)).decode()


def extract_protein(feature: Feature, sequence: Sequence) -> str:
    """Return a CDS's protein. Translate any other feature from its first base, through stop codons."""
    if feature.kind == "CDS":
        return translate_feature(feature, sequence)
    return get_genetic_code(sequence.reading_code).translate(feature.get_bases(sequence))


def copy_selection(session: Session, extract: Callable[[Feature, Sequence], str]) -> None:
    if not (selection := session.selection):
        session.notice.emit("Select a feature or a range to copy.")
        return
    seqid, start, end, strand = selection.locus
    feature = selection.feature or Feature(seqid, "", (Piece(start, end, strand),))
    if end - start > _MAX_COPIED_BASES:
        session.problem.emit(f"The clipboard takes up to {_MAX_COPIED_BASES:,} bases. Use File > Export.")
        return
    with session.report_input_errors():
        text = extract(feature, session.genome[seqid])
        QGuiApplication.clipboard().setText(text)
        session.notice.emit(f"Copied {len(text):,} {'residues' if extract is extract_protein else 'bases'}")


class PasteDialog(QDialog):
    def __init__(self, loader: FileLoader) -> None:
        super().__init__(loader.window)
        self.setWindowTitle("Paste Sequence")
        self._loader, self._text = loader, QGuiApplication.clipboard().text()
        is_truncated = len(self._text) > _MAX_PREVIEW_LENGTH
        self._box = QPlainTextEdit(self._text[:_MAX_PREVIEW_LENGTH], readOnly=is_truncated)
        set_properties(self._box, objectName="pasted", accessibleName="Text")
        self._box.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        hint = "Bases, FASTA or GenBank. Annotation such as GFF3 or BED joins the open sequence."
        layout, buttons = QVBoxLayout(self), QDialogButtonBox(_BUTTONS)
        layout.addWidget(make_label(hint + " Only the start is shown." * is_truncated, "muted", wrap=True))
        layout.addWidget(self._box)
        layout.addWidget(buttons)
        buttons.accepted.connect(self._open_text)
        buttons.rejected.connect(self.reject)
        self.finished.connect(self.deleteLater)
        self.resize(640, 380)

    def _open_text(self) -> None:
        text = self._text if self._box.isReadOnly() else self._box.toPlainText()
        if text.strip():
            self._loader.add_files([InputFile(PASTED_NAME, text=text)])
            self.accept()

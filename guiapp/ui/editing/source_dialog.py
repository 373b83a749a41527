"""The dialog that edits the organism, strain and other source data."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from guiapp.formats.insdc.qualifiers import get_vocabulary
from guiapp.project.source_qualifiers import DEFAULT_MOL_TYPE, set_source_qualifiers
from guiapp.ui.editing.edit_dialog import add_completer
from guiapp.ui.editing.edit_queue import EditQueue
from guiapp.ui.state.session import Session
from guiapp.ui.widgets.panel import make_label, set_properties

_FIELDS = {  # The label and the placeholder of each qualifier.
    "organism": ("&Organism", "Genus and species"),
    "strain": ("&Strain", ""),
    "isolate": ("&Isolate", ""),
    "mol_type": ("&Molecule type", DEFAULT_MOL_TYPE),
    "host": ("&Host", ""),
    "isolation_source": ("Isolation sou&rce", ""),
    "geo_loc_name": ("&Location", "Country: region"),
    "collection_date": ("Collection &date", "YYYY-MM-DD"),
    "chromosome": ("Chromosom&e", ""),
    "plasmid": ("&Plasmid", ""),
}
_PER_SEQUENCE_KEYS = "chromosome", "plasmid"
_BUTTONS = QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel


class SourceDialog(QDialog):
    def __init__(self, session: Session, seqid: str, values: Mapping[str, str], parent: QWidget) -> None:
        super().__init__(parent)
        set_properties(self, windowTitle="Source Data", objectName="source_dialog", minimumWidth=460)
        self._session, self._seqid, self._values = session, seqid, values
        self._boxes: dict[str, QLineEdit] = {}
        layout = QFormLayout(self)
        layout.addRow(make_label(f"The source of {seqid}, as exports state it.", "muted", wrap=True))
        for key, (label, placeholder) in _FIELDS.items():
            box = self._boxes[key] = QLineEdit(values.get(key, ""))
            set_properties(box, objectName=f"source_{key}", placeholderText=placeholder, toolTip=f"/{key}")
            layout.addRow(label, box)
        add_completer(self._boxes["mol_type"], get_vocabulary("mol_type"))
        sequence_count = len(session.genome.sequences)
        self._all_box = QCheckBox(f"Apply to &all {sequence_count:,} sequences", self)
        set_properties(self._all_box, objectName="source_all", hidden=sequence_count == 1)
        self._all_box.toggled.connect(self._update_enabled)
        buttons = QDialogButtonBox(_BUTTONS)
        layout.addRow("", self._all_box)
        layout.addRow(buttons)
        buttons.accepted.connect(self._submit_values)
        buttons.rejected.connect(self.reject)
        session.genome_changed.connect(self.reject)
        self.finished.connect(self.deleteLater)

    def _update_enabled(self) -> None:
        for key in _PER_SEQUENCE_KEYS:
            self._boxes[key].setEnabled(not self._all_box.isChecked())

    def _submit_values(self) -> None:
        seqids = list(self._session.genome.sequences) if self._all_box.isChecked() else [self._seqid]
        # A box that was empty and still is must not clear the qualifier of other sequences.
        values = {
            key: box.text()
            for key, box in self._boxes.items()
            if box.isEnabled() and (box.text() or key in self._values)
        }
        queue = EditQueue.from_session(self._session)
        message = f"Set the source data of {seqids[0] if len(seqids) == 1 else f'{len(seqids):,} sequences'}."
        queue.submit(
            "edit source data",
            lambda snapshot, _: set_source_qualifiers(snapshot, seqids, values),
            on_done=partial(self._session.notice.emit, message),
        )
        self.accept()

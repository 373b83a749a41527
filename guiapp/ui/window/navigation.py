"""The toolbar: sequence list, locus box, history and zoom."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, QStringListModel, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QListView, QToolBar, QToolButton

from guiapp.genome.locus import Locus, parse_coordinates
from guiapp.genome.search.queries import find_locus, find_sequence_locus
from guiapp.project.sequence_operations import set_topology
from guiapp.runtime.errors import InputError
from guiapp.runtime.scheduler import Priority
from guiapp.ui.state.session import Selection, Session
from guiapp.ui.tracks.stack import TrackStack
from guiapp.ui.widgets.panel import set_properties


class LocusBox(QLineEdit):
    """Shows the view's coordinates, and navigates to the locus, name or motif that the user enters."""

    def __init__(self, session: Session, stack: TrackStack) -> None:
        super().__init__()
        set_properties(self, placeholderText="Locus, gene name, motif or peptide", objectName="locus")
        self.session, self._stack = session, stack
        tooltip = "Go to a range (1-14,400 or 1.5Mb-2Mb), a sequence, a gene, an IUPAC motif or a peptide (Ctrl+L)"
        set_properties(self, accessibleName="Locus", toolTip=tooltip)
        self.returnPressed.connect(self._submit_text)
        session.view.changed.connect(self._update_text)
        session.genome_changed.connect(lambda: session.worker.cancel(self))

    def take_focus(self) -> None:
        self.setFocus()
        self.selectAll()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._update_text()
            self._stack.setFocus()
        else:
            super().keyPressEvent(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self.selectAll()

    def _update_text(self) -> None:
        self.setText(self.session.view.locus.format(self.session.view.sequence))

    def _submit_text(self) -> None:
        session, text = self.session, self.text().strip()
        genome, seqid = session.genome, session.view.sequence.name
        session.problem.emit("")
        session.worker.cancel(self)
        try:
            locus = parse_coordinates(text, genome, seqid) if text else session.view.locus
        except InputError as error:
            if ":" in text:  # It may be a name with a colon, such as GeneID:944742.
                session.worker.submit(self, partial(find_locus, text, genome, seqid), self._go_to_locus)
            else:
                session.problem.emit(str(error))
            return
        if locus:
            self._go_to_locus(locus)
        else:
            work, on_result = partial(find_sequence_locus, text, genome), partial(self._show_sequence_or_search, text)
            session.worker.submit(self, work, on_result, priority=Priority.CURVES)
            self._stack.setFocus()

    def _show_sequence_or_search(self, text: str, locus: Locus | None) -> None:
        if locus:
            self._go_to_locus(locus)
        else:
            self.session.search_requested.emit(text)

    def _go_to_locus(self, locus: Locus) -> None:
        if locus.length == 1 or locus.strand:
            self.session.select(Selection(locus))
        self.session.go_to(locus, margin=50 if locus.length == 1 else 0)
        self._update_text()
        self._stack.setFocus()


class NavigationBar(QToolBar):
    def __init__(self, session: Session, stack: TrackStack) -> None:
        super().__init__("Navigation")
        set_properties(self, movable=False, objectName="navigation")
        self.session = session
        self.toggleViewAction().setVisible(False)
        self._seqid_model = QStringListModel(self)
        self._sequence_box = box = set_properties(QComboBox(), objectName="sequence", minimumContentsLength=14)
        set_properties(box, accessibleName="Sequence", toolTip="The sequence to show")
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        box.setView(QListView(uniformItemSizes=True, layoutMode=QListView.LayoutMode.Batched))
        box.setStyleSheet("combobox-popup: 0")  # The default popup measures every row.
        box.setModel(self._seqid_model)
        box.textActivated.connect(lambda name: session.go_to(Locus.from_sequence(session.genome[name])))
        self.locus_box = LocusBox(session, stack)
        tooltip = "Join this sequence's ends, so that windows, regions and genes cross the origin"
        self._circular_box = set_properties(QCheckBox("Circular"), objectName="circular", toolTip=tooltip)
        self._circular_box.clicked.connect(self._set_circular)

        self.addWidget(self._sequence_box)
        self.addWidget(self.locus_box)
        self._add_button("\u2190", "Back (Alt+Left)", session.view.go_back)
        self._add_button("\u2192", "Forward (Alt+Right)", session.view.go_forward)
        self._add_button("\u2212", "Zoom out (-)", lambda: stack.zoom(2))
        self._add_button("+", "Zoom in (+)", lambda: stack.zoom(0.5))
        self._add_button("Fit", "Show the whole sequence (Ctrl+0)", self.show_whole_sequence)
        self.addWidget(self._circular_box)
        session.genome_changed.connect(self._update_seqids)
        session.view.changed.connect(self._show_sequence)

    def show_whole_sequence(self) -> None:
        self.session.go_to(Locus.from_sequence(self.session.view.sequence))

    def _add_button(self, text: str, tooltip: str, action: Callable[[], None]) -> None:
        button = set_properties(QToolButton(), text=text, toolTip=tooltip, minimumWidth=28)
        button.setAccessibleName(tooltip.partition(" (")[0])
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        button.clicked.connect(lambda: action())
        self.addWidget(button)

    def _update_seqids(self) -> None:
        self._seqid_model.setStringList(list(self.session.genome.sequences))

    def _show_sequence(self) -> None:
        sequence = self.session.view.sequence
        self._circular_box.setChecked(sequence.circular)
        if self._sequence_box.currentText() != sequence.name:
            with QSignalBlocker(self._sequence_box):
                self._sequence_box.setCurrentIndex(list(self.session.genome.sequences).index(sequence.name))

    def _set_circular(self, circular: bool) -> None:
        session = self.session
        with session.report_input_errors():
            session.change(set_topology(session.snapshot, session.view.sequence.name, circular), "change topology")
        self._show_sequence()  # Resets the check box if the change was refused.

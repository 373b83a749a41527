"""The page that the window shows while no genome is open."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QHBoxLayout, QLabel, QPushButton, QToolButton, QVBoxLayout, QWidget

from guiapp.runtime.files import example_path, get_resource_path
from guiapp.ui.editing.clipboard import PasteDialog
from guiapp.ui.persistence.autosave import AutosaveController
from guiapp.ui.persistence.recent import list_recent_entries
from guiapp.ui.widgets.controls import escape_mnemonics
from guiapp.ui.widgets.panel import format_tooltip, make_label, set_properties

EXAMPLE_CREDIT = "The example is Chlamydia trachomatis D/UW-3/CX (Stephens et al. 1998; GenBank AE001273)."
_MAX_RECENT_ENTRIES = 5
_CENTRE = Qt.AlignmentFlag.AlignHCenter


class WelcomePage(QWidget):
    def __init__(self, autosave: AutosaveController) -> None:
        super().__init__()
        self.setObjectName("welcome")
        loader, row, icon = autosave.loader, QWidget(), QLabel()
        icon.setPixmap(QIcon(str(get_resource_path("icon.svg"))).pixmap(84, 84))
        buttons = QHBoxLayout(row)

        def add_button(text: str, tooltip: str, slot: Callable[[], None]) -> QPushButton:
            button = set_properties(QPushButton(text), toolTip=tooltip, minimumHeight=36)
            button.clicked.connect(slot)
            buttons.addWidget(button)
            return button

        tooltip = "An annotated bacterial genome of 1 Mb"
        example = add_button("Open the Example", tooltip, lambda: loader.open([example_path()]))
        set_properties(example, objectName="example", default=True)
        add_button("Open Files\u2026", "Sequences, annotation or a project", loader.prompt_and_add_files)
        add_button("Paste Sequence\u2026", "Bases, FASTA or GenBank", lambda: PasteDialog(loader).open())

        column = set_properties(QVBoxLayout(self), spacing=10)
        column.addStretch(2)
        tagline = make_label("A genome browser that finds genes and shows why.")
        hint = make_label("Or drop FASTA, GenBank, EMBL, GFF3, GTF, BED, bigWig or other genome files here.", "muted")
        for widget in (icon, make_label("Framescope", "title"), tagline, row, hint):
            column.addWidget(widget, alignment=_CENTRE)
        if entries := list_recent_entries(autosave)[:_MAX_RECENT_ENTRIES]:
            column.addSpacing(14)
            column.addWidget(make_label("Recent", "heading"), alignment=_CENTRE)
        links = set_properties(QVBoxLayout(), spacing=0)
        for entry in entries:
            link = set_properties(QToolButton(), text=escape_mnemonics(entry.text), objectName="recent")
            link.setToolTip(format_tooltip(entry.tooltip))
            link.clicked.connect(lambda _=False, entry=entry: entry.open())
            links.addWidget(link, alignment=_CENTRE)
        column.addLayout(links)
        column.addStretch(3)
        column.addWidget(make_label(EXAMPLE_CREDIT, "muted"), alignment=_CENTRE)

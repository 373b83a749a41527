"""A small annotated genome, and helpers that drop files and operate tabs, buttons and tables."""

import random

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from guiapp.ui.window.application import wait_until_idle
from tests.ui.helpers import LEFT_BUTTON, find_widget

CONTROL = Qt.KeyboardModifier.ControlModifier
SHIFT = Qt.KeyboardModifier.ShiftModifier
NO_MODIFIER = Qt.KeyboardModifier.NoModifier
EXONS = b"ATGGCTAAAGGTG", b"AATTTTGGCATTAA"
PROTEIN = "MAKGEFWH"
GFF3 = """##gff-version 3
chr1\tt\tgene\t901\t1600\t.\t+\t.\tID=g1;Name=split1
chr1\tt\tmRNA\t901\t1600\t.\t+\t.\tID=t1;Parent=g1
chr1\tt\texon\t901\t1013\t.\t+\t.\tParent=t1
chr1\tt\texon\t1401\t1600\t.\t+\t.\tParent=t1
chr1\tt\tCDS\t1001\t1013\t.\t+\t0\tID=c1;Parent=t1;gene=split1;product=zinc finger
chr1\tt\tCDS\t1401\t1414\t.\t+\t2\tID=c1;Parent=t1;gene=split1;product=zinc finger
chr1\tt\ttRNA\t3001\t3080\t.\t-\t.\tID=r1;Name=trnA;product=Alanine <b>tRNA</b>
chr2\tt\tCDS\t101\t400\t.\t+\t0\tID=c2;gene=other;product=ring finger
"""


def write_small_genome(directory):
    """Write a FASTA file of two sequences and its GFF3 annotation, and return both paths."""
    rng = random.Random(3)
    chr1, chr2 = (bytearray(rng.choices(b"ACGT", k=length)) for length in (6000, 2000))
    chr1[1000:1013], chr1[1400:1414] = EXONS
    chr1[1013:1015], chr1[1398:1400] = b"GT", b"AG"
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "small.fna").write_bytes(b">chr1\n%b\n>chr2 plasmid\n%b\n" % (chr1, chr2))
    (directory / "small.gff3").write_text(GFF3)
    return directory / "small.fna", directory / "small.gff3"


def drop_files(window, *paths):
    mime_data = QMimeData()
    mime_data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    event_arguments = Qt.DropAction.CopyAction, mime_data, LEFT_BUTTON, NO_MODIFIER
    QApplication.sendEvent(window, QDragEnterEvent(QPointF(50, 50), *event_arguments))
    QApplication.sendEvent(window, QDropEvent(QPointF(50, 50), *event_arguments))
    wait_until_idle(window.session)


def show_tab(window, title):
    window.session.panel_requested.emit(title)
    wait_until_idle(window.session)


def click_button(window, name):
    QTest.mouseClick(find_widget(window, name), LEFT_BUTTON)
    wait_until_idle(window.session)


def read_column(window, name, title):
    model = find_widget(window, name).model()
    titles = [model.headerData(index, Qt.Orientation.Horizontal) for index in range(model.columnCount())]
    return [model.index(row, titles.index(title)).data() for row in range(model.rowCount())]


def click_cell(window, name, row, column=0):
    table = find_widget(window, name)
    index = table.model().index(row, column)
    table.scrollTo(index)
    QTest.mouseClick(table.viewport(), LEFT_BUTTON, pos=table.visualRect(index).center())
    wait_until_idle(window.session)


def click_header(window, name, title):
    table = find_widget(window, name)
    header, section = table.horizontalHeader(), list(table.rows.columns).index(title)
    QTest.mouseClick(header.viewport(), LEFT_BUTTON, pos=QPoint(header.sectionViewportPosition(section) + 20, 8))
    wait_until_idle(window.session)


def edit_cell(window, name, row, column, text):
    click_cell(window, name, row, column)
    QTest.keyClick(find_widget(window, name), Qt.Key.Key_F2)
    QTest.keyClicks(QApplication.focusWidget(), text)
    QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return)
    wait_until_idle(window.session)


def set_qualifier(window, key, text):
    show_tab(window, "Features")
    row = read_column(window, "qualifiers", "Qualifier").index(key)
    edit_cell(window, "qualifiers", row, 1, text)

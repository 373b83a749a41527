"""Fills box layouts and splitters in one call."""

from PySide6.QtWidgets import QBoxLayout, QLayout, QSplitter, QVBoxLayout, QWidget

type _Item = QWidget | QLayout | None


def fill_layout(
    layout: QBoxLayout, *items: _Item | tuple[_Item, int], margins: tuple[int, ...] = (), spacing: int = -1
) -> QBoxLayout:
    """Add `items` to `layout` and return it. A pair includes a stretch factor, and None is an expanding gap."""
    if margins:
        layout.setContentsMargins(*margins)
    layout.setSpacing(spacing)
    for item, factor in (entry if isinstance(entry, tuple) else (entry, 0) for entry in items):
        if item is None:
            layout.addStretch(factor)
        elif isinstance(item, QLayout):
            layout.addLayout(item, factor)
        else:
            layout.addWidget(item, factor)
    return layout


def add_splitter(parent: QWidget, widths: dict[QWidget, int]) -> None:
    """Fill `parent` with a horizontal splitter of the widgets in `widths`."""
    splitter = QSplitter(handleWidth=3)
    for widget in widths:
        splitter.addWidget(widget)
    splitter.setSizes(list(widths.values()))
    fill_layout(QVBoxLayout(parent), splitter, margins=(0, 0, 0, 0))

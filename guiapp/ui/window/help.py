"""The Help menu's pages."""

import html

from PySide6.QtWidgets import QDialog, QMenu, QMessageBox, QTextBrowser, QVBoxLayout, QWidget

from guiapp.plugins.registry import get_registry
from guiapp.runtime.version import __version__
from guiapp.ui.tracks.curve_overlay import CurveOverlay
from guiapp.ui.tracks.feature_track import FeatureTrackView
from guiapp.ui.tracks.frames import FrameTrackView
from guiapp.ui.widgets.panel import set_properties
from guiapp.ui.window.welcome import EXAMPLE_CREDIT

GESTURES = {
    "Drag, Left, Right": "Pan; with Shift, the keys move a page",
    "Ctrl+wheel, pinch, + and -": "Zoom about the pointer",
    "Double-click": "Zoom in, or to a feature",
    "Drag on the ruler, or Shift+drag": "Select a range",
    "F, B": "Next or previous feature",
    "Home, End": "Left or right end of the sequence",
    "Esc": "Clear the selection",
    "Drag a selected feature's handle": "Move an end or an exon's edge; with Alt or Shift, without snapping",
    "Drag a dashed line": "Set the threshold",
    "Drag a track's name or lower edge": "Move or resize it",
    "Right-click a feature or a selected range": "Annotate, copy or bookmark it",
    "Click the triangle beside a track's name": "Collapse its features to one row, or restore the rows",
    "Right-click a track's name or empty space": "Rows, filter, labels, scale, colour, its own parameters",
}
_CURVE_LEGEND = {
    "Dashed line": "The threshold: independent bases exceed it with the chance p.",
    "Dotted line": "The null level: the median of the measure on independent bases.",
    "Pale band": "Zoomed out, the line is the mean of many windows and the band holds the middle 80% of them.",
}


def _show_tables(parent: QWidget, title: str, *tables: dict[str, str]) -> None:
    row = "<tr><td style='white-space:nowrap'><b>{}</b></td><td>{}</td></tr>"
    rows = (row.format(*map(html.escape, item)) for table in tables for item in table.items())
    dialog, page = set_properties(QDialog(parent), windowTitle=title), QTextBrowser()
    page.setHtml(f"<table cellpadding=5>{''.join(rows)}</table>")
    QVBoxLayout(dialog).addWidget(page)
    dialog.finished.connect(dialog.deleteLater)
    dialog.resize(720, 560)
    dialog.show()


def show_tracks_help(parent: QWidget) -> None:
    analyses = {analysis.title: analysis.help for analysis in get_registry().analyses.values()}
    built_in_tracks = {"Annotation": FeatureTrackView.help, "Six frames": FrameTrackView.help}
    built_in_tracks["Coding measures"] = CurveOverlay.help
    _show_tables(parent, "The Tracks", built_in_tracks, _CURVE_LEGEND, analyses)


def get_shortcuts(window: QWidget) -> dict[str, str]:
    """Return the text of each menu action that has a shortcut, keyed by the shortcut."""
    actions = [action for menu in window.findChildren(QMenu) for action in menu.actions()]
    return {
        action.shortcut().toString(): action.text().replace("&", "").removesuffix("\u2026")
        for action in actions
        if not action.shortcut().isEmpty()
    }


def show_shortcuts(window: QWidget) -> None:
    _show_tables(window, "Keys and Gestures", GESTURES, get_shortcuts(window))


def show_about(parent: QWidget) -> None:
    QMessageBox.about(
        parent,
        "About Framescope",
        f"<h3>Framescope {__version__}</h3><p>A genome browser that finds genes and shows why.</p>"
        "<p>Coding measures, estimators and segmentation follow Grosse (2000); the Fourier signal-to-noise "
        "ratio, Tiwari et al. (1997); NSB, Nemenman, Shafee and Bialek (2002); context trees, Eggeling, Roos, "
        "Myllym\u00e4ki and Grosse; decision rules, Steel and Sz\u00e9kely (1999).</p>"
        f"<p>{EXAMPLE_CREDIT} Pretrained gene models were fitted on public genomes and their annotation, which "
        "the manual credits.</p><p>Built on Qt for Python (LGPL 3), NumPy, Numba and Biopython.</p>",
    )

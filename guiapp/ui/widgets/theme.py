"""The light and dark themes. Hues follow Okabe and Ito's colour-blind-safe palette."""

from dataclasses import dataclass
from functools import cache, lru_cache

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QGuiApplication, QPalette
from PySide6.QtWidgets import QWidget


@dataclass(frozen=True)
class Theme:
    name: str
    canvas: str  # Behind tracks, plots and tables.
    panel: str  # Behind controls.
    text: str
    muted: str  # Secondary text.
    line: str  # Borders and grid lines.
    accent: str
    neutral: str  # Features that have no frame.
    missed: str  # In the reference only.
    extra: str  # In the prediction only.
    series: tuple[str, ...]  # Curves, in order.
    frames: tuple[str, ...]  # +1, +2, +3, -1, -2, -3.


LIGHT = Theme(
    name="light", canvas="#ffffff", panel="#f4f5f7", text="#1d2330", muted="#626c7d", line="#dde1e7",
    accent="#1668c7", neutral="#aab3c0", missed="#d55e00", extra="#8f4bb8",
    series=("#0072b2", "#00875f", "#a8558a", "#b87800", "#d55e00", "#3a97cc", "#626c7d"),
    frames=("#5b9fdb", "#4dbd9a", "#efb545", "#9fd4f2", "#dc9cc0", "#ec8d5a"),
)  # fmt: skip
DARK = Theme(
    name="dark", canvas="#15181e", panel="#1e222a", text="#e3e7ee", muted="#97a1b2", line="#313743",
    accent="#6cb0ff", neutral="#7d8797", missed="#ff8a47", extra="#c792ea",
    series=("#62b3ee", "#3fcb9d", "#e096c4", "#eeb543", "#ff8a47", "#a2d8f7", "#97a1b2"),
    frames=("#5599d6", "#41b08e", "#dba63d", "#8cc4e4", "#cf8db3", "#df8250"),
)  # fmt: skip
FEATURE_TEXT_COLOUR = "#10141b"  # Text on a frame colour, in either theme.


class _ThemeManager(QObject):
    changed = Signal()
    chosen: Theme | None = None


theme_manager = _ThemeManager()


def get_theme() -> Theme:
    """Return the theme that the user chose, or else the system's."""
    return theme_manager.chosen or _get_system_theme()


@cache
def _get_system_theme() -> Theme:
    """Cached until the system colour scheme changes, because one frame makes about 100 calls."""
    hints = QGuiApplication.styleHints()
    hints.colorSchemeChanged.connect(_handle_system_theme_change, Qt.ConnectionType.SingleShotConnection)
    return DARK if hints.colorScheme() == Qt.ColorScheme.Dark else LIGHT


def _handle_system_theme_change() -> None:
    _get_system_theme.cache_clear()
    theme_manager.changed.emit()


def set_theme(name: str) -> None:
    """Switch to the theme `name`: "light", "dark" or "system"."""
    theme_manager.chosen = {LIGHT.name: LIGHT, DARK.name: DARK}.get(name)
    theme_manager.changed.emit()


@lru_cache(512)
def with_opacity(colour: str, opacity: float) -> QColor:
    """The result is shared, so it must not be modified."""
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


@cache
def get_font(pixels: int, bold: bool = False) -> QFont:
    """Return the application font sized in pixels, so that figures match the screen at any resolution."""
    result = QFont(QGuiApplication.font())
    result.setPixelSize(pixels)
    result.setBold(bold)
    return result


def apply_theme(widget: QWidget) -> None:
    """Apply the theme to `widget` and its children only, so that a host application is unaffected.

    A label with the property `role` set to "muted", "heading" or "title" takes that style.
    """
    t, role = get_theme(), QPalette.ColorRole
    palette = QPalette(QColor(t.panel), QColor(t.panel))
    for colour, roles in {
        t.canvas: (role.Base, role.ToolTipBase, role.HighlightedText),
        t.panel: (role.AlternateBase,),
        t.text: (role.WindowText, role.Text, role.ButtonText, role.ToolTipText),
        t.muted: (role.PlaceholderText,),
        t.accent: (role.Highlight, role.Link, role.Accent),
    }.items():
        for colour_role in roles:
            palette.setColor(colour_role, QColor(colour))
    for colour_role in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, colour_role, QColor(t.neutral))
    # Under a style sheet, children and dialogs inherit a palette only if this attribute is set.
    QGuiApplication.setAttribute(Qt.ApplicationAttribute.AA_UseStyleSheetPropagationInWidgetStyles)
    widget.setStyleSheet("")
    widget.setPalette(palette)
    widget.setStyleSheet(_STYLE_SHEET.format(t=t, hover=with_opacity(t.accent, 0.14).name(QColor.NameFormat.HexArgb)))


_STYLE_SHEET = """
QWidget {{ color: {t.text}; }}
QWidget:disabled {{ color: {t.neutral}; }}
QMainWindow::separator {{ background: {t.line}; width: 1px; height: 1px; }}
QToolBar {{ background: {t.panel}; border: none; border-bottom: 1px solid {t.line}; padding: 4px 6px; spacing: 4px; }}
QMenuBar, QStatusBar, QDialog {{ background: {t.panel}; }}
QMenuBar::item:selected {{ background: {hover}; }}
QStatusBar {{ border-top: 1px solid {t.line}; }}
QStatusBar::item {{ border: none; }}
QMenu {{ background: {t.canvas}; border: 1px solid {t.line}; padding: 4px; }}
QMenu::separator {{ background: {t.line}; height: 1px; margin: 3px 6px; }}
QMenu::item:selected {{ background: {hover}; color: {t.text}; }}
QToolTip {{ background: {t.canvas}; color: {t.text}; border: 1px solid {t.line}; padding: 4px; }}
QLabel[role="muted"] {{ color: {t.muted}; }}
QLabel[role="heading"] {{ color: {t.muted}; font-weight: 600; }}
QLabel[role="title"] {{ font-size: 30px; font-weight: 600; }}
QLineEdit, QAbstractSpinBox {{
    background: {t.canvas}; border: 1px solid {t.line}; border-radius: 4px; padding: 2px 4px;
}}
QAbstractSpinBox QLineEdit {{ border: none; padding: 0; }}
QLineEdit:focus, QAbstractSpinBox:focus {{ border-color: {t.accent}; }}
QPushButton {{ background: {t.canvas}; border: 1px solid {t.line}; border-radius: 5px; padding: 4px 12px; }}
QPushButton:hover, QToolButton:hover, QPushButton:checked, QToolButton:checked {{ background: {hover}; }}
QPushButton:focus, QToolButton:focus {{ border-color: {t.accent}; }}
QPushButton:default {{ background: {t.accent}; border-color: {t.accent}; color: {t.canvas}; }}
QPushButton:disabled {{ background: {t.panel}; border-color: {t.line}; color: {t.neutral}; }}
QToolButton {{ border: 1px solid transparent; border-radius: 5px; padding: 2px 6px; }}
QCheckBox::indicator:unchecked, QListView::indicator:unchecked {{
    background: {t.canvas}; border: 1px solid {t.neutral}; border-radius: 2px;
}}
QSlider {{ min-height: 18px; }}
QSlider::groove:horizontal {{ background: {t.line}; height: 4px; border-radius: 2px; }}
QSlider::sub-page:horizontal {{ background: {t.accent}; border-radius: 2px; }}
QSlider::handle:horizontal {{
    background: {t.canvas}; border: 2px solid {t.accent}; width: 10px; margin: -5px 0; border-radius: 7px;
}}
QSlider::handle:horizontal:focus, QSlider::handle:horizontal:hover {{ background: {t.accent}; }}
QTabWidget::pane {{ border: none; }}
QTabBar::tab {{ color: {t.muted}; padding: 5px 10px; border: none; border-bottom: 2px solid transparent; }}
QTabBar::tab:selected {{ color: {t.text}; border-bottom-color: {t.accent}; }}
QTabBar::tab:hover, QTabBar::tab:selected:focus {{ background: {hover}; }}
QHeaderView::section {{
    background: {t.panel}; color: {t.muted}; border: none; border-bottom: 1px solid {t.line}; padding: 3px 6px;
}}
QTableView, QTreeView, QListView, QPlainTextEdit, QTextEdit {{
    background: {t.canvas}; border: none; gridline-color: {t.panel};
}}
QHeaderView, QAbstractScrollArea::corner {{ background: {t.panel}; border: none; }}
QDialog QPlainTextEdit, QDialog QListWidget {{ border: 1px solid {t.line}; }}
QDialogButtonBox QPushButton {{ qproperty-icon: none; min-width: 56px; }}
QProgressBar {{ background: {t.line}; border: none; border-radius: 3px; max-height: 6px; }}
QProgressBar::chunk {{ background: {t.accent}; border-radius: 3px; }}
QScrollBar {{ background: transparent; }}
QScrollBar:vertical {{ width: 10px; }}
QScrollBar:horizontal {{ height: 10px; }}
QScrollBar::handle {{ background: {t.neutral}; border-radius: 3px; margin: 2px; min-height: 24px; min-width: 24px; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
#workspaces {{ background: {t.canvas}; border: 1px solid {t.line}; border-radius: 6px; }}
#workspaces QToolButton:checked, #flip_view:checked {{ background: {t.accent}; color: {t.canvas}; }}
#workspaces QToolButton:focus, #flip_view:focus {{ border-color: {t.text}; }}
#recent {{ color: {t.accent}; }}
#offer {{ background: {t.canvas}; border: none; border-bottom: 2px solid {t.accent}; }}
#banner {{ background: {t.canvas}; border: none; border-bottom: 2px solid {t.missed}; }}
"""

"""The main window, which assembles the widgets of one session."""

from PySide6.QtCore import QDeadlineTimer, QEventLoop, QSize, Qt, QThread, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QApplication, QMainWindow, QStackedWidget, QVBoxLayout, QWidget

from guiapp.genome.genome import Genome
from guiapp.plugins.registry import get_registry
from guiapp.runtime.files import get_resource_path
from guiapp.ui.persistence.autosave import AutosaveController
from guiapp.ui.persistence.recovery_bar import RecoveryBar
from guiapp.ui.state.file_loader import FileLoader
from guiapp.ui.state.session import Session
from guiapp.ui.widgets.panel import set_properties
from guiapp.ui.widgets.theme import apply_theme, theme_manager
from guiapp.ui.window import layout
from guiapp.ui.window.responsiveness import reduce_gui_latency
from guiapp.ui.window.status import Banner, StatusBar
from guiapp.ui.window.welcome import WelcomePage
lazy from guiapp.ui.editing.edit_queue import EditQueue
lazy from guiapp.ui.panels.parameters_panel import ParameterPanel
lazy from guiapp.ui.tracks.stack import TrackStack
lazy from guiapp.ui.window.docks import Docks
lazy from guiapp.ui.window.menus import Menus
lazy from guiapp.ui.window.navigation import NavigationBar
lazy from guiapp.ui.window.panel_tabs import create_panels
lazy from guiapp.ui.window.view_controls import WorkspaceSwitch, make_flip_button

_DEFAULT_SIZE, _MIN_INITIAL_SIZE = QSize(1600, 1000), QSize(1100, 680)
_MENU_TITLES = "&File", "&Edit", "&View", "&Tracks", "&Annotate", "&Predict", "&Help"
_EXPOSURE_TIMEOUT_MS = 100
_TITLE_BAR_SIZE = QSize(0, 40)
_open_windows: set[object] = set()  # Keeps a window alive when the caller drops its reference.


class Browser(QMainWindow):
    """The main window. Pass `parent` to embed it, and call `opener.open([path])` to show a genome."""

    closed = Signal()

    def __init__(self, parent: QWidget | None = None, opener: FileLoader | None = None) -> None:
        super().__init__(parent)
        set_properties(self, windowTitle="Framescope", acceptDrops=True)
        if parent:
            self.setWindowFlags(Qt.WindowType.Widget)
        self.opener = opener or FileLoader(Session())
        self.opener.window = self
        self.session = session = self.opener.session
        session.setParent(self)
        self.destroyed.connect(session.worker.close)
        self.setWindowIcon(QIcon(str(get_resource_path("icon.svg"))))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        layout.restore_theme()
        self._apply_theme()
        self.autosave = AutosaveController(self.opener, self)
        self.recovery_bar = RecoveryBar(self.autosave)

        self.welcome, self.banner = WelcomePage(self.autosave), Banner(session)
        self._pages, centre = QStackedWidget(), QWidget()
        self._pages.addWidget(self.welcome)
        column = set_properties(QVBoxLayout(centre), spacing=0)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self.recovery_bar)
        column.addWidget(self.banner)
        column.addWidget(self._pages, 1)
        self.setCentralWidget(centre)
        self._status_bar = StatusBar(session)
        self.setStatusBar(self._status_bar)
        self._top_menus = {title[1:]: self.menuBar().addMenu(title) for title in _MENU_TITLES}
        self._build_workspace()

    def _build_workspace(self) -> None:
        """Add all that the welcome page does not show. Importing and building it takes most of a launch."""
        session = self.session
        self.stack = TrackStack(session)
        self._pages.addWidget(self.stack)
        self.navigation = NavigationBar(session, self.stack)
        self.navigation.insertWidget(self.navigation.actions()[0], WorkspaceSwitch(session))
        self.navigation.insertWidget(self.navigation.actions()[-1], make_flip_button(session))
        self.addToolBar(self.navigation)
        self.stack.readout_changed.connect(self._status_bar.readout.setText)

        self.panels = create_panels(session)
        self.parameters = ParameterPanel(session)
        self.docks = Docks(self, self.stack, self.parameters, self.panels)
        self.side_dock, self.side_tabs, self.bottom_tabs = self.docks.side, self.docks.side_tabs, self.docks.bottom_tabs
        self.menus = Menus(
            self, self._top_menus, self.autosave, self.stack, self.navigation, self.panels, self.side_dock
        )
        self.closed.connect(self.menus.map_dock.close)

        self.navigation.hide()
        session.genome_changed.connect(self._show_genome)
        session.edit_requested.connect(EditQueue.from_session(session).submit)
        self.autosave.changed.connect(self._update_title)
        session.workspace_changed.connect(self.stack.setFocus)
        session.window_requested.connect(_open_genome_window)
        self._is_close_pending = False
        session.worker.written.connect(self._close_if_pending)
        session.worker.failed.connect(self._cancel_pending_close)
        theme_manager.changed.connect(self._apply_theme)
        if get_registry().failures:
            session.problem.emit("\n".join(get_registry().failures))
        reduce_gui_latency(self, session)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        self.opener.add_files([url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()], is_drop=True)
        event.acceptProposedAction()

    def closeEvent(self, event: QCloseEvent) -> None:
        self._is_close_pending = self.session.worker.writing
        if self._is_close_pending:
            event.ignore()
            self.session.notice.emit("The window closes once the file is written. Cancel closes it now.")
            return
        if not self.autosave.release_project(self.close):
            event.ignore()
            return
        if self.isWindow():
            layout.store_geometry(self)
            self.docks.store_layouts()
        self.session.worker.close()
        super().closeEvent(event)
        self.closed.emit()

    def _close_if_pending(self) -> None:
        if self._is_close_pending:
            self.close()

    def _cancel_pending_close(self) -> None:
        """Keep the window open after a failed write, so that the user sees the error."""
        self._is_close_pending = False

    def _apply_theme(self) -> None:
        apply_theme(self)

    def _update_title(self) -> None:
        self.setWindowTitle(f"{self.autosave.title.replace('[*]', '[*][*]')}[*] \u2013 Framescope")
        if self.isWindowModified() != self.autosave.is_modified:  # Each call sends the title to the window manager.
            self.setWindowModified(self.autosave.is_modified)

    def _show_genome(self) -> None:
        self._pages.setCurrentWidget(self.stack)
        self.navigation.show()
        self.stack.setFocus()


class _TopLevelBrowser(Browser):
    """Appears as soon as it has its welcome page, with the geometry of the last window that was closed."""

    def _build_workspace(self) -> None:
        if not layout.restore_geometry(self):
            available_size = self.screen().availableSize() - _TITLE_BAR_SIZE
            self.resize(_DEFAULT_SIZE.boundedTo(available_size).expandedTo(_MIN_INITIAL_SIZE))
        self.show()
        with self.session.worker.hold_results():  # A genome must not arrive before the widgets that show it exist.
            self._paint_when_exposed()
        super()._build_workspace()

    def _paint_when_exposed(self) -> None:
        deadline = QDeadlineTimer(_EXPOSURE_TIMEOUT_MS)
        while True:
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
            if self.windowHandle().isExposed() or deadline.hasExpired():
                return
            QThread.msleep(1)


def show_window(loader: FileLoader) -> Browser:
    window = _TopLevelBrowser(opener=loader)
    _open_windows.add(window)
    window.closed.connect(lambda: _open_windows.discard(window))
    return window


def _open_genome_window(genome: Genome) -> None:
    loader = FileLoader(Session())
    loader.session.set_workspace(layout.load_last_workspace())
    loader.open([genome])
    window = show_window(loader)
    window.closed.connect(window.deleteLater)  # Its connections would otherwise keep it and its genome in memory.

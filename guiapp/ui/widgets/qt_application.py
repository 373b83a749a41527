"""Creates the QApplication."""

import builtins
import os
import sys

from PySide6.QtCore import QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from guiapp.runtime.errors import InputError


def _log_qt_message(kind: QtMsgType, context: object, message: str) -> None:
    if "propagateSizeHints" not in message:  # The offscreen platform logs this for every window.
        print(message, file=sys.stderr)


def remove_import_hook() -> None:
    """Remove PySide's hook for `from __feature__ import`, which reads the source of every module that is imported.

    That takes a tenth of a launch. Only the command may call this, because a host program may use those features.
    """
    builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)


def ensure_application(offscreen: bool = False) -> QApplication:
    instance = QApplication.instance()
    # An earlier snapshot's application cannot show a window, but an embedding program's may.
    is_own = instance is None or instance.applicationName() == "Framescope"
    has_display = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")))
    if sys.platform == "linux" and is_own and not (has_display or offscreen):
        raise InputError("There is no display to open a window on. Use a desktop, or 'framescope snapshot'.")
    if isinstance(instance, QApplication):
        return instance
    # A notebook may open a window later, and Qt's platform cannot change.
    platform = "xcb;offscreen" if "IPython" in sys.modules and os.environ.get("DISPLAY") else "offscreen"
    # On other systems the native platform needs no display, and only it finds the fonts.
    platform_arguments = ["-platform", platform] if offscreen and sys.platform == "linux" else []
    qInstallMessageHandler(_log_qt_message)
    # Qt would split large fills over a thread pool, and wait for threads that compete with the worker's.
    os.environ.setdefault("QT_NO_GUI_THREADPOOL", "1")
    app = QApplication(["framescope", *platform_arguments])
    app.setApplicationName("Framescope")
    app.setStyle("Fusion")
    return app

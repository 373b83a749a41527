"""Collects the faults that a process reports while the random walk runs."""

import logging
import sys
import threading
import traceback
import warnings
from collections import deque
from contextlib import contextmanager
from unittest import mock

from PySide6.QtCore import QtMsgType, qInstallMessageHandler

from guiapp.runtime.errors import InputError

OFFSCREEN_PLATFORM_WARNING = "This plugin does not support"


class FaultLog(logging.Handler):
    def __init__(self):
        super().__init__()
        self.reports = {}  # The first report of each fault, by its summary.
        self.recent_actions = deque(maxlen=6)

    def record_fault(self, summary, details=""):
        self.reports.setdefault(summary, f"{summary}\nAfter: {', '.join(self.recent_actions)}\n{details}")

    def record_exception(self, error):
        self.record_fault(repr(error), "".join(traceback.format_exception(error)))

    def record_problem(self, message):
        if "went wrong" in message:
            self.record_fault(message)

    def emit(self, record):
        """Record the exception of a failed job. The window does not show it if the job was superseded."""
        if record.exc_info and not isinstance(record.exc_info[1], InputError):
            self.record_exception(record.exc_info[1])

    @contextmanager
    def capture_faults(self):
        """Record exceptions on any thread, Python warnings and Qt warnings."""

        def record_qt_message(message_type, context, message):
            is_warning = message_type not in (QtMsgType.QtDebugMsg, QtMsgType.QtInfoMsg)
            if is_warning and not message.startswith(OFFSCREEN_PLATFORM_WARNING):
                self.record_fault(f"Qt warning: {message}", "".join(traceback.format_stack()))

        logger, previous_qt_handler = logging.getLogger("guiapp"), qInstallMessageHandler(record_qt_message)
        previous_level = logger.level
        logger.addHandler(self)
        logger.setLevel(logging.DEBUG)
        try:
            with (
                mock.patch.object(sys, "excepthook", lambda _, error, __: self.record_exception(error)),
                mock.patch.object(sys, "unraisablehook", lambda hook: self.record_exception(hook.exc_value)),
                mock.patch.object(threading, "excepthook", lambda hook: self.record_exception(hook.exc_value)),
                warnings.catch_warnings(action="error"),
            ):
                yield
        finally:
            logger.removeHandler(self)
            logger.setLevel(previous_level)
            qInstallMessageHandler(previous_qt_handler)

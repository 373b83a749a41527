"""Opens the project `argv[1]`, sets the window length to 333 and saves it."""

import sys

import guiapp
from guiapp.ui.window.application import wait_until_idle
from tests.ui.annotation_helpers import CONTROL
from tests.ui.helpers import Qt, enter_text, press_key

window = guiapp.view(sys.argv[1], block=False)
window.activateWindow()
wait_until_idle(window.session)
enter_text(window, "window", "333")
press_key(window, Qt.Key.Key_S, CONTROL)
window.close()

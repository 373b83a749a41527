import logging
import threading

from PySide6.QtCore import qWarning

from guiapp.runtime.errors import InputError
from guiapp.ui.widgets.theme import set_theme
from tests.ui.random_walk.faults import FaultLog
from tests.ui.random_walk.walk import RandomWalk


def test_short_random_walk_causes_no_fault(qapp, tmp_path):
    walk = RandomWalk(1, tmp_path)
    faults = walk.run(100, check_interval=50)
    set_theme("system")
    assert not faults, "\n".join(faults)
    assert len(walk.undo_texts) > 5


def test_fault_log_records_exceptions_and_warnings_but_no_input_error(qapp):
    faults = FaultLog()
    with faults.capture_faults():
        (thread := threading.Thread(target=[].pop)).start()
        thread.join()
        qWarning("invalid painter")
        for error in (InputError("invalid file"), KeyError("track")):
            logging.getLogger("guiapp.ui.state.worker").debug("A job failed", exc_info=error)
    expected = ["IndexError('pop from empty list')", "Qt warning: invalid painter", "KeyError('track')"]
    assert list(faults.reports) == expected

import os
import sys

import pytest

from guiapp.runtime.errors import InputError
from guiapp.runtime.worker_process import WorkerProcess


@pytest.mark.skipif(os.name != "posix", reason="exec replaces the process only on POSIX")
def test_process_is_not_alive_once_its_channel_has_closed():
    with WorkerProcess() as process:
        # exec closes the channel and leaves the process running, as a crash does for a moment.
        with pytest.raises(InputError, match="stopped early"):
            process.call(os.execv, sys.executable, [sys.executable, "-c", "import time; time.sleep(60)"])
        assert not process.is_alive

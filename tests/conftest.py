import gc
import os

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

# There is no deadline, because the first example of a kernel test includes compilation.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def temporary_state_directory(tmp_path_factory, monkeypatch):
    """Isolate each test from the user's preferences, presets and recovery files."""
    monkeypatch.setenv("FRAMESCOPE_STATE", str(tmp_path_factory.mktemp("state")))


@pytest.fixture(autouse=True)
def unfrozen_gc():
    """Undo the `gc.freeze` of an earlier test's window, which hides references that Hypothesis checks."""
    gc.unfreeze()


@pytest.fixture
def open_window(qtbot):
    """A function that opens the main window through `guiapp.view` and waits until it is idle."""
    # A module-level lazy import would load Qt for every test, because pytest inspects all names in this file.
    from guiapp.ui.widgets.theme import set_theme
    from guiapp.ui.window.application import view, wait_until_idle

    windows = []

    def open_window(*sources, **options):
        window = view(*sources, block=False, **options)
        windows.append(window)
        window.resize(1400, 900)
        qtbot.waitExposed(window)
        window.activateWindow()
        wait_until_idle(window.session)
        return window

    yield open_window
    set_theme("system")
    for window in windows:
        window.close()
        window.deleteLater()


@pytest.fixture
def browser(open_window):
    """The main window, showing the first 20 kb of the bundled example."""
    from guiapp.runtime.files import example_path

    return open_window(example_path(), locus="1-20000")

"""Latency of slider moves, panning, zooming and launching. Run it on a display or under Xvfb.

A slider step lasts until each of its tracks has been painted with data for the new value. For a curve, that is the
exact one, or the preview if over 60,000 windows or 2 Mb must be computed, which is little more than the view.
A frame lasts from when it is due, even if the GUI thread is busy then, until every track is repainted.
Steps and frames follow at 60 Hz at most. A launch is `framescope view FILE`, timed from the start of the process.
"""

import os
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication, QSlider

import guiapp
from guiapp.genome.locus import Locus
from guiapp.runtime.files import example_path
from guiapp.ui.window.application import wait_until_idle
from tests.benchmarks.harness import make_parser, print_table

MAX_MOVE_COUNT = 40
CURVES = "ami", "iq", "fourier"
TRACKS_BY_SLIDER = {
    "window": CURVES,
    "step": CURVES,
    "q": ("iq",),
    "threshold": ("regions",),
    "significance": ("segments",),
}

LAUNCH_COLUMNS = "First picture", "Curves", "Genes", "Everything done", "Longest stall"

# Runs the command, and prints the times of LAUNCH_COLUMNS. The first picture is the window with its welcome page.
LAUNCH_SCRIPT = """
import sys, time
from guiapp.cli import main
main._configure_process("view")
from guiapp.cli.window import _import_application
_import_application()  # Before the imports below, as in the command.
from guiapp.ui.window.welcome import WelcomePage
from PySide6.QtCore import QTimer
times, ticks, timers = {}, [], []
def record_tick(window):
    if not window.session.is_open:
        return
    ticks.append(time.time())
    for name, track_ids in (("curves", ("ami", "iq", "fourier")), ("genes", ("genes",))):
        if name not in times and all(window.stack.views[track_id].data for track_id in track_ids):
            window.stack.repaint()
            times[name] = time.time()
    if "curves" in times and not window.session.worker.busy:
        stall = max(after - before for before, after in zip(ticks, ticks[1:]))
        print(times["picture"], times["curves"], times.get("genes", "nan"), ticks[-1], stall)
        timers[0].stop()
        window.close()
def record_picture(page, event):
    if not timers:
        times["picture"] = time.time()
        timers.append(QTimer(interval=5, timeout=lambda: record_tick(page.window())))
        timers[0].start()
WelcomePage.paintEvent = record_picture
main.main(["view", sys.argv[1]])
"""


class RepaintWaiter(QObject):
    """An event filter that quits `loop` when each of `views` has been painted with new data."""

    def __init__(self, views):
        super().__init__()
        self.old_data, self.loop = {view: view.data or view.message for view in views}, QEventLoop()
        for view in views:
            view.installEventFilter(self)

    def eventFilter(self, view, event):
        is_pending = event.type() == QEvent.Type.Paint and view in self.old_data
        if is_pending and view.data is not self.old_data[view]:
            del self.old_data[view]
            if not self.old_data:
                self.loop.quit()
        return False


class StallMonitor:
    """Measures how long the GUI thread is blocked, from the intervals between the ticks of a 2 ms timer."""

    def __init__(self):
        self.ticks, self.timer = [], QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        self.timer.timeout.connect(lambda: self.ticks.append(time.perf_counter()))
        self.timer.start()

    def stop(self):
        """Stop the timer and return the longest stall in seconds."""
        self.timer.stop()
        return max(after - before for before, after in pairwise(self.ticks))


def get_resident_megabytes(field="VmRSS"):
    """Return the resident memory in MB (Linux only). If `field` is "VmHWM", return its peak."""
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith(field))
    return int(line.split()[1]) // 1024


def run_event_loop(seconds):
    loop = QEventLoop()
    QTimer.singleShot(int(seconds * 1000), loop.quit)
    loop.exec()


def time_slider_drag(window, name, track_ids, positions=range(258, 1001, 8)):
    """Return the seconds from each slider move to the repaint. No value repeats, so nothing is cached."""
    slider, times = window.findChild(QSlider, f"{name}_slider"), []
    original_value = window.session.get_value(name)
    views = [view for track in track_ids if (view := window.stack.views[track]).data is not None]
    slider.setSliderDown(True)
    for position in positions:
        if not views or len(times) == MAX_MOVE_COUNT:
            break
        value = window.session.get_value(name)
        waiter, start_time = RepaintWaiter(views), time.perf_counter()
        slider.setValue(position)
        if window.session.get_value(name) != value:
            waiter.loop.exec()
            times.append(time.perf_counter() - start_time)
            run_event_loop(max(0, 1 / 60 - times[-1]))
    slider.setSliderDown(False)
    window.session.set_values({name: original_value})
    wait_until_idle(window.session)
    return times


def time_frames(window, move):
    """Return the seconds that each of 60 frames takes to get its turn, call `move(frame)` and process the events."""
    times, due_time = [], time.perf_counter()
    for frame in range(60):
        start_time = min(time.perf_counter(), due_time)
        move(frame)
        QApplication.processEvents()
        times.append(time.perf_counter() - start_time)
        idle_seconds = max(0, 1 / 60 - times[-1])
        due_time = time.perf_counter() + idle_seconds
        run_event_loop(idle_seconds)
    wait_until_idle(window.session)
    return times


def format_percentiles(times):
    return "{:.0f} / {:.0f}".format(*np.percentile(times, [50, 95]) * 1000) if times else "-"


def benchmark_interaction(title, source, spans):
    """Print the latencies for each of `spans`, in bases. A span of None is the whole first sequence."""
    rows = []
    for span in spans:
        window = guiapp.view(source, locus="1-1000", block=False)  # A new window starts with an empty cache.
        window.resize(1600, 1000)
        wait_until_idle(window.session)
        view, sequence = window.session.view, window.session.genome.first
        start = sequence.length // 3 if span else 0
        window.session.go_to(Locus(sequence.name, start, start + (span or sequence.length)))
        wait_until_idle(window.session)
        stalls = StallMonitor()
        cells = [
            format_percentiles(time_slider_drag(window, name, tracks)) for name, tracks in TRACKS_BY_SLIDER.items()
        ]
        times = time_frames(window, lambda frame, view=view: view.zoom(0.96 if frame < 35 else 1 / 0.96))
        cells.append(format_percentiles(times))
        times = time_frames(window, lambda frame, view=view: view.pan(view.span / 100))
        cells.append(format_percentiles(times))
        rows.append([f"{span or sequence.length:,}", *cells, f"{stalls.stop() * 1000:.0f}"])
        window.close()
        window.deleteLater()
        run_event_loop(0.1)
    print_table([f"{title}: bases in view", *TRACKS_BY_SLIDER, "zoom", "pan", "longest stall"], rows)


def time_launch(source, **variables):
    """Return the values of LAUNCH_COLUMNS as text, for a user who has no stored preferences."""
    with tempfile.TemporaryDirectory() as state_directory:
        start_time, command = time.time(), [sys.executable, "-c", LAUNCH_SCRIPT, source]
        output = subprocess.check_output(command, env=os.environ | variables | {"FRAMESCOPE_STATE": state_directory})
    *end_times, stall = map(float, output.split())
    return (*(f"{end_time - start_time:.2f} s" for end_time in end_times), f"{stall * 1000:.0f} ms")


def benchmark_launches(ecoli):
    """Set up as `bootstrap.py` does, with an empty kernel cache, and launch."""
    with tempfile.TemporaryDirectory() as cache:
        subprocess.run(
            [sys.executable, "-m", "guiapp", "compile"], env=os.environ | {"XDG_CACHE_HOME": cache}, check=True
        )
        runs = ("Example, first after set-up", example_path()), *[("Example", example_path())] * 2, ("E. coli", ecoli)
        rows = [[title, *time_launch(source, XDG_CACHE_HOME=cache)] for title, source in runs]
    print_table(["Launch", *LAUNCH_COLUMNS], rows)


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("--no-launch", action="store_true", help="skip the launches, which compile everything")
    options = parser.parse_args()
    ecoli = options.shared / "data/prok/ecoli_k12.gbk.gz"
    with tempfile.TemporaryDirectory() as os.environ["FRAMESCOPE_STATE"]:
        print("Milliseconds, as median / 95th percentile.\n")
        benchmark_interaction("E. coli", ecoli, [100, 10_000, 300_000, None])
        if not options.no_launch:
            benchmark_launches(ecoli)

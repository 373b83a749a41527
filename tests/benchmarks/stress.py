"""Runs 10,000 random actions in the main window and records its memory use. Also times cancellation."""

import faulthandler
import gc
import os
import sys
import tempfile
import time
from pathlib import Path

import guiapp
from guiapp.ui.widgets.qt_application import ensure_application
from guiapp.ui.window.application import wait_until_idle
from tests.benchmarks.harness import make_parser, print_table
from tests.benchmarks.window import get_resident_megabytes, run_event_loop
from tests.ui.random_walk.walk import RandomWalk

# If two checks are further apart than this, the stack traces are printed and the run fails.
# Run `framescope compile` first: compilation can take longer.
HANG_TIMEOUT_SECONDS = 120


def run_random_walk(seed, action_count):
    memory = {}

    def record_memory(completed_count):
        faulthandler.dump_traceback_later(HANG_TIMEOUT_SECONDS, exit=True)
        if completed_count % (action_count // 10) == 0:
            gc.collect()
            memory[f"{completed_count:,}"] = get_resident_megabytes()

    ensure_application()
    faulthandler.dump_traceback_later(HANG_TIMEOUT_SECONDS, exit=True)
    with tempfile.TemporaryDirectory() as directory:
        walk = RandomWalk(seed, Path(directory))
        faults = walk.run(action_count, on_check=record_memory)
    faulthandler.cancel_dump_traceback_later()
    print_table(["After actions", *memory, "Faults"], [["Resident MB", *memory.values(), len(faults)]])
    print_table(["Saves", "Count"], [list(item) for item in walk.user.save_counts.items()])
    return faults


def benchmark_cancellation(shared):
    """Print the maximum time from cancelling a job until it ends, over several delays after its start."""
    source, rows = shared / "data/euk/dmelanogaster_2R.fna.gz", []
    window = guiapp.view(block=False)
    worker = window.session.worker
    with tempfile.TemporaryDirectory() as directory:
        jobs = {
            "Track export": lambda genome: guiapp.export(genome, "iq", f"{directory}/x.tsv", step=1),
            "Segmentation": lambda genome: guiapp.export(genome, "segments", f"{directory}/x.bed"),
            "Gene finding": lambda genome: guiapp.export(genome, "genes", f"{directory}/x.gff3"),
            "Prokaryote finder": lambda genome: guiapp.find_genes(genome, organism="prokaryote"),
        }
        for title, job in jobs.items():
            job(guiapp.load(shared / "data/euk/athaliana_1pct.fna.gz"))  # Excludes compilation.
            latencies = []
            for delay in (0.05, 0.2, 0.5, 1.0, 2.0):
                worker.submit("job", lambda job=job, genome=guiapp.load(source): job(genome))  # noqa: B008
                run_event_loop(delay)
                start_time = time.perf_counter()
                worker.cancel("job")
                wait_until_idle(window.session)
                latencies.append(time.perf_counter() - start_time)
            rows.append([title, f"{max(latencies) * 1000:.0f} ms"])
    window.close()
    print_table(["Cancelling, on 21 Mb", "Longest wait"], rows)


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--actions", type=int, default=10_000, help="a multiple of 1,000")
    options = parser.parse_args()
    faulthandler.enable()
    with tempfile.TemporaryDirectory() as os.environ["FRAMESCOPE_STATE"]:
        faults = run_random_walk(options.seed, options.actions)
        benchmark_cancellation(options.shared)
    sys.exit("\n".join(faults) or None)

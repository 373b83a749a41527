"""Runs a `framescope` command in a new process and measures its time and memory."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

# The process reports its peak memory itself, because the system's figure for a child includes the parent's.
_MEASURING_SCRIPT = """
import atexit, os, sys
def write_report(path=sys.argv.pop(1)):
    peak = float("nan")
    if os.path.exists("/proc/self/status"):
        with open("/proc/self/status") as status:
            peak = int(status.read().split("VmHWM:")[1].split()[0]) / 1024
    with open(path, "w") as file:
        file.write(f"{sum(os.times()[:4])} {peak}")
atexit.register(write_report)
if max_bytes := int(sys.argv.pop(1)):
    import resource
    resource.setrlimit(resource.RLIMIT_AS, (max_bytes, max_bytes))
from guiapp.cli.main import main
main(prog_name="framescope")
"""


class RunResult(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    stderr: str


def measure_command(*command_line, expected_status=0, max_memory_bytes=0, timeout=None, environment=()):
    """Run `framescope` with the arguments `command_line`. If `max_memory_bytes` is 0, there is no limit."""
    with tempfile.TemporaryDirectory() as directory:
        report_path, start_time = Path(directory) / "report", time.perf_counter()
        script = sys.executable, "-c", _MEASURING_SCRIPT, report_path, str(max_memory_bytes)
        process = subprocess.run(
            [*script, *map(str, command_line)],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            timeout=timeout,
            env=os.environ | dict(environment),
        )
        elapsed = time.perf_counter() - start_time
        if process.returncode != expected_status:
            raise RuntimeError(f"framescope {command_line} exited with {process.returncode}: {process.stderr}")
        cpu_seconds, peak_megabytes = map(float, report_path.read_text().split())
        return RunResult(elapsed, cpu_seconds, peak_megabytes, process.stderr)


def measure_fastest_run(*command_line, repeats=3, **options):
    return min(measure_command(*command_line, **options) for _ in range(repeats))


def write_fasta(path, sequences):
    """Write (name, bases) pairs with 60 bases per line, and return `path`."""
    with path.open("wb") as file:
        for name, bases in sequences:
            file.write(b">%s\n" % name.encode())
            for block_start in range(0, len(bases), 600_000):
                block = bases[block_start : block_start + 600_000]
                lines = [block[start : start + 60] for start in range(0, len(block), 60)]
                file.write(b"\n".join(lines) + b"\n")
    return path

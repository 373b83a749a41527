"""Helpers for the benchmarks. Run a benchmark with `python -m tests.benchmarks.NAME SHARED`."""

import argparse
import importlib.util
import time
from pathlib import Path

import guiapp


def make_parser(description, parts=()):
    """Return a parser with the argument `shared`, and with `--only` to select among the names in `parts`."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("shared", type=Path, help="the directory that contains data/ and tools/score.py")
    if parts:
        parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="run only these parts")
    return parser


def run_parts(description, parts):
    """Call the selected functions of `parts` with the directory `shared`."""
    options = make_parser(description, parts).parse_args()
    for name in options.only:
        parts[name](options.shared)


def load_scorer(shared):
    specification = importlib.util.spec_from_file_location("score", shared / "tools" / "score.py")
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


def load_genome(shared, name):
    """Load the benchmark genome `name`, such as "prok/ecoli_k12", with its annotation."""
    return guiapp.load(*(shared / "data" / f"{name}.{extension}.gz" for extension in ("fna", "gff3")))


def measure_seconds(function, repeats=5):
    """Return the minimum wall time of `repeats` calls, because other processes affect the minimum least."""
    durations = []
    for _ in range(repeats):
        start_time = time.perf_counter()
        function()
        durations.append(time.perf_counter() - start_time)
    return min(durations)


def format_markdown_table(header, rows):
    lines = header, ["---"] * len(header), *rows
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def print_table(header, rows):
    print(format_markdown_table(header, rows), end="\n\n", flush=True)

"""Runs the named benchmarks, or all of them, each in a separate process.

A benchmark is a module of this package that runs as a script. A benchmark that writes images to docs/ sets
`WRITES_PROJECT_FILES = True` and runs only if it is named. The pretrained models are not built here, but by
`python -m guiapp.genes.pretraining`.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

from tests.benchmarks.harness import make_parser


def find_benchmarks():
    """Map each benchmark's name to whether it runs by default."""
    texts = {path.stem: path.read_text() for path in sorted(Path(__file__).parent.glob("[a-z]*.py"))}
    return {
        name: "\nWRITES_PROJECT_FILES = True" not in text
        for name, text in texts.items()
        if '\nif __name__ == "__main__":' in text
    }


def main():
    benchmarks, parser = find_benchmarks(), make_parser(__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(benchmarks)}")
    options = parser.parse_args()
    for name in set(options.names) - set(benchmarks):
        parser.error(f"there is no benchmark named {name}; use any of {', '.join(benchmarks)}")
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    failed = []
    for name in options.names or filter(benchmarks.get, benchmarks):
        print(f"# {name}\n", flush=True)
        start_time = time.perf_counter()
        if subprocess.run([sys.executable, "-m", f"{__package__}.{name}", str(options.shared)]).returncode:
            failed.append(name)
        print(f"\n{name} took {time.perf_counter() - start_time:.0f} s.\n", flush=True)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()

"""Sets Framescope up in .venv and then runs it. Needs only Python.

python bootstrap.py              open the example
python bootstrap.py test [...]   run the tests; further arguments go to pytest
python bootstrap.py ARGUMENTS    run `framescope ARGUMENTS`
"""

import hashlib
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
MIN_PYTHON = 3, 15

# Loads what Qt loads, for tests (offscreen) and for a desktop (xcb).
QT_PROBE = """
import ctypes, pathlib
from PySide6 import QtCore, QtSvg, QtWidgets
directory = QtCore.QLibraryInfo.path(QtCore.QLibraryInfo.LibraryPath.PluginsPath)
for name in ("offscreen", "xcb"):
    ctypes.CDLL(str(pathlib.Path(directory, "platforms", f"libq{name}.so")))
"""


def install_packages() -> None:
    """Recreate the environment if the Python version or the declared or locked packages have changed."""
    lock, stamp = ROOT / "requirements.lock", ENVIRONMENT / "installed"
    inputs = (ROOT / "pyproject.toml").read_bytes(), lock.read_bytes(), bytes(ROOT), sys.version.encode()
    digest = hashlib.sha256(b"".join(inputs)).hexdigest()
    if stamp.exists() and stamp.read_text() == digest and PYTHON.exists():
        return
    print(f"Installing into {ENVIRONMENT}. This takes a minute or two, once.", flush=True)
    if subprocess.call([sys.executable, "-m", "venv", "--clear", ENVIRONMENT]):
        sys.exit("Python could not make an environment. On Debian or Ubuntu run: sudo apt-get install python3-venv")
    install = [
        "install",
        "--quiet",
        "--disable-pip-version-check",
        "--only-binary=:all:",  # A missing wheel must fail at once, not start a compiler.
        "--constraint",
        lock.name,
        "--editable",
        ".[dev]",
    ]
    if subprocess.call([PYTHON, "-m", "pip", *install], cwd=ROOT):
        sys.exit("The packages could not be installed; pip's message is above.")
    stamp.write_text(digest)


def install_qt_libraries() -> None:
    def probe() -> subprocess.CompletedProcess[str]:
        return subprocess.run([PYTHON, "-c", QT_PROBE], capture_output=True, text=True)

    if sys.platform != "linux" or probe().returncode == 0:
        return
    packages = runpy.run_path(str(ROOT / "guiapp" / "runtime" / "system_libraries.py"))["QT_PACKAGES"]
    if os.geteuid() == 0 and shutil.which("apt-get"):
        print("Installing the system libraries that Qt needs.", flush=True)
        quiet = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        subprocess.call(["apt-get", "update", "-qq"], env=quiet)
        subprocess.call(["apt-get", "install", "-qq", "-y", "--no-install-recommends", *packages], env=quiet)
    if (outcome := probe()).returncode:
        sys.exit(
            f"Qt lacks a system library ({outcome.stderr.strip().splitlines()[-1]}).\n"
            f"On Debian or Ubuntu run this, then try again:\n\n    sudo apt-get install {' '.join(packages)}"
        )


def compile_kernels() -> None:
    """Compile once for each environment. After a failure, each kernel still compiles on its first use."""
    stamp = ENVIRONMENT / "compiled"
    if not stamp.exists():
        print("Compiling for this computer. This takes about a minute, once.", flush=True)
        subprocess.call([PYTHON, "-m", "guiapp", "compile"])
        stamp.touch()


def main(arguments: list[str]) -> int:
    if sys.version_info < MIN_PYTHON:
        sys.exit("Framescope needs Python {}.{} or later, not {}.{}.".format(*MIN_PYTHON, *sys.version_info))
    install_packages()
    install_qt_libraries()
    compile_kernels()
    if arguments[:1] == ["test"]:
        return subprocess.call([PYTHON, "-m", "pytest", *arguments[1:]], cwd=ROOT)
    return subprocess.call([PYTHON, "-m", "guiapp", *(arguments or ["view", "--example"])])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

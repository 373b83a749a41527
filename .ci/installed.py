"""Installs the product as a stranger would, from a wheel and from git, and uses it outside the checkout."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

OPEN_THE_EXAMPLE = """
import guiapp
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QPushButton
from guiapp.ui.window.application import wait_until_idle

window = guiapp.view(block=False)
QTest.mouseClick(window.findChild(QPushButton, "example"), Qt.MouseButton.LeftButton)
wait_until_idle(window.session)
assert "site-packages" in guiapp.__file__, guiapp.__file__
assert not window.windowIcon().pixmap(32).isNull()
assert not window.banner.message.text(), window.banner.message.text()
assert all(window.stack.views[name].data is not None for name in ("genes", "ami", "segments"))
window.close()
"""


def run_command(*command, **options):
    subprocess.run([str(part) for part in command], check=True, **options)


def check_installation(environment, home):
    home.mkdir()
    variables = {"HOME": str(home), "PATH": os.defpath, "QT_QPA_PLATFORM": "offscreen", "LANG": "C.UTF-8"}
    # Permissions do not bind root, so also look for anything written.
    before = {path: path.lstat().st_mtime_ns for path in environment.rglob("*")}
    run_command(environment / "bin/python", "-c", OPEN_THE_EXAMPLE, cwd=home, env=variables)
    exports = "-o", "genes.gff3", "-o", "genes.faa"
    run_command(environment / "bin/framescope", "genes", "--example", *exports, cwd=home, env=variables)
    proteins = (home / "genes.faa").read_text().count(">")
    assert 850 < proteins < 950, proteins
    assert (home / "genes.gff3").read_text().count("\tCDS\t") >= proteins
    assert before == {path: path.lstat().st_mtime_ns for path in environment.rglob("*")}


with tempfile.TemporaryDirectory() as name:
    directory = Path(name)
    run_command(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", directory, ROOT)
    for way, source in {"wheel": next(directory.glob("*.whl")), "git": f"git+{ROOT.as_uri()}"}.items():
        environment = directory / way
        run_command(sys.executable, "-m", "venv", environment)
        run_command(environment / "bin/python", "-m", "pip", "install", "--quiet", "--only-binary=:all:", source)
        run_command("chmod", "-R", "a-w", environment)
        check_installation(environment, directory / f"{way}-home")
        print(f"Installed read-only from {way}: opened the example, found its genes and exported them.")

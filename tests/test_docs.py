"""The manual's examples run, its links resolve, and its reference is up to date."""

import re
import runpy
import shlex
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from guiapp.cli.main import main

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md")), *sorted(DOCS.glob("methods/*.md"))]


def read_examples(page):
    """Return the language and text of each runnable block.

    Blocks marked `console` are excluded: they open windows, install packages or need the reader's files.
    """
    return re.findall(r"(?ms)^```(sh|python)\n(.*?)^```", page.read_text(encoding="utf-8"))


def read_links(page):
    """Return the target file and the anchor (or "") of each local link."""
    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    return [((page.parent / (path or page.name)).resolve(), anchor) for path, anchor in links]


def read_anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [page for page in PAGES if read_examples(page)], ids=lambda page: page.name)
def test_page_examples_run_in_order(page, tmp_path, monkeypatch, qapp):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for language, text in read_examples(page):
        if language == "python":
            exec(text, namespace)
            continue
        for line in text.replace("\\\n", "").splitlines():
            command, *arguments = shlex.split(line, comments=True)
            result = CliRunner().invoke(main, arguments)
            assert (command, result.exit_code) == ("framescope", 0), f"{line}\n{result.output}"
    for window in qapp.topLevelWidgets():
        window.close()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve_to_files_and_headings(page):
    links = read_links(page)
    assert [path for path, _ in links if not path.exists()] == []
    assert [(path, anchor) for path, anchor in links if anchor and anchor not in read_anchors(path)] == []


def test_every_page_and_image_is_linked():
    targets = {path for page in PAGES for path, _ in read_links(page)}
    assert [path for path in (*PAGES[1:], *DOCS.glob("images/*.png")) if path.resolve() not in targets] == []


@pytest.mark.skipif(sys.platform != "linux", reason="the reference lists the keyboard shortcuts of Linux")
def test_reference_is_up_to_date(qapp):
    expected = runpy.run_path(str(DOCS / "regenerate.py"))["build_reference"]()
    assert (DOCS / "reference.md").read_text(encoding="utf-8") == expected, "run docs/regenerate.py"

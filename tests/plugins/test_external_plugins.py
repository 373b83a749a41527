import json
from functools import partial
from pathlib import Path

import pytest

import guiapp
from tests.plugins.installation import install_package, run_with_site

EXAMPLE_DIRECTORY = Path(__file__).parents[2] / "docs" / "example_plugin"

BROKEN_SOURCE = """
from guiapp import WindowMeasure
FAILS = WindowMeasure("fails", "Fails", "Always.", lambda counts: 1 / 0)
CLASHES = WindowMeasure("ami", "Mine", "Takes a name.", len)
"""

BUNDLE_SOURCE = """
from guiapp import Format, Plugin

PANELS = ["bundle_ui:Notes", "bundle_ui:Untitled"]

def write_starts(request):
    return (f"{feature.start}\\n" for feature in request)

PLUGIN = Plugin(formats=[Format("Starts", write_starts, extensions=("starts",))], panels=PANELS)
"""
BUNDLE_UI_SOURCE = """
from guiapp import Panel

class Notes(Panel):
    title = "Notes"

class Untitled(Panel):
    pass
"""


@pytest.fixture(scope="module")
def run_python(tmp_path_factory):
    """Runs Python with the documented plugin installed, beside three broken plugins."""
    site = tmp_path_factory.mktemp("site")
    install_package(EXAMPLE_DIRECTORY, site)
    (site / "broken.py").write_text(BROKEN_SOURCE)
    (site / "bundle.py").write_text(BUNDLE_SOURCE)
    (site / "bundle_ui.py").write_text(BUNDLE_UI_SOURCE)
    (site / "broken-1.dist-info").mkdir()
    (site / "broken-1.dist-info/METADATA").write_text("Name: broken\nVersion: 1\n")
    entries = "[framescope.plugins]\nfails = broken:FAILS\nclashes = broken:CLASHES\nmissing = nowhere:X\n"
    (site / "broken-1.dist-info/entry_points.txt").write_text(entries + "bundle = bundle:PLUGIN\n")
    return partial(run_with_site, site)


def test_example_plugin_is_short_and_matches_manual():
    texts = [path.read_text() for path in EXAMPLE_DIRECTORY.glob("*.*")]
    assert sum(text.count("\n") for text in texts) < 50
    assert all(text in (EXAMPLE_DIRECTORY.parent / "plugins.md").read_text() for text in texts)


def test_plugin_option_is_exported_and_broken_plugins_are_reported(run_python):
    options = "--measure", "purines", "--adenine", "0", "--window", "6", "--step", "6"
    result = run_python("-m", "guiapp", "tracks", ">s\nGATGCTAAAAAA", *options)
    assert result.stdout.splitlines()[-2:] == ["s\t0\t6\t1", "s\t6\t12\t0"]
    assert "adenine=0.0" in result.stdout
    assert "clashes was switched off" in result.stderr and "missing was switched off" in result.stderr


def test_plugin_parameter_is_tuned_despite_failing_measure(run_python):
    result = run_python("-m", "guiapp", "tune", "--example", "--locus", "1-300000", "--measure", "purines", "--json")
    assert "adenine" in json.loads(result.stdout)["settings"], result.stderr
    assert run_python("-m", "guiapp", "tune", "--example", "--locus", "1-300000").returncode == 0


def test_plugin_track_and_slider_appear_and_failing_track_is_disabled(run_python):
    result = run_python("-m", "tests.plugins.scripts.add_plugin_tracks")
    assert result.returncode == 0, result.stderr


def test_plugin_adds_export_format(run_python):
    starts = run_python("-m", "guiapp", "convert", "--example", "--format", "starts").stdout.split()
    assert starts == [str(feature.start) for feature in guiapp.example().annotations[0].features]

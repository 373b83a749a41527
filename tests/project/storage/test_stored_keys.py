"""The keys of recovery metadata and preferences are those of version 0.1.0, whatever the names in the code."""

import json
from pathlib import Path

from guiapp.project.storage import preferences, recovery
from guiapp.runtime.files import get_state_directory


def test_recovery_metadata_round_trips_with_released_keys():
    expected = {"key": "k", "title": "T", "home": "/p.framescope", "time": 5.0, "minor": True, "offered": True}
    (directory := get_state_directory() / "recovery").mkdir()
    (directory / "k.framescope").touch()
    (path := directory / "k.json").write_text(json.dumps(expected))
    (entry,) = recovery.list_unsaved_work()
    path.unlink()
    recovery.write_metadata(entry)
    assert json.loads(path.read_text()) == expected | {"revision": ""}


def test_preferences_are_written_with_released_keys():
    preferences.add_recent_files([Path("a.fna")])
    preferences.add_known_paths({"sha256:0": Path("a.fna")})
    actual = json.loads((get_state_directory() / "preferences.json").read_text())
    assert actual == {"version": 1, "recent": [["a.fna"]], "places": {"sha256:0": "a.fna"}}

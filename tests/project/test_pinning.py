from dataclasses import replace

import msgspec

from guiapp.project.merging import merge_projects
from guiapp.project.pinning import pin_settings, restore_pinned_settings
from guiapp.project.project import Pin, Project
from guiapp.project.storage.schema import StoredProject

PINNED = pin_settings(Project({"window": 150, "code": "4"}).with_track("iq", overrides={"q": 2.0}))


def test_restoring_resets_settings_and_overrides_but_not_inputs():
    changed = PINNED.with_settings({"window": 600, "step": 3, "code": "11", "model": "a.fsmodel"})
    restored = restore_pinned_settings(changed.with_track("iq", overrides={}).with_track("ami", overrides={"step": 6}))
    assert restored.settings == {"window": 150, "code": "11", "model": "a.fsmodel"}
    assert restored.tracks == PINNED.tracks and restored.pin == PINNED.pin


def test_invalid_stored_values_are_ignored():
    project = Project(pin=Pin({"window": 7, "unknown": 1, "step": 3}, {"removed track": {"q": 2.0}}))
    assert restore_pinned_settings(project).settings == {"step": 3}


def test_pin_round_trips_through_stored_form():
    for project in (PINNED, pin_settings(Project()), Project()):
        content = msgspec.json.encode(StoredProject.from_model(project))
        assert msgspec.json.decode(content, type=StoredProject).to_model() == project


def test_merge_keeps_changed_pin():
    unpinned = replace(PINNED, pin=None)
    assert merge_projects(unpinned, unpinned, PINNED).pin == PINNED.pin
    assert merge_projects(PINNED, PINNED, unpinned).pin is None

import pytest

from guiapp.project.storage.presets import delete_preset, list_preset_names, load_preset, save_preset
from guiapp.runtime.errors import InputError

SETTINGS = {"window": 162, "q": 1.7, "measure": "iq", "circular": True}


@pytest.mark.parametrize("name", ["yeast", "E. coli: 50% GC?", "Straße"])
def test_named_preset_is_listed_loaded_and_deleted(name):
    save_preset(name, SETTINGS)
    assert list_preset_names() == [name]
    assert load_preset(name) == SETTINGS
    delete_preset(name)
    assert list_preset_names() == []


def test_json_suffix_is_treated_as_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_preset("mine.json", SETTINGS)
    assert list_preset_names() == []
    assert load_preset(tmp_path / "mine.json") == SETTINGS


def test_preset_with_bom_and_crlf_loads(tmp_path):
    path = save_preset(tmp_path / "mine.json", SETTINGS)
    path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert load_preset(path) == SETTINGS


def test_unknown_name_error_suggests_closest_match():
    save_preset("yeast", SETTINGS)
    with pytest.raises(InputError, match="Try yeast"):
        load_preset("yest")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (">chr\nACGT", "not JSON"),
        ("[1]", "not a preset"),
        ('{"format": "framescope-preset", "version": 2}', "version 2"),
        ('{"format": "framescope-preset", "version": 1, "settings": {"q": [1]}}', "must map names"),
    ],
)
def test_invalid_file_error_names_the_cause(tmp_path, text, cause):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_preset(tmp_path / "bad.json")


@pytest.mark.parametrize("name", ["", "  ", ".hidden", "x" * 300])
def test_invalid_name_is_rejected(name):
    with pytest.raises(InputError, match="cannot name"):
        save_preset(name, SETTINGS)

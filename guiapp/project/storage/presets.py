"""Named parameter values, stored as JSON. A string with a directory or a `.json` suffix is a path, not a name."""

from difflib import get_close_matches
from pathlib import Path
from urllib.parse import quote, unquote

from guiapp.analysis.parameter import Settings, Value
from guiapp.project.storage.json_files import JsonFormat
from guiapp.runtime.errors import InputError
from guiapp.runtime.files import get_state_directory

_REMEDY = "Save one in the window or with 'framescope tune --save'"
_FORMAT = JsonFormat("preset", version=1, max_bytes=1_000_000, remedy=_REMEDY)
_MAX_FILE_NAME_LENGTH = 200


def list_preset_names() -> list[str]:
    return sorted((unquote(path.stem) for path in _get_directory().glob("[!.]*.json")), key=str.casefold)


def get_preset_path(name_or_path: str | Path) -> Path:
    text = str(name_or_path).strip()
    if isinstance(name_or_path, Path) or text.lower().endswith(".json") or Path(text).name != text:
        return Path(name_or_path).expanduser()
    file_name = quote(text, safe=" ")
    if not 0 < len(file_name) <= _MAX_FILE_NAME_LENGTH or text.startswith("."):
        raise InputError(f"{text[:40]!r} cannot name a preset. Use a few words that do not start with a dot.")
    return _get_directory() / f"{file_name}.json"


def load_preset(name_or_path: str | Path) -> dict[str, Value]:
    """Return the parameter values of a named preset or a .json file. An analysis validates them when it runs."""
    path = get_preset_path(name_or_path)
    if path.parent == _get_directory() and not path.exists():
        names = list_preset_names()
        suggestions = ", ".join(get_close_matches(str(name_or_path), names) or names[:8])
        remedy = f"Try {suggestions}" if suggestions else _REMEDY
        raise InputError(f"There is no preset named {str(name_or_path)!r}. {remedy}, or give a .json file.")
    settings = _FORMAT.read(path).get("settings")
    if not isinstance(settings, dict) or not all(isinstance(value, Value) for value in settings.values()):
        raise InputError(f'{path}: "settings" must map names to numbers, text, true or false. Correct it.')
    return settings


def save_preset(name_or_path: str | Path, settings: Settings) -> Path:
    """Save `settings` as a named preset or as a .json file, and return the path of the file."""
    path = get_preset_path(name_or_path)
    try:
        if path.parent == _get_directory():
            path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot create {path.parent}: {error.strerror}. Save to a .json file.") from error
    _FORMAT.write(path, {"settings": dict(settings)}, indent=2)
    return path


def delete_preset(name: str) -> None:
    try:
        get_preset_path(name).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot delete the preset {name!r}: {error.strerror}.") from error


def _get_directory() -> Path:
    return get_state_directory() / "presets"

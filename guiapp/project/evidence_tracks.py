"""Names the track of each file in the `evidence` parameter, and tells such files from other inputs."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from guiapp.analysis.parameter import Settings, Value, join_paths, to_absolute_paths
from guiapp.formats.detect import FileSample
from guiapp.formats.detect_evidence import find_exclusive_format, is_evidence
from guiapp.formats.io.input_stream import open_input
from guiapp.plugins.evidence import EVIDENCE, list_evidence_paths
from guiapp.runtime.errors import InputError

_INDEX_NAME = re.compile(r"(?i).*\.(?:bai|csi|crai)")


def name_evidence_files(settings: Settings) -> dict[str, str]:
    """Return the paths by the `source_name` of their tracks. That has no directory, so a project can be moved."""
    counts, paths = Counter[str](), {}
    for path in list_evidence_paths(settings):
        counts[name := Path(path).name] += 1
        paths[f"{name} ({counts[name]})" if counts[name] > 1 else name] = path
    return paths


def add_evidence_paths(settings: Settings, paths: Iterable[str | Path]) -> dict[str, Value]:
    """Return the parameter's value with `paths` added. Each replaces a missing file of the same name."""
    added = to_absolute_paths(paths)
    by_name = {Path(path).name: path for path in added}
    kept = (old if Path(old).exists() else by_name.get(Path(old).name, old) for old in list_evidence_paths(settings))
    return {EVIDENCE.name: join_paths([*kept, *added])}


def remove_evidence_path(settings: Settings, path: str) -> dict[str, Value]:
    return {EVIDENCE.name: join_paths(other for other in list_evidence_paths(settings) if other != path)}


def select_evidence_files(paths: Sequence[Path], exclusive_only: bool = False) -> tuple[list[Path], list[Path]]:
    """Return those of `paths` that are meant as evidence, and the indices that came with them."""
    selected = []
    for path in filter(Path.is_file, paths):
        with suppress(InputError), open_input(path) as stream:  # The loader reports an unreadable file.
            sample = FileSample(stream.name, stream.head)
            if find_exclusive_format(sample) if exclusive_only else is_evidence(sample):
                selected.append(path)
    return selected, [path for path in paths if selected and _INDEX_NAME.fullmatch(path.name)]

"""Finds the genome files of a batch and names their results."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from guiapp.formats.io.input_stream import get_stem
from guiapp.runtime.errors import InputError
from guiapp.runtime.files import truncate_name

_SEQUENCE_EXTENSIONS = (
    ".fa", ".fna", ".fasta", ".fas", ".fsa", ".fsa_nt", ".seq", ".contigs", ".gb", ".gbk", ".gbff", ".genbank",
    ".embl", ".2bit",
)  # fmt: skip
_ANNOTATION_EXTENSIONS = (".gff", ".gff3")  # These may have a FASTA section.
_MAX_FILE_NAME_BYTES = 255  # The limit of common file systems.
_SHORTENED_NAME_BYTES = 180


def find_genomes(sources: Iterable[str | os.PathLike[str]]) -> tuple[list[Path], list[Path]]:
    """Return the genome files and the ignored files. A file in `sources` is a genome whatever its extension."""
    is_genome: dict[Path, bool] = {}
    for source in (Path(os.path.abspath(source)) for source in sources):  # noqa: PTH100 (a link keeps its name)
        if source.is_dir():
            for path in sorted(source.iterdir()):
                if not path.name.startswith("."):
                    has_extension = _get_extension(path) in _SEQUENCE_EXTENSIONS + _ANNOTATION_EXTENSIONS
                    is_genome.setdefault(path, has_extension and not path.is_dir())
        elif source.exists():
            is_genome[source] = True
        else:
            raise InputError(f"There is no file or directory {source}. Check the path.")
    if not any(is_genome.values()):
        raise InputError(
            "There is no genome to run. In a directory, a genome is a file, compressed or not, that ends in "
            f"{', '.join(_SEQUENCE_EXTENSIONS)}. Name other files, and those in subdirectories, individually."
        )
    genomes = [path for path in is_genome if is_genome[path]]
    return genomes, [path for path in is_genome if not is_genome[path]]


def assign_result_names(paths: list[Path]) -> dict[Path, str]:
    """Return the shortest name for each path that is unique even on a case-insensitive file system."""
    stems = {path: get_stem(path.name) for path in paths}
    stem_counts = Counter(stem.casefold() for stem in stems.values())
    candidates = {}
    for path, stem in stems.items():
        # An annotation file leaves a common stem to the sequence file.
        yields_stem = _get_extension(path) in _ANNOTATION_EXTENSIONS and stem_counts[stem.casefold()] > 1
        candidates[path] = path.name if yields_stem else stem, path.name, f"{path.parent.name}_{path.name}"
    names: dict[Path, str] = {}
    for level in range(3):
        proposed = {path: candidates[path][level] for path in paths if path not in names}
        counts = Counter(name.casefold() for name in (*names.values(), *proposed.values()))
        names |= {path: name for path, name in proposed.items() if counts[name.casefold()] == 1}
    if unnamed := [str(path) for path in paths if path not in names]:
        raise InputError(f"The results of {' and '.join(unnamed[:2])} would have the same name. Rename one.")
    return names


def shorten_result_name(name: str, suffix_bytes: int) -> str:
    """Return `name` or, if it leaves no room for a suffix of `suffix_bytes`, its start and a hash of all of it."""
    encoded = os.fsencode(name)
    if len(encoded) + suffix_bytes <= _MAX_FILE_NAME_BYTES:
        return name
    return f"{truncate_name(name, _SHORTENED_NAME_BYTES)}-{hashlib.sha256(encoded).hexdigest()[:8]}"


def _get_extension(path: Path) -> str:
    """Return the suffix that follows the stem, in lower case and without a compression suffix."""
    return "." + path.name.removeprefix(get_stem(path.name)).lower()[1:].partition(".")[0]

"""Reads and writes model files: zip archives of NumPy arrays, read without pickle so that they cannot run code."""

import zipfile
import zlib
from collections import defaultdict
from pathlib import Path

import numpy as np

from guiapp.genes.common.finder import GeneFinder
from guiapp.genes.common.model_arrays import DamagedModelError
from guiapp.genes.grouped_finder import GeneModel, GroupedFinder, get_original_model
from guiapp.runtime.arrays import Array
from guiapp.runtime.errors import InputError
from guiapp.runtime.files import write_atomically
from guiapp.runtime.input_guard import register_input
lazy from guiapp.genes.eukaryote.finder import SplicedFinder
lazy from guiapp.genes.prokaryote.finder import ProkaryoteFinder
lazy from guiapp.genes.transcripts.finder import TranscriptFinder

FORMAT_VERSION = 2  # Adds the arrays of further groups, and models for transcripts.
_VERSION_KEY, _ORGANISM_KEY = "framescope.version", "framescope.organism"
_SUMMARY_KEY, _SEQUENCES_KEY = "framescope.summary", "framescope.sequences"
_MAX_UNCOMPRESSED_BYTES = 100_000_000  # A real model has a few million.
_ARCHIVE_ERRORS = zipfile.BadZipFile, zlib.error, ValueError, EOFError, OSError, RuntimeError, MemoryError


def save_model(model: GeneModel, path: str | Path) -> None:
    """Write a gene model as numbers and text only, for `load_model` and `--model`."""
    model, arrays = get_original_model(model), {_VERSION_KEY: np.array(FORMAT_VERSION)}
    if isinstance(model, GroupedFinder):
        arrays |= {_SUMMARY_KEY: np.array(model.summary)} | _serialize_finder(model.main)
        for index, (names, finder) in enumerate(model.others, 1):
            group = _serialize_finder(finder) | {_SEQUENCES_KEY: np.array("\n".join(sorted(names)).encode())}
            arrays |= {f"group{index}/{key}": array for key, array in group.items()}
    else:
        arrays |= _serialize_finder(model)
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as stream:
        np.savez_compressed(stream, allow_pickle=False, **arrays)


def load_model(path: str | Path) -> GeneModel:
    """A model that `save_model` or `framescope train` wrote."""
    arrays = _read_arrays(Path(path))
    if (version := str(arrays.get(_VERSION_KEY))) not in map(str, range(1, FORMAT_VERSION + 1)):
        raise InputError(
            f"{path} is a model of format {version[:20]}, and this Framescope reads formats up to {FORMAT_VERSION}. "
            "Update Framescope, or train the model again."
        )
    groups: dict[str, dict[str, Array]] = defaultdict(dict)
    for name, array in arrays.items():
        group_name, _, key = name.rpartition("/")
        groups[group_name][key] = array
    try:
        main = _deserialize_finder(groups.pop(""))
        others = tuple((_read_sequence_names(group), _deserialize_finder(group)) for group in groups.values())
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return GroupedFinder(main, others, str(arrays.get(_SUMMARY_KEY, main.summary))) if others else main


def _serialize_finder(finder: GeneFinder) -> dict[str, Array]:
    return {_ORGANISM_KEY: np.array(finder.organism), **finder.to_arrays()}


def _deserialize_finder(arrays: dict[str, Array]) -> GeneFinder:
    match str(arrays.get(_ORGANISM_KEY)):
        case "prokaryote":
            return ProkaryoteFinder.from_arrays(arrays)
        case "transcripts":
            return TranscriptFinder.from_arrays(arrays)
    return SplicedFinder.from_arrays(arrays)


def _read_sequence_names(arrays: dict[str, Array]) -> frozenset[str]:
    if _SEQUENCES_KEY not in arrays:
        raise DamagedModelError.from_problem(_SEQUENCES_KEY, "is missing from a group")
    return frozenset(arrays[_SEQUENCES_KEY].tobytes().decode(errors="replace").split("\n"))


def _read_arrays(path: Path) -> dict[str, Array]:
    try:
        stream = path.open("rb")
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}. Choose another.") from error
    register_input(path)
    with stream:
        try:
            with zipfile.ZipFile(stream) as archive:
                members = archive.infolist()
                is_too_large = sum(member.file_size for member in members) > _MAX_UNCOMPRESSED_BYTES
                if is_too_large or f"{_VERSION_KEY}.npy" not in archive.namelist():
                    raise ValueError("the archive is too large or has no version array")
                return {item.filename.removesuffix(".npy"): _read_array(archive, item) for item in members}
        except _ARCHIVE_ERRORS as error:
            raise InputError(
                f"{path} is not a Framescope gene model, or is damaged. Make one with 'framescope train'."
            ) from error


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Array:
    with archive.open(member) as stream:
        return np.lib.format.read_array(stream, allow_pickle=False)

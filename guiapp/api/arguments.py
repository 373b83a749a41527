"""Checks and converts the arguments that the API's functions share: the genome, a locus and output paths."""

from collections.abc import Iterable, Sequence
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

from guiapp.genome.feature import Feature
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus, get_feature_locus
from guiapp.genome.search.queries import resolve_locus
from guiapp.runtime.errors import InputError

type LocusArgument = Locus | tuple[str, int, int] | Feature | str | None
type PathsArgument = str | PathLike[str] | Sequence[str | PathLike[str]]


def check_genome(genome: object) -> None:
    """A path or a record is not loaded implicitly, because a `Genome` keeps the slow results between calls."""
    if not isinstance(genome, Genome):
        raise InputError(f"The first argument must be a Genome from guiapp.load(...), not {type(genome).__name__}.")
    if not genome.sequences:
        raise InputError(f"{genome.name} holds no sequence. Load its FASTA or GenBank file too.")


def convert_locus(locus: LocusArgument) -> Locus | str | None:
    """Return a feature or a plain tuple as a `Locus`. Text is unchanged, because only a genome can resolve it."""
    match locus:
        case None | str():
            return locus
        case Feature():
            return get_feature_locus(locus)
        case (str(seqid), start, end, *strand) if len(strand) < 2 and all(isinstance(n, Integral) for n in locus[1:]):
            if end < start:
                raise InputError(f"The end of locus ({end:,}) must not be less than its start ({start:,}).")
            return Locus(seqid, int(start), int(end), *map(int, strand))
    raise InputError(f'locus must be text such as "chr1:1-500", (seqid, start, end) or a Feature, not {locus!r:.60}.')


def resolve_locus_argument(locus: LocusArgument, genome: Genome) -> Locus | None:
    return resolve_locus(convert_locus(locus), genome)


def flatten_lists(arguments: Iterable[Any]) -> list[Any]:
    """Return variadic `arguments` with each list or tuple replaced by its items."""
    return [item for argument in arguments for item in (argument if isinstance(argument, list | tuple) else [argument])]


def list_output_paths(arguments: Iterable[PathsArgument]) -> list[Path]:
    paths = flatten_lists(arguments)
    if invalid := [path for path in paths if not isinstance(path, str | PathLike)]:
        raise InputError(f"Expected an output path, got {invalid[0]!r:.60}. Give several results as one list.")
    return [Path(path).expanduser() for path in paths]

"""Converts the results that a script passes back, in any form that `load` takes, to features or curves."""

from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from typing import Any

from guiapp.analysis.results import Curve
from guiapp.api.sources import Source, flatten_sources
from guiapp.formats.loading.load import read_features
from guiapp.formats.loading.objects import convert_result, is_result
from guiapp.formats.loading.placement import flag_out_of_bounds, lookup_by_seqid, rename_seqids
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import find_sequence
from guiapp.genome.sequence import Sequence
from guiapp.project.inputs import InputFile
from guiapp.runtime.errors import InputError


def collect_features(source: Source) -> Features:
    """Return the features of `source` with their own seqids. Raises InputError for a curve."""
    features, curves = _collect_results(source)
    if curves:
        raise InputError(f"Expected features, such as those of find_genes, got the curve {curves[0]!r}.")
    return features


def resolve_features(genome: Genome, source: Source) -> Features:
    """Like `collect_features`, but raises InputError unless they lie on the sequences of `genome`."""
    return _validate_features(genome, collect_features(source))


def resolve_results(genome: Genome, *sources: Source) -> tuple[Features, list[Curve]]:
    """Return the features and the curves of `sources`. Raises InputError unless they lie on `genome`."""
    features, curves = _collect_results(*sources)
    return _validate_features(genome, features), [_validate_curve(genome, curve) for curve in curves]


def _collect_results(*sources: Source) -> tuple[Features, list[Curve]]:
    """Unlike `load`, this accepts an empty list, as from a comprehension that selected nothing."""
    items = flatten_sources(source for source in sources if not isinstance(source, list | tuple) or source)
    results = [result for item in items for result in _iter_results(item)]
    features = Features.concatenate([result for result in results if isinstance(result, Features)])
    return features, [result for result in results if isinstance(result, Curve)]


def _iter_results(item: Any) -> Iterator[Features | Curve]:
    if isinstance(item, InputFile):
        item = item.path or item.text or item.in_memory
    if isinstance(item, str | PathLike):
        raise InputError(
            f"Expected features, a curve or a data frame, got {item!r:.60}. Select features with filter(), and read "
            "a file with guiapp.load(genome, path)."
        )
    if isinstance(item, Genome):
        yield item.features
    elif is_result(item):
        converted = convert_result(item)
        yield from [converted] if isinstance(converted, Features) else converted
    else:
        yield read_features(item)


def _get_sequence(genome: Genome, seqid: str) -> Sequence:
    """Match `seqid` as `load` does. The subscript raises the InputError that suggests similar names."""
    return find_sequence(seqid, genome) or genome[seqid]


def _validate_features(genome: Genome, features: Features) -> Features:
    sequences = {seqid: _get_sequence(genome, seqid) for seqid in features.seqid.count_rows()}
    lengths = lookup_by_seqid(features, {seqid: sequence.length for seqid, sequence in sequences.items()})
    is_circular = lookup_by_seqid(features, {seqid: sequence.circular for seqid, sequence in sequences.items()}) > 0
    if (is_outside := flag_out_of_bounds(features, lengths, is_circular)).any():
        row = int(is_outside.argmax())
        raise InputError(f"{features[row]!r} runs past the end of its sequence, which has {lengths[row]:,} bases.")
    if all(seqid == sequence.name for seqid, sequence in sequences.items()):
        return features
    return rename_seqids(features, {seqid: sequence.name for seqid, sequence in sequences.items()})


def _validate_curve(genome: Genome, curve: Curve) -> Curve:
    sequence = _get_sequence(genome, curve.seqid)
    if len(curve) and curve.starts[-1] >= sequence.length + sequence.circular_length:
        raise InputError(f"{curve!r} runs past the end of {curve.seqid}, which has {sequence.length:,} bases.")
    return replace(curve, seqid=sequence.name)

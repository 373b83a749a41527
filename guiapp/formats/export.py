"""Writes features, sequences and curves. A target's extension selects the format."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from itertools import batched
from pathlib import Path

from guiapp.analysis.results import Curve
from guiapp.formats.clip import extract_locus
from guiapp.formats.export_hierarchy import assign_locus_tags, flag_framescope_cds
from guiapp.formats.file_signal import FileSignal
from guiapp.formats.io.feature_spool import FeatureSpool
from guiapp.formats.io.output import Target, is_compressed, open_output
from guiapp.formats.signal import bedgraph
from guiapp.formats.signal_intervals import WindowBinner, to_window_intervals
from guiapp.formats.write_request import WriteRequest
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome, QuantitativeData
from guiapp.genome.locus import Locus, split_locus
from guiapp.runtime.errors import InputError
from guiapp.runtime.files import is_stream
from guiapp.runtime.garbage_collection import defer_garbage_collection
from guiapp.runtime.input_guard import check_not_input
from guiapp.runtime.jobs import checkpoint
lazy from guiapp.formats.registry import CURVE_FORMATS, FEATURE_FORMATS, GENOME_FORMATS, Format, get_format_key


def check_target(target: Target, formats: Mapping[str, Format], format: str | None = None) -> str:
    """Return the key in `formats` for the extension of `target`, or else for `format`.

    Raises InputError if `target` cannot be written. Standard output (None) and streams default to the first key.
    """
    key = get_format_key(Path(str(target or "").lower().removesuffix(".gz")).suffix)
    is_file = target is not None and not is_stream(target)
    if key not in formats:
        key = get_format_key(format or "") or ("" if is_file else next(iter(formats)))
    if key not in formats:
        raise InputError(f"Cannot tell a format from {format or target}. Use one of .{', .'.join(formats)}.")
    if key == "bw" and (target is None or is_compressed(target)):
        raise InputError("A bigWig must go to a file, and not a compressed one. End its name in .bw.")
    if target is not None:
        check_not_input(target)  # The writer checks too, but only after the computation.
    if target is not None and is_file:
        path = Path(target).resolve()
        if path.is_dir():
            raise InputError(f"Cannot write {target}: it is a directory. Give a file name.")
        if not path.parent.is_dir():
            raise InputError(f"Cannot write {target}: its directory does not exist. Create it first.")
        if not os.access(path.parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise InputError(f"Cannot write {target}: it or its directory is read-only. Choose another.")
    return key


def write_features(
    target: Target,
    genome: Genome,
    features: Features | FeatureSpool,
    *,
    comments: Sequence[str] = (),
    format: str | None = None,
    locus_tag_prefix: str = "",
) -> None:
    """Write features to a path, or with None to standard output. New genes are tagged `PREFIX_00001` onwards."""
    key = check_target(target, FEATURE_FORMATS, format)
    parts = [features] if isinstance(features, Features) else features
    _write_request(target, FEATURE_FORMATS[key], WriteRequest(genome, parts, comments, locus_tag_prefix))


def write_genome(
    target: Target,
    genome: Genome,
    features: Features | None = None,
    locus: Locus | None = None,
    *,
    comments: Sequence[str] = (),
    format: str | None = None,
    locus_tag_prefix: str = "",
) -> None:
    """Write sequences with `features`, by default all annotations. A `locus` becomes a separate sequence."""
    key = check_target(target, GENOME_FORMATS, format)
    check_prefix(locus_tag_prefix)
    if features is None:
        features = genome.features
    if locus:
        if flag_framescope_cds(features).any():  # Tag first, so that a gene has the same tag in any locus.
            features = Features.from_features(assign_locus_tags(genome, [features], locus_tag_prefix))
            locus_tag_prefix = ""
        genome, features = extract_locus(genome, features, locus)
    _write_request(target, GENOME_FORMATS[key], WriteRequest(genome, [features], comments, locus_tag_prefix))


def check_prefix(prefix: str) -> None:
    if prefix and not (prefix.isascii() and prefix.replace("_", "").isalnum()):
        raise InputError(f"{prefix!r} cannot start a locus tag. Use letters and digits, such as ABC1.")


def _write_request(target: Target, format: Format, request: WriteRequest) -> None:
    check_prefix(request.locus_tag_prefix)
    if format == FEATURE_FORMATS["faa"] and any(request.parts) and not request.get_translated_kind():
        raise InputError("There is no CDS or ORF to translate. Choose a nucleotide format.")
    with defer_garbage_collection(), open_output(target) as stream:
        for batch in batched(format.write(request), 32, strict=False):
            checkpoint()
            stream.write("".join(batch).encode(errors="replace"))


def write_curves(
    target: Target | Sequence[Target],
    genome: Genome,
    curves: Iterable[Curve],
    *,
    comments: Sequence[str] = (),
    format: str | None = None,
) -> None:
    """Write the chunks in `curves` to one target or several, in a single pass."""
    targets = [target] if target is None or isinstance(target, str | os.PathLike) else target
    keys = [check_target(path, CURVE_FORMATS, format) for path in targets]
    binner = WindowBinner(genome)
    with closing(binner.spool), ExitStack() as stack:
        window_sinks, bin_sinks = list[bedgraph.Sink](), list[bedgraph.Sink]()
        for key, path in zip(keys, targets, strict=True):
            sink = stack.enter_context(CURVE_FORMATS[key].write(path, genome, comments))
            (window_sinks if key == "tsv" else bin_sinks).append(sink)
        for curve in curves:
            checkpoint()
            for sink in window_sinks:
                sink(to_window_intervals(curve))
            for bins in binner.add(curve) if bin_sinks else ():
                for sink in bin_sinks:
                    sink(bins)
        for bins in binner.spool.drain():
            for sink in bin_sinks:
                checkpoint()
                sink(bins)


def write_signal(
    target: Target, genome: Genome, signal: QuantitativeData, locus: Locus | None = None, *, format: str | None = None
) -> None:
    """Write the intervals of a signal that was read from a file, unchanged or clipped to `locus`."""
    assert isinstance(signal, FileSignal)
    ranges = sorted(split_locus(genome, locus)) if locus else []
    with CURVE_FORMATS[check_target(target, CURVE_FORMATS, format)].write(target, genome, ()) as sink:
        for part in signal.iter_intervals():
            checkpoint()
            for seqid, start, end, _ in ranges or [Locus.from_sequence(genome[part.seqid])]:
                if seqid == part.seqid:
                    clipped = part._replace(start=part.start.clip(start), end=part.end.clip(max=end))
                    sink(clipped.select_rows((part.start < end) & (part.end > start)))

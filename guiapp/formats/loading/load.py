"""Loads any combination of sequence, annotation and signal files into one genome."""

import os
import re
from collections import Counter
from collections.abc import Container, Iterator, Mapping
from dataclasses import replace
from io import BytesIO
from itertools import chain, count
from pathlib import Path

lazy from Bio.Seq import Seq
lazy from Bio.SeqRecord import SeqRecord

from guiapp.formats.io import limits
from guiapp.formats.io.input_stream import InputStream, get_stem, open_input
from guiapp.formats.io.placeholder import PlaceholderSequence, has_bases, has_exact_length
from guiapp.formats.io.text import format_examples, format_quantity
from guiapp.formats.loading import objects, placement, repair
from guiapp.formats.parsed_file import ParsedFile
from guiapp.genome.features import Features
from guiapp.genome.genetic_code import CODE_NUMBERS
from guiapp.genome.genome import Annotation, Genome, LoadReport, QuantitativeData
from guiapp.genome.hierarchy import link_features
from guiapp.genome.seqid_matcher import SeqidMatcher
from guiapp.genome.sequence import Sequence
from guiapp.runtime.errors import InputError
lazy from guiapp.formats.loading.cds_ambiguities import resolve_cds_ambiguities
lazy from guiapp.formats.loading.implied_codes import infer_codes, mark_standard_codes
lazy from guiapp.formats.registry import read_stream

type Loadable = str | os.PathLike[str] | Seq | SeqRecord
type _NamedFiles = list[tuple[str, ParsedFile]]
type _Sequences = dict[str, Sequence]
type _SeqidMap = Mapping[str, str]  # From a seqid in a file to the name of a loaded sequence.

PASTED_NAME = "pasted"
_BARE_BASES = re.compile(r"[\d\s]*[ACGTUN][ACGTUN\d\s]*", re.IGNORECASE)
_MAX_WARNINGS = 20  # Per file.


def load(
    *sources: Loadable, circular: bool = False, names: Mapping[str, str] | None = None, stand_ins: bool = False
) -> Genome:
    """Read paths, pasted sequence or Biopython records into one genome. Formats are detected from content.

    `circular` makes every sequence circular. `names` maps an annotation's sequence names to loaded sequences,
    where they do not match automatically. With `stand_ins`, if no source contains a sequence, placeholder
    sequences without bases are created, so that the files can be converted.
    """
    if not sources:
        raise InputError("There is nothing to open. Give a sequence file.")
    return build_genome([read_source(source) for source in sources], circular, names, stand_ins)


def build_genome(
    files: _NamedFiles,
    circular: bool = False,
    names: _SeqidMap | None = None,
    allow_missing_sequence: bool = False,
    base_genome: Genome | None = None,
) -> Genome:
    """Combine parsed files. With `base_genome`, they also match its sequences and avoid its track names."""
    sequences, titles, warnings = dict[str, Sequence](), list[str](), list[str]()
    if base_genome:
        sequences |= base_genome.sequences
        titles += [*base_genome.report.titles, *(annotation.name for annotation in base_genome.annotations)]
    for name, file in files:
        _add_sequences(sequences, name, file, warnings)
    if not sequences and allow_missing_sequence:
        sequences = _make_placeholders([file for _, file in files])
    files = [(name, objects.bin_curves(file, sequences)) for name, file in files]
    matcher = SeqidMatcher(sequences, names or {})
    seqid_maps = [matcher.match(_list_seqids(file), file.lacks_seqid) for _, file in files]
    for (_, file), seqid_map in zip(files, seqid_maps, strict=True):
        _apply_metadata(sequences, file, seqid_map)
    if circular:
        sequences = {name: replace(seq, circular=has_exact_length(seq)) for name, seq in sequences.items()}

    annotations, signals, unplaced = dict[str, Annotation](), dict[str, QuantitativeData](), Counter[str]()
    track_paths: dict[str, Path] = {}
    for (name, file), seqid_map in zip(files, seqid_maps, strict=True):
        messages = file.warnings[:_MAX_WARNINGS]
        if omitted_count := len(file.warnings) - len(messages):
            messages.append(f"There are {omitted_count:,} more warnings.")
        unplaced.update(unmatched := _count_unmatched(file, seqid_map))
        messages += _describe_mismatches(file, sequences, seqid_map, unmatched)
        title, title_count = _choose_title(name, titles), len(titles)
        titles += [title] if file.features or len(file.signals) == 1 else []
        if features := _map_features(file, sequences, seqid_map, messages):
            annotations[title] = Annotation(title, link_features(features, messages))
            for seqid, code in infer_codes(features, sequences, messages, file.has_insdc_codes).items():
                sequences[seqid] = replace(sequences[seqid], implied_code=code)
        for index, unbound in enumerate(file.signals):
            if len(file.signals) > 1:
                titles.append(_choose_title(name, titles, f": {unbound.name or index + 1}"))
            if (signal := unbound.bind(titles[-1], seqid_map)).seqids:
                signals[signal.name] = signal
        if file.path and not file.sequences:
            track_paths |= dict.fromkeys(titles[title_count:], file.path)
        warnings += [f"{name}: {message}" for message in messages]
    report = LoadReport(
        read=tuple(_summarize_file(name, file) for name, file in files),
        renamed={old: new for seqid_map in seqid_maps for old, new in seqid_map.items() if old != new},
        unplaced=dict(unplaced),
        warnings=tuple(warnings),
        titles=tuple(titles),
        paths=tuple(file.path for _, file in files if file.path),
        sequence_paths=tuple(file.path for _, file in files if file.path and file.sequences),
        track_paths=track_paths,
    )
    name = next((name for name, file in files if file.sequences), files[0][0])
    return Genome(get_stem(name), sequences, tuple(annotations.values()), tuple(signals.values()), report)


def read_features(source: Loadable) -> Features:
    """Return the features of one file with the file's seqids, whether or not it contains the sequences."""
    return read_features_with_topology(source)[0]


def read_features_with_topology(source: Loadable) -> tuple[Features, dict[str, int]]:
    """Return the features of one file, and the length of each sequence that it declares circular."""
    name, file = read_source(source)
    if file.features is None:
        raise InputError(f"{name} holds no features. Give an annotation, such as GFF3 or GenBank.")
    lengths = {seqid: length for seqid, length in file.lengths.items() if seqid in file.circular}
    lengths |= {seq.name: seq.length for seq in file.sequences if seq.circular or seq.name in file.circular}
    features = file.resolver(file.features, {}, []) if file.resolver else file.features
    return placement.unwrap_features(features, lengths), lengths


def read_source(source: Loadable) -> tuple[str, ParsedFile]:
    """Return the name and the content of a file, pasted text or Biopython object."""
    if not isinstance(source, str | os.PathLike):
        return objects.read_object(source)
    if isinstance(source, str) and is_pasted(source):
        return read_pasted(source)
    with open_input(path := Path(source)) as stream:
        return path.name, replace(read_stream(stream), path=path.resolve())


def read_pasted(text: str) -> tuple[str, ParsedFile]:
    stream = InputStream("The pasted text", BytesIO(text.encode(errors="replace")), default_seqid=PASTED_NAME)
    return PASTED_NAME, read_stream(stream)


def is_pasted(text: str) -> bool:
    """Whether `text` is content and not a path. One line must resemble a sequence, as it may be a mistyped path."""
    if os.path.lexists(text):
        return False
    if "\n" in text.strip() or "\t" in text.strip() or text.lstrip().startswith(">") or not text.strip():
        return True
    if _BARE_BASES.fullmatch(text):
        return len(text) >= 12 or (text.isupper() and text.isalpha())
    return len(text) >= 20 and re.fullmatch(r"[A-Za-z*\s]+|[ACGTUNRYKMSWBDHV\d\s-]+", text) is not None


def has_same_bases(first: Sequence, second: Sequence) -> bool:
    """Compare in chunks, ignoring case."""
    chunks = (slice(start, start + (1 << 22)) for start in range(0, first.length, 1 << 22))
    comparisons = (first.source[chunk].upper() == second.source[chunk].upper() for chunk in chunks)
    return first.length == second.length and all(comparisons)


def _choose_title(name: str, used_titles: Container[str], suffix: str = "") -> str:
    candidates = chain([get_stem(name) + suffix, name + suffix], (f"{name}{suffix} ({n})" for n in count(2)))
    return next(candidate for candidate in candidates if candidate not in used_titles)


def _list_seqids(file: ParsedFile) -> list[str]:
    declared = [*file.lengths, *sorted(file.circular), *file.headers, *file.signal_extents]
    return [*(file.features.seqid.names if file.features else ()), *declared]


def _add_sequences(sequences: _Sequences, name: str, file: ParsedFile, warnings: list[str]) -> None:
    """Add the non-empty sequences of the file `name`. One that is already in `sequences` is merged with it."""
    seqids = [sequence.name for sequence in file.sequences]
    if len(set(seqids)) < len(seqids):
        seqid = Counter(seqids).most_common(1)[0][0]
        raise InputError(f"{name} has a duplicate sequence name, {seqid!r}. Give each its own first word.")
    if empty := [sequence.name for sequence in file.sequences if not sequence.length]:
        if len(empty) == len(seqids):
            raise InputError(f"{name} is empty: it names a sequence but holds no bases.")
        quantity = format_quantity(len(empty), "empty sequence")
        warnings.append(f"{name}: Left out {quantity}, such as {empty[0]}.")
    for seqid, sequence in zip(seqids, file.sequences, strict=True):
        if sequence.length > limits.MAX_SEQUENCE_LENGTH:
            raise InputError(f"{name}: {seqid} is past the limit of {limits.MAX_SEQUENCE_LENGTH:,} bases.")
        if existing := sequences.get(seqid):
            if not has_same_bases(existing, sequence):
                raise InputError(
                    f"{name} has a duplicate sequence name: an earlier file has other bases for {seqid!r}. "
                    "Open one of the two, or rename the sequence."
                )
            sequence = replace(
                existing,
                circular=existing.circular or sequence.circular,
                description=existing.description or sequence.description,
                header=existing.header or sequence.header,
            )
        if sequence.length:
            sequences[seqid] = sequence


def _make_placeholders(files: list[ParsedFile]) -> _Sequences:
    """Return a sequence without bases for each seqid that has features or a signal."""
    declared = {seqid: length for file in files for seqid, length in file.lengths.items()}
    circular = {seqid for file in files for seqid in file.circular} & declared.keys()
    lengths: dict[str, int] = {}
    for file in files:
        feature_extents = placement.compute_extents(file.features) if file.features else {}
        for seqid, end in (file.signal_extents or feature_extents).items():
            min_length = max(end, lengths.get(seqid, 1), declared.get(seqid, 1))
            lengths[seqid] = declared[seqid] if seqid in circular else min_length
    return {
        seqid: Sequence(seqid, PlaceholderSequence(seqid, length, length == declared.get(seqid)))
        for seqid, length in lengths.items()
    }


def _apply_metadata(sequences: _Sequences, file: ParsedFile, seqid_map: _SeqidMap) -> None:
    """Update `sequences` with the topology, header and genetic code that `file` declares."""
    codes = file.genetic_codes | (placement.find_declared_codes(file.features) if file.features else {})
    for name in (file.circular | set(file.headers) | set(codes)) & seqid_map.keys():
        sequence = sequences[seqid_map[name]]
        has_same_length = file.lengths.get(name, sequence.length) == sequence.length
        sequences[sequence.name] = replace(
            sequence,
            circular=sequence.circular or (has_same_length and name in file.circular),
            genetic_code=sequence.genetic_code or (codes[name] if codes.get(name) in CODE_NUMBERS else None),
            header=sequence.header or file.headers.get(name, "").rstrip("\n"),
        )


def _count_unmatched(file: ParsedFile, seqid_map: _SeqidMap) -> dict[str, int]:
    """Return the feature count of each seqid that matches no sequence. A signal counts as one feature."""
    counts = file.features.seqid.count_rows() if file.features else {}
    counts |= dict.fromkeys(file.signal_extents, 1)
    return {seqid: row_count for seqid, row_count in counts.items() if seqid not in seqid_map}


def _describe_mismatches(
    file: ParsedFile, sequences: _Sequences, seqid_map: _SeqidMap, unmatched: dict[str, int]
) -> Iterator[str]:
    """Yield warnings for unmatched seqids, a file without data, and the first conflicting sequence length."""
    if unmatched:
        quantity = format_quantity(sum(unmatched.values()), "curve" if file.signals else "feature")
        remedy = "Open the sequence too, or match the names in the window's Load report."
        yield f"No sequence matches {format_examples(unmatched)} ({quantity}). {remedy}"
    elif not (file.sequences or file.features or file.signal_extents):
        yield "It holds nothing to show."
    for seqid, name in seqid_map.items():
        length = sequences[name].length
        if (declared := file.lengths.get(seqid, max(file.signal_extents.get(seqid, 0), length))) != length:
            yield f"It gives {seqid} {declared:,} bases, not {length:,}. It may be for another assembly."
            break


def _map_features(
    file: ParsedFile, sequences: _Sequences, seqid_map: _SeqidMap, warnings: list[str]
) -> Features | None:
    """Return the features of `file` on the matched sequences: renamed, within bounds, unwrapped and repaired."""
    if not file.features:
        return None
    lengths = {name: sequences[name].length for name in seqid_map.values()}
    circular_lengths = {name: length for name, length in lengths.items() if sequences[name].circular}
    features = file.features
    matched = {seqid: sequences[name] for seqid, name in seqid_map.items() if has_exact_length(sequences[name])}
    if file.cds_ambiguities:
        features = resolve_cds_ambiguities(features, file.cds_ambiguities, matched, warnings)
    if file.resolver:
        features = file.resolver(features, matched, warnings)
    features = placement.rename_seqids(features, seqid_map)
    is_circular = placement.lookup_by_seqid(features, circular_lengths) > 0
    row_lengths = placement.lookup_by_seqid(features, lengths)
    if (outside := placement.flag_out_of_bounds(features, row_lengths, is_circular)).any():
        warnings.append(
            f"Left out {format_quantity(int(outside.sum()), 'feature')} past the end of "
            f"{features.seqid[int(outside.argmax())]}. The annotation may be for another assembly, "
            "or the sequence may be circular."
        )
        features = features.take(~outside)
    features = repair.annotate_selenocysteines(placement.unwrap_features(features, circular_lengths))
    if not features or not has_bases(sequences[features.seqid[0]]):
        return features
    if file.has_insdc_codes:
        features = mark_standard_codes(features, sequences)
    if file.may_lack_stops:
        features = repair.include_stop_codons(features, sequences)
    return features


def _summarize_file(name: str, file: ParsedFile) -> str:
    parts = [file.format]
    if file.sequences:
        base_count = sum(sequence.length for sequence in file.sequences)
        parts.append(f"{format_quantity(len(file.sequences), 'sequence')} of {base_count:,} bases")
    if file.features is not None:
        parts.append(format_quantity(len(file.features), "feature"))
    if file.signals:
        curves = f"{len(file.signals):,} curves" if len(file.signals) > 1 else "a curve"
        parts.append(f"{curves} on {format_quantity(len(file.signal_extents), 'sequence')}")
    return f"{name}: {', '.join(parts)}"

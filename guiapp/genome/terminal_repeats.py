"""Detects a sequence that ends with a copy of its first bases: an assembler's overlap or a direct terminal repeat."""

from dataclasses import dataclass, replace

from guiapp.genome.feature import Feature, Piece
from guiapp.genome.incomplete_stops import has_incomplete_stop, mark_incomplete_stop
from guiapp.genome.sequence import BaseSource, Sequence

_MIN_REPEAT_LENGTH, _MAX_REPEAT_LENGTH = 20, 50_000
_MIN_CIRCLE_LENGTH = 1000
_KMER_LENGTH = 6
_COMPLEXITY_WINDOW_LENGTH = 200
_MIN_DISTINCT_KMER_FRACTION = 0.6  # Random DNA of 20% GC has about 0.8.
_MAX_SEED_COUNT = 50  # More copies of the first bases are a tandem array.


@dataclass(frozen=True, eq=False)
class _Prefix:
    """A `BaseSource` of the first `length` bases of `source`."""

    source: BaseSource
    length: int

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, span: slice) -> bytes:
        return self.source[slice(*span.indices(self.length)[:2])]


def measure_terminal_repeat(sequence: Sequence) -> int:
    """Return the length of the exact repeat; 0 if there is none or its complexity is low."""
    max_length = min(_MAX_REPEAT_LENGTH, sequence.length // 2, sequence.length - _MIN_CIRCLE_LENGTH)
    if max_length < _MIN_REPEAT_LENGTH:
        return 0
    head, tail = sequence.get_bases(0, max_length).upper(), sequence.get_bases(sequence.length - max_length).upper()
    offset = -1
    for _ in range(_MAX_SEED_COUNT):
        if (offset := tail.find(head[:_MIN_REPEAT_LENGTH], offset + 1)) < 0:
            break
        if head.startswith(repeat := tail[offset:]):
            return len(repeat) * _is_complex(repeat)
    return 0


def has_terminal_repeat(sequence: Sequence, length: int) -> bool:
    """Whether the last `length` bases equal the first, and are neither too few nor over half of `sequence`."""
    if not _MIN_REPEAT_LENGTH <= length <= sequence.length // 2:
        return False
    return sequence.get_bases(0, length).upper() == sequence.get_bases(sequence.length - length).upper()


def trim_to_circle(sequence: Sequence, repeat_length: int) -> Sequence:
    """Return `sequence` without its last `repeat_length` bases, as a circular sequence."""
    return replace(sequence, source=_Prefix(sequence.source, sequence.length - repeat_length), circular=True)


def get_untrimmed_source(source: BaseSource) -> BaseSource:
    """Return the bases that `trim_to_circle` shortened to `source`, or else `source`."""
    return source.source if isinstance(source, _Prefix) else source


def move_from_circle(gene: Feature, sequence: Sequence, repeat_length: int, *, in_last_copy: bool = False) -> Feature:
    """Move a gene of one piece from the trimmed circle to `sequence`.

    If it extends past the last copy of the repeat, it gets a second piece, which starts after the first copy.
    """
    shift = (sequence.length - repeat_length) * in_last_copy
    start, end, strand = gene.start + shift, gene.end + shift, gene.strand
    pieces: tuple[Piece, ...] = (Piece(start, end, strand),)
    if (excess := end - sequence.length) > 0:
        resume = sequence.circular_length + repeat_length
        pieces = (Piece(start, sequence.length, strand), Piece(resume, resume + excess, strand))[::strand]
    return _replace_pieces(gene, pieces, sequence.length)


def move_to_circle(feature: Feature, sequence: Sequence, repeat_length: int) -> Feature:
    """Move any feature of `sequence` to the same bases of the trimmed circle. This inverts `move_from_circle`."""
    circle_length, direction = sequence.length - repeat_length, feature.strand or 1
    pieces = feature.pieces[::direction]
    if get_junction_repeat_length(feature, sequence):
        pieces = (pieces[0]._replace(end=pieces[0].start + feature.size),)
    elif len(pieces) == 1 and feature.size == sequence.length:  # A row for the whole sequence, such as its source.
        pieces = (pieces[0]._replace(end=circle_length),)
    elif feature.start < circle_length:
        return feature
    shift = circle_length * (min(pieces).start >= circle_length)
    pieces = tuple(Piece(start - shift, end - shift, strand) for start, end, strand in pieces)
    return _replace_pieces(feature, pieces[::direction], circle_length)


def get_junction_repeat_length(feature: Feature, sequence: Sequence) -> int:
    """Return the repeat's length if `feature` joins the end of `sequence` to the base after the first copy, else 0."""
    if len(feature.pieces) != 2 or not feature.strand:
        return 0
    before, after = feature.pieces[:: feature.strand]
    length = after.start - sequence.circular_length
    return length if before.end == sequence.length and has_terminal_repeat(sequence, length) else 0


def _replace_pieces(feature: Feature, pieces: tuple[Piece, ...], sequence_length: int) -> Feature:
    moved = replace(feature, pieces=pieces)
    return mark_incomplete_stop(moved, sequence_length) if has_incomplete_stop(feature) else moved


def _is_complex(bases: bytes) -> bool:
    """Whether some window of `bases` has few repeated k-mers, unlike a homopolymer, a microsatellite or a gap."""
    for start in range(0, max(len(bases) - _COMPLEXITY_WINDOW_LENGTH, 0) + 1, _COMPLEXITY_WINDOW_LENGTH):
        window = bases[start : start + _COMPLEXITY_WINDOW_LENGTH]
        kmers = [window[index : index + _KMER_LENGTH] for index in range(len(window) - _KMER_LENGTH + 1)]
        if len(set(kmers)) >= _MIN_DISTINCT_KMER_FRACTION * len(kmers):
            return True
    return False

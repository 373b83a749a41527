"""Records the bases around the boundaries of an edit or bookmark, and finds them again in a changed sequence."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from guiapp.genome.feature import Feature
from guiapp.genome.genome import Genome
from guiapp.genome.search.kmers import KMER_LENGTH, find_kmers
from guiapp.genome.sequence import Sequence

FLANK_LENGTH = KMER_LENGTH
_MAX_KMER_HITS = 50  # A more frequent flank is a repeat and locates nothing.
_MAX_INDEL_BASES = 10_000  # Between two boundaries of one feature.
_MIN_DISTANCE_RATIO = 10  # Of two equally good matches, the nearer is used only if it is this much nearer.


@dataclass(frozen=True)
class Anchor:
    positions: tuple[int, ...]  # Boundaries between bases, ascending.
    contexts: tuple[str, ...]  # For each position, FLANK_LENGTH bases on its left and then on its right.
    checksum: int = 0  # CRC-32 of the bases of the anchored feature.

    def __hash__(self) -> int:
        return self.checksum


class _Match(NamedTuple):
    offset: int  # New position minus recorded position.
    flank_count: int  # 1 or 2.
    has_right_flank: bool


@dataclass(frozen=True)
class PositionMap:
    """Maps the recorded boundaries of an anchor to the current sequence."""

    sequence: Sequence
    offsets: Mapping[int, int]  # Recorded position to its offset, for the boundaries that were found.

    def map_position(self, position: int) -> int:
        """Move any recorded position by the offset of the nearest boundary that was found."""
        return position + self.offsets[min(self.offsets, key=lambda boundary: abs(boundary - position))]


def build_anchor(sequence: Sequence, positions: Iterable[int], feature: Feature | None = None) -> Anchor:
    ordered = tuple(sorted(set(positions)))
    contexts = tuple(_read_context(sequence, position) for position in ordered)
    return Anchor(ordered, contexts, compute_checksum(feature, sequence) if feature else 0)


def compute_checksum(feature: Feature, sequence: Sequence) -> int:
    return zlib.crc32(feature.get_bases(sequence).upper())


def is_unchanged(anchor: Anchor, sequence: Sequence) -> bool:
    """Whether every boundary still has its recorded context at its recorded position."""
    return anchor.contexts == tuple(_read_context(sequence, position) for position in anchor.positions)


class AnchorLocator:
    """Finds any number of anchors with one pass over the sequences concerned."""

    def __init__(self, genome: Genome, anchors: Iterable[tuple[str, Anchor]]) -> None:
        """Each anchor comes with the name of its sequence. If that name is gone, all sequences are searched."""
        anchors = list(anchors)
        seqids = {seqid for seqid, _ in anchors}
        searched = sorted(seqids) if seqids <= genome.sequences.keys() else genome.sequences
        contexts = (context for _, anchor in anchors for context in anchor.contexts)
        flanks = {flank for context in contexts for flank in _split_context(context)}
        self._genome = genome
        self._hits = find_kmers([genome[seqid] for seqid in searched], flanks, _MAX_KMER_HITS)

    def locate(self, seqid: str, anchor: Anchor, starts: set[int]) -> PositionMap | None:
        """Return the unambiguous best match, if any. `starts` are the positions with the feature on their right."""
        matches: dict[str, dict[int, list[_Match]]] = defaultdict(lambda: defaultdict(list))
        for position, context in zip(anchor.positions, anchor.contexts, strict=True):
            left, right = (set(self._hits.get(flank, ())) for flank in _split_context(context))
            left = {(name, start + FLANK_LENGTH) for name, start in left}
            for hit in left | right:
                if hit[0] == seqid or seqid not in self._genome.sequences:
                    match = _Match(hit[1] - position, (hit in left) + (hit in right), hit in right)
                    matches[hit[0]][position].append(match)

        ranked = {}
        for name, by_position in matches.items():
            sequence = self._genome[name]
            for seed in {match.offset for candidates in by_position.values() for match in candidates}:
                chain = _chain_matches(by_position, seed, starts, sequence.circular_length)
                offsets = {position: match.offset for position, match in chain.items()}
                flank_count = sum(match.flank_count for match in chain.values())
                distance = abs(_wrap_offset(offsets[min(offsets)], sequence.circular_length))
                key = name, min(offsets), offsets[min(offsets)] % (sequence.circular_length or 2**62)
                ranked[key] = -flank_count, distance, PositionMap(sequence, offsets)
        if not ranked:
            return None
        (rank, distance, best), *others = sorted(ranked.values(), key=lambda entry: entry[:2])
        is_ambiguous = others and others[0][0] == rank and others[0][1] <= _MIN_DISTANCE_RATIO * distance
        return None if is_ambiguous else best


def _chain_matches(
    matches: Mapping[int, list[_Match]], seed: int, starts: set[int], circular_length: int
) -> dict[int, _Match]:
    """Return, for each position, the best match whose offset is near `seed`."""
    chain = {}
    for position, candidates in matches.items():
        ranked = []
        for match in candidates:
            indel = _wrap_offset(match.offset - seed, circular_length)
            # After an indel at the boundary itself the two flanks disagree, and the one inside the feature wins.
            is_outer_flank = match.has_right_flank != (position in starts)
            if abs(indel) <= _MAX_INDEL_BASES:
                ranked.append((-match.flank_count, is_outer_flank, abs(indel), indel, match))
        if ranked:
            *_, indel, match = min(ranked)
            chain[position] = match._replace(offset=seed + indel)
    return chain


def _wrap_offset(offset: int, circular_length: int) -> int:
    """Return the equivalent offset of minimum magnitude, or `offset` itself if `circular_length` is 0."""
    half = circular_length // 2
    return (offset + half) % circular_length - half if circular_length else offset


def _read_context(sequence: Sequence, position: int) -> str:
    """Read as if the sequence were linear, so that the context does not depend on the topology."""
    position -= sequence.length * (position > sequence.length)
    linear = Sequence(sequence.name, sequence.source)
    return linear.get_bases(position - FLANK_LENGTH, position + FLANK_LENGTH).upper().decode()


def _split_context(context: str) -> tuple[str, str]:
    return context[:FLANK_LENGTH], context[FLANK_LENGTH:]

"""Extracts a locus and its features from a genome, as a separate sequence."""

from collections.abc import Iterator
from dataclasses import replace

from guiapp.formats.insdc.location import LOCATION_KEY
from guiapp.formats.io.placeholder import PlaceholderSequence, has_bases
from guiapp.genome.bases import reverse_complement
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus, select_overlapping
from guiapp.genome.protein import parse_transl_except
from guiapp.genome.sequence import BaseSource, Sequence

POSITIONAL_QUALIFIERS = {LOCATION_KEY, "anticodon", "rpt_unit_range", "tag_peptide", "transl_except"}
_STALE_IF_MOVED = POSITIONAL_QUALIFIERS | {"Is_circular"}
_STALE_IF_CLIPPED = _STALE_IF_MOVED | {"translation"}


def extract_locus(genome: Genome, features: Features, locus: Locus) -> tuple[Genome, Features]:
    """Return `locus` as a genome, and `features` clipped to it. Positions count from the 5' end of `locus`."""
    sequence = genome[locus.seqid]
    if locus.start == 0 and locus.end == sequence.length and locus.strand >= 0:
        return Genome.from_sequences(sequence), features.take(features.seqid.is_in(sequence.name))
    name = locus.format(sequence).replace(",", "") + "_reversed" * (locus.strand < 0)
    bases = _extract_bases(sequence, locus)
    extract = Sequence(name, bases, False, sequence.reading_code, sequence.description)
    overlapping = select_overlapping(genome, features, locus)
    clipped = (part for feature in overlapping for part in _clip_feature(feature, locus, sequence, name))
    return Genome.from_sequences(extract), Features.from_features(clipped)


def _extract_bases(sequence: Sequence, locus: Locus) -> BaseSource:
    if not has_bases(sequence):
        return PlaceholderSequence(sequence.name, locus.length, True)
    bases = sequence.get_bases(locus.start, locus.end)
    return reverse_complement(bases) if locus.strand < 0 else bases


def _clip_feature(feature: Feature, locus: Locus, sequence: Sequence, seqid: str) -> Iterator[Feature]:
    """Yield each overlap of `feature` with `locus`, on `seqid`. A circular sequence may give several."""
    if sequence.circular and feature.pieces[0][:2] == (0, sequence.length):  # The origin does not split it.
        feature = replace(feature, pieces=(Piece(locus.start, locus.end, feature.strand),))
    is_reverse = locus.strand < 0
    for offset in sequence.wrap_offsets:
        low, high = locus.start + offset, locus.end + offset
        pieces, trimmed5, size, kept_size = list[Piece](), 0, 0, 0
        for start, end, strand in feature.pieces:
            a, b = max(start, low), min(end, high)
            if a < b:
                if not pieces:
                    trimmed5 = size + (end - b if strand < 0 else a - start)
                kept_size += b - a
                piece = Piece(high - b, high - a, -strand) if is_reverse else Piece(a - low, b - low, strand)
                pieces.append(piece)
            size += end - start
        if pieces:
            is_clipped = kept_size < size and feature.kind not in ("source", "region")
            stale_keys = _STALE_IF_CLIPPED if is_clipped else _STALE_IF_MOVED
            qualifiers = [pair for pair in feature.qualifiers if pair[0] not in stale_keys]
            yield replace(
                feature,
                seqid=seqid,
                pieces=tuple(pieces),
                phase=(feature.phase - trimmed5) % 3 if feature.kind == "CDS" else 0,
                partial5=feature.partial5 or (is_clipped and trimmed5 > 0),
                partial3=feature.partial3 or (is_clipped and trimmed5 + kept_size < size),
                qualifiers=(*qualifiers, *_shift_transl_except(feature, low, high, is_reverse)),
            )


def _shift_transl_except(feature: Feature, low: int, high: int, reverse: bool) -> Iterator[tuple[str, str]]:
    """Yield the `transl_except` qualifiers that lie from `low` to `high`, in the coordinates of that range."""
    for positions, residue in parse_transl_except(feature):
        if low <= min(positions) and max(positions) < high:
            shifted = [high - position if reverse else position - low + 1 for position in positions]
            span = f"{min(shifted)}..{max(shifted)}"
            location = f"complement({span})" if (feature.strand < 0) != reverse else span
            yield "transl_except", f"(pos:{location},aa:{residue})"

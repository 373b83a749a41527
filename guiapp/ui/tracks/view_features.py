"""Reads a track's features in view coordinates."""

from dataclasses import replace

from guiapp.formats.loading.placement import drop_landmarks
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.features import Features
from guiapp.genome.locus import Locus
from guiapp.project.track_sources import FeatureSource


def query_view_features(source: FeatureSource, locus: Locus) -> Features:
    """Return the features in `locus`. On a circular sequence, each is copied to every wrap offset in `locus`."""
    sequence = source.genome[locus.seqid]
    length = sequence.length
    start = locus.start % length if sequence.circular else locus.start
    features = source.query(Locus(locus.seqid, start, start + min(locus.length, length)))
    features = drop_landmarks(features, length)
    if not sequence.circular:
        return features
    copies = []
    for shift in range((locus.start // length - 1) * length, locus.end, length):
        if (is_inside := (features.end + shift > locus.start) & (features.start + shift < locus.end)).any():
            part = features if is_inside.all() else features.take(is_inside)
            piece_start, piece_end = part.piece_start + shift, part.piece_end + shift
            copies.append(replace(part, piece_start=piece_start, piece_end=piece_end))
    return Features.concatenate(copies)


def to_sequence_coordinates(feature: Feature, length: int) -> Feature:
    """Shift `feature` from view coordinates so that it starts within a sequence of `length` bases."""
    shift = feature.start - feature.start % length
    pieces = tuple(Piece(start - shift, end - shift, strand) for start, end, strand in feature.pieces)
    return replace(feature, pieces=pieces)

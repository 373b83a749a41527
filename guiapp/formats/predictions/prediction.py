"""A gene as a program reports it. Its feature depends on the sequence, which the program's file lacks."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from guiapp.formats.insdc.location import split_at_origin
from guiapp.formats.io.text import format_quantity
from guiapp.formats.parsed_file import ParsedFile
from guiapp.genome.columns import CategoricalColumn
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.features import Features
from guiapp.genome.sequence import Sequence
from guiapp.runtime.jobs import checkpoint

_MAX_OVERHANG = 20  # Bases by which a program may extend a gene past the end of a linear sequence.


@dataclass(frozen=True)
class Prediction(ABC):
    seqid: str
    span: Piece  # If `end` is not greater than `start`, it crosses the origin.

    @abstractmethod
    def build_feature(self, span: Piece, sequence: Sequence | None) -> Feature:
        """Return the feature at `span`, whose end exceeds the length of `sequence` if it crosses the origin."""


def collect_predictions(format: str, predictions: list[Prediction], warnings: list[str]) -> ParsedFile:
    """Return a file whose features only outline `predictions`, until its resolver replaces them."""
    starts, ends, _ = np.array([p.span for p in predictions], np.int64).reshape(-1, 3).clip(0).T
    seqids = CategoricalColumn.from_strings(prediction.seqid for prediction in predictions)
    outlines = Features.from_arrays(seqids, "gene", starts, np.maximum(ends, starts + 1))
    return ParsedFile(format, features=outlines, resolver=partial(_build_features, predictions), warnings=warnings)


def get_seqid(title: bytes) -> str:
    """Return the first word of a FASTA title."""
    return "".join(title.decode(errors="replace").split()[:1])


def _build_features(
    predictions: list[Prediction], outlines: Features, sequences: Mapping[str, Sequence], warnings: list[str]
) -> Features:
    features, unplaced_count, split_seqids = list[Feature](), 0, list[str]()
    for prediction in predictions:
        checkpoint()
        span, sequence = prediction.span, sequences.get(prediction.seqid)
        if span.start < span.end:
            features.append(_clip_overhang(prediction.build_feature(span, sequence), sequence))
        elif sequence is None or span.start >= sequence.length:
            unplaced_count += 1
        else:
            unwrapped = span._replace(end=span.end + sequence.length)
            feature = prediction.build_feature(unwrapped, replace(sequence, circular=True))
            if not sequence.circular:
                feature = replace(feature, pieces=split_at_origin(feature.pieces, sequence.length))
                split_seqids.append(sequence.name)
            features.append(feature)
    if unplaced_count:
        warnings.append(f"Left out {format_quantity(unplaced_count, 'gene')} across an origin. Give the sequence too.")
    if split_seqids:
        warnings.append(
            f"It has {format_quantity(len(split_seqids), 'gene')} across the origin of a linear sequence, such as "
            f"{split_seqids[0]}. Mark the sequence as circular, or run the program again for linear sequences."
        )
    return Features.from_features(features)


def _clip_overhang(feature: Feature, sequence: Sequence | None) -> Feature:
    """Remove the bases beyond the ends of `sequence`, and mark those ends as partial."""
    length = sequence.length if sequence else feature.end
    left, right = max(-feature.start, 0), max(feature.end - length, 0)
    if right > _MAX_OVERHANG:  # The gene is from another assembly, which loading reports.
        right = 0
    if not (left or right) or not (pieces := feature.clip_pieces(0, feature.end - right)):
        return feature
    head, tail = (right, left) if feature.strand < 0 else (left, right)
    phase = -head % 3 if feature.kind == "CDS" else 0
    partial5, partial3 = feature.partial5 or head > 0, feature.partial3 or tail > 0
    return replace(feature, pieces=pieces, phase=phase, partial5=partial5, partial3=partial3)

"""Compares predicted genes with reference genes by stop codon, exact structure, exon and base."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from guiapp.evaluation.sequence_index import SEQUENCE_STRIDE
from guiapp.genome.columns import CategoricalColumn, hash_set_members
from guiapp.genome.features import Features
from guiapp.genome.interval_set import IntervalSet
from guiapp.runtime.arrays import Array, BoolArray, Ints

_REVERSE_STRAND_OFFSET = SEQUENCE_STRIDE // 2
_PSEUDO = re.compile(rb"pseudo(?:gene)?=(?![fF]alse)")
_PARTIAL = re.compile(rb"partial=true")


def is_pseudogene(genes: Features) -> BoolArray:
    return _has_qualifier(genes, _PSEUDO)


def is_pseudo_or_partial(genes: Features) -> BoolArray:
    """Flag pseudogenes and partial genes, which no gene finder is expected to predict exactly."""
    return is_pseudogene(genes) | _has_qualifier(genes, _PARTIAL) | genes.partial5 | genes.partial3


def _has_qualifier(features: Features, pattern: re.Pattern[bytes]) -> BoolArray:
    column = features.attributes
    offsets = np.array([match.start() for match in pattern.finditer(column.buffer)], np.int64)
    key_offsets = offsets[np.frombuffer(column.buffer, np.uint8)[offsets - 1] == ord(";")]
    after_separator = np.searchsorted(key_offsets, column.end) > np.searchsorted(key_offsets, column.start)
    return after_separator | np.isin(column.start, offsets) & (column.end > column.start)


def _sort_unique(values: Array) -> Array:
    """Equivalent to `np.unique`, whose hash table is slower than sorting for these many distinct values."""
    ordered = np.sort(values)
    return ordered[np.diff(ordered, prepend=ordered[:1] + 1) != 0]


@dataclass(frozen=True, eq=False)
class IndexedFeatures:
    """Features in global coordinates, where each sequence (and each strand, if `stranded`) has its own offset."""

    features: Features
    offset: Ints

    @classmethod
    def build_pair(cls, first: Features, second: Features, stranded: bool = True) -> tuple[Self, Self]:
        offsets = CategoricalColumn.concatenate([first.seqid, second.seqid]).index.astype(np.int64) * SEQUENCE_STRIDE
        if stranded:
            offsets += (np.concatenate([first.strand, second.strand]) < 0) * _REVERSE_STRAND_OFFSET
        return cls(first, offsets[: len(first)]), cls(second, offsets[len(first) :])

    @cached_property
    def pieces(self) -> tuple[Ints, Ints]:
        offsets = np.repeat(self.offset, self.features.piece_count)
        return offsets + self.features.piece_start, offsets + self.features.piece_end

    @cached_property
    def stop(self) -> Ints:
        return self.offset + np.where(self.features.strand < 0, self.features.start, self.features.end)

    @cached_property
    def exon_hashes(self) -> Array:
        return hash_set_members(*self.pieces)

    @cached_property
    def gene_hashes(self) -> Array:
        return self._sum_by_feature(self.exon_hashes)

    def select_by_stop(self, mask: BoolArray) -> Ints:
        """Return the first row in `mask` for each distinct stop position, sorted by stop position."""
        rows = np.flatnonzero(mask)
        return rows[np.unique(self.stop[rows], return_index=True)[1]]

    def select_exons(self, mask: BoolArray) -> Array:
        """Return the distinct exon hashes of the features in `mask`."""
        return _sort_unique(self.exon_hashes[np.repeat(mask, self.features.piece_count)])

    def select_bases(self, mask: BoolArray) -> IntervalSet:
        piece_mask = np.repeat(mask, self.features.piece_count)
        return IntervalSet.from_ranges(self.pieces[0][piece_mask], self.pieces[1][piece_mask])

    def is_mostly_in(self, intervals: IntervalSet) -> BoolArray:
        start, end = self.pieces
        return self._sum_by_feature(2 * intervals.count_within(start, end) - (end - start)) > 0

    def _sum_by_feature(self, values: Array) -> Array:
        return np.add.reduceat(values, self.features.piece_offsets[:-1])


class GeneMatch:
    """Pseudogenes and partial genes are not scored, nor are unmatched predictions that lie mostly in one."""

    def __init__(self, reference: Features, predicted: Features, intact: BoolArray | None = None) -> None:
        self.reference, self.predicted = IndexedFeatures.build_pair(reference, predicted)
        self.intact = ~is_pseudo_or_partial(reference) if intact is None else intact
        self.has_correct_stop = np.isin(self.predicted.stop, self.reference.stop[self.intact])
        self.is_exact = np.isin(self.predicted.gene_hashes, self.reference.gene_hashes[self.intact])
        excluded_bases = self.reference.select_bases(~self.intact)
        self.is_scored = self.has_correct_stop | ~self.predicted.is_mostly_in(excluded_bases)

    def classify_stops(self) -> tuple[Ints, Ints, Ints]:
        """Return a row per stop: matched and missed rows of the reference, and extra rows of the prediction."""
        rows = self.reference.select_by_stop(self.intact)
        matched = np.isin(self.reference.stop[rows], self.predicted.stop)
        extra_rows = self.predicted.select_by_stop(self.is_scored & ~self.has_correct_stop)
        return rows[matched], rows[~matched], extra_rows

    def compute_scores(self) -> dict[str, float]:
        """Return counts and percentages. Isoforms that share a stop count once; any of them can match exactly."""
        reference, predicted = self.reference, self.predicted
        true_stops = len(_sort_unique(reference.stop[self.intact]))
        stops = len(_sort_unique(predicted.stop[self.is_scored]))
        true_exons, exons = reference.select_exons(self.intact), predicted.select_exons(self.is_scored)
        true_bases, bases = reference.select_bases(self.intact), predicted.select_bases(self.is_scored)
        counts = {
            "stop": (len(_sort_unique(predicted.stop[self.has_correct_stop])), true_stops, stops),
            "exact": (len(_sort_unique(predicted.stop[self.is_exact])), true_stops, stops),
            "exon": (int(np.isin(exons, true_exons, assume_unique=True).sum()), len(true_exons), len(exons)),
            "base": (int(true_bases.count_within(bases.start, bases.end).sum()), true_bases.size, bases.size),
        }
        gene_count = len(_sort_unique(predicted.gene_hashes))
        scores: dict[str, float] = {"reference_genes": true_stops, "predicted_genes": gene_count}
        for level, (match_count, reference_count, predicted_count) in counts.items():
            scores[f"{level}_recall"] = round(100 * match_count / max(reference_count, 1), 2)
            scores[f"{level}_precision"] = round(100 * match_count / max(predicted_count, 1), 2)
            scores[f"{level}_f1"] = round(200 * match_count / max(reference_count + predicted_count, 1), 2)
        return scores


def compute_exact_recall(verified: Features, predicted: Features) -> float:
    """Return the percentage of the genes with `verified` starts whose exons are all predicted exactly."""
    expected, actual = IndexedFeatures.build_pair(verified, predicted)
    hashes = _sort_unique(expected.gene_hashes[~is_pseudo_or_partial(verified)])
    return round(100 * int(np.isin(hashes, actual.gene_hashes).sum()) / max(len(hashes), 1), 2)

"""Differences between two feature tracks: gene by gene if both contain CDS, otherwise by overlap."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from guiapp.evaluation.gene_match import GeneMatch, IndexedFeatures, is_pseudo_or_partial, is_pseudogene
from guiapp.evaluation.gene_overlap import GeneClusters, label_components
from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.genome.hierarchy import is_gene
from guiapp.genome.locus import Locus, count_shared_bases
from guiapp.runtime.arrays import BoolArray, Floats, Ints
from guiapp.runtime.jobs import checkpoint
from guiapp.runtime.reprs import format_repr

KINDS = ("missed", "extra", "different start", "different exons", "fused", "split")
_NO_ROW = -1


class _Entry(NamedTuple):
    kind: str
    reference_rows: tuple[int, ...] = ()
    called_rows: tuple[int, ...] = ()


class Disagreement(NamedTuple):
    """`references` and `calls` hold one CDS for each gene involved. `reference` and `called` are their first."""

    kind: str
    reference: Feature | None
    called: Feature | None
    confidence: float | None = None  # From 0 to 1: the lowest score of the predicted genes, if they have any.
    references: tuple[Feature, ...] = ()
    calls: tuple[Feature, ...] = ()

    def __repr__(self) -> str:
        return format_repr(self, self.label, kind=self.kind, **self.locus._asdict())

    @property
    def features(self) -> list[Feature]:
        return [*self.references, *self.calls]

    @property
    def locus(self) -> Locus:
        first, features = self.features[0], self.features
        return Locus(first.seqid, min(f.start for f in features), max(f.end for f in features), first.strand)

    @property
    def label(self) -> str:
        return next((feature.label for feature in self.features if feature.label), "")

    @property
    def detail(self) -> str:
        if not (self.reference and self.called):
            return f"{self.features[0].size:,} bp"
        if self.kind in ("fused", "split"):
            counts = (f"{len(genes)} gene{'s' * (len(genes) > 1)}" for genes in (self.references, self.calls))
            return " called as ".join(counts)
        if self.kind == "different exons":
            matches = len(set(self.reference.pieces) & set(self.called.pieces))
            return f"{matches} of {len(self.reference.pieces)} exons match, {len(self.called.pieces)} called"
        extension = (self.called.end - self.called.start) - (self.reference.end - self.reference.start)
        return f"starts {abs(extension):,} bp {'upstream' if extension > 0 else 'downstream'}"


@dataclass(frozen=True, eq=False)
class Disagreements:
    """A table of disagreements, sorted by genome position."""

    reference: Features
    called: Features
    kind: Ints  # Indices into KINDS.
    reference_row: Ints  # Of the first gene; -1 for none.
    called_row: Ints
    entries: tuple[_Entry, ...]

    def __repr__(self) -> str:
        return format_repr(self, count=len(self), **Counter(entry.kind for entry in self.entries))

    def __len__(self) -> int:
        return len(self.kind)

    def __iter__(self) -> Iterator[Disagreement]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, row: int) -> Disagreement:
        kind, reference_rows, called_rows = self.entries[row]
        references = tuple(map(self.reference.__getitem__, reference_rows))
        calls = tuple(map(self.called.__getitem__, called_rows))
        confidence = None if np.isnan(value := float(self.confidence[row])) else value
        return Disagreement(kind, next(iter(references), None), next(iter(calls), None), confidence, references, calls)

    @cached_property
    def confidence(self) -> Floats:
        """The confidence of each row, or NaN. It is the reference's if only that has scores from 0 to 1."""
        called, reference = _get_confidences(self.called), _get_confidences(self.reference)
        confidence = np.where(np.isnan(values := called[self.called_row]), reference[self.reference_row], values)
        for row in np.flatnonzero(self.kind >= KINDS.index("fused")).tolist():
            _, reference_rows, called_rows = self.entries[row]
            lowest = called[list(called_rows)].min()
            confidence[row] = reference[list(reference_rows)].min() if np.isnan(lowest) else lowest
        return confidence

    def find_first_row(self, seqid: str, position: int) -> int:
        """Return the first row of `seqid` that starts at or after `position`, else the row after its last."""
        on_sequence, start = np.zeros(len(self), bool), np.zeros(len(self), np.int64)
        for track, rows in ((self.called, self.called_row), (self.reference, self.reference_row)):
            valid = rows != _NO_ROW
            on_sequence[valid], start[valid] = track.seqid.is_in(seqid)[rows[valid]], track.start[rows[valid]]
        rows = np.flatnonzero(on_sequence)
        return int(rows[0] + np.searchsorted(start[rows], position)) if len(rows) else 0

    def count_by_kind(self) -> dict[str, int]:
        return dict(zip(KINDS, np.bincount(self.kind, minlength=len(KINDS)).tolist(), strict=True))

    def select_kind(self, kind: str) -> Disagreements:
        return self.take(np.flatnonzero(self.kind == KINDS.index(kind)))

    def take(self, rows: Ints) -> Disagreements:
        """Return `rows`, in their order."""
        entries = tuple(map(self.entries.__getitem__, rows.tolist()))
        columns = self.kind[rows], self.reference_row[rows], self.called_row[rows]
        return Disagreements(self.reference, self.called, *columns, entries)


def find_disagreements(reference: Features, called: Features) -> Disagreements:
    """Unless both tracks have CDS, a feature is missed or extra if the other covers at most half of it.

    A call that lies mostly within a pseudogene of `reference` is not extra.
    """
    pseudogenes = _select_pseudogene_rows(reference)
    genes = [track.select_kind("CDS") for track in (reference, called)]
    reference, called = (g if len(g) else track for g, track in zip(genes, (reference, called), strict=True))
    tracks, has_genes = IndexedFeatures.build_pair(reference, called, stranded=False), all(map(len, genes))
    is_excused = _flag_mostly_within(called, pseudogenes, stranded=has_genes)
    if has_genes:
        entries = tuple(_GeneComparison(GeneMatch(reference, called), is_excused).iter_entries())
    else:
        entries = tuple(_match_by_overlap(*tracks, is_excused))
    kind = np.array([KINDS.index(entry.kind) for entry in entries], np.int64)
    reference_rows = np.array([(*entry.reference_rows, _NO_ROW)[0] for entry in entries], np.int64)
    called_rows = np.array([(*entry.called_rows, _NO_ROW)[0] for entry in entries], np.int64)
    reference_starts, called_starts = (np.append(track.offset + track.features.start, 0) for track in tracks)
    starts = np.where(reference_rows == _NO_ROW, called_starts[called_rows], reference_starts[reference_rows])
    return Disagreements(reference, called, kind, reference_rows, called_rows, entries).take(np.lexsort((kind, starts)))


def _get_confidences(features: Features) -> Floats:
    """Return the scores, with a NaN appended for `_NO_ROW`. Other programs' scores can be on any scale."""
    scores = np.append(features.score, np.nan)
    return np.full(len(scores), np.nan) if ((scores < 0) | (scores > 1)).any() else scores


def _select_pseudogene_rows(features: Features) -> Features:
    genes = features.select_kind(*filter(is_gene, features.kind.names))
    return genes.take(is_pseudogene(genes) | genes.kind.is_in("pseudogene"))


def _flag_mostly_within(features: Features, containers: Features, stranded: bool) -> BoolArray:
    inner, outer = IndexedFeatures.build_pair(features, containers, stranded)
    return inner.is_mostly_in(outer.select_bases(np.ones(len(containers), bool)))


def _match_by_overlap(
    reference: IndexedFeatures, predicted: IndexedFeatures, is_excused: BoolArray
) -> Iterator[_Entry]:
    expected, actual = (t.select_bases(np.ones(len(t.offset), bool)) for t in (reference, predicted))
    missed = ~reference.is_mostly_in(actual) & ~is_pseudo_or_partial(reference.features)
    yield from (_Entry("missed", (row,)) for row in reference.select_by_stop(missed).tolist())
    extra = ~predicted.is_mostly_in(expected) & ~is_excused
    yield from (_Entry("extra", (), (row,)) for row in np.flatnonzero(extra).tolist())


def _is_start_only_change(first: Feature, second: Feature) -> bool:
    shorter, longer = sorted((first, second), key=lambda gene: gene.end - gene.start)
    has_same_stop = first.start == second.start if first.strand < 0 else first.end == second.end
    return has_same_stop and longer.clip_pieces(shorter.start, shorter.end) == shorter.pieces


class _GeneComparison:
    """Classifies the connected components of the graph in which two genes are joined if they share a codon or stop."""

    def __init__(self, match: GeneMatch, is_excused: BoolArray) -> None:
        self._match, reference, called = match, match.reference, match.predicted
        self._is_scored = match.has_correct_stop | (match.is_scored & ~is_excused)
        self._reference = GeneClusters.from_track(reference, match.intact)
        self._called = GeneClusters.from_track(called, self._is_scored)
        stop_rows, rows = reference.select_by_stop(match.intact), np.flatnonzero(match.has_correct_stop)
        same_stop_rows = stop_rows[np.searchsorted(reference.stop[stop_rows], called.stop[rows])]
        by_stop = self._reference.gene[same_stop_rows], self._called.gene[rows]
        edges = np.concatenate([self._reference.pair_genes(self._called), by_stop], axis=1)
        self._reference_genes, self._called_genes = np.unique(edges, axis=1)

    def iter_entries(self) -> Iterator[_Entry]:
        match, called = self._match, self._match.predicted
        for gene in np.setdiff1d(self._reference.gene, np.append(self._reference_genes, -1)).tolist():
            yield _Entry("missed", (gene,))
        for gene in np.setdiff1d(self._called.gene, np.append(self._called_genes, -1)).tolist():
            yield _Entry("extra", (), (gene,))
        grouped_genes = list[int]()
        for reference_genes, called_genes in self._list_groups():
            grouped_genes += called_genes
            yield self._build_group_entry(reference_genes, called_genes)
        is_different = ~np.isin(called.stop, called.stop[match.is_exact]) & ~np.isin(self._called.gene, grouped_genes)
        counterparts = defaultdict[int, list[int]](list)
        for reference_gene, gene in zip(self._reference_genes.tolist(), self._called_genes.tolist(), strict=True):
            counterparts[gene].append(reference_gene)
        for row in called.select_by_stop(is_different & np.isin(self._called.gene, self._called_genes)).tolist():
            checkpoint()
            call = called.features[row]
            nearest = _find_nearest_isoform(
                match.reference.features, self._reference, counterparts[int(self._called.gene[row])], [call]
            )
            is_start = _is_start_only_change(match.reference.features[nearest], call)
            yield _Entry("different start" if is_start else "different exons", (nearest,), (row,))

    def _list_groups(self) -> list[tuple[list[int], list[int]]]:
        """Return the reference and called genes of each component with more than two. Exact calls are in none."""
        is_inexact = ~np.isin(self._called_genes, self._called.gene[self._match.is_exact])
        reference_genes, called_genes = self._reference_genes[is_inexact], self._called_genes[is_inexact]
        offset = len(self._reference.gene)
        labels = label_components(offset + len(self._called.gene), reference_genes, called_genes + offset)
        labels = labels[reference_genes]
        edges = np.column_stack([labels, reference_genes, called_genes])[np.bincount(labels)[labels] > 1]
        groups = defaultdict[int, tuple[set[int], set[int]]](lambda: (set(), set()))
        for label, reference_gene, called_gene in edges.tolist():
            groups[label][0].add(reference_gene)
            groups[label][1].add(called_gene)
        return [(sorted(references), sorted(calls)) for references, calls in groups.values()]

    def _build_group_entry(self, reference_genes: list[int], called_genes: list[int]) -> _Entry:
        reference, called = self._match.reference.features, self._match.predicted.features
        calls = [called[gene] for gene in called_genes]
        reference_rows = [_find_nearest_isoform(reference, self._reference, [gene], calls) for gene in reference_genes]
        references = [reference[row] for row in reference_rows]
        called_rows = [_find_nearest_isoform(called, self._called, [gene], references) for gene in called_genes]
        kind = "split" if len(called_rows) > len(reference_rows) else "fused"
        return _Entry(kind, tuple(reference_rows), tuple(called_rows))


def _find_nearest_isoform(features: Features, clusters: GeneClusters, genes: list[int], others: list[Feature]) -> int:
    """Return the isoform of `genes` that overlaps the most of `others`, and then differs in the fewest bases."""

    def measure_distance(row: int) -> tuple[int, int]:
        isoform = features[row]
        shared = [count_shared_bases(isoform, other) for other in others]
        return shared.count(0), isoform.size - 2 * sum(shared)

    rows = [row for gene in genes for row in clusters.list_isoforms(gene)]
    return rows[0] if len(rows) == 1 else min(rows, key=measure_distance)

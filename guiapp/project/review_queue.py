"""The CDS of one track in the order of review. After an edit, only the rows near it are computed again."""

from bisect import insort
from collections.abc import Callable, Container, Hashable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from guiapp.analysis.gene_analysis import GeneAnalysis
from guiapp.editing.edits import subtract_edits
from guiapp.genome.feature import Feature, StopKey
from guiapp.genome.features import Features
from guiapp.genome.locus import Locus, split_locus
from guiapp.project.boundaries import make_query_locus
from guiapp.project.review_rows import MAX_GAP_BASES, ReviewRow, build_rows
from guiapp.project.review_suggestions import build_suggestion_rows, list_suggestion_sources
from guiapp.project.snapshot import Snapshot
from guiapp.project.track_sources import FeatureSource, PredictionSource
from guiapp.runtime.errors import InputError
from guiapp.runtime.jobs import checkpoint

_MAX_SINGLE_BATCH_BASES = 10_000_000  # The queue of a smaller genome appears at once, in its final order.
_BATCH_ROWS = 500
_MAX_INCREMENTAL_EDITS = 60  # If more edits differ, one query of the whole track is quicker.


def _get_score(row: ReviewRow, name: str) -> Any:
    return getattr(row.scores, name, None)


_SORT_VALUES: dict[str, Callable[[ReviewRow], Any]] = {
    "Name": lambda row: row.feature.label.casefold() or None,
    "Position": lambda row: (row.feature.seqid, row.end if row.feature.strand < 0 else row.start),
    "Length": lambda row: row.feature.size,
    "Confidence": lambda row: row.feature.score if row.suggestion else _get_score(row, "confidence"),
    "Start": lambda row: _get_score(row, "start_probability"),
    "Sites": lambda row: _get_score(row, "site_probability"),
    "RBS": lambda row: _get_score(row, "rbs"),
    "Best start": lambda row: row.best_start_gene and _get_score(row, "best_start_probability"),
    "Gap": lambda row: row.gap,
    "Faults": lambda row: (row.suggestion,) if row.suggestion else row.faults or None,
    "Product": lambda row: row.feature.get("product").casefold() or None,
}


class SortOrder(NamedTuple):
    column: str = ""  # A key of _SORT_VALUES. Any other text sorts by doubt.
    is_descending: bool = False

    def get_key(self, row: ReviewRow) -> tuple[Any, ...]:
        """Rows without a value come last in both directions."""
        if self.column not in _SORT_VALUES:
            category = not row.faults, not row.suggesting_track_id, row.is_pseudogene
            return *category, -(row.doubt or 0), min(row.gap or 0, 0), row.feature.size
        value = _SORT_VALUES[self.column](row)
        return (True,) if value is None else (False, _Reversed(value) if self.is_descending else value)


@dataclass(frozen=True, slots=True)
class _Reversed:
    value: Any

    def __lt__(self, other: _Reversed) -> bool:
        return bool(other.value < self.value)


@dataclass(frozen=True, eq=False)
class ReviewRequest:
    source: FeatureSource
    model: PredictionSource | None  # The track whose gene model scores the rows.
    order: SortOrder
    suggestion_sources: tuple[FeatureSource, ...] = ()

    @classmethod
    def from_snapshot(cls, snapshot: Snapshot, source: FeatureSource, order: SortOrder) -> ReviewRequest:
        """The model is that of `source` itself, or else that of the first visible track of predicted genes."""
        models = [s for s in snapshot.list_sources(PredictionSource) if isinstance(s.analysis, GeneAnalysis)]
        models = [s for s in models if s.track.id == source.track.id] or [s for s in models if s.track.visible]
        return cls(source, next(iter(models), None), order, list_suggestion_sources(snapshot, source))

    @property
    def settings_key(self) -> object:
        """Equal for two requests that differ at most by edits and by `order`."""
        source, model = self.source, self.model
        slow_settings = model and [model.settings.get(p.name) for p in model.analysis.parameters if not p.live]
        return id(source.genome.sequences), source.track.id, source.settings, slow_settings

    @property
    def data_key(self) -> object:
        """Also covers what an edit can change for every gene: a model that learns from it, and the locus tags."""
        project, model_version = self.source.project, self.model and self.model.model_version
        tags = self.source.analysis and (project.locus_tag_prefix, bool(project.locus_tag_numbers))
        return self.settings_key, self.source.model_version, model_version, tags

    def is_equivalent(self, other: ReviewRequest) -> bool:
        return self._identity == other._identity

    @property
    def _identity(self) -> object:
        suggestion_versions = [source.version for source in self.suggestion_sources]
        return self.order, self.data_key, self.source.project.edits, suggestion_versions


@dataclass(frozen=True, eq=False)
class ReviewQueue:
    request: ReviewRequest
    rows: list[ReviewRow]  # Sorted by `request.order`, except that an edited gene keeps its index.
    is_complete: bool = True
    model_error: str = ""  # Why the rows have no scores.

    def filter_rows(self, text: str, hidden_keys: Container[StopKey]) -> list[int]:
        """Return the indices of the rows that have every word of `text`, and no stop key in `hidden_keys`."""
        indices = [index for index, row in enumerate(self.rows) if row.stop_key not in hidden_keys]
        if words := text.casefold().split():
            texts = ((index, _get_search_text(self.rows[index])) for index in indices)
            return [index for index, row_text in texts if all(word in row_text for word in words)]
        return indices


def compute_queue(request: ReviewRequest, previous: ReviewQueue | None = None) -> Iterator[ReviewQueue]:
    """Yield the queue, for a large genome first in incomplete versions. Reuse what `previous` still describes."""
    if not (previous and previous.is_complete and previous.request.settings_key == request.settings_key):
        for queue in _build_queue(request):
            yield _update_suggestions(queue) if queue.is_complete else queue
        return
    old_edits, new_edits = previous.request.source.edits, request.source.edits
    changed_edits = subtract_edits(old_edits, new_edits) | subtract_edits(new_edits, old_edits)
    if previous.request.data_key == request.data_key and len(changed_edits) <= _MAX_INCREMENTAL_EDITS:
        queue = replace(previous, request=request)
        for span in _merge_spans([edit.span for edit in changed_edits]):
            queue = _update_range(queue, span)
    else:
        *_, queue = _build_queue(request)
        old_rows = [row for row in previous.rows if not row.suggesting_track_id]
        queue = replace(queue, rows=_replace_rows(previous.rows, old_rows, queue.rows, request.order))
    queue = _update_suggestions(queue)
    is_sorted = request.order == previous.request.order
    yield queue if is_sorted else replace(queue, rows=sorted(queue.rows, key=request.order.get_key))


def _build_queue(request: ReviewRequest) -> Iterator[ReviewQueue]:
    source, rows, model_error, yielded_count = request.source, list[ReviewRow](), "", 0
    is_slow = source.analysis and source.genome.length > (source.max_view_length or source.genome.length)
    for locus in split_locus(source.genome, None) if is_slow else [None]:
        genes = source.query(locus).select_kind("CDS")
        batch_size = _BATCH_ROWS if source.genome.length > _MAX_SINGLE_BATCH_BASES else max(len(genes), 1)
        for first in range(0, len(genes), batch_size):
            checkpoint()
            if len(rows) - yielded_count >= max(_BATCH_ROWS, yielded_count // 4):
                yielded_count = len(rows)
                yield ReviewQueue(request, sorted(rows, key=request.order.get_key), False, model_error)
            batch = build_rows(source.genome, genes, range(first, min(first + batch_size, len(genes))))
            try:
                rows += _score_rows(None if model_error else request.model, batch)
            except InputError as error:  # The rows are still useful without a model.
                rows, model_error = rows + batch, str(error)
    yield ReviewQueue(request, sorted(rows, key=request.order.get_key), True, model_error)


def _update_suggestions(queue: ReviewQueue) -> ReviewQueue:
    request, old_rows = queue.request, [row for row in queue.rows if row.suggesting_track_id]
    new_rows = build_suggestion_rows(request.suggestion_sources, request.source)
    return replace(queue, rows=_replace_rows(queue.rows, old_rows, new_rows, request.order))


def _score_rows(model: PredictionSource | None, rows: list[ReviewRow]) -> list[ReviewRow]:
    if not (model and rows):
        return rows
    assert isinstance(model.analysis, GeneAnalysis)
    scores = model.analysis.score_genes(model.genome, [row.feature for row in rows], model.settings)
    return list(map(ReviewRow.with_scores, rows, scores, strict=True))


def _merge_spans(spans: list[tuple[str, int, int]]) -> list[Locus]:
    merged: list[Locus] = []
    for seqid, start, end in sorted(spans):
        if merged and merged[-1].seqid == seqid and start <= merged[-1].end + MAX_GAP_BASES:
            merged[-1] = Locus(seqid, merged[-1].start, max(end, merged[-1].end))
        else:
            merged.append(Locus(seqid, start, end))
    return merged


def _update_range(queue: ReviewQueue, span: Locus) -> ReviewQueue:
    """Rebuild the rows that an edit of `span` can affect. Only the genes that moved are scored again."""
    request, seqid = queue.request, span.seqid
    source, sequence = request.source, request.source.genome[seqid]

    def query_genes(start: int, end: int) -> Features:
        return source.query(make_query_locus(sequence, start - MAX_GAP_BASES, end + MAX_GAP_BASES)).select_kind("CDS")

    # An edit of a predicted track also suppresses the genes that it overlaps, whose neighbours then change too.
    overlapping = _select_overlapping(queue.rows, span, sequence.circular_length)
    start, end = _extend_range(span, [row.feature for row in overlapping], sequence.circular_length)
    start, end = _extend_range(Locus(seqid, start, end), list(query_genes(start, end)), sequence.circular_length)
    affected = Locus(seqid, start - MAX_GAP_BASES, end + MAX_GAP_BASES)
    genes = query_genes(*_extend_range(affected, list(query_genes(start, end)), sequence.circular_length))
    indices = genes.find_overlapping(*affected[:3], sequence.circular_length).tolist()
    old_rows = _select_overlapping(queue.rows, affected, sequence.circular_length)
    new_rows = build_rows(source.genome, genes, indices)
    if request.model and not queue.model_error:
        scores = {_get_location(row.feature): row.scores for row in old_rows}
        moved_rows = _score_rows(request.model, [row for row in new_rows if _get_location(row.feature) not in scores])
        scores |= {_get_location(row.feature): row.scores for row in moved_rows}
        new_rows = [row.with_scores(scores[_get_location(row.feature)]) for row in new_rows]
    return replace(queue, rows=_replace_rows(queue.rows, old_rows, new_rows, request.order))


def _extend_range(locus: Locus, genes: list[Feature], circular_length: int) -> tuple[int, int]:
    """Return the start and end of `locus`, extended over those of `genes` that overlap it."""
    ranges = [(gene.start + shift, gene.end + shift) for gene in genes for shift in _list_shifts(circular_length)]
    ranges = [(start, end) for start, end in ranges if start < locus.end and end > locus.start]
    return min([locus.start, *(start for start, _ in ranges)]), max([locus.end, *(end for _, end in ranges)])


def _list_shifts(circular_length: int) -> set[int]:
    return {-circular_length, 0, circular_length}


def _select_overlapping(rows: list[ReviewRow], locus: Locus, circular_length: int) -> list[ReviewRow]:
    ranges = [(locus.start + shift, locus.end + shift) for shift in _list_shifts(circular_length)]
    selected = {
        row.id: row
        for start, end in ranges
        for row in rows
        if row.start < end and row.end > start and row.stop_key[0] == locus.seqid and not row.suggesting_track_id
    }
    return list(selected.values())


def _replace_rows(
    rows: list[ReviewRow], old_rows: list[ReviewRow], new_rows: list[ReviewRow], order: SortOrder
) -> list[ReviewRow]:
    """Replace `old_rows` within `rows`. A new version of a gene takes the index and the `id` of the old one."""
    replacements: dict[int, ReviewRow | None] = dict.fromkeys(row.id for row in old_rows)
    for get_identity in _IDENTITY_FUNCTIONS:
        unmatched_ids: dict[Hashable, list[int]] = {}
        for row in old_rows:
            if replacements[row.id] is None and (identity := get_identity(row)):
                unmatched_ids.setdefault(identity, []).append(row.id)
        added_rows = []
        for row in new_rows:
            if ids := unmatched_ids.get(get_identity(row)):
                row_id = ids.pop(0)
                replacements[row_id] = replace(row, id=row_id)
            else:
                added_rows.append(row)
        new_rows = added_rows
    merged = [new for row in rows if (new := replacements.get(row.id, row))]
    for row in new_rows:
        insort(merged, row, key=order.get_key)
    return merged


def _get_location(gene: Feature) -> Hashable:
    return gene.seqid, gene.pieces, gene.phase, gene.partial5, gene.partial3


_IDENTITY_FUNCTIONS: tuple[Callable[[ReviewRow], Hashable], ...] = (
    lambda row: row.feature,
    lambda row: row.feature.get("ID"),
    lambda row: row.feature.get("locus_tag"),
    lambda row: row.stop_key,
    lambda row: (*row.stop_key[:2], row.end if row.feature.strand < 0 else row.start),
)


def _get_search_text(row: ReviewRow) -> str:
    feature = row.feature
    names = feature.label, feature.get("locus_tag"), feature.get("product"), feature.seqid
    return " ".join((*names, *row.faults, row.suggestion, "pseudogene" * row.is_pseudogene)).casefold()

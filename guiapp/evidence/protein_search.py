"""Searches proteins against known proteins: seeds, then ungapped segments, then gapped alignments."""

from functools import partial

import numpy as np

from guiapp.evidence.extension import align_from_anchor
from guiapp.evidence.protein_hits import ProteinHits
from guiapp.evidence.proteins import SEPARATOR, ProteinSequences
from guiapp.evidence.scoring import compute_bias_corrections, compute_bit_scores, compute_evalues, get_score_matrix
from guiapp.evidence.seeds import SeedIndex, build_seed_index, find_segments
from guiapp.runtime.arrays import Codes, Ints
from guiapp.runtime.jobs import parallel_map, report_progress
from guiapp.runtime.kernel import kernel
from guiapp.runtime.lru_cache import LruCache

_BLOCK_RESIDUES = 3_000_000  # The index of a block takes 12 bytes per residue.
_CHUNK_RESIDUES = 10_000  # Of the queries between two checkpoints.
_EXTRA_SUBJECTS = 3  # Aligned beyond `max_hits`, because segment scores rank the subjects only roughly.
_TRIAL_X_DROP, _FINAL_X_DROP = 25, 65
_MIN_TRIAL_SCORE = 56  # A trial alignment with a lower score is dropped.
_MAX_UNALIGNED_RESIDUES = 10  # A trial that ends farther from the proteins' ends is repeated in the wider band.
_FIELD_COUNT = 9  # The query, the subject and the result of `align_from_anchor`.


def search_proteins(
    queries: ProteinSequences,
    subjects: ProteinSequences,
    max_evalue: float = 1e-3,
    max_hits: int = 5,
    cache: LruCache | None = None,
) -> ProteinHits:
    """Return each query's best alignment with each of up to `max_hits` subjects. Queries do not affect each other.

    `cache` keeps the index between calls with the same `subjects`.
    """
    cache = LruCache(capacity=0) if cache is None else cache
    chunks, blocks = queries.split(_CHUNK_RESIDUES), subjects.split(_BLOCK_RESIDUES)
    table: Ints = np.empty((0, _FIELD_COUNT), np.int64)
    for block_index, (first_subject, block) in enumerate(blocks if chunks else ()):
        index = SeedIndex(*cache.get(block_index, partial(build_seed_index, block.residues, block.offsets)))
        search_chunk = partial(_search_chunk, block, first_subject, index, max_hits + _EXTRA_SUBJECTS)
        parts = [table]
        for chunk_index, part in enumerate(parallel_map(search_chunk, chunks)):
            report_progress("Searching proteins", (block_index + chunk_index / len(chunks)) / len(blocks))
            parts.append(part)
        table = _keep_best_rows(np.concatenate(parts), max_hits)
    query, subject, score, identity_count, column_count, query_start, query_end, subject_start, subject_end = table.T
    bit_scores, query_lengths = compute_bit_scores(score), queries.lengths[query]
    evalues = compute_evalues(bit_scores, query_lengths, subjects.residue_count)
    hits = ProteinHits(
        query, subject, bit_scores, evalues, identity_count / column_count,
        query_start, query_end, query_lengths, subject_start, subject_end, subjects.lengths[subject],
    )  # fmt: skip
    return hits.take(evalues <= max_evalue)


def _keep_best_rows(table: Ints, max_hits: int) -> Ints:
    table = table[np.lexsort((table[:, 1], -table[:, 2], table[:, 0]))]
    return table[np.arange(len(table)) - np.searchsorted(table[:, 0], table[:, 0]) < max_hits]


def _search_chunk(
    block: ProteinSequences, first_subject: int, index: SeedIndex, max_count: int, chunk: tuple[int, ProteinSequences]
) -> Ints:
    first_query, queries = chunk
    matrix = get_score_matrix()
    table = _align_queries(queries.residues, queries.offsets, block.residues, block.offsets, index, matrix, max_count)
    table[:, :2] += first_query, first_subject
    return table


@kernel
def _align_queries(
    queries: Codes, query_offsets: Ints, residues: Codes, offsets: Ints, index: SeedIndex, matrix: Ints, max_count: int
) -> Ints:
    """Return a row of `_FIELD_COUNT` values for each alignment, with up to `max_count` for each query."""
    table, row_count = np.empty(((len(query_offsets) - 1) * max_count, _FIELD_COUNT), np.int64), 0
    for query_index in range(len(query_offsets) - 1):
        query = queries[query_offsets[query_index] : query_offsets[query_index + 1] - 1]
        profile = build_profile(query, matrix)
        segments = find_segments(query, profile, residues, index)
        for _, subject_index, position, query_anchor in _rank_subjects(segments, offsets)[:max_count]:
            subject = residues[offsets[subject_index] : offsets[subject_index + 1] - 1]
            subject_anchor = position - offsets[subject_index]
            alignment = align_from_anchor(query, profile[1:], subject, query_anchor, subject_anchor, _TRIAL_X_DROP)
            score, _, _, query_start, query_end, subject_start, subject_end = alignment
            if score < _MIN_TRIAL_SCORE:
                continue
            head, tail = min(query_start, subject_start), min(len(query) - query_end, len(subject) - subject_end)
            if max(head, tail) > _MAX_UNALIGNED_RESIDUES:
                alignment = align_from_anchor(query, profile[1:], subject, query_anchor, subject_anchor, _FINAL_X_DROP)
            for column, value in enumerate((query_index, subject_index, *alignment)):
                table[row_count, column] = value
            row_count += 1
    return table[:row_count].copy()


@kernel
def build_profile(query: Codes, matrix: Ints) -> Ints:
    """Return the scores of each residue of `query` against every residue code, between two rows of a separator."""
    profile = np.full((len(query) + 2, len(matrix)), matrix[SEPARATOR, SEPARATOR], np.int8)
    for index, correction in enumerate(compute_bias_corrections(query, matrix)):
        for code in range(SEPARATOR):
            profile[index + 1, code] = matrix[query[index], code] + correction
    return profile


@kernel
def _rank_subjects(segments: list[tuple[int, int, int]], offsets: Ints) -> list[tuple[int, int, int, int]]:
    """Return (negated total score, subject, position, query position) of each subject's best segment, sorted."""
    subjects = [(0, 0, 0, 0)][:0]
    subject = best_score = -1
    for position, query_position, score in sorted(segments):
        if subject < 0 or position >= offsets[subject + 1]:
            subject, best_score = int(np.searchsorted(offsets, position, "right")) - 1, 0
            subjects.append((0, subject, 0, 0))
        total, _, anchor, query_anchor = subjects[-1]
        if score > best_score:
            best_score, anchor, query_anchor = score, position, query_position
        subjects[-1] = total - score, subject, anchor, query_anchor
    return sorted(subjects)

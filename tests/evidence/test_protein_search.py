from dataclasses import astuple

import numpy as np
import pytest

from guiapp.evidence import protein_search
from guiapp.evidence.proteins import ProteinSequences
from guiapp.evidence.scoring import GAP_EXTEND, GAP_OPEN, compute_bit_scores, get_score_matrix
from guiapp.runtime.jobs import Cancelled, Job, job_context
from tests.proteins import make_protein, mutate_protein


def search_texts(queries, subjects, **options):
    return protein_search.search_proteins(*map(ProteinSequences.from_texts, (queries, subjects)), **options)


def compute_smith_waterman_score(query, subject):
    query, subject = (ProteinSequences.from_texts([text]).residues[1:-1] for text in (query, subject))
    profile = protein_search.build_profile(query, get_score_matrix())[1:-1].tolist()
    best, above, vertical = 0, [0] * (len(subject) + 1), [-999] * (len(subject) + 1)
    for scores in profile:
        row, horizontal = [0], -999
        for column, residue in enumerate(subject, 1):
            horizontal = max(horizontal, row[-1] - GAP_OPEN) - GAP_EXTEND
            vertical[column] = max(vertical[column], above[column] - GAP_OPEN) - GAP_EXTEND
            row.append(max(0, above[column - 1] + scores[residue], horizontal, vertical[column]))
        best, above = max(best, *row), row
    return best


@pytest.mark.parametrize("seed", range(12))
def test_score_equals_smith_waterman(seed):
    rng = np.random.default_rng(seed)
    core = make_protein(rng, 150)
    query = make_protein(rng, 3 * seed) + core
    subject = mutate_protein(rng, core, 0.4, 0.03) + make_protein(rng, 20)
    (bit_score,) = search_texts([query], [make_protein(rng, 200), subject]).bit_score
    assert bit_score == pytest.approx(compute_bit_scores(np.array(compute_smith_waterman_score(query, subject))))


def test_ranges_and_identity_count_gaps():
    protein = make_protein(np.random.default_rng(0), 200)
    hits = search_texts(["", protein[20:100] + protein[105:180]], ["MK", protein.lower()])
    assert (hits.query.tolist(), hits.subject.tolist()) == ([1], [1])
    assert [hits.query_start[0], hits.query_end[0], hits.query_length[0]] == [0, 155, 155]
    assert [hits.subject_start[0], hits.subject_end[0], hits.subject_length[0]] == [20, 180, 200]
    assert hits.identity[0] == pytest.approx(155 / 160)


def test_hits_are_ranked_and_independent_of_blocks(monkeypatch):
    rng = np.random.default_rng(1)
    queries = [make_protein(rng, 120) for _ in range(10)]
    subjects = [mutate_protein(rng, query, rate) for rate in (0.45, 0.0, 0.2) for query in queries]
    expected = search_texts(queries, subjects, max_hits=2)
    assert expected.subject.tolist() == [index + offset for index in range(10) for offset in (10, 20)]
    monkeypatch.setattr(protein_search, "_BLOCK_RESIDUES", 500)
    monkeypatch.setattr(protein_search, "_CHUNK_RESIDUES", 300)
    np.testing.assert_array_equal(astuple(search_texts(queries, subjects, max_hits=2)), astuple(expected))


def test_unrelated_and_low_complexity_proteins_have_no_hits():
    rng = np.random.default_rng(2)
    queries, subjects = (
        [make_protein(rng, 300) for _ in range(50)] + ["".join(rng.choice(list("AAPR"), 200)), "Q" * 5000]
        for _ in range(2)
    )
    assert not search_texts(queries, subjects, max_evalue=1e-5)
    assert not search_texts([], subjects)


def test_search_is_cancellable():
    with job_context(Job(is_cancelled=lambda: True)), pytest.raises(Cancelled):
        search_texts(["MKV"], ["MKV"])

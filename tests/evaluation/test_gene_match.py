import pytest
from hypothesis import given
from hypothesis import strategies as st

from guiapp.evaluation.gene_match import GeneMatch, compute_exact_recall, is_pseudo_or_partial
from guiapp.genome.features import Features
from tests.evaluation.annotated import make_gene


@st.composite
def generate_gene(draw):
    edges = sorted(draw(st.lists(st.integers(0, 7), min_size=2, max_size=5, unique=True)))
    qualifiers = draw(st.sampled_from([{}, {}, {"pseudo": "true"}]))
    strand, seqid = draw(st.sampled_from([1, -1])), draw(st.sampled_from("ab"))
    return make_gene(*edges[: len(edges) // 2 * 2], strand=strand, seqid=seqid, **qualifiers)


def compute_naive_scores(reference, predicted):
    def collect_stops(features):
        return {(f.seqid, f.strand, f.end if f.strand > 0 else f.start) for f in features}

    def collect_exons(features):
        return {(f.seqid, piece) for f in features for piece in f.pieces}

    def collect_bases(features):
        return {(seqid, p.strand, base) for seqid, p in collect_exons(features) for base in range(p.start, p.end)}

    intact = [f for f in reference if not f.get("pseudo")]
    excluded_bases = collect_bases(f for f in reference if f.get("pseudo"))

    def is_scored(gene):
        bases = collect_bases([gene])
        return collect_stops([gene]) <= collect_stops(intact) or len(bases & excluded_bases) <= len(bases) / 2

    scored = list(filter(is_scored, predicted))
    exact = [f for f in scored if any(collect_exons([f]) == collect_exons([gene]) for gene in intact)]
    stop_count = len(collect_stops(intact)) + len(collect_stops(scored))
    scores = {"exact_f1": 200 * len(collect_stops(exact)) / max(stop_count, 1)}
    for level, collect in (("stop", collect_stops), ("exon", collect_exons), ("base", collect_bases)):
        expected, actual = collect(intact), collect(scored)
        scores[f"{level}_recall"] = 100 * len(expected & actual) / max(len(expected), 1)
        scores[f"{level}_precision"] = 100 * len(expected & actual) / max(len(actual), 1)
    return scores


@given(st.lists(generate_gene(), max_size=12), st.lists(generate_gene(), max_size=12), st.integers(0, 4))
def test_scores_match_naive_implementation(reference, predicted, shared_count):
    predicted += reference[:shared_count]
    scores = GeneMatch(Features.from_features(reference), Features.from_features(predicted)).compute_scores()
    expected = compute_naive_scores(reference, predicted)
    assert {key: scores[key] for key in expected} == pytest.approx(expected, abs=0.006)


def test_pseudo_and_partial_flags_require_exact_qualifier_keys():
    flagged = [{"pseudo": ""}, {"ID": "a", "pseudogene": "unitary"}, {"ID": "b", "partial": "true"}]
    unflagged = [{}, {"pseudo": "false"}, {"not_pseudo": "true"}, {"note": "pseudo=true"}, {"partial": "00"}]
    genes = Features.from_features(make_gene(0, 9, **qualifiers) for qualifiers in unflagged + flagged)
    assert is_pseudo_or_partial(genes).tolist() == [False] * 5 + [True] * 3


def test_verified_start_recall_counts_only_exact_predictions():
    verified = Features.from_features([make_gene(0, 90), make_gene(100, 190)])
    predicted = Features.from_features([make_gene(0, 90), make_gene(130, 190), make_gene(300, 390)])
    assert compute_exact_recall(verified, predicted) == 50

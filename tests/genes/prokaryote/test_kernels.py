"""Compares each kernel with a naive implementation."""

from itertools import combinations, pairwise

import numpy as np
import pytest

from guiapp.genes.common.network import Network
from guiapp.genes.prokaryote import composition, motifs, shine_dalgarno, signals
from guiapp.genes.prokaryote.blocks import SPACER_LENGTH
from guiapp.genes.prokaryote.candidates import ATG, GTG, MIN_CDS_LENGTH, TTG, UNKNOWN_KMER, get_block_candidates
from guiapp.genes.prokaryote.coding import compute_coding_scores, compute_relative_scores, score_windows
from guiapp.genes.prokaryote.gc_levels import get_gc_level
from guiapp.genes.prokaryote.learning import count_background
from guiapp.genes.prokaryote.model import load_pretrained_weights
from guiapp.genes.prokaryote.motifs import MotifModel
from guiapp.genes.prokaryote.schedule import schedule_intervals
from guiapp.genome.bases import encode_bases, reverse_complement
from guiapp.genome.genetic_code import get_genetic_code
from guiapp.genome.orfs import START, classify_codons, find_orfs
from tests.dna import generate_dna, make_genome

TEXTS = [b"A", b"N" * 300, generate_dna(70, 3), generate_dna(1500, 1, 0.6) + b"NN" + generate_dna(900, 2)]
TEXTS.append(b"ATG" + b"GCA" * 30)  # Its partial start coincides with a start codon.


@pytest.fixture(params=TEXTS, ids=len)
def text(request):
    return request.param


@pytest.fixture
def candidates(text):
    return get_block_candidates(make_genome(text), 0, get_genetic_code())


def test_starts_match_naive_implementation(text, candidates):
    expected = []
    for strand in (text, reverse_complement(text)):
        for position in range(len(strand)):
            protein = get_genetic_code().translate(strand[position:])
            length = 3 * (protein.index("*") + 1 if "*" in protein else len(protein))
            if length >= MIN_CDS_LENGTH and b"N" * 10 not in strand:
                expected += [(length, False)] * (strand[position : position + 3] in (b"ATG", b"GTG", b"TTG"))
                expected += [(length, True)] * (position < 3)
    assert sorted(zip(candidates.length.tolist(), candidates.partial5.tolist(), strict=True)) == sorted(expected)


@pytest.mark.parametrize("seed", range(4))
def test_orfs_match_generic_search_around_gaps_and_ambiguity_codes(seed):
    random, code = np.random.default_rng(seed), get_genetic_code()
    insertions = b"TRA", b"TYA", b"N", b"n" * 9, b"N" * 10, b"N" * 11 + b"ATG", b"NANNCN", b"YAR" + b"N" * 30
    text = b"".join(generate_dna(random.integers(1, 300), i, 0.65) + insertions[i % 8] for i in random.permutation(40))
    candidates = get_block_candidates(make_genome(text), 0, code)
    text = b"N" * SPACER_LENGTH + text + b"N" * SPACER_LENGTH
    text += reverse_complement(text)
    kinds = classify_codons(encode_bases(text), code, np.isin(np.arange(64), (ATG, GTG, TTG)), text)
    orfs, expected = find_orfs(kinds, MIN_CDS_LENGTH), []
    for first, end, partial5, partial3 in zip(orfs.start, orfs.end, orfs.partial5, orfs.partial3, strict=True):
        starts = [first] * int(partial5) + [x for x in range(first, end - MIN_CDS_LENGTH + 1, 3) if kinds[x] == START]
        expected += [(start, first, end, partial5, partial3) for start in starts]
    orfs = candidates.orfs.take(candidates.orf_index)
    actual = zip(candidates.start, orfs.start, orfs.end, orfs.partial5, orfs.partial3, strict=True)
    assert sorted(actual) == sorted(expected)


def test_motif_fit_matches_naive_expectation_step():
    random, prior = np.random.default_rng(0), MotifModel.from_consensus()
    kmers, weights = random.integers(0, UNKNOWN_KMER + 1, (50, 40), np.uint16), random.random(50)
    actual = prior.fit(kmers, weights, 1)
    model = MotifModel(prior.base_probabilities, prior.site_fractions, actual.background)
    odds = model._kmer_odds[motifs._SITE_MOTIFS, kmers[:, motifs._SITE_POSITIONS]] * model.site_fractions
    posteriors = odds * (weights / (model.no_motif_fraction + odds.sum(axis=1)))[:, None]
    expected = (posteriors.sum(axis=0) + 10 * prior.site_fractions) / (weights.sum() + 10)
    np.testing.assert_allclose(actual.site_fractions, expected)


def test_best_start_matches_argmax(candidates):
    scores = np.random.default_rng(0).integers(-2, 2, len(candidates.start)).astype(np.float32)
    assert candidates.select_best(scores).tolist() == [
        a + scores[a:b].argmax() for a, b in pairwise(candidates.offsets)
    ]


def test_coding_scores_match_naive_sums(candidates):
    tables, kmers = load_pretrained_weights().profile.generic.coding, candidates.kmers
    levels = get_gc_level(candidates.gc[:, 0])
    rows = list(zip(levels[candidates.orf_index], candidates.start, candidates.end, strict=True))
    stop = np.where(candidates.orfs.partial3, 0, 3)[candidates.orf_index]
    expected = np.array([tables[t, kmers[a + 5 : b - s : 3]].sum() for (t, a, b), s in zip(rows, stop, strict=True)])
    assert np.allclose(compute_coding_scores(candidates, tables, levels), expected, atol=1e-3)
    relative = compute_relative_scores(candidates, tables)
    assert np.allclose(candidates.compute_deficits(relative), candidates.compute_deficits(expected), atol=1e-3)
    windows = score_windows(kmers, tables, levels[candidates.orf_index], candidates.start, 4)
    assert np.allclose(windows, [tables[t, kmers[a + 5 : a + 17 : 3]].sum() for t, a, _ in rows], atol=1e-4)


def test_background_counts_both_strands(candidates):
    expected = np.bincount(candidates.kmers, minlength=UNKNOWN_KMER + 1)[:UNKNOWN_KMER]
    assert np.array_equal(count_background([candidates]), expected)


def iter_naive_columns(kmers, start):
    """Yield, for each k-mer group, the columns that a start reads."""
    base = 0
    for group in signals.KMER_GROUPS.values():
        columns = []
        for band in group.bands:
            band_kmers = (int(kmers[start + position]) for position in band)
            columns += [base + kmer % 4**group.length for kmer in band_kmers if kmer != UNKNOWN_KMER]
            base += 4**group.length
        yield columns


def test_signal_kmer_counts_and_scores_match_naive_implementation(candidates):
    model, folds = load_pretrained_weights().profile.signals, signals._assign_folds(candidates)
    probabilities = np.random.default_rng(0).random(len(candidates.start))
    counts, scores = (
        np.zeros((*model.kmer_log_odds.shape, 2)),
        np.zeros((len(signals.KMER_GROUPS), len(probabilities))),
    )
    for row, start in enumerate(candidates.start):
        for group, columns in enumerate(iter_naive_columns(candidates.kmers, start)):
            np.add.at(counts[folds[row]], np.array(columns, int), [probabilities[row], 1 - probabilities[row]])
            scores[group, row] = model.kmer_log_odds[folds[row], columns].sum() * (not candidates.partial5[row])
    assert np.allclose(signals._count_examples((candidates, probabilities))[0], counts)
    assert np.allclose(model.score(candidates).groups, scores, atol=1e-4)


def test_signal_scores_exclude_counts_of_same_fold():
    counts = np.zeros((signals.FOLD_COUNT, signals.SignalModel.create_untrained().kmer_log_odds.shape[1], 2))
    counts[0, 14, 0] = counts[0, 46, 1] = 500
    scores = signals._estimate_kmer_log_odds(counts)
    assert not scores[0].any()
    assert (scores[1:, 14] > 3).all()


def test_motif_odds_match_naive_implementation(candidates):
    model, expected = load_pretrained_weights().profile.signals.motifs, np.zeros((2, len(candidates.start)))
    sites = [(index, position) for index, motif in enumerate(motifs._MOTIFS) for position in motif.ends]
    for row, start in enumerate(candidates.start):
        for (index, position), fraction in zip(sites, model.site_fractions, strict=True):
            kmer = int(candidates.kmers[start + position])
            bases = [kmer >> shift & 3 for shift in range(10, -1, -2)]
            odds = np.prod(model.base_probabilities[index, range(6), bases] / model.background[bases])
            expected[index // 2, row] += fraction * (1 if kmer == UNKNOWN_KMER else odds)
    assert np.allclose(model.compute_odds(candidates), expected, rtol=1e-3, atol=1e-5)


def test_best_site_reports_motif_and_spacer():
    candidates = get_block_candidates(
        make_genome(b"C" * 50 + b"GGAGGT" + b"C" * 6 + b"ATG" + b"C" * 90), 0, get_genetic_code()
    )
    start = SPACER_LENGTH + 62
    model = MotifModel.from_consensus()
    assert model.find_best_site(candidates.kmers, start) == ("Shine-Dalgarno", "GGAGGT", 6, True)
    assert model.find_best_site(candidates.kmers, start + 60) is None


def test_shine_dalgarno_score_matches_naive_implementation(candidates):
    scores, expected = shine_dalgarno._build_pair_scores(), []
    for start in candidates.start:
        options = []
        for first in range(-18, -11):
            kmers = candidates.kmers[start + first :][:11]
            pairs = [scores[step, 4 if kmer == UNKNOWN_KMER else kmer % 4] for step, kmer in enumerate(kmers)]
            options += [max(0, sum(pairs[a:b])) - 0.4 * abs(first + 15) for a, b in combinations(range(12), 2)]
        expected.append(max(options))
    assert np.allclose(shine_dalgarno.score_shine_dalgarno(candidates.kmers, candidates.start), expected, atol=1e-4)


def test_composition_matches_naive_implementation():
    text = generate_dna(1500, 4, 0.7)
    candidates = get_block_candidates(make_genome(text), 0, get_genetic_code())
    actual, position = composition.measure_composition(candidates), candidates.start - SPACER_LENGTH
    rows = np.flatnonzero((position > 40) & (position < len(text) - 40))
    assert len(rows) > 10
    for name, (bases, first, kmer_count) in composition.WINDOWS.items():
        for row in rows:
            window, gc = (text[position[row] + first :][: 6 * kmer_count], candidates.gc[candidates.orf_index[row], 0])
            excess = [window.count(b) / len(window) - (gc if b in b"GC" else 1 - gc) / 2 for b in bases]
            assert actual[name][row] == pytest.approx(sum(excess), abs=1e-5)


@pytest.mark.parametrize("count", [0, 1, 9, 10])
def test_schedule_matches_exhaustive_search(count):
    random = np.random.default_rng(count)
    low, weight = random.integers(0, 30, count), random.normal(1, 1, count)
    high = low + random.integers(1, 10, count)

    def is_disjoint(rows):
        return all(high[a] <= low[b] or high[b] <= low[a] for a, b in combinations(rows, 2))

    subsets = (list(rows) for size in range(count + 1) for rows in combinations(range(count), size))
    selected = schedule_intervals(low, high, weight)
    assert is_disjoint(selected)
    assert weight[selected].sum() == pytest.approx(max(weight[rows].sum() for rows in filter(is_disjoint, subsets)))


@pytest.mark.parametrize("rows", [0, 1, 700])
def test_network_matches_naive_implementation(rows):
    random = np.random.default_rng(rows)
    means, hidden, output = (random.normal(size=shape).astype(np.float32) for shape in (7, (5, 8), 5))
    network, table = (Network(np.array(list("abcdefg")), means, hidden, output), random.normal(size=(7, rows)))

    def run_naive_network(table):
        sums = hidden[:, :-1] @ table + hidden[:, -1:]
        return output[0] * sums[0] + output[1:] @ np.maximum(sums[1:], 0)

    inputs = dict(zip("abcdefg", table, strict=True))
    assert np.allclose(network(inputs), run_naive_network(table), atol=1e-4)
    for row in range(min(rows, 5)):
        parts = sum(network.compute_contributions(inputs, row).values())
        assert parts == pytest.approx(run_naive_network(table)[row] - run_naive_network(means[:, None])[0], abs=1e-4)

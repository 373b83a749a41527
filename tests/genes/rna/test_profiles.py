import numpy as np
import pytest

from guiapp.genes.rna.profile import Profile, align_in_range
from guiapp.genome.bases import encode_bases
from tests.dna import generate_dna
from tests.genes.rna.genes import (
    FLANK_LENGTH,
    add_flanks,
    find_confident,
    get_example_gene,
    list_example_candidates,
    load_example,
    mutate_bases,
)


def score_naively(profile, bases):
    """Gotoh's recurrence on full matrices."""
    best, insertion, deletion = np.full((3, len(profile) + 1, len(bases) + 1), -np.inf)
    for j, i in np.ndindex(best.shape):
        insert_open, insert_extend, delete_open, delete_extend = profile.gap_scores[max(j - 1, 0)]
        best[j, i] = -20 if i and j else 0
        if i:
            insertion[j, i] = max(best[j, i - 1] + insert_open, insertion[j, i - 1] + insert_extend)
        if j:
            deletion[j, i] = max(best[j - 1, i] + delete_open, deletion[j - 1, i] + delete_extend)
        match = best[j - 1, i - 1] + profile.match_scores[j - 1, bases[i - 1]] if i and j else -np.inf
        best[j, i] = max(best[j, i], match, insertion[j, i], deletion[j, i])
    return max(best[-1].max(), best[:, -1].max(), best.max() - 20)


@pytest.mark.parametrize("seed", range(4))
def test_alignment_equals_naive_recurrence(seed):
    consensus, random = generate_dna(50, seed), np.random.default_rng(seed)
    match_scores = np.where(encode_bases(consensus)[:, None] == np.arange(5), 1.2, -1.5).astype(np.float32)
    profile = Profile(match_scores, -random.uniform([3, 0.1, 3, 0.1], [5, 0.5, 5, 0.5], (50, 4)).astype(np.float32))
    bases = encode_bases(b"ACGTA" + consensus[:15] + b"TTTTTT" + consensus[15:30] + consensus[34:] + b"GGC")
    alignment = align_in_range(profile, bases, 0, len(bases))
    assert alignment.score == pytest.approx(score_naively(profile, bases), abs=1e-3)
    assert (alignment.start, alignment.end, np.count_nonzero(alignment.positions < 0)) == (5, len(bases) - 3, 4)


def test_example_rrnas_match_the_annotation():
    annotated = load_example().annotations[0].features.select_kind("rRNA")
    calls = [candidate.feature for candidate in list_example_candidates() if candidate.feature.kind == "rRNA"]
    assert [call.get("product").split()[0] for call in calls] == ["16S", "23S", "5S"] * 2
    for call, gene in zip(calls, annotated, strict=True):
        assert max(abs(call.start - gene.start), abs(call.end - gene.end)) < 0.03 * gene.size
        assert (call.strand, call.partial5, call.partial3) == (gene.strand, False, False)


def test_rrna_is_partial_at_contig_ends_and_gaps():
    bases, _ = get_example_gene("16S ribosomal RNA")
    first, second = (call.feature for call in find_confident(add_flanks(bases[:600] + b"N" * 50 + bases[650:])))
    assert (first.end, first.partial5, first.partial3) == (FLANK_LENGTH + 600, False, True)
    assert (second.start, second.partial5, second.partial3) == (FLANK_LENGTH + 650, True, False)
    (call,) = find_confident(bases[500:900])
    assert (call.feature.size, call.feature.partial5, call.feature.partial3) == (400, True, True)


def test_diverged_rrna_with_an_intervening_sequence_is_one_gene():
    bases, _ = get_example_gene("23S ribosomal RNA")
    gene = mutate_bases(bases[:1200] + generate_dna(400, 3) + bases[1200:], 0.1)
    (call,) = find_confident(add_flanks(gene))
    assert (call.feature.start, call.feature.end) == pytest.approx((FLANK_LENGTH, FLANK_LENGTH + len(gene)), abs=15)


def test_tmrna_in_both_arrangements():
    bases, _ = get_example_gene("transfer-messenger RNA")
    assert (bases[:4], bases[-8:-3]) == (b"GGGG", b"CTCCA")
    (call,) = find_confident(add_flanks(bases[-100:] + generate_dna(20, 3) + bases[:-100]))
    assert call.feature.kind == "tmRNA"
    assert "permuted" in call.feature.get("note")
    assert find_confident(add_flanks(bases[-100:])) == []

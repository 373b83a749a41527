from itertools import combinations, pairwise, starmap

import numpy as np
import pytest

from guiapp.genes.common.finder import PredictionOptions
from guiapp.genes.eukaryote import mea_decoding
from guiapp.genes.eukaryote.exons import EXON, INTERGENIC
from guiapp.genes.eukaryote.introns import INTRON_ARC
from guiapp.genes.eukaryote.lengths import MIN_NONCODING_LENGTH

INTRON_STATE, MAX_INTRON = 16, 250


def generate_arcs(random, count=9):
    """Return exons, and about half of the introns that could join them."""
    exons = np.zeros(count, EXON)
    exons["start"] = np.sort(random.choice(900, count, replace=False))
    exons["end"] = exons["start"] + random.integers(10, 90, count)
    exons["left_states"], exons["right_states"] = (random.choice([s, INTRON_STATE], count) for s in (0b0101, 0b0011))
    exons["posterior"], exons["p_beyond"] = random.random((2, count))
    exons["coding_posterior"] = mea_decoding.MIN_BASE_POSTERIOR
    ranges = sorted({(a["end"], b["start"]) for a, b in combinations(exons, 2)})
    ranges = [(start, end) for start, end in ranges if end - start >= MIN_NONCODING_LENGTH and random.random() < 0.5]
    introns = np.zeros(len(ranges), INTRON_ARC)
    introns["start"], introns["end"] = np.transpose(ranges)
    introns["posterior"] = random.random(len(introns))
    return exons, introns


def is_valid(chain):
    regions = [(a["right_states"] & b["left_states"], b["start"] - a["end"]) for a, b in pairwise(chain)]
    is_complete = not len(chain) or max(chain[0]["left_states"], chain[-1]["right_states"]) <= INTERGENIC
    return is_complete and all(
        state and MIN_NONCODING_LENGTH <= size <= (MAX_INTRON if state == INTRON_STATE else 999)
        for state, size in regions
    )


@pytest.mark.parametrize("has_introns", [False, True])
@pytest.mark.parametrize("seed", range(20))
def test_decoding_matches_exhaustive_search(seed, has_introns):
    exons, introns = generate_arcs(np.random.default_rng(seed))
    posteriors = {(start, end): p for start, end, p in introns[["start", "end", "posterior"]].tolist()}

    def compute_intron_gain(left, right):
        posterior = posteriors.get((left["end"], right["start"]), -np.inf)
        explicit_gain = mea_decoding.INTRON_WEIGHT * (posterior - mea_decoding.MIN_INTRON_POSTERIOR)
        return max(explicit_gain, -mea_decoding.UNLIKELY_INTRON_PENALTY * (1 - left["p_beyond"]))

    def compute_gain(chain):
        pairs = [(a, b) for a, b in pairwise(chain) if has_introns and a["right_states"] == INTRON_STATE]
        return (chain["posterior"] - mea_decoding.MIN_EXON_POSTERIOR).sum() + sum(starmap(compute_intron_gain, pairs))

    chains = (exons[list(rows)] for count in range(len(exons) + 1) for rows in combinations(range(len(exons)), count))
    options = PredictionOptions(max_intron=MAX_INTRON)
    decoded = mea_decoding.decode_gene_structures(exons, np.empty(0, int), options, introns if has_introns else None)
    assert is_valid(decoded)
    assert compute_gain(decoded) == pytest.approx(max(map(compute_gain, filter(is_valid, chains))), abs=1e-5)


@pytest.mark.parametrize("field", ["posterior", "intron_posterior", "coding_posterior"])
def test_confidence_falls_with_one_uncertain_part(field):
    chain = np.zeros(6, EXON)
    chain["start"], chain["end"], chain["gene"] = 200 * np.arange(6), 200 * np.arange(6) + 99, np.arange(6) // 3
    chain["posterior"] = chain["intron_posterior"] = chain["coding_posterior"] = 1
    chain[field][4] = 0.4
    certain, uncertain = mea_decoding.compute_confidences(chain)
    assert 0.5 < uncertain < 0.85 < certain == 1

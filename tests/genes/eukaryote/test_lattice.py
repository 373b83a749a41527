from dataclasses import replace

import numpy as np
import pytest

from guiapp.genes.eukaryote import lattice
from guiapp.genes.eukaryote.exons import StrandScores, find_candidate_exons
from guiapp.genes.eukaryote.lengths import HEAD_LENGTH, TAIL_RATES
from guiapp.genes.eukaryote.pretrained import load_models
from guiapp.genes.eukaryote.region import Region
from guiapp.genes.eukaryote.strand import build_strands
from tests.dna import generate_dna

GENERAL = load_models()["general"]
MODEL = replace(GENERAL, coding=np.full_like(GENERAL.coding, 0.03))


def compute_naive_posteriors(strands, length):
    """Sum over gene structures by linking every pair of exons."""
    candidates = [find_candidate_exons(StrandScores.from_strand(strand, MODEL), MODEL, None) for strand in strands]
    exons, flanks = (np.concatenate(parts, axis=-1) for parts in zip(*candidates, strict=True))
    links = np.zeros((len(exons), len(exons)))
    for a, b in np.argwhere(
        (exons["right_states"][:, None] & exons["left_states"] > 0) & (exons["end"][:, None] <= exons["start"])
    ):
        state = int(exons["right_states"][a] & exons["left_states"][b]).bit_length() - 1
        region_type = lattice._get_state_types(MODEL)[state]
        distance = exons["start"][b] - exons["end"][a]
        is_long = int(distance >= HEAD_LENGTH)
        odds = (
            np.exp(MODEL.noncoding_tails[region_type] - distance * TAIL_RATES).sum()
            if is_long
            else np.exp(MODEL.noncoding_heads[region_type, distance])
        )
        links[a, b] = odds * np.exp(flanks[1, is_long, a] + flanks[0, is_long, b])
    odds = np.exp(exons["score"])
    forward = np.exp(lattice._score_segment_edges(MODEL, exons["left_states"], exons["start"], is_left=True))
    backward = closing = np.exp(
        lattice._score_segment_edges(MODEL, exons["right_states"], length - exons["end"], is_left=False)
    )
    backward = backward.copy()
    for row in np.argsort(exons["start"]):
        forward[row] += (forward * odds) @ links[:, row]
    for row in np.argsort(-exons["start"]):
        backward[row] += links[row] @ (backward * odds)
    total = forward * odds @ closing + np.exp(lattice._score_exonless_segments(MODEL, np.array([length]))[0])
    return exons, forward * odds * backward / total, np.log(total)


@pytest.mark.parametrize("seed", range(3))
def test_posteriors_match_naive_implementation(seed):
    strands = build_strands(0, generate_dna(3000, seed), soft_masked=False)
    likely, log_odds = lattice.find_likely_exons(Region(strands), MODEL)
    exons, posteriors, expected = compute_naive_posteriors(strands, 3000)
    key = ["start", "end", "strand", "phase", "site5", "site3"]
    naive = dict(zip(exons[key].tolist(), posteriors, strict=True))
    assert len(likely) > 30
    assert log_odds == pytest.approx(expected, abs=1e-3)
    assert likely["posterior"] == pytest.approx([naive[exon] for exon in likely[key].tolist()], rel=2e-3)
    assert likely["posterior"].sum() == pytest.approx(posteriors.sum(), abs=0.05)

from collections import defaultdict
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest

from guiapp.genes.eukaryote.exons import INTERGENIC
from guiapp.genes.eukaryote.introns import INTRON_ARC, Nodes, _fill_introns
from guiapp.genes.eukaryote.lattice import MIN_POSTERIOR
from guiapp.genes.eukaryote.lengths import HEAD_LENGTH, MIN_NONCODING_LENGTH
from guiapp.genes.eukaryote.network_inputs import ScoredRegion
from guiapp.genes.eukaryote.path_sums import Arcs, Hosts
from guiapp.genes.eukaryote.pretrained import GENERAL, load_models
from guiapp.genes.eukaryote.region import Region
from guiapp.genes.eukaryote.strand import build_strands
from tests.dna import generate_dna


def iter_paths(arcs, first, last):
    if first == last:
        yield []
    for arc in np.flatnonzero((arcs.sources == first) & (arcs.targets <= last)):
        yield from ([arc, *path] for path in iter_paths(arcs, arcs.targets[arc], last))


@pytest.mark.parametrize("seed", range(5))
def test_arc_posteriors_match_path_enumeration(seed):
    random = np.random.default_rng(seed)
    pairs = np.sort([[0, 8], *(random.choice(9, 2, replace=False) for _ in range(25))])
    sources, targets = pairs.T.copy()
    arcs, scores = Arcs(sources, targets, np.argsort(sources), node_count=9), random.normal(0, 2, len(pairs))
    weights, total = np.zeros(len(pairs)), 0
    for path in iter_paths(arcs, 0, 8):
        weights[path] += np.exp(scores[path].sum())
        total += np.exp(scores[path].sum())
    np.testing.assert_allclose(arcs.compute_posteriors(scores), weights / total, atol=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_nested_posteriors_match_path_enumeration(seed):
    random, host_pairs = np.random.default_rng(seed), [(0, 4), (0, 6), (4, 8), (2, 7)]
    chain = list(pairwise(range(9)))
    pairs = np.sort([*host_pairs, *chain, *(random.choice(9, 2, replace=False) for _ in range(10))])
    sources, targets = pairs.T.copy()
    arcs, scores = Arcs(sources, targets, np.argsort(sources), node_count=9), random.normal(0, 1, len(pairs))
    is_chain = np.isin(np.arange(len(pairs)), len(host_pairs) + np.arange(len(chain)))
    scores[is_chain] = 0
    hosts = Hosts(np.arange(4), sources[:4] + 1, targets[:4] - 1)
    weights, nesting_weights, total = np.zeros(len(pairs)), np.zeros(len(pairs)), 0
    for path in iter_paths(arcs, 0, 8):
        rows = [arc for arc in path if arc in hosts.rows]
        for inner_paths in product(*(iter_paths(arcs, hosts.first_nodes[r], hosts.last_nodes[r]) for r in rows)):
            used = [arc for part in (path, *inner_paths) for arc in part]
            is_nesting = np.array([not is_chain[part].all() for part in inner_paths], bool)
            total += (weight := np.exp(scores[used].sum() - is_nesting.sum()))
            weights[used] += weight
            nesting_weights[rows] += weight * is_nesting
    posteriors, nesting_posteriors = arcs.compute_nested_posteriors(scores, hosts, penalty=1)
    np.testing.assert_allclose(posteriors[~is_chain], weights[~is_chain] / total, atol=3 * MIN_POSTERIOR)
    np.testing.assert_allclose(nesting_posteriors, nesting_weights / total, atol=3 * MIN_POSTERIOR)
    assert nesting_weights.any()


def generate_nodes(random, count=60):
    positions = np.sort(random.choice(8 * HEAD_LENGTH, count, replace=False))
    states, segments = random.choice([16, 32, 48], count).astype(np.int32), positions // (5 * HEAD_LENGTH)
    flanks, sums = random.normal(0, 1, (2, count)), random.normal(0, 3, count)
    return Nodes(positions, states, np.arange(count), segments, flanks, sums)


@pytest.mark.parametrize("seed", range(5))
def test_intron_pairing_matches_all_pairs(seed):
    random = np.random.default_rng(seed)
    exits, entries, totals = generate_nodes(random), generate_nodes(random), np.array([2.0, 4.0])
    length_scores = -3 - 4 * np.arange(3 * HEAD_LENGTH) / HEAD_LENGTH
    hinted = np.unique(random.choice(exits.positions, 100) << 32 | random.choice(entries.positions, 100))
    expected, hint_only_count = [], 0
    for left, right in np.ndindex(len(exits.positions), len(entries.positions)):
        start, end, segment = exits.positions[left], entries.positions[right], exits.segments[left]
        is_compatible = exits.states[left] & entries.states[right] and segment == entries.segments[right]
        if is_compatible and end - start >= MIN_NONCODING_LENGTH:
            is_long = int(end - start >= HEAD_LENGTH)
            score = length_scores.take(end - start, mode="clip") + exits.flanks[is_long, left]
            score += entries.flanks[is_long, right]
            is_likely = np.exp(exits.sums[left] + score + entries.sums[right] - totals[segment]) > MIN_POSTERIOR
            if is_likely or start << 32 | end in hinted:
                expected.append((start, end, left, right, pytest.approx(score)))
                hint_only_count += not is_likely
    introns = np.zeros(len(expected) + 5, INTRON_ARC)
    count = _fill_introns(exits, entries, totals, length_scores, hinted, introns)
    assert introns[:count][["start", "end", "left_exon", "right_exon", "score"]].tolist() == expected
    assert 0 < hint_only_count < count == _fill_introns(exits, entries, totals, length_scores, hinted, introns[:3])


def sum_structures_naively(graph, rows):
    """Return the posteriors of the exons `rows` of one strand, by linking every pair of them."""
    exons, introns = graph.exons[rows], graph.introns
    odds, _, openings, closings = graph.split_arcs(np.exp(graph.scores))
    entries, exits = graph.arcs.sources[rows], graph.arcs.targets[rows]
    odds, openings = odds[rows], np.bincount(entries, openings[rows])[entries]
    closings, intron_odds = np.bincount(exits, closings[rows])[exits], defaultdict(float)
    for intron in introns[introns["strand"] == exons["strand"][0]]:
        left, right = graph.exons[intron["left_exon"]], graph.exons[intron["right_exon"]]
        intron_odds[left["end"], left["right_states"], right["start"], right["left_states"]] += np.exp(intron["score"])
    is_first, is_last = ((exons[side] > 0) & (exons[side] <= INTERGENIC) for side in ("left_states", "right_states"))
    links = np.zeros((len(exons), len(exons)))
    for a, b in np.argwhere(exons["end"][:, None] + MIN_NONCODING_LENGTH <= exons["start"]):
        key = exons["end"][a], exons["right_states"][a], exons["start"][b], exons["left_states"][b]
        links[a, b] = closings[a] * openings[b] if is_last[a] and is_first[b] else intron_odds.get(key, 0)
    forward, backward = openings.copy(), closings.copy()
    for row in np.argsort(exons["start"]):
        forward[row] += (forward * odds) @ links[:, row]
    for row in np.argsort(-exons["start"]):
        backward[row] += links[row] @ (backward * odds)
    return forward * odds * backward / (1 + forward * odds @ closings)


@pytest.mark.parametrize("seed", range(2))
def test_graph_sums_over_the_gene_structures_of_each_strand(seed):
    general = load_models()[GENERAL]
    model = replace(general, coding=np.full_like(general.coding, 0.03))
    scored = ScoredRegion.from_region(Region(build_strands(0, generate_dna(2000, seed), soft_masked=False)), model)
    for strand in (1, -1):
        rows = np.flatnonzero(scored.graph.exons["strand"] == strand)
        assert len(rows) > 20
        np.testing.assert_allclose(
            scored.graph.compute_posteriors()[rows], sum_structures_naively(scored.graph, rows), atol=1e-5
        )

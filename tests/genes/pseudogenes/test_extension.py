"""The kernels against exhaustive search."""

import numpy as np
import pytest

from guiapp.genes.common.finder import PredictionOptions
from guiapp.genes.prokaryote.candidates import UNKNOWN_KMER
from guiapp.genes.prokaryote.training import train
from guiapp.genes.pseudogenes.block import iter_called_blocks
from guiapp.genes.pseudogenes.extension import find_fragment_pairs, sum_codon_scores
from tests.dna import make_genome
from tests.genes.pseudogenes.mutants import load_example


@pytest.fixture(scope="module")
def block():
    bases = load_example().first.get_bases(0, 12_000)
    genome = make_genome(bases[:5000] + b"N" * 20 + bases[5000:])
    return next(iter_called_blocks(train(genome), genome, 0, PredictionOptions()))


def score_codons(block, gene, start, end):
    return block.species_tables[block.table_index[gene], block.kmers[start + 2 : end + 2 : 3]].sum(dtype=float)


def test_fragments_are_open_and_end_in_stop_codons(block):
    pairs = find_fragment_pairs(block)
    assert set(pairs.shift) == {-1, 0, 1}
    for start, site, first_end, end, shift, _ in zip(*pairs, strict=True):
        assert start < site <= first_end - 3 and not (site - start) % 3 and not (end - site - shift) % 3
        first, second = block.translate(start, first_end), block.translate(site + (shift or 3), end)
        assert first.index("*") == len(first) - 1 and "*" not in second[:-1]
        assert second[-1] == "*" or block.genes.partial3[block.find_genes(np.array([end]))[0]]


def test_scores_are_summed_by_codon(block):
    sums = sum_codon_scores(block.kmers, block.species_tables, block.table_index, block.start, block.end)
    expected = [score_codons(block, gene, block.start[gene], block.end[gene]) for gene in range(len(sums))]
    assert sums == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("shift", [-1, 1])
def test_best_downstream_extension_is_found(block, shift):
    pairs, is_boundary = find_fragment_pairs(block), block.is_stop[block.kmers] | (block.kmers == UNKNOWN_KMER)
    for gene in np.flatnonzero(~block.genes.partial3):
        start, end, best_by_stop = block.start[gene], block.end[gene], {}
        for site in range(start + 18, end - 2, 3):
            stop = site + shift + 3 * np.argmax(is_boundary[site + shift + 2 :: 3])
            score = score_codons(block, gene, start, site) + score_codons(block, gene, site + shift, stop)
            best_by_stop[stop] = max(best_by_stop.get(stop, (-np.inf,)), (score, stop, site))
        options = [item for stop, item in best_by_stop.items() if stop - shift - item[2] >= 18]
        _, stop, _ = max(item for item in options if block.is_stop[block.kmers[item[1] + 2]])
        assert ((pairs.first_end == end) & (pairs.end == stop + 3)).sum() == 1

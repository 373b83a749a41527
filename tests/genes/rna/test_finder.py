import re
from functools import cache

import pytest

from guiapp.genes.rna import finder
from guiapp.genes.rna.finder import find_candidates
from guiapp.genome.bases import reverse_complement
from guiapp.genome.genome import Genome
from guiapp.genome.sequence import Sequence
from guiapp.plugins.rna import CONFIDENCES, RnaGenes
from tests.dna import generate_dna, make_genome
from tests.genes.rna.genes import add_flanks, build_crispr_array, get_example_gene

PRODUCTS = "tRNA-Ser", "16S ribosomal RNA", "5S ribosomal RNA", "transfer-messenger RNA"


@cache
def list_genes():
    return [*(get_example_gene(product)[0] for product in PRODUCTS), build_crispr_array(8)]


def find_rna_features(genome, min_confidence=0.5):
    settings = {parameter.name: min_confidence for parameter in CONFIDENCES.values()}
    return RnaGenes().compute_features(genome, None, settings)


def join_genes():
    return b"".join(map(add_flanks, list_genes()))


def test_strands_give_mirrored_results():
    bases = join_genes()
    forward, reverse = (find_candidates(Sequence("chr", text)) for text in (bases, reverse_complement(bases)))
    mirrored = [candidate.relocate("chr", len(bases), -1) for candidate in reversed(reverse)]
    assert len(forward) == len(list_genes())
    assert [(c.feature.pieces, c.structure, c.score_parts) for c in forward] == [
        (c.feature.pieces, c.structure, c.score_parts) for c in mirrored
    ]


@pytest.mark.parametrize("gene_index", range(5))
@pytest.mark.parametrize("offset", [5, 35])
@pytest.mark.parametrize("strand", [1, -1])
def test_gene_crosses_the_origin(gene_index, offset, strand):
    gene = list_genes()[gene_index]
    bases = gene[offset:] + generate_dna(3000) + gene[:offset]
    sequence = Sequence("chr", bases if strand > 0 else reverse_complement(bases), circular=True)
    (candidate,) = find_candidates(sequence)
    feature = candidate.feature
    assert feature.start < sequence.length < feature.end
    assert feature.get_bases(sequence) == (reverse_complement(gene) if strand < 0 == feature.strand else gene)
    positions = re.findall(r"\d+", feature.get("anticodon") + feature.get("rpt_unit_range"))
    assert all(1 <= int(position) <= sequence.length for position in positions)


def test_anticodon_qualifier_locates_the_anticodon_on_the_reverse_strand():
    bases = reverse_complement(add_flanks(get_example_gene("tRNA-Trp")[0]))
    (feature,) = find_rna_features(make_genome(bases))
    match = re.fullmatch(r"\(pos:complement\((\d+)\.\.(\d+)\),aa:Trp,seq:cca\)", feature.get("anticodon"))
    assert bases[int(match[1]) - 1 : int(match[2])] == b"TGG"


def test_contigs_give_the_same_results_in_any_order_and_alone():
    bases = join_genes()
    contigs = [Sequence(f"c{start}", bases[start : start + 740]) for start in range(0, len(bases), 740)]
    expected = {candidate.feature for contig in contigs for candidate in find_candidates(contig)}
    assert len(expected) >= 4
    for ordered in contigs, contigs[::-1]:
        assert set(find_rna_features(Genome.from_sequences(*ordered), 0)) == expected


def test_chunks_do_not_change_the_result(monkeypatch):
    sequence = Sequence("chr", join_genes())
    expected = find_candidates(sequence)
    monkeypatch.setattr(finder, "_CHUNK_LENGTH", 730)
    assert find_candidates(sequence) == expected


def test_lower_case_and_single_ambiguous_bases_are_accepted():
    genes = (gene[:20] + b"N" + gene[21:] for gene in list_genes()[:3])
    features = find_rna_features(make_genome(b"".join(map(add_flanks, genes)).lower()))
    assert [feature.get("product") for feature in features] == list(PRODUCTS[:3])


@pytest.mark.parametrize("bases", [b"", b"A", b"N" * 500, b"GTTCGA" * 3, b"GTTCGATTCC" * 2000, b"AT" * 5000], ids=len)
@pytest.mark.parametrize("circular", [False, True])
@pytest.mark.parametrize("code", [None, 2])
def test_degenerate_sequence_has_no_calls(bases, circular, code):
    assert len(find_rna_features(Genome.from_sequences(Sequence("chr", bases, circular, code)))) == 0


@pytest.mark.parametrize("gc", [0.25, 0.5, 0.72])
def test_random_dna_has_no_calls(gc):
    assert len(find_rna_features(make_genome(generate_dna(500_000, gc=gc)))) == 0

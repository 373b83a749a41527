"""Genes inside an intron of a gene on the same strand."""

from dataclasses import replace

import pytest

import guiapp
from guiapp.editing.validation.validator import check_genes
from guiapp.genes.common.finder import PredictionOptions
from guiapp.genes.eukaryote.concatenated_genome import TILE_LENGTH, get_concatenated_genome
from guiapp.genome.bases import reverse_complement
from guiapp.genome.locus import Locus
from tests.dna import make_genome
from tests.genes.eukaryote.gene_checks import (
    assert_well_formed,
    get_inner_codon,
    get_structures,
    list_introns,
    mirror_gene,
    shift_gene,
)
from tests.isoform_dna import write_junctions
from tests.spliced_dna import generate_nested_dna

DEFAULTS = PredictionOptions()


def select_called_groups(called, groups):
    return [group for group in groups if get_structures(group) <= get_structures(called)]


@pytest.fixture(scope="module")
def nested(finder):
    """A genome, and the hosts that `finder` calls exactly, each with its inner gene."""
    bases, groups = generate_nested_dna(10, seed=3)
    genome = make_genome(bases)
    return genome, select_called_groups(finder.predict_all_genes(genome, DEFAULTS), groups)


@pytest.mark.parametrize("inner_count", [1, 2])
@pytest.mark.parametrize("is_mirrored", [False, True])
def test_host_and_inner_genes_are_called(finder, inner_count, is_mirrored):
    bases, groups = generate_nested_dna(10, seed=3, inner_count=inner_count)
    if is_mirrored:
        bases, groups = reverse_complement(bases), [[mirror_gene(g, len(bases)) for g in group] for group in groups]
    genome = make_genome(bases)
    called = finder.predict_all_genes(genome, DEFAULTS)
    assert len(select_called_groups(called, groups)) >= 6
    for gene in called:
        assert_well_formed(gene, genome)


@pytest.mark.parametrize("options", [DEFAULTS, PredictionOptions(sensitivity=2), PredictionOptions(max_intron=1000)])
def test_ranges_give_the_genes_of_the_whole_genome(finder, nested, options):
    genome, groups = nested
    called = finder.predict_all_genes(genome, options)
    assert all(end - start <= options.max_intron for gene in called for start, end in list_introns(gene))
    for position in (gene.start for group in groups for gene in group):
        expected = [gene for gene in called if gene.start <= position < gene.end]
        assert list(finder.predict_genes(genome, Locus("chr", position, position + 1), options)) == expected


def test_tile_border_inside_inner_gene(finder, nested):
    genome, ((host, inner), *_) = nested
    shift = TILE_LENGTH - inner.start - 100
    genome = make_genome(b"A" * 300 + b"N" * (shift - 300) + genome.first.get_bases())
    assert get_concatenated_genome(genome).signs[0] == 1
    called = finder.predict_genes(genome, Locus("chr", TILE_LENGTH, TILE_LENGTH + 1), DEFAULTS)
    assert [gene.pieces for gene in called] == [shift_gene(gene, shift).pieces for gene in (host, inner)]


def test_both_genes_are_explained_and_scored(finder, nested):
    genome, (group, *_) = nested
    for gene, scores in zip(group, finder.score_genes(genome, group), strict=True):
        explanation = finder.explain(genome, get_inner_codon(gene), DEFAULTS)
        assert (explanation.called, explanation.gene.pieces, explanation.rival) == (True, gene.pieces, None)
        assert scores.confidence == pytest.approx(explanation.gene.score, abs=0.02)


def test_host_is_not_the_rival_of_a_rejected_inner_gene(finder, nested):
    genome, groups = nested
    host, inner = next(group for group in groups if group[0].size > group[1].size)
    options = replace(DEFAULTS, min_gene_length=host.size)
    called = finder.predict_genes(genome, Locus("chr", inner.start, inner.end), options)
    assert get_structures(called) == {host.pieces}
    explanation = finder.explain(genome, get_inner_codon(inner), options)
    assert explanation.rival is None
    assert f"fewer than {host.size}" in explanation.verdict


@pytest.mark.parametrize("suffix", ["gff3", "gtf", "gbk"])
def test_nested_genes_with_isoforms_are_exported(finder, nested, tmp_path, suffix):
    genome, groups = nested
    junctions = {intron: 30 for group in groups for gene in group for intron in list_introns(gene)}
    # A host's second exon is skipped where that keeps the frame.
    hosts = [host for host, _ in groups if len(host.pieces) > 2 and not (host.pieces[1].end - host.pieces[1].start) % 3]
    skips = {(host.pieces[0].end, host.pieces[2].start): 15 for host in hosts}
    called = guiapp.find_genes(
        genome, model=finder, evidence=[write_junctions(tmp_path / "hints.gff", junctions | skips)]
    )
    coding = called.select_kind("CDS")
    assert {*junctions, *skips} <= {intron for gene in coding for intron in list_introns(gene)}
    assert skips and {inner.end for _, inner in groups} <= set(coding.end.tolist())
    (genome_path := tmp_path / "genome.fna").write_bytes(b">chr\n" + genome.first.get_bases())
    guiapp.export(genome, called, path := tmp_path / f"genes.{suffix}")
    loaded = guiapp.load(*([path] if suffix == "gbk" else [genome_path, path]))
    assert get_structures(loaded.annotations[0].features.select_kind("CDS")) == get_structures(coding)
    assert len(loaded.annotations[0].features.select_kind("gene")) == len(set(coding.end.tolist()))
    assert "long_overlap" not in {issue.rule for issue in check_genes(genome, called)}

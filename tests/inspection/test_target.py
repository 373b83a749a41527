from dataclasses import replace

from pytest import approx

import guiapp
from guiapp import Feature
from guiapp.genome.bases import decode_bases
from guiapp.genome.feature import Piece
from tests.inspection.chromosome import (
    CHROMOSOME,
    FORWARD_GENE,
    REVERSE_CDS,
    REVERSE_GENE,
    SPACERS,
    SPLICED_CDS,
    make_annotated,
)


def decode_pieces(inspection):
    sample = inspection.sample
    return [decode_bases(sample.codes[start:end]) for start, end in zip(sample.starts, sample.ends, strict=True)]


def test_each_target_type_reads_expected_bases():
    genome = make_annotated(SPLICED_CDS, REVERSE_CDS)
    for target, expected in {
        "genome": [CHROMOSOME],
        "coding": [FORWARD_GENE, REVERSE_GENE],
        "noncoding": SPACERS,
        "chr:101-200": [FORWARD_GENE[:100]],
        "complement(782..1081)": [REVERSE_GENE],
        SPLICED_CDS: [FORWARD_GENE],
        replace(REVERSE_CDS, phase=2): [REVERSE_GENE[2:]],
        replace(REVERSE_CDS, kind="gene"): [REVERSE_GENE],
    }.items():
        assert decode_pieces(guiapp.inspect(genome, target)) == expected


def test_isoforms_count_once_and_pseudogenes_are_in_neither_class():
    shorter = replace(SPLICED_CDS, pieces=(Piece(280, 750, 1),))
    genome = make_annotated(shorter, SPLICED_CDS, SPLICED_CDS, replace(REVERSE_CDS, qualifiers=(("pseudo", "true"),)))
    assert decode_pieces(guiapp.inspect(genome, "coding")) == [FORWARD_GENE]
    assert decode_pieces(guiapp.inspect(genome, "noncoding")) == SPACERS


def test_partial_gene_is_coding_unless_it_is_a_pseudogene():
    partial = replace(REVERSE_CDS, partial3=True)
    assert decode_pieces(guiapp.inspect(make_annotated(partial), "coding")) == [REVERSE_GENE]
    genome = make_annotated(SPLICED_CDS, replace(partial, qualifiers=(("pseudo", "true"),)))
    assert decode_pieces(guiapp.inspect(genome, "coding")) == [FORWARD_GENE]


def test_origin_spanning_gene_is_read_contiguously():
    bases = REVERSE_GENE[120:] + SPACERS[0] + REVERSE_GENE[:120]
    genome = make_annotated(Feature("chr", "CDS", (Piece(280, 580, 1),)), bases=bases, circular=True)
    assert (
        decode_pieces(guiapp.inspect(genome, "coding"))
        == decode_pieces(guiapp.inspect(genome, "281-180"))
        == [REVERSE_GENE]
    )
    assert decode_pieces(guiapp.inspect(genome, "noncoding")) == [SPACERS[0]]
    assert guiapp.inspect(genome).genes.coding_fraction == 0.75
    assert guiapp.inspect(genome, "1-200").genes.exon_lengths.tolist() == [180]


def test_gene_statistics_are_clipped_to_the_range():
    genes = guiapp.inspect(make_annotated(SPLICED_CDS, REVERSE_CDS), "151-881").genes
    assert genes.exon_lengths.tolist() == [50, 500, 100]
    assert (genes.coding_fraction, genes.forward_fraction) == approx((650 / 731, 550 / 650))
    assert guiapp.inspect(make_annotated(SPLICED_CDS), "201-250").genes is None


def test_large_target_is_subsampled_and_description_reports_it(monkeypatch):
    monkeypatch.setattr("guiapp.inspection.target._MAX_SAMPLE_BASES", 600)
    monkeypatch.setattr("guiapp.inspection.target._CHUNK_BASES", 300)
    genome = make_annotated(SPLICED_CDS, REVERSE_CDS)
    inspection = guiapp.inspect(genome)
    assert decode_pieces(inspection) == [CHROMOSOME[:300], CHROMOSOME[600:900]]
    assert "spread evenly over its 1,151 bp" in inspection.description
    assert inspection.genes.coding_fraction == approx(900 / 1151)
    assert decode_pieces(guiapp.inspect(genome, "coding")) == [FORWARD_GENE]

from dataclasses import replace

import numpy as np
import pytest

import guiapp
from guiapp.coding.snapping.model_choice import get_genome_model
from guiapp.genome import organelle_markers
from guiapp.genome.bases import reverse_complement
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.protein import translate_feature
from guiapp.genome.sequence import Sequence
from guiapp.runtime.errors import InputError
from tests.dna import generate_dna, generate_gene, make_genome, make_organelle
from tests.spliced_dna import generate_spliced_dna

STOPS = b"TTAATTAATTAA"  # A stop codon in all six frames.
EXAMPLE = guiapp.example()


def make_spacer(length, seed=0):
    return STOPS + generate_dna(length - 2 * len(STOPS), seed) + STOPS


def predict_pieces(genome, locus=None, **parameters):
    return [tuple(feature.pieces[0]) for feature in guiapp.regions(genome, locus, **parameters)]


def split_into_contigs(bases, length):
    starts = range(0, len(bases), length)
    return Genome.from_sequences(*(Sequence(f"contig{start}", bases[start : start + length]) for start in starts))


@pytest.fixture(scope="module")
def spliced_bases():
    return generate_spliced_dna(200_000, seed=1)[0]


@pytest.mark.parametrize("method", ["windows", "segments", "hmm"])
def test_regions_have_exact_borders_strand_and_frame(method):
    genes = generate_gene(500), generate_gene(400, 1, -1)
    genome = make_genome(make_spacer(1000) + genes[0] + make_spacer(1000, 1) + genes[1] + make_spacer(900, 2))
    regions = list(guiapp.regions(genome, method=method))
    assert [(*region.pieces[0], region.get("frame")) for region in regions] == [
        (1000, 2500, 1, "+2"),
        (3500, 4700, -1, "-3"),
    ]
    assert not any(region.partial5 or region.partial3 for region in regions)


def test_most_example_regions_end_at_annotated_stop_codons():
    def list_stops(features):
        return {(f.strand, (f.end if f.strand > 0 else f.start) % EXAMPLE.length) for f in features}

    actual, expected = (
        list_stops(guiapp.regions(EXAMPLE)),
        list_stops(EXAMPLE.annotations[0].features.select_kind("CDS")),
    )
    assert len(actual & expected) > 0.93 * max(len(actual), len(expected))


def test_stricter_threshold_removes_regions_without_moving_borders():
    loose, medium, strict = (set(predict_pieces(EXAMPLE, threshold=value)) for value in (0.1, 1e-3, 1e-6))
    assert set() < strict < medium < loose and len(strict) < len(loose) / 2


@pytest.mark.parametrize("overrides", [{}, {"threshold": 1e-3, "window": 900, "step": 50}, {"method": "segments"}])
def test_regions_do_not_depend_on_locus(overrides):
    whole, genome = guiapp.regions(EXAMPLE, **overrides), guiapp.example()
    for start in 0, 149_990, 300_500, 777_777, genome.length - 1000:
        rows = whole.find_overlapping(genome.first.name, start, start + 2500, genome.length)
        actual = guiapp.regions(genome, Locus(genome.first.name, start, start + 2500), **overrides)
        assert set(actual) == set(whole.take(rows)) and len(actual) == len(rows)


def test_orf_longer_than_tile_margin_is_complete():
    genome = make_genome(make_spacer(140_000) + generate_gene(30_000) + make_spacer(3000))
    assert predict_pieces(genome, Locus("chr", 200_000, 200_100)) == [(140_000, 230_000, 1)]


@pytest.mark.parametrize("strand", [1, -1])
def test_orf_across_origin_is_one_region_and_contig_ends_are_partial(strand):
    gene = generate_gene(400, strand=strand)
    bases = gene[600:] + make_spacer(1000) + gene[:600]
    assert predict_pieces(make_genome(bases, circular=True)) == [(1600, 2800, strand)]
    assert predict_pieces(make_genome(bases, circular=True), "1-10") == [(1600, 2800, strand)]
    first, last = guiapp.regions(make_genome(bases))
    assert (first.start, first.end, last.start, last.end) == (0, 600, 1600, 2200)
    assert (first.partial5, first.partial3, last.partial5, last.partial3) == (
        strand > 0,
        strand < 0,
        strand < 0,
        strand > 0,
    )


def test_gap_splits_orf():
    gene = generate_gene(600)
    genome = make_genome(make_spacer(300) + gene[:900] + b"N" * 30 + gene[900:] + make_spacer(300))
    assert predict_pieces(genome, merge_gap=1000) == [(300, 1200, 1), (1230, 2130, 1)]


@pytest.mark.parametrize("is_circular", [False, True])
@pytest.mark.parametrize("bases", [b"A", b"ACGT", b"N" * 1000, b"A" * 1000, generate_dna(50_000, 3)], ids=len)
def test_sequence_without_signal_has_no_regions(bases, is_circular):
    assert predict_pieces(make_genome(bases, is_circular)) == []


def test_genetic_code_is_detected_or_taken_from_each_sequence(tmp_path):
    genes = [generate_gene(300, seed) for seed in range(12)]
    bases = b"".join(make_spacer(60) + gene[:300] + b"TGA" + gene[303:600] + b"TGA" + gene[603:] for gene in genes)
    expected = [(960 * index + 60, 960 * index + 960, 1) for index in range(12)]
    assert predict_pieces(make_genome(bases)) == expected
    guiapp.export(make_genome(bases), "regions", path := tmp_path / "regions.faa")
    assert path.read_text().count("[transl_table=4]") == 12 and "*" not in path.read_text()

    genome = Genome.from_sequences(Sequence("a", bases, genetic_code=11), Sequence("b", bases, genetic_code=4))
    regions = guiapp.regions(genome)
    assert regions.size[regions.seqid.is_in("a") & (regions.strand > 0) & (regions.start % 3 == 0)].max() == 303
    assert regions.size[regions.seqid.is_in("b")].tolist() == [900] * 12


def test_proteins_are_exported_only_if_snapped(tmp_path):
    guiapp.export(EXAMPLE, "regions", path := tmp_path / "regions.faa")
    proteins = ["".join(record.splitlines()[1:]) for record in path.read_text().split("\n>")]
    assert len(proteins) == len(guiapp.regions(EXAMPLE))
    assert all(protein[0] == "M" and "*" not in protein for protein in proteins)
    with pytest.raises(InputError, match="no CDS or ORF"):
        guiapp.export(EXAMPLE, "regions", path, snap="none")


def test_spliced_genome_gives_stop_free_exons(spliced_bases):
    genome = make_genome(spliced_bases)
    regions = guiapp.regions(genome)
    assert get_genome_model(genome).is_spliced and not get_genome_model(EXAMPLE).is_spliced
    assert not (regions.size % 3).any() and (regions.partial5 & regions.partial3).sum() > 20
    assert not any("*" in translate_feature(region, genome.first) for region in regions)


@pytest.mark.parametrize("method", ["windows", "hmm"])
def test_batched_exons_match_per_contig_exons(spliced_bases, method):
    genome = split_into_contigs(spliced_bases, 4999)
    expected = [region for name in genome.sequences for region in guiapp.regions(genome, name, method=method)]
    assert list(guiapp.regions(genome, method=method)) == expected != []


def test_reverse_complement_mirrors_regions():
    bases = EXAMPLE.first.get_bases(0, 60_000)
    forward, reverse = (predict_pieces(make_genome(text), threshold=0.9) for text in (bases, reverse_complement(bases)))
    assert sorted((60_000 - end, 60_000 - start, -strand) for start, end, strand in reverse) == forward


def test_hmm_does_not_learn_repeats_where_genes_are_sparse(spliced_bases):
    repeat = generate_gene(300, 99)
    filler = b"".join(generate_dna(3000, seed) + repeat for seed in range(40))
    regions = guiapp.regions(make_genome(spliced_bases + filler), method="hmm", snap="none")
    is_in_filler = regions.start >= len(spliced_bases)
    assert regions.size[is_in_filler].sum() < 0.05 * 40 * len(repeat) < regions.size[~is_in_filler].sum()


def test_annotation_does_not_change_regions():
    bare = Genome.from_sequences(replace(EXAMPLE.first, implied_code=1))
    np.testing.assert_array_equal(guiapp.regions(bare).start, guiapp.regions(EXAMPLE).start)


@pytest.mark.parametrize("code", [2, 5])
@pytest.mark.parametrize("has_nucleus", [False, True])
def test_mitochondrion_gets_code_of_its_conserved_proteins(code, has_nucleus):
    bases = make_organelle(organelle_markers._MITOCHONDRIAL_BLOCKS, code)
    sequences = [Sequence("m", bases, description="mitochondrion" * has_nucleus)]
    sequences += [Sequence("n", EXAMPLE.first.get_bases(0, 100_000))] * has_nucleus
    genome = Genome("bare", {sequence.name: sequence for sequence in sequences})
    for locus in (None, "m"):
        regions = guiapp.regions(genome, locus, threshold=0.9)
        assert {region.get("transl_table") for region in regions if region.seqid == "m"} == {str(code)}
        assert not any(region.get("transl_table") for region in regions if region.seqid == "n")

from dataclasses import replace

import pytest

from guiapp.evaluation.disagreements import find_disagreements
from guiapp.genome.features import Features
from tests.evaluation.annotated import make_gene


def test_disagreements_are_classified_and_sorted_by_position():
    reference = [
        make_gene(0, 90, gene="same"),
        make_gene(100, 190, strand=-1, gene="short"),
        make_gene(200, 290, gene="lost"),
        make_gene(200, 230, 260, 290, gene="lost"),
        make_gene(400, 430, 460, 490, gene="spliced"),
        make_gene(600, 690, pseudo="true"),
    ]
    predicted = [
        make_gene(0, 90),
        make_gene(100, 160, strand=-1),
        make_gene(300, 390),
        make_gene(400, 433, 460, 490),
        make_gene(600, 660),
    ]
    rows = find_disagreements(Features.from_features(reference), Features.from_features(predicted))
    assert [(row.kind, row.label, row.detail) for row in rows] == [
        ("different start", "short", "starts 30 bp downstream"),
        ("missed", "lost", "90 bp"),
        ("extra", "", "90 bp"),
        ("different exons", "spliced", "1 of 2 exons match, 2 called"),
    ]
    assert rows.select_kind("extra")[0].locus == ("chr", 300, 390, 1)


@pytest.mark.parametrize(("edges", "kind"), [((30, 90, 120, 210), "different start"), ((30, 210), "different exons")])
def test_different_start_is_reported_only_if_introns_match(edges, kind):
    (row,) = find_disagreements(
        Features.from_features([make_gene(0, 90, 120, 210)]), Features.from_features([make_gene(*edges)])
    )
    assert row.kind == kind


def test_track_without_cds_is_compared_by_overlap():
    reference = Features.from_features([make_gene(0, 90, strand=-1), make_gene(200, 290)])
    regions = Features.from_features(
        [make_gene(10, 100, strand=0, kind="region"), make_gene(280, 400, strand=0, kind="region")]
    )
    rows = find_disagreements(reference, regions)
    assert [(row.kind, row.locus.start) for row in rows] == [("missed", 200), ("extra", 280)]
    assert find_disagreements(reference, Features.from_features()).count_by_kind()["missed"] == 2


def compare_tracks(reference, called):
    return list(find_disagreements(Features.from_features(reference), Features.from_features(called)))


@pytest.mark.parametrize("strand", [1, -1])
def test_fused_and_split_genes_are_one_row(strand):
    parts = [make_gene(0, 40, 100, 150, strand=strand), make_gene(300, 390, strand=strand)]
    whole = [make_gene(0, 40, 100, 120, 303, 390, strand=strand)]
    (fused,), (split,) = compare_tracks(parts, whole), compare_tracks(whole, parts)
    assert (fused.kind, fused.detail, fused.locus[1:3]) == ("fused", "2 genes called as 1 gene", (0, 390))
    assert (split.kind, split.references, split.calls) == ("split", tuple(whole), tuple(parts))


def test_overlap_in_another_frame_or_within_an_intron_is_not_a_fusion():
    reference = [make_gene(0, 90, 600, 690), make_gene(300, 390), make_gene(686, 776)]
    rows = compare_tracks(reference, [make_gene(30, 90, 600, 690)])
    assert [row.kind for row in rows] == ["different start", "missed", "missed"]


def test_call_that_equals_any_isoform_agrees():
    isoforms = [make_gene(0, 90, 120, 210), make_gene(0, 90, 300, 390)]
    assert [compare_tracks(isoforms, [isoform]) for isoform in isoforms] == [[], []]


def test_call_is_compared_with_nearest_isoform():
    isoforms = [make_gene(0, 90, 570, 900), make_gene(600, 900), make_gene(600, 690, 1200, 1500)]
    (start,), (exons,) = (compare_tracks(isoforms, [c]) for c in (make_gene(570, 900), make_gene(600, 690, 1200, 1470)))
    assert (start.kind, start.reference, start.detail) == ("different start", isoforms[1], "starts 30 bp upstream")
    assert (exons.kind, exons.reference) == ("different exons", isoforms[2])


@pytest.mark.parametrize("row", [make_gene(0, 300, kind="gene", pseudo="true"), make_gene(0, 300, kind="pseudogene")])
def test_calls_inside_pseudogene_rows_are_excused(row):
    reference = [row, make_gene(400, 490), make_gene(600, 900, kind="gene")]
    called = [make_gene(30, 120), make_gene(150, 240, strand=-1), make_gene(400, 490), make_gene(600, 690)]
    assert [(row.kind, row.locus.start) for row in compare_tracks(reference, called)] == [
        ("extra", 150),
        ("extra", 600),
    ]


@pytest.mark.parametrize(("scale", "expected"), [(1, [0.5, None, 0.9]), (100, [None, None, None])])
def test_confidence_is_lowest_score_between_zero_and_one(scale, expected):
    scored = (make_gene(0, 90), 0.8), (make_gene(120, 270), 0.5), (make_gene(600, 690), 0.9)
    called = [replace(gene, score=scale * score) for gene, score in scored]
    assert [row.confidence for row in compare_tracks([make_gene(0, 300), make_gene(400, 490)], called)] == expected

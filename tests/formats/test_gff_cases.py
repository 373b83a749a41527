"""The GFF and GTF files in cases/ give the result that their authors meant."""

from pathlib import Path

import pytest

from guiapp.formats.export import write_genome
from guiapp.formats.insdc.location import format_location
from guiapp.formats.loading.load import load
from tests.formats.samples import list_cds_pieces, list_features, list_proteins

CASES = Path(__file__).parent / "cases"


def load_case(names):
    return load(*(CASES / name for name in names.split()), stand_ins=True)


def export_text(directory, genome, extension):
    write_genome(path := directory / f"out.{extension}", genome)
    return path.read_text()


PROTEINS = {
    "shared_transcript_id.fna shared_transcript_id.gtf": ["MASHPLWSEHNGN", "MTATPSDQVTYFHF", "MAAFSRSKTFPPDHT"],
    "jgi_name_groups.fna jgi_name_groups.gff": ["MPDQVALMTSSTSFSPKIEILPA", "MAVSGLSYTFIPAPTSTQVTNQT"],
    "end_before_start.gff3": ["MRKIMRRHCITYPLLLASP"],
    "start_below_one.gff3": ["MRKIMRRHCITYPLLLASP"],
    "text_in_score.gff3": ["MRKIMRRHCITYPLLLASP"],
    "trans_spliced_own_ids.gff3": ["MFGPKKSSHASVQAQELQSFRSNPR"],
    "c1.fna operon.gff3": ["MEGRK", "MHFDW"],
    "c1.fna operon_spec.gff3": ["MEGRK", "MHFDW"],
    "c1.fna exons_short.gff3": ["EGHFDW"],
    "later_phase.gff3": ["MEGHFD"],
    "c1.fna trailing_comma.gff3": ["MEGHFDW"],
    "c1.fna no_parent.gff3": ["MEGHFDW"],
    "c1.fna snap.gff": ["MEGHFDW"],
    "ensembl_partial.gff3": ["LEGRKA"],
}


@pytest.mark.parametrize("names", PROTEINS)
def test_proteins_are_correct_and_survive_gff3(tmp_path, names):
    genome = load_case(names)
    assert list_proteins(genome) == PROTEINS[names]
    assert export_text(tmp_path, genome, "faa").splitlines()[1::2] == PROTEINS[names]
    assert list_proteins(load(*(export_text(tmp_path, genome, key) for key in ("fna", "gff3")))) == PROTEINS[names]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("end_before_start.gff3", ["Repaired line 3"]),
        ("start_below_one.gff3", ["Left out line 3"]),
        ("text_in_score.gff3", ["Repaired line 2", "Repaired line 3"]),
        ("later_phase.gff3", ["The phases of 1 CDS feature, such as c2"]),
    ],
)
def test_repairs_are_reported(name, expected):
    assert [warning.split(":")[1].strip() for warning in load_case(name).report.warnings] == expected


def test_cds_with_shared_transcript_id_belongs_to_its_gene(tmp_path):
    text = export_text(tmp_path, load_case("shared_transcript_id.gtf"), "gff3")
    assert [f"Parent=gene:mt{n};" in row for n, row in enumerate(text.split("\tCDS\t")[1:])] == [True] * 3


def test_comma_in_product_is_text(tmp_path):
    genome = load_case("comma_in_product.gff3")
    assert "[product=fructose-1,6-bisphosphatase]" in export_text(tmp_path, genome, "faa")
    assert export_text(tmp_path, genome, "tbl").count("\tproduct\t") == 1


def test_repeats_of_one_family_stay_separate():
    repeats = list_features(load_case("repeat_family_id.gff3"))
    assert [(repeat.pieces, repeat.score) for repeat in repeats] == [(((9, 50, 1),), 300), (((149, 250, 1),), 910)]


@pytest.mark.parametrize("sequence", ["", "c1.fna"])
@pytest.mark.parametrize(
    ("name", "key", "values"),
    [("operon.gff3", "protein_id", ["A1", "B1"]), ("operon_spec.gff3", "Derives_from", ["gA", "gB"])],
)
def test_each_cds_of_an_operon_keeps_its_attributes(sequence, name, key, values):
    genome = load_case(f"{sequence} {name}")
    (transcript,) = list_features(genome, "mRNA")
    assert [(cds.get(key), cds.parent) for cds in list_features(genome, "CDS")] == [(v, transcript.id) for v in values]


def test_transcript_that_begins_in_an_intron_is_spliced_and_partial():
    features = list_features(load_case("c1.fna exons_short.gff3"), "transcript", "CDS")
    assert [format_location(feature) for feature in features] == ["join(<7..12,34..48)"] * 2


def test_partial_ends_between_pieces_stay_there(tmp_path):
    genome = load_case("c1.fna inner_range.gff3")
    assert list_cds_pieces(genome) == [((3, 12, 1), (33, 48, 1))]
    assert "CDS             join(4..>12,<34..48)" in export_text(tmp_path, genome, "gbk")


def test_ensembl_cds_without_start_or_stop_is_partial():
    (cds,) = list_features(load_case("ensembl_partial.gff3"), "CDS")
    assert cds.partial5 and cds.partial3

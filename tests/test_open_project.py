"""Edits, saves and exports through `guiapp.open_project`."""

import pytest

import guiapp
from guiapp.formats.insdc.location import format_location
from guiapp.project.export import list_exports
from guiapp.project.loading import open_sources
from guiapp.runtime.errors import InputError
from guiapp.runtime.files import example_path
from tests.dna import generate_dna, generate_gene

GENE = generate_gene(200, 1)
END = 1000 + len(GENE)
GFF3_ROWS = f"""
gene 1001 {END} ID=g1;locus_tag=T_1;gene=abcD
CDS 1001 {END} ID=c1;Parent=g1;locus_tag=T_1;product=kinase;protein_id=P1.1
terminator 1700 1730 locus_tag=T_1
gene 2001 2900 ID=g2;locus_tag=T_2
mRNA 2001 2900 ID=t2;Parent=g2
exon 2001 2300 Parent=t2
exon 2601 2900 Parent=t2
CDS 2101 2300 ID=c2;Parent=t2
CDS 2601 2700 ID=c2;Parent=t2
CDS 4001 4090 locus_tag=TWICE
CDS 4201 4290 locus_tag=TWICE
"""


def write_gff3(path, text):
    rows = (line.split() for line in text.strip().splitlines())
    path.write_text("##gff-version 3\n" + "".join(f"chr1\tt\t{k}\t{a}\t{b}\t.\t+\t0\t{q}\n" for k, a, b, q in rows))
    return path


@pytest.fixture
def paths(tmp_path):
    (tmp_path / "a.fna").write_bytes(b">chr1\n" + generate_dna(1000, 1) + GENE + generate_dna(4000, 2) + b"\n")
    calls = f"CDS 1031 {END} ID=call1\nCDS 5001 5090 ID=call2"
    return tmp_path / "a.fna", write_gff3(tmp_path / "a.gff3", GFF3_ROWS), write_gff3(tmp_path / "b.gff3", calls)


@pytest.fixture
def project(paths):
    return guiapp.open_project(*paths)


def get_location(project, feature):
    return format_location(project.get_feature(feature))


def test_locus_tag_means_cds_for_location_and_product(project):
    project.set_location("T_1", f"1031..{END}")
    project.set_qualifier("T_1", "product", "ligase")
    project.set_qualifier("g1", "EC_number", ["1.1.1.1", "2.2.2.2"])
    project.set_qualifier("P1.1", "gene", "ligA")
    gene, cds = project.get_feature("g1"), project.get_feature("c1")
    assert (gene.start, gene.get("product"), gene.get("gene")) == (1030, "", "ligA")
    assert (cds.start, cds.get("product")) == (1030, "ligase") and project.get_feature("ligA") == cds
    assert [value for key, value in cds.qualifiers if key == "EC_number"] == ["1.1.1.1", "2.2.2.2"]
    project.delete_feature("T_1")
    assert [row.kind for row in project.list_features(locus="chr1:1-1900")] == ["terminator"]
    project.revert_gene("c1")
    assert project.get_feature("T_1").get("product") == "kinase"


@pytest.mark.parametrize("kind", ["tRNA", "CDS", "terminator", "gene"])
def test_returned_id_follows_feature_through_edits_and_undo(project, kind):
    before = list(project.list_features())
    feature_id = project.add_feature(kind, "complement(100..174)", seqid="chr1", note="first")
    project.set_location(feature_id, "complement(130..204)")
    project.set_qualifier(feature_id, "locus_tag", "NEW_1")
    project.set_qualifier(feature_id, "note", "second")
    feature = project.get_feature(feature_id)
    assert (feature.kind, format_location(feature), feature.get("note")) == (kind, "complement(130..204)", "second")
    project.delete_feature(feature_id)
    assert list(project.list_features()) == before
    for _ in range(4):
        project.undo()
    assert get_location(project, feature_id) == "complement(100..174)"
    project.redo()
    assert get_location(project, feature_id) == "complement(130..204)"


def test_duplicate_of_unnamed_feature_is_edited_separately(project):
    original = project.add_feature("repeat_region", "10..50")
    copy = project.duplicate_feature(original)
    project.set_location(copy, "60..90")
    project.change_type(copy, "misc_feature")
    assert (get_location(project, original), get_location(project, copy)) == ("10..50", "60..90")
    assert project.get_feature(copy).kind == "misc_feature"


def test_new_cds_takes_flags_and_codon_start(project):
    cds = project.get_feature(project.add_feature("CDS", "<1..92", codon_start=3, pseudo=True))
    assert (cds.phase, cds.partial5, cds.get("pseudo")) == (2, True, "true")


@pytest.mark.parametrize(
    ("method", "arguments", "expected"),
    [
        ("add_exon", (2401, 2430), "join(2001..2300,2401..2430,2601..2900)"),
        ("delete_exon", (2601,), "2001..2300"),
        ("add_intron", (2151, 2180), "join(2001..2150,2181..2300,2601..2900)"),
        ("move_intron", (2291, 2610), "join(2001..2290,2611..2900)"),
        ("delete_intron", (2301,), "2001..2900"),
        ("add_utr", (3001, 3050), "join(2001..2300,2601..2900,3001..3050)"),
    ],
)
def test_structure_edits_take_one_based_positions(project, method, arguments, expected):
    getattr(project, method)("T_2", *arguments)
    assert get_location(project, "t2") == expected


def test_isoform_has_its_own_id(project):
    isoform = project.add_isoform("T_2")
    project.delete_intron(isoform, 2400)
    assert (get_location(project, isoform), get_location(project, "c2")) == (
        "2101..2700",
        "join(2101..2300,2601..2700)",
    )
    with pytest.raises(InputError, match="2 transcripts"):
        project.set_location("T_2", "2101..2400")


def test_split_returns_tag_of_new_gene_and_merge_removes_it(project):
    new_tag = project.split_gene("T_2", 2450)
    assert project.get_feature(new_tag).start >= 2450 > project.get_feature("T_2").start
    project.merge_genes("T_2", new_tag)
    assert len(project.list_features("CDS", "chr1:2001-2900")) == 1


def test_orf_pseudogene_and_frameshift(project):
    project.set_location("T_1", "1031..1300")
    project.set_longest_orf("T_1")
    assert project.get_feature("T_1").end == END
    project.mark_frameshift("T_1", 1090, -1)
    assert "..1090,1090.." in get_location(project, "T_1")
    for is_pseudogene in (True, True, False):
        project.set_pseudogene("T_1", is_pseudogene)
        assert bool(project.get_feature("g1").get("pseudo")) == is_pseudogene


def test_start_and_gene_are_copied_from_another_track(project):
    track = next(key for key, title in project.list_tracks().items() if title.startswith("b"))
    project.copy_start("call1", track)
    assert (get_location(project, "T_1"), project.get_feature("T_1").get("product")) == (f"1031..{END}", "kinase")
    assert get_location(project, project.copy_gene("call2", track)) == "5001..5090"
    project.set_working_track(track)
    assert project.working_track == track and len(project.list_features()) == 2


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("delete_feature", ("T_9",), "no feature with .* 'T_9'"),
        ("delete_feature", ("",), "no feature with"),
        ("delete_feature", (7,), "must be an ID"),
        ("delete_feature", ("TWICE",), "ambiguous.*4001..4090.*4201..4290"),
        ("set_location", ("T_1", "1..999999"), "outside chr1"),
        ("set_qualifier", ("T_1", "codon_start", 4), "codon_start must be"),
        ("add_feature", ("CDS", "here"), "not a location"),
        ("add_exon", ("T_2", 0, 30), "Position 0"),
        ("add_exon", ("T_2", 2430, 2401), "greater than end"),
        ("set_working_track", ("absent",), "no feature track"),
        ("save", (), "no file yet"),
    ],
)
def test_refused_call_changes_nothing(project, method, arguments, message):
    with pytest.raises(InputError, match=message):
        getattr(project, method)(*arguments)
    with pytest.raises(InputError, match="no change to undo"):
        project.undo()


def test_save_refuses_newer_file_other_file_and_input(project, paths, tmp_path):
    path = tmp_path / "mine.framescope"
    project.save(path)
    other = guiapp.open_project(path)
    other.delete_feature("T_1")
    other.save()
    content = path.read_bytes()
    with pytest.raises(InputError, match="changed by another"):
        project.save(path)
    with pytest.raises(InputError, match="already exists"):
        guiapp.open_project(*paths).save(path)
    with pytest.raises(InputError, match="one of the inputs"):
        project.save(paths[1], overwrite=True)
    with pytest.raises(InputError, match="one of the inputs"):
        project.export(paths[2])
    assert path.read_bytes() == content
    project.save(path, overwrite=True)
    assert guiapp.open_project(path).get_feature("T_1").kind == "CDS"


@pytest.mark.parametrize("extension", ["gbk", "gff3"])
def test_export_equals_that_of_saved_project(project, tmp_path, extension):
    project.add_feature("tRNA", "complement(100..175)", product="tRNA-Ala")
    project.save(tmp_path / "mine.framescope")
    project.export(actual := tmp_path / f"actual.{extension}")
    exports = list_exports(open_sources([tmp_path / "mine.framescope"]).snapshot)
    next(e for e in exports if e.key == project.working_track).write([expected := tmp_path / f"expected.{extension}"])
    assert actual.read_bytes() == expected.read_bytes() and b"tRNA-Ala" in actual.read_bytes()


def test_bare_sequence_edits_predictions_and_exports_several_tracks(tmp_path):
    sequence = guiapp.load(example_path()).first
    (tmp_path / "bare.fna").write_bytes(b">bare\n" + sequence.get_bases(0, 60_000) + b"\n")
    project = guiapp.open_project(tmp_path / "bare.fna")
    assert project.working_track == "genes"
    first, second = list(project.list_features("CDS"))[1:3]
    project.set_qualifier(second.get("locus_tag"), "product", "portal protein")
    project.delete_feature(first.get("locus_tag"))
    project.set_qualifier(project.add_feature("terminator", "10..40"), "note", "hairpin")
    project.save(tmp_path / "mine.framescope")
    reopened = guiapp.open_project(tmp_path / "mine.framescope")
    assert reopened.get_feature(second.get("locus_tag")).get("product") == "portal protein"
    reopened.export(tmp_path / "all.gff3", tracks=["genes", "regions"])
    text = (tmp_path / "all.gff3").read_text()
    assert "hairpin" in text and first.get("locus_tag") not in text
    assert text.count("\n") > 2 * len(project.list_features("CDS")) + len(project.list_features(track="regions"))

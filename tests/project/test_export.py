import re
from dataclasses import replace

import pytest
from click.testing import CliRunner

from guiapp.cli.main import main
from guiapp.editing import gene_operations, structure
from guiapp.editing.locations import parse_typed_location
from guiapp.editing.qualifier_operations import set_qualifier, toggle_pseudogene
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.features import Features
from guiapp.genome.locus import Locus
from guiapp.genome.protein import translate_feature
from guiapp.project import editor
from guiapp.project.combined_annotation import CURATED_NOTE, combine_tracks
from guiapp.project.export import Export
from guiapp.project.storage.project_file import write_document
from guiapp.project.track_sources import AnnotationSource
from guiapp.project.whole_annotation import replace_fragments
from tests.dna import make_genome
from tests.editing.annotated import EditDriver, write_inputs
from tests.phage import write_phage

# The first CDS is a version of gene B. The IDs "A" and "A1" and the tag T_001 are also in the working annotation.
OTHER_GFF3 = """chr o CDS 2031 2600 . + 0 ID=x;product=other
chr o gene 101 400 . + . ID=A;locus_tag=T_001
chr o mRNA 101 400 . + . ID=A1;Parent=A
chr o CDS 101 400 . + 0 Parent=A1
chr o tRNA 5002 5079 . + . ID=same
chr o tRNA 5501 5580 . - . ID=lone
chr o terminator 5201 5230 . + . ID=stop
"""


@pytest.fixture(params=["gff3", "gbk"])
def driver(request, tmp_path):
    return EditDriver(write_inputs(tmp_path, request.param))


def find_row(driver, kind, start):
    return next(row for row in driver.source.query() if (row.kind, row.start) == (kind, start))


def reload_export(driver, path):
    driver.export(path)
    return EditDriver([path] if path.suffix == ".gbk" else [path.parent / "genome.fna", path])


def create_feature(driver, kind, pieces, **qualifiers):
    feature = Feature(driver.sequence.name, kind, pieces, qualifiers=tuple(qualifiers.items()))
    return driver.accept(editor.create_feature(driver.snapshot, driver.source.track.id, feature))


def test_edited_codon_start_survives_every_export(driver, tmp_path):
    cds = driver.edit(find_row(driver, "CDS", 2000), set_qualifier, "codon_start", "2")
    for extension in ("gbk", "gff3", "gtf"):
        assert find_row(reload_export(driver, tmp_path / f"out.{extension}"), "CDS", 2000).phase == 1
    assert driver.export(tmp_path / "out.tbl").count(b"codon_start\t2") == 1
    assert b"\t2001\t2600\t0\t1\t600\t0" in driver.export(tmp_path / "out.bed")
    assert translate_feature(cds, driver.sequence)[:60].encode() in driver.export(tmp_path / "out.faa")


@pytest.mark.parametrize(("key", "value", "line"), [("pseudo", "", "/pseudo"), ("pseudogene", "unitary", '="unitary"')])
def test_pseudogene_is_written_without_translation(driver, tmp_path, key, value, line):
    driver.edit(find_row(driver, "CDS", 2000), set_qualifier, key, value)
    entries = re.split(r"\n {5}(?=\S)", driver.export(tmp_path / "out.gbk").decode())
    entries = [entry + "\n" for entry in entries if re.match(r"(gene|CDS) +<?2001\.\.>?2600", entry)]
    assert [(line + "\n" in entry, "/translation" in entry) for entry in entries] == [(True, False)] * 2
    assert driver.export(tmp_path / "out.tbl").decode().count(f"\t\t\t{key}\t{value}".rstrip() + "\n") >= 2
    assert driver.export(tmp_path / "out.gff3").decode().count(f"{key}={value or 'true'}") >= 2


@pytest.mark.parametrize("extension", ["gff3", "gtf"])
def test_edited_isoforms_keep_their_cds(driver, tmp_path, extension):
    copy = driver.edit(find_row(driver, "CDS", 3000), gene_operations.add_isoform)
    driver.edit(copy, structure.move_intron, 3370, 3500)
    driver.edit(find_row(driver, "CDS", 500), structure.move_intron, 700, 803)

    def list_isoforms(driver, start):
        gene = driver.source.get_gene(find_row(driver, "CDS", start))
        return sorted((transcript.exons, transcript.cds.pieces) for transcript in gene.transcripts)

    reloaded = reload_export(driver, tmp_path / f"out.{extension}")
    for start in (500, 3000):
        assert len({pieces for _, pieces in list_isoforms(driver, start)}) == 2
        assert list_isoforms(reloaded, start) == list_isoforms(driver, start)


@pytest.mark.parametrize("extension", ["gbk", "gff3", "gtf", "bed"])
@pytest.mark.parametrize(
    ("kind", "location"),
    [("CDS", "complement(join(101..200,301..401))"), ("tRNA", "101..175"), ("terminator", "complement(101..130)")],
)
def test_new_feature_reloads_unchanged(driver, tmp_path, extension, kind, location):
    pieces = parse_typed_location(location, driver.sequence).pieces
    feature = create_feature(driver, kind, pieces, function="a; b=c")
    rows = [row for row in reload_export(driver, tmp_path / f"out.{extension}").source.query() if row.start == 100]
    if extension == "bed":  # It has no types or qualifiers.
        assert pieces in [row.pieces for row in rows]
        return
    written_kind = {("gtf", "tRNA"): "transcript", ("gbk", "terminator"): "regulatory"}.get((extension, kind), kind)
    [row] = [row for row in rows if row.kind in (kind, written_kind)]
    assert (row.pieces, row.get("function"), row.get("locus_tag")) == (pieces, "a; b=c", feature.get("locus_tag"))
    assert [row.get("locus_tag") for row in rows if row.kind == "gene"] == ["T_006"] * (kind != "terminator")


def test_frameshift_adds_no_mrna_to_prokaryote(tmp_path):
    driver = EditDriver([write_phage(tmp_path)])
    cds = driver.source.query()[0]
    driver.edit(cds, structure.mark_frameshift, cds.start + 300, -1)
    text = driver.export(tmp_path / "out.gbk")
    assert b"/ribosomal_slippage" in text and b"mRNA" not in text


def test_only_edited_genbank_feature_changes_and_is_marked_once(tmp_path):
    [path] = write_inputs(tmp_path, "gbk")
    driver = EditDriver([path])
    driver.edit(find_row(driver, "CDS", 2000), set_qualifier, "product", "helicase")
    expected = "helicase".join(path.read_text().rsplit("ligase", 1))
    note_line = f'{"":21}/note="{CURATED_NOTE}"\n'
    text = driver.export(tmp_path / "first.gbk").decode()
    assert text.count(note_line) == 1 and text.replace(note_line, "") == expected
    for extension in ("gff3", "gtf", "gbk"):
        again = reload_export(driver, tmp_path / f"out.{extension}")
        again.edit(find_row(again, "CDS", 2000), toggle_pseudogene)
        notes = [
            row.qualifiers for row in reload_export(again, tmp_path / "again.gbk").source.query().select_kind("CDS")
        ]
        assert str(notes).count(CURATED_NOTE) == 1


def test_prediction_around_new_cds_is_not_marked(tmp_path):
    driver = EditDriver([write_phage(tmp_path)])
    outer = driver.source.query()[0]
    create_feature(driver, "CDS", (Piece(outer.start + 45, outer.end, 1),))
    lines = driver.export(tmp_path / "out.gff3").decode().splitlines()
    assert [re.search(r"ID=([^;]+)", line)[1] for line in lines if CURATED_NOTE in line] == ["cds-FS_00017"]


@pytest.fixture
def two_annotations(tmp_path):
    other = tmp_path / "other.gff3"
    other.write_text("##gff-version 3\n" + OTHER_GFF3.replace(" ", "\t"))
    return EditDriver([*write_inputs(tmp_path), other])


def test_tracks_combine_without_duplicate_genes_ids_or_tags(two_annotations, tmp_path):
    snapshot, path = two_annotations.snapshot, tmp_path / "out.gff3"
    export = Export(snapshot, tuple(reversed(snapshot.list_sources(AnnotationSource))))
    export.write([path])
    combined = EditDriver([tmp_path / "genome.fna", path])
    rows = list(combined.source.query())
    tags = [row.get("locus_tag") for row in rows if row.kind == "gene"]
    assert tags == ["T_006", "T_001", "T_002", "T_003", "T_004", "T_005", "T_007"]
    assert [row.start for row in rows if row.kind in ("tRNA", "terminator")] == [5000, 5200, 5500]
    assert [row.get("product") for row in rows if row.kind == "CDS" and row.end == 2600] == ["ligase"]
    assert (combined.find("A").start, combined.list_children("A1-2", "CDS")) == (450, [(101, 400)])
    assert combined.find("lone").get("Parent") == "gene-T_007"
    export.write([path], Locus("chr", 5400, 5600))
    assert set(re.findall(r"locus_tag=(\w+)", path.read_text())) == {"T_007"}


def test_prediction_inside_pseudogene_is_left_out(tmp_path):
    annotation = tmp_path / "known.gff3"
    annotation.write_text("phage\tt\tgene\t1\t1400\t.\t+\t.\tID=g;pseudo=true\n")
    snapshot = EditDriver([write_phage(tmp_path), annotation]).snapshot
    sources = snapshot.get_source(snapshot.project.get_track("genes")), *snapshot.list_sources(AnnotationSource)
    genes = Export(snapshot, sources).query_features(None).select_kind("CDS")
    assert [gene.label for gene in genes] == [f"FS_{number:05}" for number in range(3, 17)]


def test_convert_writes_working_annotation(two_annotations, tmp_path):
    document, path = two_annotations.opened.document, tmp_path / "p.framescope"
    write_document(
        path, replace(document, project=replace(two_annotations.snapshot.project, working_track_id="annotation:other"))
    )
    result = CliRunner().invoke(main, ["convert", str(path)])
    assert "product=other" in result.stdout and "ligase" not in result.stdout
    assert "genes is left out" in result.stderr


def test_convert_keeps_every_row_of_several_annotation_files(two_annotations):
    result = CliRunner().invoke(main, ["convert", *map(str, two_annotations.opened.document.inputs.paths)])
    assert "product=other" in result.stdout and "ligase" in result.stdout


def test_pseudogene_is_kept_beside_a_neighbour_that_overlaps_it_by_a_codon():
    def make_cds(start, end, **qualifiers):
        return Feature("chr", "CDS", (Piece(start, end, 1),), qualifiers=tuple(qualifiers.items()), source="framescope")

    genome = make_genome(b"A" * 2000)
    genes = Features.from_features([make_cds(0, 300), make_cds(400, 901), make_cds(897, 1200)])
    tracks = replace_fragments(genome, genes, Features.from_features([make_cds(0, 901, pseudo="true")]))
    combined = combine_tracks(genome, tracks, "")
    assert [(cds.start, cds.is_pseudo) for cds in combined] == [(0, True), (897, False)]

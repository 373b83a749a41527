import re
from dataclasses import replace

import pytest
from click.testing import CliRunner

from guiapp.cli.main import main
from guiapp.editing import gene_operations, qualifier_operations
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.locus import get_feature_locus
from guiapp.plugins.genes import Genes
from guiapp.project import editor
from guiapp.project.editor import EditResult
from guiapp.project.locus_tags import allocate_locus_tag, prepare_locus_tags, set_locus_tag_prefix
from guiapp.project.storage.project_file import write_document
from guiapp.project.tag_numbers import infer_style
from guiapp.runtime.errors import InputError
from tests.editing.annotated import EditDriver, write_inputs
from tests.phage import write_phage
from tests.project.edits import record_edit

ORDERED_TAGS = [f"FS_{number:05}" for number in range(1, 17)]


@pytest.fixture(params=[True, False], ids=["live numbering", "slow finder"])
def driver(request, tmp_path, monkeypatch):
    monkeypatch.setattr(Genes, "can_predict_genome_live", lambda *_: request.param)
    return EditDriver([write_phage(tmp_path)])


def list_cds(driver):
    return list(driver.source.query().select_kind("CDS"))


def list_tags(driver):
    return [cds.get("locus_tag") for cds in list_cds(driver)]


def set_project(driver, project):
    driver.accept(EditResult(project, "", None))


def set_min_gene_length(driver, length):
    set_project(driver, driver.snapshot.project.with_settings({"min_gene_length": length}))


def split_gene(driver, cds):
    def split(gene, tag):
        return gene_operations.split_gene(gene, cds.start + 30, tag)

    driver.accept(editor.edit_gene_with_tag(driver.snapshot, driver.source.track.id, cds, split))


def add_trna(driver, start=10, qualifiers=()):
    feature = Feature(driver.sequence.name, "tRNA", (Piece(start, start + 20, 1),), qualifiers=qualifiers)
    return driver.accept(editor.create_feature(driver.snapshot, driver.source.track.id, feature))


def save_project(driver, path):
    write_document(path, replace(driver.opened.document, project=driver.snapshot.project))
    return path


def run_command(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    return result.stdout


def test_stored_numbers_do_not_change_command_output(driver, tmp_path):
    driver.snapshot = prepare_locus_tags(driver.snapshot)
    assert len(driver.snapshot.project.locus_tag_numbers) == 16
    assert prepare_locus_tags(driver.snapshot) is driver.snapshot
    assert run_command("genes", save_project(driver, tmp_path / "p.framescope")) == run_command(
        "genes", tmp_path / "phage.fna"
    )


def test_split_renumbers_no_other_gene(driver, tmp_path):
    split_gene(driver, list_cds(driver)[1])
    expected = [*ORDERED_TAGS[:2], "FS_00017", *ORDERED_TAGS[2:]]
    assert list_tags(driver) == expected
    path = save_project(driver, tmp_path / "p.framescope")
    assert list_tags(EditDriver([path])) == expected
    for command in ("genes", "convert"):
        assert re.findall(r"\tCDS\t.*locus_tag=(\w+)", run_command(command, path)) == expected


def test_gene_that_appears_later_gets_unused_number(driver):
    set_min_gene_length(driver, 900)
    driver.edit(list_cds(driver)[-1], gene_operations.delete_feature)
    set_min_gene_length(driver, 90)
    assert list_tags(driver) == ORDERED_TAGS[6:] + ORDERED_TAGS[:5]
    assert allocate_locus_tag(driver.source) == "FS_00017"


def test_range_query_has_stored_tags_after_slider_move(driver):
    gene = list_cds(driver)[12]
    driver.edit(list_cds(driver)[0], gene_operations.delete_feature)
    set_min_gene_length(driver, 900)
    assert [cds.label for cds in driver.source.query(get_feature_locus(gene))] == ["FS_00013"]


def test_edit_without_tag_keeps_number_of_replaced_prediction(driver):
    gene = driver.source.predict_genes(None)[1]
    moved = replace(gene, pieces=(Piece(gene.start, gene.end - 30, 1),))
    set_project(driver, record_edit(driver.snapshot.project, driver.source.track, gene, moved))
    driver.snapshot = prepare_locus_tags(driver.snapshot)
    assert list_tags(driver) == ORDERED_TAGS


def test_project_edited_without_tags_is_numbered_as_edited(driver):
    set_project(
        driver, record_edit(driver.snapshot.project, driver.source.track, driver.source.predict_genes(None)[1], None)
    )
    driver.snapshot = prepare_locus_tags(driver.snapshot)
    assert list_tags(driver) == ORDERED_TAGS[:15]


def test_tag_of_deleted_new_gene_is_not_reused(driver):
    driver.edit(trna := add_trna(driver), gene_operations.delete_feature)
    assert not driver.snapshot.project.edits
    assert (trna.get("locus_tag"), add_trna(driver).get("locus_tag")) == ("FS_00017", "FS_00018")


def test_annotation_edit_keeps_predicted_tags_that_were_shown(tmp_path):
    annotation = tmp_path / "known.gff3"
    annotation.write_text("phage\tt\tterminator\t1\t30\t.\t+\t.\tID=t\n")
    driver = EditDriver([write_phage(tmp_path), annotation])
    editor.get_feature_source(driver.snapshot, "genes").query()
    assert add_trna(driver).get("locus_tag") == "FS_00017"
    assert [gene.label for gene in editor.get_feature_source(driver.snapshot, "genes").query()] == ORDERED_TAGS


def test_annotation_edits_follow_file_style_without_predicting(tmp_path, monkeypatch):
    monkeypatch.setattr(Genes, "compute_features", lambda *_: pytest.fail("Genes were predicted."))
    driver = EditDriver(write_inputs(tmp_path))
    driver.edit("R", gene_operations.delete_feature)
    driver.edit(trna := add_trna(driver), gene_operations.delete_feature)
    assert (trna.get("locus_tag"), add_trna(driver).get("locus_tag")) == ("T_006", "T_007")
    assert set_locus_tag_prefix(driver.snapshot, "NEW").edits == driver.snapshot.project.edits


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("b0001 b4403", "b4404"),
        ("A_RS00005 A_RS00010 A_RS00015 A_RS00020 A_RS00035 A_t01", "A_RS00040"),
        ("g9 g10", "g11"),
        ("YAL001C YAL002W Q0045", None),
    ],
)
def test_next_tag_follows_style(tags, expected):
    style = infer_style(set(tags.split()))
    assert (style and style.format_next_tag(0)) == expected


def test_prefix_change_renames_only_generated_tags(driver, tmp_path):
    split_gene(driver, list_cds(driver)[1])
    driver.edit(list_cds(driver)[0], gene_operations.add_isoform)
    driver.edit(list_cds(driver)[-1], qualifier_operations.set_qualifier, "locus_tag", "MINE_00004")
    before = driver.export(tmp_path / "before.gff3").decode()
    assert "Parent=gene-FS_00001" in before
    with pytest.raises(InputError, match="two genes the locus tag MINE_00004"):
        set_locus_tag_prefix(driver.snapshot, "MINE")
    set_project(driver, set_locus_tag_prefix(driver.snapshot, "ABC"))
    assert driver.export(tmp_path / "after.gff3").decode() == before.replace("FS_", "ABC_")
    assert allocate_locus_tag(driver.source) == "ABC_00018"

"""Whole editing jobs through `guiapp.open_project`."""

import pytest

import guiapp
from guiapp.genome.protein import translate_feature
from tests.editing.annotated import write_inputs
from tests.phage import write_phage


def list_proteins(project):
    rows = project.list_features("CDS")
    return sorted((row.get("locus_tag"), translate_feature(row, project.genome.first)) for row in rows)


def test_edits_and_source_data_follow_a_rotation_through_saving(tmp_path):
    project = guiapp.open_project(*write_inputs(tmp_path), circular=True)
    project.set_location("T_002", "<2031..2600")
    project.set_source_qualifiers(organism="Testus examplis", strain="K1")
    expected = list_proteins(project)
    project.rotate_sequence("T_004")
    assert project.get_feature("T_004").pieces == ((0, 600, 1),)
    project.reverse_complement_sequence()
    project.rotate_sequence(2300)
    project.save(path := tmp_path / "rotated.framescope")
    reopened = guiapp.open_project(path)
    assert list_proteins(reopened) == expected and reopened.warnings == []
    reopened.export(genbank := tmp_path / "out.gbk")
    assert '/strain="K1"' in genbank.read_text() and "ORGANISM  Testus examplis" in genbank.read_text()


def test_predicted_genes_keep_their_tags_through_a_rotation(tmp_path):
    project = guiapp.open_project(write_phage(tmp_path), circular=True)
    expected = list_proteins(project)
    project.rotate_sequence(expected[5][0])
    assert list_proteins(project) == expected


def test_new_terminator_is_submitted_as_a_regulatory_feature(tmp_path):
    project = guiapp.open_project(write_phage(tmp_path))
    project.add_feature("terminator", "10..40")
    project.export(table := tmp_path / "out.tbl")
    assert "10\t40\tregulatory\n\t\t\tregulatory_class\tterminator\n" in table.read_text()


def test_script_cannot_give_two_genes_one_locus_tag_or_a_malformed_value(tmp_path):
    project = guiapp.open_project(*write_inputs(tmp_path))
    with pytest.raises(guiapp.InputError, match="already has the locus tag T_004"):
        project.set_qualifier("T_002", "locus_tag", "T_004")
    with pytest.raises(guiapp.InputError, match="already has the locus tag T_004"):
        project.add_feature("tRNA", "10..80", locus_tag="T_004")
    with pytest.raises(guiapp.InputError, match="EC_number"):
        project.set_qualifier("T_002", "EC_number", "kinase")
    assert repr(project).endswith("edits=0>")

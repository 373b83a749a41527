from dataclasses import replace

import msgspec
import pytest

import guiapp
from guiapp.editing.change_sets import ChangeSet
from guiapp.editing.qualifier_operations import set_qualifiers
from guiapp.genome.locus import Locus
from guiapp.project.project import Project
from guiapp.project.storage.schema import StoredProject
from tests.project.queries import get_track_source

GFF3 = """##gff-version 3
s\tt\tgene\t11\t400\t.\t+\t.\tID=g1;gene=old;locus_tag=T_1
s\tt\tmRNA\t11\t400\t.\t+\t.\tID=t1;Parent=g1;gene=old
s\tt\tCDS\t11\t400\t.\t+\t0\tID=c1;Parent=t1;gene=old;locus_tag=T_1;product=kinase
s\tt\tgene\t501\t800\t.\t+\t.\tID=g2;gene=old;locus_tag=T_2
s\tt\tCDS\t501\t800\t.\t+\t0\tID=c2;Parent=g2;gene=old;locus_tag=T_2
##FASTA
>s
"""


@pytest.fixture
def genome(tmp_path):
    (path := tmp_path / "a.gff3").write_text(GFF3 + "ACGT" * 250)
    return guiapp.load(path)


def get_annotation_source(genome, project):
    project = project.with_genome_tracks(genome)
    return get_track_source(genome, project, project.tracks[0])


def edit_first_cds(genome, project, **values):
    source = get_annotation_source(genome, project)
    cds = source.query(Locus("s", 0, 100)).select_kind("CDS")[0]
    qualifiers = tuple((key, value) for key, value in (dict(cds.qualifiers) | values).items() if value)
    changes = set_qualifiers(source.get_gene(cds), qualifiers)
    return source.project.apply_changes(source.track, changes)


def list_values(genome, project, key):
    return [feature.get(key) for feature in get_annotation_source(genome, project).query()]


def test_gene_name_change_propagates_only_within_the_gene(genome):
    project = edit_first_cds(genome, Project(), gene="new")
    assert list_values(genome, project, "gene") == ["new", "new", "new", "old", "old"]


def test_product_change_edits_one_row(genome):
    assert len(edit_first_cds(genome, Project(), product="ligase").edits) == 1


def test_gene_name_removal_propagates_to_all_rows_of_the_gene(genome):
    project = edit_first_cds(genome, Project(), gene=None)
    assert list_values(genome, project, "gene") == ["", "", "", "old", "old"]


def test_edited_rows_keep_identity_after_serialisation(genome):
    stored = msgspec.json.encode(StoredProject.from_model(edit_first_cds(genome, Project(), gene="new")))
    project = msgspec.json.decode(stored, type=StoredProject).to_model()
    project = edit_first_cds(genome, project, locus_tag="T_9")
    assert list_values(genome, project, "locus_tag") == ["T_9", "T_9", "T_9", "T_2", "T_2"]


def test_unpaired_features_are_deleted_or_added(genome):
    source = get_annotation_source(genome, Project())
    rows = list(source.query())
    added = replace(rows[4], kind="misc_feature", id=-1, parent=-1)
    project = source.project.apply_changes(source.track, ChangeSet(removed=(rows[0],)))
    project = project.apply_changes(source.track, ChangeSet(added=(added,)))
    assert list(get_annotation_source(genome, project).query()) == [*rows[1:], added]

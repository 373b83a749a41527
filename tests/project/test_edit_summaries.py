import pytest

import guiapp
from guiapp.editing import gene_operations, qualifier_operations, structure
from guiapp.editing.change_sets import EditError
from guiapp.project import editor
from guiapp.project.edit_summaries import revert_summary, summarise_edits
from guiapp.project.project import Project
from guiapp.project.snapshot import resolve_project
from tests.project.reviewed_phage import list_gene_ranges, write_annotated_phage

START, END, _ = list_gene_ranges()[1]
REVERSE_END = list_gene_ranges()[3][1]


@pytest.fixture(scope="module")
def genome(tmp_path_factory):
    return guiapp.load(*write_annotated_phage(tmp_path_factory.mktemp("phage")))


def get_arguments(genome, project, index):
    snapshot = resolve_project(genome, project)
    source = editor.get_working_source(snapshot)
    return snapshot, source.track.id, source.query().select_kind("CDS")[index]


def describe_edits(genome, project):
    return {summary.name: summary.describe(genome.length) for summary in summarise_edits(project.edits)}


@pytest.mark.parametrize(
    ("index", "operation", "arguments", "expected"),
    [
        (1, structure.move_boundary, (START, START + 45), f"start moved from {START + 1:,} to {START + 46:,}"),
        (1, structure.move_boundary, (END, END + 3), f"stop moved from {END:,} to {END + 3:,}"),
        (
            3,
            structure.move_boundary,
            (REVERSE_END, REVERSE_END - 45),
            f"start moved from {REVERSE_END:,} to {REVERSE_END - 45:,}",
        ),
        (1, structure.add_intron, (START + 90, START + 180), f"intron added at {START + 91:,}-{START + 180:,}"),
        (1, qualifier_operations.set_qualifier, ("product", "portal"), "product changed"),
        (1, qualifier_operations.set_qualifier, ("note", "checked"), "note added"),
        (1, gene_operations.add_isoform, (), "isoform added"),
        (1, gene_operations.delete_feature, (), "deleted"),
    ],
)
def test_gene_has_one_plain_description(genome, index, operation, arguments, expected):
    result = editor.edit_gene(*get_arguments(genome, Project(), index), lambda gene: operation(gene, *arguments))
    assert list(describe_edits(genome, result.project).values()) == [expected]


def test_split_is_reverted_from_either_gene(genome):
    def split_gene(gene, tag):
        return gene_operations.split_gene(gene, START + 42, tag)

    project = editor.edit_gene_with_tag(*get_arguments(genome, Project(), 1), split_gene).project
    assert sorted(describe_edits(genome, project).values()) == ["split", "split from P_01"]
    for summary in summarise_edits(project.edits):
        assert revert_summary(resolve_project(genome, project), summary).project.edits == ()


def test_merge_names_both_genes(genome):
    other = get_arguments(genome, Project(), 0)[2]
    project = editor.merge_genes(*get_arguments(genome, Project(), 1), other).project
    assert describe_edits(genome, project) == {"P_01": "merged with P_00", "P_00": "merged into P_01"}


def test_outdated_summary_is_refused(genome):
    project = editor.edit_gene(*get_arguments(genome, Project(), 1), gene_operations.delete_feature).project
    with pytest.raises(EditError, match="have changed"):
        revert_summary(resolve_project(genome, Project()), summarise_edits(project.edits)[0])

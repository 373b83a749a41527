import numpy as np

from guiapp.editing.overlay import apply_edits
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.features import Features
from guiapp.genome.genome import Annotation, Genome
from guiapp.genome.locus import Locus
from guiapp.genome.sequence import Sequence
from guiapp.project.project import Project, Track
from tests.project.edits import record_edit
from tests.project.queries import get_track_source, query_track

FILE_TRACK = Track("annotation:a", "annotation", "a")
PREDICTED_TRACK = Track("genes", "analysis", "genes")


def make_gene(start, end, strand=1, kind="CDS", **qualifiers):
    return Feature("s", kind, (Piece(start, end, strand),), qualifiers=tuple(qualifiers.items()))


ROWS = [make_gene(10, 100, kind="gene", gene="x"), make_gene(10, 100), make_gene(10, 100), make_gene(300, 600, -1)]
GENOME = Genome("g", {"s": Sequence("s", b"A" * 1000)}, (Annotation("a", Features.from_features(ROWS)),))


def test_replacement_keeps_row_order_and_changes_one_feature():
    renamed, annotated = make_gene(10, 100, kind="gene", gene="y"), make_gene(10, 100, note="a;b")
    project = record_edit(record_edit(Project(), FILE_TRACK, ROWS[0], renamed), FILE_TRACK, ROWS[1], annotated)
    assert list(query_track(GENOME, project, FILE_TRACK)) == [renamed, annotated, *ROWS[2:]]
    assert (
        get_track_source(GENOME, project, FILE_TRACK).version != get_track_source(GENOME, Project(), FILE_TRACK).version
    )


def test_successive_edits_of_one_feature_are_combined():
    first, second = make_gene(300, 600, -1, gene="a"), make_gene(300, 600, -1, gene="b")
    project = record_edit(record_edit(Project(), FILE_TRACK, ROWS[3], first), FILE_TRACK, first, second)
    assert len(project.edits) == 1
    assert record_edit(project, FILE_TRACK, second, ROWS[3]) == Project()
    assert record_edit(record_edit(Project(), FILE_TRACK, None, first), FILE_TRACK, first, None) == Project()


def test_range_query_returns_only_overlapping_edits():
    added = make_gene(800, 900)
    project = record_edit(record_edit(Project(), FILE_TRACK, None, added), FILE_TRACK, ROWS[3], None)
    assert list(query_track(GENOME, project, FILE_TRACK, Locus("s", 200, 1000))) == [added]
    assert list(query_track(GENOME, project, FILE_TRACK, Locus("s", 200, 700))) == []


def test_prediction_edit_is_matched_by_stop_position():
    shortened = make_gene(300, 540, -1)
    project = record_edit(Project(), PREDICTED_TRACK, make_gene(300, 600, -1), shortened)
    edits = record_edit(project, PREDICTED_TRACK, make_gene(10, 100), None).edits
    retrained = Features.from_features([make_gene(40, 100), make_gene(40, 100, -1), make_gene(300, 660, -1)])
    assert list(apply_edits(GENOME, retrained, edits, is_predicted=True)) == [make_gene(40, 100, -1), shortened]
    assert list(apply_edits(GENOME, retrained.take(np.zeros(3, bool)), edits, is_predicted=True)) == [shortened]


def test_two_added_genes_may_share_a_stop():
    genes = [make_gene(10, 100), make_gene(40, 100)]
    project = record_edit(record_edit(Project(), PREDICTED_TRACK, None, genes[0]), PREDICTED_TRACK, None, genes[1])
    assert list(apply_edits(GENOME, Features.from_features(), project.edits, is_predicted=True)) == genes

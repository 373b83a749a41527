import random
from dataclasses import replace

import pytest

import guiapp
from guiapp.editing import gene_operations, structure
from guiapp.editing.change_sets import EditError
from guiapp.genome.feature import Feature, Piece
from guiapp.plugins.genes import Genes
from guiapp.project import editor, review_queue
from guiapp.project.project import Project
from guiapp.project.review_queue import ReviewRequest, SortOrder, compute_queue
from guiapp.project.review_rows import set_best_start
from guiapp.project.snapshot import resolve_project
from guiapp.runtime.errors import InputError
from tests.project.edits import record_edit
from tests.project.reviewed_phage import GENE_COUNT, list_gene_ranges, write_annotated_phage


@pytest.fixture(scope="module")
def genome(tmp_path_factory):
    return guiapp.load(*write_annotated_phage(tmp_path_factory.mktemp("phage")))


def build_queue(genome, project, previous=None, order=(), track_id=""):
    snapshot = resolve_project(genome, project)
    source = editor.get_feature_source(snapshot, track_id) if track_id else editor.get_working_source(snapshot)
    return list(compute_queue(ReviewRequest.from_snapshot(snapshot, source, SortOrder(*order)), previous))[-1]


def edit_row(genome, queue, row, operation):
    source = queue.request.source
    return editor.edit_gene(resolve_project(genome, source.project), source.track.id, row.feature, operation).project


def get_row(queue, tag):
    return next(row for row in queue.rows if row.feature.label == tag)


def test_late_starts_come_first_with_the_true_start_as_best(genome):
    queue, ranges = build_queue(genome, Project()), list_gene_ranges()
    assert len(queue.rows) == GENE_COUNT
    assert {row.best_start_gene.pieces[0] for row in queue.rows[:2]} == {ranges[2], ranges[7]}
    assert [row.scores.rbs for row in queue.rows[:2]] == ["none", "none"]
    assert "GGAG" in get_row(queue, "P_01").scores.rbs
    assert get_row(queue, "P_01").gap == ranges[1][0] - ranges[0][1]
    assert get_row(queue, "P_03").gap == ranges[4][0] - ranges[3][1]


def test_edit_scores_only_the_moved_gene_and_keeps_the_order(genome, monkeypatch):
    before, scored_genes, score_genes = build_queue(genome, Project()), [], Genes.score_genes
    monkeypatch.setattr(
        Genes, "score_genes", lambda *arguments: scored_genes.extend(arguments[2]) or score_genes(*arguments)
    )
    row = before.rows[0]
    after = build_queue(genome, edit_row(genome, before, row, lambda g: set_best_start(g, row.best_start_gene)), before)
    assert [gene.pieces for gene in scored_genes] == [row.best_start_gene.pieces]
    assert [row.id for row in after.rows] == [row.id for row in before.rows]
    assert after.rows[0].scores.start_probability == pytest.approx(row.scores.best_start_probability, abs=0.01)
    assert after.rows[0].best_start_gene is None


@pytest.mark.parametrize("track_id", ["", "genes"])
@pytest.mark.parametrize("is_circular", [False, True])
def test_updated_queue_equals_rebuilt_queue_after_random_edits(genome, track_id, is_circular):
    def list_values(queue):
        return sorted((row.feature.pieces, row.gap or 0, row.faults, round(row.doubt or 0, 1)) for row in queue.rows)

    rng, project = random.Random(1), Project(circular={"phage": is_circular})
    genome = project.apply_topology(genome)
    queue, projects = build_queue(genome, project, track_id=track_id), [project]
    for _ in range(25):
        row = rng.choice(queue.rows)
        position = rng.choice((row.start, row.end))
        target, is_deletion = position + rng.randrange(-900, 900, 3), rng.random() < 0.2

        def move_boundary(gene, position=position, target=target):
            return structure.move_boundary(gene, position, target)

        try:
            project = edit_row(genome, queue, row, gene_operations.delete_feature if is_deletion else move_boundary)
        except EditError:
            project = rng.choice(projects)
        projects.append(project)
        queue = build_queue(genome, project, queue, track_id=track_id)
        assert list_values(queue) == list_values(build_queue(genome, project, track_id=track_id))
    assert len({len(project.edits) for project in projects}) > 5


def test_without_model_faults_come_first_and_pseudogenes_last(genome):
    project = Project(tracks=()).with_genome_tracks(genome)
    broken = Feature("phage", "CDS", (Piece(1, 32, 1),), qualifiers=(("locus_tag", "broken"),))
    pseudogene = replace(broken, qualifiers=(("locus_tag", "relic"), ("pseudo", "true")))
    for feature in (broken, pseudogene):
        project = record_edit(project, project.tracks[0], None, feature)
    first, *others, last = build_queue(genome, project).rows
    assert first.feature == broken and "not a whole number of codons" in first.faults[-1]
    assert last.feature == pseudogene and not last.faults
    assert not any(row.scores or row.faults for row in others)


def test_failed_model_leaves_unscored_rows(genome):
    queue = build_queue(genome, Project(settings={"model": "missing.fsmodel"}))
    assert len(queue.rows) == GENE_COUNT and "missing.fsmodel" in queue.model_error
    with pytest.raises(InputError):
        build_queue(genome, Project(settings={"model": "missing.fsmodel"}), track_id="genes")


def test_rows_without_a_value_sort_last_in_both_directions(genome):
    for is_descending in (False, True):
        *gaps, last_gap = (row.gap for row in build_queue(genome, Project(), order=("Gap", is_descending)).rows)
        gaps = [gap for gap in gaps if gap is not None]
        assert last_gap is None and gaps == sorted(gaps, reverse=is_descending)


def test_large_track_is_yielded_progressively(genome, monkeypatch):
    monkeypatch.setattr(review_queue, "_BATCH_ROWS", 6)
    monkeypatch.setattr(review_queue, "_MAX_SINGLE_BATCH_BASES", 0)
    queues = compute_queue(build_queue(genome, Project()).request)
    assert [(len(queue.rows), queue.is_complete) for queue in queues] == [(6, False), (12, False), (16, True)]

from dataclasses import replace

import pytest

import guiapp
from guiapp.editing.change_sets import EditError
from guiapp.genome.bases import reverse_complement
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.features import Features
from guiapp.genome.genome import Annotation
from guiapp.genome.locus import Locus, get_feature_locus
from guiapp.genome.sequence import Sequence
from guiapp.project import gene_commands
from guiapp.project.gene_candidates import START_TITLE
from guiapp.project.gene_edit_context import build_edit_context
from guiapp.project.gene_target import GeneQuery
from guiapp.project.project import Project
from guiapp.project.snapshot import resolve_project
from tests.dna import make_genome
from tests.phage import SECOND_START, generate_phage_dna
from tests.project.queries import query_track
from tests.spliced_dna import generate_spliced_dna

TRACK, ANNOTATION_ID = Project().get_track("genes"), "annotation:known"
WITHOUT_MODEL = Project().without_track("genes")


def build_context(genome, project, gene, track_id="genes"):
    return build_edit_context(resolve_project(genome, project), GeneQuery(get_feature_locus(gene), gene, track_id))


def run_command(command, genome, project, gene, *arguments, track_id="genes"):
    target = build_context(genome, project, gene, track_id).target
    return command(resolve_project(genome, project), target, *arguments)


def list_locations(genome, project):
    return {(cds.seqid, cds.pieces) for cds in query_track(genome, project, TRACK).select_kind("CDS")}


def make_annotated_genome(bases, *features):
    return replace(make_genome(bases), annotations=(Annotation("known", Features.from_features(features)),))


def test_range_without_orf_becomes_cds_with_validation_issues():
    context = build_edit_context(resolve_project(make_genome(b"C" * 300), Project()), GeneQuery(Locus("chr", 10, 70)))
    assert context.gene.pieces == ((10, 70, 1),) and not context.is_in_track
    assert context.issues == ("has no start codon: it begins with CCC", "has no stop codon: it ends with CCC")


@pytest.mark.parametrize("gene_index", [1, 3])
def test_start_moves_across_origin_without_duplicating_the_gene(gene_index):
    predicted = guiapp.find_genes(make_genome(generate_phage_dna()))[gene_index]
    origin = predicted.start + 20 if predicted.strand > 0 else predicted.end - 20
    genome = make_genome(generate_phage_dna()[origin:] + generate_phage_dna()[:origin], circular=True)
    gene = next(gene for gene in guiapp.find_genes(genome) if gene.end > genome.length)
    others = list_locations(genome, Project()) - {("chr", gene.pieces)}
    context = build_context(genome, Project(), gene)
    moved = next(c.gene for c in context.candidates[START_TITLE] if c.shift == SECOND_START * gene.strand)
    start = moved.start if moved.strand > 0 else moved.end - 3
    codon, shifted_codon = (Locus("chr", position, position + 3, gene.strand) for position in (start, start + 1))
    assert gene_commands.move_gene_start(gene, codon, genome.first).pieces == moved.pieces
    assert gene_commands.move_gene_start(gene, shifted_codon, genome.first) is None

    project = run_command(gene_commands.move_gene, genome, Project(), gene, moved).project
    assert list_locations(genome, project) == others | {("chr", moved.pieces)}
    context = build_context(genome, project, moved)
    assert context.status_text.startswith("You moved its start. The model starts it 45 bases upstream.")
    assert not context.issues and -SECOND_START * gene.strand in [c.shift for c in context.candidates[START_TITLE]]
    assert list_locations(genome, run_command(gene_commands.reject_gene, genome, project, moved).project) == others
    assert not run_command(gene_commands.revert_gene, genome, project, moved).project.edits


def test_annotated_gene_is_explained_in_its_own_track_and_cannot_be_accepted():
    genome = guiapp.example()
    track_id = resolve_project(genome, Project()).project.annotation_tracks[0].id
    cds = next(row for row in genome.annotations[0].features.select_kind("CDS") if row.label == "gatB")
    context = build_context(genome, Project(), cds, track_id)
    assert context.gene == cds and context.status_text.startswith("Annotated in") and context.explanation.called
    with pytest.raises(EditError, match="Only a predicted gene"):
        run_command(gene_commands.accept_gene, genome, Project(), cds, track_id=track_id)


@pytest.mark.parametrize("offset", [6, 7])
def test_present_start_is_listed_without_score_beside_scored_starts(offset):
    predicted = guiapp.find_genes(make_genome(generate_phage_dna()))[1]
    cds = Feature("chr", "CDS", (Piece(predicted.start + offset, predicted.end, 1),))
    context = build_context(make_annotated_genome(generate_phage_dna(), cds), Project(), cds, ANNOTATION_ID)
    candidates = {candidate.position: candidate for candidate in context.candidates[START_TITLE]}
    assert [(c.position, c.score) for c in candidates.values() if c.is_current] == [(cds.start, None)]
    assert candidates[predicted.start].score is not None and context.issues
    assert f"The model starts it {offset} bases upstream." in context.status_text


@pytest.mark.parametrize("strand", [1, -1])
def test_start_codons_and_splice_sites_are_offered_without_model(strand):
    bases, genes = generate_spliced_dna(20_000)
    cds = next(gene for gene in genes if len(gene.pieces) > 2 and gene.strand == strand)
    genome = make_annotated_genome(bases, cds)
    context = build_context(genome, WITHOUT_MODEL, cds, ANNOTATION_ID)
    assert len(context.candidates) == 2 * len(cds.pieces) - 1
    assert sum(map(len, context.candidates.values())) > 2 * len(context.candidates)
    for title, candidates in context.candidates.items():
        assert [candidate.gene for candidate in candidates if candidate.is_current] == [cds]
        for candidate in candidates:
            position = candidate.position
            site = bases[position - 2 : position + 2]
            site = site if strand > 0 else reverse_complement(site)
            assert {"S": site[3:] == b"T", "D": site[2:] == b"GT", "A": site[:2] == b"AG"}[title[0]]
            assert candidate.score is None and not guiapp.check_genes(genome, Features.from_features([candidate.gene]))


def test_edit_does_not_affect_gene_with_same_coordinates_on_another_contig():
    genome = guiapp.Genome.from_sequences(*(Sequence(name, generate_phage_dna()) for name in "ab"))
    gene = guiapp.find_genes(genome)[2]
    twin = replace(gene, seqid="b")
    project = run_command(gene_commands.reject_gene, genome, Project(), gene).project
    context = build_context(genome, project, twin)
    assert not context.is_edited and context.is_in_track
    project = run_command(gene_commands.reject_gene, genome, project, twin).project
    removed = list_locations(genome, Project()) - list_locations(genome, project)
    assert removed == {("a", gene.pieces), ("b", gene.pieces)}

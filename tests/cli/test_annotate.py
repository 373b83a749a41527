from collections import Counter
from dataclasses import replace

import pytest
from click.testing import CliRunner

import guiapp
from guiapp.cli.main import main
from guiapp.editing.change_sets import replace_feature
from guiapp.editing.qualifier_operations import set_qualifier
from guiapp.genome.locus import Locus
from guiapp.project.editor import copy_to_track, edit_gene, get_working_source
from guiapp.project.export import Export
from guiapp.project.project import Project
from guiapp.project.snapshot import resolve_project
from tests.formats.ncbi import HAS_TBL2ASN, run_tbl2asn

DELETED_POSITION = 2600  # In the middle of gatA.


@pytest.fixture(scope="module")
def fasta_path(tmp_path_factory):
    """The example with one frameshift."""
    bases, path = guiapp.example().first.get_bases(), tmp_path_factory.mktemp("annotate") / "mutant.fna"
    title = b">chr [organism=Chlamydia trachomatis] [strain=X] [topology=circular]\n"
    path.write_bytes(title + bases[:DELETED_POSITION] + bases[DELETED_POSITION + 1 :] + b"\n")
    return path


def list_mutated_cds(features):
    return [row for row in features.select_kind("CDS") if row.start < 3500 and row.end > 2300]


def test_command_and_api_write_every_kind_of_gene_with_unique_tags(fasta_path, tmp_path):
    outputs = [item for extension in ("gbk", "tbl", "fsa") for item in ("-o", str(tmp_path / f"command.{extension}"))]
    result = CliRunner().invoke(main, ["annotate", str(fasta_path), "--locus-tag-prefix", "ABC", *outputs])
    assert result.exit_code == 0 and "37 tRNA" in result.stderr and "Warning" not in result.stderr
    features = guiapp.annotate(guiapp.load(fasta_path), tmp_path / "api.gbk", locus_tag_prefix="ABC")
    assert (tmp_path / "api.gbk").read_bytes() == (tmp_path / "command.gbk").read_bytes()
    counts = Counter(row.kind for row in features)
    assert (counts["tRNA"], counts["rRNA"], counts["tmRNA"]) == (37, 6, 1) and counts["CDS"] > 850
    tags = [row.get("locus_tag") for row in features if row.kind != "gene"]
    assert len(set(tags)) == len(tags) and all(tag.startswith("ABC_") for tag in tags)
    assert not HAS_TBL2ASN or run_tbl2asn(tmp_path / "command") == []


def test_break_without_homology_in_a_good_assembly_only_adds_a_note(fasta_path):
    genome = guiapp.load(fasta_path)
    snapshot = resolve_project(genome, Project())
    fragments, written = map(list_mutated_cds, (get_working_source(snapshot).query(), guiapp.annotate(genome)))
    assert [row.pieces for row in written] == [row.pieces for row in fragments] and len(written) == 2
    assert all(not row.is_pseudo and row.get("note").startswith("possible pseudogene: frameshifted") for row in written)
    [suggestion] = list_mutated_cds(snapshot.get_analysis_source("pseudogenes", {}).query())
    edit = edit_gene(snapshot, "pseudogenes", suggestion, lambda gene: replace_feature(gene.selected, gene.selected))
    snapshot = resolve_project(genome, edit.project)
    [accepted] = list_mutated_cds(Export(snapshot, (get_working_source(snapshot),)).complete().query_features(None))
    assert accepted.is_pseudo


def test_pseudogene_replaces_its_fragments_unless_one_was_edited(fasta_path, tmp_path):
    [intact] = list_mutated_cds(guiapp.example().annotations[0].features)
    (proteins_path := tmp_path / "known.faa").write_text(f">gatA\n{intact.get('translation')}\n")
    genome = guiapp.load(fasta_path)
    snapshot = resolve_project(genome, Project(settings={"proteins": str(proteins_path)}))
    fragments = list_mutated_cds(get_working_source(snapshot).query())
    [pseudogene] = list_mutated_cds(guiapp.annotate(genome, proteins=proteins_path))
    assert len(fragments) == 2 and pseudogene.is_pseudo and pseudogene.get("locus_tag") == fragments[0].get("locus_tag")
    edit = edit_gene(snapshot, "genes", fragments[0], lambda gene: set_qualifier(gene, "product", "my protein"))
    snapshot = resolve_project(genome, edit.project)
    kept = list_mutated_cds(Export(snapshot, (get_working_source(snapshot),)).complete().query_features(None))
    assert [row.pieces for row in kept] == [row.pieces for row in fragments]


def test_known_proteins_name_the_genes(fasta_path, tmp_path):
    genome = guiapp.example()
    gene = next(row for row in genome.annotations[0].features.select_kind("CDS") if row.get("gene") == "dnaK")
    (tmp_path / "known.faa").write_text(f">WP_000000001.1 molecular chaperone DnaK\n{gene.get('translation')}\n")
    result = CliRunner().invoke(main, ["annotate", str(fasta_path), "--proteins", str(tmp_path / "known.faa")])
    assert result.stdout.count("product=molecular chaperone DnaK") == 1 and str(tmp_path) not in result.stdout


def test_batch_writes_what_the_command_writes(fasta_path, tmp_path):
    options = "--trna-confidence", "0.9"
    arguments = ["batch", str(fasta_path), "--analysis", "annotate", "--format", "gff3", "-o", str(tmp_path)]
    result = CliRunner().invoke(main, [*arguments, *options])
    assert result.exit_code == 0 and "no effect" not in result.stderr
    expected = CliRunner().invoke(main, ["annotate", str(fasta_path), *options]).stdout
    assert (tmp_path / "mutant.annotate.gff3").read_text() == expected


def test_source_option_names_the_organism(fasta_path, tmp_path):
    arguments = ["annotate", str(fasta_path), "--source", "strain=Y", "-o", str(tmp_path / "out.fsa")]
    result = CliRunner().invoke(main, arguments)
    assert "[strain=Y]" in (tmp_path / "out.fsa").read_text() and "source" not in result.stderr


def test_whole_annotation_does_not_depend_on_the_working_track(fasta_path):
    genome = guiapp.load(fasta_path)
    snapshot = resolve_project(genome, Project())
    export = Export(snapshot, (get_working_source(snapshot),)).complete()
    other = export.with_snapshot(resolve_project(genome, replace(snapshot.project, working_track_id="rna")))
    assert list(other.query_features(None)) == list(export.query_features(None))


def test_accepted_frameshift_is_exported():
    genome = guiapp.example()
    snapshot = resolve_project(genome, Project())
    suggestion = next(row for row in snapshot.get_analysis_source("pseudogenes", {}).query() if not row.is_pseudo)
    edit = edit_gene(snapshot, "pseudogenes", suggestion, lambda gene: replace_feature(gene.selected, gene.selected))
    for project, expected_count in (snapshot.project, 0), (edit.project, 1):
        snapshot = resolve_project(genome, project)
        features = Export(snapshot, (snapshot.get_analysis_source("genes", {}),)).complete().query_features(None)
        assert sum(row.pieces == suggestion.pieces for row in features.select_kind("CDS")) == expected_count


def test_copied_pseudogene_keeps_its_names_and_replaces_every_fragment(tmp_path):
    bases = guiapp.example().first.get_bases()
    gene = next(row for row in guiapp.example().annotations[0].features.select_kind("CDS") if row.get("gene") == "dnaK")
    first, second = gene.start + gene.size // 3, gene.start + 2 * gene.size // 3
    (tmp_path / "in.fna").write_bytes(b">chr\n" + bases[:first] + bases[first + 1 : second] + bases[second + 1 :])
    (tmp_path / "known.faa").write_text(f">WP_000000001.1 molecular chaperone DnaK\n{gene.get('translation')}\n")
    genome, locus = guiapp.load(tmp_path / "in.fna"), Locus("chr", gene.start + 100, gene.end - 100)
    snapshot = resolve_project(genome, Project(settings={"proteins": str(tmp_path / "known.faa")}))
    assert len(get_working_source(snapshot).query(locus)) == 3
    [pseudogene] = snapshot.get_source(snapshot.project.get_track("pseudogenes")).query(locus)
    snapshot = resolve_project(genome, copy_to_track(snapshot, "pseudogenes", pseudogene, "genes").project)
    [copy] = get_working_source(snapshot).query(locus)
    assert copy.is_pseudo and copy.get("locus_tag") and copy.get("note") == pseudogene.get("note")
    assert copy.get("product") == "molecular chaperone DnaK"

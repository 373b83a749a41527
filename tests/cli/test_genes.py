import subprocess
import sys
import zipfile

import numpy as np
import pytest
from click.testing import CliRunner

import guiapp
from guiapp.cli.main import main
from guiapp.formats.loading.load import read_features
from guiapp.formats.registry import FEATURE_FORMATS
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.features import Features
from guiapp.genome.genome import Annotation, Genome
from tests.dna import make_genome
from tests.phage import generate_phage_dna, write_phage
from tests.spliced_dna import generate_spliced_dna


def run_command(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments])


def list_cds_locations(features):
    return [(feature.seqid, feature.pieces) for feature in features.select_kind("CDS")]


@pytest.fixture
def phage(tmp_path):
    return write_phage(tmp_path)


@pytest.fixture
def model(phage, tmp_path):
    guiapp.save_model(guiapp.train(guiapp.load(phage)), tmp_path / "phage.fsmodel")
    return tmp_path / "phage.fsmodel"


def test_phage_uses_generic_model_and_both_streams_report_it(phage):
    result = run_command("genes", phage)
    assert result.stdout.count("\tCDS\t") == 16
    for text in (result.stdout, result.stderr):
        assert "General prokaryote model" in text and "Genetic code 11" in text


def test_command_matches_api_in_every_format(phage, tmp_path):
    outputs = [argument for key in FEATURE_FORMATS for argument in ("-o", tmp_path / f"command.{key}")]
    assert run_command("genes", phage, "--confidence", 0.9, "--locus-tag-prefix", "PH", *outputs).exit_code == 0
    paths = [tmp_path / f"api.{key}" for key in FEATURE_FORMATS]
    guiapp.export(guiapp.load(phage), "genes", *paths, confidence=0.9, locus_tag_prefix="PH")
    for path in paths:
        assert path.read_bytes() == path.with_stem("command").read_bytes()
    assert "locus_tag\tPH_00016" in (tmp_path / "api.tbl").read_text()
    predicted = guiapp.find_genes(guiapp.load(phage), confidence=0.9)
    assert list_cds_locations(read_features(tmp_path / "api.gff3")) == list_cds_locations(predicted)


def test_locus_returns_overlapping_genes_of_whole_genome(phage):
    genome = guiapp.load(phage)
    expected = [gene for gene in guiapp.find_genes(genome) if gene.start < 5000 and gene.end > 2000]
    assert list(guiapp.find_genes(genome, "2001-5000")) == expected


def test_requested_genetic_code_is_used(phage):
    assert {gene.get("transl_table") for gene in guiapp.find_genes(guiapp.load(phage), code=4)} == {"4"}


def test_keep_out_file_matches_seqids_case_insensitively(phage, tmp_path):
    genome, bed = guiapp.load(phage), tmp_path / "out.bed"
    genes = list(guiapp.find_genes(genome))
    bed.write_text(f"PHAGE\t{genes[2].end - 50}\t{genes[2].end - 40}\nother\t0\t9000\n")
    assert set(genes) - set(guiapp.find_genes(genome, keep_out=bed)) == {genes[2]}
    bed.write_text("other\t0\t9000\n")
    with pytest.raises(guiapp.InputError, match="other, which is not a sequence"):
        guiapp.find_genes(genome, keep_out=bed)


def test_annotated_rna_is_masked_only_with_keep_out_rna():
    genome = make_genome(generate_phage_dna())
    genes = list(guiapp.find_genes(genome))
    rna = Features.from_features([Feature("chr", "tRNA", (Piece(genes[0].end - 80, genes[0].end - 5, 1),))])
    genome = Genome("rna", genome.sequences, (Annotation("rna", rna),))
    assert list(guiapp.find_genes(genome)) == genes
    assert list(guiapp.find_genes(genome, keep_out_rna=True)) == genes[1:]


def test_train_uses_annotation_by_default(tmp_path):
    path = tmp_path / "example.fsmodel"
    assert "genes annotated in" in run_command("train", "--example", "-o", path).stderr
    assert "genes found in" in run_command("train", "--example", "--train-on", "sequence", "-o", path).stderr
    genome = guiapp.example()
    assert list(guiapp.find_genes(genome, model=path)) == list(guiapp.find_genes(genome))


def test_spliced_model_round_trips_through_file(tmp_path):
    bases, genes = generate_spliced_dna(200_000)
    genome = Genome("spliced", make_genome(bases).sequences, (Annotation("genes", genes),))
    trained = guiapp.train(genome, "eukaryote", train_on="annotation")
    guiapp.save_model(trained, tmp_path / "model")
    predicted = guiapp.find_genes(genome, model=tmp_path / "model")
    assert list(predicted) == list(guiapp.find_genes(genome, model=trained))
    assert predicted.piece_count.max() > 3


def test_export_records_model_name_without_directory(phage, model):
    text = run_command("genes", phage, "--model", model).stdout
    assert "model=phage.fsmodel" in text and str(model.parent) not in text


def rewrite_arrays(path, **changes):
    with np.load(path) as archive:
        arrays = dict(archive) | changes
    with path.open("wb") as stream:
        np.savez(stream, **arrays)


def write_foreign_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("notes.txt", "notes")


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda path: path.unlink(), "Cannot read the model"),
        (lambda path: path.write_bytes(b""), "not a Framescope gene model"),
        (lambda path: path.write_bytes(path.read_bytes()[:-500]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:900] + bytes(50) + path.read_bytes()[950:]), "damaged"),
        (write_foreign_zip, "not a Framescope gene model"),
        (lambda path: rewrite_arrays(path, summary=np.array([{}], object)), "damaged"),
        (lambda path: rewrite_arrays(path, **{"profile.traits": np.zeros(99)}), "damaged"),
        (lambda path: rewrite_arrays(path, **{"framescope.organism": np.array("eukaryote")}), "damaged"),
        (lambda path: rewrite_arrays(path, **{"framescope.version": np.array(3)}), "format 3"),
    ],
)
def test_invalid_model_is_rejected_by_name_before_writing(phage, model, corrupt, message):
    corrupt(model)
    result = run_command("genes", phage, "--model", model, "-o", phage.with_suffix(".gff3"))
    assert result.exit_code == 1 and message in result.stderr and model.name in result.stderr
    assert not phage.with_suffix(".gff3").exists()


def test_conflicting_options_are_reported(phage, model):
    assert "for code 11, not 4" in run_command("genes", phage, "--model", model, "--code", 4).stderr
    assert "no annotated CDS" in run_command("genes", phage, "--train-on", "annotation").stderr
    assert "cannot start a locus tag" in run_command("genes", phage, "--locus-tag-prefix", "a b").stderr
    assert "one of the inputs" in run_command("train", phage, "-o", phage).stderr
    assert "--max-intron has no effect" in run_command("genes", phage, "--max-intron", 500).stderr


def test_prokaryote_imports_no_unused_part(phage):
    script = "import sys; from guiapp.cli.main import main; main(standalone_mode=False); print(*sys.modules)"
    command = [sys.executable, "-c", script, "genes", phage, "-o", phage.with_suffix(".faa")]
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "guiapp.genes.prokaryote.finder" in modules
    unused = "PySide6", "guiapp.genes.eukaryote.finder", "guiapp.evidence.naming", "guiapp.formats.evidence.reader"
    assert not set(unused) & set(modules)

import json

import pytest
from click.testing import CliRunner
from pytest import approx

import guiapp
from guiapp.cli.main import main
from tests.dna import WORKED_EXAMPLE


@pytest.fixture
def fasta(tmp_path):
    path = tmp_path / "worked.fa"
    path.write_bytes(b">v\n" + WORKED_EXAMPLE + b"\n>gap\n" + b"N" * 90 + b"\n")
    return path


def run_inspect(*arguments):
    return CliRunner().invoke(main, ["inspect", *map(str, arguments)])


def test_json_matches_api_summary(fasta):
    summary = json.loads(run_inspect(fasta, "--locus", "v", "--json", "--max-distance", 3).stdout)
    assert [row["distance"] for row in summary["mutual_information"]] == [1, 2, 3]
    assert summary["mutual_information"][2]["bits"] == approx(0.275199, abs=1e-6)
    assert summary["mutual_information"][2]["corrected"] == approx(0.147902, abs=1e-6)
    assert summary == guiapp.inspect(guiapp.load(fasta), "v").summary(max_distance=3)


def test_text_summary_lists_entropies(fasta):
    text = run_inspect(fasta, "--locus", "v", "--estimator", "plug-in").stdout
    assert text.startswith("v:1-54: 54 bp\n") and "1.9346 +/- " in text and "no k-mer occurs twice" in text


def test_ambiguous_bases_print_note(fasta):
    for extra in ([], ["--plot", "spectrum"], ["--json"]):
        result = run_inspect(fasta, "--locus", "gap", *extra)
        assert result.exit_code == 0 and "nothing to measure" in result.stdout


def test_single_run_writes_figure_table_and_json(fasta, tmp_path):
    targets = [tmp_path / f"out.{extension}" for extension in ("svg", "tsv", "json")]
    result = run_inspect(fasta, "--plot", "codons", *(part for target in targets for part in ("-o", target)))
    assert (result.exit_code, result.stdout) == (0, "")
    assert "Codon usage" in targets[0].read_text()
    assert targets[1].read_text().endswith(run_inspect(fasta, "--plot", "codons").stdout)
    assert "G\tCC\t166.667\n" in targets[1].read_text()
    assert json.loads(targets[2].read_text())["known_bases"] == 54


def test_simulation_loads_with_its_genes(tmp_path):
    run_inspect("--example", "--locus", "1-50,000", "--simulate", tmp_path / "sim.gbk", "--length", 30_000)
    genome = guiapp.load(tmp_path / "sim.gbk")
    genes = genome.annotations[0].features.select_kind("CDS")
    assert genome.length == 30_000 and len(genes) > 10
    assert {gene.get_bases(genome.first)[:3] for gene in genes} == {b"ATG"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "x.jpg"], "End its name"),
        (["--class", "coding", "--locus", "v"], "not both"),
        (["--max-distance", "0"], "max_distance"),
        (["--first", "Z"], "set of bases"),
        (["--simulate", "x.gbk"], "annotated CDS"),
    ],
)
def test_invalid_arguments_are_reported_before_writing(fasta, monkeypatch, arguments, message):
    monkeypatch.chdir(fasta.parent)
    result = run_inspect(fasta, *arguments)
    assert result.exit_code and message in result.stderr
    assert list(fasta.parent.iterdir()) == [fasta]

"""No command or API call replaces one of its own inputs."""

import shutil

import pytest
from click.testing import CliRunner

import guiapp
from guiapp.cli.main import main
from tests.released.test_released_files import RELEASE_DIRECTORY


@pytest.fixture(autouse=True)
def input_directory(tmp_path, monkeypatch):
    directory = shutil.copytree(RELEASE_DIRECTORY, tmp_path / "inputs")
    monkeypatch.chdir(directory)
    shutil.copy("annotation.gff3", "reference.tsv")
    shutil.copy("annotation.gff3", "reference.json")
    shutil.copy("prokaryote.fsmodel", "model.tsv")
    (directory / "symbolic.gff3").symlink_to("annotation.gff3")
    (directory / "hard.gff3").hardlink_to("annotation.gff3")
    before = {path: path.read_bytes() for path in directory.glob("*.*")}
    yield
    assert {path: path.read_bytes() for path in directory.glob("*.*")} == before


@pytest.mark.parametrize(
    "command",
    [
        "tune genome.fna --reference reference.tsv --sweep window --points 2 -o reference.tsv",
        "tune genome.fna --reference reference.json --sweep window --points 2 --save reference.json",
        "genes genome.fna -o first.gff3 -o genome.fna",
        "genes genome.fna --model model.tsv -o model.tsv",
        "genes genome.fna --keep-out mask.bed -o first.gff3 -o mask.bed",
        "genes project.framescope -o mask.bed",
        "regions genome.fna annotation.gff3 -o symbolic.gff3",
        "convert genome.fna annotation.gff3 -o hard.gff3",
        "train project.framescope -o project.framescope",
        "inspect genome.fna --preset preset.json -o preset.json",
    ],
)
def test_command_refuses_to_overwrite_input(command):
    result = CliRunner().invoke(main, command.split())
    assert result.exit_code == 1
    assert "it is one of the inputs" in result.stderr


@pytest.mark.parametrize("path", ["genome.fna", "symbolic.gff3", "mask.bed"])
def test_export_refuses_to_overwrite_input(path):
    with pytest.raises(guiapp.InputError, match="it is one of the inputs"):
        guiapp.export(guiapp.load("genome.fna", "annotation.gff3"), "genes", path, keep_out="mask.bed")


def test_previously_read_output_can_be_overwritten(tmp_path):
    genome, output, preset = guiapp.load("genome.fna"), tmp_path / "out.gff3", str(tmp_path / "mine.json")
    guiapp.export(genome, "genes", output)
    guiapp.compare_genes("annotation.gff3", output)
    guiapp.export(genome, "genes", output, confidence=0.9)
    assert "confidence=0.9" in output.read_text()
    guiapp.save_preset(preset, {"window": 90})
    command = ["tune", "genome.fna", "annotation.gff3", "--sweep", "threshold"]
    assert CliRunner().invoke(main, [*command, "--preset", preset, "--save", preset]).exit_code == 0
    assert "threshold" in guiapp.load_preset(preset)

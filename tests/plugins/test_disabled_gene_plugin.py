import os
import subprocess
import sys
from pathlib import Path

import guiapp
from guiapp.project.storage.project_file import read_document


def run_without_genes(*arguments, disabled="genes"):
    environment = os.environ | {"FRAMESCOPE_DISABLED_PLUGINS": disabled}
    root = Path(__file__).parents[2]
    return subprocess.run([sys.executable, *arguments], env=environment, cwd=root, capture_output=True, text=True)


def test_window_browses_edits_and_exports(tmp_path):
    result = run_without_genes("-m", "tests.plugins.scripts.browse_without_genes", tmp_path, disabled="genes,rna")
    assert result.returncode == 0, result.stderr
    genome = guiapp.load(tmp_path / "small.fna")
    for name, file_name in (("ami", "ami.bedgraph"), ("regions", "regions.bed")):
        guiapp.export(genome, name, expected := tmp_path / f"expected_{file_name}", window=90)
        assert (tmp_path / file_name).read_bytes() == expected.read_bytes()
    assert "product=tRNA-Ala" in (tmp_path / "edited.gff3").read_text()


def test_genes_command_reports_missing_analysis():
    result = run_without_genes("-m", "guiapp", "genes", "--example")
    assert result.returncode != 0 and "There is no analysis named 'genes'" in result.stderr
    assert "Traceback" not in result.stderr


def test_measures_need_no_other_plugin():
    result = run_without_genes("-m", "guiapp", "tracks", ">s\n" + "ACG" * 100, disabled="genes,regions")
    assert result.returncode == 0 and "framescope" in result.stdout, result.stderr


def test_saving_preserves_gene_track_edits_and_settings(tmp_path):
    directory = (Path(__file__).parents[1] / "released" / "0.1.0").copy(tmp_path / "copy")
    path = next(directory.glob("*.framescope"))
    before = read_document(path)[0].project
    result = run_without_genes("-m", "tests.plugins.scripts.resave_project", path)
    assert result.returncode == 0, result.stderr
    after = read_document(path)[0].project
    assert after.settings == {**before.settings, "window": 333}
    assert set(after.edits) == set(before.edits) and after.get_track("genes") == before.get_track("genes")

"""The four plugins of docs/plugin_examples, installed as a user would."""

import os
import runpy
import sys
from functools import partial

import pytest

import guiapp
from guiapp.runtime.jobs import Cancelled
from tests.plugins.installation import ROOT, install_package, run_with_site

PACKAGE = ROOT / "docs" / "plugin_examples"
# Calls each whole sequence a gene, and logs each run.
MOCK_PRODIGAL = """
import sys
options = dict(zip(sys.argv[2::2], sys.argv[3::2]))
print(options["-p"], file=open(sys.argv[0] + ".log", "a"))
if options["-p"] == "meta":
    sys.exit("Error: mock failure.")
with open(options["-o"], "w") as output:
    print("##gff-version  3", file=output)
    for number, record in enumerate(open(options["-i"]).read().split(">")[1:], 1):
        name, *lines = record.split()
        length = len("".join(lines))
        print(name, "Prodigal_v2", "CDS", 1, length, 9.5, "+", 0, f"ID={number}_1;partial=00;", sep="\\t", file=output)
"""
FASTA = ">a\nATGGCTGCTTAA\n>b\nATGAAATAA\n"

needs_shebang = pytest.mark.skipif(sys.platform == "win32", reason="the mock executable is a script")


@pytest.fixture(scope="module")
def run_python(tmp_path_factory):
    install_package(PACKAGE, site := tmp_path_factory.mktemp("site"))
    return partial(run_with_site, site)


@pytest.fixture
def mock_prodigal(tmp_path, monkeypatch):
    """The path of the mock's log."""
    (executable := tmp_path / "prodigal").write_text(f"#!{sys.executable}\n{MOCK_PRODIGAL}")
    executable.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    return tmp_path / "prodigal.log"


@pytest.fixture
def prodigal_module():
    return runpy.run_path(str(PACKAGE / "framescope_examples" / "prodigal.py"))


def test_manual_shows_every_file():
    manual = (ROOT / "docs" / "plugins.md").read_text()
    paths = [PACKAGE / "pyproject.toml", *PACKAGE.glob("*/*.py")]
    assert len(paths) == 6 and [path for path in paths if path.read_text() not in manual] == []


def test_format_is_read_and_written(run_python, tmp_path):
    table = "GeneID\tChr\tStart\tEnd\tStrand\ng1\ta\t2\t9\t-\n"
    (path := tmp_path / "genes.txt").write_text(table + "g2\ta\tx\t9\t+\n")
    result = run_python("-m", "guiapp", "convert", FASTA, path, "--format", "saf")
    assert result.stdout == table and "Line 3 was left out" in result.stderr


@needs_shebang
def test_tracks_and_panel_work_in_window(run_python, mock_prodigal):
    result = run_python("-m", "tests.plugins.scripts.use_example_plugins")
    assert result.returncode == 0, result.stderr
    assert mock_prodigal.read_text() == "single\n"


@needs_shebang
def test_gene_caller_runs_once_and_reports_failure(prodigal_module, mock_prodigal, monkeypatch):
    genome, analysis = guiapp.load(FASTA), prodigal_module["ANALYSIS"]
    genes = analysis.compute_features(genome, None, {"prodigal_mode": "single"})
    assert list(guiapp.translate(genome, genes).values()) == ["MAA", "MK"]
    assert mock_prodigal.read_text() == "single\n"
    with pytest.raises(guiapp.InputError, match="status 1: Error: mock failure"):
        analysis.prepare(genome, {"prodigal_mode": "meta"})
    monkeypatch.setenv("PATH", "")
    with pytest.raises(guiapp.InputError, match="not on the PATH"):
        analysis.prepare(genome, {"prodigal_mode": "meta"})


def test_gene_caller_is_killed_on_cancellation(prodigal_module, tmp_path):
    def cancel():
        raise Cancelled

    run_command, marker = prodigal_module["run_command"], tmp_path / "finished"
    run_command.__globals__["checkpoint"] = cancel
    with pytest.raises(Cancelled):  # It waits for the process, which would otherwise write the marker.
        run_command([sys.executable, "-c", f"import time; time.sleep(20); open({str(marker)!r}, 'w')"])
    assert not marker.exists()

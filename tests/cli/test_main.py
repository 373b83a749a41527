import gzip
import subprocess
import sys

import pytest
from click.testing import CliRunner
from PySide6.QtGui import QImage

import guiapp
from guiapp.cli.main import COMMANDS, main
from tests.dna import WORKED_EXAMPLE, generate_dna, generate_gene


def run_command(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments])


def parse_rows(text):
    return [line.split("\t") for line in text.splitlines() if not line.startswith("#")]


@pytest.fixture
def fasta(tmp_path):
    path = tmp_path / "two.fa"
    path.write_bytes(b">a\n" + generate_dna(2000) + generate_gene(400) + generate_dna(2000, 1) + b"\n>tiny\nACGT\n")
    return path


def test_tracks_prints_worked_example(tmp_path):
    (tmp_path / "v.fa").write_bytes(b">v\n" + WORKED_EXAMPLE)
    result = run_command("tracks", tmp_path / "v.fa", "--measure", "iq", "--q", 2, "--window", 54, "--step", 3)
    assert parse_rows(result.stdout) == [["seqid", "start", "end", "value"], ["v", "0", "54", "0.166237"]]
    assert "window=54 step=3 q=2.0" in result.stdout


def test_bedgraph_bins_are_step_wide_at_window_centres(fasta, tmp_path):
    outputs = "-o", tmp_path / "x.bedgraph", "-o", tmp_path / "x.tsv"
    run_command("tracks", fasta, "--window", 300, "--step", 100, *outputs)
    bins, windows = (
        parse_rows((tmp_path / "x.bedgraph").read_text()),
        parse_rows((tmp_path / "x.tsv").read_text())[1:],
    )
    assert bins == [[name, str(int(start) + 100), str(int(end) - 100), value] for name, start, end, value in windows]


def test_segments_tile_every_sequence(fasta):
    segments = parse_rows(run_command("segment", fasta).stdout)
    assert [row[1] for row in segments[1:-1]] == [row[2] for row in segments[:-2]]
    assert (segments[0][1], segments[-2][2], segments[-1][:3]) == ("0", "5200", ["tiny", "0", "4"])


@pytest.mark.parametrize(
    ("command", "analysis", "name"),
    [
        ("regions", "regions", "r.gff3"),
        ("regions", "regions", "r.fna"),
        ("segment", "segments", "s.bed"),
        ("tracks", "ami", "t.tsv"),
    ],
)
def test_command_and_api_write_identical_bytes(fasta, tmp_path, command, analysis, name):
    assert run_command(command, fasta, "--locus", "a:1001-4000", "--threads", 1, "-o", tmp_path / name).exit_code == 0
    guiapp.export(guiapp.load(fasta), analysis, tmp_path / f"api.{name}", locus="a:1001-4000")
    assert (tmp_path / name).read_bytes() == (tmp_path / f"api.{name}").read_bytes() != b""


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b">p\n" + b"MKLVEEFQPLWIHSDE" * 10, "protein"),
        (bytes(range(256)) * 8, "bad.fa"),
        (gzip.compress(b">a\n" + generate_dna(9000))[:-400], "bad.fa"),
    ],
    ids=["empty", "protein", "binary", "truncated"],
)
def test_invalid_input_prints_one_error_and_writes_nothing(tmp_path, content, cause):
    (tmp_path / "bad.fa").write_bytes(content)
    result = run_command("regions", tmp_path / "bad.fa", "-o", tmp_path / "out.bed")
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert cause in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["bad.fa"]


def test_invalid_targets_are_rejected_before_writing(fasta, tmp_path):
    before = fasta.read_bytes()
    for target, cause in ((tmp_path / "no" / "x.bed", "directory"), (tmp_path / "x.docx", "format"), (fasta, "inputs")):
        result = run_command("regions", fasta, "-o", tmp_path / "good.bed", "-o", target)
        assert (result.exit_code, cause in result.stderr) == (1, True)
    assert (list(tmp_path.iterdir()), fasta.read_bytes()) == ([fasta], before)


def test_snapshot_has_requested_size(qapp, fasta, tmp_path):
    result = run_command("snapshot", fasta, "--size", "900x500", "-o", tmp_path / "x.png", "-o", tmp_path / "x.pdf")
    assert result.exit_code == 0, result.output
    assert QImage(str(tmp_path / "x.png")).size().toTuple() == (900, 500)
    assert (tmp_path / "x.pdf").read_bytes().startswith(b"%PDF")


def test_view_reports_missing_file(qapp, tmp_path):
    result = run_command("view", tmp_path / "missing.fa")
    assert (result.exit_code, "missing.fa" in result.stderr) == (1, True)


def test_genes_with_cached_kernels_does_not_import_numba(tmp_path):
    script = "import sys; from guiapp.cli.main import main; main(standalone_mode=False); print('numba' in sys.modules)"
    command = [sys.executable, "-c", script, "genes", "--example", "-o", tmp_path / "genes.gff3"]
    outputs = [subprocess.run(command, check=True, capture_output=True, text=True).stdout for _ in range(2)]
    assert outputs[1] == "False\n"


def test_help_imports_neither_qt_nor_numba():
    script = (
        "import sys; from guiapp.cli.main import main, COMMANDS\n"
        "for name in COMMANDS: main([name, '--help'], standalone_mode=False)\n"
        "assert not {'PySide6', 'numba'} & set(sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).count(b"Usage:") == len(COMMANDS)


def test_top_level_help_does_not_import_numpy():
    script = "import sys; from guiapp.cli.main import main; main(['-h'], standalone_mode=False); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "click" in modules and "numpy" not in modules


def test_missing_qt_library_names_system_packages():
    script = "import sys; sys.modules['PySide6'] = None; from guiapp.cli.main import main; main([])"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert result.returncode == 1 and "Qt cannot start" in result.stderr and "apt-get" in result.stderr


def test_unknown_command_suggests_remedy(fasta):
    for command, remedy in (("gene", "Did you mean 'genes'?"), (fasta, "framescope view "), ("help", "view, snapshot")):
        result = run_command(command)
        assert result.exit_code == 2 and remedy in result.stderr


@pytest.mark.parametrize("command", ["tracks", "regions"])
def test_measure_name_is_case_insensitive(fasta, command):
    result = run_command(command, fasta, "--measure", "IQ")
    assert result.exit_code == 0 and result.stdout == run_command(command, fasta, "--measure", "iq").stdout

import json

import pytest
from click.testing import CliRunner

from guiapp.cli.main import main
from guiapp.formats.loading.load import load
from tests.formats.samples import BEDGRAPH, CDS_PIECES, DNA, FASTA, GENBANK, GFF3, list_cds_pieces


@pytest.fixture
def run_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"s.fna": FASTA, "s.gbk": GENBANK, "s.gff3": GFF3, "s.bg": BEDGRAPH}.items():
        (tmp_path / name).write_text(text)
    return lambda line: CliRunner().invoke(main, line.split())


def test_info_prints_json(run_command):
    assert json.loads(run_command("info s.fna s.gff3 --json").stdout) == {
        "sequences": [{"name": "chr1", "length": 600, "circular": False, "genetic_code": None}],
        "features": {"CDS": 2, "exon": 2, "gene": 1, "mRNA": 1},
        "unplaced": 0,
        "warnings": [],
    }
    annotation_only = json.loads(run_command("info s.gff3 --json").stdout)
    assert (annotation_only["sequences"], annotation_only["unplaced"], len(annotation_only["warnings"])) == ([], 6, 1)


def test_info_prints_text(run_command):
    assert "  CG0037  1,042,519 bp  circular  Chlamydia trachomatis" in run_command("info --example").stdout


def test_convert_writes_several_files(run_command):
    assert run_command("convert s.gbk -o a.gff3 -o a.fa.gz").exit_code == 0
    genome = load("a.fa.gz", "a.gff3")
    assert (genome.first.get_bases(), list_cds_pieces(genome)) == (DNA, CDS_PIECES)


def test_convert_annotation_without_sequence(run_command):
    assert list_cds_pieces(load(FASTA, run_command("convert s.gff3 --format bed").stdout)) == CDS_PIECES
    assert "chr1:91-230\t10\t130\tone" in run_command("convert s.gff3 --locus chr1:91-230 --format bed").stdout


def test_convert_range(run_command):
    assert run_command("convert s.fna --locus chr1:11-20").stdout == f">chr1:11-20 A test\n{DNA[10:20].decode()}\n"


def test_convert_curve(run_command):
    assert run_command("convert s.bg -o a.bw").exit_code == 0
    assert run_command("convert a.bw").stdout == BEDGRAPH.replace("4e-3", "0.004")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("s.fna -o a.fna -o a.bed", "no features"),
        ("s.gff3 -o a.bed -o a.faa", "needs the bases"),
        ("s.gbk -o a.bw", "one curve"),
        ("s.gbk -o a.doc", "Cannot tell a format"),
        ("s.gbk -o s.gbk", "s.gbk"),
        ("missing.gbk -o a.bed", "no such file"),
    ],
)
def test_rejected_conversion_writes_nothing(run_command, tmp_path, line, cause):
    result = run_command(f"convert {line}")
    assert (result.exit_code, cause in result.stderr) == (1, True)
    assert (list(tmp_path.glob("*a.*")), (tmp_path / "s.gbk").read_text()) == ([], GENBANK)


def test_unmatched_annotation_writes_no_genbank_file(tmp_path):
    (tmp_path / "a.fna").write_text(">chr1\n" + "ACGT" * 100)
    (tmp_path / "a.gff3").write_text("other\tt\tCDS\t1\t90\t.\t+\t0\tID=c\n")
    files = [str(tmp_path / name) for name in ("a.fna", "a.gff3")]
    result = CliRunner().invoke(main, ["convert", *files, "-o", str(tmp_path / "a.gbk")])
    assert result.exit_code == 1 and "No sequence matches other" in result.stderr
    assert not (tmp_path / "a.gbk").exists()

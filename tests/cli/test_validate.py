import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from guiapp.cli.main import main

CASES = Path(__file__).parents[1] / "formats" / "cases"


def run_command(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.mark.parametrize(
    ("name", "rule", "severity"),
    [
        ("tbl_internal_stop", "internal_stop", "error"),
        ("trna_inside_cds", "cds_over_rna", "error"),
        ("partial_child_whole_gene", "partial_marks", "warning"),
        ("partial_flag_whole_location", "partial_marks", "warning"),
        ("tbl_foreign_qualifiers", "illegal_qualifier", "warning"),
    ],
)
def test_json_report_and_exit_status(name, rule, severity):
    result = run_command("validate", CASES / f"{name}.gff3", "--json")
    report = json.loads(result.stdout)
    assert {(issue["rule"], issue["severity"]) for issue in report["issues"]} == {(rule, severity)}
    assert result.exit_code == report["errors"] == (severity == "error")


@pytest.mark.parametrize("extension", ["tbl", "gbk", "gff3", "faa"])
@pytest.mark.parametrize(
    ("name", "text"), [("tbl_internal_stop", "internal stop"), ("trna_inside_cds", "the tRNA X_2")]
)
def test_command_that_writes_a_faulty_gene_says_so(tmp_path, name, text, extension):
    result = run_command("convert", CASES / f"{name}.gff3", "-o", tmp_path / f"a.{extension}", "-o", tmp_path / "b.bed")
    [line] = result.stderr.splitlines()
    assert result.exit_code == 0 and line.startswith("Warning: X_1 at ctgA:21-") and text in line


def test_valid_annotation_passes_and_a_bare_sequence_is_refused():
    result = run_command("validate", CASES / "new_genes.gff3")
    assert (result.exit_code, result.stdout) == (0, "Checked 2 features: 0 errors, 0 warnings.\n")
    assert "no features to validate" in run_command("validate", CASES / "c1.fna").stderr
    assert "were not checked" in run_command("validate", CASES / "foreign_keys.gff3").stderr

"""Writes and parses feature tables, and runs NCBI's checker on a submission."""

import re
import shutil
import subprocess
from typing import NamedTuple

import pytest
from click.testing import CliRunner

from guiapp.cli.main import main

_TEMPLATE = """Submit-block ::= {
  contact { contact { name consortium "Framescope" } },
  cit { authors { names std { { name consortium "Framescope" } }, affil std { affil "Framescope", country "USA" } } },
  subtype new
}
"""
HAS_TBL2ASN = bool(shutil.which("tbl2asn"))
SOURCE_OPTIONS = "--source", "organism=Escherichia coli", "--source", "strain=X"
needs_tbl2asn = pytest.mark.skipif(not HAS_TBL2ASN, reason="tbl2asn is not installed")


class Entry(NamedTuple):
    key: str
    location: str  # Such as "<1 20,31 >90".
    qualifiers: list[tuple[str, str]]

    def get(self, name):
        return next((value for key, value in self.qualifiers if key == name), None)


def run_command(*arguments, exit_code=0):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == exit_code, result.output
    return result


def convert_to_table(*paths):
    return parse_table(run_command("convert", *paths, "--format", "tbl").stdout)


def write_gff3(tmp_path, *rows):
    (path := tmp_path / "in.gff3").write_text("".join("\t".join(row.split(" ", 8)) + "\n" for row in rows), "utf-8")
    return path


def parse_table(text):
    entries = []
    for cells in (line.split("\t") for line in text.splitlines() if not line.startswith(">")):
        if not cells[0]:
            entries[-1].qualifiers.append((cells[3], "".join(cells[4:])))
        elif len(cells) == 3:
            entries.append(Entry(cells[2], f"{cells[0]} {cells[1]}", []))
        else:
            entries[-1] = entries[-1]._replace(location=f"{entries[-1].location},{cells[0]} {cells[1]}")
    return entries


def run_tbl2asn(stem):
    """Return the errors and the fatal reports for `stem`.tbl and `stem`.fsa, except those about the submitter."""
    stem.with_suffix(".sbt").write_text(_TEMPLATE)
    command = ["tbl2asn", "-i", f"{stem}.fsa", "-t", f"{stem}.sbt", "-M", "n", "-Z", f"{stem}.dr"]
    process = subprocess.run(command, capture_output=True, text=True, check=True, cwd=stem.parent)
    summary = stem.with_suffix(".dr").read_text().partition("Detailed Report")[0]
    lines = [*process.stderr.splitlines(), *stem.with_suffix(".val").read_text().splitlines(), *summary.splitlines()]
    assert "DISC_FEATURE_COUNT" in summary, "tbl2asn read no features"
    return [line for line in lines if re.search("ERROR|REJECT|FATAL", line) and not re.search("GENERIC|CITSUB", line)]

"""Outputs with long names, and outputs that are streams."""

import gzip
import os
import stat
import subprocess
import sys

import pytest
from click.testing import CliRunner

from guiapp.cli.main import main
from guiapp.runtime.files import write_atomically

FASTA, BEDGRAPH = ">c\nACGTACGT\n", "c\t0\t4\t1.5\n"
needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs FIFOs and /dev")


@pytest.mark.parametrize("name", ["a" * 255, "\u67d3" * 85, "a" + "\U0001f9ec" * 63], ids=["1", "3", "4"])
def test_longest_file_name_is_written(tmp_path, name):
    with write_atomically(tmp_path / name) as path:
        path.write_text("new")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "new")]


@needs_posix
@pytest.mark.parametrize(("text", "name"), [(FASTA, "a.fna"), (FASTA, "a.fna.gz"), (BEDGRAPH, "a.bw")])
def test_fifo_receives_same_content_as_file(tmp_path, text, name):
    os.mkfifo(fifo := tmp_path / f"fifo_{name}")
    with open(os.open(fifo, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:  # noqa: PTH123
        result = CliRunner().invoke(main, ["convert", text + "\n" * 2, "-o", str(fifo), "-o", str(tmp_path / name)])
        assert result.exit_code == 0, result.output
        decode = gzip.decompress if name.endswith(".gz") else bytes
        assert decode(reader.read()) == decode((tmp_path / name).read_bytes()) != b""
    assert stat.S_ISFIFO(fifo.stat().st_mode)


@needs_posix
def test_descriptor_path_takes_format_of_standard_output():
    read_end, write_end = os.pipe()
    with open(read_end) as reader:  # noqa: PTH123
        result = CliRunner().invoke(main, ["convert", FASTA, "-o", f"/dev/fd/{write_end}"])
        os.close(write_end)
        assert (result.exit_code, reader.read()) == (0, FASTA)


@needs_posix
def test_redirected_standard_output_is_appended_to(tmp_path):
    (log := tmp_path / "log").write_text("earlier\n")
    with log.open("a") as stream:
        subprocess.run(
            [sys.executable, "-m", "guiapp", "convert", FASTA, "-o", "/dev/stdout"], stdout=stream, check=True
        )
    assert log.read_text() == f"earlier\n{FASTA}"

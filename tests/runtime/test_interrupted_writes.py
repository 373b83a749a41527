"""A full disk or a kill during any save leaves the previous file intact."""

import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

import guiapp
from guiapp.formats.export import write_genome
from guiapp.formats.registry import CURVE_FORMATS, FEATURE_FORMATS
from guiapp.project.storage.project_file import Document, write_document
from guiapp.runtime.errors import InputError
from tests.dna import make_genome

resource = pytest.importorskip("resource")
PREVIOUS_CONTENT = b"the previous file"


@pytest.fixture(scope="module")
def genome():
    return make_genome(guiapp.example().first.get_bases(0, 30_000))


def save_spectrum(genome, path):
    guiapp.save_chart(guiapp.inspect(genome).chart("spectrum"), path)


WRITERS = {
    **{f"genes.{key}": lambda g, path: guiapp.export(g, "genes", path) for key in (*FEATURE_FORMATS, "gff3.gz")},
    **{f"curve.{key}": lambda g, path: guiapp.export(g, "ami", path) for key in CURVE_FORMATS},
    **{f"genome.{key}": lambda g, path: write_genome(path, g) for key in ("gbk", "fna")},
    **dict.fromkeys(("chart.png", "chart.svg", "chart.pdf", "chart.tsv"), save_spectrum),
    "model.npz": lambda g, path: guiapp.save_model(guiapp.train(g), path),
    "preset.json": lambda g, path: guiapp.save_preset(path, {"window": 90}),
    "work.framescope": lambda g, path: write_document(path, Document()),
}


@contextmanager
def limit_file_size(size):
    """Make writes past `size` bytes of a file fail, as they do on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("name", WRITERS)
def test_full_disk_preserves_previous_file(qapp, genome, tmp_path, name):
    WRITERS[name](genome, path := tmp_path / name)
    size = path.stat().st_size
    path.write_bytes(PREVIOUS_CONTENT)
    for max_bytes in (0, size // 2):
        with pytest.raises(InputError, match="Cannot write"), limit_file_size(max_bytes):
            WRITERS[name](genome, path)
        assert path.read_bytes() == PREVIOUS_CONTENT
        assert list(tmp_path.iterdir()) == [path]


# Python ignores SIGXFSZ. With the default action restored, it kills the process during a write.
KILLED_SCRIPT = """
import resource, signal, sys
from guiapp.cli.main import main
sys.dont_write_bytecode = True
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
main()
"""


@pytest.mark.parametrize(("command", "name"), [("convert", "out.gbk"), ("tracks", "out.tsv")])
def test_killed_process_preserves_previous_file(genome, tmp_path, command, name):
    guiapp.export(genome, "ami", tmp_path / "first.tsv")  # Fills the kernel cache.
    (path := tmp_path / name).write_bytes(PREVIOUS_CONTENT)
    process = subprocess.run([sys.executable, "-c", KILLED_SCRIPT, command, "--example", "-o", path])
    assert process.returncode == -signal.SIGXFSZ
    assert [partial_file.stat().st_size for partial_file in tmp_path.glob(f".*{name}")] == [500_000]
    assert path.read_bytes() == PREVIOUS_CONTENT

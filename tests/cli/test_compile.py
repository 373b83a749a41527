from functools import partial

import pytest
from click.testing import CliRunner

from guiapp.api import compilation
from guiapp.cli.main import main
from guiapp.plugins.registry import get_registry
from guiapp.runtime.kernel import Kernel


def test_workloads_cover_every_analysis_and_finder():
    variants = [workload.args for workload in compilation.list_workloads() if hasattr(workload, "args")]
    assert {name for name, settings in variants if not settings} == set(get_registry().analyses)
    assert ("genes", {"organism": "eukaryote"}) in variants
    assert ("regions", {"method": "hmm", "decoding": "viterbi"}) in variants


@pytest.mark.parametrize(
    ("workload", "expected_names"),
    [
        (compilation._read_table, {"split_at_tabs", "parse_digits", "number_distinct"}),
        (compilation._lay_out_reads, {"_find_blocks", "_assign_rows"}),
    ],
)
def test_workloads_call_the_kernels_that_no_analysis_reaches(monkeypatch, workload, expected_names):
    names, call_kernel = set(), Kernel.__call__

    def record_call(kernel, *arguments):
        names.add(kernel.__name__)
        return call_kernel(kernel, *arguments)

    monkeypatch.setattr(Kernel, "__call__", record_call)
    workload()
    assert names >= expected_names


def test_command_writes_the_kernels_of_its_workloads_to_the_cache(tmp_path, monkeypatch):
    workloads = [w for w in compilation.list_workloads() if getattr(w, "args", ()) == ("gc", {})]
    monkeypatch.setattr(compilation, "list_workloads", lambda: [partial(int, "fails"), *workloads])
    monkeypatch.setattr(compilation, "PACKAGE_DIRECTORY", tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    result = CliRunner().invoke(main, ["compile"])
    assert result.exit_code == 0 and result.stderr.count("Warning") == 1, result.output
    assert list(tmp_path.rglob("*_fill_prefixes*"))

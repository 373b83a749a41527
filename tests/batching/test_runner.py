import csv
import gzip
import os
from concurrent.futures import ThreadPoolExecutor

import distributed
import psutil
import pytest
from click.testing import CliRunner

import guiapp
from guiapp.batching import runner, task
from guiapp.batching.inputs import assign_result_names
from guiapp.cli.main import main
from guiapp.runtime.errors import InputError
from guiapp.runtime.process_pool import WorkerProcessPool
from tests.dna import generate_dna, generate_gene


def make_fasta(seed):
    bases = b"".join(generate_dna(200, seed + n) + generate_gene(200, seed + n) for n in range(8))
    return b">chr\n" + bases + b"\n"


@pytest.fixture
def input_directory(tmp_path):
    (input_directory := tmp_path / "genomes").mkdir()
    (input_directory / "a.fna").write_bytes(make_fasta(0))
    (input_directory / "b.fa.gz").write_bytes(gzip.compress(make_fasta(100)))
    return input_directory


@pytest.fixture
def output_directory(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def run_batch(input_directory, output_directory):
    def run_batch(analyses="regions", *formats, **options):
        with ThreadPoolExecutor(2) as executor:
            outcomes = guiapp.batch(input_directory, output_directory, analyses, formats, executor=executor, **options)
        return {outcome.source.name: outcome.status for outcome in outcomes}

    return run_batch


def read_summary(output_directory):
    with (output_directory / "summary.tsv").open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def test_command_matches_genes_command_and_continues_after_invalid_file(input_directory, output_directory, tmp_path):
    (input_directory / "bad.fna").write_bytes(b"<html>Not found</html>")
    (input_directory / "a.gff3").write_text("##gff-version 3\nchr\t.\tregion\t1\t6400\t.\t+\t.\tIs_circular=true\n")
    (input_directory / "README.txt").write_text("Three genomes")
    result = CliRunner().invoke(
        main, ["batch", str(input_directory), "-o", str(output_directory), "--confidence", "0.6"]
    )
    assert result.exit_code == 1
    assert "2 done, 1 failed, 2 ignored" in result.stdout
    assert "bad.fna" in result.stderr and "web page" in result.stderr
    for source, name in (("a.fna", "a.genes.gff3"), ("b.fa.gz", "b.genes.faa")):
        CliRunner().invoke(
            main, ["genes", str(input_directory / source), "-o", str(tmp_path / name), "--confidence", "0.6"]
        )
        assert (output_directory / name).read_bytes() == (tmp_path / name).read_bytes()
    row = read_summary(output_directory)[0]
    assert (row["status"], row["sequences"], row["bases"]) == ("done", "1", "6400")
    assert int(row["genes"]) == (output_directory / "a.genes.faa").read_text().count(">") > 0


def test_only_stale_outputs_are_recomputed(run_batch, input_directory, output_directory):
    assert run_batch() == {"a.fna": "done", "b.fa.gz": "done"}
    first_summary = read_summary(output_directory)
    assert run_batch() == run_batch(confidence=0.9) == {"a.fna": "kept", "b.fa.gz": "kept"}
    assert [row["regions"] for row in read_summary(output_directory)] == [row["regions"] for row in first_summary]
    before = (input_directory / "a.fna").stat()
    (input_directory / "a.fna").write_bytes(make_fasta(7))
    os.utime(input_directory / "a.fna", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run_batch() == {"a.fna": "done", "b.fa.gz": "kept"}
    (output_directory / "b.regions.bed").unlink()
    assert run_batch() == {"a.fna": "kept", "b.fa.gz": "done"}
    (output_directory / ".framescope" / "a.json").write_text("[")
    assert run_batch() == {"a.fna": "done", "b.fa.gz": "kept"}
    for change in ({"window": 90}, {}, {"circular": True}, {"circular": True, "force": True}):
        assert set(run_batch(**change).values()) == {"done"}


def test_changed_parameter_file_invalidates_outputs(run_batch, tmp_path):
    (mask := tmp_path / "mask.bed").write_text("chr\t0\t1000\n")
    statuses = [run_batch("genes", keep_out=str(mask))["a.fna"] for _ in range(2)]
    mask.write_text("chr\t0\t3000\n")
    assert [*statuses, run_batch("genes", keep_out=str(mask))["a.fna"]] == ["done", "kept", "done"]


def test_output_replaced_before_kill_is_recomputed(run_batch, monkeypatch):
    run_batch()
    with monkeypatch.context() as patch:
        patch.setattr(task._Manifest, "record_outputs", None)
        assert set(run_batch(window=90).values()) == {"failed"}
    assert set(run_batch().values()) == {"done"}


def test_snapped_regions_are_written_as_proteins(run_batch, output_directory):
    run_batch("regions", "faa")
    assert (output_directory / "a.regions.faa").read_text().count(">") == 8


def test_each_analysis_writes_its_supported_formats(run_batch, output_directory):
    run_batch(["regions", "ami", "gc"], "GFF", ".bw")
    assert read_summary(output_directory)[0]["results"] == "a.regions.gff3, a.ami.bw, a.gc.bw"


@pytest.mark.parametrize(
    ("analyses", "formats", "options", "message"),
    [
        ("regions", ["faa"], {"snap": "none"}, "suits none"),
        ("genes", ["pdf"], {}, "is not a format"),
        ("gene", [], {}, "no analysis"),
        ("ami", [], {"window": 100}, "multiple of 3"),
        ("genes", [], {"model": "missing.npz"}, "no file"),
    ],
)
def test_invalid_request_is_rejected_before_writing(run_batch, output_directory, analyses, formats, options, message):
    with pytest.raises(InputError, match=message):
        run_batch(analyses, *formats, **options)
    assert not output_directory.exists()


def test_output_directory_must_not_contain_inputs(input_directory):
    with pytest.raises(InputError, match="holds inputs"):
        guiapp.batch(input_directory, input_directory)


def test_result_names_are_unique(tmp_path):
    expected = {
        "x/a.fna.gz": "a", "x/a.gff3": "a.gff3", "x/b.fna": "b.fna", "x/B.gbk": "B.gbk", "x/c.1.gff": "c.1",
        "x/genomic.fna": "x_genomic.fna", "y/genomic.fna": "y_genomic.fna",
    }  # fmt: skip
    expected = {tmp_path / path: name for path, name in expected.items()}
    assert assign_result_names(list(expected)) == expected
    with pytest.raises(InputError, match="would have the same name"):
        assign_result_names([tmp_path / "1/x/a.fna", tmp_path / "2/x/a.fna"])


def test_summary_escapes_spreadsheet_formulas(run_batch, input_directory, output_directory):
    (input_directory / "=1+1.fna").write_bytes(make_fasta(3))
    run_batch()
    assert read_summary(output_directory)[0]["results"] == "'=1+1.regions.bed"


class CrashingPool(WorkerProcessPool):
    def submit(self, function, task):
        if task.name == "a":
            (task.output_directory / ".0123abcd.a.regions.bed").write_text("half")
            return super().submit(os._exit, 9)
        return super().submit(function, task)


def test_worker_crash_fails_only_its_genome(input_directory, output_directory, monkeypatch):
    monkeypatch.setattr(runner, "WorkerProcessPool", CrashingPool)
    with guiapp.using_threads(1):
        assert [outcome.status for outcome in guiapp.batch(input_directory, output_directory, "regions")] == [
            "failed",
            "done",
        ]
    assert sorted(path.name for path in output_directory.iterdir()) == [".framescope", "b.regions.bed", "summary.tsv"]


def test_dask_cluster_matches_local_results(input_directory, output_directory, run_batch, tmp_path):
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # Dask serves status pages regardless.
    )  # fmt: skip
    with cluster, distributed.Client(cluster) as client:
        outcomes = guiapp.batch(
            input_directory, tmp_path / "cluster", "regions", executor=client.get_executor(pure=False)
        )
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        assert {socket.laddr.ip for process in processes for socket in process.net_connections()} == {"127.0.0.1"}
    run_batch()
    assert [outcome.status for outcome in outcomes] == ["done", "done"]
    files = [file for outcome in outcomes for file in outcome.files]
    assert all(file.read_bytes() == (output_directory / file.name).read_bytes() for file in files)


def test_longest_input_names_get_distinct_results(input_directory, output_directory, run_batch):
    for name in ("x" * 244 + "1.fna", "x" * 244 + "2.fna", "\u67d3" * 83 + ".fna"):
        (input_directory / name).write_bytes(make_fasta(0))
    assert list(run_batch().values()) == ["done"] * 5
    assert len(list(output_directory.glob("*.regions.bed"))) == 5
    assert set(run_batch().values()) == {"kept"}

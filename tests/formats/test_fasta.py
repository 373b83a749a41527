"""On-demand reading of FASTA and 2bit. The limits are lowered so that small files count as large."""

import gzip
import os
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from Bio import SeqIO
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from guiapp.formats.io import limits
from guiapp.formats.loading.load import load
from guiapp.runtime.errors import InputError
from tests.dna import generate_dna
from tests.formats.samples import FASTA, GFF3, make_twobit, wrap_bases

RECORDS = {
    "a": generate_dna(30_000, 1) + b"N" * 70 + generate_dna(503, 2).lower() + b"nnn" + generate_dna(9, 3),
    "b": generate_dna(120, 4),
    "c": b"ACG",
}


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(limits, "MAX_IN_MEMORY_BYTES", 10)
    monkeypatch.setattr(limits, "MAX_IN_MEMORY_BASES", 1000)
    monkeypatch.setattr("guiapp.formats.io.input_stream.CHUNK_BYTES", 4096)


def make_fasta(width=60):
    return "".join(f">{name} about {name}\n{wrap_bases(bases, width)}" for name, bases in RECORDS.items()).encode()


INDEXABLE = {
    "wrapped": make_fasta(),
    "unwrapped": make_fasta(10**6),
    "crlf": make_fasta().replace(b"\n", b"\r\n"),
    "gaps between records": make_fasta().replace(b"\n>", b"\n\n>").rstrip(),
    "2bit": make_twobit(RECORDS),
    "big-endian 2bit": make_twobit(RECORDS, ">"),
}
COPIED = {
    "gzip": gzip.compress(make_fasta()),
    "uneven": make_fasta().replace(RECORDS["a"][600:660], b"\n" + RECORDS["a"][600:660]),
}


@pytest.mark.parametrize("layout", INDEXABLE | COPIED)
def test_random_access_works_across_threads_and_after_pickling(save, tmp_path, sequence_cache, layout):
    path = save((INDEXABLE | COPIED)[layout])
    for genome in (load(path), pickle.loads(pickle.dumps(load(path)))):
        assert not isinstance(genome.first.source, bytes)
        assert {name: sequence.get_bases() for name, sequence in genome.sequences.items()} == RECORDS
        spans = [sorted(random.Random(seed).sample(range(29_500, len(RECORDS["a"])), 2)) for seed in range(200)]
        with ThreadPoolExecutor(4) as pool:
            actual = list(pool.map(genome.first.get_bases, *zip(*spans, strict=True)))
        assert actual == [RECORDS["a"][start:end] for start, end in spans]
    assert bool(list(sequence_cache.glob("*.bases"))) == (layout in COPIED)
    assert list(tmp_path.iterdir()) == [path]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
@given(st.lists(st.sampled_from(["ACGT\n"] * 4 + ["AC\n", "\n", "ACGTA\n", "AC T\n", "ACG\r\n", "ACGT\n" * 818, ">"])))
def test_arbitrary_line_layout_yields_all_bases(tmp_path_factory, lines):
    parts = "".join(["ACGT\n", *lines]).split(">")
    path = tmp_path_factory.mktemp("lines") / "a"
    path.write_bytes("".join(f">s{number}\n{part}" for number, part in enumerate(parts)).encode())
    expected = [bases for part in parts if (bases := "".join(part.split()).encode())]
    assert [sequence.get_bases() for sequence in load(path).sequences.values()] == expected


def test_twobit_sample_matches_biopython_reader(save):
    with save(make_twobit(RECORDS)).open("rb") as file:
        assert {record.id: bytes(record.seq) for record in SeqIO.parse(file, "twobit")} == RECORDS


def test_fai_is_used_only_if_it_matches_file(save, sequence_cache):
    path = save(FASTA, "a.fa")
    save("chr1\t600\t13\t60\t61\n", "a.fa.fai")
    expected = load(path).first
    assert (expected.description, sequence_cache.exists()) == ("A test", False)
    save("chr1\t500\t13\t60\t61\n", "a.fa.fai")
    assert load(path).first.get_bases() == expected.get_bases()


def test_reading_modified_file_raises(save):
    genome = load(save(make_fasta()))
    genome.first.get_bases(0, 10)
    copy = pickle.loads(pickle.dumps(genome))
    save(make_fasta(70))
    for stale in (genome, copy):
        with pytest.raises(InputError, match="has changed"):
            stale.first.get_bases(0, 10)


def test_cache_is_invalidated_by_modification_and_bounded_in_size(save, monkeypatch, sequence_cache):
    monkeypatch.setattr(limits, "MAX_CACHE_BYTES", 5000)
    for seed in range(5):
        path = save(gzip.compress(b">a\n" + generate_dna(2000, seed)))
        os.utime(path, (seed, seed))
        assert load(path).first.get_bases() == generate_dna(2000, seed)
    assert len(list(sequence_cache.glob("*.bases"))) == 2


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("guiapp.formats.io.limits.MAX_SEQUENCE_LENGTH", make_fasta()),
        ("guiapp.formats.io.limits.MAX_SEQUENCE_LENGTH", make_twobit(RECORDS)),
        ("guiapp.formats.io.limits.MAX_FASTA_BYTES", gzip.compress(make_fasta())),
        ("guiapp.formats.io.limits.MAX_SEQUENCE_COUNT", ">a\nA\n" * 9001),
        ("guiapp.formats.io.limits.MAX_TEXT_BYTES", GFF3 * 99),
        ("guiapp.formats.io.limits.MAX_LINE_BYTES", GFF3 + "x;" * 9999),
        ("guiapp.formats.io.limits.MAX_LINE_BYTES", ">" + "x" * 19_999),
    ],
    ids=lambda _: "",
)
def test_input_above_limit_raises(save, monkeypatch, limit, content):
    monkeypatch.setattr(limit, 9000)
    with pytest.raises(InputError, match="limit of 9,000"):
        load(save(content))


def test_excessive_compression_ratio_raises(save, monkeypatch):
    monkeypatch.setattr("guiapp.formats.io.input_stream.CHUNK_BYTES", 1 << 20)
    with pytest.raises(InputError, match="expands far more"):
        load(save(gzip.compress(GFF3.encode()) + gzip.compress(b"#" * (1 << 20) + b"\n") * 100))

import pickle
import struct

import numpy as np
import oxbow
import pytest

from guiapp.analysis.results import Curve
from guiapp.formats.export import write_curves, write_signal
from guiapp.formats.loading.load import load
from guiapp.formats.signal.bedgraph_rows import format_bedgraph_rows
from guiapp.formats.signal_intervals import Intervals
from guiapp.genome.genome import Genome
from guiapp.genome.sequence import Sequence
from guiapp.runtime.errors import InputError
from tests.dna import make_genome
from tests.formats.samples import BEDGRAPH, FASTA, to_tsv


def read_bedgraph_rows(path):
    return [line.split("\t")[1:] for line in path.read_text().splitlines() if not line.startswith("#")]


def read_bigwig_rows(path, name="chr"):
    table = oxbow.from_bigwig(path, regions=[name]).pl()
    return table.select("start", "end", "value").rows()


def test_bedgraph_rows_match_python_formatting():
    random = np.random.default_rng(0)
    powers = 10.0 ** np.arange(-20, 20)
    values = np.concatenate([
        random.integers(0, 2**64, 20_000, np.uint64).view(np.float64),
        random.normal(size=20_000) * 10.0 ** random.integers(-8, 9, 20_000),
        np.arange(-2000, 2000) / 1024, np.arange(999_990, 1_000_020) + 0.5,
        powers, np.nextafter(powers, 0), powers * 0.9999995, [0.0, -0.0, np.inf, -np.inf, np.nan, 5e-324],
    ])  # fmt: skip
    starts = random.integers(0, 10 ** random.integers(1, 13, len(values)))
    expected = [
        f"\u00e9\t{start}\t{start + 9}\t{value:.6g}" for start, value in zip(starts, values.tolist(), strict=True)
    ]
    text = format_bedgraph_rows([Intervals("\u00e9", starts, starts + 9, values)], format_seqid=str)
    assert bytes(text).decode().splitlines() == expected


def test_write_curves_writes_all_targets_from_one_iterator(tmp_path):
    curves = iter([Curve("chr", 0, 3, 9, np.array([0.5, np.nan])), Curve("chr", 6, 3, 9, np.array([2.0]))])
    targets = [tmp_path / name for name in ("a.tsv", "a.bedgraph", "a.bw")]
    write_curves(targets, make_genome(b"A" * 15), curves, comments=["window=9"])
    assert targets[0].read_text() == to_tsv(
        "# window=9\nseqid|start|end|value\nchr|0|9|0.5\nchr|3|12|nan\nchr|6|15|2\n"
    )
    assert read_bedgraph_rows(targets[1]) == [["3", "6", "0.5"], ["9", "12", "2"]]
    assert read_bigwig_rows(targets[2]) == [(3, 6, 0.5), (9, 12, 2)]


@pytest.mark.parametrize(("length", "window", "step"), [(20, 9, 3), (21, 12, 1), (50, 6, 20), (31, 30, 7)])
@pytest.mark.parametrize("circular", [False, True])
def test_bins_are_contiguous_in_bounds_and_cover_circular_sequence(tmp_path, length, window, step, circular):
    count = len(range(0, length if circular else length - window + 1, step))
    curve = Curve("chr", 0, step, window, np.arange(count, dtype=float))
    write_curves([tmp_path / "a.bg", tmp_path / "a.bw"], make_genome(b"A" * length, circular), [curve])
    bins = np.array(read_bedgraph_rows(tmp_path / "a.bg"), int)
    assert bins.tolist() == [list(record) for record in read_bigwig_rows(tmp_path / "a.bw")]
    assert (bins[1:, 0] == bins[:-1, 1]).all()
    assert bins[0, 0] >= 0
    assert bins[-1, 1] <= length
    if circular and step <= window:
        assert (bins[0, 0], bins[-1, 1]) == (0, length)


def test_large_bigwig_has_all_values_and_correct_summaries(tmp_path):
    random = np.random.default_rng(1)
    lengths = {f"c{number}": 50 for number in range(600)} | {"long": 900_000}
    genome = Genome.from_sequences(*(Sequence(name, b"A" * length) for name, length in lengths.items()))
    values = {name: random.integers(0, 100, length // 3).astype(float) for name, length in lengths.items()}
    values["long"][1000:1010] = np.nan
    chunks = (
        Curve(name, 3 * row, 3, 3, values[name][row : row + 70_000])
        for name in values
        for row in range(0, len(values[name]), 70_000)
    )
    write_curves(tmp_path / "a.bw", genome, chunks)
    for name in ("c0", "c77", "c599", "long"):
        expected = [(3 * i, 3 * i + 3, value) for i, value in enumerate(values[name]) if value == value]
        assert read_bigwig_rows(tmp_path / "a.bw", name) == expected
    assert dict(oxbow.from_bigwig(tmp_path / "a.bw").chrom_sizes) == lengths
    content = (tmp_path / "a.bw").read_bytes()
    (summary_offset,) = struct.unpack_from("<Q", content, 44)
    covered_bases, _, _, total, _ = struct.unpack_from("<Q4d", content, summary_offset)
    assert total / covered_bases == pytest.approx(np.nanmean(np.concatenate(list(values.values()))))
    zoomed = load(tmp_path / "a.bw", stand_ins=True).signals[0].compute_means("long", 0, 900_000, 10)
    assert zoomed == pytest.approx(np.nanmean(values["long"].reshape(10, -1), axis=1), abs=0.3)


def test_empty_bigwig_raises_and_leaves_no_files(tmp_path):
    with pytest.raises(InputError, match="no window has a value"):
        write_curves([tmp_path / "a.tsv", tmp_path / "a.bw"], make_genome(b"A"), [])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("format", ["bedgraph", "bw"])
def test_compute_means_after_export_and_pickling(tmp_path, format):
    genome = load(BEDGRAPH.replace("chr1", "1"), stand_ins=True)
    write_signal(tmp_path / f"depth.{format}", genome, genome.signals[0])
    (signal,) = pickle.loads(pickle.dumps(load(FASTA, tmp_path / f"depth.{format}"))).signals
    assert signal.name == "depth"
    assert signal.compute_means("chr1", 0, 600, 3) == pytest.approx([50 / 150, 0.004, np.nan], nan_ok=True)
    assert signal.compute_means("chr1", 99, 101, 4) == pytest.approx([1.5, 1.5, -2, -2])
    assert signal.compute_means("chr1", -100, 100, 2) == pytest.approx([np.nan, 1.5], nan_ok=True)
    assert np.isnan(signal.compute_means("other", 0, 10, 2)).all()


@pytest.mark.parametrize("format", ["bedgraph", "bw"])
@pytest.mark.parametrize(("start", "end", "bin_count"), [(0, 300_000, 30), (1000, 121_000, 600), (500, 540, 40)])
def test_compute_means_matches_per_base_means(tmp_path, format, start, end, bin_count):
    random = np.random.default_rng(2)
    values = random.integers(0, 100, 60_000) + np.arange(60_000) // 500.0
    values[random.random(len(values)) < 0.3] = np.nan
    name = "HLA-A*01:1-5"  # Resembles the syntax of a range query.
    genome = Genome.from_sequences(Sequence(name, b"A" * 300_000))
    write_curves(tmp_path / f"a.{format}", genome, [Curve(name, 0, 5, 5, values)])
    signal = load(tmp_path / f"a.{format}", stand_ins=True).signals[0]
    actual = signal.compute_means(name, start, end, bin_count)
    by_bin = np.ma.masked_invalid(np.repeat(values, 5)[start:end].reshape(bin_count, -1))
    tolerance = 0.01 if end - start > 200_000 else 1e-9  # A zoom record may straddle two bins.
    assert actual == pytest.approx(by_bin.mean(axis=1).filled(np.nan), rel=tolerance, nan_ok=True)


def test_compute_means_keeps_precision_after_huge_value():
    (signal,) = load(FASTA, to_tsv("chr1|0|10|1e30\nchr1|10|20|0.25\nchr1|20|30|0.75\n")).signals
    assert signal.compute_means("chr1", 10, 30, 1) == pytest.approx([0.5])


def test_window_table_loads_as_signal():
    genome = load(FASTA, to_tsv("seqid|start|end|value\nchr1|0|9|1\nchr1|3|12|2\nchr1|6|15|3\n"))
    assert genome.signals[0].compute_means("chr1", 3, 12, 3) == pytest.approx([1, 2, 3])


def test_integer_fourth_column_is_name_only_with_bed_extension(save):
    text = to_tsv("chr1|0|9|1\nchr1|9|12|2\n")
    assert load(FASTA, save(text, "a.bed")).annotations
    assert load(FASTA, save(text, "a.txt")).signals

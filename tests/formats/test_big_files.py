"""The zoom levels of written bigWig files, and the reading of bigBed."""

import struct
from io import BytesIO
from pathlib import Path

import numpy as np
import pyarrow
import pytest
from oxbow.core import PyBigWigScanner

from guiapp.formats.export import write_signal
from guiapp.formats.loading.load import load
from guiapp.formats.signal import bigwig_writer
from guiapp.formats.signal_intervals import Intervals
from guiapp.genome.genome import Genome
from guiapp.genome.sequence import Sequence
from guiapp.runtime.errors import InputError
from tests.formats.samples import BED, CDS_PIECES, FASTA, list_cds_pieces, list_features


def read_zoom_records(path, width, seqid):
    scanner = PyBigWigScanner(str(path), fields="*").get_zoom(width, fields="*")
    table = pyarrow.table(scanner.scan_query(seqid))
    columns = "start", "end", "bases_covered", "min", "max", "sum", "sum_squares"
    return np.column_stack([table[name].to_numpy() for name in columns])


def summarise_bases(values, width):
    """Compute a zoom level from the value of each base, which is NaN for none."""
    for start in range(0, len(values), width):
        if len(covered := start + np.flatnonzero(np.isfinite(values[start : start + width]))):
            part = values[covered]
            yield covered[0], covered[-1] + 1, len(part), part.min(), part.max(), part.sum(), (part**2).sum()


@pytest.mark.parametrize("seed", range(6))
def test_every_zoom_level_matches_per_base_computation(tmp_path, monkeypatch, seed):
    monkeypatch.setattr("guiapp.formats.signal_intervals._BATCH_ROWS", 150)
    monkeypatch.setattr(bigwig_writer, "_MIN_RECORD_LIMIT", (10**6, 300)[seed % 2])
    random, path = np.random.default_rng(seed), tmp_path / "a.bw"
    by_base = {name: np.full(length, np.nan) for name, length in (("a", 60_000), ("b", 700), ("c", 40_000))}
    genome = Genome.from_sequences(*(Sequence(name, b"A" * len(values)) for name, values in by_base.items()))
    with bigwig_writer.open_writer(path, genome, ()) as sink:
        for seqid in random.permutation(list(by_base)).tolist():
            edges = np.cumsum(random.choice([1, 2, 7, 90, 4000], 3000, p=[0.5, 0.3, 0.15, 0.04, 0.01]))
            edges = np.append(0, edges[edges <= len(by_base[seqid])])
            intervals = Intervals(seqid, edges[:-1], edges[1:], random.integers(-50, 100, len(edges) - 1) / 4)
            intervals = intervals.select_rows(random.random(len(edges) - 1) < 0.8)
            for start, end, value in zip(*intervals[1:], strict=True):
                by_base[seqid][start:end] = value
            for row in range(0, len(intervals.start), 70):
                sink(intervals.select_rows(slice(row, row + 70)))
    widths = PyBigWigScanner(str(path), fields="*").zoom_levels()
    assert len(widths) >= 3
    for width in widths:
        for seqid, values in by_base.items():
            expected = np.array(list(summarise_bases(values, width)))
            np.testing.assert_allclose(read_zoom_records(path, width, seqid), expected, rtol=1e-6)


def test_peak_does_not_smear_into_following_interval(tmp_path):
    genome = load(Path(__file__).with_name("cases") / "depth.bedgraph", stand_ins=True)
    write_signal(path := tmp_path / "d.bw", genome, genome.signals[0])
    (signal,) = load(path, stand_ins=True).signals
    assert signal.compute_means("c1", 0, 1_000_000, 5) == pytest.approx([0.5025, 0, 0, 0, 0])
    assert np.count_nonzero(signal.compute_means("c1", 0, 1_000_000, 500)) == 1
    for width in PyBigWigScanner(str(path), fields="*").zoom_levels():
        records = read_zoom_records(path, width, "c1")
        assert not records[records[:, 0] >= 1000, 4].any()


def make_bigbed(text, standard_count, autosql=""):
    """Return an uncompressed bigBed of one block, for rows on chr1."""
    rows, file = [line.split("\t", 3) for line in text.splitlines()], BytesIO()
    file.write(bytes(64) + autosql.encode() + b"\0")
    names_offset = file.tell()
    bigwig_writer._write_names(file, load(FASTA))
    data_offset = file.tell()
    records = (struct.pack("<3I", 0, int(row[1]), int(row[2])) + "".join(row[3:]).encode() + b"\0" for row in rows)
    size = file.write(struct.pack("<Q", len(rows)) + b"".join(records)) - 8
    index_offset = bigwig_writer._write_index(file, [bigwig_writer._Block((0, 0), (0, 600), data_offset + 8, size)])
    file.seek(0)
    counts = text.partition("\n")[0].count("\t") + 1, standard_count
    file.write(
        struct.pack("<I2H3Q2HQ", 0x8789F2EB, 4, 0, names_offset, data_offset, index_offset, *counts, 64 * bool(autosql))
    )
    return file.getvalue()


@pytest.mark.parametrize(("text", "standard_count"), [(BED, 12), ("chr1\t5\t9\nchr1\t7\t20\n", 3)])
def test_bigbed_loads_like_bed(save, text, standard_count):
    genome = load(FASTA, save(make_bigbed(text, standard_count)))
    assert list_features(genome) == list_features(load(FASTA, text)) != []
    assert list_cds_pieces(genome) == (CDS_PIECES if standard_count == 12 else [])
    assert genome.report.warnings == ()


def test_bigbed_columns_are_named_by_autosql(save):
    fields = "string chrom", "uint chromStart", "uint chromEnd", "string name", "float fold"
    autosql = 'table peaks\n"Peaks; all"\n(\n' + "".join(f'{field}; "A; B"\n' for field in fields) + ")\n"
    (feature,) = list_features(load(FASTA, save(make_bigbed("chr1\t5\t9\tp\t2.5\n", 4, autosql))))
    assert (feature.qualifiers, feature.score) == ((("Name", "p"), ("fold", "2.5")), None)


def test_truncated_bigbed_raises(save):
    with pytest.raises(InputError, match="the bigBed is truncated"):
        load(save(make_bigbed(BED, 12)[:150]))

import numpy as np
import pytest

from guiapp.formats.loading.load import load
from guiapp.runtime.errors import InputError
from tests.formats.samples import FASTA


def list_rows(signal):
    return [row for part in signal.iter_intervals() for row in zip(*map(np.ndarray.tolist, part[1:]), strict=True)]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("fixedStep chrom=chr1 start=11 step=10 span=5\n1\n\n# note\n-2.5\n", [(10, 15, 1), (20, 25, -2.5)]),
        ("fixedStep  start=3 chrom=chr1\r\n1\r\nNA\r\n3", [(2, 3, 1), (4, 5, 3)]),
        ("browser hide\ntrack type=wiggle_0\nvariableStep chrom=1 span=2\n9\t1e2\n1 4\n", [(0, 2, 4), (8, 10, 100)]),
        ("#bedGraph section chr1:0-5\nchr1\t0\t5\t1\nvariableStep chrom=chr1\n7 2\n#bedGraph section\nchr1\t8\t9\t3\n",
         [(0, 5, 1), (6, 7, 2), (8, 9, 3)]),
    ],
)  # fmt: skip
def test_sections_count_from_one(text, rows):
    genome = load(FASTA, text)
    assert (list_rows(genome.signals[0]), genome.report.warnings) == (rows, ())


@pytest.mark.parametrize("chunk_bytes", [64, 101, 1 << 20])
def test_random_sections_load_at_any_chunk_size(save, monkeypatch, chunk_bytes):
    monkeypatch.setattr("guiapp.formats.io.input_stream.CHUNK_BYTES", chunk_bytes)
    random, lines, expected, start = np.random.default_rng(0), [], [], 0
    for is_fixed in random.random(30) < 0.5:
        span, step = sorted(random.integers(1, 9, 2).tolist())
        settings = f"chrom=c span={span}"
        lines.append(f"fixedStep {settings} start={start + 1} step={step}" if is_fixed else f"variableStep {settings}")
        for value in random.integers(0, 99, random.integers(0, 40)).tolist():
            lines.append(str(value) if is_fixed else f"{start + 1} {value}")
            expected.append((start, start + span, value))
            start += step
    genome = load(save("\n".join([*lines, "bad"])), stand_ins=True)
    assert list_rows(genome.signals[0]) == expected
    assert f"Left out line {len(lines) + 1}:" in genome.report.warnings[0]


@pytest.mark.parametrize("section", ["variableStep chrom=chr1\n{} {}\n", "chr1\t{}\t30\t{}\n"])
def test_each_track_name_is_a_curve(save, section):
    tracks = ('"plus strand"', 1, 5), ("minus", 1, 6)
    text = "".join(f"track name={name}\n{section.format(position, value)}" for name, position, value in tracks)
    genome = load(FASTA, save(text, "depth.txt"))
    assert [(s.name, list_rows(s)[0][2]) for s in genome.signals] == [("depth: plus strand", 5), ("depth: minus", 6)]


def test_tracks_of_one_name_are_merged():
    text = "".join(f"track name=a\nvariableStep chrom={name}\n1 2\n" for name in "xy")
    assert [list(signal.seqids) for signal in load(text, stand_ins=True).signals] == [["x", "y"]]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("fixedStep chrom=chr1 start=1 step=1\n1\n2,5\n3\n", 3), ("variableStep chrom=chr1\n1 1\n2\n3 3\n", 3),
        ("variableStep chrom=chr1\n0 9\n1 1\n3 3\n", 2), ("variableStep chrom=chr1\n1 1\n2.5 9\n3 3\n", 3),
        ("fixedStep chrom=chr1 step=1\n9\nvariableStep chrom=chr1\n1 1\n3 3\n", 2),
    ],
)  # fmt: skip
def test_invalid_line_is_left_out_without_shifting_others(text, line):
    genome = load(FASTA, text)
    assert list_rows(genome.signals[0]) == [(0, 1, 1), (2, 3, 3)]
    assert f"Left out line {line}:" in genome.report.warnings[0]


def test_file_without_valid_section_raises():
    with pytest.raises(InputError, match="needs a chrom"):
        load("variableStep span=5\n1 1\n")

import random
from itertools import accumulate

import pytest

from guiapp.api.analyses import export, track
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.sequence import Sequence
from guiapp.plugins import cumulative_skew
from guiapp.plugins.registry import get_registry
from guiapp.project.curve_summary import summarise_curve
from guiapp.runtime.errors import InputError

NAME = "cumulative-gc-skew"
BASES = bytes(random.Random(3).choices(b"ACGTacgtN", k=5003))
TOTALS = list(accumulate((base == "G") - (base == "C") for base in BASES.decode().upper()))


class CountingSource(bytes):
    read_count = 0

    def __getitem__(self, span):
        self.read_count += 1
        return super().__getitem__(span)


@pytest.fixture
def genome(monkeypatch):
    monkeypatch.setattr(cumulative_skew, "_BLOCKS_PER_CHUNK", 3)
    return Genome.from_sequences(Sequence("s", CountingSource(BASES), circular=True))


@pytest.mark.parametrize("step", [1, 12, 256, 512, 1000, 6000])
@pytest.mark.parametrize(("start", "end"), [(0, 5003), (700, 3100), (5002, 5003)])
def test_totals_match_naive_count_on_any_range(genome, step, start, end):
    curve = track(genome, NAME, Locus("s", start, end), step=step)
    expected_starts = [a for a in range(0, len(BASES) - step + 1, step) if a < end and a + step > start]
    assert curve.starts.tolist() == expected_starts
    assert curve.values.tolist() == [TOTALS[a + step - 1] for a in expected_starts]


def test_extrema_are_exact(genome):
    actual = [extremum[:2] for extremum in get_registry()[NAME].find_extrema(genome, genome.first)]
    assert actual == [(TOTALS.index(value), value) for value in (min(TOTALS), max(TOTALS))]


def test_flat_curve_has_no_extrema():
    genome = Genome.from_sequences(Sequence("s", b"ATNN" * 10))
    assert get_registry()[NAME].find_extrema(genome, genome.first) == ()


def test_view_across_origin_has_value_of_each_base(genome):
    (summary,) = summarise_curve(genome, get_registry()[NAME], {"step": 12}, Locus("s", 5000, 5006), 0.1)
    assert summary.points.x.tolist() == [position + 0.5 for position in range(5000, 5006)]
    assert summary.points.mean[0].tolist() == TOTALS[-3:] + TOTALS[:3]


def test_zoomed_out_view_reads_no_bases_after_indexing(genome):
    analysis = get_registry()[NAME]
    analysis.find_extrema(genome, genome.first)
    read_count = genome.first.source.read_count
    (summary,) = summarise_curve(genome, analysis, {"step": 12}, Locus("s", 0, 5003), 300)
    assert summary.points.mean[0].tolist() == TOTALS[255::256]
    assert genome.first.source.read_count == read_count


def test_export_has_totals_and_reports_extrema(genome, tmp_path):
    export(genome, NAME, tmp_path / "skew.tsv", step=1000)
    lines = (tmp_path / "skew.tsv").read_text().splitlines()
    assert any(f"minimum at {TOTALS.index(min(TOTALS)) + 1:,}" in line for line in lines)
    assert [float(line.split("\t")[3]) for line in lines[-5:]] == TOTALS[999::1000]


def test_api_rejects_locus_across_origin(genome):
    with pytest.raises(InputError, match="crosses the origin"):
        track(genome, NAME, "5000-10")

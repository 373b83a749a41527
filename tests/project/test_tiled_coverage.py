import numpy as np
import pytest

from guiapp.genome.locus import Locus
from guiapp.project.project import Project
from guiapp.project.snapshot import resolve_project
from guiapp.project.tiled_coverage import TiledCoverage, list_coding_intervals
from tests.dna import generate_dna, generate_gene, make_genome


def create_source(name, circular, monkeypatch):
    bases = b"".join(generate_gene(300, seed, (-1) ** seed) + generate_dna(400, seed) for seed in range(30))
    genome = make_genome(bases[450:] + bases[:450], circular)  # A gene crosses the origin.
    source = resolve_project(genome, Project()).get_analysis_source(name, {})
    monkeypatch.setattr(source.analysis, "max_view_length", 20_000)
    return source


@pytest.mark.parametrize("name", ["regions", "segments"])
@pytest.mark.parametrize(
    ("circular", "start", "end"), [(False, 0, None), (False, 5001, 30_003), (True, 25_000, 60_000)]
)
@pytest.mark.parametrize("bin_length", [1, 64, 8192])
def test_coverage_matches_a_count_by_base(name, circular, start, end, bin_length, monkeypatch):
    source = create_source(name, circular, monkeypatch)
    sequence = source.genome.first
    locus = Locus(sequence.name, start, end or sequence.length)
    first, *_, last = TiledCoverage(source).iter_coverage(locus, bin_length)
    assert first.is_pending.all() and not last.is_pending.any()
    assert last.edges[0] <= locus.start and last.edges[-1] >= locus.end
    is_covered = np.zeros((2, sequence.length), bool)
    for low, high, strand in zip(*list_coding_intervals(source.query(Locus.from_sequence(sequence))), strict=True):
        is_covered[int(strand < 0), np.arange(low, high) % sequence.length] = True
    bins = map(np.arange, last.edges[:-1], last.edges[1:], strict=True)
    expected = np.transpose([is_covered[:, positions % sequence.length].mean(axis=1) for positions in bins])
    assert expected.any()
    np.testing.assert_allclose(last.fractions, expected)


def test_second_request_reuses_the_tiles(monkeypatch):
    source = create_source("regions", False, monkeypatch)
    coverage, sequence = TiledCoverage(source), source.genome.first
    list(coverage.iter_coverage(Locus(sequence.name, 0, 20_000), 64))
    (only,) = coverage.iter_coverage(Locus(sequence.name, 3000, 15_000), 256)
    assert not only.is_pending.any()
    first = next(coverage.iter_coverage(Locus.from_sequence(sequence), 256))
    assert not first.is_pending[0] and first.is_pending[-1]

import numpy as np
import pytest

import guiapp
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.sequence import Sequence

LENGTH = 4001  # Not a multiple of the step.


@pytest.fixture(scope="module")
def bases():
    return guiapp.example().first.get_bases(1800, 1800 + LENGTH)


def test_segments_cover_locus_across_origin(bases):
    segments = guiapp.segments(Genome.from_sequences(Sequence("s", bases, circular=True)), "s:3001-1000")
    assert segments.start[0] <= 3000 and segments.end[-1] >= LENGTH + 1000
    assert np.array_equal(segments.start[1:], segments.end[:-1])


def test_track_across_origin_matches_unrolled_sequence(bases):
    curve = guiapp.track(Genome.from_sequences(Sequence("s", bases, circular=True)), "gc", "s:3001-1000")
    unrolled = guiapp.track(Genome.from_sequences(Sequence("s", 2 * bases)), "gc", Locus("s", 3000, LENGTH + 1000))
    assert np.array_equal(curve.starts, unrolled.starts) and np.array_equal(curve.values, unrolled.values)


@pytest.mark.parametrize("kind", ["region", "contig", "scaffold"])
def test_keep_out_ignores_whole_sequence_row(bases, tmp_path, kind):
    genome, path = Genome.from_sequences(Sequence("s", bases)), tmp_path / "regions.gff3"
    path.write_text(f"##gff-version 3\ns\tmaker\t{kind}\t1\t{LENGTH}\t.\t.\t.\tID=s\n")
    assert len(guiapp.find_genes(genome, keep_out=str(path))) == len(guiapp.find_genes(genome)) > 0

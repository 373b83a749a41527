import numpy as np
import pytest

from guiapp.coding.repeats import chains, finder, seeds
from guiapp.coding.repeats.finder import get_repeats
from guiapp.genome.bases import reverse_complement
from guiapp.genome.genome import Genome
from guiapp.genome.sequence import Sequence
from guiapp.runtime.jobs import Cancelled, Job, job_context
from tests.dna import generate_dna, mutate_bases


def build_genome(contigs):
    return Genome.from_sequences(*(Sequence(name, bases) for name, bases in contigs.items()))


def get_copy_counts(genome, seqid):
    counts = np.zeros(genome[seqid].length, int)
    for record in get_repeats(genome).find(seqid, 0, len(counts)):
        counts[record["start"] : record["end"]] = record["copy_count"]
    return counts


@pytest.fixture(scope="module")
def contigs():
    """Contigs with one feature each, between 3,000 unique bases on both sides."""
    rng = np.random.default_rng(1)
    transposon, unit = generate_dna(3000, rng), generate_dna(171, rng)
    inserts = {f"copy{index}": mutate_bases(rng, transposon, 0.075) for index in range(4)}
    inserts["copy1"] = reverse_complement(inserts["copy1"])
    inserts["satellite"] = b"".join(mutate_bases(rng, unit, 0.03) for _ in range(30))
    inserts["array"] = generate_dna(2500, rng) * 5
    inserts["microsatellite"] = b"CAG" * 40
    inserts["gap"] = b"N" * 500
    flanked = {name: generate_dna(3000, rng) + bases + generate_dna(3000, rng) for name, bases in inserts.items()}
    return flanked | {"short": b"ACG", "empty": b""}


def test_diverged_copies_are_found_on_both_strands(contigs):
    genome = build_genome(contigs)
    for name in "copy0", "copy1":
        counts = get_copy_counts(genome, name)
        assert np.mean(counts[3000:6000] >= 3) > 0.8
        assert not counts[:2850].any()
        assert not counts[6150:].any()
        assert not get_repeats(genome).find(name, 0, 9000)["is_tandem"].any()


@pytest.mark.parametrize(("name", "period", "count"), [("satellite", 171, 20), ("array", 2500, 5)])
def test_tandem_repeats_have_their_period_and_copy_count(contigs, name, period, count):
    (record,) = get_repeats(build_genome(contigs)).find(name, 5000, 5001)
    assert record["is_tandem"]
    assert record["period"] == period
    assert count / 2 <= record["copy_count"] <= count


def test_microsatellite_is_found_and_a_gap_is_no_repeat(contigs):
    repeats = get_repeats(build_genome(contigs))
    (record,) = repeats.find("microsatellite", 0, 9000)
    assert record["period"] == 3
    assert record["copy_count"] == pytest.approx(42, abs=3)
    assert not len(repeats.find("gap", 0, 9000))


def test_result_is_independent_of_order_strand_and_tiles(contigs, monkeypatch):
    expected = get_repeats(build_genome(contigs))
    monkeypatch.setattr(finder, "_TILE_LENGTH", 1001)
    monkeypatch.setattr(chains, "_CHUNK_HITS", 50)
    actual = get_repeats(build_genome({name: reverse_complement(contigs[name]) for name in reversed(contigs)}))
    for name, bases in contigs.items():
        mirrored = actual.find(name, 0, len(bases))[::-1].copy()
        mirrored["start"], mirrored["end"] = len(bases) - mirrored["end"], len(bases) - mirrored["start"]
        assert mirrored.tolist() == expected.find(name, 0, len(bases)).tolist()


def test_records_of_many_sequences_are_shifted_onto_one_axis(contigs):
    repeats = get_repeats(build_genome(contigs))
    records = repeats.find_in_sequences(["array", "empty", "copy0"], np.array([10, 50_000, 60_000]))
    expected = [*repeats.find("array", 0, 20_000)["end"] + 10, *repeats.find("copy0", 0, 9000)["end"] + 60_000]
    assert records["end"].tolist() == expected


@pytest.mark.parametrize("gc", [0.2, 0.5, 0.7])
def test_random_sequence_is_not_masked(gc):
    genome = build_genome({"random": generate_dna(1_000_000, gc=gc)})
    assert np.mean(get_copy_counts(genome, "random") > 0) < 0.001


def test_thinned_seeds_still_find_long_repeats(contigs, monkeypatch):
    monkeypatch.setattr(seeds, "_MAX_SEED_COUNT", 1000)
    assert np.mean(get_copy_counts(build_genome(contigs), "array")[3000:-3000] == 5) > 0.8


def test_search_reports_progress_and_can_be_cancelled(contigs):
    fractions = []
    job = Job(lambda: bool(fractions), lambda message, fraction: fractions.append(fraction))
    with job_context(job), pytest.raises(Cancelled):
        get_repeats(build_genome(contigs))
    assert fractions == [0]

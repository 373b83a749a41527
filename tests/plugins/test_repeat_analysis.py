from dataclasses import replace

import pytest
from click.testing import CliRunner

import guiapp
from guiapp.cli.main import main
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.sequence import Sequence
from guiapp.plugins.repeats import RepeatAnalysis
from guiapp.project.loading import open_sources
from tests.dna import generate_dna

ANALYSIS = RepeatAnalysis()
TRANSPOSON = generate_dna(1000, 1)
INSERTS = TRANSPOSON, b"AC" * 100, generate_dna(40, 2) * 12, generate_dna(500, 3) * 5


@pytest.fixture
def genome():
    """Three contigs. The first has each of INSERTS after 2,000 unique bases, and the others a transposon."""
    first = b"".join(generate_dna(2000, seed) + insert for seed, insert in enumerate(INSERTS, 10))
    others = (Sequence(f"contig{seed}", TRANSPOSON + generate_dna(500, seed)) for seed in (20, 21))
    return Genome.from_sequences(Sequence("chr", first), *others)


def list_repeats(genome, locus=None, **settings):
    features = ANALYSIS.compute_features(genome, locus, ANALYSIS.resolve_settings(settings))
    return [(row.seqid, row.kind, row.start, row.end, row.get("period")) for row in features]


def test_each_kind_has_its_sequence_ontology_type(genome):
    assert [(kind, period) for seqid, kind, _, _, period in list_repeats(genome) if seqid == "chr"] == [
        ("dispersed_repeat", ""), ("microsatellite", "2"), ("minisatellite", "40"), ("tandem_repeat", "500"),
    ]  # fmt: skip


def test_sliders_select_by_copy_count_and_length(genome):
    assert [row[1] for row in list_repeats(genome, min_copies=50)] == ["microsatellite"]
    assert [row[1] for row in list_repeats(genome, min_repeat_length=2000)] == ["tandem_repeat"]
    assert list_repeats(genome, min_copies=1000) == []


def test_range_gives_the_same_features_as_the_whole_genome(genome):
    expected = list_repeats(genome)
    assert list_repeats(genome, Locus("chr", 2500, 2501)) == expected[:1]
    assert list_repeats(genome, Locus("contig21", 0, 1500)) == expected[-1:]


def test_command_writes_features_and_a_soft_masked_sequence(genome, tmp_path):
    fasta_path, masked_path, bed_path = (tmp_path / name for name in ("a.fa", "a.fa.masked", "a.bed"))
    fasta_path.write_text("".join(f">{s.name}\n{s.get_bases().decode().lower()}\n" for s in genome.sequences.values()))
    result = CliRunner().invoke(main, ["repeats", str(fasta_path), "-o", str(masked_path), "-o", str(bed_path)])
    assert result.exit_code == 0, result.output
    masked = guiapp.load(masked_path, bed_path)
    assert masked["chr"].get_bases().upper() == genome["chr"].get_bases()
    features = list(masked.annotations[0].features)
    assert all(masked[row.seqid].get_bases(row.start, row.end).islower() for row in features)
    lower_case_count = sum(base >= ord("a") for sequence in masked.sequences.values() for base in sequence.get_bases())
    assert lower_case_count == sum(row.end - row.start for row in features) > 5000


@pytest.mark.parametrize(("code", "expected"), [(1, True), (11, False), (None, False)])
def test_track_is_a_default_only_for_a_eukaryote(genome, code, expected):
    project = open_sources([Genome.from_sequences(replace(genome.first, genetic_code=code))]).document.project
    assert ([track.id for track in project.tracks][:2] == ["genes", "repeats"]) == expected

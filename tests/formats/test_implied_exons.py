"""Exons are inferred for a transcript whose file lists none."""

import pytest

import guiapp
from guiapp.formats.export import write_genome
from tests.dna import generate_dna

CDS_ROWS = [("CDS", 201, 260), ("CDS", 401, 460), ("CDS", 601, 660)]


def load_transcript(directory, parts, strand="+"):
    rows = [f"chr\tt\tmRNA\t101\t900\t.\t{strand}\t.\tID=t1\n"]
    rows += [f"chr\tt\t{kind}\t{a}\t{b}\t.\t{strand}\t0\tParent=t1\n" for kind, a, b in parts]
    (directory / "a.gff3").write_text("".join(rows))
    (directory / "a.fna").write_bytes(b">chr\n" + generate_dna(1000))
    return guiapp.load(directory / "a.fna", directory / "a.gff3")


def get_exon_ranges(genome):
    (transcript,) = genome.annotations[0].features.select_kind("mRNA")
    return [(piece.start + 1, piece.end) for piece in transcript.pieces]


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (CDS_ROWS, [(101, 260), (401, 460), (601, 900)]),
        (
            [("UTR", 101, 120), ("UTR", 181, 200), *CDS_ROWS[:2], ("UTR", 464, 900)],
            [(101, 120), (181, 260), (401, 900)],
        ),
        ([("five_prime_utr", 101, 120), CDS_ROWS[0]], [(101, 120), (201, 900)]),
        ([("CDS", 201, 260), ("CDS", 262, 321)], [(101, 900)]),
        ([("exon", 101, 900), *CDS_ROWS], [(101, 900)]),
    ],
    ids=["CDS", "UTR and omitted stop", "Ensembl UTR name", "frameshift", "explicit exon"],
)
def test_transcript_is_spliced_at_gaps_between_parts(tmp_path, parts, expected, strand):
    genome = load_transcript(tmp_path, parts, strand)
    assert get_exon_ranges(genome) == expected[:: 1 if strand == "+" else -1]


@pytest.mark.parametrize("extension", ["gff3", "gtf", "gbk"])
def test_export_preserves_implied_introns(tmp_path, extension):
    write_genome(path := tmp_path / f"b.{extension}", load_transcript(tmp_path, CDS_ROWS))
    reloaded = guiapp.load(tmp_path / "a.fna", path)
    transcripts = reloaded.annotations[0].features.select_kind("mRNA", "transcript")
    assert [[piece[:2] for piece in transcript.pieces] for transcript in transcripts] == [
        [(100, 260), (400, 460), (600, 900)]
    ]

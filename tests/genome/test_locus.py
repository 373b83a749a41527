import pytest

from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus, parse_coordinates
from guiapp.genome.sequence import Sequence
from guiapp.runtime.errors import InputError

GENOME = Genome.from_sequences(Sequence("chr", bytes(3_000_000)), Sequence("p:1", bytes(1000), circular=True))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("chr", ("chr", 0, 3_000_000, 0)),
        (" chr:1-14,400 ", ("chr", 0, 14_400, 0)),
        ("190..255", ("chr", 189, 255, 0)),
        ("complement(190..255)", ("chr", 189, 255, -1)),
        ("1.5Mb-2Mb", ("chr", 1_499_999, 2_000_000, 0)),
        ("1.5-2Mb", ("chr", 1_499_999, 2_000_000, 0)),
        ("500-2kb", ("chr", 499, 2000, 0)),
        ("1-2kb", ("chr", 0, 2000, 0)),
        ("<1..>30", ("chr", 0, 30, 0)),
        ("77", ("chr", 76, 77, 0)),
        ("2Mb \u2013 9Mb", ("chr", 1_999_999, 3_000_000, 0)),
        ("p:1", ("p:1", 0, 1000, 0)),
        ("p:1:901-100", ("p:1", 900, 1100, 0)),
        ("thrA", None),
        ("protein 2", None),
        ("subunit 2-3", None),
    ],
)
def test_parse_coordinates_accepts_each_syntax(text, expected):
    assert parse_coordinates(text, GENOME) == expected


@pytest.mark.parametrize(
    ("text", "message"), [("9-5", "ends before"), ("4Mb-5Mb", "past the end"), ("chrr:1-5", "Try chr")]
)
def test_parse_coordinates_rejects_invalid_range(text, message):
    with pytest.raises(InputError, match=message):
        parse_coordinates(text, GENOME)


@pytest.mark.parametrize(
    "text",
    [
        "X:1,300,000-1,900,000",
        "x:1.3-1.9Mb",
        "ChrX: 1 300 000 \u2014 1 900 000",
        "chromosome X:1.300.000..1.900.000",
        "chrX 1300000 1900000",
        "X 1,300,000 to 1,900,000",
        "X:1'300'000-1.9e6",
        "X:1300000:1900000",
        "X:1300000-1900000:1",
        "chrX:1300000-1900000(+)",
        "X\t1299999\t1900000\tname",
    ],
)
def test_parse_coordinates_matches_names_as_loading_does(text):
    genome = Genome.from_sequences(Sequence("chr1", b"ACGT"), Sequence("chrX", bytes(2_000_000)))
    assert parse_coordinates(text, genome) == Locus("chrX", 1_299_999, 1_900_000)


@pytest.mark.parametrize("text", ["NC_000913:3-9(-)", "nc_000913.3:3-9:-1", "NC_000913:complement(3..9)"])
def test_parse_coordinates_reads_strand_and_accession_without_version(text):
    genome = Genome.from_sequences(Sequence("NC_000913.3", bytes(20)))
    assert parse_coordinates(text, genome) == Locus("NC_000913.3", 2, 9, -1)


@pytest.mark.parametrize(("text", "start", "end"), [("7:1", 0, 1), ("7:12", 11, 12), ("7 2-12", 1, 12), ("7", 6, 7)])
def test_number_before_range_names_chromosome(text, start, end):
    genome = Genome.from_sequences(Sequence("chr1", bytes(20)), Sequence("chr7", bytes(20)))
    assert parse_coordinates(text, genome) == Locus("chr1" if text == "7" else "chr7", start, end)


def test_label_round_trips_across_origin():
    locus = Locus("p:1", 900, 1100)
    assert parse_coordinates(locus.format(GENOME["p:1"]), GENOME) == locus
    assert locus.split_at_origin(GENOME["p:1"]) == [(Locus("p:1", 900, 1000), 0), (Locus("p:1", 0, 100), 1000)]

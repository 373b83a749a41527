import re

import pytest

from guiapp.genome.bases import encode_bases
from guiapp.genome.genetic_code import get_genetic_code
from guiapp.genome.orfs import START, STOP, classify_codons, find_orfs
from tests.dna import generate_dna


def classify_bases(bases, number=11):
    code = get_genetic_code(number)
    return classify_codons(encode_bases(bases), code, code.starts, bases)


def find_orfs_naively(bases, number, min_length):
    gap_positions = {position for gap in re.finditer(rb"N{10,}", bases) for position in range(*gap.span())}
    for frame in range(3):
        start, partial5 = frame, True
        for position in range(frame, len(bases) + 3, 3):
            is_gap = position + 3 > len(bases) or bool(gap_positions & {position, position + 1, position + 2})
            if is_gap or get_genetic_code(number).translate(bases[position : position + 3]) == "*":
                end = position if is_gap else position + 3
                if end - start >= min_length:
                    yield start, end, partial5, is_gap
                start, partial5 = position + 3, is_gap


@pytest.mark.parametrize("number", [11, 4])
@pytest.mark.parametrize(
    "bases",
    [
        b"",
        b"R",
        b"TAR",
        b"N" * 100,
        generate_dna(2000),
        generate_dna(301, 1) + b"N" * 10 + generate_dna(200, 2) + b"NNNTRAY" + generate_dna(100, 3) + b"TAR",
    ],
    ids=len,
)
def test_orfs_match_naive_implementation(bases, number):
    for min_length in (3, 31):
        orfs = find_orfs(classify_bases(bases, number), min_length)
        actual = zip(orfs.start, orfs.end, orfs.partial5, orfs.partial3, strict=True)
        assert list(actual) == list(find_orfs_naively(bases, number, min_length))


def test_ambiguous_codon_is_stop_only_if_every_expansion_is():
    assert classify_bases(b"ATGTRATNA")[::3].tolist() == [START, STOP, 0]

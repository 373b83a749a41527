"""The kernels that read the ninth column of GFF3 and GTF."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guiapp.formats.gff.attributes import find_values
from guiapp.formats.loading.load import read_pasted
from guiapp.genome.columns import StringColumn

TOKENS = [b"ID=", b"ID", b"I", b"xID=", b";", b";", b" ", b",", b"a", b"b=1"]
TEXTS = st.lists(st.sampled_from(TOKENS), max_size=10).map(b"".join)


@settings(derandomize=True, deadline=None)
@given(st.lists(TEXTS, max_size=5), st.booleans())
def test_values_equal_those_of_a_regular_expression(texts, split_commas):
    pattern = re.compile(rb"(?:^|;) ?ID=([^;%b]*)" % (b"," * split_commas))
    expected = [match[1].rstrip() if (match := pattern.search(text)) else b"" for text in texts]
    assert find_values(StringColumn.from_bytes(texts), "ID", split_commas).list_bytes() == expected


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ('note "a;b=c, 5% & d"; level 2;', "note=a%3Bb%3Dc%2C 5%25 %26 d;level=2"),
        (' note  "a" ;\tlevel 2 ', "note=a;level=2"),
        ('note ""; flag; Target "x" 1 20', "note=;flag;Target=x 1 20"),
        ('note "#1"; # a "quoted" comment', "note=#1"),
        ('note "unclosed; level 2', "note=unclosed;level=2"),
        ("note=a b;level=2", "note=a b;level=2"),
        (".", ""),
    ],
)
def test_gtf_syntax_is_converted_whatever_the_other_rows_are(column, expected):
    rows = [f"chr1\t.\trepeat\t1\t9\t.\t+\t.\t{text}\n" for text in (column, 'note "x"; flag; flag', column)]
    _, parsed = read_pasted("".join(rows))
    assert parsed.features.attributes.tolist() == [expected, "note=x;flag;flag", expected]

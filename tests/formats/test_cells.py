"""The parsers of tab-separated text, against the methods of `bytes`."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from guiapp.formats.io.cells import (
    find_data_lines,
    find_distinct,
    find_rows,
    flag_cells,
    hash_cells,
    is_comment,
    join_cells,
    may_contain,
    parse_digits,
    split_cells,
)
from guiapp.genome.columns import StringColumn, argsort_pairs, find_first_equal, flag_members

WIDTH = 4
TOKENS = [b"\t"] * 5 + [b"\n"] * 3 + [b" ", b"\v", b"\0", b"#", b"track ", b"chr1", b"0", b"719", b"-", b":", b"\xff"]
BLOCKS = st.lists(st.sampled_from([*TOKENS, b"123456789", b"x" * 61]), max_size=60).map(b"".join)
WORDS = st.text("ab", max_size=7).map(str.encode)


@settings(derandomize=True, deadline=None)
@given(BLOCKS)
def test_cells_equal_those_of_a_split(block):
    expected = {index: line.strip() for index, line in enumerate(block.split(b"\n"))}
    expected = {index: line for index, line in expected.items() if line and not is_comment(line)}
    rows = [line.split(b"\t" if b"\t" in line else None, WIDTH - 1) for line in expected.values()]
    lines, indices = find_data_lines(block)
    assert dict(zip(indices.tolist(), lines.list_bytes(), strict=True)) == expected
    columns, counts = split_cells(lines, WIDTH)
    assert counts.tolist() == list(map(len, rows))
    for number, column in enumerate(columns):
        cells = [row[number] if number < len(row) else b"" for row in rows]
        assert column.list_bytes() == cells
        distinct, index = find_distinct(column)
        assert [distinct[i] for i in index] == cells
        assert distinct == list(dict.fromkeys(cells))
        values, is_number = parse_digits(column)
        assert is_number.tolist() == [cell.isdigit() and len(cell) <= 18 for cell in cells]
        assert values[is_number].tolist() == [int(cells[row]) for row in np.flatnonzero(is_number)]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(WORDS, WORDS), max_size=20), WORDS.filter(bool))
def test_joins_and_searches_equal_those_of_bytes(pairs, substring):
    cells = join_cells(*(StringColumn.from_bytes([pair[side] for pair in pairs]) for side in range(2)))
    texts = [left + right for left, right in pairs]
    assert (cells.list_bytes(), cells.buffer) == (texts, b"".join(texts))
    assert find_rows(cells, substring).tolist() == [row for row, text in enumerate(texts) if substring in text]
    assert may_contain(cells, substring[:4]) == (substring[:4] in cells.buffer)
    assert flag_cells(cells, substring, b"ab").tolist() == [text in (substring, b"ab") for text in texts]
    hashes = hash_cells(cells).tolist()
    assert list(map(hashes.index, hashes)) == list(map(texts.index, texts))
    assert list(map(bool, hashes)) == list(map(bool, texts))


def test_substring_is_found_at_every_offset_around_a_chunk_boundary():
    for offset in range(4085, 4100):
        assert may_contain(StringColumn.from_bytes([b"." * offset + b"Parent="]), b"Parent=")


def test_sorting_and_membership_equal_those_of_numpy():
    major, minor = np.random.default_rng(0).integers(-5, 5, size=(2, 200)) * 10**11
    assert argsort_pairs(major, minor).tolist() == np.lexsort((minor, major)).tolist()
    for member_count in (0, 4):
        assert flag_members(major, minor[:member_count]).tolist() == np.isin(major, minor[:member_count]).tolist()


def test_distinct_cells_are_found_despite_hash_collisions():
    cells = [b"%d" % number for number in np.random.default_rng(0).integers(3000, size=4000)]
    distinct, index = find_distinct(StringColumn.from_bytes(cells))
    assert distinct == list(dict.fromkeys(cells))
    assert [distinct[i] for i in index] == cells


def test_first_equal_row_is_found_across_runs():
    columns = np.random.default_rng(0).integers(3, size=(2, 200))
    rows = columns.T.tolist()
    assert find_first_equal(*columns).tolist() == list(map(rows.index, rows))

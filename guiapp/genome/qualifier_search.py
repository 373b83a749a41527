"""Searches and hashes the packed qualifiers of many features at once, without unpacking them."""

import re

import numpy as np

from guiapp.genome.columns import StringColumn
from guiapp.genome.feature import escape_text
from guiapp.runtime.arrays import Array, BoolArray, Ints
from guiapp.runtime.jobs import parallel_map

_BLOCK_BYTES = 1 << 18  # Fits the CPU cache.
_BLOCKS_PER_JOB = 16
_PREFIX_BYTES = 32
_BATCH_ROWS = 1 << 15
_MAX_HASHED_BYTES = 4096
_SPARSE_BYTES_PER_ROW = 2000  # Above this, copying the rows is quicker than scanning their shared buffer.
_BYTE_MASKS = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_LOWER = np.frombuffer(bytes(range(256)).lower(), np.uint8)
_TRANSLATION = re.compile(rb"translation=([A-Z*]*)")


def match_text(texts: StringColumn, query: str) -> tuple[BoolArray, BoolArray]:
    """Flag the rows that contain `query` in any case, and those in which it is a whole value.

    Translations are ignored, because proteins contain many gene names by chance.
    """
    is_match, is_exact = np.zeros((2, len(texts.start)), bool)
    data = np.frombuffer(texts.buffer, np.uint8)
    for spelling in {query, escape_text(query), escape_text(query).replace(" ", "%20")}:
        pattern = spelling.encode(errors="replace")
        if b"%20" in pattern and b"%" not in texts.buffer:
            continue
        offsets, width = _find_bytes(texts.buffer, pattern), len(pattern)
        if pattern.isalpha() and (data[offsets] < ord("a")).any():
            offsets = _drop_translation_matches(texts.buffer, offsets)
        if not len(offsets):
            continue
        rows = _find_rows_at(texts, offsets, width)
        is_match[rows] = True
        value_starts = offsets[np.isin(data[offsets - 1], list(b"=,"))]
        is_delimited = np.isin(data.take(value_starts + width, mode="clip"), list(b";,"))
        matched = texts.take(rows)
        suffixes = StringColumn(b"", matched.end - width, matched.end)
        is_exact[rows[_find_rows_at(matched, value_starts[is_delimited], width)]] = True
        is_exact[rows[_find_rows_at(suffixes, value_starts, width)]] = True
    return is_match, is_exact


def find_rows_containing(texts: StringColumn, pattern: bytes) -> Ints:
    """Return the rows that contain exactly the bytes of `pattern`."""
    offsets = _find_bytes(texts.buffer, pattern, ignore_case=False)
    return _find_rows_at(texts, offsets, len(pattern)) if len(offsets) else offsets


def get_value_prefixes(texts: StringColumn, keys: tuple[str, ...]) -> Array:
    """Return a sort key for each row: the lower-case start of its value for the first of `keys` that it has."""
    data, starts = np.frombuffer(texts.buffer, np.uint8), texts.end.copy()
    for key in keys:
        if len(rows := np.flatnonzero(starts == texts.end)):
            starts[rows] = _find_value_starts(texts.take(rows), key)
    prefixes, rows = np.zeros((len(starts), _PREFIX_BYTES), np.uint8), np.arange(len(starts))
    for offset in range(_PREFIX_BYTES):
        rows = rows[starts[rows] + offset < texts.end[rows]]
        column = _LOWER[data[starts[rows] + offset]]
        rows, column = rows[column != ord(";")], column[column != ord(";")]
        prefixes[rows, offset] = column
    return prefixes.view(f"S{_PREFIX_BYTES}").ravel()


def hash_values(texts: StringColumn, key: str, split_commas: bool = False) -> Ints:
    """Return a 64-bit hash of each row's value for `key`; 0 if it has none. Trailing spaces do not count.

    With `split_commas`, only the first of several values is hashed. Bytes past `_MAX_HASHED_BYTES` are ignored.
    """
    if _SPARSE_BYTES_PER_ROW * len(texts.start) < len(texts.buffer):
        texts = StringColumn.from_strings(texts.tolist())
    hashes, starts = np.zeros(len(texts.start), np.int64), _find_value_starts(texts, key)
    rows = np.flatnonzero(starts < texts.end)
    for first in range(0, len(rows), _BATCH_ROWS):
        batch = rows[first : first + _BATCH_ROWS]
        hashes[batch] = _hash_ranges(texts.buffer, starts[batch], texts.end[batch], b";," if split_commas else b";")
    return hashes


def _hash_ranges(buffer: bytes, starts: Ints, ends: Ints, delimiters: bytes) -> Array:
    """Hash each range up to its first delimiter, 8 bytes at a time."""
    words: Array = np.ndarray(max(len(buffer) - 7, 1), "<u8", buffer.ljust(8), strides=(1,))
    hashes, rows = np.zeros(len(starts), np.uint64), np.arange(len(starts))
    for offset in range(0, _MAX_HASHED_BYTES, 8):
        clipped = np.minimum(starts, len(words) - 1)
        word = words[clipped] >> (8 * (starts - clipped)).view(np.uint64)
        word &= _BYTE_MASKS[np.minimum(ends - starts, 8)]
        characters = word.view(np.uint8)
        hits = np.logical_or.reduce([characters == delimiter for delimiter in delimiters]).view(np.uint64)
        characters *= characters != ord(" ")
        word &= (hits - 1) & ~hits  # Keeps the bytes below the first hit.
        # The SplitMix64 finaliser, salted with the offset. It maps 0 to 0, so padding adds nothing.
        for shift, factor in ((30, 0xBF58476D1CE4E5B9 + 2 * offset), (27, 0x94D049BB133111EB)):
            word = (word ^ word >> shift) * factor
        hashes[rows] += word ^ word >> 31
        unfinished = np.flatnonzero((hits == 0) & (starts + 8 < ends))
        if not len(unfinished):
            break
        rows, starts, ends = rows[unfinished], starts[unfinished] + 8, ends[unfinished]
    return hashes.view(np.int64)


def _find_value_starts(texts: StringColumn, key: str) -> Ints:
    """Return the buffer offset of each row's first value for `key`, or the row's end if it has none."""
    data, prefix = np.frombuffer(texts.buffer, np.uint8), f"{key}=".encode()
    if prefix not in texts.buffer:
        return texts.end
    matches = _find_bytes(texts.buffer, prefix, ignore_case=False)
    entries = matches - (data.take(matches - 1, mode="clip") == ord(" "))  # Many files write "; key=".
    inner = np.append(matches[data[entries - 1] == ord(";")], len(data))
    first = np.append(matches, len(data))[matches.searchsorted(texts.start)]
    is_leading = first == texts.start + (data.take(texts.start, mode="clip") == ord(" "))
    if not is_leading.all():
        first = np.where(is_leading, first, inner[inner.searchsorted(texts.start)])
    return np.minimum(first + len(prefix), texts.end)


def _find_rows_at(texts: StringColumn, offsets: Ints, width: int) -> Ints:
    """Return the rows that contain `width` bytes from one of the ascending `offsets`."""
    following = np.append(offsets, np.iinfo(np.int64).max - width)[offsets.searchsorted(texts.start)]
    return np.flatnonzero(following + width <= texts.end)


def _find_bytes(buffer: bytes, pattern: bytes, ignore_case: bool = True) -> Ints:
    """Return the offsets of `pattern`. Only its two rarest bytes are compared at every offset."""
    data, pattern = np.frombuffer(buffer, np.uint8), pattern.lower() if ignore_case else pattern
    offset_count, sample = len(data) - len(pattern) + 1, data[:: len(data) // 20_011 + 1]
    counts = np.bincount(_LOWER[sample] if ignore_case else sample, minlength=256)
    order = sorted(range(len(pattern)), key=lambda index: counts[pattern[index]])

    def match_byte(column: Array, index: int) -> BoolArray:
        is_folded = ignore_case and pattern[index : index + 1].isalpha()
        return (column | 32 if is_folded else column) == pattern[index]

    def search_block(first: int) -> Ints:
        last = min(first + _BLOCK_BYTES, offset_count)
        rarest, second = (match_byte(data[first + i : last + i], i) for i in (order * 2)[:2])
        return np.flatnonzero(rarest & second) + first

    def search_blocks(first: int) -> Ints:
        blocks = range(first, min(first + _BLOCK_BYTES * _BLOCKS_PER_JOB, offset_count), _BLOCK_BYTES)
        starts = np.concatenate([search_block(block) for block in blocks])
        for index in order[2:]:
            starts = starts[match_byte(data[starts + index], index)]
        return starts

    jobs = range(0, offset_count, _BLOCK_BYTES * _BLOCKS_PER_JOB)
    return np.concatenate([np.empty(0, np.int64), *parallel_map(search_blocks, jobs)])


def _drop_translation_matches(buffer: bytes, offsets: Ints) -> Ints:
    matches = (_TRANSLATION.match(buffer, start) for start in _find_bytes(buffer, b"translation=").tolist())
    edges = np.array([match.span(1) for match in matches if match], np.int64).ravel()
    return offsets[edges.searchsorted(offsets, "right") % 2 == 0]

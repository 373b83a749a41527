"""Writes small indexed BAM files, and a sequence with the splice sites that their reads use."""

import re
import struct
import zlib
from collections import defaultdict
from typing import NamedTuple

from tests.dna import generate_dna

# Each has its motif in `generate_spliced_bases`. The last crosses the boundary between two tiles of a BAM file.
INTRONS = {(1100, 1200): b"GTAG", (1500, 1700): b"GCAG", (3000, 3090): b"CTAC", (65_000, 66_000): b"GTAG"}
NONCANONICAL_INTRON = 5000, 5100
SEQUENCE_LENGTH = 70_000


class Read(NamedTuple):
    start: int
    cigar: str
    flag: int = 0
    reference: int = 0

    @property
    def operations(self):
        return [(int(length), code) for length, code in re.findall(r"(\d+)(\D)", self.cigar)]


READS = [
    *[Read(1050, "50M100N50M")] * 3,
    Read(1060, "5S20M2D18M100N10M3I30M", flag=16),
    *(Read(1050, "50M100N50M", flag) for flag in (0x100, 0x200, 0x400)),
    Read(1050, "", flag=0x4),
    Read(900, "200M100N300M200N100M"),
    Read(950, "150M100N300M200N250M", flag=16),
    Read(2950, "50=90N1X49="),
    Read(4950, "50M100N50M"),
    *[Read(64_900, "100M1000N400M")] * 2,
]


def generate_spliced_bases():
    bases = bytearray(generate_dna(SEQUENCE_LENGTH))
    for (start, end), motif in (INTRONS | {NONCANONICAL_INTRON: b"AAAA"}).items():
        bases[start : start + 2], bases[end - 2 : end] = motif[:2], motif[2:]
    return bytes(bases)


def write_bam(path, reads=READS, lengths=None, order="coordinate"):
    """Write `path` and its BAI index. Each record is a BGZF block, and `lengths` maps the references' names."""
    lengths = lengths or {"chr": SEQUENCE_LENGTH}
    text = f"@HD\tVN:1.6\tSO:{order}\n" + "".join(f"@SQ\tSN:{name}\tLN:{size}\n" for name, size in lengths.items())
    header = b"BAM\1" + _pack_bytes(text.encode()) + struct.pack("<i", len(lengths))
    header += b"".join(_pack_bytes(f"{name}\0".encode()) + struct.pack("<i", size) for name, size in lengths.items())
    data, bins = bytearray(_compress_block(header)), [defaultdict(list) for _ in lengths]
    for read in sorted(reads, key=lambda read: (read.reference, read.start)):
        end = read.start + max(sum(length for length, code in read.operations if code in "MDN=X"), 1)
        offset, bin_number = len(data), _compute_bin(read.start, end)
        data += _compress_block(_pack_record(read, bin_number))
        bins[read.reference][bin_number].append(struct.pack("<QQ", offset << 16, len(data) << 16))
    path.write_bytes(data + _compress_block(b""))
    index = b"BAI\1" + struct.pack("<i", len(lengths))
    for chunks in bins:
        entries = (struct.pack("<Ii", number, len(items)) + b"".join(items) for number, items in chunks.items())
        index += struct.pack("<i", len(chunks)) + b"".join(entries) + struct.pack("<i", 0)
    path.with_name(f"{path.name}.bai").write_bytes(index)
    return path


def _pack_bytes(data):
    return struct.pack("<i", len(data)) + data


def _pack_record(read, bin_number):
    cigar = [length << 4 | "MIDNSHP=X".index(code) for length, code in read.operations]
    fields = read.reference, read.start, 2, 60, bin_number, len(cigar), read.flag, 0, -1, -1, 0
    return _pack_bytes(struct.pack(f"<iiBBHHHiiii2s{len(cigar)}I", *fields, b"r", *cigar))


def _compute_bin(start, end):
    level = next(level for level in range(5, -1, -1) if start >> (29 - 3 * level) == (end - 1) >> (29 - 3 * level))
    return (8**level - 1) // 7 + (start >> (29 - 3 * level))


def _compress_block(data):
    compressed = zlib.compress(data, wbits=-15)
    header = bytes.fromhex("1f8b08040000000000ff060042430200") + struct.pack("<H", len(compressed) + 25)
    return header + compressed + struct.pack("<II", zlib.crc32(data), len(data))

"""Reads UCSC's 2bit on demand: four bases per byte, with lists of N blocks and soft-masked blocks."""

import struct
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from guiapp.formats.io.input_stream import InputStream
from guiapp.formats.io.random_access_file import RandomAccessFile
from guiapp.formats.parsed_file import ParsedFile
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Ints
from guiapp.runtime.jobs import checkpoint

SIGNATURES = {b"\x43\x27\x41\x1a": "<", b"\x1a\x41\x27\x43": ">"}  # The values are the byte orders.
_BASES_BY_BYTE = np.frombuffer(b"".join(map(bytes, product(b"TCAG", repeat=4))), np.uint32)


@dataclass(frozen=True, eq=False)
class PackedBases:
    file: RandomAccessFile | bytes
    byte_order: str
    length: int
    offset: int
    block_lists: tuple[tuple[int, int], ...]  # File offset and block count, for the N and the mask blocks.

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, span: slice) -> bytes:
        start, stop, _ = span.indices(self.length)
        if stop <= start:
            return b""
        packed = np.frombuffer(self.file[self.offset + start // 4 : self.offset + (stop + 3) // 4], np.uint8)
        bases = _BASES_BY_BYTE.take(packed).view(np.uint8)[start % 4 :][: stop - start]
        for (starts, ends), is_mask in zip(self._block_ranges, (False, True), strict=True):
            if len(starts):
                rows = slice(ends.searchsorted(start, "right"), starts.searchsorted(stop))
                for first, last in zip(starts[rows].tolist(), ends[rows].tolist(), strict=True):
                    block = bases[max(first - start, 0) : max(last - start, 0)]
                    block[:] = block | 0x20 if is_mask else ord("N")
        return bases.tobytes()

    @cached_property
    def _block_ranges(self) -> list[tuple[Ints, Ints]]:
        buffers = (self.file[offset : offset + 8 * count] for offset, count in self.block_lists)
        tables = (np.frombuffer(data, f"{self.byte_order}u4").reshape(2, -1) for data in buffers)
        return [(starts.astype(np.int64), np.add(starts, sizes, dtype=np.int64)) for starts, sizes in tables]


def read_twobit(stream: InputStream) -> ParsedFile:
    file, byte_order = stream.open_random_access(), SIGNATURES[stream.head[:4]]

    def unpack_fields(offset: int, format: str) -> tuple[int, ...]:
        format = byte_order + format
        return struct.unpack(format, file[offset : offset + struct.calcsize(format)])

    damage_error = stream.make_error(None, "the 2bit file is truncated or damaged. Copy it again.")
    sequences, cursor = [], 16
    try:
        version, count = unpack_fields(4, "II")
        if version > 1:
            raise stream.make_error(None, f"2bit version {version} is not known. Convert it to FASTA.")
        for _ in range(count):
            checkpoint()
            name_end = cursor + 1 + unpack_fields(cursor, "B")[0]
            name = "_".join(file[cursor + 1 : name_end].decode(errors="replace").split())
            (offset,) = unpack_fields(name_end, "Q" if version else "I")
            cursor = name_end + (8 if version else 4)
            length, n_block_count = unpack_fields(offset, "II")
            mask_offset = offset + 12 + 8 * n_block_count
            (mask_count,) = unpack_fields(mask_offset - 4, "I")
            bases_offset = mask_offset + 8 * mask_count + 4
            if not name or bases_offset + (length + 3) // 4 > len(file):
                raise damage_error
            block_lists = (offset + 8, n_block_count), (mask_offset, mask_count)
            sequences.append(Sequence(name, PackedBases(file, byte_order, length, bases_offset, block_lists)))
    except struct.error:
        raise damage_error from None
    if not sequences:
        raise stream.make_error(None, "the 2bit file is empty.")
    return ParsedFile("2bit", sequences)

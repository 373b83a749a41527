"""The result of `snapshot`, which a notebook displays inline."""

import struct
from dataclasses import dataclass

from guiapp.runtime.reprs import format_repr


@dataclass(frozen=True)
class Picture:
    png: bytes

    def __repr__(self) -> str:
        width, height = struct.unpack_from(">II", self.png, 16)  # The first fields of the IHDR chunk.
        return format_repr(self, width=width, height=height)

    def _repr_png_(self) -> bytes:
        return self.png

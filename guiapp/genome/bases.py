"""Bases as IUPAC text, and encoded for kernels: A, C, G and T are 0 to 3, and anything else is 4."""

import numpy as np

from guiapp.runtime.arrays import Array, BoolArray, Codes, Ints

BASES = "ACGT"
AMBIGUOUS = 4
MIN_GAP_LENGTH = 10  # As in GenBank, a shorter run of N is ambiguous base calls, not a gap.
SPLICE_MOTIFS = b"GTAG", b"GCAG", b"ATAC"  # The first two and the last two bases of a spliceosomal intron.
IUPAC = {
    "A": "A", "C": "C", "G": "G", "T": "T", "U": "T", "R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT",
    "M": "AC", "B": "CGT", "D": "AGT", "H": "ACT", "V": "ACG", "N": "ACGT",
}  # fmt: skip

_ENCODING = bytes(
    BASES.index(bases) if len(bases := IUPAC.get(chr(byte).upper(), "")) == 1 else AMBIGUOUS for byte in range(256)
)
_DECODING = b"ACGT".ljust(256, b"N")
_COMPLEMENT = bytes.maketrans(b"ACGTURYKMBVDHacgturykmbvdh", b"TGCAAYRMKVBHDtgcaayrmkvbhd")


def encode_bases(bases: bytes) -> Codes:
    """Return a writable array, because numba would compile each kernel again for a read-only one."""
    return np.frombuffer(bytearray(bases).translate(_ENCODING), np.uint8)


def decode_bases(encoded: Codes) -> bytes:
    return encoded.tobytes().translate(_DECODING)


def complement(bases: bytes) -> bytes:
    return bases.translate(_COMPLEMENT)


def reverse_complement(bases: bytes) -> bytes:
    return complement(bases)[::-1]


def reverse_complement_encoded(encoded: Codes) -> Codes:
    result = encoded[::-1].copy()
    result ^= (result < AMBIGUOUS) * np.uint8(3)
    return result


def pack_kmers(bases: bytes, kmer_length: int) -> Array:
    """Return the k-mer of up to 32 bases at each start as an integer. An ambiguous base packs as A."""
    kmers, length = (encode_bases(bases) & 3).astype(np.uint64), 1
    while length < kmer_length:
        step = min(length, kmer_length - length)
        kmers, length = kmers[:-step] << np.uint64(2 * step) | kmers[step:], length + step  # Shared bases agree.
    return kmers


def find_runs(flags: BoolArray) -> tuple[Ints, Ints]:
    """Return the starts and ends of the runs of true values."""
    padded = np.zeros(len(flags) + 2, bool)
    padded[1:-1] = flags
    edges = (padded[1:] != padded[:-1]).nonzero()[0]
    return edges[::2], edges[1::2]


def find_gaps(encoded: Codes, min_length: int = MIN_GAP_LENGTH) -> tuple[Ints, Ints]:
    """Return the starts and ends of the runs of at least `min_length` ambiguous bases."""
    if encoded.max(initial=0) < AMBIGUOUS:
        return np.empty(0, np.int64), np.empty(0, np.int64)
    starts, ends = find_runs(encoded == AMBIGUOUS)
    is_gap = ends - starts >= min_length
    return starts[is_gap], ends[is_gap]

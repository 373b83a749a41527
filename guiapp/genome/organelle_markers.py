"""Recognises mitochondria and plastids by their conserved proteins, and infers the genetic code from them.

Codes that share their stop codons cannot be distinguished by ORFs, but a codon that aligns with a conserved residue
reveals its amino acid.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from guiapp.genome.bases import AMBIGUOUS, encode_bases, reverse_complement
from guiapp.genome.genetic_code import CODONS, get_genetic_code
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import BoolArray, Codes, Ints

# Conserved blocks without indels, as they are in vertebrates and in flowering plants.
_MITOCHONDRIAL_BLOCKS = {
    "COX1": (
        "YNVIVTAHAFVMIFFMVMPIMIGGFGNWLVPLMIGAPDMAFPRMNNMSFWLLPPSL",
        "LLLLSLPVLAGAITMLLTDRNLNTSFFDPAGGGDPILYQHLFWFFGHPEVYILILPGFGMISHI",
        "FGYMGMVYAMMSIGFLGFIVWAHHMFTVGMDVDTRAYFTSATMIIAIPTGVKVFSWLATL",
        "GFIFLFTVGGLTGIVLANSSLDIVLHDTYYVVAHFHYVLSMGAVFAIMGGFIHWFPLF",
    ),
    "COX2": ("RLLEVDNRVVLPMEAPIRMLITSADVLHSWAVPSLGVKTDAVPGRLNQ",),
    "COX3": ("FTIADGVYGSTFFVATGFHGLHVIIGSTFL", "HFTSKHHFGFEAAAWYWHFVDVVWLFLYVSIYWWG"),
    "CYTB": (
        "YGWLIRYLHANGASMFFICLYLHIGRGLYYGSY",
        "MATAFMGYVLPWGQMSFWGATVITNLLSAIPYIGTDLVQWIWGGFSVDNPTLTRFFTFHF",
        "NYTPANPLNTPPHIKPEWYFLFAYAILRSIPNKLGGVLALLLSIL",
    ),
    "ND1": (
        "LLAVAFLTLLERKILGYMQLRKGPNVVGPYGLLQPFADAMKLFTKE",
        "LAVYSILWSGWASNSKYALIGALRAVAQTISYEVTLAIILL",
        "WFISTLAETNRAPFDLTEGESELVSGFNVEYAAGPFALFFLAEY",
    ),
    "ND4": ("MAFMVKMPLYGLHLWLPKAHVEAPIAGSMVLAAVLLKLGGYGMMR", "LWGMIMTSSICLRQTDLKSLIAYSSVSHMALV"),
    "ND5": (
        "NNLFQLFIGWEGVGIMSFLLIGWWYGRADANTAALQAILYNRIGDIGF",
        "GLLLAATGKSAQFGLHPWLPSAMEGPTPVSALLHSSTMVVAGIFLLIR",
        "CALTQNDIKKIVAFSTSSQLGLMMVTIGLNQPHLAFLHICTHAFFKAMLFLCSGSIIH",
    ),
}
_PLASTID_BLOCKS = {
    "petB": ("WLIRSVHRWSASMMVLMMILHVFRVYLTGGFKKPRELTWVTGVVLAVLTASFGVTGYSLPWDQ",),
    "psaA": ("TTWIWNLHADAHDFDSHTSDLEEISRKVFSAHFGQLSIIFLWLSGMYFHGARFSNYEAWL",),
    "psbA": ("HNILMHPFHMLGVAGVFGGSLFSAMHGSLVTSSLIRETTE",),
    "psbB": ("LPWYRVHTVVLNDPGRLLSVHIMHTALVAGWAGSMALYELAVFDPSDPVLDPMWRQGMFV",),
    "psbD": ("DDWLRRDRFVFVGWSGLLLFPCAYFALGGWFTGTTFVTSWYTHGLASSYLEGCNFLTAAVS",),
    "rbcL": ("YTPEYETKDTDILAAFRVTPQPGVPPEEAGAAVAAESSTGTWTTVWTDGLTSLDRYKGRCY",),
}
_SEED_LENGTH = 4
_MIN_IDENTITY = 0.5
_SEARCH_CODE = 5  # Its only stops, TAA and TAG, are stops in the other codes tried.
_VERTEBRATE_CODE, _INVERTEBRATE_CODE, _RARER_CODES = 2, 5, (4, 9, 13, 3)
_MIN_RARER_CODE_GAIN = 3  # Identical residues.
_MAX_VERTEBRATE_AGR_FRACTION = 0.008  # AGA and AGG are stops in vertebrates, and 2-4% of codons elsewhere.
_UNKNOWN_CODON = 64


class MarkerEvidence(NamedTuple):
    mitochondrial_gene_count: int
    plastid_gene_count: int
    # None unless TGA codes for tryptophan, which rules out plants and bacteria.
    mitochondrial_code: int | None


class _Hit(NamedTuple):
    gene: str
    residues: Codes  # Of the block.
    start: int  # In the concatenated codons of all six frames.


def find_markers(sequence: Sequence) -> MarkerEvidence:
    """Search the six frames of `sequence` for the conserved blocks."""
    codons = _list_codons(sequence.get_bases())
    hits = _find_blocks(_get_residue_table(_SEARCH_CODE)[codons])
    genes = {hit.gene for hit in hits}
    mitochondrial_hits = [hit for hit in hits if hit.gene in _MITOCHONDRIAL_BLOCKS]
    return MarkerEvidence(
        mitochondrial_gene_count=len(genes & _MITOCHONDRIAL_BLOCKS.keys()),
        plastid_gene_count=len(genes & _PLASTID_BLOCKS.keys()),
        mitochondrial_code=_infer_code(codons, mitochondrial_hits) if mitochondrial_hits else None,
    )


def _infer_code(codons: Codes, hits: list[_Hit]) -> int | None:
    expected = np.concatenate([hit.residues for hit in hits])
    aligned = np.concatenate([codons[hit.start : hit.start + len(hit.residues)] for hit in hits])
    if np.count_nonzero(aligned[expected == ord("W")] == CODONS.index("TGA")) < 2:
        return None
    is_stop = _get_residue_table(_SEARCH_CODE)[codons] == ord("*")
    orf_indices = np.cumsum(is_stop)
    hit_orfs = orf_indices[[hit.start + len(hit.residues) // 2 for hit in hits]]
    orf_codons = codons[np.isin(orf_indices, hit_orfs)]
    agr_count = np.count_nonzero(np.isin(orf_codons, [CODONS.index("AGA"), CODONS.index("AGG")]))
    # Some are allowed, because ORFs extend past the ends of their genes.
    is_vertebrate = agr_count <= 2 + _MAX_VERTEBRATE_AGR_FRACTION * len(orf_codons)
    common_code = _VERTEBRATE_CODE if is_vertebrate else _INVERTEBRATE_CODE

    def score_code(code: int) -> int:
        identical_count = int(np.count_nonzero(_get_residue_table(code)[aligned] == expected))
        return identical_count + _MIN_RARER_CODE_GAIN * (code == common_code)

    return max((common_code, *_RARER_CODES), key=score_code)


def _find_blocks(residues: Codes) -> list[_Hit]:
    """Extend each exact seed match without gaps."""
    seeds = _pack_seeds(residues)
    positions = np.flatnonzero(_get_seed_filter()[seeds])
    hits = []
    for gene, block in _list_blocks():
        position_rows, offsets = np.nonzero(seeds[positions, None] == _pack_seeds(block))
        starts = np.unique(positions[position_rows] - offsets)
        starts = starts[(starts >= 0) & (starts + len(block) <= len(residues))]
        identity = (residues[starts[:, None] + np.arange(len(block))] == block).mean(axis=1)
        hits += [_Hit(gene, block, start) for start in starts[identity >= _MIN_IDENTITY].tolist()]
    return hits


def _list_codons(bases: bytes) -> Codes:
    """Return the codon indices of the six frames, concatenated."""
    encoded = encode_bases(bases + b"NNN" + reverse_complement(bases))
    first, second, third = encoded[:-2], encoded[1:-1], encoded[2:]
    codons = np.where((first | second | third) < AMBIGUOUS, first * 16 + second * 4 + third, _UNKNOWN_CODON)
    return np.concatenate([codons[frame::3] for frame in range(3)])


def _pack_seeds(residues: Codes) -> Ints:
    """Encode each run of `_SEED_LENGTH` residues as one integer, with five bits per residue."""
    count = max(len(residues) - _SEED_LENGTH + 1, 0)
    seeds = np.zeros(count, np.int32)
    for offset in range(_SEED_LENGTH):
        seeds = seeds << 5 | residues[offset : offset + count] & 31
    return seeds


@cache
def _get_residue_table(code: int) -> Codes:
    return np.frombuffer(f"{get_genetic_code(code).amino_acids}X".encode(), np.uint8)


@cache
def _list_blocks() -> list[tuple[str, Codes]]:
    blocks = _MITOCHONDRIAL_BLOCKS | _PLASTID_BLOCKS
    return [(gene, np.frombuffer(block.encode(), np.uint8)) for gene in blocks for block in blocks[gene]]


@cache
def _get_seed_filter() -> BoolArray:
    is_seed = np.zeros(1 << 5 * _SEED_LENGTH, bool)
    for _, block in _list_blocks():
        is_seed[_pack_seeds(block)] = True
    return is_seed

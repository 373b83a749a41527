"""Builds CDS features from codons alone, for the ORFs and ranges in which a model has no candidate."""

from dataclasses import replace

import numpy as np

from guiapp.genome.bases import encode_bases, reverse_complement
from guiapp.genome.feature import FRAMESCOPE_SOURCE, Feature, Piece, trim_pieces
from guiapp.genome.genetic_code import CODONS, COMMON_START_CODONS, GeneticCode
from guiapp.genome.locus import Locus
from guiapp.genome.orfs import START, classify_codons, find_orfs
from guiapp.genome.protein import get_feature_code
from guiapp.genome.sequence import Sequence

MAX_ORF_LENGTH = 150_000  # In bases. No known ORF is longer.
_IS_ATG = np.isin(CODONS, "ATG")
_IS_COMMON_START = np.isin(CODONS, COMMON_START_CODONS)


def list_orf_genes(sequence: Sequence, codon: Locus, code: GeneticCode) -> list[Feature]:
    """Return a CDS for each start codon of the ORF through a stranded `codon`, longest first.

    An ORF without a start codon is returned whole.
    """
    margin = min(MAX_ORF_LENGTH, sequence.length) // 3 * 3
    start, end = codon.start - margin, codon.end + margin
    if not sequence.circular:
        start, end = max(start, 0), min(end, sequence.length)
    region = _StrandedRegion(sequence, Locus(codon.seqid, start, end, codon.strand), code)
    offset, orfs = codon.start - start if codon.strand > 0 else end - codon.end, region.orfs
    contains_codon = (orfs.start <= offset) & (orfs.end > offset) & ((offset - orfs.start) % 3 == 0)
    for row in np.flatnonzero(contains_codon):
        orf_start, orf_end, partial3 = int(orfs.start[row]), int(orfs.end[row]), bool(orfs.partial3[row])
        starts = region.find_starts(orf_start, orf_end)
        partial5 = not starts and bool(orfs.partial5[row])
        genes = (region.make_cds(start, orf_end, partial5, partial3) for start in starts or [orf_start])
        return [gene for gene in genes if gene.size <= sequence.length]
    return []


def find_longest_gene(sequence: Sequence, locus: Locus, code: GeneticCode) -> Feature:
    """Return the longest complete CDS in `locus`, on its strand if it has one, or else `locus` itself as a CDS."""
    strands = [locus.strand] if locus.strand else [1, -1]
    regions = [_StrandedRegion(sequence, locus._replace(strand=strand), code) for strand in strands]
    genes = (
        region.make_cds(start, orf_end)
        for region in regions
        for orfs in [region.orfs.take(~region.orfs.partial3)]
        for orf_start, orf_end in zip(orfs.start.tolist(), orfs.end.tolist(), strict=True)
        for start in region.find_starts(orf_start, orf_end)[:1]
    )
    return max(genes, key=lambda gene: gene.size, default=regions[0].make_cds(0, locus.length))


def find_spliced_orf(
    sequence: Sequence, pieces: tuple[Piece, ...], span: tuple[int, int], code: GeneticCode
) -> tuple[Piece, ...] | None:
    """Return the complete ORF of the spliced `pieces` that has the most bases within `span`, from its first start."""
    transcript = Feature(sequence.name, "mRNA", pieces)
    size = transcript.size
    region = _StrandedRegion(Sequence("", transcript.get_bases(sequence)), Locus("", 0, size, 1), code)
    orfs = region.orfs.take(~region.orfs.partial3)
    genes = [
        replace(transcript, pieces=trim_pieces(pieces, start, size - end))
        for orf_start, end in zip(orfs.start.tolist(), orfs.end.tolist(), strict=True)
        for start in region.find_starts(orf_start, end)[:1]
    ]
    sizes = [sum(end - start for start, end, _ in gene.clip_pieces(*span)) for gene in genes]
    return genes[sizes.index(max(sizes))].pieces if any(sizes) else None


def extend_to_stop(cds: Feature, sequence: Sequence, min_size: int = 0) -> Feature | None:
    """Return `cds` cut or extended at its 3' end to the first stop codon that ends after `min_size` bases."""
    extended = _extend_end(cds, sequence, at_3_prime=True)
    bases, code = extended.get_bases(sequence), get_feature_code(cds, sequence)
    index = code.translate(bases[cds.phase :]).find("*", max(min_size - cds.phase - 1, 0) // 3)
    if index < 0:
        return None
    pieces = trim_pieces(extended.pieces, 0, len(bases) - cds.phase - 3 * index - 3)
    return replace(cds, pieces=pieces, partial3=False)


def move_to_start(cds: Feature, sequence: Sequence) -> Feature | None:
    """Return `cds` from the start codon nearest to its 5' end, in the frame and the ORF of its stop codon."""
    extended = _extend_end(cds, sequence, at_3_prime=False)
    size, code = extended.size, get_feature_code(cds, sequence)
    region = _StrandedRegion(Sequence("", extended.get_bases(sequence)), Locus("", 0, size, 1), code)
    orf_starts = region.orfs.start[region.orfs.end == size].tolist()
    if not (starts := [start for orf_start in orf_starts for start in region.find_starts(orf_start, size)]):
        return None
    start = min(starts, key=lambda start: abs(size - start - cds.size))
    return replace(cds, pieces=trim_pieces(extended.pieces, start, 0), phase=0, partial5=False)


def _extend_end(cds: Feature, sequence: Sequence, at_3_prime: bool) -> Feature:
    pieces, index = list(cds.pieces), -1 if at_3_prime else 0
    start, end, strand = pieces[index]
    is_right = at_3_prime == (strand > 0)
    limit = (
        sequence.length - (cds.end - cds.start) if sequence.circular else sequence.length - end if is_right else start
    )
    length = min(limit, MAX_ORF_LENGTH)
    pieces[index] = Piece(start, end + length, strand) if is_right else Piece(start - length, end, strand)
    return replace(cds, pieces=tuple(pieces))


class _StrandedRegion:
    """The ORFs of one strand of a locus. Positions are offsets from its 5' end."""

    def __init__(self, sequence: Sequence, locus: Locus, code: GeneticCode) -> None:
        self._sequence, self._locus, self._code = sequence, locus, code
        bases = sequence.get_bases(locus.start, locus.end)
        bases = reverse_complement(bases) if locus.strand < 0 else bases
        # Eukaryotes almost never use a start codon other than ATG.
        is_start = _IS_ATG if code.number == 1 else code.starts & _IS_COMMON_START
        self._codon_kinds = classify_codons(encode_bases(bases), code, is_start, bases)
        self.orfs = find_orfs(self._codon_kinds, 6)

    def find_starts(self, start: int, end: int) -> list[int]:
        return (start + 3 * np.flatnonzero(self._codon_kinds[start:end:3] == START)).tolist()

    def make_cds(self, start: int, end: int, partial5: bool = False, partial3: bool = False) -> Feature:
        locus, qualifiers = self._locus, (("transl_table", str(self._code.number)),)
        left = (locus.start + start if locus.strand > 0 else locus.end - end) % self._sequence.length
        pieces = (Piece(left, left + end - start, locus.strand),)
        return Feature(
            locus.seqid, "CDS", pieces, 0, partial5, partial3, qualifiers=qualifiers, source=FRAMESCOPE_SOURCE
        )

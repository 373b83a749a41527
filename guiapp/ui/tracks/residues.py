"""Positions the amino acids of CDS on their exons, for views near base zoom."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from guiapp.genome.feature import Feature
from guiapp.genome.locus import Locus
from guiapp.genome.protein import translate_feature
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import BoolArray, Codes, Ints
from guiapp.ui.tracks.view_features import to_sequence_coordinates

MIN_RESIDUE_ZOOM = 2.8  # In pixels per base.


@dataclass(frozen=True, eq=False)
class Residues:
    """One cell for each codon, or for each part of a codon that an intron splits."""

    glyph: Ints
    start: Ints
    end: Ints
    codon_index: Ints
    symbol: Codes
    has_symbol: BoolArray  # Of a split codon, only the part with the middle base shows the symbol.
    is_start: BoolArray

    @property
    def is_stop(self) -> BoolArray:
        return np.equal(self.symbol, ord("*"))


def compute_residues(
    coding: Mapping[int, Feature], sequence: Sequence, locus: Locus, merged_groups: Ints | None
) -> Residues | None:
    """Return the cells within `locus` of the CDS in `coding`, by glyph and in view coordinates, or None for no cells.

    For a collapsed track, `merged_groups` holds each glyph's gene. Only one isoform of a gene is then translated, and a
    base belongs to the longest CDS that covers it.
    """
    parts, is_taken, translated_groups = [], np.zeros(locus.length, bool), set[int]()
    for glyph, cds in sorted(coding.items(), key=lambda item: -item[1].size):
        positions, offsets = _map_bases(cds, locus)
        if merged_groups is not None and len(positions):
            is_free = ~is_taken[positions - locus.start] & (merged_groups[glyph] not in translated_groups)
            translated_groups.add(merged_groups[glyph])
            positions, offsets = positions[is_free], offsets[is_free]
            is_taken[positions - locus.start] = True
        if not len(positions):
            continue
        protein = translate_feature(to_sequence_coordinates(cds, sequence.length), sequence)
        protein = protein.ljust((cds.size - cds.phase) // 3, "*") + " "  # Restores the final stop.
        codons = offsets // 3
        first = np.flatnonzero(np.append(True, (np.diff(codons) != 0) | (abs(np.diff(positions)) != 1)))
        start, end = np.minimum.reduceat(positions, first), np.maximum.reduceat(positions, first) + 1
        symbols = np.frombuffer(protein.encode(), np.uint8)[codons[first]]
        has_symbol = np.logical_or.reduceat(offsets % 3 == 1, first)
        is_start = (codons[first] == 0) & (protein[0] == "M" and not (cds.partial5 or cds.phase))
        parts.append((np.full(len(first), glyph), start, end, codons[first], symbols, has_symbol, is_start))
    return Residues(*map(np.concatenate, zip(*parts, strict=True))) if parts else None


def _map_bases(cds: Feature, locus: Locus) -> tuple[Ints, Ints]:
    """Return the positions of the coding bases within `locus`, 5' to 3', and their offsets from the first codon."""
    positions, offsets, piece_offset = [np.empty(0, np.int64)], [np.empty(0, np.int64)], -cds.phase
    for start, end, strand in cds.pieces:
        if start < locus.end and end > locus.start:
            bases = np.arange(max(start, locus.start), min(end, locus.end))[:: strand or 1]
            positions.append(bases)
            offsets.append(piece_offset + (end - 1 - bases if strand < 0 else bases - start))
        piece_offset += end - start
    is_coding = np.concatenate(offsets) >= 0
    return np.concatenate(positions)[is_coding], np.concatenate(offsets)[is_coding]

"""Separates the genes that were read as the pieces of one CDS because they share an ID or a parent."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from guiapp.genome.bases import reverse_complement
from guiapp.genome.columns import StringColumn
from guiapp.genome.feature import Feature, Piece, unpack_qualifiers
from guiapp.genome.features import Features
from guiapp.genome.genetic_code import CODE_NUMBERS, CODONS, get_genetic_code
from guiapp.genome.hierarchy import is_transcript
from guiapp.genome.protein import get_feature_code, is_stop
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import BoolArray, Ints
from guiapp.runtime.jobs import checkpoint

_JOIN_KEYS = "pseudo", "transl_except", "ribosomal_slippage", "transcript_id"  # With these, a join is intended.


def split_false_joins(
    features: Features, is_checked: BoolArray, piece_attributes: StringColumn, sequences: Mapping[str, Sequence]
) -> dict[int, list[Feature]]:
    """Return, by row, the genes in each CDS whose pieces all end in an in-frame stop codon, and their transcripts."""
    sizes, offsets = features.piece_end - features.piece_start, features.piece_offsets
    has_whole_codons = np.logical_and.reduceat(sizes % 3 == 0, offsets[:-1])
    is_joined_cds = is_checked & (features.piece_count > 1) & (features.phase == 0) & features.kind.is_in("CDS")
    replacements = {}
    for row in _filter_early_stops(features, np.flatnonzero(has_whole_codons & is_joined_cds), sequences):
        checkpoint()
        feature = features[row]
        sequence = sequences[feature.seqid]
        tails = (Piece(a, a + 3, s) if s < 0 else Piece(b - 3, b, s) for a, b, s in feature.pieces)
        codons = (replace(feature, pieces=(tail,)).get_bases(sequence) for tail in tails)
        is_exempt = any(map(feature.get, _JOIN_KEYS))
        if not is_exempt and all(is_stop(codon, get_feature_code(feature, sequence)) for codon in codons):
            texts = piece_attributes.tolist(slice(offsets[row], offsets[row + 1]))
            replacements[row] = [
                replace(feature, pieces=(piece,), qualifiers=unpack_qualifiers(text))
                for piece, text in zip(feature.pieces, texts, strict=True)
            ]
    return replacements | _remove_implied_introns(features, [genes[0] for genes in replacements.values()])


def _remove_implied_introns(features: Features, genes: list[Feature]) -> dict[int, list[Feature]]:
    """Return, by row, the unspliced transcript of each of `genes`, unless exon rows state its introns."""
    if not (parents := {(gene.seqid, gene.get("Parent")) for gene in genes if gene.get("Parent")}):
        return {}
    parents -= {(exon.seqid, exon.get("Parent")) for exon in features.select_kind("exon")}
    rows = np.flatnonzero(features.kind.is_in(*filter(is_transcript, features.kind.names)) & (features.piece_count > 1))
    return {
        row: [replace(transcript, pieces=(Piece(transcript.start, transcript.end, transcript.strand),))]
        for row, transcript in zip(rows.tolist(), features.take(rows), strict=True)
        if (transcript.seqid, transcript.get("ID")) in parents
    }


def _filter_early_stops(features: Features, rows: Ints, sequences: Mapping[str, Sequence]) -> Iterator[int]:
    """Yield the rows whose first two pieces may end in a stop of any code. Most rows then need no `Feature`."""
    if not len(rows):
        return
    stops = np.logical_or.reduce([get_genetic_code(number).stops for number in CODE_NUMBERS])
    sense_codons = {codon.encode() for codon, stop in zip(CODONS, stops, strict=True) if not stop}
    sense_by_strand = sense_codons, set(map(reverse_complement, sense_codons))
    pieces = features.piece_offsets[rows, None] + np.arange(2)
    is_reverse = features.piece_strand[pieces] < 0
    codon_starts = np.where(is_reverse, features.piece_start[pieces], features.piece_end[pieces] - 3)
    columns = rows.tolist(), features.seqid.take(rows).tolist(), codon_starts.tolist(), is_reverse.tolist()
    for row, seqid, starts, strands in zip(*columns, strict=True):
        for start, strand in zip(starts, strands, strict=True):
            if sequences[seqid].get_bases(start, start + 3).upper() in sense_by_strand[strand]:
                break
        else:
            yield row

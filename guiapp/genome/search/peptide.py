"""Finds a peptide in the six frames of the sequences and in the proteins of CDS, which may be spliced."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice

import numpy as np

from guiapp.genome.bases import reverse_complement
from guiapp.genome.feature import Feature, Piece, Qualifiers, trim_pieces
from guiapp.genome.features import Features
from guiapp.genome.genetic_code import GeneticCode, get_genetic_code
from guiapp.genome.genome import Genome
from guiapp.genome.protein import translate_feature
from guiapp.genome.search.hits import Hits, get_identifier
from guiapp.genome.search.scan import MAX_SITE_COUNT, scan_sequences
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import BoolArray, Codes, Ints
from guiapp.runtime.errors import InputError
from guiapp.runtime.jobs import checkpoint

PEPTIDE_PREFIX = "peptide:"
_PREFIX = re.compile(r"\s*(?:peptide|protein|pep|aa):", re.IGNORECASE)
_PEPTIDE = re.compile(r"[A-Z*]{3,}")
_WILDCARDS = {"X": "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "B": "BDN", "Z": "ZEQ", "J": "JIL"}
_MAX_CDS_SITE_COUNT = 20_000  # Per track. Later sites are still found in the six frames, unless they are spliced.
_MAX_NAME_LENGTH = 60


def parse_peptide(text: str) -> str:
    """Return `text` as an upper-case peptide, or "" if it is none. X is any residue, and * is a stop."""
    residues = "".join(text.split()).upper()
    return residues if _PEPTIDE.fullmatch(residues) and residues.strip("X") else ""


def parse_prefixed_peptide(text: str) -> str:
    """Return the peptide after `PEPTIDE_PREFIX`, or "" if `text` has no such prefix."""
    if not (prefix := _PREFIX.match(text)):
        return ""
    if not (peptide := parse_peptide(text[prefix.end() :])):
        raise InputError(
            f"{text[prefix.end() :].strip()[:_MAX_NAME_LENGTH]!r} is not a peptide. "
            "Give three or more one-letter codes, with X for any residue and * for a stop."
        )
    return peptide


def find_in_six_frames(genome: Genome, peptide: str, max_count: int = MAX_SITE_COUNT) -> Features:
    """Return at most `max_count` unspliced sites, translating each sequence with its own genetic code."""
    sequences_by_code = defaultdict[int | None, list[Sequence]](list)
    for sequence in genome.sequences.values():
        sequences_by_code[sequence.reading_code].append(sequence)
    parts, width, attributes = [], 3 * len(peptide), f"Name={peptide[:_MAX_NAME_LENGTH]};product=six frames"
    for number, sequences in sequences_by_code.items():
        match = partial(_match_strands, peptide, get_genetic_code(number))
        seqids, start, strand = scan_sequences(sequences, width, match, max_count)
        parts.append(Features.from_arrays(seqids, "peptide", start, start + width, strand, attributes=attributes))
        max_count -= len(start)
    return Features.concatenate(parts)


def list_peptide_hits(
    genome: Genome, peptide: str, tracks: Mapping[str, Features], frame_sites: Features
) -> list[Hits]:
    """Return the sites in the CDS of each of `tracks`, then the other `frame_sites`. The same bases count once."""
    groups, seen = [], set[tuple[str, tuple[Piece, ...]]]()
    for track_id, features in tracks.items():
        sites = []
        for site in islice(_iter_cds_sites(genome, peptide, features), _MAX_CDS_SITE_COUNT):
            if (site.seqid, site.pieces) not in seen:
                seen.add((site.seqid, site.pieces))
                sites.append(site)
        groups.append(Hits("", Features.from_features(sites), np.arange(len(sites)), cds_track_id=track_id))
    is_new = np.ones(len(frame_sites), bool)
    for seqid, (piece, *other_pieces) in seen:
        for row in frame_sites.find_rows_by_start(seqid, piece.start) if not other_pieces else ():
            is_new[row] &= frame_sites.strand[row] != (piece.strand or 1)
    groups.append(Hits("", frame_sites, np.flatnonzero(is_new)))
    return [hits for hits in groups if len(hits.rows)]


def _match_strands(peptide: str, code: GeneticCode, bases: bytes) -> Iterator[tuple[int, Ints]]:
    yield 1, _match_residues(code.translate_positions(bases), peptide)
    offsets = _match_residues(code.translate_positions(reverse_complement(bases)), peptide)
    yield -1, len(bases) - 3 * len(peptide) - offsets


def _match_residues(residues: Codes, peptide: str) -> Ints:
    """Return the base offsets of `peptide`, given the residue of the codon that starts at each base."""
    first, *others = sorted(range(len(peptide)), key=lambda index: len(_WILDCARDS.get(peptide[index], "")))
    start_count = max(len(residues) - 3 * (len(peptide) - 1), 0)
    starts = np.flatnonzero(_flag_residue(residues[3 * first : 3 * first + start_count], peptide[first]))
    for index in others:
        if not len(starts):
            break
        starts = starts[_flag_residue(residues[starts + 3 * index], peptide[index])]
    return starts


def _flag_residue(residues: Codes, symbol: str) -> BoolArray:
    return np.isin(residues, list(_WILDCARDS[symbol].encode())) if symbol in _WILDCARDS else residues == ord(symbol)


def _iter_cds_sites(genome: Genome, peptide: str, features: Features) -> Iterator[Feature]:
    """Yield the bases that encode `peptide` in each CDS, named after it. Start codons and exceptions apply."""
    pattern = re.compile(f"(?={''.join(f'[{_WILDCARDS.get(symbol, symbol)}]' for symbol in peptide)})")
    for cds in features.select_kind("CDS"):
        checkpoint()
        sequence = genome[cds.seqid]
        protein = translate_feature(cds, sequence) + "*" * (not cds.partial3)
        for match in pattern.finditer(protein):
            head = cds.phase + 3 * match.start()
            if pieces := trim_pieces(cds.pieces, head, max(cds.size - head - 3 * len(peptide), 0)):
                if (shift := sequence.circular_length) <= min(pieces).start:  # All of it lies past the origin.
                    pieces = tuple(Piece(start - shift, end - shift, strand) for start, end, strand in pieces)
                yield Feature(
                    cds.seqid, "peptide", pieces, qualifiers=_describe_site(cds, peptide, match.start(), pieces)
                )


def _describe_site(cds: Feature, peptide: str, residue_index: int, pieces: tuple[Piece, ...]) -> Qualifiers:
    identifier = get_identifier(cds)
    description = f"residues {residue_index + 1:,}-{residue_index + len(peptide):,}"
    if len(pieces) > 1:
        description += " at " + ", ".join(f"{start + 1}..{end}" for start, end, _ in pieces)
    return ("Name", cds.label or identifier or "CDS"), ("product", description), ("ID", identifier)

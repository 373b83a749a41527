"""Reads the data of the six-frame track for a range: codons, CDS, gaps, soft masking and coding posteriors."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from guiapp.analysis.gene_analysis import GeneAnalysis
from guiapp.genome.bases import MIN_GAP_LENGTH, find_runs, reverse_complement
from guiapp.genome.code_segments import CodeSegment, lookup_codes
from guiapp.genome.genetic_code import CODONS, get_genetic_code
from guiapp.genome.locus import Locus
from guiapp.genome.reading_frames import compute_piece_frames
from guiapp.genome.sequence import Sequence
from guiapp.project.snapshot import Snapshot
from guiapp.project.track_sources import AnalysisSource, FeatureSource, TrackSource
from guiapp.runtime.arrays import Array, Codes, Floats, Ints
from guiapp.ui.tracks.view_features import query_view_features

MAX_CODON_BASES_PER_PIXEL = 90  # Codons are read only up to this many bases per pixel.
_MAX_CDS_PIECES = 1500
_COMMON_START_CODONS = "ATG", "GTG", "TTG"
_MAX_UNSAMPLED_BASES = 6_000_000  # In a longer range, gaps and masking are sampled.
_SAMPLED_BASES_PER_BIN = 64

type FrameCode = int | tuple[CodeSegment, ...] | None


@dataclass(frozen=True, eq=False)
class Codons:
    """Column `i` describes, for each strand, the codon whose lowest coordinate is `position + i`."""

    position: int
    bases: bytes
    residues: Codes  # (2, n): one-letter amino acid symbols.
    starts: Codes  # (2, n): 2 for ATG, 1 for another common start codon of the genetic code.


@dataclass(frozen=True, eq=False)
class FrameData:
    codons: Codons | None
    cds_start: Ints
    cds_end: Ints
    cds_frame: Ints
    gaps: Floats  # (2, n): starts and ends.
    masked: Floats  # (2, n): starts and ends.


@dataclass(frozen=True, eq=False)
class FramePosteriors:
    locus: Locus
    coding: Floats  # (6, bins): the probability that each frame is coding.
    code: int  # The genetic code of the model.
    code_segments: tuple[CodeSegment, ...] = ()  # If the model reads the sequence in several codes.


def compute_posteriors(snapshot: Snapshot, locus: Locus, bases_per_pixel: float) -> FramePosteriors | None:
    """Return the posteriors of the first visible analysis that provides them."""
    bin_count = max(1, int(locus.length / max(bases_per_pixel, 3)))
    for source in _list_visible_analyses(snapshot):
        if result := source.analysis.compute_frame_posteriors(source.genome, locus, bin_count, source.settings):
            if not isinstance(source.analysis, GeneAnalysis):
                return FramePosteriors(locus, *result)
            segments = source.analysis.get_code_segments(source.genome, locus.seqid, source.settings)
            return FramePosteriors(locus, *result, tuple(segments))
    return None


def get_model_versions(snapshot: Snapshot) -> object:
    """Return a key that changes with the models of `compute_posteriors`, and not with their live parameters."""
    return [source.model_version for source in _list_visible_analyses(snapshot)]


def _list_visible_analyses(snapshot: Snapshot) -> list[AnalysisSource[Any]]:
    return [source for source in snapshot.list_sources(AnalysisSource) if source.track.visible]


def read_frame_data(
    source: TrackSource[bytes], annotation: FeatureSource | None, code: FrameCode, locus: Locus, bases_per_pixel: float
) -> FrameData:
    """The CDS come from `annotation`, and the codons are translated with the genetic code `code`."""
    start: Ints = np.empty(0, np.int64)
    end = frame = start
    if annotation:
        cds = query_view_features(annotation, locus).select_kind("CDS")
        if len(cds.piece_start) <= _MAX_CDS_PIECES:
            start, end, frame = cds.piece_start, cds.piece_end, compute_piece_frames(cds)
    codons = (
        _translate_codons(source.query(locus), locus, code) if bases_per_pixel <= MAX_CODON_BASES_PER_PIXEL else None
    )
    key, sequence = ("gaps and masks", locus, bases_per_pixel), source.genome[locus.seqid]
    intervals = source.genome.cache.get(key, lambda: _find_gaps_and_masks(sequence, locus, bases_per_pixel))
    return FrameData(codons, start, end, frame, *intervals)


def _translate_codons(bases: bytes, locus: Locus, code: FrameCode) -> Codons:
    if not isinstance(code, tuple):
        return _translate_in_code(bases, locus, code)
    codes = lookup_codes(code, locus.start + np.arange(len(bases) - 2))
    codons = _translate_in_code(bases, locus, code[0].code)
    for number in set(np.unique(codes).tolist()) - {code[0].code}:
        other = _translate_in_code(bases, locus, number)
        np.copyto(codons.residues, other.residues, where=codes == number)
        np.copyto(codons.starts, other.starts, where=codes == number)
    return codons


def _translate_in_code(bases: bytes, locus: Locus, code_id: int | None) -> Codons:
    code = get_genetic_code(code_id)
    residues, starts = [], []
    for strand_bases, step in ((bases, 1), (reverse_complement(bases), -1)):
        residues.append(code.translate_positions(strand_bases)[::step])
        upper = np.frombuffer(strand_bases.upper(), np.uint8)
        start_types = np.zeros(len(residues[-1]), np.uint8)
        for codon in filter(lambda codon: code.starts[CODONS.index(codon)], _COMMON_START_CODONS):
            a, b, c = codon.encode()
            start_types[(upper[:-2] == a) & (upper[1:-1] == b) & (upper[2:] == c)] = 1 + (codon == "ATG")
        starts.append(start_types[::step])
    return Codons(locus.start, bases, np.stack(residues), np.stack(starts))


def _find_gaps_and_masks(sequence: Sequence, locus: Locus, bases_per_pixel: float) -> tuple[Floats, ...]:
    """Return the assembly gaps and the mostly lower-case intervals, to the nearest pixel."""
    bin_size = max(1, int(bases_per_pixel))
    starts = range(locus.start - locus.start % bin_size, locus.end, bin_size)
    if locus.length <= _MAX_UNSAMPLED_BASES:
        bases = sequence.get_bases(starts.start, starts[-1] + bin_size)
    else:
        bases = b"".join([sequence.get_bases(start, start + _SAMPLED_BASES_PER_BIN) for start in starts])
    bins = np.frombuffer(bases, np.uint8).reshape(len(starts), -1)
    is_unknown: Array = bins | 0x20 == ord("n")
    if not sequence.circular and locus.length <= _MAX_UNSAMPLED_BASES:
        is_unknown.reshape(-1)[sequence.length - starts.start :] = False
    is_gap = np.count_nonzero(is_unknown, axis=1) >= min(MIN_GAP_LENGTH, bins.shape[1])
    is_masked = 2 * np.count_nonzero(bins >= ord("a"), axis=1) > bins.shape[1]
    return tuple(starts.start + bin_size * np.array(find_runs(flags), float) for flags in (is_gap, is_masked))

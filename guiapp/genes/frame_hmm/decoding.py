"""Decodes the frame HMM in tiles at fixed positions of each sequence."""

from typing import NamedTuple

import numpy as np

from guiapp.analysis.results import Curve
from guiapp.genes.frame_hmm.hmm import STATE_COUNT, FrameHmm, to_frame_posteriors
from guiapp.genes.frame_hmm.training import train_hmm
from guiapp.genome.bases import AMBIGUOUS, find_runs
from guiapp.genome.contig_batches import MAX_BATCHED_LENGTH, ContigBatch
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.scored_intervals import ScoredIntervals
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import BoolArray, Codes, Floats
from guiapp.runtime.jobs import parallel_map

_BIN_LENGTH = 12  # Bases per value of the curve.
_TILE_LENGTH = MAX_BATCHED_LENGTH  # A batched sequence is one tile.
_MARGIN = 3000  # After this many bases, the posteriors no longer depend on where decoding began.
_SCALE = 255  # The uint8 value of probability 1.


class _Tile(NamedTuple):
    frames: Floats  # Shape (6, bins).
    coding: Codes  # The posterior that each base is coding, times `_SCALE`.


def get_trained_hmm(genome: Genome) -> FrameHmm:
    return genome.cache.get("frame HMM", lambda: train_hmm(genome))


def compute_frame_curve(genome: Genome, locus: Locus) -> Curve:
    """Return the mean posterior of each frame, and their sum, in the complete bins that overlap `locus`."""
    first = locus.start // _BIN_LENGTH
    last = min(-(-locus.end // _BIN_LENGTH), genome[locus.seqid].length // _BIN_LENGTH)
    indices = _find_tile_indices(genome, locus)
    frames = np.hstack(list(parallel_map(lambda i: _get_tile(genome, locus.seqid, i).frames, indices)))
    offset = indices.start * _TILE_LENGTH // _BIN_LENGTH
    parts = frames[:, first - offset : max(last, first) - offset].astype(np.float64)
    values = np.minimum(parts.sum(axis=0), 1)
    return Curve(locus.seqid, first * _BIN_LENGTH, _BIN_LENGTH, _BIN_LENGTH, values, parts)


def find_coding_intervals(genome: Genome, locus: Locus, threshold: float | None) -> ScoredIntervals:
    """Return where the posterior exceeds `threshold` or, if that is None, where the Viterbi path is coding."""

    def find_in_tile(index: int) -> ScoredIntervals:
        tile = genome, locus.seqid, index
        coding = _get_tile(*tile).coding
        is_coding = _get_viterbi_mask(*tile) if threshold is None else coding > threshold * _SCALE
        return _score_runs(coding, is_coding).shift(index * _TILE_LENGTH)

    parts = list(parallel_map(find_in_tile, _find_tile_indices(genome, locus)))
    return ScoredIntervals.concatenate(parts).merge()


def find_batch_intervals(genome: Genome, batch: ContigBatch, threshold: float | None) -> ScoredIntervals:
    """Like `find_coding_intervals`, for each sequence of `batch` and in the batch's coordinates."""
    model = get_trained_hmm(genome)
    coding = np.rint(_SCALE * model.decode_batch(batch, use_viterbi=False)).astype(np.uint8)
    if threshold is None:
        return _score_runs(coding, model.decode_batch(batch, use_viterbi=True) > 0)
    return _score_runs(coding, coding > threshold * _SCALE)


def _score_runs(coding: Codes, is_coding: BoolArray) -> ScoredIntervals:
    """Return the runs of `is_coding`, each scored by its highest posterior."""
    starts, ends = find_runs(is_coding)
    return ScoredIntervals(starts, ends, np.maximum.reduceat(coding * is_coding, starts) / _SCALE)


def _find_tile_indices(genome: Genome, locus: Locus) -> range:
    first = locus.start // _TILE_LENGTH
    return range(first, max((min(locus.end, genome[locus.seqid].length) - 1) // _TILE_LENGTH, first) + 1)


def _read_with_margins(sequence: Sequence, index: int) -> tuple[Codes, slice]:
    """Return the encoded bases of tile `index` with its margins, and the slice that is the tile."""
    start, end = index * _TILE_LENGTH, min((index + 1) * _TILE_LENGTH, sequence.length)
    low, high = start - _MARGIN, end + _MARGIN
    if not sequence.circular:
        low, high = max(low, 0), min(high, sequence.length)
    return sequence.get_encoded_bases(low, high), slice(start - low, end - low)


def _get_tile(genome: Genome, seqid: str, index: int) -> _Tile:
    def decode_tile() -> _Tile:
        codes, core = _read_with_margins(genome[seqid], index)
        posteriors = get_trained_hmm(genome).compute_posteriors(codes)[0][core]
        length = len(posteriors) // _BIN_LENGTH * _BIN_LENGTH
        # Only positions that are equal modulo 3 are summed, so that each state still maps to one frame.
        sums = posteriors[:length].reshape(-1, _BIN_LENGTH // 3, 3 * STATE_COUNT).sum(axis=1)
        frame_sums = to_frame_posteriors(sums.reshape(-1, STATE_COUNT))
        frames = frame_sums.reshape(6, -1, 3) @ np.full(3, 1 / _BIN_LENGTH)
        frames[:, (codes[core][:length].reshape(-1, _BIN_LENGTH) == AMBIGUOUS).all(axis=1)] = np.nan
        return _Tile(frames.astype(np.float16), np.rint(_SCALE * (1 - posteriors[:, 0])).astype(np.uint8))

    return genome.cache.get(("frame posteriors", seqid, index), decode_tile)


def _get_viterbi_mask(genome: Genome, seqid: str, index: int) -> BoolArray:
    def decode_tile() -> BoolArray:
        codes, core = _read_with_margins(genome[seqid], index)
        return get_trained_hmm(genome).decode_viterbi(codes)[core] > 0

    return genome.cache.get(("frame path", seqid, index), decode_tile)

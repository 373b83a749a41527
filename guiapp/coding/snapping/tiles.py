"""Caches the candidates in tiles at fixed positions, so that they do not depend on the queried locus."""

from functools import partial
from itertools import groupby

from guiapp.coding.snapping.candidates import Candidates, find_candidates
from guiapp.coding.snapping.model_choice import find_sequence_code, get_genome_model, get_sequence_model
from guiapp.genome.contig_batches import MAX_BATCHED_LENGTH, ContigBatch
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.sequence import Sequence
from guiapp.runtime.jobs import parallel_map

_TILE_LENGTH = MAX_BATCHED_LENGTH  # A batched sequence is one tile.
_MARGINS = 9000, 36_000, _TILE_LENGTH  # A tile is read with the first that truncates none of its candidates.


def get_locus_candidates(genome: Genome, locus: Locus) -> Candidates:
    """Return the candidates that overlap `locus`. On a circle, each is shifted to where it does so."""
    return genome.cache.get(("ORF candidates", locus), lambda: _collect_candidates(genome, locus))


def _collect_candidates(genome: Genome, locus: Locus) -> Candidates:
    sequence = genome[locus.seqid]
    get_genome_model(genome)  # Otherwise every thread waits for it.
    # A candidate belongs to the tile of its start, and ends at most one tile later.
    padded = Locus(locus.seqid, locus.start - min(2 * _TILE_LENGTH, sequence.length), locus.end)
    tiles = [
        (index, offset)
        for part, offset in padded.split_at_origin(sequence)
        for index in range(part.start // _TILE_LENGTH, max(part.end - 1, part.start) // _TILE_LENGTH + 1)
        if min((index + 1) * _TILE_LENGTH, sequence.length) + offset + _MARGINS[-1] >= locus.start
    ]
    parts = parallel_map(lambda tile: _get_tile(genome, sequence, tile[0]).shift(tile[1]), tiles)
    candidates = Candidates.concatenate(list(parts))
    return candidates.take((candidates.end > locus.start) & (candidates.start < locus.end))


def find_batch_candidates(genome: Genome, batch: ContigBatch) -> Candidates:
    """Return the candidates of each contig, in the coordinates of `batch`."""
    parts, first_row = [], 0
    for _, contigs in groupby(batch.sequences, partial(find_sequence_code, genome)):
        group = ContigBatch(list(contigs))
        candidates = find_candidates(group.get_bases(b"N"), get_sequence_model(genome, group.sequences[0]))
        parts.append(candidates.shift(batch.starts[first_row] - group.starts[0]))
        first_row += len(group.sequences)
    return Candidates.concatenate(parts)


def _get_tile(genome: Genome, sequence: Sequence, index: int) -> Candidates:
    def find_in_tile() -> Candidates:
        start, end = index * _TILE_LENGTH, min((index + 1) * _TILE_LENGTH, sequence.length)
        model = get_sequence_model(genome, sequence)
        for margin in _MARGINS:
            low, high = start - margin, end + margin
            if not sequence.circular:
                low, high = max(low, 0), min(high, sequence.length)
            found = find_candidates(sequence.get_bases(low, high), model).shift(low)
            found = found.take((found.start < end) & (found.end > start))
            if not ((found.start < start - margin + 3) | (found.end > end + margin - 3)).any():
                break
        return found.take((found.start >= start) & (found.end - found.start <= sequence.length))

    return genome.cache.get(("ORF tile", sequence.name, index), find_in_tile)

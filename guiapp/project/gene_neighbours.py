"""Finds the adjacent gene that a gene can be merged with."""

import numpy as np

from guiapp.editing.change_sets import EditError
from guiapp.genome.feature import Feature
from guiapp.genome.locus import Locus
from guiapp.project.track_sources import FeatureSource

_INITIAL_SEARCH_RADIUS = 50_000


def find_adjacent_gene(source: FeatureSource, feature: Feature, direction: int) -> Feature:
    """Return the nearest gene of the same type and strand, to the right if `direction` is 1 or else the left."""
    gene, radius = source.get_gene(feature), _INITIAL_SEARCH_RADIUS
    main, length = gene.require_transcript().main, gene.sequence.length
    start, end = min(t.main.start for t in gene.transcripts), max(t.main.end for t in gene.transcripts)
    while True:
        nearby = source.query(Locus(main.seqid, max(start - radius, 0), min(end + radius, length)))
        # Both ends must lie further on, which excludes the gene's own isoforms and the genes in its introns.
        is_beyond = (direction * (nearby.start - start) > 0) & (direction * (nearby.end - end) > 0)
        rows = np.flatnonzero(is_beyond & (nearby.strand == main.strand) & nearby.kind.is_in(main.kind))
        if len(rows):
            distances = nearby.start[rows] if direction > 0 else -nearby.end[rows]
            return nearby[int(rows[np.lexsort((-nearby.size[rows], distances))[0]])]
        if radius > length:
            raise EditError(f"There is no {main.kind} on this strand to the {'right' if direction > 0 else 'left'}.")
        radius *= 8

"""Converts between CDS features and exon chains."""

import numpy as np

from guiapp.genes.eukaryote.concatenated_genome import ConcatenatedGenome
from guiapp.genes.eukaryote.exons import EXON
from guiapp.genes.eukaryote.lengths import MIN_NONCODING_LENGTH
from guiapp.genes.eukaryote.mea_decoding import compute_confidences
from guiapp.genes.eukaryote.sites import ACCEPTOR, DONOR, EDGE, START, STOP
from guiapp.genome.columns import CategoricalColumn
from guiapp.genome.features import Features
from guiapp.runtime.arrays import Array


def to_features(chain: Array, contigs: ConcatenatedGenome, code: int) -> Features:
    if not len(chain):
        return Features.from_features()
    gene_indices, counts = np.unique(chain["gene"], return_counts=True)
    scores = compute_confidences(chain)[gene_indices]
    chain = chain[np.lexsort((chain["start"] * chain["strand"], chain["gene"]))]
    last_rows = np.cumsum(counts) - 1
    first_exons = chain[last_rows - counts + 1]
    rows = contigs.locate_positions(first_exons["start"])
    chain = contigs.from_axis(chain, np.repeat(rows, counts))
    gene_starts = np.minimum.reduceat(chain["start"], last_rows - counts + 1)
    shifts = np.repeat(gene_starts % contigs.sequence_lengths[rows] - gene_starts, counts)  # Into a circular sequence.
    _, first_rows, index = np.unique(contigs.ranks[rows], return_index=True, return_inverse=True)
    return Features.from_arrays(
        CategoricalColumn(tuple(contigs.names[row] for row in rows[first_rows]), index.astype(np.int32)),
        "CDS",
        chain["start"] + shifts,
        chain["end"] + shifts,
        chain["strand"],
        piece_count=counts,
        phase=first_exons["phase"],
        partial5=first_exons["site5"] != START,
        partial3=chain["site3"][last_rows] != STOP,
        score=scores.round(4),
        attributes=f"transl_table={code}",
    )


def drop_wrapped_copies(chain: Array, contigs: ConcatenatedGenome) -> Array:
    """Of the copies of a gene near the origin of a circular sequence, keep the one that starts inside the sequence."""
    rows = contigs.locate_positions(chain["start"])
    starts = contigs.from_axis(chain, rows)["start"]
    is_inside = np.isin(chain["gene"], chain["gene"][starts < contigs.sequence_lengths[rows]])
    return chain[is_inside & ~np.isin(chain["gene"], chain["gene"][starts < 0])]


def to_exon_chain(genes: Features, contigs: ConcatenatedGenome) -> Array:
    """Convert annotated CDS features. Of those that overlap on a strand, only the longest CDS is kept."""
    indices = contigs.locate_features(genes)
    gene = np.repeat(np.arange(len(genes)), genes.piece_count)
    first_rows, last_rows = genes.piece_offsets[:-1], genes.piece_offsets[1:] - 1
    chain = np.zeros(len(gene), EXON)
    chain["start"], chain["end"] = genes.piece_start, genes.piece_end
    chain["strand"], chain["gene"] = genes.piece_strand, gene
    lengths = genes.piece_end - genes.piece_start
    bases_before = np.cumsum(lengths) - lengths
    chain["phase"] = (genes.phase[gene] - (bases_before - bases_before[first_rows][gene])) % 3
    chain["site5"], chain["site3"] = ACCEPTOR, DONOR
    chain["site5"][first_rows] = np.where(genes.partial5, EDGE, START)
    chain["site3"][last_rows] = np.where(genes.partial3, EDGE, STOP)
    chain["posterior"] = chain["coding_posterior"] = chain["intron_posterior"] = 1
    chain = contigs.to_axis(chain, indices[gene])
    chain = chain[np.lexsort((chain["start"], gene))]
    is_usable = (indices >= 0) & (genes.end <= contigs.sequence_lengths[indices]) & (genes.strand != 0)
    is_frameshift = chain["start"][1:] - chain["end"][:-1] < MIN_NONCODING_LENGTH
    is_trans_spliced = np.diff(chain["strand"]) != 0
    is_usable[gene[1:][(np.diff(gene) == 0) & (is_frameshift | is_trans_spliced)]] = False
    rows = np.flatnonzero(is_usable)
    shifts = (chain["strand"][first_rows] > 0) * 2 * contigs.ends[-1]  # Separates the strands.
    starts, ends = chain["start"][first_rows] + shifts, chain["end"][last_rows] + shifts
    rows = rows[np.argsort(starts[rows], kind="stable")]
    starts, ends = starts[rows], ends[rows]
    cluster = np.cumsum(starts >= np.maximum.accumulate(np.concatenate(([0], ends)))[:-1])
    order = np.lexsort((-np.bincount(gene, lengths)[rows], cluster))
    rows = rows[order][np.diff(cluster[order], prepend=0) > 0]
    rows = rows[np.argsort(chain["start"][first_rows[rows]], kind="stable")]
    chain = chain[genes.get_piece_indices(rows)]
    chain["gene"] = np.repeat(np.arange(len(rows)), genes.piece_count[rows])
    return chain

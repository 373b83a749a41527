"""Flags the features that certainly pass a check, many times faster than the check. Only the others then need it."""

import re
from collections.abc import Hashable

import numpy as np

from guiapp.editing.validation.bases import MIN_INTRON_BASES
from guiapp.editing.validation.conventions import find_qualifier_faults
from guiapp.formats.io.placeholder import has_bases
from guiapp.formats.loading.placement import lookup_by_seqid
from guiapp.genome.bases import SPLICE_MOTIFS, reverse_complement
from guiapp.genome.columns import compute_offsets, expand_ranges
from guiapp.genome.features import Features
from guiapp.genome.genetic_code import CODONS, COMMON_START_CODONS, DEFAULT_CODE, GeneticCode
from guiapp.genome.genome import Genome
from guiapp.genome.protein import get_feature_code
from guiapp.genome.qualifier_search import hash_values
from guiapp.runtime.arrays import BoolArray
from guiapp.runtime.jobs import checkpoint, report_progress

_BATCH_ROWS = 2000
_IGNORED_VALUE = re.compile(rb"=(?<!gbkey=)(?<!partial=)[^;,][^;]*")  # Any other value can cause only a warning.


def flag_plain_orfs(genes: Features, genome: Genome) -> BoolArray:
    """Flag the CDS that pass `find_codon_faults`."""
    is_plain = np.zeros(len(genes), bool)
    sequences = map(genome.__getitem__, genes.seqid.count_rows())
    codes = {sequence.name: sequence.reading_code or DEFAULT_CODE for sequence in sequences if has_bases(sequence)}
    sequence_codes, stated_codes = lookup_by_seqid(genes, codes), hash_values(genes.attributes, "transl_table")
    keys = sequence_codes + stated_codes
    # A gene that is not whole codons would shift the frame of all later ones in its batch.
    is_candidate = (sequence_codes > 0) & (genes.size % 3 == 0) & (genes.size >= 6) & (genes.phase == 0)
    for key in sorted(set(keys[is_candidate].tolist())):  # `np.unique` would import numpy.ma.
        rows = np.flatnonzero((keys == key) & is_candidate)
        code = get_feature_code(first := genes[rows[0]], genome[first.seqid])
        for batch in np.array_split(rows, len(rows) // _BATCH_ROWS + 1):
            report_progress("Checking genes", batch[0] / len(genes))
            is_plain[batch] = _flag_orf_batch(genes.take(batch), genome, code)
    return is_plain


def _flag_orf_batch(genes: Features, genome: Genome, code: GeneticCode) -> BoolArray:
    sequences = np.repeat(np.array([genome[seqid] for seqid in genes.seqid.tolist()], object), genes.piece_count)
    columns = sequences, genes.piece_start, genes.piece_end, genes.piece_strand
    pieces = [
        reverse_complement(sequence.get_bases(start, end)) if strand < 0 else sequence.get_bases(start, end)
        for sequence, start, end, strand in zip(*(column.tolist() for column in columns), strict=True)
    ]
    bases, offsets = b"".join(pieces), compute_offsets(genes.size // 3)
    residues = code.translate_positions(bases, 3)
    stop_indices, unknown_indices = np.flatnonzero(residues == ord("*")), np.flatnonzero(residues == ord("X"))
    has_one_final_stop = (np.diff(stop_indices.searchsorted(offsets)) == 1) & (residues[offsets[1:] - 1] == ord("*"))
    starts = {codon.encode() for codon in COMMON_START_CODONS if code.starts[CODONS.index(codon)]}
    has_start = np.array([bases[offset : offset + 3].upper() in starts for offset in (3 * offsets[:-1]).tolist()])
    return has_one_final_stop & has_start & (np.diff(unknown_indices.searchsorted(offsets)) == 0)


def flag_canonical_introns(features: Features, genome: Genome) -> BoolArray:
    """Flag the features whose pieces, if they have several, are joined only by introns with a consensus motif."""
    sequences = map(genome.__getitem__, features.seqid.count_rows())
    lengths = lookup_by_seqid(features, {sequence.name: sequence.length for sequence in filter(has_bases, sequences)})
    rows = np.repeat(np.arange(len(features)), features.piece_count - 1)
    before = expand_ranges(features.piece_offsets[:-1], features.piece_offsets[1:] - 1)
    is_reverse = features.piece_strand[before] < 0
    start, end = features.piece_end[before + is_reverse], features.piece_start[before + ~is_reverse]
    is_canonical = features.piece_strand[before] == features.piece_strand[before + 1]
    is_canonical &= (end - start >= MIN_INTRON_BASES) & (end < lengths[rows])
    motifs = set(SPLICE_MOTIFS), set(map(reverse_complement, SPLICE_MOTIFS))
    candidates = np.flatnonzero(is_canonical)
    for batch in np.array_split(candidates, len(candidates) // _BATCH_ROWS + 1):
        checkpoint()
        sources = [genome[seqid].source for seqid in features.seqid.take(rows[batch]).tolist()]
        introns = zip(sources, start[batch].tolist(), end[batch].tolist(), is_reverse[batch].tolist(), strict=True)
        is_canonical[batch] = [
            (source[first : first + 2] + source[last - 2 : last]).upper() in motifs[strand_index]
            for source, first, last, strand_index in introns
        ]
    return np.bincount(rows[~is_canonical], minlength=len(features)) == 0


def flag_conventional_rows(features: Features, genome: Genome) -> BoolArray:
    """Flag the features that break no convention with the severity of an error, which only a flat file's row can.

    An error in the qualifiers depends on little but the kind and the names, so one row stands for all that share them.
    """
    is_conventional = ~features.source.is_in("")
    is_special = features.partial5 | features.partial3 | features.kind.is_in("region")
    rows, results = np.flatnonzero(~is_conventional & ~is_special), dict[Hashable, bool]()
    for row, kind_index in zip(rows.tolist(), features.kind.index[rows].tolist(), strict=True):
        entries = _IGNORED_VALUE.sub(b"=x", features.attributes.get_bytes(row)).split(b";")
        key = kind_index, frozenset(entries)
        if key not in results:
            checkpoint()
            faults = find_qualifier_faults(feature := features[row], genome[feature.seqid], is_flat_file_row=True)
            results[key] = all(fault.severity != "error" for fault in faults)
        is_conventional[row] = results[key]
    return is_conventional

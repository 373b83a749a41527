"""Decides which thick parts of BED rows are CDS. Aligners and peak callers use the same columns."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from guiapp.formats.io.placeholder import has_bases
from guiapp.formats.io.text import format_quantity
from guiapp.genome.columns import CategoricalColumn
from guiapp.genome.features import Features
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import BoolArray, Ints
from guiapp.runtime.jobs import checkpoint

_STARTS, _STOPS = (b"ATG", b"GTG", b"TTG"), (b"TAA", b"TAG", b"TGA")
_SAMPLE_SIZE = 200
# Of the thick parts that resemble a CDS, which 6% of random ranges do. A file of genes has at least the first.
_GENE_FILE_FRACTION, _MIXED_FILE_FRACTION = 0.5, 0.2


def demote_noncoding_parts(features: Features, sequences: Mapping[str, Sequence], warnings: list[str]) -> Features:
    """Turn the rows whose thick part is no reading frame into features without a CDS."""
    rows = np.flatnonzero(features.kind.is_in("CDS"))
    if not len(rows):
        return features
    links = [text.partition(";")[0] for text in features.attributes.take(rows).tolist()]
    has_parent = np.array([link.startswith("Parent=") for link in links])
    is_demoted = ~_flag_coding_rows(features, rows, has_parent, sequences)
    if not is_demoted.any():
        return features
    quantity = format_quantity(int(is_demoted.sum()), "row")
    warnings.append(f"The thick part of {quantity} is not a reading frame, so it was not read as a CDS.")
    parent_links = {links[index].replace("Parent=", "ID=", 1) for index in np.flatnonzero(is_demoted & has_parent)}
    rna_rows = np.flatnonzero(features.kind.is_in("mRNA"))
    rna_texts = features.attributes.take(rna_rows).tolist()
    is_demoted_rna = np.array([text.partition(";")[0] in parent_links for text in rna_texts], bool)
    changed = np.concatenate([rows[is_demoted & ~has_parent], rna_rows[is_demoted_rna]])
    index, names = features.kind.index.copy(), features.kind.names
    index[changed] = np.where(features.piece_count[changed] > 1, 0, 1) + len(names)
    kind = CategoricalColumn.from_strings((*names, "transcript", "sequence_feature")).take(index)
    return replace(features, kind=kind).take(~np.isin(np.arange(len(features)), rows[is_demoted & has_parent]))


def _flag_coding_rows(
    features: Features, rows: Ints, has_parent: BoolArray, sequences: Mapping[str, Sequence]
) -> BoolArray:
    """Partial genes resemble no CDS and some alignments do, so each row is judged with the rest of its file."""
    is_whole = features.size[rows] % 3 == 0
    sequences = {seqid: sequence for seqid, sequence in sequences.items() if has_bases(sequence)}

    def resembles_cds(row: int) -> bool:
        checkpoint()
        cds = features[row]
        if cds.seqid not in sequences:
            return cds.size % 3 == 0
        bases = cds.get_bases(sequences[cds.seqid]).upper()
        return bases.startswith(_STARTS) or (cds.size % 3 == 0 and bases.endswith(_STOPS))

    fraction = np.mean(list(map(resembles_cds, rows[:: len(rows) // _SAMPLE_SIZE + 1].tolist())))
    is_coding: BoolArray = has_parent | is_whole if fraction >= _GENE_FILE_FRACTION else has_parent & is_whole
    if sequences and fraction >= _MIXED_FILE_FRACTION:
        is_coding[~is_coding] = list(map(resembles_cds, rows[~is_coding].tolist()))
    return is_coding

"""Resolves ambiguities in an annotation once its sequences are loaded."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from guiapp.formats.insdc.location import format_location
from guiapp.formats.loading.placement import replace_rows
from guiapp.genome.bases import reverse_complement
from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.genome.protein import get_feature_code, get_spliced_offset, is_stop, parse_transl_except
from guiapp.genome.sequence import Sequence
from guiapp.runtime.jobs import checkpoint


def include_stop_codons(features: Features, sequences: Mapping[str, Sequence]) -> Features:
    """Extend each CDS that ends directly before a stop codon, as in a GTF with no `stop_codon` rows."""
    starts, ends = features.piece_start.copy(), features.piece_end.copy()
    rows = np.flatnonzero(features.kind.is_in("CDS") & ~features.partial3)
    for row, feature in zip(rows.tolist(), features.take(rows), strict=True):
        checkpoint()
        sequence, (start, end, strand) = sequences[feature.seqid], feature.pieces[-1]
        if (feature.size - feature.phase) % 3 or (strand < 0 and start < 3):
            continue
        boundary, code = start if strand < 0 else end, get_feature_code(feature, sequence)
        bases = sequence.get_bases(boundary - 3, boundary + 3)
        bases = reverse_complement(bases) if strand < 0 else bases
        if is_stop(bases[3:], code) and not is_stop(bases[:3], code):
            (starts if strand < 0 else ends)[features.piece_offsets[row + 1] - 1] += -3 if strand < 0 else 3
    return replace(features, piece_start=starts, piece_end=ends).sorted()


def annotate_selenocysteines(features: Features) -> Features:
    """Restate the selenocysteine rows of Ensembl and GENCODE as a `transl_except` on each CDS that reads them."""
    replacements: dict[int, list[Feature]] = {}
    is_cds = features.kind.is_in("CDS")
    for site in features.select_kind("Selenocysteine", "stop_codon_redefined_as_selenocysteine"):
        rows = features.find_overlapping(site.seqid, site.start, site.end)
        for row in rows[is_cds[rows]].tolist():
            (cds,) = replacements.get(row) or [features[row]]
            is_declared = any(site.start in positions for positions, _ in parse_transl_except(cds))
            if not is_declared and _is_in_frame(site, cds):
                qualifier = "transl_except", f"(pos:{format_location(site, 0)},aa:Sec)"
                replacements[row] = [replace(cds, qualifiers=(*cds.qualifiers, qualifier))]
    return replace_rows(features, replacements)


def _is_in_frame(site: Feature, cds: Feature) -> bool:
    offset = get_spliced_offset(cds, site.end - 1 if site.strand < 0 else site.start)
    return cds.strand == site.strand and offset >= 0 and (offset - cds.phase) % 3 == 0

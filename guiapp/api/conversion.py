"""Conversions that need the bases as well as a result: to proteins, to Biopython records and to files."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
lazy from Bio.SeqRecord import SeqRecord

from guiapp.analysis.results import Curve
from guiapp.api.arguments import check_genome
from guiapp.api.gene_indices import tag_indexed_genes
from guiapp.api.results import resolve_features, resolve_results
from guiapp.api.sources import Source
from guiapp.formats.export import check_prefix, check_target, write_curves, write_features
from guiapp.formats.fasta.fasta_writer import iter_named_features
from guiapp.formats.loading.biopython import build_feature, build_record
from guiapp.formats.loading.objects import iter_bins
from guiapp.formats.registry import CURVE_FORMATS, FEATURE_FORMATS, get_format_key
from guiapp.formats.write_request import WriteRequest
from guiapp.genome.columns import expand_ranges
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus, select_overlapping, split_locus
from guiapp.genome.protein import translate_feature
from guiapp.runtime.errors import InputError
from guiapp.runtime.input_guard import protect_inputs
lazy from guiapp.api.genes import find_genes


def translate(genome: Genome, features: Source | None = None) -> dict[str, str]:
    """Return the protein of each CDS of `features`, by locus tag or other unique name, as in a `.faa` export.

    By default, `features` is the first annotation of `genome` or, if it has none, the predicted genes.
    """
    check_genome(genome)
    if features is None:
        features = genome.annotations[0].features if genome.annotations else find_genes(genome)
    rows = tag_indexed_genes(resolve_features(genome, features))
    request = WriteRequest(genome, [rows])
    if rows and not request.get_translated_kind():
        raise InputError(f'{rows!r} has no CDS to translate. Select the CDS rows, or give a data frame kind="CDS".')
    named_features = iter_named_features(request, request.get_translated_kind() or "CDS")
    return {name: translate_feature(feature, genome[feature.seqid]) for name, feature in named_features}


def to_biopython(genome: Genome, *results: Source) -> list[SeqRecord]:
    """Return a SeqRecord for each sequence with `results` or, without any, with the annotations of `genome`.

    Features become SeqFeatures, and a curve becomes a value for each base in `letter_annotations[curve.name]`.
    `load` and `Curve.from_biopython` invert this.
    """
    check_genome(genome)
    features, curves = resolve_results(genome, *results or [genome])
    records = {name: build_record(sequence) for name, sequence in genome.sequences.items()}
    for feature in features:
        records[feature.seqid].features.append(build_feature(feature, genome[feature.seqid]))
    for curve in curves:
        _add_curve(records[curve.seqid], genome, curve)
    return list(records.values())


def write_results(
    genome: Genome, source: Source, paths: Sequence[Path], locus: Locus | None, locus_tag_prefix: str
) -> None:
    features, curves = resolve_results(genome, source)
    if curves and (features or len({curve.seqid for curve in curves}) < len(curves)):
        raise InputError("A file holds either features or one curve for each sequence. Export each result alone.")
    with protect_inputs(genome.report.paths):
        # A frame of windows that has no rows gives no curve, so the format decides.
        if curves or (not features and get_format_key(paths[0].suffix) in CURVE_FORMATS.keys() - FEATURE_FORMATS):
            parts = split_locus(genome, locus) if locus else []
            clipped = (c.filter(start=p.start, end=p.end) for p in parts for c in curves if c.seqid == p.seqid)
            write_curves(paths, genome, clipped if locus else curves)
            return
        check_prefix(locus_tag_prefix)
        for path in paths:
            check_target(path, FEATURE_FORMATS)
        features = select_overlapping(genome, tag_indexed_genes(features, locus_tag_prefix), locus)
        for path in paths:
            write_features(path, genome, features, locus_tag_prefix=locus_tag_prefix)


def _add_curve(record: SeqRecord, genome: Genome, curve: Curve) -> None:
    """Fill the bins of a bedGraph export. The objects are shared, so that a base costs one pointer."""
    values = np.full(len(record), np.nan, object)
    for _, starts, ends, bin_values in iter_bins(genome, [curve]):
        values[expand_ranges(starts, ends)] = np.repeat(bin_values.astype(object), ends - starts)
    values[curve.get_centre_bases(len(record))] = curve.values  # Bins may overlap across the origin.
    if (key := curve.name or "curve") in record.letter_annotations:
        raise InputError(f"Two curves on {curve.seqid} are named {key!r}. Rename one with dataclasses.replace.")
    record.letter_annotations[key] = values.tolist()
    record.annotations[f"{key}_windows"] = f"{curve.first} {curve.step} {curve.window} {len(curve)}"

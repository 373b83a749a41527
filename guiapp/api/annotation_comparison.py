"""Compares two annotations without their sequence. Each is a path, or features in any form that `load` takes."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from guiapp.api.arguments import LocusArgument, convert_locus
from guiapp.api.results import collect_features
from guiapp.api.sources import Source
from guiapp.evaluation.disagreements import Disagreements, find_disagreements
from guiapp.evaluation.gene_match import GeneMatch, compute_exact_recall
from guiapp.evaluation.track_accuracy import is_inside_locus
from guiapp.formats.io import limits
from guiapp.formats.io.placeholder import PlaceholderSequence
from guiapp.formats.loading import placement
from guiapp.formats.loading.load import read_features_with_topology
from guiapp.genome.features import Features, has_cds
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus, parse_coordinates
from guiapp.genome.seqid_matcher import SeqidMatcher
from guiapp.genome.sequence import Sequence
from guiapp.runtime.errors import InputError


def compare_genes(
    reference: Source,
    predicted: Source,
    locus: LocusArgument = None,
    starts: Source | None = None,
) -> dict[str, float]:
    """Return the recall, precision and F1 of `predicted` against `reference` inside `locus`, in percent.

    They are computed for stop codons, whole genes, exons and stranded bases. If `starts` holds genes with
    verified starts, the result also has the percentage of those that are predicted exactly.
    """
    annotation = _ReferenceAnnotation(reference)
    calls = annotation.read_matching(predicted)
    if len(calls) and not has_cds(calls):
        raise InputError("The prediction has no CDS. To score regions by base, give the sequence file too.")
    scores = match_genes(annotation.features, calls, annotation.resolve_locus(locus)).compute_scores()
    if starts is not None:
        verified = annotation.read_matching(starts).select_kind("CDS")
        scores["starts"] = compute_exact_recall(verified, calls.select_kind("CDS"))
    return scores


def disagreements(reference: Source, predicted: Source, locus: LocusArgument = None) -> Disagreements:
    """List the genes inside `locus` that `predicted` misses, adds, changes, fuses or splits, in genome order.

    A call that equals any isoform of `reference` agrees, and one that differs is compared with the nearest.
    A call within a pseudogene is not extra. A row's `confidence` is the score of its calls, if that is from 0 to 1.
    """
    annotation = _ReferenceAnnotation(reference)
    pair, scope = (annotation.features, annotation.read_matching(predicted)), annotation.resolve_locus(locus)
    return find_disagreements(*(features.take(is_inside_locus(features, scope)) for features in pair))


def match_genes(reference: Features, predicted: Features, scope: Locus | None, length: int = 0) -> GeneMatch:
    """Match the CDS features inside `scope`, whose sequence has `length` bases (0 if unknown)."""
    pair = (_split_by_strand(features.select_kind("CDS")) for features in (reference, predicted))
    reference, predicted = (genes.take(is_inside_locus(genes, scope, length)) for genes in pair)
    match = GeneMatch(reference, predicted)
    if not match.intact.any():
        remedy = " in this range. Choose a wider one" if scope else ". Use one with protein-coding genes"
        raise InputError(f"The reference has no CDS that is complete and not a pseudogene{remedy}.")
    return match


def _split_by_strand(genes: Features) -> Features:
    """Split each gene that is trans-spliced from both strands, so that it counts once on each."""
    strands, offsets = genes.piece_strand, genes.piece_offsets[:-1]
    is_mixed = np.minimum.reduceat(strands, offsets) != np.maximum.reduceat(strands, offsets)
    parts = [
        replace(gene, pieces=tuple(piece for piece in gene.pieces if piece.strand == strand))
        for gene in genes.take(is_mixed)
        for strand in {piece.strand for piece in gene.pieces}
    ]
    return Features.concatenate([genes.take(~is_mixed), Features.from_features(parts)]) if parts else genes


def read_annotation(source: Source) -> tuple[str, Features, dict[str, int]]:
    """Return the name of `source`, its features, and the lengths of its circular sequences."""
    if not isinstance(source, str | PathLike):
        return "The annotation", collect_features(source), {}
    return Path(source).name, *read_features_with_topology(Path(source))


def match_seqids(title: str, features: Features, sequences: Mapping[str, Sequence]) -> dict[str, str]:
    """Map the seqids of `features` to the names of `sequences`. Raises InputError if none matches."""
    names = SeqidMatcher(sequences, {}).match(features.seqid.count_rows())
    if len(features) and not names:
        raise InputError(
            f"{title} is on {features.seqid[0]}, which matches no sequence here, such as {next(iter(sequences))}. "
            "It may belong to another assembly. Check the sequence names."
        )
    return names


class _ReferenceAnnotation:
    def __init__(self, source: Source) -> None:
        name, self.features, self._circular_lengths = read_annotation(source)
        if not has_cds(self.features):
            raise InputError(f"{name} has no CDS to score against. Use a file with protein-coding genes.")
        seqids = self.features.seqid.count_rows()
        placeholders = (
            Sequence(seqid, PlaceholderSequence(seqid, limits.MAX_SEQUENCE_LENGTH, False)) for seqid in seqids
        )
        self._genome = Genome.from_sequences(*placeholders)

    def read_matching(self, source: Source) -> Features:
        """Read `source` with the reference's seqids and topology.

        Features on a sequence that the reference does not annotate are kept, and count as false positives.
        """
        title, features, _ = read_annotation(source)
        names = {name: name for name in features.seqid.names}
        names |= match_seqids(title, features, self._genome.sequences)
        return placement.unwrap_features(placement.rename_seqids(features, names), self._circular_lengths)

    def resolve_locus(self, locus: LocusArgument) -> Locus | None:
        if not isinstance(locus := convert_locus(locus), str):
            return locus
        if scope := parse_coordinates(locus, self._genome):
            return scope
        example = self._genome.first.name
        raise InputError(f"{locus!r} is not a sequence or range of the reference. Try {example}.")

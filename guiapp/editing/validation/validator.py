"""Applies the checks to a whole annotation, or to one gene."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import chain

import numpy as np

from guiapp.editing.validation.bases import find_codon_faults, find_splice_faults
from guiapp.editing.validation.conventions import (
    describe_duplicate_tag,
    find_duplicate_tags,
    find_partial_faults,
    find_qualifier_faults,
)
from guiapp.editing.validation.issues import Fault, ValidationIssue, is_exempt
from guiapp.editing.validation.neighbours import RNA_KINDS, Hierarchy, find_overlap_faults, list_neighbours
from guiapp.editing.validation.screening import flag_canonical_introns, flag_conventional_rows, flag_plain_orfs
from guiapp.formats.io.placeholder import has_bases
from guiapp.genome.feature import TRANSCRIPT_PARTS, Feature
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.hierarchy import link_features
from guiapp.genome.sequence import Sequence
from guiapp.genome.terminal_repeats import get_junction_repeat_length
from guiapp.runtime.arrays import BoolArray
from guiapp.runtime.jobs import checkpoint
lazy from guiapp.formats.insdc.records import is_flat_file_record
lazy from guiapp.formats.insdc.source_data import SEQUENCE_KINDS

type _Findings = Iterator[tuple[Feature, Fault]]

_NO_HIERARCHY = Hierarchy(Features.from_features())


def check_genes(genome: Genome, features: Features, *, conventions: bool = True) -> list[ValidationIssue]:
    """Return the errors and warnings of `features`, in order along the genome.

    Pseudogenes and stated exceptions are exempt from the checks of codons, splice sites and overlaps. Without
    `conventions`, qualifiers and partial marks are not checked. A qualifier that many features have is one issue.
    """
    features = link_features(features)
    return _list_issues(genome, features, np.full(len(features), conventions))


def find_errors(genome: Genome, features: Features, *, conventions: bool = True) -> list[ValidationIssue]:
    """Return only the errors of `check_genes`. This is faster, because few rows need the check of conventions."""
    features = link_features(features)
    is_checked = ~flag_conventional_rows(features, genome) if conventions else np.zeros(len(features), bool)
    return [issue for issue in _list_issues(genome, features, is_checked) if issue.severity == "error"]


def _list_issues(genome: Genome, features: Features, checks_conventions: BoolArray) -> list[ValidationIssue]:
    findings = [*_check_all_cds(genome, features), *_check_transcripts(genome, features)]
    findings += [
        (gene, describe_duplicate_tag(other, genome[other.seqid])) for gene, other in find_duplicate_tags(features)
    ]
    if checks_conventions.any():
        findings += _check_conventions(genome, features, checks_conventions)
    findings.sort(key=lambda finding: finding[0].id)
    return [ValidationIssue.from_fault(feature, fault, genome[feature.seqid]) for feature, fault in findings]


def validate_gene(gene: Feature, nearby: Features, sequence: Sequence, is_in_track: bool) -> list[str]:
    """Return the faults of one CDS as phrases. `nearby` are the features of its track that overlap it."""
    nearby = link_features(nearby)
    others = list(nearby.select_kind("CDS", *RNA_KINDS))
    # The track's copy of the gene has the ids of `nearby`.
    gene = others.pop(others.index(gene)) if is_in_track and gene in others else replace(gene, id=-1, parent=-1)
    is_flat = not gene.source and is_flat_file_record(sequence, nearby.select_kind(*SEQUENCE_KINDS))
    faults = [*_find_gene_faults(gene, others, sequence, Hierarchy(nearby))]
    conventions = [*find_qualifier_faults(gene, sequence, is_flat)]
    if gene.parent >= 0:
        conventions += find_partial_faults(gene, parent := nearby[gene.parent], is_flat)
        faults += find_splice_faults(parent, sequence, gene) if parent.kind == "mRNA" and not is_exempt(gene) else ()
    for first, second in find_duplicate_tags(nearby):
        if first.get("locus_tag") == gene.get("locus_tag"):
            is_own_row = first.start <= gene.start and gene.end <= first.end
            faults.append(describe_duplicate_tag(second if is_own_row else first, sequence))
    return [fault.phrase for fault in (*faults, *(fault for fault in conventions if fault.severity == "error"))]


def validate_among(gene: Feature, others: Iterable[Feature], sequence: Sequence) -> list[str]:
    """Like `validate_gene`, but faster: `others` are the neighbouring CDS, and isoforms are known by their tags."""
    return [fault.phrase for fault in _find_gene_faults(gene, others, sequence, _NO_HIERARCHY)]


def _find_gene_faults(
    gene: Feature, others: Iterable[Feature], sequence: Sequence, hierarchy: Hierarchy, checks_bases: bool = True
) -> Iterator[Fault]:
    if is_exempt(gene):
        return
    if checks_bases and has_bases(sequence):
        yield from find_codon_faults(gene, sequence)
        yield from find_splice_faults(gene, sequence)
        if get_junction_repeat_length(gene, sequence):
            phrase = "crosses the repeated ends of its sequence; Edit > Sequence > Trim Repeated End joins its parts"
            yield Fault("repeated_ends", phrase, "warning")
    yield from find_overlap_faults(gene, others, sequence, hierarchy)


def _check_all_cds(genome: Genome, features: Features) -> _Findings:
    """Array operations clear most genes, and only the rest are checked one by one."""
    genes, rnas, hierarchy = features.select_kind("CDS"), features.select_kind(*RNA_KINDS), Hierarchy(features)
    if not len(genes):
        return
    neighbours = list_neighbours(genes, rnas, genome, hierarchy)
    has_suspect_bases = ~(flag_plain_orfs(genes, genome) & flag_canonical_introns(genes, genome))
    is_suspect = has_suspect_bases.copy()
    is_suspect[list(neighbours)] = True
    rows, get_gene = np.flatnonzero(is_suspect), lru_cache(64)(genes.__getitem__)  # Isoforms share their neighbours.
    for row, gene in zip(rows.tolist(), genes.take(rows), strict=True):
        checkpoint()
        gene_rows, rna_rows = neighbours.get(row, ((), ()))
        others = chain(map(rnas.__getitem__, rna_rows), map(get_gene, gene_rows))
        for fault in _find_gene_faults(gene, others, genome[gene.seqid], hierarchy, has_suspect_bases[row]):
            yield gene, fault


def _check_transcripts(genome: Genome, features: Features) -> _Findings:
    """Check the introns in the UTRs of each coding transcript."""
    children = features.take(features.kind.is_in("CDS") & (features.parent >= 0))
    children = children.take(features.piece_count[children.parent] > children.piece_count)
    for cds in children.take(~flag_canonical_introns(features.take(children.parent), genome)):
        checkpoint()
        transcript, sequence = features[cds.parent], genome[cds.seqid]
        if has_bases(sequence) and not (is_exempt(cds) or is_exempt(transcript)) and transcript.kind != "gene":
            yield from ((transcript, fault) for fault in find_splice_faults(transcript, sequence, cds))


def _check_conventions(genome: Genome, features: Features, is_checked: BoolArray) -> _Findings:
    source_rows = {row.seqid: [row] for row in features.select_kind(*SEQUENCE_KINDS) if not row.source}
    first_features, counts = dict[Fault, Feature](), Counter[Fault]()
    for feature in features.take(is_checked & (~features.kind.is_in(*TRANSCRIPT_PARTS) | (features.parent < 0))):
        checkpoint()
        sequence = genome[feature.seqid]
        is_flat = not feature.source and is_flat_file_record(sequence, source_rows.get(feature.seqid, ()))
        for fault in dict.fromkeys(find_qualifier_faults(feature, sequence, is_flat)):
            first_features.setdefault(fault, feature)
            counts[fault] += 1
        if feature.parent >= 0 and (feature.partial5 or feature.partial3):
            yield from ((feature, fault) for fault in find_partial_faults(feature, features[feature.parent], is_flat))
    for fault, feature in first_features.items():
        suffix = f" ({counts[fault]:,} features in all)" * (counts[fault] > 1)
        yield feature, fault._replace(phrase=fault.phrase + suffix)

"""Turns an export's features into the entries of INSDC records, which the three writers only format.

A row that was read from a flat file is written to a flat file unchanged. All other rows, and all rows of a
submission, are made to follow the rules of INSDC and NCBI.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Literal

from guiapp.formats.export_hierarchy import (
    Node,
    collect_tags,
    group_by_sequence,
    iter_free_tags,
    link_sequences,
    unwrap_children,
)
from guiapp.formats.insdc.feature_keys import choose_feature_key
from guiapp.formats.insdc.gene_completion import GeneCompleter, is_implied_part
from guiapp.formats.insdc.legal_qualifiers import make_legal
from guiapp.formats.insdc.location import get_codon_start
from guiapp.formats.insdc.source_data import build_source, find_source_rows, is_source_row
from guiapp.formats.io.placeholder import has_bases
from guiapp.formats.sequence_ontology import to_insdc_entry
from guiapp.formats.write_request import WriteRequest
from guiapp.genome.declarations import is_nuclear
from guiapp.genome.feature import FRAMESCOPE_SOURCE, MAX_SLIPPAGE_BASES, Feature, Qualifiers, is_collinear
from guiapp.genome.genome import Genome
from guiapp.genome.hierarchy import get_rank
from guiapp.genome.protein import get_feature_code, translate_features
from guiapp.genome.sequence import Sequence
from guiapp.genome.terminal_repeats import get_junction_repeat_length
from guiapp.runtime.jobs import checkpoint

type Dialect = Literal["GenBank", "EMBL", "submission"]

_BATCH_ROWS = 1024  # Each sequence counts as one more row.
_MAX_KEY_LENGTH = 15
_CODING_NAMES = frozenset({"codon_start", "transl_table", "translation"})
_NO_NAMES = frozenset[str]()
_TAG_PREFIX = re.compile(r"([A-Za-z][A-Za-z0-9]*)_")
# NCBI's additions to INSDC's qualifiers, by feature key.
_EXTRA_NAMES: dict[Dialect, dict[str, frozenset[str]]] = {
    "GenBank": {"mRNA": frozenset({"transcript_id"})},
    "EMBL": {},
    "submission": dict.fromkeys(("mRNA", "CDS"), frozenset({"transcript_id", "protein_id"})),
}


def is_flat_file_record(sequence: Sequence, features: Iterable[Feature]) -> bool:
    """Whether those of `features` that have no `source` came from a flat file, and not from GFF3 with a dot there."""
    return bool(sequence.header) or any("source" in (f.kind, f.get("gbkey")) for f in features if not f.source)


@dataclass(slots=True)
class _Record:
    """One sequence, whose rows become entries step by step."""

    sequence: Sequence
    nodes: list[Node]
    is_flat: bool  # See `is_flat_file_record`.
    frozen: set[Node]  # The rows of a flat file that are written unchanged.
    is_unchanged: bool  # Whether all rows are.


def iter_records(request: WriteRequest, dialect: Dialect) -> Iterator[tuple[Sequence, list[Feature]]]:
    """Yield each sequence with its entries: features whose kind is a feature key. Source entries come first."""
    genome, is_submission = request.genome, dialect == "submission"
    source_rows = find_source_rows(genome, request.parts)
    completer = GeneCompleter(_iter_new_tags(request), is_submission, request.locus_tag_prefix)
    # On an assembly of short contigs, running each step over a batch takes a third less time than a single loop.
    for batch in _iter_batches(request):
        records = list(_link_records(genome, batch, is_submission))
        for record in records:
            _convert_rows(record)
        changed = [record for record in records if not record.is_unchanged]
        for record in changed:
            record.nodes = completer.complete_genes(record.nodes, record.sequence, record.frozen)
        for record in changed:
            _make_entries_legal(record, dialect)
        _complete_coding_entries(changed, dialect, genome.sequences)
        yield from [(r.sequence, _list_entries(r, source_rows.get(r.sequence.name), is_submission)) for r in records]


def _iter_new_tags(request: WriteRequest) -> Iterator[str]:
    """Yield the locus tags that no feature has. As a generator, it collects those only if a gene needs one."""
    used_tags = set[str]().union(*map(collect_tags, request.parts))
    if any(part.source.is_in(FRAMESCOPE_SOURCE).any() for part in request.parts):  # These get tags when iterated.
        used_tags |= {feature.get("locus_tag") for feature in request}
    yield from iter_free_tags(request.locus_tag_prefix or _infer_prefix(used_tags), used_tags)


def _iter_batches(request: WriteRequest) -> Iterator[dict[str, list[Feature]]]:
    """Yield the features of every sequence by its name, in the genome's order and a few sequences at a time."""
    annotated = {request.genome[seqid].name for part in request.parts for seqid in part.seqid.count_rows()}
    groups, pending = group_by_sequence(request), dict[str, list[Feature]]()  # An annotation may have another order.
    batch, row_count = {}, 0
    for name in request.genome.sequences:
        while name in annotated and name not in pending:
            pending.update([next(groups)])
        batch[name] = pending.pop(name, [])
        if (row_count := row_count + len(batch[name]) + 1) >= _BATCH_ROWS:
            yield batch
            batch, row_count = {}, 0
    yield batch


def _link_records(genome: Genome, batch: dict[str, list[Feature]], is_submission: bool) -> Iterator[_Record]:
    flat_seqids = {name for name, rows in batch.items() if rows and is_flat_file_record(genome[name], rows)}
    frozen_seqids = set() if is_submission else flat_seqids
    unchanged_seqids = {name for name in frozen_seqids if not any(row.source for row in batch[name])}
    changed = chain.from_iterable(rows for name, rows in batch.items() if name not in unchanged_seqids)
    linked = dict(link_sequences(genome, changed, links_operons=True))
    for name, rows in batch.items():
        nodes = linked.get(name) or [Node(feature, get_rank(feature.kind)) for feature in rows]
        frozen = {node for node in nodes if not node.feature.source} if name in frozen_seqids else set()
        yield _Record(genome[name], nodes, name in flat_seqids, frozen, name in unchanged_seqids)


def _convert_rows(record: _Record) -> None:
    """Give each row a feature key, and drop those that the location of their parent implies."""
    sequence, frozen = record.sequence, record.frozen
    if sequence.circular:
        unwrap_children(record.nodes, sequence.length)
    nodes = record.nodes = [node for node in record.nodes if node in frozen or not is_implied_part(node)]
    entries = [_restore_entry(n.feature, sequence) if n in frozen else _convert_row(n, sequence) for n in nodes]
    for node, entry in zip(nodes, entries, strict=True):
        node.feature = entry


def _make_entries_legal(record: _Record, dialect: Dialect) -> None:
    for node in record.nodes:
        checkpoint()
        entry = node.feature
        if node not in record.frozen and entry.kind != "source":
            if dialect == "EMBL":  # ENA assigns the identifiers, and rejects NCBI's provisional ones.
                pairs = tuple([pair for pair in entry.qualifiers if not pair[1].startswith("gnl|")])
                entry = _to_entry(entry, entry.kind, pairs)
            node.feature = make_legal(entry, _EXTRA_NAMES[dialect].get(entry.kind, _NO_NAMES))


def _complete_coding_entries(records: list[_Record], dialect: Dialect, sequences: Mapping[str, Sequence]) -> None:
    """Restate the phase and the code of each CDS, and translate it. NCBI derives the translations of a submission."""
    coding = [(n, r.sequence) for r in records for n in r.nodes if n.feature.kind == "CDS" and n not in r.frozen]
    untranslated = [node for node, sequence in coding if _needs_translation(node.feature, sequence, dialect)]
    proteins = dict(zip(untranslated, translate_features([n.feature for n in untranslated], sequences), strict=True))
    for node, sequence in coding:
        checkpoint()
        node.feature = _restate_coding(node.feature, sequence, dialect, proteins.get(node, ""))


def _list_entries(record: _Record, source_row: Feature | None, is_submission: bool) -> list[Feature]:
    """Put the source entries first. `source_row` is the default if the record has none."""
    sources = [node.feature for node in record.nodes if node.feature.kind == "source"]
    if not record.is_unchanged:
        has_flat_row = bool(sources) and not sources[0].source and record.is_flat
        source = build_source(record.sequence, sources[0] if sources else source_row)
        sources[:1] = [source if has_flat_row or is_submission else make_legal(source)]
    return sources + [node.feature for node in record.nodes if node.feature.kind != "source"]


def _infer_prefix(tags: Iterable[str]) -> str:
    """Return the commonest prefix of `tags`, or "". All tags of a submission must have the same one."""
    counts = Counter(match[1] for tag in tags if (match := _TAG_PREFIX.match(tag)))
    return max(sorted(counts), key=counts.__getitem__, default="")


def _restore_entry(feature: Feature, sequence: Sequence) -> Feature:
    """Undo the encoding of a flat file's row in GFF3, and state its phase."""
    checkpoint()
    key, qualifiers = to_insdc_entry(feature, sequence.length)
    if len(key) > _MAX_KEY_LENGTH or not (key.isascii() and key.isprintable()) or " " in key:
        key, implied = choose_feature_key(key)
        qualifiers += implied
    first_base = get_codon_start(feature, sequence.circular_length)
    codon_start = "codon_start", str(first_base)
    qualifiers = tuple([codon_start if pair[0] == "codon_start" else pair for pair in qualifiers])
    if key == "CDS" and first_base > 1 and codon_start not in qualifiers:
        qualifiers += (codon_start,)
    return _to_entry(feature, key, qualifiers)


def _to_entry(feature: Feature, key: str, qualifiers: Qualifiers) -> Feature:
    """Most rows keep their type, and many their qualifiers, so `replace` and its cost are seldom needed."""
    feature = feature if key == feature.kind else replace(feature, kind=key)
    return feature if qualifiers == feature.qualifiers else feature.with_qualifiers(qualifiers)


def _convert_row(node: Node, sequence: Sequence) -> Feature:
    """Return the feature of `node` with a current feature key, and INSDC's names for GFF3's reserved attributes."""
    feature = node.feature
    kind, qualifiers = to_insdc_entry(feature, sequence.length)
    key, implied = ("source", ()) if is_source_row(feature, sequence) else choose_feature_key(kind)
    if key == "misc_RNA" and node.get_children("CDS"):
        key, implied = "mRNA", tuple(pair for pair in implied if pair[0] == "pseudo")
    if implied:
        qualifiers = (*[pair for pair in implied if pair[0] == "note" or not feature.get(pair[0])], *qualifiers)
    if key == "mRNA" and len(coding := node.get_children("CDS")) > 1:
        # NCBI allows a prokaryote no mRNA, and pairs a eukaryote's with a single CDS.
        key = key if is_nuclear(sequence, get_feature_code(coding[0], sequence).number) else "prim_transcript"
    if key == "CDS" and len(feature.pieces) > 1:
        qualifiers += _describe_join(feature, sequence)
    if key == "CDS" and feature.phase and not feature.partial5:
        feature = replace(feature, partial5=True)
    return _to_entry(feature, key, qualifiers)


def _describe_join(cds: Feature, sequence: Sequence) -> Qualifiers:
    """Return the flag that INSDC requires if the pieces of `cds` are not ordinary exons."""
    gaps = [b.start - a.end if a.strand >= 0 else a.start - b.end for a, b in pairwise(cds.pieces)]
    if any(0 < abs(gap) <= MAX_SLIPPAGE_BASES for gap in gaps):
        return () if cds.is_pseudo or cds.get("exception") else (("ribosomal_slippage", "true"),)
    is_cis_spliced = is_collinear(cds.pieces) or get_junction_repeat_length(cds, sequence)
    return () if is_cis_spliced else (("trans_splicing", "true"),)


def _needs_translation(cds: Feature, sequence: Sequence, dialect: Dialect) -> bool:
    return dialect != "submission" and has_bases(sequence) and not cds.get("translation")


def _restate_coding(cds: Feature, sequence: Sequence, dialect: Dialect, residues: str) -> Feature:
    """`residues` is empty if `cds` states its own translation."""
    pairs = [pair for pair in cds.qualifiers if pair[0] not in _CODING_NAMES]
    # A submission lists only the pieces, but a flat file also has the parts on other records.
    first_base = cds.phase + 1 if dialect == "submission" else get_codon_start(cds, sequence.circular_length)
    pairs += [("codon_start", str(first_base)), ("transl_table", str(get_feature_code(cds, sequence).number))]
    if dialect != "submission" and not cds.is_pseudo:
        residues = residues or cds.get("translation")
        pairs += [("translation", residues)] if residues and "*" not in residues else []
    return cds.with_qualifiers(pairs)

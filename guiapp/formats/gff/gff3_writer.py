"""Writes GFF3, version 1.26 of the specification."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from itertools import count
from urllib.parse import quote

import numpy as np

from guiapp.formats.export_hierarchy import (
    Node,
    NodeIdAllocator,
    flag_framescope_cds,
    format_locus_tag,
    link_sequences,
    unwrap_children,
)
from guiapp.formats.gff.commas import format_list_directive
from guiapp.formats.gff.gff3 import HEADER_COMMENT, TRANS_SPLICED_KEYS
from guiapp.formats.gff.rows import FILE_ORDER_MARK
from guiapp.formats.io.placeholder import has_exact_length
from guiapp.formats.io.text import format_comments, to_single_line
from guiapp.formats.sequence_ontology import get_term, to_gff_attributes
from guiapp.formats.simple_features import has_simple_ranges, iter_row_batches
from guiapp.formats.write_request import WriteRequest
from guiapp.genome.feature import (
    FRAMESCOPE_SOURCE,
    STRAND_SYMBOLS,
    Feature,
    Piece,
    Qualifiers,
    escape_text,
    get_next_phase,
    is_collinear,
    mark_outer_ends,
    pack_qualifiers,
)
from guiapp.genome.features import Features
from guiapp.genome.hierarchy import PART, TRANSCRIPT, get_rank
from guiapp.genome.sequence import Sequence

_GENERATED_KEYS = frozenset({"ID", "Parent", "Is_circular"})
_PARTIAL_KEYS = frozenset({"partial", "start_range", "end_range"})
_LANDMARK_KINDS = ("source", "region", "chromosome")  # These can represent a whole sequence.
_LINK_KEY = re.compile(rb"ID|Parent|gbkey|%")  # A percent escape could spell one of the keys.
_CODE_ATTRIBUTE = re.compile(r"transl_table=(?:4|11|15|25)")  # A gene with one of these has no mRNA.
_TARGET_NAME = re.compile(r"(?:^|;)Target=[^;]+?(?= \d+ \d+(?: [+-])?(?:;|$))")
_UNSAFE_CHARACTER = re.compile(r"[^A-Za-z0-9_.-]")


def write_gff3(request: WriteRequest) -> Iterator[str]:
    yield "##gff-version 3\n" + format_list_directive(request.parts) + format_comments(request.comments)
    for part in request.parts:
        sequences = filter(has_exact_length, map(request.genome.__getitem__, part.seqid.count_rows()))
        yield "".join([f"##sequence-region {_escape_seqid(s.name)} 1 {s.length}\n" for s in sequences])
    if not any(map(_needs_links, request.parts)):
        yield from _write_unlinked_features(request)
    elif all(map(_has_simple_genes, request.parts)):
        yield from _write_simple_genes(request)
    else:
        yield from _write_linked_features(request)


def _needs_links(features: Features) -> bool:
    """Whether any feature is not a simple range, may need an ID or may represent its sequence."""
    kinds = features.kind.count_rows()
    if any(get_rank(kind) < PART or kind in ("exon", *_LANDMARK_KINDS) for kind in kinds):
        return True
    return not has_simple_ranges(features) or bool(_LINK_KEY.search(features.attributes.buffer))


def _write_unlinked_features(request: WriteRequest) -> Iterator[str]:
    """The fast path for features that need no links."""

    def format_columns(feature: Feature) -> tuple[str, str]:
        attributes = _format_attributes(Node(feature, PART))
        strand = STRAND_SYMBOLS[feature.strand]
        return _format_source_and_type(feature.source, feature.kind), f"{strand}\t.\t{attributes}"

    for part in request.parts:
        topologies = _format_topology_rows(request, part)
        for rows in iter_row_batches(part, _escape_seqid, format_columns):
            yield "".join([
                f"{topologies.pop(seqid, '') if topologies else ''}{seqid}\t{head}\t{start + 1}\t{end}\t"
                f"{'.' if score != score else format(score, '.6g')}\t{tail}\n"
                for seqid, start, end, score, (head, tail) in rows
            ])  # fmt: skip


def _has_simple_genes(features: Features) -> bool:
    """Whether all are new unspliced genes with only a genetic code, as prokaryotic predictions are."""
    is_simple = flag_framescope_cds(features) & (features.piece_count == 1) & (features.end > features.start)
    if not is_simple.all() or any(name.startswith(("gene-", "cds-")) for name in features.seqid.names):
        return False
    return all(map(_CODE_ATTRIBUTE.fullmatch, set(features.attributes.tolist())))


def _write_simple_genes(request: WriteRequest) -> Iterator[str]:
    """The fast path for prokaryotic predictions: a gene row and a CDS row for each."""
    tags = map(partial(format_locus_tag, request.locus_tag_prefix), count(1))
    for part in request.parts:
        topologies = _format_topology_rows(request, part)
        seqids = replace(part.seqid, names=tuple(map(_escape_seqid, part.seqid.names))).tolist()
        sides = np.where(part.strand < 0, [part.partial3, part.partial5], [part.partial5, part.partial3])
        arrays = part.start + 1, part.end, part.strand, part.phase, part.score, *sides
        rows = zip(seqids, part.attributes.tolist(), *map(np.ndarray.tolist, arrays), tags, strict=False)
        for seqid, code, first, end, strand, phase, score, left, right, tag in rows:
            span = f"{first}\t{end}\t{'.' if score != score else format(score, '.6g')}\t{STRAND_SYMBOLS[strand]}"
            ends = f";partial=true{_format_partial_ends(first, end, left, right)}" if left or right else ""
            yield (
                f"{topologies.pop(seqid, '')}{seqid}\t{FRAMESCOPE_SOURCE}\tgene\t{span}\t.\t"
                f"ID=gene-{tag};locus_tag={tag}{ends}\n"
                f"{seqid}\t{FRAMESCOPE_SOURCE}\tCDS\t{span}\t{phase}\t"
                f"ID=cds-{tag};Parent=gene-{tag};locus_tag={tag};{code}{ends}\n"
            )


def _write_linked_features(request: WriteRequest) -> Iterator[str]:
    ids = NodeIdAllocator()
    for name, nodes in link_sequences(request.genome, request):
        ids.assign_ids(nodes)
        sequence, seqid = request.genome[name], _escape_seqid(name)
        if any(not node.feature.source for node in nodes):  # The header marks these rows as those of a flat file.
            for line in sequence.header.splitlines():
                yield f"{HEADER_COMMENT} {seqid} {to_single_line(line)}\n"
        if sequence.circular:
            unwrap_children(nodes, sequence.length)
        landmark = _find_landmark(nodes, sequence) if sequence.circular else None
        if landmark:
            yield from _write_node(seqid, landmark, (("Is_circular", "true"),))
        elif sequence.circular:
            yield _format_topology_row(sequence, ids.allocate_id(name))
        for node in nodes:
            if node is not landmark:
                yield from _write_node(seqid, node)


def _find_landmark(nodes: list[Node], sequence: Sequence) -> Node | None:
    """Return the node that represents the whole of `sequence`, if there is one."""
    full_length = (node for node in nodes if node.feature.pieces[0][:2] == (0, sequence.length))
    return next((node for node in full_length if node.feature.kind in _LANDMARK_KINDS), None)


def _write_node(seqid: str, node: Node, extra_attributes: Qualifiers = ()) -> Iterator[str]:
    """Yield a row for each piece or, for a transcript, one row and the exon rows that it lacks."""
    feature, implied_exons = node.feature, []
    pieces, is_cds, is_ordered = feature.pieces, feature.kind == "CDS", is_collinear(feature.pieces)
    exons = {exon.pieces[0] for exon in node.get_children("exon")}
    if is_ordered and (node.rank == TRANSCRIPT or (node.rank == PART and exons == set(pieces))):
        if len(pieces) > 1 or (feature.kind == "mRNA" and not exons):
            implied_exons = [piece for piece in pieces if piece not in exons]
        pieces = (Piece(feature.start, feature.end, feature.strand),)
    text, phases = _format_attributes(node, extra_attributes), _compute_phases(pieces, feature.phase)
    if len(pieces) > 1 and not (is_cds and is_ordered):
        text += ";" + FILE_ORDER_MARK.decode()
    if is_cds and not is_ordered and not _has_positional_phases(pieces, phases):
        for key, substitute in TRANS_SPLICED_KEYS.items():
            text = f";{text}".replace(f";{key}=", f";{substitute}=")[1:]
    head, score = f"{seqid}\t{_format_source_and_type(feature.source, feature.kind)}", format_score(feature)
    marked = mark_outer_ends(pieces, feature.partial5, feature.partial3)
    for index, ((start, end, strand), *partials) in enumerate(marked):
        left, right = partials[::-1] if strand < 0 else partials
        first = max(min(start + 1, end), 1)  # A site between two bases is written as the base on its left.
        ends, phase = _format_partial_ends(first, end, left, right), phases[index] if is_cds else "."
        yield f"{head}\t{first}\t{max(end, 1)}\t{score}\t{STRAND_SYMBOLS[strand]}\t{phase}\t{text}{ends}\n"
    parent = escape_text(node.id) if implied_exons else ""
    for start, end, strand in implied_exons:
        yield f"{seqid}\t.\texon\t{start + 1}\t{end}\t.\t{STRAND_SYMBOLS[strand]}\t.\tParent={parent}\n"


def _compute_phases(pieces: Iterable[Piece], phase: int) -> list[int]:
    """Return the phase of each piece, given the `phase` of the first."""
    phases = []
    for piece in pieces:
        phases.append(phase)
        phase = get_next_phase(piece, phase)
    return phases


def _has_positional_phases(pieces: tuple[Piece, ...], phases: list[int]) -> bool:
    """Whether `phases` follow from the pieces' positions. Validators assume so, but trans-splicing breaks it."""
    pairs = sorted(zip(pieces, phases, strict=True))
    pairs = pairs[::-1] if pairs[0][0].strand < 0 else pairs
    return _compute_phases((piece for piece, _ in pairs), pairs[0][1]) == [phase for _, phase in pairs]


def format_score(feature: Feature) -> str:
    return "." if feature.score is None else f"{feature.score:.6g}"


def _escape_seqid(name: str) -> str:
    return quote(name, safe=":^*$@!+?|") if _UNSAFE_CHARACTER.search(name) else name


@lru_cache(1024)
def _format_source_and_type(source: str, kind: str) -> str:
    return f"{escape_text(source) or '.'}\t{escape_text(get_term(kind))}"


def _format_partial_ends(first: int, end: int, left: bool, right: bool) -> str:
    return f";start_range=.,{first}" * left + f";end_range={end},." * right


def _format_topology_rows(request: WriteRequest, features: Features) -> dict[str, str]:
    """Return the `Is_circular` row of each circular sequence of `features`, by escaped seqid."""
    sequences = map(request.genome.__getitem__, features.seqid.count_rows())
    return {_escape_seqid(s.name): _format_topology_row(s, s.name) for s in sequences if s.circular}


def _format_topology_row(sequence: Sequence, row_id: str) -> str:
    attributes = f"ID={escape_text(row_id)};Is_circular=true"
    return f"{_escape_seqid(sequence.name)}\t.\tregion\t1\t{sequence.length}\t.\t+\t.\t{attributes}\n"


def _format_attributes(node: Node, extra_attributes: Qualifiers = ()) -> str:
    is_partial = node.feature.partial5 or node.feature.partial3
    dropped_keys = _GENERATED_KEYS | _PARTIAL_KEYS if is_partial else _GENERATED_KEYS
    pairs = [("ID", node.id)] if node.id else []
    pairs += [("Parent", parent.id) for parent in node.parents]
    pairs += [("parent_id", name) for name in node.unresolved_parents if name.strip()]
    pairs += [pair for pair in to_gff_attributes(node.feature) if pair[0] not in dropped_keys]
    text = pack_qualifiers([*pairs, *extra_attributes, *[("partial", "true")] * is_partial])
    # Spaces separate the fields of a target, so those in its name must be escaped.
    return (_TARGET_NAME.sub(lambda match: match[0].replace(" ", "%20"), text) if "Target=" in text else text) or "."

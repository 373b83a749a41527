"""Writes GTF 2.2, in which a CDS ends before its stop codon."""

from collections.abc import Iterator
from functools import lru_cache

from guiapp.formats.export_hierarchy import IdAllocator, Node, NodeIdAllocator, link_sequences
from guiapp.formats.gff.gff3_writer import format_score
from guiapp.formats.io.placeholder import has_bases
from guiapp.formats.io.text import format_comments, to_single_line, to_single_token
from guiapp.formats.sequence_ontology import get_term
from guiapp.formats.write_request import WriteRequest
from guiapp.genome.feature import STRAND_SYMBOLS, Feature, get_next_phase, is_collinear, slice_pieces, splice_bases
from guiapp.genome.hierarchy import GENE, TRANSCRIPT
from guiapp.genome.protein import get_feature_code, is_stop
from guiapp.genome.sequence import Sequence

type _Row = tuple[str, tuple[int, int, int], int | str]  # A type, a piece and a phase.

_DROPPED_KEYS = frozenset({"ID", "Parent", "gene_id", "transcript_id", "translation", ""})


def write_gtf(request: WriteRequest) -> Iterator[str]:
    yield format_comments(request.comments)
    ids = NodeIdAllocator()
    for seqid, nodes in link_sequences(request.genome, request):
        ids.assign_ids(nodes)
        sequence, omitted = request.genome[seqid], _find_redundant_exons(nodes)
        yield from (_format_node(node, sequence, ids) for node in nodes if node not in omitted)


def _find_redundant_exons(nodes: list[Node]) -> set[Node]:
    """A flat file's exon has no parent, and would become a second gene beside the transcript that has it."""
    if not (exons := [node for node in nodes if node.feature.kind == "exon" and not node.parents]):
        return set()
    spliced = (node.feature for node in nodes if node.rank == TRANSCRIPT or node.feature.kind == "CDS")
    written_pieces = {piece for feature in spliced for piece in feature.pieces}
    return {exon for exon in exons if exon.feature.pieces[0] in written_pieces}


def _format_node(node: Node, sequence: Sequence, ids: IdAllocator) -> str:
    feature, is_cds = node.feature, node.feature.kind == "CDS"
    if node.rank == GENE:
        return _format_rows(feature, [_get_span_row(feature, "gene")], _get_gene_id(node), "")
    rows = _list_cds_rows(feature, sequence) if is_cds else []
    transcripts = [parent for parent in node.parents if parent.rank == TRANSCRIPT]
    if node.rank == TRANSCRIPT or (is_cds and not transcripts):
        exons = [] if node.get_children("exon") else [("exon", piece, ".") for piece in feature.pieces]
        rows = [_get_span_row(feature, "transcript"), *exons, *rows]
        return _format_rows(feature, rows, _get_gene_id(node), _get_transcript_id(node))
    rows, texts = rows if is_cds else [(_format_kind(feature.kind), piece, ".") for piece in feature.pieces], []
    for transcript in transcripts or [node]:
        transcript.id = transcript.id or ids.allocate_id(feature.kind)
        if feature.kind not in ("start_codon", "stop_codon") or not transcript.get_children("CDS"):
            texts.append(_format_rows(feature, rows, _get_gene_id(transcript), _get_transcript_id(transcript)))
    return "".join(texts)


def _get_gene_id(node: Node) -> str:
    while node.parents:
        node = node.parents[0]
    tag = node.rank > GENE and (node.feature.get("locus_tag") or node.feature.get("gene"))
    return node.feature.get("gene_id") or tag or node.id.removeprefix("gene-")


def _get_transcript_id(node: Node) -> str:
    transcript_id = node.feature.get("transcript_id")
    return transcript_id if transcript_id and node.id.endswith(transcript_id) else node.id


def _get_span_row(feature: Feature, kind: str) -> _Row:
    return kind, (feature.start, feature.end, feature.strand), "."


def _list_cds_rows(cds: Feature, sequence: Sequence) -> list[_Row]:
    size, pieces = cds.size, cds.pieces
    may_have_stop = not cds.partial3 and size - cds.phase > 3 and (size - cds.phase) % 3 == 0
    stop = slice_pieces(pieces, size - 3, size) if may_have_stop else ()
    if stop and has_bases(sequence) and not is_stop(splice_bases(stop, sequence), get_feature_code(cds, sequence)):
        stop = ()
    start = () if cds.partial5 or cds.phase else slice_pieces(pieces, 0, 3)
    coding = slice_pieces(pieces, 0, size - 3 if stop else size)
    rows: list[_Row] = []
    for kind, parts, phase in (("CDS", coding, cds.phase), ("start_codon", start, 0), ("stop_codon", stop, 0)):
        for piece in parts:
            rows.append((kind, piece, phase))
            phase = get_next_phase(piece, phase)
    return rows


def _format_rows(feature: Feature, rows: list[_Row], gene_id: str, transcript_id: str) -> str:
    """A site between two bases is written as the base on its left."""
    head, score = _format_head(feature.seqid, feature.source), format_score(feature)
    attributes = _format_attributes(feature, gene_id, transcript_id)
    return "".join([
        f"{head}\t{kind}\t{start + 1 if start < end else end or 1}\t{end or 1}\t{score}\t"
        f"{STRAND_SYMBOLS[strand]}\t{phase}\t{attributes}\n"
        for kind, (start, end, strand), phase in rows
    ])  # fmt: skip


@lru_cache(1024)
def _format_kind(kind: str) -> str:
    return to_single_token(get_term(kind))


@lru_cache(1024)
def _format_head(seqid: str, source: str) -> str:
    return f"{to_single_token(seqid)}\t{to_single_token(source) or '.'}"


def _format_attributes(feature: Feature, gene_id: str, transcript_id: str) -> str:
    pairs = [("gene_id", gene_id), ("transcript_id", transcript_id)]
    pairs += [pair for pair in feature.qualifiers if pair[0] not in _DROPPED_KEYS]
    if feature.kind == "CDS" and (feature.partial5 or feature.partial3):  # These are GENCODE's tags.
        ends = ("cds_start_NF", feature.partial5), ("cds_end_NF", feature.partial3)
        pairs += [("tag", tag) for tag, is_partial in ends if is_partial and ("tag", tag) not in pairs]
    if not is_collinear(feature.pieces):
        pairs.append(("piece_order", "listed"))
    # GTF has no way to escape a quotation mark.
    return to_single_line(" ".join([f'{_sanitise_key(key)} "{value.replace('"', "'")}";' for key, value in pairs]))


@lru_cache(1024)
def _sanitise_key(key: str) -> str:
    return to_single_token(key).replace(";", "_").replace('"', "'")

"""Writes BED6 and BED12."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from guiapp.formats.export_hierarchy import is_new_gene, link_sequences
from guiapp.formats.insdc.location import LOCATION_KEY, is_site, split_at_origin
from guiapp.formats.io.text import format_comments, to_single_token
from guiapp.formats.simple_features import has_simple_ranges, iter_row_batches
from guiapp.formats.write_request import WriteRequest
from guiapp.genome.feature import FRAMESCOPE_SOURCE, STRAND_SYMBOLS, TRANSCRIPT_PARTS, Feature, Piece, trim_pieces
from guiapp.genome.features import Features
from guiapp.genome.hierarchy import CODING_TRANSCRIPTS, TRANSCRIPT
from guiapp.genome.isoform_names import get_isoform_suffix


def write_bed(request: WriteRequest) -> Iterator[str]:
    """Yield BED6, or BED12 if any feature is a CDS or has several pieces."""
    is_bed12 = request.has_cds() or any((part.piece_count > 1).any() for part in request.parts)
    yield format_comments(request.comments)
    if is_bed12:
        yield from _write_lines(request, is_bed12)
        return
    for part in request.parts:
        may_have_sites = LOCATION_KEY.encode() in part.attributes.buffer
        if has_simple_ranges(part) and not may_have_sites and not _has_origin_crossing(request, part):
            yield from _write_simple_lines(part)
        else:
            yield from _write_lines(replace(request, parts=[part]), is_bed12)


def _has_origin_crossing(request: WriteRequest, features: Features) -> bool:
    lengths = np.fromiter(map(request.get_circular_length, features.seqid.names), np.int64)
    return bool(((lengths > 0)[features.seqid.index] & (features.end > lengths[features.seqid.index])).any())


def _write_simple_lines(features: Features) -> Iterator[str]:
    features = replace(features, score=np.nan_to_num(features.score).clip(0, 1000).round().astype(np.int64))
    for rows in iter_row_batches(features, to_single_token, lambda f: (_format_name(f), STRAND_SYMBOLS[f.strand])):
        yield "".join(
            [f"{seqid}\t{a}\t{b}\t{name}\t{score}\t{strand}\n" for seqid, a, b, score, (name, strand) in rows]
        )


def _format_name(feature: Feature) -> str:
    return to_single_token((feature.label or feature.kind) + get_isoform_suffix(feature)) or "."


def _is_predicted(feature: Feature) -> bool:
    return feature.kind in ("mRNA", "CDS") and feature.source == FRAMESCOPE_SOURCE and feature.score is not None


def _write_lines(request: WriteRequest, is_bed12: bool) -> Iterator[str]:
    for feature, cds in _iter_with_cds(request):
        # A confidence is scaled to the range of BED scores.
        scale = 1000 if is_new_gene(feature) or _is_predicted(feature) else 1
        score = round(min(max((feature.score or 0) * scale, 0), 1000))
        middle = f"{_format_name(feature if feature.label else cds)}\t{score}\t{STRAND_SYMBOLS[feature.strand]}"
        seqid, length = to_single_token(feature.seqid), request.get_circular_length(feature.seqid)
        pieces = split_at_origin(feature.pieces, length)
        if is_site(feature):
            pieces = (pieces[0]._replace(start=pieces[0].end),)
        if is_bed12:  # BED has no phase, so the thick range starts at the first whole codon.
            cds_pieces = split_at_origin(cds.pieces, length) if cds.kind == "CDS" else ()
            yield _format_bed12(seqid, pieces, trim_pieces(cds_pieces, cds.phase, 0), middle)
        else:
            yield from (f"{seqid}\t{start}\t{end}\t{middle}\n" for start, end, _ in pieces)


def _iter_with_cds(request: WriteRequest) -> Iterator[tuple[Feature, Feature]]:
    """Yield each line's feature with its CDS, or with itself. A transcript's line also represents its parts."""
    if not any(part.kind.is_in(*CODING_TRANSCRIPTS).any() for part in request.parts):
        yield from ((feature, feature) for feature in request)
        return
    for seqid, nodes in link_sequences(request.genome, request):
        features = [node.feature for node in nodes if not node.is_implied]
        cds_by_id, omitted = {}, set()
        for node in (node for node in nodes if node.rank == TRANSCRIPT):
            omitted |= {id(part.feature) for part in node.children if part.feature.kind in TRANSCRIPT_PARTS}
            if _is_predicted(node.feature):  # A predicted gene without isoforms has no line either.
                omitted |= {id(gene.feature) for gene in node.parents}
            rna, cds = node.feature, node.get_children("CDS")
            wraps = 0 < request.get_circular_length(seqid) < rna.end
            if len(cds) == 1 and not wraps and rna.clip_pieces(cds[0].start, cds[0].end) == cds[0].pieces:
                cds_by_id[id(rna)] = cds[0]
        omitted |= {id(cds_by_id[id(feature)]) for feature in features if id(feature) in cds_by_id}
        yield from ((f, cds_by_id.get(id(f), f)) for f in features if id(f) not in omitted)


def _format_bed12(seqid: str, pieces: tuple[Piece, ...], thick: tuple[Piece, ...], middle: str) -> str:
    """`middle` holds the name, score and strand columns."""
    blocks: list[tuple[int, int]] = []
    for start, end, _ in sorted(pieces):  # Blocks must not overlap, but the pieces of a frameshift do.
        if blocks and start < blocks[-1][1]:
            blocks[-1] = blocks[-1][0], max(end, blocks[-1][1])
        else:
            blocks.append((start, end))
    start, end = blocks[0][0], blocks[-1][1]
    low, high = (min(thick).start, max(piece.end for piece in thick)) if thick else (start, start)
    sizes, offsets = ",".join([str(b - a) for a, b in blocks]), ",".join([str(a - start) for a, _ in blocks])
    return f"{seqid}\t{start}\t{end}\t{middle}\t{low}\t{high}\t0\t{len(blocks)}\t{sizes}\t{offsets}\n"

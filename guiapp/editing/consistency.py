"""Derives all that follows from a gene's exons and CDS: its span, part rows, translation and links."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from guiapp.editing.change_sets import ChangeSet, EditError
from guiapp.editing.gene import Gene, Transcript
from guiapp.editing.intervals import Intervals, clip_intervals, list_gaps, to_intervals, to_pieces
from guiapp.formats.insdc.location import LOCATION_KEY
from guiapp.formats.sequence_ontology import get_id_prefix
from guiapp.genome.feature import Feature, Piece, trim_pieces
from guiapp.genome.incomplete_stops import update_incomplete_stop
from guiapp.genome.isoform_names import SUPPORT_KEYS
from guiapp.genome.protein import translate_feature
from guiapp.genome.sequence import Sequence

LINK_KEYS = "ID", "Parent"
GENE_KEYS = "locus_tag", "gene"  # All rows of one gene must agree on them.
_LOCATION_KEYS = LOCATION_KEY, "partial", "start_range", "end_range", *SUPPORT_KEYS
_PART_KEYS = "Parent", "gene_id", "transcript_id", *GENE_KEYS  # A new part row copies these from a sibling.
_new_ids = count(1 << 30)  # Beyond the row numbers of any gene, so that each new row has a distinct `id`.


def with_qualifier(feature: Feature, key: str, value: str | None) -> Feature:
    """Set the only value of `key`, in its present position if it has one. None removes the qualifier."""
    index = next((i for i, pair in enumerate(feature.qualifiers) if pair[0] == key), len(feature.qualifiers))
    others = [pair for pair in feature.qualifiers if pair[0] != key]
    others[index:index] = [] if value is None else [(key, value)]
    return replace(feature, qualifiers=tuple(others))


def without_qualifiers(feature: Feature, *keys: str) -> Feature:
    return replace(feature, qualifiers=tuple(pair for pair in feature.qualifiers if pair[0] not in keys))


def with_pieces(feature: Feature, pieces: tuple[Piece, ...], partials: tuple[bool, bool] | None = None) -> Feature:
    """Move `feature`, and drop the qualifiers that restate its old location. `partials` is (5', 3')."""
    partial5, partial3 = partials or (feature.partial5, feature.partial3)
    moved = replace(feature, pieces=pieces, partial5=partial5, partial3=partial3)
    return feature if moved == feature else without_qualifiers(moved, *_LOCATION_KEYS)


def copy_row(feature: Feature, *dropped_keys: str) -> Feature:
    """Return `feature` as a new, unlinked row."""
    return replace(without_qualifiers(feature, *LINK_KEYS, *dropped_keys), id=next(_new_ids), parent=-1)


def make_container(kind: str, child: Feature, pieces: tuple[Piece, ...]) -> Feature:
    """Return a new gene or transcript row for `child`."""
    qualifiers = tuple(pair for pair in child.qualifiers if pair[0] in (*GENE_KEYS, "gene_id"))
    return copy_row(replace(child, kind=kind, pieces=pieces, phase=0, score=None, qualifiers=qualifiers))


def build_changes(before: list[Gene], after: list[Gene], selected: Feature | None = None) -> ChangeSet:
    """Make each gene of `after` consistent, and return the difference from `before`.

    The row with the `id` of `selected` is selected afterwards; by default, that is the row selected before.
    """
    old_rows = [row for gene in before for row in gene.rows]
    old_by_id = {row.id: row for row in old_rows}
    rows = [row for gene in after for row in _list_consistent_rows(gene, old_by_id)]
    selected_id = (selected or before[0].selected).id
    fallback = next((t.main.id for gene in after for t in gene.transcripts), None)
    rows_by_id: dict[int | None, Feature] = {row.id: row for row in rows}
    return ChangeSet.from_rows(old_rows, rows, rows_by_id.get(selected_id) or rows_by_id.get(fallback))


def _list_consistent_rows(gene: Gene, old_rows: dict[int, Feature]) -> list[Feature]:
    transcripts = tuple(_update_transcript(transcript, gene.sequence, old_rows) for transcript in gene.transcripts)
    gene = replace(gene, transcripts=transcripts)
    if len({transcript.main.strand for transcript in transcripts}) > 1 and _has_new_strand(transcripts, old_rows):
        raise EditError("The isoforms of a gene must lie on one strand. Duplicate this one as a new gene instead.")
    if gene.row:
        inner_ids = {row.id for row in gene.rows} - {gene.row.id}
        children = [transcript.row or transcript.main for transcript in transcripts]
        children += [row for row in gene.others if row.parent not in inner_ids]
        old_children = [row for row in old_rows.values() if row.parent == gene.row.id]
        if children and _list_locations(children) != _list_locations(old_children):
            gene = replace(gene, row=_fit_gene_row(gene.row, children, old_children))
    if _needs_links(gene, old_rows):
        gene = _link_rows(gene)
    rows = [gene.row, *(row for transcript in gene.transcripts for row in (transcript.row, transcript.cds))]
    return [*filter(None, rows), *_combine_shared_parts(gene, old_rows), *gene.others]


def _has_new_strand(transcripts: tuple[Transcript, ...], old_rows: dict[int, Feature]) -> bool:
    return any(t.main.strand != old_rows.get(t.main.id, t.main).strand for t in transcripts)


def _list_locations(rows: list[Feature]) -> list[object]:
    return [(row.id, row.pieces, row.partial5, row.partial3) for row in sorted(rows, key=lambda row: row.id)]


def _fit_gene_row(row: Feature, children: list[Feature], old_children: list[Feature]) -> Feature:
    """An end that lay beyond all the children, as when a gene includes its promoter, moves only outwards."""
    left, right = min(children, key=lambda child: child.start), max(children, key=lambda child: child.end)
    start, end, strand = left.start, right.end, children[0].strand
    if old_children and strand == row.strand and start < row.end and end > row.start:
        start = min(start, row.start) if all(row.start < child.start for child in old_children) else start
        end = max(end, row.end) if all(row.end > child.end for child in old_children) else end
    first, last = (right, left) if strand < 0 else (left, right)
    is_trans_spliced = len({piece.strand for piece in children[0].pieces}) > 1
    pieces = children[0].pieces if is_trans_spliced else (Piece(start, end, strand),)
    return with_pieces(row, pieces, (first.partial5, last.partial3))


def _update_transcript(transcript: Transcript, sequence: Sequence, old_rows: dict[int, Feature]) -> Transcript:
    row, cds = transcript.row, transcript.cds
    if cds and _get_translation_inputs(cds) != _get_translation_inputs(old_rows.get(cds.id)):
        restated = update_incomplete_stop(cds, old_rows.get(cds.id, cds), sequence)
        transcript = replace(transcript, cds=update_translation(restated, sequence))
    has_moved = any(new.id not in old_rows or new.pieces != old_rows[new.id].pieces for new in (row, cds) if new)
    has_lost_cds = not cds and row and any(old.kind == "CDS" and old.parent == row.id for old in old_rows.values())
    return replace(transcript, parts=tuple(_fit_parts(transcript))) if has_moved or has_lost_cds else transcript


def _get_translation_inputs(cds: Feature | None) -> object:
    if not cds:
        return None
    qualifiers = [pair for pair in cds.qualifiers if pair[0] in ("transl_table", "transl_except")]
    return cds.kind, cds.pieces, cds.phase, cds.partial5, cds.partial3, qualifiers, cds.is_pseudo


def update_translation(cds: Feature, sequence: Sequence) -> Feature:
    """Restate `codon_start` and `translation`. The writers derive them for a CDS that is not from a flat file."""
    if cds.get("codon_start"):
        cds = with_qualifier(cds, "codon_start", str(cds.phase + 1))
    if cds.source and not cds.get("translation"):
        return cds
    residues = "" if cds.is_pseudo else translate_feature(cds, sequence)
    return with_qualifier(cds, "translation", residues if residues and "*" not in residues else None)


def _fit_parts(transcript: Transcript) -> Iterator[Feature]:
    """Yield the part rows for the transcript's present structure, of the kinds that it had before."""
    by_kind, strand = defaultdict[str, list[Feature]](list), transcript.main.strand
    for part in transcript.parts:
        by_kind[part.kind].append(part)
    for kind, parts in by_kind.items():
        intervals = _get_part_intervals(kind, transcript)
        if any(len(part.pieces) > 1 for part in parts):  # The file joins them in one row.
            yield from [with_pieces(parts[0], to_pieces(intervals, strand))] if intervals else []
            continue
        template, unused = parts[0], sorted(parts, key=lambda part: to_intervals(part)[0] in intervals)
        for start, end in intervals:
            overlapping = [part for part in unused if part.start < end and part.end > start]
            exact = [part for part in overlapping if (part.start, part.end) == (start, end)]
            if overlapping:
                unused.remove(row := (exact or overlapping)[0])
            else:
                qualifiers = tuple(pair for pair in template.qualifiers if pair[0] in _PART_KEYS)
                row = replace(copy_row(template), qualifiers=qualifiers)
            yield with_pieces(row, (Piece(start, end, strand),))


def _get_part_intervals(kind: str, transcript: Transcript) -> Intervals:
    exons, cds = transcript.exons, transcript.cds
    if kind in ("exon", "intron"):
        return exons if kind == "exon" else list_gaps(exons)
    if not cds:
        return []
    if kind == "start_codon":
        return [] if cds.partial5 else sorted(piece[:2] for piece in trim_pieces(cds.pieces, 0, cds.size - 3))
    if kind == "stop_codon":
        return [] if cds.partial3 else sorted(piece[:2] for piece in trim_pieces(cds.pieces, max(cds.size - 3, 0), 0))
    left, right = clip_intervals(exons, 0, cds.start), clip_intervals(exons, cds.end, exons[-1][1])
    if kind == "UTR":
        return left + right
    return left if kind.startswith(("5", "five")) == (cds.strand >= 0) else right


def _needs_links(gene: Gene, old_rows: dict[int, Feature]) -> bool:
    """Whether tags and locations alone, as in a GenBank file, would not give the hierarchy."""
    rows = gene.rows
    if len(rows) < 2:
        return False
    has_new_structure = any(row.id not in old_rows or row.pieces != old_rows[row.id].pieces for row in rows)
    tags = {row.get("locus_tag") or row.get("gene") for row in rows}
    has_new_parts = any(t.parts and t.row and t.row.id not in old_rows for t in gene.transcripts)
    is_ambiguous = has_new_parts or (len(gene.transcripts) > 1 and has_new_structure)
    return is_ambiguous or len(tags) > 1 or "" in tags or any(row.get(key) for row in rows for key in LINK_KEYS)


def _link_rows(gene: Gene) -> Gene:
    """Give each gene and transcript row an `ID`, and each child its `Parent`."""
    used_ids, first = {row.get("ID") for row in gene.rows}, gene.rows[0]
    names = map(gene.get_qualifier, ("locus_tag", "gene_id", "ID"))
    name = next(filter(None, names), f"{first.seqid}-{first.start + 1}")

    def link_row(row: Feature, parent: Feature | None, needs_id: bool = True) -> Feature:
        if needs_id and not row.get("ID"):
            ids = (get_id_prefix(row.kind) + name + (f"-{number}" if number > 1 else "") for number in count(1))
            used_ids.add(new_id := next(candidate for candidate in ids if candidate not in used_ids))
            row = replace(row, qualifiers=(("ID", new_id), *row.qualifiers))
        # A parent within the gene, such as the mRNA of a second CDS, stays.
        is_linked = any(key == "Parent" and value in used_ids for key, value in row.qualifiers)
        return with_qualifier(row, "Parent", parent.get("ID")) if parent and not is_linked else row

    gene_row, transcripts = gene.row and link_row(gene.row, None), []
    for transcript in gene.transcripts:
        row, cds = transcript.row and link_row(transcript.row, gene_row), transcript.cds
        if cds and row and cds.get("Parent") != row.get("ID") and not _is_shared(cds):
            cds = with_qualifier(cds, "Parent", row.get("ID"))
        cds = cds and link_row(cds, row or gene_row, needs_id=not cds.get("Parent") or len(gene.transcripts) > 1)
        transcripts.append(Transcript(row, cds, tuple(link_row(part, row, False) for part in transcript.parts)))
    others = tuple(link_row(row, gene_row, needs_id=False) for row in gene.others)
    return replace(gene, row=gene_row, transcripts=tuple(transcripts), others=others)


def _is_shared(row: Feature) -> bool:
    return sum(key == "Parent" for key, _ in row.qualifiers) > 1


def _combine_shared_parts(gene: Gene, old_rows: dict[int, Feature]) -> Iterator[Feature]:
    """Yield each part row once. A transcript that changes a row which it shared gets a copy of its own."""
    versions = defaultdict[int, dict[Feature, list[str]]](dict)
    for transcript in gene.transcripts:
        for part in transcript.parts:
            versions[part.id].setdefault(part, []).append(transcript.row.get("ID") if transcript.row else "")
    for part_id, parents_by_version in versions.items():
        ordered = sorted(parents_by_version.items(), key=lambda item: item[0] != old_rows.get(part_id))
        for index, (part, parent_ids) in enumerate(ordered):
            if _is_shared(part) and sorted(parent_ids) != sorted(v for key, v in part.qualifiers if key == "Parent"):
                part = copy_row(part) if index else without_qualifiers(part, "Parent")
                part = replace(part, qualifiers=(*part.qualifiers, *(("Parent", name) for name in parent_ids)))
            yield part

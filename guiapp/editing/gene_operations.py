"""Operations that create, delete, copy, split and merge genes. `new_tag` is an unused locus tag."""

import re
from dataclasses import replace

from guiapp.editing.change_sets import ChangeSet, EditError
from guiapp.editing.consistency import GENE_KEYS, build_changes, copy_row, with_qualifier, without_qualifiers
from guiapp.editing.gene import Gene, Transcript
from guiapp.editing.intervals import MAX_POSITION, clip_intervals, merge_intervals, to_intervals, to_pieces, with_ends
from guiapp.editing.locations import check_pieces
from guiapp.editing.orf_genes import extend_to_stop, move_to_start
from guiapp.editing.structure import (
    change_transcript,
    check_transcript,
    delete_exon,
    delete_intron,
    with_cds,
    with_exons,
    with_gene_row,
    with_mrna,
)
from guiapp.formats.sequence_ontology import list_feature_types
from guiapp.genome.feature import FRAMESCOPE_SOURCE, Feature, is_collinear, trim_pieces
from guiapp.genome.hierarchy import is_gene, is_transcript
from guiapp.genome.isoform_names import SUPPORT_KEYS
from guiapp.genome.protein import get_feature_code, is_stop
from guiapp.genome.sequence import Sequence

# Qualifiers that identify one gene or product, and so must not be repeated on a copy.
_PRODUCT_ID_KEYS = "protein_id", "transcript_id", "orig_protein_id", "orig_transcript_id", "db_xref", "Dbxref", "Name"
_GENE_ID_KEYS = "locus_tag", "old_locus_tag", "gene_id", *_PRODUCT_ID_KEYS
_CODING_KEYS = "translation", "codon_start", "transl_table", "transl_except", "protein_id", "ribosomal_slippage"
_TYPE_NAME = re.compile(r"(?=.*[A-Za-z])[A-Za-z0-9-][A-Za-z0-9_'-]{0,79}")


def parse_feature_type(text: str) -> str:
    """Return the INSDC key or Sequence Ontology term `text`, with its standard capitals if it is a known one."""
    name = "_".join(text.split())
    if not _TYPE_NAME.fullmatch(name):
        raise EditError(f"{text!r} is not a feature type. Use one such as CDS, tRNA, terminator or misc_feature.")
    return next((known for known in list_feature_types() if known.lower() == name.lower()), name)


def needs_locus_tag(kind: str) -> bool:
    return kind == "CDS" or is_gene(kind) or is_transcript(kind)


def create_feature(feature: Feature, sequence: Sequence, new_tag: str) -> ChangeSet:
    """Add `feature`. A CDS or an RNA also gets a gene row, and `new_tag` unless it has a locus tag."""
    feature = replace(feature, pieces=check_pieces(feature.pieces, sequence), source=FRAMESCOPE_SOURCE)
    gene = _wrap_feature(copy_row(feature), sequence, new_tag)
    return build_changes([], [gene], gene.selected)


def delete_feature(gene: Gene) -> ChangeSet:
    """Delete the selected row. A CDS takes its transcript with it, and the last transcript its gene."""
    selected, transcript = gene.selected, gene.transcript
    if gene.is_gene_row_selected:
        return build_changes([gene], [])
    if transcript and gene.is_part_selected:
        return _delete_part(gene, transcript)
    transcripts = tuple(other for other in gene.transcripts if other is not transcript)
    if transcript and not transcripts:
        return build_changes([gene], [])
    deleted_ids, others = {row.id for row in transcript.rows} if transcript else {selected.id}, gene.others
    while children := {row.id for row in others if row.id in deleted_ids or row.parent in deleted_ids}:
        deleted_ids, others = deleted_ids | children, tuple(row for row in others if row.id not in children)
    return replace(build_changes([gene], [replace(gene, transcripts=transcripts, others=others)]), selected=None)


def duplicate_feature(gene: Gene, new_tag: str) -> ChangeSet:
    """Add a copy of the selected transcript as a new gene, or a copy of any other selected row."""
    if gene.is_selection_standalone:
        copy = _wrap_feature(copy_row(gene.selected, *_GENE_ID_KEYS), gene.sequence, new_tag)
    else:
        copy = _make_new_gene(gene, _copy_transcript(gene.require_transcript(), *_GENE_ID_KEYS, "gene"), new_tag)
    return build_changes([], [copy], copy.selected)


def change_type(gene: Gene, kind: str, new_tag: str) -> ChangeSet:
    """Change the type of the selected row. A transcript that becomes a noncoding RNA loses its CDS."""
    selected, transcript = gene.selected, gene.transcript

    def convert_row(row: Feature) -> Feature:
        dropped_keys = "gbkey", *(() if kind == "CDS" else _CODING_KEYS)
        if kind == "CDS" and not row.strand:
            raise EditError("A CDS needs a strand. Set the location first.")
        return replace(without_qualifiers(row, *dropped_keys), kind=kind, phase=0)

    if kind == selected.kind:
        return ChangeSet(selected=selected)
    if len(gene.rows) == 1:
        changed = _wrap_feature(convert_row(selected), gene.sequence, new_tag)
        return build_changes([gene], [changed], changed.selected)
    if gene.is_gene_row_selected:
        if not is_gene(kind):
            raise EditError(f"A gene that has other rows cannot become a {kind}. Change its CDS or transcript instead.")
        return build_changes([gene], [replace(gene, row=convert_row(selected))])
    if is_gene(kind) or gene.is_part_selected:
        raise EditError(f"This {selected.kind} is a part of a gene, and cannot become a {kind}.")
    transcripts = [other for other in gene.transcripts if other is not transcript]
    others = [row for row in gene.others if row.id != selected.id]
    if transcript and transcript.row and is_transcript(kind):
        cds = transcript.cds if kind in ("mRNA", "transcript") else None
        transcripts.append(replace(transcript, row=(row := convert_row(transcript.row)), cds=cds))
    else:
        row = convert_row(selected)
        row = without_qualifiers(row, "Parent") if transcript and transcript.row else row
        if kind == "CDS" or is_transcript(kind):
            transcripts.append(Transcript(cds=row) if kind == "CDS" else Transcript(row))
        else:
            others.append(row)
    return build_changes([gene], [replace(gene, transcripts=tuple(transcripts), others=tuple(others))], row)


def add_isoform(gene: Gene) -> ChangeSet:
    """Add a copy of the selected transcript to its gene, to be edited into another isoform."""
    transcript = gene.require_transcript()
    transcript = with_mrna(transcript) if transcript.cds else transcript
    copy, changed = _copy_transcript(transcript, *_PRODUCT_ID_KEYS), with_gene_row(gene.with_transcript(transcript))
    return build_changes([gene], [replace(changed, transcripts=(*changed.transcripts, copy))], copy.main)


def split_gene(gene: Gene, position: int, new_tag: str) -> ChangeSet:
    """Split a gene between two bases. The 5' part keeps its identity, and reads on to a stop codon.

    The 3' part becomes a new gene, from the nearest start codon in its frame.
    """
    main = gene.transcripts[0].main if gene.transcripts else gene.selected
    position += gene.sequence.circular_length * (position < min(row.start for row in gene.rows))
    if not gene.transcripts or not all(is_collinear(t.main.pieces) for t in gene.transcripts):
        raise EditError(f"This {gene.selected.kind} cannot be split. Duplicate it and set both locations.")
    sides = ((0, position), (position, MAX_POSITION))[:: main.strand or 1]
    heads, tails = ([half for t in gene.transcripts if (half := _cut_transcript(t, *side))] for side in sides)
    if not heads or not tails:
        raise EditError(f"Position {position:,} does not lie between coding bases of this gene.")
    heads = [_complete_cds(head, gene, needs_stop=True) for head in heads]
    tails = [_complete_cds(tail, gene, needs_stop=False) for tail in tails]
    copies = [_copy_transcript(tail, *_GENE_ID_KEYS, "gene") for tail in tails]
    new_genes = [_make_new_gene(gene, copy, new_tag) for copy in copies]
    distinct = {tuple(row.pieces for row in new.transcripts[0].rows): new.transcripts[0] for new in new_genes}
    new_gene = replace(new_genes[0], transcripts=tuple(distinct.values()))
    kept_ids = {row.id for row in (gene.row, *(row for head in heads for row in head.rows)) if row}
    others = tuple(row for row in gene.others if row.parent in kept_ids)
    return build_changes([gene], [replace(gene, transcripts=tuple(heads), others=others), new_gene])


def merge_genes(gene: Gene, other: Gene) -> ChangeSet:
    """Join the selected transcripts of two genes of one track. The result keeps the identity of `gene`.

    The stop codon and the UTRs between them are dropped. The other isoforms of `other` join `gene`.
    """
    if set(gene.rows) & set(other.rows):
        raise EditError("Choose two different genes to merge.")
    other = _renumber_rows(other)
    own, absorbed, strand = gene.require_transcript(), other.require_transcript(), gene.selected.strand
    if (own.main.seqid, strand, bool(own.cds)) != (absorbed.main.seqid, absorbed.main.strand, bool(absorbed.cds)):
        raise EditError("Only genes of one kind, on the same strand of the same sequence, can be merged.")
    if not (is_collinear(own.main.pieces) and is_collinear(absorbed.main.pieces)):
        raise EditError("A trans-spliced gene cannot be merged. Type the joined location instead.")
    left, right = sorted((own, absorbed), key=lambda transcript: transcript.main.start)
    if own.cds:
        first, last = (left.main, right.main)[::strand]
        coding = _join_coding_intervals(first, last, gene.sequence)
        start, end = coding[0][0], coding[-1][1]
        utrs = clip_intervals(left.exons, 0, start) + clip_intervals(right.exons, end, MAX_POSITION)
        merged = with_mrna(own) if absorbed.row else own
        merged = with_cds(merged, to_pieces(coding, strand), (first.partial5, last.partial3), first.phase)
        merged = with_exons(merged, merge_intervals(coding + utrs))
    else:
        merged = with_exons(own, merge_intervals(left.exons + right.exons))
    isoforms = [_adopt_transcript(t, gene) for t in other.transcripts if t is not absorbed]
    changed = gene.with_transcript(check_transcript(merged, gene.sequence))
    changed = replace(changed, transcripts=(*changed.transcripts, *isoforms))
    return build_changes([gene, other], [with_gene_row(changed) if isoforms or merged.row else changed])


def copy_gene(source: Gene, target: Gene | None, new_tag: str) -> ChangeSet:
    """Give `target` the structure of the transcript selected in `source`, keeping its product and IDs.

    Without a `target`, add the transcript as a new gene.
    """
    if source.is_selection_standalone:
        return create_feature(without_qualifiers(source.selected, *_GENE_ID_KEYS), source.sequence, new_tag)
    model = source.require_transcript()
    if not target:
        row, cds = (row and replace(row, source=FRAMESCOPE_SOURCE, score=None) for row in (model.row, model.cds))
        copy = _copy_transcript(Transcript(row, cds), *_GENE_ID_KEYS, "translation")
        gene = _make_new_gene(source, copy, new_tag)
        return build_changes([], [gene], gene.selected)
    target.require_cds()
    transcript, cds = target.require_transcript(), source.require_cds()
    transcript = with_cds(transcript, cds.pieces, (cds.partial5, cds.partial3), cds.phase)
    for key in ("pseudo", "ribosomal_slippage"):  # The copied location makes no sense without them.
        if cds.get(key) == "true":
            transcript = replace(transcript, cds=with_qualifier(transcript.main, key, "true"))
    if not transcript.main.get("transl_except"):
        exceptions = tuple(pair for pair in cds.qualifiers if pair[0] == "transl_except")
        transcript = replace(
            transcript, cds=replace(transcript.main, qualifiers=transcript.main.qualifiers + exceptions)
        )
    if model.row and (model.row.start, model.row.end) != (cds.start, cds.end):  # The source knows the UTRs.
        changed = with_gene_row(target.with_transcript(with_exons(with_mrna(transcript), model.exons)))
        return build_changes([target], [changed])
    return change_transcript(target, transcript)


def copy_start(source: Gene, target: Gene) -> ChangeSet:
    """Move the start of the CDS selected in `target` to that of the CDS selected in `source`."""
    model, cds, transcript = source.require_cds(), target.require_cds(), target.require_transcript()
    if model.strand != cds.strand:
        raise EditError("The two genes lie on opposite strands.")
    # The source's exons lead from its start to the first base that both code for.
    copied, own = to_intervals(model), to_intervals(cds)
    if cds.strand > 0:
        coding = clip_intervals(copied, 0, cds.start) + clip_intervals(own, model.start, MAX_POSITION)
        span = model.start, cds.end
    else:
        coding = clip_intervals(copied, cds.end, MAX_POSITION) + clip_intervals(own, 0, model.end)
        span = cds.start, model.end
    if span[0] >= span[1]:
        raise EditError("The copied start lies past the end of the gene.")
    pieces = to_pieces(with_ends(merge_intervals(coding), *span), cds.strand)
    return change_transcript(target, with_cds(transcript, pieces, (model.partial5, cds.partial3), model.phase))


def _wrap_feature(feature: Feature, sequence: Sequence, new_tag: str) -> Gene:
    """Return the gene that consists of `feature` and the gene row that it needs."""
    if not needs_locus_tag(feature.kind):
        return Gene(sequence, feature, others=(feature,))
    if feature.kind == "CDS" and not feature.strand:
        raise EditError("A CDS needs a strand.")
    feature = with_qualifier(feature, "locus_tag", feature.get("locus_tag") or new_tag)
    if is_gene(feature.kind):
        return Gene(sequence, feature, row=feature)
    transcript = Transcript(cds=feature) if feature.kind == "CDS" else Transcript(feature)
    if feature.kind == "CDS" and len(transcript.exons) > 1:
        transcript = with_mrna(transcript)
    return with_gene_row(Gene(sequence, feature, transcripts=(transcript,)))


def _copy_transcript(transcript: Transcript, *dropped_keys: str) -> Transcript:
    row, cds = (row and copy_row(row, *dropped_keys, *SUPPORT_KEYS) for row in (transcript.row, transcript.cds))
    return Transcript(row, cds, tuple(copy_row(part, *dropped_keys) for part in transcript.parts))


def _set_transcript_qualifier(transcript: Transcript, key: str, value: str | None) -> Transcript:
    row, cds = (row and with_qualifier(row, key, value) for row in (transcript.row, transcript.cds))
    return Transcript(row, cds, tuple(with_qualifier(p, key, value) if p.get(key) else p for p in transcript.parts))


def _make_new_gene(origin: Gene, transcript: Transcript, new_tag: str) -> Gene:
    transcript = _set_transcript_qualifier(transcript, "locus_tag", new_tag)
    if transcript.parts and transcript.row:  # Parts may have no tag, and then need an explicit link.
        transcript = replace(transcript, parts=tuple(with_qualifier(p, "locus_tag", new_tag) for p in transcript.parts))
    elif transcript.cds and len(transcript.exons) > 1:
        transcript = with_mrna(transcript)
    return with_gene_row(Gene(origin.sequence, transcript.main, transcripts=(transcript,)))


def _adopt_transcript(transcript: Transcript, gene: Gene) -> Transcript:
    """Return `transcript` with the names of `gene`."""
    for key in (*GENE_KEYS, "gene_id"):
        transcript = _set_transcript_qualifier(transcript, key, gene.get_qualifier(key) or None)
    return transcript


def _renumber_rows(gene: Gene) -> Gene:
    """Return `gene` with ids that no other gene in hand has."""
    new_ids = {row.id: copy_row(row).id for row in gene.rows}

    def renumber_row(row: Feature) -> Feature:
        return replace(row, id=new_ids[row.id], parent=new_ids.get(row.parent, -1))

    return replace(gene.map_rows(renumber_row), selected=renumber_row(gene.selected))


def _delete_part(gene: Gene, transcript: Transcript) -> ChangeSet:
    part = gene.selected
    if part.kind in ("exon", "intron"):
        return (delete_exon if part.kind == "exon" else delete_intron)(gene, part.start)
    if part.kind.endswith("_codon") or not (cds := transcript.cds):
        raise EditError(f"This {part.kind} follows from the CDS. Edit that instead.")
    span = (part.end, MAX_POSITION) if part.end <= cds.start else (0, part.start)
    return change_transcript(gene, with_exons(transcript, clip_intervals(transcript.exons, *span)))


def _cut_transcript(transcript: Transcript, start: int, end: int) -> Transcript | None:
    """Return the part of `transcript` within a range, or None if that holds less than a codon of it."""
    if sum(b - a for a, b in clip_intervals(to_intervals(transcript.main), start, end)) < 3:
        return None
    return with_exons(transcript, clip_intervals(transcript.exons, start, end))


def _complete_cds(transcript: Transcript, gene: Gene, needs_stop: bool) -> Transcript:
    """Give a CDS that was cut its missing stop or start codon, unless that would undo the cut."""
    cds, old_rows = transcript.cds, gene.rows
    complete = cds and cds not in old_rows and (extend_to_stop if needs_stop else move_to_start)(cds, gene.sequence)
    if complete and all((row.id, row.pieces) != (complete.id, complete.pieces) for row in old_rows):
        transcript = with_cds(transcript, complete.pieces, (complete.partial5, complete.partial3))
    return check_transcript(transcript, gene.sequence)


def _join_coding_intervals(first: Feature, last: Feature, sequence: Sequence) -> list[tuple[int, int]]:
    """Return the pieces of both, without the stop codon of `first` and without its codons that reach into `last`."""
    has_stop = is_stop(first.get_bases(sequence)[-3:], get_feature_code(first, sequence))
    shared = first.clip_pieces(last.start, MAX_POSITION) if first.strand > 0 else first.clip_pieces(0, last.end)
    overlap = sum(end - start for start, end, _ in shared)
    head = trim_pieces(first.pieces, 0, max(-(-overlap // 3) * 3, 3 * has_stop))
    return merge_intervals(piece[:2] for piece in (*head, *last.pieces))

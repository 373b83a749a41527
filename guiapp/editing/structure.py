"""Operations that change the location, exons or CDS of one transcript. Positions are 0-based and half-open."""

from dataclasses import replace

from guiapp.editing.change_sets import ChangeSet, EditError
from guiapp.editing.consistency import build_changes, make_container, with_pieces, with_qualifier
from guiapp.editing.gene import Gene, Transcript
from guiapp.editing.intervals import (
    Intervals,
    clip_intervals,
    list_gaps,
    merge_intervals,
    subtract_interval,
    to_intervals,
    to_pieces,
    with_ends,
)
from guiapp.editing.locations import check_pieces
from guiapp.editing.orf_genes import extend_to_stop, find_spliced_orf
from guiapp.formats.insdc.location import Location
from guiapp.genome.feature import MAX_SLIPPAGE_BASES, Feature, Piece, is_collinear, trim_pieces
from guiapp.genome.protein import get_feature_code, get_spliced_offset
from guiapp.genome.sequence import Sequence

_ORF_FLANK_BASES = 15_000  # How far an ORF may reach beyond a transcript end that has no UTR.


def set_location(gene: Gene, location: Location) -> ChangeSet:
    """Move the selected row. A gene row stands for its CDS or, without one, for its transcript."""
    selected, pieces = gene.selected, check_pieces(location.pieces, gene.sequence)
    partials = location.partial5, location.partial3
    if gene.is_selection_standalone:
        return _move_single_row(gene, with_pieces(selected, pieces, partials))
    transcript = gene.require_transcript()
    if gene.is_part_selected:
        return _move_part(gene, pieces)
    if not pieces[0].strand and transcript.cds:
        raise EditError("A CDS needs a strand.")
    if transcript.cds and not (transcript.row and transcript.row.id == selected.id):
        return change_transcript(gene, with_cds(transcript, pieces, partials))
    assert transcript.row
    if not transcript.cds:
        return change_transcript(gene, replace(transcript, row=with_pieces(transcript.row, pieces, partials)))
    if not is_collinear(pieces) or pieces[0].strand != transcript.cds.strand:
        raise EditError("A transcript must stay on the strand of its CDS. Move the CDS instead.")
    transcript = with_exons(transcript, merge_intervals(piece[:2] for piece in pieces))
    assert transcript.row
    return change_transcript(
        gene, replace(transcript, row=with_pieces(transcript.row, transcript.row.pieces, partials))
    )


def move_boundary(gene: Gene, position: int, target: int) -> ChangeSet:
    """Move the end of the CDS, or else the exon edge, that is at `position` to `target`."""
    if gene.is_selection_standalone:
        selected = gene.selected
        pieces = to_pieces(_move_edge(to_intervals(selected), position, target), selected.strand)
        return _move_single_row(gene, with_pieces(selected, check_pieces(pieces, gene.sequence)))
    transcript = gene.require_transcript()
    exons, cds = _get_exons(gene), transcript.cds
    if not (cds and position in (cds.start, cds.end)):
        return change_transcript(gene, with_exons(transcript, _move_edge(exons, position, target)))
    start, end = (target, cds.end) if position == cds.start else (cds.start, target)
    if start >= end:
        raise EditError("One end of a CDS cannot pass the other.")
    is_start_codon = (position == cds.start) == (cds.strand > 0)
    partials = cds.partial5 and not is_start_codon, cds.partial3 and is_start_codon
    if not gene.sequence.circular and target in (0, gene.sequence.length):
        partials = cds.partial5, cds.partial3
    return change_transcript(gene, with_cds(transcript, _project_cds(cds, with_ends(exons, start, end)), partials))


def add_exon(gene: Gene, start: int, end: int) -> ChangeSet:
    """Add an exon. It is coding within the CDS, and also beyond an end of the CDS that has no UTR."""
    transcript, exons = gene.require_transcript(), _get_exons(gene)
    start, end = _unwrap_range(gene, start, end)
    if merge_intervals([*exons, (start, end)]) == exons:
        raise EditError("The range already lies within an exon.")
    cds, new_exons = transcript.cds, merge_intervals([*exons, (start, end)])
    if not cds:
        return change_transcript(gene, with_exons(transcript, new_exons))
    left = new_exons[0][0] if cds.start == exons[0][0] else cds.start
    right = new_exons[-1][1] if cds.end == exons[-1][1] else cds.end
    return change_transcript(gene, with_exons(transcript, new_exons, (left, right)))


def add_utr(gene: Gene, start: int, end: int) -> ChangeSet:
    """Add an untranslated range outside the CDS, and an mRNA row if there is none."""
    transcript, cds, exons = gene.require_transcript(), gene.require_cds(), _get_exons(gene)
    start, end = _unwrap_range(gene, start, end)
    new_exons = merge_intervals([*exons, *subtract_interval([(start, end)], cds.start, cds.end)])
    if new_exons == exons:
        raise EditError("The range adds no untranslated bases. Select bases outside the transcript's exons and CDS.")
    transcript = check_transcript(with_exons(with_mrna(transcript), new_exons), gene.sequence)
    return build_changes([gene], [with_gene_row(gene.with_transcript(transcript))])


def delete_exon(gene: Gene, position: int) -> ChangeSet:
    """Delete the exon that holds the base at `position`."""
    exons = _get_exons(gene)
    exon = _find_interval(gene, exons, position, "an exon")
    if len(exons) == 1:
        raise EditError("This is the only exon. Delete the feature instead.")
    return change_transcript(gene, with_exons(gene.require_transcript(), subtract_interval(exons, *exon)))


def add_intron(gene: Gene, start: int, end: int) -> ChangeSet:
    exons, (start, end) = _get_exons(gene), _unwrap_range(gene, start, end)
    if not any(left < start < end < right for left, right in exons):
        raise EditError("An intron must lie inside one exon, with bases of the exon on both sides.")
    return change_transcript(gene, with_exons(gene.require_transcript(), subtract_interval(exons, start, end)))


def delete_intron(gene: Gene, position: int) -> ChangeSet:
    """Join the two exons around the base at `position`."""
    exons = _get_exons(gene)
    intron = _find_interval(gene, list_gaps(exons), position, "an intron")
    return change_transcript(gene, with_exons(gene.require_transcript(), merge_intervals([*exons, intron])))


def move_intron(gene: Gene, start: int, end: int) -> ChangeSet:
    """Replace the introns that overlap a range by an intron that is exactly that range."""
    exons, (start, end) = _get_exons(gene), _unwrap_range(gene, start, end)
    if not (introns := [(a, b) for a, b in list_gaps(exons) if a < end and b > start]):
        raise EditError("The range overlaps no intron of this transcript.")
    joined = merge_intervals([*exons, *introns])
    if not any(left < start and end < right for left, right in joined):
        raise EditError("An intron needs bases of an exon on both sides.")
    return change_transcript(gene, with_exons(gene.require_transcript(), subtract_interval(joined, start, end)))


def set_longest_orf(gene: Gene) -> ChangeSet:
    """Make the CDS the longest ORF of the spliced transcript. It may extend an end that has no UTR."""
    transcript, exons, sequence = gene.require_transcript(), _get_exons(gene), gene.sequence
    main, cds = transcript.main, transcript.cds
    if not main.strand or not (cds or main.kind in ("mRNA", "transcript")):
        raise EditError(f"An ORF needs a CDS or a stranded mRNA, not this {main.kind}.")
    flank = _ORF_FLANK_BASES
    if sequence.circular:
        flank = min(flank, (sequence.length - (exons[-1][1] - exons[0][0])) // 2)
    start = exons[0][0] - flank * bool(cds and cds.start == exons[0][0])
    end = exons[-1][1] + flank * bool(cds and cds.end == exons[-1][1])
    if not sequence.circular:
        start, end = max(start, 0), min(end, sequence.length)
    pieces = to_pieces(with_ends(exons, start, end), main.strand)
    orf = find_spliced_orf(sequence, pieces, (exons[0][0], exons[-1][1]), get_feature_code(main, sequence))
    if not orf:
        raise EditError("The transcript has no ORF with both a start and a stop codon.")
    if not cds:
        transcript = replace(transcript, cds=make_container("CDS", main, orf))
    transcript = with_cds(transcript, orf, (False, False))
    return change_transcript(gene, transcript, selected=transcript.cds)


def mark_frameshift(gene: Gene, position: int, shift: int) -> ChangeSet:
    """Let the ribosome slip by `shift` bases after the base at `position`, and read on to the next stop codon.

    With a `shift` of -1 that base is read twice, and with 1 the next base is skipped.
    """
    transcript, cds, sequence = gene.require_transcript(), gene.require_cds(), gene.sequence
    if not 0 < abs(shift) <= 2:
        raise EditError(f"A frameshift is -2, -1, 1 or 2 bases, not {shift}.")
    _get_exons(gene)  # Raises EditError for a trans-spliced CDS.
    length = get_spliced_offset(cds, position, sequence.circular_length) + 1
    if not 3 <= length < cds.size - max(shift, 0):
        raise EditError(f"Position {position + 1:,} is not inside the CDS.")
    pieces = trim_pieces(cds.pieces, 0, cds.size - length) + trim_pieces(cds.pieces, length + shift, 0)
    shifted = extend_to_stop(replace(cds, pieces=pieces), sequence, min_size=length + 1)
    if not shifted:
        raise EditError("The shifted frame has no stop codon before the end of the sequence.")
    transcript = replace(transcript, cds=with_qualifier(cds, "ribosomal_slippage", "true"))
    return change_transcript(gene, with_cds(transcript, shifted.pieces, (cds.partial5, False)))


def with_cds(
    transcript: Transcript, pieces: tuple[Piece, ...], partials: tuple[bool, bool], phase: int | None = None
) -> Transcript:
    """Move the CDS. The exons follow it, and keep their UTRs. Without `phase`, it keeps its reading frame."""
    old, row = transcript.cds, transcript.row
    assert old
    cds = _move_cds(old, pieces, partials)
    cds = cds if phase is None else replace(cds, phase=phase)
    if not row:
        return replace(transcript, cds=cds)
    if not is_collinear(pieces):
        return Transcript(with_pieces(row, pieces, partials), cds)
    exons, coding = transcript.exons, merge_intervals(to_intervals(cds), MAX_SLIPPAGE_BASES)
    if cds.strand == old.strand and cds.start < row.end and cds.end > row.start:
        coding += clip_intervals(exons, row.start, cds.start) if row.start < old.start else []
        coding += clip_intervals(exons, cds.end, row.end) if row.end > old.end else []
    return replace(transcript, row=_fit_transcript_row(row, merge_intervals(coding), cds), cds=cds)


def with_exons(transcript: Transcript, exons: Intervals, coding_span: tuple[int, int] | None = None) -> Transcript:
    """Replace the exons. The CDS covers those between its present ends, or within `coding_span`."""
    row, cds = transcript.row, transcript.cds
    if cds:
        if not (coding := clip_intervals(exons, *(coding_span or (cds.start, cds.end)))):
            raise EditError("This would leave the CDS with no bases.")
        cds = _move_cds(cds, _project_cds(cds, coding), (cds.partial5, cds.partial3))
    return replace(transcript, row=row and _fit_transcript_row(row, exons, cds), cds=cds)


def with_mrna(transcript: Transcript) -> Transcript:
    if transcript.row:
        return transcript
    cds = transcript.main
    return replace(transcript, row=make_container("mRNA", cds, to_pieces(transcript.exons, cds.strand)))


def with_gene_row(gene: Gene) -> Gene:
    """Add a gene row if there is none, unless the file groups transcripts by `gene_id` instead."""
    first = gene.transcripts[0]
    if gene.row or (first.row and first.row.get("gene_id")):
        return gene
    return replace(gene, row=make_container("gene", first.main, first.main.pieces))


def change_transcript(gene: Gene, transcript: Transcript, selected: Feature | None = None) -> ChangeSet:
    return build_changes([gene], [gene.with_transcript(check_transcript(transcript, gene.sequence))], selected)


def check_transcript(transcript: Transcript, sequence: Sequence) -> Transcript:
    """Return `transcript`, shifted so that it starts within `sequence`. Raises EditError if it does not fit."""
    outline = transcript.row or transcript.main
    shift = min(check_pieces(outline.pieces, sequence)).start - outline.start

    def shift_row(row: Feature) -> Feature:
        return with_pieces(row, tuple(Piece(a + shift, b + shift, strand) for a, b, strand in row.pieces))

    row, cds = transcript.row, transcript.cds
    if row and cds and cds.start + shift >= sequence.length:
        raise EditError("The origin cannot lie in a UTR. Rotate the sequence first.")
    return Transcript(row and shift_row(row), cds and shift_row(cds), transcript.parts)


def _move_cds(cds: Feature, pieces: tuple[Piece, ...], partials: tuple[bool, bool]) -> Feature:
    """Without a start codon, the phase keeps the reading frame of the bases that stay."""
    moved = with_pieces(cds, pieces, partials)
    phase = 0 if cds.partial5 and not moved.partial5 else cds.phase
    if (head := _get_5_prime_base(moved)) != (old_head := _get_5_prime_base(cds)):
        gained, lost = get_spliced_offset(moved, old_head), get_spliced_offset(cds, head)
        phase = (cds.phase + max(gained, 0) - max(lost, 0)) % 3 if moved.partial5 else 0
    return replace(moved, phase=phase)


def _get_5_prime_base(feature: Feature) -> int:
    start, end, strand = feature.pieces[0]
    return end - 1 if strand < 0 else start


def _project_cds(cds: Feature, coding: Intervals) -> tuple[Piece, ...]:
    """Return `coding` as pieces, with those of the frameshifts of `cds` that still lie inside one."""
    for before, after in list_gaps(to_intervals(cds)):
        if after - before <= MAX_SLIPPAGE_BASES:
            splits = (
                [(a, before), (after, b)] if a < min(before, after) and max(before, after) < b else [(a, b)]
                for a, b in coding
            )
            coding = [interval for split in splits for interval in split]
    return to_pieces(coding, cds.strand)


def _fit_transcript_row(row: Feature, exons: Intervals, cds: Feature | None) -> Feature:
    """An end of the transcript that is also an end of the CDS is partial if that is."""
    pieces = to_pieces(exons, (cds or row).strand)
    partial5, partial3 = row.partial5, row.partial3
    if cds:
        shares5, shares3 = (exons[0][0] == cds.start, exons[-1][1] == cds.end)[:: cds.strand or 1]
        partial5, partial3 = cds.partial5 if shares5 else partial5, cds.partial3 if shares3 else partial3
    return with_pieces(row, pieces, (partial5, partial3))


def _move_single_row(gene: Gene, moved: Feature) -> ChangeSet:
    if gene.others and gene.is_gene_row_selected:
        raise EditError(f"This gene spans its {gene.others[0].kind}. Move that instead.")
    others = tuple(moved if row.id == moved.id else row for row in gene.others)
    row = moved if gene.is_gene_row_selected else gene.row
    return build_changes([gene], [replace(gene, row=row, others=others)])


def _move_part(gene: Gene, pieces: tuple[Piece, ...]) -> ChangeSet:
    part, transcript = gene.selected, gene.require_transcript()
    if len(pieces) > 1 or part.kind.endswith("_codon"):
        raise EditError(f"This {part.kind} follows from the transcript and the CDS. Set their location instead.")
    start, end, _ = pieces[0]
    if part.kind == "intron":
        return move_intron(gene, start, end)
    exons = merge_intervals([*subtract_interval(_get_exons(gene), part.start, part.end), (start, end)])
    return change_transcript(gene, with_exons(transcript, exons))


def _get_exons(gene: Gene) -> Intervals:
    transcript = gene.require_transcript()
    if not is_collinear(transcript.main.pieces):
        raise EditError("The exons of a trans-spliced feature have no order. Type its location instead.")
    return transcript.exons


def _move_edge(intervals: Intervals, position: int, target: int) -> Intervals:
    edges = [edge for interval in intervals for edge in interval]
    if position not in edges:
        raise EditError(f"There is no boundary at position {position:,}.")
    edges[index := edges.index(position)] = target
    if any(edge >= target for edge in edges[:index][-1:]) or any(edge <= target for edge in edges[index + 1 :][:1]):
        raise EditError("A boundary cannot pass the next one. Delete the exon or the intron instead.")
    return list(zip(edges[::2], edges[1::2], strict=True))


def _unwrap_range(gene: Gene, start: int, end: int) -> tuple[int, int]:
    """Return the copy of a range that is nearest to the transcript, which may cross the origin."""
    if start >= end:
        raise EditError("The range has no bases.")
    main = gene.require_transcript().main
    shift = min(gene.sequence.wrap_offsets, key=lambda offset: abs(start + end + 2 * offset - main.start - main.end))
    return start + shift, end + shift


def _find_interval(gene: Gene, intervals: Intervals, position: int, name: str) -> tuple[int, int]:
    for start, end in intervals:
        if any(start <= position + offset < end for offset in gene.sequence.wrap_offsets):
            return start, end
    raise EditError(f"Position {position + 1:,} is not in {name} of this transcript.")

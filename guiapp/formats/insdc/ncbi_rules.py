"""Adapts entries that are legal for INSDC to the further rules that NCBI has for the submission of a genome."""

import re
from dataclasses import replace
from itertools import chain

from guiapp.formats.insdc.partial_utrs import unmark_partial_utrs
from guiapp.formats.io.placeholder import has_bases
from guiapp.genome.bases import MIN_GAP_LENGTH
from guiapp.genome.declarations import is_nuclear
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.protein import get_feature_code
from guiapp.genome.sequence import Sequence
from guiapp.runtime.jobs import checkpoint

_GAP = re.compile(rb"NN*")  # A literal prefix makes the search many times faster than `N+`.
_CHUNK_BASES = 1 << 22
_MAX_EXTENSION_BASES = 2  # Less than a codon, so that the protein gains no stop.
_MAX_RRNA_EXTENSION_BASES = 10  # An alignment may stop just short of the end of its contig.
_UNEXTENDABLE = "exception", "unextendable partial coding region"
_GENE_REFERENCES = "gene", "locus_tag"
_UNNAMED_PRODUCTS = "hypothetical protein", "unknown protein"


def apply_ncbi_rules(entries: list[Feature], sequence: Sequence) -> list[Feature]:
    """Return the `entries` of `sequence`, followed by an entry for each gap that they lack."""
    gaps = _find_gaps(sequence)
    gap_starts, gap_ends = {sequence.length, *(gap.start for gap in gaps)}, {0, *(gap.end for gap in gaps)}
    entries = _remove_symbols_of_unnamed_proteins(_name_enzymes(entries))
    entries = _demote_dangling_references(_mark_rrna_fragments(entries, gap_starts, gap_ends))
    entries = [_extend_partial_ends(entry, sequence, gap_starts, gap_ends) for entry in entries]
    entries = unmark_partial_utrs(entries, gap_starts, gap_ends)
    spans = {gap[:2] for gap in gaps}  # NCBI takes only an `assembly_gap` for these.
    entries = [entry for entry in entries if not (entry.kind == "gap" and entry.pieces[0][:2] in spans)]
    declared = {entry.pieces[0][:2] for entry in entries if entry.kind == "assembly_gap"}
    return entries + [_make_gap_entry(sequence, gap) for gap in gaps if gap[:2] not in declared]


def _name_enzymes(entries: list[Feature]) -> list[Feature]:
    """A hypothetical protein cannot have an `EC_number`, even in a note, so it and its mRNA get another name."""
    if not (protein_ids := {cds.get("protein_id") for cds in entries if cds.get("EC_number") and _is_unnamed(cds)}):
        return entries
    return [
        entry.with_qualifiers(("product", "putative enzyme") if q[0] == "product" else q for q in entry.qualifiers)
        if entry.get("protein_id") in protein_ids and _is_unnamed(entry)
        else entry
        for entry in entries
    ]


def _remove_symbols_of_unnamed_proteins(entries: list[Feature]) -> list[Feature]:
    """The gene of a hypothetical protein cannot have a symbol. That of the CDS then dangles, and becomes a note."""
    tags = {cds.get("locus_tag") for cds in entries if cds.kind == "CDS" and cds.get("gene") and _is_unnamed(cds)}
    return [
        entry.with_qualifiers(pair for pair in entry.qualifiers if pair[0] != "gene")
        if tags and entry.kind != "CDS" and entry.get("locus_tag") in tags
        else entry
        for entry in entries
    ]


def _is_unnamed(entry: Feature) -> bool:
    return entry.get("product").lower() in _UNNAMED_PRODUCTS


def _demote_dangling_references(entries: list[Feature]) -> list[Feature]:
    """Move to a note each gene symbol or locus tag that refers to no gene, as on a riboswitch or a repeat."""
    genes = {entry.get("locus_tag"): entry.qualifiers for entry in entries if entry.kind == "gene"}
    all_qualifiers = set(chain.from_iterable(genes.values()))

    def demote_references(entry: Feature) -> Feature:
        known = genes.get(entry.get("locus_tag"), all_qualifiers)
        if not (dangling := [pair for pair in entry.qualifiers if pair[0] in _GENE_REFERENCES and pair not in known]):
            return entry
        kept = (pair for pair in entry.qualifiers if pair not in dangling)
        return entry.with_qualifiers((*kept, *(("note", f"{name}={value}") for name, value in dangling)))

    return [entry if entry.kind == "gene" else demote_references(entry) for entry in entries]


def _mark_rrna_fragments(entries: list[Feature], gap_starts: set[int], gap_ends: set[int]) -> list[Feature]:
    """An rRNA that only its name calls partial must reach the end of a contig, or else be a misc_feature."""
    if not (tags := {e.get("locus_tag") for e in entries if e.kind == "rRNA" and _is_unmarked_fragment(e)}):
        return entries

    def mark_fragment(entry: Feature) -> Feature | None:
        if entry.get("locus_tag") not in tags or len(entry.pieces) > 1:
            return entry
        start, end, strand = entry.pieces[0]
        left = _find_distance(start, -1, gap_ends, _MAX_RRNA_EXTENSION_BASES)
        right = _find_distance(end, 1, gap_starts, _MAX_RRNA_EXTENSION_BASES)
        if left is not None or right is not None:
            partial5, partial3 = (left is not None, right is not None)[:: -1 if strand < 0 else 1]
            pieces = (Piece(start - (left or 0), end + (right or 0), strand),)
            return replace(entry, pieces=pieces, partial5=partial5, partial3=partial3)
        notes = tuple(pair for pair in entry.qualifiers if pair[0] == "note")
        return replace(entry, kind="misc_feature", qualifiers=notes) if entry.kind == "rRNA" else None

    return list(filter(None, map(mark_fragment, entries)))


def _is_unmarked_fragment(rrna: Feature) -> bool:
    """The original product, such as `5S ribosomal RNA (partial)`, is now a note."""
    return not (rrna.partial5 or rrna.partial3) and any(text.endswith("RNA (partial)") for _, text in rrna.qualifiers)


def _find_distance(position: int, direction: int, targets: set[int], max_distance: int) -> int | None:
    for distance in range(max_distance + 1):
        if position + direction * distance in targets:
            return distance
    return None


def _find_gaps(sequence: Sequence) -> list[Piece]:
    """Return the runs of N inside `sequence` that NCBI takes for assembly gaps."""
    runs: list[Piece] = []
    for offset in range(0, sequence.length if has_bases(sequence) else 0, _CHUNK_BASES):
        checkpoint()
        bases = sequence.get_bases(offset, min(offset + _CHUNK_BASES, sequence.length))
        for match in _GAP.finditer(bases.upper()) if b"N" in bases or b"n" in bases else ():
            start = runs.pop().start if runs and runs[-1].end == offset + match.start() else offset + match.start()
            runs.append(Piece(start, offset + match.end(), 1))
    return [run for run in runs if run.end - run.start >= MIN_GAP_LENGTH and run.start and run.end < sequence.length]


def _make_gap_entry(sequence: Sequence, gap: Piece) -> Feature:
    length = "estimated_length", str(gap.end - gap.start)
    qualifiers = length, ("gap_type", "within scaffold"), ("linkage_evidence", "unspecified")
    return Feature(sequence.name, "assembly_gap", (gap,), qualifiers=qualifiers)


def _extend_partial_ends(entry: Feature, sequence: Sequence, gap_starts: set[int], gap_ends: set[int]) -> Feature:
    """Extend each partial end to a gap or a sequence end that is less than a codon away, as NCBI requires.

    A prokaryotic CDS with a partial end elsewhere gets the exception that NCBI has for it.
    """
    if not (entry.partial5 or entry.partial3) or entry.kind not in ("gene", "mRNA", "CDS"):
        return entry
    pieces, phase, is_unextendable = list(entry.pieces), entry.phase, False
    for index in [0] * entry.partial5 + [-1] * entry.partial3:
        start, end, strand = pieces[index]
        is_left = (index == 0) == (strand >= 0)
        position, direction, targets = (start, -1, gap_ends) if is_left else (end, 1, gap_starts)
        distance = _find_distance(position, direction, targets, _MAX_EXTENSION_BASES)
        if distance is None or (index == 0 and phase + distance > _MAX_EXTENSION_BASES):
            is_unextendable = True
        else:
            pieces[index] = Piece(start - distance * is_left, end + distance * (not is_left), strand)
            phase += distance * (index == 0 and entry.kind == "CDS")
    entry = entry.with_location(pieces, phase, entry.partial5, entry.partial3)
    if entry.kind != "CDS":
        return entry
    qualifiers = [(key, str(phase + 1) if key == "codon_start" else value) for key, value in entry.qualifiers]
    if is_unextendable and not entry.get("exception"):
        qualifiers += [_UNEXTENDABLE] * (not is_nuclear(sequence, get_feature_code(entry, sequence).number))
    return entry.with_qualifiers(qualifiers)

"""Builds the annotation that an export writes: several tracks as one, with the curated genes marked."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count, filterfalse

from guiapp.editing.consistency import make_container, with_qualifier
from guiapp.editing.edits import Edit, group_edits
from guiapp.editing.overlay import is_same_gene
from guiapp.formats.export_hierarchy import collect_tags, is_new_gene
from guiapp.formats.insdc.source_data import SEQUENCE_KINDS
from guiapp.formats.sequence_ontology import get_term
from guiapp.genome.feature import TRANSCRIPT_PARTS, Feature, Piece, get_stop_key
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.hierarchy import GENE, PART, TRANSCRIPT, get_rank, infer_parent_rows, is_gene
from guiapp.project.tag_numbers import TagStyle, get_stem, infer_style, list_stop_keys, split_tag
from guiapp.runtime.jobs import checkpoint

CURATED_NOTE = "manually curated"

_IMPORTED_KEYS = {"inference", "product", "EC_number", "gene", "Name", "gene_name"}
_ID_KEYS = "ID", "gene_id", "transcript_id"


def mark_curated(features: Features, edits: Sequence[Edit]) -> Features:
    """Add `CURATED_NOTE` to the main row of each edited gene or feature, unless that has the note."""
    marked = {}
    for curated in _iter_curated_rows(edits):
        for row in features.find_rows_by_start(curated.seqid, curated.start):
            if features.kind[row] == curated.kind and row not in marked and features[row] == curated:
                marked[row] = curated if is_curated(curated) else with_note(curated, CURATED_NOTE)
                break
    return features.with_qualifiers({row: feature.qualifiers for row, feature in marked.items()})


def _iter_curated_rows(edits: Sequence[Edit]) -> Iterator[Feature]:
    """Yield each gene's edited CDS or else its edited transcripts, gene row, or any other rows."""
    added = Features.from_features(edit.new for edit in edits if edit.new and not edit.old).select_kind("CDS")

    def is_pinned_neighbour(edit: Edit) -> bool:
        """Whether `edit` only keeps a prediction that an added CDS would suppress."""
        cds = edit.target
        rows = added.find_overlapping(cds.seqid, cds.start, cds.end).tolist() if edit.old == edit.new else []
        return any(is_same_gene(cds, added[row]) for row in rows)

    def rank_row(row: Feature) -> int:
        return 0 if row.kind == "CDS" else {TRANSCRIPT: 1, GENE: 2, PART: 3}[get_rank(row.kind)]

    for group in filterfalse(_is_imported, group_edits(edits)):
        rows = [edit.new for edit in group if edit.new and not is_pinned_neighbour(edit)]
        rows = [row for row in rows if row.kind not in SEQUENCE_KINDS]
        best_rank = min(map(rank_row, rows), default=0)
        yield from (row for row in rows if rank_row(row) == best_rank)


def _is_imported(group: Sequence[Edit]) -> bool:
    """Whether the edits of a gene only take an inference and names from a table of hits, which is not curation."""
    pairs = [(edit.old, edit.new) for edit in group if edit.old and edit.new and edit.old.pieces == edit.new.pieces]
    keys = {key for old, new in pairs for key, _ in set(old.qualifiers) ^ set(new.qualifiers)}
    return len(pairs) == len(group) and "inference" in keys and keys <= _IMPORTED_KEYS


def is_curated(feature: Feature) -> bool:
    return any(key.lower() == "note" and CURATED_NOTE in value for key, value in feature.qualifiers)


def with_note(feature: Feature, text: str) -> Feature:
    """Add a note, and keep those that `feature` has."""
    pairs = list(feature.qualifiers)
    index = next((index for index, pair in enumerate(pairs) if pair[0] == "translation"), len(pairs))
    pairs.insert(index, ("Note" if feature.get("Note") else "note", text))
    return replace(feature, qualifiers=tuple(pairs))


def combine_tracks(genome: Genome, tracks: Sequence[Features], prefix: str) -> Features:
    """Return the first of `tracks` unchanged, with the genes of each later one that no earlier one has.

    An added gene gets the gene row and the locus tag that it lacks, and new names where its own are in use.
    """
    if len(tracks) < 2:
        return Features.concatenate(tracks)
    combined, reserved_tags = tracks[0], set[str]().union(*map(collect_tags, tracks))
    style = infer_style(collect_tags(combined)) or TagStyle(get_stem(prefix))
    number = max((number for stem, number in map(split_tag, reserved_tags) if stem == style.stem), default=0)
    free_tags = map(style.format_next_tag, count(number, style.step))
    for track in tracks[1:]:
        index, added = _GeneIndex(genome, combined), list[Feature]()
        used_tags = collect_tags(combined)
        new_genes = [rows for rows in _group_genes(track) if not any(map(index.has_feature, rows))]
        rename_ids = _make_id_renamer(combined, [row for rows in new_genes for row in rows])
        for rows in new_genes:
            added += _complete_gene(list(map(rename_ids, rows)), used_tags, free_tags)
        combined = Features.concatenate([combined, Features.from_features(added)])
    return combined


class _GeneIndex:
    """Finds whether an annotation has a version of a feature."""

    def __init__(self, genome: Genome, features: Features) -> None:
        self._genome = genome
        self._features = features.take(~features.kind.is_in(*TRANSCRIPT_PARTS))
        self._stop_keys = set(list_stop_keys(features.select_kind("CDS")))

    def has_feature(self, feature: Feature) -> bool:
        if feature.kind in TRANSCRIPT_PARTS:
            return False
        if feature.kind == "CDS" and get_stop_key(feature) in self._stop_keys:
            return True
        checkpoint()
        length = self._genome[feature.seqid].circular_length
        rows = self._features.find_overlapping(feature.seqid, feature.start, feature.end, length)
        return any(_is_same_feature(feature, self._features[row], length) for row in rows.tolist())


def _is_same_feature(feature: Feature, other: Feature, circular_length: int) -> bool:
    shared_bases = min(feature.end, other.end) - max(feature.start, other.start)
    if feature.kind == "CDS" and is_gene(other.kind) and (other.is_pseudo or other.kind == "pseudogene"):
        return feature.strand == other.strand and 2 * shared_bases > feature.end - feature.start  # A fragment of it.
    if get_term(feature.kind) != get_term(other.kind):
        return False
    if feature.kind == "CDS" and (feature.is_pseudo or other.is_pseudo):  # A pseudogene has no single frame.
        return feature.strand == other.strand and 2 * shared_bases > min(feature.size, other.size)
    if feature.kind == "CDS":
        return is_same_gene(feature, other, circular_length)
    if get_rank(feature.kind) == TRANSCRIPT and feature.kind not in ("mRNA", "transcript"):
        # RNA finders differ at the ends.
        return feature.strand == other.strand and 2 * shared_bases > max(f.end - f.start for f in (feature, other))
    return feature.pieces == other.pieces


def _group_genes(features: Features) -> list[list[Feature]]:
    """Return the rows of each gene, and of each other top-level feature."""
    rows, parents = list(features), infer_parent_rows(features).tolist()
    groups = defaultdict[int, list[Feature]](list)
    for index, row in enumerate(rows):
        while parents[index] >= 0 and not is_gene(rows[index].kind):
            index = parents[index]
        groups[index].append(row)
    return list(groups.values())


def _make_id_renamer(existing: Features, rows: list[Feature]) -> Callable[[Feature], Feature]:
    """Return a function that gives the IDs of `rows` that `existing` uses a numeric suffix."""
    new_names = {}
    if names := {value for row in rows for key, value in row.qualifiers if key in _ID_KEYS}:
        used_names = {value for row in existing for key, value in row.qualifiers if key in _ID_KEYS}
        for name in sorted(names & used_names):
            candidates = (f"{name}-{number}" for number in count(2))
            new_names[name] = next(new for new in candidates if new not in used_names and new not in names)
            used_names.add(new_names[name])

    def rename_ids(row: Feature) -> Feature:
        pairs = ((k, new_names.get(v, v) if k in (*_ID_KEYS, "Parent") else v) for k, v in row.qualifiers)
        return replace(row, qualifiers=tuple(pairs))

    return rename_ids


def _complete_gene(rows: list[Feature], used_tags: set[str], free_tags: Iterator[str]) -> list[Feature]:
    """Return the rows of one gene with a gene row and a locus tag that is not in `used_tags`."""
    main_rows = [row for row in rows if row.kind == "CDS" or get_rank(row.kind) < PART]
    if not main_rows:
        return rows
    tag = next((tag for row in main_rows if (tag := row.get("locus_tag"))), "")
    if not tag or tag in used_tags:
        tag = next(free_tags)
    rows = [with_qualifier(row, "locus_tag", tag) if row in main_rows or row.get("locus_tag") else row for row in rows]
    top = min(rows, key=lambda row: (get_rank(row.kind), row.kind != "CDS"))
    if is_gene(top.kind) or is_new_gene(top) or top.get("Parent"):  # The writers add the gene of a prediction.
        return rows
    span = Piece(min(row.start for row in rows), max(row.end for row in rows), top.strand)
    return [make_container("gene", top, (span,)), *rows]

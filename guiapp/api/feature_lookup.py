"""Finds the feature that a script names, without applying the edits to the whole track."""

from dataclasses import replace

import numpy as np

from guiapp.editing.change_sets import EditError
from guiapp.editing.gene import Gene
from guiapp.editing.gene_operations import needs_locus_tag
from guiapp.genome.columns import StringColumn
from guiapp.genome.feature import Feature, pack_qualifiers
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import get_feature_locus
from guiapp.genome.qualifier_search import hash_values
from guiapp.project.editor import get_feature_source
from guiapp.project.snapshot import resolve_project
from guiapp.project.track_sources import FeatureSource
from guiapp.runtime.arrays import Ints

_NAME_KEYS = "ID", "locus_tag", "protein_id", "transcript_id", "gene_id", "gene", "Name"  # In order of precedence.
_GENE_NAME_KEYS = "locus_tag", "gene_id", "gene", "Name"  # Several rows of one gene may share these.
_MAX_LISTED_MATCHES = 4


class UnknownFeatureError(EditError):
    """No feature of the track has the name."""


class _ValueIndex:
    """Hashes the values of a qualifier on its first lookup."""

    def __init__(self, features: Features) -> None:
        self._features = features
        self._hashes: dict[str, Ints] = {}

    def find_features(self, key: str, value: str) -> list[Feature]:
        if key not in self._hashes:
            self._hashes[key] = hash_values(self._features.attributes, key, split_commas=True)
        (value_hash,) = hash_values(StringColumn.from_strings([pack_qualifiers([(key, value)])]), key)
        rows = np.flatnonzero(self._hashes[key] == value_hash).tolist() if value_hash else []
        return [self._features[row] for row in rows]


class FeatureLookup:
    """Indexes each track of `genome` once, without its edits. The index and the edits give the ranges to query."""

    def __init__(self, genome: Genome) -> None:
        self._genome = genome
        self._indices: dict[str, tuple[object, _ValueIndex]] = {}

    def find_feature(self, source: FeatureSource, name: str) -> tuple[Feature, bool]:
        """Return the row that `name` identifies, and whether `name` stands for its whole gene.

        Raises EditError if `source` has no such row, or has one in each of several genes.
        """
        index, edited = self._get_index(source), [edit.new for edit in source.edits if edit.new]
        for key in _NAME_KEYS if name else ():
            candidates = index.find_features(key, name) + [row for row in edited if row.get(key) == name]
            if matches := _query_matches(source, candidates, key, name):
                return _select_match(source, matches, key, name)
        # A pinned gene can show a tag that neither its edit nor any present prediction has.
        if source.analysis and (matches := _ValueIndex(source.query()).find_features("locus_tag", name)):
            return _select_match(source, matches, "locus_tag", name)
        raise UnknownFeatureError(f"{source.title} has no feature with the ID, locus tag or name {name!r}.")

    def _get_index(self, source: FeatureSource) -> _ValueIndex:
        track_id, project = source.track.id, replace(source.project, edits=())
        unedited = get_feature_source(resolve_project(self._genome, project), track_id)
        version = unedited.version, project.orientations, project.trimmed_repeats
        if track_id not in self._indices or self._indices[track_id][0] != version:
            self._indices[track_id] = version, _ValueIndex(unedited.query())
        return self._indices[track_id][1]


def _query_matches(source: FeatureSource, candidates: list[Feature], key: str, name: str) -> list[Feature]:
    """Return the rows, as edited, that overlap a candidate and have `name` as their value of `key`."""
    matches: dict[Feature, None] = {}
    queried: list[Feature] = []
    for row in sorted(candidates, key=lambda row: row.start - row.end):
        if not any(row.seqid == other.seqid and other.start <= row.start < row.end <= other.end for other in queried):
            queried.append(row)
            matches |= dict.fromkeys(other for other in source.query(get_feature_locus(row)) if other.get(key) == name)
    return list(matches)


def _select_match(source: FeatureSource, matches: list[Feature], key: str, name: str) -> tuple[Feature, bool]:
    # A terminator or a repeat often carries the tag of the gene beside it.
    matches = [row for row in matches if needs_locus_tag(row.kind)] or matches
    gene = source.get_gene(matches[0])
    if set(matches) <= set(gene.rows):
        if key in _GENE_NAME_KEYS and (row := _get_named_row(gene, matches)):
            return row, True
        if len(matches) == 1:
            return matches[0], False
        if key != "ID" and (transcript := gene.transcript) and set(matches) <= set(transcript.rows):
            return transcript.main, False
    listed = ", ".join(map(_describe_row, matches[:_MAX_LISTED_MATCHES]))
    raise EditError(
        f"{name!r} is ambiguous: it is the {key} of {len(matches):,} features, such as {listed}. "
        "Give a unique ID, or a Feature from list_features."
    )


def _describe_row(row: Feature) -> str:
    location = f"at {row.seqid}:{row.start + 1}..{row.end}"
    return " ".join(filter(None, (row.kind, row.get("ID") or row.get("protein_id"), location)))


def _get_named_row(gene: Gene, matches: list[Feature]) -> Feature | None:
    """Return the top row of `gene`, unless only one of its transcripts has the name."""
    if gene.row and gene.row in matches:
        return gene.row
    return gene.transcripts[0].main if len(gene.transcripts) == 1 else None

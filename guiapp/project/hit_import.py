"""Applies a table of BLAST, DIAMOND or HMMER hits to the genes of a track, as a single change of the project."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from guiapp.editing.change_sets import ChangeSet, EditError, pin_rows
from guiapp.editing.edits import Edit, record_changes
from guiapp.editing.gene import Gene
from guiapp.editing.qualifier_operations import set_qualifiers
from guiapp.evidence.hit_tables import TableHit, read_hit_table
from guiapp.evidence.naming import Match, choose_names, format_inference, select_adequate
from guiapp.evidence.product_names import clean_product
from guiapp.evidence.proteins import ProteinRecord
from guiapp.formats.io.text import format_quantity
from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.genome.hierarchy import get_gene_rows, link_features
from guiapp.plugins.proteins import get_known_proteins
from guiapp.project.edit_relocation import anchor_project
from guiapp.project.locus_tags import store_locus_tags
from guiapp.project.project import Project
from guiapp.project.track_sources import FeatureSource, PredictionSource
from guiapp.runtime.input_guard import PathLike
from guiapp.runtime.jobs import report_progress

_NAME_KEYS = "locus_tag", "protein_id", "ID", "transcript_id", "old_locus_tag"


class HitImportReport(NamedTuple):
    """Counts the result of an import. As text, it is a sentence for the user."""

    query_count: int  # The distinct gene names in the table.
    matched_count: int  # Those of them that name a CDS.
    changed_count: int  # The CDS features that gained an inference.
    named_count: int  # Those of them that gained a product.

    def __str__(self) -> str:
        return (
            f"{self.matched_count:,} of {self.query_count:,} proteins in the table matched a gene. "
            f"{format_quantity(self.changed_count, 'gene')} gained an inference, and {self.named_count:,} a product."
        )


def import_hits(source: FeatureSource, path: PathLike) -> tuple[Project, HitImportReport]:
    """Give each CDS that has an adequate hit an inference and, if it has no informative product, the hit's names."""
    readings, project = read_hit_table(Path(path)), source.project
    if isinstance(source, PredictionSource) and source.has_locus_tags:
        project = store_locus_tags(source, project)
        source = PredictionSource(source.genome, project, source.track)
    features = link_features(source.query())
    genes_by_name, records = _index_genes(features), _index_known_records(source)
    hits_by_name, names = _group_best_reading(readings, genes_by_name)
    if hits_by_name and not names:
        raise EditError(
            f"{Path(path).name}: no name in the table, such as {next(iter(hits_by_name))!r}, is a locus tag or protein "
            f"ID in {source.title}. Search with the proteins that Framescope exports as .faa."
        )
    matches = defaultdict[Feature, list[Match]](list)
    for name, known_name in names.items():
        for cds in genes_by_name[known_name]:
            matches[cds] += (_complete_match(hit, cds, records) for hit in hits_by_name[name])
    recorder, changed_count, named_count = _EditRecorder(project, source), 0, 0
    for index, (cds, gene_matches) in enumerate(matches.items()):
        report_progress("Importing hits", index / len(matches))
        gene = Gene.from_features(features.take(get_gene_rows(features, cds.id)), cds, source.genome[cds.seqid])
        changes = _apply_matches(gene, sorted(gene_matches, key=lambda m: -m.bit_score), recorder.has_own_product(cds))
        if changes.added and changes.selected:
            recorder.pin_gene(gene)
            recorder.record(changes)
            changed_count += 1
            named_count += changes.selected.get("product") != cds.get("product")
    project = anchor_project(replace(project, edits=recorder.edits), source.genome) if changed_count else source.project
    return project, HitImportReport(len(hits_by_name), len(names), changed_count, named_count)


def _index_genes(features: Features) -> dict[str, list[Feature]]:
    """Return the CDS rows by each of their names and by those of their ancestors."""
    rows, index = {row.id: row for row in features}, defaultdict[str, list[Feature]](list)
    for cds in (row for row in rows.values() if row.kind == "CDS"):
        parent = rows.get(cds.parent, cds)
        lineage = cds, parent, rows.get(parent.parent, cds)
        names = {value.rpartition("|")[2] for row in lineage for key, value in row.qualifiers if key in _NAME_KEYS}
        for name in names - {""}:
            index[name].append(cds)
    return index


def _group_best_reading(
    readings: Sequence[Sequence[TableHit]], genes: Mapping[str, object]
) -> tuple[dict[str, list[TableHit]], dict[str, str]]:
    """Return the hits by name, and each name's key in `genes`, for the reading in which most names have one."""
    results = []
    for hits in readings:
        hits_by_name = defaultdict[str, list[TableHit]](list)
        for hit in hits:
            hits_by_name[hit.gene_name].append(hit)
        keys = ((name, next((key for key in _iter_spellings(name) if key in genes), "")) for name in hits_by_name)
        results.append((dict(hits_by_name), {name: key for name, key in keys if key}))
    return max(results, key=lambda result: len(result[1]))


def _iter_spellings(name: str) -> Iterator[str]:
    """Yield `name`, and the IDs within one such as gnl|center|ABC_0001 or lcl|NC_000913.3_prot_NP_414542.1_1."""
    yield name
    yield from re.findall(r"_(?:prot|cds)_(.+)_\d+$", name)
    yield from reversed(name.split("|"))


def _index_known_records(source: FeatureSource) -> dict[str, ProteinRecord]:
    """The project's known proteins supply the names that a table without titles lacks."""
    known = get_known_proteins(source.project.get_track_settings(source.track))
    return {record.identifier: record for record in known.proteins.records} if known else {}


def _complete_match(hit: TableHit, cds: Feature, records: Mapping[str, ProteinRecord]) -> Match:
    match = hit.match._replace(record=records.get(hit.match.record.identifier, hit.match.record))
    if hit.aligned_length is None:
        return match
    return match._replace(coverage=min(match.coverage or 1, hit.aligned_length / max(cds.size // 3 - 1, 1)))


def _apply_matches(gene: Gene, matches: list[Match], has_own_product: bool) -> ChangeSet:
    cds, adequate = gene.selected, select_adequate(matches)
    is_named = has_own_product or clean_product(cds.get("product"))[0]
    added = () if is_named else choose_names(matches)
    if not added and adequate and not any(("inference", format_inference(m)) in cds.qualifiers for m in adequate):
        added = (("inference", format_inference(adequate[0])),)
    # A symbol belongs to all isoforms, whose hits may disagree.
    keeps_symbol = gene.get_qualifier("gene") or len(gene.transcripts) > 1
    added = tuple(pair for pair in added if pair not in cds.qualifiers and not (pair[0] == "gene" and keeps_symbol))
    kept = tuple(pair for pair in cds.qualifiers if pair[0] != "product" or "product" not in dict(added))
    index = next((index for index, pair in enumerate(kept) if pair[0] == "translation"), len(kept))
    return set_qualifiers(gene, kept[:index] + added + kept[index:]) if added else ChangeSet()


class _EditRecorder:
    """Records changes that move nothing. It indexes the edits by location, so that the time is linear."""

    def __init__(self, project: Project, source: FeatureSource) -> None:
        self._track, self._edits = source.track, dict.fromkeys(project.edits)
        self._earlier = defaultdict[tuple[str, int], list[Edit]](list)
        for edit in project.get_track_edits(source.track):
            self._earlier[edit.target.seqid, edit.target.start].append(edit)

    @property
    def edits(self) -> tuple[Edit, ...]:
        return tuple(self._edits)

    def has_own_product(self, cds: Feature) -> bool:
        """Whether the user has set or removed the product of `cds`."""
        edits = (edit for edit in self._earlier[cds.seqid, cds.start] if edit.new and edit.new.pieces == cds.pieces)
        return any(edit.target.get("product") != (edit.old.get("product") if edit.old else "") for edit in edits)

    def pin_gene(self, gene: Gene) -> None:
        """Keep all rows of a predicted gene that has several, since an edit of one suppresses the prediction."""
        if self._track.kind == "analysis" and (row := gene.row):
            edits = self._earlier[row.seqid, row.start]
            if not any(row in edit.features for edit in edits):
                self.record(pin_rows(gene.rows))

    def record(self, changes: ChangeSet) -> None:
        earlier = [
            edit for key in {(row.seqid, row.start) for row in changes.removed} for edit in self._earlier.pop(key, ())
        ]
        for edit in earlier:
            self._edits.pop(edit, None)
        for edit in record_changes(tuple(earlier), self._track.id, changes, self._track.kind == "analysis"):
            self._edits[edit] = None
            self._earlier[edit.target.seqid, edit.target.start].append(edit)

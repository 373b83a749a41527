"""Opens the annotation that `convert`, `validate` and `submission` work on."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from guiapp.cli import run
from guiapp.formats.io.placeholder import has_bases
from guiapp.genome.locus import Locus
from guiapp.project.export import Export
from guiapp.project.loading import LoadResult, open_sources
from guiapp.project.locus_tags import list_gene_sources, set_locus_tag_prefix
from guiapp.project.snapshot import resolve_project
from guiapp.project.track_sources import AnnotationSource, FeatureSource
from guiapp.runtime.errors import InputError
lazy from guiapp.project.hit_import import import_hits
lazy from guiapp.project.source_qualifiers import set_source_qualifiers


def open_annotation(
    paths: Sequence[str],
    circular: bool,
    locus_tag_prefix: str = "",
    source_values: Mapping[str, str] | None = None,
    predict: bool = False,
) -> Export:
    """Return the export of the sequences with their features. With `predict`, a bare sequence has predicted genes."""
    opened = open_sources(paths, circular, lambda inputs: inputs.load(allow_missing_sequence=True))
    sources = _select_feature_sources(opened, bool(opened.path) or (predict and not opened.genome.report.unplaced))
    for message in opened.warnings:
        run.print_warning(message)
    snapshot = opened.snapshot
    if locus_tag_prefix:
        snapshot = resolve_project(opened.genome, set_locus_tag_prefix(snapshot, locus_tag_prefix), snapshot)
    if source_values and sources:
        project = set_source_qualifiers(snapshot, snapshot.genome.sequences, source_values).project
        snapshot = resolve_project(opened.genome, project, snapshot)
    return Export(snapshot, sources, with_sequence=True, keeps_all_rows=len(sources) > 1).with_snapshot(snapshot)


def import_hit_tables(export: Export, paths: Sequence[str]) -> Export:
    """Return `export` with the tables at `paths` applied to its first track, and report each."""
    for path in paths:
        if not (export.sources and isinstance(source := export.sources[0], FeatureSource)):
            raise InputError("There are no genes for --hits to name. Give an annotation too.")
        project, report = import_hits(source, path)
        click.echo(f"{Path(path).name}: {report}", err=True)
        export = export.with_snapshot(export.snapshot.with_edits(project))
    return export


def check_export(export: Export, key: str, locus: Locus | None) -> None:
    """Raise InputError if the format `key` would give an empty or incomplete file."""
    genome = export.snapshot.genome
    needs_features = bool(genome.report.unplaced) if key in ("gbk", "embl") else key not in ("fna", "fsa")
    if not export.with_sequence:
        if len(genome.signals) != 1:
            raise InputError(f"A .{key} holds one curve, but the files have {len(genome.signals)}. Give one.")
        if locus:
            raise InputError("A curve is converted whole. Leave --locus out.")
    elif key in ("fna", "fsa", "gbk", "embl", "faa", "ffn") and genome.sequences and not has_bases(genome.first):
        raise InputError(f"A .{key} needs the bases. Give the sequence file too.")
    elif not genome.sequences or (needs_features and not export.sources):
        raise InputError(f"There are no features for a .{key}. Give an annotation that matches the sequence.")


def _select_feature_sources(opened: LoadResult, predict: bool) -> tuple[FeatureSource, ...]:
    """Return the track that a project chose, or else the annotations in file order, or else its predicted genes."""
    snapshot = opened.snapshot
    annotations = {source.track.source_name: source for source in snapshot.list_sources(AnnotationSource)}
    sources = snapshot.list_sources(FeatureSource)
    selected = [source for source in sources if source.track.id == snapshot.project.working_track_id]
    selected = selected or [annotations[annotation.name] for annotation in snapshot.genome.annotations]
    if not selected and predict:
        selected = [source for source in list_gene_sources(snapshot)[:1] if source.track.visible or source.edits]
    for source in (source for source in sources if source not in selected):
        if not source.analysis:
            run.print_warning(f"{source.title} is left out, because it is not the project's working annotation.")
        elif source.edits:
            run.print_warning("The edited predictions are left out. Write them with 'framescope genes PROJECT'.")
    return tuple(selected)

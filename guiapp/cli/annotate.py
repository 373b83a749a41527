from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import click

from guiapp.cli import options, run
from guiapp.cli.annotation import import_hit_tables
from guiapp.cli.submission import add_source_option
from guiapp.formats.export import check_prefix, check_target
from guiapp.formats.registry import FEATURE_FORMATS
from guiapp.genome.feature import TRANSCRIPT_PARTS
from guiapp.genome.features import Features
from guiapp.genome.hierarchy import is_gene
from guiapp.plugins.registry import get_registry
from guiapp.project.export import prepare_analysis_export
from guiapp.project.locus_tags import set_locus_tag_prefix
from guiapp.project.snapshot import Snapshot
from guiapp.project.source_qualifiers import set_source_qualifiers
from guiapp.project.whole_annotation import list_annotation_analyses


@click.command()
@options.add_computation_options
@options.add_parameters(parameter for analysis in list_annotation_analyses() for parameter in analysis.parameters)
@options.add_hits_option
@options.add_prefix_option
@add_source_option
@options.add_format_outputs(FEATURE_FORMATS)
def annotate(
    targets: Sequence[str],
    hit_paths: Sequence[str],
    locus_tag_prefix: str,
    source_values: dict[str, str],
    **arguments: Any,
) -> None:
    """Predict a whole annotation: protein-coding genes, RNA genes, CRISPR arrays and pseudogenes.

    With --proteins, genes are named after their homologues.
    """
    analysis = get_registry()["genes"]
    check_prefix(locus_tag_prefix)
    for target in targets:
        check_target(target, FEATURE_FORMATS)
    with run.open_inputs(targets=targets, track_id="genes", **arguments) as inputs:
        project = set_locus_tag_prefix(inputs.snapshot, locus_tag_prefix or inputs.snapshot.project.locus_tag_prefix)
        if source_values:
            snapshot = Snapshot(inputs.genome, replace(project, working_track_id="genes"))
            project = set_source_qualifiers(snapshot, inputs.genome.sequences, source_values).project
        settings = analysis.resolve_settings(inputs.settings)
        export = prepare_analysis_export(Snapshot(inputs.genome, project), "genes", settings)
        export = import_hit_tables(export, hit_paths).complete(inputs.options)
        result = export.write(targets or [None], inputs.locus)
        run.print_errors(result.errors)
        summaries = [s.analysis.build_summary(inputs.genome, s.settings) for s in export.sources if s.analysis]
    click.echo("\n".join(filter(None, [*summaries, _format_counts(result.features)])), err=True)


def _format_counts(features: Features | None) -> str:
    rows = (
        row for row in features or () if not is_gene(row.kind) and row.kind not in ("source", "mRNA", *TRANSCRIPT_PARTS)
    )
    counts = Counter("pseudogene" if feature.is_pseudo else feature.kind for feature in rows)
    return f"Found {', '.join(f'{count:,} {kind}' for kind, count in counts.most_common()) or 'nothing'}."

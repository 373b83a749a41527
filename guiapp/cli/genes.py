from collections.abc import Sequence
from typing import Any

import click

from guiapp.cli import options, run
from guiapp.cli.annotation import import_hit_tables
from guiapp.formats.export import check_prefix, check_target
from guiapp.formats.registry import FEATURE_FORMATS
from guiapp.genome.genome import Annotation, Genome
from guiapp.plugins.genes import CODE, ORGANISM, TRAIN_ON, get_gene_model, select_annotated_cds
from guiapp.plugins.registry import get_registry
from guiapp.project.export import prepare_analysis_export
from guiapp.project.locus_tags import set_locus_tag_prefix
from guiapp.project.snapshot import Snapshot
lazy from guiapp.formats.clip import extract_locus
lazy from guiapp.genes.model_file import save_model


@click.command()
@options.add_computation_options
@options.add_analysis_parameters("genes")
@options.add_hits_option
@options.add_prefix_option
@options.add_format_outputs(FEATURE_FORMATS)
def genes(targets: Sequence[str], hit_paths: Sequence[str], locus_tag_prefix: str, **arguments: Any) -> None:
    analysis = get_registry()["genes"]
    check_prefix(locus_tag_prefix)
    for target in targets:
        check_target(target, FEATURE_FORMATS)
    with run.open_inputs(targets=targets, track_id="genes", is_one_pass=True, **arguments) as inputs:
        genome, project = inputs.genome, inputs.snapshot.project
        settings = analysis.resolve_settings(inputs.settings)
        summary = analysis.build_summary(genome, settings)
        for parameter in analysis.find_unused_parameters(genome, settings):
            if arguments[parameter.name] is not None:
                run.print_warning(f"{options.format_flag(parameter.name)} has no effect on this model.")
        project = set_locus_tag_prefix(inputs.snapshot, locus_tag_prefix or project.locus_tag_prefix)
        export = prepare_analysis_export(Snapshot(genome, project), "genes", settings)
        export = import_hit_tables(export, hit_paths)
        run.print_errors(export.write(targets or [None], inputs.locus).errors)
    click.echo(summary, err=True)


@click.command()
@options.add_computation_options
@options.add_parameters([ORGANISM, CODE])
@click.option(
    "--train-on", type=click.Choice(TRAIN_ON.choices),
    help=f"{TRAIN_ON.help}  [default: annotation, if the files hold any CDS]",
)  # fmt: skip
@click.option("-o", "--output", "target", required=True, metavar="PATH", help="Write the model here.")
def train(target: str, **arguments: Any) -> None:
    with run.open_inputs(targets=[target], **arguments) as inputs:
        genome, features = inputs.genome, select_annotated_cds(inputs.genome)
        if inputs.locus:
            part, features = extract_locus(genome, features, inputs.locus)
            genome = Genome(genome.name, part.sequences, (Annotation("genes", features),))
        requested = {"train_on": "annotation" if features else "sequence", **inputs.settings, "model": ""}
        model = get_gene_model(genome, get_registry()["genes"].resolve_settings(requested))
        save_model(model, target)
    click.echo(model.summary, err=True)

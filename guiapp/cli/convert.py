from collections.abc import Sequence

import click

from guiapp.cli import options, run
from guiapp.cli.annotation import check_export, import_hit_tables, open_annotation
from guiapp.formats.export import check_target
from guiapp.formats.io.output import Target
from guiapp.formats.registry import CURVE_FORMATS, GENOME_FORMATS, register_plugin_formats
from guiapp.genome.genome import Genome
from guiapp.genome.search.queries import find_locus
from guiapp.project.export import Export
from guiapp.project.track_sources import SignalSource

register_plugin_formats()
_FORMATS = GENOME_FORMATS | CURVE_FORMATS


@click.command()
@options.add_input_options
@click.option(
    "--locus", metavar="L",
    help="Only this sequence, range (chr:1-14,400) or gene. A range becomes a sequence of its own, "
    "with its features clipped and shifted.",
)  # fmt: skip
@click.option(
    "--format", type=click.Choice(list(_FORMATS)),
    help="The format of standard output.  [default: gff3 for features, bedgraph for a curve, else fna]",
)  # fmt: skip
@options.add_hits_option
@options.add_prefix_option
@options.add_output_option(
    f"Write here: .{', .'.join(_FORMATS)}. May repeat. Without it, the result goes to standard output."
)
def convert(
    files: Sequence[str], example: bool, circular: bool, locus: str | None, format: str | None,
    hit_paths: Sequence[str], locus_tag_prefix: str, targets: Sequence[str],
) -> None:  # fmt: skip
    """Write sequences, annotation or a curve in another format.

    .fna holds the sequences, .ffn the bases of each CDS and .faa their proteins. GFF3, GTF and BED hold no
    bases: write a .fna beside them to keep everything. A project gives its files' features with your edits or, if
    it has none, its predicted genes. If you chose a working annotation, it gives that.
    """
    paths = run.list_paths(files, example)
    for path in targets:  # Fail before loading, which is slow.
        check_target(path, _FORMATS, format)
    with run.show_progress():
        genome_export = import_hit_tables(open_annotation(paths, circular, locus_tag_prefix), hit_paths)
        snapshot, has_features = genome_export.snapshot, bool(genome_export.sources)
        genome = snapshot.genome
        parsed_locus = find_locus(locus, genome) if locus and genome.sequences else None
        format = format or ("gff3" if has_features else "bedgraph" if genome.signals else "fna")
        keys = [check_target(target, _FORMATS, format) for target in targets] or [format]  # The inputs are now known.
        curve_export = Export(snapshot, tuple(snapshot.list_sources(SignalSource)))
        exports = [curve_export if _is_curve_format(key, genome, has_features) else genome_export for key in keys]
        for key, export in zip(keys, exports, strict=True):
            check_export(export, key, parsed_locus)
        all_targets: Sequence[Target] = targets or (None,)
        for export in (genome_export, curve_export):
            if outputs := [target for target, other in zip(all_targets, exports, strict=True) if other is export]:
                run.print_errors(export.write(outputs, parsed_locus, format).errors)


def _is_curve_format(key: str, genome: Genome, has_features: bool) -> bool:
    return key not in GENOME_FORMATS or (key in CURVE_FORMATS and bool(genome.signals) and not has_features)
